"""Best-worst scaling, in which a rater sees a tuple of items and chooses the best and the worst.

In the table of answers, the item is the whole tuple, and the answer is the pair of choices.
"""

import re

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.ratings.answers import BEST_WORST, JOIN, Answers, shareable, tidy, tuple_key
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet
from scm_spacy.ratings.scales import leave_out_faults

_MEMBER = re.compile(r"(item|term|word|option|text|sentence|tweet|phrase)(\d+|[a-h])")
_POSITION = re.compile(r"(?:item|option)?_?(\d)")


def has_tuples(sheet: Sheet) -> bool:
    """The names of the columns show it, or else the best is always one of its row's other cells."""
    best = sheet.find(names.BEST)
    if best is None or sheet.find(names.WORST) is None:
        return False
    if not sheet.options.item_column and _member_columns(sheet):
        return True
    chosen = all(row.count(row[best]) > 1 for row in zip(*sheet.cells, strict=True) if row[best])
    return chosen and not sheet.holds_numbers(best) and any(sheet.cells[best])


def read_tuples(sheet: Sheet) -> FileAnswers:
    tuples = tuples_in(sheet)
    best, worst = (_choices(sheet.take_first(end), tuples) for end in (names.BEST, names.WORST))
    frame = sheet.frame(
        [JOIN.join(pair) if any(pair) else "" for pair in zip(best, worst, strict=True)],
        item=[tuple_key(members) for members in tuples],
        rater=sheet.take(sheet.rater_column()),
        dimension=sheet.take_dimensions(sheet.find(names.DIMENSIONS)),
    )
    return sheet.collect(BEST_WORST, [frame])


def tuples_in(sheet: Sheet, *, gold: bool = False) -> list[list[str]]:
    """The members of each row's tuple. The columns of a `gold` file cannot be named."""
    has_choices = None not in (sheet.find(names.BEST), sheet.find(names.WORST))
    columns = _member_columns(sheet) if has_choices else []
    if not columns:
        hint = ", or name each item's with --item-column" if has_choices and not gold else ""
        raise ScmError(
            f"{sheet.name} needs the columns Item1, Item2… with BestItem and WorstItem to "
            f"be read as best-worst tuples. Rename them{hint}."
        )
    return [[tidy(cell) for cell in row] for row in zip(*map(sheet.take, columns), strict=True)]


def _member_columns(sheet: Sheet) -> list[int]:
    usual = [column for column in sheet.columns if _MEMBER.fullmatch(sheet.plain[column])]
    return next((columns for columns in (sheet.given_items(), usual) if len(columns) > 1), [])


def _choices(cells: list[str], tuples: list[list[str]]) -> list[str]:
    """The item that each row chose. A form may record its position instead: `2`, or `Item2`."""
    cells = [tidy(cell) for cell in cells]
    rows = list(zip(cells, tuples, strict=True))
    matches = {cell: _POSITION.fullmatch(cell.lower()) for cell in set(cells) - {""}}
    positions = {cell: int(match[1]) - 1 if match else -1 for cell, match in matches.items()}
    by_name = 2 * sum(cell in members for cell, members in rows) > len(rows)
    if by_name or not all(0 <= position < len(tuples[0]) for position in positions.values()):
        return cells
    return [members[positions[cell]] if cell else "" for cell, members in rows]


def check_judgements(answers: Answers, ignored: frozenset[str]) -> None:
    """Leave out the judgements that are impossible. None of the others has a `value`."""
    if len(answers.files_in(BEST_WORST)) < len(answers.files):
        raise ScmError(
            "Some files hold best-worst tuples and others ratings on a scale. "
            "Give each kind in a run of its own."
        )
    rows = answers.rows
    rows["value"] = np.nan
    tuples = (key.split(JOIN) for key in rows["item"].unique())
    twice = {m for members in tuples for m in members if members.count(m) > 1} - ignored
    cure = "Check the columns of the items and of the choices."
    if twice:
        cure = (
            f"{listing(map(shareable, sorted(twice)))} stands twice in a tuple. If it is a "
            "placeholder for other items, give it to --ignore-item, and those tuples will count."
        )
        warn(cure)
    judgements = zip(rows["item"].tolist(), rows["answer"].tolist(), strict=True)
    faults = pd.Series([_fault(item, answer, ignored) for item, answer in judgements], rows.index)
    for fault in filter(None, faults.unique()):
        leave_out_faults(answers, faults == fault, fault, cure)


def _fault(item: str, answer: str, ignored: frozenset[str]) -> str:
    """Why a judgement cannot count, or "". An ignored placeholder may stand for several items."""
    members, (best, worst) = item.split(JOIN), answer.split(JOIN)
    real = [member for member in members if member not in ignored]
    if best not in members or worst not in members:
        return "with a best or worst that is not in the tuple"
    if len(set(real)) < len(real):
        return "of a tuple that lists an item twice"
    if best == worst and not (best in ignored and members.count(best) > 1):
        return "with the same item as best and worst"
    return ""
