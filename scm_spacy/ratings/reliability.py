"""Split ratings into random halves, and score each half.

Split-half reliability: Words of Warmth, section 4.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.errors import logged_warnings, warn
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.ratings.answers import JOIN
from scm_spacy.ratings.readers.best_worst import Judgements
from scm_spacy.ratings.readers.sheet import check_draws
from scm_spacy.ratings.scores import by_dimension, derives_warmth
from scm_spacy.ratings.screening import Screened, screen
from scm_spacy.stats.agreement import FEWEST_ITEMS, correlations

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


_KINDS = ("spearman", "pearson")
_CURVE = ["dimension", "ratings_per_item", *_KINDS, "items_used", "projected"]
_MOST_POINTS = 10


def reliability_tables(
    ratings: TablesInput,
    wanted: Sequence[tuple[Callable[[Screened, int, int], pd.DataFrame], int]],
    seed: int,
    options: dict[str, Any],
) -> list[pd.DataFrame]:
    """Each wanted table with its trials, from one reading, since the input may be a pipe."""
    for _, trials in wanted:
        check_draws("--trials", trials, seed)
    tables = []
    with logged_warnings() as warnings:
        screened = screen(ratings, **options)
        for make, trials in wanted:
            table = make(screened, trials, seed)
            own = {"trials": trials, "seed": seed}
            table.attrs["record"] = screened.record("ratings reliability", warnings, **own)
            tables.append(table)
    return tables


def spearman_brown(r: float, factor: float = 2) -> float:
    """The reliability of `factor` times as many ratings. It has no meaning for a negative r."""
    return factor * r / (1 + (factor - 1) * r) if r >= 0 else np.nan


def reliability_table(screened: Screened, trials: int, seed: int) -> pd.DataFrame:
    if derives_warmth(screened) and screened.scale is None:
        warn("Warmth needs the neutral point of trust and sociability. Give --scale to get it.")
    after = by_dimension(screened, screened.after)
    before = by_dimension(screened, screened.before) if screened.dropped else after
    records = []
    for dimension, rows in after.items():
        record = earlier = _record(screened, rows, trials, seed)
        if not rows.index.equals(before[dimension].index):
            earlier = _record(screened, before[dimension], trials, seed)
        if 0 < record["trials"] < trials:
            warn(
                f"Only {record['trials']:,} of {trials:,} trials gave a correlation for "
                f"{dimension}: in the others, a half had too few items or no variance."
            )
        record["items_left_out"] = _items(screened, before[dimension]) - record["items_used"]
        more = {f"{name}_before": earlier[name] for name in (*_KINDS, "ratings")}
        reason = record.pop("reason")
        records.append({"dimension": dimension} | record | more | {"seed": seed, "reason": reason})
    return pd.DataFrame(records).astype({"raters": "Int64"})


def _halves(screened: Screened, rows: pd.DataFrame, fewest: int = 1) -> ScaleHalves | TupleHalves:
    if screened.tuples:
        return TupleHalves.of(rows, screened.ignored, fewest)
    return ScaleHalves.of(rows, max(fewest, 2))


def _items(screened: Screened, rows: pd.DataFrame) -> int:
    if not screened.tuples:
        return rows["item"].nunique()
    return len(
        {item for key in rows["item"].unique() for item in key.split(JOIN)} - screened.ignored
    )


def _trials(split: Callable[[np.random.Generator], Array], trials: int, seed: int) -> pd.DataFrame:
    """The correlations of those trials that have them."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame([correlations(split(rng)) for _ in range(trials)], columns=_KINDS).dropna()


def _record(screened: Screened, rows: pd.DataFrame, trials: int, seed: int) -> dict[str, Any]:
    halves = _halves(screened, rows)
    items = halves.items
    found = _trials(halves.split, trials if items >= FEWEST_ITEMS else 0, seed).astype(float)
    means = found.mean()
    reason = None
    if items < FEWEST_ITEMS:
        reason = f"fewer than {FEWEST_ITEMS} items have two ratings or more"
    elif found.empty:
        reason = "no variance: the items of a half all have the same score"
    elif (means < 0).any():
        reason = "Spearman-Brown does not apply to a negative correlation"
    raters = rows.loc[rows["rater"] != "", "rater"].nunique()
    return {
        **{kind: means[kind] for kind in _KINDS},
        **{f"{kind}_sd": found[kind].std() for kind in _KINDS},
        **{f"spearman_brown_{kind}": spearman_brown(means[kind]) for kind in _KINDS},
        "items_used": items,
        "items_left_out": 0,
        "ratings": len(rows),
        "raters": raters or None,
        "trials": len(found),
        "reason": reason,
    }


def curve_table(screened: Screened, trials: int, seed: int) -> pd.DataFrame:
    points = []
    for dimension, rows in by_dimension(screened, screened.after).items():
        counts = rows["item"].value_counts()
        counts = counts[counts >= 2]
        most = 2 * int(counts.median() // 2) if len(counts) else 2
        # The same items at every size, or the curve would follow the change of items too.
        halves = _halves(screened, rows, most)
        if (items := halves.items) < FEWEST_ITEMS:
            warn(f"There is no curve for {dimension}: too few items have two ratings or more.")
            continue
        for size in _even_sizes(2, most):
            means = _trials(partial(halves.split_some, size), trials, seed).mean()
            points.append((dimension, size, *means, items, False))
        for size in _even_sizes(most + 2, max(3 * most, 12)):
            projected = (spearman_brown(r, size / most) for r in means)
            points.append((dimension, size, *projected, items, True))
    return pd.DataFrame(points, columns=_CURVE).dropna().reset_index(drop=True)


def _even_sizes(first: int, last: int) -> list[int]:
    return (
        (2 * np.unique(np.linspace(first / 2, last / 2, _MOST_POINTS).round())).astype(int).tolist()
    )
