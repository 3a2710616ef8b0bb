"""The lexicon's scores and the projection's coordinates for each post, with no targets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.documents import Documents
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import with_places
from scm_spacy.corpus.runs import Execution, Run, Scored
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.arrow import number_array, string_array
from scm_spacy.io.posts import Posts
from scm_spacy.lexicon.model import ENGLISH, Lexicon
from scm_spacy.matching.counts import ratio
from scm_spacy.matching.languages import guess_languages, language_names
from scm_spacy.matching.words import Words
from scm_spacy.measures.language_fit import MIN_COVERAGE, warn_of_misfit
from scm_spacy.measures.options import ScoringOptions
from scm_spacy.polar.quadrants import PLANE, QUADRANTS, quadrant_numbers

#: A batch that may not fit carries its words in each language, under this key of its metadata.
_LANGUAGES = b"languages"
_CHECKED_POSTS = 1_000
_QUADRANT = "polar_quadrant"


class PostScorer:
    """Turns a batch of posts into rows of `schema`, on a worker."""

    def __init__(self, scoring: ScoringOptions, lexicon: Lexicon, keep: Sequence[str]) -> None:
        self.keep = tuple(dict.fromkeys(name for name in keep if name != "id"))
        self.lexicon = scoring.lexicon_measure(lexicon)
        self.projection = scoring.projection_measure(self.lexicon)
        self.schema = pa.schema(self._fields())
        clash = [name for name in self.keep if self.schema.names.count(name) > 1]
        if clash:
            raise ScmError(f"--keep {listing(clash)} would hide a column of scores. Rename it.")
        if len(set(self.schema.names)) < len(self.schema):
            raise ScmError("A dimension of the lexicon has the name of a polar column. Rename it.")

    def _fields(self) -> Iterator[pa.Field]:
        yield from (pa.field(name, pa.string()) for name in ("id", *self.keep))
        yield pa.field("words", pa.int32(), nullable=False)
        for name in self.lexicon.dimensions:
            yield pa.field(name, pa.float64())
            for count in ("high", "low", "matched"):
                yield pa.field(f"{name}_{count}", pa.int32(), nullable=False)
            yield pa.field(f"{name}_mean", pa.float64())
        if self.projection:
            yield from (pa.field(name, pa.float64()) for name in self.projection.dimensions)
            if self.projection.projection.axes[:2] == PLANE:
                yield pa.field(_QUADRANT, pa.string())

    def settings(self) -> dict[str, Any]:
        projection = self.projection.settings() if self.projection else None
        return self.lexicon.settings() | {"keep": self.keep, "projection": projection}

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        matcher = self.lexicon.matcher
        words = matcher.split(posts.texts)
        counts, totals = matcher.count(words.lengths(), matcher.match(words))
        scores, means = counts.scores(self.lexicon.denominator), ratio(totals, counts.matched)
        numbers = [counts.words]
        for columns in zip(scores, counts.high, counts.low, counts.matched, means, strict=True):
            numbers += columns
        kept = [posts.carried[name] for name in self.keep]
        arrays = [*kept, *map(number_array, numbers), *self._projected(posts, words)]
        schema = self.schema
        is_poor = counts.matched.sum(axis=1).max() < MIN_COVERAGE * counts.words.sum()
        # Related languages share so many words that good coverage needs a check too, on a sample.
        if is_poor or matcher.lexicon.language not in (None, ENGLISH):
            lengths = counts.words if is_poor else counts.words[:_CHECKED_POSTS]
            guessed = guess_languages(words._replace(first=words.first[: len(lengths) + 1]))
            sampled = np.bincount(guessed, lengths, len(language_names()))
            by_language = sampled * len(counts.words) / len(lengths)
            schema = schema.with_metadata({_LANGUAGES: by_language.astype(np.int64).tobytes()})
        if "id" not in posts.fields:
            return pa.RecordBatch.from_arrays(arrays, schema=schema.remove(0))
        return pa.RecordBatch.from_arrays([posts.fields["id"], *arrays], schema=schema)

    def _projected(self, posts: Posts, words: Words) -> Iterator[pa.Array]:
        if self.projection:
            axes = self.projection.coordinates(posts.texts, words).T
            yield from (number_array(axis.astype(np.float64)) for axis in axes)
            if self.schema.names[-1] == _QUADRANT:
                numbers = quadrant_numbers(axes[0], axes[1], self.projection.projection.neutral)
                yield string_array([*QUADRANTS, None]).take(number_array(numbers))


class PostScores:
    """One run of a `PostScorer`, as `corpus.rows` delivers it."""

    def __init__(
        self, inputs: Documents, keep: Sequence[str], scoring: ScoringOptions, options: PostOptions
    ) -> None:
        self.inputs, self.options, self.files = inputs, options, scoring.files
        self._scoring = scoring
        self._scorer = PostScorer(scoring, scoring.load_lexicon(options), keep)
        inputs.language = self._scorer.lexicon.matcher.language
        schema = self._scorer.schema
        self.schema = schema if inputs.unit == "post" else with_places(schema)

    def parts(self, execution: Execution, scratch: Path) -> Iterator[Scored]:
        request = self.options.request(dict.fromkeys(self._scorer.keep, "--keep"))
        self._run = Run(self.inputs, request, Job(self._scorer, self.options.filters()), execution)
        by_language = np.zeros(len(language_names()), int)
        for part in self._run:
            if part.scores.schema.metadata:
                by_language += np.frombuffer(part.scores.schema.metadata[_LANGUAGES], np.int64)
            yield replace(part, scores=part.scores.replace_schema_metadata())
        warn_of_misfit(self._scorer.lexicon.matcher.lexicon, by_language.tolist())

    def record(self, warnings: list[str]) -> dict[str, Any]:
        scorer = self._scorer
        measures = scorer.lexicon, scorer.projection
        return self._scoring.record(
            "score", self._run, self.options, *measures, warnings, keep=scorer.keep
        )
