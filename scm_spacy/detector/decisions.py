"""From probabilities to labels, and the thresholds between them."""

from collections.abc import Mapping

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.detector.heads import Head

DEFAULT_THRESHOLD = 0.5


def thresholded_labels(head: Head) -> tuple[str, ...]:
    return {"binary": head.labels[:1], "exclusive": (), "multilabel": head.labels}[head.kind]


def decide(head: Head, probabilities: Array, thresholds: Mapping[str, float]) -> Array:
    """Whether each text gets each label. Both arrays have the shape (texts, labels)."""
    if head.kind == "exclusive":
        return np.eye(len(head.labels), dtype=bool)[probabilities.argmax(axis=1)]
    bounds = [thresholds.get(label, DEFAULT_THRESHOLD) for label in thresholded_labels(head)]
    chosen = probabilities[:, : len(bounds)] >= np.array(bounds)
    return np.hstack([chosen, ~chosen]) if head.kind == "binary" else chosen


def majority(head: Head, targets: Array) -> Array:
    """Soft targets as 1 and 0, with NaN where they are missing or tied."""
    if head.kind == "multilabel":
        unknown = np.isnan(targets) | np.isclose(targets, 0.5)
        return np.where(unknown, np.nan, targets > 0.5)
    top = np.isclose(targets, targets.max(axis=1, keepdims=True))
    return np.where(top.sum(axis=1, keepdims=True) == 1, top, np.nan)


def tune_thresholds(head: Head, probabilities: Array, targets: Array) -> dict[str, float]:
    """The thresholds that give the head its best macro-F1 on these texts."""
    gold, tuned = majority(head, targets), {}
    for column, label in enumerate(thresholded_labels(head)):
        known = ~np.isnan(gold[:, column])
        scores, truth = probabilities[known, column], gold[known, column] == 1
        if truth.any() and not truth.all():
            tuned[label] = _best_threshold(scores, truth, both_classes=head.kind == "binary")
    return tuned


def _best_threshold(scores: Array, truth: Array, *, both_classes: bool) -> float:
    distinct = np.unique(scores)
    bounds = np.append((distinct[1:] + distinct[:-1]) / 2, DEFAULT_THRESHOLD)
    missed = np.searchsorted(np.sort(scores[truth]), bounds)
    rejected = np.searchsorted(np.sort(scores[~truth]), bounds)
    found, errors = truth.sum() - missed, missed + (~truth).sum() - rejected
    quality = 2 * found / (2 * found + errors)
    if both_classes:
        quality += 2 * rejected / (2 * rejected + errors)
    best = bounds[quality >= quality.max() - 1e-12]
    return float(best[abs(best - DEFAULT_THRESHOLD).argmin()])
