"""The table of scores: a row for each target, cell and dimension."""

import numpy as np
import pandas as pd

from scm_spacy.analysis.jackknife import Side, estimate
from scm_spacy.analysis.tables import by_dimension, labels
from scm_spacy.analysis.totals import Totals
from scm_spacy.arrays import Array
from scm_spacy.matching.scores import ratio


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
