"""Cut a large CSV or TSV file into shards of raw bytes, which workers parse with Arrow.

Arrow's reader is fast and leaves the GIL alone, but it accepts broken quotes in silence and does
not say which line a row is on. So the compiled scan that finds where records end also notes their
lines, and which of them are *regular*: those that Arrow is sure to read as the careful parser of
`delimited.py` does, and that the careful parser is sure to keep. Each other record goes to the
careful parser, and the two sets of rows are merged in the order of the lines.

A record is regular if all of these hold:

- It is UTF-8, and does not start with a byte-order mark, which Arrow would drop.
- No cell starts with a space, and a separator or the end of the line follows each closing quote.
- Outside quotes, carriage returns stand only at its end.
- It has as many cells as most records in its shard. Some are filled, and none beyond the header.
- It is no repeat of the header, as one of its cells shows.
- If it has several lines, its quotes hold too few separators to be hiding other rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.compiled import LANES, at, empty, find_lane, inline, kernel
from scm_spacy.io.arrow import Strings, string_array, strings_from
from scm_spacy.io.layout import Layout
from scm_spacy.io.posts import ColumnShard, Posts
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.base import Row, Rows, collect, column_numbers
from scm_spacy.io.tables.delimited import Dialect, Parser
from scm_spacy.io.tally import MAX_RECORD_BYTES, Tally
from scm_spacy.io.text import SHARD_BYTES, Block, blocks, split_lines

# Work on a shard takes memory by the record, and a megabyte can hold a million empty ones.
_MAX_SHARD_RECORDS = 1 << 16
_QUOTE, _SPACE, _TAB, _RETURN, _LINE_FEED = b'" \t\r\n'


@dataclass(frozen=True)
class Records:
    """Whole records of a file, as raw bytes."""

    #: Where they start in the file's text, in bytes.
    offset: int
    data: Array
    #: Record `i` is `data[bounds[i]:bounds[i + 1]]`, and starts on the line `lines[i]`. Both end
    #: with an entry for the record that comes next.
    bounds: Array
    lines: Array
    #: The number of cells in each record, or 0 if the scan found it irregular.
    cells: Array
    #: A line that was too long to hold, or was cut off, is rejected here.
    tally: Tally


def cut(
    text: Stream, dialect: Dialect, *, offset: int = 0, line: int = 1, size: int = SHARD_BYTES
) -> Iterator[Records]:
    """Cut the rows below the header into pieces. There is at least one, though it may be empty.

    The cuts depend on position, and not on how the bytes arrive: a piece ends at the first end of
    a record at or after each multiple of `size`, or sooner if it has `_MAX_SHARD_RECORDS`. `text`
    may start at any record, given its `offset` and `line` in the whole text. From the next
    multiple of `size`, or at once if a piece starts there, the pieces are those of the whole text.

    A record is what the careful parser takes for one. So a line whose quote is not closed as it
    should be, or not within `MAX_RECORD_BYTES`, is a record by itself.
    """
    separator, width, mark = ord(dialect.separator), len(dialect.header), _header_mark(dialect)
    parts: list[Array] = []
    is_first = True
    # A piece keeps alive all that was joined with it, so the text is read in smaller blocks.
    for block in chain(blocks(text, size // 4, line), [Block(0, 0, b"", Tally())]):
        data = block.data
        while data and line <= dialect.lines[1]:
            title, _, data = data.partition(b"\n")
            offset, line = offset + len(title) + 1, line + 1
        parts.append(np.frombuffer(data, np.uint8))
        # No quoted cell goes on past the end of the file, or across a line that was rejected.
        is_last, total = not block.count, sum(map(len, parts))
        if total < size - offset % size and not is_last:
            continue
        held = np.concatenate(parts, out=empty(total, np.uint8))
        while len(held) >= (goal := size - offset % size) or (is_last and len(held)):
            goal = min(goal, len(held))
            found = np.empty((3, min(goal, _MAX_SHARD_RECORDS) + 1), np.int32)
            count = _scan(held, goal, is_last, MAX_RECORD_BYTES, separator, width, *mark, found)
            if count < 0:
                break
            bounds, lines, cells = found[:, : count + 1].copy()
            end, lines = int(bounds[-1]), lines.astype(np.int64) + line
            yield Records(offset, held[:end], bounds, lines, cells[:-1], Tally())
            held, offset, line, is_first = held[end:], offset + end, int(lines[-1]), False
        parts = [held]
        if block.tally.rejects or (is_last and is_first):
            nothing = np.zeros(1, np.int32)
            next_line = line + len(block.tally.rejects)
            yield Records(offset, held, nothing, np.array([next_line]), nothing[:0], block.tally)
            offset, line, is_first = offset + block.dropped, next_line, False


def _header_mark(dialect: Dialect) -> tuple[int, Array, int]:
    """How the scan spots a repeat of the header: a column, its name's start, and its most bytes.

    Only the names after the first are repeated exactly, and the longest is the least like data.
    """
    names = [name.encode() for name in dialect.header]
    if len(names) == 1 or dialect.header == column_numbers(len(names)):
        return -1, np.frombuffer(b"", np.uint8), 0
    column = max(range(1, len(names)), key=lambda i: len(names[i]))
    name = names[column]
    return column, np.frombuffer(name.partition(b'"')[0], np.uint8), len(name) + name.count(b'"')


@kernel
def _scan(
    data: Array,
    goal: int,
    is_last: bool,
    most_bytes: int,
    separator: int,
    width: int,
    marked: int,
    mark: Array,
    mark_bytes: int,
    found: Array,
) -> int:
    """Note the bounds, lines and cells of the records that start before `goal`, and count them.

    `data` is whole lines. The result is -1 if a quote is open at its end, and more may follow.
    This must end each record just where `Parser.parse` does.
    """
    count = start = line = 0
    while start < goal and count < found.shape[1] - 1:
        i, limit = start, min(len(data), start + most_bytes)
        is_regular = data[i] != 0xEF or data[i + 1] != 0xBB
        is_sound, is_spaced, lines_are_rows = True, False, separator == _TAB and width > 1
        # Separators are counted on this line, within quotes, and there with no space after them.
        cells = filled = breaks = on_line = inner = tight = 0
        while True:
            while data[at(i)] == _SPACE:
                i, is_regular = i + 1, False
            is_quoted = data[at(i)] == _QUOTE
            i = first = i + is_quoted
            while True:
                i = _find(data, i, (separator, _LINE_FEED, _QUOTE if is_quoted else _RETURN))
                if not is_quoted or i >= limit:
                    break
                if data[at(i)] == _LINE_FEED:
                    lines_are_rows &= on_line == width - 1
                    breaks, on_line = breaks + 1, 0
                elif data[at(i)] == separator:
                    on_line, inner = on_line + 1, inner + 1
                    if data[at(i + 1)] != _SPACE:
                        tight += 1
                    elif data[at(i + 2)] == _QUOTE:
                        is_spaced = True
                elif data[at(i + 1)] == _QUOTE:
                    i += 1
                else:
                    break
                i += 1
            if is_quoted and i >= limit:
                if len(data) < start + most_bytes and not is_last:
                    return -1
                is_sound = False
                break
            if cells == marked and len(mark) <= i - first <= mark_bytes:
                same = 0
                while same < len(mark) and data[first + same] == mark[same]:
                    same += 1
                is_regular &= same < len(mark)
            cells += 1
            if i > first:
                filled = cells
            i += is_quoted
            if data[at(i)] != separator:
                while data[at(i)] == _RETURN:
                    i += 1
                is_sound = data[at(i)] == _LINE_FEED
                break
            i, on_line = i + 1, on_line + 1
        if not is_sound or (breaks and lines_are_rows and on_line == width - 1):
            i, breaks, is_regular = start, 0, False
            while data[at(i)] != _LINE_FEED:
                i += 1
        # `_holds_rows` finds no evidence of a row in fewer separators than a row has.
        if breaks and width > 1 and (inner if is_spaced else tight) >= width - 1:
            is_regular = False
        found[0, count], found[1, count] = start, line
        found[2, count] = cells if is_regular and 0 < filled <= width <= cells else 0
        count, start, line = count + 1, i + 1, line + breaks + 1
    found[0, count], found[1, count] = start, line
    return count


@inline
def _find(data: Array, i: int, wanted: tuple[int, int, int]) -> int:
    """The place of the first of three bytes from `i` on, or else the end of the data."""
    step = LANES
    while step == LANES and i + LANES <= len(data):
        step = find_lane(data, i, wanted)
        i += step
    while step == LANES and i < len(data) and data[at(i)] not in wanted:
        i += 1
    return i


@dataclass(frozen=True)
class DelimitedShard:
    """Records that are still unparsed, so that a worker does the parsing."""

    file: str
    layout: Layout
    dialect: Dialect
    #: Where each of the layout's columns stands in a row.
    positions: list[int]
    records: Records

    def content(self) -> list[Any]:
        """Buffers whose hash identifies the shard, so that a resumed run can find its result."""
        records, dialect = self.records, self.dialect
        form = [dialect.separator, dialect.header, dialect.most_cells, self.positions]
        about = [self.file, self.layout, form, int(records.lines[0]), records.tally]
        return [msgspec.msgpack.encode(about), records.data.data]

    def read(self) -> tuple[Posts, Tally]:
        return self.to_columns().read()

    def to_columns(self) -> ColumnShard:
        parsed = parse(self.file, self.records, self.dialect, self.positions)
        return ColumnShard.of_rows(self.file, self.layout, *parsed)


def parse(
    file: str, records: Records, dialect: Dialect, positions: Sequence[int]
) -> tuple[Array, list[Strings], Tally]:
    """The line that each sound row starts on, the columns at `positions`, and the other rows."""
    cells = records.cells
    counts = np.bincount(cells[cells <= (dialect.most_cells or cells)], minlength=2)
    usual = 1 + int(counts[1:].argmax())
    is_regular = cells == usual
    is_regular[_damaged(strings_from(records.bounds, records.data, None))] = False
    lines = records.lines[:-1][is_regular]
    columns = _read_regular(records, is_regular, dialect.separator, usual, positions)
    others = _read_irregular(file, records, ~is_regular, dialect, positions)
    if not others.lines:
        return lines, columns, others.tally
    # The irregular rows come in runs, each of which goes before one regular row.
    places = np.searchsorted(lines, others.lines)
    befores, firsts = (array.tolist() for array in np.unique(places, return_index=True))
    runs = list(zip([0, *befores], befores, firsts, [*firsts[1:], len(places)], strict=False))
    for i, (regular, irregular) in enumerate(zip(columns, others.columns, strict=True)):
        pairs = ((regular.slice(a, b - a), irregular.slice(c, d - c)) for a, b, c, d in runs)
        columns[i] = pa.concat_arrays([*chain.from_iterable(pairs), regular.slice(befores[-1])])
    return np.insert(lines, places, others.lines), columns, others.tally


def _damaged(records: Strings, first: int = 0) -> list[int]:
    """The places of the records that are not UTF-8, which are found by halving."""
    try:
        records.validate(full=True)
    except pa.ArrowInvalid:
        half = len(records) // 2
        if not half:
            return [first]
        return _damaged(records[:half], first) + _damaged(records[half:], first + half)
    return []


def _runs(records: Records, is_chosen: Array) -> Iterator[tuple[int, Array]]:
    """The first line and the bytes of each run of chosen records."""
    edges = np.flatnonzero(np.diff(is_chosen, prepend=False, append=False))
    bounds, lines = records.bounds[edges].tolist(), records.lines[edges[::2]].tolist()
    for line, start, end in zip(lines, bounds[::2], bounds[1::2], strict=True):
        yield line, records.data[start:end]


def _read_regular(
    records: Records, is_chosen: Array, separator: str, cells: int, positions: Sequence[int]
) -> list[Strings]:
    from pyarrow import csv

    if not is_chosen.any():
        return [string_array([]) for _ in positions]
    # The copy is in Arrow's own memory, which its threads can free without the GIL.
    copy = pa.allocate_buffer(int(np.diff(records.bounds)[is_chosen].sum()))
    np.concatenate([run for _, run in _runs(records, is_chosen)], out=np.frombuffer(copy, np.uint8))
    names = [str(position) for position in range(cells)]
    wanted = dict.fromkeys((names[position] for position in positions), pa.string())
    table = csv.read_csv(
        pa.BufferReader(copy),
        csv.ReadOptions(column_names=names, block_size=copy.size + 1, use_threads=False),
        csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        csv.ConvertOptions(include_columns=list(wanted), column_types=wanted, check_utf8=False),
    ).combine_chunks()
    return [table[names[position]].chunk(0) for position in positions]


def _read_irregular(
    file: str, records: Records, is_chosen: Array, dialect: Dialect, positions: Sequence[int]
) -> Rows:
    parser, tally = Parser(file, dialect.separator, len(dialect.header)), records.tally.copy()
    rows: list[tuple[int, Row]] = []
    for line, run in _runs(records, is_chosen):
        rows += parser.parse(split_lines(run.tobytes()), line, tally, final=True)[0]
    return collect(file, dialect.header, rows, positions, tally, dialect.most_cells)
