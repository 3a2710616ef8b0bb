"""Recognise any file of posts by its content, and cut it into shards.

Tell where a table's header ends and its posts begin, so that neither passes for the other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.arrow import string_array
from scm_spacy.io.dates import order_shown_by
from scm_spacy.io.json.files import is_json, json_shards
from scm_spacy.io.json.shard import JsonShard
from scm_spacy.io.layout import FIELDS, Request, find_layout
from scm_spacy.io.posts import ColumnShard
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.base import Rows, Table, find_column, plain_name
from scm_spacy.io.tables.delimited import Dialect, open_delimited, sniff
from scm_spacy.io.tables.reading import open_binary_table
from scm_spacy.io.text import as_text, blocks, split_lines, without_damaged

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


_USUAL = {name for names in FIELDS.values() for name in names}
# A long number, a date, a time of day, a link or a handle.
_SURELY_DATA = re.compile(r"^\d{5,}$|\d\d?[-/.]\d\d?[-/.]\d\d|\d:\d\d|://|^@\w+\s")
# Columns are named by year too.
_NUMBER = re.compile(r"(?!(19|20)\d\d$)-?\d+([.,]\d+)?")
_NAMES_TEXT = re.compile(
    r"(?i)\b(text|tweet|post|comment|message|body|content|sentence|review|response|answer|title"
    r"|description|caption)s?\b"
)


def check_is_header(file: str, header: Sequence[str], request: Request) -> None:
    """Stop if the first row is data, and warn if it may be."""
    chosen = request.chosen.get("text")
    at = None if chosen is None else find_column(file, header, chosen)
    usual = [cell for cell in header if plain_name(cell) in _USUAL | request.text_names]
    texts = (cell for cell in usual if plain_name(cell) in request.text_names)
    text = next(texts, None) if at is None else header[at]
    numbers = any(_NUMBER.fullmatch(cell) for cell in header)
    like_post = text is not None and " " in text
    like_name = text is not None and len(text.split()) < 4 and _NAMES_TEXT.search(text)
    surely = any(_SURELY_DATA.search(cell) for cell in header if cell != text or like_post)
    # One usual name may be a cell of data, such as the kind of post: `comment`.
    beside = len(usual) - (text in usual)
    if beside > surely or "text" in map(plain_name, usual):
        return
    wordiest = max(range(len(header)), key=lambda i: _wordiness(header[i]))
    column = wordiest if at is None else at
    cure = (
        f"give --no-header --text-column {column + 1}, with the number of the text's column"
        if request.has_header_option
        else "add a header that names the text's column `text`"
    )
    # In `1,comment,the nurse was kind`, the kind of post passes for the name of the text's column.
    if chosen is None and text not in (None, header[wordiest]) and " " in header[wordiest]:
        surely |= bool(_NUMBER.fullmatch(header[0]))
    if surely or (numbers and like_post and not like_name):
        raise ScmError(
            f"{file} seems to have no header, for its first row looks like a post. To read every "
            f"row, {cure}. If that row is a header, name the text's column `text` in it."
        )
    if text is None:
        # The run stops for want of a text column. This adds the other cure to the message.
        try:
            find_layout(file, header, request)
        except ScmError as error:
            raise ScmError(f"{error} If the first row is a post, {cure}.") from None
    elif (like_post and not like_name) or (numbers and chosen and not text.isdigit()):
        warn(f"The first row of {file} was taken for its header. If it is a post, {cure}.")


def _wordiness(cell: str) -> tuple[bool, int, int]:
    is_date = re.search(r"\d:\d\d", cell) and len(cell) < 35 and re.search(r"\d{4}", cell)
    return not is_date, len(re.findall(r"[^\W\d_]+(?:\s|$)", cell)), len(cell)


def with_only_column(file: str, header: Sequence[str], request: Request) -> Request:
    """In a table with no header, only a single column is known to be the text."""
    if len(header) > 1:
        raise ScmError(
            f"{file} has {len(header)} columns and no header. Give the number of the text's "
            f"column, from 1 to {len(header)}, with --text-column."
        )
    return replace(request, chosen=request.chosen | {"text": header[0]})


def without_questions(batches: Iterator[Rows]) -> Iterator[Rows]:
    """Qualtrics has two more rows of header: the questions, and their ids in JSON."""
    for rows in batches:
        second = [column[1].as_py() or "" for column in rows.columns if len(column) > 1]
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in second):
            rows.tally.skip("repeated_header", 2)
            rows = Rows(rows.lines[2:], [column[2:] for column in rows.columns], rows.tally)
        yield rows
