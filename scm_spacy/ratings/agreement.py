"""Each coefficient of agreement with its bootstrap interval, or the reason that it has none.

Each item's majority and soft labels, and how the labels are distributed.

How the layers of a labelled corpus go together: StereoHoax, section 5.

Agreement between raters, and the corpus that their labels make.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, logged_warnings
from scm_spacy.io.outputs import new_record
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import as_list, takes
from scm_spacy.lexicon.dimensions import ScaleInput
from scm_spacy.ratings import stereohoax
from scm_spacy.ratings.answers import MOST_LABELS, mapped
from scm_spacy.ratings.labels import read_labels
from scm_spacy.ratings.readers.files import read_answers
from scm_spacy.ratings.readers.sheet import ReadOptions, check_draws
from scm_spacy.stats.agreement import cohen_kappa, many_raters, resampled
from scm_spacy.stats.corrections import with_adjusted_p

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


DISTRIBUTION = ["dimension", "label", "votes", "vote_share", "majority_items", "majority_share"]
TIE = "(tie)"


@dataclass(frozen=True)
class Votes:
    """The votes of one dimension."""

    #: Items × labels.
    counts: pd.DataFrame
    #: The label with the most votes. Missing on a tie, and where the question does not apply.
    majority: pd.Series
    tie: pd.Series

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Votes":
        labels = rows.sort_values(["value", "label"])["label"].unique()
        counts = rows.groupby(["item", "label"]).size().unstack(fill_value=0)[labels]
        tie = counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1
        return cls(counts, counts.idxmax(axis=1).where(~tie), tie)

    def only(self, items: pd.Index) -> "Votes":
        applies = self.counts.index.isin(items)
        return Votes(self.counts, self.majority.where(applies), self.tie & applies)


def count_votes(parts: dict[str, pd.DataFrame]) -> dict[str, Votes]:
    """Of the dimensions with few enough labels to be categories."""
    votes = {
        name: Votes.of(rows)
        for name, rows in parts.items()
        if 0 < rows["label"].nunique() <= MOST_LABELS
    }
    first, second = stereohoax.levels(list(votes))
    if first:
        # One annotator's stereotype, outvoted, does not give an item a form of discredit.
        verdicts = votes[first].majority.dropna()
        present = verdicts.index[~mapped(verdicts, stereohoax.says_no, bool)]
        votes |= {name: votes[name].only(present) for name in second}
    return votes


def label_table(votes: dict[str, Votes], items: pd.Index) -> pd.DataFrame:
    """A row per item, in the order of `items`."""
    columns = [("item", items.to_series())]
    for name, one in votes.items():
        totals = one.counts.sum(axis=1)
        columns += [
            (name, one.majority.reindex(items)),
            (f"{name}_tie", one.tie.reindex(items, fill_value=False)),
            (f"{name}_votes", totals.reindex(items, fill_value=0)),
            *((f"{name}_soft_{x}", (one.counts[x] / totals).reindex(items)) for x in one.counts),
        ]
    if len(dict(columns)) < len(columns):
        raise ScmError("A dimension has the name of an output column. Rename it with --dimension.")
    return pd.DataFrame(dict(columns)).reset_index(drop=True)


def distribution(votes: dict[str, Votes]) -> pd.DataFrame:
    """Shares of majorities are of the items that have one or are tied, so they add up to 1."""
    rows = []
    for name, one in votes.items():
        cast, won, ties = one.counts.sum(), one.majority.value_counts(), int(one.tie.sum())
        items = won.sum() + ties or float("nan")
        for label, count in cast.items():
            wins = won.get(label, 0)
            rows.append((name, label, count, count / cast.sum(), wins, wins / items))
        if ties:
            rows.append((name, TIE, 0, 0.0, ties, ties / items))
    return pd.DataFrame(rows, columns=DISTRIBUTION)


_COOCCURRENCE = ["dimension", "label", "versus", "versus_label", "items_both"]
_ASSOCIATIONS = [
    "dimension",
    "versus",
    "items_used",
    "chi_square",
    "df",
    "p",
    "cramers_v",
    "reason",
]
_FEWEST_EXPECTED = 5


def _crossed(first: Votes, second: Votes) -> pd.DataFrame:
    """Items by their two majority labels."""
    pairs = pd.concat({"first": first.majority, "second": second.majority}, axis=1).dropna()
    counts = pairs.groupby(["first", "second"]).size().unstack(fill_value=0)
    return counts.reindex(first.counts.columns, fill_value=0).reindex(
        columns=second.counts.columns, fill_value=0
    )


def cooccurrence(votes: dict[str, Votes]) -> pd.DataFrame:
    """The number of items for each two labels. A label with itself gives its own number."""
    rows = []
    for first, second in combinations_with_replacement(votes, 2):
        table = _crossed(votes[first], votes[second])
        rows += [
            (first, table.index[i], second, table.columns[j], int(count))
            for (i, j), count in np.ndenumerate(table.to_numpy())
            if first != second or i == j
        ]
    return pd.DataFrame(rows, columns=_COOCCURRENCE)


def associations(votes: dict[str, Votes]) -> pd.DataFrame:
    """Pearson's chi-square, with no continuity correction, and V = √(χ² / n / (min(r, c) − 1))."""
    records = [
        {"dimension": first, "versus": second} | _test(_crossed(votes[first], votes[second]))
        for first, second in combinations(votes, 2)
    ]
    table = pd.DataFrame(records, columns=_ASSOCIATIONS)
    return with_adjusted_p(table.astype({"df": "Int64", "p": float}))


def _test(crossed: pd.DataFrame) -> dict[str, Any]:
    counts = crossed.to_numpy(int)
    counts, items = counts[counts.any(axis=1)][:, counts.any(axis=0)], int(counts.sum())
    if min(counts.shape) < 2:
        reason = "no variance: one of them has a single label" if items else "no item has both"
        return {"items_used": items, "reason": reason}
    test = stats.chi2_contingency(counts, correction=False)
    thin = test.expected_freq.min() < _FEWEST_EXPECTED
    return {
        "items_used": items,
        "chi_square": test.statistic,
        "df": test.dof,
        "p": test.pvalue,
        "cramers_v": np.sqrt(test.statistic / items / (min(counts.shape) - 1)),
        "reason": f"p is rough: an expected count is under {_FEWEST_EXPECTED}" if thin else None,
    }


_COUNTS = ["items_used", "items_left_out", "raters", "labels"]
_COEFFICIENTS = ["dimension", "statistic", *ESTIMATE, *_COUNTS, "reason"]
_PAIRS = ["dimension", "rater", "versus", "items_used", "observed_agreement", *ESTIMATE, "reason"]


@dataclass(frozen=True, eq=False)
class Agreement:
    """The result of `rater_agreement`."""

    #: A row per dimension and statistic, with a 95% interval, or the reason that there is none.
    coefficients: pd.DataFrame
    #: Cohen's kappa for each two raters.
    pairs: pd.DataFrame
    #: A row per item: for each dimension, the majority label, a flag for ties, and soft labels.
    labels: pd.DataFrame
    distribution: pd.DataFrame
    cooccurrence: pd.DataFrame
    #: Chi-square and Cramér's V for each two dimensions.
    associations: pd.DataFrame
    #: Each answer that does not count, with its file, line and reason.
    left_out: pd.DataFrame
    #: What was read, the settings and the warnings.
    record: dict[str, Any]


@takes(ReadOptions)
def agreement(
    ratings: TablesInput,
    *,
    scale: ScaleInput | None = None,
    multi_label: str | Sequence[str] | None = None,
    six_forms: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    **reading: Any,
) -> Agreement:
    """StereoHoax, sections 4 and 5."""
    check_draws("--resamples", resamples, seed)
    with logged_warnings() as warnings:
        answers = read_answers(ratings, ReadOptions(**reading), numeric=False)
        read_labels(answers, scale, as_list(multi_label), six_forms=six_forms)
    counted = answers.counted
    parts = {name: counted[counted["dimension"] == name] for name in answers.dimensions}
    found, pairs = [], []
    for name, rows in parts.items():
        paired = rater_pairs(rows, resamples, seed)
        pairs += [{"dimension": name} | record for record in paired]
        found += [{"dimension": name} | one for one in coefficients(rows, paired, resamples, seed)]
    votes = count_votes(parts)
    settings = {"scale": scale, "multi_label": as_list(multi_label), "six_forms": six_forms}
    settings |= vars(ReadOptions(**reading)) | {"resamples": resamples, "seed": seed}
    return Agreement(
        pd.DataFrame(found, columns=_COEFFICIENTS).astype({"raters": "Int64"}),
        pd.DataFrame(pairs, columns=_PAIRS).rename(columns={"value": "cohen_kappa"}),
        label_table(votes, pd.Index(counted["item"].unique())),
        distribution(votes),
        cooccurrence(votes),
        associations(votes),
        answers.left_out(),
        new_record("ratings agreement", warnings, **answers.account(), settings=settings),
    )
