"""Agreement beyond chance, for many weightings of the items at once, as a bootstrap needs.

Spearman's and Pearson's correlations, quick enough to take a thousand times.

Means of a few ratings have few distinct values, so only those are sorted and ranked.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel

_BATCH_CELLS = 1 << 20


def resampled(counts: Array, resamples: int, seed: int, width: int = 1) -> Iterator[Array]:
    """Batches of bootstrap weights, a row per resample, for things that occur `counts` times."""
    rng, total = np.random.default_rng(seed), counts.sum()
    batch = max(1, _BATCH_CELLS // max(len(counts), width))
    for done in range(0, resamples, batch):
        yield rng.multinomial(total, counts / total, min(batch, resamples - done)).astype(float)


def _ratio(observed: Array, expected: Array, defined: Array) -> Array:
    """One less the observed disagreement as a share of that expected by chance."""
    return 1 - observed / np.where(defined, expected, np.nan)


def many_raters(votes: sparse.csr_array, weights: Array, values: Array | None) -> dict[str, Array]:
    """The coefficients that do not need to know who gave which label.

    `votes` is items × labels, with at least two votes an item; `weights` is weightings × items;
    `values` are the labels' numbers in rising order, if they have any. NaN stands for a
    weighting in which only one label occurs.

    Fleiss' kappa averages each item's share of agreeing pairs and of each label, so items may
    have different numbers of votes; with equal numbers it is Fleiss (1971). Alpha is
    Krippendorff's: 1 − (n − 1) Σ o(c, k) δ²(c, k) / Σ n(c) n(k) δ²(c, k).
    """
    sizes = votes.sum(axis=1)
    unlike = sizes**2 - votes.power(2).sum(axis=1)  # Ordered pairs of different labels.
    items, totals = weights.sum(axis=1), weights @ votes
    defined, n = np.count_nonzero(totals, axis=1) > 1, totals.sum(axis=1)
    disagreement = weights @ (unlike / (sizes * (sizes - 1))) / items
    shares = (weights / sizes) @ votes / items[:, None]
    found = {
        "observed_agreement": 1 - disagreement,
        "fleiss_kappa": _ratio(disagreement, 1 - (shares**2).sum(axis=1), defined),
        "alpha_nominal": _ratio(
            (n - 1) * (weights @ (unlike / (sizes - 1))), n**2 - (totals**2).sum(axis=1), defined
        ),
    }
    if values is None:
        return found
    # The ordinal distance between two labels is the interval one between their mid-ranks.
    ranks = np.cumsum(totals, axis=1) - totals / 2
    for name, points in (("alpha_ordinal", ranks), ("alpha_interval", values[None])):
        x = points - (totals * points).sum(axis=1, keepdims=True) / n[:, None]
        within = sizes * (votes @ (x**2).T).T - (votes @ x.T).T ** 2
        observed = (weights * within / (sizes - 1)).sum(axis=1)
        found[name] = _ratio((n - 1) * observed, n * (totals * x**2).sum(axis=1), defined)
    return found


def cohen_kappa(cells: Array, weights: Array) -> Array:
    """Cohen (1960). `cells` has a row for each pair of label codes, and `weights` counts them."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    codes = np.unique(cells)
    first, second = (shares @ (column[:, None] == codes) for column in cells.T)
    defined = np.count_nonzero(first + second, axis=1) > 1
    return _ratio(shares @ (cells[:, 0] != cells[:, 1]), 1 - (first * second).sum(axis=1), defined)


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
