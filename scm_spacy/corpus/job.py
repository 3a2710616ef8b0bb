"""The shard function: the same work on a thread here, or on a Dask worker elsewhere."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from scm_spacy.corpus.duplicates import digests
from scm_spacy.corpus.filters import Filters
from scm_spacy.io.arrow import number_array
from scm_spacy.io.cells import MISSING_NAME
from scm_spacy.io.ids import whole_number
from scm_spacy.io.posts import Posts
from scm_spacy.io.shards import Shard
from scm_spacy.io.tally import Tally


class Scorer(Protocol):
    """Turns posts into a row each. It must be safe to pickle and to share among threads."""

    def __call__(self, posts: Posts) -> pa.RecordBatch: ...

    def settings(self) -> dict[str, Any]:
        """Everything that the rows depend on, fit for JSON. Saved shards are filed under it."""
        ...


@dataclass(frozen=True)
class Job:
    scorer: Scorer
    filters: Filters


@dataclass(frozen=True)
class ShardResult:
    #: How many row numbers the shard takes: one for each post or rejected record.
    numbered: int
    tally: Tally
    #: `row` and `flags` of each post, and the digests that duplicates are found by.
    posts: pa.RecordBatch
    scores: pa.RecordBatch


def run_shard(job: Job, shard: Shard) -> ShardResult:
    posts, tally = shard.read()
    numbered = len(posts.texts) + len(tally.rejects)
    if len(posts.texts):
        posts = job.filters.apply(posts, tally)
    if not len(posts.texts):
        nothing = pa.RecordBatch.from_arrays([], [])
        return ShardResult(numbered, tally, nothing, nothing)
    about = {"row": number_array(posts.rows.astype(np.int32)), "flags": number_array(posts.flags)}
    if job.filters.drop_duplicate_ids:
        ids = [(id_ or "").strip() for id_ in posts.fields["id"].to_pylist()]
        about["duplicate_id"] = digests(
            [None if x in MISSING_NAME else whole_number(x) for x in ids]
        )
    if job.filters.drop_duplicate_texts:
        about["duplicate_text"] = digests(
            [text and " ".join(text.split()) for text in posts.texts.to_pylist()]
        )
    batch = pa.RecordBatch.from_arrays(list(about.values()), list(about))
    return ShardResult(numbered, tally, batch, job.scorer(posts))
