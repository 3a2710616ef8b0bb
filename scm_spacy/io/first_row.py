"""Tell where a table's header ends and its posts begin, so that neither passes for the other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.columns import find_column, plain_name
from scm_spacy.io.layout import FIELDS, Request, find_layout
from scm_spacy.io.table import Rows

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
