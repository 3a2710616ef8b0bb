"""Parse JSON records with care."""

import json
from typing import Any

import msgspec

from scm_spacy.io.columns import without_surrogates
from scm_spacy.io.decoding import DAMAGED, is_damaged, split_lines
from scm_spacy.io.platforms.base import Platform, Post, Record
from scm_spacy.io.tally import MAX_NESTING

#: What the fast parser raises for a record that it does not accept.
NOT_ACCEPTED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
TOO_DEEP = f"the record is nested over {MAX_NESTING} levels deep. Remove it."


class BadRecord(Exception):
    """Its arguments are a reason and a message."""


def parse_line(line: str) -> list[Record]:
    """The object on a line, or the objects in an array on it.

    This accepts what Python writes but JSON forbids: NaN, and half of an emoji.
    """
    if is_damaged(line):
        raise BadRecord("bad_encoding", DAMAGED)
    try:
        try:
            value = msgspec.json.decode(line)
        except msgspec.DecodeError:
            value = json.loads(line.lstrip("\ufeff"), strict=False, parse_constant=lambda _: None)
            value = json.loads(without_surrogates(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise BadRecord("too_deep", TOO_DEEP) from None
    except ValueError as error:
        cause = f"{error.msg}, column {error.pos + 1}" if hasattr(error, "pos") else error  # type: ignore[attr-defined]
        message = f"the line is not valid JSON ({cause}). Mend or remove it."
        raise BadRecord("bad_json", message) from None
    if line.count("[") + line.count("{") > MAX_NESTING and _is_too_deep(value):
        raise BadRecord("too_deep", TOO_DEEP)
    records = value if isinstance(value, list) else [value]
    if not records or not all(isinstance(record, dict) for record in records):
        message = (
            'the record is not a JSON object. Write each post as {"text": "..."}, as pandas does '
            'with to_json(orient="records").'
        )
        raise BadRecord("wrong_shape", message)
    return records


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        inner = (v for item in level for v in (item.values() if isinstance(item, dict) else item))
        level = [item for item in inner if isinstance(item, dict | list)]
    return bool(level)


def checked_posts(platform: Platform, record: Record) -> list[Post]:
    if _misfit(platform, record):
        record = _without_empties(record) or {}
        if error := _misfit(platform, record):
            message = (
                f"the record is not as {platform.name} writes it ({error}). Mend or remove it."
            )
            raise BadRecord("wrong_shape", message)
    if (posts := platform.posts(record or {})) is None:
        message = f"the record is no post or notice from {platform.name}, unlike the others."
        raise BadRecord("wrong_shape", message)
    return posts


def _misfit(platform: Platform, record: Record) -> str:
    """The place and type of a value that the platform would not write. It quotes no value."""
    try:
        msgspec.convert(record, platform.schema)
    except msgspec.ValidationError as error:
        return str(error)
    return ""


def _without_empties(value: Any) -> Any:
    """R and PHP write `{}` or `[]` for anything that is absent, whatever its type."""
    if isinstance(value, dict):
        return {key: _without_empties(inner) for key, inner in value.items()} or None
    if isinstance(value, list):
        return list(map(_without_empties, value)) or None
    return value


def sample_records(data: bytes) -> list[Record]:
    """The readable records in a block of lines."""
    records = []
    for line in split_lines(data):
        try:
            records += parse_line(line) if line.strip() else []
        except BadRecord:
            continue
    return records
