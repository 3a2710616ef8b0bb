"""Join a table of metadata to the posts, by the name of their file or by their id.

The table has one row for each value of its *key* column, and is held in memory. `io.layout` finds
the requested columns among the file's and the table's alike, and says what each file is joined by.
`Metadata.join` then adds those of the table to each shard.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from io import TextIOWrapper
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import Strings, number_array, string_array
from scm_spacy.io.cells import is_missing_name, is_rounded_id, whole_number
from scm_spacy.io.dates import (
    UNDECIDED,
    DateOrderError,
    date_labels,
    order_shown_by,
    parse_dates,
    parse_years,
)
from scm_spacy.io.files import File, PathInput
from scm_spacy.io.layout import FIELDS, FILE_KEYS, ID_KEYS, JOINED, KEY, Request
from scm_spacy.io.posts import ColumnShard
from scm_spacy.io.tables.base import column_listing, find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable

if TYPE_CHECKING:
    import pandas as pd

_TABLE_NAME = re.compile(r"(?i)\.(csv|tsv|tab|psv|xlsx|parquet|jsonl?|ndjson)(\.\w+)?$")
_EXTENSION = re.compile(r"(?i)(\.[a-z]{2,7})?(\.(gz|gzip|bz2|xz|zstd?))?$")
_CELL, _LINE = re.compile(r'[^,;\t"\r\n]+'), 1 << 16
#: How many of the names that found no partner are kept for the record of the run.
_NAMED = 100


class Metadata:
    """A table of metadata, which remembers what it was joined to.

    Args:
        given: Its file, or a DataFrame.
        files: The input files, by which the key may be recognised.
        key: The column to join by. By default it is found by its name, or else by its values.
        id_column: The name of the posts' column of ids, if the user gave it.
        encoding: The encoding of a file that is not Unicode.
    """

    def __init__(
        self,
        given: PathInput | pd.DataFrame,
        files: Sequence[File],
        *,
        key: str | None,
        id_column: str | None,
        encoding: str | None,
    ) -> None:
        from scm_spacy.io.tables.sources import open_tables

        names = {*FILE_KEYS, *ID_KEYS, *(plain_name(name) for name in (key, id_column) if name)}
        tables = list(open_tables(given, names, encoding=encoding, has_option=True))
        if len(tables) != 1:
            raise ScmError(f"--metadata {given} holds {len(tables)} tables. Give the one meant.")
        self._table = table = tables[0]
        if not table.lines:
            raise ScmError(f"{table.name} has no rows of metadata. Check the file.")
        position = _key_position(table, files, key, id_column)
        self.key, self._keys = table.header[position], table.columns[position]
        #: The names of its columns, apart from the key.
        self.columns = [name for name in table.header if name.strip() and name != self.key]
        self._by_id = self._index([whole_number(key) for key in self._keys])
        # A Dask worker has another working folder.
        self._inputs, self._working_folder = files, Path.cwd()
        self._by_path: dict[str, int] | None = None
        self._columns: dict[tuple[str, str], Strings] = {}

    def start(self, request: Request) -> Request:
        """Begin a pass over the input. Return the request, with this table's columns on offer."""
        self._used = np.zeros(len(self._keys), np.bool_)
        #: The file that each row was joined to, and the row of the file that is being read.
        self._files: dict[int, str] = {}
        self._last_file: tuple[str, int | None] = ("", None)
        self._first_file: tuple[str, int | None] = ("", None)
        #: The first texts with no row, by their key: the name of a file, or a file and a line.
        self._without_row: dict[str, str] = {}
        self._count_without_row = 0
        #: The columns that were joined, each with the field that it served as, if any.
        self._joined: dict[tuple[str, str], None] = {}
        return replace(request, joined=tuple(self._table.header), key=self.key)

    def notes(self) -> tuple[Any, ...]:
        """What this pass has joined, for `add_notes`."""
        without_row = self._without_row, self._count_without_row
        ends = self._first_file, self._last_file
        return np.flatnonzero(self._used), self._joined, self._files, *without_row, *ends

    def add_notes(self, notes: tuple[Any, ...]) -> None:
        """Go on as if this had joined the next piece of the input, which a copy of it did."""
        used, joined, files, without_row, count, first, last = notes
        self._used[used] = True
        self._joined |= joined
        for row, name in files.items():
            self._give(row, name)
        for key, place in without_row.items():
            self._note_without_row(key, place, 0)
        # A file that goes on from the piece before is counted once.
        self._count_without_row += count - bool(first[0] and first == (self._last_file[0], None))
        self._last_file = last if last[0] else self._last_file

    def row_of_file(self, file: str) -> int | None:
        """The row whose key is the end of the file's path, with or without the extension."""
        if self._by_path is None:
            self._by_path = self._index_paths()
        return self._row_among(self._by_path, file)

    def sources_among(self, files: Sequence[File]) -> list[File]:
        """The CSV files that describe the text files, as this table does, and so hold no posts.

        Such a file has the key in its header, and its first row names one of the text files.
        """
        texts = [file for file in files if file.suffix.lower() == ".txt"]
        names = {name for file in texts for name in _spellings(_path_parts(file.name)[-1])}
        found = []
        for file in files if texts else ():
            if file.suffix.lower() in (".csv", ".tsv") and file.is_file():
                with TextIOWrapper(file.open("rb"), "utf-8-sig", "replace") as lines:
                    header, row = (_CELL.findall(lines.readline(_LINE)) for _ in range(2))
                is_naming = any(_path_parts(cell.strip())[-1] in names for cell in row)
                if is_naming and self.key in map(str.strip, header):
                    found.append(file)
        return found

    def join(self, shard: ColumnShard, name: str) -> ColumnShard:
        """Add the columns that the shard's layout takes from here. `name` is that of its file."""
        layout, rows = shard.layout, self._rows(shard, name)
        self._used[rows[rows >= 0]] = True
        # Each column ends in an empty cell, for the posts that have no row.
        chosen = number_array(rows % (len(self._keys) + 1))
        fields, columns = dict(layout.fields), dict(shard.columns)
        for field, column in layout.joined_fields.items():
            fields[field] = [f"{JOINED}{field} from {column}"]
            columns[fields[field][0]] = self._column(column, field, layout.date_order).take(chosen)
        carried = {name: column for name, column in layout.carried.items() if name != KEY}
        for carried_name, column in layout.joined_carried.items():
            carried[carried_name] = JOINED + column
            columns[JOINED + column] = self._column(column).take(chosen)
        return replace(
            shard, layout=replace(layout, fields=fields, carried=carried), columns=columns
        )

    def report(self, *, strict: bool) -> None:
        """Name the texts that had no row and the rows that had no text, once all are read."""
        name, missing = self._table.name, self._count_without_row
        if missing and not self._used.any():
            raise ScmError(
                f"No row of {name} fits the input. Its column {self.key!r} has "
                f"{listing(self._keys, 3)}, and the input has {listing([*self._without_row][:3])}. "
                "Name the column of file names or ids with --metadata-key."
            )
        if missing:
            problem = f"{name} has no row for {_first_of([*self._without_row.values()], missing)}."
            if strict:
                raise ScmError(f"{problem} Add the rows, or leave those texts out.")
            warn(f"{problem} They were read all the same, with no value in its columns.")
        unused = np.flatnonzero(~self._used).tolist()
        if unused:
            rows = ", ".join(
                f"{self._keys[row]!r} ({self._place(row)})" if self._files else self._place(row)
                for row in unused[:8]
            )
            more = f" and {len(unused) - 8:,} more" if len(unused) > 8 else ""
            warn(f"{name} has rows for which the input has no text: {rows}{more}.")
        self._compare_years()

    def _compare_years(self) -> None:
        """Some options read the column of years and others the dates, so the two must agree."""
        table, used = self._table, {name for name, _ in self._joined}
        by_name = {plain_name(name): position for position, name in enumerate(table.header)}
        dated = [table.header.index(name) for name, field in self._joined if field == "date"]
        dated += [by_name[name] for name in FIELDS["date"] if name in by_name]
        if not dated or "year" not in by_name:
            return
        names = [table.header[position] for position in (by_name["year"], dated[0])]
        if used.isdisjoint(names):
            return
        years, dates = table.columns[by_name["year"]], table.columns[dated[0]]
        order = "mdy" if order_shown_by(dates) == "mdy" else "dmy"  # Either gives the year.
        given = parse_years(string_array(years))[0].astype("M8[Y]")
        derived = parse_dates(string_array(dates), order)[0].astype("M8[Y]")
        rows = np.flatnonzero(((given < derived) | (given > derived)) & self._used)
        for row in rows[:1].tolist():
            more = f". In all, {len(rows):,} rows disagree" if len(rows) > 1 else ""
            warn(
                f"{table.name}, {self._place(row)}: {names[0]!r} is {years[row]}, but {names[1]!r} "
                f"is {dates[row]}{more}. Years and decades are taken from {names[0]!r} unless you "
                "give --date-column, and months and the filters on dates from the date."
            )

    def describe(self) -> dict[str, Any]:
        """What the record of the run says of the join.

        Users share it, and a key that is not a file's name may be a person's. So it gives lines.
        """
        unused = np.flatnonzero(~self._used).tolist()
        shown = self._keys.__getitem__ if self._files else self._place
        without_row = list(self._without_row.values())
        return {
            "file": self._table.name,
            "key": self.key,
            "rows": len(self._keys),
            "texts_without_row": {"total": self._count_without_row, "first": without_row},
            "rows_without_text": {
                "total": len(unused),
                "first": list(map(shown, unused[:_NAMED])),
            },
        }

    def _index(self, keys: list[str]) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, key in enumerate(keys):
            if not key:
                raise self._error(row, f"the row has no {self.key!r}", "Fill it in, or remove it")
            if is_rounded_id(key):
                raise self._error(row, f"the id {key} was rounded", "Export the column as text")
            if rows.setdefault(key, row) != row:
                raise self._error(row, f"{self._keys[row]!r} is also on {self._place(rows[key])}")
        return rows

    def _index_paths(self) -> dict[str, int]:
        """A folder that all the keys share is taken to be renamed, unless an input is in it."""
        paths = [_path_parts(whole_number(key)) for key in self._keys]
        levels = zip(*(parts[:-1] for parts in paths), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        for start in range(shared):
            rows = self._index(["/".join(parts[start:]) for parts in paths])
            if any(self._row_among(rows, str(file)) is not None for file in self._inputs):
                return rows
        return self._index(["/".join(parts[shared:]) for parts in paths])

    def _row_among(self, by_path: dict[str, int], file: str) -> int | None:
        *folders, name = _path_parts(str(self._working_folder / file))
        for depth in range(len(folders) + 1):
            keys = ["/".join([*folders[depth:], spelling]) for spelling in _spellings(name)]
            # `7` may be another file's row, so it counts only where `007` has none.
            for spelled in (keys[:3], keys[3:]):
                rows = sorted({by_path[key] for key in spelled if key in by_path})
                if len(rows) > 1:
                    raise self._error(rows[1], f"it names {name}, as {self._place(rows[0])} does")
                if rows:
                    return rows[0]
        return None

    def _rows(self, shard: ColumnShard, name: str) -> Array:
        """The metadata's row for each of the shard's records, or −1."""
        layout = shard.layout
        if layout.joined_by == "file":
            return np.full(len(shard.lines), self._claim(shard.file, name))
        if layout.joined_by == "id" and "id" not in layout.fields:
            raise ScmError(
                f"{shard.file} has no ids, nor a column {self.key!r}, by which to join "
                "the metadata. Name its column with --id-column."
            )
        column = shard.field("id") if layout.joined_by == "id" else None
        cells = (shard.columns[layout.carried[KEY]] if column is None else column).to_pylist()
        keys = [whole_number((cell or "").strip()) for cell in cells]
        rows = np.array([self._by_id.get(key, -1) for key in keys], np.int64)
        for i in np.flatnonzero(rows < 0).tolist():
            place = f"{name}, line {shard.lines[i]}"
            self._note_without_row(keys[i] or place, place)
        return rows

    def _claim(self, file: str, name: str) -> int:
        if self._last_file[0] != file:
            self._last_file = file, self.row_of_file(file)
            self._first_file = self._first_file if self._first_file[0] else self._last_file
            if self._last_file[1] is None:
                self._note_without_row(name, name)
        row = self._last_file[1]
        if row is None:
            return -1
        self._give(row, name)
        return row

    def _give(self, row: int, name: str) -> None:
        if self._files.setdefault(row, name) != name:
            problem = f"{self._keys[row]!r} fits both {self._files[row]} and {name}"
            raise self._error(row, problem, "Give each a row, with its folder and its extension")

    def _note_without_row(self, key: str, place: str, count: int = 1) -> None:
        self._count_without_row += count
        if len(self._without_row) < _NAMED:
            self._without_row.setdefault(key, place)

    def _column(self, name: str, field: str = "", order: str | None = None) -> Strings:
        """A column's cells, and one empty cell. Those of a date are checked, and put in ISO."""
        self._joined[name, field] = None
        if (name, field) not in self._columns:
            cells = self._table.columns[self._table.header.index(name)]
            column = string_array([unicodedata.normalize("NFC", cell) or None for cell in cells])
            if field == "date":
                column = self._dates(name, column, order)
            elif field == "year":
                self._check(name, column, parse_years(column)[1], lambda _: "Write it as 1961.")
            self._columns[name, field] = pa.concat_arrays([column, pa.nulls(1, pa.string())])
        return self._columns[name, field]

    def _dates(self, name: str, column: Strings, order: str | None) -> Strings:
        def cure(error: ValueError) -> str:
            if isinstance(error, DateOrderError):
                return f"That is because {error}"
            return "Write it as 1961-01-30. If the column holds years, name it `year`."

        shown = order or order_shown_by(column.to_pylist())
        dates, errors = parse_dates(column, None if shown == UNDECIDED else shown)
        self._check(name, column, errors, cure)
        for row in np.flatnonzero(dates > np.datetime64("now"))[:1].tolist():
            warn(
                f"{self._table.name}, {self._place(row)}: {column[row].as_py()!r} was read as a "
                f"date in the future, in {dates[row].astype('M8[Y]')}. Write years in four digits."
            )
        return date_labels(dates, "date")

    def _check(
        self,
        name: str,
        column: Strings,
        errors: dict[int, ValueError],
        cure: Callable[[ValueError], str],
    ) -> None:
        if errors:
            row = min(errors)
            problem = f"{column[row].as_py()[:60]!r} under {name!r} cannot be read"
            raise self._error(row, problem, cure(errors[row]).removesuffix("."))

    def _place(self, row: int) -> str:
        return f"line {self._table.lines[row]}"

    def _error(self, row: int, problem: str, cure: str = "Keep one row for each") -> ScmError:
        return ScmError(f"{self._table.name}, {self._place(row)}: {problem}. {cure}.")


def _key_position(
    table: WholeTable, files: Sequence[File], key: str | None, id_column: str | None
) -> int:
    def named(names: Sequence[str]) -> list[int]:
        found = (find_column(table.name, table.header, name) for name in names)
        return [position for position in found if position is not None]

    if key is not None:
        candidates, problem = named([key]), f"has no column {key!r} for --metadata-key."
    else:
        problem = "has no column of file names or ids. Name it with --metadata-key."
        ids = [id_column, *ID_KEYS] if id_column else ID_KEYS
        if all(_TABLE_NAME.search(file.name) for file in files):
            candidates = named(ids) or named(FILE_KEYS)
        else:
            candidates = named(FILE_KEYS)
        if not candidates:
            naming = _columns_that_name(table, files)
            preferred = [position for position in named(ids) if position in naming]
            candidates = preferred or (naming if len(naming) == 1 else named(ids))
    if not candidates:
        raise ScmError(f"{table.name} {problem} Its columns are {column_listing(table.header)}.")
    return candidates[0]


def _columns_that_name(table: WholeTable, files: Sequence[File]) -> list[int]:
    """The columns that name the most files, if any does. A column of row numbers is no name."""
    names = {spelling for file in files for spelling in _spellings(_path_parts(file.name)[-1])}
    counts = [
        len(names.intersection(_path_parts(whole_number(cell))[-1] for cell in cells))
        if not is_missing_name(header) and not header.startswith("Unnamed: ")
        else 0
        for header, cells in zip(table.header, table.columns, strict=True)
    ]
    return [position for position, count in enumerate(counts) if count == max(counts) > 0]


def _path_parts(path: str) -> list[str]:
    """macOS may keep an accent apart from its letter in a file's name."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path))
    return [part for part in parts if part not in ("", ".")] or [""]


def _spellings(name: str) -> Iterator[str]:
    """A file's name, and what a table may have for it: `007.txt.gz`, `007.txt`, `007` and `7`."""
    ending = _EXTENSION.search(name)
    assert ending is not None
    stem = name[: ending.start()]
    yield from (name, stem + (ending[1] or ""), stem)
    if stem.isdecimal():
        yield str(int(stem))


def _first_of(names: list[str], total: int) -> str:
    return listing(names[:8]) + (f", of {total:,} texts in all" if total > len(names[:8]) else "")
