"""The difference between two scores at the same mix of a covariate: direct standardisation.

A *stratum* is one value of the covariate. In stratum s, the two sides have the scores θ_s and θ'_s
and the denominators B_s and B'_s. Over the strata in which both have a score,

    difference = Σ w_s (θ_s − θ'_s) / Σ w_s,    with w_s = B_s + B'_s

The jackknife is that of `jackknife.py`, taken of all of this. Without a bucket, the weights are
found again, and a stratum that is then empty on one side drops out. So a stratum with one cluster
on a side adds to the variance as far as its difference departs from those of the other strata.

A bucket's share of a side is u_g = Σ_s w_s b_gs / B_s, with weights that sum to 1, and the side has
1 / Σ u_g² effective clusters. Satterthwaite's formula joins the sides, with each bucket's squared
shift divided between them by its shares. Fitting a mean for each stratum uses up clusters, so the
degrees of freedom are at most the clusters of both sides, less 1, less the effective number of
strata. Strata that hold the same clusters count as one.
"""

from collections.abc import Sequence

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.stats.jackknife import (
    ALL_BUCKETS,
    BY_TEXT,
    ENOUGH_CLUSTERS,
    NEGLIGIBLE,
    Fractions,
    bucket_rows,
    joined_squares,
    variance_of,
)


def standardised(
    fractions: Fractions, groups: Array, signs: Sequence[int], floors: Array | None = None
) -> tuple[float, float, float, float]:
    """Estimate one difference, and return the fields of `Estimates`.

    Args:
        fractions: The sums of groups that each lie within one stratum.
        groups: Of shape (sides, strata). Each has a denominator above 0. The first two sides set
            the weights, and any others, such as their baselines, follow them.
        signs: Whether each side is added or subtracted.
        floors: For a mean, the least variance of one post's value in each of `groups`.
    """
    sides, strata = groups.shape
    if not strata:
        return np.nan, np.nan, np.nan, np.nan
    stratum, bucket, a, b = _pieces(fractions, groups)
    by_author = bucket < BY_TEXT
    whole_a, whole_b = (
        np.array([np.bincount(stratum, side * by_author, strata) for side in part])
        for part in (a, b)
    )
    scores, weights = whole_a / whole_b, whole_b[:2].sum(axis=0)
    gaps, mix = np.asarray(signs) @ scores, weights / weights.sum()
    value = float(mix @ gaps)
    reported = 0.0 if abs(value) < NEGLIGIBLE else value * fractions.unit

    def by_bucket(values: Array) -> Array:
        return np.bincount(bucket, values, ALL_BUCKETS)

    # What is left of each piece's stratum without the piece.
    left_b = whole_b[:, stratum] - b
    left_scores = (whole_a[:, stratum] - a) / np.maximum(left_b, 1)
    left_weights = left_b[:2].sum(axis=0) * (left_b > 0).all(axis=0)
    left_total = weights.sum() + by_bucket(left_weights - weights[stratum])
    if not left_total.all():  # One cluster is all that a side has.
        return reported, np.nan, np.nan, np.nan
    before = (weights * (gaps - value))[stratum]
    shifts = by_bucket(left_weights * (np.asarray(signs) @ left_scores - value) - before)
    shifts /= left_total
    variance = _variance(shifts, bucket[by_author])

    piece_shares = (mix[stratum] * b / whole_b[:, stratum])[:2]
    shares = np.array([by_bucket(side) for side in piece_shares])
    clusters = 1 / joined_squares(shares)
    # Among few clusters, perfect agreement shows a small sample and not certainty.
    if not variance and clusters.min() < ENOUGH_CLUSTERS:
        return reported, np.nan, np.nan, np.nan
    # This is 1 if no cluster spans strata, and 1 / strata if all span them all.
    nesting = (piece_shares[:, by_author] ** 2).sum() / (shares[:, :BY_TEXT] ** 2).sum()
    most = clusters.sum() - 1 - max(nesting / (mix @ mix), 1)
    df = max(min(_satterthwaite(shifts, shares, clusters), most), 1)

    if floors is not None:  # As `_shortfall` in `jackknife.py`, at fixed weights.
        moves = mix[stratum] * (left_scores - scores[:, stratum]) * (left_b > 0)
        for side in range(sides):
            own = _variance(by_bucket(moves[side]), bucket[by_author & (b[side] > 0)])
            # A stratum's only cluster has no such move, and is already in the variance.
            several = np.bincount(stratum, left_b[side] == 0, strata) == 0
            variance += max((mix**2 * several) @ (floors[side] / whole_b[side]) - own, 0)
    return reported, float(np.sqrt(variance)) * fractions.unit, df, float(clusters.min())


def _pieces(fractions: Fractions, groups: Array) -> tuple[Array, Array, Array, Array]:
    """A *piece* is one bucket in one stratum. Only those with evidence are listed.

    Return each one's stratum and bucket, and its numerators and denominators as (sides, pieces).
    """
    place, bucket, a, b = bucket_rows(fractions, groups.ravel())
    kept = b > 0
    side, stratum = np.divmod(place[kept], groups.shape[1])
    keys, piece = np.unique(stratum * ALL_BUCKETS + bucket[kept], return_inverse=True)
    sums = np.zeros((2, len(groups), len(keys)))
    sums[:, side, piece] = a[kept], b[kept]
    return keys // ALL_BUCKETS, keys % ALL_BUCKETS, sums[0], sums[1]


def _variance(shifts: Array, authors: Array) -> float:
    """From each bucket's shift, and the buckets by author that have evidence, in any order."""
    count, own = np.count_nonzero(np.bincount(authors)), shifts[:BY_TEXT]
    copies = (shifts**2).reshape(3, -1)[1:].sum(axis=1)
    return float(variance_of(count, own.sum(), own @ own, *copies))


def _satterthwaite(shifts: Array, shares: Array, clusters: Array) -> float:
    both = shares.sum(axis=0)
    variances = joined_squares(shifts * np.sqrt(shares / np.where(both, both, 1)))
    df = np.maximum(clusters - 1, 1)
    return float(variances.sum() ** 2 / (variances**2 / df).sum() if variances.any() else df.min())
