"""The corrected mean of any weighted set of a target's passages.

A sample by cells gives passages unequal chances. So a mean that spans several strata weights each
by its passages, and not by its ratings, whatever the cells of the study are.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from scm_spacy.arrays import Array, ranges
from scm_spacy.errors import listing
from scm_spacy.stats.jackknife import ALL_BUCKETS, BY_TEXT, ENOUGH_CLUSTERS
from scm_spacy.stats.prediction_powered import Corrected, Measured, Rated, correct, jump_on_a_scale
from scm_spacy.studies.correction.collection import Collected
from scm_spacy.studies.correction.sampling import FEWEST_RATINGS

#: A stratum has an intercept of its own from this many ratings.
_FEWEST_IN_PART = 5
#: A plain table whose cells are less even than this chance allows was drawn cell by cell.
_UNEVEN = 0.001


class Mean(NamedTuple):
    passages: int
    rated: int
    #: The measure's own score, as the study's tables have it for a cell.
    uncorrected: float
    corrected: Corrected | None
    thin: bool
    #: Why there is no number or no interval.
    reason: str | None


class Means:
    """Works out the means of one construct."""

    def __init__(self, collected: Collected, number: int) -> None:
        self._collected, self._number = collected, number
        self.construct = collected.constructs[number]
        ratings = collected.mean_ratings(self.construct)
        rated = ~np.isnan(ratings)
        self._ratings, self._scores = ratings[rated], collected.scores[rated, number]
        self._clusters = collected.clusters[rated].T
        self._width = len(collected.targets)
        self._groups = collected.passages["group"].to_numpy()[rated]
        self._counts = np.bincount(self._groups, minlength=len(collected.sizes))
        self._first = np.searchsorted(
            collected.keys, np.arange(len(collected.sizes) + 1) * ALL_BUCKETS
        )
        own = collected.ratings.loc[collected.ratings["dimension"] == self.construct.name, "value"]
        self._is_binary = self.construct.limits == (0, 1) and own.isin((0, 1)).all()
        self._strata = [self._strata_of(slot) for slot in range(self._width)]

    def _strata_of(self, slot: int) -> Array:
        """Each fine cell's stratum. Taking a sample of all cells for one by cell does no harm."""
        collected, strata = self._collected, self._collected.strata
        sizes, counts = (
            np.bincount(strata, x[slot :: self._width]) for x in (collected.sizes, self._counts)
        )
        sizes, counts = sizes[sizes > 0], counts[sizes > 0]
        if collected.sheets.design_known or not counts.any() or counts.min() >= _FEWEST_IN_PART:
            return strata
        expected = sizes * counts.sum() / sizes.sum()
        chance = scipy.special.chdtrc(len(sizes) - 1, ((counts - expected) ** 2 / expected).sum())
        return strata if chance < _UNEVEN else collected.numbered(collected.sheets.sampled_by)

    def of(self, slot: int, cells: Array, weights: Array | None = None) -> Mean:
        """The mean over some fine cells, in each of which every passage has one of `weights`."""
        collected, groups = self._collected, cells * self._width + slot
        present = collected.sizes[groups] > 0
        weights = np.ones(len(cells)) if weights is None else weights
        cells, groups, weights = cells[present], groups[present], weights[present]
        sizes, counts = collected.sizes[groups], self._counts[groups]
        _, a, b = collected.totals[groups, :, self._number].T @ weights
        about = int(sizes.sum()), int(counts.sum()), a / b if b else np.nan
        if counts.sum() < FEWEST_RATINGS:
            reason = f"{counts.sum()} rated, and a corrected score needs {FEWEST_RATINGS}."
            return Mean(*about, None, True, reason)

        weights, strata = weights / (weights @ sizes), self._strata[slot]
        parts = pd.MultiIndex.from_arrays([strata[cells], weights]).factorize()[0]
        in_part, of_part = np.bincount(parts, counts), np.bincount(parts, sizes)
        chances = (in_part / of_part)[parts]
        if (in_part < np.minimum(of_part, _FEWEST_IN_PART)).any():
            drawn, among = (
                np.bincount(strata, x[slot :: self._width])[strata[cells]]
                for x in (self._counts, collected.sizes)
            )
            parts, chances = np.zeros_like(parts), drawn / among
            if not chances.all():
                return Mean(*about, None, True, self._unrated(cells[chances == 0]))
        # Kish's effective number of ratings: as the design gives it, and as it came out.
        expected = 1 / (sizes * weights**2 / chances).sum()
        effective = (counts @ (weights / chances)) ** 2 / (counts @ (weights / chances) ** 2)
        if min(expected, effective) < FEWEST_RATINGS / 2 or expected < effective / 2:
            reason = "Too few of the ratings are of the passages that weigh most."
            return Mean(*about, None, True, reason)

        corrected, fault = self._corrected(groups, parts, weights, chances)
        thin = not min(corrected.effective_clusters, effective + 1e-6) >= ENOUGH_CLUSTERS
        return Mean(*about, corrected, thin, fault)

    def _corrected(
        self, groups: Array, parts: Array, weights: Array, chances: Array
    ) -> tuple[Corrected, str | None]:
        collected, count = self._collected, len(self._collected.constructs)
        lengths = self._first[groups + 1] - self._first[groups]
        rows, places = ranges(self._first[groups], lengths), np.arange(len(groups)).repeat(lengths)
        buckets = collected.keys[rows] % ALL_BUCKETS
        passages, scores, scored = collected.sums[rows][
            :, [0, 1 + self._number, 1 + count + self._number]
        ].T
        once = weights[places] * (buckets < BY_TEXT)
        # A passage with no score still counts. Any stand-in is valid, and the mean costs least.
        stand_in = once @ scores / (once @ scored) if scored.any() else 0.0
        squares = weights @ collected.totals[groups, 0, self._number]
        squares += stand_in**2 * (once @ (passages - scored))
        scores = scores + stand_in * (passages - scored)
        of_parts = np.bincount(parts[places], once * scores) ** 2
        variance = squares - (of_parts / np.bincount(parts[places], once * passages)).sum()
        measured = Measured(
            parts[places], buckets, weights[places] * passages, weights[places] * scores, variance
        )

        place = pd.Index(groups).get_indexer(pd.Index(self._groups))
        own, place = place >= 0, place[place >= 0]
        rated = Rated(
            parts[place],
            (weights / chances)[place],
            chances[place],
            np.where(np.isnan(self._scores[own]), stand_in, self._scores[own]),
            self._ratings[own],
            self._clusters[:, own],
        )
        ends = self.construct.limits if self.construct.held_on else self._ratings
        jump = 1.0 if self._is_binary else jump_on_a_scale(rated.ratings, ends)
        corrected, reason = correct(measured, rated, jump), None
        if np.isnan(corrected.effective_clusters):
            reason = (
                "The passages are all of one author, document or text, so there is no interval."
            )
        elif not jump:
            reason = "All ratings are the same. For an interval, give their --rating-scale."
        return corrected, reason

    def _unrated(self, cells: Array) -> str:
        collected = self._collected
        positions = [collected.columns.index(name) for name in collected.strata_columns]
        names = {", ".join(collected.cells[cell][i] for i in positions) for cell in cells.tolist()}
        return (
            f"The sample is by {' and '.join(collected.strata_columns)}, and has no rating for "
            f"{listing(sorted(names), 3)}."
        )
