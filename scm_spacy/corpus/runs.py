"""Show progress on standard error: a bar in a terminal, and an occasional line in a log.

One pass of a scorer over the inputs.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.accounting import Ledger
from scm_spacy.corpus.backends import Job, ShardResult, map_in_order, open_pool
from scm_spacy.corpus.filters import Seen
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.workspace import Checkpoints
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.arrow import number_array, numbers_of
from scm_spacy.io.layout import Request
from scm_spacy.io.shards import Shard

_BAR_AFTER_SECONDS = 0.3
_LOG_EVERY_SECONDS = 30

#: Takes the number of posts done, and the share of the input read if that is known.
Report = Callable[[int, float | None], None]


@contextmanager
def show_progress(enabled: bool) -> Iterator[Report]:
    interactive = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    due = time.monotonic() + (_BAR_AFTER_SECONDS if interactive else _LOG_EVERY_SECONDS)
    bar: Report | None = None

    def report(posts: int, share: float | None) -> None:
        nonlocal bar, due
        if not enabled or time.monotonic() < due:
            return
        if interactive:
            bar = bar or stack.enter_context(_bar())
            bar(posts, share)
        else:
            due = time.monotonic() + _LOG_EVERY_SECONDS
            done = "" if share is None else f" ({share:.0%})"
            print(f"{posts:,} posts scored{done}", file=sys.stderr, flush=True)

    with ExitStack() as stack:
        yield report


@contextmanager
def _bar() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda posts, share: bar.update(
            task,
            description=f"{posts:,} posts",
            completed=share,
            total=None if share is None else 1,
        )


@dataclass(frozen=True)
class Scored:
    """Some posts, in input order."""

    #: Row numbers, from 1, counted through all inputs and before any filter.
    numbers: Array
    flags: Array
    scores: pa.RecordBatch


@dataclass(frozen=True)
class Execution:
    """How a run is carried out. None of it changes a score."""

    strict: bool = False
    workers: int | None = None
    scheduler: str | None = None
    progress: bool = False
    #: Where to save finished shards, and the records that cannot be read.
    checkpoints: Path | None = None
    rejects: Path | None = None


class Run:
    """Iterate over it once for the scores, then ask for its `record`."""

    def __init__(self, inputs: Inputs, request: Request, job: Job, execution: Execution) -> None:
        self._inputs, self._request, self._job, self._execution = inputs, request, job, execution
        self.ledger = Ledger(strict=execution.strict, rejects=execution.rejects, shown=inputs.shown)
        self._seen = {"duplicate_id": Seen(), "duplicate_text": Seen()}
        self._shards = {"total": 0, "resumed": 0}

    def __iter__(self) -> Iterator[Scored]:
        how, ledger, numbered = self._execution, self.ledger, 0
        saved = Checkpoints(how.checkpoints, self._job) if how.checkpoints else None
        # Reading runs ahead of scoring, so each shard takes along the share that it ends at.
        shards = (
            (shard, self._inputs.share_read)
            for shard in self._inputs.shards(self._request, ledger.cut_short)
        )

        def work(item: tuple[Shard, float | None]) -> tuple[str, float | None, ShardResult, bool]:
            shard, share = item
            result, resumed = saved.result(shard, pool.run) if saved else (pool.run(shard), False)
            return shard.file, share, result, resumed

        with (
            open_pool(self._job, how.workers, how.scheduler) as pool,
            show_progress(how.progress) as report,
            closing(map_in_order(work, shards, pool)) as results,
        ):
            for file, share, result, resumed in results:
                self._shards["total"] += 1
                self._shards["resumed"] += resumed
                ledger.add_shard(file, result.numbered, result.tally)
                posts, scores = self._without_duplicates(result.posts, result.scores)
                if len(posts):
                    rows = numbers_of(posts["row"], np.int32).astype(np.int64)
                    flags = numbers_of(posts["flags"], np.uint8)
                    ledger.add_posts(flags)
                    yield Scored(rows + numbered + 1, flags, scores)
                numbered += result.numbered
                report(ledger.posts, share)
        ledger.close()
        if self._inputs.files and not ledger.counts()["records"]:
            files = listing(self._inputs.files)
            raise ScmError(f"There are no posts in {files}. Check the path.")

    def record(self) -> dict[str, Any]:
        return {
            "inputs": self._inputs.layouts,
            "counts": self.ledger.counts(),
            "first_rejects": self.ledger.first_rejects(),
            "shards": self._shards,
        }

    def _without_duplicates(
        self, posts: pa.RecordBatch, scores: pa.RecordBatch
    ) -> tuple[pa.RecordBatch, pa.RecordBatch]:
        for reason, seen in self._seen.items():
            if reason in posts.schema.names:
                new = seen.first_sightings(posts[reason])
                self.ledger.add_skipped(reason, len(new) - int(np.count_nonzero(new)))
                posts, scores = posts.filter(number_array(new)), scores.filter(number_array(new))
        return posts, scores
