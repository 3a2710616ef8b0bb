"""Hold a projection against known places: `scm polar validate`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import regex
import xxhash
from scipy import stats

from scm_spacy.arrays import Array
from scm_spacy.embeddings.vectors import known
from scm_spacy.lexicon.model import normal_form
from scm_spacy.polar.projection.projector import (
    Projector,
)
from scm_spacy.polar.projection.seeds import Seeds
from scm_spacy.polar.quadrants import PLANE

_FOLDS = 5
_WORD = regex.compile(r"[\w'-]+")


def _by_fold(seeds: Seeds, test: Seeds) -> bool:
    return any(seeds.folds) and any(test.folds)


def _rounds(seeds: Seeds, test: Seeds, hold_out: bool) -> Iterator[tuple[Seeds, Array]]:
    """The seeds of each fold, and the rows of the test that they place."""
    if not hold_out and not _by_fold(seeds, test):
        yield seeds, np.arange(len(test.texts))
        return
    hashed = [str(xxhash.xxh3_64_intdigest(text.encode()) % _FOLDS) for text in test.texts]
    folds = np.array(test.folds if any(test.folds) else hashed)
    for fold in np.unique(folds):
        rows, part = np.flatnonzero(folds == fold), seeds
        if _by_fold(seeds, test):
            part = part.subset([own in (fold, "") for own in part.folds])
        if hold_out:
            texts = {normal_form(test.texts[row]) for row in rows}
            texts |= {word for text in texts for word in _WORD.findall(text)}
            part = part.subset([normal_form(text) not in texts for text in part.texts])
        yield part, rows


def _are_seeds(seeds: Seeds, test: Seeds) -> Array:
    by_fold = _by_fold(seeds, test)
    listed = {
        (normal_form(text), fold if by_fold else "")
        for text, fold in zip(seeds.texts, seeds.folds, strict=True)
    }
    pairs = zip(map(normal_form, test.texts), test.folds, strict=True)
    return np.array([not listed.isdisjoint([(text, ""), (text, fold)]) for text, fold in pairs])


def _records(
    test: Seeds, axes: list[str], places: Array, projector: Projector, is_seed: Array
) -> Iterator[dict[str, Any]]:
    found, columns = known(places), [test.axes.index(axis) for axis in axes]
    values, poles = test.values[:, columns], test.poles[:, columns]
    places = places[:, [projector.axes.index(axis) for axis in axes]]
    right = np.sign(places) == poles

    def record(name: str, rated: Array, classes: Array, correct: Array) -> dict[str, Any]:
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
        yield record(axis, rated, poles[:, i], right[:, i]) | _correlations(
            values[used, i], places[used, i]
        )
    if tuple(axes[:2]) == PLANE and (both := (poles[:, :2] != 0).all(axis=1)).any():
        yield record("quadrant", both, 3 * poles[:, 0] + poles[:, 1], right[:, :2].all(axis=1))


def _correlations(values: Array, places: Array) -> dict[str, float]:
    if len(values) < 3 or not np.ptp(values) or not np.ptp(places):
        return {"pearson": np.nan, "spearman": np.nan}
    return {
        "pearson": float(stats.pearsonr(values, places).statistic),
        "spearman": float(stats.spearmanr(values, places).statistic),
    }
