"""Words or sentences with known places: the seeds of the axes, or a test of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.lexicon.descriptions import without_neutral_terms
from scm_spacy.lexicon.model import Lexicon, place_of
from scm_spacy.lexicon.thresholds import poles_of, resolve_thresholds

#: A text, an axis, its value there, and its fold or "".
Entry = tuple[str, str, float, str]


@dataclass(frozen=True, eq=False)
class Seeds:
    """`values` is (texts, axes), from −1 to 1, and NaN where a text says nothing of an axis."""

    name: str
    texts: tuple[str, ...]
    axes: tuple[str, ...]
    values: Array
    #: The cross-validation fold that the file gives each text, or "".
    folds: tuple[str, ...]

    @classmethod
    def from_entries(cls, name: str, entries: Iterable[Entry]) -> Seeds:
        """A text that is listed twice on one axis has the mean of its values."""
        found: dict[tuple[str, str], dict[str, list[float]]] = {}
        for text, axis, value, fold in entries:
            found.setdefault((text, fold), {}).setdefault(axis, []).append(value)
        if not found:
            raise ScmError(f"{name} lists no words.")
        axes = sorted(dict.fromkeys(axis for row in found.values() for axis in row), key=place_of)
        values = [
            [sum(row[axis]) / len(row[axis]) if axis in row else np.nan for axis in axes]
            for row in found.values()
        ]
        texts, folds = zip(*found, strict=True)
        return cls(name, texts, tuple(axes), np.array(values), folds)

    @classmethod
    def from_poles(cls, poles: Mapping[str, Any], name: str = "the given poles") -> Seeds:
        entries: list[Entry] = []
        for axis, pair in poles.items():
            if not isinstance(pair, Mapping) or set(pair) != {"high", "low"}:
                raise ScmError(f'The seeds of {axis!r} must be {{"high": [...], "low": [...]}}.')
            high, low = (
                [texts] if isinstance(texts, str) else list(map(str, texts))
                for texts in (pair["high"], pair["low"])
            )
            if not high or not low:
                raise ScmError(f"A pole of {axis} is empty. Give it seeds.")
            if both := set(high) & set(low):
                raise ScmError(f"Both poles of {axis} list {listing(sorted(both))}.")
            entries += [(text, axis, 1.0 if text in high else -1.0, "") for text in high + low]
        return cls.from_entries(name, entries)

    @classmethod
    def from_lexicon(cls, lexicon: Lexicon) -> Seeds:
        """Trust and sociability are parts of warmth, so beside it they are no axes."""
        lexicon = without_neutral_terms(lexicon)
        parts = ("trust", "sociability") if "warmth" in lexicon.dimensions else ()
        axes = tuple(name for name in lexicon.dimensions if name not in parts)
        values = np.stack([lexicon.column(name) for name in axes], axis=1)
        whole = cls(lexicon.name, lexicon.terms, axes, values, ("",) * len(lexicon))
        return whole.subset(~np.isnan(values).all(axis=1))

    @property
    def poles(self) -> Array:
        """1 for high and −1 for low, by the lexicons' thresholds; otherwise 0."""
        limits = resolve_thresholds(self.axes, None).values()
        return np.stack([*map(poles_of, self.values.T, limits)], axis=1)

    @property
    def graded(self) -> bool:
        """Whether these are ratings. Lists of poles are ±1, but for a few words of mixed sense."""
        return bool(np.mean(np.abs(self.values[~np.isnan(self.values)]) == 1) < 0.8)

    def entries(self) -> list[Entry]:
        rows, columns = np.nonzero(~np.isnan(self.values))
        return [
            (self.texts[row], self.axes[column], self.values[row, column], self.folds[row])
            for row, column in zip(rows, columns, strict=True)
        ]

    def subset(self, kept: Array | Sequence[bool]) -> Seeds:
        rows = np.flatnonzero(kept)
        texts, folds = (tuple(items[row] for row in rows) for items in (self.texts, self.folds))
        return replace(self, texts=texts, values=self.values[rows], folds=folds)


def axis_name(written: str) -> str:
    return re.sub(r"\s+", "_", written.strip().lower())
