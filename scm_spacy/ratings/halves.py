"""Split ratings into random halves, and score each half."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.ratings.tuples import Judgements

# Means are held as whole numbers of these, so that the order of a sum cannot break a tie.
_UNITS = 1e9


@inline
def _draw(values: Array, first: int, end: int, bits: int) -> None:
    """A step of Fisher and Yates' shuffle: swap a random one of `first:end` to the front."""
    other = at(first + (wide(bits) * (end - first) >> 32))
    values[at(first)], values[other] = values[other], values[at(first)]


@kernel
def _half_means(values: Array, counts: Array, totals: Array, random: Array, means: Array) -> None:
    """Fill the two rows of `means`. `random` has `count // 2 + 1` numbers for each item."""
    start = used = 0
    for item in range(len(counts)):
        count = counts[item]
        half, end = count // 2, start + count
        drawn = 0.0
        for i in range(half):
            _draw(values, start + i, end, random[at(used + i)])
            drawn += values[at(start + i)]
        # The rest has the odd rating, and goes to a random side.
        side = wide(random[at(used + half)] >> 31)
        means[at(side), item] = np.rint(drawn / half * _UNITS)
        means[at(1 - side), item] = np.rint((totals[item] - drawn) / (count - half) * _UNITS)
        start, used = end, used + half + 1


@kernel
def _shuffle(values: Array, counts: Array, random: Array) -> None:
    """Shuffle each run of `counts` values within itself."""
    start = 0
    for run in range(len(counts)):
        end = start + counts[run]
        for i in range(start, end - 1):
            _draw(values, i, end, random[at(i)])
        start = end


def _random(rng: np.random.Generator, size: int) -> Array:
    return rng.bit_generator.random_raw(size // 2 + 1).view(np.uint32)


def _drawn(values: Array, counts: Array, size: int, rng: np.random.Generator) -> Array:
    """A row of `size` random values from each run."""
    _shuffle(values, counts, _random(rng, len(values)))
    return values[(np.cumsum(counts) - counts)[:, None] + np.arange(size)]


@dataclass(frozen=True)
class ScaleHalves:
    """The ratings of the items that have at least two, with each item's side by side."""

    values: Array
    counts: Array
    totals: Array

    @classmethod
    def of(cls, rows: pd.DataFrame, fewest: int = 2) -> "ScaleHalves":
        codes, values = pd.factorize(rows["item"], sort=True)[0], rows["value"].to_numpy(float)
        sizes = np.bincount(codes)[codes]
        # Sorted, so that the order of a file's rows makes no difference. Items of one size stand
        # together, which lets the processor foresee the length of each loop.
        order = np.lexsort((values, codes, sizes))
        order = order[sizes[order] >= fewest]
        items = pd.factorize(codes[order])[0]
        return cls(values[order], np.bincount(items), np.bincount(items, values[order]))

    @property
    def items(self) -> int:
        return len(self.counts)

    def split(self, rng: np.random.Generator) -> Array:
        means = np.empty((2, self.items))
        random = _random(rng, len(self.values) // 2 + self.items)
        _half_means(self.values, self.counts, self.totals, random, means)
        return means

    def split_some(self, size: int, rng: np.random.Generator) -> Array:
        """Halves of an even number of each item's ratings."""
        drawn = _drawn(self.values, self.counts, size, rng).reshape(self.items, 2, -1)
        return np.rint(drawn.mean(axis=2).T * _UNITS)


@dataclass(frozen=True)
class TupleHalves:
    """Best-worst judgements, which are split within each tuple."""

    judgements: Judgements
    #: The rows of `judgements`, in an order that is shuffled within tuples.
    order: Array

    @classmethod
    def of(cls, rows: pd.DataFrame, ignored: frozenset[str], fewest: int = 1) -> "TupleHalves":
        enough = rows.groupby("item")["item"].transform("size") >= fewest
        judgements = Judgements.of(rows[enough], ignored)
        return cls(judgements, np.arange(len(judgements.shown)))

    @property
    def counts(self) -> Array:
        return self.judgements.counts

    @property
    def items(self) -> int:
        return int(np.count_nonzero(self.judgements.tallies()[1] >= 2))

    def split(self, rng: np.random.Generator) -> Array:
        counts = self.counts
        _shuffle(self.order, counts, _random(rng, len(self.order)))
        ends = np.cumsum(counts) - (counts + rng.integers(2, size=len(counts))) // 2
        first = np.arange(len(self.order)) < np.repeat(ends, counts)
        return self._scores(self.order[first], self.order[~first])

    def split_some(self, size: int, rng: np.random.Generator) -> Array:
        """Halves of an even number of each tuple's judgements."""
        drawn = _drawn(self.order, self.counts, size, rng)
        return self._scores(drawn[:, : size // 2].ravel(), drawn[:, size // 2 :].ravel())

    def _scores(self, *halves: Array) -> Array:
        """Of the items that appear in both halves."""
        points, counts = np.array([self.judgements.tallies(rows) for rows in halves]).swapaxes(0, 1)
        both = counts.all(axis=0)
        return np.asarray(points[:, both] / counts[:, both])
