"""Quality control: which ratings and which raters count (Words of Warmth, section 3, steps 3, 5).

Gold questions are items whose acceptable answers were settled beforehand. A rater who gets less
than 80% of them right loses all their ratings.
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
    BEST_WORST,
    IGNORED,
    JOIN,
    Answers,
    mapped,
    members_of,
    rating_in,
    shareable,
    split_list,
    tidy,
    tuple_key,
)
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.best_worst import check_judgements, tuples_in
from scm_spacy.ratings.readers.files import read_answers
from scm_spacy.ratings.readers.sheet import ReadOptions, Sheet
from scm_spacy.ratings.scales import read_values
from scm_spacy.stats.agreement import FEWEST_ITEMS

_RANGE = re.compile(r"(\S+?)\s*(?:\.\.|to|:|(?<=\d)[–-](?=\d))\s*(\S+)")


@dataclass(frozen=True)
class Screened:
    """Ratings after quality control."""

    answers: Answers
    #: The valid ratings, before and after raters are dropped.
    before: pd.DataFrame
    after: pd.DataFrame
    scale: Scale | None
    is_best_worst: bool
    ignored: frozenset[str]
    #: Each rater's `gold_answers` and `gold_correct`, or None if there are no gold questions.
    marks: pd.DataFrame | None
    #: The reason for dropping each rater who was dropped.
    dropped: dict[str, str]
    settings: dict[str, Any]
    gold_files: list[str]

    def record(self, command: str, warnings: list[str], **settings: Any) -> dict[str, Any]:
        """The record of a run, to which the command adds its own `settings`."""
        values = self.before["value"]
        return new_record(
            command,
            warnings,
            **self.answers.account(),
            scale=str(self.scale) if self.scale and not self.is_best_worst else None,
            range=None if self.is_best_worst else [float(values.min()), float(values.max())],
            dropped_raters=self.dropped,
            tuples=self.is_best_worst,
            gold=self.gold_files,
            settings=self.settings | settings,
        )


@takes(ReadOptions)
def screen(
    ratings: TablesInput,
    *,
    scale: ScaleInput | None = None,
    gold: TablesInput | None = None,
    min_accuracy: float = 0.8,
    drop_rater: str | Sequence[str] | None = None,
    ignore_item: str | Sequence[str] | None = None,
    **reading: Any,
) -> Screened:
    """Read ratings, and leave out those that are invalid or come from an unreliable rater.

    Args:
        scale: The ends of the rating scale, as in `"1:9"`. Ratings off it are left out. It is
            needed for a lexicon, unless the ratings are evidently on −1 to 1 or −3 to 3. They are
            not taken to be on −3 to 3 if 100 or more all stay within ±2. Reliability needs no
            scale, but without one it stops at a rating that lies far from the rest, such as 99.
        gold: The gold questions: a file or DataFrame with the columns `item` and `accepted`
            (such as `2|3` or `-3 to -1`), and optionally `dimension`. For best-worst data it has
            the columns of a tuple, with `a|b` where either item is right.
        min_accuracy: A rater who gets less than this share of the gold questions right is dropped.
        drop_rater: The ids of raters to drop in any case.
        ignore_item: Items that get no score, such as attention checks and placeholders.
    """
    if not 0 <= min_accuracy <= 1:
        raise ScmError(f"--min-accuracy is {min_accuracy:g}. Give a share from 0 to 1, as in 0.8.")
    options = ReadOptions(**reading)
    answers = read_answers(ratings, options, numeric=True)
    answers.drop_blanks(is_missing)
    ignored = frozenset(map(tidy, as_list(ignore_item)))
    absent = ignored.difference(members_of(answers.rows["item"].unique()))
    if absent:
        raise ScmError(f"--ignore-item names {listing(sorted(absent))}, which nobody rated.")

    is_best_worst = bool(answers.files_in(BEST_WORST))
    if is_best_worst:
        check_judgements(answers, ignored)
    known_scale = UNIT if is_best_worst else read_values(answers, scale)
    # Gold questions are marked first, since they may be ignored items and may be shown again.
    marks = None
    if gold is not None:
        marks = _mark(answers.counted, _read_gold(gold, options, is_best_worst))
    answers.leave_out(answers.rows["item"].isin(ignored), IGNORED)
    answers.leave_out_repeats()
    answers.warn_of_left_out()

    before = answers.counted
    dropped = _raters_to_drop(answers, marks, min_accuracy, as_list(drop_rater))
    answers.leave_out(answers.rows["rater"].isin(list(dropped)), "from a dropped rater")
    after = answers.counted if dropped else before
    if before.empty:
        raise ScmError("Every rating is left out, for the reasons above. Check the input.")
    settings = vars(options) | {"scale": scale, "min_accuracy": min_accuracy}
    settings |= {"drop_rater": as_list(drop_rater), "ignore_item": as_list(ignore_item)}
    sources: Any = gold if isinstance(gold, list | tuple) else [gold]
    files = [str(source) for source in sources if not isinstance(source, pd.DataFrame | None)]
    return Screened(
        answers, before, after, known_scale, is_best_worst, ignored, marks, dropped, settings, files
    )


def _raters_to_drop(
    answers: Answers, marks: pd.DataFrame | None, min_accuracy: float, named: list[str]
) -> dict[str, str]:
    raters = set(answers.rows["rater"].unique()) - {""}
    dropped = dict.fromkeys(map(tidy, named), "named in --drop-rater")
    if not dropped.keys() <= raters:
        raise ScmError(
            f"--drop-rater names {listing(sorted(dropped.keys() - raters))}, but the raters are "
            f"{listing(sorted(raters)) or 'not named'}."
        )
    if marks is None:
        return dropped
    for rater, asked, right in marks.itertuples():
        if rater and right / asked < min_accuracy - 1e-12:
            dropped[rater] = f"{right} of {asked} gold answers right, under {100 * min_accuracy:g}%"
    tested = set(marks.index) - {""}
    untested = set(answers.counted["rater"].unique()) - tested - dropped.keys()
    if untested:
        warn(
            "These raters answered no gold question, and are kept: "
            f"{listing(rater or '(no id)' for rater in sorted(untested))}."
        )
    return dropped


def rater_table(screened: Screened) -> pd.DataFrame:
    """A row for each rater, with the most doubtful raters first."""
    raters = screened.answers.rows["rater"]
    table = pd.DataFrame(index=pd.Index(sorted(set(raters.unique()) - {""}), name="rater"))
    values = screened.before[screened.before["rater"] != ""].groupby("rater")["value"]
    table["ratings"] = values.size().reindex(table.index, fill_value=0)
    table["left_out"] = raters.value_counts().reindex(table.index) - table["ratings"]
    table["mean"], table["sd"] = values.mean(), values.std()
    table["correlation"] = _correlations_with_others(screened.before)
    for name in ("gold_answers", "gold_correct"):
        marks = 0 if screened.marks is None else screened.marks[name]
        table[name] = pd.Series(marks, table.index).fillna(0).astype(int)
    table["gold_accuracy"] = table["gold_correct"] / table["gold_answers"].replace(0, np.nan)
    table["dropped"] = table.index.isin(list(screened.dropped))
    table["reason"] = [screened.dropped.get(rater) for rater in table.index]
    order = ["dropped", "gold_accuracy", "correlation"]
    return table.sort_values(order, ascending=[False, True, True], kind="stable").reset_index()


def _correlations_with_others(rows: pd.DataFrame) -> pd.Series:
    """Pearson's r between each rater's ratings and the others' means on the same items."""
    by_item = rows.groupby(["dimension", "item"])["value"]
    others = (by_item.transform("sum") - rows["value"]) / (by_item.transform("size") - 1)
    pairs = pd.DataFrame({"own": rows["value"], "others": others}).dropna()
    raters = rows["rater"].loc[pairs.index]
    # Centred within dimensions, or a gap between their means would pass for agreement.
    pairs -= pairs.groupby([raters, rows["dimension"].loc[pairs.index]]).transform("mean")
    squares = (pairs**2).groupby(raters).sum()
    spread = np.sqrt(squares.where(squares > 1e-12).prod(axis=1, skipna=False))
    products = (pairs["own"] * pairs["others"]).groupby(raters)
    return (products.sum() / spread).where(products.size() >= FEWEST_ITEMS)


@dataclass
class _Accepted:
    """The right answers to one gold question: ranges of ratings, or best and worst items."""

    ranges: list[tuple[float, float]] = field(default_factory=list)
    best: set[str] = field(default_factory=set)
    worst: set[str] = field(default_factory=set)

    def mark(self, answer: str, value: float) -> list[bool]:
        """Whether an answer is right. A best-worst judgement counts as two answers."""
        if self.ranges:
            return [any(low <= value <= high for low, high in self.ranges)]
        choices = zip(answer.casefold().split(JOIN), (self.best, self.worst), strict=True)
        return [choice in right for choice, right in choices if right]


#: By dimension and case-folded item. The dimension "" stands for all of them.
_Gold = defaultdict[tuple[str, str], _Accepted]


def _mark(rows: pd.DataFrame, gold: _Gold) -> pd.DataFrame:
    """How many gold answers each rater gave, and how many of them were right."""
    if (rows["rater"] == "").all():
        raise ScmError(
            "Gold questions judge raters, but the ratings name none. Give --rater-column, or "
            "leave out --gold."
        )
    asked = rows[["dimension", "item", "rater", "answer", "value"]].assign(
        item=mapped(rows["item"], lambda item: tuple_key(item.casefold().split(JOIN)))
    )
    asked = asked[asked["item"].isin({item for _, item in gold})]
    marks, answered = [], set()
    for dimension, item, rater, answer, value in asked.itertuples(index=False):
        key = (dimension, item) if (dimension, item) in gold else ("", item)
        if key in gold:
            answered.add(key)
            marks += [(rater, right) for right in gold[key].mark(answer, value)]
    unanswered = listing(
        f"{dimension} {' | '.join(map(shareable, item.split(JOIN)))}".strip()
        for dimension, item in gold
        if (dimension, item) not in answered
    )
    if not marks:
        raise ScmError(
            f"No gold question was answered: {unanswered or 'there are none'}. Spell their items "
            f"and dimensions as in the ratings, which are of {listing(rows['dimension'].unique())}."
        )
    if unanswered:
        warn(f"Nobody answered the gold questions {unanswered}. Check their spelling.")
    if rows["dimension"].nunique() > 1 and any(not dimension for dimension, _ in answered):
        warn(
            "Gold questions that name no dimension are held against every dimension. "
            "Add a column `dimension` if that is not meant."
        )
    by_rater = pd.DataFrame(marks, columns=["rater", "right"]).groupby("rater")["right"]
    return pd.DataFrame({"gold_answers": by_rater.size(), "gold_correct": by_rater.sum()})


def _read_gold(inputs: TablesInput, options: ReadOptions, is_best_worst: bool) -> _Gold:
    gold: _Gold = defaultdict(_Accepted)
    add = _add_gold_tuples if is_best_worst else _add_gold_ratings
    headers = names.HEADERS | set(names.ACCEPTED)
    for table in open_tables(inputs, headers, encoding=options.encoding, has_option=True):
        sheet = Sheet(table, ReadOptions(recode=options.recode), numeric=True)
        add(gold, sheet, [names.spelled(cell) for cell in sheet.take_first(names.DIMENSIONS)])
    return gold


def _add_gold_tuples(gold: _Gold, sheet: Sheet, dimensions: list[str]) -> None:
    ends = map(sheet.take_first, (names.BEST, names.WORST))
    rows = zip(sheet.table.lines, dimensions, tuples_in(sheet, gold=True), *ends, strict=True)
    for line, dimension, members, best, worst in rows:
        folded = [member.casefold() for member in members]
        accepted = gold[dimension, tuple_key(folded)]
        for right, cell in ((accepted.best, best), (accepted.worst, worst)):
            choices = [tidy(cell)] if tidy(cell) in members else map(tidy, split_list(cell))
            right.update(choice.casefold() for choice in choices if choice)
            if not right.issubset(folded):
                raise ScmError(f"{sheet.name}, line {line}: {cell!r} is not in the tuple.")


def _add_gold_ratings(gold: _Gold, sheet: Sheet, dimensions: list[str]) -> None:
    """The right answers are in `min` and `max`, in `accepted`, or in a column per dimension."""
    item = sheet.find(names.ITEMS)
    accepted, low, high = map(sheet.find, (names.ACCEPTED, ["min", "low"], ["max", "high"]))
    if low is not None and high is not None:
        ends = zip(sheet.cells[low], sheet.cells[high], strict=True)
        answers = {"": [f"{a} to {b}" if a or b else "" for a, b in ends]}
    elif accepted is not None:
        answers = {"": sheet.cells[accepted]}
    else:
        columns = [c for c in sheet.unused(item) if not names.is_bookkeeping(sheet.header[c])]
        answers = {names.spelled(sheet.header[c]): sheet.cells[c] for c in columns}
    if item is None or not answers:
        raise ScmError(
            f"{sheet.name} has the columns {listing(sheet.header)}. Gold questions need `item` "
            "and `accepted`, which lists the right answers, as in 2|3."
        )
    for column_dimension, cells in answers.items():
        rows = zip(sheet.table.lines, dimensions, sheet.cells[item], cells, strict=True)
        for line, dimension, term, cell in rows:
            if not is_missing(cell):
                ranges = _ranges_in(cell, sheet.options.codes, f"{sheet.name}, line {line}")
                gold[column_dimension or dimension, tidy(term).casefold()].ranges += ranges


def _ranges_in(cell: str, codes: dict[str, str], where: str) -> list[tuple[float, float]]:
    """The ranges in `2|3` or `-3 to -1`. A single rating is both ends of its range."""
    ranges = []
    for part in filter(None, split_list(cell)):
        match = _RANGE.fullmatch(part)
        ends = [to_number(end) for end in match.groups()] if match else [None]
        if None in ends:
            ends = [rating_in(codes.get(part.casefold(), part))]
        numbers = [end for end in ends if end is not None]
        if not numbers:
            raise ScmError(
                f"{where}: {part[:60]!r} is not an answer. List the accepted ratings, as in 2|3, "
                "or give a range, as in -3 to -1."
            )
        ranges.append((min(numbers), max(numbers)))
    return ranges
