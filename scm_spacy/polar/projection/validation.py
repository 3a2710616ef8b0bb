"""Test a projection on texts whose values are known (section 4.1).

As in the paper, a text is right if its coordinate has the sign of its pole, and texts that are
seeds are left out of the test. They can be held out instead: the axes are then fitted once for each
fold of the test, without the seeds that occur in that fold.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import regex
import xxhash
from scipy import stats

from scm_spacy.arrays import Array
from scm_spacy.embeddings.sources import CachedEmbeddings, EmbeddingsInput, load_embeddings
from scm_spacy.embeddings.vectors import HOW_TO_GET_VECTORS, known
from scm_spacy.errors import ScmError, listing
from scm_spacy.lexicon.model import normal_form
from scm_spacy.polar.projection.projector import (
    Projector,
    default_seeds,
    is_bundled_table,
    language_of,
    load_projector,
)
from scm_spacy.polar.projection.seeds import Seeds, SeedsInput, load_seeds
from scm_spacy.polar.quadrants import PLANE

_FOLDS = 5
_WORD = regex.compile(r"[\w'-]+")


def validate(
    test: Seeds,
    embeddings: EmbeddingsInput | None,
    seeds: SeedsInput | None,
    method: str | None,
    hold_out: bool,
    **negation: Any,
) -> tuple[pd.DataFrame, Projector]:
    """The table of `scm_spacy.polar_validate`, and the projector of the last fold."""
    if embeddings is None or is_bundled_table(embeddings):
        if hold_out:
            raise ScmError(f"--hold-out needs --embeddings to refit the axes. {HOW_TO_GET_VECTORS}")
        projector = load_projector(embeddings, seeds, method, **negation)
        training = load_seeds(projector.seeds)
        folds = iter([(projector, np.arange(len(test.texts)))])
    else:
        source = CachedEmbeddings(load_embeddings(embeddings))
        if seeds is None:
            seeds = default_seeds(source, method, language_of(source))
        training = load_seeds(seeds)
        folds = (
            (load_projector(source, part, method, **negation), rows)
            for part, rows in _folds(training, test, hold_out)
        )
    axes = [axis for axis in test.axes if axis in training.axes]
    if not axes:
        raise ScmError(
            f"{test.name} rates {listing(test.axes)}, but the axes are {listing(training.axes)}."
        )
    coordinates = np.full((len(test.texts), len(training.axes)), np.nan)
    for projector, rows in folds:
        coordinates[rows] = projector.project([test.texts[row] for row in rows])
    coordinates = coordinates[:, [projector.axes.index(axis) for axis in axes]]
    is_seed = np.zeros(len(test.texts), bool) if hold_out else _are_seeds(training, test)
    return pd.DataFrame(_accuracy(test, axes, coordinates, is_seed)), projector


def _both_have_folds(seeds: Seeds, test: Seeds) -> bool:
    return any(seeds.folds) and any(test.folds)


def _folds(seeds: Seeds, test: Seeds, hold_out: bool) -> Iterator[tuple[Seeds, Array]]:
    """For each fold, the seeds to fit the axes to, and the rows of the test to project."""
    if not hold_out and not _both_have_folds(seeds, test):
        yield seeds, np.arange(len(test.texts))
        return
    hashed = [str(xxhash.xxh3_64_intdigest(text.encode()) % _FOLDS) for text in test.texts]
    folds = np.array(test.folds if any(test.folds) else hashed)
    for fold in np.unique(folds):
        rows, kept = np.flatnonzero(folds == fold), seeds
        if _both_have_folds(seeds, test):
            kept = kept.subset([own in (fold, "") for own in kept.folds])
        if hold_out:
            texts = {normal_form(test.texts[row]) for row in rows}
            texts |= {word for text in texts for word in _WORD.findall(text)}
            kept = kept.subset([normal_form(text) not in texts for text in kept.texts])
        yield kept, rows


def _are_seeds(seeds: Seeds, test: Seeds) -> Array:
    """Which texts of the test are among the seeds of their own fold."""
    by_fold = _both_have_folds(seeds, test)
    listed = {
        (normal_form(text), fold if by_fold else "")
        for text, fold in zip(seeds.texts, seeds.folds, strict=True)
    }
    pairs = zip(map(normal_form, test.texts), test.folds, strict=True)
    return np.array([(text, "") in listed or (text, fold) in listed for text, fold in pairs])


def _accuracy(
    test: Seeds, axes: list[str], coordinates: Array, is_seed: Array
) -> Iterator[dict[str, Any]]:
    """A row for each axis, and one for the quadrant if some texts are at a pole of both axes."""
    found, columns = known(coordinates), [test.axes.index(axis) for axis in axes]
    values, poles = test.values[:, columns], test.poles[:, columns]
    right_sign = np.sign(coordinates) == poles

    def row(name: str, rated: Array, classes: Array, correct: Array) -> dict[str, Any]:
        tested = rated & found & ~is_seed & (classes != 0)
        recalls = [correct[tested & (classes == one)].mean() for one in np.unique(classes[tested])]
        return {
            "dimension": name,
            "texts": int(rated.sum()),
            "coverage": found[rated].mean(),
            "seeds_left_out": int((rated & is_seed).sum()),
            "tested": int(tested.sum()),
            "accuracy": correct[tested].mean() if recalls else np.nan,
            "balanced_accuracy": np.mean(recalls) if len(recalls) > 1 else np.nan,
        }

    for i, axis in enumerate(axes):
        rated = ~np.isnan(values[:, i])
        used = rated & found & ~is_seed
        correlations = _correlations(values[used, i], coordinates[used, i])
        yield row(axis, rated, poles[:, i], right_sign[:, i]) | correlations
    in_quadrant = (poles[:, :2] != 0).all(axis=1)
    if tuple(axes[:2]) == PLANE and in_quadrant.any():
        classes = 3 * poles[:, 0] + poles[:, 1]  # Each quadrant has a number, and none has 0.
        yield row("quadrant", in_quadrant, classes, right_sign[:, :2].all(axis=1))


def _correlations(values: Array, coordinates: Array) -> dict[str, float]:
    if len(values) < 3 or not np.ptp(values) or not np.ptp(coordinates):
        return {"pearson": np.nan, "spearman": np.nan}
    return {
        "pearson": float(stats.pearsonr(values, coordinates).statistic),
        "spearman": float(stats.spearmanr(values, coordinates).statistic),
    }
