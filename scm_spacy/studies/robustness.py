"""Whether each conclusion holds under other settings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.matching.counts import DENOMINATORS
from scm_spacy.stats.jackknife import ALPHA
from scm_spacy.studies.accumulation import Evidence
from scm_spacy.studies.comparisons import change_table, contrast_table
from scm_spacy.studies.design import ALL
from scm_spacy.studies.scores import SCORED
from scm_spacy.studies.totals import Totals

MAIN = "main"


def robustness_table(evidence: Evidence, denominator: str, read: Sequence[str]) -> pd.DataFrame:
    """Each row of the tables of tests, under the main settings and each variant that bears on it.

    None bears on the columns that were `read` from the input. Significance is `p_adjusted` < 0.05.
    An estimate that is missing has no sign to keep.
    """
    runs = {MAIN: (evidence.totals, denominator)}
    runs |= {f"denominator {x}": (evidence.totals, x) for x in DENOMINATORS if x != denominator}
    runs |= {name: (variant, denominator) for name, variant in evidence.variants.items()}
    table = _compared(runs)
    if evidence.means:
        variants = {MAIN: evidence.means, **evidence.mean_variants}
        means = _compared({name: (totals, SCORED) for name, totals in variants.items()})
        varied = (means["variant"] == MAIN) | ~means["dimension"].isin(read)
        table = pd.concat([table, means[varied]])
    keys = list(table.columns[: list(table.columns).index("variant")])
    kinds: dict[str, Any] = dict.fromkeys(keys, "category")
    kinds["variant"] = pd.CategoricalDtype(list(runs | evidence.mean_variants))
    return table.astype(kinds).reset_index(drop=True)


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
