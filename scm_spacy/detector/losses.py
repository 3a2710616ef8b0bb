"""The loss of each head and its gradient, as plain functions of the logits."""

from collections.abc import Mapping

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.detector.heads import Head, log_softmax


def focal_loss(logits: Array, targets: Array, weights: Array, gamma: float) -> tuple[float, Array]:
    """The sum of −w·y·(1 − p)^γ·log p, where p is the softmax of the last axis, and its gradient.

    This is the focal loss of Lin et al. (2017), and cross-entropy where γ is 0. The targets y may
    be soft. A NaN target adds nothing to either result.
    """
    log_p = log_softmax(logits.astype(float))
    p = np.exp(log_p)
    # Kept above 0, since it is raised to γ − 1.
    rest = np.maximum(-np.expm1(log_p), 1e-30)
    scale = -weights * np.nan_to_num(targets) * rest**gamma
    d_log_p = scale * (1 - gamma * p * log_p / rest)
    return float((scale * log_p).sum()), d_log_p - p * d_log_p.sum(axis=-1, keepdims=True)


def head_loss(
    head: Head, logits: Array, targets: Array, weights: Array, gamma: float
) -> tuple[float, Array]:
    """The mean over texts, and over the labels of a multi-label head, and its gradient.

    `logits` and `targets` have the shape (texts, labels); `weights` come from `class_weights`.
    """
    if head.kind != "multilabel":
        loss, gradient = focal_loss(logits, targets, weights, gamma)
        return loss / len(logits), gradient / len(logits)
    # The sigmoid of z is the softmax of (z, 0).
    pairs = np.stack([logits, np.zeros_like(logits)], axis=-1)
    loss, gradient = focal_loss(pairs, _yes_and_no(targets), weights, gamma)
    return loss / logits.size, gradient[..., 0] / logits.size


def class_weights(head: Head, targets: Array, setting: str | Mapping[str, float] | None) -> Array:
    """A weight for each class; in a multi-label head, for the yes and the no of each label.

    "balanced" gives texts / (classes × texts of the class), and 1 to a class with no text.
    """
    multilabel = head.kind == "multilabel"
    if isinstance(setting, str):
        counts = np.nansum(_yes_and_no(targets) if multilabel else targets, axis=0)
        even = counts.mean(axis=-1, keepdims=True)
        return np.divide(even, counts, out=np.ones_like(counts), where=counts > 0)
    weights = np.array([(setting or {}).get(label, 1.0) for label in head.labels], float)
    return np.stack([weights, np.ones_like(weights)], axis=-1) if multilabel else weights


def _yes_and_no(targets: Array) -> Array:
    return np.stack([targets, 1 - targets], axis=-1)
