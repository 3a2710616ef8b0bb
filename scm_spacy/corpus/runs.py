"""One pass of a scorer over the inputs.

The inputs are cut into shards. A back end filters and scores several at once, unless the workspace
has their results from an interrupted run. The results are then taken in input order, which is where
duplicates are dropped, posts are numbered, and every record is accounted for.
"""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.accounting import Ledger
from scm_spacy.corpus.backends import Job, ShardResult, map_in_order, open_backend
from scm_spacy.corpus.filters import Seen
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.workspace import Checkpoints
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.arrow import number_array, numbers_of
from scm_spacy.io.layout import Request
from scm_spacy.io.posts import CONTINUED, Readable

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
        # Whether the last document was new, which decides for its passages in the next shard.
        self._last_was_new = dict.fromkeys(self._seen, True)
        self._shards = {"total": 0, "resumed": 0}

    def __iter__(self) -> Iterator[Scored]:
        how, ledger, numbered = self._execution, self.ledger, 0
        checkpoints = Checkpoints(how.checkpoints, self._job) if how.checkpoints else None
        # Reading runs ahead of scoring, so each shard takes along the share that it ends at.
        shards = (
            (shard, self._inputs.share_read)
            for shard in self._inputs.shards(self._request, ledger.cut_short)
        )

        def work(
            item: tuple[Readable, float | None],
        ) -> tuple[str, float | None, ShardResult, bool]:
            shard, share = item
            if checkpoints:
                return shard.file, share, *checkpoints.load_or_run(shard, backend.run)
            return shard.file, share, backend.run(shard), False

        with (
            open_backend(self._job, how.workers, how.scheduler) as backend,
            closing(_Progress(how.progress)) as progress,
            closing(map_in_order(work, shards, backend)) as results,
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
                    has_places = "place" in posts.schema.names
                    places = numbers_of(posts["place"], np.int32) if has_places else None
                    yield Scored(rows + numbered + 1, flags, scores, places)
                numbered += result.numbered
                progress.report(ledger.posts, share)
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

    def _without_duplicates(
        self, posts: pa.RecordBatch, scores: pa.RecordBatch
    ) -> tuple[pa.RecordBatch, pa.RecordBatch]:
        for reason, seen in self._seen.items():
            if reason in posts.schema.names:
                starts = numbers_of(posts["flags"], np.uint8) & CONTINUED == 0
                new = seen.first_sightings(posts[reason].filter(number_array(starts)))
                self.ledger.add_skipped(reason, len(new) - int(np.count_nonzero(new)))
                verdicts = np.append(self._last_was_new[reason], new)
                new, self._last_was_new[reason] = verdicts[np.cumsum(starts)], verdicts[-1]
                posts, scores = posts.filter(number_array(new)), scores.filter(number_array(new))
        return posts, scores


class _Progress:
    """Shows progress on standard error: a bar in a terminal, and an occasional line in a log."""

    def __init__(self, enabled: bool) -> None:
        self._is_live = bool(sys.stderr) and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        wait = _BAR_AFTER_SECONDS if self._is_live else _LOG_EVERY_SECONDS
        self._due = time.monotonic() + wait if enabled else math.inf
        self._bar: Any = None

    def report(self, posts: int, share: float | None) -> None:
        """`share` is the share of the input that was read, if its size is known."""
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
