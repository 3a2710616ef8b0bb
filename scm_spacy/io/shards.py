"""Recognise any file of posts by its content, and cut it into shards."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.arrow import string_array
from scm_spacy.io.dates import order_shown_by
from scm_spacy.io.decoding import split_lines, without_damaged
from scm_spacy.io.delimited import Dialect, open_delimited, sniff
from scm_spacy.io.first_row import check_is_header, with_only_column, without_questions
from scm_spacy.io.json_files import is_json, json_shards
from scm_spacy.io.json_shard import JsonShard
from scm_spacy.io.layout import Request, find_layout
from scm_spacy.io.lines import as_text, blocks
from scm_spacy.io.posts import ColumnShard
from scm_spacy.io.stream import Stream
from scm_spacy.io.table import Rows, Table
from scm_spacy.io.tables import open_binary_table

#: About a megabyte of one file, as plain data that any worker can `read` into posts.
Shard = ColumnShard | JsonShard

_DATE_LOOKAHEAD_SHARDS = 32


def file_shards(stream: Stream, request: Request) -> Iterator[Shard]:
    names = request.text_names
    if table := open_binary_table(stream, names, header=request.header):
        yield from table_shards(table, request)
        return
    text = as_text(stream, request.encoding, has_option=True)
    if not text.peek(1):
        warn(f"{stream.name} is empty.")
    elif is_json(text):
        yield from _with_date_order(json_shards(text, request))
    else:
        dialect = sniff(text, names, header=request.header)
        claimed = text.suffix in (".csv", ".tsv", ".tab", ".psv") or "text" in request.chosen
        if claimed or _has_header(dialect, text.suffix):
            yield from table_shards(open_delimited(text, dialect), request)
        else:
            if _has_columns(dialect):
                warn(
                    f"{stream.name} was read as a post on each line, but seems to have columns. "
                    "If it is a table, name the text with --text-column"
                    + (
                        ", and give --no-header if it has none."
                        if request.has_header_option
                        else "."
                    )
                )
            yield from table_shards(_plain_text(text), request)
    stream.cut_short |= text.cut_short


def _has_header(dialect: Dialect, suffix: str) -> bool:
    """Whether a file that is not named as a table is one all the same."""
    if len(dialect.header) > 1:
        return dialect.named and dialect.fit >= 0.5
    return dialect.named and dialect.lines[0] == 1 and suffix != ".txt"


def _has_columns(dialect: Dialect) -> bool:
    names = dialect.headed and all(re.fullmatch(r"[\w.]*", cell) for cell in dialect.header)
    regular = len(dialect.header) > 1 and dialect.fit == 1
    return regular and (dialect.separator == "\t" or (names and dialect.sampled > 1))


def table_shards(table: Table, request: Request) -> Iterator[Shard]:
    if request.header and table.header_line:
        check_is_header(table.name, table.header, request)
    elif not request.header and "text" not in request.chosen and table.header[0] == "1":
        request = with_only_column(table.name, table.header, request)
    layout = replace(find_layout(table.name, table.header, request), separator=table.separator)
    for name in layout.fields["text"]:
        if name in table.nested:
            raise ScmError(
                f"{table.name}: the column {name!r} holds lists or objects, not text. Join each "
                "into one string, or name another column with --text-column."
            )
    names = layout.columns
    return _with_date_order(
        ColumnShard(
            table.name,
            layout,
            np.array(rows.lines, int),
            dict(zip(names, rows.columns, strict=True)),
            rows.tally,
        )
        for rows in without_questions(table.read([table.header.index(name) for name in names]))
    )


def _plain_text(text: Stream) -> Table:
    """A post on each line. An empty line is an empty post, so that ids are line numbers."""

    def read(_: object) -> Iterator[Rows]:
        for block in blocks(text):
            lines = split_lines(block.data.replace(b"\r\n", b"\n"))
            numbered = without_damaged(text.name, enumerate(lines, block.line), block.tally)
            yield Rows(list(numbered), [string_array(list(numbered.values()))], block.tally)

    return Table(text.name, ["text"], 0, read)


def _with_date_order(shards: Iterator[Shard]) -> Iterator[Shard]:
    """Read ahead until a date such as 24/02/2015 shows how to read 01/02/2015."""
    held: list[Shard] = []
    order = None
    for shard in shards:
        held.append(shard)
        if "date" not in shard.layout.fields or shard.layout.date_order:
            break
        dates = shard.to_columns().field("date").to_pylist()
        order = order_shown_by(dates) if any(dates) else "?"
        if order != "?" or len(held) == _DATE_LOOKAHEAD_SHARDS:
            break
    shown = None if order == "?" else order
    for shard in chain(_drained(held), shards):
        yield replace(shard, layout=replace(shard.layout, date_order=shown)) if shown else shard


def _drained(held: list[Shard]) -> Iterator[Shard]:
    while held:
        yield held.pop(0)
