import re

import pytest
import spacy

import scm_spacy


@pytest.fixture
def doc(lexicon):
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_lexicon", config={"lexicon": str(lexicon), "negation": 1})
    return nlp("A <b>kind</b> cold fish, not rude. #KindTea")


def marks(page):
    found = re.findall(
        r"<mark[^>]*background: (#\w+)[^>]*>\s*(.*?)\s*<span[^>]*>(.*?)<", page, re.DOTALL
    )
    return [(text, label, colour) for colour, text, label in found]


def test_matches_are_marked_with_their_values(doc):
    page = scm_spacy.highlight(doc)
    high, neutral, low = "#F6C9A8", "#E8E8E8", "#B3D9F0"
    assert marks(page) == [
        ("kind", "+1.00", high),
        ("cold fish", "-1.00", low),
        ("rude", "+0.67", high),
        ("Kind", "+1.00", high),
        ("Tea", "+0.00", neutral),
    ]
    assert "<b>" not in page


def test_a_span_shows_its_own_matches(doc):
    span = doc.char_span(doc.text.index("cold"), doc.text.index(","))
    assert [mark[0] for mark in marks(scm_spacy.highlight(span))] == ["cold fish"]


def test_an_unknown_dimension_is_named(doc):
    with pytest.raises(scm_spacy.ScmError, match="no dimension 'trust', only 'warmth'"):
        scm_spacy.highlight(doc, "trust")
