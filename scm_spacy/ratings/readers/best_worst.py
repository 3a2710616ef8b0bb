"""Best-worst tuples: reading them, and scoring their items by counts."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel
from scm_spacy.errors import ScmError
from scm_spacy.ratings.answers import JOIN, tidy
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.item_rows import dimension_cells
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet

BEST_WORST = "best-worst tuples"
_MEMBER = re.compile(r"(item|term|word|option|text|sentence|tweet|phrase)(\d+|[a-h])")


def member_columns(sheet: Sheet) -> list[int]:
    """The columns of a tuple's items, if the table has a best and a worst beside them."""
    if None in (sheet.usual(names.BEST), sheet.usual(names.WORST)):
        return []
    given = sheet.named("--item-column", sheet.reading.item_column)
    usual = [i for i, name in enumerate(sheet.plain) if _MEMBER.fullmatch(name)]
    return given if len(given) > 1 else usual if len(usual) > 1 else []


def has_tuples(sheet: Sheet) -> bool:
    """By the names of the columns, or because the best is always one of its row's other cells."""
    best, columns = sheet.usual(names.BEST), sheet.table.columns
    if best is None or sheet.usual(names.WORST) is None:
        return False
    if not sheet.reading.item_column and member_columns(sheet):
        return True
    chosen = all(row.count(row[best]) > 1 for row in zip(*columns, strict=True) if row[best])
    return chosen and not sheet.holds_numbers(best) and any(columns[best])


def tuples_in(sheet: Sheet, *, gold: bool = False) -> list[list[str]]:
    if not (members := member_columns(sheet)):
        nameable = not gold and None not in (sheet.usual(names.BEST), sheet.usual(names.WORST))
        raise ScmError(
            f"{sheet.table.name} needs the columns Item1, Item2… with BestItem and WorstItem to "
            "be read as best-worst tuples. Rename them"
            + (", or name each item's with --item-column." if nameable else ".")
        )
    return [[tidy(cell) for cell in row] for row in zip(*map(sheet.take, members), strict=True)]


def key_of(members: list[str]) -> str:
    """The order in which a tuple was shown does not make it another tuple."""
    return JOIN.join(sorted(filter(None, members)))


def read_tuples(sheet: Sheet) -> FileAnswers:
    """An answer's item is its whole tuple, and the answer is the best and the worst."""
    tuples = tuples_in(sheet)
    best, worst = (_picks(sheet, end, tuples) for end in (names.BEST, names.WORST))
    frame = sheet.answers(
        [JOIN.join(pair) if any(pair) else "" for pair in zip(best, worst, strict=True)],
        item=[key_of(members) for members in tuples],
        rater=sheet.cells(sheet.rater_column()),
        dimension=dimension_cells(sheet, sheet.usual(names.DIMENSIONS)),
    )
    return sheet.part(BEST_WORST, [frame])


def _picks(sheet: Sheet, end: tuple[str, ...], tuples: list[list[str]]) -> list[str]:
    cells = [tidy(cell) for cell in sheet.cells(sheet.usual(end))]
    pairs = list(zip(cells, tuples, strict=True))
    # A form may record the place of the choice: `2`, or `Item2`.
    places = {
        cell: int(found[2]) - 1
        if (found := re.fullmatch(r"(item|option)?_?(\d)", cell.lower()))
        else -1
        for cell in set(cells) - {""}
    }
    by_name = 2 * sum(cell in members for cell, members in pairs) > len(pairs)
    if by_name or not all(0 <= place < len(tuples[0]) for place in places.values()):
        return cells
    return [members[places[cell]] if cell else "" for cell, members in pairs]


def fault_of(item: str, answer: str, ignored: frozenset[str]) -> str:
    """Why a judgement cannot be counted, or "". A placeholder may stand for several items."""
    members, (best, worst) = item.split(JOIN), answer.split(JOIN)
    real = [member for member in members if member not in ignored]
    if best not in members or worst not in members:
        return "with a best or worst that is not in the tuple"
    if len(set(real)) < len(real):
        return "of a tuple that lists an item twice"
    if best == worst and not (best in ignored and members.count(best) > 1):
        return "with the same item as best and worst"
    return ""


@dataclass(frozen=True)
class Judgements:
    """The judgements of one dimension, with those of each tuple side by side."""

    items: list[str]
    #: How many judgements each tuple has.
    counts: Array
    #: A row per judgement: the codes of the items shown. The code `len(items)` is for no item.
    shown: Array
    #: Like `shown`: 1 for the best, −1 for the worst, and otherwise 0.
    points: Array

    @classmethod
    def of(cls, answers: pd.DataFrame, ignored: frozenset[str]) -> "Judgements":
        ordered = answers.sort_values(["item", "answer"])
        tuples = [key.split(JOIN) for key in ordered["item"].tolist()]
        items = sorted({member for members in tuples for member in members} - ignored)
        codes = {item: code for code, item in enumerate(items)}
        width = max(map(len, tuples), default=0)
        shown = np.array(
            [[codes.get(m, len(items)) for m in one + [""] * (width - len(one))] for one in tuples],
            np.int32,
        ).reshape(len(tuples), width)
        picks = [[codes.get(m, -1) for m in one.split(JOIN)] for one in ordered["answer"].tolist()]
        best, worst = np.array(picks, int).reshape(-1, 2).T[:, :, None]
        counts = np.bincount(pd.factorize(ordered["item"])[0])
        return cls(items, counts, shown, (shown == best).astype(np.int8) - (shown == worst))

    def tallies(self, rows: Array | None = None) -> Array:
        """Each item's best minus worst, and below it its appearances, in some judgements."""
        sums = np.zeros((2, len(self.items) + 1), np.int64)
        _add(self.shown, self.points, np.arange(len(self.shown)) if rows is None else rows, sums)
        return sums[:, :-1]


@kernel
def _add(shown: Array, points: Array, rows: Array, sums: Array) -> None:
    for i in range(len(rows)):
        for place in range(shown.shape[1]):
            item = at(shown[at(rows[i]), place])
            sums[0, item] += points[at(rows[i]), place]
            sums[1, item] += 1
