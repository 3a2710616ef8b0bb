"""Agreement between annotators, and the corpus that their labels make (StereoHoax, 4.2 and 5).

Section 4.2 reports kappa, and settles each item's label by majority. Here each coefficient has a
95% percentile interval, from a bootstrap over the items. Section 5 counts the majority labels, and
crosses those of each two dimensions in a table of n items, with r rows and c columns:

    Cramér's V = √(χ² / n / (min(r, c) − 1))

where χ² is Pearson's, with no continuity correction.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.ratings.answers import MOST_LABELS, Answers, count_raters, mapped
from scm_spacy.ratings.labels import says_no, scheme_levels
from scm_spacy.stats.agreement import bootstrap_weights, cohen_kappa, pooled_coefficients
from scm_spacy.stats.corrections import with_adjusted_p

_Record = dict[str, Any]
_STATISTICS = ["observed_agreement", "cohen_kappa", "fleiss_kappa"]
_STATISTICS += ["alpha_nominal", "alpha_ordinal", "alpha_interval"]
_ESTIMATE = ["value", "ci_low", "ci_high"]
# The number of pairs grows with the square of the number of raters.
_MOST_PAIRED_RATERS = 30
_FEWEST_FOR_INTERVAL = 10
_FEWEST_EXPECTED = 5


def agreement_tables(
    answers: Answers, resamples: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The coefficients of each dimension, and Cohen's kappa for each two of its raters."""
    coefficients, pairs = [], []
    for dimension, rows in answers.by_dimension(answers.counted).items():
        kappas = _pairwise_kappas(rows, resamples, seed)
        records = _coefficients(rows, kappas, resamples, seed)
        pairs += [{"dimension": dimension, **record} for record in kappas]
        coefficients += [{"dimension": dimension, **record} for record in records]
    counts = ["items_used", "items_left_out", "raters", "labels"]
    columns = ["dimension", "statistic", *_ESTIMATE, *counts, "reason"]
    table = pd.DataFrame(coefficients, columns=columns).astype({"raters": "Int64"})
    pair = ["dimension", "rater", "versus", "items_used", "observed_agreement"]
    pair_table = pd.DataFrame(pairs, columns=[*pair, *_ESTIMATE, "reason"])
    return table, pair_table.rename(columns={"value": "cohen_kappa"})


def interval_alpha(rows: pd.DataFrame, resamples: int) -> list[float]:
    """Krippendorff's interval alpha and its bounds, from rows that have an `item` and a `value`."""
    alpha = _pooled(rows[rows.duplicated("item", keep=False)], resamples, 0)["alpha_interval"]
    return [alpha.get(name, np.nan) for name in _ESTIMATE]


def _coefficients(
    rows: pd.DataFrame, kappas: list[_Record], resamples: int, seed: int
) -> list[_Record]:
    """A record for each statistic of one dimension, on the items that have two labels or more."""
    shared = rows[rows.duplicated("item", keep=False)]
    items = shared["item"].nunique()
    if items < 2:
        reason = "only one item has two labels" if items else "one rater: no item has two labels"
        results = dict.fromkeys(_STATISTICS, _undefined(reason))
    else:
        results = dict.fromkeys(_STATISTICS, _undefined("the labels are not numbers: see --recode"))
        results |= _pooled(shared, resamples, seed) | {"cohen_kappa": _only_kappa(shared, kappas)}
    counts = {
        "items_used": items,
        "items_left_out": len(rows) - len(shared),
        "raters": count_raters(shared),
        "labels": len(shared),
    }
    return [{"statistic": name, **results[name], **counts} for name in _STATISTICS]


def _pooled(rows: pd.DataFrame, resamples: int, seed: int) -> dict[str, _Record]:
    numeric = rows["value"].notna().all()
    codes, labels = pd.factorize(rows["value" if numeric else "label"], sort=True)
    values = np.asarray(labels, float) if numeric else None
    by_item = defaultdict(list)
    for item, code in zip(rows["item"].tolist(), codes.tolist(), strict=True):
        by_item[item].append(code)
    # Items with the same pattern of votes share one row, whose weight is their number.
    patterns = sorted(Counter(tuple(sorted(votes)) for votes in by_item.values()).items())
    cells = np.array([(row, code) for row, (votes, _) in enumerate(patterns) for code in votes])
    votes = sparse.csr_array((np.ones(len(cells)), (cells[:, 0], cells[:, 1])))
    counts = np.array([count for _, count in patterns])
    batches = bootstrap_weights(counts, resamples, seed, len(labels))
    draws = [pooled_coefficients(votes, weights, values) for weights in batches]
    return {
        name: _estimate(value[0], np.concatenate([batch[name] for batch in draws]), len(by_item))
        for name, value in pooled_coefficients(votes, counts[None].astype(float), values).items()
    }


def _pairwise_kappas(rows: pd.DataFrame, resamples: int, seed: int) -> list[_Record]:
    """Cohen's kappa for each two raters, on the items that both labelled."""
    rows = rows[rows["rater"] != ""]
    rows = rows[rows.duplicated("item", keep=False)]
    rater_codes, raters = pd.factorize(rows["rater"], sort=True)
    if not 2 <= len(raters) <= _MOST_PAIRED_RATERS:
        return []
    item_codes, items = pd.factorize(rows["item"])
    labels = np.full((len(raters), len(items)), -1)
    labels[rater_codes, item_codes] = pd.factorize(rows["label"], sort=True)[0]
    records = []
    for first, second in combinations(range(len(raters)), 2):
        both = labels[[first, second]].T
        both = both[(both >= 0).all(axis=1)]
        if len(both) < 2:
            continue
        pairs, counts = np.unique(both, axis=0, return_counts=True)
        batches = bootstrap_weights(counts, resamples, seed)
        draws = np.concatenate([cohen_kappa(pairs, weights) for weights in batches])
        record = {"rater": raters[first], "versus": raters[second], "items_used": len(both)}
        record["observed_agreement"] = np.mean(both[:, 0] == both[:, 1])
        records.append(record | _estimate(cohen_kappa(pairs, counts[None])[0], draws, len(both)))
    return records


def _only_kappa(rows: pd.DataFrame, kappas: list[_Record]) -> _Record:
    """Cohen's kappa of a whole dimension, which it has if there are just two raters."""
    raters = set(rows["rater"].unique())
    if "" in raters:
        return _undefined("it needs rater ids")
    if len(raters) > 2:
        instead = "see the pairs" if kappas else "use Fleiss' kappa or alpha"
        return _undefined(f"it is for two raters: {instead}")
    return {name: kappas[0][name] for name in (*_ESTIMATE, "reason")}


def _estimate(value: float, draws: Array, items: int) -> _Record:
    """A value with the interval of its bootstrap `draws`, or the reason that it has none."""
    if np.isnan(value):
        return _undefined("no variance: only one label occurs")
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


def _undefined(reason: str) -> _Record:
    return dict.fromkeys(_ESTIMATE, np.nan) | {"reason": reason}


@dataclass(frozen=True)
class Votes:
    """The votes on each item of one dimension."""

    #: Items × labels.
    counts: pd.DataFrame
    #: The label with the most votes. It is missing on a tie, and where the question does not apply.
    majority: pd.Series
    tie: pd.Series


def count_votes(answers: Answers) -> dict[str, Votes]:
    """The votes of each dimension that has few enough labels for them to be categories."""
    votes = {}
    for name, rows in answers.by_dimension(answers.counted).items():
        if 0 < rows["label"].nunique() <= MOST_LABELS:
            labels = rows.sort_values(["value", "label"])["label"].unique()
            counts = rows.groupby(["item", "label"]).size().unstack(fill_value=0)[labels]
            tie = counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1
            votes[name] = Votes(counts, counts.idxmax(axis=1).where(~tie), tie)
    first_level, second_level = scheme_levels(list(votes))
    if first_level:
        # A stereotype that was outvoted does not give its item a form of discredit.
        verdicts = votes[first_level].majority.dropna()
        with_stereotype = verdicts.index[~mapped(verdicts, says_no, bool)]
        for name in second_level:
            cast = votes[name]
            applies = cast.counts.index.isin(with_stereotype)
            votes[name] = Votes(cast.counts, cast.majority.where(applies), cast.tie & applies)
    return votes


def label_table(answers: Answers, votes: dict[str, Votes]) -> pd.DataFrame:
    """A row per item, with its majority label and its soft labels on each dimension."""
    items = pd.Index(answers.counted["item"].unique())
    columns = [("item", items.to_series())]
    for name, cast in votes.items():
        totals = cast.counts.sum(axis=1)
        columns += [
            (name, cast.majority.reindex(items)),
            (f"{name}_tie", cast.tie.reindex(items, fill_value=False)),
            (f"{name}_votes", totals.reindex(items, fill_value=0)),
            *((f"{name}_soft_{x}", (cast.counts[x] / totals).reindex(items)) for x in cast.counts),
        ]
    if len(dict(columns)) < len(columns):
        raise ScmError("A dimension has the name of an output column. Rename it with --dimension.")
    return pd.DataFrame(dict(columns)).reset_index(drop=True)


def distribution_table(votes: dict[str, Votes]) -> pd.DataFrame:
    """Each label's votes and majorities (section 5.1). Ties have a row, so shares add up to 1."""
    rows = []
    for name, cast in votes.items():
        totals, wins, ties = cast.counts.sum(), cast.majority.value_counts(), int(cast.tie.sum())
        items = wins.sum() + ties or np.nan
        for label, total in totals.items():
            won = wins.get(label, 0)
            rows.append((name, label, total, total / totals.sum(), won, won / items))
        if ties:
            rows.append((name, "(tie)", 0, 0.0, ties, ties / items))
    columns = ["dimension", "label", "votes", "vote_share", "majority_items", "majority_share"]
    return pd.DataFrame(rows, columns=columns)


def cooccurrence_table(votes: dict[str, Votes]) -> pd.DataFrame:
    """The number of items with each two labels (section 5.2), or with a label and itself."""
    rows = []
    for first, second in combinations_with_replacement(votes, 2):
        table = _contingency(votes[first], votes[second])
        rows += [
            (first, table.index[i], second, table.columns[j], int(count))
            for (i, j), count in np.ndenumerate(table.to_numpy())
            if first != second or i == j
        ]
    columns = ["dimension", "label", "versus", "versus_label", "items_both"]
    return pd.DataFrame(rows, columns=columns)


def association_table(votes: dict[str, Votes]) -> pd.DataFrame:
    """Chi-square and Cramér's V for each two dimensions (section 5.4)."""
    records = [
        {"dimension": first, "versus": second} | _association(votes[first], votes[second])
        for first, second in combinations(votes, 2)
    ]
    columns = ["dimension", "versus", "items_used", "chi_square", "df", "p", "cramers_v", "reason"]
    table = pd.DataFrame(records, columns=columns)
    return with_adjusted_p(table.astype({"df": "Int64", "p": float}))


def _association(first: Votes, second: Votes) -> _Record:
    counts = _contingency(first, second).to_numpy(int)
    counts, items = counts[counts.any(axis=1)][:, counts.any(axis=0)], int(counts.sum())
    if min(counts.shape) < 2:
        reason = "no variance: one of them has a single label" if items else "no item has both"
        return {"items_used": items, "reason": reason}
    test = stats.chi2_contingency(counts, correction=False)
    rough = test.expected_freq.min() < _FEWEST_EXPECTED
    return {
        "items_used": items,
        "chi_square": test.statistic,
        "df": test.dof,
        "p": test.pvalue,
        "cramers_v": np.sqrt(test.statistic / items / (min(counts.shape) - 1)),
        "reason": f"p is rough: an expected count is under {_FEWEST_EXPECTED}" if rough else None,
    }


def _contingency(first: Votes, second: Votes) -> pd.DataFrame:
    """The number of items for each pair of majority labels."""
    pairs = pd.concat({"first": first.majority, "second": second.majority}, axis=1).dropna()
    counts = pairs.groupby(["first", "second"]).size().unstack(fill_value=0)
    return counts.reindex(index=first.counts.columns, columns=second.counts.columns, fill_value=0)
