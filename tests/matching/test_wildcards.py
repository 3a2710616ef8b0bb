"""Terms that end in `*`."""

import pandas as pd
import pytest
import spacy

import scm_spacy
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.words import find_words

TERMS = {
    "help*": 1,
    "helpless*": -1,
    "helpline": 0,
    "cafe*": 0,
    "look* down on": -1,
    "cold": -1,
    "cold shoulder*": -1,
    "big-heart*": 1,
    "добр*": 1,
}
RATINGS = pd.DataFrame({"warmth": TERMS})


def found(text, matcher=None, **options):
    matcher = matcher or Matcher.load(RATINGS, MatchOptions.resolve(**options))
    (matches,) = matcher.match(find_words([text]))
    return [matcher.lexicon.terms[entry] for entry in matches.entries]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("help HELPFUL helper's unhelpful hel", ["help*"] * 3),
        ("helplessly helpless helples", ["helpless*", "helpless*", "help*"]),
        ("helpline helpline's helplines", ["helpline", "helpline", "help*"]),
        ("cafeteria café Добрый", ["cafe*", "добр*"]),
        ("looking down on, looks down. On", ["look* down on"]),
        ("cold shoulders cold, shoulder", ["cold shoulder*", "cold"]),
        ("big-hearted #BigHeart", ["big-heart*"] * 2),
    ],
)
def test_matches(text, terms):
    assert found(text) == terms


def test_options_apply():
    assert found("helper helper's helps cold", stop_words=["helper"]) == ["help*", "cold"]
    assert found("helper cold", stop_words=["help*"]) == ["cold"]
    assert found("cold shoulder big heart big-heart", phrases=False) == ["cold", "big-heart*"]


def test_a_matcher_saved_before_wildcards_has_none():
    saved = Matcher.load(RATINGS, MatchOptions()).to_data()
    del saved["wildcards"]
    assert found("helpful cold", Matcher.from_data(saved)) == ["cold"]


def test_lookup():
    table = scm_spacy.lookup(["helplessness", "help*", "looked down on"], lexicon=RATINGS)
    assert list(table["term"]) == ["helpless*", "help*", "look* down on"]
    assert list(table["warmth"]) == [-1, 1, -1]


def test_a_study_lists_the_term():
    posts = pd.DataFrame({"text": ["helpful nurse", "nurse helps", "cold tea"]})
    words = scm_spacy.study(posts, targets=["nurse"], lexicon=RATINGS, progress=False).words
    assert "help*" in set(words["term"])


def test_a_saved_component(write, tmp_path):
    nlp = spacy.blank("en")
    path = write("own.csv", RATINGS.rename_axis("term").to_csv())
    nlp.add_pipe("scm_lexicon", config={"lexicon": str(path), "negation": 2})
    nlp.to_disk(tmp_path / "pipeline")
    path.unlink()
    doc = spacy.load(tmp_path / "pipeline")("Helpful, not helpless, but looked down on")
    assert doc._.scm_wcts["warmth"] == pytest.approx(1 / 3)
