"""Tables with a list of ratings for each item, as Words of Warmth and VADER publish them.

Tables in which each row is about one item: long, wide, or with a list of ratings.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing_label, to_number
from scm_spacy.io.layout import FIELDS
from scm_spacy.lexicon.formats.tables import TERM_NAMES
from scm_spacy.ratings.answers import (
    LISTS,
    REPEATED,
    WORDS_OF_WARMTH,
    is_bracketed,
    rating_in,
    split_list,
)
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.contexts import context_fields, is_context, is_trait
from scm_spacy.ratings.readers.counts import read_counts, read_weighted, weighted_labels
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet
from scm_spacy.ratings.wide import is_key, is_wide, read_wide


def holds_lists(sheet: Sheet, at: int, *, once: bool) -> bool:
    """`once` is whether the table has each item on one row."""
    if sheet.plain[at] == names.SET_OF_LABELS:
        return True
    sample = sheet.sample(at)
    if 2 * sum(map(is_bracketed, sample)) > len(sample):
        return once
    lists = [split_list(cell) for cell in sample]
    if sheet.plain[at] in names.LISTS:
        return once and any(len(parts) > 1 for parts in lists)
    # `2,5` alone may have a decimal comma.
    sure = sum(
        rating_in(cell) is None and all(rating_in(part) is not None for part in parts)
        for cell, parts in zip(sample, lists, strict=True)
    )
    return 4 * sure >= max(1, len(sample))


def read_lists(sheet: Sheet, columns: list[int], items: list[str], told: list[str]) -> FileAnswers:
    frames = []
    first_rows: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(sheet.keys(items, told)):
        listed = any(sheet.table.columns[at][row] for at in columns)
        if listed and first_rows.setdefault(key, row) != row:
            sheet.reasons[row] = REPEATED
    published = [at for at in columns if sheet.plain[at] == names.SET_OF_LABELS]
    for at in published or columns:
        lists = [[] if is_missing_label(cell) else split_list(cell) for cell in sheet.take(at)]
        rows = [row for row, parts in enumerate(lists) for _ in parts]
        answers = [part for parts in lists for part in parts]
        dimension = names.combined(told, names.dimension_of(sheet.table.header[at]), len(columns))
        frames += [sheet.answers(answers, item=items, rater="", dimension=dimension, rows=rows)]
        if published and (stated := sheet.usual(["numberannotations"])) is not None:
            _check_counts(sheet, stated, lists)
    return sheet.part(WORDS_OF_WARMTH if published else LISTS, frames)


def _check_counts(sheet: Sheet, stated: int, lists: list[list[str]]) -> None:
    """A spreadsheet may have turned the list `2,3` into the number 2.3."""
    rows = zip(sheet.table.lines, sheet.take(stated), lists, strict=True)
    if odd := [line for line, cell, parts in rows if to_number(cell) not in (None, len(parts))]:
        warn(
            f"{sheet.table.name}, line {odd[0]}: SetOfLabels does not hold as many ratings as "
            f"NumberAnnotations says (rows like this: {len(odd):,}). The lists are used as they "
            "are. If a spreadsheet has changed them, use the original file."
        )


# An item that is listed twice by mistake does not make a wide table long.
_MOST_REPEATS = 0.2


def item_columns(sheet: Sheet, rater: int | None) -> list[int]:
    if given := sheet.named("--item-column", sheet.reading.item_column):
        return given
    if (usual := sheet.usual(names.ITEMS)) is not None:
        # In a long table, `id` may only number the rows.
        text, columns = sheet.usual(["text", "sentence"]), sheet.table.columns
        counts = sheet.plain[usual] == "id" and rater is not None and not repeats(columns[usual])
        return [text if counts and text is not None and repeats(columns[text]) else usual]
    words = [
        at
        for at, name in enumerate(sheet.plain)
        if at != rater
        and name not in (*names.RATINGS, *names.DIMENSIONS)
        and at not in sheet.used
        and sheet.sample(at)
        and not sheet.holds_numbers(at)
    ]
    words = [at for at in words if not is_context(sheet.table.header[at])] or words
    # The wrong one of several columns would merge items, unless no value of it repeats.
    first = rater is None and words[:1] == [0] and not repeats(sheet.table.columns[0])
    return words[:1] if len(words) == 1 or (first and is_key(sheet)) else []


def counted_items(sheet: Sheet) -> list[int]:
    """Each row of a table of counts is an item, so a column that repeats is not taken for them."""
    found = item_columns(sheet, None)
    if sheet.reading.item_column or sheet.usual(names.ITEMS) is not None:
        return found
    unique = (at for at in (*found, 0) if not repeats(sheet.table.columns[at]))
    return [at for at in unique if at not in sheet.used and (at or is_key(sheet))][:1]


def repeats(keys: Sequence[Hashable]) -> bool:
    return len(keys) - len(set(keys)) > max(1, _MOST_REPEATS * len(keys))


def read_item_rows(
    sheet: Sheet, item: list[int], rater: int | None, counts: list[int] | None = None
) -> FileAnswers:
    """With no `item` column, each row is an item. `counts` are columns that count votes."""
    items = [" | ".join(key) for key in zip(*map(sheet.take, item), strict=True)]
    items = items or [f"row {number + 1}" for number in range(len(sheet.table.lines))]
    given = sheet.named("--rating-column", sheet.reading.rating_column)
    told = sheet.usual(names.DIMENSIONS)
    dimensions = dimension_cells(sheet, None if told in (*item, *given) else told)
    if item and not sheet.reading.item_column and not is_lexicon(sheet, sheet.plain[item[0]]):
        _find_ids(sheet, item[0], rater)
        _find_contexts(sheet, sheet.keys(items, dimensions), rater, given)
    if counts is None:
        part = _read_answers(sheet, given, items, rater, dimensions)
    else:
        part = read_counts(sheet, counts, items, dimensions)
    return replace(part, numbered=not item)


def is_lexicon(sheet: Sheet, item_name: str) -> bool:
    """A word has one score in a lexicon, in whatever sentences it was rated."""
    return sheet.numeric and item_name in TERM_NAMES and item_name != "item"


def _find_ids(sheet: Sheet, item: int, rater: int | None) -> None:
    """An id tells copies of a text apart, unless it only numbers the rows of a long table."""
    ids = sheet.usual(names.TEXT_IDS) if sheet.plain[item] in FIELDS["text"] else None
    if ids is None:
        return
    cells = sheet.table.columns[ids]
    if len(set(cells)) < len(cells) or len(set(sheet.cells(rater))) == 1:
        sheet.contexts[names.snake(sheet.table.header[ids])] = sheet.take(ids)


def _find_contexts(
    sheet: Sheet, keys: Sequence[Hashable], rater: int | None, given: list[int]
) -> None:
    table = sheet.table
    free = {
        names.snake(name): at
        for at, name in enumerate(table.header)
        if at not in (rater, *given, *sheet.used)
        and (is_context(name) or not (sheet.numeric or _is_named(sheet, at)))
    }
    fields = {name: table.columns[at] for name, at in free.items()}
    raters = [""] * len(keys) if rater is None else table.columns[rater]
    for name in context_fields(table.name, fields, keys, raters):
        sheet.contexts[name] = sheet.take(free[name])


def _is_named(sheet: Sheet, at: int) -> bool:
    return sheet.plain[at] in names.RATINGS or names.is_dimension(sheet.table.header[at])


def _read_answers(
    sheet: Sheet, given: list[int], items: list[str], rater: int | None, dimensions: list[str]
) -> FileAnswers:
    free = given or [
        at
        for at, name in enumerate(sheet.table.header)
        if at != rater and at not in sheet.used and not names.is_bookkeeping(name)
    ]
    layout = sheet.reading.layout
    keys = sheet.keys(items, dimensions)
    once = not repeats(keys)
    if layout in (None, "lists"):
        lists = [at for at in free if holds_lists(sheet, at, once=once)]
        if lists or layout:
            return read_lists(sheet, given or lists or free[-1:], items, dimensions)
    columns = given or [
        at for at in free if not names.is_derived(sheet.table.header, at) and _answers(sheet, at)
    ]
    if layout is None and rater is None and (weighted := weighted_labels(sheet, columns, keys)):
        return read_weighted(sheet, *weighted, items, dimensions)
    if layout == "wide" or (layout is None and is_wide(sheet, columns, rater, once=once)):
        return read_wide(sheet, columns, items, dimensions)
    if rater is not None and not given:
        header, cells = sheet.table.header, sheet.table.columns
        asked = [at for at in columns if not is_trait(header[at], cells[at], cells[rater])]
        columns = asked or columns
    return _read_long(sheet, given or _likeliest(sheet, columns), items, rater, dimensions)


def dimension_cells(sheet: Sheet, position: int | None) -> list[str]:
    cells = sheet.cells(position)
    if position is not None and "" in cells:
        raise ScmError(
            f"{sheet.table.name}, line {sheet.table.lines[cells.index('')]}: "
            f"{sheet.table.header[position]!r} is empty. Fill it in."
        )
    named = {cell: names.dimension_of(cell) for cell in set(cells)}
    return [named[cell] for cell in cells]


def _answers(sheet: Sheet, at: int) -> bool:
    return sheet.holds_answers(at) or (not sheet.numeric and sheet.plain[at] in names.RATINGS)


def _likeliest(sheet: Sheet, columns: list[int]) -> list[int]:
    """Beside a column called `rating`, other numbers are likely to be something else."""
    plain = [at for name in names.RATINGS for at in columns if sheet.plain[at] == name]
    if not sheet.numeric:  # Counts of likes and the like are no labels.
        columns = [
            at for at in columns if _is_named(sheet, at) or sheet.holds_labels(at)
        ] or columns
    if not plain:
        return columns
    others = [at for at in columns if at not in plain]
    known = [at for at in others if not sheet.numeric or names.is_dimension(sheet.table.header[at])]
    return sorted([plain[0], *known])


def _read_long(
    sheet: Sheet, columns: list[int], items: list[str], rater: int | None, told: list[str]
) -> FileAnswers:
    own = [names.dimension_of(sheet.table.header[at]) for at in columns]
    if len(set(own)) < len(own):
        wide = " Give --layout wide if each is a rater's." if rater is None else ""
        raise ScmError(
            f"{sheet.table.name} has several columns for one dimension among "
            f"{listing(sheet.table.header[at] for at in columns)}. Rename them, or choose one "
            f"with --rating-column.{wide}"
        )
    raters = sheet.cells(rater)
    frames = [
        sheet.answers(
            sheet.take(at),
            item=items,
            rater=raters,
            dimension=names.combined(told, name, len(columns)),
        )
        for at, name in zip(columns, own, strict=True)
    ]
    return sheet.part("long", frames)
