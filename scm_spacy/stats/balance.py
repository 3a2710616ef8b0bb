"""Whether a sample could have been drawn at random, judged by a value that all passages have.

Each sampled passage gets its rank within its stratum, from 0 to 1. A random sample has neither very
high ranks, nor very low ones, nor mostly the ends or the middle. For a sum S of such scores s, with
n_h drawn from stratum h, Chernoff's bound is

    P(S ≥ observed) ≤ exp(Σ n_h log E_h[exp(λ s)] − λ · observed)    for any λ > 0

It holds without replacement too (Hoeffding 1963), and for ties and rare values of any kind. So a
sample that is random is refused no more often than the bound says.
"""

import numpy as np

from scm_spacy.arrays import Array

#: What is wrong with a sample, in the order of the rows of `log_bounds`.
LEANS = ("high", "low", "extreme", "middling")
#: `bins` gives numbers below this.
BINS = 1 << 15
_TILTS = np.geomspace(0.01, 300, 40)


def bins(values: Array) -> Array:
    """Rising numbers for rising values, which tell apart those that differ by about 1%."""
    single = np.clip(values, -1e38, 1e38).astype(np.float32) + np.float32(0)
    bits = single.view(np.int32).astype(np.int64) >> 17
    return np.asarray(np.where(bits < 0, ~bits, bits + BINS // 2))


def log_bounds(counts: Array, sampled: Array) -> Array:
    """One stratum's part of the exponent, for each of the `LEANS` and each λ. Strata add up.

    `counts` has the stratum's passages in each of its bins, in order, and `sampled` the sample's.
    """
    shares = counts / counts.sum()
    ranks = shares.cumsum() - shares / 2
    distances = 2 * np.abs(ranks - 0.5)
    tilted = np.array([ranks, -ranks, distances, -distances])[:, None] * _TILTS[:, None]
    return np.asarray(sampled.sum() * np.log(np.exp(tilted) @ shares) - tilted @ sampled)


def least_likely(exponents: Array) -> tuple[str, float]:
    """The lean with the lowest bound, and that bound, from a sum of `log_bounds`."""
    least = exponents.min(axis=1)
    # The highest passages are extreme too, and the plainer description is the better one.
    lean = least[:2].argmin() if least[:2].min() < least.min() / 2 else least.argmin()
    return LEANS[lean], float(np.exp(min(least.min(), 0)))
