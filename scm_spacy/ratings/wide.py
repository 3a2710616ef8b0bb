"""Tables with a row per item and a column per rater."""

from collections import defaultdict
from statistics import median
from string import ascii_lowercase

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import to_number
from scm_spacy.io.tables.base import plain_name
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet


def is_wide(sheet: Sheet, columns: list[int], rater: int | None, *, once: bool) -> bool:
    """Whether the columns are raters, not dimensions. `once` is whether no item repeats."""
    header = sheet.table.header
    # In a corpus of posts, the user is their author.
    rated = rater is not None and not (sheet.plain[rater].startswith("user") and once)
    if rated or len(columns) < 2:
        return False
    if numbered := _numbered(sheet, columns):
        return once or all(is_for_a_rater(header[at]) for at in numbered)
    if any(names.is_dimension(header[at]) or sheet.plain[at] in names.RATINGS for at in columns):
        return False
    if not once or sheet.numeric or all(map(sheet.holds_numbers, columns)):
        return once
    # Annotators draw on one set of labels, and the layers of a corpus each on their own.
    labels = [_answers_in(sheet, at) for at in columns]
    most = max(labels, key=len)
    return all(2 * len(one & most) > len(one) for one in labels)


def lone_key(sheet: Sheet) -> list[int] | None:
    """For a table that is all raters' columns, or all but the first: that column, if any.

    None for other tables. Unless the layout is given, only their names can show that the columns
    are raters and not items.
    """
    header, reading = sheet.table.header, sheet.reading
    if reading.item_column or reading.rater_column or sheet.usual(names.ITEMS) is not None:
        return None
    filled = [at for at in range(len(header)) if sheet.sample(at)]
    asked = [at for at in filled if not _is_aside(header, at)]
    if reading.layout == "wide":
        raters = [at for at in asked if sheet.holds_answers(at) and (at or not is_key(sheet))]
    else:
        raters = [at for at in asked if names.is_surely_rater(header[at])]
        if sheet.rater_column() is None:
            letters = [at for at in asked if len(header[at]) == 1]
            in_order = ascii_lowercase.startswith(
                "".join(sorted(sheet.plain[at] for at in letters))
            )
            raters = [at for at in asked if is_for_a_rater(header[at]) or at in letters * in_order]
    if len(raters) < 2 or set(asked) - {0, *raters}:
        return None
    if 0 in raters or 0 not in filled:
        return []
    cells = sheet.table.columns[0]
    return [0] if len(set(cells)) == len(cells) else None if 0 in asked else []


def is_key(sheet: Sheet) -> bool:
    """Whether the first column names the rows, where it could hold answers like the others."""
    cells, own = sheet.table.columns[0], _answers_in(sheet, 0)
    if names.is_bookkeeping(sheet.table.header[0]) or sheet.plain[0] in names.RATERS:
        return True
    if names.is_rater(sheet.table.header[0]):
        return False
    others = set().union(*(_answers_in(sheet, at) for at in range(1, len(sheet.plain))))
    counted = cells in ([str(n + first) for n in range(len(cells))] for first in (0, 1))
    unlike = 2 * len(own & others) <= len(own)
    return (counted and not own <= others) or (unlike and not _is_measured(sheet))


def _is_measured(sheet: Sheet) -> bool:
    """Ratings on a slider may all differ, as ids do."""
    own, *rest = (
        [number for cell in sheet.sample(at) if (number := to_number(cell)) is not None]
        for at in range(len(sheet.plain))
    )
    others = [number for column in rest for number in column]
    return bool(own and others) and min(others) <= median(own) <= max(others)


def _is_aside(header: list[str], at: int) -> bool:
    return names.is_bookkeeping(header[at]) or names.is_derived(header, at)


def read_wide(sheet: Sheet, columns: list[int], items: list[str], told: list[str]) -> FileAnswers:
    header, raters = sheet.table.header, _numbered(sheet, columns)
    others = [at for at in columns if at not in raters]
    if raters and not sheet.reading.rating_column:
        known = set().union(*(_answers_in(sheet, at) for at in raters))
        others = [at for at in others if not names.is_dimension(header[at])]
        others = [at for at in others if _answers_in(sheet, at) <= known]
        if others and not sheet.reading.layout:
            warn(
                f"{sheet.table.name}: {listing(header[at] for at in others)} is not read, though "
                "it has answers like the numbered raters'. Give --layout wide if it is a rater's."
            )
            others = []
    labels = [header[at] for at in others if names.is_label(header[at])]
    if labels and not sheet.reading.layout:
        raise ScmError(
            f"{sheet.table.name} has columns with the names of labels: {listing(labels)}. Give "
            "--layout counts if they count the votes for each label, --layout long if each is a "
            "question, or --layout wide if each is a rater. --rating-column chooses the columns."
        )
    frames = []
    for at, (own, rater) in (raters | {at: ("", header[at]) for at in others}).items():
        rows, answers = sheet.filled(at)
        dimension = names.combined(told, own, len(raters))
        frames += [sheet.answers(answers, item=items, rater=rater, dimension=dimension, rows=rows)]
    return sheet.part("a column per rater", frames)


def _answers_in(sheet: Sheet, at: int) -> set[str]:
    return {cell.casefold() for cell in sheet.sample(at)}


def is_for_a_rater(column: str) -> bool:
    stem, *_ = names.numbered(column) or ("?",)
    return names.is_rater(column) or plain_name(stem) in (
        *names.RATERS,
        *names.RATINGS,
        *names.LISTS,
    )


def _numbered(sheet: Sheet, columns: list[int]) -> dict[int, tuple[str, str]]:
    """The dimension and rater of columns such as `label_1`, `label_2` or `implicit_a1`."""
    header, by_stem = sheet.table.header, defaultdict(list)
    for at in columns:
        if parts := names.numbered(header[at]):
            by_stem[parts[0]].append((at, *parts[1:]))
    families = {stem: members for stem, members in by_stem.items() if len(members) > 1}
    if sum(map(len, families.values())) < len(columns):
        # Among other names, two ids may differ only in a number by chance.
        families = {
            stem: members
            for stem, members in families.items()
            if names.is_dimension(stem) or is_for_a_rater(header[members[0][0]])
        }
    several = len(families) > 1 and sheet.reading.layout != "wide"
    found = {}
    for stem, members in families.items():
        dimension = "" if plain_name(stem) in names.RATERS else names.dimension_of(stem)
        for at, mark, number in members:
            told = dimension and (mark or several or names.is_dimension(stem))
            found[at] = (dimension, f"{mark}{number}") if told else ("", header[at])
    return found
