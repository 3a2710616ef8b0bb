"""Word shifts: each term's contribution to a target's distance from its baseline.

A lexicon score is Σ_w n_w / B, with n_w the net count of term w and B the denominator. So the
distance from the baseline is exactly Σ_w (n_w / B for the target − n_w / B for all posts).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, kernel
from scm_spacy.errors import warn
from scm_spacy.measures.lexicon import LexiconMeasure, TermCodes
from scm_spacy.stats.sums import KeyedSums, sorting_order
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


def _pooled(keys: Array, sums: Array, span: int) -> KeyedSums:
    pooled = KeyedSums(sums.shape[1], sums.dtype.type)
    pooled.add(keys % span, sums, np.arange(len(keys)))
    return pooled


class TermCounter:
    """Most matches go to a few large groups, which get a dense row each. The rest are hashed."""

    def __init__(self, lexicon: LexiconMeasure, slots: int, targets: int) -> None:
        codes, by_posts = lexicon.codes, lexicon.denominator == "posts"
        self._lexicon, self._codes, self._by_posts = lexicon, codes, by_posts
        self._slots, self._targets = slots, targets
        self._polar = np.asarray(codes.poles.any(axis=1))
        self._sums = KeyedSums(1 + codes.poles.shape[1], np.float64) if by_posts else KeyedSums(1)
        self._by_cell = True
        self._dense = np.zeros((0 if by_posts else _DENSE_COUNTS // len(codes), len(codes)), "i4")
        self._dense_groups: dict[int, int] = {}
        self._dense_matches = 0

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
        if self._dense_matches > 1 << 30:  # Before a dense count could overflow.
            self._empty_dense()
        if self._by_cell and len(self._sums) > MAX_ENTRIES:
            self._empty_dense()
            self._sums = _pooled(*self._sums.items(), self._slots * len(self._codes))
            self._by_cell = False
            warn("There are too many cells to count words in each, so the words table pools them.")

    def finish(self, renumbered: Array) -> TermCounts:
        """`renumbered` gives each group its final number."""
        self._empty_dense()
        keys, sums = self._sums.items()
        if self._by_cell:
            span = len(self._codes)
            keys += ((renumbered - np.arange(len(renumbered))) * span)[keys // span]
        return TermCounts(self._codes, self._slots, self._by_cell, keys, sums)

    def _dense_rows(self, groups: Array) -> Array:
        """Each use's dense row, or −1. The groups of all posts get them, while there are any."""
        rows = np.full(groups.max() + 1, -1)
        for group in (np.flatnonzero(np.bincount(groups)[:: self._slots]) * self._slots).tolist():
            if len(self._dense_groups) < len(self._dense):
                self._dense_groups.setdefault(group, len(self._dense_groups))
            rows[group] = self._dense_groups.get(group, -1)
        return rows[groups]

    def _empty_dense(self) -> None:
        for group, row in self._dense_groups.items():
            codes = np.flatnonzero((self._dense[row] > 0) & self._polar)
            self._sums.add(group * len(self._codes) + codes, self._dense[row, :, None], codes)
            self._dense[row] = 0
        self._dense_groups, self._dense_matches = {}, 0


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


class _Terms(NamedTuple):
    """The high and low terms of one group on one dimension, sorted by code."""

    codes: Array
    matches: Array
    #: n_w / B.
    shares: Array


def words_table(totals: Totals, terms: TermCounts, top: int | None) -> pd.DataFrame:
    """The `top` terms of each target, cell and dimension, and one row for all the others."""
    codes = terms.codes
    blocks = sorted(_blocks(totals, terms, top), key=lambda block: block[:3])
    sizes = [block[3].shape[1] for block in blocks]
    target, cell, dimension = (
        np.repeat(np.array([block[i] for block in blocks], int), sizes) for i in range(3)
    )
    columns = np.hstack([np.empty((4, 0)), *(block[3] for block in blocks)])
    code, matches, baseline = columns[:3].astype(np.int64)
    listed = code >= 0
    term = labels([*codes.terms, OTHER], np.where(listed, codes.entries(code), len(codes.terms)))
    return pd.DataFrame(
        {
            "target": labels(totals.groups.targets, target),
            **cell_labels(totals.groups, cell),
            "dimension": labels(totals.measure.dimensions, dimension),
            "term": term.remove_unused_categories(),
            "pole": labels(["high", "low"], np.where(listed, codes.poles[code, dimension] < 0, -1)),
            "negated": listed & (code % 2 == 1),
            "matched": matches,
            "baseline_matched": baseline,
            "contribution": columns[3],
        }
    )


def _blocks(
    totals: Totals, terms: TermCounts, top: int | None
) -> Iterator[tuple[int, int, int, Array]]:
    """Target, cell, dimension and the rows of `_shift`, for each score that there is."""
    groups, order = totals.groups, sorting_order(terms.keys)
    first = np.searchsorted(terms.keys, np.arange(len(groups) + 1) * len(terms.codes), sorter=order)
    denominators = np.array([totals.denominators(d) for d in range(terms.codes.poles.shape[1])])
    scored = np.array([groups.by_cell(x)[:, 1 : len(groups.targets)] > 0 for x in denominators])
    top = top or max(_FEWEST_TERMS, ROWS // max(int(scored.sum()), 1))

    def terms_of(group: int) -> list[_Terms]:
        rows = order[first[group] : first[group + 1]]
        codes, sums, found = terms.keys[rows] % len(terms.codes), terms.sums[rows], []
        for d, poles in enumerate(terms.codes.poles.take(codes, axis=0).T):
            polar = np.flatnonzero(poles)
            matches = sums[:, 0][polar]
            net = sums[polar, 1 + d] if sums.shape[1] > 1 else matches * poles[polar]
            found.append(_Terms(codes[polar], matches, net / max(denominators[d, group], 1)))
        return found

    positions, top = (
        np.zeros((len(denominators), len(terms.codes)), np.int32),
        min(top, len(terms.codes)),
    )
    for cell in np.flatnonzero(scored.any(axis=(0, 2))).tolist():
        baseline = terms_of(cell * groups.slots)
        for d, known in enumerate(baseline):
            positions[d, known.codes] = np.arange(len(known.codes))
        for target in np.flatnonzero(scored[:, cell].any(axis=0)).tolist():
            for d, own in enumerate(terms_of(cell * groups.slots + target + 1)):
                if scored[d, cell, target]:
                    yield target + 1, cell, d, _shift(own, baseline[d], positions[d], top)


def _shift(own: _Terms, baseline: _Terms, positions: Array, top: int) -> Array:
    """Rows of codes (−1 for the other terms), matches, baseline matches and contributions.

    `positions` gives the position in `baseline` of each code.
    """
    shifts, counts, where = (
        -baseline.shares,
        np.zeros(len(baseline.codes)),
        positions.take(own.codes),
    )
    shifts[where] += own.shares
    counts[where] = own.matches
    sizes, left = np.abs(shifts), len(shifts) - top
    largest = np.flatnonzero(sizes >= (np.partition(sizes, left)[left] if left > 0 else 0))
    # Of two equal terms, the earlier wins.
    largest = largest[np.argsort(-sizes[largest], kind="stable")[:top]]
    rows = np.empty((4, len(largest) + (left > 0)))
    for row, values in zip(rows, (baseline.codes, counts, baseline.matches, shifts), strict=True):
        row[: len(largest)] = values[largest]
    if left > 0:
        totals = (own.matches.sum(), baseline.matches.sum(), shifts.sum())
        rows[0, top], rows[1:, top] = -1, totals - rows[1:, :top].sum(axis=1)
    return rows
