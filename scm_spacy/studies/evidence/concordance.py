"""The concordance: those rows of a study's passages that a target, a cell and a word select.

It makes the study's own pass over the posts, repeats and all, so its rows are the study's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.corpus.copies import clustered
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.runs import Execution, Scored
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import numbers_of
from scm_spacy.keywords import as_list
from scm_spacy.matching.counts import ratio
from scm_spacy.studies.design import ALL, Cell, cell_value
from scm_spacy.studies.evidence.mentions import MentionCounts
from scm_spacy.studies.evidence.passages import PassageRows
from scm_spacy.studies.preparation import Preparation
from scm_spacy.studies.scorer import Batch

# How many of a column's values to remember, for the warning that none was the one asked for.
_VALUES_SEEN = 50


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which of a study's passages to show. None of it changes a score.

    Args:
        only: Show only this target, or these. `"(all)"` gives the passages of the baseline. The
            default is every target, or with no targets, every passage.
        where: Show only the passages with these values, as in `{"party": "Valley"}` or
            `"party=Valley"`. It takes any column, and several values of one mean any of them.
        word: Show only the passages in which the lexicon scored this term, or one of these.
        limit: Give only the first so many rows. The record still counts and scores them all.
    """

    only: str | Sequence[str] | None = None
    where: Mapping[str, Any] | str | Sequence[str] | None = None
    word: str | Sequence[str] | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise ScmError(f"--limit is {self.limit}. Give 1 or more.")

    def values(self) -> dict[str, list[str]]:
        """The values that `where` asks of each column, as a study's tables write them."""
        if isinstance(self.where, Mapping):
            pairs = [(name, x) for name, values in self.where.items() for x in as_list(values)]
        else:
            pairs = []
            for text in as_list(self.where):
                name, equals, value = text.partition("=")
                if not (equals and name.strip()):
                    raise ScmError(f"--where is {text!r}. Write it as in party=Valley.")
                pairs.append((name.strip(), value))
        wanted: dict[str, list[str]] = {}
        for name, value in pairs:
            wanted.setdefault(name, []).append(cell_value(name, value))
        return wanted


class Concordance:
    """One run, as `corpus.rows` delivers it. `outputs` are the files to be written."""

    def __init__(
        self,
        posts: PostsInput,
        prepared: Preparation,
        selection: Selection,
        keep: Sequence[str],
        outputs: Sequence[Path],
    ) -> None:
        self._prepared, self._selection, self._where = prepared, selection, selection.values()
        self.options, self.files = prepared.reading, prepared.files
        targets = [ALL, *prepared.design.targets]
        only = as_list(selection.only) or targets[1:] or targets
        unknown = [name for name in only if name not in targets]
        if unknown:
            raise ScmError(f"--only {listing(unknown)} is not one of {listing(targets)}.")
        self._slots = [targets.index(name) for name in only]

        self.inputs = prepared.open(posts, outputs)
        columns = dict.fromkeys(keep, "--keep") | dict.fromkeys(self._where, "--where")
        prepared.carry(columns, all_texts=ALL in only)
        prepared.read_group_names()
        self._entries = self._entries_of(as_list(selection.word))
        self._rows = PassageRows(prepared.scorer, prepared.lexicon, quoted=True)
        self.schema = self._rows.schema
        self._dimensions = [name for names in self._rows.dimensions for name in names]
        self._total, self._sums = 0, np.zeros((2, len(self._dimensions)))
        self._seen: dict[str, set[str]] = {name: set() for name in self._where}

    def _entries_of(self, words: list[str]) -> list[int]:
        entries = self._prepared.lexicon.matcher.look_up(words)[1] if words else []
        unscored = [word for word, own in zip(words, entries, strict=True) if not own]
        if unscored:
            raise ScmError(
                f"--word {listing(unscored)} is never scored: the lexicon lacks it, or it is left "
                "out. Give a term from words.csv, or to find any word, give it as a --target."
            )
        return [entry for own in entries for entry in own]

    def parts(self, execution: Execution, scratch: Path) -> Iterator[Scored]:
        self._run, cells = self._prepared.run(execution), dict[Cell, int]()
        limit, mentions = self._selection.limit, MentionCounts(self._prepared.design)
        for scored, clusters in clustered(self._run):
            batch = Batch.unpack(self._prepared.scorer, scored, clusters, cells)
            mentions.add(batch)
            uses = self._selected(batch)
            shown = uses if limit is None else uses[: max(limit - self._total, 0)]
            self._total += len(uses)
            self._sums += [part.sum(axis=0) for part in self._rows.fractions(batch, uses)]
            if len(shown):
                posts = batch.posts[shown]
                rows = self._rows.rows(batch, shown)
                yield Scored(scored.numbers[posts], scored.flags[posts], rows)
        mentions.warn()
        for name, wanted in self._where.items():
            absent = [value for value in wanted if value not in self._seen[name]]
            if absent:
                seen = listing(sorted(self._seen[name]))
                warn(f"--where {name}: no text has {listing(absent)}. It has the values {seen}.")

    def _selected(self, batch: Batch) -> Array:
        uses = self._rows.uses(batch)
        uses = uses[np.isin(batch.slots[uses], self._slots)]
        for name, wanted in self._where.items():
            column = self._rows.column(batch, name).dictionary_encode(null_encoding="encode")
            values = [cell_value(name, value) for value in column.dictionary.to_pylist()]
            seen = self._seen[name]
            seen.update(values[: max(_VALUES_SEEN - len(seen), 0)], set(values) & set(wanted))
            is_wanted = np.array([value in wanted for value in values])
            uses = uses[is_wanted[numbers_of(column.indices, np.int32)[batch.posts[uses]]]]
        if self._entries:
            rows, codes = self._rows.matches(batch, uses)
            entries = self._prepared.lexicon.codes.entries(codes)
            uses = uses[np.unique(rows[np.isin(entries, self._entries)])]
        return uses

    def record(self, warnings: list[str]) -> dict[str, Any]:
        chosen = vars(self._selection) | {"where": self._where}
        record = self._prepared.record("concordance", self._run, warnings, **chosen)
        scores = [None if np.isnan(x) else x for x in ratio(*self._sums).tolist()]
        pooled = dict(zip(self._dimensions, scores, strict=True))
        return record | {"rows": {"total": self._total, "scores": pooled}}
