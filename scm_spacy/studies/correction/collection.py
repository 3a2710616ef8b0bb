"""What the correction needs of a study's pass: the rated passages, and sums over all the others.

The sums are of each passage's own score, since each passage weighs the same in what raters would
say. They are kept for the *fine cells*, which cross the study's columns with the sample's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.outputs import plain_record
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.matching.counts import ratio
from scm_spacy.ratings.sheets.filled import FilledSheets, read_sheets
from scm_spacy.stats.balance import BINS, bins
from scm_spacy.stats.sums import DenseSums, KeyedSums
from scm_spacy.studies.correction.constructs import Construct, RatingScales, constructs_of
from scm_spacy.studies.correction.matching import RowMatcher
from scm_spacy.studies.design import ALL, Cell
from scm_spacy.studies.evidence.examples import quote_of
from scm_spacy.studies.evidence.passages import PassageRows
from scm_spacy.studies.preparation import Preparation
from scm_spacy.studies.scorer import Batch, cell_numbers
from scm_spacy.studies.totals import bucket_keys

#: The columns that the tables of a correction have beside a study's. None may be a `--by` name.
_RESULT_COLUMNS = frozenset(
    """measure rated uncorrected raters_mean slope more_to_halve reason adjusted_for
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Collected:
    """A *group* here is `fine cell * len(targets) + slot`. Only rated slots have `sums`."""

    sheets: FilledSheets
    constructs: list[Construct]
    targets: list[str]
    #: The columns of the fine cells, and the values of each cell.
    columns: tuple[str, ...]
    cells: list[Cell]
    #: The columns in whose cells the samples may have been drawn, and each fine cell's *stratum*.
    strata_columns: tuple[str, ...]
    strata: Array
    #: The number of passages in each group.
    sizes: Array
    #: `group * ALL_BUCKETS + bucket` in order, and for each, the passages; then for each construct
    #: the sum of their scores; then for each the number that have a score.
    keys: Array
    sums: Array
    #: Of shape (groups, 3, constructs): the sums of squared scores, numerators and denominators.
    totals: Array
    #: `((stratum * len(targets) + slot) * features + feature) * BINS + bin` in order, with counts.
    #: The features are the row number, the words, each score, and whether there is each.
    histogram: tuple[Array, Array]
    #: The rated passages: `id`, `row`, `passage`, `slot`, the hash of their `words`, `text` and
    #: `group`. Only a study with `examples` has their `quote`, which may be shown.
    passages: pd.DataFrame
    #: For each of those: its clusters, its score on each construct, and its bin on each feature.
    clusters: Array
    scores: Array
    bins: Array
    #: The `passage` of each entry of the sheets.
    entries: Array
    #: A row for each rating: its `passage`, `dimension`, `rater`, and `value` as results hold it.
    ratings: pd.DataFrame

    def mean_ratings(self, construct: Construct) -> Array:
        """For each rated passage, the mean of its raters, or NaN if it has none on this."""
        own = self.ratings[self.ratings["dimension"] == construct.name]
        means = own.groupby("passage")["value"].mean()
        return np.asarray(means.reindex(range(len(self.passages))), float)

    def numbered(self, columns: Sequence[str]) -> Array:
        """For each fine cell, a number that it shares with those that agree on some columns."""
        positions, numbers = [self.columns.index(name) for name in columns], dict[Cell, int]()
        values = (tuple(cell[i] for i in positions) for cell in self.cells)
        return np.array([numbers.setdefault(own, len(numbers)) for own in values])

    def record(self) -> dict[str, Any]:
        """What `run.json` says of the ratings. It names no rater and no passage."""
        rated = self.passages["slot"].value_counts().sort_index()
        record = {
            "files": self.sheets.files,
            "passages": {self.targets[slot]: rated[slot] for slot in rated.index},
            "raters": self.ratings["rater"].nunique(),
            "sampled_by": self.sheets.sampled_by,
            "design_known": self.sheets.design_known,
            "dimensions": [
                {"dimension": x.name, "measure": x.measure, "scale": x.scale, "held_on": x.held_on}
                for x in self.constructs
            ],
        }
        return plain_record(record)


class Collector:
    """Reads the ratings before the pass. Call `start`, give it each batch, and call `finish`."""

    def __init__(
        self, ratings: TablesInput, scales: RatingScales | None, prepared: Preparation
    ) -> None:
        design, known = prepared.design, constructs_of(prepared.measures, scales)
        clash = [name for name in design.by if name.lower() in _RESULT_COLUMNS]
        if clash:
            raise ScmError(
                f"--by {listing(clash)} has the name of a column of corrected results. Rename it "
                "in the input."
            )
        by_name = {name: construct.scale for name, construct in known.items()}
        self._sheets = sheets = read_sheets(ratings, by_name, prepared.reading.id_column)
        rated = set(sheets.ratings["dimension"])
        self._constructs = [construct for name, construct in known.items() if name in rated]
        for name in sorted(rated & set(design.mean)):
            if f"mean_{name}" in known.keys() - rated:
                warn(
                    f"The ratings of {name} do not correct --mean {name}, since the lexicon has "
                    f"that name too. For that, name their column mean_{name}."
                )
        self._targets, self._quoted = [ALL, *design.targets], bool(design.examples)
        self._matcher = RowMatcher(sheets.entries, self._targets)
        #: The further columns of the input that it needs, and whether it needs all the texts.
        self.carried = dict.fromkeys(sheets.sampled_by, "the ratings' sampled_by")
        self.all_texts = 0 in self._matcher.slots
        self._columns = tuple(dict.fromkeys(design.by + design.covariates + sheets.sampled_by))
        guessed = () if sheets.design_known else design.by
        self._strata_columns = tuple(dict.fromkeys(sheets.sampled_by + guessed))
        self._cells, self._strata = dict[Cell, int](), dict[Cell, int]()
        self._stratum_of: list[int] = []
        count = len(self._constructs)
        self._sums, self._histogram = KeyedSums(1 + 2 * count, np.float64), KeyedSums(1)
        self._totals = DenseSums(1 + 3 * count, float)
        self._reach = np.array([[np.inf], [-np.inf]]).repeat(count, axis=1)

    def start(self, prepared: Preparation) -> "Collector":
        """Call it once the scorer is settled."""
        self._rows = PassageRows(prepared.scorer, prepared.lexicon, quoted=False)
        self._lexicon = prepared.lexicon
        return self

    def add(self, batch: Batch) -> None:
        uses = np.flatnonzero(batch.slots < len(self._targets))
        posts, slots = batch.posts[uses], batch.slots[uses]
        cells = self._cells_of(batch, posts)
        groups = cells * len(self._targets) + slots
        batch = replace(
            batch, posts=posts, slots=slots, groups=groups, targeted=batch.targeted[uses]
        )
        positions = [construct.position for construct in self._constructs]
        a, b = (x[:, positions] for x in self._rows.fractions(batch, np.arange(len(uses))))
        scores = ratio(a, b)
        words = self._lexicon.words(batch.ratios[0])[batch.passages(self._lexicon)]
        features = np.column_stack([batch.scored.numbers[posts], words, scores, b > 0])
        binned = np.where(np.isnan(features), -1, bins(np.nan_to_num(features)))
        of = batch.clusters
        clusters = np.column_stack([of.source, of.text, of.both * (of.text != 0)])[posts]
        found = self._matcher.add(
            batch, {"group": groups, "clusters": clusters, "scores": scores, "bins": binned}
        )
        if found and self._quoted:
            mentions = self._rows.mentions(batch, np.array([use for use, _ in found]))
            for (_, passage), spans in zip(found, mentions, strict=True):
                passage["quote"] = quote_of(passage["text"], spans)

        rated = np.isin(slots, self._matcher.slots)
        ones, filled = np.ones((len(uses), 1)), np.nan_to_num(scores)
        sources, keys = bucket_keys(batch)
        kept = rated[sources]
        self._sums.add(keys[kept], np.hstack([ones, filled, b > 0]), sources[kept])
        self._totals.add(groups, np.hstack([ones, filled**2, a, b]), np.arange(len(uses)))
        strata = np.array(self._stratum_of)[cells] * len(self._targets) + slots
        keys = (strata[:, None] * binned.shape[1] + np.arange(binned.shape[1])) * BINS + binned
        keys = keys[(binned >= 0) & rated[:, None]]
        self._histogram.add(keys, np.ones((1, 1), np.int32), np.zeros_like(keys))
        self._reach[0] = np.fmin.reduce(np.vstack([self._reach[0], scores]))
        self._reach[1] = np.fmax.reduce(np.vstack([self._reach[1], scores]))

    def _cells_of(self, batch: Batch, posts: Array) -> Array:
        """The fine cell of each of `posts`."""
        columns = {
            name: self._rows.column(batch, name).dictionary_encode(null_encoding="encode")
            for name in self._columns
        }
        numbers = cell_numbers(columns.items(), posts, self._cells)
        for cell in islice(self._cells, len(self._stratum_of), None):
            stratum = tuple(cell[self._columns.index(x)] for x in self._strata_columns)
            self._stratum_of.append(self._strata.setdefault(stratum, len(self._strata)))
        return numbers

    def finish(self) -> Collected:
        found, sheets = pd.DataFrame(self._matcher.passages()), self._sheets
        # In the corpus's order, so that no result depends on how a sheet was sorted.
        place = ["row", "passage", "slot"]
        entries = found.groupby(place).ngroup().to_numpy()
        passages = found.drop_duplicates(place).sort_values(place, ignore_index=True)
        ratings = sheets.ratings.join(sheets.entries[["file", "line"]], on="entry")
        ratings["passage"], constructs = entries[ratings["entry"]], []
        for construct, reach in zip(self._constructs, self._reach.T, strict=True):
            own = ratings["dimension"] == construct.name
            constructs.append(construct.checked(ratings[own], tuple(reach)))
            ratings.loc[own, "value"] = constructs[-1].held(ratings.loc[own, "value"].to_numpy())
        totals = self._totals.first(len(self._cells) * len(self._targets))
        keys, sums = _in_order(self._sums)
        histogram_keys, counts = _in_order(self._histogram)
        arrays = {
            name: np.stack(passages.pop(name).tolist()) for name in ("clusters", "scores", "bins")
        }
        return Collected(
            sheets=sheets,
            constructs=constructs,
            targets=self._targets,
            columns=self._columns,
            cells=list(self._cells),
            strata_columns=self._strata_columns,
            strata=np.array(self._stratum_of),
            sizes=totals[:, 0],
            keys=keys,
            sums=sums,
            totals=totals[:, 1:].reshape(len(totals), 3, -1),
            histogram=(histogram_keys, counts[:, 0]),
            passages=passages,
            entries=entries,
            ratings=_one_for_each_rater(ratings),
            **arrays,
        )


def _in_order(sums: KeyedSums) -> tuple[Array, Array]:
    keys, values = sums.items()
    order = np.argsort(keys)
    return keys[order], values[order]


def _one_for_each_rater(ratings: pd.DataFrame) -> pd.DataFrame:
    """A named rater's repeats are averaged. With no name, each repeat is another rater."""
    keys = ["passage", "dimension", "rater"]
    again = ratings.groupby(keys).cumcount() * ~ratings["named"]
    ratings = ratings.assign(rater=ratings["rater"] + again.map(lambda n: f" ({n + 1})" * bool(n)))
    return ratings.groupby(keys)[["value"]].mean().reset_index()
