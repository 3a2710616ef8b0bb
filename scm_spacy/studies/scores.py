"""The table of scores: a row for each target, cell and dimension.

Compare targets by the mean of a number that each post has: its projection, or a column.

A mean is a ratio of sums, Σ values / Σ posts with a value, as a score is. So it has the same
jackknife, contrasts and changes. It is always taken over whole posts.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.matching.counts import Counts, ratio
from scm_spacy.stats.jackknife import Fractions, Side, estimate
from scm_spacy.studies.totals import Totals, by_dimension, labels


def score_table(totals: Totals, authors: Array, denominator: str) -> pd.DataFrame:
    target, cell = np.indices((len(totals.targets), len(totals.cells))).reshape(2, -1)
    groups, sums = cell * totals.slots + target, totals.by_group
    scores, posts, words = sums.scores(denominator), sums.posts[groups], sums.words[groups]
    sides, parts = [Side(1, groups)], []
    for d, fractions in enumerate(totals.fractions(denominator)):
        found, matched = estimate(fractions, sides), sums.matched[d, groups]
        low, high = np.clip(found.interval(), -1, 1)
        parts.append(
            {
                "posts": posts,
                "authors": authors[groups],
                "words": words,
                "matched": matched,
                "coverage": ratio(matched, words),
                "high": sums.high[d, groups],
                "low": sums.low[d, groups],
                "score": scores[d, groups],
                "ci_low": low,
                "ci_high": high,
                "baseline": scores[d, groups - target],
                "thin": totals.thin(found, d, sides),
            }
        )
    keys = {"target": labels(totals.targets, target), **totals.cell_labels(cell)}
    table = by_dimension(keys, totals.dimensions, parts)
    # Posts with no known author have no count of authors, which is not a count of 0.
    unknown = (table["authors"] == 0) & ((table["posts"] > 0) | (not authors.any()))
    table["authors"] = table["authors"].astype("Int64").mask(unknown)
    return table


#: The denominator under which `MeanTotals` gives means.
SCORED = "matched"
# A variance that is this small a part of the mean square is lost in rounding.
_ROUNDING = 1e-10


class MeanTotals(Totals):
    """`sums` has posts; then posts with a value, sums and sums of squares, each by dimension."""

    enough_matches = 0

    @property
    def counts(self) -> Counts:
        posts, (scored, values, _) = self.sums.T[0], np.split(self.sums.T[1:], 3)
        zero = np.broadcast_to(0.0, values.shape)
        return Counts(posts, posts, matched=scored, high=values, low=zero, net_posts=zero)

    def fractions(self, denominator: str) -> Iterator[Fractions]:
        cells = self.group_sums[:: self.slots]
        scored, values, squares = np.split(cells.T[1:], 3)
        means, squares = values / np.maximum(scored, 1), squares / np.maximum(scored, 1)
        spreads = np.where(squares - means**2 > _ROUNDING * squares, squares - means**2, 0)
        for d, parts in enumerate(super().fractions(denominator)):
            # A power of two, so that scaling changes no digit.
            unit = 2.0 ** (np.frexp(np.sqrt(squares[d].max(initial=0)))[1] + 3)
            spread = np.repeat(spreads[d], self.slots) / unit**2
            yield parts._replace(above=parts.above / unit, unit=unit, spread=spread)


def mean_parts(values: Array) -> Array:
    """What each post adds to the sums, from values of the shape (posts, dimensions)."""
    known = np.nan_to_num(values)
    return np.column_stack([np.ones(len(values)), ~np.isnan(values), known, known**2])


def mean_table(totals: Totals) -> pd.DataFrame:
    target, cell = np.indices((len(totals.targets), len(totals.cells))).reshape(2, -1)
    groups, sums = cell * totals.slots + target, totals.by_group
    means, sides, parts = sums.scores(SCORED), [Side(1, groups)], []
    for d, fractions in enumerate(totals.fractions(SCORED)):
        found = estimate(fractions, sides)
        low, high = found.interval()
        parts.append(
            {
                "posts": sums.posts[groups].astype(np.int64),
                "scored": sums.matched[d, groups].astype(np.int64),
                "score": means[d, groups],
                "ci_low": low,
                "ci_high": high,
                "baseline": means[d, groups - target],
                "thin": totals.thin(found, d, sides),
            }
        )
    keys = {"target": labels(totals.targets, target), **totals.cell_labels(cell)}
    return by_dimension(keys, totals.dimensions, parts)
