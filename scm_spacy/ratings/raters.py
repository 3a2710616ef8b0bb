"""The report on each rater."""

import numpy as np
import pandas as pd

from scm_spacy.ratings.screening import Screened

_FEWEST_TO_CORRELATE = 3


def rater_table(screened: Screened) -> pd.DataFrame:
    rows = screened.before[screened.before["rater"] != ""]
    named = screened.answers.rows["rater"]
    table = pd.DataFrame(index=pd.Index(sorted(set(named.unique()) - {""}), name="rater"))
    grouped = rows.groupby("rater")["value"]
    table["ratings"] = grouped.size().reindex(table.index, fill_value=0)
    table["left_out"] = named.value_counts().reindex(table.index) - table["ratings"]
    table["mean"], table["sd"] = grouped.mean(), grouped.std()
    table["correlation"] = _with_others(screened.before)
    for name in ("gold_answers", "gold_correct"):
        marks = 0 if screened.marks is None else screened.marks[name]
        table[name] = pd.Series(marks, table.index).fillna(0).astype(int)
    table["gold_accuracy"] = table["gold_correct"] / table["gold_answers"].replace(0, np.nan)
    table["dropped"] = table.index.isin(list(screened.dropped))
    table["reason"] = [screened.dropped.get(rater) for rater in table.index]
    order = ["dropped", "gold_accuracy", "correlation"]
    return table.sort_values(order, ascending=[False, True, True], kind="stable").reset_index()


def _with_others(rows: pd.DataFrame) -> pd.Series:
    """Pearson's r between a rater's ratings and the mean of the others' on the same items."""
    item = rows.groupby(["dimension", "item"])["value"]
    others = (item.transform("sum") - rows["value"]) / (item.transform("size") - 1)
    pairs = pd.DataFrame({"own": rows["value"], "others": others}).dropna()
    raters = rows["rater"].loc[pairs.index]
    # Centred within dimensions, or a gap between their means would pass for agreement.
    pairs -= pairs.groupby([raters, rows["dimension"].loc[pairs.index]]).transform("mean")
    squares = (pairs**2).groupby(raters).sum()
    spread = np.sqrt(squares.where(squares > 1e-12).prod(axis=1, skipna=False))
    products = (pairs["own"] * pairs["others"]).groupby(raters)
    return (products.sum() / spread).where(products.size() >= _FEWEST_TO_CORRELATE)
