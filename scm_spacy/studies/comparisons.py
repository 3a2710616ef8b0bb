"""Differences within a cell: between two targets, and between a target and the other posts.

Differences between cells and trends over time, in a target's distance from its baseline.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.stats.corrections import with_adjusted_p
from scm_spacy.stats.jackknife import ENOUGH_CLUSTERS, Estimates, Fractions, Side, estimate
from scm_spacy.stats.trends import trends
from scm_spacy.studies.design import MISSING, REST, timeline
from scm_spacy.studies.totals import Cell, Totals, by_dimension, difference_columns, labels


def contrast_table(totals: Totals, denominator: str) -> pd.DataFrame:
    """A row wherever both sides have posts. The difference is `target` less `versus`."""
    count = len(totals.targets)
    posts = totals.by_group.posts.reshape(-1, totals.slots)[:, :count].T
    # Target 0, all posts, stands for the rest once the target's own posts are taken out.
    pairs = np.array([(a, b % count) for a in range(1, count) for b in range(a + 1, count + 1)])
    own, other = posts[pairs[:, 0]], posts[pairs[:, 1]]
    pair, cell = np.nonzero((own > 0) & (other > own * (pairs[:, 1:] == 0)))
    target, versus = pairs[pair].T
    ours, theirs = cell * totals.slots + target, cell * totals.slots + versus
    sides = [Side(1, ours), Side(-1, theirs, np.where(versus, -1, totals.whole_posts(ours)))]
    found = (estimate(fractions, sides) for fractions in totals.fractions(denominator))
    parts = [difference_columns(one, totals.thin(one, d, sides)) for d, one in enumerate(found)]
    keys = {
        "target": labels(totals.targets, target),
        "versus": labels([REST, *totals.targets[1:]], versus),
        **totals.cell_labels(cell),
    }
    return with_adjusted_p(by_dimension(keys, totals.dimensions, parts))


#: Up to this many values of a column are compared in every pair.
ALL_PAIRS_UP_TO = 12
#: A target with more of its baseline's denominator than this is nearly that baseline itself.
DOMINANT_SHARE = 0.8
#: Windows that are less of the baseline than this, as in long documents, stand apart from it.
_WINDOWS_SHARE = 0.1
#: A trend stays net of the baseline if no more of its weight than this is in such periods.
_DOMINATED_SHARE_OF_TREND = 0.1


@dataclass(frozen=True)
class _Series:
    """The cells that differ only in the `--by` column at `across`."""

    across: int
    cells: Array
    #: Where that column is one of time, the number of each cell's period.
    times: Array | None


def change_table(totals: Totals, denominator: str) -> pd.DataFrame:
    """A `difference` is the row's cell less the cell that has `versus` in the column `across`.

    A `trend` is the slope for each unit of time, from the period `versus` to the row's.
    Both are `net_of_baseline`, unless the target is nearly all of its baseline. Taking that away
    would leave nothing, so the scores are then compared as they are.
    """
    present = totals.by_group.posts.reshape(-1, totals.slots)[:, 1 : len(totals.targets)] > 0
    # Rows of across, cell, other cell and target.
    compared, sloped = [np.empty((0, 4), int)], [np.empty((0, 4), int)]
    timed: list[tuple[Array, Array, Array]] = []
    for series in _series(totals):
        pairs = np.array(list(_pairs(series, totals)))
        pair, target = np.nonzero(present[pairs[:, 0]] & present[pairs[:, 1]])
        compared.append(
            np.column_stack([np.full_like(pair, series.across), pairs[pair], target + 1])
        )
        if series.times is not None:
            seen = present[series.cells]
            target = np.flatnonzero(seen.sum(axis=0) > 1)
            first, last = (
                cells[flags[:, target].argmax(axis=0)]
                for cells, flags in ((series.cells, seen), (series.cells[::-1], seen[::-1]))
            )
            sloped.append(
                np.column_stack([np.full_like(target, series.across), last, first, target + 1])
            )
            timed.append((series.cells * totals.slots, series.times, target + 1))

    _, cell, other, target = np.concatenate(compared).T
    ours, theirs = cell * totals.slots + target, other * totals.slots + target
    across, cell, other, target = np.concatenate(compared + sloped).T
    order = np.lexsort((across, target))
    parts = []
    for d, fractions in enumerate(totals.fractions(denominator)):
        evidence = totals.by_group.fraction(denominator)[1][d].reshape(-1, totals.slots)
        dominant = _dominant(totals, evidence)
        found = [_differences(totals, d, fractions, ours, theirs, dominant)]
        for baselines, times, targets in timed:
            weights = evidence.ravel()[baselines[:, None] + targets]
            dominated = (weights * dominant[baselines[:, None] + targets]).sum(axis=0)
            net = dominated <= _DOMINATED_SHARE_OF_TREND * weights.sum(axis=0)
            slopes = trends(fractions, baselines, times, targets, net)
            # As many matches as two scores need.
            matches = totals.by_group.matched[d, baselines[:, None] + targets].sum(axis=0)
            thin = ~(slopes.clusters >= ENOUGH_CLUSTERS) | (matches < 2 * totals.enough_matches)
            found.append(difference_columns(slopes, thin) | {"net_of_baseline": net})
        parts.append({name: np.concatenate([x[name] for x in found])[order] for name in found[0]})
    values = [value for cell_values in totals.cells for value in cell_values]
    keys = {
        "target": labels(totals.targets, target[order]),
        "comparison": labels(["difference", "trend"], (order >= len(ours)).astype(int)),
        "across": labels(totals.by, across[order]),
        **totals.cell_labels(cell[order]),
        "versus": labels(values, (other * len(totals.by) + across)[order]),
    }
    return with_adjusted_p(by_dimension(keys, totals.dimensions, parts))


def _dominant(totals: Totals, evidence: Array) -> Array:
    """Which groups are nearly their own baseline. `evidence` is of shape (cells, slots)."""
    targets, baselines = np.arange(1, len(totals.targets)), evidence[:, :1]
    whole, scored = evidence[:, totals.whole_posts(targets)], evidence[:, targets]
    dominant = np.zeros(evidence.shape, np.bool_)
    dominant[:, targets] = (whole > DOMINANT_SHARE * baselines) & (
        scored > _WINDOWS_SHARE * baselines
    )
    return dominant.ravel()


def _differences(
    totals: Totals, d: int, fractions: Fractions, ours: Array, theirs: Array, dominant: Array
) -> dict[str, Array]:
    """Between two groups of one target. `dominant` marks the groups that are most of their cell."""
    net = ~(dominant[ours] | dominant[theirs])
    values, thin = np.empty((4, len(net))), np.empty(len(net), np.bool_)
    for rows in (net, ~net):
        own, other = ours[rows], theirs[rows]
        sides = [Side(1, own), Side(-1, other)]
        if rows is net:
            sides += [Side(-1, own - own % totals.slots), Side(1, other - other % totals.slots)]
        found = estimate(fractions, sides)
        values[:, rows], thin[rows] = list(vars(found).values()), totals.thin(found, d, sides)
    return difference_columns(Estimates(*values), thin) | {"net_of_baseline": net}


def _series(totals: Totals) -> Iterator[_Series]:
    for across, name in enumerate(totals.by):
        time = timeline(name, (cell[across] for cell in totals.cells))
        alike: dict[Cell, list[int]] = {}
        for number, cell in enumerate(totals.cells):
            if cell[across] != MISSING:
                alike.setdefault(cell[:across] + cell[across + 1 :], []).append(number)
        for cells in alike.values():
            times = np.array([time[1][totals.cells[n][across]] for n in cells]) if time else None
            if len(cells) > 1:
                yield _Series(across, np.array(cells), times)


def _pairs(series: _Series, totals: Totals) -> Iterator[tuple[int, int]]:
    """With many values, each period meets the one before, and any other value the largest."""
    cells = series.cells.tolist()
    if series.times is not None:
        pairs = combinations(cells, 2) if len(cells) <= ALL_PAIRS_UP_TO else pairwise(cells)
        return ((later, earlier) for earlier, later in pairs)
    if len(cells) <= ALL_PAIRS_UP_TO:
        return combinations(cells, 2)
    largest = cells[totals.by_group.posts[series.cells * totals.slots].argmax()]
    return ((cell, largest) for cell in cells if cell != largest)
