"""Whether each conclusion holds under other settings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.analysis.changes import change_table
from scm_spacy.analysis.contrasts import contrast_table
from scm_spacy.analysis.jackknife import ALPHA
from scm_spacy.analysis.means import SCORED
from scm_spacy.analysis.names import ALL
from scm_spacy.analysis.totals import Totals
from scm_spacy.matching.scores import DENOMINATORS

MAIN = "main"


def robustness_table(
    totals: Totals,
    variants: Mapping[str, Totals],
    denominator: str,
    means: Mapping[str, Totals],
) -> pd.DataFrame:
    """Each row of the tables of tests, under the main settings and each variant.

    `means` holds those that the settings bear on, under `MAIN` and each variant that applies.
    Significance is `p_adjusted` < 0.05. An estimate that is missing has no sign to keep.
    """
    runs = {MAIN: (totals, denominator)}
    runs |= {f"denominator {name}": (totals, name) for name in DENOMINATORS if name != denominator}
    runs |= {name: (variant, denominator) for name, variant in variants.items()}
    parts = [_compared(runs)]
    if means:
        parts.append(_compared({name: (one, SCORED) for name, one in means.items()}))
    table = pd.concat(parts, ignore_index=True)
    keys = list(table.columns[: list(table.columns).index("variant")])
    kinds: dict[str, Any] = dict.fromkeys(keys, "category")
    return table.astype(kinds | {"variant": pd.CategoricalDtype(list(runs))})


def _compared(runs: Mapping[str, tuple[Totals, str]]) -> pd.DataFrame:
    # Which rows exist depends only on where targets have posts, so every run has the same.
    tables = [_conclusions(*run) for run in runs.values()]
    main = tables[0]
    for name, table in zip(runs, tables, strict=True):
        table.insert(list(table.columns).index("difference"), "variant", name)
        table["same_sign"] = np.sign(table["difference"]) == np.sign(main["difference"])
        table["same_significance"] = (table["p_adjusted"] < ALPHA) == (main["p_adjusted"] < ALPHA)
    return pd.concat(tables).sort_index(kind="stable")


def _conclusions(totals: Totals, denominator: str) -> pd.DataFrame:
    """The contrasts over all cells, those within each, and the changes."""
    contrasts = [contrast_table(totals, denominator)]
    if totals.by:
        pooled = contrast_table(totals.pooled([]), denominator)
        contrasts.insert(0, pooled.assign(**dict.fromkeys(totals.by, ALL)))
    changes = change_table(totals, denominator)
    keys = list(changes.columns[: list(changes.columns).index("difference")])
    about: dict[str, Any] = {"comparison": "contrast", "across": None, "net_of_baseline": False}
    tables = [*(table.assign(**about) for table in contrasts), changes]
    plain = (table.astype(dict.fromkeys(keys, object)) for table in tables)
    return pd.concat(plain, ignore_index=True)[changes.columns]
