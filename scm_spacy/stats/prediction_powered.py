"""What raters would say of all passages, from a measure of all and ratings of a random few.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic 2023), which
surveys know as the regression estimator. With x the measure and y the rating,

    θ = mean of y in the sample + β · (mean of x in all passages − mean of x in the sample)

β is the least-squares slope of y on x, and at least 0. Where the passages are in several *parts*
that were sampled apart, the means are weighted by the parts' shares, and each has an intercept.

A cluster c moves θ by M_c + E_c. M_c is the sum of the predicted ratings less θ over all its
passages, and E_c that of the residuals over its rated ones, each by its weight in the mean. So

    V = Σ M_c² + 2 Σ M_c E_c + Σ E_c²

holds both the chance of which authors wrote and that of which passages were rated. M is known only
by bucket, and E by the cluster itself. Authors and texts are joined as in `jackknife.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from scm_spacy.arrays import Array
from scm_spacy.stats.jackknife import (
    ALL_BUCKETS,
    ALPHA,
    BUCKETS,
    BY_TEXT,
    Estimates,
    joined,
    joined_squares,
)

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Measured:
    """All the passages of one mean, as rows that each hold one bucket of one part."""

    parts: Array
    buckets: Array
    #: The sum of the passages' weights, which over the buckets by author is 1.
    weights: Array
    #: The sum of their weighted scores.
    scores: Array
    #: The variance of a passage's score within the parts.
    variance: float


@dataclass(frozen=True)
class Rated:
    """The rated ones among those passages. Every part has some."""

    parts: Array
    #: In proportion, within a part, to how much of it each stands for.
    weights: Array
    #: The chance that each had of being rated.
    chances: Array
    scores: Array
    ratings: Array
    #: Of shape (3, passages): the hashes by author, by text and by both. The last two are 0 for a
    #: text that is not shared.
    clusters: Array


@dataclass(frozen=True)
class Corrected:
    """One corrected mean, with what its variance and its covariance with others are made of."""

    value: float
    slope: float
    #: The estimate from the ratings alone.
    raters_mean: float
    #: M, as (3, buckets), and each rated passage's part of E, in the shape of `clusters`.
    predicted: Array
    residuals: Array
    clusters: Array
    #: The variance that comes of rating only a sample, and what is added for what it may miss.
    sampling: float
    unseen: float
    #: The third cumulant of the estimate.
    skew: float
    #: Kish's number for all the passages, or NaN if they are one cluster.
    effective_clusters: float
    degrees_of_freedom: float


def correct(measured: Measured, rated: Rated, jump: float) -> Corrected:
    """`jump` is how far the rating of a kind of passage that the sample missed may be off."""
    by_author = measured.buckets < BY_TEXT
    shares = np.bincount(measured.parts, measured.weights * by_author)
    weights = rated.weights * (shares / np.bincount(rated.parts, rated.weights))[rated.parts]
    x_means, y_means = (
        np.bincount(rated.parts, weights * values) / shares
        for values in (rated.scores, rated.ratings)
    )
    x, y = rated.scores - x_means[rated.parts], rated.ratings - y_means[rated.parts]
    # A sample that missed the measure's rare high scores must not extrapolate to them steeply.
    spread = max(float(weights @ x**2), measured.variance / 2)
    varies = spread > (_ROUNDING * np.abs(rated.scores).max()) ** 2
    slope = max(float(weights @ (x * y)) / spread, 0.0) if varies else 0.0
    gap = measured.scores @ by_author - shares @ x_means
    value = shares @ y_means + slope * gap

    pulls = x / spread if slope else np.zeros_like(x)
    leverages = weights / shares[rated.parts] + weights * x * pulls
    # A fit lies closer to its own sample than to the rest. This undoes that, as HC2 does.
    residuals = (y - slope * x) / np.sqrt(np.maximum(1 - leverages, _ROUNDING))
    residuals *= weights * (1 + gap * pulls)
    intercepts = (y_means - slope * x_means - value)[measured.parts]
    predicted = intercepts * measured.weights + slope * measured.scores
    predicted = np.bincount(measured.buckets, predicted, ALL_BUCKETS).reshape(3, BUCKETS)

    sizes = np.bincount(measured.buckets, measured.weights, ALL_BUCKETS)
    count = np.count_nonzero(sizes[:BY_TEXT])
    clusters = 1 / joined_squares(sizes[None])[0] if sizes.max() < 1 - _ROUNDING else np.nan
    # Leaving a large cluster out moves the mean by more than its part in it, as in the jackknife.
    factors = 1 / np.maximum(1 - sizes, _ROUNDING).reshape(3, BUCKETS)
    factors[0] *= np.sqrt((count - 1) / count)
    own = np.take_along_axis(factors, _buckets(rated.clusters), axis=1) * (rated.clusters != 0)
    effective = 1 / float(weights @ weights)
    # A sample may well miss this many passages of a rare kind: Wilson's bound for a count of 0.
    missed = float(scipy.special.ndtri(1 - ALPHA / 2)) ** 2
    return Corrected(
        value=value,
        slope=slope,
        raters_mean=float(shares @ y_means),
        predicted=predicted * factors,
        residuals=residuals * own,
        clusters=rated.clusters,
        sampling=(1 - rated.chances) @ residuals**2,
        unseen=max(missed * (jump / effective) ** 2 - float(residuals @ residuals), 0.0),
        skew=(residuals**3).sum(),
        effective_clusters=clusters,
        degrees_of_freedom=max(
            min(effective - len(shares) - 1, float(np.nan_to_num(clusters)) - 1), 1
        ),
    )


def jump_on_a_scale(ratings: Array, ends: Sequence[float] | Array) -> float:
    """The way from the commonest rating to the far end, which fades as more ratings differ.

    A yes or no has the jump 1 in any case, since the measure's errors may be what is rare.
    """
    values, counts = np.unique(ratings, return_counts=True)
    farthest = np.abs(np.subtract(ends, values[counts.argmax()])).max()
    return float(farthest / (1 + len(ratings) - counts.max()))


def combine(terms: Sequence[tuple[float, Corrected]]) -> Estimates:
    """The sum of some corrected means, each times its factor. The arrays have one element."""
    value = sum(factor * mean.value for factor, mean in terms)
    variance, clusters = _variance(terms), np.min([mean.effective_clusters for _, mean in terms])
    own = np.array([_variance([term]) for term in terms])
    df = own.sum() ** 2 / (own**2 / [mean.degrees_of_freedom for _, mean in terms]).sum()
    return Estimates(*np.array([[value], [np.sqrt(variance)], [df], [clusters]]))


def score_interval(mean: Corrected) -> tuple[float, float]:
    """The values θ + δ for which δ² ≤ t² (V + δ · K / V), where K is the third cumulant.

    A mean of skewed values has more variance toward its tail. For a rare yes or no this is close to
    Wilson's interval, and for symmetric residuals it is the usual θ ± t √V.
    """
    t = scipy.special.stdtrit(mean.degrees_of_freedom, 1 - ALPHA / 2)
    variance = _variance([(1, mean)])
    shift = t**2 * mean.skew / variance / 2
    margin = np.sqrt(shift**2 + t**2 * variance)
    return mean.value + shift - margin, mean.value + shift + margin


def ratings_to_halve(mean: Corrected, rated: int, passages: int) -> float:
    """How many more ratings would halve the interval. NaN if rating every passage would not.

    Only the variance of sampling falls with n, in proportion to 1/n − 1/N.
    """
    variance, falling = _variance([(1, mean)]), mean.sampling + mean.unseen
    # What stays is at least what independent passages would leave, whatever cancelled by chance.
    independent = (mean.predicted[0] ** 2).sum() + (mean.residuals[0] ** 2).sum() - mean.sampling
    staying = max(variance - falling, independent)
    left = (staying + falling) / 4 - staying
    if rated >= passages or not left > 0:
        return np.nan
    return float(np.ceil(1 / (1 / passages + left / falling * (1 / rated - 1 / passages))) - rated)


def correlation_interval(pairs: Array, clusters: Array) -> tuple[float, float]:
    """The interval of Pearson's r between two rows that vary. `clusters` are as in `Rated`.

    It is Fisher's, with a clustered variance where that is larger than his 1 / (n − 3). With both
    rows standardised, a passage moves r by (x y − r (x² + y²) / 2) / n.
    """
    x, y = (pairs - pairs.mean(axis=1, keepdims=True)) / pairs.std(axis=1, keepdims=True)
    r, n = np.mean(x * y), len(x)
    sizes = joined(*_cluster_squares((clusters != 0) / n, clusters))
    if abs(r) > 1 - _ROUNDING or sizes > 1 - _ROUNDING:
        return np.nan, np.nan
    moves = (x * y - r * (x**2 + y**2) / 2) / n / (1 - r**2)
    variance = joined(*_cluster_squares(moves * (clusters != 0), clusters)) / (1 - sizes)
    t = scipy.special.stdtrit(max(1 / sizes - 1, 1), 1 - ALPHA / 2)
    margin = t * np.sqrt(max(variance, 1 / (n - 3)))
    return float(np.tanh(np.arctanh(r) - margin)), float(np.tanh(np.arctanh(r) + margin))


def _variance(terms: Sequence[tuple[float, Corrected]]) -> float:
    predicted = np.sum([factor * mean.predicted for factor, mean in terms], axis=0)
    residuals = np.hstack([factor * mean.residuals for factor, mean in terms])
    clusters = np.hstack([mean.clusters for _, mean in terms])
    products = (np.take_along_axis(predicted, _buckets(clusters), axis=1) * residuals).sum(axis=1)
    ways = (predicted**2).sum(axis=1) + 2 * products + _cluster_squares(residuals, clusters)
    # Among few clusters the residuals can cancel, though the sample's own error is still there.
    sampling = sum(factor**2 * mean.sampling for factor, mean in terms)
    unseen = sum(factor**2 * mean.unseen for factor, mean in terms)
    return float(max(joined(*ways), sampling) + unseen)


def _cluster_squares(values: Array, clusters: Array) -> Array:
    sums = (np.bincount(pd.factorize(x)[0], y) for x, y in zip(clusters, values, strict=True))
    return np.array([own @ own for own in sums])


def _buckets(clusters: Array) -> Array:
    return np.asarray(clusters & np.uint64(BUCKETS - 1)).astype(np.intp)
