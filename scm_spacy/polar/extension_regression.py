"""Kernel ridge regression from embeddings to ratings, with exact cross-validation.

With kernel matrix K and G = (K + λI)⁻¹, the weights are α = Gy. The residuals of a fold f, under
a model fitted without it, are G_ff⁻¹ α_f. So one inverse gives the model and all its folds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from scm_spacy.arrays import Array

# γ, chosen by cross-validation on open-v1, where 1 to 3 do nearly alike.
_SHARPNESS = 2.0
_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0)
_TUNING_TERMS = 2000
# The inverse takes memory as the square of this. More terms are split among several models.
MOST_TERMS = 12_000
# A regression that explains next to nothing must not have its noise blown up to full size.
_MOST_STRETCH = 2.0
_BATCH_ROWS = 2048


@dataclass(frozen=True)
class Regression:
    centre: Array
    #: The centred unit vectors of the rated terms, and their weights for each dimension.
    terms: Array
    weights: Array
    mean: Array
    #: Regression pulls toward the mean. This factor restores the spread of the ratings.
    stretch: Array
    #: The prediction for each rated term from the other folds alone, stretched like any other.
    held_out: Array

    def predict(self, vectors: Array) -> Array:
        shrunk = _apply(_centred(vectors, self.centre), self.terms, self.weights)
        return np.clip(self.mean + self.stretch * shrunk, -1, 1)


def fit_regression(vectors: Array, ratings: Array, folds: Array) -> Regression:
    """Fit (terms, dimensions) `ratings` from (terms, width) `vectors`, neither with a gap."""
    centre, mean = vectors.mean(axis=0), ratings.mean(axis=0)
    terms, targets = _centred(vectors, centre), (ratings - mean).astype(np.float32)
    penalty = _best_penalty(terms, targets, folds)
    weights, held_out = np.zeros((2, *targets.shape), np.float32)
    parts = -(-len(terms) // MOST_TERMS)
    for rows in np.array_split(np.random.default_rng(0).permutation(len(terms)), parts):
        inverse = _inverse(terms[rows], penalty)
        weights[rows] = inverse @ targets[rows] / parts
        for fold in np.unique(folds):
            without = _weights_without(inverse, weights[rows], folds[rows] == fold)
            held_out[folds == fold] += _apply(terms[folds == fold], terms[rows], without)
    spread = np.maximum(held_out.std(axis=0), 1e-9)
    stretch = np.clip(ratings.std(axis=0) / spread, 1, _MOST_STRETCH)
    stretched = np.clip(mean + stretch * held_out, -1, 1)
    return Regression(centre, terms, weights, mean, stretch, stretched)


def _centred(vectors: Array, centre: Array) -> Array:
    moved = (vectors - centre).astype(np.float32)
    return moved / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), np.float32(1e-9))


def _kernel(first: Array, second: Array) -> Array:
    """exp(γ(cosine − 1)), the Gaussian kernel on unit vectors."""
    similarity: Array = first @ second.T
    similarity -= 1
    similarity *= _SHARPNESS
    return np.exp(similarity, out=similarity)


def _apply(vectors: Array, terms: Array, weights: Array) -> Array:
    batches = np.array_split(vectors, len(vectors) // _BATCH_ROWS + 1)
    return np.vstack([_kernel(batch, terms) @ weights for batch in batches])


def _inverse(terms: Array, penalty: float) -> Array:
    matrix = _kernel(terms, terms)
    matrix[np.diag_indices_from(matrix)] += penalty
    factor = lapack.spotrf(matrix.T, overwrite_a=True)[0]
    triangle = lapack.spotri(factor, overwrite_c=True)[0]
    return np.asarray(triangle + np.triu(triangle, 1).T)


def _weights_without(inverse: Array, weights: Array, held: Array) -> Array:
    """The weights of the model that is fitted without the `held` terms."""
    residuals = np.linalg.solve(inverse[np.ix_(held, held)], weights[held])
    return np.asarray(weights - inverse[held].T @ residuals)


def _best_penalty(terms: Array, targets: Array, folds: Array) -> float:
    rows = np.random.default_rng(0).permutation(len(terms))[:_TUNING_TERMS]

    def error(penalty: float) -> float:
        inverse = _inverse(terms[rows], penalty)
        weights = inverse @ targets[rows]
        held = (folds[rows] == fold for fold in np.unique(folds[rows]))
        residuals = [np.linalg.solve(inverse[np.ix_(f, f)], weights[f]) for f in held]
        return float(np.square(np.vstack(residuals)).sum())

    return min(_PENALTIES, key=error)
