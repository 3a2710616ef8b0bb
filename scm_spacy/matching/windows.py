"""The words and matches near a target."""

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.mentions import Mentions
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.words import Words


def ranges(starts: Array, lengths: Array) -> Array:
    """The integers of several ranges, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


class Windows:
    """For each text and each target that it mentions, the words within `reach` of that target.

    Each window acts as a text of its own, and has a copy of its text's word numbers.
    """

    def __init__(self, words: Words, mentions: Mentions, reach: int) -> None:
        self._texts = np.repeat(np.arange(len(mentions.first) - 1), np.diff(mentions.first))
        starts, lengths = words.first[self._texts], np.diff(words.first)[self._texts]
        self._words = ranges(starts, lengths)
        self._first = np.concatenate([[0], np.cumsum(lengths)])
        #: What to add to a word's number to get its place in a window's copy.
        self._shifts = self._first[:-1] - starts
        window, start, end = mentions.places.T
        reach = min(reach, len(words.keys))
        edges = np.zeros(len(self._words) + 1, np.int64)
        np.add.at(edges, np.maximum(start + self._shifts[window] - reach, self._first[window]), 1)
        np.add.at(
            edges, np.minimum(end + self._shifts[window] + reach, self._first[window + 1]), -1
        )
        self._inside = np.cumsum(edges)[:-1] > 0

    def lengths(self, left_out: Array | None) -> Array:
        counted = self._inside if left_out is None else self._inside & ~left_out[self._words]
        return np.diff(np.searchsorted(np.flatnonzero(counted), self._first)).astype(np.int32)

    def matches(self, found: Matches) -> Matches:
        """The matches that lie wholly inside each window."""
        lengths = np.diff(found.first)[self._texts]
        rows, shifts = ranges(found.first[self._texts], lengths), np.repeat(self._shifts, lengths)
        starts, ends = found.starts[rows] + shifts, found.ends[rows] + shifts
        before = np.concatenate([[0], np.cumsum(self._inside)])
        kept = before[ends] - before[starts] == ends - starts
        first = np.searchsorted(starts[kept], self._first).astype(np.int32)
        return Matches(
            first, found.entries[rows[kept]], found.negated[rows[kept]], starts[kept], ends[kept]
        )
