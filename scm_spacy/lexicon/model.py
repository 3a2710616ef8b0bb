"""A lexicon, and the two ways to make one: from the rows of a file, or by merging others."""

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
from scm_spacy.lexicon.dimensions import FACETS, dimension_order, ordinal_classes, warmth_is_trust

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2
ENGLISH = "en"
#: The two origins of a value. `PREDICTED` is also the layout of a source of predictions alone.
RATED, PREDICTED = "rated", "predicted"
#: The layout of a source that lists the members of categories, and gives no ratings.
DICTIONARY = "dictionary of categories"

# `scm score` writes these columns, and one with each of these suffixes for every dimension.
_OUTPUT_COLUMNS = ("id", "words")
_OUTPUT_SUFFIXES = ("high", "low", "matched", "mean")


@dataclass(frozen=True)
class Source:
    """A file that went into a lexicon."""

    file: str
    #: What the file was recognised as, such as "nrc-wcst" or "own table".
    layout: str
    #: The scale that the file was read on, such as "-3 to 3".
    scale: str
    citation: str

    def __post_init__(self) -> None:
        # Lexicons are saved and shared, and the folders above a file may name a person.
        path = PureWindowsPath(self.file)
        if path.root:
            object.__setattr__(self, "file", path.name)


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    """Words and phrases, with their values from −1 to 1 on named dimensions.

    Get one from `load_lexicon`, and pass it wherever a function takes a `lexicon`, so that its
    files are read only once. `len(lexicon)` is the number of terms.

    Attributes:
        name: The name that records and reports give it. A merge joins names with `+`.
        terms: The words and phrases, in lower case. A word that ends in `*` matches any ending.
        dimensions: The names of the dimensions. Warmth, competence, trust and sociability come
            first, as far as the lexicon has them.
        values: An array with a row for each term and a column for each dimension. It holds NaN
            where a term has no value.
        sources: The `file`, `layout`, `scale` and `citation` of each file that went into it.
        predicted: The same as `is_predicted`, or None if every value is a rating.
        language: The code of its language, which sets the rules of matching. None if it is not
            known, and the rules are then English.
    """

    name: str
    terms: tuple[str, ...]
    dimensions: tuple[str, ...]
    values: Array
    sources: tuple[Source, ...]
    predicted: Array | None = None
    language: str | None = None

    def __len__(self) -> int:
        return len(self.terms)

    def __repr__(self) -> str:
        return f"<Lexicon {self.name}: {len(self):,} terms; {', '.join(self.dimensions)}>"

    @property
    def is_predicted(self) -> Array:
        """Whether each value is a prediction and not a rating, in the shape of `values`."""
        return np.zeros(self.values.shape, np.bool_) if self.predicted is None else self.predicted

    @property
    def is_dictionary(self) -> bool:
        """Whether all its dimensions are categories, as in a LIWC dictionary."""
        return {source.layout for source in self.sources} == {DICTIONARY}

    @cached_property
    def hash(self) -> str:
        """A digest of the terms and values alone, whatever file or order they came in."""
        rows = sorted(range(len(self)), key=self.terms.__getitem__)
        names = sorted(self.dimensions, key=lambda name: (dimension_order(name), name))
        digest = xxhash.xxh3_128(msgspec.json.encode([names, [self.terms[row] for row in rows]]))
        values = np.stack([self.column(name) for name in names], axis=1)[rows]
        billionths = np.nan_to_num(values, nan=2) * 1e9
        digest.update(billionths.round().astype("<i8").tobytes())
        return digest.hexdigest()

    def column(self, dimension: str) -> Array:
        """Get the values of one dimension.

        Args:
            dimension: One of `dimensions`.

        Returns:
            An array with a value for each term.
        """
        return self.values[:, self.dimensions.index(dimension)]

    def rated(self) -> Lexicon:
        """Leave out the predictions.

        Returns:
            A lexicon of the ratings alone, named `NAME-rated`, or this one if all are ratings.
        """
        if not self.is_predicted.any():
            return self
        values = np.where(self.is_predicted, np.nan, self.values)
        rows = np.flatnonzero(~np.isnan(values).all(axis=1))
        terms = tuple(self.terms[row] for row in rows)
        sources = tuple(source for source in self.sources if source.layout != PREDICTED)
        name, values = f"{self.name}-rated", values[rows]
        return Lexicon(name, terms, self.dimensions, values, sources, language=self.language)

    def to_frame(self) -> pd.DataFrame:
        """Copy the values into a table.

        Returns:
            A DataFrame that is indexed by `term`, with a column for each dimension.
        """
        import pandas as pd

        index = pd.Index(self.terms, name="term")
        return pd.DataFrame(self.values, index, self.dimensions, copy=True)

    def classes(self) -> pd.DataFrame:
        """Put each value in one of the seven classes of Words of Warmth (Mohammad 2025, section 3).

        On a scale of −3 to 3, *slightly*, *moderately* and *very* start at ±0.5, ±1.5 and ±2.5.

        Returns:
            A table like that of `to_frame`, of integers from −3 (very low) to 3 (very high).
        """
        return self.to_frame().apply(ordinal_classes).astype("Int8")

    def describe(self) -> dict[str, Any]:
        """What a run records of its lexicon."""
        return {
            "name": self.name,
            "language": self.language,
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
            # A release that knows no languages must not open one, and match it by English rules.
            "version": 1 if self.language in (None, ENGLISH) else FORMAT_VERSION,
            "name": self.name,
            "language": self.language,
            "sources": [asdict(source) for source in self.sources],
            "terms": self.terms,
            "values": dict(zip(self.dimensions, values.T.tolist(), strict=True)),
            "predicted": None if self.predicted is None else self.predicted.T.tolist(),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Lexicon:
        """Rebuild a lexicon from its stored form."""
        # The version comes first, since a newer format may have none of the other keys.
        if data["version"] > FORMAT_VERSION:
            raise too_new("The lexicon")
        return cls(
            data["name"],
            tuple(data["terms"]),
            tuple(data["values"]),
            np.array(list(data["values"].values()), float).T,
            tuple(Source(**source) for source in data["sources"]),
            np.array(data["predicted"], np.bool_).T if data.get("predicted") else None,
            data.get("language"),
        )


def normal_form(term: str) -> str:
    """A term as lexicons hold it: lower case, NFC, single spaces and plain apostrophes."""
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
    """Make a lexicon from the rows of a file, of which `predicted` marks the predictions.

    Where a term is listed twice, a rating wins over a prediction, then a row in lower case over
    one that is not, and then the first.
    """
    row_of: dict[str, int] = {}
    conflicts = []
    for row in np.flatnonzero(~np.isnan(values).all(axis=1)).tolist():
        term = normal_form(terms[row])
        earlier = row_of.setdefault(term, row)
        if earlier == row:
            continue
        if predicted is not None and predicted[row] != predicted[earlier]:
            row_of[term] = earlier if predicted[row] else row
            continue
        if not np.array_equal(values[earlier], values[row], equal_nan=True):
            conflicts.append(term)
        if terms[row].islower() and not terms[earlier].islower():
            row_of[term] = row
    if conflicts:
        warn(
            f"{source.file} lists terms twice with different values: "
            f"{listing(dict.fromkeys(conflicts))}. The lower-case entry is used, or else the first."
        )
    if not row_of:
        raise ScmError(f"{source.file} has no rated terms.")
    kept = list(row_of.values())
    if predicted is not None:
        predicted = predicted[kept, None] & ~np.isnan(values[kept])
    return Lexicon(name, tuple(row_of), tuple(dimensions), values[kept], (source,), predicted)


def average_by_term(terms: Sequence[str], values: Array) -> tuple[list[str], Array]:
    """The mean of each term's rows, for files in which a term has a row for each of its senses."""
    distinct, which = np.unique([normal_form(term) for term in terms], return_inverse=True)
    sums, counts = np.zeros((2, len(distinct), values.shape[1]))
    np.add.at(sums, which, np.nan_to_num(values))
    np.add.at(counts, which, ~np.isnan(values))
    return distinct.tolist(), sums / np.where(counts, counts, np.nan)


def merge(parts: Sequence[Lexicon]) -> Lexicon:
    """Join lexicons by term and dimension, derive warmth, and put the dimensions in order.

    Where two have a value for the same term and dimension, the later wins, except that a
    prediction never replaces a rating.
    """
    if any("warmth" in part.dimensions for part in parts):
        parts = [_with_warmth(part) for part in parts]
    merged = _with_warmth(parts[0] if len(parts) == 1 else _join(parts))
    # Trust and sociability from separate files give warmth to the terms that still have none.
    apart = {name for part in parts if "warmth" not in part.dimensions for name in part.dimensions}
    if len(parts) > 1 and apart.issuperset(FACETS):
        _fill_in_warmth(merged)

    dimensions = tuple(sorted(merged.dimensions, key=dimension_order))
    suffixed = (f"{name}_{suffix}" for name in dimensions for suffix in _OUTPUT_SUFFIXES)
    reserved = {*_OUTPUT_COLUMNS, *suffixed}.intersection(dimensions)
    if reserved:
        raise ScmError(
            f"{merged.name}: the dimension {listing(sorted(reserved))} has the name of an output "
            "column. Rename or remove it."
        )
    columns = [merged.dimensions.index(name) for name in dimensions]
    values = merged.values.take(columns, axis=1)
    predicted = merged.is_predicted.take(columns, axis=1) if merged.is_predicted.any() else None
    return replace(merged, dimensions=dimensions, values=values, predicted=predicted)


def _join(parts: Sequence[Lexicon]) -> Lexicon:
    by_language = {part.language: part.name for part in parts if part.language}
    if len(by_language) > 1:
        raise ScmError(
            f"{listing(by_language.values())} are in different languages, so they cannot be "
            "merged. Run each language by itself."
        )
    terms = tuple(dict.fromkeys(term for part in parts for term in part.terms))
    dimensions = tuple(dict.fromkeys(name for part in parts for name in part.dimensions))
    row_of = {term: row for row, term in enumerate(terms)}
    values = np.full((len(terms), len(dimensions)), np.nan)
    predicted = np.zeros(values.shape, np.bool_)
    for part in parts:
        rows = np.array([row_of[term] for term in part.terms], int)
        for column, name in enumerate(part.dimensions):
            cells = rows, dimensions.index(name)
            old, old_predicted = values[cells], predicted[cells]
            new, new_predicted = part.values[:, column], part.is_predicted[:, column]
            changed = np.sum((np.abs(old - new) > 1e-3) & (new_predicted == old_predicted))
            if changed:
                warn(f"{part.name} replaces the {name} of {changed:,} terms of an earlier lexicon.")
            wins = ~np.isnan(new) & (~new_predicted | old_predicted | np.isnan(old))
            values[cells] = np.where(wins, new, old)
            predicted[cells] = np.where(wins, new_predicted, old_predicted)
    name = "+".join(dict.fromkeys(part.name for part in parts))
    sources = tuple(source for part in parts for source in part.sources)
    language = next(iter(by_language), None)
    return Lexicon(name, terms, dimensions, values, sources, predicted, language)


def _with_warmth(lexicon: Lexicon) -> Lexicon:
    """Add the dimension of warmth to a lexicon that has only its two facets."""
    if "warmth" in lexicon.dimensions or not set(lexicon.dimensions).issuperset(FACETS):
        return lexicon
    warmth, predicted = _derive_warmth(lexicon)
    return replace(
        lexicon,
        dimensions=(*lexicon.dimensions, "warmth"),
        values=np.column_stack([lexicon.values, warmth]),
        predicted=np.column_stack([lexicon.is_predicted, predicted]),
    )


def _fill_in_warmth(joined: Lexicon) -> None:
    """Derive warmth, in place, where it is missing, or is predicted while its facets are rated."""
    column = joined.dimensions.index("warmth")
    warmth, predicted = joined.values[:, column], joined.is_predicted[:, column]
    derived, derived_predicted = _derive_warmth(joined)
    replaced = np.isnan(warmth) | (predicted & ~derived_predicted & ~np.isnan(derived))
    warmth[replaced], predicted[replaced] = derived[replaced], derived_predicted[replaced]


def _derive_warmth(lexicon: Lexicon) -> tuple[Array, Array]:
    """The warmth of each term, and whether either of its facets is a prediction."""
    facets = [lexicon.dimensions.index(name) for name in FACETS]
    trust, sociability = lexicon.values[:, facets].T
    predicted = np.asarray(lexicon.is_predicted[:, facets].any(axis=1))
    return np.where(warmth_is_trust(trust, sociability), trust, sociability), predicted
