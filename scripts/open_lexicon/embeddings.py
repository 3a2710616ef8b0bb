"""The three embeddings behind the bundled tables: word vectors, an encoder, and WordNet."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import wordfreq
import xxhash

import scm_spacy
from open_lexicon.vocabulary import common_senses, linked_words
from scm_spacy.embeddings.vectors import unit
from scm_spacy.polar.wordnet import Synset, WordNet

VECTORS, ENCODER = "en_core_web_lg", "sentence-transformers/all-mpnet-base-v2"
_SENSES = 4
# WordNet's symbols for: similar to, see also, derived from, pertains to, and is a kind of.
_RELATIONS = ("&", "^", "+", "\\", "@")
# In a definition, a word of this frequency counts half.
_COMMON = 3e-4


def load_sources(wordnet: WordNet, cache: Path) -> list[Callable]:
    vectors = scm_spacy.load_embeddings(VECTORS)
    return [vectors, Cached(ENCODER, cache), Meanings(wordnet, vectors)]


class Cached:
    """Embeddings that are kept on disk, a file for each batch, so that a stopped run resumes."""

    contextual = True

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder = name, folder / name.replace("/", "--")
        self._folder.mkdir(parents=True, exist_ok=True)
        self._vectors: dict[str, np.ndarray] = {}
        self._model = None
        for path in sorted(self._folder.glob("*.npz")):
            with np.load(path) as saved:
                self._vectors.update(zip(saved["words"].tolist(), saved["vectors"], strict=True))

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        new = [word for word in words if word not in self._vectors]
        if new:
            self._model = self._model or scm_spacy.load_embeddings(self.name)
            vectors = self._model(new)
            draft = self._folder / f"{xxhash.xxh3_64_hexdigest(' '.join(new).encode())}.draft"
            with draft.open("wb") as file:
                np.savez(file, words=new, vectors=vectors)
            draft.replace(draft.with_suffix(".npz"))
            self._vectors.update(zip(new, vectors, strict=True))
        return np.array([self._vectors[word] for word in words])


class Meanings:
    """Embeddings from WordNet, which knows what a rare word means when its vector does not.

    A word's vector comes from the definitions, synonyms and relatives of its first senses, of which
    the nth has the weight 1/n. A word that WordNet lacks has no vector.
    """

    name, contextual = "WordNet", False

    def __init__(self, wordnet: WordNet, vectors: Callable[[Sequence[str]], np.ndarray]) -> None:
        self._wordnet, self._width = wordnet, vectors([]).shape[1]
        self._vector = cache(lambda word: np.nan_to_num(vectors([word])[0]))
        self._frequencies = wordfreq.get_frequency_dict("en", "large")

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(words), self._width), np.float32)
        for row, word in enumerate(words):
            for rank, sense in enumerate(common_senses(self._wordnet, word)[:_SENSES], 1):
                weights = self._describing_words(word, sense)
                if weights:
                    total = np.dot([*weights.values()], [*map(self._vector, weights)])
                    vectors[row] += total / (np.linalg.norm(total) or 1) / rank
        return unit(vectors)

    def _describing_words(self, word: str, sense: Synset) -> dict[str, float]:
        weights = {
            other: _COMMON / (_COMMON + self._frequencies.get(other, 0))
            for other in re.findall("[a-z]+", sense.definition.lower())
        }
        related = linked_words(self._wordnet, word, sense, *_RELATIONS)
        weights |= dict.fromkeys([*sense.words, *related], 1)
        weights.pop(word, None)
        return weights


class Imputed:
    """Embeddings side by side. Where one lacks a word, its mean over the seeds stands in."""

    name, contextual = "joined", False

    def __init__(self, parts: list[Callable], seeds: Sequence[str]) -> None:
        self._parts = [(part, np.nanmean(part(seeds), axis=0)) for part in parts]

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        return np.hstack([np.nan_to_num(part(words) - mean) for part, mean in self._parts])
