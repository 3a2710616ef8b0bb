"""Word shifts: each term's contribution to a target's distance from its baseline.

A lexicon score is Σ_w n_w / B, with n_w the net count of term w and B the denominator. So the
distance from the baseline is exactly Σ_w (n_w / B for the target − n_w / B for all posts).
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, inline, kernel, wide
from scm_spacy.errors import warn
from scm_spacy.measures.lexicon import LexiconMeasure, TermCodes
from scm_spacy.stats.sums import KeyedSums, regroup, sorting_order
from scm_spacy.studies.scorer import Batch
from scm_spacy.studies.tables import cell_labels, labels
from scm_spacy.studies.totals import Totals

OTHER = "(other terms)"
#: Unless told how many terms to list, list as many as fit in about this many rows.
ROWS = 200_000
_FEWEST_TERMS = 5
#: With more distinct triples of cell, target and term than this, the cells are pooled.
MAX_ENTRIES = 5_000_000
_DENSE_COUNTS = 1 << 23


@dataclass(frozen=True)
class TermCounts:
    """How often each term matches in each group."""

    codes: TermCodes
    slots: int
    by_cell: bool
    #: `group * len(codes) + code`.
    keys: Array
    #: Matches; and under the denominator `posts`, n_w on each dimension.
    sums: Array

    def pooled(self) -> "TermCounts":
        keys, sums = _pooled(self.keys, self.sums, self.slots * len(self.codes)).items()
        return replace(self, by_cell=False, keys=keys, sums=sums)

    def in_order(self, groups: int) -> tuple[Array, Array, Array]:
        """The `keys` and `sums` by key, and where each group's start and the last one's end."""
        order = sorting_order(self.keys)
        keys, starts = self.keys[order], np.arange(groups + 1) * len(self.codes)
        return keys, self.sums[order], np.searchsorted(keys, starts)

    def described(self, code: Array, dimension: Array) -> dict[str, Any]:
        """The columns that say which term each row is about. The code −1 is for all the others."""
        codes, listed = self.codes, code >= 0
        entries = np.where(listed, codes.entries(code), len(codes.terms))
        return {
            "term": labels([*codes.terms, OTHER], entries).remove_unused_categories(),
            "pole": labels(["high", "low"], np.where(listed, codes.poles[code, dimension] < 0, -1)),
            "negated": listed & (code % 2 == 1),
        }


def _pooled(keys: Array, sums: Array, span: int) -> KeyedSums:
    pooled = KeyedSums(sums.shape[1], sums.dtype.type)
    pooled.add(keys % span, sums, np.arange(len(keys)))
    return pooled


class TermCounter:
    """Most matches go to a few large groups, which get a dense row each. The rest are hashed.

    If the cells are too many it pools them, and warns with `if_pooled`.
    """

    def __init__(self, lexicon: LexiconMeasure, slots: int, targets: int, if_pooled: str) -> None:
        self._if_pooled = if_pooled
        codes, by_posts = lexicon.codes, lexicon.denominator == "posts"
        self._lexicon, self._codes, self._by_posts = lexicon, codes, by_posts
        self._slots, self._targets = slots, targets
        self._polar = np.asarray(codes.poles.any(axis=1))
        self._sums = KeyedSums(1 + codes.poles.shape[1], np.float64) if by_posts else KeyedSums(1)
        self._by_cell = True
        self._dense = np.zeros((0, len(codes)), np.int32)
        self._most_dense = 0 if by_posts else _DENSE_COUNTS // len(codes)
        self._dense_groups: dict[int, int] = {}
        self._dense_matches = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_dense": self._dense[: len(self._dense_groups)]}

    def add(self, batch: Batch) -> None:
        assert batch.ratios[0].details is not None
        first, terms = batch.ratios[0].details
        wanted = batch.slots <= self._targets
        passages = batch.passages(self._lexicon)[wanted]
        groups = (batch.groups if self._by_cell else batch.slots)[wanted]
        keys, rows = (empty(int(np.diff(first)[passages].sum()), np.int64) for _ in range(2))
        dense = (self._dense_rows(groups), self._dense)
        size = _count_or_key(passages, groups, first, terms, self._polar, *dense, keys, rows)
        if self._by_posts:
            shares = _shares_of_posts(self._codes.poles[terms], first)
            self._sums.add(keys[:size], np.column_stack([np.ones(len(terms)), shares]), rows[:size])
        else:
            rows[:size] = 0
            self._sums.add(keys[:size], np.ones((1, 1), np.int32), rows[:size])
        self._dense_matches += len(keys)
        self._keep_small()

    def merge(self, later: "TermCounter", groups: Array) -> None:
        if self._by_cell and not later._by_cell:
            self._pool()
        groups = groups if self._by_cell else np.arange(max(len(groups), self._slots)) % self._slots
        own = groups[list(later._dense_groups)]
        for old, (group, row) in enumerate(zip(own, self._dense_rows(own), strict=True)):
            if row >= 0:
                self._dense[row] += later._dense[old]
            else:
                self._add_row(group, later._dense[old])
        self._dense_matches += later._dense_matches
        self._sums.merge(later._sums, groups, len(self._codes))
        self._keep_small()

    def _keep_small(self) -> None:
        if self._dense_matches >= 1 << 30:  # Before a dense count could overflow.
            self._empty_dense()
        if self._by_cell and len(self._sums) > MAX_ENTRIES:
            self._pool()

    def _pool(self) -> None:
        self._empty_dense()
        self._sums = _pooled(*self._sums.items(), self._slots * len(self._codes))
        self._by_cell = False

    def finish(self, renumbered: Array) -> TermCounts:
        """`renumbered` gives each group its final number."""
        self._empty_dense()
        keys, sums = self._sums.items()
        if self._by_cell:
            regroup(keys, renumbered, len(self._codes))
        else:
            warn(f"There are too many cells to count words in each, so {self._if_pooled}.")
        return TermCounts(self._codes, self._slots, self._by_cell, keys, sums)

    def _dense_rows(self, groups: Array) -> Array:
        """Each use's dense row, or −1. The groups of all posts get them, while there are any."""
        rows = np.full(groups.max(initial=0) + 1, -1)
        if len(self._dense) < self._most_dense:  # Rows that are not used take no memory.
            used, self._dense = self._dense, np.zeros((self._most_dense, len(self._codes)), "i4")
            self._dense[: len(used)] = used
        for group in (np.flatnonzero(np.bincount(groups)[:: self._slots]) * self._slots).tolist():
            if len(self._dense_groups) < len(self._dense):
                self._dense_groups.setdefault(group, len(self._dense_groups))
            rows[group] = self._dense_groups.get(group, -1)
        return rows[groups]

    def _empty_dense(self) -> None:
        for group, row in self._dense_groups.items():
            self._add_row(group, self._dense[row])
            self._dense[row] = 0
        self._dense_groups, self._dense_matches = {}, 0

    def _add_row(self, group: int, counts: Array) -> None:
        codes = np.flatnonzero((counts > 0) & self._polar)
        self._sums.add(group * len(self._codes) + codes, counts[:, None], codes)


def _shares_of_posts(poles: Array, first: Array) -> Array:
    """A post is high once, however many high terms it has, so they share its 1 equally."""
    shares = np.zeros(poles.shape)
    for pole in (1, -1):
        running = np.vstack([np.zeros(poles.shape[1], int), np.cumsum(poles == pole, axis=0)])
        matches = np.repeat(np.diff(running[first], axis=0), np.diff(first), axis=0)
        shares += (poles == pole) * pole / np.maximum(matches, 1)
    return shares


@kernel
def _count_or_key(
    passages: Array,
    groups: Array,
    first: Array,
    terms: Array,
    polar: Array,
    dense_rows: Array,
    dense: Array,
    keys: Array,
    rows: Array,
) -> int:
    """Count each match in `dense`, or else give it a key. Return how many keys there are."""
    size = 0
    for i in range(len(passages)):
        for row in range(first[at(passages[i])], first[at(passages[i] + 1)]):
            code = terms[at(row)]
            if dense_rows[i] >= 0:
                dense[at(dense_rows[i]), at(code)] += 1
            else:
                keys[at(size)], rows[at(size)] = groups[i] * len(polar) + code, row
                size += polar[at(code)]
    return size


def words_table(totals: Totals, terms: TermCounts, top: int | None) -> pd.DataFrame:
    """The `top` terms of each target, cell and dimension, and one row for all the others."""
    groups, codes, dimensions = totals.groups, terms.codes, totals.measure.dimensions
    denominators = [totals.denominators(d) for d in range(len(dimensions))]
    slots = np.arange(len(groups)) % groups.slots
    is_target = (slots > 0) & (slots < len(groups.targets))
    scored = [np.flatnonzero(is_target & (denominator > 0)) for denominator in denominators]
    top = min(top or max(_FEWEST_TERMS, ROWS // max(sum(map(len, scored)), 1)), len(codes))
    keys, sums, first = terms.in_order(len(groups))

    parts = []
    for d, own in enumerate(scored):
        # Each score has room for `top` terms and the others. What stays NaN is not needed.
        baselines = own - own % groups.slots
        room = np.minimum(top, first[baselines + 1] - first[baselines]) + 1
        rows, poles = np.full((room.sum(), 4), np.nan), np.array(codes.poles[:, d])
        scratch = np.zeros((5, len(codes))), np.zeros((2, len(codes)), np.int64)
        counts = first, keys, sums, 1 + d, poles, np.maximum(denominators[d], 1)
        _shifts(own, baselines, room, *counts, *scratch, rows)
        about = np.column_stack([own.repeat(room), np.full(len(rows), d)])
        parts.append(np.hstack([about, rows])[~np.isnan(rows[:, 0])])
    columns = np.vstack(parts).T
    cell, target = np.divmod(columns[0].astype(np.int64), groups.slots)
    in_order = np.lexsort((columns[1], cell, target))
    dimension, code, matches, in_baseline = columns[1:5, in_order].astype(np.int64)

    return pd.DataFrame(
        {
            "target": labels(groups.targets, target[in_order]),
            **cell_labels(groups, cell[in_order]),
            "dimension": labels(dimensions, dimension),
            **terms.described(code, dimension),
            "matched": matches,
            "baseline_matched": in_baseline,
            "contribution": columns[5, in_order],
        }
    )


@kernel
def _shifts(
    groups: Array,
    baselines: Array,
    room: Array,
    first: Array,
    keys: Array,
    sums: Array,
    net_column: int,
    poles: Array,
    denominators: Array,
    terms: Array,
    indexes: Array,
    rows: Array,
) -> None:
    """Fill in each group's rows of code (−1 for the others), matches, baseline matches and shift.

    `terms` holds those four for each high or low term of the baseline, and then its n_w / B there.
    This is a kernel so that it runs without the GIL, while the figures are drawn.
    """
    positions, heap = indexes[0], indexes[1]
    start = count = 0
    for i in range(len(groups)):
        for is_baseline in range(i == 0 or baselines[i] != baselines[i - 1], -1, -1):
            group = baselines[i] if is_baseline else groups[i]
            count = 0 if is_baseline else count
            for term in range(count):
                terms[1, term], terms[3, term] = 0, -terms[4, term]
            for row in range(first[group], first[group + 1]):
                code, matches = keys[row] - group * len(poles), sums[row, 0]
                net = sums[row, net_column] if sums.shape[1] > 1 else matches * poles[code]
                if poles[code] and is_baseline:
                    positions[code], terms[0, count], terms[2, count] = count, code, matches
                    terms[4, count], count = net / denominators[group], count + 1
                elif poles[code]:
                    terms[1, positions[code]] = matches
                    terms[3, positions[code]] += net / denominators[group]
        listed = min(count, room[i] - 1)
        _largest(terms[3], count, heap, listed)
        for column in range(4):
            others = 0.0
            for term in range(count):
                others += terms[column, term]
            for row in range(listed):
                rows[start + row, column] = terms[column, heap[row]]
                others -= terms[column, heap[row]]
            if count > listed:
                rows[start + listed, column] = others if column else -1
        start += room[i]


@inline
def _largest(values: Array, count: int, heap: Array, size: int) -> None:
    """Put the positions of the `size` largest of `count` values into `heap`, largest first."""
    for slot in range(size - 1, -1, -1):
        _sink(values, heap, size, slot, slot)
    for position in range(size, count):
        if abs(values[position]) > abs(values[heap[0]]):
            _sink(values, heap, size, wide(0), position)
    for left in range(size - 1, 0, -1):
        last, heap[left] = heap[left], heap[0]
        _sink(values, heap, left, wide(0), last)


@inline
def _sink(values: Array, heap: Array, size: int, slot: int, position: int) -> None:
    """Put a position into a heap that has the lowest rank on top, from `slot` down."""
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        child += child + 1 < size and _outranks(values, heap[child], heap[child + 1])
        if _outranks(values, heap[child], position):
            break
        heap[slot], slot = heap[child], child
    heap[slot] = position


@inline
def _outranks(values: Array, a: int, b: int) -> bool:
    """By magnitude. Of two equal terms, the earlier wins."""
    return bool(abs(values[a]) > abs(values[b]) or (abs(values[a]) == abs(values[b]) and a < b))
