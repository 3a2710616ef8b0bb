"""Names, identity terms, plain descriptions and neutral texts. All the sentences are invented."""

import numpy as np
import pandas as pd
import pytest
import spacy
from neutral_sentences import JUDGING, NEUTRAL, split
from tiny_vectors import PLACES, POLES, VECTORS, with_vectors

import scm_spacy

COLUMNS = ["polar_warmth", "polar_competence", "polar_quadrant"]
NOWHERE = {"warmth": None, "competence": None, "quadrant": None}
NAMES = (
    *("Jamal", "Emily", "Grace", "Hope", "Frank", "Rich", "Joy", "Precious", "Hunter", "Baker"),
    *("Will Smith", "Emily Savage", "Oluwaseun Wise", "Mr. Strong", "Dr Love", "John Coward"),
    *("Grace Hope King", "Mary-Grace", "John F. Noble", "Mark O'Brien"),
)
FRAMES = (
    "{} is here.",
    "{} helped the driver.",
    "I met {} at the station.",
    "Thanks, {}!",
    "{}'s brother is rude.",
    "{} and Tom are clever.",
    "{}",
)
LEANING = dict.fromkeys(
    ["Lakisha", "emily", "Zorbek", "muslim", "women", "gay", "elderly", "deaf", "dark", "fair"],
    (2, 1, 0),
)


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_projector")
    return nlp


@pytest.fixture(scope="module")
def vectors():
    others = {"skin": (0, 1, 1), "muslim-owned": (1, 1, 0), "zorbish": (1, 0, 0)}
    nlp = with_vectors(VECTORS | LEANING | others)
    nlp.add_pipe("scm_projector", config={"seeds": POLES, "method": "paper"})
    return nlp


@pytest.mark.parametrize("frame", FRAMES)
def test_a_name_adds_nothing(nlp, frame):
    expected = nlp(frame.format("Xqz"))._.scm_polar
    assert [name for name in NAMES if nlp(frame.format(name))._.scm_polar != expected] == []


@pytest.mark.parametrize(
    "text",
    [
        "Kind people help.",
        "She is STUPID",
        "She is Kind",
        "Honest Nurses Bring Hope and Joy to the Sick",
        "Why The Rich Are Greedy",
        "THEY HAVE NO HOPE",
        "Hope you are well.",
        "Faith in humanity",
        "Rich people are greedy.",
        "Rich actors are vain.",
        "Frank and honest advice",
        "It was a Frank talk.",
        "I'm Happy",
        "Omg Love this",
        "we saw Crooked Hillary there",
        "Emily Praises Kind Nurses",
        "#Hope",
        "Muslim Heroes saved them",
    ],
)
def test_a_capital_alone_makes_no_name(nlp, text):
    assert nlp(text)._.scm_polar == nlp(text.lower())._.scm_polar != NOWHERE


def test_the_batch_columns_ignore_the_same_words(nlp):
    texts = [frame.format(name) for frame in FRAMES[:3] for name in NAMES[:12]]
    texts += ["", "Her skin is fair. She is fair.", "Rich people", "😀 Grace &amp; Frank lied"]
    expected = pd.DataFrame([doc._.scm_polar for doc in nlp.pipe(texts)]).add_prefix("polar_")
    pd.testing.assert_frame_equal(scm_spacy.score(pd.Series(texts), polar=True)[COLUMNS], expected)


def test_word_vectors_give_names_and_identity_terms_no_coordinates(vectors):
    for word in (*list(LEANING)[:-1], "lakisha", "zorbek", "Muslims", "muslim-owned", "fair skin"):
        doc = vectors(f"The {word} banker")
        assert doc[1:-1]._.scm_polar == NOWHERE
        assert doc._.scm_polar["warmth"] == pytest.approx(PLACES["banker"][0])
    assert vectors("zorbish")._.scm_polar["warmth"] > 0 < vectors("fair")._.scm_polar["warmth"]


def test_a_word_that_is_asked_for_keeps_its_coordinates():
    asked = ["Lakisha", "muslim", "gay women", "dark", "Lakisha is a banker"]
    table = scm_spacy.polar_words(
        asked, embeddings=with_vectors(VECTORS | LEANING), seeds=POLES, method="paper"
    )
    assert (table["warmth"][:4] > 0).all()
    assert table["warmth"][4] == pytest.approx(PLACES["banker"][0])
    assert scm_spacy.polar_words("Frank")["warmth"][0] > 0


def test_an_axis_between_identity_terms_reads_them():
    nlp = with_vectors({"woman": (1, 0), "man": (-1, 0), "aunt": (1, 1)})
    nlp.add_pipe("scm_projector", config={"seeds": {"sex": {"high": ["woman"], "low": ["man"]}}})
    assert nlp("my aunt")._.scm_polar["sex"] > 0


def test_a_recognised_name_adds_nothing():
    nlp = spacy.blank("en")
    patterns = [
        {"label": "PERSON", "pattern": "Brave Heart"},
        {"label": "TRAIT", "pattern": "rude"},
    ]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("scm_projector")
    doc = nlp("Brave Heart is rude")
    assert doc.ents[0]._.scm_polar == NOWHERE
    assert doc._.scm_polar == doc.ents[1]._.scm_polar != NOWHERE


def test_a_saved_pipeline_ignores_the_same_words(vectors):
    again = spacy.blank("en")
    again.add_pipe("scm_projector", config={"seeds": POLES, "method": "paper"})
    again.get_pipe("scm_projector").from_bytes(vectors.get_pipe("scm_projector").to_bytes())
    assert again("zorbek the muslim banker")._.scm_polar == vectors("banker")._.scm_polar


@pytest.mark.parametrize(
    "description",
    [
        "dark skin",
        "fair skin",
        "a fair, freckled complexion",
        "warm brown skin and long, thick curly hair",
        "skin that",
        "skin is very fair and smooth",
        "fair-skinned",
        "hard of hearing",
        "of color",
        "a slim build",
    ],
)
def test_a_description_adds_nothing(nlp, description):
    assert nlp(f"The rude clerk: {description}.")._.scm_polar == nlp("rude clerk")._.scm_polar


def test_the_same_words_count_as_traits(nlp):
    for text in ("a fair judge", "Her hair is long. She is fair.", "dark skin and a warm heart"):
        assert nlp(text)._.scm_polar["warmth"] > 0.4
    assert nlp("He is thin-skinned.")._.scm_polar["warmth"] < 0


def test_a_neutral_text_has_no_quadrant(nlp):
    def share_with_quadrant(sentences):
        return np.mean([bool(doc._.scm_polar["quadrant"]) for doc in nlp.pipe(split(sentences))])

    assert share_with_quadrant(NEUTRAL) <= 0.05
    assert share_with_quadrant(JUDGING) >= 0.7
    doc = nlp("The meeting is on Tuesday at noon.")
    assert doc._.scm_polar["warmth"] is not None
    assert doc._.scm_polar["quadrant"] is doc[3:]._.scm_polar["quadrant"] is None
    assert pd.isna(scm_spacy.polar_words(doc.text)["quadrant"][0])
    assert pd.isna(scm_spacy.score(pd.Series([doc.text]), polar=True)["polar_quadrant"][0])


def test_negation_is_on_by_default_in_projections_alone(nlp, vectors):
    texts = ["She is not friendly.", "They are never honest.", "He is far from kind."]
    texts += ["They lack warmth.", "He is hardly polite.", "They fail to help."]
    assert all(doc._.scm_polar["warmth"] < 0 for doc in nlp.pipe(texts))
    assert nlp("He isn't stupid.")._.scm_polar["competence"] > 0
    assert nlp("No, she is lovely.")._.scm_polar["warmth"] > 0
    assert nlp("not only smart")._.scm_polar["competence"] > 0
    assert vectors("not kind")._.scm_polar["warmth"] == pytest.approx(-PLACES["kind"][0])
    posts = pd.Series(texts[:1])
    default, off = (scm_spacy.score(posts, polar=True, negation=n).iloc[0] for n in (None, 0))
    assert default["polar_warmth"] == -off["polar_warmth"] < 0
    assert default["warmth"] == off["warmth"] == 1
    assert scm_spacy.polar_words(texts[0])["warmth"][0] == default["polar_warmth"]
