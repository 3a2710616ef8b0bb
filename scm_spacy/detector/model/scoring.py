"""Precision, recall and F1 of each class and each head."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.detector.model.heads import Cats, Head, decide, majority, tune_thresholds
from scm_spacy.errors import listing, warn


def evaluate(
    heads: Sequence[Head],
    predictions: Sequence[Cats],
    golds: Sequence[Cats],
    thresholds: Mapping[str, float] | None,
    *,
    quiet: bool = False,
) -> tuple[dict[str, Any], dict[str, float]]:
    """The scores, and the thresholds behind them. With none given, they are tuned on `golds`."""
    used, scores = dict(thresholds or {}), {}
    for head in heads:
        targets = head.targets(golds)
        rows = [[cats[label] for label in head.labels] for cats in predictions]
        probabilities = np.array(rows, float).reshape(targets.shape)
        if thresholds is None:
            used |= tune_thresholds(head, probabilities, targets)
        if own := _score_head(head, probabilities, targets, used):
            scores[head.name] = own
            if not quiet:
                _warn_of_doubts(head.name, own)
    prefixes = tuple(f"{head.name}:" for head in heads if head.kind == "multilabel")
    given = {label for cats in golds for label in cats if label.startswith(prefixes)}
    if unknown := sorted(given.difference(*(head.labels for head in heads))):
        warn(f"The model was not trained on {listing(unknown)}, which its scores leave out.")
    if unscored := [head.name for head in heads if head.name not in scores]:
        warn(f"The scored texts have no gold label for {listing(unscored)}, which has no score.")
    return _spacy_scores(scores), used


def _score_head(
    head: Head, probabilities: Array, targets: Array, thresholds: Mapping[str, float]
) -> dict[str, Any] | None:
    """Macro `p`, `r` and `f`, the same for each of its `classes`, and counts. None with no gold.

    As in scikit-learn, a ratio over nothing is 0, and a class that is neither in the gold labels
    nor predicted is left out of the macro mean.
    """
    gold = majority(head, targets)
    known = ~np.isnan(gold)
    chosen, truth = decide(head, probabilities, thresholds) & known, gold == 1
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
    always = (predicted == 0) | (predicted == known.sum(axis=0))
    return {
        **_mean(list(classes.values())),
        "classes": classes,
        "texts": texts,
        "ties": int((~known & ~np.isnan(targets)).any(axis=1).sum()),
        "constant": bool(texts > 1 and always.all()),
    }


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


def _warn_of_doubts(name: str, scores: Mapping[str, Any]) -> None:
    if scores["constant"]:
        warn(
            f"The head {name!r} predicts one class for all {scores['texts']:,} texts. Train "
            'for longer, lower the learning rate, or set class_weights = "balanced".'
        )
    if scores["ties"]:
        warn(f"The scores of {name!r} leave out the tied gold labels of {scores['ties']:,} texts.")


def _mean(scores: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    return {key: float(np.mean([own[key] for own in scores])) for key in "prf"}
