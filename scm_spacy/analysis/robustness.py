"""Whether each conclusion holds under other settings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from scm_spacy.analysis.changes import change_table
from scm_spacy.analysis.contrasts import contrast_table
from scm_spacy.analysis.jackknife import ALPHA
from scm_spacy.analysis.totals import Totals
from scm_spacy.matching.scores import DENOMINATORS

MAIN = "main"


def robustness_table(
    totals: Totals, variants: Mapping[str, Totals], denominator: str
) -> pd.DataFrame:
    """Each row of the contrasts and the changes, under the main settings and each variant.

    Significance is `p_adjusted` < 0.05. An estimate that is missing has no sign to keep.
    """
    runs = {MAIN: (totals, denominator)}
    runs |= {f"denominator {name}": (totals, name) for name in DENOMINATORS if name != denominator}
    runs |= {name: (variant, denominator) for name, variant in variants.items()}
    # Which rows exist depends only on where targets have posts, so every run has the same.
    tables = [_conclusions(*run) for run in runs.values()]
    main = tables[0]
    for name, table in zip(runs, tables, strict=True):
        variant = pd.Series(name, table.index, pd.CategoricalDtype(list(runs)))
        table.insert(list(table.columns).index("difference"), "variant", variant)
        table["same_sign"] = np.sign(table["difference"]) == np.sign(main["difference"])
        table["same_significance"] = (table["p_adjusted"] < ALPHA) == (main["p_adjusted"] < ALPHA)
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _conclusions(totals: Totals, denominator: str) -> pd.DataFrame:
    changes = change_table(totals, denominator)
    contrasts = contrast_table(totals, denominator).assign(comparison="contrast", across=None)
    keys = list(changes.columns[: list(changes.columns).index("difference")])
    both = (table.astype(dict.fromkeys(keys, object)) for table in (contrasts, changes))
    return pd.concat(both, ignore_index=True)[changes.columns].astype(
        dict.fromkeys(keys, "category")
    )
