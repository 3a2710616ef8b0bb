"""One interface for word vectors and sentence encoders, and loading either from its name."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
import regex

from scm_spacy.arrays import Array
from scm_spacy.embeddings.encoder import SentenceEncoder
from scm_spacy.embeddings.vectors import HOW_TO_GET_VECTORS, WordVectors, unit
from scm_spacy.errors import ScmError
from scm_spacy.io.files import user_path

if TYPE_CHECKING:
    from spacy.language import Language


OneSource: TypeAlias = "str | os.PathLike[str] | Language | Embeddings"
EmbeddingsInput: TypeAlias = "OneSource | Sequence[OneSource]"

_PIPELINE_NAME = regex.compile(r"[a-z]{2,3}_(core|dep|ent|vectors)_\w+")


class Embeddings(Protocol):
    """Turns texts into unit vectors."""

    name: str
    #: Whether a sentence is read as a whole, and not as the mean of its words.
    contextual: bool

    def __call__(self, texts: Sequence[str]) -> Array:
        """A unit vector for each text, as float32. The row is NaN where a text has none."""

    def words(self) -> list[str]:
        """The words that have a vector, in lower case. An encoder lists none."""


def load_embeddings(embeddings: EmbeddingsInput) -> Embeddings:
    """Load vectors or an encoder, and join several. What is already loaded is taken as it is."""
    given: Any = embeddings if isinstance(embeddings, list | tuple) else [embeddings]
    parts = tuple(map(_load_one, given))
    if not parts:
        raise ScmError(f"Name the embeddings to use. {HOW_TO_GET_VECTORS}")
    return parts[0] if len(parts) == 1 else JoinedEmbeddings(parts)


def _load_one(given: Any) -> Embeddings:
    if hasattr(given, "vocab"):
        return WordVectors(given.vocab, f"{given.meta['lang']}_{given.meta['name']}")
    if not isinstance(given, str | os.PathLike):
        embeddings: Embeddings = given
        return embeddings
    path = user_path(given)
    if path.is_file():
        raise ScmError(
            f"{given} is a file. Make a pipeline of a file of vectors with "
            f"`python -m spacy init vectors en {given} FOLDER`, and give the folder."
        )
    name = str(path) if path.is_dir() else str(given)
    if (path / "config.cfg").exists() or entry_points(group="spacy_models", name=name):
        return WordVectors.load(name)
    if not path.is_dir() and _PIPELINE_NAME.fullmatch(name):
        raise ScmError(f"The spaCy pipeline {name} is not installed. {HOW_TO_GET_VECTORS}")
    return SentenceEncoder(name)


class JoinedEmbeddings:
    """Several sources side by side, with equal weight. A text needs a vector from each."""

    def __init__(self, parts: tuple[Embeddings, ...]) -> None:
        self.parts, self.name = parts, " + ".join(part.name for part in parts)
        self.contextual = any(part.contextual for part in parts)

    def __call__(self, texts: Sequence[str]) -> Array:
        return unit(np.hstack([part(texts) for part in self.parts]))

    def words(self) -> list[str]:
        first, *others = (part.words() for part in self.parts)
        shared = set(first).intersection(*others)
        return [word for word in first if word in shared]


class CachedEmbeddings:
    """Embeds each text once, for work that goes over the same texts many times."""

    def __init__(self, source: Embeddings) -> None:
        self.name, self.contextual, self.words = source.name, source.contextual, source.words
        self._source, self.parts = source, (source,)
        self._vectors: dict[str, Array] = {}

    def __call__(self, texts: Sequence[str]) -> Array:
        if not self.contextual or not texts:
            return self._source(texts)
        new = [text for text in texts if text not in self._vectors]
        if new:
            self._vectors.update(zip(new, self._source(new), strict=True))
        return np.array([self._vectors[text] for text in texts])
