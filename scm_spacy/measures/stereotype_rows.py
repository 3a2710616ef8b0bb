"""The ready-trained detector's finding in each post, as the rows of `scm detect`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.documents import DocumentOptions, Documents
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import kept_columns, warn_of_retweets, with_places
from scm_spacy.corpus.runs import Execution, Run, Scored
from scm_spacy.io.arrow import number_array, numbers_of, string_array
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import new_record
from scm_spacy.io.posts import Posts
from scm_spacy.matching.languages import guess_languages
from scm_spacy.matching.words import find_words
from scm_spacy.measures.language_fit import EnglishCheck
from scm_spacy.measures.stereotype import StereotypeMeasure
from scm_spacy.pretrained.stereotype import LABEL, THRESHOLD, StereotypeModel

_RESULTS = {LABEL: pa.float64(), "flagged_sentence": pa.string()}


@dataclass(frozen=True)
class StereotypeScorer:
    """Classifies a batch on a worker. Its rows end in two columns that are counted, not written."""

    measure: StereotypeMeasure
    keep: tuple[str, ...]

    def settings(self) -> dict[str, Any]:
        return {"keep": self.keep, "detector": self.measure.settings()}

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        findings = self.measure.model.findings([text or "" for text in posts.texts.to_pylist()])
        words = find_words(posts.texts)
        columns = {"id": posts.fields["id"]} if "id" in posts.fields else {}
        columns |= {name: posts.carried[name] for name in self.keep}
        columns[LABEL] = number_array(np.array([one.probability for one in findings], float))
        columns["flagged_sentence"] = string_array([one.sentence for one in findings])
        counted = [guess_languages(words), words.lengths().astype(np.int32)]
        arrays = [*columns.values(), *map(number_array, counted)]
        return pa.RecordBatch.from_arrays(arrays, [*columns, "language", "words"])


class StereotypeRows:
    """One run over posts, as `corpus.rows` delivers it. The arguments are those of `detect`."""

    def __init__(
        self,
        posts: PostsInput,
        model: PathInput | None,
        encoder: PathInput | None,
        keep: Sequence[str],
        options: PostOptions,
        documents: DocumentOptions,
        outputs: Sequence[Path],
    ) -> None:
        self.options, self._model, self._encoder = options, model, encoder
        measure = StereotypeMeasure(model, encoder)
        self._english = EnglishCheck(measure.name, self.options.filters().language)
        self._scorer = StereotypeScorer(measure, kept_columns(keep, _RESULTS))
        self.schema = pa.schema(dict.fromkeys(("id", *self._scorer.keep), pa.string()) | _RESULTS)
        if documents.splits:
            self.schema = with_places(self.schema)
        self.inputs = Documents(
            posts, outputs, documents, self.options, slow=True, shard_bytes=measure.shard_bytes
        )
        self.files = [] if model is None else StereotypeModel.find(model)
        measure.fetch_encoder()
        self._counts = {"read": 0, "flagged": 0}

    def parts(self, execution: Execution, scratch: Path) -> Iterator[Scored]:
        request = self.options.request(dict.fromkeys(self._scorer.keep, "--keep"))
        self._run = Run(self.inputs, request, Job(self._scorer, self.options.filters()), execution)
        for part in self._run:
            *written, languages, words = part.scores.columns
            probabilities = written[-2].to_numpy(zero_copy_only=False)
            self._counts["read"] += int(np.count_nonzero(~np.isnan(probabilities)))
            self._counts["flagged"] += int(np.count_nonzero(probabilities >= THRESHOLD))
            self._english.add(numbers_of(languages, np.uint8), numbers_of(words, np.int32))
            yield replace(part, scores=part.scores.select(range(len(written))))
        warn_of_retweets(self._run, self._scorer.keep)
        self._english.finish(self._run.ledger.languages)

    def record(self, warnings: list[str]) -> dict[str, Any]:
        about = self._scorer.measure.settings()
        settings = {
            "keep": self._scorer.keep,
            "encoder": self._encoder and user_path(self._encoder),
            **self._run.settings(),
            **self.options.settings(),
        }
        return new_record(
            "detect",
            warnings,
            detector=about,
            model={
                "path": self._model and user_path(self._model),
                "hash": about["sha256"],
                "threshold": {LABEL: THRESHOLD},
            },
            settings=settings,
            **self._run.record(),
            detection=self._counts,
        )
