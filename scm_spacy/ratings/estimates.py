"""Each coefficient of agreement with its bootstrap interval, or the reason that it has none."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from scm_spacy.arrays import Array
from scm_spacy.ratings.coefficients import cohen_kappa, many_raters, resampled

_STATISTICS = ["observed_agreement", "cohen_kappa", "fleiss_kappa"]
_STATISTICS += ["alpha_nominal", "alpha_ordinal", "alpha_interval"]
ESTIMATE = ["value", "ci_low", "ci_high"]
#: The number of pairs grows with the square of this.
MOST_PAIRED_RATERS = 30
_FEWEST_FOR_INTERVAL = 10
_NO_VARIANCE = "no variance: only one label occurs"

Record = dict[str, Any]


def _undefined(reason: str) -> Record:
    return dict.fromkeys(ESTIMATE, np.nan) | {"reason": reason}


def _estimate(value: float, draws: Array, items: int) -> Record:
    """A 95% percentile interval, over resamples of the items."""
    if np.isnan(value):
        return _undefined(_NO_VARIANCE)
    if items < _FEWEST_FOR_INTERVAL:
        problem = f"fewer than {_FEWEST_FOR_INTERVAL} items"
    elif np.isnan(draws).mean() > 0.025:
        problem = "a label is so rare that many resamples lack it"
    elif np.nanmax(draws) - np.nanmin(draws) < 1e-12:
        problem = "every resample gives the same value"
    else:
        low, high = np.nanquantile(draws, [0.025, 0.975])
        return {"value": value, "ci_low": low, "ci_high": high, "reason": None}
    return _undefined(f"no interval: {problem}") | {"value": value}


def coefficients(
    rows: pd.DataFrame, pairs: list[Record], resamples: int, seed: int
) -> list[Record]:
    """A record for each statistic of one dimension's labels."""
    sizes = rows.groupby("item")["item"].transform("size")
    shared = rows[sizes >= 2]
    items = shared["item"].nunique()
    if items < 2:
        reason = "only one item has two labels" if items else "one rater: no item has two labels"
        found = dict.fromkeys(_STATISTICS, _undefined(reason))
    else:
        found = dict.fromkeys(_STATISTICS, _undefined("the labels are not numbers: see --recode"))
        found |= _many_raters(shared, resamples, seed) | {"cohen_kappa": _cohen(shared, pairs)}
    counts = {
        "items_used": items,
        "items_left_out": int((sizes < 2).sum()),
        "raters": shared.loc[shared["rater"] != "", "rater"].nunique() or None,
        "labels": len(shared),
    }
    return [{"statistic": name} | found[name] | counts for name in _STATISTICS]


def _many_raters(rows: pd.DataFrame, resamples: int, seed: int) -> dict[str, Record]:
    ordered = rows["value"].notna().all()
    codes, labels = pd.factorize(rows["value" if ordered else "label"], sort=True)
    values = np.asarray(labels, float) if ordered else None
    # Items with the same votes are one row with a weight.
    votes_of: dict[str, list[int]] = {}
    for item, code in zip(rows["item"].tolist(), codes.tolist(), strict=True):
        votes_of.setdefault(item, []).append(code)
    patterns = sorted(Counter(tuple(sorted(votes)) for votes in votes_of.values()).items())
    cells = np.array([(row, code) for row, (votes, _) in enumerate(patterns) for code in votes])
    votes = sparse.csr_array((np.ones(len(cells)), (cells[:, 0], cells[:, 1])))
    counts = np.array([count for _, count in patterns])
    batches = resampled(counts, resamples, seed, len(labels))
    draws = [many_raters(votes, weights, values) for weights in batches]
    return {
        name: _estimate(value[0], np.concatenate([d[name] for d in draws]), len(votes_of))
        for name, value in many_raters(votes, counts[None].astype(float), values).items()
    }


def _cohen(rows: pd.DataFrame, pairs: list[Record]) -> Record:
    raters = set(rows["rater"].unique())
    if "" in raters:
        return _undefined("it needs rater ids")
    if len(raters) > 2:
        where = "see the pairs" if pairs else "use Fleiss' kappa or alpha"
        return _undefined(f"it is for two raters: {where}")
    return {name: pairs[0][name] for name in (*ESTIMATE, "reason")}


def rater_pairs(rows: pd.DataFrame, resamples: int, seed: int) -> list[Record]:
    """Cohen's kappa for each two raters, on the items that both labelled."""
    named = rows[rows["rater"] != ""]
    named = named[named.duplicated("item", keep=False)]
    who, raters = pd.factorize(named["rater"], sort=True)
    if not 2 <= len(raters) <= MOST_PAIRED_RATERS:
        return []
    what, items = pd.factorize(named["item"])
    grid = np.full((len(raters), len(items)), -1)
    grid[who, what] = pd.factorize(named["label"], sort=True)[0]
    records = []
    for first, second in combinations(range(len(raters)), 2):
        both = grid[[first, second]].T
        both = both[(both >= 0).all(axis=1)]
        if len(both) < 2:
            continue
        cells, counts = np.unique(both, axis=0, return_counts=True)
        draws = np.concatenate([cohen_kappa(cells, w) for w in resampled(counts, resamples, seed)])
        records.append(
            {"rater": raters[first], "versus": raters[second], "items_used": len(both)}
            | {"observed_agreement": np.mean(both[:, 0] == both[:, 1])}
            | _estimate(cohen_kappa(cells, counts[None])[0], draws, len(both))
        )
    return records
