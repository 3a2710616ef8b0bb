"""Uncertainty of a score when posts by one author are not independent.

Authors are hashed into fixed buckets. A score is a ratio of sums, θ = Σa / Σb, and leaving out
bucket g shifts it by d_g = (Σa − a_g) / (Σb − b_g) − θ. Over the G buckets that hold evidence,

    variance = (G − 1) / G · Σ (d_g − mean d)²

and the reference is a t distribution with Kish's effective number of buckets, (Σb)² / Σb², less 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from scm_spacy.compiled import Array

BUCKETS = 1024
LEVEL = 0.95


@dataclass(frozen=True)
class Estimates:
    """Arrays of one shape. The error is NaN where there is too little to estimate it from."""

    value: Array
    error: Array
    freedom: Array

    def interval(self) -> tuple[Array, Array]:
        reach = special.stdtrit(self.freedom, (1 + LEVEL) / 2) * self.error
        return self.value - reach, self.value + reach


def ratio_estimates(groups: Array, above: Array, below: Array, size: int) -> Estimates:
    """The score of each of `size` groups, from a row per group and bucket."""

    def total(weights: Array) -> Array:
        return np.bincount(groups, weights, size)

    a, b = total(above), total(below)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = a / b
        shifts = (value[groups] * below - above) / (b[groups] - below)
        error = standard_error(total(below > 0), total(shifts), total(shifts**2))
        return Estimates(value, error, kish_freedom(b, total(below.astype(float) ** 2)))


def standard_error(buckets: Array, shifts: Array, squares: Array) -> Array:
    """From the number of buckets, the sum of their shifts, and the sum of their squares."""
    variance = (buckets - 1) / buckets * (squares - shifts**2 / buckets)
    # Where every bucket agrees the variance is 0, which shows a small sample and not certainty.
    return np.sqrt(np.where((buckets > 1) & (variance > 1e-24), variance, np.nan))


def kish_freedom(weights: Array, squares: Array) -> Array:
    return np.maximum(weights**2 / squares - 1, 1)
