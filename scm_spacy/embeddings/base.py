"""What every source of embeddings does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scm_spacy.arrays import Array


class Embeddings(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def contextual(self) -> bool:
        """Whether a sentence is read as a whole, and not as the mean of its words."""
        ...

    def __call__(self, texts: Sequence[str]) -> Array:
        """A unit vector for each text, as float32. The row is NaN where a text has none."""
        ...

    def words(self) -> list[str]:
        """The words that have a vector, in lower case. An encoder lists none."""
        ...


def unit(vectors: Array) -> Array:
    """Scale each row to length 1. A row of zeros has no direction, and becomes NaN."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, np.nan), vectors.dtype)


def known(vectors: Array) -> Array:
    """Which rows have a vector."""
    return np.asarray(~np.isnan(vectors).any(axis=-1))


@dataclass(frozen=True)
class Joined:
    """Several sources side by side, with equal weight. A text needs a vector from each."""

    parts: tuple[Embeddings, ...]

    @property
    def name(self) -> str:
        return " + ".join(part.name for part in self.parts)

    @property
    def contextual(self) -> bool:
        return any(part.contextual for part in self.parts)

    def __call__(self, texts: Sequence[str]) -> Array:
        return unit(np.hstack([part(texts) for part in self.parts]))

    def words(self) -> list[str]:
        first, *others = (part.words() for part in self.parts)
        shared = set(first).intersection(*others)
        return [word for word in first if word in shared]


class Remembered:
    """Embeds each text once, for work that goes over the same texts many times."""

    def __init__(self, source: Embeddings) -> None:
        self.name, self.contextual, self.words = source.name, source.contextual, source.words
        self._source, self.parts = source, (source,)
        self._vectors: dict[str, Array] = {}

    def __call__(self, texts: Sequence[str]) -> Array:
        if not self.contextual or not texts:
            return self._source(texts)
        if new := [text for text in texts if text not in self._vectors]:
            self._vectors.update(zip(new, self._source(new), strict=True))
        return np.array([self._vectors[text] for text in texts])
