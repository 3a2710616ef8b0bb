"""Open a file as a table, whatever its format, and read a small one whole.

Posts are read a batch at a time, and a bad row is rejected alone. Lexicons, targets and ratings are
read whole, and a bad row stops the run.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.cells import is_missing, to_number
from scm_spacy.io.files import PathInput, open_data_files
from scm_spacy.io.streams import Stream, is_workbook
from scm_spacy.io.tables.base import Table
from scm_spacy.io.tables.delimited import open_delimited, sniff
from scm_spacy.io.tables.parquet import is_parquet, open_parquet
from scm_spacy.io.tables.workbook import open_workbook
from scm_spacy.io.text import as_text


@dataclass(frozen=True)
class WholeTable:
    """A table in memory, by default with its cells stripped of spaces."""

    name: str
    header: list[str]
    #: The line of the header in its file, or 0 if it is on none.
    header_line: int
    #: The line that each row starts on.
    lines: list[int]
    columns: list[list[str]]

    def headed(self, header: list[str]) -> "WholeTable":
        """The same table under a new header, where the old one turned out to be its first row."""
        columns = [[first, *rest] for first, rest in zip(self.header, self.columns, strict=True)]
        return WholeTable(self.name, header, 0, [self.header_line, *self.lines], columns)


def open_binary_table(
    stream: Stream, names: Collection[str], *, header: bool = True
) -> Table | None:
    """Open Parquet or xlsx. For anything else, return None and leave the stream unread."""
    if is_parquet(stream):
        return open_parquet(stream)
    return open_workbook(stream, names, header=header) if is_workbook(stream) else None


def open_table(stream: Stream, names: Collection[str]) -> Table:
    """Open a table whose header is likely to hold one of the plain `names`."""
    table = open_binary_table(stream, names)
    if table:
        return table
    text = as_text(stream)
    return open_delimited(text, sniff(text, names))


def read_whole(table: Table, *, strip: bool = True) -> WholeTable:
    """Read a table of which no row may be lost."""
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in table.header]
    for rows in table.read(range(len(table.header))):
        rows.tally.require_whole()
        lines += rows.lines
        for column, cells in zip(columns, rows.columns, strict=True):
            column += [cell.strip() if cell and strip else cell or "" for cell in cells.to_pylist()]
    return WholeTable(table.name, table.header, table.header_line, lines, columns)


def read_one_table(path: PathInput, names: Collection[str]) -> WholeTable:
    """Read the one table at `path`."""
    tables = [read_whole(open_table(member, names)) for member in open_data_files(path)]
    if len(tables) != 1:
        raise ScmError(f"{path} holds {len(tables)} tables. Give the one that is meant.")
    return tables[0]


def read_numbers(table: WholeTable, position: int) -> Array:
    """A column of numbers, with NaN for those that are missing."""
    cells = table.columns[position]
    numbers = {cell: math.nan if is_missing(cell) else to_number(cell) for cell in set(cells)}
    if None in numbers.values():
        row = next(row for row, cell in enumerate(cells) if numbers[cell] is None)
        raise ScmError(
            f"{table.name}, line {table.lines[row]}: {cells[row][:60]!r} under "
            f"{table.header[position]!r} is not a number. Correct it, or leave the cell empty."
        )
    return np.array([numbers[cell] for cell in cells], float)
