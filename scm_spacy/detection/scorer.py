"""The scorer that `scm detect` hands to a run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from scm_spacy.datasets.context import joined
from scm_spacy.datasets.posts import given_contexts
from scm_spacy.detection.pipeline import MARKS, shared_pipeline
from scm_spacy.detection.replies import plain_texts
from scm_spacy.io.arrow import number_array
from scm_spacy.io.posts import Posts
from scm_spacy.io.repair import repair_texts
from scm_spacy.versions import model_versions


@dataclass(frozen=True)
class DetectionScorer:
    """Its rows end in the `MARKS`, which are counted and not written."""

    model: Path
    digest: str
    keep: tuple[str, ...]
    context_columns: tuple[str, ...]
    gpu_id: int

    def settings(self) -> dict[str, Any]:
        own = {"model": self.digest, "keep": self.keep, "context_columns": self.context_columns}
        return {**own, "versions": model_versions()}

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        pipeline, texts = shared_pipeline(self.model, self.digest, self.gpu_id), plain_texts(posts)
        scores, marks = pipeline(texts, self._contexts(posts, texts))
        columns = {"id": posts.fields["id"]} if "id" in posts.fields else {}
        columns |= {name: posts.carried[name] for name in self.keep}
        columns |= dict(zip(pipeline.labels, map(number_array, scores.T), strict=True))
        arrays = [*columns.values(), *map(number_array, marks.T)]
        return pa.RecordBatch.from_arrays(arrays, [*columns, *MARKS])

    def _contexts(self, posts: Posts, texts: list[str]) -> list[str]:
        if "context" in posts.fields:
            return list(posts.fields["context"].to_pylist())
        repaired = (repair_texts(posts.carried[name])[0] for name in self.context_columns)
        columns = [
            given_contexts([cell or "" for cell in cells.to_pylist()], texts) for cells in repaired
        ]
        return [joined([column[i] for column in columns]) for i in range(len(texts))]
