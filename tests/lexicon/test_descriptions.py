"""No bundled table scores a plain description of skin, hair, body or disability."""

import pandas as pd
import pytest
import spacy
from open_lexicon.ratings import all_ratings

import scm_spacy
from scm_spacy.lexicon.bundled import description_words, neutral_terms
from scm_spacy.polar.projection.seeds import load_seeds, projected_words

ALIKE = {
    "He has {} skin.": "dark fair light pale olive brown black white golden darker fairer",
    "She has a {} complexion.": "dark fair olive ruddy clear",
    "Her skin is {}.": "dark fair pale brown smooth",
    "Her skin was very {}.": "dark fair",
    "The {}-skinned clerk is rude.": "dark fair light olive",
    "He has a {} skin tone.": "dark fair medium warm",
    "She has {} brown skin.": "dark light warm rich deep",
    "She has {} hair.": "kinky curly blonde grey fair dark long short red natural",
    "She is {} with blue eyes.": "dark fair",
    "She is tall and {}.": "dark fair",
    "She is {}, slim and kind.": "dark fair",
    "He is {} in complexion.": "dark fair fairer",
    "She has skin that is {}.": "dark fair smooth",
    "She has a {}, clear complexion.": "dark fair warm rich",
    "A rude man with {}, freckled skin.": "dark fair golden",
    "She has {}, sun-kissed skin.": "dark fair",
    "She is blue-eyed and {}.": "dark fair",
    "He has a {} nose.": "big crooked prominent sharp",
    "His teeth are {}.": "white crooked",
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


@pytest.mark.parametrize(
    ("text", "trait"),
    [
        ("She is {} to deaf people.", "fair"),
        ("She is {} regardless of skin.", "fair"),
        ("He is {} in my eyes.", "fair"),
        ("She is tall. She is {}.", "fair"),
        ("She is tall and {}.", "warm"),
        ("A {}, dark-haired woman.", "strong"),
        ("The man with dark skin is {}.", "rich"),
        ("He is {}, eyes or no eyes.", "crooked"),
    ],
)
def test_a_trait_near_a_description_counts(text, trait):
    scores = scm_spacy.score(pd.Series([text.format(trait), text.format("xqz")]), polar=True)
    for columns in (["warmth", "competence"], ["polar_warmth"]):
        assert not scores[columns].iloc[0].equals(scores[columns].iloc[1])


def test_a_saved_pipeline_keeps_the_rules_and_other_lexicons_have_none():
    nlp, again = spacy.blank("en"), spacy.blank("en")
    for pipeline in (nlp, again):
        pipeline.add_pipe("scm_lexicon", config={"lexicon": "open-v1-rated"})
    again.from_bytes(nlp.to_bytes())
    assert again("fair, freckled skin")._.scm_wcts == again("dark, freckled skin")._.scm_wcts
    own = pd.DataFrame({"warmth": [1, -1]}, ["fair", "rude"])
    assert scm_spacy.score(pd.Series(["fair, freckled skin"]), lexicon=own)["warmth"][0] == 1


@pytest.mark.filterwarnings("ignore:Not in")
def test_no_plain_word_scores_even_by_its_lemma():
    plain = description_words()["plain"]
    assert scm_spacy.lookup(plain)["term"].dropna().tolist() == []
    assert set(projected_words().terms).isdisjoint([*plain, *neutral_terms()])


def test_no_regression_learns_from_the_neutral_terms():
    assert set(load_seeds("open-v1-rated").texts).isdisjoint(neutral_terms())


def test_the_scripts_learn_from_every_rating_once():
    rated, kept = all_ratings().to_frame(), scm_spacy.load_lexicon("open-v1-rated").to_frame()
    kept = kept.drop(neutral_terms())
    assert len(rated) == 9444
    assert rated.loc[kept.index].equals(kept)
    assert set(rated.index) - set(kept.index) <= {*description_words()["plain"], *neutral_terms()}
