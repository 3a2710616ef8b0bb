"""What a word that is not listed falls back to."""

import pytest
from match_counts import counts, scored

from scm_spacy.matching.languages import english_inflections


@pytest.fixture(scope="module")
def lemmas():
    return english_inflections()


def test_inflections_of_every_kind(lemmas):
    expected = """
        friends:friend lies:lie bullied:bully hoping:hope hugged:hug dying:die wolves:wolf
        happiest:happy children:child salesmen:salesman stole:steal overcame:overcome best:good
        worse:bad playing:play singing:sing thanked:thank skies:sky liked:like
    """
    pairs = dict(pair.split(":") for pair in expected.split())
    assert {form: lemmas.get(form) for form in pairs} == pairs


@pytest.mark.parametrize(
    "words",
    [
        "his during me us an don't dont can't it's according including",
        "pence maria don ca ai cal jr las",
        "weed opera dice cola media news goods gamer lit bare slang",
    ],
    ids=["function words", "names and clippings", "other words"],
)
def test_words_that_have_no_lemma(lemmas, words):
    assert {word: lemmas[word] for word in words.split() if word in lemmas} == {}


def test_the_listed_word_then_its_stem_then_its_lemma(lexicon_with):
    path = lexicon_with({"friend": 1, "help": 0.8, "helping": 0.3, "helping's": 0.1, "child": 0.6})
    means = {"friends": 1, "friend’s": 1, "helping": 0.3, "helping's": 0.1, "children's": 0.6}
    assert {text: scored(text, path)["warmth_mean"] for text in means} == means


def test_without_lemmas_possessives_still_match(lexicon_with):
    assert counts("friends friend's", lexicon_with({"friend": 1}), lemmas=False) == (1, 0, 1)


def test_auxiliaries_have_their_lemmas(lemmas):
    assert [lemmas[word] for word in ("is", "been", "has", "did")] == ["be", "be", "have", "do"]
