"""Read ratings as people type them."""

import math
import re

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.cells import is_missing
from scm_spacy.io.tables import WholeTable

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)


def to_number(cell: str) -> float | None:
    """A comma is a decimal comma, since no rating runs to thousands."""
    text = cell.replace(",", ".").replace("−", "-").replace("–", "-")
    return float(text) if _NUMBER.fullmatch(text) else None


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
