"""Mechanical Turk's batch results, with a row for each assignment.

Columns that start with `Input.` hold what was shown, and those with `Answer.` what was answered. An
assignment may cover several items, whose columns are then numbered: `Input.word1`, `Answer.trust1`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, is_yes_or_no, to_boolean
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import JOIN
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.contexts import is_context_name, is_trait
from scm_spacy.ratings.readers.item_rows import holds_terms
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet

#: For each stem, which is a name without its number, the column of each number. No number is 0.
_Fields = dict[str, dict[int, int]]
_PREFIX = re.compile(r"^(input|answer)\.", re.IGNORECASE)
_PACKED = "Answer.taskAnswers"


def is_batch(table: WholeTable) -> bool:
    return all(any(n.startswith(prefix) for n in table.header) for prefix in ("Input.", "Answer."))


def without_prefix(name: str) -> str:
    return _PREFIX.sub("", name)


def with_column_per_question(table: WholeTable) -> WholeTable:
    """Undo what forms do to their answers: pack them as JSON, or give each choice a column."""
    header = [_PREFIX.sub(lambda match: match[0].title(), name) for name in table.header]
    table = replace(table, header=header)
    return _join_radio_buttons(_unpack(table) if _PACKED in header else table)


def _unpack(table: WholeTable) -> WholeTable:
    packed, forms = table.header.index(_PACKED), []
    for line, cell in zip(table.lines, table.columns[packed], strict=True):
        try:
            (form,) = [{}] if is_missing(cell) else json.loads(cell)
            forms.append(dict(_flatten("Answer", form)))
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise ScmError(
                f"{table.name}, line {line}: {_PACKED} does not hold one form's answers as JSON. "
                "Download the batch again."
            ) from None
    answers = Records(table.name, table.lines, forms).as_table()
    return replace(
        table,
        header=[*table.header[:packed], *answers.header, *table.header[packed + 1 :]],
        columns=[*table.columns[:packed], *answers.columns, *table.columns[packed + 1 :]],
    )


def _flatten(stem: str, form: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in form.items():
        name = f"{stem}.{key}"
        yield from _flatten(name, value) if isinstance(value, dict) else [(name, value)]


def _join_radio_buttons(table: WholeTable) -> WholeTable:
    """Make one column of a radio button's true/false columns `x.a`, `x.b`…, in any table.

    Those of check boxes, of which any number may be ticked, stay as they are.
    """
    questions = defaultdict(list)
    for column, name in enumerate(table.header):
        _, dot, choice = name.removeprefix("Answer.").partition(".")
        if dot and not name.startswith("Input."):
            questions[name.removesuffix(dot + choice)].append((column, choice))
    columns = dict(enumerate(zip(table.header, table.columns, strict=True)))
    for question, members in questions.items():
        cells = [table.columns[column] for column, _ in members]
        if len(members) < 2 or not is_yes_or_no(set().union(*cells)):
            continue
        choices = np.array([choice for _, choice in members])
        if len(set(choices)) < len(choices):
            raise ScmError(
                f"{table.name} has two columns for one choice of {question}. Rename one."
            )
        yes = set(filter(to_boolean, set().union(*cells)))
        ticks = np.array([[cell in yes for cell in column] for column in cells], bool).T
        counts = ticks.sum(axis=1)
        # A form's question may go unanswered. In a corpus, no tick means that none applies.
        single = counts <= 1 if question.startswith("Answer.") else counts == 1
        if single.mean() >= 0.99 or all(choice.lower().startswith("option") for choice in choices):
            for column, _ in members[1:]:
                del columns[column]
            columns[members[0][0]] = question, [JOIN.join(choices[row]) for row in ticks]
    header = [name for name, _ in columns.values()]
    return replace(table, header=header, columns=[cells for _, cells in columns.values()])


def read_batch(sheet: Sheet) -> FileAnswers:
    inputs = _inputs(sheet)
    stems = _item_stems(sheet, inputs)
    numbers = max((list(inputs[stem]) for stem in stems), key=len)
    raters = sheet.take(_rater_column(sheet))
    questions = _questions(sheet, numbers, raters)
    shown = {stem: _shown_with(columns, numbers) for stem, columns in inputs.items()}
    uneven = [stem for stem in stems if not shown[stem]]
    if uneven:
        raise ScmError(
            f"{sheet.name}: the inputs {listing(uneven)} are not numbered as the other items "
            "are. Leave them out of --item-column."
        )
    contexts = {}
    if not sheet.options.item_column and not holds_terms(sheet, plain_name(stems[0])):
        others = {names.snake(s): shown[s] for s in shown if shown[s] and s not in stems}
        apart = [n for n in others if is_context_name(n) or plain_name(n) in names.TEXT_IDS]
        contexts = {name: others[name] for name in apart}
    frames = []
    for number in numbers:
        parts = zip(*(sheet.take(shown[stem][number]) for stem in stems), strict=True)
        items = [" | ".join(key) if any(key) else "" for key in parts]
        sheet.contexts = {name: sheet.take(columns[number]) for name, columns in contexts.items()}
        for question, columns in questions.items():
            answers, dimension = sheet.take(columns[number]), names.dimension_of(question)
            frame = sheet.frame(answers, item=items, rater=raters, dimension=dimension)
            # The last assignment of a batch may have fewer items than the form has room for.
            frames.append(frame[(frame["item"] != "") | (frame["answer"] != "")])
    result = sheet.collect("Mechanical Turk", frames)
    _warn_of_option_numbers(sheet, result.answers["answer"])
    return replace(result, unread=[name for name in result.unread if _PREFIX.match(name)])


def _rater_column(sheet: Sheet) -> int | None:
    """A form may ask workers for an id of their own."""
    asked = plain_name(f"Answer.{sheet.options.rater_column}")
    is_asked = sheet.options.rater_column and asked in sheet.plain
    return sheet.plain.index(asked) if is_asked else sheet.rater_column()


def _fields(sheet: Sheet, prefix: str, *, numbered: bool = True) -> _Fields:
    fields: _Fields = defaultdict(dict)
    for column in sheet.unused() if prefix == "Answer." else sheet.columns:
        if sheet.header[column].startswith(prefix):
            name = sheet.header[column].removeprefix(prefix)
            digits = re.findall(r"\d+", name) if numbered else []
            if len(digits) == 1:
                fields[names.snake(name.replace(digits[0], "_"))][int(digits[0])] = column
            else:
                fields[name][0] = column
    return fields


def _inputs(sheet: Sheet) -> _Fields:
    """Inputs such as `sentence1` and `sentence2` are the parts of one item if the user says so."""
    named = {plain_name(without_prefix(name)) for name in as_list(sheet.options.item_column)}
    whole = _fields(sheet, "Input.", numbered=False)
    one_item = all(len(columns) == 1 for columns in _fields(sheet, "Answer.").values())
    are_parts = named and named <= set(map(plain_name, whole)) and one_item
    return whole if are_parts else _fields(sheet, "Input.")


def _given(sheet: Sheet, option: str, given: list[str], fields: _Fields) -> _Fields:
    """The user may name a field by any of its columns, or by its stem."""
    chosen = {}
    for name in given:
        bare = plain_name(without_prefix(name))
        spellings = (bare, re.sub(r"\d", "", bare))
        stems = [stem for one in spellings for stem in fields if plain_name(stem) == one]
        if not stems:
            raise ScmError(f"{option} is {name!r}, but {sheet.name} has {listing(fields)}.")
        chosen[stems[0]] = fields[stems[0]]
    return chosen


def _item_stems(sheet: Sheet, inputs: _Fields) -> list[str]:
    given = _given(sheet, "--item-column", as_list(sheet.options.item_column), inputs)
    if given:
        return list(given)
    usual = [stem for name in names.ITEMS for stem in inputs if plain_name(stem) == name]
    stems = usual[:1] or [stem for stem in inputs if not is_context_name(stem)] or list(inputs)
    if len(stems) > 1:
        raise ScmError(
            f"{sheet.name} has the inputs {listing(stems)}. Name the one that holds the "
            "items with --item-column."
        )
    return stems


def _shown_with(columns: dict[int, int], numbers: list[int]) -> dict[int, int]:
    """The column of an input that is shown with each item. Empty if the numbers do not match."""
    if len(columns) == 1:
        return dict.fromkeys(numbers, *columns.values())
    return columns if columns.keys() == set(numbers) else {}


def _questions(sheet: Sheet, numbers: list[int], raters: list[str]) -> _Fields:
    """The fields that were answered for each of the numbered items."""
    fields = _fields(sheet, "Answer.", numbered=len(numbers) > 1)
    given = _given(sheet, "--rating-column", as_list(sheet.options.rating_column), fields)
    questions = given or {
        stem: columns
        for stem, columns in fields.items()
        if not names.is_bookkeeping(stem or "q") and any(map(sheet.holds_answers, columns.values()))
    }
    if len(numbers) == 1:
        only = {stem: columns[0] for stem, columns in questions.items()}
        asked = [s for s in only if given or not is_trait(s, sheet.cells[only[s]], raters)]
        return {stem: {numbers[0]: only[stem]} for stem in asked or only}
    matching = {s: columns for s, columns in questions.items() if columns.keys() == set(numbers)}
    for stem, columns in questions.items():
        if stem not in matching and (given or not matching or len(columns) > 1):
            raise ScmError(
                f"{sheet.name}: the items are numbered {listing(sorted(numbers))}, but the "
                f"answers are {listing(sheet.header[c] for c in columns.values())}. "
                "Give each answer the number of its item. If they are the parts of one item, name "
                "each with --item-column."
            )
    return matching


def _warn_of_option_numbers(sheet: Sheet, answers: pd.Series) -> None:
    """Numbers that start at 0 or 1 may only count the buttons, from either end of the scale."""
    options = [a for a in answers.unique() if re.fullmatch(r"option_?-?\d+", a, re.IGNORECASE)]
    if sheet.numeric and options and not sheet.options.recode and "-" not in "".join(options):
        warn(
            f"{sheet.name}: each answer option_N is read as the rating N. If the options "
            "ran from high to low, or stood for other numbers, say so with --recode option_1=3 "
            "and so on."
        )
