"""Agreement beyond chance, for many weightings of the items at once, as a bootstrap needs."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from scm_spacy.arrays import Array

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
