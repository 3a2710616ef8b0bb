"""What a cell means: missing, yes or no, a number or an id. Each is defined here, once.

Every reader gives its cells as text, or as None, whatever type they had in the file.

What counts as missing depends on what the column holds, since `Nan` is a name and `none` a label:

| The column holds | Test | Spellings |
|---|---|---|
| Names, ids or texts | `is_missing_name` | `MISSING_NAME`, in the exact case that programs write |
| Labels | `is_missing_label` | `MISSING_LABEL`: those but `None`, in any case, and `.` and `{}` |
| Numbers, dates or flags | `is_missing` | `MISSING`: all of those, `None`, `NaT` and dashes |

A column that is only carried along or grouped by has no missing value but the empty cell: there
`NA` may be Namibia.
"""

import datetime
import json
import math
import re
from collections.abc import Iterable
from string import ascii_lowercase
from typing import Any

import numpy as np

Cells = list[str | None]

#: What R, pandas, databases, SPSS and spreadsheets write for a missing value.
MISSING_NAME = frozenset(
    ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "None", "#NULL!", "\\N"]
)
#: In lower case. Stata and SAS write `.` and `.a` to `.z`, Mechanical Turk writes `{}`, and
#: spreadsheets translate `#N/A`.
MISSING_LABEL = frozenset(
    [cell.lower() for cell in MISSING_NAME - {"None"}]
    + ["n.a.", "{}", ".", "#nv", "#n/d", "#n/b"]
    + [f".{letter}" for letter in ascii_lowercase]
)
#: In lower case.
MISSING = MISSING_LABEL | {"none", "nat", "-", "--", "–", "—"}

_YES_AND_NO = [
    ("1 1.0 1,0 true t yes y", "0 0.0 0,0 false f no n"),
    ("sí si sì verdadero vero sim verdadeiro", "falso não nao"),
    ("oui vrai", "non faux"),
    ("ja wahr waar", "nein falsch nee onwaar"),
]
#: In lower case: the words, and what spreadsheets write for true and false, in seven languages.
YES = frozenset(word for words, _ in _YES_AND_NO for word in words.split())
NO = frozenset(word for _, words in _YES_AND_NO for word in words.split())

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_ZERO_FRACTION = re.compile(r"(-?\d+)[.,]0+", re.ASCII)
_REDDIT_LINK = re.compile(r"t[13]_(\w+)")
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
# Bytes that are not UTF-8 become private-use characters: binary ids stay distinct, and a text
# gains no words.
_STRAY_BYTES = {0xDC00 + byte: 0xF700 + byte for byte in range(0x80, 0x100)}


def is_missing_name(cell: str) -> bool:
    """For a name, an id or a text, where `Nan`, `na` and `.` may be meant."""
    return cell.strip() in MISSING_NAME


def is_missing_label(cell: str) -> bool:
    """For a label, where `none` and `-` may be meant."""
    return cell.strip().lower() in MISSING_LABEL


def is_missing(cell: str) -> bool:
    """For a number, a date or a flag, where no spelling of a missing value can be meant."""
    return cell.strip().lower() in MISSING


def to_boolean(cell: str) -> bool | None:
    """True for a yes, False for a no, and None for anything else, a missing value included.

    This is for a cell that is known to hold a flag. Ask `is_yes_or_no` of other columns first.
    """
    word = cell.strip().lower()
    if word in YES:
        return True
    return False if word in NO else None


def is_yes_or_no(cells: Iterable[str]) -> bool:
    """Whether some cell says yes or no, and all others do too or are missing.

    A cell alone cannot tell: `F` is no beside `T`, but not beside `M`.
    """
    said = {to_boolean(cell) for cell in set(cells) if not is_missing(cell)}
    return bool(said) and None not in said


def to_number(cell: str) -> float | None:
    """A rating or a score, or None. A comma is a decimal comma, since none runs to thousands."""
    text = cell.replace(",", ".").replace("−", "-").replace("–", "-")
    return float(text) if _NUMBER.fullmatch(text) else None


def without_zero_fraction(cell: str) -> str:
    """`101` for `101.0`, which is how pandas writes a whole number in a column that has gaps."""
    found = _ZERO_FRACTION.fullmatch(cell)
    return found[1] if found else cell


def whole_number(cell: str) -> str:
    """`without_zero_fraction` for a column that may hold anything, where `1.000` may be 1000."""
    return without_zero_fraction(cell) if cell.endswith((".0", ".00", ",0", ",00")) else cell


def bare_id(cell: str) -> str:
    """An id in the form that a post and a link to it share. Empty if the cell holds none.

    Reddit starts a link with the kind of its target: `t1_` for a comment, `t3_` for a submission.
    """
    link = _REDDIT_LINK.fullmatch(cell)
    bare = link[1] if link else without_zero_fraction(cell)
    return "" if bare in MISSING_NAME else bare


def is_rounded_id(cell: str) -> bool:
    """Whether a spreadsheet has rounded a long id, as in `1.23457E+17`."""
    return bool(_ROUNDED_ID.fullmatch(cell))


def to_cells(values: list[Any]) -> Cells:
    """`to_cell` of each value, and quick if they are text already."""
    if set(map(type, values)) <= {str, type(None)}:
        return values
    return [to_cell(value) for value in values]


def to_cell(value: Any) -> str | None:
    """A value from JSON, a spreadsheet or a DataFrame, as text. NaN is None."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | np.float32):
        if math.isnan(value):
            return None
        # A float this large has lost digits, and `is_rounded_id` knows it by the exponent.
        if abs(float(value)) >= (2**53 if isinstance(value, float) else 2**24):
            return f"{value:.15e}"
        return str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape").translate(_STRAY_BYTES)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def without_surrogates(text: str) -> str:
    """Mend a text in which an emoji was cut in half, so that it can be written as UTF-8."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
