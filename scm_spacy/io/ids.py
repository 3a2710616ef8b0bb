"""Ids, and what platforms, pandas and spreadsheets do to them."""

import re

from scm_spacy.io.cells import MISSING_NAME

# Reddit marks a link with the kind of its target, and pandas writes 12.0 in a column with gaps.
_DRESSED = re.compile(r"t[13]_(\w+)|(-?\d+)\.0+")
_WHOLE = re.compile(r"(-?\d+)(?:\.00?|,0)", re.ASCII)
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")


def bare_id(cell: str) -> str:
    """The same for a post and for a link to it. Empty if the cell holds none."""
    bare = (found[1] or found[2]) if (found := _DRESSED.fullmatch(cell)) else cell
    return "" if bare in MISSING_NAME else bare


def whole_number(cell: str) -> str:
    """`101` for `101.0` or `101,0`, as a column with gaps is written. Any other cell as it is."""
    return found[1] if cell.endswith("0") and (found := _WHOLE.fullmatch(cell)) else cell


def is_rounded_id(cell: str) -> bool:
    """A spreadsheet writes a long id as `1.23457E+17`."""
    return bool(_ROUNDED.fullmatch(cell))
