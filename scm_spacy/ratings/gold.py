"""Gold questions: items whose acceptable answers were settled beforehand."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing
from scm_spacy.io.sources import TablesInput, open_tables
from scm_spacy.lexicon.numbers import to_number
from scm_spacy.ratings import names
from scm_spacy.ratings.answers import mapped
from scm_spacy.ratings.cells import JOIN, rating_in, split_list, tidy
from scm_spacy.ratings.options import Reading
from scm_spacy.ratings.outputs import brief
from scm_spacy.ratings.sheet import Sheet
from scm_spacy.ratings.tuples import key_of, tuples_in

_ACCEPTED = (
    *(
        f"{right}{what}"
        for right in ("accepted", "acceptable", "gold", "correct", "expected")
        for what in ("", "answer", "answers", "rating", "ratings", "label", "labels")
    ),
    *names.LISTS,
    *names.RATINGS,
)
_RANGE = re.compile(r"(\S+?)\s*(?:\.\.|to|:|(?<=\d)[–-](?=\d))\s*(\S+)")


@dataclass
class Accepted:
    """The right answers to one question."""

    ranges: list[tuple[float, float]] = field(default_factory=list)
    best: set[str] = field(default_factory=set)
    worst: set[str] = field(default_factory=set)

    def marks(self, answer: str, value: float) -> list[bool]:
        """A best-worst judgement is two answers."""
        if self.ranges:
            return [any(low <= value <= high for low, high in self.ranges)]
        picks = zip(answer.casefold().split(JOIN), (self.best, self.worst), strict=True)
        return [pick in right for pick, right in picks if right]


#: By dimension, which is "" for all, and item.
Gold = defaultdict[tuple[str, str], Accepted]


def read_gold(inputs: TablesInput, reading: Reading, *, tuples: bool) -> Gold:
    gold: Gold = defaultdict(Accepted)
    headers = names.HEADERS | set(_ACCEPTED)
    for table in open_tables(inputs, headers, encoding=reading.encoding, has_option=True):
        sheet = Sheet(table, Reading(recode=reading.recode), numeric=True)
        dimensions = [names.spelled(cell) for cell in sheet.cells(sheet.usual(names.DIMENSIONS))]
        (_add_tuples if tuples else _add_ratings)(gold, sheet, dimensions)
    return gold


def _add_tuples(gold: Gold, sheet: Sheet, dimensions: list[str]) -> None:
    ends = (sheet.cells(sheet.usual(end)) for end in (names.BEST, names.WORST))
    rows = zip(sheet.table.lines, dimensions, tuples_in(sheet, gold=True), *ends, strict=True)
    for line, dimension, members, best, worst in rows:
        accepted = gold[dimension, key_of([member.casefold() for member in members])]
        for right, cell in ((accepted.best, best), (accepted.worst, worst)):
            picks = [tidy(cell)] if tidy(cell) in members else map(tidy, split_list(cell))
            right.update(pick.casefold() for pick in picks if pick)
            if right - {member.casefold() for member in members}:
                raise ScmError(f"{sheet.table.name}, line {line}: {cell!r} is not in the tuple.")


def _add_ratings(gold: Gold, sheet: Sheet, dimensions: list[str]) -> None:
    table, item = sheet.table, sheet.usual(names.ITEMS)
    accepted, low, high = map(sheet.usual, (_ACCEPTED, ["min", "low"], ["max", "high"]))
    columns = {
        names.spelled(name): table.columns[at]
        for at, name in enumerate(table.header)
        if at != item and at not in sheet.used and not names.is_bookkeeping(name)
    }
    if low is not None and high is not None:
        ends = zip(table.columns[low], table.columns[high], strict=True)
        columns = {"": [f"{a} to {b}" if a or b else "" for a, b in ends]}
    elif accepted is not None:
        columns = {"": table.columns[accepted]}
    if item is None or not columns:
        raise ScmError(
            f"{table.name} has the columns {listing(table.header)}. Gold questions need `item` "
            "and `accepted`, which lists the right answers, as in 2|3."
        )
    for own, cells in columns.items():
        rows = zip(table.lines, dimensions, table.columns[item], cells, strict=True)
        for line, dimension, term, cell in rows:
            if not is_missing(cell):
                ranges = _ranges(cell, sheet.reading, f"{table.name}, line {line}")
                gold[own or dimension, tidy(term).casefold()].ranges += ranges


def _ranges(cell: str, reading: Reading, place: str) -> list[tuple[float, float]]:
    ranges = []
    for part in filter(None, split_list(cell)):
        found = _RANGE.fullmatch(part)
        ends = [to_number(end) for end in found.groups()] if found else [None]
        ends = [rating_in(reading.codes.get(part.casefold(), part))] if None in ends else ends
        if not (numbers := [end for end in ends if end is not None]):
            raise ScmError(
                f"{place}: {part[:60]!r} is not an answer. List the accepted ratings, as in 2|3, "
                "or give a range, as in -3 to -1."
            )
        ranges.append((min(numbers), max(numbers)))
    return ranges


def mark(rows: pd.DataFrame, gold: Gold) -> pd.DataFrame:
    """How many gold answers each rater gave, and how many were right. Every showing counts."""
    if (rows["rater"] == "").all():
        raise ScmError(
            "Gold questions judge raters, but the ratings name none. Give --rater-column, or "
            "leave out --gold."
        )
    folded = mapped(rows["item"], lambda item: key_of(item.casefold().split(JOIN)))
    asked = rows.assign(item=folded)
    asked = asked[asked["item"].isin({item for _, item in gold})]
    marks, seen = [], set()
    for dimension, item, rater, answer, value in asked[
        ["dimension", "item", "rater", "answer", "value"]
    ].itertuples(index=False):
        if key := next((key for key in ((dimension, item), ("", item)) if key in gold), None):
            seen.add(key)
            marks += [(rater, right) for right in gold[key].marks(answer, value)]
    unseen = listing(
        f"{dimension} {' | '.join(map(brief, item.split(JOIN)))}".strip()
        for dimension, item in gold
        if (dimension, item) not in seen
    )
    if not marks:
        raise ScmError(
            f"No gold question was answered: {unseen or 'there are none'}. Spell their items and "
            f"dimensions as in the ratings, which are of {listing(rows['dimension'].unique())}."
        )
    if unseen:
        warn(f"Nobody answered the gold questions {unseen}. Check their spelling.")
    if rows["dimension"].nunique() > 1 and any(not dimension for dimension, _ in seen):
        warn(
            "Gold questions that name no dimension are held against every dimension. "
            "Add a column `dimension` if that is not meant."
        )
    table = pd.DataFrame(marks, columns=["rater", "right"]).groupby("rater")["right"]
    return pd.DataFrame({"gold_answers": table.size(), "gold_correct": table.sum()})
