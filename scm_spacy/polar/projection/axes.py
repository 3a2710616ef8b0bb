"""Find axes in an embedding space from the vectors of seeds.

Embed the seeds, check them, and find the axes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.embeddings.sources import Embeddings
from scm_spacy.embeddings.vectors import known
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.polar.projection.bundled import RATINGS, TRAITS
from scm_spacy.polar.projection.negation import in_sentences, negated_shares, negation_matcher
from scm_spacy.polar.projection.seeds import Seeds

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


def paper(vectors: Array, values: Array, poles: Array) -> Axes:
    """Fraser et al. (2021), Appendix A: `E = (dirᵀ)⁺ W`, where `dir` is high mean − low mean.

    `vectors` is (seeds, embedding size). `values` and `poles` are (seeds, axes).
    """
    high, low = _pole_means(vectors, poles)
    if np.linalg.matrix_rank(high - low, tol=1e-6) < len(high):
        raise ScmError("The seeds do not give each axis a direction of its own. Check the poles.")
    return Axes(np.linalg.pinv((high - low).T).T, np.zeros(len(high)))


def centred(vectors: Array, values: Array, poles: Array) -> Axes:
    """The paper's axes, with the origin moved to the mean of the poles."""
    weights = paper(vectors, values, poles).weights
    return Axes(weights, -np.vstack(_pole_means(vectors, poles)).mean(axis=0) @ weights)


def ridge(vectors: Array, values: Array, poles: Array, *, lists: bool = False) -> Axes:
    """For each axis, a ridge regression of the seeds' values on their vectors.

    Seeds that are only high or low are weighted so that the poles count alike. Otherwise the
    longer list would draw the origin toward the other. `lists` says that the seeds are such,
    though there are neutral ones beside them.
    """
    weights, offsets = [], []
    for column, pole in zip(values.T, poles.T, strict=True):
        used = ~np.isnan(column)
        x, y, side = vectors[used].astype(float), column[used], pole[used] + 1
        shares, polar = np.ones(len(y)), side != 1
        if lists or (np.abs(y) == 1).all():
            shares[polar] = polar.sum() / 2 / np.bincount(side)[side[polar]]
        x_mean, y_mean = shares @ x / len(y), shares @ y / len(y)
        x -= x_mean
        scatter = x.T @ (x * shares[:, None])
        penalty = _PENALTY * np.trace(scatter) / len(y)
        if penalty < 1e-12:
            raise ScmError("The two poles of an axis have the same vector. Check the seeds.")
        weights.append(np.linalg.solve(scatter + penalty * np.eye(len(x_mean)), x.T @ (y * shares)))
        offsets.append(y_mean - x_mean @ weights[-1])
    return Axes(np.array(weights).T, np.array(offsets))


def _pole_means(vectors: Array, poles: Array) -> tuple[Array, Array]:
    high, low = (
        np.array([vectors[column == sign].mean(axis=0, dtype=float) for column in poles.T])
        for sign in (1, -1)
    )
    return high, low


METHODS: dict[str, Callable[[Array, Array, Array], Axes]] = {
    "ridge": ridge,
    "centred": centred,
    "paper": paper,
}


def check_method(method: str | None) -> None:
    if method is not None and method not in METHODS:
        raise ScmError(f"--method is {method!r}. Give one of {listing(METHODS)}.")


def fit_axes(
    embeddings: Embeddings, seeds: Seeds, method: str, english: bool
) -> tuple[Axes, Axes | None, float]:
    """The axes; an encoder's for negated texts, if such seeds fill every pole; and their scale.

    The scale is how far apart the poles are placed, over how far apart their values are. It is
    near 1 for a regression on many seeds, less for one on few, and 0.5 for the paper's method.
    """
    if clash := {"word", "quadrant"}.intersection(seeds.axes):
        raise ScmError(f"The axis {listing(clash)} has the name of an output column. Rename it.")
    if lists := not seeds.graded:
        seeds = replace(seeds, values=np.where(seeds.poles, seeds.poles, np.nan))
    framed = embeddings.contextual and (english or seeds.name in (RATINGS, TRAITS))
    if framed:
        seeds = in_sentences(seeds)
    vectors = embeddings(seeds.texts)
    found = known(vectors)
    # Any table lacks a few of the bundled seeds, and that is no news. Nor is an added neutral one.
    lost = ~found & (seeds.poles.any(axis=1) | (not framed or not lists))
    if lost.mean() > (0.1 if seeds.name in (RATINGS, TRAITS) else 0):
        missing = seeds.subset(lost).texts
        warn(
            f"{embeddings.name} has no vector for {len(missing):,} of the {len(found):,} seeds, "
            f"which are left out: {listing(missing, 20)}."
        )
    seeds, vectors = seeds.subset(found), vectors[found]
    if empty := _empty_pole(seeds):
        raise ScmError(
            f"The {empty} is empty: {seeds.name} has no seed for it that {embeddings.name} "
            "knows. Give seeds in the embeddings' language."
        )

    find = partial(ridge, lists=lists) if method == "ridge" else METHODS[method]

    def fit(rows: Array) -> Axes:
        return find(vectors[rows], seeds.values[rows], seeds.poles[rows])

    affirmed, negated = np.ones(len(vectors), np.bool_), None
    if framed:
        denied = negated_shares(negation_matcher(), seeds.texts) > 0.5
        if not any(_empty_pole(seeds.subset(rows)) for rows in (denied, ~denied)):
            affirmed, negated = ~denied, fit(denied)
    axes = fit(affirmed)
    return axes, negated, _scale(axes(vectors[affirmed]), seeds.subset(affirmed))


def _scale(places: Array, seeds: Seeds) -> float:
    def gaps(table: Array) -> Array:
        high, low = (np.mean(table, axis=0, where=seeds.poles == sign) for sign in (1, -1))
        return np.asarray(high - low)

    return float(np.mean(gaps(places) / gaps(seeds.values)))


def _empty_pole(seeds: Seeds) -> str | None:
    for axis, poles in zip(seeds.axes, seeds.poles.T, strict=True):
        for pole, sign in (("high", 1), ("low", -1)):
            if sign not in poles:
                return f"{pole} pole of {axis}"
    return None
