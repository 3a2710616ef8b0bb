"""The work on one shard, and the back end that does a run's work on threads.

A back end only decides where the work is done. Results come back in input order, so none depends
on the back end or on the number of workers. `cluster` has the other back end.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from scm_spacy.corpus.filters import Filters, digests
from scm_spacy.corpus.scratch import Scratch
from scm_spacy.errors import held_warnings, warn
from scm_spacy.io.arrow import number_array
from scm_spacy.io.cells import MISSING_NAME, whole_number
from scm_spacy.io.posts import Posts, Readable
from scm_spacy.io.tally import Tally
from scm_spacy.machine import cores

T = TypeVar("T")
R = TypeVar("R")

# Parsing holds the GIL, so more threads than this add memory and no speed.
_DEFAULT_THREADS = 4
# How many items may wait beyond those under way, so that one slow item does not stall the rest.
_READ_AHEAD = 6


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
    #: A carried column in which two posts must agree too, if one is to be a duplicate.
    distinct_by: str | None = None


@dataclass(frozen=True)
class ShardResult:
    #: How many row numbers the shard takes: one for each post or rejected record.
    numbered: int
    tally: Tally
    #: `row`, `flags` and any `place` of each post or passage, and the digests that show duplicates.
    posts: pa.RecordBatch
    scores: pa.RecordBatch


def run_shard(job: Job, shard: Readable) -> ShardResult:
    """Read, filter and score a shard's posts. Any warnings go in its tally."""
    with held_warnings() as warnings:
        result = _run_shard(job, shard)
    result.tally.warnings += warnings
    return result


def _run_shard(job: Job, shard: Readable) -> ShardResult:
    posts, tally = shard.read()
    numbered = posts.records + len(tally.rejects)
    if len(posts.texts):
        posts = job.filters.apply(posts, tally)
    if not len(posts.texts):
        nothing = pa.RecordBatch.from_arrays([], [])
        return ShardResult(numbered, tally, nothing, nothing)
    if "language" in posts.fields:
        tally.languages = posts.count_values("language")
    about = {"row": number_array(posts.rows.astype(np.int32)), "flags": number_array(posts.flags)}
    if posts.places is not None:
        about["place"] = number_array(posts.places)
    if job.filters.drop_duplicate_ids:
        ids = [(id_ or "").strip() for id_ in posts.fields["id"].to_pylist()]
        ids = ["" if id_ in MISSING_NAME else whole_number(id_) for id_ in ids]
        about["duplicate_id"] = _duplicate_keys(ids, posts, job.distinct_by)
    if job.filters.drop_duplicate_texts:
        if posts.documents is None:
            texts = [" ".join((text or "").split()) for text in posts.texts.to_pylist()]
        else:
            texts = [f"{a} {b}" if a or b else "" for a, b in posts.documents.tolist()]
        about["duplicate_text"] = _duplicate_keys(texts, posts, job.distinct_by)
    batch = pa.RecordBatch.from_arrays(list(about.values()), list(about))
    return ShardResult(numbered, tally, batch, job.scorer(posts))


def _duplicate_keys(cells: list[str], posts: Posts, distinct_by: str | None) -> pa.Array:
    if distinct_by is not None:
        others = posts.carried[distinct_by].to_pylist()
        cells = [x and f"{x}\0{(y or '').strip()}" for x, y in zip(cells, others, strict=True)]
    return digests(cells)


class Backend:
    """Scores shards, and does the tasks that hand over their work through `scratch`."""

    is_remote = False

    def __init__(self, job: Job, scratch: Scratch, workers: int | None) -> None:
        self._job, self.scratch = job, scratch
        #: How many threads should call `score` at once.
        self.shards_at_once = self._threads = workers or min(cores(), _DEFAULT_THREADS)

    def score(self, shard: Readable) -> ShardResult:
        return run_shard(self._job, shard)

    def abandon(self) -> None:
        """Make calls of `score` that are waiting on other machines give up."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
        """Do a task for each item. Their results, warnings and faults come in the items' order.

        A task must be safe to pickle, apart from the objects that `scratch` shares.
        """

        def work(item: T) -> tuple[R, list[str]]:
            with held_warnings() as warnings:
                return function(item), warnings

        with closing(map_in_order(work, items, self._threads)) as results:
            for result, warnings in results:
                for message in warnings:
                    warn(message)
                yield result

    def call(self, function: Callable[[T], R], item: T) -> R:
        """Do one task, whose item and result may be large."""
        return function(item)


def map_in_order(
    function: Callable[[T], R],
    items: Iterable[T],
    threads: int,
    abandon: Callable[[], object] = lambda: None,
) -> Generator[R, None, None]:
    """Like `map`, with a bounded number of items under way, so that memory stays flat.

    If it is left early, it calls `abandon` before it waits for them.
    """
    waiting: deque[Future[R]] = deque()
    executor = ThreadPoolExecutor(threads)
    try:
        for item in items:
            waiting.append(executor.submit(function, item))
            if len(waiting) > threads + _READ_AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BaseException:
        executor.shutdown(wait=False, cancel_futures=True)
        abandon()
        raise
    finally:
        executor.shutdown()
