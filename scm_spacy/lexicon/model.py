"""A lexicon: terms with values from −1 to 1 on named dimensions.

Make a lexicon from rated terms.

Make one lexicon from several, and derive warmth from trust and sociability.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, too_new, warn
from scm_spacy.lexicon.dimensions import dimension_order, ordinal_classes

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
#: The origin of a value that was not rated, and the layout of a source of such values alone.
PREDICTED = "predicted"
#: The layout of a source that lists the members of categories, and gives no ratings.
DICTIONARY = "dictionary of categories"


@dataclass(frozen=True)
class Source:
    """A file that went into a lexicon."""

    file: str
    layout: str
    #: The scale that the file was read on, such as "-3 to 3".
    scale: str
    citation: str

    def __post_init__(self) -> None:
        # Lexicons are saved and shared, and the folders above a file may name a person.
        if (path := PureWindowsPath(self.file)).root:
            object.__setattr__(self, "file", path.name)


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    """`values` has a row per term and a column per dimension, with NaN where there is no rating."""

    name: str
    terms: tuple[str, ...]
    dimensions: tuple[str, ...]
    values: Array
    sources: tuple[Source, ...]
    #: Which values are predictions, in the shape of `values`. None means that all are ratings.
    predicted: Array | None = None

    def __len__(self) -> int:
        return len(self.terms)

    def __repr__(self) -> str:
        return f"<Lexicon {self.name}: {len(self):,} terms; {', '.join(self.dimensions)}>"

    def column(self, dimension: str) -> Array:
        return self.values[:, self.dimensions.index(dimension)]

    @property
    def is_predicted(self) -> Array:
        """Whether each value is a prediction, in the shape of `values`."""
        return np.zeros(self.values.shape, np.bool_) if self.predicted is None else self.predicted

    @property
    def is_dictionary(self) -> bool:
        """Whether all its dimensions are categories, as in a LIWC dictionary."""
        return {source.layout for source in self.sources} == {DICTIONARY}

    def rated(self) -> Lexicon:
        """The same lexicon without its predictions."""
        if not self.is_predicted.any():
            return self
        values = np.where(self.is_predicted, np.nan, self.values)
        rows = np.flatnonzero(~np.isnan(values).all(axis=1))
        terms = tuple(self.terms[row] for row in rows)
        sources = tuple(source for source in self.sources if source.layout != PREDICTED)
        return Lexicon(f"{self.name}-rated", terms, self.dimensions, values[rows], sources)

    def to_frame(self) -> pd.DataFrame:
        """The values, indexed by term."""
        import pandas as pd

        return pd.DataFrame(
            self.values, pd.Index(self.terms, name="term"), self.dimensions, copy=True
        )

    def classes(self) -> pd.DataFrame:
        """The seven ordinal classes of Words of Warmth, from −3 to 3, indexed by term."""
        return self.to_frame().apply(ordinal_classes).astype("Int8")

    @cached_property
    def hash(self) -> str:
        """A digest of the terms and values alone, whatever file or order they came in."""
        rows = sorted(range(len(self)), key=self.terms.__getitem__)
        names = sorted(self.dimensions, key=lambda name: (dimension_order(name), name))
        digest = xxhash.xxh3_128(msgspec.json.encode([names, [self.terms[row] for row in rows]]))
        values = np.stack([self.column(name) for name in names], axis=1)[rows]
        rounded = np.nan_to_num(values, nan=2) * 1e9
        digest.update(rounded.round().astype("<i8").tobytes())
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        """What a run records of its lexicon."""
        return {
            "name": self.name,
            "hash": self.hash,
            "terms": len(self),
            "predicted": int(self.is_predicted.any(axis=1).sum()),
            "dimensions": list(self.dimensions),
            "sources": [asdict(source) for source in self.sources],
        }

    def to_data(self) -> dict[str, Any]:
        """The stored form, fit for JSON."""
        values = np.where(np.isnan(self.values), None, self.values.astype(object))  # type: ignore[call-overload]
        return {
            "version": FORMAT_VERSION,
            "name": self.name,
            "sources": [asdict(source) for source in self.sources],
            "terms": self.terms,
            "values": dict(zip(self.dimensions, values.T.tolist(), strict=True)),
            "predicted": None if self.predicted is None else self.predicted.T.tolist(),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Lexicon:
        if data["version"] > FORMAT_VERSION:
            # A newer format may have none of the other keys.
            raise too_new("The lexicon")
        return cls(
            data["name"],
            tuple(data["terms"]),
            tuple(data["values"]),
            np.array(list(data["values"].values()), float).T,
            tuple(Source(**source) for source in data["sources"]),
            np.array(data["predicted"], np.bool_).T if data.get("predicted") else None,
        )


def normal_form(term: str) -> str:
    spaced = " ".join(term.split()).lower()
    return spaced if spaced.isascii() else unicodedata.normalize("NFC", spaced).replace("’", "'")


def from_rows(
    name: str,
    terms: Sequence[str],
    dimensions: Sequence[str],
    values: Array,
    source: Source,
    predicted: Array | None = None,
) -> Lexicon:
    """Where a term is listed twice, the lower-case entry wins, and otherwise the first.

    `predicted` tells which rows are predictions. A rated row wins over them.
    """
    rows: dict[str, int] = {}
    clashes = []
    for row in np.flatnonzero(~np.isnan(values).all(axis=1)).tolist():
        term = normal_form(terms[row])
        if (known := rows.setdefault(term, row)) != row:
            if predicted is not None and predicted[row] != predicted[known]:
                rows[term] = known if predicted[row] else row
                continue
            if not np.array_equal(values[known], values[row], equal_nan=True):
                clashes.append(term)
            if terms[row].islower() and not terms[known].islower():
                rows[term] = row
    if clashes:
        warn(
            f"{source.file} lists terms twice with different values: "
            f"{listing(dict.fromkeys(clashes))}. The lower-case entry is used, or else the first."
        )
    if not rows:
        raise ScmError(f"{source.file} has no rated terms.")
    kept = list(rows.values())
    marks = None if predicted is None else predicted[kept, None] & ~np.isnan(values[kept])
    return Lexicon(name, tuple(rows), tuple(dimensions), values[kept], (source,), marks)


def averaged(terms: Sequence[str], values: Array) -> tuple[list[str], Array]:
    """The mean of each term's rows, where a term may rightly have several, such as its senses."""
    distinct, which = np.unique([normal_form(term) for term in terms], return_inverse=True)
    sums, counts = np.zeros((2, len(distinct), values.shape[1]))
    np.add.at(sums, which, np.nan_to_num(values))
    np.add.at(counts, which, ~np.isnan(values))
    return distinct.tolist(), sums / np.where(counts, counts, np.nan)


# `scm score` writes these columns for itself.
_TAKEN = ("id", "words")
_ENDINGS = ("high", "low", "matched", "mean")


def merge(parts: Sequence[Lexicon]) -> Lexicon:
    """Join lexicons by term and dimension. Where two rate the same, the later wins.

    A prediction never replaces a rating.
    """
    if any("warmth" in part.dimensions for part in parts):
        parts = [_with_warmth(part) for part in parts]
    merged = _with_warmth(parts[0] if len(parts) == 1 else _joined(parts))
    # Trust and sociability from separate files give warmth to the terms that still have none.
    apart = {name for part in parts if "warmth" not in part.dimensions for name in part.dimensions}
    if len(parts) > 1 and apart >= {"trust", "sociability"}:
        warmth = merged.column("warmth")
        derived, by_prediction = _warmth(merged)
        if merged.predicted is not None:
            marks = merged.predicted[:, merged.dimensions.index("warmth")]
            # Warmth that follows from ratings is a rating, and so replaces a predicted one.
            warmth[marks & ~by_prediction & ~np.isnan(derived)] = np.nan
            np.copyto(marks, by_prediction, where=np.isnan(warmth))
        np.copyto(warmth, derived, where=np.isnan(warmth))
    order = sorted(merged.dimensions, key=dimension_order)
    taken = {*_TAKEN, *(f"{name}_{ending}" for name in order for ending in _ENDINGS)}
    if clash := taken.intersection(order):
        raise ScmError(
            f"{merged.name}: the dimension {listing(sorted(clash))} has the name of an output "
            "column. Rename or remove it."
        )
    columns = [merged.dimensions.index(name) for name in order]
    values = merged.values.take(columns, axis=1)
    predicted = merged.is_predicted.take(columns, axis=1) if merged.is_predicted.any() else None
    return replace(merged, dimensions=tuple(order), values=values, predicted=predicted)


def _joined(parts: Sequence[Lexicon]) -> Lexicon:
    terms = tuple(dict.fromkeys(term for part in parts for term in part.terms))
    dimensions = tuple(dict.fromkeys(name for part in parts for name in part.dimensions))
    row_of = {term: row for row, term in enumerate(terms)}
    values = np.full((len(terms), len(dimensions)), np.nan)
    predicted = np.zeros(values.shape, np.bool_)
    for part in parts:
        rows = np.array([row_of[term] for term in part.terms], int)
        for name, new, marks in zip(
            part.dimensions, part.values.T, part.is_predicted.T, strict=True
        ):
            cells = rows, dimensions.index(name)
            old, old_marks = values[cells], predicted[cells]
            wins = ~np.isnan(new) & (~marks | old_marks | np.isnan(old))
            if changed := np.count_nonzero((np.abs(old - new) > 1e-3) & (marks == old_marks)):
                warn(f"{part.name} replaces the {name} of {changed:,} terms of an earlier lexicon.")
            values[cells] = np.where(wins, new, old)
            predicted[cells] = np.where(wins, marks, old_marks)
    name = "+".join(dict.fromkeys(part.name for part in parts))
    sources = tuple(source for part in parts for source in part.sources)
    return Lexicon(name, terms, dimensions, values, sources, predicted)


def _with_warmth(lexicon: Lexicon) -> Lexicon:
    if set(lexicon.dimensions) & {"warmth", "trust", "sociability"} != {"trust", "sociability"}:
        return lexicon
    warmth, by_prediction = _warmth(lexicon)
    return replace(
        lexicon,
        dimensions=(*lexicon.dimensions, "warmth"),
        values=np.column_stack([lexicon.values, warmth]),
        predicted=np.column_stack([lexicon.is_predicted, by_prediction]),
    )


def _warmth(lexicon: Lexicon) -> tuple[Array, Array]:
    """Words of Warmth, section 3: the larger in size of trust and sociability, which wins ties.

    With it comes whether either of the two is a prediction.
    """
    trust, sociability = lexicon.column("trust"), lexicon.column("sociability")
    by_trust = (np.abs(trust) > np.abs(sociability) + 1e-9) | np.isnan(sociability)
    facets = [lexicon.dimensions.index(name) for name in ("trust", "sociability")]
    by_prediction = np.asarray(lexicon.is_predicted[:, facets].any(axis=1))
    return np.where(by_trust, trust, sociability), by_prediction
