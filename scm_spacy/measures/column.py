"""Read the columns of numbers that `--mean` names, in one way for a whole run."""

import math
import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.cells import is_missing, to_boolean, to_number
from scm_spacy.io.posts import NO_TEXT, Posts

#: These could be read in two ways.
_THOUSANDS = {mark: rf"^\s*[+−–-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*$" for mark in ",."}
#: Its square must be a number too.
_LARGEST = 1e100
#: How a cell is written: with a decimal comma, with a point that can only be a decimal one, or as
#: `1.311`. Where commas do not part the cells, `1.311` may be from a spreadsheet that means 1311.
_COMMA, _POINT, _LIKE_THOUSANDS, _DOUBTFUL = 1, 2, 3, 4


def column_numbers(posts: Posts, name: str) -> tuple[Array, Array]:
    """The numbers, and how each is written, for `Notations`.

    A number is NaN where the cell is empty, or the row has no text and may be one of totals.
    """
    cells, blank = posts.carried[name], posts.flags & NO_TEXT != 0
    try:
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        numbers = None
    if numbers is None or (np.abs(numbers) > _LARGEST).any():
        numbers = _as_typed(posts, name)

    def matching(pattern: str) -> Array:
        found = pc.match_substring_regex(cells, pattern).fill_null(False)
        return np.asarray(found.to_numpy(zero_copy_only=False))

    notations = np.zeros(len(cells), np.uint8)
    unsure = posts.separator not in (None, ",")
    if unsure:
        notations[matching(r"\.\d")] = _POINT
    notations[matching(_THOUSANDS["."])] = _DOUBTFUL if unsure else _LIKE_THOUSANDS
    notations[matching(r",\d")] = _COMMA
    return np.where(blank, np.nan, numbers), notations * ~blank


class Notations:
    """Notes how all of a run's numbers are written, so that no reading depends on its batch."""

    def __init__(self, names: Sequence[str]) -> None:
        self._examples: dict[str, dict[int, float]] = {name: {} for name in names}

    def add(self, numbers: Array, notations: Array) -> None:
        """Both have the shape (posts, columns)."""
        for examples, values, kinds in zip(
            self._examples.values(), numbers.T, notations.T, strict=True
        ):
            for kind in np.flatnonzero(np.bincount(kinds)).tolist():
                examples.setdefault(kind, values[np.argmax(kinds == kind)])

    def check(self) -> None:
        for name, examples in self._examples.items():
            doubt = examples.get(_DOUBTFUL, examples.get(_LIKE_THOUSANDS))
            unproven = _DOUBTFUL in examples and _POINT not in examples
            if doubt is not None and (unproven or _COMMA in examples):
                raise ScmError(
                    f"--mean {name}: '{doubt:.3f}' could be {doubt * 1000:.0f} with a mark for "
                    f"thousands, or a decimal. Write it as {doubt * 1000:.0f} or as {doubt:.4f}, "
                    "and the others alike, or save the table as .xlsx."
                )


def _as_typed(posts: Posts, name: str) -> Array:
    cells = [(cell or "").strip() for cell in posts.carried[name].to_pylist()]
    found = {cell: _number(cell) for cell in dict.fromkeys(cells)}
    for cell, number in found.items():
        if number is None:
            _refuse(name, cell, posts.texts[cells.index(cell)].as_py() or "")
    return np.array([found[cell] for cell in cells], float)


def _number(cell: str) -> float | None:
    if is_missing(cell):
        return math.nan
    if re.match(_THOUSANDS[","], cell):
        return None
    try:
        number = float(cell)
    except ValueError:
        said = to_boolean(cell)
        return to_number(cell) if said is None else float(said)
    return None if abs(number) > _LARGEST else number


def _refuse(name: str, cell: str, text: str) -> NoReturn:
    raise ScmError(
        f"--mean {name}: {cell[:40]!r} is not a plain number, in the post {text[:60]!r}. Write "
        "numbers as in 1234.5, with no mark for thousands, or true and false, or leave it empty."
    )
