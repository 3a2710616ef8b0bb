"""Tables with a row per rater and a column per item."""

from scm_spacy.errors import ScmError
from scm_spacy.io.cells import is_missing
from scm_spacy.lexicon.summary_row import SUMMARIES
from scm_spacy.ratings import names
from scm_spacy.ratings.cells import rating_in
from scm_spacy.ratings.item_rows import repeats
from scm_spacy.ratings.sheet import Part, Sheet
from scm_spacy.ratings.summaries import sums_up
from scm_spacy.ratings.traits import is_trait_name
from scm_spacy.ratings.wide import is_key

_LAYOUT = "a row per rater"
# Among this many columns of ratings, `judge`, `term` and `value` are words that were rated.
_MANY_ITEMS = 20

#: The dimension and the item of each column that is read.
Questions = dict[int, tuple[str, str]]


def respondent_column(sheet: Sheet) -> int | None:
    if sheet.reading.rater_column:
        return sheet.rater_column()
    by_id = sheet.usual(name for name in names.RATERS if name.endswith("id"))
    leftmost = (at for at, name in enumerate(sheet.plain) if name in names.RATERS)
    return next(leftmost, None) if by_id is None else by_id


def has_rater_rows(sheet: Sheet) -> bool:
    rater = respondent_column(sheet)
    if rater is None or sheet.reading.item_column or repeats(sheet.table.columns[rater]):
        return False
    numbers = set(filter(sheet.holds_numbers, range(len(sheet.plain))))
    words = numbers if len(numbers) >= _MANY_ITEMS else set()
    return not any(
        name in (*names.ITEMS, *names.RATINGS, *names.LISTS)
        for at, name in enumerate(sheet.plain)
        if at not in words or name.endswith("id")
    )


def read_rater_rows(sheet: Sheet) -> Part:
    rater = respondent_column(sheet)
    if rater is None and is_key(sheet):
        rater = 0
    header = sheet.table.header
    columns = sheet.named("--rating-column", sheet.reading.rating_column)
    if not columns:
        columns = rated_columns(sheet, rater)
        columns = [at for at in columns if not _is_summary(sheet, at, columns)]
    return read_questions(sheet, rater, {at: split_name(header[at]) for at in columns})


def rated_columns(sheet: Sheet, rater: int | None) -> list[int]:
    header = sheet.table.header
    free = [at for at in range(len(header)) if at != rater and at not in sheet.used]
    free = list(filter(sheet.holds_answers, free))
    asked = [at for at in free if not names.is_bookkeeping(header[at])]
    sure = [at for at in asked if not is_trait_name(header[at])] or asked
    if not sure:
        return []
    known = set().union(*(_answers(sheet, at) for at in sure))

    def is_word(at: int) -> bool:
        """`order` or `age` was rated if it stands among the items, and has their answers."""
        return (at in asked or sure[0] < at < sure[-1]) and _answers(sheet, at) <= known

    return [at for at in free if at in sure or is_word(at)]


def _answers(sheet: Sheet, at: int) -> set[float | str]:
    found = {cell: rating_in(cell) for cell in set(sheet.sample(at))}
    return {cell.casefold() if rating is None else rating for cell, rating in found.items()}


def _is_summary(sheet: Sheet, at: int, columns: list[int]) -> bool:
    """`mean` may well be a word that was rated."""
    if sheet.plain[at] not in SUMMARIES:
        return False
    cells = sheet.table.columns
    filled = [(row, cell) for row, cell in enumerate(cells[at]) if not is_missing(cell)]
    words = [i for i in columns if sheet.plain[i] not in SUMMARIES]
    return any(
        all(sums_up(cell, [cells[i][row] for i in some]) for row, cell in filled)
        for some in (words, [i for i in columns if i != at])
    )


def split_name(column: str) -> tuple[str, str]:
    """`trust_kind` and `kind_trust` name a dimension and an item."""
    for dimension, item in (column.partition("_")[::2], column.rpartition("_")[::-2]):
        if item and names.is_dimension(dimension):
            return names.dimension_of(dimension), item
    return "", column


def read_questions(sheet: Sheet, rater: int | None, questions: Questions) -> Part:
    table = sheet.table
    if sheet.reading.item_column:
        raise ScmError(f"{table.name} has a column for each item. Leave out --item-column.")
    own = [f"{table.name}, line {line}" for line in table.lines]
    raters = [given or row for given, row in zip(sheet.cells(rater), own, strict=True)]
    frames = []
    for at, (dimension, item) in questions.items():
        rows, answers = sheet.filled(at)
        frames += [sheet.answers(answers, item=item, rater=raters, dimension=dimension, rows=rows)]
    return sheet.part(_LAYOUT, frames)
