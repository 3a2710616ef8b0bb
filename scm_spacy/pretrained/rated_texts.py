"""Read a table of people's ratings of how texts portray their targets, to train or test a model."""

import math
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.cells import is_missing_name
from scm_spacy.io.files import PathInput
from scm_spacy.io.repair import repair_text
from scm_spacy.io.tables.base import column_listing, find_column
from scm_spacy.io.tables.reading import WholeTable, read_numbers, read_one_table
from scm_spacy.matching.names import find_name
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES

#: People rate from −3 to 3.
_TOP = 3
#: With fewer ratings than this, their range says little about the scale that was used.
_ENOUGH = 30


class RatedText(NamedTuple):
    text: str
    target: str
    #: The mean rating on each scale that has any, from −1 to 1.
    ratings: dict[str, float]

    def passage(self) -> Passage:
        """The text as `scm portray --target-column` reads it."""
        return Passage(self.text, find_name(self.text, self.target))

    def row(self) -> list[float]:
        """The ratings in the order of `SCALES`, with NaN for those that are missing."""
        return [self.ratings.get(scale, math.nan) for scale in SCALES]


def read_rated_texts(path: PathInput) -> list[RatedText]:
    """Read `text`, `target` and any of `SCALES`. Rows of the same text and target are averaged."""
    table = read_one_table(path, ["text", "target"])
    columns = {name: find_column(table.name, table.header, name) for name in SCALES}
    texts, targets = _cells(table, "text"), _cells(table, "target")
    ratings = {name: _ratings(table, at) for name, at in columns.items() if at is not None}
    found: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    unrated = 0
    for row, (line, text, target) in enumerate(zip(table.lines, texts, targets, strict=True)):
        given = {name: own[row] for name, own in ratings.items() if not math.isnan(own[row])}
        if not given:
            unrated += 1
            continue
        place = f"{table.name}, line {line}"
        key = _repaired(text, "text", place), _repaired(target, "target", place)
        for name, rating in given.items():
            found[key][name].append(rating / _TOP)
    if not found:
        raise ScmError(
            f"{table.name} has no ratings. Give them from −3 to 3, under any of trust, "
            f"sociability, competence and warmth. Its columns are {column_listing(table.header)}."
        )
    if unrated:
        warn(f"{table.name} has no rating in {unrated:,} of its rows, which are left out.")
    _warn_of_another_scale(table.name, np.concatenate(list(ratings.values())))
    return [
        RatedText(*key, {name: fmean(values) for name, values in own.items()})
        for key, own in found.items()
    ]


def _cells(table: WholeTable, name: str) -> list[str]:
    position = find_column(table.name, table.header, name)
    if position is None:
        raise ScmError(
            f"{table.name} has no column {name!r}. A table of ratings needs 'text' and 'target', "
            f"and its columns are {column_listing(table.header)}."
        )
    return table.columns[position]


def _ratings(table: WholeTable, position: int) -> Array:
    ratings = read_numbers(table, position)
    for row in np.flatnonzero(abs(ratings) > _TOP):
        raise ScmError(
            f"{table.name}, line {table.lines[row]}: {table.columns[position][row]} under "
            f"{table.header[position]!r} is off the scale of −3 to 3. Rescale the ratings (from "
            "1 to 7, subtract 4), and leave a missing one empty."
        )
    return ratings


def _repaired(cell: str, name: str, place: str) -> str:
    """A text or a target, as it is once the batch commands have read it."""
    if is_missing_name(cell):
        raise ScmError(f"{place} has a rating, but no {name}. Fill it in, or delete the row.")
    repaired = repair_text(cell)
    if repaired is None:
        raise ScmError(f"{place}: the {name} is Python bytes that are not UTF-8. Write it as text.")
    return repaired


def _warn_of_another_scale(file: str, ratings: Array) -> None:
    """Ratings from 0 to 1 or from 1 to 3 fit the scale, but would teach the model other scores."""
    given = ratings[~np.isnan(ratings)]
    if len(given) >= _ENOUGH and (given.min() >= 0 or abs(given).max() <= 1):
        warn(
            f"The ratings in {file} run only from {given.min():g} to {given.max():g}. They are "
            "read on the scale of −3 to 3, where 0 is neutral. If theirs is another, rescale them."
        )
