"""Embeddings made from WordNet, which knows what a rare word means when its vector does not."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import wordfreq

from open_lexicon.wordnet import Synset, WordNet

_SENSES = 4
# Similar to, see also, derived from, pertains to, and is a kind of.
_RELATIONS = "& ^ + \\ @"
# In a definition, a word of this frequency counts half.
_COMMON = 3e-4


class Meanings:
    """A word's vector comes from the definitions, synonyms and relatives of its first senses.

    The nth sense has the weight 1/n. A word that WordNet lacks has no vector.
    """

    name, contextual = "WordNet", False

    def __init__(self, wordnet: WordNet, vectors: Callable[[Sequence[str]], np.ndarray]) -> None:
        self._wordnet, self._width = wordnet, vectors([]).shape[1]
        self._vector = cache(lambda word: np.nan_to_num(vectors([word])[0]))
        self._frequencies = wordfreq.get_frequency_dict("en", "large")

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(words), self._width), np.float32)
        for row, word in enumerate(words):
            for rank, sense in enumerate(self._wordnet.senses.get(word, [])[:_SENSES], 1):
                if weights := self._describing(word, sense):
                    total = np.dot([*weights.values()], [*map(self._vector, weights)])
                    vectors[row] += total / (np.linalg.norm(total) or 1) / rank
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.where(lengths > 0, lengths, np.nan)

    def _describing(self, word: str, sense: Synset) -> dict[str, float]:
        weights = {
            other: _COMMON / (_COMMON + self._frequencies.get(other, 0))
            for other in re.findall("[a-z]+", sense.definition.lower())
        }
        weights |= dict.fromkeys([*sense.words, *self._wordnet.linked(word, sense, _RELATIONS)], 1)
        weights.pop(word, None)
        return weights
