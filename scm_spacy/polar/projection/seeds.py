"""Words or sentences with known places: the seeds of the axes, or a test of them.

Load seeds from what a user names.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import open_data_files, user_path
from scm_spacy.io.tables.base import Table, plain_name
from scm_spacy.io.tables.reading import WholeTable, open_table, read_whole
from scm_spacy.lexicon.bundled import without_neutral_terms
from scm_spacy.lexicon.dimensions import dimension_order, poles_of, resolve_thresholds
from scm_spacy.lexicon.loading import OneLexicon, known_names, load_lexicon
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.polar.projection.bundled import TRAITS, trait_poles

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
        axes = sorted(
            dict.fromkeys(axis for row in found.values() for axis in row), key=dimension_order
        )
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


OneSeeds: TypeAlias = "OneLexicon | Mapping[str, Mapping[str, Sequence[str]]] | Seeds"
SeedsInput: TypeAlias = "OneSeeds | Sequence[OneSeeds]"
#: A row's cells, by the plain names of their columns.
Row = dict[str, str]
Reader = Callable[[Row], Iterator[tuple[str, str, float]]]

_SIGNS = {"high": 1.0, "low": -1.0}
#: The labels of Fraser et al. (2022), and the names of our quadrants.
_LABELS = {
    "warm": ("warmth", 1.0),
    "cold": ("warmth", -1.0),
    "comp": ("competence", 1.0),
    "competent": ("competence", 1.0),
    "incomp": ("competence", -1.0),
    "incompetent": ("competence", -1.0),
}


def _by_pole(row: Row) -> Iterator[tuple[str, str, float]]:
    if row["pole"].lower() not in _SIGNS:
        raise ScmError(f"the pole {row['pole']!r} must be high or low.")
    yield row["term"], axis_name(row["axis"]), _SIGNS[row["pole"].lower()]


def _by_pair(row: Row) -> Iterator[tuple[str, str, float]]:
    yield from ((row[pole], axis_name(row["axis"]), _SIGNS[pole]) for pole in _SIGNS if row[pole])


def _by_label(row: Row) -> Iterator[tuple[str, str, float]]:
    for part in row["target"].lower().replace("-", "_").split("_"):
        if part not in _LABELS:
            raise ScmError(
                f"the target {row['target']!r} must be one or two of {listing(_LABELS)}."
            )
        yield row["sentence"], *_LABELS[part]


_LAYOUTS: dict[tuple[str, ...], Reader] = {
    ("axis", "pole", "term"): _by_pole,
    ("axis", "high", "low"): _by_pair,
    ("sentence", "target"): _by_label,
}
_NAMES = ("axis", "sentence", "term", "word", "originalword")


def load_seeds(seeds: SeedsInput, *, scale: Any = None) -> Seeds:
    """Poles as a mapping or a table, labelled sentences, or any lexicon. Several are pooled."""
    given: Any = seeds if isinstance(seeds, list | tuple) else [seeds]
    parts = [_load(one, scale) for one in given]
    if len(parts) == 1:
        return parts[0]
    name = "+".join(part.name for part in parts) or "An empty list of seeds"
    return Seeds.from_entries(name, (entry for part in parts for entry in part.entries()))


def _load(given: Any, scale: Any) -> Seeds:
    if isinstance(given, Seeds):
        return given
    if isinstance(given, Mapping):
        return Seeds.from_poles(given)
    if isinstance(given, str | os.PathLike) and not user_path(given).exists():
        if given == TRAITS:
            return Seeds.from_poles(trait_poles(), TRAITS)
        if given not in known_names():
            names = listing([TRAITS, *known_names()])
            raise ScmError(f"{given} is neither a file nor one of the names {names}.")
    for table in _tables(given):
        if reader := _reader_for(table.header):
            name = Path(table.name).stem
            return Seeds.from_entries(name, _entries(read_whole(table), reader))
    return Seeds.from_lexicon(load_lexicon(given, scale=scale))


def _tables(given: Any) -> Iterator[Table]:
    """Folders and zips are left to `load_lexicon`, which knows the published ones."""
    if hasattr(given, "columns"):
        from scm_spacy.io.tables.frames import open_frame

        yield open_frame(given)
    elif isinstance(given, str | os.PathLike):
        path = user_path(given)
        if path.is_file() and path.suffix.lower() != ".zip":
            yield from (open_table(member, _NAMES) for member in open_data_files(path))


def _reader_for(header: Sequence[str]) -> Reader | None:
    names = set(map(plain_name, header))
    return next((reader for needed, reader in _LAYOUTS.items() if names >= set(needed)), None)


def _entries(table: WholeTable, reader: Reader) -> Iterator[Entry]:
    names = list(map(plain_name, table.header))
    for line, *cells in zip(table.lines, *table.columns, strict=True):
        row = dict(zip(names, cells, strict=True))
        try:
            for text, axis, value in reader(row):
                if not text or not axis:
                    raise ScmError("a cell is empty. Fill it, or remove the row.")
                yield text, axis, value, row.get("fold", "")
        except ScmError as error:
            raise ScmError(f"{table.name}, line {line}: {error}") from None
