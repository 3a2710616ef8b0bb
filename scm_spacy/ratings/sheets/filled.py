"""Read the sheets that raters filled in, or a researcher's own table of ids, targets and ratings.

No rating is guessed at or dropped, since each stands for many passages. A fault stops the run, and
the message names its line.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, is_missing_name, to_boolean, whole_number
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.tables.base import column_listing, find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import TablesInput, open_tables
from scm_spacy.lexicon.dimensions import SEVEN_POINT, Scale
from scm_spacy.ratings.answers import rating_in, tidy
from scm_spacy.ratings.sheets.blank import KEY, OWN_COLUMNS, SAMPLED_BY, SCALES, Key

_RATERS = [f"{x}{y}" for x in ("rater", "annotator", "coder", "worker") for y in ("", "id", "name")]
#: What follows the name in the column of one of several raters, as in `warmth_2`.
_OF_A_RATER = r"(?:(?:r|rater|coder|annotator)?\d{1,2}|(?:rater|coder|annotator)[a-z])"
_FEWEST_TO_DOUBT = 30


@dataclass(frozen=True)
class FilledSheets:
    #: A row for each line that has a rating: its `file` and `line`, and its `id`, `target`, `text`,
    #: `row`, `passage`, `key` and `sampled_by`. What a table does not have is empty, 0 or None.
    entries: pd.DataFrame
    #: A row for each rating: its `entry`, its `dimension`, its `value` as it was written, and its
    #: `rater`, who is the file unless `named`.
    ratings: pd.DataFrame
    #: For the record: each file's name, its rated and its empty rows, and its columns of ratings.
    files: list[dict[str, Any]]

    @property
    def sampled_by(self) -> tuple[str, ...]:
        """The columns in whose cells any of the samples was drawn."""
        return tuple(dict.fromkeys(name for names in self.entries[SAMPLED_BY] for name in names))

    @property
    def design_known(self) -> bool:
        """Whether every row tells how it was drawn."""
        return all(map(any, zip(self.entries[KEY], self.entries[SAMPLED_BY], strict=True)))


def read_sheets(
    inputs: TablesInput, scales: Mapping[str, Scale | None], id_column: str | None = None
) -> FilledSheets:
    """`scales` has each name that may be rated, with its scale if it has one."""
    ids = [plain_name(id_column or "id"), "id", *FIELDS["id"]]
    entries: list[dict[str, Any]] = []
    ratings: list[tuple[int, str, str, bool, float]] = []
    files: list[dict[str, Any]] = []
    for table in open_tables(inputs, {"target", KEY, *ids, *map(plain_name, scales)}):
        if any(table.name == file["file"] for file in files):
            raise ScmError(f"--ratings has {table.name} twice. Give each rater's sheet once.")
        columns = _rating_columns(table, scales)
        values = np.array([_values(table, n, scales[name]) for n, (name, _) in columns.items()])
        _check_means(table, columns, values)
        rows = np.flatnonzero(~np.isnan(values).all(axis=0)).tolist()
        own, raters = _entries(table, rows, ids), _column(table, _RATERS)
        for entry, row in enumerate(rows, len(entries)):
            for (name, suffix), value in zip(columns.values(), values[:, row], strict=True):
                rater = f"{tidy(raters[row]).casefold() or table.name} {suffix}".strip()
                if not np.isnan(value):
                    ratings.append((entry, name, rater, bool(raters[row] or suffix), value))
        entries += own
        read = [table.header[n] for n in np.array(list(columns))[np.isfinite(values).any(axis=1)]]
        empty = len(table.lines) - len(rows)
        files.append({"file": table.name, "rated": len(rows), "empty": empty, "columns": read})
    if not ratings:
        names = listing(file["file"] for file in files) or "--ratings"
        raise ScmError(f"There is no rating in {names}. Give the sheets that were filled in.")
    for file in files:
        if not file["rated"]:
            warn(f"{file['file']} has no rating in it.")
    header = ["entry", "dimension", "rater", "named", "value"]
    return FilledSheets(pd.DataFrame(entries), pd.DataFrame(ratings, columns=header), files)


def _rating_columns(
    table: WholeTable, scales: Mapping[str, Scale | None]
) -> dict[int, tuple[str, str]]:
    """By its position, what each column rates, and what tells its rater from others."""
    names = {plain_name(name) or name: name for name in scales if name not in OWN_COLUMNS}
    digits = {start: re.findall(r"\d+", name) for start, name in names.items()}
    found: dict[int, tuple[str, str]] = {}
    for position, column in enumerate(table.header):
        plain = plain_name(column) or column
        if plain in names:
            find_column(table.name, table.header, column)
            found[position] = column if column in scales else names[plain], ""
            continue
        for start, name in names.items():
            # `q1_2` is a second rater of `q1`, but `q12` is another question.
            is_glued = re.findall(r"\d+", column)[: len(digits[start])] != digits[start]
            if re.fullmatch(re.escape(start) + _OF_A_RATER, plain) and not is_glued:
                found[position] = name, plain.removeprefix(start)
    for name, _ in found.values():
        if f"{name}_numerator" in table.header:
            raise ScmError(
                f"{table.name} has {name}_numerator, so its {name} is a study's own score and no "
                "rating. Remove the columns of scores, or draw a sheet with scm sample."
            )
    hint = f"This study can correct {listing(scales, 20)}, and more with --detect or --mean."
    if not found:
        raise ScmError(
            f"{table.name} has no column of ratings among {column_listing(table.header)}. {hint}"
        )
    known = [*names, *SCALES]
    for position, column in enumerate(table.header):
        plain, cells = plain_name(column), set(table.columns[position])
        alike = get_close_matches(plain, known, 1, 0.8) or any(x in plain for x in known if x[3:])
        if position not in found and alike and any(_number(x, None) is not None for x in cells):
            warn(f"{table.name}: the column {column!r} was not read. {hint}")
    return found


def _check_means(table: WholeTable, columns: Mapping[int, tuple[str, str]], values: Array) -> None:
    """The raters' mean or consensus would count as one more rater, who agrees with them."""
    filled = [x for x, own in zip(columns.values(), values, strict=True) if np.isfinite(own).any()]
    for name in (name for name, suffix in filled if not suffix):
        suffixes = [suffix for other, suffix in filled if other == name and suffix]
        if len(suffixes) > 1 and any(re.fullmatch(r"[a-z]*(0?1|a)", x) for x in suffixes):
            raise ScmError(
                f"{table.name} has {name} beside a column of it for each rater. If it is their "
                "mean or their consensus, give either it or theirs. If it is a further rater's, "
                f"name it as in {name}_{len(suffixes) + 1}."
            )


def _number(cell: str, scale: Scale | None) -> float | None:
    answer = to_boolean(cell) if scale is None or (scale.low, scale.high) == (0, 1) else None
    return rating_in(cell) if answer is None else float(answer)


def _values(table: WholeTable, position: int, scale: Scale | None) -> list[float]:
    """A column's ratings, with NaN where there is none."""
    name, cells = table.header[position], table.columns[position]
    numbers = {x: np.nan if is_missing(x) else _number(x, scale) for x in dict.fromkeys(cells)}
    for cell, number in numbers.items():
        fault = "is not a rating. Correct it, or leave the cell empty."
        if number is not None:
            if scale is None or not (number < scale.low or number > scale.high):
                continue
            fault = (
                f"is off the scale of {scale}. Correct it, or if the raters had another scale, "
                "give it as in --rating-scale warmth=1:7."
            )
        line = table.lines[cells.index(cell)]
        raise ScmError(f"{table.name}, line {line}: {cell[:40]!r} under {name!r} {fault}")
    values = [float(numbers[cell] or 0) for cell in cells]
    _check_habits(f"{table.name}: {name!r}", np.array(values), scale)
    return values


def _check_habits(column: str, values: Array, scale: Scale | None) -> None:
    """Raters may leave a cell empty for no or for 0, and researchers may rescale first."""
    given = values[~np.isnan(values)]
    has_gaps = 0 < len(given) < len(values)
    if has_gaps and (given == 1).all() and (scale is None or (scale.low, scale.high) == (0, 1)):
        raise ScmError(
            f"{column} has only yes and empty cells. An empty cell is no rating, so write 0 or no "
            "where that was meant. If all the rated rows really are yes, delete the others."
        )
    if scale != SEVEN_POINT or len(given) < _FEWEST_TO_DOUBT:
        return
    if has_gaps and given.all() and not (given % 1).any():
        warn(f"{column} has empty cells and no 0. An empty cell is no rating: write 0 if meant.")
    if np.abs(given).max() <= 1 and (given % 1).any():
        warn(
            f"{column} lies within −1 to 1, but was read on the scale of {scale}. If it is on the "
            "smaller one, say so as in --rating-scale warmth=-1:1."
        )


def _column(table: WholeTable, names: Sequence[str]) -> list[str]:
    """The cells under the first of some plain names, or empty ones."""
    positions = (find_column(table.name, table.header, name) for name in names)
    position = next((x for x in positions if x is not None), None)
    if position is None:
        return [""] * len(table.lines)
    # An apostrophe kept a spreadsheet from running the cell as a formula.
    return [re.sub(r"^'(?=[-=+@]|\d+$)", "", cell) for cell in table.columns[position]]


def _entries(table: WholeTable, rows: list[int], ids: Sequence[str]) -> list[dict[str, Any]]:
    columns = {name: _column(table, [name]) for name in ("target", "text", "row", "passage", KEY)}
    columns |= {"id": _column(table, ids), SAMPLED_BY: _column(table, [SAMPLED_BY])}
    is_drawn = any(map(Key.parse, columns[KEY]))
    entries = []
    for row in rows:
        entry: dict[str, Any] = {name: cells[row] for name, cells in columns.items()}
        entry |= {"file": table.name, "line": table.lines[row], KEY: Key.parse(entry[KEY])}
        entry[SAMPLED_BY] = tuple(filter(None, map(str.strip, entry[SAMPLED_BY].split(";"))))
        place = f"{table.name}, line {entry['line']}"
        if is_drawn and not entry[KEY]:
            raise ScmError(
                f"{place}: the row has no key, as the drawn rows have. Restore it, or if the row "
                "was added by hand, remove it: only a random sample can correct a score."
            )
        for name in ("row", "passage"):
            # Beside ids, `row` may be anyone's numbering, and `passage` may be the text.
            number = whole_number(entry[name])
            entry[name] = int(number) if re.fullmatch("[0-9]{1,18}", number) else 0
        if is_missing_name(entry["id"]):
            entry["id"] = ""
            if not (entry[KEY] or entry["row"]):
                raise ScmError(
                    f"{place}: the row has no id. Give each rated post's id in a column named id, "
                    "or where posts have none, its row number from 1."
                )
        entries.append(entry)
    return entries
