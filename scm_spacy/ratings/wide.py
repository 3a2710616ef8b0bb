"""Tables with a row per item and a column per rater."""

from collections import defaultdict

from scm_spacy.errors import listing, warn
from scm_spacy.io.columns import plain_name
from scm_spacy.ratings import names
from scm_spacy.ratings.sheet import Part, Sheet


def is_wide(sheet: Sheet, columns: list[int], rater: int | None, *, once: bool) -> bool:
    """Whether the columns are raters, not dimensions. `once` is whether no item repeats."""
    header = sheet.table.header
    # In a corpus of posts, the user is their author.
    rated = rater is not None and not (sheet.plain[rater].startswith("user") and once)
    if rated or len(columns) < 2:
        return False
    if numbered := _numbered(sheet, columns):
        return once or all(_is_for_a_rater(header[at]) for at in numbered)
    if any(names.is_dimension(header[at]) or sheet.plain[at] in names.RATINGS for at in columns):
        return False
    if not once or sheet.numeric or all(map(sheet.holds_numbers, columns)):
        return once
    # Annotators draw on one set of labels, and the layers of a corpus each on their own.
    labels = [_answers_in(sheet, at) for at in columns]
    most = max(labels, key=len)
    return all(2 * len(one & most) > len(one) for one in labels)


def read_wide(sheet: Sheet, columns: list[int], items: list[str], told: list[str]) -> Part:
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
    frames = []
    for at, (own, rater) in (raters | {at: ("", header[at]) for at in others}).items():
        rows, answers = sheet.filled(at)
        dimension = names.combined(told, own, len(raters))
        frames += [sheet.answers(answers, item=items, rater=rater, dimension=dimension, rows=rows)]
    return sheet.part("a column per rater", frames)


def _answers_in(sheet: Sheet, at: int) -> set[str]:
    return {cell.casefold() for cell in sheet.sample(at)}


def _is_for_a_rater(column: str) -> bool:
    stem, mark, _ = names.numbered(column) or ("?", "", 0)
    return bool(mark) or plain_name(stem) in (*names.RATERS, *names.RATINGS, *names.LISTS)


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
            if names.is_dimension(stem) or _is_for_a_rater(header[members[0][0]])
        }
    several = len(families) > 1 and sheet.reading.layout != "wide"
    found = {}
    for stem, members in families.items():
        dimension = "" if plain_name(stem) in names.RATERS else names.dimension_of(stem)
        for at, mark, number in members:
            told = dimension and (mark or several or names.is_dimension(stem))
            found[at] = (dimension, f"{mark}{number}") if told else ("", header[at])
    return found
