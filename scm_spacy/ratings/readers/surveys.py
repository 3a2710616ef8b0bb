"""Tables with a row per rater and a column per item.

Qualtrics' exports: a row per response, under up to three rows of header.
"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import takewhile
from os.path import commonprefix

from scm_spacy.errors import ScmError
from scm_spacy.io.cells import is_missing
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.lexicon.formats.tables import SUMMARY_LABELS
from scm_spacy.ratings.answers import rating_in, tidy
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.contexts import is_trait_name
from scm_spacy.ratings.readers.item_rows import repeats
from scm_spacy.ratings.readers.sheet import FileAnswers, ReadOptions, Sheet, rows_of, sums_up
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


def read_rater_rows(sheet: Sheet) -> FileAnswers:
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
    if sheet.plain[at] not in SUMMARY_LABELS:
        return False
    cells = sheet.table.columns
    filled = [(row, cell) for row, cell in enumerate(cells[at]) if not is_missing(cell)]
    words = [i for i in columns if sheet.plain[i] not in SUMMARY_LABELS]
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


def read_questions(sheet: Sheet, rater: int | None, questions: Questions) -> FileAnswers:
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


_OWN_COLUMNS = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|response(id|set)"
    r"|recipient\w+|external\w*reference|location\w+|distributionchannel|userlanguage|qrecaptcha\w+"
    r"|q\d+(firstclick|lastclick|pagesubmit|clickcount|\d*text|do\d*)"
)
# Timers, display orders, typed-in choices and the browser, under a question of any name.
_BY_PRODUCT = re.compile(
    r".+_((First|Last).Click|Page.Submit|Click.Count|DO(_.*)?|TEXT|Browser|Version|Resolution"
    r"|Operating.System)"
)
# The same in the legacy export, where only their texts tell.
_INSTRUMENT = re.compile(
    r"(Timing - ((First|Last) Click|Page Submit|Click Count)|Browser Meta Info)"
)
_QUESTION_ID = re.compile(r"(\d+_)?Q(ID)?\d[\d._#]*")
_LOOP, _ROW = re.compile(r"^\d+_"), re.compile(r"[_ ]\d+$")
# Qualtrics' codes for previews, tests and spam, and the same in words.
_NOT_A_RESPONSE = re.compile(r"1|2|8|9|12|17|.*(preview|test|spam).*", re.IGNORECASE)
#: Between the parts of a column's text, such as a question and a row of its matrix.
_DASH = " - "


def is_qualtrics(table: WholeTable) -> bool:
    columns = dict(zip(map(plain_name, table.header), table.columns, strict=True))
    # The extra header rows may have been removed. If ids repeat, the table was reshaped too.
    bare = {"startdate", "responseid"} <= columns.keys() and not repeats(columns["responseid"])
    return bare or bool(_extra_header_rows(table))


def read_qualtrics(table: WholeTable, reading: ReadOptions, numeric: bool) -> FileAnswers:
    extra = _extra_header_rows(table)
    texts = [
        tidy(c[0]).replace(" – ", _DASH) if extra and "ImportId" not in c[0] else ""
        for c in table.columns
    ]
    ids = [c[extra - 1] if extra and "ImportId" in c[extra - 1] else "" for c in table.columns]
    # The legacy export calls its own columns V1, V2…
    pairs = zip(table.header, texts, strict=True)
    header = [text if re.fullmatch(r"V\d+", name) else name for name, text in pairs]
    legacy = header != table.header or "ResponseSet" in header or "{'ImportId'" in "".join(ids)
    texts = _without_lone_numbers(header, _with_spaced_dashes(header, texts, legacy=legacy))
    sheet = Sheet(replace(rows_of(table, slice(extra, None)), header=header), reading, numeric)
    _leave_out_previews(sheet)
    rater = respondent_column(sheet)
    given = sheet.named("--rating-column", reading.rating_column)
    columns = rated_columns(sheet, rater)
    if legacy:
        # It has no import ids to tell tick boxes by, but a ticked box is always 1.
        rated = {_block(header[at]) for at in columns if set(sheet.sample(at)) != {"1"}}
        columns = [at for at in columns if _block(header[at]) in rated] or columns
    columns = given or _items_among(columns, header, texts, ids)
    return read_questions(sheet, rater, _questions(header, texts, columns))


def _extra_header_rows(table: WholeTable) -> int:
    """Qualtrics puts the questions under the header, and may put their import ids under those."""
    top = [[cells[row] for cells in table.columns] for row in range(min(2, len(table.lines)))]
    for row, cells in enumerate(top):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in cells):
            return row + 1
    return int(bool(top) and "responseid" in map(plain_name, top[0]))


def _block(name: str) -> str:
    """What the columns of one loop (`1_Q5`, `2_Q5`) or one matrix (`Q5_1`, `Q5_2`) share."""
    return (_LOOP if _LOOP.match(name) else _ROW).sub("", name)


def _with_spaced_dashes(header: list[str], texts: list[str], *, legacy: bool) -> list[str]:
    """The legacy export joins a question to a row with a bare hyphen, which either may hold too."""
    blocks = defaultdict(list)
    for at, name in enumerate(header):
        if _ROW.search(name):
            blocks[_block(name)].append(at)
    texts = list(texts)
    for block, columns in blocks.items():
        shared = commonprefix([texts[at] for at in columns])  # noqa: RUF071 (they are no paths)
        if not legacy and (_DASH in shared or len(columns) < 2 or " " not in shared):
            continue
        side_by_side = "#" in block
        cut = _joining_hyphen(shared, last=side_by_side)
        for at in columns:
            text = texts[at]
            # A question that was edited for one row shares no hyphen with the others.
            own = cut or (legacy and _DASH not in text and _joining_hyphen(text, last=side_by_side))
            texts[at] = f"{text[:own].rstrip()}{_DASH}{text[own + 1 :]}" if own else text
    return texts


def _joining_hyphen(text: str, *, last: bool) -> int:
    """The first after the end of a sentence, or else the last. 0 if there is none.

    A side-by-side question names its column before the row, so there it is always the `last`.
    """
    hyphens = [found.start() for found in re.finditer(r"(?<=\S)-|(?<= )-(?! )", text)]
    ends = [at for at in hyphens if text[at - 1] in "?.:!…) " and not last]
    return next(iter(ends or hyphens[::-1]), 0)


def _without_lone_numbers(header: list[str], texts: list[str]) -> list[str]:
    """A question's only slider, if it has no label, is given a number for one."""
    sizes = Counter(map(_block, header))
    return [
        re.sub(r" - \d+$", "", text) if _ROW.search(name) and sizes[_block(name)] == 1 else text
        for name, text in zip(header, texts, strict=True)
    ]


def _leave_out_previews(sheet: Sheet) -> None:
    # The status may be in the account's language, but the channel never is.
    for name in {"status", "distributionchannel"}.intersection(sheet.plain):
        for row, cell in enumerate(sheet.take(sheet.plain.index(name))):
            if _NOT_A_RESPONSE.fullmatch(cell):
                sheet.reasons[row] = "in a preview, test or spam response"


def _items_among(
    columns: list[int], header: list[str], texts: list[str], ids: list[str]
) -> list[int]:
    def is_item(at: int) -> bool:
        if _OWN_COLUMNS.fullmatch(plain_name(header[at])) or _BY_PRODUCT.fullmatch(header[at]):
            return False
        if _INSTRUMENT.match(texts[at]):
            return False
        # Tick boxes, and choices that end in "Other", ask about the rater unless they are looped.
        choice = "choiceId" in ids[at] or f"{_DASH}Selected Choice" in texts[at]
        return not choice or bool(_LOOP.match(header[at]))

    columns = list(filter(is_item, columns))
    # The import ids tell questions from embedded data, such as the condition.
    columns = [at for at in columns if "QID" in ids[at]] or columns
    # Beside a matrix of items, single questions are about consent, age and the like.
    return [at for at in columns if _DASH in texts[at]] or columns


def _questions(header: list[str], texts: list[str], columns: list[int]) -> Questions:
    blocks = {at: _block(header[at]) for at in columns if _DASH in texts[at]}
    members = defaultdict(list)
    for at, block in blocks.items():
        members[block].append(texts[at].split(_DASH))
    ends = {block: _shared_ends(parts) for block, parts in members.items()}
    found = {}
    for at in columns:
        name, text = header[at], texts[at]
        if at in blocks:
            stem, item = _stem_and_item(text, *ends[blocks[at]], looped=bool(_LOOP.match(name)))
            found[at] = names.dimension_in(blocks[at]) or names.dimension_in(stem), item
        else:
            found[at] = ("", text) if text and _QUESTION_ID.fullmatch(name) else split_name(name)
    # Blocks that ask about the same items ask different things.
    counts = Counter(found.values())
    shared = Counter(block for at, block in blocks.items() if counts[found[at]] > 1)
    apart = {block for block, count in shared.items() if 2 * count > len(members[block])}
    return {
        at: (names.snake(blocks[at]) if blocks.get(at) in apart else dimension, item)
        for at, (dimension, item) in found.items()
    }


def _shared_ends(texts: list[list[str]]) -> tuple[int, int]:
    """How many parts all the texts of a block start with, and how many they end with."""

    def leading(lists: list[list[str]]) -> int:
        places = zip(*lists, strict=False)
        return len(list(takewhile(lambda parts: len(set(parts)) == 1, places)))

    return leading(texts), leading([parts[::-1] for parts in texts])


def _stem_and_item(text: str, first: int, last: int, *, looped: bool) -> tuple[str, str]:
    """The item is what differs within a block, since a question or an item may hold a dash.

    A matrix gives `question - item`. A loop gives `item - question`, or `question - item - row`.
    """
    parts = text.split(_DASH)
    start, end = first, len(parts) - (last if looped else 0)
    if not 0 < end - start < len(parts):
        start, end = (0, 1) if looped else (len(parts) - 1, len(parts))
    return _DASH.join(parts[:start] + parts[end:]), _DASH.join(parts[start:end])
