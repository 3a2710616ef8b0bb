"""Each item's majority and soft labels, and how the labels are distributed."""

from dataclasses import dataclass

import pandas as pd

from scm_spacy.errors import ScmError
from scm_spacy.ratings import stereohoax
from scm_spacy.ratings.answers import mapped
from scm_spacy.ratings.sheet import MOST_LABELS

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
