"""Recognise a file of posts by its content, and cut it into shards.

One thread reads a file and cuts it, and the workers turn the shards into posts. So all that needs
the start of the file is settled here: its format, whether its first row is a header, the columns
of each field, and whether its dates have the day or the month first.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.arrow import string_array
from scm_spacy.io.dates import UNDECIDED, order_shown_by
from scm_spacy.io.json.files import is_json, json_shards
from scm_spacy.io.json.shard import JsonShard
from scm_spacy.io.layout import FIELDS, Layout, Request, find_layout
from scm_spacy.io.posts import ColumnShard
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.base import Rows, Table, find_column, plain_name
from scm_spacy.io.tables.delimited import Dialect, open_delimited, sniff
from scm_spacy.io.tables.delimited_shards import DelimitedShard, cut
from scm_spacy.io.tables.reading import open_binary_table
from scm_spacy.io.text import HEAD_BYTES, Block, as_text, blocks, split_lines, without_damaged

#: A few megabytes of one file, as plain data that any worker can `read` into posts.
Shard = ColumnShard | DelimitedShard | JsonShard

_DATE_LOOKAHEAD_SHARDS = 32
_USUAL_NAMES = {name for names in FIELDS.values() for name in names}
# A long number, a date, a time of day, a link or a handle.
_SURELY_DATA = re.compile(r"^\d{5,}$|\d\d?[-/.]\d\d?[-/.]\d\d|\d:\d\d|://|^@\w+\s")
# A year does not count, since columns are named by year too.
_NUMBER = re.compile(r"(?!(19|20)\d\d$)-?\d+([.,]\d+)?")
_NAMES_TEXT = re.compile(
    r"(?i)\b(text|tweet|post|comment|message|body|content|sentence|review|response|answer|title"
    r"|description|caption)s?\b"
)


def file_shards(
    stream: Stream,
    request: Request,
    as_document: Callable[[Stream, Request], Iterator[Shard]] | None = None,
    *,
    is_document: bool = False,
) -> Iterator[Shard]:
    """The shards of a plain file in any format.

    Plain text has a post on each line, unless there is a reader `as_document`. With `is_document`
    a text is taken to be plain, whatever it looks like.
    """
    table = open_binary_table(stream, request.text_names, header=request.header)
    if table:
        yield from table_shards(table, request)
        return
    text = as_text(stream, request.encoding, has_option=True)
    if not text.peek(1):
        warn(f"{stream.name} is empty.")
        if as_document and text.suffix == ".txt":
            yield from as_document(text, request)
    elif not is_document and is_json(text):
        yield from _with_date_order(json_shards(text, request, stream.path))
    elif not is_document and (dialect := _dialect(text, request, by_line=not as_document)):
        yield from _delimited_shards(text, dialect, request)
    elif as_document:
        yield from as_document(text, request)
    else:
        for shard in table_shards(_lines_as_table(text), request):
            yield replace(shard, layout=replace(shard.layout, is_lines=True))
    stream.cut_short |= text.cut_short


def table_shards(table: Table, request: Request) -> Iterator[Shard]:
    """The shards of a table, with only the columns that the request needs."""
    layout, positions = _layout(table, request)
    return _with_date_order(rows_shard(table.name, layout, rows) for rows in table.read(positions))


def rows_shard(file: str, layout: Layout, rows: Rows) -> ColumnShard:
    return ColumnShard.of_rows(file, layout, np.array(rows.lines, int), rows.columns, rows.tally)


def line_shard(file: str, layout: Layout, block: Block) -> ColumnShard:
    """A shard of plain text that has a post on each line."""
    return rows_shard(file, layout, _rows_of_lines(file, block))


def _delimited_shards(text: Stream, dialect: Dialect, request: Request) -> Iterator[Shard]:
    table = open_delimited(text, dialect)
    # A small file is parsed sooner than the scan that cuts a large one is compiled.
    if len(text.peek(HEAD_BYTES)) < HEAD_BYTES:
        return table_shards(table, request)
    layout, positions = _layout(table, request)
    return _with_date_order(
        DelimitedShard(text.name, layout, dialect, positions, records)
        for records in cut(text, dialect)
    )


def _layout(table: Table, request: Request) -> tuple[Layout, list[int]]:
    """The columns that the request needs, and their positions."""
    if request.header and table.header_line:
        _check_is_header(table.name, table.header, request)
    elif not request.header and "text" not in request.chosen and table.header[0] == "1":
        width = len(table.header)
        if width > 1:
            raise ScmError(
                f"{table.name} has {width} columns and no header. Give the number of the text's "
                f"column, from 1 to {width}, with --text-column."
            )
        request = replace(request, chosen=request.chosen | {"text": "1"})
    layout = replace(find_layout(table.name, table.header, request), separator=table.separator)
    for name in layout.fields["text"]:
        if name in table.nested:
            raise ScmError(
                f"{table.name}: the column {name!r} holds lists or objects, not text. Join each "
                "into one string, or name another column with --text-column."
            )
    return layout, [table.header.index(name) for name in layout.columns]


def _dialect(text: Stream, request: Request, *, by_line: bool) -> Dialect | None:
    """How a text file is delimited, or None if it is plain text to be read `by_line` or not."""
    dialect = sniff(text, request.text_names, header=request.header)
    is_claimed = text.suffix in (".csv", ".tsv", ".tab", ".psv") or "text" in request.chosen
    if is_claimed or _is_table(dialect, text.suffix):
        return dialect
    if _seems_to_have_columns(dialect, request.header):
        also = ", and give --no-header if it has none" if request.has_header_option else ""
        how = "a post on each line" if by_line else "one document"
        warn(
            f"{text.name} was read as {how}, but seems to have columns. "
            f"If it is a table, name the text with --text-column{also}."
        )
    return None


def _is_table(dialect: Dialect, suffix: str) -> bool:
    """Whether a file that is not named as a table is one all the same."""
    if len(dialect.header) > 1:
        return dialect.named and dialect.fit >= 0.5
    return dialect.named and dialect.lines[0] == 1 and suffix != ".txt"


def _seems_to_have_columns(dialect: Dialect, has_header: bool) -> bool:
    names = has_header and all(re.fullmatch(r"[\w.]*", cell) for cell in dialect.header)
    regular = len(dialect.header) > 1 and dialect.fit == 1
    return regular and (dialect.separator == "\t" or (names and dialect.sampled > 1))


def _lines_as_table(text: Stream) -> Table:
    """A post on each line. An empty line is an empty post, so that ids are line numbers."""
    return Table(
        text.name, ["text"], 0, lambda _: (_rows_of_lines(text.name, x) for x in blocks(text))
    )


def _rows_of_lines(file: str, block: Block) -> Rows:
    lines = split_lines(block.data.replace(b"\r\n", b"\n"))
    numbered = without_damaged(file, enumerate(lines, block.line), block.tally)
    return Rows(list(numbered), [string_array(list(numbered.values()))], block.tally)


def _with_date_order(shards: Iterator[Shard]) -> Iterator[Shard]:
    """Read ahead until a date such as 24/02/2015 shows how to read 01/02/2015."""
    held: list[Shard] = []
    order = None
    for shard in shards:
        held.append(shard)
        if "date" not in shard.layout.fields or shard.layout.date_order:
            break
        dates = shard.to_columns().field("date").to_pylist()
        order = order_shown_by(dates) if any(dates) else UNDECIDED
        if order != UNDECIDED or len(held) == _DATE_LOOKAHEAD_SHARDS:
            break
    shown = None if order == UNDECIDED else order
    drained = (held.pop(0) for _ in range(len(held)))  # So that each can be freed once it is read.
    for shard in chain(drained, shards):
        yield replace(shard, layout=replace(shard.layout, date_order=shown)) if shown else shard


def _check_is_header(file: str, header: Sequence[str], request: Request) -> None:
    """Stop if the first row is a post, which would be lost, and warn if it may be one."""
    chosen = request.chosen.get("text")
    position = None if chosen is None else find_column(file, header, chosen)
    usual = [cell for cell in header if plain_name(cell) in _USUAL_NAMES | request.text_names]
    text_names = (cell for cell in usual if plain_name(cell) in request.text_names)
    # The cell that would be the name of the text's column.
    text = next(text_names, None) if position is None else header[position]
    has_spaces = text is not None and " " in text
    is_like_name = text is not None and len(text.split()) < 4 and _NAMES_TEXT.search(text)
    is_like_post = has_spaces and not is_like_name
    has_numbers = any(_NUMBER.fullmatch(cell) for cell in header)
    has_data = any(_SURELY_DATA.search(cell) for cell in header if cell != text or has_spaces)
    # Beside data, one usual name may be data too, such as the kind of post: `comment`.
    other_names = len(usual) - 1 if text in usual else len(usual)
    if other_names > (1 if has_data else 0) or "text" in map(plain_name, usual):
        return
    wordiest = max(range(len(header)), key=lambda i: _wordiness(header[i]))
    number = 1 + (wordiest if position is None else position)
    cure = (
        f"give --no-header --text-column {number}, with the number of the text's column"
        if request.has_header_option
        else "add a header that names the text's column `text`"
    )
    # In `1,comment,the nurse was kind`, the kind of post passes for the name of the text's column.
    if chosen is None and text not in (None, header[wordiest]) and " " in header[wordiest]:
        has_data |= bool(_NUMBER.fullmatch(header[0]))
    if has_data or (has_numbers and is_like_post):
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
    elif is_like_post or (has_numbers and chosen and not text.isdigit()):
        warn(f"The first row of {file} was taken for its header. If it is a post, {cure}.")


def _wordiness(cell: str) -> tuple[bool, int, int]:
    """A key by which the text of a post is likely to be the greatest cell of its row."""
    is_date = re.search(r"\d:\d\d", cell) and len(cell) < 35 and re.search(r"\d{4}", cell)
    return not is_date, len(re.findall(r"[^\W\d_]+(?:\s|$)", cell)), len(cell)
