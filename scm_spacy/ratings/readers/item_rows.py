"""Tables in which each row is about one item. The answers may stand in three ways:

    long    item, rater, trust, competence     a row for each item and rater
    wide    item, rater1, rater2, rater3       a column for each rater
    lists   item, "2,3,2"                      as Words of Warmth and VADER publish them

The readers are given each row's item and dimension. The dimension is "" if no column names it.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from statistics import median
from string import ascii_lowercase

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing_label, to_number
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.tables.base import plain_name
from scm_spacy.lexicon.formats.tables import TERM_NAMES
from scm_spacy.ratings.answers import LISTS, WORDS_OF_WARMTH, is_bracketed, rating_in, split_list
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.contexts import context_fields, is_context_name, is_trait
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet, combine_dimensions


def item_columns(sheet: Sheet, rater: int | None) -> list[int]:
    """The columns that name the items, or none if that is not clear."""
    if sheet.given_items():
        return sheet.given_items()
    usual = sheet.find(names.ITEMS)
    if usual is not None:
        # In a long table, `id` may only number the rows.
        text = sheet.find(["text", "sentence"])
        is_row_id = sheet.plain[usual] == "id" and not repeats(sheet.cells[usual])
        if is_row_id and rater is not None and text is not None and repeats(sheet.cells[text]):
            return [text]
        return [usual]
    others = [
        c for c in sheet.unused(rater) if sheet.plain[c] not in names.RATINGS + names.DIMENSIONS
    ]
    words = [c for c in others if sheet.sample(c) and not sheet.holds_numbers(c)]
    words = [c for c in words if not is_context_name(sheet.header[c])] or words
    # The wrong one of several columns would merge items, unless no value of it repeats.
    first_is_unique = rater is None and words[:1] == [0] and not repeats(sheet.cells[0])
    return words[:1] if len(words) == 1 or (first_is_unique and first_names_rows(sheet)) else []


def repeats(keys: Sequence[Hashable]) -> bool:
    """Whether keys repeat by design. A few that are listed twice by mistake do not count."""
    return len(keys) - len(set(keys)) > max(1, 0.2 * len(keys))


def first_names_rows(sheet: Sheet) -> bool:
    """Whether the first column names the rows, where it could hold answers like the others."""
    if names.is_bookkeeping(sheet.header[0]) or sheet.plain[0] in names.RATERS:
        return True
    if names.is_rater(sheet.header[0]):
        return False
    own, others = _answers_in(sheet, 0), _answers_in(sheet, *sheet.columns[1:])
    rows = range(len(sheet.table.lines))
    counts_up = sheet.cells[0] in ([str(row + start) for row in rows] for start in (0, 1))
    unlike = 2 * len(own & others) <= len(own)
    return (counts_up and not own <= others) or (unlike and not _first_is_in_range(sheet))


def _first_is_in_range(sheet: Sheet) -> bool:
    """Ratings on a slider may all differ, as ids do, but they lie among the other ratings."""
    numbers = ([x for x in map(to_number, sheet.sample(c)) if x is not None] for c in sheet.columns)
    own, others = next(numbers), [number for column in numbers for number in column]
    return bool(own and others) and min(others) <= median(own) <= max(others)


def _answers_in(sheet: Sheet, *columns: int) -> set[str]:
    return {cell.casefold() for column in columns for cell in sheet.sample(column)}


def holds_terms(sheet: Sheet, item_name: str) -> bool:
    """Terms have no contexts: a lexicon gives each one score, in whatever sentence it was rated."""
    return sheet.numeric and item_name in TERM_NAMES and item_name != "item"


def take_contexts(
    sheet: Sheet, item: int, rater: int | None, items: list[str], dimensions: list[str]
) -> None:
    """Note on the sheet the columns in which the rows of one text are different items."""
    # An id tells copies of a text apart, unless it only numbers the rows of a long table.
    ids = sheet.find(names.TEXT_IDS) if sheet.plain[item] in FIELDS["text"] else None
    if ids is not None:
        cells = sheet.cells[ids]
        if len(set(cells)) < len(cells) or len(set(sheet.take(rater))) == 1:
            sheet.contexts[names.snake(sheet.header[ids])] = sheet.take(ids)
    candidates = {
        names.snake(sheet.header[c]): c
        for c in sheet.unused(rater, *sheet.given_ratings())
        if is_context_name(sheet.header[c]) or not (sheet.numeric or _is_named_answers(sheet, c))
    }
    fields = {name: sheet.cells[column] for name, column in candidates.items()}
    raters = [""] * len(items) if rater is None else sheet.cells[rater]
    for name in context_fields(sheet.name, fields, sheet.keys(items, dimensions), raters):
        sheet.contexts[name] = sheet.take(candidates[name])


def _is_named_answers(sheet: Sheet, column: int) -> bool:
    return sheet.plain[column] in names.RATINGS or names.is_dimension(sheet.header[column])


def read_long(
    sheet: Sheet, columns: list[int], items: list[str], rater: int | None, dimensions: list[str]
) -> FileAnswers:
    if not sheet.given_ratings():
        columns = _likeliest_answers(sheet, columns, rater)
    own = [names.dimension_of(sheet.header[column]) for column in columns]
    if len(set(own)) < len(own):
        hint = " Give --layout wide if each is a rater's." if rater is None else ""
        raise ScmError(
            f"{sheet.name} has several columns for one dimension among "
            f"{listing(sheet.header[column] for column in columns)}. Rename them, or choose one "
            f"with --rating-column.{hint}"
        )
    raters, frames = sheet.take(rater), []
    for column, name in zip(columns, own, strict=True):
        dimension = combine_dimensions(dimensions, name, len(columns))
        frames += [sheet.frame(sheet.take(column), item=items, rater=raters, dimension=dimension)]
    return sheet.collect("long", frames)


def _likeliest_answers(sheet: Sheet, columns: list[int], rater: int | None) -> list[int]:
    """Pass over raters' traits, counts such as likes, and other numbers beside `rating`."""
    header, cells = sheet.header, sheet.cells
    if rater is not None:
        columns = [c for c in columns if not is_trait(header[c], cells[c], cells[rater])] or columns
    generic = [c for name in names.RATINGS for c in columns if sheet.plain[c] == name]
    if not sheet.numeric:
        labels = [c for c in columns if _is_named_answers(sheet, c) or sheet.holds_labels(c)]
        columns = labels or columns
    if not generic:
        return columns
    others = [c for c in columns if not sheet.numeric or names.is_dimension(header[c])]
    return sorted([generic[0], *(c for c in others if c not in generic)])


def is_wide(sheet: Sheet, columns: list[int], rater: int | None, *, unique_items: bool) -> bool:
    """Whether the columns are raters, and not dimensions."""
    # In a corpus of posts, the user is their author.
    has_raters = rater is not None and not (sheet.plain[rater].startswith("user") and unique_items)
    if has_raters or len(columns) < 2:
        return False
    numbered = _numbered_raters(sheet, columns)
    if numbered:
        return unique_items or all(names.is_one_raters(sheet.header[c]) for c in numbered)
    if not unique_items or any(_is_named_answers(sheet, column) for column in columns):
        return False
    if sheet.numeric or all(map(sheet.holds_numbers, columns)):
        return True
    # Annotators draw on one set of labels, whereas each layer of a corpus has its own.
    label_sets = [_answers_in(sheet, column) for column in columns]
    largest = max(label_sets, key=len)
    return all(2 * len(labels & largest) > len(labels) for labels in label_sets)


def items_beside_raters(sheet: Sheet) -> list[int] | None:
    """For a table of only raters' columns, and perhaps a first column of items: that column.

    The result is None for any other table. Unless the layout is given, only their names can show
    that the columns are raters and not items.
    """
    header, options = sheet.header, sheet.options
    if options.item_column or options.rater_column or sheet.find(names.ITEMS) is not None:
        return None
    filled = [c for c in sheet.columns if sheet.sample(c)]
    free = [
        c for c in filled if not (names.is_bookkeeping(header[c]) or names.is_derived(header, c))
    ]
    if options.layout == "wide":
        raters = [c for c in free if sheet.holds_answers(c) and (c or not first_names_rows(sheet))]
    elif sheet.rater_column() is not None:
        raters = [c for c in free if names.is_surely_rater(header[c])]
    else:
        letters = [c for c in free if len(header[c]) == 1]
        from_a = ascii_lowercase.startswith("".join(sorted(sheet.plain[c] for c in letters)))
        raters = [c for c in free if names.is_one_raters(header[c]) or (from_a and c in letters)]
    if len(raters) < 2 or set(free) - {0, *raters}:
        return None
    if 0 in raters or 0 not in filled:
        return []
    if len(set(sheet.cells[0])) == len(sheet.cells[0]):
        return [0]
    return None if 0 in free else []


def read_wide(
    sheet: Sheet, columns: list[int], items: list[str], dimensions: list[str]
) -> FileAnswers:
    header, numbered = sheet.header, _numbered_raters(sheet, columns)
    others = [c for c in columns if c not in numbered]
    if numbered and not sheet.options.rating_column:
        known = _answers_in(sheet, *numbered)
        others = [c for c in others if not names.is_dimension(header[c])]
        others = [c for c in others if _answers_in(sheet, c) <= known]
        if others and not sheet.options.layout:
            warn(
                f"{sheet.name}: {listing(header[c] for c in others)} is not read, though "
                "it has answers like the numbered raters'. Give --layout wide if it is a rater's."
            )
            others = []
    labels = [header[c] for c in others if names.is_label(header[c])]
    if labels and not sheet.options.layout:
        raise ScmError(
            f"{sheet.name} has columns with the names of labels: {listing(labels)}. Give "
            "--layout counts if they count the votes for each label, --layout long if each is a "
            "question, or --layout wide if each is a rater. --rating-column chooses the columns."
        )
    frames = []
    for column, (own, rater) in (numbered | {c: ("", header[c]) for c in others}).items():
        rows, answers = sheet.take_filled(column)
        dimension = combine_dimensions(dimensions, own, len(numbered))
        frames += [sheet.frame(answers, item=items, rater=rater, dimension=dimension, rows=rows)]
    return sheet.collect("a column per rater", frames)


def _numbered_raters(sheet: Sheet, columns: list[int]) -> dict[int, tuple[str, str]]:
    """The dimension and the rater of columns such as `label_1`, `label_2` or `implicit_a1`."""
    by_stem: defaultdict[str, dict[int, names.Numbered]] = defaultdict(dict)
    for column in columns:
        parts = names.numbered(sheet.header[column])
        if parts:
            by_stem[parts.stem][column] = parts
    families = {stem: family for stem, family in by_stem.items() if len(family) > 1}
    if sum(map(len, families.values())) < len(columns):
        # Among other names, two ids may differ only in a number by chance.
        families = {
            stem: family
            for stem, family in families.items()
            if names.is_dimension(stem) or names.is_one_raters(sheet.header[next(iter(family))])
        }
    several = len(families) > 1 and sheet.options.layout != "wide"
    raters = {}
    for stem, family in families.items():
        dimension = "" if plain_name(stem) in names.RATERS else names.dimension_of(stem)
        for column, (_, prefix, number) in family.items():
            named = dimension and (prefix or several or names.is_dimension(stem))
            raters[column] = (
                (dimension, f"{prefix}{number}") if named else ("", sheet.header[column])
            )
    return raters


def holds_lists(sheet: Sheet, column: int, *, unique_items: bool) -> bool:
    if sheet.plain[column] == names.SET_OF_LABELS:
        return True
    sample = sheet.sample(column)
    if 2 * sum(map(is_bracketed, sample)) > len(sample):
        return unique_items
    if sheet.plain[column] in names.LISTS:
        return unique_items and any(len(split_list(cell)) > 1 for cell in sample)
    # `2,5` does not count, since it may be one rating with a decimal comma.
    lists = (split_list(cell) for cell in sample if rating_in(cell) is None)
    return 4 * sum(None not in map(rating_in, parts) for parts in lists) >= max(1, len(sample))


def read_lists(
    sheet: Sheet, columns: list[int], items: list[str], dimensions: list[str]
) -> FileAnswers:
    filled = [row for row in range(len(items)) if any(sheet.cells[c][row] for c in columns)]
    sheet.mark_repeats(sheet.keys(items, dimensions), filled)
    published = [c for c in columns if sheet.plain[c] == names.SET_OF_LABELS]
    frames = []
    for column in published or columns:
        lists = [[] if is_missing_label(cell) else split_list(cell) for cell in sheet.take(column)]
        rows = [row for row, parts in enumerate(lists) for _ in parts]
        answers = [part for parts in lists for part in parts]
        own = names.dimension_of(sheet.header[column])
        dimension = combine_dimensions(dimensions, own, len(columns))
        frames += [sheet.frame(answers, item=items, rater="", dimension=dimension, rows=rows)]
        if published:
            _check_lengths(sheet, lists)
    return sheet.collect(WORDS_OF_WARMTH if published else LISTS, frames)


def _check_lengths(sheet: Sheet, lists: list[list[str]]) -> None:
    """A spreadsheet may have turned the list `2,3` into the number 2.3."""
    rows = zip(sheet.table.lines, sheet.take_first(["numberannotations"]), lists, strict=True)
    odd = [line for line, stated, parts in rows if to_number(stated) not in (None, len(parts))]
    if odd:
        warn(
            f"{sheet.name}, line {odd[0]}: SetOfLabels does not hold as many ratings as "
            f"NumberAnnotations says (rows like this: {len(odd):,}). The lists are used as they "
            "are. If a spreadsheet has changed them, use the original file."
        )
