"""Read the JSON in which pandas saves a whole table as one object."""

from typing import Any

from scm_spacy.io.columns import plain_name
from scm_spacy.io.json_layout import has_text_key
from scm_spacy.io.layout import Request
from scm_spacy.io.platforms import platform_of
from scm_spacy.io.platforms.base import Record, dig


def frame_rows(whole: Record, request: Request) -> list[Record] | None:
    """The rows, by each `orient` of `to_json` and `to_dict`. None if the object is no table."""
    if isinstance(dig(whole, "schema", "fields"), list) and _all(whole.get("data"), dict):
        return list(whole["data"])
    if _all(whole.get("columns"), str | int) and _all(whole.get("data"), list):
        header = list(map(str, whole["columns"]))
        if len(set(header)) < len(header) or {len(row) for row in whole["data"]} != {len(header)}:
            return None
        rows = [dict(zip(header, row, strict=True)) for row in whole["data"]]
        index = whole.get("index")
        is_indexed = isinstance(index, list) and len(index) == len(rows)
        return _indexed(whole["index"], rows) if is_indexed else rows
    values = list(whole.values())
    if _all(values, list):
        return _from_lists(whole, request)
    is_numbered = all(key.isdecimal() for key in whole)
    if is_numbered and _all(values, str | None):  # A Series.
        return _indexed(list(whole), [{"text": text} for text in values])
    if not _all(values, dict) or platform_of(whole) or has_text_key([whole], request):
        return None
    # An object of objects is a table by columns or by rows, as the place of the text shows.
    if has_text_key(values, request):
        return _indexed(list(whole), values)
    index = list(dict.fromkeys(row for column in values for row in column))
    # Objects with few keys in common would make a table far larger than the file.
    is_grid = 2 * sum(map(len, values)) > len(index) * len(values)
    named = any(plain_name(key) in request.text_names for key in whole)
    if is_grid and (all(map(str.isdecimal, index)) or (named and len(whole) > 1)):
        return _indexed(index, [{key: whole[key].get(row) for key in whole} for row in index])
    return _indexed(list(whole), values) if is_numbered else None


def _from_lists(whole: Record, request: Request) -> list[Record] | None:
    named = any(plain_name(key) in request.text_names for key in whole)
    # A list of objects is the posts themselves, unless it is one column beside the text's.
    objects = [_all(column, dict) for column in whole.values()]
    if len(set(map(len, whole.values()))) > 1 or all(objects) or (any(objects) and not named):
        return None
    return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]


def _indexed(index: list[Any], rows: list[Record]) -> list[Record]:
    return [{"index": label} | row for label, row in zip(index, rows, strict=True)]


def _all(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)
