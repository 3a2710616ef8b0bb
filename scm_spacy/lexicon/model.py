"""A lexicon: terms with values from −1 to 1 on named dimensions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.errors import too_new
from scm_spacy.lexicon.thresholds import ordinal_classes

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
WCTS = ("warmth", "competence", "trust", "sociability")
#: The origin of a value that was not rated, and the layout of a source of such values alone.
PREDICTED = "predicted"
#: The layout of a source that lists the members of categories, and gives no ratings.
DICTIONARY = "dictionary of categories"


def place_of(dimension: str) -> int:
    """The model's four dimensions come first, in their usual order."""
    return WCTS.index(dimension) if dimension in WCTS else len(WCTS)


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
        names = sorted(self.dimensions, key=lambda name: (place_of(name), name))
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
