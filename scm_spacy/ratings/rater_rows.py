"""Tables with a row per rater and a column per item, as Qualtrics exports them."""

import re
from collections import Counter
from dataclasses import replace

from scm_spacy.errors import ScmError
from scm_spacy.io.columns import plain_name
from scm_spacy.io.tables import WholeTable
from scm_spacy.lexicon.numbers import is_missing
from scm_spacy.ratings import names
from scm_spacy.ratings.cells import rating_in
from scm_spacy.ratings.item_rows import repeats
from scm_spacy.ratings.options import Reading
from scm_spacy.ratings.sheet import Part, Sheet
from scm_spacy.ratings.tidying import SUMMARIES, rows_of, sums_up

_LAYOUT = "a row per rater"
# Among this many columns of ratings, `judge`, `term` and `value` are words that were rated.
_MANY_ITEMS = 20
_QUALTRICS = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|response(id|set)"
    r"|recipient\w+|external\w*reference|location\w+|distributionchannel|userlanguage|qrecaptcha\w+"
    r"|q\d+(firstclick|lastclick|pagesubmit|clickcount|\d*text|do\d*)"
)
_QUESTION_ID = re.compile(r"(\d+_)?Q(ID)?\d[\d._#]*")
# Qualtrics' codes for previews, tests and spam, and the same in words.
_NOT_A_RESPONSE = re.compile(r"1|2|8|9|12|17|.*(preview|test|spam).*", re.IGNORECASE)


def is_qualtrics(table: WholeTable) -> bool:
    columns = dict(zip(map(plain_name, table.header), table.columns, strict=True))
    # The extra header rows may have been removed. If ids repeat, the table was reshaped too.
    bare = {"startdate", "responseid"} <= columns.keys() and not repeats(columns["responseid"])
    return bare or bool(_extra_header_rows(table))


def _extra_header_rows(table: WholeTable) -> int:
    """Qualtrics puts the questions under the header, and may put their import ids under those."""
    top = [[cells[row] for cells in table.columns] for row in range(min(2, len(table.lines)))]
    for row, cells in enumerate(top):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in cells):
            return row + 1
    return int(bool(top) and "responseid" in map(plain_name, top[0]))


def read_qualtrics(table: WholeTable, reading: Reading, numeric: bool) -> Part:
    extra = _extra_header_rows(table)
    texts = [
        c[0].replace(" – ", " - ") if extra and "ImportId" not in c[0] else ""
        for c in table.columns
    ]
    # The legacy export calls its own columns V1, V2…
    pairs = zip(table.header, texts, strict=True)
    header = [text if re.fullmatch(r"V\d+", name) else name for name, text in pairs]
    sheet = Sheet(replace(rows_of(table, slice(extra, None)), header=header), reading, numeric)
    if "status" in sheet.plain:
        states = sheet.take(sheet.plain.index("status"))
        sheet.reasons = [
            "in a preview, test or spam response" if _NOT_A_RESPONSE.fullmatch(state) else ""
            for state in states
        ]
    rater = _rater_column(sheet)
    columns = sheet.named("--rating-column", reading.rating_column)
    if not columns:
        columns = [
            at for at in _item_columns(sheet, rater) if not _QUALTRICS.fullmatch(sheet.plain[at])
        ]
        # Beside a matrix of items, single questions are about consent, age and the like.
        columns = [at for at in columns if " - " in texts[at]] or columns
    return _read(sheet, rater, _questions(header, texts, columns))


def _rater_column(sheet: Sheet) -> int | None:
    if sheet.reading.rater_column:
        return sheet.rater_column()
    by_id = sheet.usual(name for name in names.RATERS if name.endswith("id"))
    leftmost = (at for at, name in enumerate(sheet.plain) if name in names.RATERS)
    return next(leftmost, None) if by_id is None else by_id


def has_rater_rows(sheet: Sheet) -> bool:
    rater = _rater_column(sheet)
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
    rater = _rater_column(sheet)
    if rater is None and (not sheet.holds_numbers(0) or names.is_bookkeeping(sheet.plain[0])):
        rater = 0
    header = sheet.table.header
    columns = sheet.named("--rating-column", sheet.reading.rating_column)
    if not columns:
        columns = _item_columns(sheet, rater)
        columns = [at for at in columns if not _is_summary(sheet, at, columns)]
    return _read(sheet, rater, {at: _split_name(header[at]) for at in columns})


def _item_columns(sheet: Sheet, rater: int | None) -> list[int]:
    header = sheet.table.header
    free = [at for at in range(len(header)) if at != rater and at not in sheet.used]
    free = list(filter(sheet.holds_answers, free))
    sure = [at for at in free if not names.is_bookkeeping(header[at])]
    if not sure:
        return []
    known = {rating_in(cell) for at in sure for cell in set(sheet.sample(at))}

    def is_word(at: int) -> bool:
        """`order` or `age` was rated if it stands among the items, and has their answers."""
        return sure[0] < at < sure[-1] and set(map(rating_in, sheet.sample(at))) <= known

    return [at for at in free if at in sure or is_word(at)]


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


def _split_name(column: str) -> tuple[str, str]:
    """`trust_kind` and `kind_trust` name a dimension and an item."""
    for dimension, item in (column.partition("_")[::2], column.rpartition("_")[::-2]):
        if item and names.is_dimension(dimension):
            return names.dimension_of(dimension), item
    return "", column


def _questions(
    header: list[str], texts: list[str], columns: list[int]
) -> dict[int, tuple[str, str]]:
    """The dimension and item of each column."""
    found, blocks = {}, {}
    for at in columns:
        name, text = header[at], texts[at]
        if " - " in text:
            # A matrix gives `question - item`, and a loop gives `item - question`.
            looped = re.match(r"\d+_", name)
            stem, item = text.split(" - ", 1)[::-1] if looped else text.rsplit(" - ", 1)
            blocks[at] = re.sub(r"^\d+_" if looped else r"_\d+$", "", name)
            found[at] = names.dimension_in(blocks[at]) or names.dimension_in(stem), item
        else:
            found[at] = ("", text) if text and _QUESTION_ID.fullmatch(name) else _split_name(name)
    # Blocks that ask about the same items ask different things.
    counts = Counter(found.values())
    shared = [block for at, block in blocks.items() if counts[found[at]] > 1]
    sizes = Counter(blocks.values())
    apart = {block for block, count in Counter(shared).items() if 2 * count > sizes[block]}
    return {
        at: (names.snake(blocks[at]) if blocks.get(at) in apart else dimension, item)
        for at, (dimension, item) in found.items()
    }


def _read(sheet: Sheet, rater: int | None, questions: dict[int, tuple[str, str]]) -> Part:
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
