"""Static word vectors, from a spaCy pipeline.

Every vector is scaled to length 1, as in Fraser et al. (2021), and a missing one is a row of NaN.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import regex

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn

if TYPE_CHECKING:
    from spacy.vocab import Vocab


HOW_TO_GET_VECTORS = (
    "Run `python -m spacy download en_core_web_lg` (on conda-forge: spacy-model-en_core_web_lg), "
    "or convert fastText, GloVe or word2vec vectors with `python -m spacy init vectors`."
)
# Unless a table is pruned, only the cases of one word share a row.
_PRUNED_WORDS_PER_ROW = 1.25
# Numbers and contractions are left out: they say nothing of a group.
_LISTED = regex.compile(r"\p{L}[\p{L}\p{M}\p{N}]*(?:-[\p{L}\p{M}]+)*|\p{Extended_Pictographic}")
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:'[\p{L}\p{N}\p{M}]+)*")


class WordVectors:
    """A phrase with no vector of its own has the mean of its words' unit vectors."""

    contextual = False

    def __init__(self, vocab: Vocab, name: str) -> None:
        from spacy.attrs import IDS  # type: ignore[import-not-found]

        self.name, self.language = name, vocab.lang
        self._vectors: Any = vocab.vectors
        rows, self.width = self._vectors.shape
        if not rows * self.width:
            raise ScmError(f"{name} has no word vectors. {HOW_TO_GET_VECTORS}")
        by_word = (IDS["ORTH"], IDS["LOWER"])
        if self._vectors.mode == "floret" or self._vectors.attr not in by_word:
            raise ScmError(f"The vectors of {name} are not listed by word. {HOW_TO_GET_VECTORS}")
        self._strings = vocab.strings
        shared = self._vectors.n_keys > _PRUNED_WORDS_PER_ROW * rows
        if shared and len(self.words()) > _PRUNED_WORDS_PER_ROW * rows:
            warn(
                f"The vectors of {name} are pruned: {len(self.words()):,} words share {rows:,} "
                "rows, so a word may have the vector of its opposite. They do much worse than "
                f"whole ones. {HOW_TO_GET_VECTORS}"
            )

    @classmethod
    def load(cls, name: str) -> WordVectors:
        """Load a pipeline's vectors, and none of its components."""
        import spacy

        folder = spacy.util.get_package_path(name) if spacy.util.is_package(name) else name
        components = spacy.util.get_model_meta(folder).get("components", [])
        return cls(spacy.load(name, exclude=[*components, "tokenizer"]).vocab, name)

    def __call__(self, texts: Sequence[str]) -> Array:
        vectors = np.zeros((len(texts), self.width), np.float32)
        for row, given in enumerate(texts):
            text = unicodedata.normalize("NFC", given).replace("’", "'").strip()
            whole = self._vector(text)
            if whole is not None:
                vectors[row] = whole
                continue
            parts = [one for one in map(self._vector, _WORD.findall(text)) if one is not None]
            if parts:
                vectors[row] = unit(np.array(parts)).sum(axis=0)
        return unit(vectors)

    def words(self) -> list[str]:
        return self._words

    @cached_property
    def _words(self) -> list[str]:
        return list(filter(_LISTED.fullmatch, dict.fromkeys(map(str.lower, self._spellings()))))

    def proper_nouns(self) -> set[str]:
        """The words that mostly have a capital, in lower case. Tables list by frequency."""
        commonest: dict[str, str] = {}
        for spelling in self._spellings():
            commonest.setdefault(spelling.lower(), spelling)
        return {word for word, first in commonest.items() if first not in (word, word.upper())}

    def _spellings(self) -> Iterator[str]:
        return (self._strings[key] for key in self._vectors.key2row if key in self._strings)

    @cached_property
    def _rows(self) -> Array:
        """After `spacy.prefer_gpu()` the table is a CuPy array, which this copies to the host."""
        from thinc.api import NumpyOps

        return np.asarray(NumpyOps().asarray(self._vectors.data))

    def _vector(self, word: str) -> Array | None:
        """Lower case comes first, as in the lexicons: `Kind` at the start of a post is `kind`."""
        for form in (word.lower(), word, word.title(), word.upper()):
            row = self._vectors.key2row.get(self._strings[form])
            if row is not None and self._rows[row].any():
                return np.asarray(self._rows[row])
        return None


def unit(vectors: Array) -> Array:
    """Scale each row to length 1. A row of zeros has no direction, and becomes NaN."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, np.nan), vectors.dtype)


def known(vectors: Array) -> Array:
    """Which rows have a vector."""
    return np.asarray(~np.isnan(vectors).any(axis=-1))
