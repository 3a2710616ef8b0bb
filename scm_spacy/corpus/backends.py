"""The work on one shard, and the two back ends that do it: threads, and a Dask cluster.

A back end only decides where `run_shard` runs. Shards are read here, and their results come back in
input order, so no result depends on the back end or on the number of workers.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from scm_spacy.corpus.filters import Filters, digests
from scm_spacy.errors import ScmError, missing_extra
from scm_spacy.io.arrow import number_array
from scm_spacy.io.cells import MISSING_NAME, whole_number
from scm_spacy.io.posts import Posts, Readable
from scm_spacy.io.tally import Tally
from scm_spacy.machine import cores
from scm_spacy.versions import versions

T = TypeVar("T")
R = TypeVar("R")

# Parsing holds the GIL, so more threads than this add memory and no speed.
_DEFAULT_THREADS = 4
# The most shards that a cluster gets at once, unless --workers is given.
_MAX_IN_FLIGHT = 64
# How many items may wait beyond those under way, so that one slow item does not stall the rest.
_READ_AHEAD = 14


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
    """Read, filter and score a shard's posts."""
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


@dataclass(frozen=True)
class Backend:
    """A function that runs the job on a shard, and how many `threads` should call it at once."""

    run: Callable[[Readable], ShardResult]
    threads: int
    #: Makes calls of `run` that are waiting on other machines give up.
    abandon: Callable[[], object] = lambda: None


@contextmanager
def open_backend(job: Job, workers: int | None, scheduler: str | None) -> Iterator[Backend]:
    """Use the Dask cluster at the address `scheduler`, or else threads."""
    if workers is not None and workers < 1:
        raise ScmError(f"--workers is {workers}. Give 1 or more.")
    if scheduler is None:
        yield Backend(partial(run_shard, job), workers or min(cores(), _DEFAULT_THREADS))
    else:
        with _dask_backend(job, workers, scheduler) as backend:
            yield backend


def map_in_order(
    function: Callable[[T], R], items: Iterable[T], backend: Backend
) -> Generator[R, None, None]:
    """Like `map`, with a bounded number of items under way, so that memory stays flat."""
    waiting: deque[Future[R]] = deque()
    executor = ThreadPoolExecutor(backend.threads)

    def futures() -> Iterator[Future[R]]:
        try:
            for item in items:
                yield executor.submit(function, item)
        except ScmError as error:
            # A fault in reading waits its turn, so that the first fault is the one reported.
            failed: Future[R] = Future()
            failed.set_exception(error)
            yield failed

    try:
        for future in futures():
            waiting.append(future)
            if len(waiting) > backend.threads + _READ_AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        backend.abandon()
        executor.shutdown()


def connect_to_dask(scheduler: str) -> Any:
    """A client of the scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    try:
        return Client(scheduler, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise ScmError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check --scheduler."
        ) from None


@contextmanager
def _dask_backend(job: Job, workers: int | None, scheduler: str) -> Iterator[Backend]:
    """Shards travel to the workers, which therefore need no access to the files."""
    client = connect_to_dask(scheduler)
    import dask
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    def run(shard: Readable) -> ShardResult:
        try:
            result: ShardResult = client.submit(_run_boxed, shared, Box(shard), pure=False).result()
        except (KilledWorker, CancelledError, ClosedClientError, OSError) as error:
            raise ScmError(
                f"The Dask cluster lost a shard of {shard.file} ({error}). Run the same command "
                "again: it goes on from the finished shards."
            ) from None
        return result

    with client:
        # The job is a task and not scattered data, so that it can be remade if a worker dies.
        # It is sent only once, so Dask's warning of a large graph does not apply.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            shared = client.submit(_share, Box(job), versions(), pure=False)
        threads = sum(client.nthreads().values())
        yield Backend(run, workers or min(max(2 * threads, 8), _MAX_IN_FLIGHT), client.close)


class Box:
    """Keeps Dask from walking through a dataclass in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _share(job: Box, expected: dict[str, str]) -> tuple[Job, dict[str, str]]:
    return job.content, expected


def _run_boxed(shared: tuple[Job, dict[str, str]], shard: Box) -> ShardResult:
    job, expected = shared
    for name in ("scm_spacy", "unicode", "regex"):
        if versions()[name] != expected[name]:
            raise ScmError(
                f"A Dask worker has {name} {versions()[name]}, not {expected[name]}, and could "
                "score differently. Start the workers in this environment."
            )
    return run_shard(job, shard.content)
