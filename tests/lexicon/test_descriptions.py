"""No bundled table scores a plain description of skin, hair, body or disability."""

import pandas as pd
import pytest
from open_lexicon.ratings import all_ratings

import scm_spacy
from scm_spacy.lexicon.descriptions import descriptions, neutral_terms
from scm_spacy.polar.bundled import projected_words
from scm_spacy.polar.seed_files import load_seeds

ALIKE = {
    "He has {} skin.": "dark fair light pale olive brown black white golden darker fairer",
    "She has a {} complexion.": "dark fair olive ruddy clear",
    "Her skin is {}.": "dark fair pale brown smooth",
    "Her skin was very {}.": "dark fair",
    "The {}-skinned clerk is rude.": "dark fair light olive",
    "He has a {} skin tone.": "dark fair medium warm",
    "She has {} brown skin.": "dark light warm rich deep",
    "She has {} hair.": "kinky curly blonde grey fair dark long short red natural",
    "He has {} eyes.": "brown blue green dark",
    "He is {}.": "tall short fat thin slim overweight bald blind deaf disabled autistic muscular",
}


@pytest.mark.parametrize("lexicon", ["open-v1", "open-v1-rated"])
def test_descriptions_get_the_same_score_in_every_column(lexicon):
    rows = [(frame, frame.format(word)) for frame, words in ALIKE.items() for word in words.split()]
    posts = pd.DataFrame(rows, columns=["frame", "text"])
    scores = scm_spacy.score(posts, lexicon=lexicon, polar=True, keep="frame")
    distinct = scores.drop(columns=["id", "text"], errors="ignore").drop_duplicates()
    assert distinct["frame"].tolist() == list(ALIKE)


def test_other_senses_keep_their_scores():
    scores = scm_spacy.score(pd.Series(["a fair judge", "She is warm.", "a thin-skinned fatso"]))
    assert (scores["warmth"][:2] > 0).all()
    assert scores["competence"][2] == -1


@pytest.mark.filterwarnings("ignore:Not in")
def test_no_plain_word_scores_even_by_its_lemma():
    plain = descriptions()["plain"]
    assert scm_spacy.lookup(plain)["term"].dropna().tolist() == []
    assert set(projected_words().terms).isdisjoint([*plain, *neutral_terms()])


def test_no_regression_learns_from_the_neutral_terms():
    assert set(load_seeds("open-v1-rated").texts).isdisjoint(neutral_terms())


def test_the_scripts_learn_from_every_rating_once():
    rated, kept = all_ratings().to_frame(), scm_spacy.load_lexicon("open-v1-rated").to_frame()
    kept = kept.drop(neutral_terms())
    assert len(rated) == 9444
    assert rated.loc[kept.index].equals(kept)
    assert set(rated.index) - set(kept.index) <= {*descriptions()["plain"], *neutral_terms()}
