"""Gold questions: items whose acceptable answers were settled beforehand.

Quality control, as in Words of Warmth, section 3: which ratings and raters count.

The report on each rater.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, to_number
from scm_spacy.io.outputs import new_record
from scm_spacy.io.tables.sources import TablesInput, open_tables
from scm_spacy.keywords import as_list, takes
from scm_spacy.lexicon.dimensions import UNIT, Scale, ScaleInput
from scm_spacy.ratings.answers import (
    IGNORED,
    JOIN,
    Answers,
    brief,
    mapped,
    rating_in,
    split_list,
    tidy,
)
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.best_worst import BEST_WORST, fault_of, key_of, tuples_in
from scm_spacy.ratings.readers.files import read_answers
from scm_spacy.ratings.readers.sheet import ReadOptions, Sheet
from scm_spacy.ratings.scales import leave_out_faults, read_values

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


def read_gold(inputs: TablesInput, reading: ReadOptions, *, tuples: bool) -> Gold:
    gold: Gold = defaultdict(Accepted)
    headers = names.HEADERS | set(_ACCEPTED)
    for table in open_tables(inputs, headers, encoding=reading.encoding, has_option=True):
        sheet = Sheet(table, ReadOptions(recode=reading.recode), numeric=True)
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


def _ranges(cell: str, reading: ReadOptions, place: str) -> list[tuple[float, float]]:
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


_DROPPED = "from a dropped rater"


@dataclass(frozen=True)
class Screened:
    answers: Answers
    #: The sound ratings, before and after raters are dropped.
    before: pd.DataFrame
    after: pd.DataFrame
    scale: Scale | None
    tuples: bool
    ignored: frozenset[str]
    #: Indexed by rater: `gold_answers` and `gold_correct`. None with no gold questions.
    marks: pd.DataFrame | None
    #: Why each dropped rater was.
    dropped: dict[str, str]
    #: The options given, and the files of gold questions.
    settings: dict[str, Any]
    gold: list[str]

    def record(self, command: str, warnings: list[str], **own: Any) -> dict[str, Any]:
        """`own` are the command's own settings."""
        scale = str(self.scale) if self.scale and not self.tuples else None
        values = self.before["value"]
        ends = None if self.tuples else [float(values.min()), float(values.max())]
        known = {"scale": scale, "range": ends, "dropped_raters": self.dropped}
        read = self.answers.account(tuples=self.tuples) | known | {"tuples": self.tuples}
        return new_record(command, warnings, **read, gold=self.gold, settings=self.settings | own)


@takes(ReadOptions)
def screen(
    ratings: TablesInput,
    *,
    scale: ScaleInput | None = None,
    gold: TablesInput | None = None,
    min_accuracy: float = 0.8,
    drop_rater: str | Sequence[str] | None = None,
    ignore_item: str | Sequence[str] | None = None,
    **options: Any,
) -> Screened:
    if not 0 <= min_accuracy <= 1:
        raise ScmError(f"--min-accuracy is {min_accuracy:g}. Give a share from 0 to 1, as in 0.8.")
    reading = ReadOptions(**options)
    answers = read_answers(ratings, reading, numeric=True)
    answers.drop_blanks(is_missing)
    tuples = BEST_WORST in answers.layouts
    ignored = frozenset(map(tidy, as_list(ignore_item)))
    _check_ignored(answers, ignored)
    known = _check_tuples(answers, ignored) if tuples else read_values(answers, scale)
    marks = None if gold is None else mark(answers.counted, read_gold(gold, reading, tuples=tuples))
    answers.leave_out(answers.rows["item"].isin(ignored), IGNORED)
    answers.leave_out_repeats()
    answers.warn_of_left_out()
    before = answers.counted
    dropped = _dropped(answers, marks, min_accuracy, as_list(drop_rater))
    answers.leave_out(answers.rows["rater"].isin(list(dropped)), _DROPPED)
    after = answers.counted if dropped else before
    if before.empty:
        raise ScmError("Every rating is left out, for the reasons above. Check the input.")
    settings = vars(reading) | {"scale": scale, "min_accuracy": min_accuracy}
    settings |= {"drop_rater": as_list(drop_rater), "ignore_item": as_list(ignore_item)}
    golds: Any = gold if isinstance(gold, list | tuple) else [gold]
    files = [str(one) for one in golds if not isinstance(one, pd.DataFrame | None)]
    return Screened(answers, before, after, known, tuples, ignored, marks, dropped, settings, files)


def _check_ignored(answers: Answers, ignored: frozenset[str]) -> None:
    keys = answers.rows["item"].unique() if ignored else []
    if absent := ignored - {item for key in keys for item in key.split(JOIN)}:
        raise ScmError(f"--ignore-item names {listing(sorted(absent))}, which nobody rated.")


def _check_tuples(answers: Answers, ignored: frozenset[str]) -> Scale:
    if len(answers.layouts) > 1:
        raise ScmError(
            "Some files hold best-worst tuples and others ratings on a scale. "
            "Give each kind in a run of its own."
        )
    rows = answers.rows
    rows["value"] = np.nan
    judgements = zip(rows["item"].tolist(), rows["answer"].tolist(), strict=True)
    faults = pd.Series([fault_of(*judgement, ignored) for judgement in judgements], rows.index)
    twice = [
        member
        for key in rows["item"].unique()
        for member in set(key.split(JOIN)) - ignored
        if key.split(JOIN).count(member) > 1
    ]
    cure = "Check the columns of the items and of the choices."
    if twice:
        cure = (
            f"{listing(map(brief, sorted(set(twice))))} stands twice in a tuple. If it is a "
            "placeholder for other items, give it to --ignore-item, and those tuples will count."
        )
        warn(cure)
    for fault in filter(None, faults.unique()):
        leave_out_faults(answers, faults == fault, fault, cure)
    return UNIT


def _dropped(
    answers: Answers, marks: pd.DataFrame | None, least: float, named: list[str]
) -> dict[str, str]:
    raters = set(answers.rows["rater"].unique()) - {""}
    dropped = dict.fromkeys(map(tidy, named), "named in --drop-rater")
    if absent := dropped.keys() - raters:
        raise ScmError(
            f"--drop-rater names {listing(sorted(absent))}, but the raters are "
            f"{listing(sorted(raters)) or 'not named'}."
        )
    if marks is None:
        return dropped
    for rater, asked, right in marks.itertuples():
        if rater and right / asked < least - 1e-12:
            dropped[rater] = f"{right} of {asked} gold answers right, under {100 * least:g}%"
    active = set(answers.counted["rater"].unique())
    if untested := (active - set(marks.index) | active & {""}) - dropped.keys():
        warn(
            "These raters answered no gold question, and are kept: "
            f"{listing(rater or '(no id)' for rater in sorted(untested))}."
        )
    return dropped


_FEWEST_TO_CORRELATE = 3


def rater_table(screened: Screened) -> pd.DataFrame:
    rows = screened.before[screened.before["rater"] != ""]
    named = screened.answers.rows["rater"]
    table = pd.DataFrame(index=pd.Index(sorted(set(named.unique()) - {""}), name="rater"))
    grouped = rows.groupby("rater")["value"]
    table["ratings"] = grouped.size().reindex(table.index, fill_value=0)
    table["left_out"] = named.value_counts().reindex(table.index) - table["ratings"]
    table["mean"], table["sd"] = grouped.mean(), grouped.std()
    table["correlation"] = _with_others(screened.before)
    for name in ("gold_answers", "gold_correct"):
        marks = 0 if screened.marks is None else screened.marks[name]
        table[name] = pd.Series(marks, table.index).fillna(0).astype(int)
    table["gold_accuracy"] = table["gold_correct"] / table["gold_answers"].replace(0, np.nan)
    table["dropped"] = table.index.isin(list(screened.dropped))
    table["reason"] = [screened.dropped.get(rater) for rater in table.index]
    order = ["dropped", "gold_accuracy", "correlation"]
    return table.sort_values(order, ascending=[False, True, True], kind="stable").reset_index()


def _with_others(rows: pd.DataFrame) -> pd.Series:
    """Pearson's r between a rater's ratings and the mean of the others' on the same items."""
    item = rows.groupby(["dimension", "item"])["value"]
    others = (item.transform("sum") - rows["value"]) / (item.transform("size") - 1)
    pairs = pd.DataFrame({"own": rows["value"], "others": others}).dropna()
    raters = rows["rater"].loc[pairs.index]
    # Centred within dimensions, or a gap between their means would pass for agreement.
    pairs -= pairs.groupby([raters, rows["dimension"].loc[pairs.index]]).transform("mean")
    squares = (pairs**2).groupby(raters).sum()
    spread = np.sqrt(squares.where(squares > 1e-12).prod(axis=1, skipna=False))
    products = (pairs["own"] * pairs["others"]).groupby(raters)
    return (products.sum() / spread).where(products.size() >= _FEWEST_TO_CORRELATE)
