"""The slope over time of a target's distance from its baseline.

With B_t the target's denominator in period t and y_t its score less the baseline, the slope is
that of least squares weighted by B_t:  Σ B_t (t − t̄) y_t / Σ B_t (t − t̄)².  It is made of five
sums over periods, so it can be recomputed without each bucket in turn.

To adjust for a covariate, both sums also run over its strata, each with its own t̄. That is the
common slope of a regression with an intercept for each stratum.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.stats.jackknife import (
    ALL_BUCKETS,
    BY_TEXT,
    ENOUGH_CLUSTERS,
    NEGLIGIBLE,
    Estimates,
    Fractions,
    bucket_rows,
    joined_squares,
    variance_of,
)


def trends(
    fractions: Fractions, strata: Sequence[tuple[Array, Array]], targets: Array, net: Array
) -> Estimates:
    """The slope of each target, per unit of time.

    Each of `strata` has its `baselines`, the groups of all posts in each period, and their times.
    `baselines + target` are the target's groups. With no covariate there is one stratum. A target
    that is not `net` has the slope of its score itself.
    """
    sums: dict[int, list[Array]] = {}
    for baselines, times in strata:
        for i, parts in _stratum(fractions, baselines, times, targets, net, len(strata) > 1):
            sums[i] = list(map(np.add, sums[i], parts)) if i in sums else parts
    results = np.full((4, len(targets)), np.nan)
    for i, (products, squares, pulls, seen, (spread, floor)) in sums.items():
        slopes = products / np.where(squares > 0, squares, np.nan)
        slope, moved = slopes[-1], slopes[:-1] - slopes[-1]
        results[0, i] = 0 if abs(slope) < NEGLIGIBLE else slope
        clusters = 1 / joined_squares(np.array([pull / pull[:BY_TEXT].sum() for pull in pulls]))
        authors = moved[:BY_TEXT][seen]
        copies = (moved**2).reshape(3, -1)[1:].sum(axis=1)
        variance = variance_of(len(authors), authors.sum(), authors @ authors, *copies)
        if variance > 0 or (variance == 0 and clusters.min() >= ENOUGH_CLUSTERS):
            df = (1 / clusters).sum() ** 2 / (1 / clusters**2 / np.maximum(clusters - 1, 1)).sum()
            results[1:, i] = np.sqrt(max(variance, floor / spread**2)), df, clusters.min()
    results[:2] *= fractions.unit
    return Estimates(*results)


def _stratum(
    fractions: Fractions, baselines: Array, times: Array, targets: Array, net: Array, several: bool
) -> Iterator[tuple[int, list[Array]]]:
    """For each target that has two periods here, its number and the sums that add up over strata.

    They are the slope's numerator and denominator, without each bucket and then whole; the buckets'
    pulls on the early and the late side; which buckets by author bear on it; and Σ B (t − t̄)² with
    the least variance of the numerator.
    """
    # As in `jackknife.py`, a and b are the numerator and the denominator of each bucket.
    period, bucket, a, b = bucket_rows(fractions, baselines)
    whole_a, whole_b = (_by_period(period, bucket, part, times) for part in (a, b))
    base = whole_a / np.maximum(whole_b, 1)
    # How each period's baseline shifts without each bucket.
    shifts = np.zeros((len(times), ALL_BUCKETS))
    shifts[period, bucket] = (base[period] * b - a) / np.maximum(whole_b[period] - b, 1)
    for i, target in enumerate(targets):
        period, bucket, a, b = bucket_rows(fractions, baselines + target)
        weights = _by_period(period, bucket, b, times)
        if np.count_nonzero(weights) < 2:
            continue
        t = times - weights @ times / weights.sum()
        y = a - b * base[period] * net[i]
        by_period = _by_period(period, bucket, y, times)
        wholes = np.array([weights.sum(), 0, weights @ t**2, by_period.sum(), by_period @ t])

        # Take each bucket out of the five sums, and out of the baselines.
        y -= b * shifts[period, bucket] * net[i]
        own_t = t[period]
        parts = (b, b * own_t, b * own_t**2, y, y * own_t)
        removed = np.array([np.bincount(bucket, part, ALL_BUCKETS + 1) for part in parts], float)
        removed[3:, :-1] += np.array([weights, weights * t]) @ shifts * net[i]
        # Early and late posts are the two sides, each post weighted by its pull on the slope.
        pulls = [np.bincount(bucket, np.maximum(x * parts[1], 0), ALL_BUCKETS) for x in (-1, 1)]
        floor = 0.0
        if fractions.variances is not None:  # As for the sides of a difference.
            others = 1 - net[i] * weights / np.maximum(whole_b, 1)
            floor = (weights * t**2) @ (fractions.variances[baselines] * others)
        fraction = _slope_fraction(wholes[:, None] - removed, several)
        seen = np.asarray(removed[:, :BY_TEXT].any(axis=0))
        yield i, [*fraction, np.array(pulls), seen, np.array([wholes[2], floor])]


def _by_period(period: Array, bucket: Array, values: Array, times: Array) -> Array:
    """The buckets by author hold each post once."""
    return np.bincount(period, values * (bucket < BY_TEXT), len(times))


def _slope_fraction(sums: Array, several: bool) -> Array:
    """From ΣB, ΣBt, ΣBt², ΣBy and ΣBty. Both parts are 0 where one period is all that is left."""
    weight, time, square, net, product = sums
    spread = weight * square - time**2
    parts = np.array([weight * product - time * net, spread]) * (spread > 0.5)
    # Both are ΣB times too large, which cancels unless `several` strata are to be added up.
    return np.asarray(parts / np.maximum(weight, 1) if several else parts)
