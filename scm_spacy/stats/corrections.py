"""Benjamini and Hochberg's adjustment of p-values for the false discovery rate."""

import numpy as np
import pandas as pd


def with_adjusted_p(table: pd.DataFrame) -> pd.DataFrame:
    """Add `p_adjusted` beside `p`, over the m rows that have a `p`.

    With the p-values in rising order, the adjusted i-th is the least m · p_j / j for any j ≥ i.

    `scipy.stats` has it too, but takes longer to import than a million posts take to score.
    """
    p = table["p"].to_numpy(float)
    tested = np.count_nonzero(~np.isnan(p))
    descending = np.argsort(p)[:tested][::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[descending] = np.minimum.accumulate(p[descending] * tested / np.arange(tested, 0, -1))
    table.insert(list(table.columns).index("p") + 1, "p_adjusted", adjusted)
    return table
