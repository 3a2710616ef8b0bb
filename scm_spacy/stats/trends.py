"""The slope over time of a target's distance from its baseline.

With B_t the target's denominator in period t and y_t its score less the baseline, the slope is
that of least squares weighted by B_t:  Σ B_t (t − t̄) y_t / Σ B_t (t − t̄)².  It is made of five
sums over periods, so it can be recomputed without each bucket in turn.
"""

import numpy as np

from scm_spacy.arrays import Array, ranges
from scm_spacy.stats.jackknife import (
    ALL_BUCKETS,
    BY_TEXT,
    ENOUGH_CLUSTERS,
    NEGLIGIBLE,
    Estimates,
    Fractions,
    variance_of,
)


def trends(
    fractions: Fractions, baselines: Array, times: Array, targets: Array, net: Array
) -> Estimates:
    """The slope of each target, per unit of `times`.

    `baselines` are the groups of all posts in each period, and `baselines + target` the target's.
    A target that is not `net` has the slope of its score itself.
    """
    # As in `jackknife.py`, a and b are the numerator and the denominator of each bucket.
    period, bucket, a, b = _rows(fractions, baselines)
    whole_a, whole_b = (_by_period(period, bucket, part, times) for part in (a, b))
    base = whole_a / np.maximum(whole_b, 1)
    # How each period's baseline shifts without each bucket.
    shifts = np.zeros((len(times), ALL_BUCKETS))
    shifts[period, bucket] = (base[period] * b - a) / np.maximum(whole_b[period] - b, 1)
    results = np.full((4, len(targets)), np.nan)
    for i, target in enumerate(targets):
        period, bucket, a, b = _rows(fractions, baselines + target)
        weights = _by_period(period, bucket, b, times)
        if np.count_nonzero(weights) < 2:
            continue
        t = times - weights @ times / weights.sum()
        y = a - b * base[period] * net[i]
        by_period = _by_period(period, bucket, y, times)
        wholes = np.array([weights.sum(), 0, weights @ t**2, by_period.sum(), by_period @ t])
        slope = _slope(wholes)
        results[0, i] = 0 if abs(slope) < NEGLIGIBLE else slope

        # Take each bucket out of the five sums, and out of the baselines.
        y -= b * shifts[period, bucket] * net[i]
        own_t = t[period]
        parts = (b, b * own_t, b * own_t**2, y, y * own_t)
        removed = np.array([np.bincount(bucket, part, ALL_BUCKETS) for part in parts], float)
        removed[3:] += np.array([weights, weights * t]) @ shifts * net[i]
        moved = _slope(wholes[:, None] - removed) - slope
        # Early and late posts are the two sides, each post weighted by its pull on the slope.
        pulls = [np.bincount(bucket, np.maximum(x * parts[1], 0), ALL_BUCKETS) for x in (-1, 1)]
        shares = np.array([pull / pull[:BY_TEXT].sum() for pull in pulls])
        by_author, by_text, by_both = (shares**2).reshape(2, 3, -1).sum(axis=2).T
        clusters = 1 / (by_author + np.maximum(by_text - by_both, 0))
        authors = moved[:BY_TEXT][removed[:, :BY_TEXT].any(axis=0)]
        copies = (moved**2).reshape(3, -1)[1:].sum(axis=1)
        variance = variance_of(len(authors), authors.sum(), authors @ authors, *copies)
        if variance > 0 or (variance == 0 and clusters.min() >= ENOUGH_CLUSTERS):
            df = (1 / clusters).sum() ** 2 / (1 / clusters**2 / np.maximum(clusters - 1, 1)).sum()
            if fractions.variances is not None:  # As for the sides of a difference.
                others = 1 - net[i] * weights / np.maximum(whole_b, 1)
                floor = (
                    (weights * t**2) @ (fractions.variances[baselines] * others) / wholes[2] ** 2
                )
                variance = max(variance, floor)
            results[1:, i] = np.sqrt(variance), df, clusters.min()
    results[:2] *= fractions.unit
    return Estimates(*results)


def _rows(fractions: Fractions, groups: Array) -> tuple[Array, Array, Array, Array]:
    """The period, bucket, numerator and denominator of each row of the groups, one a period."""
    sizes = fractions.first[groups + 1] - fractions.first[groups]
    rows = ranges(fractions.first[groups], sizes)
    periods = np.repeat(np.arange(len(groups)), sizes)
    buckets = fractions.buckets[rows].astype(np.intp)
    return periods, buckets, fractions.numerators[rows], fractions.denominators[rows]


def _by_period(period: Array, bucket: Array, values: Array, times: Array) -> Array:
    """The buckets by author hold each post once."""
    return np.bincount(period, values * (bucket < BY_TEXT), len(times))


def _slope(sums: Array) -> Array:
    """From ΣB, ΣBt, ΣBt², ΣBy and ΣBty. NaN where one period is all that is left."""
    weight, time, square, net, product = sums
    spread = weight * square - time**2
    return np.asarray((weight * product - time * net) / np.where(spread > 0.5, spread, np.nan))
