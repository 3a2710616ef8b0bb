"""Split ratings into random halves, and correlate the scores of the halves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.lexicon.model import Array
from scm_spacy.ratings.tuples import Judgements

FEWEST_ITEMS = 3
# Means are held as whole numbers of these, so that the order of a sum cannot break a tie.
_UNITS = 1e9


@inline
def _draw(values: Array, first: int, end: int, bits: int) -> None:
    """A step of Fisher and Yates' shuffle: swap a random one of `first:end` to the front."""
    other = at(first + (wide(bits) * (end - first) >> 32))
    values[at(first)], values[other] = values[other], values[at(first)]


@kernel
def _half_means(values: Array, counts: Array, random: Array, means: Array) -> None:
    """Fill the two rows of `means`. `random` has `count // 2 + 1` numbers for each item."""
    start = used = 0
    for item in range(len(counts)):
        count = counts[item]
        half, end = count // 2, start + count
        drawn = rest = 0.0
        for i in range(half):
            _draw(values, start + i, end, random[at(used + i)])
            drawn += values[at(start + i)]
        for i in range(start + half, end):
            rest += values[at(i)]
        # The rest has the odd rating, and goes to a random side.
        side = wide(random[at(used + half)] >> 31)
        means[at(side), item] = np.rint(drawn / half * _UNITS)
        means[at(1 - side), item] = np.rint(rest / (count - half) * _UNITS)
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

    @classmethod
    def of(cls, rows: pd.DataFrame, fewest: int = 2) -> "ScaleHalves":
        # Sorted, so that the order of a file's rows makes no difference.
        codes, values = pd.factorize(rows["item"], sort=True)[0], rows["value"].to_numpy(float)
        counts = np.bincount(codes)
        order = np.lexsort((values, codes))
        return cls(values[order[counts[codes[order]] >= fewest]], counts[counts >= fewest])

    @property
    def items(self) -> int:
        return len(self.counts)

    def split(self, rng: np.random.Generator) -> Array:
        means = np.empty((2, self.items))
        random = _random(rng, len(self.values) // 2 + self.items)
        _half_means(self.values, self.counts, random, means)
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


def correlations(halves: Array) -> tuple[float, float]:
    """Spearman's and Pearson's between two rows, or NaN where one does not vary."""
    if halves.shape[1] < FEWEST_ITEMS:
        return np.nan, np.nan
    ranks = [_centred_ranks(half) for half in halves]
    if not all(half.any() for half in ranks):
        return np.nan, np.nan
    return _cosine(*ranks), _cosine(*(half - half.mean() for half in halves))


def _centred_ranks(scores: Array) -> Array:
    """Ties share their mean rank. Means take few distinct values, so only those are sorted."""
    codes, distinct = pd.factorize(scores, size_hint=512)
    order = np.argsort(distinct)
    counts = np.bincount(codes)[order]
    ranks = np.empty(len(distinct))
    ranks[order] = np.cumsum(counts) - (counts + len(scores)) / 2
    return np.asarray(ranks[codes])


def _cosine(a: Array, b: Array) -> float:
    # Not `@`, whose threads cost more than they save at this size.
    ab, aa, bb = (np.einsum("i,i", *pair) for pair in ((a, b), (a, a), (b, b)))
    return float(min(1, max(-1, ab / np.sqrt(aa * bb))))
