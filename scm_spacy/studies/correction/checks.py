"""Refuse ratings that are plainly no random sample of the study's passages.

A correction takes each rated passage to stand for many others. With hand-picked passages, or those
of another corpus, it would give a wrong number under the name of the raters.
"""

from itertools import combinations
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.ratings.answers import origin
from scm_spacy.stats.balance import BINS, least_likely, log_bounds
from scm_spacy.stats.jackknife import ALL_BUCKETS, BUCKETS, BY_TEXT
from scm_spacy.studies.correction.collection import Collected

#: Bounds on the chance that a random sample leans as far, below which to stop, and to warn.
REFUSED, DOUBTED = 1e-6, 1e-4
#: A good measure may agree exactly with fewer ratings than this.
_FEWEST_EQUAL = 30
_ROW, _WORDS, _SCORES = range(3)
_CURE = (
    "Draw them with scm sample, and rate the sheet from the top without sorting it first. If you "
    "drew them yourself within the cells of a column, name it in a further column, sampled_by."
)


def check_sample(collected: Collected) -> None:
    _check_frame(collected)
    slots, count = collected.passages["slot"].to_numpy(), len(collected.constructs)
    for number, construct in enumerate(collected.constructs):
        rated = ~np.isnan(collected.mean_ratings(construct))
        subjects = {collected.targets[x]: rated & (slots == x) for x in np.unique(slots[rated])}
        for name, chosen in subjects.items():
            _check_sources(collected, chosen, f"The rated passages of {name}")
        # A few hand-picked passages for each of many targets show only together.
        subjects |= {"the targets": rated} if len(subjects) > 1 else {}
        features = {
            _SCORES + number: f"have too many {{}} scores on {construct.measure}",
            _SCORES
            + count
            + number: f"too often or too seldom have a score on {construct.measure}",
            _WORDS: "have too many {} counts of words",
            _ROW: "have too many {} row numbers in the input",
        }
        for name, chosen in subjects.items():
            for feature, fault in features.items():
                lean, chance = least_likely(_exponents(collected, chosen, feature))
                finding = f"The rated passages of {name} {fault.replace('{}', lean, 1)}"
                # A file may be in random order, and then its first rows are a random sample.
                if chance < REFUSED and feature != _ROW:
                    raise ScmError(f"{finding} to be a random sample of them all. {_CURE}")
                if chance < DOUBTED:
                    warn(f"{finding}. Unless they are a random sample, the correction is wrong.")
    _check_raters(collected)
    _check_copied_scores(collected)


def _check_frame(collected: Collected) -> None:
    """A key says how many passages its row was drawn from. Any further ones had no chance."""
    entries, width = collected.sheets.entries, len(collected.targets)
    groups = collected.passages["group"].to_numpy()[collected.entries]
    sizes: dict[Any, Array] = {}
    for (_, entry), group in zip(entries.iterrows(), groups.tolist(), strict=True):
        by, (cell, slot) = entry["sampled_by"], divmod(group, width)
        if entry["key"] is None:
            continue
        if (by, slot) not in sizes:
            strata = collected.numbered(by)
            sizes[by, slot] = np.bincount(strata, collected.sizes[slot::width])[strata]
        now, then = int(sizes[by, slot][cell]), entry["key"].drawn_from
        where = "".join(f", {x} {collected.cells[cell][collected.columns.index(x)]}" for x in by)
        finding = (
            f"was drawn from {then:,} passages of {collected.targets[slot]}{where}, and this study "
            f"has {now:,}."
        )
        if now > then:
            raise ScmError(
                f"{origin(entry)}: the row {finding} So it is no sample of them all. Give the "
                "inputs, targets, filters and unit that it was drawn with, and keep any column "
                "sampled_by."
            )
        if now < then:
            warn(
                f"The sample {finding} The correction holds only if all of these were among those."
            )


def _exponents(collected: Collected, chosen: Array, feature: int) -> Array:
    keys, counts = collected.histogram
    width, features = len(collected.targets), collected.bins.shape[1]
    chosen = chosen & (collected.bins[:, feature] >= 0)
    cells, slots = np.divmod(collected.passages["group"].to_numpy()[chosen], width)
    starts = ((collected.strata[cells] * width + slots) * features + feature) * BINS
    total = log_bounds(np.ones(1), np.zeros(1))
    for start in np.unique(starts):
        first, end = np.searchsorted(keys, [start, start + BINS])
        own = np.searchsorted(
            keys[first:end], start + collected.bins[chosen, feature][starts == start]
        )
        total += log_bounds(counts[first:end], np.bincount(own, minlength=end - first))
    return total


def _check_sources(collected: Collected, chosen: Array, subject: str) -> None:
    """By Chernoff's bound, k or more where μ are expected have a chance below e^(k − μ) (μ/k)^k."""
    width = len(collected.targets)
    cells, slots = np.divmod(collected.passages["group"].to_numpy()[chosen], width)
    sizes = np.bincount(collected.strata, collected.sizes[slots[0] :: width])
    chances = np.bincount(collected.strata[cells], minlength=len(sizes)) / np.maximum(sizes, 1)
    groups, buckets = np.divmod(collected.keys, ALL_BUCKETS)
    rows = (groups % width == slots[0]) & (buckets < BY_TEXT)
    weights = collected.sums[rows, 0] * chances[collected.strata[groups[rows] // width]]
    expected = np.bincount(buckets[rows], weights, BUCKETS)
    own = (collected.clusters[chosen, 0] % np.uint64(BUCKETS)).astype(int)
    found = np.bincount(own, minlength=BUCKETS)
    k, mean = found[found > expected], expected[found > expected]
    if (k - mean + k * np.log(mean / k) < np.log(REFUSED / BUCKETS)).any():
        raise ScmError(
            f"{subject} are too often by one author, or from one document, to be a random sample "
            f"of them all. {_CURE}"
        )


def _check_raters(collected: Collected) -> None:
    """One rater may be stricter than another, which must not pass for a difference."""
    ratings, width = collected.ratings, len(collected.targets)
    cells, slots = np.divmod(collected.passages["group"].to_numpy()[ratings["passage"]], width)
    values = {"target": np.array(collected.targets)[slots]}
    for position, name in enumerate(collected.columns):
        values[name] = np.array([cell[position] for cell in collected.cells])[cells]
    for name, column in values.items():
        raters = ratings.groupby(column)["rater"]
        # Among few ratings, two sides may miss each other's raters by chance.
        sets = {x: set(own) for x, own in raters if len(own) >= 10 * own.nunique()}
        apart = next((x for x in combinations(sets, 2) if sets[x[0]].isdisjoint(sets[x[1]])), None)
        if apart:
            warn(
                f"The ratings for the {name} {listing(apart).replace(', ', ' and ', 1)} are from "
                "different raters or files. Any difference between the raters is part of the "
                "corrected difference."
            )


def _check_copied_scores(collected: Collected) -> None:
    """A table that was cut from the posts may still have their `--mean` column."""
    for construct, scores in zip(collected.constructs, collected.scores.T, strict=True):
        pairs = np.array([scores, collected.mean_ratings(construct)])
        ours, theirs = pairs[:, ~np.isnan(pairs).any(axis=0)]
        if len(ours) >= _FEWEST_EQUAL and np.ptp(ours) and np.allclose(ours, theirs, atol=0):
            warn(
                f"All {len(ours):,} ratings of {construct.name} equal the measure's own scores. If "
                "that column came along from the posts, nothing was corrected: replace it with "
                "the raters' answers, or remove it."
            )
