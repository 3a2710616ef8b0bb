"""Heads, as the names of `doc.cats` give them, and their targets."""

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
