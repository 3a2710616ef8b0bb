"""The tests of a study, which are the same for every measure.

A *contrast* is within one cell: a target against another, or against the rest of the posts. A
*change* is of one target between cells: a difference between two, or a trend over time, net of the
baseline. A *difference* is the same for the scores themselves, and for all posts too. Each table
has one or several measures, and its p-values are adjusted together. The exception is the rows that
pool an adjusted column, which are a family of their own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import in_words
from scm_spacy.measures.base import Measure
from scm_spacy.stats.corrections import with_adjusted_p
from scm_spacy.stats.jackknife import ALPHA, ENOUGH_CLUSTERS, Estimates, Side, estimate
from scm_spacy.studies.adjustment import (
    Strata,
    adjusted_differences,
    adjusted_trends,
    nothing_left_out,
    views,
)
from scm_spacy.studies.design import ALL, MISSING, REST, Cell, timeline
from scm_spacy.studies.scorer import MAIN
from scm_spacy.studies.tables import by_dimension, cell_labels, labels
from scm_spacy.studies.totals import Dimension, Groups, Totals, dimensions_of

#: Up to this many values of a column are compared in every pair.
ALL_PAIRS_UP_TO = 12
#: A target with more of its baseline's denominator than this is nearly that baseline itself.
DOMINANT_SHARE = 0.8
#: Windows that are less of the baseline than this, as in long documents, stand apart from it.
_WINDOWS_SHARE = 0.1
#: A trend stays net of the baseline if no more of its weight than this is in such periods.
_DOMINATED_SHARE_OF_TREND = 0.1


def contrast_table(measures: Sequence[Totals]) -> pd.DataFrame:
    """A row wherever both sides have posts. The difference is `target` less `versus`."""
    groups = measures[0].groups
    count = len(groups.targets)
    posts = groups.by_cell(groups.posts)[:, :count].T
    # Target 0, all posts, stands for the rest once the target's own posts are taken out.
    listed = [(a, b % count) for a in range(1, count) for b in range(a + 1, count + 1)]
    pairs = np.array(listed, int).reshape(-1, 2)
    own, other = posts[pairs[:, 0]], posts[pairs[:, 1]]
    pair, cell = np.nonzero((own > 0) & (other > own * (pairs[:, 1:] == 0)))
    target, versus = pairs[pair].T
    ours, theirs = cell * groups.slots + target, cell * groups.slots + versus
    sides = [Side(1, ours), Side(-1, theirs, np.where(versus, -1, groups.whole_posts(ours)))]
    parts, without_baseline = {}, []
    for dimension in dimensions_of(measures):
        found = estimate(dimension.fractions, sides)
        parts[dimension.name] = _test_columns(dimension, found, dimension.thin(found, sides))
        if not dimension.has_baseline:
            without_baseline.append(dimension.name)
    keys = {
        "target": labels(groups.targets, target),
        "versus": labels([REST, *groups.targets[1:]], versus),
        **cell_labels(groups, cell),
    }
    table = by_dimension(keys, parts)
    if without_baseline:
        unread = (table["versus"] == REST) & table["dimension"].isin(without_baseline)
        table = table[~unread].reset_index(drop=True)
    return with_adjusted_p(table)


def change_table(measures: Sequence[Totals]) -> pd.DataFrame:
    """A `difference` is the row's cell less the cell that has `versus` in the column `across`.

    A `trend` is the slope for each unit of time, from the period `versus` to the row's. Both are
    `net_of_baseline`, so that a shift in all posts does not count. Where the measure has no
    baseline, or the target is nearly all of it, the scores are compared as they are.
    """
    return _between_cells(measures, net=True)


def difference_table(measures: Sequence[Totals]) -> pd.DataFrame:
    """As `change_table`, for the scores themselves, and with rows for all posts."""
    return _between_cells(measures, net=False)


def dimension_names(measures: Sequence[Measure]) -> list[list[str]]:
    """Each measure's dimensions, as a table that holds them all names them.

    A column of the input may be named like one of the lexicon's. It then gains `mean_`.
    """
    taken = {name for measure in measures for name in measure.dimensions}
    names = [list(measure.dimensions) for measure in measures]
    for own in names[1:]:
        for d in (d for d, name in enumerate(own) if name in names[0]):
            while own[d] in taken:
                own[d] = f"mean_{own[d]}"
    return names


def robustness_table(families: Sequence[Sequence[Mapping[str, Totals]]]) -> pd.DataFrame:
    """Each test under the main settings, and under each variant of its measure.

    A family is the measures that share their tables, each with its totals by variant.
    Significance is `p_adjusted` < 0.05. An estimate that is missing has no sign to keep.
    """
    table = pd.concat(_under_variants(family) for family in families if family)
    keys = list(table.columns[: list(table.columns).index("variant")])
    names = dict.fromkeys(name for family in families for variants in family for name in variants)
    kinds: dict[str, Any] = dict.fromkeys(keys, "category")
    return table.astype(kinds | {"variant": pd.CategoricalDtype(list(names))}).reset_index(
        drop=True
    )


@dataclass(frozen=True)
class _Series:
    """The cells that differ only in the `by` column at `across`."""

    across: int
    cells: Array
    #: Where that column is one of time, the number of each cell's period.
    times: Array | None


@dataclass(frozen=True)
class _Plan:
    """The comparisons between some cells: first the differences, and then the trends."""

    #: The two groups of each difference.
    ours: Array
    theirs: Array
    #: Each series over time, with the targets that have a trend in it.
    timelines: list[tuple[_Series, Array]]
    #: For each comparison: the column across which cells differ, cell, other cell and target.
    rows: Array


def plan_comparisons(groups: Groups, first_target: int) -> _Plan:
    present = groups.by_cell(groups.posts)[:, first_target : len(groups.targets)] > 0
    differences, slopes = [np.empty((0, 4), int)], [np.empty((0, 4), int)]
    timelines: list[tuple[_Series, Array]] = []
    for series in _series(groups):
        pairs = np.array(list(_pairs(series, groups)))
        pair, target = np.nonzero(present[pairs[:, 0]] & present[pairs[:, 1]])
        across = np.full_like(pair, series.across)
        differences.append(np.column_stack([across, pairs[pair], target + first_target]))
        if series.times is not None:
            seen = present[series.cells]
            target = np.flatnonzero(seen.sum(axis=0) > 1)
            first = series.cells[seen[:, target].argmax(axis=0)]
            last = series.cells[::-1][seen[::-1, target].argmax(axis=0)]
            across = np.full_like(target, series.across)
            slopes.append(np.column_stack([across, last, first, target + first_target]))
            timelines.append((series, target + first_target))
    _, cell, other, target = np.concatenate(differences).T
    ours, theirs = cell * groups.slots + target, other * groups.slots + target
    return _Plan(ours, theirs, timelines, np.concatenate(differences + slopes))


def _between_cells(measures: Sequence[Totals], *, net: bool) -> pd.DataFrame:
    by, adjust = measures[0].groups.by, measures[0].adjust
    # The pooled rows are read as the answer, on their own. Corrected along with the many rows of
    # single cells, they would lose power where those are null, and pass too easily where not.
    families = zip(*map(views, measures), strict=True)
    table, *pooled = (with_adjusted_p(_compared(x, net=net)) for x in families)
    if pooled:
        over_all = pooled[0].assign(**{name: ALL for name in by if name in adjust})
        kinds = dict.fromkeys(table.select_dtypes("category"), "category")
        table = pd.concat([over_all[table.columns], table], ignore_index=True).astype(kinds)
    if adjust:
        across = table["across"].astype(str)
        others = {x: in_words([name for name in adjust if name != x]) or None for x in by}
        adjusted_for = across.map(others)
        table.insert(list(table.columns).index("unadjusted"), "adjusted_for", adjusted_for)
        itself = adjusted_for.isna()
        table["reason"] = table["reason"].mask(itself, "The cells differ in " + across + " itself.")
        table["values_shared"] = table["values_shared"].mask(itself, 0)
        names = ["adjusted_for", "left_out", "reason", "weakest_value"]
        table = table.astype(dict.fromkeys(names, "category") | {"weakest_posts": "Int64"})
    return table


def _compared(measures: Sequence[Totals], *, net: bool) -> pd.DataFrame:
    groups, finer = measures[0].groups, measures[0].finer
    plan, strata = (
        plan_comparisons(groups, int(net)),
        Strata.of(groups, finer.groups) if finer else None,
    )
    across, cell, other, target = plan.rows.T
    order = np.lexsort((across, target))
    parts, unread = {}, []
    for totals, names in zip(measures, dimension_names([x.measure for x in measures]), strict=True):
        split = totals.finer.dimensions() if totals.finer else None
        for name, dimension in zip(names, totals.dimensions(), strict=True):
            found = _unadjusted(dimension, plan, net=net)
            if split and strata:
                found = _adjusted(next(split), strata, plan, found)
            elif totals.adjust:
                found |= {"unadjusted": found["difference"], **nothing_left_out(len(order))}
            parts[name] = {column: values[order] for column, values in found.items()}
            if not (net or dimension.has_baseline):
                unread.append(name)
    values = [value for cell_values in groups.cells for value in cell_values]
    keys = {
        "target": labels(groups.targets, target[order]),
        "comparison": labels(["difference", "trend"], (order >= len(plan.ours)).astype(int)),
        "across": labels(groups.by, across[order]),
        **cell_labels(groups, cell[order]),
        "versus": labels(values, (other * len(groups.by) + across)[order]),
    }
    table = by_dimension(keys, parts)
    if unread:
        table = table[(table["target"] != ALL) | ~table["dimension"].isin(unread)]
        table = table.reset_index(drop=True)
    return table


def _unadjusted(dimension: Dimension, plan: _Plan, *, net: bool) -> dict[str, Array]:
    every = np.ones(len(dimension.groups), np.bool_)
    as_they_are = _without_usable_baseline(dimension) if net else every
    found = [_differences(dimension, plan.ours, plan.theirs, as_they_are)]
    found += [_trends(dimension, *one, as_they_are, net=net) for one in plan.timelines]
    return _end_to_end(found)


def _adjusted(
    finer: Dimension, strata: Strata, plan: _Plan, plain: dict[str, Array]
) -> dict[str, Array]:
    """A row is net of its baseline just where it is in `plain`, the unadjusted columns."""
    sizes = [len(plan.ours), *(len(targets) for _, targets in plan.timelines)]
    net, *net_trends = nets = np.split(plain["net_of_baseline"], np.cumsum(sizes)[:-1])
    found = [adjusted_differences(finer, strata, plan.ours, plan.theirs, net)]
    for (series, targets), own in zip(plan.timelines, net_trends, strict=True):
        assert series.times is not None
        found.append(adjusted_trends(finer, strata, series.cells, series.times, targets, own))
    tests = _end_to_end(
        [_test_columns(finer, x, thin, own) for (x, thin, _), own in zip(found, nets, strict=True)]
    )
    accounts = _end_to_end([account for _, _, account in found])
    return plain | tests | {"unadjusted": plain["difference"]} | accounts


def _end_to_end(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _series(groups: Groups) -> Iterator[_Series]:
    for across, name in enumerate(groups.by):
        time = timeline(name, (cell[across] for cell in groups.cells))
        alike: dict[Cell, list[int]] = {}
        for number, cell in enumerate(groups.cells):
            if cell[across] != MISSING:
                alike.setdefault(cell[:across] + cell[across + 1 :], []).append(number)
        for cells in alike.values():
            times = np.array([time[1][groups.cells[n][across]] for n in cells]) if time else None
            if len(cells) > 1:
                yield _Series(across, np.array(cells), times)


def _pairs(series: _Series, groups: Groups) -> Iterator[tuple[int, int]]:
    """With many values, each period meets the one before, and any other value the largest."""
    cells = series.cells.tolist()
    if series.times is not None:
        pairs = combinations(cells, 2) if len(cells) <= ALL_PAIRS_UP_TO else pairwise(cells)
        return ((later, earlier) for earlier, later in pairs)
    if len(cells) <= ALL_PAIRS_UP_TO:
        return combinations(cells, 2)
    largest = cells[groups.posts[series.cells * groups.slots].argmax()]
    return ((cell, largest) for cell in cells if cell != largest)


def _without_usable_baseline(dimension: Dimension) -> Array:
    """Which groups have no baseline, or are so much of it that subtracting it leaves nothing."""
    groups = dimension.groups
    if not dimension.has_baseline:
        return np.ones(len(groups), np.bool_)
    sizes, targets = groups.by_cell(dimension.denominators), np.arange(1, len(groups.targets))
    whole, scored, baselines = (
        sizes[:, groups.whole_posts(targets)],
        sizes[:, targets],
        sizes[:, :1],
    )
    dominant = np.zeros(sizes.shape, np.bool_)
    dominant[:, targets] = whole > DOMINANT_SHARE * baselines
    dominant[:, targets] &= scored > _WINDOWS_SHARE * baselines
    return (dominant | (sizes > 0) & (baselines == 0)).ravel()


def _differences(
    dimension: Dimension, ours: Array, theirs: Array, as_they_are: Array
) -> dict[str, Array]:
    """(ours − our baseline) − (theirs − their baseline), or else ours − theirs."""
    net, slots = ~(as_they_are[ours] | as_they_are[theirs]), dimension.groups.slots
    values, thin = np.empty((4, len(net))), np.empty(len(net), np.bool_)
    for rows in (net, ~net):
        own, other = ours[rows], theirs[rows]
        floors = dimension.floors(np.array([own, other]))
        least = (None, None) if floors is None else floors
        sides = [Side(1, own, variances=least[0]), Side(-1, other, variances=least[1])]
        if rows is net:
            sides += [Side(-1, own - own % slots), Side(1, other - other % slots)]
        found = estimate(dimension.fractions, sides)
        values[:, rows], thin[rows] = list(vars(found).values()), dimension.thin(found, sides)
    return _test_columns(dimension, Estimates(*values), thin, net) | {"net_of_baseline": net}


def _trends(
    dimension: Dimension, series: _Series, targets: Array, as_they_are: Array, *, net: bool
) -> dict[str, Array]:
    assert series.times is not None
    baselines = series.cells * dimension.groups.slots
    periods = baselines[:, None] + targets
    weights = dimension.denominators[periods]
    dominated = (weights * as_they_are[periods]).sum(axis=0)
    is_net = dominated <= _DOMINATED_SHARE_OF_TREND * weights.sum(axis=0)
    is_net &= net and dimension.has_baseline
    is_net &= ~(weights * (dimension.denominators[baselines, None] == 0)).any(axis=0)
    found = dimension.trends([(baselines, series.times)], targets, is_net)
    # A trend needs as much evidence as two scores.
    little = dimension.summary.evidence[periods].sum(axis=0) < 2 * dimension.measure.enough_evidence
    thin = ~(found.clusters >= ENOUGH_CLUSTERS) | little
    return _test_columns(dimension, found, thin, is_net) | {"net_of_baseline": is_net}


def _test_columns(
    dimension: Dimension, found: Estimates, thin: Array, net: Array | bool = False
) -> dict[str, Array]:
    """Intervals are cut at the width of the scale, or at twice that where `net` of baselines.

    That holds for a slope too, which is a weighted mean of differences over one period or more.
    """
    least, greatest = dimension.measure.limits
    widest = (greatest - least) * np.where(net, 2, 1)
    low, high = np.clip(found.interval(), -widest, widest)
    return {
        "difference": found.value,
        "ci_low": low,
        "ci_high": high,
        "p": found.p_values(),
        "thin": thin,
        "effective_clusters": found.clusters,
    }


def _under_variants(family: Sequence[Mapping[str, Totals]]) -> pd.DataFrame:
    """The p-values of a variant are adjusted along with those of the measures that lack it."""
    tables: list[pd.DataFrame] = []
    for name in dict.fromkeys(name for variants in family for name in variants):
        # Which rows exist depends only on where targets have posts, so every variant has the same.
        table = _all_tests([variants.get(name, variants[MAIN]) for variants in family])
        main = table if name == MAIN else tables[0]
        table.insert(list(table.columns).index("difference"), "variant", name)
        table["same_sign"] = np.sign(table["difference"]) == np.sign(main["difference"])
        table["same_significance"] = (table["p_adjusted"] < ALPHA) == (main["p_adjusted"] < ALPHA)
        names = dimension_names([variants[MAIN].measure for variants in family])
        varied = [d for x, own in zip(family, names, strict=True) if name in x for d in own]
        tables.append(table[table["dimension"].isin(varied)])
    return pd.concat(tables).sort_index(kind="stable")


def _all_tests(measures: Sequence[Totals]) -> pd.DataFrame:
    """The contrasts over all cells, those within each, and the changes.

    A study with no targets has only its differences.
    """
    if len(measures[0].groups.targets) == 1:
        return difference_table(measures)
    contrasts, by = [contrast_table(measures)], measures[0].groups.by
    if by:
        pooled = contrast_table([totals.pooled() for totals in measures])
        contrasts.insert(0, pooled.assign(**dict.fromkeys(by, ALL)))
    changes = change_table(measures)
    keys = list(changes.columns[: list(changes.columns).index("difference")])
    about: dict[str, Any] = {"comparison": "contrast", "across": None, "net_of_baseline": False}
    tables = [*(table.assign(**about) for table in contrasts), changes]
    plain = (table.astype(dict.fromkeys(keys, object)) for table in tables)
    return pd.concat(plain, ignore_index=True)[changes.columns]
