"""A table of ratings while its columns are being told apart, and the answers taken from it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.cells import is_missing, is_missing_label, truth
from scm_spacy.io.columns import find_column, plain_name
from scm_spacy.io.tables import WholeTable
from scm_spacy.keywords import as_list
from scm_spacy.ratings import names
from scm_spacy.ratings.cells import rating_in
from scm_spacy.ratings.options import Reading

#: A row for each answer. `reason` says why it is left out, and is empty while it counts.
COLUMNS = ["file", "line", "dimension", "item", "rater", "answer", "reason"]
#: Starts the name of a further column, which holds a context until the items are named.
CONTEXT = "context:"
#: More distinct values than this are not the labels of a scheme.
MOST_LABELS = 30
REPEATED = "repeated (the first counts)"
SKIPPED = "skipped by the annotator"
_REJECTED = "in a rejected assignment"


@dataclass(frozen=True)
class Part:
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
    reading: Reading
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
                if state.lower() == "rejected" or not (is_missing(mark) or truth(mark) is False):
                    self.reasons[row] = _REJECTED
        for row, cell in enumerate(self.cells(self.usual(["wascancelled"]))):  # Label Studio's CSV.
            if truth(cell):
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

    def part(self, layout: str, frames: Sequence[pd.DataFrame]) -> Part:
        frames = [frame for frame in frames if len(frame)]
        if not frames:
            raise ScmError(
                f"No ratings were found in {self.table.name}, which has the columns "
                f"{listing(self.table.header, 40)}. Name them with --rating-column, and give "
                "the numbers that words stand for with --recode."
            )
        answers = pd.concat(frames).sort_values("line", kind="stable")
        unread = [name for at, name in enumerate(self.table.header) if name and at not in self.used]
        return Part(self.table.name, layout, answers, unread, list(self.contexts))
