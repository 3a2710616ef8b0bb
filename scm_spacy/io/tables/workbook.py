"""Read a table from an xlsx workbook, with openpyxl.

A workbook must have its data on one sheet: if another could hold data too, the run stops, so that
no rows vanish. A small workbook can also stand for gigabytes of cells, so what it unpacks to is
held to limits in proportion to its size.
"""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import Cells, to_cell, without_surrogates
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tables.base import (
    BATCH_ROWS,
    SAMPLE_ROWS,
    Rows,
    Table,
    collect,
    column_numbers,
    find_header,
    has_name,
)
from scm_spacy.io.tally import Tally

#: A part that unpacks to more than this many times its size is padding, of which a workbook may
#: have only so much. Tags are limited too, since each takes a hundred times its size in memory.
MAX_RATIO = 100
MAX_PADDING_BYTES, MAX_PADDING_TAGS = 64 << 20, 300_000
#: Excel's own limit.
MAX_ROWS = 1 << 20
#: A cell takes a dozen bytes or more, unless it is a gap, and text takes its length, unless it is
#: shared. So these allow for gaps and repeats: for each unpacked byte, and in addition.
_CELLS_PER_BYTE, _SPARE_CELLS = 1, 1 << 24
_CHARACTERS_PER_BYTE, _SPARE_CHARACTERS = 20, 1 << 28

# What XML cannot hold: a control character such as a carriage return, or half of an emoji.
_ESCAPE = re.compile(r"_x((?i:00[01][0-9A-F]|D[89A-F][0-9A-F]{2}))_")
_NOTES = re.compile(
    r"(?i)\W*(about|read ?me|notes?|info(rmation)?|instructions?|code ?book|legend|meta ?data"
    r"|(data )?dictionary|variables|summary|stat(istic)?s|pivot( ?table)?|charts?|licen[cs]e"
    r"|citation|query|settings)[\W\d]*"
)


@dataclass(frozen=True, eq=False)
class _Sheet:
    title: str
    #: Whether it is hidden, or named as notes are.
    is_aside: bool
    #: The number of the first row that has cells, some rows from there on, and the rest.
    first: int
    sample: list[Cells]
    rest: Iterator[Cells]

    @property
    def cells(self) -> list[str]:
        return [cell for row in self.sample for cell in row if cell]

    @property
    def width(self) -> int:
        return max(map(len, self.sample))


def open_workbook(stream: Stream, names: Collection[str], *, header: bool = True) -> Table:
    """Open the one sheet of data, whose header is likely to hold one of `names`.

    With no `header`, the columns are numbered from 1.
    """
    with ExitStack() as on_error:
        file = on_error.enter_context(stream.seekable())
        budget = _Budget(stream.name, _unpacked_size(stream, file))
        sheet = _only_sheet(stream, _sheets(stream, file, budget), names if header else ())
        on_error.pop_all()
    if header:
        at = find_header(sheet.sample, names)
        columns, line = [cell or "" for cell in sheet.sample[at]], sheet.first + at
    else:
        at, columns, line = -1, column_numbers(sheet.width), 0
    body = enumerate(chain(sheet.sample[at + 1 :], sheet.rest), sheet.first + at + 1)

    def read(positions: Sequence[int]) -> Iterator[Rows]:
        batch, size = [], 0
        with file:
            for number, row in body:
                gap = max(0, len(columns) - len(row))
                budget.spend(gap, 0)
                # A cell to the right of the header is a note: it cannot have shifted the others.
                batch.append((number, row[: len(columns)] + [None] * gap))
                size += len(columns) + sum(map(len, filter(None, row)))
                if len(batch) == BATCH_ROWS or size > 16 * BLOCK_BYTES:
                    yield collect(stream.name, columns, batch, positions, Tally())
                    batch, size = [], 0
            if batch:
                yield collect(stream.name, columns, batch, positions, Tally())

    return Table(stream.name, [name.strip() for name in columns], line, read)


def _unpacked_size(stream: Stream, file: IO[bytes]) -> int:
    """The size, or a stop if it is mostly padding. zipfile unpacks no more than an index states."""
    with _explained(stream):
        archive = zipfile.ZipFile(file)
        padding = parts = archive.infolist()
        # A part's packed size may be overstated, but not the file's.
        if sum(part.compress_size for part in parts) <= file.seek(0, 2):
            padding = [part for part in parts if part.file_size > MAX_RATIO * part.compress_size]
        is_too_large = (
            sum(part.file_size for part in padding) > MAX_PADDING_BYTES
            or sum(archive.read(part).count(b"<") for part in padding) > MAX_PADDING_TAGS
        )
    size = sum(part.file_size for part in parts)
    if is_too_large:
        raise ScmError(
            f"{stream.name} unpacks to {size >> 20:,} MiB, and parts of it to over the limit of "
            f"{MAX_RATIO} times their size. If it is sound, save its data as CSV."
        )
    return size


class _Budget:
    """Stops a small workbook that stands for a vast table."""

    def __init__(self, name: str, unpacked: int) -> None:
        self._name = name
        self._most_cells = _SPARE_CELLS + _CELLS_PER_BYTE * unpacked
        self._most_characters = _SPARE_CHARACTERS + _CHARACTERS_PER_BYTE * unpacked
        self._cells = self._characters = 0

    def spend(self, cells: int, characters: int) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > self._most_cells:
            limit = f"{self._most_cells:,} cells, empty ones included"
        elif self._characters > self._most_characters:
            limit = f"{self._most_characters:,} characters"
        else:
            return
        raise ScmError(
            f"{self._name} is over the limit for its size of {limit}. "
            "Copy its data to a new workbook, or save it as CSV."
        )


def _sheets(stream: Stream, file: IO[bytes], budget: _Budget) -> list[_Sheet]:
    """The sheets that have cells."""
    import openpyxl

    with _explained(stream), warnings.catch_warnings(action="ignore", category=UserWarning):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    if not book.worksheets:  # openpyxl finds none in the strict form of the format.
        raise ScmError(
            f"{stream.name} has no readable sheet. Save it as xlsx, not Strict Open XML."
        )
    sheets = []
    for sheet in book.worksheets:
        rows = _rows(stream, sheet, budget)
        number, first_row = next(((n, row) for n, row in enumerate(rows, 1) if row), (0, None))
        if first_row:
            is_aside = sheet.sheet_state != "visible" or bool(_NOTES.fullmatch(sheet.title))
            sample = [first_row, *islice(rows, SAMPLE_ROWS - 1)]
            sheets.append(_Sheet(sheet.title, is_aside, number, sample, rows))
    if not sheets:
        raise ScmError(f"{stream.name} is an empty workbook.")
    return sheets


def _only_sheet(stream: Stream, sheets: list[_Sheet], names: Collection[str]) -> _Sheet:
    """A sheet with no header may go on from another, so only plain notes are passed over."""
    named = [one for one in sheets if has_name(one.sample[find_header(one.sample, names)], names)]
    chosen = min(named or sheets, key=lambda one: (one.is_aside, len(one.cells) == 1))
    others = [one for one in sheets if one is not chosen]
    rivals = [one for one in others if one in named or not _is_notes(one, chosen)]
    if rivals:
        titles = [one.title for one in sheets if one is chosen or one in rivals]
        raise ScmError(
            f"{stream.name} has data on several sheets: {listing(titles)}. "
            "Save each sheet to be read as a file of its own, with a header."
        )
    left = [one.title for one in others if not (one.is_aside and len(one.cells) == 1)]
    if left:
        warn(f"{stream.name}: the sheet {chosen.title!r} was read, and not {listing(left)}.")
    return chosen


def _is_notes(sheet: _Sheet, data: _Sheet) -> bool:
    """Whether a sheet is an aside, or a table of another shape with no running text."""
    is_headed = all(cell and not re.search(r"^[\d.-]+$", cell) for cell in sheet.sample[0])
    has_text = any(" " in cell for row in sheet.sample[1:] for cell in row if cell)
    is_table = is_headed and len(sheet.sample) > 1 and 1 < sheet.width != data.width
    return sheet.is_aside or (is_table and not has_text)


def _rows(stream: Stream, sheet: Any, budget: _Budget) -> Iterator[Cells]:
    with _explained(stream):
        # Some writers state a wrong size, which would hide rows.
        sheet.reset_dimensions()
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            row = [None if value is None else _cell(value) for value in values]
            budget.spend(max(len(row), 1), sum(map(len, filter(None, row))))
            while row and not row[-1]:
                row.pop()
            if number > MAX_ROWS:
                raise ScmError(
                    f"{stream.name} has a sheet over Excel's limit of {MAX_ROWS:,} rows. "
                    "Save its data as CSV."
                )
            yield row


def _cell(value: Any) -> str | None:
    # Excel keeps 15 digits, so a longer number is an id that it has rounded.
    if isinstance(value, int | float) and abs(value) >= 10**15:
        return f"{value:.14E}"
    if isinstance(value, str) and "_x" in value:
        # openpyxl leaves _x000D_ as it is, which would be read as a word.
        return without_surrogates(_ESCAPE.sub(lambda code: chr(int(code[1], 16)), value))
    return to_cell(value)


@contextmanager
def _explained(stream: Stream) -> Iterator[None]:
    try:
        yield
    except ScmError:
        raise
    except Exception as error:  # The XML reader and each kind of compression have their own.
        message = f"{stream.name} is not a readable xlsx workbook ({error}). Save it again."
        raise ScmError(message) from None
