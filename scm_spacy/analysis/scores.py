"""The table of scores: a row for each target, cell and dimension."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.analysis.jackknife import ratio_estimates
from scm_spacy.analysis.totals import Totals
from scm_spacy.compiled import Array
from scm_spacy.matching.scores import ratio

COLUMNS = (
    "target",
    "dimension",
    "posts",
    "authors",
    "words",
    "matched",
    "coverage",
    "high",
    "low",
    "score",
    "ci_low",
    "ci_high",
    "baseline",
    "thin",
)
#: A score is thin with fewer effective clusters of authors, or fewer matches, than these.
THIN_CLUSTERS = 30
THIN_MATCHES = 100


def score_table(
    totals: Totals, by: Sequence[str], dimensions: Sequence[str], denominator: str
) -> pd.DataFrame:
    counts, shape = totals.counts, (len(totals.cells), len(totals.targets))
    posts, words = totals.by_group(counts.posts), totals.by_group(counts.words)
    parts: list[dict[str, Array]] = []
    for d in range(len(dimensions)):
        above, below = counts.dimension(d).fraction(denominator)
        score = ratio_estimates(totals.groups, above, below, totals.size)
        value = np.where(words > 0, score.value, np.nan)
        matched = totals.by_group(counts.matched[d])
        low, high = np.clip(score.interval(), -1, 1)
        sound = (score.freedom + 1 >= THIN_CLUSTERS) & (matched >= THIN_MATCHES)
        parts.append(
            {
                "posts": posts,
                "authors": totals.authors,
                "words": words,
                "matched": matched,
                "coverage": ratio(matched, words),
                "high": totals.by_group(counts.high[d]),
                "low": totals.by_group(counts.low[d]),
                "score": value,
                "ci_low": low,
                "ci_high": high,
                "baseline": np.repeat(value[:: shape[1]], shape[1]),
                "thin": ~sound | np.isnan(low),
            }
        )
    target, cell, dimension = np.indices((shape[1], shape[0], len(dimensions)), np.int32)
    columns = {
        "target": labels(totals.targets, target.ravel()),
        **cell_labels(totals, by, cell.ravel()),
        "dimension": labels(dimensions, dimension.ravel()),
    }
    for name in list(parts[0]):
        stacked = np.stack([part.pop(name).reshape(shape).T for part in parts], axis=-1)
        columns[name] = stacked.ravel()
    # Posts with no known author have no count of authors, which is not a count of 0.
    unknown = (columns["authors"] == 0) & ((columns["posts"] > 0) | (not totals.authors.any()))
    columns["authors"] = pd.arrays.IntegerArray(columns["authors"], unknown)
    return pd.DataFrame(columns, copy=False)


def labels(names: Sequence[str], codes: Array) -> Any:
    return pd.Series(names, dtype="str").array.take(codes)


def cell_labels(totals: Totals, by: Sequence[str], codes: Array) -> dict[str, Any]:
    return {name: labels([cell[i] for cell in totals.cells], codes) for i, name in enumerate(by)}
