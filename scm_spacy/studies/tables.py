"""The table of scores, and the shape that all of a study's tables share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.stats.jackknife import Estimates, Side, estimate
from scm_spacy.stats.shares import share_interval
from scm_spacy.studies.totals import Dimension, Groups, Totals, dimensions_of


def score_table(measures: Sequence[Totals], authors: Array | None = None) -> pd.DataFrame:
    """A row for each target, cell and dimension. `authors` is their number in each group."""
    groups = measures[0].groups
    target, cell = np.indices((len(groups.targets), len(groups.cells))).reshape(2, -1)
    rows = cell * groups.slots + target
    counts = {"posts": groups.posts[rows]}
    if authors is not None:
        counts["authors"] = authors[rows]
    sides, parts = [Side(1, rows)], {}
    for dimension in dimensions_of(measures):
        found = estimate(dimension.fractions, sides)
        low, high = _interval(dimension, found, rows)
        parts[dimension.name] = {
            **counts,
            **{name: column[rows] for name, column in dimension.summary.columns.items()},
            "score": dimension.scores[rows],
            "ci_low": low,
            "ci_high": high,
            "baseline": dimension.scores[rows - target],
            "thin": dimension.thin(found, sides) & ((target > 0) | dimension.has_baseline),
            "effective_clusters": found.clusters,
        }
    keys = {"target": labels(groups.targets, target), **cell_labels(groups, cell)}
    table = by_dimension(keys, parts)
    if authors is not None:
        # Posts with no known author have no count of authors, which is not a count of 0.
        unknown = (table["authors"] == 0) & ((table["posts"] > 0) | (not authors.any()))
        table["authors"] = table["authors"].astype("Int64").mask(unknown)
    return table


def _interval(dimension: Dimension, found: Estimates, rows: Array) -> Array:
    """A column of 0 and 1 is a share too, in a cell where a mean's interval would have no width."""
    interval = np.clip(found.interval(), *dimension.measure.limits)
    squares, sums = dimension.summary.squares, dimension.scores * dimension.denominators
    if squares is None or not np.allclose(squares, np.nan_to_num(sums), rtol=1e-12, atol=0):
        return interval
    own = estimate(dimension.fractions._replace(variances=None), [Side(1, rows)])
    certain = (found.standard_error == 0) & squares.any()
    as_share = share_interval(own, dimension.denominators[rows])
    return np.where(dimension.measure.is_share | certain, as_share, interval)


def decimals(scores: pd.Series) -> int:
    """How many decimals to show of a dimension's scores: 3, or more for small rates."""
    largest = scores.abs().max()
    return min(2 - int(np.floor(np.log10(largest))), 12) if 0 < largest < 0.01 else 3


def by_dimension(keys: Mapping[str, Any], parts: Mapping[str, dict[str, Array]]) -> pd.DataFrame:
    """A row for each key and dimension. `parts` has the columns of each, and is emptied."""
    size = len(next(iter(keys.values())))
    columns = {name: column.repeat(len(parts)) for name, column in keys.items()}
    columns["dimension"] = labels(list(parts), np.tile(np.arange(len(parts), dtype="i2"), size))
    for name in list(next(iter(parts.values()))):
        columns[name] = np.stack([part.pop(name) for part in parts.values()], axis=1).ravel()
    return pd.DataFrame(columns, copy=False)


def labels(names: Sequence[str], codes: Array) -> pd.Categorical:
    """`names[code]` for each code, or missing for −1."""
    which, distinct = pd.factorize(pd.Index(list(names), dtype=str))
    return pd.Categorical.from_codes(np.append(which, -1)[codes], distinct, validate=False)


def cell_labels(groups: Groups, cells: Array) -> dict[str, pd.Categorical]:
    """The `by` columns of some rows, from the number of each row's cell."""
    return {name: labels([x[i] for x in groups.cells], cells) for i, name in enumerate(groups.by)}
