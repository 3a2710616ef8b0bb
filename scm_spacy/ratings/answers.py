"""Read one cell: a number, a numbered label, or a list of them.

Keep the outputs from replacing an input, and from showing users' folders and texts.

All the answers that were read, and the account of those that do not count.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Collection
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

#: Joins the parts of one answer or item: the boxes ticked, or the members of a tuple.
JOIN = "\x1f"

_NUMBER = r"([+−–-]?\d+(?:[.,]\d+)?)"
# No second number may follow: `2 or 3` is not a rating of 2.
_LABELLED = [
    re.compile(rf"\(?{_NUMBER}[\s:=.()–—-]+[^\W\d_]\D*"),
    re.compile(rf"[^\W\d_]\D*[(\[]{_NUMBER}[)\]]"),
    re.compile(rf"[^\W\d_]\D*[:=]\s*{_NUMBER}"),
    re.compile(rf"option[_ ]?{_NUMBER}", re.IGNORECASE),
    re.compile(rf'\[?\{{"(?:rating|number)":\s*{_NUMBER}\}}\]?'),  # Label Studio's CSV.
]
_CHOICES = re.compile(r'\{"choices":\s*(\[.*\])\}', re.DOTALL)
_LETTERS = {"y": ("n", "yes"), "n": ("y", "no"), "t": ("f", "true"), "f": ("t", "false")}
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")


def rating_in(cell: str) -> float | None:
    """The rating in `2`, `2: moderately trustworthy`, `Moderately (2)` or `option_2`."""
    # An apostrophe is what keeps a spreadsheet from running `-1: slightly`.
    text = unicodedata.normalize("NFKC", cell).removeprefix("'")
    if (number := to_number(text)) is not None:
        return number
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _LABELLED)), None)
    return to_number(found[1]) if found else None


def missing_among(labels: Collection[str]) -> set[str]:
    """Those of one question's labels that are no answer.

    Among numbers, or among yes and no, so are a dash and Python's `None`.
    """
    doubtful = {label for label in labels if is_missing(label) and JOIN not in label}
    rest = set(labels) - doubtful
    plain = len(rest) > 1 and (is_yes_or_no(rest) or None not in map(to_number, rest))
    return doubtful - {"none"} if plain else set(filter(is_missing_label, doubtful))


def truths_among(labels: Collection[str]) -> dict[str, bool]:
    """Those of one question's labels that say yes or no, and which they say.

    `1` is no yes beside `2`, and `N` is no second spelling of no beside `T` and `F`.
    """
    words = {label.lower() for label in labels}
    said = {word: meant for word in words if (meant := to_boolean(word)) is not None}
    scale = any(to_number(word) is not None for word in words - said.keys())

    def is_sure(word: str) -> bool:
        if word in _LETTERS:
            alone = list(said.values()).count(said[word]) == 1
            return alone or not words.isdisjoint(_LETTERS[word])
        return not (scale and to_number(word) is not None)

    return {x: said[x.lower()] for x in labels if x.lower() in said and is_sure(x.lower())}


def is_bracketed(cell: str) -> bool:
    return cell.startswith("[") and cell.endswith("]")


def split_list(cell: str) -> list[str]:
    """The members of `2,3,2`, `[2, 3]`, `2;3`, `2 3` or `['yes', 'no']`."""
    text = cell[1:-1] if is_bracketed(cell) else cell.removeprefix("'")
    if text.lstrip().startswith(("'", '"')):
        return ["".join(parts).strip() for parts in _QUOTED.findall(text)]
    separator = next((mark for mark in "|;," if mark in text), None)
    if separator is None and not all(to_number(part) is not None for part in text.split()):
        return [text.strip()]
    return [part.strip() for part in text.split(separator)]


def has_choices(cell: str) -> bool:
    """Whether a cell is `{"choices": ["a", "b"]}`, as Label Studio's CSV has several boxes."""
    return bool(_CHOICES.fullmatch(cell))


def split_labels(cell: str) -> list[str]:
    """Like `split_list`, but JSON is read as JSON, with its escapes."""
    text = found[1] if (found := _CHOICES.fullmatch(cell)) else cell
    try:
        return list(map(text_of, json.loads(text))) if is_bracketed(text) else split_list(text)
    except RecursionError:
        raise ScmError(
            f"The labels {listing([cell])} are nested too deeply. Write a plain list."
        ) from None
    except ValueError:
        return split_list(text)


def tidy(name: str) -> str:
    """An item or rater, however its spaces and accents were typed. Case is kept, for ids."""
    spaced = JOIN.join(" ".join(part.split()) for part in name.split(JOIN))
    return spaced if spaced.isascii() else unicodedata.normalize("NFC", spaced)


_MOST_WORDS, _MOST_CHARACTERS = 2, 30


def brief(item: str) -> str:
    """A term or an id as it is, but no text: `run.json` is for sharing."""
    short = len(item) <= _MOST_CHARACTERS and len(item.split()) <= _MOST_WORDS
    return item if short else "(a text)"


#: A row for each answer. `reason` says why it is left out, and is empty while it counts.
COLUMNS = ["file", "line", "dimension", "item", "rater", "answer", "reason"]
#: More distinct values than this are not the labels of a scheme.
MOST_LABELS = 30
REPEATED = "repeated (the first counts)"
SKIPPED = "skipped by the annotator"


WORDS_OF_WARMTH = "Words of Warmth lists"
LISTS = "a list per item"


IGNORED = "of an ignored item"
_LINES_SHOWN = 10


@dataclass
class Answers:
    #: With the columns of `sheet.COLUMNS`, in the order of the files and their lines.
    rows: pd.DataFrame
    #: The name, layout and unread columns of each file.
    files: list[dict[str, Any]]

    @property
    def counted(self) -> pd.DataFrame:
        return self.rows[self.rows["reason"] == ""]

    @property
    def dimensions(self) -> list[str]:
        return sorted(self.rows["dimension"].unique(), key=dimension_order)

    @property
    def layouts(self) -> set[str]:
        return {file["layout"] for file in self.files}

    def leave_out(self, which: pd.Series | Array, reason: str) -> None:
        """The first reason that is found stands."""
        if which.any():
            self.rows.loc[which & (self.rows["reason"] == ""), "reason"] = reason

    def drop_blanks(self, blank: Callable[[str], bool]) -> None:
        """An empty cell is no answer, so nothing is said of it."""
        self.rows = self.rows[~mapped(self.rows["answer"], blank, bool)].reset_index(drop=True)
        if self.rows.empty:
            raise ScmError(f"{listing(f['file'] for f in self.files)}: every answer is empty.")

    def leave_out_repeats(self) -> None:
        """A rater's second answer on an item, and an item's second list of ratings."""
        rows = self.counted
        again = rows[rows["rater"] != ""].duplicated(["dimension", "item", "rater"])
        listed = [f["file"] for f in self.files if f["layout"] in (LISTS, WORDS_OF_WARMTH)]
        lists = rows[rows["file"].isin(listed)]
        first = lists.groupby(["dimension", "item"], sort=False)[["file", "line"]].transform(
            "first"
        )
        later = (lists["line"] != first["line"]) | (lists["file"] != first["file"])
        for found in (again, later):
            self.leave_out(found.reindex(self.rows.index, fill_value=False), REPEATED)

    def left_out(self) -> pd.DataFrame:
        rows = self.rows.loc[self.rows["reason"] != "", COLUMNS].reset_index(drop=True)
        rows["file"] = rows["file"].replace(short_paths([file["file"] for file in self.files]))
        return rows.assign(**{c: rows[c].str.replace(JOIN, " | ") for c in ("item", "answer")})

    def warn_of_left_out(self) -> None:
        faults = self.rows[~self.rows["reason"].isin(["", IGNORED])].sort_values(
            "line", kind="stable"
        )
        for (file, reason), rows in faults.groupby(["file", "reason"], sort=False):
            lines = rows.drop_duplicates("line")
            shown = ", ".join(map(str, lines["line"][:_LINES_SHOWN]))
            more = f" and {len(lines) - _LINES_SHOWN:,} more" if len(lines) > _LINES_SHOWN else ""
            # The answers themselves are for `left_out` alone, since warnings go into the record.
            warn(
                f"{file}, line{'s' * (len(lines) > 1)} {shown}{more}: left out {len(rows):,} "
                f"answer{'s' * (len(rows) > 1)} {reason}."
            )

    def account(self, *, tuples: bool = False) -> dict[str, Any]:
        """What was read, in a form fit for JSON."""
        dimensions = []
        for dimension in self.dimensions:
            rows = self.rows[self.rows["dimension"] == dimension]
            items, raters = (rows[name].unique().tolist() for name in ("item", "rater"))
            items = [member for key in items for member in key.split(JOIN)] if tuples else items
            items, raters = (list(filter(None, dict.fromkeys(one))) for one in (items, raters))
            sound = rows.loc[rows["reason"] == "", "item"].unique().tolist()
            first = dict.fromkeys(x for key in sound[:3] for x in key.split(JOIN) if x)
            dimensions.append(
                {"dimension": dimension, "items": len(items), "raters": len(raters) or None}
                | {"ratings": len(rows), "first_items": [brief(item) for item in first][:3]}
                | {"first_raters": raters[:3]}
            )
        reasons = self.rows["reason"].value_counts(sort=False)
        left_out = {str(reason): int(count) for reason, count in reasons.items() if reason}
        return {"inputs": self.files, "dimensions": dimensions, "left_out": left_out}


def mapped(column: pd.Series, function: Callable[[str], Any], kind: Any = object) -> Array:
    """Apply a function once to each distinct value."""
    codes, distinct = pd.factorize(column)
    return np.array([function(value) for value in distinct.tolist()], kind)[codes]
