"""Stratified draws of whole groups, such as threads: folds, the best fold, and a share to hold out.

The best fold is that of StereoHoax, section 6.1. Many sets of stratified, grouped folds are drawn.
For each fold, x is the distance of its share of the rows from the share wanted, and y is the
Wasserstein distance between the sizes of its groups and those of the rest. With both scaled to run
from 0 to 1 over all the folds, the best one has the least

    √((size_weight · x)² + y²)
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from scm_spacy.arrays import Array


def class_counts(groups: Sequence[int], classes: Sequence[object]) -> Array:
    """The rows of each class in each group, of the shape (groups, classes)."""
    names = {name: index for index, name in enumerate(sorted(set(classes), key=str))}
    counts = np.zeros((max(groups) + 1, len(names)))
    np.add.at(counts, (groups, [names[name] for name in classes]), 1)
    return counts


def assign_folds(counts: Array, shares: Sequence[float], repeats: int, seed: int) -> Array:
    """The fold of each group in each repeat, of the shape (repeats, groups).

    Each group in turn goes where it least raises Σ (a fold's part of a class)² / its share, which
    is lowest when every fold has its share of every class. scikit-learn's StratifiedGroupKFold is
    as greedy, but has equal folds only, and its repeats differ only in how they break ties.
    """
    parts, room = counts / np.maximum(counts.sum(axis=0), 1), np.asarray(shares)
    # Large groups tend to go first, so that the small ones can even the folds out.
    weights = counts.sum(axis=1) * np.random.default_rng(seed).random((repeats, len(counts)))
    loads = np.zeros((repeats, len(room), counts.shape[1]))
    folds, each = np.empty(weights.shape, int), np.arange(repeats)
    for groups in np.argsort(-weights, axis=1).T:
        added = parts[groups][:, None]
        best = (((2 * loads + added) * added).sum(axis=2) / room).argmin(axis=1)
        loads[each, best] += added[:, 0]
        folds[each, groups] = best
    return folds


def best_fold(
    counts: Array, share: float, repeats: int, size_weight: float, seed: int
) -> tuple[Array, dict[str, float]]:
    """Whether each of two or more groups is in the best fold, and how well that fold fits."""
    from scipy.stats import wasserstein_distance

    whole, sizes = int(1 / share + 1e-9), counts.sum(axis=1)
    rest = 1 - whole * share
    shares_of_folds = [share] * whole + ([rest] if rest > 1e-9 else [])
    folds = assign_folds(counts, shares_of_folds, repeats, seed)
    drawn = (repeat == fold for repeat in folds for fold in range(whole))
    candidates = [held for held in drawn if held.any() and not held.all()]
    candidates = candidates or [np.arange(len(sizes)) == sizes.argmin()]
    shares = np.array([sizes[held].sum() / sizes.sum() for held in candidates])
    distances = np.array([wasserstein_distance(sizes[held], sizes[~held]) for held in candidates])
    best = int(np.hypot(size_weight * _scaled(abs(shares - share)), _scaled(distances)).argmin())
    fit = {"share": shares[best], "distance": distances[best], "candidates": len(candidates)}
    return candidates[best], fit


def _scaled(values: Array) -> Array:
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread > 1e-12 else np.zeros_like(values)


def hold_out(
    groups: Sequence[int], texts: Sequence[str], classes: Sequence[str], share: float, seed: int
) -> set[int]:
    """Whole groups that hold about `share` of the items, stratified by their rarest class.

    Groups are drawn by a hash of their texts, so the order of the rows does not matter.
    """
    members = defaultdict(list)
    for item, group in enumerate(groups):
        members[group].append(item)
    sizes, strata = Counter(classes), defaultdict(list)
    for group, items in members.items():
        rarest = min((classes[item] for item in items), key=lambda name: (sizes[name], name))
        content = "\n".join([str(seed), *sorted(texts[item] for item in items)])
        strata[rarest].append((hashlib.sha256(content.encode()).digest(), len(items), group))
    chosen: set[int] = set()
    for stratum in strata.values():
        wanted = share * sum(size for _, size, _ in stratum)
        taken: list[int] = []
        for _, size, group in sorted(stratum):
            if size < 2 * wanted and len(taken) < len(stratum) - 1:
                taken.append(group)
                wanted -= size
        if not taken and len(stratum) > 1:
            taken.append(min(stratum, key=lambda one: (one[1], one[0]))[2])
        chosen.update(taken)
    return chosen
