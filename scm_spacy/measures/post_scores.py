"""Score each post: `scm score`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.inputs import Inputs, PostsInput
from scm_spacy.corpus.runs import Execution, Run, Scored
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.arrow import number_array
from scm_spacy.io.posts import Posts
from scm_spacy.keywords import as_list
from scm_spacy.matching.counts import ratio
from scm_spacy.matching.languages import guess_languages, language_names
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.words import find_words
from scm_spacy.measures.language_fit import warn_of_misfit
from scm_spacy.measures.options import MIN_COVERAGE, Settings

if TYPE_CHECKING:
    from scm_spacy.measures.projection import PolarColumns

#: On a batch with poor coverage, the key of its words in each language.
_SPOKEN = b"spoken"


class _Scoring:
    def __init__(
        self,
        posts: PostsInput,
        outputs: Sequence[Path],
        keep: str | Sequence[str] | None,
        options: dict[str, Any],
    ) -> None:
        self.settings, self.inputs = Settings(**options), Inputs(posts, outputs)
        self.options, self.files = self.settings, self.settings.files
        self._scorer = PostScorer.create(self.settings, keep)
        self.schema = self._scorer.schema

    def parts(self, execution: Execution, scratch: Path) -> Iterator[Scored]:
        request = self.settings.request(dict.fromkeys(self._scorer.keep, "--keep"))
        self._run = Run(self.inputs, request, Job(self._scorer, self.settings.filters()), execution)
        spoken = np.zeros(len(language_names()), int)
        for part in self._run:
            if noted := (part.scores.schema.metadata or {}).get(_SPOKEN):
                spoken += np.frombuffer(noted, np.int64)
            yield replace(part, scores=part.scores.replace_schema_metadata())
        warn_of_misfit(self._scorer.matcher.lexicon, spoken.tolist())

    def record(self, warnings: list[str]) -> dict[str, Any]:
        scorer = self._scorer
        own = scorer.own_settings()
        return self.settings.record("score", self._run, scorer.matcher, warnings, **own)


@dataclass(frozen=True)
class PostScorer:
    matcher: Matcher
    denominator: str
    keep: tuple[str, ...]
    polar: PolarColumns | None

    @classmethod
    def create(cls, settings: Settings, keep: str | Sequence[str] | None) -> PostScorer:
        kept = tuple(dict.fromkeys(name for name in as_list(keep) if name != "id"))
        matcher, columns = settings.matcher(), None
        if settings.polar:
            from scm_spacy.measures.projection import PolarColumns

            columns = PolarColumns.create(settings, matcher.options)
        scorer = cls(matcher, settings.denominator, kept, columns)
        if clash := [name for name in kept if scorer.schema.names.count(name) > 1]:
            raise ScmError(f"--keep {listing(clash)} would hide a column of scores. Rename it.")
        if len(set(scorer.schema.names)) < len(scorer.schema):
            raise ScmError("A dimension of the lexicon has the name of a polar column. Rename it.")
        return scorer

    @cached_property
    def schema(self) -> pa.Schema:
        fields = [pa.field(name, pa.string()) for name in ("id", *self.keep)]
        fields.append(pa.field("words", pa.int32(), nullable=False))
        for name in self.matcher.lexicon.dimensions:
            counts = [
                pa.field(f"{name}_{count}", pa.int32(), nullable=False)
                for count in ("high", "low", "matched")
            ]
            fields += [(name, pa.float64()), *counts, (f"{name}_mean", pa.float64())]
        return pa.schema(fields + (self.polar.fields() if self.polar else []))

    def settings(self) -> dict[str, Any]:
        return {**self.matcher.settings(), "denominator": self.denominator, **self.own_settings()}

    def own_settings(self) -> dict[str, Any]:
        return {"keep": self.keep, "projection": self.polar.about if self.polar else None}

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        words = find_words(posts.texts)
        counts, totals = self.matcher.count(words.lengths(), self.matcher.match(words))
        scores, means = counts.scores(self.denominator), ratio(totals, counts.matched)
        numbers = [counts.words]
        for columns in zip(scores, counts.high, counts.low, counts.matched, means, strict=True):
            numbers += columns
        texts = [posts.carried[name] for name in self.keep]
        arrays = [*texts, *map(number_array, numbers)]
        if self.polar:
            arrays += self.polar(posts.texts, words)
        schema = self.schema
        if counts.matched.sum(axis=1).max() < MIN_COVERAGE * counts.words.sum():
            spoken = np.bincount(guess_languages(words), counts.words, len(language_names()))
            schema = schema.with_metadata({_SPOKEN: spoken.astype(np.int64).tobytes()})
        if "id" not in posts.fields:
            return pa.RecordBatch.from_arrays(arrays, schema=schema.remove(0))
        return pa.RecordBatch.from_arrays([posts.fields["id"], *arrays], schema=schema)
