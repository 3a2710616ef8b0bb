"""Batches of posts, made from the columns of any source.

Tell a retweet by its text.

It starts with `RT @`, also in a corpus that was lower-cased, or whose handles were masked
(`RT <user>`) or removed (`RT :`). Half of a dump may be retweets, so the test is compiled.
"""

from dataclasses import dataclass, replace
from typing import Any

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
    DateOrderError,
    Dates,
    calendar_labels,
    iso_times,
    parse_dates,
)
from scm_spacy.io.layout import Layout
from scm_spacy.io.platforms import reddit
from scm_spacy.io.platforms import twitter as twarc_csv
from scm_spacy.io.platforms.base import without_facets
from scm_spacy.io.repair import repair_texts
from scm_spacy.io.tally import MAX_TEXT_BYTES, Tally

#: What is worth knowing about a post, as bits of `Posts.flags`.
FLAGS = {"no_text": 1, "retweets": 2, "cut_short": 4}
NO_TEXT, RETWEET, CUT_SHORT = FLAGS.values()

_FALSE = NO | MISSING
_NOT_UTF8 = "the text was saved as Python bytes that are not UTF-8. Decode it before saving it."
_BAD_DATE = (
    "the date cannot be read, or is not a whole date. Write dates as 2024-01-31, "
    "or name another column with --date-column."
)


@dataclass(frozen=True)
class Posts:
    """The record type that flows from readers to scorers."""

    texts: Strings
    #: Each post's place among the batch's posts and rejected records, from 0.
    rows: Array
    flags: Array
    #: `id`, `author` and the other fields, where they were requested and the file has them.
    fields: dict[str, Strings]
    dates: Dates | None
    carried: dict[str, Strings]
    #: The delimiter of a delimited text file. None for any other source.
    separator: str | None = None

    def select(self, keep: Array) -> "Posts":
        chosen = number_array(keep)
        return Posts(
            self.texts.filter(chosen),
            self.rows[keep],
            self.flags[keep],
            {name: column.filter(chosen) for name, column in self.fields.items()},
            None if self.dates is None else self.dates[keep],
            {name: column.filter(chosen) for name, column in self.carried.items()},
            self.separator,
        )


@dataclass(frozen=True)
class ColumnShard:
    """Some records of a file, split into the columns that its layout uses."""

    file: str
    layout: Layout
    lines: Array
    columns: dict[str, Strings]
    tally: Tally

    def content(self) -> list[Any]:
        """Buffers that differ between any two shards that could read differently."""
        batch = pa.RecordBatch.from_arrays(list(self.columns.values()), list(self.columns))
        about = msgspec.msgpack.encode([self.file, self.layout, self.tally])
        return [about, self.lines.tobytes(), batch.serialize()]

    def to_columns(self) -> "ColumnShard":
        return self

    def field(self, name: str) -> Strings:
        columns = [self.columns[column] for column in self.layout.fields[name]]
        if len(columns) == 1:
            return columns[0]
        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        return string_array([_first_value(row) for row in rows])

    def read(self) -> tuple[Posts, Tally]:
        tally = self.tally.copy()
        fields = {name: self.field(name) for name in self.layout.fields}
        beyond_repair = self._mend(fields)
        texts = fields.pop("text")
        flags = _text_flags(texts)
        self._warn_of_retweet_counts(fields, tally)
        for name, flag in (("retweet", RETWEET), ("cut_short", CUT_SHORT)):
            if name in fields:
                flags[_true_places(fields.pop(name))] |= flag
        self._warn_of_rounding(fields, tally)

        rows = np.arange(len(texts))
        if tally.rejects:
            rows += np.searchsorted(sorted(reject.line for reject in tally.rejects), self.lines)
        sound = np.diff(bytes_of(texts)[0]) <= MAX_TEXT_BYTES
        for i in np.flatnonzero(~sound).tolist():
            message = f"the text is over the limit of {MAX_TEXT_BYTES >> 20} MiB. Split it."
            tally.reject(self.file, int(self.lines[i]), "too_large", message, texts[i].as_py())
        for i in filter(sound.__getitem__, beyond_repair):
            sound[i], record = False, texts[i].as_py() or ""
            tally.reject(self.file, int(self.lines[i]), "bad_encoding", _NOT_UTF8, record)
        dates = self._dates(fields.pop("date"), sound, tally) if "date" in fields else None
        carried = {name: self.columns[column] for name, column in self.layout.carried.items()}
        posts = Posts(texts, rows, flags, fields, dates, carried, self.layout.separator)
        derived = {name: _derive(posts, field) for name, field in self.layout.derived.items()}
        posts = replace(posts, carried=carried | derived)
        return posts if sound.all() else posts.select(sound), tally

    def _mend(self, fields: dict[str, Strings]) -> list[int]:
        """Undo what was done to the texts as they were saved. Return the places of any lost."""
        if self.layout.source == "twarc-csv":
            twarc_csv.mend_twarc_csv(fields)
        fields["text"], lost = repair_texts(fields["text"])
        if "title" in fields:
            fields["title"], lost_titles = repair_texts(fields["title"])
            lost = sorted({*lost, *lost_titles})
        if self.layout.source == "reddit":
            reddit.mend(fields)
        elif self.layout.source == "bluesky-table":
            fields["text"] = string_array(
                [x and without_facets(x) for x in fields["text"].to_pylist()]
            )
        return lost

    def _dates(self, cells: Strings, sound: Array, tally: Tally) -> Dates:
        dates, errors = parse_dates(cells, self.layout.date_order)
        for i, error in errors.items():
            line, cell = int(self.lines[i]), cells[i].as_py()
            if isinstance(error, DateOrderError):
                raise ScmError(f"{self.file}, line {line}: {error}")
            if sound[i]:
                sound[i] = False
                tally.reject(self.file, line, "bad_date", _BAD_DATE, cell)
        return dates

    def _warn_of_retweet_counts(self, fields: dict[str, Strings], tally: Tally) -> None:
        named = [name.lower() for name in self.layout.fields.get("retweet", ())] == ["retweet"]
        if named and contains_any(fields["retweet"], b"23456789"):
            tally.warnings.append(
                f"{self.file}: posts with a number in the retweet column were taken for retweets. "
                "If it says how often a post was retweeted, rename it."
            )

    def _warn_of_rounding(self, fields: dict[str, Strings], tally: Tally) -> None:
        harms = {
            "id": "Different posts may now share an id",
            "author": "Different authors may now count as one, in clusters too",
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


def _text_flags(texts: Strings) -> Array:
    marked, cut = retweet_marks(texts)
    empty = np.diff(bytes_of(texts)[0]) == 0
    return np.asarray(NO_TEXT * empty | RETWEET * marked | CUT_SHORT * cut, np.uint8)


def _true_places(column: Strings) -> list[int]:
    cells = column.to_pylist()
    true = {cell for cell in set(cells) if cell and cell.strip().lower() not in _FALSE}
    return [i for i, cell in enumerate(cells) if cell in true] if true else []


def _derive(posts: Posts, field: str) -> Strings:
    if posts.dates is not None and field in CALENDAR_UNITS:
        return calendar_labels(posts.dates, field)
    if posts.dates is not None and field == "date":
        return iso_times(posts.dates)
    if field == "retweet":
        return string_array(
            ["true" if flag & RETWEET else "false" for flag in posts.flags.tolist()]
        )
    return posts.texts if field == "text" else posts.fields[field]


_SPACE, _QUOTE, _AT, _COLON = b' "@:'
_RT, _MASK, _ELLIPSIS, _DOTS = (tuple(x.encode()) for x in ("rt", "<user>", "…", " ..."))
_LOWER_CASE = 0x20


def retweet_marks(texts: Strings) -> tuple[Array, Array]:
    """Which texts are retweets, and which of those end as if they were cut short."""
    marked, cut = np.zeros((2, len(texts)), np.bool_)
    _mark(*bytes_of(texts), marked, cut)
    return marked, cut


@kernel
def _mark(offsets: Array, data: Array, marked: Array, cut: Array) -> None:
    for row in range(len(marked)):
        i, end = wide(offsets[row]), wide(offsets[row + 1])
        i += i < end and data[i] in (_SPACE, _QUOTE)
        if not _holds(data, i, end, _RT, _LOWER_CASE):
            continue
        i += 2 + (i + 2 < end and data[i + 2] == _SPACE)
        if i < end and (data[i] in (_AT, _COLON) or _holds(data, i, end, _MASK, _LOWER_CASE)):
            while data[end - 1] <= _SPACE:
                end -= 1
            marked[row] = True
            cut[row] = _holds(data, end - 3, end, _ELLIPSIS, 0) or (
                end - 4 > i and _holds(data, end - 4, end, _DOTS, 0)
            )


@inline
def _holds(data: Array, start: int, end: int, wanted: tuple[int, ...], fold: int) -> bool:
    same = start + len(wanted) <= end
    for i in range(len(wanted)):
        same = same and data[start + i] | fold == wanted[i]
    return same
