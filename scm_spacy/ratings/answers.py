"""All the answers that were read, and the account of those that do not count."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.lexicon.model import place_of
from scm_spacy.ratings.cells import JOIN
from scm_spacy.ratings.lists import LISTS, WORDS_OF_WARMTH
from scm_spacy.ratings.outputs import brief, short_paths
from scm_spacy.ratings.sheet import COLUMNS, REPEATED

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
        return sorted(self.rows["dimension"].unique(), key=place_of)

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
