"""Embed the seeds, check them, and find the axes."""

from dataclasses import replace
from functools import partial

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.embeddings.base import Embeddings, known
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.polar.axes import METHODS, Axes, ridge
from scm_spacy.polar.bundled import RATINGS, TRAITS
from scm_spacy.polar.denials import denial_matcher, denied_shares
from scm_spacy.polar.frames import in_sentences
from scm_spacy.polar.seeds import Seeds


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
        denied = denied_shares(denial_matcher(), seeds.texts) > 0.5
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
