"""Have the workers of a cluster read the input, a piece each.

A worker saves the shards of its piece in the work folder, and sends back only their accounts. A
piece whose files it does not see as this machine does is read here.
"""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from scm_spacy.corpus.backends import run_shard
from scm_spacy.corpus.cluster.backend import Cluster
from scm_spacy.corpus.cluster.division import Portion, Survey, TextDivision
from scm_spacy.corpus.inputs import Inputs, Piece
from scm_spacy.corpus.reading import Finished, Reader, Step
from scm_spacy.corpus.scratch import Scratch
from scm_spacy.errors import OutOfReach, ScmError

# A large file is divided so that each thread has about this many pieces, within these sizes.
_PIECES_A_THREAD, _LEAST_BYTES, _MOST_BYTES = 4, 8 << 20, 256 << 20
# Several workers can share a file that cannot be divided, if each unpacks all of it and scores its
# turn of the shards. Unpacking is a good part of the work, so more than this gain little.
_MOST_TURNS, _TURN_BYTES = 4, 1 << 16
# Slow work is shared out among more tasks than there are threads, for workers that come later.
_SLOW_TURNS, _SLOW_BYTES = 16, 1 << 18
_SECONDS_BETWEEN_NEWS = 1
_NOT_FILES = (
    "Dask workers cannot read a DataFrame or a pipe, so this machine sends them the posts, which "
    "is slower. Give files that the workers share."
)


class _Task(NamedTuple):
    """Of every `turns` shards of the piece, the one at `turn` is to be scored."""

    piece: Piece
    turn: int
    turns: int


@dataclass(frozen=True)
class _Account:
    shards: list[Finished]
    last: Step
    notes: dict[str, Any]


def read_on_cluster(
    reader: Reader, cluster: Cluster, report: Callable[[int, float], None]
) -> Generator[Finished, None, None]:
    """All the shards. `report` is told how far the workers are: their posts, and their share."""
    pieces = _pieces(reader, cluster)
    if pieces is None:
        yield from reader.read_here(cluster)
        return
    total, width = sum(piece.size for piece in pieces), cluster.width()
    fair = (width * piece.size / max(total, 1) for piece in pieces)
    turns = [_turns(*x, is_slow=reader.inputs.is_slow) for x in zip(pieces, fair, strict=True)]
    tasks = [_Task(x, turn, n) for x, n in zip(pieces, turns, strict=True) for turn in range(n)]
    posts, read = np.zeros(len(tasks), int), np.zeros(len(tasks))

    def hear(news: tuple[int, int, float]) -> None:
        number, count, share = news
        posts[number], read[number] = count, share * tasks[number].piece.size / tasks[number].turns
        report(int(posts.sum()), read.sum() / max(total, 1))

    with cluster.listening(hear) as tell:
        work = partial(_read, reader, cluster.scratch, tell)
        with closing(cluster.offer(work, enumerate(tasks))) as results:
            for piece, count in zip(pieces, turns, strict=True):
                accounts = [x for x in islice(results, count) if not isinstance(x, OutOfReach)]
                if piece.portion or len(accounts) == count > 1:
                    reader.inputs.check_unchanged(piece)
                if len(accounts) < count:
                    yield from reader.read_here(cluster, piece)
                else:
                    yield from _in_turn(accounts, reader.inputs)


def _turns(piece: Piece, threads: float, *, is_slow: bool) -> int:
    """How many tasks share a piece, which is worth so many of the cluster's `threads`."""
    if is_slow:  # Beside a model, reading costs nothing.
        return max(math.ceil(2 * threads), min(piece.size // _SLOW_BYTES, _SLOW_TURNS), 1)
    return max(min(round(threads), piece.size // _TURN_BYTES, _MOST_TURNS), 1)


def _read(
    reader: Reader, scratch: Scratch, tell: Callable[[Any], None], numbered: tuple[int, _Task]
) -> _Account:
    (number, task), inputs = numbered, reader.inputs.for_worker()
    shards, posts, told = [], 0, time.monotonic()
    for place, step in enumerate(reader.steps(inputs, task.piece)):
        if step.shard is None or place % task.turns != task.turn:
            continue
        try:
            shard = reader.finish(step, partial(run_shard, reader.job))
        except ScmError as fault:
            step = step._replace(fault=fault)
            break
        has_rejects = shard.tally and shard.tally.rejects
        tally = None if has_rejects else shard.tally
        shards.append(replace(shard, tally=tally, result=None, share=None))
        posts += shard.numbered
        if reader.strict and has_rejects:
            break
        if time.monotonic() > told + _SECONDS_BETWEEN_NEWS:
            told = time.monotonic()
            tell((number, posts, step.share or 0))
            if not scratch.is_open():  # The run has ended, and Dask cannot stop a task.
                raise scratch.lost()
    tell((number, posts, 1))
    return _Account(shards, step._replace(shard=None), inputs.notes())


def _in_turn(accounts: list[_Account], inputs: Inputs) -> Iterator[Finished]:
    for account, shards in cycle([(account, iter(account.shards)) for account in accounts]):
        shard = next(shards, None)
        if shard is None:
            account.last.report()
            inputs.add_notes(account.notes)
            return
        yield shard


def _pieces(reader: Reader, cluster: Cluster) -> list[Piece] | None:
    """None if the input is to be read here."""
    inputs = reader.inputs
    if not inputs.suits_workers():
        if not inputs.is_slow:  # A model sets the pace in any case.
            cluster.say(_NOT_FILES)
        return None
    cluster.share(inputs)
    (unit,) = cluster.offer(_settle_unit, [reader])
    if isinstance(unit, OutOfReach):
        return None
    inputs.unit = unit
    whole, pieces = inputs.pieces(), []
    about = sum(piece.size for piece in whole) // (_PIECES_A_THREAD * max(cluster.width(), 1))
    about = min(max(about, _LEAST_BYTES), _MOST_BYTES)
    large = [piece for piece in whole if len(piece.files) == 1 and piece.size >= 2 * about]
    portions = _portions(reader, cluster, large, about)
    for piece in whole:
        pieces += [replace(piece, size=x.size, portion=x) for x in portions.get(piece, ())] or [
            piece
        ]
    return pieces


def _settle_unit(reader: Reader) -> str:
    """The first texts may decide it."""
    inputs = reader.inputs.for_worker()
    next(reader.steps(inputs, None)).report()
    return inputs.unit


def _portions(
    reader: Reader, cluster: Cluster, large: list[Piece], about: int
) -> dict[Piece, list[Portion]]:
    """The portions of those `large` files that can be divided."""
    found = dict(zip(large, cluster.offer(partial(_division, reader, about), large), strict=True))
    texts = {piece: own for piece, own in found.items() if isinstance(own, TextDivision)}
    portions = {piece: own for piece, own in found.items() if isinstance(own, list)}
    spans = {piece: division.spans(piece.size, about) for piece, division in texts.items()}
    survey = partial(_survey, reader.inputs)
    guesses = cluster.offer(survey, [(x, texts[x], *own, False) for x in texts for own in spans[x]])

    def again(piece: Piece, start: int, end: float) -> object:
        return next(cluster.offer(survey, [(piece, texts[piece], start, end, True)]))

    for piece, division in texts.items():
        own = [(end, next(guesses)) for _, end in spans[piece]]
        portions[piece] = division.portions(piece.size, own, partial(again, piece))
    return portions


def _division(reader: Reader, about: int, piece: Piece) -> TextDivision | list[Portion]:
    inputs = reader.inputs.for_worker()
    inputs.unit = piece.unit
    return inputs.division(piece.files[0], reader.request, about)


def _survey(inputs: Inputs, span: tuple[Piece, TextDivision, int, float, bool]) -> Survey:
    piece, division, start, end, sure = span
    return division.survey(partial(inputs.for_worker().open, piece.files[0]), start, end, sure=sure)
