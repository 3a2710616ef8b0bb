"""The mean of columns of numbers that the posts come with, such as likes or a model's scores."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, in_words, warn
from scm_spacy.io.cells import is_missing, to_boolean, to_number
from scm_spacy.io.posts import NO_TEXT, Posts
from scm_spacy.measures.base import LARGEST_VALUE, Measure, Passages, Ratios, ratios_of

#: `1,311` and `1.311` could each be read in two ways.
_THOUSANDS = {mark: rf"^\s*[+−–-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*$" for mark in ",."}
#: A cell's notation: a decimal comma, a point that can only be a decimal one, or as in `1.311`.
#: That is doubtful where commas do not separate the cells, since a spreadsheet may mean 1311.
_COMMA, _POINT, _LIKE_THOUSANDS, _DOUBTFUL = 1, 2, 3, 4
_TOTALS = r"(?i)^\s*((grand |sub)?totals?|totale|sum|summe|gesamt|somme|suma):?\s*$"
_FULL_SHARE = 0.95


class ColumnMeasure(Measure):
    """Its details are the notation of each cell.

    Notations are judged over the whole run, so that no number's reading depends on its batch.
    """

    option = "--mean"

    def __init__(self, columns: Sequence[str]) -> None:
        self.dimensions = self.columns = columns

    def measure(self, passages: Passages) -> Ratios:
        posts = passages.scanned.posts
        # A spreadsheet's row of totals has no text, or only its label.
        labelled = pc.match_substring_regex(posts.texts, _TOTALS).fill_null(False)
        blank = (labelled.to_numpy(zero_copy_only=False) | (posts.flags & NO_TEXT != 0))[:, None]
        numbers = np.column_stack([_numbers(posts, name) for name in self.columns])
        notations = np.column_stack([_notations(posts, name) for name in self.columns]) * ~blank
        first = np.arange(len(passages) + 1) * len(self.columns)
        ratios = ratios_of(np.where(blank, np.nan, numbers))
        return ratios._replace(details=(first, notations.ravel()))

    def observe(self, ratios: Ratios) -> dict[Hashable, Any]:
        """For each column and notation, the first number that is written so."""
        assert ratios.details is not None
        notations = ratios.details[1].reshape(ratios.numerators.shape)
        return {
            (dimension, kind): ratios.numerators[np.argmax(kinds == kind), dimension]
            for dimension, kinds in enumerate(notations.T)
            for kind in np.flatnonzero(np.bincount(kinds)).tolist()
        }

    def check(self, posts: int, counts: Array, observed: Mapping[Any, Any]) -> None:
        for dimension, name in enumerate(self.columns):
            examples = {kind: x for (own, kind), x in observed.items() if own == dimension}
            doubt = examples.get(_DOUBTFUL, examples.get(_LIKE_THOUSANDS))
            unproven = _DOUBTFUL in examples and _POINT not in examples
            if doubt is not None and (unproven or _COMMA in examples):
                raise ScmError(
                    f"--mean {name}: '{doubt:.3f}' could be {doubt * 1000:.0f} with a mark for "
                    f"thousands, or a decimal. Write it as {doubt * 1000:.0f} or as {doubt:.4f}, "
                    "and the others alike, or save the table as .xlsx."
                )
            (scored,) = self.summarise(counts[None], dimension).evidence
            if scored < _FULL_SHARE * posts:
                warn(f"Only {scored:,.0f} of {posts:,} posts have a value for --mean {name}.")

    def settings(self) -> dict[str, Any]:
        return {"mean": self.columns}

    @cached_property
    def name(self) -> str:
        return f"the mean of {in_words(self.columns)}"

    def caution(self) -> str:
        return (
            f"The intervals do not cover the errors of any model that gave "
            f"{' or '.join(self.columns)}, which may answer to a group's name alone."
        )

    def methods(self) -> str:
        if self.unit != "post":
            return (
                f"We also compared {self.name} over their {self.unit}s, each of which had its "
                "document's value."
            )
        return f"We also compared {self.name} over their posts."


def _numbers(posts: Posts, name: str) -> Array:
    """NaN where a cell is empty. Arrow reads plain numbers, and `_number` all the others."""
    try:
        numbers: Array = posts.carried[name].cast(pa.float64()).to_numpy(zero_copy_only=False)
        if not (np.abs(numbers) > LARGEST_VALUE).any():
            return numbers
    except pa.ArrowInvalid:
        pass
    cells = [(cell or "").strip() for cell in posts.carried[name].to_pylist()]
    found = {cell: _number(cell) for cell in dict.fromkeys(cells)}
    for cell, number in found.items():
        if number is None:
            text = posts.texts[cells.index(cell)].as_py() or ""
            raise ScmError(
                f"--mean {name}: {cell[:40]!r} is not a plain number, in the post {text[:60]!r}. "
                "Write numbers as in 1234.5, with no mark for thousands, or true and false, or "
                "leave it empty."
            )
    return np.array([found[cell] for cell in cells], float)


def _number(cell: str) -> float | None:
    if is_missing(cell):
        return math.nan
    if re.match(_THOUSANDS[","], cell):
        return None
    try:
        number = float(cell)
    except ValueError:
        answer = to_boolean(cell)
        return to_number(cell) if answer is None else float(answer)
    return None if abs(number) > LARGEST_VALUE else number


def _notations(posts: Posts, name: str) -> Array:
    def matching(pattern: str) -> Array:
        found = pc.match_substring_regex(posts.carried[name], pattern).fill_null(False)
        return np.asarray(found.to_numpy(zero_copy_only=False))

    notations = np.zeros(len(posts.texts), np.uint8)
    commas_are_free = posts.separator not in (None, ",")
    if commas_are_free:
        notations[matching(r"\.\d")] = _POINT
    notations[matching(_THOUSANDS["."])] = _DOUBTFUL if commas_are_free else _LIKE_THOUSANDS
    notations[matching(r",\d")] = _COMMA
    return notations
