"""Turn the inputs into finished shards, in input order.

Here one thread reads the input, and the back end scores its shards. The workers of a cluster take
the same steps, each on a piece of the input, so no result depends on who reads.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scm_spacy.corpus.accounting import FlagCounts, count_flags, report_cut_short
from scm_spacy.corpus.backends import Backend, Job, ShardResult, map_in_order
from scm_spacy.corpus.inputs import Inputs, Piece
from scm_spacy.corpus.workspace import Checkpoints
from scm_spacy.errors import ScmError, held_warnings, warn
from scm_spacy.io.arrow import numbers_of
from scm_spacy.io.layout import Request
from scm_spacy.io.posts import Readable
from scm_spacy.io.tally import Tally


@dataclass(frozen=True)
class Finished:
    """The account of a shard that is scored."""

    file: str
    #: Its name among the `Checkpoints`, and whether it was there already.
    name: str
    resumed: bool
    numbered: int
    flags: FlagCounts
    #: A worker leaves the `result` in the work folder, and the `tally` too if that has rejects.
    tally: Tally | None
    result: ShardResult | None
    #: The warnings that reading gave since the shard before.
    warnings: list[str]
    #: The share of the input that it ends at, if that is known.
    share: float | None


class Step(NamedTuple):
    """What reading gives next: its warnings, and then a shard. The last step has none."""

    warnings: list[str]
    shard: Readable | None
    share: float | None
    fault: ScmError | None = None

    def report(self) -> None:
        for message in self.warnings:
            warn(message)
        if self.fault:
            raise self.fault


@dataclass(frozen=True)
class Reader:
    """`request` is the one that `Inputs.start` returned."""

    inputs: Inputs
    request: Request
    job: Job
    checkpoints: Checkpoints | None
    strict: bool

    def read_here(
        self, backend: Backend, piece: Piece | None = None
    ) -> Generator[Finished, None, None]:
        """The shards of a piece, or of all the input."""

        def work(step: Step) -> Finished | Step:
            return step if step.shard is None else self.finish(step, backend.score)

        steps = self.steps(self.inputs, piece)
        with closing(map_in_order(work, steps, backend.shards_at_once, backend.abandon)) as results:
            for result in results:
                if isinstance(result, Step):
                    result.report()
                else:
                    yield result

    def steps(self, inputs: Inputs, piece: Piece | None) -> Iterator[Step]:
        """Reading runs ahead of scoring, so its warnings and its fault wait for their turn."""

        def on_cut_short(file: str) -> None:
            report_cut_short(file, strict=self.strict)

        shards = inputs.shards_of(piece, self.request, on_cut_short)
        while True:
            with held_warnings() as warnings:
                try:
                    step = Step(warnings, next(shards, None), inputs.share_read)
                except ScmError as fault:
                    step = Step(warnings, None, None, fault)
            yield step
            if step.shard is None:
                return

    def finish(self, step: Step, score: Callable[[Readable], ShardResult]) -> Finished:
        assert step.shard is not None
        if self.checkpoints:
            name, result, resumed = self.checkpoints.load_or_run(step.shard, score)
        else:
            name, result, resumed = "", score(step.shard), False
        flags: Any = numbers_of(result.posts["flags"], np.uint8) if len(result.posts) else []
        about = result.numbered, count_flags(flags), result.tally, result
        return Finished(step.shard.file, name, resumed, *about, step.warnings, step.share)
