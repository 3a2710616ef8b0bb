"""The batch of posts that flows from the readers to the scorers, and how columns become one.

Whatever its format, a shard is first split into columns of text, a `ColumnShard`. Its `read` then
does all that is the same for every format: it repairs the texts, flags retweets, parses the dates,
and rejects the records that cannot be used.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel, wide
from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Strings, bytes_of, contains_any, number_array, string_array
from scm_spacy.io.cells import MISSING, MISSING_NAME, NO, is_rounded_id
from scm_spacy.io.dates import (
    CALENDAR_UNITS,
    DECADE,
    DateOrderError,
    Dates,
    date_labels,
    parse_dates,
    parse_years,
)
from scm_spacy.io.layout import Layout
from scm_spacy.io.platforms import reddit, twitter
from scm_spacy.io.platforms.base import without_facets
from scm_spacy.io.repair import repair_texts
from scm_spacy.io.tally import MAX_TEXT_BYTES, Tally

#: What is worth knowing about a post, as bits of `Posts.flags`.
FLAGS = {"no_text": 1, "retweets": 2, "cut_short": 4}
NO_TEXT, RETWEET, CUT_SHORT = FLAGS.values()
#: Further bits, of a passage: it is not the first of its document; and it is one of several in a
#: document that is too long to equal another by chance.
CONTINUED, PART = 8, 16

#: A field with more values than this in one batch holds no tags, and the rest are not counted.
_MOST_VALUES = 256
_NOT_TRUE = NO | MISSING
_NOT_UTF8 = "the text was saved as Python bytes that are not UTF-8. Decode it before saving it."
_BAD_DATE = (
    "the date cannot be read, or is not a whole date. Write dates as 2024-01-31, "
    "or name another column with --date-column."
)
_BAD_YEAR = "the year cannot be read. Write it in four digits, as in 1961."
_SPACE, _QUOTE, _AT, _COLON = b' "@:'
_RT, _MASKED_USER, _ELLIPSIS, _DOTS = (tuple(x.encode()) for x in ("rt", "<user>", "…", " ..."))
_LOWER_CASE = 0x20  # The bit that makes an ASCII letter lower case.


@dataclass(frozen=True)
class Posts:
    """A batch of posts, as columns. With a smaller unit, each row is a passage of a document."""

    texts: Strings
    #: Each post's place among the batch's posts and rejected records, from 0.
    rows: Array
    #: The bits of `FLAGS`.
    flags: Array
    #: `id`, `author` and the other fields, where they were requested and the file has them.
    fields: dict[str, Strings]
    dates: Dates | None
    #: The columns that options such as `--keep` and `--by` ask for.
    carried: dict[str, Strings]
    #: The delimiter of a delimited text file. None for any other source.
    separator: str | None = None
    #: Each passage's place in its document, from 1. None if the posts are whole.
    places: Array | None = None
    #: With `places`, the digest of each passage's whole document, as two 64-bit numbers.
    documents: Array | None = None

    @property
    def records(self) -> int:
        """The number of posts or documents that start here."""
        return int(np.count_nonzero(self.flags & CONTINUED == 0))

    def count_values(self, field: str) -> dict[str, int]:
        """The number of posts or documents with each value of a field, such as a language tag."""
        bounds, data = bytes_of(self.fields[field])
        firsts, counts = np.zeros((2, _MOST_VALUES), np.int64)
        size = _count_values(bounds, data, self.flags, firsts, counts)
        values = (self.fields[field][row].as_py() for row in firsts[:size].tolist())
        return dict(zip(values, counts[:size].tolist(), strict=True))

    @staticmethod
    def joined(batches: Sequence["Posts"]) -> "Posts":
        """One batch from several that have the same columns."""

        def join(values: list[Any]) -> Any:
            first = values[0]
            if isinstance(first, dict):
                return {name: join([value[name] for value in values]) for name in first}
            if isinstance(first, np.ndarray):
                return np.concatenate(values)
            return pa.concat_arrays(values) if isinstance(first, pa.Array) else first

        return Posts(**join([vars(batch) for batch in batches]))

    def select(self, keep: Array) -> "Posts":
        """The posts for which `keep` is true."""
        chosen = number_array(keep)
        return Posts(
            self.texts.filter(chosen),
            self.rows[keep],
            self.flags[keep],
            {name: column.filter(chosen) for name, column in self.fields.items()},
            None if self.dates is None else self.dates[keep],
            {name: column.filter(chosen) for name, column in self.carried.items()},
            self.separator,
            None if self.places is None else self.places[keep],
            None if self.documents is None else self.documents[keep],
        )


@kernel
def _count_values(bounds: Array, data: Array, flags: Array, firsts: Array, counts: Array) -> int:
    """Fill in each value's first row and its count, and return the number of values.

    Arrow could count them, but importing its compute functions would slow every start.
    """
    size = 0
    for row in range(len(flags)):
        start, length = bounds[row], bounds[row + 1] - bounds[row]
        if not length or flags[row] & CONTINUED:
            continue
        value = 0
        while value < size:
            other = bounds[firsts[value]]
            same = bounds[firsts[value] + 1] - other == length
            for i in range(length if same else 0):
                same &= data[start + i] == data[other + i]
            if same:
                break
            value += 1
        if value == size and size < len(firsts):
            firsts[size], size = row, size + 1
        if value < size:
            counts[value] += 1
    return size


class Readable(Protocol):
    """What a run needs of a shard."""

    @property
    def file(self) -> str: ...

    def content(self) -> list[Any]:
        """Buffers whose hash identifies the shard, so that a resumed run can find its result."""

    def read(self) -> tuple[Posts, Tally]:
        """The posts, and the account of the records that gave none."""


@dataclass(frozen=True)
class ColumnShard:
    """Some records of a file, split into the columns that its layout uses."""

    file: str
    layout: Layout
    lines: Array
    columns: dict[str, Strings]
    tally: Tally

    @staticmethod
    def of_rows(
        file: str, layout: Layout, lines: Array, columns: list[Strings], tally: Tally
    ) -> "ColumnShard":
        """Rows of a table, less Qualtrics' two further rows of header: questions and their ids."""
        second = [column[1].as_py() or "" for column in columns if len(column) > 1]
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in second):
            tally.skip("repeated_header", 2)
            lines, columns = lines[2:], [column[2:] for column in columns]
        named = dict(zip(layout.columns, columns, strict=True))
        return ColumnShard(file, layout, lines, named, tally)

    def content(self) -> list[Any]:
        """Buffers whose hash identifies the shard, so that a resumed run can find its result."""
        batch = pa.RecordBatch.from_arrays(list(self.columns.values()), list(self.columns))
        about = msgspec.msgpack.encode([self.file, self.layout, self.tally])
        return [about, self.lines.tobytes(), batch.serialize()]

    def to_columns(self) -> "ColumnShard":
        return self

    def field(self, name: str) -> Strings:
        """A field's cells: in each row, that of the first of its columns that has a value."""
        columns = [self.columns[column] for column in self.layout.fields[name]]
        if len(columns) == 1:
            return columns[0]
        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        return string_array([_first_value(row) for row in rows])

    def read(self) -> tuple[Posts, Tally]:
        """The posts, and the account of the records that gave none."""
        return self.read_within(MAX_TEXT_BYTES)

    def read_within(self, most_bytes: int) -> tuple[Posts, Tally]:
        """`read`, with another limit on the size of a text."""
        tally = self.tally.copy()
        fields = {name: self.field(name) for name in self.layout.fields}
        beyond_repair = self._repair(fields)
        texts = fields.pop("text")
        flags = _text_flags(texts)
        self._warn_of_retweet_counts(fields, tally)
        for name, flag in (("retweet", RETWEET), ("cut_short", CUT_SHORT)):
            if name in fields:
                flags[_true_rows(fields.pop(name))] |= flag
        self._warn_of_rounding(fields, tally)

        rows = np.arange(len(texts))
        if tally.rejects:
            rows += np.searchsorted(sorted(reject.line for reject in tally.rejects), self.lines)
        sound = np.diff(bytes_of(texts)[0]) <= most_bytes
        for i in np.flatnonzero(~sound).tolist():
            message = f"the text is over the limit of {most_bytes >> 20} MiB. Split it."
            tally.reject(self.file, int(self.lines[i]), "too_large", message, texts[i].as_py())
        for i in filter(sound.__getitem__, beyond_repair):
            sound[i], record = False, texts[i].as_py() or ""
            tally.reject(self.file, int(self.lines[i]), "bad_encoding", _NOT_UTF8, record)
        dates = self._dates(fields.pop("date"), sound, tally) if "date" in fields else None
        years = self._years(fields.pop("year"), sound, tally) if "year" in fields else dates
        dates = years if dates is None else dates
        carried = {name: self.columns[column] for name, column in self.layout.carried.items()}
        posts = Posts(texts, rows, flags, fields, dates, carried, self.layout.separator)
        derived = {name: self._derive(posts, years, x) for name, x in self.layout.derived.items()}
        posts = replace(posts, carried=carried | derived)
        return posts if sound.all() else posts.select(sound), tally

    def _repair(self, fields: dict[str, Strings]) -> list[int]:
        """Undo what was done to the texts as they were saved. Return the rows beyond repair."""
        if self.layout.source == "twarc-csv":
            twitter.mend_twarc_csv(fields)
        fields["text"], lost = repair_texts(fields["text"])
        if "title" in fields:
            fields["title"], lost_titles = repair_texts(fields["title"])
            lost = sorted({*lost, *lost_titles})
        if self.layout.source == "reddit":
            reddit.mend(fields)
        elif self.layout.source == "bluesky-table":
            texts = fields["text"].to_pylist()
            fields["text"] = string_array([text and without_facets(text) for text in texts])
        return lost

    def _dates(self, cells: Strings, sound: Array, tally: Tally) -> Dates:
        """Parse the dates, and reject the rows whose date is unreadable, in `sound` too."""
        dates, errors = parse_dates(cells, self.layout.date_order)
        for i, error in errors.items():
            line, cell = int(self.lines[i]), cells[i].as_py()
            if isinstance(error, DateOrderError):
                raise ScmError(f"{self.file}, line {line}: {error}")
            if sound[i]:
                sound[i] = False
                tally.reject(self.file, line, "bad_date", _BAD_DATE, cell)
        return dates

    def _years(self, cells: Strings, sound: Array, tally: Tally) -> Dates:
        years, errors = parse_years(cells)
        for i in filter(sound.__getitem__, errors):
            sound[i] = False
            tally.reject(self.file, int(self.lines[i]), "bad_date", _BAD_YEAR, cells[i].as_py())
        return years

    def _derive(self, posts: Posts, years: Dates | None, field: str) -> Strings:
        """A carried column that is made from a field, such as the month of the date."""
        if years is not None and field == DECADE:
            return date_labels(years, field)
        if posts.dates is not None and field in (*CALENDAR_UNITS, "date"):
            return date_labels(posts.dates, field)
        if field == "retweet":
            return string_array(["true" if x & RETWEET else "false" for x in posts.flags.tolist()])
        if field == "file":
            return string_array([self.layout.file] * len(posts.texts))
        return posts.texts if field == "text" else posts.fields[field]

    def _warn_of_retweet_counts(self, fields: dict[str, Strings], tally: Tally) -> None:
        named = [name.lower() for name in self.layout.fields.get("retweet", ())] == ["retweet"]
        if named and contains_any(fields["retweet"], b"23456789"):
            tally.warnings.append(
                f"{self.file}: posts with a number in the retweet column were taken for retweets. "
                "If it says how often a post was retweeted, rename it."
            )

    def _warn_of_rounding(self, fields: dict[str, Strings], tally: Tally) -> None:
        harms = {
            "id": "Different posts may share an id",
            "author": "Different authors may count as one, in clusters too",
        }
        for name, harm in harms.items():
            suspect = name in fields and contains_any(fields[name], b"+")
            if suspect and any(is_rounded_id(id_ or "") for id_ in fields[name].to_pylist()):
                tally.warnings.append(
                    f"{self.file}: the {name} column has ids that were rounded, as in 1.23E+17. "
                    f"{harm}. Export the column again, as text."
                )


def _first_value(cells: tuple[str | None, ...]) -> str | None:
    return next((cell for cell in cells if cell and cell not in MISSING_NAME), cells[-1])


def _true_rows(column: Strings) -> list[int]:
    cells = column.to_pylist()
    true = {cell for cell in set(cells) if cell and cell.strip().lower() not in _NOT_TRUE}
    return [i for i, cell in enumerate(cells) if cell in true] if true else []


def _text_flags(texts: Strings) -> Array:
    """The flags that the texts alone show."""
    offsets, data = bytes_of(texts)
    is_retweet, is_cut = np.zeros((2, len(texts)), np.bool_)
    _mark_retweets(offsets, data, is_retweet, is_cut)
    is_empty = np.diff(offsets) == 0
    return np.asarray(NO_TEXT * is_empty | RETWEET * is_retweet | CUT_SHORT * is_cut, np.uint8)


@kernel
def _mark_retweets(offsets: Array, data: Array, is_retweet: Array, is_cut: Array) -> None:
    """Mark the texts that start with `RT @`, and those of them that end in an ellipsis.

    The corpus may have been lower-cased, and its handles masked (`RT <user>`) or removed (`RT :`).
    Half of a dump may be retweets, so the test is compiled.
    """
    for row in range(len(is_retweet)):
        i, end = wide(offsets[row]), wide(offsets[row + 1])
        if i < end and data[i] in (_SPACE, _QUOTE):
            i += 1
        if not _matches_at(data, i, end, _RT, _LOWER_CASE):
            continue
        i += 3 if i + 2 < end and data[i + 2] == _SPACE else 2
        is_masked = _matches_at(data, i, end, _MASKED_USER, _LOWER_CASE)
        if is_masked or (i < end and data[i] in (_AT, _COLON)):
            while data[end - 1] <= _SPACE:
                end -= 1
            is_retweet[row] = True
            is_cut[row] = _matches_at(data, end - 3, end, _ELLIPSIS, 0) or (
                end - 4 > i and _matches_at(data, end - 4, end, _DOTS, 0)
            )


@inline
def _matches_at(data: Array, start: int, end: int, wanted: tuple[int, ...], fold: int) -> bool:
    same = start + len(wanted) <= end
    for i in range(len(wanted)):
        same = same and data[start + i] | fold == wanted[i]
    return same
