"""Draw a simple random sample of each target's passages in each cell, in one pass.

Each passage gets a hash of the seed, the target and its own identity, and those with the lowest
hashes are kept. So the sample does not depend on how the run was split, the targets are drawn
independently, and a larger size with the same seed holds the smaller sample.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.copies import clustered, joint_hashes, name_hashes
from scm_spacy.corpus.runs import Run
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import contains_any, number_array, numbers_of, string_array
from scm_spacy.io.cells import is_rounded_id
from scm_spacy.ratings.sheets.blank import KEY, SAMPLED_BY, Key
from scm_spacy.studies.design import ALL, Cell
from scm_spacy.studies.evidence.mentions import MentionCounts
from scm_spacy.studies.evidence.passages import PassageRows
from scm_spacy.studies.preparation import Preparation
from scm_spacy.studies.scorer import Batch

#: A target in a cell gets a corrected score from this many ratings.
FEWEST_RATINGS = 10
#: No team rates more rows than this, and they are held in memory.
_MOST_ROWS = 200_000


def places_of(batch: Batch) -> Array:
    """Each post's place in its document, which is 1 for a whole one."""
    places = batch.scored.places
    return np.ones_like(batch.scored.numbers) if places is None else places


def words_of(batch: Batch) -> Array:
    """The part of each text's hash that is in a `Key`."""
    return numbers_of(batch.scored.scores["words"], np.uint64) & np.uint64(0xFFFFFFFF)


def id_hashes(batch: Batch) -> Array:
    """The hash of each post's id, or where it has none, of its row number."""
    hashes = name_hashes(batch.scored.scores["id"])
    if not hashes.all():
        numbers = number_array(batch.scored.numbers[hashes == 0]).cast(pa.string())
        hashes[hashes == 0] = name_hashes(numbers)
    return hashes


class Draw:
    """Keeps `size` passages of each target in each cell, and of `(all)` with `baseline`."""

    def __init__(self, prepared: Preparation, size: int, seed: int, *, baseline: bool) -> None:
        self._prepared, self._size, self._design = prepared, size, prepared.design
        self._names = [ALL, *self._design.targets]
        self._first_slot = 0 if baseline or not self._design.targets else 1
        self._seeds = name_hashes(string_array([f"{seed} {name}." for name in self._names]))
        self._rows = PassageRows(prepared.scorer, prepared.lexicon, quoted=False)
        self._passages = Counter[int]()
        self._kept = pd.DataFrame({"group": np.zeros(0, int), "hash": np.zeros(0, np.uint64)})
        #: The highest hash that is kept in each group that is full.
        self._worst = pd.Series([], dtype=np.uint64)

    def sheet(self, run: Run, keep: Sequence[str]) -> pd.DataFrame:
        """Carry out the run. The rows are shuffled, so the first ones are a random sample too."""
        cells, mentions = dict[Cell, int](), MentionCounts(self._design)
        for scored, clusters in clustered(run):
            batch = Batch.unpack(self._prepared.scorer, scored, clusters, cells)
            mentions.add(batch)
            self._add(batch, keep)
        mentions.warn()
        self._warn(run.unit)
        hashes = self._kept["hash"].to_numpy()
        kept = self._kept.iloc[np.argsort(joint_hashes(hashes, hashes), kind="stable")]
        sizes = [self._passages[group] for group in kept["group"]]
        keys = zip(kept["words"], kept["row"], kept["passage"], sizes, strict=True)
        place = ["id"] if run.unit == "post" else ["id", "passage"]
        sheet = kept[[*place, "target"]].assign(**{x: kept[f"keep {x}"] for x in keep})
        sheet["text"], sheet[KEY] = kept["text"], [str(Key(*key)) for key in keys]
        if self._design.by:
            sheet[SAMPLED_BY] = "; ".join(self._design.by)
        return sheet.reset_index(drop=True)

    def record(self) -> dict[str, Any]:
        drawn = Counter(self._kept.get("target", ()))
        passages = Counter[str]()
        for group, count in self._passages.items():
            passages[self._names[group % self._prepared.scorer.slots]] += count
        names = self._names[self._first_slot :]
        return {name: {"drawn": drawn[name], "passages": passages[name]} for name in names}

    def _add(self, batch: Batch, keep: Sequence[str]) -> None:
        uses = np.flatnonzero((batch.slots >= self._first_slot) & (batch.slots < len(self._names)))
        groups, identities = batch.groups[uses], self._identities(batch)[batch.posts[uses]]
        hashes = joint_hashes(identities, self._seeds[batch.slots[uses]])
        distinct, counts = np.unique(groups, return_counts=True)
        self._passages.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
        worst = self._worst.reindex(groups, fill_value=np.uint64(2**64 - 1)).to_numpy()
        offered = pd.DataFrame({"use": uses, "group": groups, "hash": hashes})[hashes <= worst]
        offered = self._lowest(offered)
        if offered.empty:
            return
        posts = batch.posts[offered["use"].to_numpy()]
        chosen, numbers, scores = (
            number_array(posts),
            batch.scored.numbers[posts],
            batch.scored.scores,
        )
        ids = zip(scores["id"].take(chosen).to_pylist(), numbers.tolist(), strict=True)
        offered = offered.assign(
            id=[name or str(number) for name, number in ids],
            row=numbers,
            passage=places_of(batch)[posts],
            words=words_of(batch)[posts],
            target=[self._names[slot] for slot in batch.slots[offered["use"].to_numpy()]],
            text=scores["text"].take(chosen).fill_null("").to_pylist(),
            **{f"keep {x}": self._rows.column(batch, x).take(chosen).to_pylist() for x in keep},
        )
        self._kept = self._lowest(pd.concat([self._kept, offered]) if len(self._kept) else offered)
        self._worst = self._kept.groupby("group").nth(self._size - 1).set_index("group")["hash"]
        if len(self._kept) > _MOST_ROWS:
            raise ScmError(
                f"The sheet would have over {_MOST_ROWS:,} rows, since --size is for each target "
                "in each cell. Give a smaller one, or fewer --by columns."
            )

    def _identities(self, batch: Batch) -> Array:
        """By id where that is the post's own, so that the order of the posts does not matter."""
        names, ids = id_hashes(batch), batch.scored.scores["id"]
        shared = np.full(len(names), self._prepared.reading.ids_are_authors)
        if contains_any(ids, b"+"):
            shared |= [is_rounded_id(name or "") for name in ids.to_pylist()]
        names = np.where(shared, batch.scored.numbers.astype(np.uint64), names)
        text = joint_hashes(words_of(batch), places_of(batch))
        return joint_hashes(joint_hashes(names, batch.clusters.source), text)

    def _lowest(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.sort_values("hash", kind="stable").groupby("group").head(self._size)

    def _warn(self, unit: str) -> None:
        absent = [name for name, about in self.record().items() if not about["passages"]]
        if self._kept.empty:
            raise ScmError(f"There is nothing to draw: no {unit} was found for {listing(absent)}.")
        if absent:
            warn(
                f"No {unit} mentions {listing(absent)}. Terms match as listed, so list plurals too."
            )
        if self._size < FEWEST_RATINGS:
            warn(f"A target in a cell needs {FEWEST_RATINGS} ratings to get a corrected score.")
