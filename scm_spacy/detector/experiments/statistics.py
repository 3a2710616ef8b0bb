"""Compare variants over seeds, as Pastells et al. (section 4) do.

- Precision, recall and F1 have their medians and quartiles, and Welch's t-test against the
  baseline, as in Figures 1 and 2.
- Texts that change with over 65% of the seeds are counted, as in Tables 3 and 4.
- Beyond the paper, McNemar's test compares the majority votes, and p-values are adjusted.

Predictions are class numbers, of the shape (seeds, texts). The first variant is the baseline.
"""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from scm_spacy.arrays import Array
from scm_spacy.stats.corrections import with_adjusted_p

METRICS = ("precision", "recall", "f1")
MACRO = "(macro)"
#: A prediction is consistent if more than this share of the seeds make it.
_AGREEMENT = 0.65
Predictions = Mapping[str, Array]
#: The cells of a confusion matrix: whether the model says yes, and whether the gold label does.
_CATEGORIES = (("TP", True, True), ("TN", False, False), ("FP", True, False), ("FN", False, True))


def score_runs(predictions: Predictions, gold: Array, classes: Sequence[str]) -> pd.DataFrame:
    """A row per variant, seed and class.

    A ratio over nothing is 0. A class with no gold text has no row, so that every run's macro
    mean is over the same classes.
    """
    rows = []
    for variant, runs in predictions.items():
        for seed, run in enumerate(runs):
            by_class: dict[str, tuple[float, ...]] = {}
            for number in np.unique(gold).tolist():
                chosen, true = run == number, gold == number
                hits, predicted, support = (chosen & true).sum(), chosen.sum(), true.sum()
                ratios = hits / max(predicted, 1), hits / support, 2 * hits / (predicted + support)
                by_class[classes[number]] = (*ratios, support)
            by_class[MACRO] = (*np.mean(list(by_class.values()), axis=0)[:3], len(gold))
            rows += [(variant, seed, name, *values) for name, values in by_class.items()]
    return pd.DataFrame(rows, columns=["variant", "seed", "label", *METRICS, "texts"])


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """A row per variant, class and metric: its quartiles, and Welch's test against the baseline."""
    baseline, rows = scores[scores["variant"] == scores["variant"].iloc[0]], []
    for (variant, name), runs in scores.groupby(["variant", "label"], sort=False):
        for metric in METRICS:
            ours = runs[metric].to_numpy()
            theirs = baseline.loc[baseline["label"] == name, metric].to_numpy()
            test = (np.nan,) * 5 if variant == scores["variant"].iloc[0] else _welch(ours, theirs)
            quartiles = np.percentile(ours, [50, 25, 75])
            rows.append((variant, name, metric, *quartiles, ours.mean(), *test))
    columns = ["variant", "label", "metric", "median", "q1", "q3", "mean"]
    table = pd.DataFrame(rows, columns=[*columns, "difference", "ci_low", "ci_high", "t", "p"])
    return with_adjusted_p(table)


def _welch(ours: Array, theirs: Array) -> tuple[float, ...]:
    difference = ours.mean() - theirs.mean()
    if not (np.ptp(ours) or np.ptp(theirs)):
        return difference, np.nan, np.nan, np.nan, np.nan
    with warnings.catch_warnings():
        # SciPy doubts the variance of a side whose values are all equal.
        warnings.simplefilter("ignore", RuntimeWarning)
        test = stats.ttest_ind(ours, theirs, equal_var=False)
    return difference, *test.confidence_interval(), test.statistic, test.pvalue


def mcnemar(predictions: Predictions, gold: Array) -> pd.DataFrame:
    """The exact test of each variant's majority votes against the baseline's.

    A text on which either vote is tied is left out, and counted.
    """
    (_, baseline), *others = ((name, _majority(runs)) for name, runs in predictions.items())
    rows = []
    for variant, votes in others:
        decided = (votes >= 0) & (baseline >= 0)
        gained = int((decided & (votes == gold) & (baseline != gold)).sum())
        lost = int((decided & (votes != gold) & (baseline == gold)).sum())
        p = stats.binomtest(gained, gained + lost).pvalue if gained + lost else 1.0
        rows.append((variant, int(decided.sum()), int((~decided).sum()), gained, lost, p))
    columns = ["variant", "texts", "ties", "only_variant_right", "only_baseline_right", "p"]
    return with_adjusted_p(pd.DataFrame(rows, columns=columns))


def _majority(runs: Array) -> Array:
    """The class that most seeds give each text, or −1 for a tie."""
    votes = np.stack([(runs == number).sum(axis=0) for number in range(runs.max() + 1)])
    return np.where((votes == votes.max(axis=0)).sum(axis=0) == 1, votes.argmax(axis=0), -1)


def changes(
    predictions: Predictions, gold: Array, positives: Mapping[int, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The counts of texts that change, with each of `positives` against the rest, and those texts.

    A text changes to TP if the baseline consistently misses it and the variant consistently finds
    it, and so on. `baseline` counts the texts that the baseline consistently has in that category.
    """
    (_, baseline), *others = predictions.items()
    counts, texts = [], []
    for variant, runs in others:
        for number, name in positives.items():
            for category, predicted, true in _CATEGORIES:
                fits = (gold == number) == true
                before, after = (baseline == number) == predicted, (runs == number) == predicted
                docs = np.flatnonzero(fits & _consistent(~before) & _consistent(after)).tolist()
                had = int((fits & _consistent(before)).sum())
                share = len(docs) / had if had else np.nan
                counts.append((variant, name, category, had, len(docs), share))
                texts += [(variant, name, category, doc) for doc in docs]
    keys = ["variant", "label", "category"]
    return (
        pd.DataFrame(counts, columns=[*keys, "baseline", "changed", "share"]),
        pd.DataFrame(texts, columns=[*keys, "doc"]),
    )


def _consistent(by_seed: Array) -> Array:
    return by_seed.mean(axis=0) > _AGREEMENT
