"""A study's passages as rows, with the very numerators and denominators that it adds up.

A row is one *use* of a passage: toward the baseline, `(all)`, or toward a target that it mentions.
So for any target and cell,

    score = Σ numerator / Σ denominator

over its rows. `passages.csv`, the concordance and the report's sample are all made of these rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.arrays import Array, Span, ranges
from scm_spacy.corpus.scratch import Folder
from scm_spacy.io.arrow import Strings, number_array, string_array
from scm_spacy.io.outputs import csv_header, write_csv_rows
from scm_spacy.matching.counts import ratio
from scm_spacy.matching.spans import word_offsets
from scm_spacy.measures.lexicon import LexiconMeasure
from scm_spacy.studies.comparisons import dimension_names
from scm_spacy.studies.design import ALL, cell_value
from scm_spacy.studies.scorer import MAIN, Batch, StudyScorer

_PLACE = {"id": pa.string(), "row": pa.int64(), "passage": pa.int64(), "target": pa.string()}
_CLUSTERS = {"cluster": pa.string(), "text_cluster": pa.string(), "words": pa.int64()}
_PARTS = ("", "_numerator", "_denominator")


class PassageRows:
    """Turns uses into rows. With `quoted`, a row has its mentions, scored words and text too."""

    def __init__(self, scorer: StudyScorer, lexicon: LexiconMeasure, *, quoted: bool) -> None:
        self._scorer, self._lexicon, self._quoted = scorer, lexicon, quoted
        design, taken = scorer.design, {*_PLACE, *_CLUSTERS, "mention", "text"}

        def free(name: str, prefix: str, endings: Sequence[str] = ("",)) -> str:
            """A user's column may be named like one of ours, and then gains a prefix."""
            while not taken.isdisjoint(name + ending for ending in endings):
                name = prefix + name
            taken.update(name + ending for ending in endings)
            return name

        measures = [variants[MAIN] for variants in scorer.variants]
        sizes = [len(variants) for variants in scorer.variants]
        #: Where each measure's results under the study's own settings are in `Batch.ratios`.
        self._positions = np.cumsum([0, *sizes[:-1]]).tolist()
        #: The column of each dimension, by measure.
        self.dimensions = [
            [free(name, "mean_", (*_PARTS, "_words")) for name in names]
            for names in dimension_names(measures)
        ]
        self._cells = design.by + design.covariates
        #: The column of each of the input's that is carried along.
        self.columns = {x: free(x, "input_") for x in (*self._cells, *scorer.carried.columns)}
        self._targets = string_array([ALL, *design.targets])

        fields = _PLACE | dict.fromkeys(self.columns.values(), pa.string()) | _CLUSTERS
        for measure, names in zip(measures, self.dimensions, strict=True):
            kinds = pa.float64(), pa.int64() if measure.own_counts else pa.float64(), pa.int64()
            fields |= {x + part: y for x in names for part, y in zip(_PARTS, kinds, strict=True)}
        if quoted:
            words = [f"{name}_words" for name in self.dimensions[0]]
            fields |= dict.fromkeys(["mention", *words, "text"], pa.string())
        self.schema = pa.schema(fields)

    def uses(self, batch: Batch) -> Array:
        """The uses that have rows, in input order. The others serve only `(rest)`."""
        uses = np.flatnonzero(batch.slots < len(self._targets))
        return uses[np.argsort(batch.posts[uses], kind="stable")]

    def rows(self, batch: Batch, uses: Array) -> pa.RecordBatch:
        scored, posts = batch.scored, batch.posts[uses]
        chosen, numbers = number_array(posts), number_array(scored.numbers[posts])
        ids = scored.scores["id"].take(chosen)
        places = np.ones_like(posts) if scored.places is None else scored.places[posts]
        columns = [
            ids.fill_null(numbers.cast(pa.string())) if ids.null_count else ids,
            numbers,
            number_array(places),
            self._targets.take(number_array(batch.slots[uses])),
            *(self.column(batch, name).take(chosen) for name in self.columns),
            _cluster_names("c", batch.clusters.source[posts]),
            _cluster_names("t", batch.clusters.text[posts]),
            number_array(self._lexicon.words(batch.ratios[0])[batch.passages(self._lexicon)[uses]]),
        ]
        numerators, denominators = self.fractions(batch, uses)
        for a, b in zip(numerators.T, denominators.T, strict=True):
            columns += map(number_array, (ratio(a, b), a, b))
        if self._quoted:
            texts = scored.scores["text"].take(chosen)
            spans = zip(texts.to_pylist(), self.mentions(batch, uses), strict=True)
            written = ["; ".join(text[a:b] for a, b in own) or None for text, own in spans]
            columns += [string_array(written), *self._scored_words(batch, uses), texts]
        typed = [x.cast(field.type) for x, field in zip(columns, self.schema, strict=True)]
        return pa.RecordBatch.from_arrays(typed, schema=self.schema)

    def column(self, batch: Batch, name: str) -> Strings:
        """A carried column, for each post. One that makes cells has the values of the tables."""
        if name not in self._cells:
            return batch.scored.scores[f"keep {name}"]
        column = batch.scored.scores[f"by {self._cells.index(name)}"]
        values = string_array([cell_value(name, x) for x in column.dictionary.to_pylist()])
        return values.take(column.indices)

    def fractions(self, batch: Batch, uses: Array) -> tuple[Array, Array]:
        """The numerators and the denominators of all dimensions, or 0 where a use was not read."""
        parts = []
        for position in self._positions:
            rows = batch.passages(self._scorer.measures[position])[uses]
            ratios, read = batch.ratios[position], rows >= 0
            own = np.zeros((2, len(uses), ratios.numerators.shape[1]))
            own[:, read] = ratios.numerators[rows[read]], ratios.denominators[rows[read]]
            parts.append(own)
        numerators, denominators = np.concatenate(parts, axis=2)
        return numerators, denominators

    def matches(self, batch: Batch, uses: Array) -> tuple[Array, Array]:
        """Each match that the lexicon counted: its position in `uses`, and its term's code."""
        assert batch.ratios[0].details is not None
        first, codes = batch.ratios[0].details
        passages = batch.passages(self._lexicon)[uses]
        sizes = np.diff(first)[passages]
        return np.repeat(np.arange(len(uses)), sizes), codes[ranges(first[passages], sizes)]

    def mentions(self, batch: Batch, uses: Array) -> list[list[Span]]:
        """Where the text of each use mentions its target. The texts are scanned again."""
        found: list[list[Span]] = [[] for _ in uses]
        targeted = np.flatnonzero(batch.slots[uses] > 0)
        if not len(targeted):
            return found
        texts = batch.scored.scores["text"].take(number_array(batch.posts[uses[targeted]]))
        words, mentions, _ = self._scorer.scan(texts)
        offsets = word_offsets(texts, words)
        rows = np.repeat(targeted, np.diff(mentions.first))
        is_own = mentions.targets + 1 == batch.slots[uses[rows]]
        for place, start, end in mentions.places[is_own[mentions.places[:, 0]]].tolist():
            span = int(offsets[start, 0]), int(offsets[end - 1, 1])
            if span not in found[rows[place]][-1:]:
                found[rows[place]].append(span)
        return found

    def _scored_words(self, batch: Batch, uses: Array) -> list[Strings]:
        """For each dimension, the high and the low terms, as in `kind (+); not honest (-)`."""
        (rows, codes), known = self.matches(batch, uses), self._lexicon.codes
        entries, negated, columns = known.entries(codes), known.negated(codes), []
        for poles in known.poles[codes].T:
            listed: list[list[str]] = [[] for _ in uses]
            for n in np.flatnonzero(poles).tolist():
                term = f"{'not ' if negated[n] else ''}{known.terms[entries[n]]}"
                listed[rows[n]].append(f"{term} ({'+' if poles[n] > 0 else '-'})")
            columns.append(string_array(["; ".join(terms) or None for terms in listed]))
        return columns


@dataclass(frozen=True)
class PassageTable:
    """The file of all rows. The task that adds up a stretch writes its part, in flat memory."""

    rows: PassageRows
    path: Path

    def write(self, batch: Batch, part: IO[bytes]) -> None:
        write_csv_rows(part, self.rows.schema, self.rows.rows(batch, self.rows.uses(batch)))

    def join(self, folder: Folder, parts: Sequence[str]) -> None:
        with self.path.open("wb") as file:
            file.write(csv_header(self.rows.schema))
            for name in parts:
                folder.move_out(name, file)


def _cluster_names(letter: str, hashes: Array) -> Strings:
    """The letter keeps R, pandas and spreadsheets from rounding a hash as a number."""
    codes, distinct = pd.factorize(hashes)
    names = string_array([f"{letter}{x:016x}" if x else None for x in distinct.tolist()])
    return names.take(number_array(codes))
