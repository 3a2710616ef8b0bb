"""Coefficients of agreement between raters, and the correlations of split-half reliability.

Each coefficient is 1 − observed disagreement / disagreement expected by chance. Cohen's kappa
expects each rater to keep to their own shares of the labels, and Fleiss' kappa pools the shares.
For n labels in all, with coincidences o and a distance δ between labels, Krippendorff's is

    alpha = 1 − (n − 1) · Σ o(c, k) δ²(c, k) / Σ n(c) n(k) δ²(c, k)

The coefficients take a row of weights on the items for each resample of a bootstrap, and work out
all the rows at once. Calling statsmodels and the `krippendorff` package for each resample took 300
times as long, on 4,000 items with five ratings each. The tests compare the values with theirs.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: The fewest items for a correlation. Two correlate perfectly, whatever their scores.
FEWEST_ITEMS = 3
_BATCH_CELLS = 1 << 20
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def cohen_kappa(pairs: Array, weights: Array) -> Array:
    """Kappa for each row of `weights`, which counts the items with each of the label `pairs`."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    labels = np.unique(pairs)
    first, second = (shares @ (column[:, None] == labels) for column in pairs.T)
    defined = np.count_nonzero(first + second, axis=1) > 1
    observed = shares @ (pairs[:, 0] != pairs[:, 1])
    return _beyond_chance(observed, 1 - (first * second).sum(axis=1), defined)


def pooled_coefficients(
    votes: "csr_array", weights: Array, values: Array | None
) -> dict[str, Array]:
    """Observed agreement, Fleiss' kappa and alpha, which need not know who gave which label.

    `votes` is items × labels, with two or more votes an item, and `weights` is resamples × items.
    Ordinal and interval alpha need the labels' `values`, in rising order. Fleiss' kappa averages
    over the items, so they may differ in their numbers of votes.
    """
    sizes = votes.sum(axis=1)
    unlike_pairs = sizes**2 - votes.power(2).sum(axis=1)
    items, totals = weights.sum(axis=1), weights @ votes
    defined, n = np.count_nonzero(totals, axis=1) > 1, totals.sum(axis=1)
    disagreement = weights @ (unlike_pairs / (sizes * (sizes - 1))) / items
    shares = (weights / sizes) @ votes / items[:, None]
    observed = (n - 1) * (weights @ (unlike_pairs / (sizes - 1)))
    results = {
        "observed_agreement": 1 - disagreement,
        "fleiss_kappa": _beyond_chance(disagreement, 1 - (shares**2).sum(axis=1), defined),
        "alpha_nominal": _beyond_chance(observed, n**2 - (totals**2).sum(axis=1), defined),
    }
    if values is None:
        return results
    # The ordinal distance between two labels is the interval distance between their mid-ranks.
    ranks = np.cumsum(totals, axis=1) - totals / 2
    for name, points in (("alpha_ordinal", ranks), ("alpha_interval", values[None])):
        x = points - (totals * points).sum(axis=1, keepdims=True) / n[:, None]
        within_items = sizes * (votes @ (x**2).T).T - (votes @ x.T).T ** 2
        observed = (n - 1) * (weights * within_items / (sizes - 1)).sum(axis=1)
        results[name] = _beyond_chance(observed, n * (totals * x**2).sum(axis=1), defined)
    return results


def _beyond_chance(observed: Array, expected: Array, defined: Array) -> Array:
    """NaN for a resample in which only one label occurs."""
    return 1 - observed / np.where(defined, expected, np.nan)


def bootstrap_weights(counts: Array, resamples: int, seed: int, width: int = 1) -> Iterator[Array]:
    """Resample kinds of item that occur `counts` times, in batches of a row per resample.

    A batch is small enough that the caller can also keep `width` numbers for each resample.
    """
    rng, total = np.random.default_rng(seed), counts.sum()
    batch = max(1, _BATCH_CELLS // max(len(counts), width))
    for done in range(0, resamples, batch):
        yield rng.multinomial(total, counts / total, min(batch, resamples - done)).astype(float)


def spearman_brown(r: float, factor: float = 2) -> float:
    """The reliability of `factor` times as many ratings. It has no meaning for a negative r."""
    return factor * r / (1 + (factor - 1) * r) if r >= 0 else np.nan


def correlations(halves: Array) -> tuple[float, float]:
    """Spearman's ρ and Pearson's r between two rows, or NaN if one of them does not vary.

    Means of a few ratings have few distinct values, so only those are ranked. On 26,000 items,
    `scipy.stats` took 24 times as long, and this runs for each of a thousand trials.
    """
    first, second = map(_standardised, halves)
    if halves.shape[1] < FEWEST_ITEMS or first is None or second is None:
        return np.nan, np.nan
    (codes, ranks, values), (other_codes, other_ranks, other_values) = first, second
    spearman = _sum_of_products(codes, ranks, other_codes, other_ranks)
    pearson = _sum_of_products(codes, values, other_codes, other_values)
    return round(spearman, 12), round(pearson, 12)  # So that perfect agreement is 1 and no more.


def _standardised(scores: Array) -> tuple[Array, Array, Array] | None:
    """Each score's code, and each code's rank and value, centred and with squares that sum to 1."""
    size = len(scores)
    codes, counts = np.empty((2, size), np.int32)
    # Scores are compared by their bits, so adding 0 turns −0 into 0.
    keys, distinct = (scores + 0.0).view(np.uint64), np.empty(size, np.uint64)
    found = _factorize(keys, np.full(2 << size.bit_length(), -1, np.int32), codes, distinct, counts)
    if found < 2:
        return None
    values, counts = distinct[:found].view(float), counts[:found]
    order, ranks = np.argsort(values), np.empty(found)
    ranks[order] = np.cumsum(counts[order]) - counts[order] / 2  # Ties share their mean rank.
    centred = (x - (counts * x).sum() / size for x in (ranks, values))
    ranks, values = (x / np.sqrt((counts * x**2).sum()) for x in centred)
    return codes, ranks, values


@kernel
def _factorize(keys: Array, slots: Array, codes: Array, distinct: Array, counts: Array) -> int:
    """Number the distinct keys. `slots` is an empty hash table: a power of two of −1s."""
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
def _sum_of_products(codes: Array, scores: Array, other_codes: Array, other_scores: Array) -> float:
    total = 0.0
    for i in range(len(codes)):
        total += scores[at(codes[i])] * other_scores[at(other_codes[i])]
    return total
