"""What the readers share: the user's options, the table being read, and the answers taken from it.

A reader takes columns from a `Sheet`, and returns them as `FileAnswers`. The columns that it did
not take are reported to the user. Throughout the readers, a `column` is a position in the header.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, is_missing_label, to_boolean, to_number
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.keywords import as_list
from scm_spacy.lexicon.formats.tables import SUMMARY_LABELS
from scm_spacy.ratings.answers import COLUMNS, MOST_LABELS, REPEATED, SKIPPED, rating_in
from scm_spacy.ratings.readers import names

LAYOUTS = ("long", "wide", "rater-rows", "lists", "counts", "best-worst")
#: Starts the name of a column that holds a context, until the context joins the item's name.
CONTEXT = "context:"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read ratings, where the files do not show it.

    Args:
        layout: One of `long`, `wide` (a column per rater), `rater-rows` (a row per rater), `lists`,
            `counts` and `best-worst`. By default it is recognised from the columns. They are read
            as `counts`, and not `wide`, if each row adds up to the same number or to a column such
            as `n_raters`, or if they are called `yes` and `no`. In doubt, an error asks for the
            layout. Exports of Qualtrics and Mechanical Turk need none, and the JSON in the
            latter's `Answer.taskAnswers` is read as columns.
        item_column: The column of the items, or several columns that make up an item together.
        rater_column: The column of the raters' ids.
        rating_column: The column or columns of answers to read. Unless they are named here,
            Qualtrics' timers, display orders and embedded data are not read, nor are tick boxes
            and choices with "Other" outside a loop, nor single questions beside a matrix or loop.
        dimension: The name of what was rated, or new names for some, as in `{"q1": "trust"}`.
        recode: What answers stand for, as in `{"agree": 1}`. Case does not matter.
        file_per_rater: Whether each file holds the answers of one rater.
        encoding: The encoding of text files that are not UTF-8.
    """

    layout: str | None = None
    item_column: str | Sequence[str] | None = None
    rater_column: str | None = None
    rating_column: str | Sequence[str] | None = None
    dimension: str | Mapping[str, str] | None = None
    recode: Mapping[str, str | float] | None = None
    file_per_rater: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise ScmError(f"--layout is {self.layout!r}. Give one of {listing(LAYOUTS)}.")
        if not isinstance(self.recode, Mapping | None):
            raise ScmError('recode is no mapping. Give one such as {"agree": 1}.')

    @property
    def codes(self) -> dict[str, str]:
        """`recode`, to be looked up by the case-folded answer."""
        return {str(old).casefold(): str(new) for old, new in (self.recode or {}).items()}


@dataclass(frozen=True)
class FileAnswers:
    """The answers in one file."""

    file: str
    layout: str
    answers: pd.DataFrame
    unread: list[str] = field(default_factory=list)
    #: The fields in which one text may differ, so that it is several items.
    contexts: list[str] = field(default_factory=list)
    #: Whether the items have no names but the numbers of their rows.
    numbered: bool = False


class Sheet:
    """A table that is being read. Its answers must be `numeric` for everything but agreement."""

    def __init__(self, table: WholeTable, options: ReadOptions, numeric: bool) -> None:
        self.table, self.options, self.numeric = table, options, numeric
        self.name, self.header, self.cells = table.name, table.header, table.columns
        self.columns = range(len(self.header))
        self.plain = [plain_name(name) for name in self.header]
        self.used: set[int] = set()
        #: The cells of the columns that hold the items' contexts, by name.
        self.contexts: dict[str, list[str]] = {}
        #: Why each row is left out, or "" if it counts.
        self.reasons = [""] * len(table.lines)
        self._mark_rejected_and_skipped()

    def _mark_rejected_and_skipped(self) -> None:
        """The columns of Mechanical Turk and Label Studio keep their meaning in any layout."""
        status, reject = self.find(["assignmentstatus"]), self.find(["reject"])
        if status is not None:
            # A requester rejects an assignment by writing the reason under `Reject`.
            verdicts = zip(self.take(status), self.take(reject), strict=True)
            for row, (state, note) in enumerate(verdicts):
                has_reason = not is_missing(note) and to_boolean(note) is not False
                if state.lower() == "rejected" or has_reason:
                    self.reasons[row] = "in a rejected assignment"
        for row, cell in enumerate(self.take_first(["wascancelled"])):
            if to_boolean(cell):
                self.reasons[row] = SKIPPED

    def find(self, plain_names: Iterable[str]) -> int | None:
        """The column with the first of these names that the table has."""
        name = next((name for name in plain_names if name in self.plain), None)
        if name and self.plain.count(name) > 1:
            raise ScmError(f"{self.name} has several columns named {name!r}. Rename one.")
        return self.plain.index(name) if name else None

    def given_items(self) -> list[int]:
        return self._given("--item-column", self.options.item_column)

    def given_ratings(self) -> list[int]:
        return self._given("--rating-column", self.options.rating_column)

    def rater_column(self) -> int | None:
        given = self._given("--rater-column", self.options.rater_column)
        items = set(map(plain_name, as_list(self.options.item_column)))
        return given[0] if given else self.find(name for name in names.RATERS if name not in items)

    def _given(self, option: str, given: str | Sequence[str] | None) -> list[int]:
        columns = []
        for name in as_list(given):
            column = find_column(self.name, self.header, name)
            if column is None:
                raise ScmError(
                    f"{option} is {name!r}, but {self.name} has the columns "
                    f"{listing(self.header, 40)}."
                )
            columns.append(column)
        return columns

    def unused(self, *besides: int | None) -> list[int]:
        return [c for c in self.columns if c not in self.used and c not in besides]

    def take(self, column: int | None) -> list[str]:
        """The cells of a column, which then counts as read. With no column, they are empty."""
        if column is None:
            return [""] * len(self.table.lines)
        self.used.add(column)
        return self.cells[column]

    def take_first(self, plain_names: Iterable[str]) -> list[str]:
        return self.take(self.find(plain_names))

    def take_filled(self, column: int) -> tuple[list[int], list[str]]:
        """The rows that have an answer in a sparse column, and those answers."""
        cells = self.take(column)
        rows = [row for row, cell in enumerate(cells) if cell]
        return rows, [cells[row] for row in rows]

    def take_dimensions(self, column: int | None) -> list[str]:
        """The dimension that a column gives each row, or "" if there is no such column."""
        cells = self.take(column)
        if column is not None and "" in cells:
            raise ScmError(
                f"{self.name}, line {self.table.lines[cells.index('')]}: "
                f"{self.header[column]!r} is empty. Fill it in."
            )
        dimensions = {cell: names.dimension_of(cell) for cell in set(cells)}
        return [dimensions[cell] for cell in cells]

    def sample(self, column: int) -> list[str]:
        """The first cells that are not missing, by which a column is judged."""
        return list(islice((c for c in self.cells[column] if c and not is_missing(c)), 500))

    def holds_numbers(self, column: int, share: float = 0.5) -> bool:
        codes, counts = self.options.codes, Counter(self.sample(column))
        numbers = [c for c in counts if c.casefold() in codes or rating_in(c) is not None]
        return sum(counts[cell] for cell in numbers) >= share * max(1, counts.total())

    def holds_labels(self, column: int) -> bool:
        labels = {cell.casefold() for cell in set(self.cells[column]) if not is_missing_label(cell)}
        return 0 < len(labels) <= MOST_LABELS and max(map(len, labels)) <= 100

    def holds_answers(self, column: int) -> bool:
        if self.numeric:
            # A column that is mostly `don't know` is still read, and those answers are reported.
            return self.holds_numbers(column, 0.2)
        return self.holds_numbers(column) or self.holds_labels(column)

    def keys(self, items: list[str], dimensions: list[str]) -> list[tuple[str, ...]]:
        """What each row is about: its item, its dimension and its contexts."""
        return list(zip(items, dimensions, *self.contexts.values(), strict=True))

    def mark_repeats(self, keys: list[tuple[str, ...]], rows: Iterable[int]) -> None:
        """Of these rows, leave out each whose key an earlier one has."""
        first_rows: dict[tuple[str, ...], int] = {}
        for row in rows:
            if first_rows.setdefault(keys[row], row) != row:
                self.reasons[row] = REPEATED

    def frame(
        self,
        answers: list[str],
        *,
        item: str | list[str],
        rater: str | list[str],
        dimension: str | list[str],
        rows: Sequence[int] | None = None,
    ) -> pd.DataFrame:
        """Answers as a table. `rows` gives the row of each, unless there is one on every row.

        The item, rater and dimension are either one value, or a list with a value for each row.
        """
        by_row = {"line": self.table.lines, "dimension": dimension, "item": item, "rater": rater}
        contexts = {CONTEXT + name: cells for name, cells in self.contexts.items()}
        columns = {
            name: cells if rows is None or isinstance(cells, str) else [cells[i] for i in rows]
            for name, cells in (by_row | contexts | {"reason": self.reasons}).items()
        }
        own = {"file": self.name, "line": np.array(columns["line"], int), "answer": answers}
        return pd.DataFrame({**columns, **own})[[*COLUMNS, *contexts]]

    def collect(self, layout: str, frames: Sequence[pd.DataFrame]) -> FileAnswers:
        frames = [frame for frame in frames if len(frame)]
        if not frames:
            raise ScmError(
                f"No ratings were found in {self.name}, which has the columns "
                f"{listing(self.header, 40)}. Name them with --rating-column, and give "
                "the numbers that words stand for with --recode."
            )
        answers = pd.concat(frames).sort_values("line", kind="stable")
        unread = [self.header[column] for column in self.unused() if self.header[column]]
        return FileAnswers(self.name, layout, answers, unread, list(self.contexts))


def combine_dimensions(of_rows: list[str], of_column: str, columns: int) -> str | list[str]:
    """The dimension of answers whose row and whose column, one of `columns`, may each name one."""
    if not of_rows[0]:
        return of_column
    return [f"{name}.{of_column}" for name in of_rows] if of_column and columns > 1 else of_rows


def rows_of(table: WholeTable, rows: slice) -> WholeTable:
    return replace(table, lines=table.lines[rows], columns=[cells[rows] for cells in table.columns])


def without_summary_rows(table: WholeTable) -> WholeTable:
    """The table without a last row of totals or of means, or one of each."""
    size = len(table.lines)
    for first in range(max(size - 2, 2), size):
        titles = [_summary_title(table, row, first) for row in range(first, size)]
        if all(titles):
            for line, title in zip(table.lines[first:], titles, strict=True):
                warn(
                    f"{table.name}, line {line}: {title!r} sums up the rows above it, and is not "
                    "read."
                )
            return rows_of(table, slice(first))
    return table


def _summary_title(table: WholeTable, row: int, end: int) -> str | None:
    """`total` and `mean` are words too, so the arithmetic on the rows before `end` has to agree."""
    titles = next((c for c in table.columns if c[row].lower().rstrip(":") in SUMMARY_LABELS), None)
    if titles is None or titles.count(titles[row]) > 1:
        return None
    numbers = [cells for cells in table.columns if to_number(cells[row]) is not None]
    if not any(to_number(cells[row]) for cells in numbers):
        return None
    return titles[row] if all(sums_up(cells[row], cells[:end]) for cells in numbers) else None


def sums_up(cell: str, others: list[str]) -> bool:
    """Whether a cell is the sum or the mean of others, to as many decimals as it has."""
    value, numbers = to_number(cell), [x for x in map(to_number, others) if x is not None]
    if value is None or not numbers:
        return False
    decimals = len(cell.replace(",", ".").partition(".")[2])
    tolerance = 0.51 * 10.0 ** -min(max(decimals, 1), 6)
    return bool(min(abs(value - sum(numbers)), abs(value - np.mean(numbers))) <= tolerance)
