"""The words behind each difference between cells.

A lexicon score is Σ_w n_w / B, with n_w the net count of term w and B the denominator. So the
difference between two cells is exactly the sum over terms of n_w / B − n'_w / B'. An adjusted
difference is a weighted mean of such differences over strata, and so is each term's part in it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array, ranges
from scm_spacy.studies.adjustment import Strata, views
from scm_spacy.studies.design import ALL
from scm_spacy.studies.totals import Totals
from scm_spacy.studies.word_shifts import TermCounts

#: Unless told how many terms to list, explain at most this many differences, in about `_ROWS` rows.
MOST_DIFFERENCES = 2_000
_ROWS = 20_000


def difference_words_table(
    differences: pd.DataFrame, totals: Totals, terms: TermCounts, top: int | None
) -> pd.DataFrame:
    """The `top` terms of each of the lexicon's `differences`, and one row for all the others.

    `terms` are those of the finest totals, which are `totals.finer` if there are any.
    """
    dimensions, finest, codes = list(totals.measure.dimensions), totals.finer or totals, terms.codes
    rows = differences[
        (differences["comparison"] == "difference")
        & differences["dimension"].isin(dimensions)
        & differences["difference"].notna()
    ]
    if top is None:
        rows = rows.loc[rows["p"].fillna(1).nsmallest(MOST_DIFFERENCES).index.sort_values()]
        top = _ROWS // max(len(rows), 1)
    keys, sums, first = terms.in_order(len(finest.groups))
    code_of = keys % len(codes)
    used = np.flatnonzero(np.bincount(code_of))
    term_of = np.searchsorted(used, code_of)
    denominators = [finest.denominators(d) for d in range(len(dimensions))]

    parts = [np.empty((6, 0))]
    for row, (name, (strata, split)) in enumerate(
        zip(rows["dimension"], _sides(rows, totals), strict=True)
    ):
        d = dimensions.index(name)
        groups = split[:, strata.usable(split, denominators[d]).all(axis=0)]
        sizes, poles = denominators[d][groups], codes.poles[used, d]
        factors = sizes.sum(axis=0) / sizes.sum() / sizes
        # Matches on our side, matches on theirs, and the contribution.
        found = np.zeros((3, len(used)))
        for side, sign in enumerate((1, -1)):
            lengths = first[groups[side] + 1] - first[groups[side]]
            entries = ranges(first[groups[side]], lengths)
            term, matches = term_of[entries], sums[entries, 0]
            net = sums[entries, 1 + d] if sums.shape[1] > 1 else matches * poles[term]
            found[side] = np.bincount(term, matches, len(used))
            found[2] += sign * np.bincount(term, net * factors[side].repeat(lengths), len(used))
        polar = np.flatnonzero((poles != 0) & (found[0] + found[1] > 0))
        listed = _largest(used[polar], found[:, polar], top)
        parts.append(np.vstack([np.full((listed.shape[1], 2), (row, d)).T, listed]))

    columns = np.hstack(parts)
    source, dimension, code, ours, theirs = columns[:5].astype(np.int64)
    about = ["target", "across", *totals.groups.by, "versus", "dimension"]
    table = rows[about + ["adjusted_for"] * bool(totals.adjust)].iloc[source]
    return table.reset_index(drop=True).assign(
        **terms.described(code, dimension),
        matched=ours,
        versus_matched=theirs,
        contribution=columns[5],
    )


def _sides(rows: pd.DataFrame, totals: Totals) -> Iterator[tuple[Strata, Array]]:
    """For each row, the finest groups of its two sides, as (2, strata)."""
    by, finest, places = totals.groups.by, (totals.finer or totals).groups, {}
    for groups in (view.groups for view in views(totals)):
        strata = Strata.of(groups, finest)
        for number, cell in enumerate(groups.cells):
            values = dict(zip(groups.by, cell, strict=True))
            places[tuple(values.get(name, ALL) for name in by)] = strata, number * groups.slots
    slots = {target: slot for slot, target in enumerate(finest.targets)}
    for target, across, versus, *own in rows[["target", "across", "versus", *by]].to_numpy():
        other = (versus if name == across else x for name, x in zip(by, own, strict=True))
        (strata, ours), (_, theirs) = places[tuple(own)], places[tuple(other)]
        yield strata, strata.split(np.array([ours, theirs]) + slots[target])


def _largest(codes: Array, found: Array, top: int) -> Array:
    """The code and the column of `found` for the `top` terms, and then −1 and the others' sums."""
    sizes = np.abs(found[2])
    near = np.flatnonzero(sizes >= (np.partition(sizes, -top)[-top] if len(codes) > top else 0))
    chosen = near[np.argsort(-sizes[near], kind="stable")[:top]]
    listed = np.vstack([codes[chosen], found[:, chosen]])
    if len(chosen) == len(codes):
        return listed
    return np.column_stack([listed, [-1, *np.delete(found, chosen, axis=1).sum(axis=1)]])
