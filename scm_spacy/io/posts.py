"""Batches of posts, made from the columns of any source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Array
from scm_spacy.io.columns import Cells
from scm_spacy.io.dates import (
    CALENDAR_UNITS,
    DateOrderError,
    Dates,
    calendar_labels,
    iso_times,
    parse_dates,
)
from scm_spacy.io.layout import Layout
from scm_spacy.io.tally import MAX_TEXT_LENGTH, Tally

#: What is worth knowing about a post, as bits of `Posts.flags`.
FLAGS = {"no_text": 1, "retweets": 2, "cut_short": 4}
NO_TEXT, RETWEET, CUT_SHORT = FLAGS.values()

_GONE = ("[deleted]", "[removed]", "[ Removed by Reddit ]")
_FALSE = {None, "", "0", "false", "no", "na", "nan", "none", "null"}
_ROUNDED = re.compile(r"^\d(?:[.,]\d+)?[eE]\+\d+$", re.MULTILINE)


@dataclass(frozen=True)
class Posts:
    """The record type that flows from readers to scorers."""

    texts: list[str]
    #: Each post's place among the batch's posts and rejected records, from 0.
    rows: Array
    flags: Array
    #: `id`, `author` and the other fields, where they were requested and the file has them.
    fields: dict[str, Cells]
    dates: Dates | None
    carried: dict[str, Cells]

    def select(self, keep: Array) -> "Posts":
        chosen = keep.tolist()
        return Posts(
            list(compress(self.texts, chosen)),
            self.rows[keep],
            self.flags[keep],
            {name: list(compress(cells, chosen)) for name, cells in self.fields.items()},
            None if self.dates is None else self.dates[keep],
            {name: list(compress(cells, chosen)) for name, cells in self.carried.items()},
        )


@dataclass(frozen=True)
class ColumnShard:
    """Some records of a file, split into the columns that its layout uses."""

    file: str
    layout: Layout
    lines: Sequence[int]
    columns: dict[str, Cells]
    tally: Tally

    def to_columns(self) -> "ColumnShard":
        return self

    def field(self, name: str) -> Cells:
        first, *others = (self.columns[column] for column in self.layout.fields[name])
        for other in others:
            first = [ours or theirs for ours, theirs in zip(first, other, strict=True)]
        return first

    def read(self) -> tuple[Posts, Tally]:
        tally = self.tally.copy()
        fields = {name: self.field(name) for name in self.layout.fields}
        if self.layout.source == "reddit":
            _mend_reddit(fields)
        texts = [text or "" for text in fields.pop("text")]
        if self.layout.source == "twarc-csv":
            texts = [text.replace("\\n", "\n") for text in texts]
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        flags = _flags(texts, lengths, fields.pop("retweet", []), fields.pop("cut_short", []))
        self._warn_of_rounding(fields, tally)

        rows = np.arange(len(texts))
        if tally.rejects:
            rows += np.searchsorted(sorted(reject.line for reject in tally.rejects), self.lines)
        sound = lengths <= MAX_TEXT_LENGTH
        for i in np.flatnonzero(~sound).tolist():
            message = f"the text is over the limit of {MAX_TEXT_LENGTH:,} characters. Split it."
            tally.reject(self.file, self.lines[i], "too_large", message, texts[i])
        dates = self._dates(fields.pop("date"), sound, tally) if "date" in fields else None
        carried = {name: self.columns[column] for name, column in self.layout.carried.items()}
        posts = Posts(texts, rows, flags, fields, dates, carried)
        derived = {name: _derive(posts, field) for name, field in self.layout.derived.items()}
        posts = replace(posts, carried=carried | derived)
        return posts if sound.all() else posts.select(sound), tally

    def _dates(self, cells: Cells, sound: Array, tally: Tally) -> Dates:
        dates, errors = parse_dates(cells, self.layout.date_order)
        for i, error in errors.items():
            if isinstance(error, DateOrderError):
                raise ScmError(f"{self.file}, line {self.lines[i]}: {error}")
            if sound[i]:
                sound[i] = False
                message = (
                    f"{str(cells[i])[:60]!r} is not a whole date. Write dates as 2024-01-31, "
                    "or name another column with --date-column."
                )
                tally.reject(self.file, self.lines[i], "bad_date", message, str(cells[i]))
        return dates

    def _warn_of_rounding(self, fields: dict[str, Cells], tally: Tally) -> None:
        harms = {
            "id": "Different posts may now share an id",
            "author": "Different authors may now count as one, in clusters too",
        }
        for name, harm in harms.items():
            joined = "\n".join(filter(None, fields.get(name, ())))
            if "+" in joined and _ROUNDED.search(joined):
                tally.warnings.append(
                    f"{self.file}: the {name} column has ids that were rounded, as in 1.23E+17. "
                    f"{harm}. Export the column again, as text."
                )


def _mend_reddit(fields: dict[str, Cells]) -> None:
    titles = fields.pop("title", [None] * len(fields["text"]))
    # The dash keeps phrases and negation from running on from the title into the text.
    fields["text"] = [
        None if text in _GONE else "\n—\n".join(filter(None, (title, text)))
        for title, text in zip(titles, fields["text"], strict=True)
    ]
    if "author" in fields:
        fields["author"] = [None if author in _GONE else author for author in fields["author"]]


def _flags(texts: list[str], lengths: Array, retweets: Cells, cut_short: Cells) -> Array:
    flags = np.where(lengths == 0, NO_TEXT, 0).astype(np.uint8)
    for i in [i for i, text in enumerate(texts) if "R" <= text < "S" and text[:4] == "RT @"]:
        flags[i] |= RETWEET | CUT_SHORT * texts[i].rstrip().endswith(("…", " ..."))
    for flag, cells in ((RETWEET, retweets), (CUT_SHORT, cut_short)):
        flags[[i for i, cell in enumerate(cells) if cell and cell.lower() not in _FALSE]] |= flag
    return flags


def _derive(posts: Posts, field: str) -> Cells:
    if posts.dates is not None and field in CALENDAR_UNITS:
        return calendar_labels(posts.dates, field)
    if posts.dates is not None and field == "date":
        return iso_times(posts.dates)
    if field == "retweet":
        return ["true" if flag & RETWEET else "false" for flag in posts.flags.tolist()]
    return list(posts.texts) if field == "text" else posts.fields[field]
