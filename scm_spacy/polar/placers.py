"""A finished projection, which places texts with no seeds or word vectors at hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_spacy.embeddings.base import Array, Embeddings
from scm_spacy.embeddings.encoder import SentenceEncoder
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.scores import ratio
from scm_spacy.matching.words import Words, find_words
from scm_spacy.polar.axes import Axes


@dataclass(frozen=True)
class WordPlacer:
    """A text lies at the mean of its known words, which the scan finds."""

    matcher: Matcher

    @property
    def axes(self) -> tuple[str, ...]:
        return self.matcher.lexicon.dimensions

    def __call__(self, texts: Sequence[str]) -> Array:
        return self.of_words(find_words(list(texts)))

    def of_words(self, words: Words) -> Array:
        counts, totals = self.matcher.count(words.lengths(), self.matcher.match(words))
        return ratio(totals, counts.matched).T

    def to_data(self) -> dict[str, Any]:
        return {"matcher": self.matcher.to_data()}


@dataclass(frozen=True)
class SentencePlacer:
    """A text is read whole."""

    axes: tuple[str, ...]
    encoder: Embeddings
    fitted: Axes

    def __call__(self, texts: Sequence[str]) -> Array:
        return self.fitted(self.encoder(texts))

    def to_data(self) -> dict[str, Any]:
        assert isinstance(self.encoder, SentenceEncoder)
        return {
            "axes": self.axes,
            "name": self.encoder.name,
            "encoder": self.encoder.to_bytes(),
            "weights": self.fitted.weights.tolist(),
            "offsets": self.fitted.offsets.tolist(),
        }


def placer_from_data(data: dict[str, Any]) -> WordPlacer | SentencePlacer:
    if "matcher" in data:
        return WordPlacer(Matcher.from_data(data["matcher"]))
    encoder = SentenceEncoder.from_bytes(data["encoder"], data["name"])
    fitted = Axes(np.array(data["weights"]), np.array(data["offsets"]))
    return SentencePlacer(tuple(data["axes"]), encoder, fitted)
