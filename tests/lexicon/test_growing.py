"""The parts of the script that grows open-v1."""

import numpy as np
import pytest
from open_lexicon.embeddings import Cached, Meanings
from open_lexicon.vocabulary import choose_words

import scm_spacy
from scm_spacy.polar.wordnet import WordNet

# Invented senses: their words, their pointers and their gloss.
NOUNS = [
    ("male_person", "001 ~ 00000001 n 0000", "a person"),
    ("zorblad", "000", "a young man"),
    ("female_person relative juvenile_person oldster", "000", "a person"),
    ("zorbling", "000", "(ethnic slur) offensive term for a person"),
    ("Zorbia zorbia", "000", "a country; its cloth"),
    ("zorbness", "001 + 00000006 n 0102", 'goodness; "an example about malice"'),
    ("unlinked kindness", "000", "a quality"),
    ("disable", "000", "to put out of action"),
]


@pytest.fixture
def wordnet(write, tmp_path):
    data, index = ["  1 A licence comes first."], []
    for offset, (words, pointers, gloss) in enumerate(NOUNS):
        members = " ".join(f"{word} 0" for word in words.split())
        data.append(f"{offset:08} 18 n {len(words.split()):02x} {members} {pointers} | {gloss}  ")
        index += [f"{word} n 1 0 1 0 {offset:08}" for word in words.split() if word.islower()]
    for kind, lines in (("data", data), ("index", index)):
        for part in ("noun", "verb", "adj", "adv"):
            write(f"{kind}.{part}", "\n".join(lines) * (part == "noun"))
    return WordNet(tmp_path)


def test_groups_slurs_names_and_lemmas_of_identity_terms_are_not_chosen(wordnet):
    words = set(choose_words(wordnet))
    assert {word for word in words if word.startswith("zorb")} == {"zorbness"}
    assert {"disable", "germans", "because"}.isdisjoint(words)
    assert {"smartphone", "burger"} <= words


def test_a_meaning_joins_the_definition_and_the_linked_word_but_no_example(wordnet):
    axes = ["goodness", "kindness", "unlinked", "malice"]
    meanings = Meanings(wordnet, lambda words: np.equal.outer(np.array(words, str), axes) * 1.0)
    known, unknown = meanings(["zorbness", "absent"])
    assert known == pytest.approx([0.5**0.5, 0.5**0.5, 0, 0], abs=0.03)
    assert np.isnan(unknown).all()


def test_the_cache_embeds_each_word_once(tmp_path, monkeypatch):
    asked = []

    def lengths(words):
        asked.extend(words)
        return np.array([[len(word)] for word in words], np.float32)

    monkeypatch.setattr(scm_spacy, "load_embeddings", lambda name: lengths, raising=False)
    Cached("maker/model", tmp_path)(["a", "bb"])
    assert Cached("maker/model", tmp_path)(["ccc", "a"]).tolist() == [[3], [1]]
    assert asked == ["a", "bb", "ccc"]
