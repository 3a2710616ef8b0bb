"""How often each term matches in each group, in bounded memory."""

from dataclasses import dataclass, replace

import numpy as np

from scm_spacy.analysis.passages import Passages
from scm_spacy.analysis.sums import KeyedSums
from scm_spacy.analysis.term_codes import TermCodes
from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, kernel
from scm_spacy.errors import warn
from scm_spacy.matching.scores import Counts

#: With more distinct triples of cell, target and term than this, the cells are pooled.
MAX_ENTRIES = 5_000_000
_DENSE_COUNTS = 1 << 23


@dataclass(frozen=True)
class TermCounts:
    codes: TermCodes
    slots: int
    by_cell: bool
    #: `group * len(codes) + code`.
    keys: Array
    #: Matches; and under the denominator `posts`, the term's part of the numerator by dimension.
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

    def __init__(self, codes: TermCodes, slots: int, *, by_posts: bool) -> None:
        self._codes, self._slots, self._by_posts = codes, slots, by_posts
        self._polar = np.asarray(codes.poles.any(axis=1))
        self._sums = KeyedSums(1 + codes.poles.shape[1], np.float64) if by_posts else KeyedSums(1)
        self._by_cell = True
        self._dense = np.zeros((0 if by_posts else _DENSE_COUNTS // len(codes), len(codes)), "i4")
        self._dense_groups: dict[int, int] = {}
        self._dense_matches = 0

    def add(self, passages: Passages, groups: Array, wanted: Array, counts: Counts) -> None:
        used, first = passages.used[wanted], passages.first_term
        groups = groups[wanted] if self._by_cell else groups[wanted] % self._slots
        keys, rows = (empty(int(np.diff(first)[used].sum()), np.int64) for _ in range(2))
        dense = (self._dense_rows(groups), self._dense)
        size = _spread(used, groups, first, passages.terms, self._polar, *dense, keys, rows)
        if self._by_posts:
            # A post is high once, however many high terms it has, so they share its 1 equally.
            poles, lengths = self._codes.poles[passages.terms], np.diff(first)
            high, low = (np.repeat(side.T, lengths, axis=0) for side in (counts.high, counts.low))
            shares = poles / np.maximum(np.where(poles > 0, high, low), 1)
            self._sums.add(keys[:size], np.column_stack([np.ones(len(poles)), shares]), rows[:size])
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

    def finish(self, places: Array) -> TermCounts:
        """`places` gives each cell its final number."""
        self._empty_dense()
        keys, sums = self._sums.items()
        if self._by_cell:
            span = self._slots * len(self._codes)
            keys += ((places - np.arange(len(places))) * span)[keys // span]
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


@kernel
def _spread(
    used: Array,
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
    for i in range(len(used)):
        for row in range(first[at(used[i])], first[at(used[i] + 1)]):
            code = terms[at(row)]
            if dense_rows[i] >= 0:
                dense[at(dense_rows[i]), at(code)] += 1
            else:
                keys[at(size)], rows[at(size)] = groups[i] * len(polar) + code, row
                size += polar[at(code)]
    return size
