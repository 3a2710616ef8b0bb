"""Recognise a JSON file of posts, and cut it into shards.

Whatever its form, the file becomes blocks with a record on each line. `records` does that for
arrays and indented JSON, and this module for the one object in which pandas saves a table. The
first records give a `plan`, which says under which keys the fields lie. A worker then turns each
`shard` into columns: ordinary lines by the compiled `shortcut`, which finds their values with
`spans`, and the others with a real parser.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import msgspec

from scm_spacy.errors import ScmError
from scm_spacy.io.files import File
from scm_spacy.io.json.plan import NO_PLAN, first_plan, has_text_key
from scm_spacy.io.json.records import ASSIGNMENT, document_blocks, is_list_of, sample_records
from scm_spacy.io.json.shard import JsonShard
from scm_spacy.io.layout import Request
from scm_spacy.io.platforms import platform_of
from scm_spacy.io.platforms.base import Record, dig
from scm_spacy.io.platforms.twitter import as_page, includes_beside
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.base import BATCH_ROWS, plain_name
from scm_spacy.io.tally import Tally
from scm_spacy.io.text import HEAD_BYTES, SHARD_BYTES, Block, blocks

_LINES_SUFFIXES = (".jsonl", ".ndjson")
_FEW_LINES = 10
_FIRST_KEY = re.compile(rb'\s*(?:\[\s*)*\{\s*"[^"\n]*"\s*:')


def is_json(text: Stream) -> bool:
    """Whether a text is JSON, by its name or by its start."""
    head = text.peek(HEAD_BYTES)
    assignment = ASSIGNMENT.match(head)
    return (
        text.suffix in (".json", ".js", *_LINES_SUFFIXES)
        or bool(_FIRST_KEY.match(head, assignment.end() if assignment else 0))
        or _is_json_lines(head)
    )


def json_shards(text: Stream, request: Request, path: File | None) -> Iterator[JsonShard]:
    """The shards of a JSON text, which may have a `path`. A key that never comes stops it."""
    plan = NO_PLAN
    for block in _with_includes(path, _frame_or_records(text, request)):
        is_first = plan is NO_PLAN
        if is_first:
            plan = first_plan(text.name, block.data, request)
        shard = JsonShard(text.name, plan.layout, plan, block)
        # Workers learn the keys of later shards, unless a requested key has yet to come.
        if is_first or plan.missing:
            shard = shard.with_own_keys()
            plan = shard.plan
        if plan.missing and is_first and text.peek(1):
            notice = "%s Reading on, in case a later record has it."
            logging.getLogger("scm_spacy").info(notice, plan.missing)
        yield shard
    if plan.missing:
        raise ScmError(plan.missing)


def _frame_or_records(text: Stream, request: Request) -> Iterator[Block]:
    """If the file is one object that holds a table, its rows, which are numbered as lines."""
    # An array or a file of JSON lines holds records, even if it has only one.
    is_object = text.peek(HEAD_BYTES).lstrip().startswith(b"{")
    found = _record_blocks(text)
    first = list(islice(found, 1))
    if is_object and first and first[0].count < _FEW_LINES and text.suffix not in _LINES_SUFFIXES:
        first += islice(found, 2)
        lines = b"".join(block.data for block in first).strip()
        is_whole = len(first) < 3 and not any(block.tally.rejects for block in first)
        records = sample_records(lines + b"\n") if is_whole and b"\n" not in lines else []
        rows = _frame_rows(records[0], request) if len(records) == 1 else None
        if rows:
            for start in range(0, len(rows), BATCH_ROWS):
                batch = rows[start : start + BATCH_ROWS]
                data = msgspec.json.Encoder().encode_lines(batch)
                yield Block(start + 1, len(batch), data, Tally())
            return
    yield from chain(first, found)


def _with_includes(path: File | None, found: Iterator[Block]) -> Iterator[Block]:
    """Give the tweets that academictwitteR saved what they refer to, from the file beside them."""
    includes = path and includes_beside(path)
    for block in found:
        if includes:
            pages = (as_page(line, includes) + b"\n" for line in block.data.split(b"\n")[:-1])
            block = replace(block, data=b"".join(pages), usual_size=0)
        yield block


def _record_blocks(text: Stream) -> Iterator[Block]:
    if _is_document(text):
        return document_blocks(text)
    # Most of a platform's full record is passed over, so it takes more bytes to be worth a shard.
    wide = text.peek(HEAD_BYTES).count(b"\n") < HEAD_BYTES / 1000
    return blocks(text, 2 * SHARD_BYTES if wide else SHARD_BYTES)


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
    if not (lines and lines[0].lstrip().startswith(b"{")) or sample_records(lines[0] + b"\n"):
        return False
    # On a single line, objects may be written one after another.
    return b'}{"' in head if len(lines) == 1 else not _is_json_lines(head)


def _frame_rows(whole: Record, request: Request) -> list[Record] | None:
    """The rows, by each `orient` of `to_json` and `to_dict`. None if the object is no table."""
    if isinstance(dig(whole, "schema", "fields"), list) and is_list_of(whole.get("data"), dict):
        return list(whole["data"])
    if is_list_of(whole.get("columns"), str | int) and is_list_of(whole.get("data"), list):
        header = list(map(str, whole["columns"]))
        if len(set(header)) < len(header) or {len(row) for row in whole["data"]} != {len(header)}:
            return None
        rows = [dict(zip(header, row, strict=True)) for row in whole["data"]]
        index = whole.get("index")
        if isinstance(index, list) and len(index) == len(rows):
            return _with_index(index, rows)
        return rows
    values = list(whole.values())
    if is_list_of(values, list):
        return _rows_from_lists(whole, request)
    is_numbered = all(key.isdecimal() for key in whole)
    if is_numbered and is_list_of(values, str | None):  # A Series.
        return _with_index(list(whole), [{"text": text} for text in values])
    if not is_list_of(values, dict) or platform_of(whole) or has_text_key([whole], request):
        return None
    # An object of objects is a table by columns or by rows, as the place of the text shows.
    if has_text_key(values, request):
        return _with_index(list(whole), values)
    index = list(dict.fromkeys(row for column in values for row in column))
    # Objects with few keys in common would make a table far larger than the file.
    is_grid = 2 * sum(map(len, values)) > len(index) * len(values)
    named = any(plain_name(key) in request.text_names for key in whole)
    if is_grid and (all(map(str.isdecimal, index)) or (named and len(whole) > 1)):
        return _with_index(index, [{key: whole[key].get(row) for key in whole} for row in index])
    return _with_index(list(whole), values) if is_numbered else None


def _rows_from_lists(whole: Record, request: Request) -> list[Record] | None:
    named = any(plain_name(key) in request.text_names for key in whole)
    # A list of objects is the posts themselves, unless it is one column beside the text's.
    objects = [is_list_of(column, dict) for column in whole.values()]
    if len(set(map(len, whole.values()))) > 1 or all(objects) or (any(objects) and not named):
        return None
    return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]


def _with_index(index: list[Any], rows: list[Record]) -> list[Record]:
    return [{"index": label} | row for label, row in zip(index, rows, strict=True)]
