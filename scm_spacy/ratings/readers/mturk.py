"""Mechanical Turk's batch results: a row per assignment, which may cover several items."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records
from scm_spacy.keywords import as_list
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.contexts import is_context, is_trait
from scm_spacy.ratings.readers.item_rows import is_lexicon
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet

#: For each name less its number, the column of each number. 0 is also for no number.
Slots = dict[str, dict[int, int]]
_PACKED = "Answer.taskAnswers"


def is_batch(table: WholeTable) -> bool:
    return all(any(n.startswith(start) for n in table.header) for start in ("Input.", "Answer."))


def with_usual_prefixes(table: WholeTable) -> WholeTable:
    header = [re.sub(r"(?i)^(input|answer)\.", lambda m: m[0].title(), n) for n in table.header]
    return replace(table, header=header)


def with_answers_unpacked(table: WholeTable) -> WholeTable:
    """A form's answers may come as JSON in one column. Give each the column that it would have."""
    if _PACKED not in table.header:
        return table
    at, forms = table.header.index(_PACKED), []
    for line, cell in zip(table.lines, table.columns[at], strict=True):
        try:
            (form,) = [{}] if is_missing(cell) else json.loads(cell)
            forms.append(dict(_fields("Answer", form)))
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise ScmError(
                f"{table.name}, line {line}: {_PACKED} does not hold one form's answers as JSON. "
                "Download the batch again."
            ) from None
    own = Records(table.name, table.lines, forms).as_table()
    return replace(
        table,
        header=[*table.header[:at], *own.header, *table.header[at + 1 :]],
        columns=[*table.columns[:at], *own.columns, *table.columns[at + 1 :]],
    )


def _fields(stem: str, form: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in form.items():
        name = f"{stem}.{key}"
        yield from _fields(name, value) if isinstance(value, dict) else [(name, value)]


def without_prefixes(table: WholeTable) -> WholeTable:
    return replace(table, header=list(map(without_prefix, table.header)))


def without_prefix(name: str) -> str:
    return re.sub(r"(?i)^(input|answer)\.", "", name)


def read_batch(sheet: Sheet) -> FileAnswers:
    # Inputs such as `sentence1` and `sentence2` may be the parts of one item, if they are named.
    named = {plain_name(without_prefix(name)) for name in as_list(sheet.reading.item_column)}
    whole = _slots(sheet, "Input.", numbered=False)
    single = all(len(slots) == 1 for slots in _slots(sheet, "Answer.").values())
    parts = named and named <= set(map(plain_name, whole)) and single
    inputs = whole if parts else _slots(sheet, "Input.")
    stems = _item_stems(sheet, inputs)
    places = max((inputs[stem] for stem in stems), key=len)
    raters = sheet.cells(_rater_column(sheet))
    questions = _question_slots(sheet, places, raters)
    shown = {stem: _shown(slots, places) for stem, slots in inputs.items()}
    if uneven := [stem for stem in stems if not shown[stem]]:
        raise ScmError(
            f"{sheet.table.name}: the inputs {listing(uneven)} are not numbered as the other items "
            "are. Leave them out of --item-column."
        )
    items = {
        number: [
            " | ".join(key) if any(key) else ""
            for key in zip(*(sheet.take(shown[stem][number]) for stem in stems), strict=True)
        ]
        for number in places
    }
    others = {names.snake(stem): at for stem, at in shown.items() if at and stem not in stems}
    keyed = sheet.reading.item_column or is_lexicon(sheet, plain_name(stems[0]))
    apart = [name for name in others if is_context(name) or plain_name(name) in names.TEXT_IDS]
    contexts = [] if keyed else apart
    frames = []
    for number, cells in items.items():
        sheet.contexts = {name: sheet.take(others[name][number]) for name in contexts}
        for question, slots in questions.items():
            given, dimension = sheet.take(slots[number]), names.dimension_of(question)
            frames.append(sheet.answers(given, item=cells, rater=raters, dimension=dimension))
    # The last task of a batch may have fewer items than places.
    part = sheet.part(
        "Mechanical Turk", [f[(f["item"] != "") | (f["answer"] != "")] for f in frames]
    )
    _warn_of_positions(sheet, part.answers["answer"])
    return replace(part, unread=[n for n in part.unread if n.startswith(("Input.", "Answer."))])


def _rater_column(sheet: Sheet) -> int | None:
    """A form may ask workers for an id of their own."""
    asked = plain_name(f"Answer.{sheet.reading.rater_column}")
    is_asked = sheet.reading.rater_column and asked in sheet.plain
    return sheet.plain.index(asked) if is_asked else sheet.rater_column()


def _slots(sheet: Sheet, prefix: str, *, numbered: bool = True) -> Slots:
    found: Slots = defaultdict(dict)
    for at, column in enumerate(sheet.table.header):
        if column.startswith(prefix) and not (prefix == "Answer." and at in sheet.used):
            name = column.removeprefix(prefix)
            digits = re.findall(r"\d+", name) if numbered else []
            if len(digits) == 1:
                found[names.snake(name.replace(digits[0], "_"))][int(digits[0])] = at
            else:
                found[name][0] = at
    return found


def _chosen(sheet: Sheet, option: str, given: list[str], slots: Slots) -> Slots:
    """A question is named by any of its columns, or by what they have in common."""
    chosen = {}
    for name in given:
        bare = plain_name(without_prefix(name))
        spellings = (bare, re.sub(r"\d", "", bare))
        found = [stem for one in spellings for stem in slots if plain_name(stem) == one]
        if not found:
            raise ScmError(f"{option} is {name!r}, but {sheet.table.name} has {listing(slots)}.")
        chosen[found[0]] = slots[found[0]]
    return chosen


def _item_stems(sheet: Sheet, inputs: Slots) -> list[str]:
    if given := _chosen(sheet, "--item-column", as_list(sheet.reading.item_column), inputs):
        return list(given)
    usual = [stem for name in names.ITEMS for stem in inputs if plain_name(stem) == name]
    found = usual[:1] or [stem for stem in inputs if not is_context(stem)] or list(inputs)
    if len(found) > 1:
        raise ScmError(
            f"{sheet.table.name} has the inputs {listing(found)}. Name the one that holds the "
            "items with --item-column."
        )
    return found


def _shown(slots: dict[int, int], places: dict[int, int]) -> dict[int, int]:
    """The column of an input that is shown with each item. Empty if the numbers do not match."""
    if len(slots) == 1:
        return dict.fromkeys(places, *slots.values())
    return slots if slots.keys() == places.keys() else {}


def _question_slots(sheet: Sheet, items: dict[int, int], raters: list[str]) -> Slots:
    slots = _slots(sheet, "Answer.", numbered=len(items) > 1)
    given = _chosen(sheet, "--rating-column", as_list(sheet.reading.rating_column), slots)
    questions = given or {
        stem: columns
        for stem, columns in slots.items()
        if not names.is_bookkeeping(stem or "q") and any(map(sheet.holds_answers, columns.values()))
    }
    if len(items) == 1:
        cells = {stem: sheet.table.columns[columns[0]] for stem, columns in questions.items()}
        asked = [stem for stem in questions if given or not is_trait(stem, cells[stem], raters)]
        questions = {stem: questions[stem] for stem in asked or questions}
        return {stem: dict.fromkeys(items, columns[0]) for stem, columns in questions.items()}
    matching = {stem: found for stem, found in questions.items() if found.keys() == items.keys()}
    for stem, found in questions.items():
        if stem not in matching and (given or not matching or len(found) > 1):
            raise ScmError(
                f"{sheet.table.name}: the items are numbered {listing(sorted(items))}, but the "
                f"answers are {listing(sheet.table.header[at] for at in found.values())}. "
                "Give each answer the number of its item. If they are the parts of one item, name "
                "each with --item-column."
            )
    return matching


def _warn_of_positions(sheet: Sheet, answers: pd.Series) -> None:
    """Numbers that start at 0 or 1 may only count the buttons, from either end of the scale."""
    options = [a for a in answers.unique() if re.fullmatch(r"option_?-?\d+", a, re.IGNORECASE)]
    if sheet.numeric and options and not sheet.reading.recode and "-" not in "".join(options):
        warn(
            f"{sheet.table.name}: each answer option_N is read as the rating N. If the options "
            "ran from high to low, or stood for other numbers, say so with --recode option_1=3 "
            "and so on."
        )
