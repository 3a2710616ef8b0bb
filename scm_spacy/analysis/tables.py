"""Columns that the tables of a study have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.analysis.jackknife import Estimates
from scm_spacy.arrays import Array

#: Every column of every table, none of which may be a `--by` name.
RESERVED = frozenset(
    """target dimension posts authors words matched coverage high low score ci_low ci_high baseline
    thin versus difference p p_adjusted comparison across term pole negated net_of_baseline
    baseline_matched contribution variant same_sign same_significance scored""".split()  # noqa: SIM905
)


def labels(names: Sequence[str], codes: Array) -> pd.Categorical:
    """`names[code]` for each code, or missing for −1."""
    which, distinct = pd.factorize(pd.Index(list(names), dtype=str))
    return pd.Categorical.from_codes(np.append(which, -1)[codes], distinct, validate=False)


def by_dimension(
    keys: Mapping[str, Any], dimensions: Sequence[str], parts: Sequence[dict[str, Array]]
) -> pd.DataFrame:
    """A row for each key and dimension, from the columns of each dimension."""
    size = len(next(iter(keys.values())))
    columns = {name: column.repeat(len(dimensions)) for name, column in keys.items()}
    columns["dimension"] = labels(dimensions, np.tile(np.arange(len(dimensions), dtype="i2"), size))
    for name in list(parts[0]):
        columns[name] = np.stack([part.pop(name) for part in parts], axis=1).ravel()
    return pd.DataFrame(columns, copy=False)


def difference_columns(estimates: Estimates, thin: Array) -> dict[str, Array]:
    low, high = estimates.interval()
    return {
        "difference": estimates.value,
        "ci_low": low,
        "ci_high": high,
        "p": estimates.p_values(),
        "thin": thin,
    }
