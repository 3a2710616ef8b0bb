"""The sums of a study: each measure's numerators and denominators, by group and by bucket.

They are all that the tests need. Their size depends on the design, and not on the corpus.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.matching.counts import ratio
from scm_spacy.measures.base import Measure, Ratios, Summary, value_counts
from scm_spacy.stats.jackknife import (
    ALL_BUCKETS,
    BUCKETS,
    BY_BOTH,
    BY_TEXT,
    ENOUGH_CLUSTERS,
    Estimates,
    Fractions,
    Side,
)
from scm_spacy.stats.sums import DenseSums, KeyedSums, regroup, sorting_order, sum_by
from scm_spacy.stats.trends import trends
from scm_spacy.studies.design import ALL, Cell, ordered_cells
from scm_spacy.studies.scorer import Batch, StudyScorer

# A variance that is this small a part of the mean square is lost in rounding.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Groups:
    """Group `cell * slots + target` is one target in one cell. Target 0 is all posts: the baseline.

    A measure may read a post both whole and for its target, as a window does. Further slots then
    hold the whole posts that mention each target, since the rest is all posts less those.
    """

    by: tuple[str, ...]
    cells: list[Cell]
    targets: list[str]
    slots: int
    #: The number of posts in each group.
    posts: Array

    def __len__(self) -> int:
        return len(self.cells) * self.slots

    def by_cell(self, values: Array) -> Array:
        """Reshape a value for each group to (cells, slots)."""
        return values.reshape(len(self.cells), self.slots, *values.shape[1:])

    def whole_posts(self, groups: Array) -> Array:
        """For targets' groups, the groups of the whole posts that mention them."""
        return groups + self.slots - len(self.targets)

    def position(self, column: str) -> int:
        if column not in self.by:
            raise ScmError(f"The study was not run by {column!r}. Add it to `by`.")
        return self.by.index(column)

    def pooled(self, by: Sequence[str], rename: Callable[[str], str]) -> tuple["Groups", Array]:
        """Join the cells that agree on `by` after `rename`. Also give each group's new number."""
        positions = [self.position(name) for name in by]
        cells, numbers = ordered_cells([tuple(rename(x[i]) for i in positions) for x in self.cells])
        renumbered = (numbers[:, None] * self.slots + np.arange(self.slots)).ravel()
        posts = sum_by(renumbered, self.posts[:, None], len(cells) * self.slots)[:, 0]
        return replace(self, by=tuple(by), cells=cells, posts=posts), renumbered


@dataclass(frozen=True)
class Dimension:
    """All that is known of one dimension of one measure. Arrays have a row for each group."""

    name: str
    measure: Measure
    groups: Groups
    fractions: Fractions
    scores: Array
    denominators: Array
    summary: Summary

    @property
    def has_baseline(self) -> bool:
        return self.measure.reads_posts

    def thin(self, found: Estimates, sides: Sequence[Side]) -> Array:
        """Whether any side of a statistic has too few effective clusters or too little evidence."""
        evidence = np.min([side.total(self.summary.evidence) for side in sides], axis=0)
        few_clusters = ~(found.clusters >= ENOUGH_CLUSTERS)
        return np.asarray(few_clusters | (evidence < self.measure.enough_evidence))

    def floors(self, groups: Array) -> Array | None:
        """For a mean, the least variance of one post's value in `groups`, as (sides, statistics).

        It is that of the group's cell. A small cell may miss a rare value altogether, so it
        is also at least the pooled variance within the cells of all sides.
        """
        if self.fractions.variances is None:
            return None
        own = self.fractions.variances[groups]
        if not self.has_baseline:
            return np.asarray(own)
        sizes = self.denominators[groups - groups % self.groups.slots]
        pooled = (own * sizes).sum(axis=0) / np.maximum(sizes.sum(axis=0), 1)
        return np.asarray(np.maximum(own, pooled))

    def trends(
        self, series: Sequence[tuple[Array, Array]], targets: Array, net: Array
    ) -> Estimates:
        """`stats.trends.trends`, in which the periods of each series pool their `floors`."""
        fractions = self.fractions
        if fractions.variances is not None:
            variances = fractions.variances.copy()
            for baselines, _ in series:
                variances[baselines] = self.floors(baselines)
            fractions = fractions._replace(variances=variances)
        return trends(fractions, series, targets, net)


@dataclass(frozen=True)
class Totals:
    """The sums of one measure."""

    measure: Measure
    groups: Groups
    #: `group * ALL_BUCKETS + bucket` for each row of `sums`.
    keys: Array
    #: The numerator of each dimension, and then the denominator of each.
    sums: Array
    #: The sums of the measure's counts, with a row for each group.
    counts: Array
    #: The columns for which comparisons between cells are adjusted.
    adjust: tuple[str, ...] = ()
    #: The same sums with each cell split by those columns, unless they are all `by` columns.
    finer: "Totals | None" = None

    def summary(self, dimension: int) -> Summary:
        return self.measure.summarise(self.counts, dimension)

    def denominators(self, dimension: int) -> Array:
        """Each group's denominator, or 0 if it has no score."""
        column = self._by_group[:, len(self.measure.dimensions) + dimension]
        return np.asarray(column * self.summary(dimension).has_score)

    def dimensions(self) -> Iterator[Dimension]:
        """One at a time, since each holds a copy of its sums."""
        order, first, buckets = self._sorted
        for d, name in enumerate(self.measure.dimensions):
            summary, columns = self.summary(d), (d, len(self.measure.dimensions) + d)
            numerators, denominators = (np.array(self.sums[:, x])[order] for x in columns)
            if not np.all(summary.has_score):
                denominators *= np.repeat(summary.has_score, np.diff(first))
            fractions = Fractions(
                first, buckets, numerators.astype(float), denominators.astype(float)
            )
            if summary.squares is not None:
                fractions = self._with_variances(fractions, d, summary.evidence, summary.squares)
            scores = ratio(self._by_group[:, d], self.denominators(d))
            totals = self._by_group[:, columns[1]]
            yield Dimension(name, self.measure, self.groups, fractions, scores, totals, summary)

    def pooled(self, by: Sequence[str] = (), rename: Callable[[str], str] = str) -> "Totals":
        """The totals as they would be with fewer `by` columns, or with coarser values in them."""
        groups, renumbered = self.groups.pooled(by, rename)
        keys = renumbered[self.keys // ALL_BUCKETS] * ALL_BUCKETS + self.keys % ALL_BUCKETS
        sums = self.sums
        if len(groups) < len(self.groups):
            joined = KeyedSums(sums.shape[1], np.promote_types(sums.dtype, np.int32).type)
            joined.add(keys, sums, np.arange(len(keys)))
            keys, sums = joined.items()
        return Totals(
            self.measure, groups, keys, sums, sum_by(renumbered, self.counts, len(groups))
        )

    @cached_property
    def _by_group(self) -> Array:
        """The buckets by author hold each passage once. The others go to a spare row."""
        groups = self.keys // ALL_BUCKETS
        groups[self.keys % ALL_BUCKETS >= BY_TEXT] = len(self.groups)
        return sum_by(groups, self.sums, len(self.groups))

    @cached_property
    def _sorted(self) -> tuple[Array, Array, Array]:
        order = sorting_order(self.keys)
        keys = self.keys[order]
        first = np.searchsorted(keys, np.arange(len(self.groups) + 1) * ALL_BUCKETS)
        keys %= ALL_BUCKETS
        return order.astype(np.min_scalar_type(len(order))), first, keys.astype(np.int16)

    def _with_variances(
        self, fractions: Fractions, d: int, passages: Array, squares: Array
    ) -> Fractions:
        """Add the variance in each cell, for each unit of the denominator, and scale to about 1.

        Over the cell's n passages, with θ = Σa / Σb, it is (Σ a²/b − θ² Σb) / n.
        """
        parts = passages, squares, *self._by_group[:, d :: len(self.measure.dimensions)].T
        cells = np.array([self.groups.by_cell(part) for part in parts])
        # Where the baseline has no value, the passages of all targets stand in for it.
        n, squares, a, b = np.where(cells[0, :, 0] > 0, cells[:, :, 0], cells.sum(axis=2))
        n = np.maximum(n, 1)
        mean_square = squares / n
        variances = mean_square - (a / np.maximum(b, 1)) ** 2 * (b / n)
        variances[variances <= _ROUNDING * mean_square] = 0
        # A power of two, so that scaling changes no digit.
        unit = 2.0 ** (np.frexp(np.sqrt(mean_square.max(initial=0)))[1] + 3)
        return fractions._replace(
            numerators=fractions.numerators / unit,
            unit=unit,
            variances=np.repeat(variances, self.groups.slots) / unit**2,
        )


def dimensions_of(measures: Iterable[Totals]) -> Iterator[Dimension]:
    return (dimension for totals in measures for dimension in totals.dimensions())


class Accumulator:
    """Adds up the batches of a study into `Totals` for each of its measures."""

    def __init__(self, scorer: StudyScorer) -> None:
        self._scorer, self._posts = scorer, DenseSums(1)
        self._sums, self._counts = [], []
        self._observed: list[dict[Hashable, Any]] = [{} for _ in scorer.measures]
        for measure in scorer.measures:
            width, whole = 2 * len(measure.dimensions), measure.own_counts > 0
            # Most sums stay small, and with many cells there are millions. They widen as needed.
            self._sums.append(KeyedSums(width, np.int16 if whole else np.float64))
            self._counts.append(
                DenseSums(measure.own_counts or width, np.int64 if whole else float)
            )

    def add(self, batch: Batch) -> None:
        self._posts.add(batch.groups, np.ones((1, 1), np.int32), np.zeros_like(batch.groups))
        uses, keys = bucket_keys(batch)
        for i, (measure, ratios) in enumerate(
            zip(self._scorer.measures, batch.ratios, strict=True)
        ):
            self._observed[i] = measure.observe(ratios) | self._observed[i]
            rows = batch.passages(measure)
            fractions = np.hstack([ratios.numerators, ratios.denominators])
            _add_read(self._sums[i], keys, fractions, rows[uses])
            _add_read(self._counts[i], batch.groups, _counts(ratios), rows)

    def merge(self, later: "Accumulator", groups: Array) -> None:
        self._posts.merge(later._posts, groups)
        for i, observed in enumerate(later._observed):
            self._sums[i].merge(later._sums[i], groups, ALL_BUCKETS)
            self._counts[i].merge(later._counts[i], groups)
            self._observed[i] = observed | self._observed[i]

    def observed(self, measure: Measure) -> dict[Hashable, Any]:
        pairs = zip(self._scorer.measures, self._observed, strict=True)
        return next(observed for one, observed in pairs if one is measure)

    def finish(self, by: tuple[str, ...], cells: Sequence[Cell]) -> tuple[list[Totals], Array]:
        """Put the `cells` of `by` in order. Return the totals, and the new number of each group."""
        design, slots = self._scorer.design, self._scorer.slots
        posts = self._posts.first(len(cells) * slots)[:, 0]
        unordered = Groups(by, list(cells), [ALL, *design.targets], slots, posts)
        groups, renumbered = unordered.pooled(by, str)
        totals = []
        for measure, sums, counts in zip(
            self._scorer.measures, self._sums, self._counts, strict=True
        ):
            keys, summed = sums.items()
            regroup(keys, renumbered, ALL_BUCKETS)
            counted = counts.first(len(groups))[np.argsort(renumbered)]
            totals.append(Totals(measure, groups, keys, summed, counted))
        return totals, renumbered


def _counts(ratios: Ratios) -> Array:
    return value_counts(ratios) if ratios.counts is None else ratios.counts


def _add_read(sums: KeyedSums | DenseSums, keys: Array, values: Array, rows: Array) -> None:
    """Skip the uses that the measure did not read, whose row is −1."""
    read = slice(None) if rows.min(initial=0) == 0 else rows >= 0
    sums.add(keys[read], values, rows[read])


def bucket_keys(batch: Batch) -> tuple[Array, Array]:
    """A use adds to a bucket by author, and if its text is shared, to one by text and one by both.

    Return the use and the key of each addition.
    """
    posts, clusters = batch.posts, batch.clusters
    shared = np.flatnonzero((clusters.text != 0)[posts])
    ways = [
        (np.arange(len(posts)), 0, clusters.source),
        (shared, BY_TEXT, clusters.text),
        (shared, BY_BOTH, clusters.both),
    ]
    keys = []
    for uses, start, hashes in ways:
        buckets = start + (hashes & (BUCKETS - 1)).view(np.int64)
        keys.append(batch.groups[uses] * ALL_BUCKETS + buckets[posts[uses]])
    return np.concatenate([uses for uses, _, _ in ways]), np.concatenate(keys)
