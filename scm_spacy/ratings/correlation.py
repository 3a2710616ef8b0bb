"""Spearman's and Pearson's correlations, quick enough to take a thousand times.

Means of a few ratings have few distinct values, so only those are sorted and ranked.
"""

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel

#: Two items correlate perfectly, whatever their scores.
FEWEST_ITEMS = 3
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _tally(keys: Array, slots: Array, codes: Array, distinct: Array, counts: Array) -> int:
    """Number the distinct keys through a hash table. `slots` is a power of two of −1s."""
    found, mask = 0, at(len(slots) - 1)
    for i in range(len(keys)):
        key = keys[i]
        slot = ((key ^ (key >> at(32))) * _GOLDEN_RATIO >> at(32)) & mask
        while slots[slot] >= 0 and distinct[at(slots[slot])] != key:
            slot = (slot + at(1)) & mask
        if slots[slot] < 0:
            slots[slot], distinct[found], counts[found] = found, key, 0
            found += 1
        codes[i] = slots[slot]
        counts[at(slots[slot])] += 1
    return found


@kernel
def _products(codes: Array, scores: Array, other_codes: Array, other_scores: Array) -> float:
    total = 0.0
    for i in range(len(codes)):
        total += scores[at(codes[i])] * other_scores[at(other_codes[i])]
    return total


def _standardised(scores: Array) -> tuple[Array, list[Array]] | None:
    """Each score's code, and each code's rank and value, centred and with squares that sum to 1."""
    size = len(scores)
    codes, counts = np.empty((2, size), np.int32)
    keys, distinct = (scores + 0.0).view(np.uint64), np.empty(size, np.uint64)  # No −0.
    found = _tally(keys, np.full(2 << size.bit_length(), -1, np.int32), codes, distinct, counts)
    if found < 2:
        return None
    values, counts = distinct[:found].view(float), counts[:found]
    order, ranks = np.argsort(values), np.empty(found)
    ranks[order] = np.cumsum(counts[order]) - counts[order] / 2  # Ties share their mean rank.
    centred = [one - (counts * one).sum() / size for one in (ranks, values)]
    return codes, [one / np.sqrt((counts * one**2).sum()) for one in centred]


def correlations(halves: Array) -> tuple[float, float]:
    """Spearman's and Pearson's between two rows, or NaN where one does not vary."""
    first, second = map(_standardised, halves)
    if halves.shape[1] < FEWEST_ITEMS or first is None or second is None:
        return np.nan, np.nan
    # Rounded, so that perfect agreement is 1 and no more.
    spearman, pearson = (
        round(_products(first[0], ours, second[0], theirs), 12)
        for ours, theirs in zip(first[1], second[1], strict=True)
    )
    return spearman, pearson
