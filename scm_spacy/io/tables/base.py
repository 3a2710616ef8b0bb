"""What the readers of all kinds of table share: the `Table` itself, and how its header is found.

People put titles and notes above a header, and write `Tweet ID` for `tweet_id`. So names are
compared in their *plain* form, and a reader is told the plain names that the header is likely to
hold.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.arrow import Strings, string_array
from scm_spacy.io.tally import Tally

BATCH_ROWS = 8192
SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 30

Row = Sequence[str | None]


@dataclass
class Rows:
    """Some rows of a table: the line that each starts on, and the chosen columns."""

    lines: list[int]
    columns: list[Strings]
    tally: Tally = field(default_factory=Tally)


@dataclass(frozen=True)
class Table:
    """An open table, whose header has been read and whose rows have not."""

    name: str
    header: list[str]
    #: The line of the header in its file, or 0 if it is on none, as in Parquet.
    header_line: int
    #: Reads the columns at the given positions, once.
    read: Callable[[Sequence[int]], Iterator[Rows]]
    #: The delimiter of a delimited text file, which hints at how it writes decimals.
    separator: str | None = None
    #: The columns whose cells are lists or objects, which are read as their JSON.
    nested: Collection[str] = ()


def plain_name(name: str) -> str:
    """A column name without case, spaces or punctuation: `Tweet ID` is `tweetid`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(file: str, header: Sequence[str], name: str) -> int | None:
    """The position of the column `name`, by its exact name or else by its plain one."""
    found = [i for i, column in enumerate(header) if column == name]
    plain = plain_name(name)
    if plain and not found:
        found = [i for i, column in enumerate(header) if plain_name(column) == plain]
    if len(found) > 1:
        twins = listing(header[i] for i in found)
        raise ScmError(f"{file} has several columns named {name!r}: {twins}. Rename all but one.")
    return found[0] if found else None


def column_listing(header: Sequence[str]) -> str:
    """The names for a message. What reads like a post is shortened, in case it is one."""
    return listing((f"{name[:20]}…" if len(name.split()) > 5 else name for name in header), 30)


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def column_numbers(width: int) -> list[str]:
    """The names of the columns of a table that has no header."""
    return [str(number) for number in range(1, width + 1)]


def has_name(row: Row, names: Collection[str]) -> bool:
    return any(cell and plain_name(cell) in names for cell in row)


def find_header(rows: Sequence[Row], names: Collection[str]) -> int:
    """The position of the header among the first rows, below any titles and notes."""
    filled = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
    top = range(min(len(rows), _MAX_TITLE_ROWS))
    # Only emptier rows may stand above the header, or a cell of data could pass for one.
    named = [i for i in top if has_name(rows[i], names) and filled[i] > max(filled[:i], default=0)]
    width = usual_width(rows)
    if len(named) > 1 and filled[named[0]] == 1 and _could_be_header(rows[named[1]], width):
        named = named[1:]  # The first was a title, such as "Comment".
    elif named and any(filled[i] > width / 2 for i in range(named[0])):
        named = [i for i in named if _could_be_header(rows[i], width)]
    full = [i for i in top if filled[i] > width / 2]
    return (named or full or [i for i in top if filled[i]] or [0])[0]


def _could_be_header(row: Row, width: int) -> bool:
    """Tells a header from a row of data in which some cell is `text` or `comment`."""
    return width > 1 and not any(cell and re.fullmatch(r"[\d.]+", cell) for cell in row)


def collect(
    name: str,
    header: list[str],
    rows: Sequence[tuple[int, Row]],
    positions: Sequence[int],
    tally: Tally,
    most_cells: int | None = None,
) -> Rows:
    """Keep the numbered rows that fit the header, and account for the others.

    A row may end in empty cells, up to `most_cells` in all.
    """
    width, kept = len(header), []
    for line, row in rows:
        if len(row) == width and row[-1] and row[-1] != header[-1]:  # Nearly all rows are so.
            kept.append((line, row))
        elif width > 1 and not any(row):
            tally.skip("empty_row")
        elif len(row) < width or any(row[width:]) or len(row) > (most_cells or len(row)):
            message = (
                f"the row has {len(row)} cells, but the header has {width}. Put quotes around "
                "text that holds a separator or a line break."
            )
            tally.reject(name, line, "wrong_cell_count", message, " | ".join(map(str, row)))
        elif width > 1 and row[width - 1] == header[-1] and _repeats_header(row, header):
            tally.skip("repeated_header")
        else:
            kept.append((line, row))
    columns = [string_array([row[position] for _, row in kept]) for position in positions]
    return Rows([line for line, _ in kept], columns, tally)


def _repeats_header(row: Row, header: list[str]) -> bool:
    """Joined files repeat their header, perhaps after a byte-order mark."""
    if header == column_numbers(len(header)):
        return False
    starts_alike = plain_name(row[0] or "") == plain_name(header[0])
    return starts_alike and list(row[1 : len(header)]) == header[1:]
