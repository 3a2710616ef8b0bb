"""How ratings are read, where the files do not show it.

A table of ratings while its columns are being told apart, and the answers taken from it.

Mend the shape of a table before its layout is looked for.

The totals and means that people add to a spreadsheet.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, is_missing_label, is_yes_or_no, to_boolean, to_number
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.keywords import as_list
from scm_spacy.lexicon.formats.tables import SUMMARY_LABELS
from scm_spacy.ratings.answers import (
    COLUMNS,
    JOIN,
    MOST_LABELS,
    SKIPPED,
    is_bracketed,
    rating_in,
    split_list,
)
from scm_spacy.ratings.readers import names

LAYOUTS = ("long", "wide", "rater-rows", "lists", "counts", "best-worst")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    layout: str | None = None
    #: Several columns make one key together.
    item_column: str | Sequence[str] | None = None
    rater_column: str | None = None
    rating_column: str | Sequence[str] | None = None
    #: The name of the one dimension, or new names for some of several.
    dimension: str | Mapping[str, str] | None = None
    #: What answers stand for, as in `{"agree": 1}`.
    recode: Mapping[str, str | float] | None = None
    file_per_rater: bool = False
    #: Of text files that are not UTF-8.
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise ScmError(f"--layout is {self.layout!r}. Give one of {listing(LAYOUTS)}.")

    @property
    def codes(self) -> dict[str, str]:
        """`recode`, to be looked up by the case-folded answer."""
        return {str(old).casefold(): str(new) for old, new in (self.recode or {}).items()}


def check_draws(option: str, draws: int, seed: int) -> None:
    if draws < 1:
        raise ScmError(f"{option} is {draws}. Give at least 1.")
    if seed < 0:
        raise ScmError(f"--seed is {seed}. Give 0 or more.")


#: Starts the name of a further column, which holds a context until the items are named.
CONTEXT = "context:"
_REJECTED = "in a rejected assignment"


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


@dataclass
class Sheet:
    table: WholeTable
    reading: ReadOptions
    #: Whether answers have to be numbers, as they do for everything but agreement.
    numeric: bool
    #: Why each row does not count, if any does not.
    reasons: list[str] = field(default_factory=list)
    used: set[int] = field(default_factory=set)
    #: The cells of the columns that hold the items' contexts, by name.
    contexts: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.plain = [plain_name(name) for name in self.table.header]
        self.reasons = self.reasons or [""] * len(self.table.lines)
        status, marks = self.usual(["assignmentstatus"]), self.usual(["reject"])
        if status is not None:
            # A requester rejects an assignment by writing the reason under `Reject`.
            marked = self.take(marks) if marks is not None else [""] * len(self.reasons)
            for row, (state, mark) in enumerate(zip(self.take(status), marked, strict=True)):
                if state.lower() == "rejected" or not (
                    is_missing(mark) or to_boolean(mark) is False
                ):
                    self.reasons[row] = _REJECTED
        for row, cell in enumerate(self.cells(self.usual(["wascancelled"]))):  # Label Studio's CSV.
            if to_boolean(cell):
                self.reasons[row] = SKIPPED

    def usual(self, candidates: Iterable[str]) -> int | None:
        """The column with the first of these plain names."""
        found = next((name for name in candidates if name in self.plain), None)
        if found and self.plain.count(found) > 1:
            raise ScmError(f"{self.table.name} has several columns named {found!r}. Rename one.")
        return self.plain.index(found) if found else None

    def named(self, option: str, given: str | Sequence[str] | None) -> list[int]:
        found = []
        for name in as_list(given):
            if (position := find_column(self.table.name, self.table.header, name)) is None:
                raise ScmError(
                    f"{option} is {name!r}, but {self.table.name} has the columns "
                    f"{listing(self.table.header, 40)}."
                )
            found.append(position)
        return found

    def rater_column(self) -> int | None:
        given = self.named("--rater-column", self.reading.rater_column)
        taken = set(map(plain_name, as_list(self.reading.item_column)))
        return given[0] if given else self.usual(n for n in names.RATERS if n not in taken)

    def take(self, position: int) -> list[str]:
        self.used.add(position)
        return self.table.columns[position]

    def cells(self, position: int | None) -> list[str]:
        return [""] * len(self.table.lines) if position is None else self.take(position)

    def sample(self, position: int) -> list[str]:
        cells = self.table.columns[position]
        return list(islice((cell for cell in cells if cell and not is_missing(cell)), 500))

    def holds_numbers(self, position: int, share: float = 0.5) -> bool:
        known, sample = self.reading.codes, Counter(self.sample(position))
        numbers = (
            n for c, n in sample.items() if c.casefold() in known or rating_in(c) is not None
        )
        return sum(numbers) >= share * max(1, sample.total())

    def holds_answers(self, position: int) -> bool:
        if self.numeric:
            # A column that is mostly `don't know` is still read, and those answers are reported.
            return self.holds_numbers(position, 0.2)
        return self.holds_numbers(position) or self.holds_labels(position)

    def holds_labels(self, position: int) -> bool:
        cells = set(self.table.columns[position])
        labels = {cell.casefold() for cell in cells if not is_missing_label(cell)}
        return 0 < len(labels) <= MOST_LABELS and max(map(len, labels)) <= 100

    def keys(self, items: list[str], dimensions: list[str]) -> list[tuple[str, ...]]:
        """What each row is about."""
        return list(zip(items, dimensions, *self.contexts.values(), strict=True))

    def answers(
        self,
        answers: list[str],
        *,
        item: str | list[str],
        rater: str | list[str],
        dimension: str | list[str],
        rows: Sequence[int] | None = None,
    ) -> pd.DataFrame:
        """A list has a value for each row of the table. `rows` gives the row of each answer."""
        by_row = {"line": self.table.lines, "dimension": dimension, "item": item, "rater": rater}
        contexts = {CONTEXT + name: cells for name, cells in self.contexts.items()}
        columns = {
            name: cells if rows is None or isinstance(cells, str) else [cells[i] for i in rows]
            for name, cells in (by_row | contexts | {"reason": self.reasons}).items()
        }
        columns["line"] = np.array(columns["line"], int)  # type: ignore[assignment]
        frame = pd.DataFrame(columns | {"file": self.table.name, "answer": answers})
        return frame[[*COLUMNS, *contexts]]

    def filled(self, position: int) -> tuple[list[int], list[str]]:
        """The rows that have an answer in a sparse column, and those answers."""
        cells = self.take(position)
        rows = [row for row, cell in enumerate(cells) if cell]
        return rows, [cells[row] for row in rows]

    def part(self, layout: str, frames: Sequence[pd.DataFrame]) -> FileAnswers:
        frames = [frame for frame in frames if len(frame)]
        if not frames:
            raise ScmError(
                f"No ratings were found in {self.table.name}, which has the columns "
                f"{listing(self.table.header, 40)}. Name them with --rating-column, and give "
                "the numbers that words stand for with --recode."
            )
        answers = pd.concat(frames).sort_values("line", kind="stable")
        unread = [name for at, name in enumerate(self.table.header) if name and at not in self.used]
        return FileAnswers(self.table.name, layout, answers, unread, list(self.contexts))


def with_header(table: WholeTable, known: frozenset[str]) -> WholeTable:
    """A list per item, as VADER has it, is the one layout that is clear without a header."""
    below = [cells[0] for cells in table.columns if cells]
    worded = all(cell and to_number(cell) is None for cell in below)
    if "" in table.header[1:] and worded and any(plain_name(cell) in known for cell in below):
        # What was taken for the header only names groups of columns.
        return replace(rows_of(table, slice(1, None)), header=below, header_line=table.lines[0])
    first, *rest = table.header or [""]
    lists = [at for at, cell in enumerate(table.header) if at and _is_list_of_numbers(cell)]
    if lists:
        header = ["term", *([""] * len(rest))]
        header[lists[-1]] = "ratings"
        return table.headed(header)
    named = any(plain_name(name) in known for name in table.header) or names.is_bookkeeping(first)
    numbers = not named and any(to_number(cell) is not None for cell in rest)
    columns = zip(table.header, table.columns, strict=True)
    labels = rest and all(name and cells.count(name) for name, cells in columns)
    # A DataFrame's columns may be numbered, and still be its header.
    if table.header_line and (numbers or (labels and len(set(table.header)) < len(table.header))):
        raise ScmError(
            f"{table.name}, line {table.header_line}: the table has no header. Add a first line "
            "that names the columns, such as `item,rater,rating` or `rater1,rater2,rater3`."
        )
    return table


def _is_list_of_numbers(cell: str) -> bool:
    parts = split_list(cell)
    several = len(parts) > 2 or is_bracketed(cell)
    return several and all(to_number(part) is not None for part in parts)


def rows_of(table: WholeTable, rows: slice) -> WholeTable:
    return replace(table, lines=table.lines[rows], columns=[cells[rows] for cells in table.columns])


def with_choices_joined(table: WholeTable) -> WholeTable:
    """Make one column of the true/false columns `x.a`, `x.b`… of a radio button.

    Those of check boxes, of which any number may be ticked, stay as they are.
    """
    families = defaultdict(list)
    for at, name in enumerate(table.header):
        form = name.startswith("Answer.")
        stem, dot, choice = name.removeprefix("Answer.").partition(".")
        if dot and not name.startswith("Input."):
            families["Answer." * form + stem].append((at, choice))
    columns = dict(enumerate(zip(table.header, table.columns, strict=True)))
    for stem, members in families.items():
        cells = [table.columns[at] for at, _ in members]
        if len(members) < 2 or not is_yes_or_no(said := set().union(*cells)):
            continue
        ticked = set(filter(to_boolean, said))
        ticks = np.array([[cell in ticked for cell in one] for one in cells], bool).T
        counts = ticks.sum(axis=1)
        choices = np.array([choice for _, choice in members])
        if len(set(choices)) < len(choices):
            raise ScmError(f"{table.name} has two columns for one choice of {stem}. Rename one.")
        # A form's question may go unanswered. In a corpus, no tick means that none applies.
        radio = (counts <= 1 if stem.startswith("Answer.") else counts == 1).mean() >= 0.99
        if radio or all(choice.lower().startswith("option") for choice in choices):
            for at, _ in members[1:]:
                del columns[at]
            columns[members[0][0]] = stem, [JOIN.join(choices[row]) for row in ticks]
    header = [name for name, _ in columns.values()]
    return replace(table, header=header, columns=[cells for _, cells in columns.values()])


def sums_up(cell: str, others: list[str]) -> bool:
    """Whether a cell is the sum or the mean of others, to as many decimals as it has."""
    numbers = [number for other in others if (number := to_number(other)) is not None]
    if (value := to_number(cell)) is None or not numbers:
        return False
    decimals = len(cell.replace(",", ".").partition(".")[2])
    slack = 0.51 * 10.0 ** -min(max(decimals, 1), 6)
    return bool(min(abs(value - sum(numbers)), abs(value - np.mean(numbers))) <= slack)


def without_summary_rows(table: WholeTable) -> WholeTable:
    """Less a last row of totals or of means, or one of each."""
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
