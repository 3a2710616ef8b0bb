"""The counts of a study, by cell, target and bucket of clusters.

Columns that the tables of a study have in common.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.matching.counts import Counts
from scm_spacy.stats.jackknife import (
    ALL_BUCKETS,
    BY_TEXT,
    ENOUGH_CLUSTERS,
    Estimates,
    Fractions,
    Side,
)
from scm_spacy.stats.sums import KeyedSums, sorting_order
from scm_spacy.studies.design import MISSING

#: A value for each `--by` column.
Cell = tuple[str, ...]


@dataclass(frozen=True)
class Totals:
    """Group `cell * slots + target` is one target in one cell. Target 0 is all posts.

    Where only a window around each target is scored, further slots hold the whole posts that
    mention each target, since the rest of the corpus is all posts less those.
    """

    #: With fewer matches than this, a score is thin.
    enough_matches: ClassVar[int] = 100

    by: tuple[str, ...]
    cells: list[Cell]
    targets: list[str]
    slots: int
    dimensions: tuple[str, ...]
    #: `group * ALL_BUCKETS + bucket` for each row of `sums`.
    keys: Array
    #: Posts and words; then matched, high, low and net posts, each for every dimension.
    sums: Array

    @property
    def size(self) -> int:
        return len(self.cells) * self.slots

    @property
    def counts(self) -> Counts:
        columns = self.sums.T
        return Counts(columns[0], columns[1], *np.split(columns[2:], 4))

    @cached_property
    def by_group(self) -> Counts:
        return replace(self, sums=self.group_sums).counts

    @cached_property
    def group_sums(self) -> Array:
        """The buckets by author hold each post once. The others go to a spare row."""
        by_copies = self.keys % ALL_BUCKETS >= BY_TEXT
        groups = self.keys // ALL_BUCKETS
        groups[by_copies] = self.size
        return KeyedSums.dense(groups, self.sums, self.size + 1)[:-1]

    def thin(self, found: Estimates, d: int, sides: Sequence[Side]) -> Array:
        """Whether any side has too few effective clusters, or too few matches on dimension `d`."""
        matches = np.min([side.total(self.by_group.matched[d]) for side in sides], axis=0)
        return np.asarray(~(found.clusters >= ENOUGH_CLUSTERS) | (matches < self.enough_matches))

    def whole_posts(self, groups: Array) -> Array:
        """For targets' groups, the groups of the whole posts that mention them."""
        return groups + self.slots - len(self.targets)

    def fractions(self, denominator: str) -> Iterator[Fractions]:
        """The parts of the score on each dimension."""
        order, first, buckets = self._sorted
        for d in range(len(self.dimensions)):
            above, below = self.counts.dimension(d).fraction(denominator)
            if denominator == "posts":  # A group with no words has no score, whatever its posts.
                below = below * (self.by_group.words > 0)[self.keys // ALL_BUCKETS]
            above, below = (np.array(part)[order].astype(float) for part in (above, below))
            yield Fractions(first, buckets, above, below)

    @cached_property
    def _sorted(self) -> tuple[Array, Array, Array]:
        order = sorting_order(self.keys)
        keys = self.keys[order]
        first = np.searchsorted(keys, np.arange(self.size + 1) * ALL_BUCKETS)
        keys %= ALL_BUCKETS
        return order.astype(np.min_scalar_type(len(order))), first, keys.astype(np.int16)

    def cell_labels(self, cells: Array) -> dict[str, pd.Categorical]:
        return {
            name: labels([cell[i] for cell in self.cells], cells) for i, name in enumerate(self.by)
        }

    def position(self, column: str) -> int:
        if column not in self.by:
            raise ScmError(f"The study was not run by {column!r}. Add it to `by`.")
        return self.by.index(column)

    def pooled(self, by: Sequence[str], rename: Callable[[str], str] = str) -> "Totals":
        """Add up the cells that agree on `by`, once their values have been through `rename`."""
        coarse = [tuple(rename(cell[self.position(name)]) for name in by) for cell in self.cells]
        cells, numbers = ordered_cells(coarse)
        span = self.slots * ALL_BUCKETS
        keys = numbers[self.keys // span] * span + self.keys % span
        if len(cells) == len(self.cells):
            return replace(self, by=tuple(by), cells=cells, keys=keys)
        sums = KeyedSums(self.sums.shape[1], np.promote_types(self.sums.dtype, np.int32).type)
        sums.add(keys, self.sums, np.arange(len(keys)))
        keys, summed = sums.items()
        return replace(self, by=tuple(by), cells=cells, keys=keys, sums=summed)


def ordered_cells(cells: Sequence[Cell]) -> tuple[list[Cell], Array]:
    """The distinct cells in order, and the place among them of each of `cells`."""
    ordered = sorted(set(cells), key=lambda cell: [_sort_key(value) for value in cell])
    places = {cell: place for place, cell in enumerate(ordered)}
    return ordered, np.array([places[cell] for cell in cells], np.int64)


def _sort_key(value: str) -> tuple[int, float, str]:
    """Numbers go by value, and what is missing goes last."""
    if re.fullmatch(r"-?\d+(\.\d+)?", value):
        return 0, float(value), value
    return 2 if value == MISSING else 1, 0, value


def labels(names: Sequence[str], codes: Array) -> pd.Categorical:
    """`names[code]` for each code, or missing for −1."""
    which, distinct = pd.factorize(pd.Index(list(names), dtype=str))
    return pd.Categorical.from_codes(np.append(which, -1)[codes], distinct, validate=False)


def by_dimension(
    keys: Mapping[str, Any], dimensions: Sequence[str], parts: Sequence[dict[str, Array]]
) -> pd.DataFrame:
    """A row for each key and dimension, from the columns of each dimension."""
    size = len(next(iter(keys.values())))
    columns = {name: column.repeat(len(dimensions)) for name, column in keys.items()}
    columns["dimension"] = labels(dimensions, np.tile(np.arange(len(dimensions), dtype="i2"), size))
    for name in list(parts[0]):
        columns[name] = np.stack([part.pop(name) for part in parts], axis=1).ravel()
    return pd.DataFrame(columns, copy=False)


def difference_columns(estimates: Estimates, thin: Array) -> dict[str, Array]:
    low, high = estimates.interval()
    return {
        "difference": estimates.value,
        "ci_low": low,
        "ci_high": high,
        "p": estimates.p_values(),
        "thin": thin,
    }
