"""What training minimises: the weighted sum of the heads' losses."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.detector.heads import Cats, Head, by_head
from scm_spacy.detector.losses import class_weights, head_loss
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
        if untrained := [name for name, weight in self.head_weights.items() if not weight]:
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
        check_names("class_weights", self._by_label, [x for head in heads for x in head.labels])
        weights = {}
        for head in heads:
            targets = head.targets(golds)
            if unseen := np.array(head.labels)[np.nansum(targets, axis=0) == 0].tolist():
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
        for head, own in zip(heads, by_head(heads, logits), strict=True):
            given = head.targets(golds), np.array(weights[head.name]), self.focal_gamma
            loss, gradient = head_loss(head, own, *given)
            share = self.head_weights.get(head.name, 1.0)
            total += share * loss
            gradients.append(share * gradient)
        return total, np.hstack(gradients)


def check_names(setting: str, names: Iterable[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ScmError(
            f"{setting} names {listing(unknown)}, but the detector has only {listing(known, 30)}."
        )
