"""Split-half reliability (Words of Warmth, section 4).

In each trial, every item's ratings are split at random into two halves. Each half is scored as the
whole would be, and the two sets of scores are correlated across the items. The reliability is the
mean correlation over the trials. Best-worst judgements are split within each tuple.

The splitting is compiled, since a pandas group-by for each trial takes more than ten times as long
(`scripts/benchmarks/ratings.py`).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.errors import warn
from scm_spacy.ratings.answers import count_raters, members_of
from scm_spacy.ratings.scores import Judgements, by_dimension, derives_warmth
from scm_spacy.ratings.screening import Screened
from scm_spacy.stats.agreement import FEWEST_ITEMS, correlations, spearman_brown

_CORRELATIONS = ("spearman", "pearson")
# Means are held as whole multiples of 1 / _UNITS, so that the order of a sum cannot break a tie.
_UNITS = 1e9


def reliability_table(screened: Screened, trials: int, seed: int) -> pd.DataFrame:
    """The reliability of each dimension, both after and before raters are dropped."""
    if derives_warmth(screened) and screened.scale is None:
        warn("Warmth needs the neutral point of trust and sociability. Give --scale to get it.")
    after = by_dimension(screened, screened.after)
    before = by_dimension(screened, screened.before) if screened.dropped else after
    records = []
    for dimension, rows in after.items():
        record = undropped = _split_half(screened, rows, trials, seed)
        if not rows.index.equals(before[dimension].index):
            undropped = _split_half(screened, before[dimension], trials, seed)
        if 0 < record["trials"] < trials:
            warn(
                f"Only {record['trials']:,} of {trials:,} trials gave a correlation for "
                f"{dimension}: in the others, a half had too few items or no variance."
            )
        items = set(members_of(before[dimension]["item"].unique().tolist())) - screened.ignored
        record["items_left_out"] = len(items) - record["items_used"]
        record |= {f"{name}_before": undropped[name] for name in (*_CORRELATIONS, "ratings")}
        reason = record.pop("reason")
        records.append({"dimension": dimension, **record, "seed": seed, "reason": reason})
    return pd.DataFrame(records).astype({"raters": "Int64"})


def _split_half(screened: Screened, rows: pd.DataFrame, trials: int, seed: int) -> dict[str, Any]:
    splitter = _splitter(screened, rows)
    items = splitter.items
    results = _run_trials(splitter.split, trials if items >= FEWEST_ITEMS else 0, seed)
    means = results.mean()
    reason = None
    if items < FEWEST_ITEMS:
        reason = f"fewer than {FEWEST_ITEMS} items have two ratings or more"
    elif results.empty:
        reason = "no variance: the items of a half all have the same score"
    elif (means < 0).any():
        reason = "Spearman-Brown does not apply to a negative correlation"
    return {
        **{name: means[name] for name in _CORRELATIONS},
        **{f"{name}_sd": results[name].std() for name in _CORRELATIONS},
        **{f"spearman_brown_{name}": spearman_brown(means[name]) for name in _CORRELATIONS},
        "items_used": items,
        "items_left_out": 0,
        "ratings": len(rows),
        "raters": count_raters(rows),
        "trials": len(results),
        "reason": reason,
    }


def _run_trials(
    split: Callable[[np.random.Generator], Array], trials: int, seed: int
) -> pd.DataFrame:
    """The two correlations of each trial in which they are defined."""
    rng = np.random.default_rng(seed)
    results = [correlations(split(rng)) for _ in range(trials)]
    return pd.DataFrame(results, columns=_CORRELATIONS, dtype=float).dropna()


def summary_table(words: pd.DataFrame, reliability: pd.DataFrame) -> pd.DataFrame:
    """Table 1 of Words of Warmth: the words, raters, ratings and reliability of each dimension."""
    counts = words.groupby("dimension", sort=False)["count"]
    table = counts.agg(words="size", ratings_per_word="mean").reset_index()
    nullable = dict.fromkeys(reliability.select_dtypes("integer"), "Int64")
    table = table.merge(reliability.astype(nullable), how="left", on="dimension")
    unsplit = ~table["dimension"].isin(reliability["dimension"])
    table["reason"] = table["reason"].mask(unsplit, "warmth has no best-worst tuples of its own")
    first = ["dimension", "words", "raters", "ratings", "ratings_per_word"]
    return table[[*first, *table.columns.drop(first)]]


def curve_table(screened: Screened, trials: int, seed: int) -> pd.DataFrame:
    """Reliability by ratings per item: measured up to the median number, and projected beyond."""
    points = []
    for dimension, rows in by_dimension(screened, screened.after).items():
        counts = rows["item"].value_counts()
        counts = counts[counts >= 2]
        most = 2 * int(counts.median() // 2) if len(counts) else 2
        # Every size uses the same items, or the curve would also follow the change of items.
        splitter = _splitter(screened, rows, fewest=most)
        items = splitter.items
        if items < FEWEST_ITEMS:
            warn(f"There is no curve for {dimension}: too few items have two ratings or more.")
            continue
        for size in _even_sizes(2, most):
            means = _run_trials(partial(splitter.split_sample, size), trials, seed).mean()
            points.append((dimension, size, *means, items, False))
        for size in _even_sizes(most + 2, max(3 * most, 12)):
            projected = (spearman_brown(r, size / most) for r in means)
            points.append((dimension, size, *projected, items, True))
    columns = ["dimension", "ratings_per_item", *_CORRELATIONS, "items_used", "projected"]
    return pd.DataFrame(points, columns=columns).dropna().reset_index(drop=True)


def _even_sizes(first: int, last: int) -> list[int]:
    """At most ten even numbers, spread from `first` to `last`."""
    halves = np.unique(np.linspace(first / 2, last / 2, 10).round())
    return [2 * int(half) for half in halves]


class _RatingSplitter:
    """Splits the ratings of the items that have at least `fewest`, into 2 × items mean scores."""

    def __init__(self, rows: pd.DataFrame, fewest: int) -> None:
        codes, values = pd.factorize(rows["item"], sort=True)[0], rows["value"].to_numpy(float)
        sizes = np.bincount(codes)[codes]
        # Sorted, so that the order of a file's rows makes no difference. Items with equally many
        # ratings stand together, which lets the processor predict the length of each loop.
        order = np.lexsort((values, codes, sizes))
        order = order[sizes[order] >= fewest]
        items = pd.factorize(codes[order])[0]
        self.values = values[order]
        self.counts, self.totals = np.bincount(items), np.bincount(items, self.values)
        self.items = len(self.counts)

    def split(self, rng: np.random.Generator) -> Array:
        means = np.empty((2, self.items))
        random = _random_bits(rng, len(self.values) // 2 + self.items)
        _half_means(self.values, self.counts, self.totals, random, means)
        return means

    def split_sample(self, size: int, rng: np.random.Generator) -> Array:
        """Split a sample of each item's ratings. Its `size` is even."""
        sample = _sample(self.values, self.counts, size, rng).reshape(self.items, 2, -1)
        return np.rint(sample.mean(axis=2).T * _UNITS)


class _TupleSplitter:
    """Splits the judgements of the tuples that have at least `fewest`, into 2 × items scores."""

    def __init__(self, rows: pd.DataFrame, fewest: int, ignored: frozenset[str]) -> None:
        enough = rows.groupby("item")["item"].transform("size") >= fewest
        self.judgements = Judgements.of(rows[enough], ignored)
        self.order = np.arange(len(self.judgements.shown))
        self.items = int(np.count_nonzero(self.judgements.tallies()[1] >= 2))

    def split(self, rng: np.random.Generator) -> Array:
        counts = self.judgements.counts
        _shuffle(self.order, counts, _random_bits(rng, len(self.order)))
        middles = np.cumsum(counts) - (counts + rng.integers(2, size=len(counts))) // 2
        in_first = np.arange(len(self.order)) < np.repeat(middles, counts)
        return self._scores(self.order[in_first], self.order[~in_first])

    def split_sample(self, size: int, rng: np.random.Generator) -> Array:
        """Split a sample of each tuple's judgements. Its `size` is even."""
        sample = _sample(self.order, self.judgements.counts, size, rng)
        return self._scores(sample[:, : size // 2].ravel(), sample[:, size // 2 :].ravel())

    def _scores(self, *halves: Array) -> Array:
        points, shown = np.array([self.judgements.tallies(rows) for rows in halves]).swapaxes(0, 1)
        in_both = shown.all(axis=0)
        return np.asarray(points[:, in_both] / shown[:, in_both])


def _splitter(
    screened: Screened, rows: pd.DataFrame, fewest: int = 1
) -> _RatingSplitter | _TupleSplitter:
    if screened.is_best_worst:
        return _TupleSplitter(rows, fewest, screened.ignored)
    return _RatingSplitter(rows, max(fewest, 2))


def _random_bits(rng: np.random.Generator, size: int) -> Array:
    """At least `size` random 32-bit numbers."""
    return rng.bit_generator.random_raw(size // 2 + 1).view(np.uint32)


def _sample(values: Array, counts: Array, size: int, rng: np.random.Generator) -> Array:
    """A row of `size` values, drawn without replacement, from each run of `counts` values."""
    _shuffle(values, counts, _random_bits(rng, len(values)))
    return values[(np.cumsum(counts) - counts)[:, None] + np.arange(size)]


@inline
def _draw(values: Array, first: int, end: int, bits: int) -> None:
    """A step of the Fisher-Yates shuffle: swap a random one of `first:end` to the front."""
    other = at(first + (wide(bits) * (end - first) >> 32))
    values[at(first)], values[other] = values[other], values[at(first)]


@kernel
def _shuffle(values: Array, counts: Array, random: Array) -> None:
    """Shuffle each run of `counts` values within itself."""
    start = 0
    for run in range(len(counts)):
        end = start + counts[run]
        for i in range(start, end - 1):
            _draw(values, i, end, random[at(i)])
        start = end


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
        # An odd rating stays with those that were not drawn, so these go to a random side.
        side = wide(random[at(used + half)] >> 31)
        means[at(side), item] = np.rint(drawn / half * _UNITS)
        means[at(1 - side), item] = np.rint((totals[item] - drawn) / (count - half) * _UNITS)
        start, used = end, used + half + 1
