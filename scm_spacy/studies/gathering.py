"""From a study's scored shards to all that its tables need, in tasks that any worker can do.

Each stretch of the posts is added up by itself, and the stretches are then merged in their order.
The stretches and the merges depend on the input alone, so that even sums of floats come out the
same on any number of threads or machines.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.corpus.backends import Backend
from scm_spacy.corpus.copies import Stretch, find_copies
from scm_spacy.corpus.runs import Run
from scm_spacy.corpus.scratch import Delivery, Exchange, Scratch
from scm_spacy.measures.lexicon import LexiconMeasure
from scm_spacy.studies.census import AUTHORSHIP, AuthorCensus, Authors, LanguageCensus
from scm_spacy.studies.correction.collection import Collector
from scm_spacy.studies.design import Cell, Design, check_strata
from scm_spacy.studies.disagreements import Correlations
from scm_spacy.studies.evidence.examples import Examples
from scm_spacy.studies.evidence.extremes import Extremes
from scm_spacy.studies.evidence.mentions import MentionCounts
from scm_spacy.studies.evidence.passages import PassageTable
from scm_spacy.studies.evidence.sample import Sample
from scm_spacy.studies.scorer import MAIN, Batch, StudyScorer, check_split
from scm_spacy.studies.totals import Accumulator, Totals
from scm_spacy.studies.word_shifts import TermCounter, TermCounts, words_table

#: How many sums one task merges.
_FAN_IN = 8
#: A covariate with more values than this, and than half the posts, is an id or a measurement.
_FEW_STRATA = 20
_NO_WORDS = "the words behind the differences are not listed"


@dataclass(frozen=True)
class Evidence:
    """All that one pass over the posts leaves behind."""

    design: Design
    #: For each measure, its totals under each variant.
    totals: list[dict[str, Totals]]
    terms: TermCounts
    examples: Examples | None
    extremes: Extremes
    correlations: Correlations
    mentions: MentionCounts
    sample: Sample
    #: Distinct authors in each group, and in each slot over all cells.
    authors: Array
    pooled_authors: Array
    #: The terms of the finest cells, which with `adjust` are split by stratum.
    finest_terms: TermCounts


def shared_parts(scorer: StudyScorer, lexicon: LexiconMeasure) -> list[object]:
    """What sums refer to, for `Run.open`. `lexicon` is the scorer's main measure."""
    return [scorer.design, *scorer.measures, lexicon.codes]


def gather(
    run: Run,
    backend: Backend,
    scorer: StudyScorer,
    lexicon: LexiconMeasure,
    passages: PassageTable | None = None,
    collector: Collector | None = None,
) -> Evidence:
    """Carry out the run of a scorer whose main measure is `lexicon`, and add up its results.

    A `collector` of ratings is given every batch too, in this process and in input order.
    """
    scratch, stretches = backend.scratch, find_copies(run, backend)
    exchange = Exchange(scratch, "authors", AUTHORSHIP, len(stretches))
    cells, names, numbers, sent = _no_cells(scorer), [], [], []
    add_up = partial(_add_up, scorer, lexicon, exchange, passages)
    with closing(backend.map(add_up, stretches)) as added:
        for stretch, (name, own_cells, own_sent) in zip(stretches, added, strict=True):
            names.append(name)
            numbers.append(_numbers_of(own_cells, cells))
            sent.append(own_sent)
            for batch in _batches(scorer, stretch, cells) if collector else ():
                _add(batch, collector)

    count = partial(_count_authors, scorer, len(cells), scratch.save("cells", numbers))
    authors = reduce(Authors.joined, backend.map(count, exchange.deliveries(sent)))
    while len(names) > _FAN_IN:
        runs = [names[start : start + _FAN_IN] for start in range(0, len(names), _FAN_IN)]
        names = list(backend.map(partial(_merge, scratch), runs))
    evidence = backend.call(partial(_finish, scratch, authors, run.unit), names)

    if passages:
        passages.join(scratch, [f"passages {stretch.number}" for stretch in stretches])
    # Which terms come out on top is known only now, so their examples take a pass of their own.
    if evidence.examples:
        with closing(backend.map(evidence.examples.quotes_in, stretches)) as found:
            for quotes in found:
                if evidence.examples.keep(quotes):
                    break
    return evidence


class _Sums:
    """All the sums of some posts. It numbers its cells in the order in which they come."""

    def __init__(self, scorer: StudyScorer, lexicon: LexiconMeasure) -> None:
        design, self.scorer, self.lexicon = scorer.design, scorer, lexicon
        if_pooled = f"the words table pools them, and {_NO_WORDS}" if design.targets else _NO_WORDS
        self.cells, self.totals = _no_cells(scorer), Accumulator(scorer)
        self.terms = TermCounter(lexicon, scorer.slots, len(design.targets), if_pooled)
        self.authors, self.languages = AuthorCensus(scorer.slots), LanguageCensus(lexicon)
        self.extremes, self.correlations = Extremes(scorer), Correlations(scorer)
        self.mentions, self.sample = MentionCounts(design), Sample(scorer, lexicon)
        self.split = _SplitSums(scorer, lexicon) if design.covariates else None

    def counters(self) -> list[Any]:
        """Each has `add`, and a `merge` that is given the new numbers of the other's groups."""
        read_closely = self.extremes, self.correlations, self.mentions, self.sample
        every = self.totals, self.terms, self.authors, self.languages, *read_closely, self.split
        return [counter for counter in every if counter is not None]

    def merged(self, later: "_Sums") -> "_Sums":
        groups = _groups_of(_numbers_of(list(later.cells), self.cells), self.scorer.slots)
        for own, other in zip(self.counters(), later.counters(), strict=True):
            own.merge(other, groups)
        return self


class _SplitSums:
    """Adds up a study's sums and terms a second time, with each cell split by the covariates."""

    def __init__(self, scorer: StudyScorer, lexicon: LexiconMeasure) -> None:
        self._scorer, self._cells, self._sums = scorer, dict[Cell, int](), Accumulator(scorer)
        self._terms = TermCounter(lexicon, scorer.slots, len(scorer.design.targets), _NO_WORDS)

    def add(self, batch: Batch) -> None:
        _add(batch.split(self._scorer, self._cells), self._sums, self._terms)

    def merge(self, later: "_SplitSums", _: Array) -> None:
        groups = _groups_of(_numbers_of(list(later._cells), self._cells), self._scorer.slots)
        check_split(self._scorer.design, self._cells)
        self._sums.merge(later._sums, groups)
        self._terms.merge(later._terms, groups)

    def finish(self) -> tuple[list[Totals], TermCounts]:
        design = self._scorer.design
        totals, renumbered = self._sums.finish(design.by + design.covariates, list(self._cells))
        posts = totals[0].groups.posts[:: self._scorer.slots].sum()
        strata = {cell[len(design.by) :] for cell in self._cells}
        check_strata(design.covariates, strata, max(_FEW_STRATA, posts / 2))
        return totals, self._terms.finish(renumbered)


def _add_up(
    scorer: StudyScorer,
    lexicon: LexiconMeasure,
    authors: Exchange,
    passages: PassageTable | None,
    stretch: Stretch,
) -> tuple[str, list[Cell], Array]:
    """Save a stretch's sums, and send its authors. Return the sums' name and cells too."""
    sums = _Sums(scorer, lexicon)
    with ExitStack() as stack:
        if passages:
            part = stack.enter_context(authors.scratch.writing(f"passages {stretch.number}"))
        for batch in _batches(scorer, stretch, sums.cells):
            _add(batch, *sums.counters())
            if passages:
                passages.write(batch, part)
    records = sums.authors.take_records()
    sent = authors.send(stretch.number, records, records["author"] % authors.parts)
    return authors.scratch.save(f"sums {stretch.number}", sums), list(sums.cells), sent


def _count_authors(scorer: StudyScorer, cells: int, numbers: str, part: Delivery) -> Authors:
    """`numbers` names a saved list that has the study's numbers of each stretch's cells."""
    (records, sizes), saved = part.read(), part.exchange.scratch.load(numbers)
    groups = _groups_of(np.concatenate(saved), scorer.slots)
    firsts = np.cumsum([0, *map(len, saved[:-1])]) * scorer.slots
    groups = groups[records["group"] + np.repeat(firsts, sizes)]
    return Authors.of(records["author"], groups, cells, scorer.slots)


def _merge(scratch: Scratch, names: list[str]) -> str:
    return scratch.save(f"{names[0]}+", reduce(_Sums.merged, map(scratch.load, names)))


def _finish(scratch: Scratch, authors: Authors, unit: str, names: list[str]) -> Evidence:
    sums: _Sums = reduce(_Sums.merged, map(scratch.load, names))
    scorer, design = sums.scorer, sums.scorer.design
    totals, renumbered = sums.totals.finish(design.by, list(sums.cells))
    totals, split_terms = [replace(x, adjust=design.adjust) for x in totals], None
    if sums.split:
        finer, split_terms = sums.split.finish()
        totals = [replace(x, finer=y) for x, y in zip(totals, finer, strict=True)]
    groups, in_order = totals[0].groups, iter(totals)
    sums.languages.check(totals[0], renumbered, design.min_coverage, unit)
    for measure in (variants[MAIN] for variants in scorer.variants):
        if measure.english_only:
            sums.languages.check_english(measure, groups, renumbered, unit)
    sums.authors.warn(groups, authors, unit)

    by_measure = [{name: next(in_order) for name in variants} for variants in scorer.variants]
    for main in (variants[MAIN] for variants in by_measure):
        baselines = main.counts[:: groups.slots]
        read = baselines if baselines.any() else main.counts
        posts = int(groups.posts[:: groups.slots].sum())
        main.measure.check(posts, read.sum(axis=0), sums.totals.observed(main.measure))
    sums.mentions.warn()
    sums.sample.finish()
    terms, examples = sums.terms.finish(renumbered), None
    if design.examples and design.targets:
        words = words_table(totals[0].pooled(), terms.pooled(), design.top)
        examples = Examples(scorer, sums.lexicon, words)
    read_closely = examples, sums.extremes, sums.correlations, sums.mentions, sums.sample
    counted = authors.by_group[np.argsort(renumbered)], authors.by_slot
    return Evidence(design, by_measure, terms, *read_closely, *counted, split_terms or terms)


def _batches(scorer: StudyScorer, stretch: Stretch, cells: dict[Cell, int]) -> Iterator[Batch]:
    return (Batch.unpack(scorer, scored, clusters, cells) for scored, clusters in stretch)


def _add(batch: Batch, *counters: Any) -> None:
    for counter in counters:
        counter.add(batch)


def _no_cells(scorer: StudyScorer) -> dict[Cell, int]:
    return {} if scorer.design.by else {(): 0}


def _numbers_of(cells: list[Cell], numbers: dict[Cell, int]) -> Array:
    """`numbers` gains any new cells."""
    return np.array([numbers.setdefault(cell, len(numbers)) for cell in cells], np.int64)


def _groups_of(cells: Array, slots: int) -> Array:
    return np.asarray(cells[:, None] * slots + np.arange(slots)).ravel()
