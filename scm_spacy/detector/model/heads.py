"""The detector's heads: their labels and targets, their decisions, and their scores.

A head is one classification task on the shared encoder. The names in `doc.cats` give its kind:

    binary        NAME and not_NAME    a softmax, with a threshold on NAME
    exclusive     HEAD=CLASS           a softmax, and the most probable class wins
    multilabel    HEAD:LABEL           a sigmoid and a threshold for each label

A target may be a share of votes. It is NaN where a text lacks the label, and then adds nothing to
the loss or the scores, so corpora with different labels can train one model.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn

Cats = Mapping[str, float]
Kind = Literal["binary", "exclusive", "multilabel"]
#: The head of labels that name none, as in data made for stock textcat.
_UNNAMED = "label"
#: Shares of votes are often rounded: 0.33 three times.
_ROUNDING = 0.021
DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class Head:
    name: str
    kind: Kind
    #: Keys of `doc.cats`, in the order of the head's logits. A binary head's positive is first.
    labels: tuple[str, ...]

    def targets(self, golds: Sequence[Cats]) -> Array:
        """The gold labels, of the shape (texts, labels), with NaN where one is missing."""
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

    @property
    def thresholded_labels(self) -> tuple[str, ...]:
        return {"binary": self.labels[:1], "exclusive": (), "multilabel": self.labels}[self.kind]

    def decide(self, probabilities: Array, thresholds: Mapping[str, float]) -> Array:
        """Whether each text gets each label. Both arrays have the shape (texts, labels)."""
        if self.kind == "exclusive":
            return np.eye(len(self.labels), dtype=bool)[probabilities.argmax(axis=1)]
        bounds = [thresholds.get(label, DEFAULT_THRESHOLD) for label in self.thresholded_labels]
        chosen = probabilities[:, : len(bounds)] >= np.array(bounds)
        return np.hstack([chosen, ~chosen]) if self.kind == "binary" else chosen

    def hard_labels(self, targets: Array) -> Array:
        """The majority of soft targets as 1 and 0, with NaN where they are missing or tied."""
        if self.kind == "multilabel":
            return np.where(np.isnan(targets) | np.isclose(targets, 0.5), np.nan, targets > 0.5)
        top = np.isclose(targets, targets.max(axis=1, keepdims=True))
        return np.where(top.sum(axis=1, keepdims=True) == 1, top, np.nan)

    def _refuse(self, wrong: Any, golds: Sequence[Cats], rule: str) -> None:
        if wrong.any():
            raise ScmError(
                f"The cats of the head {self.name!r} must {rule}, but a text has "
                f"{dict(golds[int(wrong.argmax())])}. Leave a label out where it is missing."
            )


def infer_heads(golds: Sequence[Cats], wanted: Sequence[str] | None = None) -> list[Head]:
    """The heads that the gold labels make, or the `wanted` ones of them, in order of name."""
    labels = {label for cats in golds for label in cats}
    groups: dict[tuple[str, Kind], list[str]] = {}
    unnamed = []
    for label in sorted(labels):
        named = re.match(r"([^=:]+)([=:])", label)
        if f"not_{label}" in labels:
            groups[label, "binary"] = [label, f"not_{label}"]
        elif is_negation(label, labels):
            continue
        elif named:
            kind: Kind = "exclusive" if named[2] == "=" else "multilabel"
            groups.setdefault((named[1], kind), []).append(label)
        else:
            unnamed.append(label)
    heads = [Head(name, kind, tuple(members)) for (name, kind), members in groups.items()]
    if unnamed:
        heads.append(_unnamed_head(unnamed, golds))
    names = [head.name for head in heads]
    twice = sorted({name for name in names if names.count(name) > 1})
    if twice:
        raise ScmError(f"The cats give {listing(twice)} as heads of two kinds. Rename one.")
    unknown = [name for name in wanted or () if name not in names]
    if unknown:
        raise ScmError(f"The training data has no head {listing(unknown)}, only {listing(names)}.")
    heads = [head for head in heads if not wanted or head.name in wanted]
    lone = [head.name for head in heads if head.kind == "exclusive" and len(head.labels) < 2]
    if lone:
        raise ScmError(f"The head {listing(lone)} has one class. It needs at least two.")
    return sorted(heads, key=lambda head: head.name)


def _unnamed_head(labels: list[str], golds: Sequence[Cats]) -> Head:
    if len(labels) == 1:
        return Head(labels[0], "binary", (labels[0], f"not_{labels[0]}"))
    given = ([cats[label] for label in labels if label in cats] for cats in golds)
    exclusive = all(abs(sum(values) - 1) <= _ROUNDING for values in given if values)
    return Head(_UNNAMED, "exclusive" if exclusive else "multilabel", tuple(labels))


def is_negation(label: str, labels: Collection[str]) -> bool:
    return label.startswith("not_") and label.removeprefix("not_") in labels


def labels_of(heads: Sequence[Head]) -> list[str]:
    """The labels of all the heads, in the order of the logits."""
    return [label for head in heads for label in head.labels]


def by_head(heads: Sequence[Head], columns: Array) -> list[Array]:
    """Split an array with a column for each label of each head."""
    return np.split(columns, np.cumsum([len(head.labels) for head in heads])[:-1], axis=1)


def log_softmax(logits: Array) -> Array:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def evaluate(
    heads: Sequence[Head],
    predictions: Sequence[Cats],
    golds: Sequence[Cats],
    thresholds: Mapping[str, float] | None,
    *,
    quiet: bool = False,
) -> tuple[dict[str, Any], dict[str, float]]:
    """Precision, recall and F1, and the thresholds used. With none given, they are tuned."""
    used, scores = dict(thresholds or {}), {}
    for head in heads:
        targets = head.targets(golds)
        rows = [[cats[label] for label in head.labels] for cats in predictions]
        probabilities = np.array(rows, float).reshape(targets.shape)
        if thresholds is None:
            used |= _tune_thresholds(head, probabilities, head.hard_labels(targets))
        result = _score_head(head, probabilities, targets, used, quiet)
        if result:
            scores[head.name] = result
    prefixes = tuple(f"{head.name}:" for head in heads if head.kind == "multilabel")
    given = {label for cats in golds for label in cats if label.startswith(prefixes)}
    unknown = sorted(given.difference(labels_of(heads)))
    if unknown:
        warn(f"The model was not trained on {listing(unknown)}, which its scores leave out.")
    unscored = [head.name for head in heads if head.name not in scores]
    if unscored:
        warn(f"The scored texts have no gold label for {listing(unscored)}, which has no score.")
    return _spacy_scores(scores), used


def _tune_thresholds(head: Head, probabilities: Array, gold: Array) -> dict[str, float]:
    """The thresholds that give the head its best macro-F1 on these texts."""
    tuned = {}
    for column, label in enumerate(head.thresholded_labels):
        known = ~np.isnan(gold[:, column])
        scores, truth = probabilities[known, column], gold[known, column] == 1
        if truth.any() and not truth.all():
            tuned[label] = _best_threshold(scores, truth, both_classes=head.kind == "binary")
    return tuned


def _best_threshold(scores: Array, truth: Array, *, both_classes: bool) -> float:
    """Try every midpoint between two scores. Of equally good ones, take the nearest to 0.5."""
    distinct = np.unique(scores)
    candidates = np.append((distinct[1:] + distinct[:-1]) / 2, DEFAULT_THRESHOLD)
    false_negatives = np.searchsorted(np.sort(scores[truth]), candidates)
    true_negatives = np.searchsorted(np.sort(scores[~truth]), candidates)
    true_positives = truth.sum() - false_negatives
    errors = false_negatives + (~truth).sum() - true_negatives
    f1 = 2 * true_positives / (2 * true_positives + errors)
    if both_classes:
        f1 += 2 * true_negatives / (2 * true_negatives + errors)
    best = candidates[f1 >= f1.max() - 1e-12]
    return float(best[abs(best - DEFAULT_THRESHOLD).argmin()])


def _score_head(
    head: Head, probabilities: Array, targets: Array, thresholds: Mapping[str, float], quiet: bool
) -> dict[str, Any] | None:
    """The `p`, `r` and `f` of each class, and their macro means. None if there is no gold label.

    As in scikit-learn, a ratio over nothing is 0, and a class that is neither in the gold labels
    nor predicted is left out of the macro mean.
    """
    gold = head.hard_labels(targets)
    known = ~np.isnan(gold)
    chosen, truth = head.decide(probabilities, thresholds) & known, gold == 1
    hits, predicted, support = (kind.sum(axis=0) for kind in (chosen & truth, chosen, truth))
    classes = {
        label: {
            "p": float(hits[i] / max(predicted[i], 1)),
            "r": float(hits[i] / max(support[i], 1)),
            "f": float(2 * hits[i] / (predicted[i] + support[i])),
            "support": int(support[i]),
        }
        for i, label in enumerate(head.labels)
        if predicted[i] + support[i]
    }
    if not classes:
        return None
    texts = int(known.any(axis=1).sum())
    ties = int((~known & ~np.isnan(targets)).any(axis=1).sum())
    constant = ((predicted == 0) | (predicted == known.sum(axis=0))).all()
    if constant and texts > 1 and not quiet:
        warn(
            f"The head {head.name!r} predicts one class for all {texts:,} texts. Train for "
            'longer, lower the learning rate, or set class_weights = "balanced".'
        )
    if ties and not quiet:
        warn(f"The scores of {head.name!r} leave out the tied gold labels of {ties:,} texts.")
    return {**_mean(list(classes.values())), "classes": classes, "texts": texts, "ties": ties}


def _spacy_scores(heads: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """The scores of the heads, under the names that `spacy train` and `spacy evaluate` show."""
    if not heads:
        # Not even a `cats_score` of None, which would hide that of an earlier categoriser.
        return {}
    rows: dict[str, Any] = {}
    for name, scores in heads.items():
        rows |= scores["classes"]
        rows[f"{name} (macro)"] = {key: scores[key] for key in ("p", "r", "f", "texts", "ties")}
    overall = _mean(list(heads.values()))
    return {
        "cats_score": overall["f"],
        "cats_score_desc": "macro F",
        **{f"cats_macro_{key}": value for key, value in overall.items()},
        **{f"{name}_macro_{key}": scores[key] for name, scores in heads.items() for key in "prf"},
        "cats_f_per_type": rows,
    }


def _mean(scores: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    return {key: float(np.mean([score[key] for score in scores])) for key in "prf"}
