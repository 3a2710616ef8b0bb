"""The tables of corrected scores, contrasts and differences, in the shape of the study's own."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import in_words
from scm_spacy.stats.corrections import with_adjusted_p
from scm_spacy.stats.prediction_powered import combine, ratings_to_halve, score_interval
from scm_spacy.studies.comparisons import plan_comparisons
from scm_spacy.studies.correction.collection import Collected
from scm_spacy.studies.correction.means import Mean, Means
from scm_spacy.studies.design import ALL, MISSING, Cell
from scm_spacy.studies.totals import Groups

_Row = dict[str, Any]
_TEST = ["difference", "ci_low", "ci_high", "p", "thin", "reason"]
_LABELS = ("target", "versus", "comparison", "across", "dimension", "measure", "adjusted_for")


class CorrectedTables:
    """The tables for the cells of `groups`, which are the study's or some of them pooled."""

    def __init__(self, collected: Collected, groups: Groups) -> None:
        self._collected, self._groups = collected, groups
        self._means = [Means(collected, n) for n in range(len(collected.constructs))]
        positions = [collected.columns.index(name) for name in groups.by]
        within: dict[Cell, list[int]] = {cell: [] for cell in groups.cells}
        for number, cell in enumerate(collected.cells):
            within[tuple(cell[i] for i in positions)].append(number)
        #: The fine cells of each cell.
        self._fine = [np.array(numbers, int) for numbers in within.values()]
        self._posts = groups.by_cell(groups.posts)
        #: All passages have rows only if some were drawn from them all.
        self._first_slot = int(not (collected.passages["slot"] == 0).any())
        self._known: dict[tuple[int, int, int], Mean] = {}

    def scores(self) -> pd.DataFrame:
        rows = []
        for slot in range(self._first_slot, len(self._groups.targets)):
            for cell in np.flatnonzero(self._posts[:, slot]).tolist():
                keys = {"target": self._groups.targets[slot], **self._values(cell)}
                for number, means in enumerate(self._means):
                    mean = self._mean(number, slot, cell)
                    posts = {"posts": self._posts[cell, slot], "rated": mean.rated}
                    rows.append(keys | _names(means) | posts | _score(means, mean))
        columns = ["target", *self._groups.by, "dimension", "measure", "posts", "rated", "score"]
        columns += ["ci_low", "ci_high", "thin", "uncorrected", "raters_mean", "slope"]
        table = self._table(rows, [*columns, "more_to_halve", "reason"])
        return table.astype({"more_to_halve": "Int64"})

    def contrasts(self) -> pd.DataFrame:
        rows, targets = [], self._groups.targets
        for pair in combinations(range(1, len(targets)), 2):
            for cell in np.flatnonzero(self._posts[:, pair].all(axis=1)).tolist():
                names = [targets[slot] for slot in pair]
                keys = {"target": names[0], "versus": names[1], **self._values(cell)}
                for number, means in enumerate(self._means):
                    sides = [self._mean(number, slot, cell) for slot in pair]
                    rows.append(keys | _names(means) | _test(means, names, sides))
        columns = ["target", "versus", *self._groups.by, "dimension", "measure", *_TEST]
        return with_adjusted_p(self._table(rows, columns))

    def differences(self, adjust: Sequence[str]) -> pd.DataFrame:
        """The rows of `difference_table`, at the same mix of those of `adjust` that split cells."""
        groups, plan = self._groups, plan_comparisons(self._groups, self._first_slot)
        covariates = [name for name in adjust if name not in groups.by]
        strata = self._collected.numbered(covariates)
        positions = [self._collected.columns.index(name) for name in covariates]
        strata[[any(x[i] == MISSING for i in positions) for x in self._collected.cells]] = -1
        series = [None] * len(plan.ours) + [x for x, targets in plan.timelines for _ in targets]
        rows = []
        for n in np.lexsort((plan.rows[:, 0], plan.rows[:, 3])).tolist():
            (across, cell, other, slot), over = plan.rows[n].tolist(), series[n]
            names = [groups.cells[x][across] for x in (cell, other)]
            keys = {
                "target": groups.targets[slot],
                "comparison": "trend" if over else "difference",
                "across": groups.by[across],
                **self._values(cell),
                "versus": names[1],
                "adjusted_for": in_words([x for x in adjust if x != groups.by[across]]) or None,
            }
            for number, means in enumerate(self._means):
                if over:
                    test = self._trend(means, slot, over.cells, over.times, strata)
                elif covariates:
                    test = self._standardised(means, slot, [cell, other], names, strata)
                else:
                    test = _test(means, names, [self._mean(number, slot, x) for x in (cell, other)])
                rows.append(keys | _names(means) | test)
        columns = ["target", "comparison", "across", *groups.by, "versus", "dimension", "measure"]
        return with_adjusted_p(
            self._table(rows, [*columns, *_TEST, *["adjusted_for"] * bool(adjust)])
        )

    def _standardised(
        self, means: Means, slot: int, cells: list[int], names: list[str], strata: Array
    ) -> _Row:
        """Both sides are weighted to the mix of their passages together, in the shared strata."""
        fine = [self._fine[cell][strata[self._fine[cell]] >= 0] for cell in cells]
        sizes = np.array([np.bincount(strata[x], self._sizes(x, slot), len(strata)) for x in fine])
        mix = sizes.sum(axis=0) * sizes.all(axis=0)
        if not mix.any():
            return {"thin": True, "reason": "No value that is adjusted for is in both cells."}
        weights = [
            (mix / np.maximum(x, 1))[strata[own]] for x, own in zip(sizes, fine, strict=True)
        ]
        sides = [means.of(slot, x[w > 0], w[w > 0]) for x, w in zip(fine, weights, strict=True)]
        return _test(means, names, sides)

    def _trend(self, means: Means, slot: int, cells: Array, times: Any, strata: Array) -> _Row:
        """A slope is a late mean less an early one, each passage weighted by its pull, t − t̄."""
        fine = np.concatenate([self._fine[cell] for cell in cells])
        times = np.repeat(times - times[0], [len(self._fine[cell]) for cell in cells])
        kept = (strata[fine] >= 0) & (self._sizes(fine, slot) > 0)
        fine, times = fine[kept], times[kept]
        sizes, own = self._sizes(fine, slot), pd.factorize(strata[fine])[0]
        pulls = times - (np.bincount(own, sizes * times) / np.bincount(own, sizes))[own]
        if not pulls.any():
            return {"thin": True, "reason": "No value that is adjusted for is in two periods."}
        sides = [means.of(slot, fine[x > 0], x[x > 0]) for x in (pulls, -pulls)]
        factor = sizes @ np.maximum(pulls, 0) / (sizes @ pulls**2)
        return _test(means, ["The late periods", "The early periods"], sides, factor)

    def _sizes(self, fine: Array, slot: int) -> Array:
        return np.asarray(self._collected.sizes[fine * len(self._collected.targets) + slot])

    def _mean(self, number: int, slot: int, cell: int) -> Mean:
        if (number, slot, cell) not in self._known:
            self._known[number, slot, cell] = self._means[number].of(slot, self._fine[cell])
        return self._known[number, slot, cell]

    def _values(self, cell: int) -> _Row:
        return dict(zip(self._groups.by, self._groups.cells[cell], strict=True))

    def _table(self, rows: list[_Row], columns: list[str]) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=columns)
        for name in columns:
            if name in (*_LABELS, *self._groups.by, "reason"):
                values = table[name].dropna().unique()
                table[name] = pd.Categorical(table[name], pd.Index(values, dtype=str))
            elif name not in ("posts", "rated"):
                table[name] = table[name].astype(bool if name == "thin" else float)
        return table


def corrected_differences(
    collected: Collected, groups: Groups, adjust: Sequence[str]
) -> pd.DataFrame:
    """As in `differences`, the rows that pool an adjusted `by` column come first, as one family."""
    table = pd.concat(_families(collected, groups, adjust), ignore_index=True)
    labels = [name for name in table if name in (*_LABELS, *groups.by, "reason")]
    return table.astype(dict.fromkeys(labels, "category"))


def _families(
    collected: Collected, groups: Groups, adjust: Sequence[str]
) -> Iterator[pd.DataFrame]:
    table = CorrectedTables(collected, groups).differences(adjust)
    kept = [name for name in groups.by if name not in adjust]
    if len(kept) < len(groups.by):
        pooled = CorrectedTables(collected, groups.pooled(kept, str)[0]).differences(adjust)
        yield pooled.assign(**{name: ALL for name in groups.by if name in adjust})[table.columns]
    yield table


def _names(means: Means) -> _Row:
    return {"dimension": means.construct.name, "measure": means.construct.measure}


def _score(means: Means, mean: Mean) -> _Row:
    row = {"thin": mean.thin, "uncorrected": mean.uncorrected, "reason": mean.reason}
    found, limits = mean.corrected, means.construct.limits
    if found is None:
        return row
    value = np.clip(found.value, *limits)
    row |= {"score": value, "raters_mean": found.raters_mean, "slope": found.slope}
    if mean.reason:
        return row | {"thin": True}
    # Cutting the estimate must not cut its interval down to nothing.
    low, high = np.clip(np.add(score_interval(found), value - found.value), *limits)
    more = ratings_to_halve(found, mean.rated, mean.passages)
    return row | {"ci_low": low, "ci_high": high, "more_to_halve": more}


def _test(means: Means, names: Sequence[str], sides: Sequence[Mean], factor: float = 1) -> _Row:
    """The first side less the second, times `factor`."""
    reasons = (f"{name}: {x.reason}" for name, x in zip(names, sides, strict=True) if x.reason)
    reason, (ours, theirs) = next(reasons, None), (side.corrected for side in sides)
    if ours is None or theirs is None:
        return {"thin": True, "reason": reason}
    least, greatest = means.construct.limits
    value = factor * np.subtract(*np.clip([ours.value, theirs.value], least, greatest))
    if reason:
        return {"difference": value, "thin": True, "reason": reason}
    found = combine([(factor, ours), (-factor, theirs)])
    found.value[:] = value
    low, high = np.clip(found.interval(), least - greatest, greatest - least)[:, 0]
    thin = any(side.thin for side in sides)
    return {
        "difference": value,
        "ci_low": low,
        "ci_high": high,
        "p": found.p_values()[0],
        "thin": thin,
    }
