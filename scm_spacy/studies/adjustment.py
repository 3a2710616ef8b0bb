"""Comparisons between cells at the same mix of the `adjust` columns.

A *stratum* is one value of those columns, or one combination of values. An adjusted study keeps a
second set of totals, in which each cell is split by stratum. This module finds the strata that a
comparison can use, accounts for those that it cannot, and hands the rest to `stats`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import in_words
from scm_spacy.stats.jackknife import ENOUGH_CLUSTERS, Estimates
from scm_spacy.stats.standardisation import standardised
from scm_spacy.studies.design import MISSING, ordered_cells
from scm_spacy.studies.totals import Dimension, Groups, Totals

# A trend weights each period by its own evidence, and a lone stratum has no others to outweigh.
_NO_WEAKEST = (None, np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Strata:
    """Where each cell's strata are, among the cells of the finer totals."""

    columns: list[str]
    names: Array
    #: Whether each has a value in every column. One that has not is never compared.
    known: Array
    #: Of shape (cells, strata): the number of the finer cell, or −1 if there is none.
    cells: Array
    slots: int

    @classmethod
    def of(cls, groups: Groups, finer: Groups) -> "Strata":
        columns = [name for name in finer.by if name not in groups.by]
        own, others = ([finer.position(x) for x in names] for names in (groups.by, columns))
        values, stratum = ordered_cells([tuple(x[i] for i in others) for x in finer.cells])
        numbers = {cell: number for number, cell in enumerate(groups.cells)}
        cell = np.array([numbers[tuple(x[i] for i in own)] for x in finer.cells], int)
        cells = np.full((len(groups.cells), len(values)), -1, np.int32)
        cells[cell, stratum] = np.arange(len(finer.cells))
        names = np.array([", ".join(value) for value in values], object)
        known = np.array([MISSING not in value for value in values], bool)
        return cls(columns, names, known, cells, groups.slots)

    def split(self, groups: Array) -> Array:
        """The finer groups of each of `groups`, as (groups, strata), with −1 for none."""
        cells = self.cells[groups // self.slots].astype(np.int64)
        return np.where(cells < 0, -1, cells * self.slots + groups[:, None] % self.slots)

    def usable(self, split: Array, denominators: Array) -> Array:
        """Which of some finer groups have a score that can be compared."""
        return np.asarray((split >= 0) & (denominators[split] > 0) & self.known)


def views(totals: Totals) -> Iterator[Totals]:
    """The totals whose cells are compared.

    A `by` column that is also adjusted for is fixed within each cell, which leaves nothing to
    adjust. So the other columns are also compared over all its values, as strata.
    """
    yield totals
    kept = [name for name in totals.groups.by if name not in totals.adjust]
    if len(kept) < len(totals.groups.by):
        yield replace(totals.pooled(kept), adjust=totals.adjust, finer=totals.finer or totals)


def adjusted_differences(
    finer: Dimension, strata: Strata, ours: Array, theirs: Array, net: Array
) -> tuple[Estimates, Array, dict[str, Array]]:
    """The differences between pairs of groups, whether each is thin, and what it left out.

    `net` says which are net of their baselines.
    """
    results, little, accounts = np.empty((4, len(ours))), np.empty(len(ours), bool), []
    for i, pair in enumerate(np.column_stack([ours, theirs])):
        split = strata.split(np.append(pair, pair - pair % strata.slots) if net[i] else pair)
        shared = np.asarray(strata.usable(split, finer.denominators).all(axis=0))
        groups = split[:, shared]
        floors, variances = finer.floors(groups[:2]), finer.fractions.variances
        if floors is not None and variances is not None:  # A baseline keeps its own cell's.
            floors = np.vstack([floors, variances[groups[2:]]])
        signs = (1, -1, -1, 1)[: len(split)]
        results[:, i] = standardised(finer.fractions, groups, signs, floors)
        evidence = finer.summary.evidence[groups[:2]].sum(axis=1)
        little[i] = evidence.min() < finer.measure.enough_evidence
        account = _account(finer.groups, strata, split[:2], shared, "both cells")
        accounts.append(account + _weakest(finer, groups, signs, strata.names[shared]))
    found = Estimates(*results)
    return found, ~(found.clusters >= ENOUGH_CLUSTERS) | little, _columns(accounts)


def adjusted_trends(
    finer: Dimension, strata: Strata, cells: Array, times: Array, targets: Array, net: Array
) -> tuple[Estimates, Array, dict[str, Array]]:
    """As `adjusted_differences`, for the trend of each target over `cells`."""
    columns = strata.cells[cells][:, strata.known].T.astype(np.int64)
    series = [(x[x >= 0] * strata.slots, times[x >= 0]) for x in columns if (x >= 0).sum() > 1]
    found = finer.trends(series, targets, net)
    little, accounts = np.empty(len(targets), bool), []
    for i, target in enumerate(targets):
        split = strata.split(cells * strata.slots + target)
        usable = strata.usable(split, finer.denominators)
        shared = usable.sum(axis=0) > 1
        evidence = finer.summary.evidence[split[usable & shared]].sum()
        little[i] = evidence < 2 * finer.measure.enough_evidence
        accounts.append(_account(finer.groups, strata, split, shared, "two periods") + _NO_WEAKEST)
    return found, ~(found.clusters >= ENOUGH_CLUSTERS) | little, _columns(accounts)


def nothing_left_out(rows: int) -> dict[str, Array]:
    """The account of comparisons whose cells need no splitting."""
    account = (1, 0, 0, 0.0, None, None, *_NO_WEAKEST)
    return {name: x.repeat(rows) for name, x in _columns([account]).items()}


def _account(
    finer: Groups, strata: Strata, split: Array, shared: Array, where: str
) -> tuple[Any, ...]:
    posts = (finer.posts[split] * (split >= 0)).sum(axis=0)
    left_out = (posts > 0) & ~shared
    lost, names = posts[left_out].sum(), "; ".join(strata.names[left_out])
    reason = f"No value of {in_words(strata.columns)} has a score in {where}."
    counts = shared.sum(), left_out.sum(), lost, lost / posts.sum()
    return *counts, names or None, None if shared.any() else reason


def _weakest(
    finer: Dimension, groups: Array, signs: Sequence[int], names: Array
) -> tuple[Any, ...]:
    """The stratum whose weight has the least evidence behind it.

    With the denominators B and B' and the weight w, it has the greatest w² (1/B + 1/B'), which
    would be its part of the variance if all matches were alike and independent. Return its name,
    the posts of its smaller side, its weight, and the difference over the other strata.
    """
    if len(names) < 2:
        return _NO_WEAKEST
    sizes = finer.denominators[groups[:2]]
    weights = sizes.sum(axis=0) / sizes.sum()
    weakest = (weights**2 * (1 / sizes).sum(axis=0)).argmax()
    posts = finer.groups.posts[groups[sizes[:, weakest].argmin(), weakest]]
    gaps = np.asarray(signs) @ finer.scores[groups]
    without = np.average(np.delete(gaps, weakest), weights=np.delete(weights, weakest))
    return names[weakest], posts, weights[weakest], without


def _columns(accounts: Sequence[tuple[Any, ...]]) -> dict[str, Array]:
    kinds = {
        "values_shared": int,
        "values_left_out": int,
        "posts_left_out": int,
        "share_left_out": float,
        "left_out": object,
        "reason": object,
        "weakest_value": object,
        "weakest_posts": float,
        "weakest_weight": float,
        "without_weakest": float,
    }
    return {
        name: np.array([account[i] for account in accounts], kind)
        for i, (name, kind) in enumerate(kinds.items())
    }
