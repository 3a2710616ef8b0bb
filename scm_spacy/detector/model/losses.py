"""What training minimises: the weighted sum of the heads' losses.

Each is the focal loss of Lin et al. (2017), which Chiril et al. (section 4.1) use against class
imbalance. For a text with the targets y, the probabilities p and the class weights w,

    loss = −Σ w · y · (1 − p)^γ · log p

which is cross-entropy where γ is 0. The loss and its gradient are NumPy functions of the logits.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.detector.model.heads import Cats, Head, by_head, labels_of, log_softmax
from scm_spacy.errors import ScmError, listing, warn


@dataclass(frozen=True)
class Objective:
    focal_gamma: float
    class_weights: str | Mapping[str, float] | None
    head_weights: Mapping[str, float]

    def __post_init__(self) -> None:
        if isinstance(self.class_weights, str) and self.class_weights != "balanced":
            raise ScmError('class_weights must be null, "balanced", or a weight for each label.')
        for value in (self.focal_gamma, *self.head_weights.values(), *self._by_label.values()):
            if not 0 <= value < math.inf:
                raise ScmError(f"focal_gamma and all weights must be 0 or more, not {value}.")
        untrained = [name for name, weight in self.head_weights.items() if not weight]
        if untrained:
            raise ScmError(
                f"With a weight of 0, the head {listing(untrained)} would predict at random. "
                "To leave it out, list the others in `heads`."
            )

    @property
    def _by_label(self) -> Mapping[str, float]:
        return self.class_weights if isinstance(self.class_weights, Mapping) else {}

    def fit(self, heads: Sequence[Head], golds: Sequence[Cats]) -> dict[str, list[float]]:
        """Check the settings against the training data, and give each head's class weights."""
        check_names("head_weights", self.head_weights, [head.name for head in heads])
        check_names("class_weights", self._by_label, labels_of(heads))
        weights = {}
        for head in heads:
            targets = head.targets(golds)
            unseen = np.array(head.labels)[np.nansum(targets, axis=0) == 0].tolist()
            if unseen:
                warn(f"The training data has no example of {listing(unseen)}.")
            weights[head.name] = class_weights(head, targets, self.class_weights).tolist()
        return weights

    def __call__(
        self,
        heads: Sequence[Head],
        weights: Mapping[str, list[float]],
        logits: Array,
        golds: Sequence[Cats],
    ) -> tuple[float, Array]:
        """The loss, and its gradient with respect to `logits`. `weights` come from `fit`."""
        total, gradients = 0.0, []
        for head, columns in zip(heads, by_head(heads, logits), strict=True):
            targets, by_class = head.targets(golds), np.array(weights[head.name])
            loss, gradient = head_loss(head, columns, targets, by_class, self.focal_gamma)
            head_weight = self.head_weights.get(head.name, 1.0)
            total += head_weight * loss
            gradients.append(head_weight * gradient)
        return total, np.hstack(gradients)


def focal_loss(logits: Array, targets: Array, weights: Array, gamma: float) -> tuple[float, Array]:
    """The loss summed over all rows, and its gradient. p is the softmax of the last axis."""
    log_p = log_softmax(logits.astype(float))
    p = np.exp(log_p)
    # This is 1 − p. It is kept above 0, since the gradient divides by it.
    rest = np.maximum(-np.expm1(log_p), 1e-30)
    scale = -weights * np.nan_to_num(targets) * rest**gamma
    d_log_p = scale * (1 - gamma * p * log_p / rest)
    return float((scale * log_p).sum()), d_log_p - p * d_log_p.sum(axis=-1, keepdims=True)


def head_loss(
    head: Head, logits: Array, targets: Array, weights: Array, gamma: float
) -> tuple[float, Array]:
    """The mean loss over texts, and over the labels of a multi-label head, and its gradient.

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


def check_names(setting: str, names: Iterable[str], known: Sequence[str]) -> None:
    """Refuse a setting that names a head or a label that the detector lacks."""
    unknown = [name for name in names if name not in known]
    if unknown:
        raise ScmError(
            f"{setting} names {listing(unknown)}, but the detector has only {listing(known, 30)}."
        )
