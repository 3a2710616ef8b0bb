"""How the layers of a labelled corpus go together: StereoHoax, section 5."""

from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from scm_spacy.adjustment import with_adjusted_p
from scm_spacy.ratings.votes import Votes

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
