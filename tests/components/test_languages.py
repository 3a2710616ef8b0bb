"""A pipeline of another language takes no English default. The words' values are invented."""

import numpy as np
import pytest
import spacy

import scm_spacy
from scm_spacy import ScmError

SEEDS = {"warmth": {"high": ["gentil"], "low": ["méchant"]}}


def with_vectors(language="de"):
    nlp = spacy.blank(language)
    vectors = {"gentil": (1, 0), "méchant": (-1, 0), "or": (1, 1), "but": (0, 1), "kind": (1, 0)}
    for word, vector in vectors.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    return nlp


@pytest.mark.parametrize("language", ["de", "xx"])
@pytest.mark.parametrize(
    ("factory", "cure"),
    [("scm_lexicon", {"lexicon": "open-v1"}), ("scm_projector", {"embeddings": "polar-v1"})],
)
def test_the_bundled_tables_must_be_asked_for(language, factory, cure):
    def read(config):
        nlp = spacy.blank(language)
        nlp.add_pipe(factory, config=config)
        doc = nlp("liars")
        return doc._.scm_wcts if factory == "scm_lexicon" else doc._.scm_polar

    with pytest.raises(ScmError, match=f"language is '{language}'.*{next(iter(cure.values()))}"):
        read({})
    assert read(cure)["warmth"] < 0


def test_an_own_lexicon_takes_no_english_lemmas_or_negators(write):
    lexicon = str(write("mots.csv", "term,warmth\ngentil,1\nbe,-1\n"))

    def warmth(text, **config):
        nlp = spacy.blank("de")
        nlp.add_pipe("scm_lexicon", config={"lexicon": lexicon, **config})
        return nlp(text)._.scm_wcts["warmth"]

    assert warmth("are gentil") == 1
    assert warmth("are gentil", lemmas=True) == 0
    assert warmth("sans but gentil", negation=3, negators=["sans"]) == -1
    with pytest.raises(ScmError, match="negators are English"):
        warmth("gentil", negation=3)


def test_own_vectors_take_no_english_seeds_function_words_or_negators():
    def warmth(text, **config):
        nlp = with_vectors()
        nlp.add_pipe("scm_projector", config=config)
        return nlp(text)._.scm_polar["warmth"]

    with pytest.raises(ScmError, match="default seeds are English"):
        warmth("gentil")
    assert warmth("or", seeds=SEEDS) > 0
    assert warmth("Gentil", seeds=SEEDS) == warmth("not gentil", seeds=SEEDS) > 0
    assert warmth("pas gentil", seeds=SEEDS, negators=["pas"]) < 0


def test_own_tables_follow_the_rules_of_a_pipeline_that_has_some(write):
    nlp = with_vectors("fr")
    lexicon = str(write("mots.csv", "term,warmth\ngentil,1\nméchant,-1\n"))
    nlp.add_pipe("scm_lexicon", config={"lexicon": lexicon, "negation": 3})
    nlp.add_pipe("scm_projector", config={"seeds": SEEDS})
    assert nlp("elles ne sont pas gentilles")._.scm_wcts["warmth"] == -1
    assert (
        nlp("il n'est pas gentil")._.scm_polar["warmth"] < 0 < nlp("gentil")._.scm_polar["warmth"]
    )


@pytest.mark.filterwarnings("ignore:.*has no vector")
def test_the_default_seeds_of_vectors_are_the_ratings_of_their_language():
    nlp = with_vectors("fr")
    for word, vector in {"génie": (0, 1), "incapable": (0, -1)}.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    projector = scm_spacy.load_projector(nlp)
    assert (projector.seeds, projector.describe()["model_labelled"]) == ("open-fr", True)
    assert projector.project(["gentil"])[0, 0] > projector.project(["méchant"])[0, 0]
