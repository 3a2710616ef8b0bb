"""Divide one large file into *portions*, each of which a worker can read by itself.

Parquet is divided between row groups. Text is divided where its shards start, and that takes a
*survey*: a worker cuts a span of the file into shards without parsing them, to count its lines.
It must guess where the first record starts, since a line break may be inside a quoted cell. Each
guess is checked against where the span before it ended, and a wrong one is surveyed again. So a
portion gives the very shards, with the very line numbers, that reading from the top would give.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile
from typing import Any, NamedTuple

from scm_spacy.errors import warn
from scm_spacy.io.json.plan import NO_PLAN
from scm_spacy.io.json.shard import JsonShard
from scm_spacy.io.layout import Layout
from scm_spacy.io.shards import Shard, line_shard, rows_shard
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tables.delimited import Dialect
from scm_spacy.io.tables.delimited_shards import DelimitedShard, cut
from scm_spacy.io.tables.parquet import is_parquet, open_parquet, row_group_runs
from scm_spacy.io.text import SHARD_BYTES, EncodingWatch, blocks, stride

# A survey starts this far before its span, by when it has nearly always fallen into step.
_RUN_UP_BYTES = 1 << 16
# Its lines are counted from a number that no header reaches.
_SOME_LINE = 1 << 20


class _Cut(NamedTuple):
    """A shard's raw records, and the byte and the line that they start at."""

    offset: float
    line: int
    records: Any


@dataclass(frozen=True)
class Survey:
    #: Where its first shard starts, and the first of the next span. After the last, at infinity.
    start: float
    end: float
    lines: int
    #: What the first byte beyond ASCII showed, if there was one.
    is_utf8: bool | None


@dataclass(frozen=True)
class TextDivision:
    """What the top of a text file says about reading the rest."""

    #: The bytes before the text, which are a byte-order mark, and whether it is known to be UTF-8.
    skipped: int
    is_utf8: bool
    #: The file is cut near each multiple of so many bytes.
    step: int
    cuts: Callable[[Stream, int, int], Iterator[_Cut]]
    shard: Callable[[Any], Shard]
    #: What reading the top warned of.
    warnings: list[str]

    def spans(self, size: int, about: int) -> list[tuple[int, float]]:
        """Spans of `about` so many bytes, to be surveyed."""
        starts = range(0, size, self.step * math.ceil(about / self.step))
        return list(zip(starts, [*starts[1:], math.inf], strict=True))

    def survey(
        self, open_at: Callable[[int], Any], start: int, end: float, *, sure: bool
    ) -> Survey:
        """`start` is `sure` if a shard is known to start there."""
        origin = start if sure else max(start - _RUN_UP_BYTES, 0)
        with open_at(self.skipped + origin) as stream:
            watch = EncodingWatch(stream)
            line, over = _SOME_LINE if origin else 1, _Cut(math.inf, 0, None)
            cuts = self.cuts(Stream(stream.name, watch.read), origin, line)
            first = _Cut(start, line, None)
            if start and not sure:
                first = next((one for one in cuts if one.offset >= start), over)
            last = next((one for one in chain([first], cuts) if one.offset >= end), over)
        return Survey(first.offset, last.offset, last.line - first.line, watch.is_utf8)

    def portions(
        self,
        size: int,
        guesses: Iterable[tuple[float, object]],
        again: Callable[[int, float], object],
    ) -> list["Portion"]:
        """There are none if the text must be decoded, or if a survey could not be made.

        `guesses` has the end of each span and its survey. `again` makes one from a sure start.
        """
        surveys: list[Survey] = []
        for end, found in guesses:
            start = surveys[-1].end if surveys else 0
            if start == math.inf:
                break
            if isinstance(found, Survey) and found.start != start:
                found = again(int(start), end)
            if not isinstance(found, Survey):
                return []
            surveys.append(found)
        verdicts = (one.is_utf8 for one in surveys if one.is_utf8 is not None)
        if not (self.is_utf8 or next(verdicts, True)):
            return []
        portions: list[Portion] = []
        line = 1
        for one in surveys:
            if one.start < one.end:
                own = int(min(one.end, size) - one.start)
                portions.append(_TextPortion(own, self, int(one.start), one.end, line))
            line += one.lines
        return portions


@dataclass(frozen=True)
class _TextPortion:
    size: int
    division: TextDivision
    start: int
    end: float
    line: int

    @property
    def offset(self) -> int:
        """Where to open the file."""
        return self.division.skipped + self.start

    def shards(self, stream: Stream) -> Iterator[Shard]:
        for message in self.division.warnings:
            warn(message)
        cuts = self.division.cuts(stream, self.start, self.line)
        for one in takewhile(lambda one: one.offset < self.end, cuts):
            yield self.division.shard(one.records)


@dataclass(frozen=True)
class _ParquetPortion:
    size: int
    layout: Layout
    row_groups: range
    warnings: list[str]
    offset = 0

    def shards(self, stream: Stream) -> Iterator[Shard]:
        for message in self.warnings:
            warn(message)
        table = open_parquet(stream, self.row_groups)
        for rows in table.read([table.header.index(name) for name in self.layout.columns]):
            yield rows_shard(table.name, self.layout, rows)


Portion = _TextPortion | _ParquetPortion


def division_of(
    stream: Stream, shards: Iterator[Shard], warnings: list[str], about: int
) -> TextDivision | list[Portion]:
    """How to divide a plain file into portions of `about` so many bytes. It may have none.

    The first of its `shards` shows how all are read. `warnings` fills as that one is read.
    """
    is_table, first = is_parquet(stream), next(shards, None)
    if first is None:
        return []
    if is_table:
        runs = row_group_runs(stream, about)
        return [_ParquetPortion(size, first.layout, groups, warnings) for groups, size in runs]
    if stream.plain_text is None:
        return []
    make: Callable[[Any], Shard]
    if isinstance(first, DelimitedShard):
        step, cuts = SHARD_BYTES, partial(_records, first.dialect)
        make = partial(DelimitedShard, first.file, first.layout, first.dialect, first.positions)
    elif isinstance(first, JsonShard) and first.block.usual_size:
        if first.plan is NO_PLAN or first.plan.missing:
            return []
        step, cuts = stride(first.block.usual_size), partial(_lines, first.block.usual_size)
        make = partial(JsonShard, first.file, first.layout, first.plan)
    elif first.layout.is_lines:
        step, cuts = stride(BLOCK_BYTES), partial(_lines, BLOCK_BYTES)
        make = partial(line_shard, first.file, first.layout)
    else:
        return []
    return TextDivision(*stream.plain_text, step, cuts, make, warnings)


def _records(dialect: Dialect, text: Stream, offset: int, line: int) -> Iterator[_Cut]:
    for records in cut(text, dialect, offset=offset, line=line):
        # A line that was too long is rejected by a shard of no records, on the line after it.
        yield _Cut(records.offset, int(records.lines[0]) - len(records.tally.rejects), records)


def _lines(size: int, text: Stream, offset: int, line: int) -> Iterator[_Cut]:
    for block in blocks(text, size, line, offset):
        yield _Cut(offset, block.line, block)
        offset += len(block.data) + block.dropped
