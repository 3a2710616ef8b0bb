import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_portrayal import encoder_folder
from tokenizers import Tokenizer

from scm_spacy.pretrained.passages import Passage, PassageTokenizer
from scm_spacy.pretrained.tokenizer import WINDOW

FILLER = "The road runs past the old mill and the farm. "


@pytest.fixture(scope="module")
def tokenizer():
    return PassageTokenizer(encoder_folder() / "tokenizer.json")


@pytest.fixture(scope="module")
def read(tokenizer):
    """What the encoder sees in each window, where `name` marks the mentions."""
    plain = Tokenizer.from_file(str(encoder_folder() / "tokenizer.json"))

    def read(text, name="nurses", focus=None):
        mentions = [match.span() for match in re.finditer(name, text)]
        windows = tokenizer(Passage(text, mentions, None if focus is None else mentions[focus]))
        return [plain.decode(list(w.ids[1:-1]), skip_special_tokens=False) for w in windows]

    return read


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("Kind nurses help nurses", "kind [MASK] help [MASK]"),
        ("They help", "about [MASK] : they help"),
        ("@a @b nurses &amp; us https://example.com/x", "@ user [MASK] & us"),
        ("#ThankYou #nursesRock", "# thank you # [MASK] rock"),
        ("nurses 😡😡", "[MASK] ( pouting face )"),
        ("nurses type [MASK]", "[MASK] type [ mask ]"),
    ],
)
def test_what_the_encoder_sees(read, text, seen):
    assert read(text) == [seen]


def test_the_article_and_the_possessive_do_not_depend_on_the_name(read):
    assert read("An actor's dog", "actor's") == read("A nurse's dog", "nurse")
    assert read("The nurses' union") == read("The women's union", "women")
    assert read('An "actor" came', "actor") == read('A "nurse" came', "nurse")
    assert read("The 'nurses' came") == ["the ' [MASK] ' came"]


def test_a_window_is_filled_with_what_is_around_the_mention(read):
    told = "I would never say, as Dr. J. Smith does, that nurses came. They left. They lied."
    (window,) = read(f"{FILLER * 20}{told} {FILLER * 20}")
    assert "never say" in window and "they lied" in window


def test_an_absurd_entity_stays_text(read):
    assert read(f"nurses &#{'9' * 5000};")[0].startswith("[MASK] &")


def test_a_long_text_is_read_around_every_mention(read):
    text = f"{FILLER * 60}The nurses lied. {FILLER * 60}We thank the nurses. {FILLER * 60}"
    first, second = read(text)
    assert "the [MASK] lied" in first
    assert "thank the [MASK]" in second
    assert read(text, focus=1) == [second]


def test_a_long_text_with_no_mention_is_read_to_its_end(read):
    windows = read(f"{FILLER * 40}They lied.")
    assert sum(window.count("mill") for window in windows) == 40
    assert windows[-1].endswith("they lied.")


@given(st.lists(st.sampled_from(["nurses ", "tea " * 40, "so. ", "a "]), max_size=25))
def test_each_mention_is_in_a_window_that_fits(tokenizer, parts):
    text = "".join(
        f"{part}{n + 100} " if "nurses" in part else part for n, part in enumerate(parts)
    )
    mentions = [match.span() for match in re.finditer("nurses", text)]
    windows = tokenizer(Passage(text, mentions))
    assert all(window.pooled and len(window.ids) <= WINDOW + 5 for window in windows)
    assert sum(len(window.pooled) for window in windows) >= len(mentions)
