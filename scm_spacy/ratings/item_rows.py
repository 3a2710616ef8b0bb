"""Tables in which each row is about one item: long, wide, or with a list of ratings."""

import re
from collections import defaultdict

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.columns import plain_name
from scm_spacy.lexicon.numbers import to_number
from scm_spacy.ratings import names
from scm_spacy.ratings.cells import is_blank, is_bracketed, rating_in, split_list
from scm_spacy.ratings.sheet import REPEATED, Part, Sheet

WORDS_OF_WARMTH = "Words of Warmth lists"
LISTS = "a list per item"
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
    # Where a rater gives many answers, the wrong one of several columns would merge items.
    return words[:1] if len(words) == 1 or (rater is None and words[:1] == [0]) else []


def repeats(keys: list[str]) -> bool:
    return len(keys) - len(set(keys)) > max(1, _MOST_REPEATS * len(keys))


def read_item_rows(sheet: Sheet, item: list[int], rater: int | None) -> Part:
    items = [" | ".join(key) for key in zip(*map(sheet.take, item), strict=True)]
    given = sheet.named("--rating-column", sheet.reading.rating_column)
    told = sheet.usual(names.DIMENSIONS)
    dimensions = dimension_cells(sheet, None if told in (*item, *given) else told)
    free = given or [
        at
        for at, name in enumerate(sheet.table.header)
        if at != rater and at not in sheet.used and not names.is_bookkeeping(name)
    ]
    layout = sheet.reading.layout
    once = not repeats([f"{i}\0{d}" for i, d in zip(items, dimensions, strict=True)])
    if layout in (None, "lists"):
        lists = [at for at in free if _holds_lists(sheet, at, once=once)]
        if lists or layout:
            return _read_lists(sheet, given or lists or free[-1:], items, dimensions)
    columns = given or [
        at for at in free if not names.is_derived(sheet.table.header, at) and _answers(sheet, at)
    ]
    raters = _numbered_raters(sheet, columns)
    if layout == "wide" or (layout is None and _is_wide(sheet, columns, raters, rater, once)):
        if given or not raters:
            raters = {at: raters.get(at, ("", sheet.table.header[at])) for at in columns}
        return _read_wide(sheet, raters, items, dimensions)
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


def _holds_lists(sheet: Sheet, at: int, *, once: bool) -> bool:
    if sheet.plain[at] == names.SET_OF_LABELS:
        return True
    sample = sheet.sample(at)
    if 2 * sum(map(is_bracketed, sample)) > len(sample):
        return once
    lists = [split_list(cell) for cell in sample]
    if sheet.plain[at] in names.LISTS:
        return once and any(len(parts) > 1 for parts in lists)
    numbers = [len(parts) for parts in lists if all(rating_in(p) is not None for p in parts)]
    # `2,5` alone may have a decimal comma.
    return 2 * len(numbers) > len(sample) and 4 * sum(size > 2 for size in numbers) >= len(numbers)


def _numbered_raters(sheet: Sheet, columns: list[int]) -> dict[int, tuple[str, str]]:
    """The dimension and rater of columns such as `label_1`, `label_2` or `implicit_a1`."""
    families = defaultdict(list)
    for at in columns:
        if parts := names.numbered(sheet.table.header[at]):
            families[parts[0]].append((at, *parts[1:]))
    families = defaultdict(list, {stem: one for stem, one in families.items() if len(one) > 1})
    found = {}
    for stem, members in families.items():
        dimension = names.dimension_of(stem)
        for at, mark, number in members:
            several = len(families) > 1 and sheet.reading.layout != "wide"
            if dimension and (mark or several or names.is_dimension(stem)):
                found[at] = dimension, f"{mark}{number}"
            else:
                found[at] = "", sheet.table.header[at]
    return found


def _is_wide(
    sheet: Sheet,
    columns: list[int],
    raters: dict[int, tuple[str, str]],
    rater: int | None,
    once: bool,
) -> bool:
    header = sheet.table.header
    if raters:
        return once or (rater is None and all(_names_a_rater(header[at]) for at in raters))
    if rater is not None or len(columns) < 2 or not once:
        return False
    if any(names.is_dimension(header[at]) or sheet.plain[at] in names.RATINGS for at in columns):
        return False
    if sheet.numeric or all(map(sheet.holds_numbers, columns)):
        return True
    # Annotators draw on one set of labels, and the layers of a corpus each on their own.
    labels = [{cell.casefold() for cell in sheet.sample(at)} for at in columns]
    most = max(labels, key=len)
    return all(2 * len(one & most) > len(one) for one in labels)


def _names_a_rater(column: str) -> bool:
    return re.sub(r"\d+$", "", plain_name(column)) in ("r", *names.RATERS, *names.RATINGS)


def _likeliest(sheet: Sheet, columns: list[int]) -> list[int]:
    """Beside a column called `rating`, other numbers are likely to be something else."""
    plain = [at for name in names.RATINGS for at in columns if sheet.plain[at] == name]
    if not sheet.numeric:  # Counts of likes and the like are no labels.
        named = [at for at in columns if at in plain or names.is_dimension(sheet.table.header[at])]
        columns = [at for at in columns if at in named or sheet.holds_labels(at)] or columns
    if not plain:
        return columns
    others = [at for at in columns if at not in plain]
    known = [at for at in others if not sheet.numeric or names.is_dimension(sheet.table.header[at])]
    return sorted([plain[0], *known])


def _dimension(sheet: Sheet, told: list[str], own: str, columns: int) -> str | list[str]:
    """What a row's `dimension` cell and a column's own name say together."""
    if not told[0]:
        return own
    return [f"{cell}.{own}" for cell in told] if own and columns > 1 else told


def _read_long(
    sheet: Sheet, columns: list[int], items: list[str], rater: int | None, told: list[str]
) -> Part:
    own = [names.dimension_of(sheet.table.header[at]) for at in columns]
    if len(set(own)) < len(own):
        raise ScmError(
            f"{sheet.table.name} has several columns for one dimension among "
            f"{listing(sheet.table.header[at] for at in columns)}. Rename them, or give "
            "--layout wide if each is a rater's."
        )
    raters = sheet.cells(rater)
    frames = [
        sheet.answers(
            sheet.take(at),
            item=items,
            rater=raters,
            dimension=_dimension(sheet, told, name, len(columns)),
        )
        for at, name in zip(columns, own, strict=True)
    ]
    return sheet.part("long", frames)


def _read_wide(
    sheet: Sheet, raters: dict[int, tuple[str, str]], items: list[str], told: list[str]
) -> Part:
    frames = []
    for at, (own, rater) in raters.items():
        rows, answers = sheet.filled(at)
        dimension = _dimension(sheet, told, own, len(raters))
        frames += [sheet.answers(answers, item=items, rater=rater, dimension=dimension, rows=rows)]
    return sheet.part("a column per rater", frames)


def _read_lists(sheet: Sheet, columns: list[int], items: list[str], told: list[str]) -> Part:
    frames = []
    first_rows: dict[tuple[str, str], int] = {}
    for row, key in enumerate(zip(items, told, strict=True)):
        listed = any(sheet.table.columns[at][row] for at in columns)
        if listed and first_rows.setdefault(key, row) != row:
            sheet.reasons[row] = REPEATED
    published = [at for at in columns if sheet.plain[at] == names.SET_OF_LABELS]
    for at in published or columns:
        lists = [[] if is_blank(cell) else split_list(cell) for cell in sheet.take(at)]
        rows = [row for row, parts in enumerate(lists) for _ in parts]
        answers = [part for parts in lists for part in parts]
        dimension = _dimension(
            sheet, told, names.dimension_of(sheet.table.header[at]), len(columns)
        )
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
