"""A few passages of each target in each cell, for the report's concordance.

Those with the lowest hashes of their words and their source are kept. That is a random sample
which needs no seed, and does not depend on how the run was split.
"""

from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.corpus.copies import joint_hashes
from scm_spacy.io.arrow import numbers_of
from scm_spacy.measures.lexicon import LexiconMeasure
from scm_spacy.studies.design import ALL, ordered_cells
from scm_spacy.studies.evidence.examples import masked, quote_of
from scm_spacy.studies.evidence.passages import PassageRows
from scm_spacy.studies.scorer import Batch, StudyScorer

#: With more pairs of a target and a cell than this, each target has one sample of all its cells.
MOST_GROUPS = 2_000
#: These would lead to a post or to its author.
_IDENTIFYING = ["id", "cluster", "text_cluster"]


class Sample:
    """Keeps `examples` passages for each group, with their handles and links masked."""

    def __init__(self, scorer: StudyScorer, lexicon: LexiconMeasure) -> None:
        self._scorer, self._count = scorer, scorer.design.examples
        self.rows = PassageRows(scorer, lexicon, quoted=True)
        #: By group, or once `pooled` by slot: the hash and the row of each passage, lowest first.
        self._kept: dict[int, list[tuple[int, dict[str, Any]]]] = {}
        self.pooled = False

    def add(self, batch: Batch) -> None:
        if not self._count:
            return
        uses = self.rows.uses(batch)
        if self._scorer.design.targets:
            uses = uses[batch.slots[uses] > 0]
        if not self.pooled and len({*self._kept, *batch.groups[uses].tolist()}) > MOST_GROUPS:
            self._pool()
        words = numbers_of(batch.scored.scores["words"], np.uint64)
        hashes = joint_hashes(words, batch.clusters.source)[batch.posts]
        groups = batch.slots if self.pooled else batch.groups
        uses = uses[np.argsort(hashes[uses], kind="stable")]
        best = uses[pd.Series(uses).groupby(groups[uses]).cumcount().to_numpy() < self._count]
        best = best[[self._has_room(int(groups[x]), int(hashes[x])) for x in best]]
        if not len(best):
            return
        rows, mentions = self.rows.rows(batch, best).to_pylist(), self.rows.mentions(batch, best)
        for use, row, spans in zip(best, rows, mentions, strict=True):
            self._keep(int(groups[use]), [(int(hashes[use]), row | {"spans": spans})])

    def merge(self, later: "Sample", groups: Array) -> None:
        numbers = [int(groups[group]) for group in later._kept]
        if not self.pooled and (later.pooled or len({*self._kept, *numbers}) > MOST_GROUPS):
            self._pool()
        for group, passages in zip(numbers, later._kept.values(), strict=True):
            self._keep(group % self._scorer.slots if self.pooled else group, passages)

    def finish(self) -> None:
        """Mask and cut the texts, now that no other will take their place."""
        for _, row in chain.from_iterable(self._kept.values()):
            row["text"] = quote_of(row["text"] or "", row.pop("spans"))
            row["mention"] = row["mention"] and masked(row["mention"])

    def _has_room(self, group: int, hashed: int) -> bool:
        kept = self._kept.get(group, [])
        return len(kept) < self._count or hashed < kept[-1][0]

    def _keep(self, group: int, passages: list[tuple[int, dict[str, Any]]]) -> None:
        every = [*self._kept.get(group, ()), *passages]
        self._kept[group] = sorted(every, key=lambda x: (x[0], x[1]["row"]))[: self._count]

    def _pool(self) -> None:
        by_group, self._kept, self.pooled = self._kept, {}, True
        for group, passages in by_group.items():
            self._keep(group % self._scorer.slots, passages)

    def table(self, *, files: bool) -> pd.DataFrame | None:
        """Ids are kept only if they are the names of `files`."""
        if not self._count:
            return None
        design = self._scorer.design
        rows = [row for kept in self._kept.values() for _, row in kept]
        rows.sort(key=itemgetter("row", "passage"))
        by = [self.rows.columns[name] for name in design.by]
        cells = ordered_cells([tuple(row[name] for name in by) for row in rows])[1]
        numbers = {name: number for number, name in enumerate([ALL, *design.targets])}
        order = np.lexsort((cells, np.array([numbers[row["target"]] for row in rows], int)))
        table = pd.DataFrame([rows[n] for n in order], columns=self.rows.schema.names)
        carried = [self.rows.columns[name] for name in self._scorer.carried.columns]
        return table.drop(columns=[*_IDENTIFYING[files:], *carried])
