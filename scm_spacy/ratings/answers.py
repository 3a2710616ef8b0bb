"""The table of answers, which every reader fills, and what the text of one answer means.

An answer is what one rater said of one item on one dimension. An answer that does not count stays
in the table with its reason, so that each can be traced to its file and line.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, is_missing_label, is_yes_or_no, to_boolean, to_number
from scm_spacy.io.files import short_paths
from scm_spacy.io.tables.sources import text_of
from scm_spacy.lexicon.dimensions import dimension_order

#: `reason` says why an answer is left out, and is empty as long as it counts.
COLUMNS = ["file", "line", "dimension", "item", "rater", "answer", "reason"]
#: Joins the parts of one answer or item: the boxes ticked, or the members of a tuple.
JOIN = "\x1f"
#: More distinct values than this are not the labels of a scheme.
MOST_LABELS = 30

# The layouts and the reasons that several modules refer to.
BEST_WORST, PRODIGY = "best-worst tuples", "Prodigy"
LISTS, WORDS_OF_WARMTH = "a list per item", "Words of Warmth lists"
IGNORED = "of an ignored item"
REPEATED = "repeated (the first counts)"
SKIPPED = "skipped by the annotator"

_LINES_SHOWN = 10
_NUMBER = r"([+−–-]?\d+(?:[.,]\d+)?)"
# No second number may follow: `2 or 3` is not a rating of 2.
_LABELLED_RATINGS = [
    re.compile(rf"\(?{_NUMBER}[\s:=.()–—-]+[^\W\d_]\D*"),
    re.compile(rf"[^\W\d_]\D*[(\[]{_NUMBER}[)\]]"),
    re.compile(rf"[^\W\d_]\D*[:=]\s*{_NUMBER}"),
    re.compile(rf"option[_ ]?{_NUMBER}", re.IGNORECASE),
    re.compile(rf'\[?\{{"(?:rating|number)":\s*{_NUMBER}\}}\]?'),  # Label Studio's CSV.
]
_CHOICES = re.compile(r'\{"choices":\s*(\[.*\])\}', re.DOTALL)
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")
# For each initial, the other labels which show that it stands for yes or no.
_INITIALS = {"y": ("n", "yes"), "n": ("y", "no"), "t": ("f", "true"), "f": ("t", "false")}


@dataclass
class Answers:
    """The answers in all the files that were read."""

    #: A row per answer, with the `COLUMNS`, in the order of the files and their lines.
    rows: pd.DataFrame
    #: The name, layout, contexts and unread columns of each file.
    files: list[dict[str, Any]]

    @property
    def counted(self) -> pd.DataFrame:
        return self.rows[self.rows["reason"] == ""]

    @property
    def dimensions(self) -> list[str]:
        return sorted(self.rows["dimension"].unique(), key=dimension_order)

    def by_dimension(self, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Split some of the answers. A dimension that has none of them is kept, with no rows."""
        return {name: rows[rows["dimension"] == name] for name in self.dimensions}

    def files_in(self, *layouts: str) -> list[str]:
        """The names of the files that have one of these layouts."""
        return [file["file"] for file in self.files if file["layout"] in layouts]

    def leave_out(self, which: pd.Series | Array, reason: str) -> None:
        """An answer that is left out already keeps its first reason."""
        if which.any():
            self.rows.loc[which & (self.rows["reason"] == ""), "reason"] = reason

    def drop_blanks(self, is_blank: Callable[[str], bool]) -> None:
        """An empty cell is no answer, so it is not reported as left out."""
        self.rows = self.rows[~mapped(self.rows["answer"], is_blank, bool)].reset_index(drop=True)
        if self.rows.empty:
            raise ScmError(f"{listing(f['file'] for f in self.files)}: every answer is empty.")

    def leave_out_repeats(self) -> None:
        """Leave out a rater's second answer on an item, and an item's second list of ratings."""
        rows = self.counted
        second_answers = rows[rows["rater"] != ""].duplicated(["dimension", "item", "rater"])
        lists = rows[rows["file"].isin(self.files_in(LISTS, WORDS_OF_WARMTH))]
        origins = lists.groupby(["dimension", "item"], sort=False)[["file", "line"]]
        second_lists = (lists[["file", "line"]] != origins.transform("first")).any(axis=1)
        for repeated in (second_answers, second_lists):
            self.leave_out(repeated.reindex(self.rows.index, fill_value=False), REPEATED)

    def left_out(self) -> pd.DataFrame:
        """The answers that do not count, as users see them."""
        rows = self.rows.loc[self.rows["reason"] != "", COLUMNS].reset_index(drop=True)
        rows["file"] = rows["file"].replace(short_paths([file["file"] for file in self.files]))
        return rows.assign(**{c: rows[c].str.replace(JOIN, " | ") for c in ("item", "answer")})

    def warn_of_left_out(self) -> None:
        """Give the lines but not the answers, since warnings go into a record that is shared."""
        faults = self.rows[~self.rows["reason"].isin(["", IGNORED])]
        faults = faults.sort_values("line", kind="stable")
        for (file, reason), rows in faults.groupby(["file", "reason"], sort=False):
            lines = rows["line"].unique()
            shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
            more = f" and {len(lines) - _LINES_SHOWN:,} more" if len(lines) > _LINES_SHOWN else ""
            where = f"lines {shown}{more}" if len(lines) > 1 else f"line {shown}"
            count = f"{len(rows):,} answers" if len(rows) > 1 else "1 answer"
            warn(f"{file}, {where}: left out {count} {reason}.")

    def account(self) -> dict[str, Any]:
        """What was read and what was left out, for the record of the run."""
        reasons = self.rows["reason"].value_counts(sort=False)
        left_out = {str(reason): int(count) for reason, count in reasons.items() if reason}
        dimensions = [self._account_of(dimension) for dimension in self.dimensions]
        return {"inputs": self.files, "dimensions": dimensions, "left_out": left_out}

    def _account_of(self, dimension: str) -> dict[str, Any]:
        rows = self.rows[self.rows["dimension"] == dimension]
        raters = [rater for rater in rows["rater"].unique().tolist() if rater]
        counted = rows.loc[rows["reason"] == "", "item"].unique().tolist()
        return {
            "dimension": dimension,
            "items": len(members_of(rows["item"].unique().tolist())),
            "raters": len(raters) or None,
            "ratings": len(rows),
            "first_items": [shareable(item) for item in members_of(counted[:3])[:3]],
            "first_raters": raters[:3],
        }


def mapped(column: pd.Series, function: Callable[[str], Any], dtype: Any = object) -> Array:
    """Like `column.map`, but the function is called only once for each distinct value."""
    codes, distinct = pd.factorize(column)
    return np.array([function(value) for value in distinct.tolist()], dtype)[codes]


def count_raters(rows: pd.DataFrame) -> int | None:
    """The number of raters, or None if they have no ids."""
    return rows.loc[rows["rater"] != "", "rater"].nunique() or None


def origin(row: pd.Series) -> str:
    """Where an answer was read, for a message."""
    return f"{row['file']}, line {row['line']}"


def tidy(name: str) -> str:
    """An item or rater, however its spaces and accents were typed. Case is kept, for ids."""
    spaced = JOIN.join(" ".join(part.split()) for part in name.split(JOIN))
    return spaced if spaced.isascii() else unicodedata.normalize("NFC", spaced)


def shareable(item: str) -> str:
    """A term or an id as it is. A longer text is hidden, since `run.json` is meant for sharing."""
    return item if len(item) <= 30 and len(item.split()) <= 2 else "(a text)"


def tuple_key(members: Iterable[str]) -> str:
    """A best-worst tuple as one item, which is the same in whatever order it was shown."""
    return JOIN.join(sorted(filter(None, members)))


def members_of(items: Iterable[str]) -> list[str]:
    """The distinct items in order, with each best-worst tuple replaced by its members."""
    return list(dict.fromkeys(member for item in items for member in item.split(JOIN) if member))


def rating_in(cell: str) -> float | None:
    """The rating in `2`, `2: moderately trustworthy`, `Moderately (2)` or `option_2`."""
    # A leading apostrophe keeps a spreadsheet from taking `-1: slightly` for a formula.
    text = unicodedata.normalize("NFKC", cell).removeprefix("'")
    number = to_number(text)
    if number is not None:
        return number
    matches = (pattern.fullmatch(text) for pattern in _LABELLED_RATINGS)
    return next((to_number(match[1]) for match in matches if match), None)


def missing_among(labels: Collection[str]) -> set[str]:
    """Those of one question's labels that stand for no answer.

    A dash and Python's `None` do so only among numbers, or among yes and no.
    """
    doubtful = {label for label in labels if is_missing(label) and JOIN not in label}
    rest = set(labels) - doubtful
    if len(rest) > 1 and (is_yes_or_no(rest) or None not in map(to_number, rest)):
        return doubtful - {"none"}
    return set(filter(is_missing_label, doubtful))


def truths_among(labels: Collection[str]) -> dict[str, bool]:
    """Those of one question's labels that say yes or no, and which of the two they say.

    `1` does not mean yes beside `2`, and `N` is not a second spelling of no beside `T` and `F`.
    """
    words = {label.lower() for label in labels}
    truths = {word: bool(to_boolean(word)) for word in words if to_boolean(word) is not None}
    has_other_numbers = any(to_number(word) is not None for word in words - truths.keys())

    def is_certain(word: str) -> bool:
        if word in _INITIALS:
            is_only_spelling = list(truths.values()).count(truths[word]) == 1
            return is_only_spelling or not words.isdisjoint(_INITIALS[word])
        return not (has_other_numbers and to_number(word) is not None)

    certain = set(filter(is_certain, truths))
    return {label: truths[label.lower()] for label in labels if label.lower() in certain}


def is_bracketed(cell: str) -> bool:
    return cell.startswith("[") and cell.endswith("]")


def has_choices(cell: str) -> bool:
    """Whether a cell is `{"choices": ["a", "b"]}`, as Label Studio's CSV writes several ticks."""
    return bool(_CHOICES.fullmatch(cell))


def split_list(cell: str) -> list[str]:
    """The members of `2,3,2`, `[2, 3]`, `2;3`, `2 3` or `['yes', 'no']`."""
    text = cell[1:-1] if is_bracketed(cell) else cell.removeprefix("'")
    if text.lstrip().startswith(("'", '"')):
        return ["".join(parts).strip() for parts in _QUOTED.findall(text)]
    separator = next((mark for mark in "|;," if mark in text), None)
    if separator is None and None in map(to_number, text.split()):
        return [text.strip()]
    return [part.strip() for part in text.split(separator)]


def split_labels(cell: str) -> list[str]:
    """Like `split_list`, but JSON is read as JSON, with its escapes."""
    choices = _CHOICES.fullmatch(cell)
    text = choices[1] if choices else cell
    try:
        return list(map(text_of, json.loads(text))) if is_bracketed(text) else split_list(text)
    except RecursionError:
        raise ScmError(
            f"The labels {listing([cell])} are nested too deeply. Write a plain list."
        ) from None
    except ValueError:
        return split_list(text)
