"""Match column names as people write them, and turn cell values into text."""

import datetime
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from scm_spacy.errors import ScmError, listing

Cells = list[str | None]
# Bytes that are not UTF-8 become private-use characters: binary ids stay distinct, and a text
# gains no words.
_STRAY_BYTES = {0xDC00 + byte: 0xF700 + byte for byte in range(0x80, 0x100)}


def plain_name(name: str) -> str:
    """A column name without case, spaces or punctuation: `Tweet ID` is `tweetid`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(file: str, header: Sequence[str], name: str) -> int | None:
    """The position of the column `name`, by its exact name or else by its plain one."""
    found = [i for i, column in enumerate(header) if column == name]
    if not found and (plain := plain_name(name)):
        found = [i for i, column in enumerate(header) if plain_name(column) == plain]
    if len(found) > 1:
        twins = listing(header[i] for i in found)
        raise ScmError(f"{file} has several columns named {name!r}: {twins}. Rename all but one.")
    return found[0] if found else None


def column_listing(header: Sequence[str]) -> str:
    """The names for a message. What reads like a post is shortened, in case it is one."""
    return listing((f"{name[:20]}…" if len(name.split()) > 5 else name for name in header), 30)


def to_cells(values: list[Any]) -> Cells:
    """Values from JSON, a spreadsheet or a DataFrame, as text or None."""
    if set(map(type, values)) <= {str, type(None)}:
        return values
    return [to_cell(value) for value in values]


def to_cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | np.float32):
        if value != value:
            return None
        # Past this a float has lost digits, and its exponent says so.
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
    """Mend text in which an emoji was cut in half, so that it can be written as UTF-8."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
