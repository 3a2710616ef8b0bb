"""Fit the axes to the vectors of the seeds (section 3.3 and Appendix A).

The paper's method takes a direction for each axis, from the mean unit vector of its low seeds to
that of its high ones. With the directions as the rows of `dir`, a vector W has the coordinates E:

    dir = mean(W of the high seeds) − mean(W of the low seeds)      (A.1)
    E = (dirᵀ)⁺ W                                                   (A.2)

The paper writes an inverse. As `dir` is not square, we take the pseudo-inverse.

`centred` moves the origin of these axes to the mean of the poles. `ridge`, the default, regresses
the seeds' values on their vectors, and so can learn from graded ratings as well as from poles.
"""

from dataclasses import dataclass, replace

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.embeddings.sources import Embeddings
from scm_spacy.embeddings.vectors import known
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.polar.projection import negation
from scm_spacy.polar.projection.seeds import POLE_SIGNS, Seeds

METHODS = ("ridge", "centred", "paper")
# The ridge penalty, in units of the seeds' variance, so that it suits any embedding.
_PENALTY = 4.0


@dataclass(frozen=True)
class Axes:
    """A vector `v` lies at `v @ weights + offsets`. `weights` is (embedding size, axes)."""

    weights: Array
    offsets: Array

    def __call__(self, vectors: Array) -> Array:
        return np.asarray(vectors @ self.weights + self.offsets)

    def to_data(self) -> list[list[float]]:
        return [self.weights.tolist(), self.offsets.tolist()]


def paper_axes(vectors: Array, seeds: Seeds, *, centred: bool) -> Axes:
    """Equations A.1 and A.2. `vectors` is (seeds, embedding size)."""
    high, low = (
        np.array([vectors[poles == sign].mean(axis=0, dtype=float) for poles in seeds.poles.T])
        for sign in (1, -1)
    )
    directions = high - low
    if np.linalg.matrix_rank(directions, tol=1e-6) < len(directions):
        raise ScmError("The seeds do not give each axis a direction of its own. Check the poles.")
    weights = np.linalg.pinv(directions.T).T
    if centred:
        return Axes(weights, -np.vstack([high, low]).mean(axis=0) @ weights)
    return Axes(weights, np.zeros(len(directions)))


def ridge_axes(vectors: Array, seeds: Seeds, *, pole_lists: bool) -> Axes:
    """For each axis, a ridge regression of the seeds' values on their vectors.

    Where the seeds are lists of poles, they are weighted so that the two poles count alike.
    Otherwise the longer list would draw the origin toward the other.
    """
    weights, offsets = [], []
    for values, poles in zip(seeds.values.T, seeds.poles.T, strict=True):
        rated = ~np.isnan(values)
        x, y, pole = vectors[rated].astype(float), values[rated], poles[rated]
        sample_weights = np.ones(len(y))
        if pole_lists or (np.abs(y) == 1).all():
            for sign in (1, -1):
                sample_weights[pole == sign] = np.sum(pole != 0) / 2 / np.sum(pole == sign)
        x_mean, y_mean = sample_weights @ x / len(y), sample_weights @ y / len(y)
        x -= x_mean
        scatter = x.T @ (x * sample_weights[:, None])
        penalty = _PENALTY * np.trace(scatter) / len(y)
        if penalty < 1e-12:
            raise ScmError("The two poles of an axis have the same vector. Check the seeds.")
        slopes = np.linalg.solve(scatter + penalty * np.eye(x.shape[1]), x.T @ (y * sample_weights))
        weights.append(slopes)
        offsets.append(y_mean - x_mean @ slopes)
    return Axes(np.array(weights).T, np.array(offsets))


def check_method(method: str | None) -> None:
    if method is not None and method not in METHODS:
        raise ScmError(f"--method is {method!r}. Give one of {listing(METHODS)}.")


def fit_axes(
    embeddings: Embeddings, seeds: Seeds, method: str, english: bool
) -> tuple[Axes, Axes | None, float]:
    """Embed the seeds and fit the axes to them.

    Returns:
        The axes; an encoder's axes for negated texts, if it has negated seeds at every pole; and
        the scale of the axes, as `_scale` defines it.
    """
    reserved = {"word", "quadrant"}.intersection(seeds.axes)
    if reserved:
        raise ScmError(f"The axis {listing(reserved)} has the name of an output column. Rename it.")
    pole_lists = not seeds.are_ratings
    if pole_lists:
        seeds = replace(seeds, values=np.where(seeds.poles, seeds.poles, np.nan))
    english_encoder = embeddings.contextual and (english or seeds.are_bundled)
    if english_encoder:
        seeds = negation.with_seed_sentences(seeds)
    seeds, vectors = _embed(embeddings, seeds, has_added_neutral=english_encoder and pole_lists)

    def fit(rows: Array) -> Axes:
        if method == "ridge":
            return ridge_axes(vectors[rows], seeds.subset(rows), pole_lists=pole_lists)
        return paper_axes(vectors[rows], seeds.subset(rows), centred=method == "centred")

    affirmed, negated_axes = np.ones(len(vectors), np.bool_), None
    if english_encoder:
        negated = negation.negated_shares(negation.negation_matcher(), seeds.texts) > 0.5
        if not any(_empty_pole(seeds.subset(rows)) for rows in (negated, ~negated)):
            affirmed, negated_axes = ~negated, fit(negated)
    axes = fit(affirmed)
    return axes, negated_axes, _scale(axes(vectors[affirmed]), seeds.subset(affirmed))


def _embed(embeddings: Embeddings, seeds: Seeds, has_added_neutral: bool) -> tuple[Seeds, Array]:
    """The seeds that have a vector, and their vectors."""
    vectors = embeddings(seeds.texts)
    found = known(vectors)
    # The user did not choose the neutral sentences, and any vectors lack a few bundled seeds.
    lost = ~found & seeds.poles.any(axis=1) if has_added_neutral else ~found
    if lost.mean() > (0.1 if seeds.are_bundled or seeds.are_open_ratings else 0):
        missing = seeds.subset(lost).texts
        warn(
            f"{embeddings.name} has no vector for {len(missing):,} of the {len(found):,} seeds, "
            f"which are left out: {listing(missing, 20)}."
        )
    seeds = seeds.subset(found)
    if _empty_pole(seeds):
        raise ScmError(
            f"The {_empty_pole(seeds)} is empty: {seeds.name} has no seed for it that "
            f"{embeddings.name} knows. Give seeds in the embeddings' language."
        )
    return seeds, vectors[found]


def _empty_pole(seeds: Seeds) -> str | None:
    for axis, poles in zip(seeds.axes, seeds.poles.T, strict=True):
        for pole, sign in POLE_SIGNS.items():
            if sign not in poles:
                return f"{pole} pole of {axis}"
    return None


def _scale(coordinates: Array, seeds: Seeds) -> float:
    """The distance between the poles' coordinates, over that between their values.

    It is near 1 for a regression on many seeds, less for one on few, and 0.5 for the paper's axes.
    """
    both = np.stack([coordinates, seeds.values])
    high, low = (np.mean(both, axis=1, where=seeds.poles == sign) for sign in (1, -1))
    projected, given = high - low
    return float(np.mean(projected / given))
