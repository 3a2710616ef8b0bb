"""Recognise a JSON file of posts, and cut it into shards.

Read the JSON in which pandas saves a whole table as one object.
"""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from scm_spacy.errors import ScmError
from scm_spacy.io.json.plan import UNKNOWN, first_plan, has_text_key
from scm_spacy.io.json.records import ASSIGNMENT, document_blocks, sample_records
from scm_spacy.io.json.shard import JsonShard
from scm_spacy.io.layout import Request
from scm_spacy.io.platforms import platform_of
from scm_spacy.io.platforms.base import Record, dig
from scm_spacy.io.platforms.twitter import as_page, includes_beside
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tables.base import BATCH_ROWS, plain_name
from scm_spacy.io.tally import Tally
from scm_spacy.io.text import HEAD_BYTES, blocks

#: The numbers of some lines, their count, their bytes, and what was rejected among them.
Part = tuple[list[int] | int, int, bytes, Tally]

_LINES = (".jsonl", ".ndjson")
_FEW_LINES = 10
_START = re.compile(rb'\s*(?:\[\s*)*\{\s*"[^"\n]*"\s*:')


def is_json(text: Stream) -> bool:
    head = text.peek(HEAD_BYTES)
    assignment = ASSIGNMENT.match(head)
    return (
        text.suffix in (".json", ".js", *_LINES)
        or bool(_START.match(head, assignment.end() if assignment else 0))
        or _is_json_lines(head)
    )


def _is_json_lines(head: bytes) -> bool:
    lines = [line.rstrip() for line in head.split(b"\n")[:50] if line.strip()]
    # Printed Python dicts are not JSON, but they must fail as such and not be scored as text.
    whole = sum(line.startswith((b'{"', b'{ "', b"{'")) and line.endswith(b"}") for line in lines)
    return whole > 0 and whole >= (len(lines) - 1) / 2


def _is_document(text: Stream) -> bool:
    """Whether records span lines, or stand in an array. If in doubt, lines lose the least."""
    head = text.peek(HEAD_BYTES)
    lines = [line for line in head.split(b"\n") if line.strip()]
    if ASSIGNMENT.match(head) or re.match(rb"\s*\[\s*[\[\]{]|\s*\{\s*\n", head):
        return True
    opens = (
        bool(lines) and lines[0].lstrip().startswith(b"{") and not sample_records(lines[0] + b"\n")
    )
    if len(lines) == 1:  # Objects written one after another, with no line feeds.
        return opens and b'}{"' in head
    return opens and not _is_json_lines(head)


def json_shards(text: Stream, request: Request) -> Iterator[JsonShard]:
    plan = UNKNOWN
    for lines, count, data, tally in _with_includes(text, _as_rows(text, request)):
        is_first = plan is UNKNOWN
        if is_first:
            plan = first_plan(text.name, data, request)
        shard = JsonShard(text.name, plan.layout, plan, lines, count, data, tally)
        # Workers learn the keys of later shards, unless the run stands or falls by one.
        if is_first or plan.missing:
            shard = shard.with_own_keys()
            plan = shard.plan
        if plan.missing and is_first and text.peek(1):
            notice = "%s Reading on, in case a later record has it."
            logging.getLogger("scm_spacy").info(notice, plan.missing)
        yield shard
    if plan.missing:
        raise ScmError(plan.missing)


def _as_rows(text: Stream, request: Request) -> Iterator[Part]:
    """If the file is one object that holds a table, its rows, which are numbered as lines."""
    # An array or a file of JSON lines holds records, even if it has only one.
    is_object = text.peek(HEAD_BYTES).lstrip().startswith(b"{")
    parts = _parts(text)
    first = list(islice(parts, 1))
    if is_object and first and first[0][1] < _FEW_LINES and text.suffix not in _LINES:
        first += islice(parts, 2)
        lines = b"".join(part[2] for part in first).strip()
        is_whole = len(first) < 3 and not any(part[3].rejects for part in first)
        records = sample_records(lines + b"\n") if is_whole and b"\n" not in lines else []
        if len(records) == 1 and (rows := frame_rows(records[0], request)):
            for start in range(0, len(rows), BATCH_ROWS):
                batch = rows[start : start + BATCH_ROWS]
                yield start + 1, len(batch), msgspec.json.Encoder().encode_lines(batch), Tally()
            return
    yield from chain(first, parts)


def _with_includes(text: Stream, parts: Iterator[Part]) -> Iterator[Part]:
    includes = includes_beside(Path(text.name))
    for lines, count, data, tally in parts:
        pages = (
            (as_page(line, includes) + b"\n" for line in data.split(b"\n")[:-1]) if includes else ()
        )
        yield lines, count, b"".join(pages) or data, tally


def _parts(text: Stream) -> Iterator[Part]:
    if _is_document(text):
        return ((lines, len(lines), data, tally) for lines, data, tally in document_blocks(text))
    # Full records are mostly passed over, so it takes more of them to be worth a shard.
    wide = text.peek(HEAD_BYTES).count(b"\n") < HEAD_BYTES / 1000
    found = blocks(text, (8 if wide else 2) * BLOCK_BYTES)
    return ((block.line, block.count, block.data, block.tally) for block in found)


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
