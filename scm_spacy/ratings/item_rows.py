"""Tables in which each row is about one item: long, wide, or with a list of ratings."""

from scm_spacy.errors import ScmError, listing
from scm_spacy.ratings import names
from scm_spacy.ratings.lists import holds_lists, read_lists
from scm_spacy.ratings.sheet import Part, Sheet
from scm_spacy.ratings.wide import is_wide, read_wide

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
    # The wrong one of several columns would merge items, unless no value of it repeats.
    first = rater is None and words[:1] == [0] and not repeats(sheet.table.columns[0])
    return words[:1] if len(words) == 1 or first else []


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
        lists = [at for at in free if holds_lists(sheet, at, once=once)]
        if lists or layout:
            return read_lists(sheet, given or lists or free[-1:], items, dimensions)
    columns = given or [
        at for at in free if not names.is_derived(sheet.table.header, at) and _answers(sheet, at)
    ]
    if layout == "wide" or (layout is None and is_wide(sheet, columns, rater, once=once)):
        return read_wide(sheet, columns, items, dimensions)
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
        named = [at for at in columns if at in plain or names.is_dimension(sheet.table.header[at])]
        columns = [at for at in columns if at in named or sheet.holds_labels(at)] or columns
    if not plain:
        return columns
    others = [at for at in columns if at not in plain]
    known = [at for at in others if not sheet.numeric or names.is_dimension(sheet.table.header[at])]
    return sorted([plain[0], *known])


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
            dimension=names.combined(told, name, len(columns)),
        )
        for at, name in zip(columns, own, strict=True)
    ]
    return sheet.part("long", frames)
