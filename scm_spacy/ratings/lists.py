"""Tables with a list of ratings for each item, as Words of Warmth and VADER publish them."""

from scm_spacy.errors import warn
from scm_spacy.io.cells import is_missing_label
from scm_spacy.lexicon.numbers import to_number
from scm_spacy.ratings import names
from scm_spacy.ratings.cells import is_bracketed, rating_in, split_list
from scm_spacy.ratings.sheet import REPEATED, Part, Sheet

WORDS_OF_WARMTH = "Words of Warmth lists"
LISTS = "a list per item"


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


def read_lists(sheet: Sheet, columns: list[int], items: list[str], told: list[str]) -> Part:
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
