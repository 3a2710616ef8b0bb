"""Where a measure that leads the report disagrees with the lexicon.

The two are on different scales, and only the lexicon has a baseline. So they are compared by the
way that each leans, by how they rank the targets, and by their correlation over the passages.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.matching.counts import ratio
from scm_spacy.measures.base import Ratios
from scm_spacy.studies.design import REST
from scm_spacy.studies.scorer import MAIN, Batch, StudyScorer

_FEWEST_TO_CORRELATE = 10
#: A variance below this is rounding.
_NO_VARIANCE = 1e-12


class Paired(NamedTuple):
    """The scores of a batch's passages on one dimension, beside the lexicon's. NaN is none."""

    dimension: str
    #: The number of each passage's post, and of its target from 0.
    posts: Array
    targets: Array
    scores: Array
    lexicon_scores: Array
    #: For a share, the start and the end of what was flagged. `scores` then has the probability of
    #: each flagged passage.
    flagged: Array | None


def counterparts(scorer: StudyScorer) -> dict[str, str | None]:
    """Each dimension of the measures with a heading, and the lexicon's of that name, if any."""
    if not scorer.design.targets:
        return {}
    lexicon, *others = (variants[MAIN] for variants in scorer.variants)
    names = {name: name.partition("_")[2] for x in others if x.heading for name in x.dimensions}
    return {name: end if end in lexicon.dimensions else None for name, end in names.items()}


def paired_scores(scorer: StudyScorer, batch: Batch) -> Iterator[Paired]:
    names, lexicon = counterparts(scorer), scorer.measures[0]
    # Where no post of the batch mentions a target, a measure of targets has not been run.
    if not (names and (batch.targeted >= 0).any()):
        return
    uses = np.flatnonzero(batch.targeted >= 0)
    found: dict[str, Array] = {}
    flagged: dict[str, Array] = {}
    # Under `robustness` a measure's variants come after it, and have its dimensions.
    for measure, ratios in zip(scorer.measures[1:], batch.ratios[1:], strict=True):
        if measure.heading and measure.dimensions[0] not in found:
            rows = batch.passages(measure)[uses]
            columns = _scores(ratios, rows)
            if measure.is_share:
                probabilities, places = measure.flagged(ratios)
                columns = np.where(columns == 1, probabilities[rows], np.nan)
                flagged[measure.dimensions[0]] = places[rows]
            found |= dict(zip(measure.dimensions, columns, strict=True))
    columns = _scores(batch.ratios[0], batch.passages(lexicon)[uses])
    of_lexicon: dict[str | None, Array] = dict(zip(lexicon.dimensions, columns, strict=True))
    of_lexicon[None] = np.full(len(uses), np.nan)
    posts, targets = batch.posts[uses], batch.slots[uses] - 1
    for name, other in names.items():
        yield Paired(name, posts, targets, found[name], of_lexicon[other], flagged.get(name))


def _scores(ratios: Ratios, rows: Array) -> Array:
    return ratio(ratios.numerators[rows], ratios.denominators[rows]).T


class Correlations:
    """Adds up n, Σx, Σy, Σx², Σy² and Σxy for each target and dimension."""

    def __init__(self, scorer: StudyScorer) -> None:
        self._scorer, self.targets = scorer, list(scorer.design.targets)
        self.counterparts = {name: other for name, other in counterparts(scorer).items() if other}
        self._sums = {name: np.zeros((len(self.targets), 6)) for name in self.counterparts}

    def add(self, batch: Batch) -> None:
        for name, _, targets, x, y, _ in paired_scores(self._scorer, batch):
            both = ~np.isnan(x + y)
            if both.any():
                terms = np.column_stack([np.ones_like(x), x, y, x * x, y * y, x * y])
                np.add.at(self._sums[name], targets[both], terms[both])

    def merge(self, later: "Correlations", _: Array) -> None:
        for name, sums in later._sums.items():
            self._sums[name] += sums

    def of(self, dimension: str) -> tuple[Array, Array]:
        """For each target, the number of passages that have both scores, and Pearson's r."""
        n = self._sums[dimension][:, 0]
        _, x, y, xx, yy, xy = self._sums[dimension].T / np.maximum(n, 1)
        variances = np.array([xx - x * x, yy - y * y])
        known = (n >= _FEWEST_TO_CORRELATE) & (variances > _NO_VARIANCE).all(axis=0)
        r = (xy - x * y) / np.sqrt(np.where(known, variances.prod(axis=0), np.nan))
        return n.astype(np.int64), r.clip(-1, 1)


def disagreement_table(
    means: pd.DataFrame, scores: pd.DataFrame, contrasts: pd.DataFrame, correlations: Correlations
) -> pd.DataFrame | None:
    """A row for each target and shared dimension, from tables that pool all cells."""
    targets, parts = correlations.targets, []

    def rows(table: pd.DataFrame, dimension: str) -> pd.DataFrame:
        chosen = table[table["dimension"] == dimension].astype({"target": str})
        return chosen.set_index("target").reindex(targets).reset_index()

    for name, other in correlations.counterparts.items():
        own, lexicon = rows(means, name), rows(scores, other)
        leans = _lean(own), _lean(rows(contrasts[contrasts["versus"] == REST], other))
        columns = {"target": targets, "dimension": name}
        part = pd.DataFrame(columns)
        for prefix, table, lean in zip(("", "lexicon_"), (own, lexicon), leans, strict=True):
            part[f"{prefix}score"] = table["score"]
            part[f"{prefix}rank"] = (-table["score"]).rank(method="min").astype("Int64")
            part[f"{prefix}lean"] = np.array(["low", "unclear", "high"])[lean + 1]
        part["opposite"] = leans[0] * leans[1] < 0
        part["passages"], part["correlation"] = correlations.of(name)
        parts.append(part)
    if not parts:
        return None
    table = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    return table.astype({x: pd.CategoricalDtype(table[x].unique()) for x in columns})


def _lean(table: pd.DataFrame) -> Array:
    """1 where a row's interval is above 0 and −1 where it is below, unless the row is thin."""
    side = (table["ci_low"] > 0).astype(int) - (table["ci_high"] < 0).astype(int)
    return np.asarray(side * table["thin"].eq(False), int)
