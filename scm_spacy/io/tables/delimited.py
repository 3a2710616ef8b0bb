"""Read CSV and its kin: find the separator and the header, and carry on after a broken row.

The `csv` module splits the rows. This adds what it lacks: it finds the header below a title, it
rejects a row with bad quotes alone, and it notices stray quotes.

A file that was written with no quoting is valid CSV all the same if one text starts with `"` and a
later one ends with it. The rows between the two stray quotes then parse as one cell. They give
themselves away at their line breaks: before each stand the cells that end a row, and after it those
that start one.

The compiled scan in `delimited_shards.py` must end each record where `Parser` does, and must leave
to it every row that it would not simply keep. So a change of rule here needs one there.
"""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from scm_spacy.errors import ScmError
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.base import (
    SAMPLE_ROWS,
    Row,
    Rows,
    Table,
    collect,
    column_numbers,
    find_header,
    has_name,
    plain_name,
    usual_width,
)
from scm_spacy.io.tally import MAX_RECORD_BYTES, Tally
from scm_spacy.io.text import DAMAGED, HEAD_BYTES, any_damaged, blocks, is_damaged, split_lines

_SEPARATORS = "\t,;|"
_BAD_QUOTES = 'a quoted cell is not closed as it should be. Double each " inside the text.'
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_THOUSANDS = r"(?<!\d)\d{1,3},\d{3}\b"
#: One id or date like the row's own is enough, or three cells that are only of the same kind.
_ENOUGH_EVIDENCE = 3


@dataclass(frozen=True)
class Dialect:
    """How the start of a file reads under one separator."""

    separator: str
    header: list[str]
    #: The first and last line of the header. With none, both are the line above the first row.
    lines: tuple[int, int]
    #: Whether the header holds one of the expected names.
    named: bool
    #: The share of the sampled rows that are as wide as the header.
    fit: float
    #: How many rows were sampled below the header.
    sampled: int
    #: The number of cells in most rows, which is more if they end in a separator.
    cells: int

    @property
    def most_cells(self) -> int | None:
        """One cell too many, though empty, may mean that a comma in the text shifted the others."""
        return None if self.separator == "\t" else self.cells


def sniff(
    text: Stream, names: Collection[str], usual: str | None = None, *, header: bool = True
) -> Dialect:
    """Choose the separator under which the first rows look most like a table.

    A tie goes to `usual`, or else to the one that the file's name suggests. With no `header`,
    the columns are numbered from 1.
    """
    head = text.peek(HEAD_BYTES)
    whole = head + b"\n" if len(head) < HEAD_BYTES or b"\n" not in head else head
    lines = split_lines(whole[: whole.rfind(b"\n") + 1])[: 10 * SAMPLE_ROWS]
    usual = usual or ("\t" if text.suffix == ".tsv" else ",")

    def merit(dialect: Dialect) -> tuple[bool, bool, float, bool]:
        wide = len(dialect.header) > 1
        return dialect.named, wide, round(dialect.fit, 1), dialect.separator == usual

    if header:
        return max((_with_header(lines, one, names) for one in _SEPARATORS), key=merit)
    return max((_without_header(lines, one) for one in _SEPARATORS), key=merit)


def _without_header(lines: list[str], separator: str) -> Dialect:
    above = 1 if lines and re.fullmatch(r"sep=.\s*", lines[0]) else 0  # A hint for Excel.
    numbered = Parser("", separator, 0).parse(lines[above:], 1, Tally(), final=True)[0]
    rows = [row for _, row in numbered[:SAMPLE_ROWS] if any(row)]
    width = usual_width(rows)
    fit = sum(len(row) == width for row in rows) / max(len(rows), 1)
    return Dialect(separator, column_numbers(width), (above, above), False, fit, len(rows), width)


def _with_header(lines: list[str], separator: str, names: Collection[str]) -> Dialect:
    numbered = Parser("", separator, 0).parse(lines, 1, Tally(), final=True)[0][:SAMPLE_ROWS]
    rows = [row for _, row in numbered] or [[]]
    at = find_header(rows, names)
    header = [cell or "" for cell in rows[at]] or [""]
    below = [row for row in rows[at + 1 :] if any(row)]
    while len(header) > max(1, usual_width(below)) and not header[-1].strip():
        header.pop()
    # Mechanical Turk ends its header with two columns to be filled in, which its rows lack.
    if [plain_name(name) for name in header[usual_width(below) :]] == ["approve", "reject"]:
        del header[-2:]
    start = numbered[at][0] if numbered else 1
    end = start + sum(cell.count("\n") for cell in header)
    # One column has no separator to show, so any row fits it.
    width = len(header)
    fits = [width == 1 or (len(row) >= width and not any(row[width:])) for row in below] or [True]
    cells = max(len(rows[at]), usual_width(below))
    named, fit = has_name(header, names), sum(fits) / len(fits)
    return Dialect(separator, header, (start, end), named, fit, len(below), cells)


def open_delimited(text: Stream, dialect: Dialect) -> Table:
    def read(positions: Sequence[int]) -> Iterator[Rows]:
        parser = Parser(text.name, dialect.separator, len(dialect.header))
        held: list[str] = []
        line = dialect.lines[1] + 1
        for block in blocks(text):
            tally = block.tally
            lines = split_lines(block.data)
            held += lines[max(0, dialect.lines[1] + 1 - block.line) :]
            # No quoted cell goes on across a line that was rejected.
            rows, used = parser.parse(held, line, tally, final=not block.count)
            held = held[used:]
            line += used if block.count else used + 1
            yield collect(text.name, dialect.header, rows, positions, tally, dialect.most_cells)
        if held:
            tally = Tally()
            rows, _ = parser.parse(held, line, tally, final=True)
            yield collect(text.name, dialect.header, rows, positions, tally, dialect.most_cells)

    header = [name.strip() for name in dialect.header]
    return Table(text.name, header, dialect.lines[0], read, dialect.separator)


@dataclass(frozen=True)
class Parser:
    """The careful parser, which decides how every irregular row is read."""

    name: str
    separator: str
    #: The number of columns, or 0 while it is unknown.
    width: int

    def parse(
        self, lines: list[str], first: int, tally: Tally, *, final: bool
    ) -> tuple[list[tuple[int, Row]], int]:
        """Return the numbered rows, and how many lines they took.

        Unless `final`, the lines of a quoted cell that is still open are left for the next call.
        """
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        rows: list[tuple[int, Row]] = []
        damaged = any_damaged(lines)
        at = 0
        while at < len(lines):
            start = at
            feed = (lines[i] + "\n" for i in range(start, len(lines)))
            # Spaces after a separator are dropped, so that `1, "a, b"` has two cells.
            reader = csv.reader(feed, delimiter=self.separator, strict=True, skipinitialspace=True)
            try:
                for row in reader:
                    end = start + reader.line_num
                    if end > at + 1:
                        self._check_is_one_row(row, lines[at:end], first + at)
                    if damaged and any(map(is_damaged, lines[at:end])):
                        tally.reject(self.name, first + at, "bad_encoding", DAMAGED, lines[at])
                    elif self.width == 1 and len(row) != 1:
                        # With one column, a separator outside quotes is part of the text.
                        cell = lines[at].rstrip("\r") if any(row[1:]) else "".join(row[:1])
                        rows.append((first + at, [cell]))
                    else:
                        rows.append((first + at, row))
                    at = end
            except csv.Error as error:
                still_open = "end of data" in str(error)
                if still_open and not final and sum(map(len, lines[at:])) < MAX_RECORD_BYTES:
                    break
                if damaged and is_damaged(lines[at]):
                    tally.reject(self.name, first + at, "bad_encoding", DAMAGED, lines[at])
                elif (cells := self._lenient_cells(lines[at])) is not None:
                    rows.append((first + at, cells))
                else:
                    tally.reject(self.name, first + at, "bad_quotes", _BAD_QUOTES, lines[at])
                at += 1
        return rows, at

    def _check_is_one_row(self, row: list[str], lines: list[str], first: int) -> None:
        """What parsed as one row may be several, of which the first has a stray quote."""
        if self.width < 2:
            return
        # TSV is often written with no quoting, so its lines are read again one by one.
        if self.separator == "\t" and {line.count("\t") for line in lines} == {self.width - 1}:
            raise csv.Error
        if _holds_rows(row, lines, self.separator, self.width):
            last = first + len(lines) - 1
            raise ScmError(
                f"{self.name}, line {first}: a quote opens here and closes on line {last}, and "
                "the lines between look like rows of their own. Remove both quotes, or double each "
                '" in those texts and put quotes around them. If it really is one cell, save the '
                "file as xlsx or JSON lines."
            )

    def _lenient_cells(self, line: str) -> list[str] | None:
        """The cells of a line that is not strict CSV, if there is only one way to read it."""
        line = line.rstrip("\r").replace("\r", " ")
        try:
            return next(csv.reader([line], delimiter=self.separator, strict=True), [""])
        except csv.Error:
            # TSV is often written with no quoting at all.
            return line.split("\t") if self.separator == "\t" else None


def _holds_rows(row: Sequence[str], lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether `row`, which was parsed from several `lines`, is really several rows of `width`."""
    if len(row) < width or any(row[width:]):
        inner = [line.count(separator) for line in lines[1:-1] if f"{separator} " not in line]
        return inner.count(width - 1) >= max(2, (len(lines) - 2) / 2)
    # In prose a space follows a comma. In a row it does only if the file is written so.
    spaced = f'{separator} "' in lines[0]
    for at, cell in enumerate(row[:width]):
        if "\n" in cell and cell.count(separator) >= width - 1:
            parts = [part for part in re.split(r"[\r\n]+", cell) if part]
            evidence = [
                _evidence(above, below, row[:at], row[at + 1 : width], separator, spaced)
                for above, below in pairwise(parts)
            ]
            if sum(evidence) >= _ENOUGH_EVIDENCE and 2 * sum(map(bool, evidence)) >= len(evidence):
                return True
            if len(evidence) > 1 and all(evidence):
                return True
    return False


def _evidence(
    above: str, below: str, left: Sequence[str], right: Sequence[str], separator: str, spaced: bool
) -> int:
    """How much a line break looks like the end of a row that has such cells beside its text."""
    ending, starting = above.rsplit(separator, len(right)), below.split(separator, len(left))
    if len(ending) <= len(right) or len(starting) <= len(left):
        return 0
    if not spaced and any(cell.startswith(" ") for cell in (*ending[1:], *starting[1:])):
        return 0
    # A list breaks its lines after commas, and a number may hold one.
    if not (re.search(r"\w", ending[0]) and re.search(r"\w", starting[-1])):
        return 0
    if (len(left) == 1 and re.match(f"[^,]*?{_THOUSANDS}", below[:40])) or (
        len(right) == 1 and re.search(f"{_THOUSANDS}$", above[-9:])
    ):
        return 0
    pairs = zip((*right, *left), (*ending[1:], *starting[:-1]), strict=True)
    likeness = [_likeness(own.strip(), other.strip()) for own, other in pairs]
    return max(0, sum(likeness))


def _likeness(own: str, other: str) -> int:
    """The evidence that two cells come from one column. It is negative if it speaks against."""
    if not own or not other:
        return 0
    if bool(_NUMBER.fullmatch(own)) != bool(_NUMBER.fullmatch(other)):
        return -2
    numbered = re.search(r"\d", own) and re.search(r"\d", other)
    # Ids or dates of one kind share their punctuation.
    shapes = {re.sub(r"[^\W_]+", "a", cell) for cell in (own, other)}
    if numbered and len(shapes) == 1 and abs(len(own) - len(other)) <= 1:
        return _ENOUGH_EVIDENCE
    return int((" " in own) == (" " in other))
