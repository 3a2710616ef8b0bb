"""One pass of a scorer over the inputs.

The inputs are cut into shards. A back end filters and scores several at once, unless the workspace
has their results from an interrupted run. Their accounts are then taken in input order, which is
where duplicates are dropped, posts are numbered, and every record is accounted for.
"""

import math
import sys
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.accounting import Ledger, count_flags
from scm_spacy.corpus.backends import Backend, Job, ShardResult
from scm_spacy.corpus.cluster.backend import Cluster, open_cluster
from scm_spacy.corpus.cluster.pieces import read_on_cluster
from scm_spacy.corpus.filters import Seen
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.reading import Finished, Reader
from scm_spacy.corpus.scratch import Folder, scratch_in
from scm_spacy.corpus.workspace import Checkpoints
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import number_array, numbers_of
from scm_spacy.io.files import File
from scm_spacy.io.layout import Request
from scm_spacy.io.posts import CONTINUED

_BAR_AFTER_SECONDS = 0.3
_LOG_EVERY_SECONDS = 30


@dataclass(frozen=True)
class Scored:
    """Some posts, in input order, with a row of `scores` for each."""

    #: Row numbers, from 1, counted through all inputs and before any filter.
    numbers: Array
    #: The bits of `io.posts.FLAGS`.
    flags: Array
    scores: pa.RecordBatch
    #: If the rows are passages, the place of each in its document, from 1. The passages of one
    #: document share its number.
    places: Array | None = None


@dataclass(frozen=True)
class Saved:
    """A shard whose rows wait in the work folder."""

    checkpoints: Checkpoints | None
    name: str
    #: The row numbers that earlier shards took, and how many rows it has.
    before: int
    size: int
    #: If it has duplicates, a bit for each row that says whether to keep it.
    kept: bytes | None

    def load(self, result: ShardResult | None = None) -> Scored:
        """`result` spares the loading, if it is at hand."""
        if result is None:
            assert self.checkpoints is not None
            result = self.checkpoints.load(self.name)
        posts, scores = result.posts, result.scores
        if self.kept is not None:
            bits = np.unpackbits(np.frombuffer(self.kept, np.uint8), count=len(posts))
            kept = number_array(bits.view(np.bool_))
            posts, scores = posts.filter(kept), scores.filter(kept)
        numbers = numbers_of(posts["row"], np.int32).astype(np.int64) + self.before + 1
        places = numbers_of(posts["place"], np.int32) if "place" in posts.schema.names else None
        return Scored(numbers, numbers_of(posts["flags"], np.uint8), scores, places)


@dataclass(frozen=True)
class Execution:
    """How a run is carried out. None of it changes a score."""

    strict: bool = False
    workers: int | None = None
    scheduler: str | None = None
    progress: bool = False
    #: Where to make the run's scratch folder. By default it is among the temporary files.
    scratch: File | None = None
    #: Where to save finished shards for a later run, and the records that cannot be read.
    checkpoints: File | None = None
    rejects: Path | None = None


class Run:
    """Iterate over it once for the scores, or `save` them. Then ask for its `record`."""

    def __init__(self, inputs: Inputs, request: Request, job: Job, execution: Execution) -> None:
        self._inputs, self._request, self._job, self._execution = inputs, request, job, execution
        self.ledger = Ledger(strict=execution.strict, rejects=execution.rejects, shown=inputs.shown)
        self._seen = {"duplicate_id": Seen(), "duplicate_text": Seen()}
        # Whether the last document was new, which decides for its passages in the next shard.
        self._last_was_new = dict.fromkeys(self._seen, True)
        self._shards = {"total": 0, "resumed": 0}

    @contextmanager
    def open(self, *shared: object) -> Iterator[Backend]:
        """Start the back end. Each worker gets the job and the `shared` objects only once."""
        how, job = self._execution, self._job
        if how.workers is not None and how.workers < 1:
            raise ScmError(f"--workers is {how.workers}. Give 1 or more.")
        with scratch_in(how.scratch) as scratch:
            scratch.shared.extend([job, job.scorer, *shared])
            if how.scheduler is None:
                yield Backend(job, scratch, how.workers)
            else:
                with open_cluster(job, scratch, how.workers, how.scheduler) as cluster:
                    yield cluster

    def __iter__(self) -> Iterator[Scored]:
        with self.open() as backend, closing(self._counted(backend, with_rows=True)) as shards:
            for saved, result in shards:
                yield saved.load(result)

    def save(self, backend: Backend) -> list[Saved]:
        """Leave the scores in the work folder, for as long as the back end is open."""
        shards = [saved for saved, _ in self._counted(backend, with_rows=False)]
        # What follows allocates with NumPy, which cannot reuse what Arrow holds.
        pa.default_memory_pool().release_unused()
        return shards

    def _counted(
        self, backend: Backend, *, with_rows: bool
    ) -> Generator[tuple[Saved, ShardResult | None], None, None]:
        """The shards that have any rows, once they are in the ledger."""
        how, ledger, filters, numbered = self._execution, self.ledger, self._job.filters, 0
        checkpoints = None
        if how.checkpoints:
            checkpoints = Checkpoints(Folder(how.checkpoints), self._job)
        elif not with_rows or (backend.is_remote and self._inputs.suits_workers()):
            checkpoints = Checkpoints(backend.scratch, None)
        has_duplicates = filters.drop_duplicate_ids or filters.drop_duplicate_texts

        def complete(shard: Finished) -> Finished:
            if shard.result is None and (with_rows or has_duplicates or shard.tally is None):
                assert checkpoints is not None
                result = checkpoints.load(shard.name)
                return replace(shard, tally=result.tally, result=result)
            return shard

        request = self._inputs.start(self._request)
        reader = Reader(self._inputs, request, self._job, checkpoints, how.strict)
        progress = _Progress(how.progress)
        if isinstance(backend, Cluster):
            shards = read_on_cluster(reader, backend, progress.report)
        else:
            shards = reader.read_here(backend)
        with closing(progress), closing(shards):
            for shard in map(complete, shards):
                assert shard.tally is not None
                for message in shard.warnings:
                    warn(message)
                self._shards["total"] += 1
                self._shards["resumed"] += shard.resumed and bool(how.checkpoints)
                ledger.add_shard(shard.file, shard.numbered, shard.tally)
                ledger.add_posts(shard.flags)
                size, kept = sum(shard.flags.values()), None
                if has_duplicates and size and shard.result:
                    is_new = self._without_duplicates(shard.result.posts)
                    size, kept = int(np.count_nonzero(is_new)), np.packbits(is_new).tobytes()
                if size:
                    yield Saved(checkpoints, shard.name, numbered, size, kept), shard.result
                numbered += shard.numbered
                progress.report(ledger.posts, shard.share)
        self._inputs.finish()
        ledger.close()
        if self._inputs.files and not ledger.counts()["records"]:
            raise ScmError(f"There are no posts in {listing(self._inputs.files)}. Check the path.")

    @property
    def unit(self) -> str:
        """What a row is. It is settled once the first rows have come."""
        return str(self.settings().get("unit", "post"))

    def record(self) -> dict[str, Any]:
        """What `run.json` says of the inputs, and of the records in them."""
        return {
            "inputs": self._inputs.layouts,
            "counts": self.ledger.counts(),
            "first_rejects": self.ledger.first_rejects(),
            "shards": self._shards,
            **self._inputs.describe(self.ledger.passage_counts()),
        }

    def settings(self) -> dict[str, Any]:
        """The options of reading, as they were in effect."""
        return self._inputs.settings()

    def _without_duplicates(self, posts: pa.RecordBatch) -> Array:
        """Count a shard's duplicates, and say which of its rows to keep."""
        kept, flags = np.ones(len(posts), np.bool_), numbers_of(posts["flags"], np.uint8)
        for reason, seen in self._seen.items():
            if reason in posts.schema.names:
                rows, starts = np.flatnonzero(kept), flags & CONTINUED == 0
                new = seen.first_sightings(posts[reason].filter(number_array(starts & kept)))
                verdicts = np.append(self._last_was_new[reason], new)
                again = rows[~verdicts[np.cumsum(starts[rows])]]
                kept[again], self._last_was_new[reason] = False, verdicts[-1]
                self.ledger.take_back(reason, count_flags(flags[again]))
        return kept


class _Progress:
    """Shows progress on standard error: a bar in a terminal, and an occasional line in a log."""

    def __init__(self, enabled: bool) -> None:
        self._is_live = bool(sys.stderr) and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        wait = _BAR_AFTER_SECONDS if self._is_live else _LOG_EVERY_SECONDS
        self._due = time.monotonic() + wait if enabled else math.inf
        self._bar: Any = None
        self._posts, self._share, self._lock = 0, -1.0, threading.Lock()

    def report(self, posts: int, share: float | None) -> None:
        """`share` is the share of the input that was read, if its size is known.

        Workers report from another thread, and are further on than the account.
        """
        with self._lock:
            self._posts = max(self._posts, posts)
            self._share = max(self._share, -1 if share is None else share)
            self._show(self._posts, None if self._share < 0 else self._share)

    def _show(self, posts: int, share: float | None) -> None:
        if time.monotonic() < self._due:
            return
        if not self._is_live:
            self._due = time.monotonic() + _LOG_EVERY_SECONDS
            done = "" if share is None else f" ({share:.0%})"
            print(f"{posts:,} posts scored{done}", file=sys.stderr, flush=True)
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            self._bar = Progress(console=console, transient=True, redirect_stdout=False)
            self._task = self._bar.add_task("", total=None)
            self._bar.start()
        total = None if share is None else 1
        self._bar.update(self._task, description=f"{posts:,} posts", completed=share, total=total)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
