"""A pipeline of another language takes no English default. The words' values are invented."""

import numpy as np
import pytest
import spacy

from scm_spacy import ScmError

SEEDS = {"warmth": {"high": ["gentil"], "low": ["méchant"]}}


def french(language="fr"):
    nlp = spacy.blank(language)
    vectors = {"gentil": (1, 0), "méchant": (-1, 0), "or": (1, 1), "but": (0, 1), "kind": (1, 0)}
    for word, vector in vectors.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    return nlp


@pytest.mark.parametrize("language", ["fr", "xx"])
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
        nlp = spacy.blank("fr")
        nlp.add_pipe("scm_lexicon", config={"lexicon": lexicon, **config})
        return nlp(text)._.scm_wcts["warmth"]

    assert warmth("are gentil") == 1
    assert warmth("are gentil", lemmas=True) == 0
    assert warmth("sans but gentil", negation=3, negators=["sans"]) == -1
    with pytest.raises(ScmError, match="negators are English"):
        warmth("gentil", negation=3)


def test_own_vectors_take_no_english_seeds_function_words_or_negators():
    def warmth(text, **config):
        nlp = french()
        nlp.add_pipe("scm_projector", config=config)
        return nlp(text)._.scm_polar["warmth"]

    with pytest.raises(ScmError, match="default seeds are English"):
        warmth("gentil")
    assert warmth("or", seeds=SEEDS) > 0
    assert warmth("Gentil", seeds=SEEDS) == warmth("not gentil", seeds=SEEDS) > 0
    assert warmth("pas gentil", seeds=SEEDS, negators=["pas"]) < 0
