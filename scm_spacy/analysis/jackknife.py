"""Uncertainty when posts by one author are not independent.

Authors are hashed into fixed buckets. A score is a ratio of sums, θ = Σa / Σb, and a statistic is
a signed sum of scores, its *sides*. Leaving bucket g out of every side at once shifts it by d_g,
which carries the covariance of sides that share posts or authors. Over the G buckets with evidence,

    variance = (G − 1) / G · Σ (d_g − mean d)²

The reference is a t distribution. Each side has Kish's (Σb)² / Σb² − 1 degrees of freedom, and
Satterthwaite's formula joins them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from scm_spacy.compiled import Array, at, inline, kernel

BUCKETS = 1024
ALPHA = 0.05
#: With fewer effective clusters than this, a score is thin.
ENOUGH_CLUSTERS = 30


class Fractions(NamedTuple):
    """Numerators and denominators by bucket. Group `g` has the rows `first[g]:first[g + 1]`."""

    first: Array
    buckets: Array
    above: Array
    below: Array


@dataclass(frozen=True)
class Side:
    """For each statistic, the score of a group, less the posts of a group within it if given."""

    sign: int
    groups: Array
    without: Array | None = None


@dataclass(frozen=True)
class Estimates:
    """The error is NaN where there is too little to estimate it from."""

    value: Array
    error: Array
    freedom: Array

    def interval(self) -> tuple[Array, Array]:
        reach = special.stdtrit(self.freedom, 1 - ALPHA / 2) * self.error
        return self.value - reach, self.value + reach

    def p_values(self) -> Array:
        """Two-sided, against a true value of 0."""
        with np.errstate(invalid="ignore", divide="ignore"):
            t = np.where((self.value == 0) & (self.error == 0), 0, np.abs(self.value) / self.error)
        return np.asarray(2 * special.stdtr(self.freedom, -t))


def estimate(fractions: Fractions, sides: Sequence[Side]) -> Estimates:
    groups = np.stack([side.groups for side in sides], axis=1).astype(np.int64)
    without = np.full_like(groups, -1)
    for k, side in enumerate(sides):
        if side.without is not None:
            without[:, k] = side.without
    signs = np.array([side.sign for side in sides])
    results = np.full((3, len(groups)), np.nan)
    scratch = np.zeros((3, BUCKETS)), np.full(BUCKETS, -1), np.empty(BUCKETS + 1, np.int64)
    _jackknife(*fractions, groups, without, signs, *scratch, results)
    return Estimates(*results)


def variance_of(buckets: Any, shifts: Any, squares: Any) -> Any:
    """From the number of buckets, the sum of their shifts, and the sum of their squares."""
    variance = (buckets - 1) / buckets * (squares - shifts**2 / buckets)
    return variance * (variance > 1e-24)


_variance_of = inline(variance_of)


@kernel
def _jackknife(
    first: Array,
    buckets: Array,
    above: Array,
    below: Array,
    groups: Array,
    without: Array,
    signs: Array,
    scratch: Array,
    stamps: Array,
    used: Array,
    results: Array,
) -> None:
    less_a, less_b, joint = scratch[0], scratch[1], scratch[2]
    for i in range(len(groups)):
        value = variances = weighted = 0.0
        touched, fewest, estimable = 0, np.inf, True
        for k in range(len(signs)):
            group, part = groups[i, k], without[i, k]
            start, end = (first[part], first[part + 1]) if part >= 0 else (0, 0)
            a = b = 0.0
            for row in range(start, end):
                less_a[at(buckets[row])], less_b[at(buckets[row])] = above[row], below[row]
                a, b = a - above[row], b - below[row]
            for row in range(first[group], first[group + 1]):
                a, b = a + above[at(row)], b + below[at(row)]
            score = a / b if b else np.nan
            value += signs[k] * score

            count, shifts, squares, weights = 0, 0.0, 0.0, 0.0
            for row in range(first[group], first[group + 1]):
                g = at(buckets[at(row)])
                own_a, own_b = above[at(row)] - less_a[g], below[at(row)] - less_b[g]
                if 0 < own_b < b:
                    shift = (score * own_b - own_a) / (b - own_b)
                    count, shifts, squares = count + 1, shifts + shift, squares + shift * shift
                    weights += own_b * own_b
                    used[at(touched)] = g
                    touched += stamps[g] != i
                    stamps[g] = i
                    joint[g] += signs[k] * shift
            for row in range(start, end):
                less_a[at(buckets[row])] = less_b[at(buckets[row])] = 0

            if count < 2:
                estimable = False
                continue
            variance, clusters = _variance_of(count, shifts, squares), b * b / weights
            # Among few clusters, perfect agreement shows a small sample and not certainty.
            estimable = estimable and (variance > 0 or clusters >= ENOUGH_CLUSTERS)
            freedom = max(clusters - 1, 1.0)
            variances, weighted = variances + variance, weighted + variance**2 / freedom
            fewest = min(fewest, freedom)

        shifts = squares = 0.0
        for g in used[:touched]:
            shifts, squares, joint[g] = shifts + joint[g], squares + joint[g] ** 2, 0.0
        results[0, i] = value
        if estimable:
            results[1, i] = np.sqrt(_variance_of(touched, shifts, squares))
            results[2, i] = variances**2 / weighted if weighted else fewest
