"""Add up the counts of posts by cell, target and bucket of authors."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from scm_spacy.analysis.authors import AuthorLog
from scm_spacy.analysis.clusters import name_hashes
from scm_spacy.analysis.jackknife import BUCKETS
from scm_spacy.analysis.sums import KeyedSums
from scm_spacy.compiled import Array
from scm_spacy.corpus.run import Scored
from scm_spacy.io.arrow import number_array, numbers_of
from scm_spacy.io.posts import RETWEET
from scm_spacy.matching.scores import Counts

MISSING = "(missing)"

Cell = tuple[str, ...]


@dataclass(frozen=True)
class Totals:
    """Counts with a column for each group and bucket that has posts.

    Group `cell * len(targets) + target` is one target in one cell. Target 0 is all posts.
    """

    targets: list[str]
    cells: list[Cell]
    groups: Array
    buckets: Array
    counts: Counts
    #: Distinct authors in each group.
    authors: Array
    #: For each target, over all cells: its retweets, and the posts by its most active authors.
    retweets: Array
    top_author_posts: Array

    @property
    def size(self) -> int:
        return len(self.cells) * len(self.targets)

    def by_group(self, column: Array) -> Array:
        return np.bincount(self.groups, column, self.size).astype(np.int64)


class Totaller:
    def __init__(self, targets: list[str], by: int, dimensions: int, scratch: Path) -> None:
        self._targets, self._by = targets, by
        self._cells: dict[Cell, int] = {} if by else {(): 0}
        self._sums = KeyedSums(2 + 4 * dimensions)
        self._authors = AuthorLog(scratch)
        self._retweets = np.zeros(len(targets), np.int64)

    def add(self, scored: Scored) -> None:
        batch, size = scored.scores, len(scored.numbers)
        mentions = numbers_of(batch["targets"].value_lengths(), np.int32)
        # A post counts once for all posts, and once for each target that it mentions.
        rows = np.concatenate([np.arange(size), np.repeat(np.arange(size), mentions)])
        named = numbers_of(batch["targets"].flatten(), np.int32) + 1
        targets = np.concatenate([np.zeros(size, np.int64), named])
        groups = self._cell_numbers(batch)[rows] * len(self._targets) + targets

        authors = numbers_of(batch["author"], np.uint64)
        clusters = np.where(authors, authors, numbers_of(batch["id"], np.uint64))
        if not clusters.all():
            numbers = number_array(scored.numbers).cast(pa.string())
            clusters = np.where(clusters, clusters, name_hashes(numbers))
        buckets = (clusters % BUCKETS).astype(np.int64)
        columns = numbers_of(batch["counts"].flatten(), np.int32).reshape(size, -1).T
        counts = Counts.of_posts(columns[0], *np.split(columns[1:], 3))
        values = np.ascontiguousarray(np.vstack(list(vars(counts).values())).T)
        self._sums.add(groups * BUCKETS + buckets[rows], values, rows)

        known = authors[rows] != 0
        self._authors.add(authors[rows[known]], groups[known])
        np.add.at(self._retweets, targets[scored.flags[rows] & RETWEET != 0], 1)

    def finish(self) -> Totals:
        """Cells are put in order, with numbers by value, and missing values last."""
        width = len(self._targets)
        cells = sorted(self._cells, key=lambda cell: [_sort_key(value) for value in cell])
        old = np.array([self._cells[cell] for cell in cells], np.int64)
        keys, sums = self._sums.items()
        groups = np.argsort(old)[keys // BUCKETS // width] * width + keys // BUCKETS % width
        authors, top_posts = self._authors.count(len(cells), width)
        return Totals(
            targets=self._targets,
            cells=cells,
            groups=groups,
            buckets=(keys % BUCKETS).astype(np.int16),
            counts=Counts(sums.T[0], sums.T[1], *np.split(sums.T[2:], 4)),
            authors=authors.reshape(-1, width)[old].ravel(),
            retweets=self._retweets,
            top_author_posts=top_posts,
        )

    def _cell_numbers(self, batch: pa.RecordBatch) -> Array:
        local, cells = np.zeros(len(batch), np.int64), list[Cell]([()])
        for i in range(self._by):
            column = batch[f"by{i}"]
            values = [(value or "").strip() or MISSING for value in column.dictionary.to_pylist()]
            codes = local * len(values) + numbers_of(column.indices, np.int32)
            distinct, local = np.unique(codes, return_inverse=True)
            pairs = (divmod(code, len(values)) for code in distinct.tolist())
            cells = [(*cells[cell], values[value]) for cell, value in pairs]
        return np.array([self._cells.setdefault(cell, len(self._cells)) for cell in cells])[local]


def _sort_key(value: str) -> tuple[int, float, str]:
    if re.fullmatch(r"-?\d+(\.\d+)?", value):
        return 0, float(value), value
    return 2 if value == MISSING else 1, 0, value
