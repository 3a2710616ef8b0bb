"""Uncertainty when posts by one author, and posts with one text, are not independent.

Authors are hashed into fixed buckets. A score is a ratio of sums, θ = Σa / Σb, and a statistic is
a signed sum of scores, its *sides*. Leaving bucket g out of every side at once shifts it by d_g,
which carries the covariance of sides that share posts or authors. Over the G buckets with evidence,

    V(author) = (G − 1) / G · Σ (d_g − mean d)²

Posts that share their text are hashed into two more sets of buckets: by text, and by author and
text together. The variance is that of Cameron, Gelbach and Miller (2011),

    variance = V(author) + max(V(text) − V(both), 0)

in which any other post would add as much to V(both) as to V(text). These two are each Σ d_g².

The reference is a t distribution. Each side has Kish's (Σb)² / Σb² − 1 degrees of freedom, with Σb²
joined over the three sets of buckets as the variance is. Satterthwaite's formula joins the sides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy

from scm_spacy.arrays import Array, ranges
from scm_spacy.compiled import at, inline, kernel

BUCKETS = 1024
#: The buckets by author come first. Those by text, and by both, start at these numbers.
BY_TEXT, BY_BOTH, ALL_BUCKETS = BUCKETS, 2 * BUCKETS, 3 * BUCKETS
ALPHA = 0.05
#: With fewer effective clusters than this, a score is thin.
ENOUGH_CLUSTERS = 30
#: Anything smaller is rounding, which would be significant wherever the standard error is 0.
NEGLIGIBLE = 1e-12


class Fractions(NamedTuple):
    """Numerators and denominators by bucket. Group `g` has the rows `first[g]:first[g + 1]`."""

    first: Array
    buckets: Array
    numerators: Array
    denominators: Array
    #: What 1 in `numerators` stands for. Means are scaled to about 1, for the sake of `NEGLIGIBLE`.
    unit: float = 1.0
    #: For each group, the variance of one post's value in its cell. See `_shortfall`.
    variances: Array | None = None


@dataclass(frozen=True)
class Side:
    """One term of each statistic: the score of a group, added or subtracted by its `sign`."""

    sign: int
    groups: Array
    #: A group within each whose posts are taken out first, or −1 for none.
    without: Array | None = None
    #: The variance of one post's value for each, in place of that in `Fractions.variances`.
    variances: Array | None = None

    def total(self, by_group: Array) -> Array:
        """A count for each statistic's side, from the count of each group."""
        if self.without is None:
            return np.asarray(by_group[self.groups])
        return np.asarray(by_group[self.groups] - by_group[self.without] * (self.without >= 0))


@dataclass(frozen=True)
class Estimates:
    """An array of statistics. All but `value` are NaN where there is too little evidence."""

    value: Array
    standard_error: Array
    degrees_of_freedom: Array
    #: The effective number of clusters on the side that has fewest.
    clusters: Array

    def interval(self) -> tuple[Array, Array]:
        margin = scipy.special.stdtrit(self.degrees_of_freedom, 1 - ALPHA / 2) * self.standard_error
        return self.value - margin, self.value + margin

    def p_values(self) -> Array:
        """Two-sided, against a true value of 0."""
        with np.errstate(invalid="ignore", divide="ignore"):
            t = np.abs(self.value) / self.standard_error
        t[(self.value == 0) & (self.standard_error == 0)] = 0
        return np.asarray(2 * scipy.special.stdtr(self.degrees_of_freedom, -t))


def estimate(fractions: Fractions, sides: Sequence[Side]) -> Estimates:
    """Estimate an array of statistics, each the signed sum of its `sides`."""
    value, standard_error, df, clusters = _by_buckets(fractions, sides)
    if fractions.variances is not None:
        shortfall = sum(_shortfall(fractions, fractions.variances, side) for side in sides)
        standard_error = np.sqrt(standard_error**2 + shortfall)
    return Estimates(value * fractions.unit, standard_error * fractions.unit, df, clusters)


def _shortfall(fractions: Fractions, variances: Array, side: Side) -> Array:
    """How far a side's variance is below that of as many posts drawn from its cell.

    Where a few posts have most of the value, as with likes or a rare label, a side that missed
    them by chance has both a low mean and a low variance, and would seem sure to differ.
    """
    counted = fractions.denominators * (fractions.buckets < BY_TEXT)
    posts = side.total(np.diff(np.append(0, counted.cumsum())[fractions.first]))
    own = _by_buckets(fractions, [side])[1] ** 2
    of_one_post = variances[side.groups] if side.variances is None else side.variances
    return np.asarray(np.maximum(of_one_post / np.maximum(posts, 1) - own, 0))


def _by_buckets(fractions: Fractions, sides: Sequence[Side]) -> Array:
    groups = np.stack([side.groups for side in sides], axis=1).astype(np.int64)
    without = np.full_like(groups, -1)
    for k, side in enumerate(sides):
        if side.without is not None:
            without[:, k] = side.without
    signs = np.array([side.sign for side in sides])
    results = np.full((4, len(groups)), np.nan)
    # One row of `about` and ALL_BUCKETS of `shifts` are spare, for a group less a part of it.
    about = np.empty((len(fractions.first), 3))
    shifts, scratch = np.empty(len(fractions.numerators) + ALL_BUCKETS), np.zeros((4, ALL_BUCKETS))
    if len(groups):
        _jackknife(*fractions[:4], groups, without, signs, about, shifts, scratch, results)
    return results


def bucket_rows(fractions: Fractions, groups: Array) -> tuple[Array, Array, Array, Array]:
    """For each row of some groups: its group's place in `groups`, its bucket, and its two sums."""
    sizes = fractions.first[groups + 1] - fractions.first[groups]
    rows = ranges(fractions.first[groups], sizes)
    places = np.repeat(np.arange(len(groups)), sizes)
    buckets = fractions.buckets[rows].astype(np.intp)
    return places, buckets, fractions.numerators[rows], fractions.denominators[rows]


def joined_squares(values: Array) -> Array:
    """Σ value² for each row of (sides, ALL_BUCKETS), joined over the three sets of buckets."""
    return np.asarray(joined(*(values**2).reshape(len(values), 3, -1).sum(axis=2).T))


def joined(by_author: Any, by_text: Any, by_both: Any) -> Any:
    """One sum of squares from those over the three sets of buckets."""
    return by_author + np.maximum(by_text - by_both, 0)


def variance_of(buckets: Any, shifts: Any, squares: Any, by_text: Any, by_both: Any) -> Any:
    """V(author) + max(V(text) − V(both), 0).

    V(author) comes from G, Σ d_g and Σ d_g², which are `buckets`, `shifts` and `squares`.
    """
    variance = (buckets - 1) / buckets * (squares - shifts**2 / buckets) + max(by_text - by_both, 0)
    return variance * (variance > NEGLIGIBLE**2)


_variance_of = inline(variance_of)


@kernel
def _jackknife(
    first: Array,
    buckets: Array,
    numerators: Array,
    denominators: Array,
    groups: Array,
    without: Array,
    signs: Array,
    about: Array,
    shifts: Array,
    scratch: Array,
    results: Array,
) -> None:
    """Fill in a column of `results` for each statistic, with the fields of `Estimates`."""
    less, joint, seen = scratch[:2], scratch[2], scratch[3]
    for group in range(len(first) - 1):
        start, end = first[group], first[group + 1]
        _side(
            buckets[start:end],
            numerators[start:end],
            denominators[start:end],
            less,
            shifts[start:],
            about[group],
        )
    for i in range(len(groups)):
        value, variances, weighted, fewest, copied = 0.0, 0.0, 0.0, np.inf, False
        for k in range(len(signs)):
            group, part = groups[i, k], without[i, k]
            start, end = first[group], first[group + 1]
            moves, side = shifts[start:], about[group]
            if part >= 0:
                moves, side = shifts[len(numerators) :], about[-1]
                for row in range(first[part], first[part + 1]):
                    less[0, buckets[row]], less[1, buckets[row]] = (
                        numerators[row],
                        denominators[row],
                    )
                _side(
                    buckets[start:end],
                    numerators[start:end],
                    denominators[start:end],
                    less,
                    moves,
                    side,
                )
                less[:] = 0
            for row in range(end - start):
                if moves[row] == moves[row]:
                    joint[at(buckets[at(start + row)])] += signs[k] * moves[row]
                    seen[at(buckets[at(start + row)])] = 1
            copied |= end > start and buckets[end - 1] >= BY_TEXT
            score, variance, df = side[0], side[1], side[2]
            value, variances = value + signs[k] * score, variances + variance
            weighted, fewest = weighted + variance**2 / df, min(fewest, df)
        count = total = squares = by_text = by_both = 0.0
        for g in range(BUCKETS):
            count, total, squares = count + seen[g], total + joint[g], squares + joint[g] ** 2
            joint[g] = seen[g] = 0
        for g in range(BUCKETS * copied):
            by_text, by_both = by_text + joint[BY_TEXT + g] ** 2, by_both + joint[BY_BOTH + g] ** 2
            joint[BY_TEXT + g] = joint[BY_BOTH + g] = 0
        results[0, i] = 0.0 if abs(value) < NEGLIGIBLE else value
        if variances == variances:
            variance = _variance_of(count, total, squares, by_text, by_both)
            # As for one side: a few clusters whose shifts cancel show no certainty.
            if variance > 0 or fewest + 1 >= ENOUGH_CLUSTERS:
                results[1, i] = np.sqrt(variance)
                results[2, i] = variances**2 / weighted if weighted else fewest
                results[3, i] = fewest + 1


@inline
def _side(
    buckets: Array, numerators: Array, denominators: Array, less: Array, shifts: Array, about: Array
) -> None:
    """Jackknife one side, which is a group's buckets `less` those of a part of it.

    `shifts` gets each bucket's d_g, or NaN if it has no evidence. `about` gets the score, its
    variance and its degrees of freedom.
    """
    a, b, authors = 0.0, 0.0, 0
    while authors < len(buckets) and buckets[authors] < BY_TEXT:
        a += numerators[authors] - less[0, buckets[authors]]
        b += denominators[authors] - less[1, buckets[authors]]
        authors += 1
    score = a / b if b else np.nan
    count, total, squares, weights = 0, 0.0, 0.0, 0.0
    by_text, by_both, copy_weights, one_cluster = 0.0, 0.0, 0.0, False
    for row in range(len(buckets)):
        own_a, own_b = (
            numerators[row] - less[0, buckets[row]],
            denominators[row] - less[1, buckets[row]],
        )
        shifts[row], one_cluster = np.nan, one_cluster | (own_b >= b)
        if not 0 < own_b < b:
            continue
        shifts[row] = (score * own_b - own_a) / (b - own_b)
        if row < authors:
            count, total, squares = count + 1, total + shifts[row], squares + shifts[row] ** 2
            weights += own_b**2
        elif buckets[row] < BY_BOTH:
            by_text, copy_weights = by_text + shifts[row] ** 2, copy_weights + own_b**2
        else:
            by_both, copy_weights = by_both + shifts[row] ** 2, copy_weights - own_b**2
    about[0], about[1], about[2] = score, np.nan, 1.0
    if count > 1 and not one_cluster:
        variance = _variance_of(count, total, squares, by_text, by_both)
        clusters = b * b / (weights + max(copy_weights, 0))
        # Among few clusters, perfect agreement shows a small sample and not certainty.
        if variance > 0 or clusters >= ENOUGH_CLUSTERS:
            about[1], about[2] = variance, max(clusters - 1, 1.0)
