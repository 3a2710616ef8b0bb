"""Count distinct authors exactly, in memory that does not grow with the corpus.

Add up the posts of a study once their clusters are known.
"""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.copies import Clusters
from scm_spacy.corpus.runs import Scored
from scm_spacy.corpus.spill import Spill
from scm_spacy.io.arrow import numbers_of
from scm_spacy.io.cells import is_missing, whole_number
from scm_spacy.io.dates import CALENDAR_UNITS
from scm_spacy.io.posts import RETWEET
from scm_spacy.matching.counts import Counts
from scm_spacy.matching.languages import language_names
from scm_spacy.measures.column import Notations
from scm_spacy.stats.jackknife import ALL_BUCKETS, BUCKETS, BY_BOTH, BY_TEXT
from scm_spacy.stats.sums import KeyedSums
from scm_spacy.studies.design import ALL, MISSING
from scm_spacy.studies.examples import Examples
from scm_spacy.studies.scorer import CotermScorer, Passages
from scm_spacy.studies.scores import MeanTotals, mean_parts
from scm_spacy.studies.totals import Cell, Totals, ordered_cells
from scm_spacy.studies.word_shifts import TermCounter, TermCounts

TOP_AUTHORS = 5

_RECORD = np.dtype([("author", "<u8"), ("group", "<u4")])


class AuthorLog:
    """Notes the author and group of every post, on disk."""

    def __init__(self, folder: Path) -> None:
        self._records = Spill(folder / "authors", _RECORD, "author")

    def add(self, authors: Array, groups: Array) -> None:
        self._records.add(author=authors, group=groups)

    def count(self, cells: int, targets: int) -> tuple[Array, Array, Array]:
        """Authors in each group; and for each target, its authors and the posts by the most active.

        Group `cell * targets + target` is one target in one cell. Target 0 is all posts,
        whose most active authors are not looked for.
        """
        authors = np.zeros(cells * targets, np.int64)
        pooled = np.zeros(targets, np.int64)
        top = np.zeros((targets, TOP_AUTHORS), np.int64)
        for records in self._records.parts():
            people, distinct = pd.factorize(records["author"])
            groups = records["group"].astype(np.int64)
            np.add.at(authors, pd.unique(people * len(authors) + groups) % len(authors), 1)
            pooled[0] += len(distinct)
            named = np.flatnonzero(groups % targets)
            pairs, posts = np.unique(
                people[named] * targets + groups[named] % targets, return_counts=True
            )
            owners = pairs % targets
            np.add.at(pooled, owners, 1)
            rising = posts > top[owners, 0]
            for target in np.unique(owners[rising]):
                top[target] = np.sort([*top[target], *posts[rising & (owners == target)]])[
                    -TOP_AUTHORS:
                ]
        return authors, pooled, top.sum(axis=1)


_BATCHES_AHEAD = 4


@dataclass(frozen=True)
class Evidence:
    """All that one pass over the posts leaves behind."""

    totals: Totals
    #: The totals under each other matcher of a robustness check.
    variants: dict[str, Totals]
    #: None unless the study compares means.
    means: Totals | None
    mean_variants: dict[str, Totals]
    terms: TermCounts
    examples: Examples
    #: Distinct authors in each group, and in each slot over all cells.
    authors: Array
    pooled_authors: Array
    #: The words of each group that are in posts of each language.
    languages: Array
    #: In each slot over all cells: retweets, and posts by the most active authors.
    retweets: Array
    top_author_posts: Array
    #: Posts with no known author, and posts that mention any target.
    anonymous: int
    mentioning: int


class Totaller:
    def __init__(self, scorer: CotermScorer, denominator: str, scratch: Path) -> None:
        self._scorer, design = scorer, scorer.design
        self._targets = [ALL, *design.targets]
        self._slots = 1 + len(design.targets) * (2 if design.window else 1)
        self._cells: dict[Cell, int] = {} if design.by else {(): 0}
        # Most sums stay small, and with many cells there are millions. They widen as needed.
        width = 2 + 4 * len(scorer.matcher.lexicon.dimensions)
        self._sums = [KeyedSums(width, np.int16) for _ in range(1 + len(scorer.variants))]
        self._means = [
            KeyedSums(1 + 3 * len(scorer.measures), np.float64)
            for _ in range(1 + len(scorer.polar_variants) if scorer.measures else 0)
        ]
        self._terms = TermCounter(scorer.codes, self._slots, by_posts=denominator == "posts")
        self._examples = Examples(scorer)
        self._languages, self._notations = KeyedSums(1), Notations(design.mean)
        self._authors = AuthorLog(scratch)
        self._retweets = np.zeros(self._slots, np.int64)
        self._anonymous = self._mentioning = 0

    def add_all(self, batches: Iterable[tuple[Scored, Clusters]]) -> None:
        """The workers have ended by now, so a second thread takes half of the work."""
        with ThreadPoolExecutor(1) as other:
            waiting: deque[Future[None]] = deque()
            for scored, clusters in batches:
                batch = scored.scores
                if clusters.repeat.all():
                    continue
                passages = Passages.of(batch, len(self._targets) - 1, ~clusters.repeat)
                groups = self._cell_numbers(batch, passages.posts) * self._slots + passages.slots
                parts = np.split(passages.counts.T, len(self._sums))
                counts = [Counts.of_posts(part[0], *np.split(part[1:], 3)) for part in parts]
                waiting.append(
                    other.submit(self._add_sums, batch, passages, groups, counts, clusters)
                )
                self._add_details(scored, passages, groups, counts[0])
                if len(waiting) > _BATCHES_AHEAD:
                    waiting.popleft().result()
            for future in waiting:
                future.result()

    def _add_sums(
        self,
        batch: pa.RecordBatch,
        passages: Passages,
        groups: Array,
        counts: list[Counts],
        clusters: Clusters,
    ) -> None:
        uses, keys = _bucket_keys(groups, passages.posts, clusters)
        for sums, found in zip(self._sums, counts, strict=True):
            columns = np.column_stack([part.T for part in vars(found).values()])
            sums.add(keys, columns, passages.used[uses])
        if self._means:
            values = numbers_of(batch["values"].flatten(), np.float64).reshape(len(batch), -1)
            for sums, own in zip(self._means, np.hsplit(values, len(self._means)), strict=True):
                sums.add(keys, mean_parts(own), passages.posts[uses])
            if read := len(self._scorer.design.mean):
                notations = numbers_of(batch["notations"].flatten(), np.uint8).reshape(-1, read)
                self._notations.add(values[:, -read:], notations)

    def _add_details(
        self, scored: Scored, passages: Passages, groups: Array, counts: Counts
    ) -> None:
        batch, posts, slots = scored.scores, passages.posts, passages.slots
        self._terms.add(passages, groups, slots < len(self._targets), counts)
        spoken = groups * len(language_names()) + numbers_of(batch["language"], np.uint8)[posts]
        self._languages.add(spoken, counts.words[:, None], passages.used)
        if self._scorer.design.examples:
            self._examples.add(passages, batch["text"])
        authors = numbers_of(batch["author"], np.uint64)
        known = authors[posts] != 0
        self._authors.add(authors[posts[known]], groups[known])
        np.add.at(self._retweets, slots[scored.flags[posts] & RETWEET != 0], 1)
        self._anonymous += int(np.count_nonzero(~known & (slots == 0)))
        self._mentioning += passages.mentioning

    def finish(self) -> Evidence:
        self._notations.check()
        cells, places = ordered_cells(list(self._cells))
        span, scorer = self._slots * ALL_BUCKETS, self._scorer

        def totals(kind: type[Totals], dimensions: tuple[str, ...], held: KeyedSums) -> Totals:
            keys, sums = held.items()
            about = (scorer.design.by, cells, self._targets, self._slots, dimensions)
            keys += ((places - np.arange(len(places))) * span)[keys // span]
            return kind(*about, keys, sums)

        main, *others = (totals(Totals, scorer.matcher.lexicon.dimensions, x) for x in self._sums)
        means = [totals(MeanTotals, scorer.measures, sums) for sums in self._means]
        authors, pooled, top_posts = self._authors.count(len(cells), self._slots)
        spoken = KeyedSums.dense(*self._languages.items(), main.size * len(language_names()))
        # The number that each group had while the cells were numbered as they came.
        in_order = (np.argsort(places)[:, None] * self._slots + np.arange(self._slots)).ravel()
        return Evidence(
            totals=main,
            variants=dict(zip(self._scorer.variants, others, strict=True)),
            means=means[0] if means else None,
            mean_variants=dict(zip(scorer.polar_variants, means[1:], strict=True)),
            terms=self._terms.finish(places),
            examples=self._examples,
            authors=authors[in_order],
            languages=spoken.reshape(-1, len(language_names()))[in_order],
            pooled_authors=pooled,
            retweets=self._retweets,
            top_author_posts=top_posts,
            anonymous=self._anonymous,
            mentioning=self._mentioning,
        )

    def _cell_numbers(self, batch: pa.RecordBatch, posts: Array) -> Array:
        local, cells = np.zeros(len(posts), np.int64), list[Cell]([()])
        for i, name in enumerate(self._scorer.design.by):
            column = batch[f"by{i}"]
            values = [_cell_value(name, value) for value in column.dictionary.to_pylist()]
            codes = local * len(values) + numbers_of(column.indices, np.int32)[posts]
            local, distinct = pd.factorize(codes)
            pairs = (divmod(code, len(values)) for code in distinct.tolist())
            cells = [(*cells[cell], values[value]) for cell, value in pairs]
        return np.array([self._cells.setdefault(cell, len(self._cells)) for cell in cells])[local]


def _bucket_keys(groups: Array, posts: Array, clusters: Clusters) -> tuple[Array, Array]:
    """The key of each sum that a use of a passage adds to, and the number of that use."""
    shared = np.flatnonzero((clusters.text != 0)[posts])
    ways = [
        (np.arange(len(posts)), 0, clusters.source),
        (shared, BY_TEXT, clusters.text),
        (shared, BY_BOTH, clusters.both),
    ]
    keys = [
        groups[uses] * ALL_BUCKETS + start + (hashes & (BUCKETS - 1)).view(np.int64)[posts[uses]]
        for uses, start, hashes in ways
    ]
    return np.concatenate([uses for uses, _, _ in ways]), np.concatenate(keys)


def _cell_value(column: str, cell: str | None) -> str:
    """`2018.0` is `2018`. `NA` may be Namibia, but it is no year."""
    value = (cell or "").strip()
    if not value or (column.lower() in CALENDAR_UNITS and is_missing(value)):
        return MISSING
    return whole_number(value)
