"""Tables that give the number of votes for each label, and not who cast them."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.cells import is_missing, to_boolean, to_number
from scm_spacy.ratings.answers import MOST_LABELS, REPEATED
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet
from scm_spacy.ratings.wide import is_for_a_rater, is_wide

COUNTS = "counts of votes"
#: Each vote becomes a row, so a small file could otherwise fill the memory.
MOST_VOTES = 5_000_000
_HOW_MANY = re.compile(
    r"n|count|freq(uency)?|((n|num|number|total)_?(of_)?)?"
    r"(vote|rater|annotator|coder|judge|worker|annotation|judge?ment)s|(vote|rater|annotator)_count"
)
_AFFIX = re.compile(r"^(n|num|count|votes?)[_. ](?=.)|(?<=.)[_. ](n|count|votes)$", re.IGNORECASE)
_FIRST_ROWS = 200
# With fewer rows, some of the raters' columns could add up alike by chance.
_FEWEST_ROWS, _MANY_ROWS = 3, 20
# Raters mostly agree, which leaves at least this share of a table of counts at 0.
_ZEROS = 0.25
# A ratio of coefficients of variation, which is 1 or more for raters.
_STEADIER = 0.85


def count_columns(sheet: Sheet) -> list[int]:
    """The columns that each count the votes for one label, if the table has such."""
    if names.SET_OF_LABELS in sheet.plain:
        return []
    header, given = sheet.table.header, sheet.named("--rating-column", sheet.reading.rating_column)
    keys = [sheet.usual(names.ITEMS), *sheet.named("--item-column", sheet.reading.item_column)]
    free = [at for at in range(len(header)) if at not in keys and not _is_aside(header[at])]
    numbers = {at: found for at in free if (found := _numbers(sheet, at)) is not None}
    totals = {at: one for at, one in numbers.items() if _is_total(header[at])}
    columns = given or [at for at in numbers if at not in totals]
    answers = [
        at
        for at in given or free
        if at not in totals and (at in numbers or sheet.holds_numbers(at))
    ]
    asked = sheet.reading.layout == "counts"
    if not asked and (
        sum(names.is_rater(header[at]) for at in given or free) > 1 or set(columns) - set(numbers)
    ):
        return []
    for run in [] if asked and given else _runs(columns, whole=bool(given)):
        others = [at for at in given or free if at not in (*run, *totals)]
        alone = set(answers) <= set(run)
        if _adds_up(sheet, {at: numbers[at] for at in run}, totals, alone=alone or asked):
            return run if asked or not _has_raters(sheet, run, others) else []
    if asked:
        return columns
    marked = [at for at in columns if _AFFIX.search(header[at])]
    if len(marked) > 1 and given == marked:
        return marked
    likely = [at for at in columns if at in marked or not names.is_derived(header, at)]
    likely = [at for at in likely if not is_for_a_rater(header[at])]
    others = [at for at in given or free if at not in (*likely, *totals)]
    if len(likely) > 1 and not _has_raters(sheet, likely, others):
        verdicts = {to_boolean(_AFFIX.sub("", header[at])) for at in likely if len(header[at]) > 1}
        if verdicts >= {True, False} and len(likely) <= 3:
            return likely
        _refuse_doubt(sheet, {at: numbers[at] for at in likely}, totals)
    return []


def weighted_labels(
    sheet: Sheet, labels: list[int], keys: list[tuple[str, ...]]
) -> tuple[int, int] | None:
    """The columns of the label and its count, in a table with a row for each item and label."""
    header = sheet.table.header
    found = [
        at
        for at, name in enumerate(header)
        if _HOW_MANY.fullmatch(names.snake(name)) and _numbers(sheet, at) is not None
    ]
    labels = [at for at in labels if at not in found]
    if len(found) != 1 or len(labels) != 1 or len(set(keys)) == len(keys):
        return None
    pairs = set(zip(keys, sheet.table.columns[labels[0]], strict=True))
    return (labels[0], found[0]) if len(pairs) == len(keys) else None


def read_counts(sheet: Sheet, columns: list[int], items: list[str], told: list[str]) -> FileAnswers:
    """A column for each label, which is its name without `n_` or `_votes`."""
    seen: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(sheet.keys(items, told)):
        if seen.setdefault(key, row) != row:
            sheet.reasons[row] = REPEATED
    frames = []
    for at, rows in zip(columns, _votes(sheet, columns), strict=True):
        labels = [_AFFIX.sub("", sheet.table.header[at])] * len(rows)
        frames += [sheet.answers(labels, item=items, rater="", dimension=told, rows=rows)]
    return sheet.part(COUNTS, frames)


def read_weighted(
    sheet: Sheet, label: int, count: int, items: list[str], told: list[str]
) -> FileAnswers:
    (rows,), cells = _votes(sheet, [count]), sheet.take(label)
    dimension = names.combined(told, names.dimension_of(sheet.table.header[label]), 1)
    labels = [cells[row] for row in rows]
    frame = sheet.answers(labels, item=items, rater="", dimension=dimension, rows=rows)
    return sheet.part(COUNTS, [frame])


def _votes(sheet: Sheet, columns: list[int]) -> list[list[int]]:
    """For each column, the row of each of its votes."""
    table, counts = sheet.table, []
    for at in columns:
        found = [0 if is_missing(cell) else to_number(cell) for cell in sheet.take(at)]
        for line, count in zip(table.lines, found, strict=True):
            if count is None or count < 0 or count % 1:
                raise ScmError(
                    f"{table.name}, line {line}: {table.header[at]!r} is not a number of votes. "
                    "Write whole numbers, or name the columns of counts with --rating-column."
                )
        counts.append(np.array(found, float))
    if (total := np.sum(counts)) > MOST_VOTES:
        raise ScmError(
            f"{table.name} counts {total:,.0f} votes, and the limit is {MOST_VOTES:,}. Give fewer "
            "items, or name the columns of counts with --rating-column."
        )
    return [np.repeat(np.arange(len(one)), one.astype(int)).tolist() for one in counts]


def _is_total(name: str) -> bool:
    return bool(_HOW_MANY.fullmatch(names.snake(name))) or names.snake(name) in ("total", "sum")


def _is_aside(name: str) -> bool:
    """`no` may number the rows, but beside counts it is a label."""
    verdict = names.snake(name) in ("class", "label", "majority", "gold")
    return verdict or (names.is_bookkeeping(name) and to_boolean(name) is None)


def _numbers(sheet: Sheet, at: int) -> Array | None:
    """A column of numbers from 0 up, with NaN for those that are missing."""
    cells = sheet.table.columns[at]
    if not sheet.holds_numbers(at):
        return None
    found = {cell: np.nan if is_missing(cell) else to_number(cell) for cell in set(cells)}
    if any(number is None or number < 0 for number in found.values()):
        return None
    return np.array([found[cell] for cell in cells], float)


def _runs(columns: list[int], *, whole: bool) -> Iterator[list[int]]:
    """Two or more neighbours, the most first."""
    if not 1 < len(columns) <= 2 * MOST_LABELS:
        return
    ends = [(0, len(columns))] if whole else combinations(range(len(columns) + 1), 2)
    yield from sorted((columns[a:b] for a, b in ends if b - a > 1), key=len, reverse=True)


def _adds_up(sheet: Sheet, run: dict[int, Array], totals: dict[int, Array], *, alone: bool) -> bool:
    """Whether each row has the votes that a column states, or as many as every other row."""
    header = [sheet.table.header[at] for at in run]
    for rows in (slice(_FIRST_ROWS), slice(None)):
        cells = np.array([column[rows] for column in run.values()])
        cells = _with_zeros(cells)
        counts = np.nan_to_num(cells)
        sums = counts.sum(axis=0)
        stated = [at for at, total in totals.items() if np.array_equal(total[rows], sums)]
        if (counts % 1).any() or not (stated or sums.min() == sums.max() > 0):
            return False
    # The sum of raters' ratings may be called a total too, and their yeses may be counted.
    if counts.max() < 2:
        return not stated and sums[0] == 1 and len(run) > 2 and alone and len(sums) > 2 * len(run)
    if any(_HOW_MANY.fullmatch(names.snake(sheet.table.header[at])) for at in stated):
        return bool(counts.var(axis=1).any() and (alone or _compete(counts)))
    if not _compete(counts):
        return False
    labelled = any(_AFFIX.search(name) or names.is_negation(name) for name in header)
    many = len(sums) >= _MANY_ROWS and (cells == 0).any()
    few = alone and len(sums) >= _FEWEST_ROWS and (cells == 0).mean() >= _ZEROS
    # Two raters may use a scale from opposite ends, and percentages add up to 100.
    evident = (many or (few and sums.min() == sums.max())) and len(run) > 2
    sparse = stated and len(run) > 2 and (cells == 0).mean() >= 1.5 * _ZEROS
    return bool((stated or sums[0] != 100) and (labelled or evident or sparse))


def _with_zeros(cells: Array) -> Array:
    """A pivot table leaves a count of 0 blank, but so does a rater who did not see an item.

    The more cells a row fills, the larger the sum of ratings, and the smaller the mean of counts.
    So blanks are zeros if the rows' sums vary much less, for their size, than their means do.
    """
    rows = cells[:, ~np.isnan(cells).all(axis=0)]
    if (cells == 0).any() or not rows.size:
        return cells
    sums, means = np.nansum(rows, axis=0), np.nanmean(rows, axis=0)
    steadier = sums.std() / sums.mean() < _STEADIER * means.std() / means.mean()
    return np.nan_to_num(cells) if steadier else cells


def _compete(counts: Array, share: float = 0.5) -> bool:
    """A vote for one label is none for the others, so sums vary less than their parts do."""
    return bool(counts.sum(axis=0).var() < share * counts.var(axis=1).sum())


def _has_raters(sheet: Sheet, run: list[int], others: list[int]) -> bool:
    """Whether there are raters' own columns too, which say more than counts do."""
    header = sheet.table.header
    if sum(is_for_a_rater(header[at]) for at in others) > 1:
        return True
    others = [at for at in others if not names.is_derived(header, at) and sheet.holds_answers(at)]
    marked = all(_AFFIX.search(header[at]) for at in run)
    return marked and is_wide(sheet, others, None, once=True)


def _refuse_doubt(sheet: Sheet, columns: dict[int, Array], totals: dict[int, Array]) -> None:
    cells = _with_zeros(np.array(list(columns.values())))
    stated = any(np.array_equal(total, cells.sum(axis=0)) for total in totals.values())
    cells = cells[:, ~np.isnan(cells).any(axis=0)]
    sums, named = cells.sum(axis=0), listing(sheet.table.header[at] for at in columns)
    if len(sums) <= _FEWEST_ROWS or not _compete(cells, 0.9 if stated else 0.5):
        return
    if (cells % 1).any():
        if np.allclose(sums, 1, atol=0.02) or np.allclose(sums, 100, atol=2):
            raise ScmError(
                f"{sheet.table.name}: {named} add up to the whole in each row, as shares of votes "
                "do. Give the numbers of votes in their place, or --layout wide if each is a rater."
            )
        return
    zeros = (cells == 0).mean()
    likely = zeros >= _ZEROS or (zeros and len(sums) >= _MANY_ROWS) or _compete(cells, 0.1)
    if likely and cells.max() > 1:
        raise ScmError(
            f"{sheet.table.name}: it is not clear whether {named} are raters, or count the votes "
            "for each label. Give --layout wide or --layout counts."
        )
