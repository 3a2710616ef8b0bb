"""Heads, as the names of `doc.cats` give them, and their targets.

From probabilities to labels, and the thresholds between them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing

Cats = Mapping[str, float]
Kind = Literal["binary", "exclusive", "multilabel"]

#: The head of labels that name none, as in data made for stock textcat.
UNNAMED = "label"
#: Shares of votes are often rounded: 0.33 three times.
_ROUNDING = 0.021


@dataclass(frozen=True)
class Head:
    name: str
    kind: Kind
    #: Keys of `doc.cats`, in the order of the head's logits. A binary head's positive is first.
    labels: tuple[str, ...]

    def targets(self, golds: Sequence[Cats]) -> Array:
        """Shape (texts, labels), with NaN where a label is missing."""
        rows = [[cats.get(label, np.nan) for label in self.labels] for cats in golds]
        targets = np.array(rows, float).reshape(len(golds), len(self.labels))
        self._refuse(((targets < 0) | (targets > 1)).any(axis=1), golds, "be from 0 to 1")
        if self.kind == "multilabel":
            return targets
        if self.kind == "binary":
            targets = np.where(np.isnan(targets), 1 - targets[:, ::-1], targets)
        labelled = ~np.isnan(targets).all(axis=1)
        totals = np.nansum(targets, axis=1)
        rule = f"sum to 1 over the classes that it was trained on ({listing(self.labels)})"
        self._refuse(labelled & (abs(totals - 1) > _ROUNDING), golds, rule)
        targets[labelled] = np.nan_to_num(targets[labelled]) / totals[labelled, None]
        return targets

    def probabilities(self, logits: Array) -> Array:
        if self.kind == "multilabel":
            return np.exp(-np.logaddexp(0, -logits))
        return np.exp(log_softmax(logits))

    def _refuse(self, wrong: Any, golds: Sequence[Cats], rule: str) -> None:
        if wrong.any():
            raise ScmError(
                f"The cats of the head {self.name!r} must {rule}, but a text has "
                f"{dict(golds[int(wrong.argmax())])}. Leave a label out where it is missing."
            )


def log_softmax(logits: Array) -> Array:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def by_head(heads: Sequence[Head], columns: Array) -> list[Array]:
    """Split an array with a column for each label of each head."""
    return np.split(columns, np.cumsum([len(head.labels) for head in heads])[:-1], axis=1)


def infer_heads(golds: Sequence[Cats], wanted: Sequence[str] | None = None) -> list[Head]:
    """`NAME` with `not_NAME` is binary, `HEAD=CLASS` exclusive, and `HEAD:LABEL` multi-label."""
    labels = {label for cats in golds for label in cats}
    groups: dict[tuple[str, Kind], list[str]] = {}
    unnamed = []
    for label in sorted(labels):
        if f"not_{label}" in labels:
            groups[label, "binary"] = [label, f"not_{label}"]
        elif label.startswith("not_") and label[4:] in labels:
            continue
        elif match := re.match(r"([^=:]+)([=:])", label):
            kind: Kind = "exclusive" if match[2] == "=" else "multilabel"
            groups.setdefault((match[1], kind), []).append(label)
        else:
            unnamed.append(label)
    heads = [Head(name, kind, tuple(own)) for (name, kind), own in groups.items()]
    if unnamed:
        heads.append(_unnamed_head(unnamed, golds))
    names = [head.name for head in heads]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise ScmError(f"The cats give {listing(twice)} as heads of two kinds. Rename one.")
    if unknown := [name for name in wanted or () if name not in names]:
        raise ScmError(f"The training data has no head {listing(unknown)}, only {listing(names)}.")
    heads = [head for head in heads if not wanted or head.name in wanted]
    if lone := [head.name for head in heads if head.kind == "exclusive" and len(head.labels) < 2]:
        raise ScmError(f"The head {listing(lone)} has one class. It needs at least two.")
    return sorted(heads, key=lambda head: head.name)


def _unnamed_head(labels: list[str], golds: Sequence[Cats]) -> Head:
    if len(labels) == 1:
        return Head(labels[0], "binary", (labels[0], f"not_{labels[0]}"))
    given = ([cats[label] for label in labels if label in cats] for cats in golds)
    exclusive = all(abs(sum(values) - 1) <= _ROUNDING for values in given if values)
    return Head(UNNAMED, "exclusive" if exclusive else "multilabel", tuple(labels))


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
