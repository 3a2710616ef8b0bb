"""Surveys, with a row for each rater and a column for each item: plain ones, and Qualtrics'.

Qualtrics has up to three rows of header: the columns' names (`Q5_1`), their texts (`How warm is
each word? - kind`) and their import ids. The items and dimensions are found in the texts.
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
from scm_spacy.ratings.readers.item_rows import first_names_rows, repeats
from scm_spacy.ratings.readers.sheet import FileAnswers, ReadOptions, Sheet, rows_of, sums_up

# Among this many columns of ratings, `judge`, `term` and `value` are words that were rated.
_MANY_ITEMS = 20
_QUALTRICS_COLUMNS = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|response(id|set)"
    r"|recipient\w+|external\w*reference|location\w+|distributionchannel|userlanguage|qrecaptcha\w+"
    r"|q\d+(firstclick|lastclick|pagesubmit|clickcount|\d*text|do\d*)"
)
# Timers, display orders, typed-in choices and the browser, under a question of any name.
_BY_PRODUCT_NAME = re.compile(
    r".+_((First|Last).Click|Page.Submit|Click.Count|DO(_.*)?|TEXT|Browser|Version|Resolution"
    r"|Operating.System)"
)
# In the legacy export, only their texts show them.
_BY_PRODUCT_TEXT = re.compile(
    r"(Timing - ((First|Last) Click|Page Submit|Click Count)|Browser Meta Info)"
)
_QUESTION_ID = re.compile(r"(\d+_)?Q(ID)?\d[\d._#]*")
_LOOP, _MATRIX_ROW = re.compile(r"^\d+_"), re.compile(r"[_ ]\d+$")
# Qualtrics' codes for previews, tests and spam, and the same in words.
_NOT_A_RESPONSE = re.compile(r"1|2|8|9|12|17|.*(preview|test|spam).*", re.IGNORECASE)
# Stands between the parts of a column's text, such as a question and a row of its matrix.
_DASH = " - "

#: The dimension and the item of each column that is read.
_Questions = dict[int, tuple[str, str]]


def has_rater_rows(sheet: Sheet) -> bool:
    """Whether each rater has one row, and no column is named as those of a long table are."""
    rater = _respondent_column(sheet)
    if rater is None or sheet.options.item_column or repeats(sheet.cells[rater]):
        return False
    numeric = set(filter(sheet.holds_numbers, sheet.columns))
    items = numeric if len(numeric) >= _MANY_ITEMS else set()
    others = [name for c, name in enumerate(sheet.plain) if c not in items or name.endswith("id")]
    return set(others).isdisjoint(names.ITEMS + names.RATINGS + names.LISTS)


def read_rater_rows(sheet: Sheet) -> FileAnswers:
    rater = _respondent_column(sheet)
    if rater is None and first_names_rows(sheet):
        rater = 0
    columns = sheet.given_ratings()
    if not columns:
        rated = _rated_columns(sheet, rater)
        columns = [column for column in rated if not _is_summary(sheet, column, rated)]
    return _read_questions(sheet, rater, {c: _split_name(sheet.header[c]) for c in columns})


def _respondent_column(sheet: Sheet) -> int | None:
    if sheet.options.rater_column:
        return sheet.rater_column()
    ids = sheet.find(name for name in names.RATERS if name.endswith("id"))
    leftmost = next((c for c in sheet.columns if sheet.plain[c] in names.RATERS), None)
    return leftmost if ids is None else ids


def _rated_columns(sheet: Sheet, rater: int | None) -> list[int]:
    """A word such as `order` or `age` was rated if it is among the items, and has their answers."""
    free = list(filter(sheet.holds_answers, sheet.unused(rater)))
    asked = [c for c in free if not names.is_bookkeeping(sheet.header[c])]
    items = [c for c in asked if not is_trait_name(sheet.header[c])] or asked
    if not items:
        return []
    known = _ratings_in(sheet, *items)
    possible = [c for c in free if c in asked or items[0] < c < items[-1]]
    return [c for c in possible if c in items or _ratings_in(sheet, c) <= known]


def _ratings_in(sheet: Sheet, *columns: int) -> set[float | str]:
    cells = {cell for column in columns for cell in sheet.sample(column)}
    ratings = {cell: rating_in(cell) for cell in cells}
    return {cell.casefold() if rating is None else rating for cell, rating in ratings.items()}


def _is_summary(sheet: Sheet, column: int, rated: list[int]) -> bool:
    """`mean` may well be a word that was rated, so the arithmetic has to agree."""
    if sheet.plain[column] not in SUMMARY_LABELS:
        return False
    filled = [(row, cell) for row, cell in enumerate(sheet.cells[column]) if not is_missing(cell)]
    words = [c for c in rated if sheet.plain[c] not in SUMMARY_LABELS]
    return any(
        all(sums_up(cell, [sheet.cells[c][row] for c in summed]) for row, cell in filled)
        for summed in (words, [c for c in rated if c != column])
    )


def _split_name(name: str) -> tuple[str, str]:
    """`trust_kind` and `kind_trust` each name a dimension and an item."""
    first, _, rest = name.partition("_")
    start, _, last = name.rpartition("_")
    for dimension, item in ((first, rest), (last, start)):
        if item and names.is_dimension(dimension):
            return names.dimension_of(dimension), item
    return "", name


def _read_questions(sheet: Sheet, rater: int | None, questions: _Questions) -> FileAnswers:
    if sheet.options.item_column:
        raise ScmError(f"{sheet.name} has a column for each item. Leave out --item-column.")
    ids = zip(sheet.take(rater), sheet.table.lines, strict=True)
    raters = [given or f"{sheet.name}, line {line}" for given, line in ids]
    frames = []
    for column, (dimension, item) in questions.items():
        rows, answers = sheet.take_filled(column)
        frames += [sheet.frame(answers, item=item, rater=raters, dimension=dimension, rows=rows)]
    return sheet.collect("a row per rater", frames)


def is_qualtrics(table: WholeTable) -> bool:
    columns = dict(zip(map(plain_name, table.header), table.columns, strict=True))
    # The extra header rows may have been removed. If ids repeat, the table was reshaped too.
    bare = {"startdate", "responseid"} <= columns.keys() and not repeats(columns["responseid"])
    return bare or bool(_extra_header_rows(table))


def read_qualtrics(table: WholeTable, options: ReadOptions, numeric: bool) -> FileAnswers:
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
    sheet = Sheet(replace(rows_of(table, slice(extra, None)), header=header), options, numeric)
    _mark_previews(sheet)
    rater = _respondent_column(sheet)
    columns = _rated_columns(sheet, rater)
    if legacy:
        # It has no import ids to tell tick boxes by, but a ticked box is always 1.
        rated = {_block(header[c]) for c in columns if set(sheet.sample(c)) != {"1"}}
        columns = [c for c in columns if _block(header[c]) in rated] or columns
    columns = sheet.given_ratings() or _items_among(columns, header, texts, ids)
    return _read_questions(sheet, rater, _questions(header, texts, columns))


def _extra_header_rows(table: WholeTable) -> int:
    top = [[cells[row] for cells in table.columns] for row in range(min(2, len(table.lines)))]
    for row, cells in enumerate(top):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in cells):
            return row + 1
    return int(bool(top) and "responseid" in map(plain_name, top[0]))


def _block(name: str) -> str:
    """What the columns of one loop (`1_Q5`, `2_Q5`) or one matrix (`Q5_1`, `Q5_2`) share."""
    return (_LOOP if _LOOP.match(name) else _MATRIX_ROW).sub("", name)


def _with_spaced_dashes(header: list[str], texts: list[str], *, legacy: bool) -> list[str]:
    """The legacy export joins a question to a row with a bare hyphen, which either may hold too."""
    blocks = defaultdict(list)
    for column, name in enumerate(header):
        if _MATRIX_ROW.search(name):
            blocks[_block(name)].append(column)
    texts = list(texts)
    for block, columns in blocks.items():
        shared = commonprefix([texts[c] for c in columns])  # noqa: RUF071 (they are not paths)
        if not legacy and (_DASH in shared or len(columns) < 2 or " " not in shared):
            continue
        side_by_side = "#" in block
        for column in columns:
            text, cut = texts[column], _joining_hyphen(shared, side_by_side)
            if not cut and legacy and _DASH not in text:
                # A question that was edited for one row shares no hyphen with the others.
                cut = _joining_hyphen(text, side_by_side)
            if cut:
                texts[column] = f"{text[:cut].rstrip()}{_DASH}{text[cut + 1 :]}"
    return texts


def _joining_hyphen(text: str, side_by_side: bool) -> int:
    """The position of the first hyphen after the end of a sentence, or else of the last, or 0.

    A side-by-side question names its column before the row, so there it is always the last.
    """
    hyphens = [match.start() for match in re.finditer(r"(?<=\S)-|(?<= )-(?! )", text)]
    after_sentences = [i for i in hyphens if text[i - 1] in "?.:!…) " and not side_by_side]
    return after_sentences[0] if after_sentences else max(hyphens, default=0)


def _without_lone_numbers(header: list[str], texts: list[str]) -> list[str]:
    """A question's only slider, if it has no label, is given a number in place of one."""
    sizes = Counter(map(_block, header))
    lone = {name for name in header if _MATRIX_ROW.search(name) and sizes[_block(name)] == 1}
    pairs = zip(header, texts, strict=True)
    return [re.sub(r" - \d+$", "", text) if name in lone else text for name, text in pairs]


def _mark_previews(sheet: Sheet) -> None:
    # The status may be in the account's language, but the channel never is.
    for name in {"status", "distributionchannel"}.intersection(sheet.plain):
        for row, cell in enumerate(sheet.take(sheet.plain.index(name))):
            if _NOT_A_RESPONSE.fullmatch(cell):
                sheet.reasons[row] = "in a preview, test or spam response"


def _items_among(
    columns: list[int], header: list[str], texts: list[str], ids: list[str]
) -> list[int]:
    def is_item(column: int) -> bool:
        name, text = header[column], texts[column]
        by_product = _BY_PRODUCT_NAME.fullmatch(name) or _BY_PRODUCT_TEXT.match(text)
        if by_product or _QUALTRICS_COLUMNS.fullmatch(plain_name(name)):
            return False
        # Tick boxes, and choices that end in "Other", ask about the rater unless they are looped.
        is_choice = "choiceId" in ids[column] or f"{_DASH}Selected Choice" in text
        return not is_choice or bool(_LOOP.match(name))

    columns = list(filter(is_item, columns))
    # The import ids tell questions from embedded data, such as the condition.
    columns = [c for c in columns if "QID" in ids[c]] or columns
    # Beside a matrix of items, single questions are about consent, age and the like.
    return [c for c in columns if _DASH in texts[c]] or columns


def _questions(header: list[str], texts: list[str], columns: list[int]) -> _Questions:
    blocks = {c: _block(header[c]) for c in columns if _DASH in texts[c]}
    members = defaultdict(list)
    for column, block in blocks.items():
        members[block].append(texts[column].split(_DASH))
    shared = {
        block: (_shared_parts(split), _shared_parts([parts[::-1] for parts in split]))
        for block, split in members.items()
    }
    questions = {}
    for column in columns:
        name, text = header[column], texts[column]
        if column in blocks:
            block = blocks[column]
            stem, item = _stem_and_item(text, *shared[block], looped=bool(_LOOP.match(name)))
            questions[column] = names.dimension_in(block) or names.dimension_in(stem), item
        elif text and _QUESTION_ID.fullmatch(name):
            questions[column] = "", text
        else:
            questions[column] = _split_name(name)
    # Blocks that ask about the same items ask different things, so each is a dimension.
    counts = Counter(questions.values())
    overlaps = Counter(block for c, block in blocks.items() if counts[questions[c]] > 1)
    for column, block in blocks.items():
        if 2 * overlaps[block] > len(members[block]):
            questions[column] = names.snake(block), questions[column][1]
    return questions


def _shared_parts(texts: list[list[str]]) -> int:
    """How many parts all the texts of a block start with."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*texts, strict=False))))


def _stem_and_item(text: str, leading: int, trailing: int, *, looped: bool) -> tuple[str, str]:
    """The item is what differs within a block, since a question or an item may hold a dash.

    A matrix gives `question - item`. A loop gives `item - question`, or `question - item - row`.
    """
    parts = text.split(_DASH)
    start, end = leading, len(parts) - (trailing if looped else 0)
    if not 0 < end - start < len(parts):
        start, end = (0, 1) if looped else (len(parts) - 1, len(parts))
    return _DASH.join(parts[:start] + parts[end:]), _DASH.join(parts[start:end])
