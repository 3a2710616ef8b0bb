import pytest
from hypothesis import given
from hypothesis import strategies as st

from scm_spacy.matching.sentences import LONGEST, Splitter


def split(text, unit="sentence", size=None):
    size = size or len(text) or 1
    return list(Splitter(unit)(text[i : i + size] for i in range(0, len(text), size)))


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee came.|She was kind.",
        "Mr. Speaker, the U.S. Army is large.|I love the U.S.|It is home.",
        "John F. Kennedy read H.R. 12 on Jan. 3 at noon.|It cost $3.5 million.",
        "They are aged 5 to 18.|They - all of them - vote.",
        "the nurse was kind.|she left.",
        'He said, "Go home. Stay there."|We left.',
        "The workers' pay rose.|The nurses' pay did not!|Why?",
    ],
)
@pytest.mark.parametrize("space", [" ", "\n", " \r\n"])
def test_sentences_end_in_the_same_places_however_lines_are_wrapped(marked, space):
    assert split(marked.replace("|", " ").replace(" ", space)) == marked.split("|")


@pytest.mark.parametrize(
    ("text", "paragraphs"),
    [
        ("One. Two\nthree.\nFour.\n \nFive", ["One. Two three. Four.", "Five"]),
        ("HEADING\r\n\r\n\r\nText.\r\n", ["HEADING", "Text."]),
        ("One. Two.\nThree.\nFour.", ["One. Two.", "Three.", "Four."]),
        ("A line that is\nwrapped.\nAnd so is\nthis.", ["A line that is wrapped. And so is this."]),
        ("Traits:\n- kind\n- able\n1. rude", ["Traits:", "- kind", "- able", "1. rude"]),
        (" \n\n ", []),
    ],
)
def test_paragraphs(text, paragraphs):
    assert split(text, "paragraph") == paragraphs


def test_a_heading_is_no_part_of_the_next_sentence():
    assert split("NURSES\n\nBankers lie.") == ["NURSES", "Bankers lie."]


PIECES = [*"\n\n .?\"()'“”é😀\0\u2029\xa0-", "Dr.", "kind", "The", "1.", "...", "\r\n", "。"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(list(LONGEST)))
def test_nothing_is_lost_or_repeated(text, unit):
    assert "".join("".join(split(text, unit)).split()) == "".join(text.split())


@pytest.mark.parametrize("unit", LONGEST)
@pytest.mark.parametrize("part", ["kind nurse ", "x", "Dr. Lee is\nkind. ", "One. Two.\n\n"])
def test_a_long_text_splits_alike_in_chunks_of_any_size(unit, part):
    text = part * (100_000 // len(part))
    passages = split(text, unit)
    assert passages == split(text, unit, 997)
    assert max(map(len, passages)) <= LONGEST[unit]
    assert part == "x" or " ".join(passages).split() == text.split()


def test_only_a_sentence_with_no_end_counts_as_cut():
    splitter = Splitter("sentence")
    assert set(splitter(["Dr. Lee is kind. " * 5_000])) == {"Dr. Lee is kind."}
    assert splitter.cuts == 0
    assert len(list(splitter(["kind " * 1_000]))) == splitter.cuts + 1 == 3
