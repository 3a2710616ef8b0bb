"""Tables that give the number of votes for each label, and not who cast them.

A table of counts looks much like one with a column for each rater, and to take one for the other
gives a wrong agreement. What shows counts is that they compete: a vote for one label is none for
the others, so each row adds up to about the same number. Where that is in doubt, the user is asked.
"""

import re
from itertools import combinations

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.cells import is_missing, to_boolean, to_number
from scm_spacy.ratings.answers import MOST_LABELS
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.item_rows import first_names_rows, is_wide, item_columns, repeats
from scm_spacy.ratings.readers.sheet import FileAnswers, Sheet, combine_dimensions

_LAYOUT = "counts of votes"
# Each vote becomes a row, so a small file could otherwise fill the memory.
_MOST_VOTES = 5_000_000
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

#: The numbers in each of some columns, with NaN for those that are missing.
_Numbers = dict[int, Array]


def count_columns(sheet: Sheet) -> list[int]:
    """The columns that each count the votes for one label, if the table has such columns."""
    if names.SET_OF_LABELS in sheet.plain:
        return []
    header, given, asked = sheet.header, sheet.given_ratings(), sheet.options.layout == "counts"
    items = [sheet.find(names.ITEMS), *sheet.given_items()]
    free = [c for c in sheet.columns if c not in items and not _is_no_count(header[c])]
    numbers = _numbers(sheet, free)
    totals = {c: numbers[c] for c in numbers if _is_total(header[c])}
    columns = given or [c for c in numbers if c not in totals]
    if asked and given:
        return given
    if not asked:
        named_raters = sum(names.is_rater(header[c]) for c in given or free)
        if named_raters > 1 or not set(columns) <= set(numbers):
            return []
    candidates = [c for c in given or free if c not in totals]
    numeric = {c for c in candidates if sheet.holds_numbers(c)}
    for run in _runs(columns, whole=bool(given)):
        alone = asked or numeric <= set(run)
        if _adds_up(sheet, {c: numbers[c] for c in run}, totals, alone=alone):
            return run if asked or not _has_raters(sheet, run, candidates) else []
    if asked:
        return columns

    # No columns add up, but their names may still show that they are counts.
    affixed = [c for c in columns if _AFFIX.search(header[c])]
    if len(affixed) > 1 and given == affixed:
        return affixed
    likely = [c for c in columns if c in affixed or not names.is_derived(header, c)]
    likely = [c for c in likely if not names.is_one_raters(header[c])]
    if len(likely) > 1 and not _has_raters(sheet, likely, candidates):
        verdicts = {to_boolean(_AFFIX.sub("", header[c])) for c in likely if len(header[c]) > 1}
        if verdicts >= {True, False} and len(likely) <= 3:
            return likely
        _refuse_if_doubtful(sheet, {c: numbers[c] for c in likely}, totals)
    return []


def counted_items(sheet: Sheet) -> list[int]:
    """Each row of a table of counts is an item, so a column that repeats cannot name them."""
    columns = item_columns(sheet, None)
    if sheet.options.item_column or sheet.find(names.ITEMS) is not None:
        return columns
    unique = [c for c in (*columns, 0) if c not in sheet.used and not repeats(sheet.cells[c])]
    return [c for c in unique if c or first_names_rows(sheet)][:1]


def read_counts(
    sheet: Sheet, columns: list[int], items: list[str], dimensions: list[str]
) -> FileAnswers:
    """Read a column for each label. The label is its name, without `n_` or `_votes`."""
    sheet.mark_repeats(sheet.keys(items, dimensions), range(len(items)))
    frames = []
    for column, rows in zip(columns, _vote_rows(sheet, columns), strict=True):
        labels = [_AFFIX.sub("", sheet.header[column])] * len(rows)
        frames += [sheet.frame(labels, item=items, rater="", dimension=dimensions, rows=rows)]
    return sheet.collect(_LAYOUT, frames)


def read_long_counts(
    sheet: Sheet, columns: list[int], items: list[str], dimensions: list[str]
) -> FileAnswers | None:
    """Read a table of item, label and count. The result is None for any other table."""
    named = [c for c in sheet.columns if _HOW_MANY.fullmatch(names.snake(sheet.header[c]))]
    counts, keys = list(_numbers(sheet, named)), sheet.keys(items, dimensions)
    labels = [column for column in columns if column not in counts]
    if len(counts) != 1 or len(labels) != 1 or len(set(keys)) == len(keys):
        return None
    if len(set(zip(keys, sheet.cells[labels[0]], strict=True))) < len(keys):
        return None
    (rows,), cells = _vote_rows(sheet, counts), sheet.take(labels[0])
    dimension = combine_dimensions(dimensions, names.dimension_of(sheet.header[labels[0]]), 1)
    answers = [cells[row] for row in rows]
    frame = sheet.frame(answers, item=items, rater="", dimension=dimension, rows=rows)
    return sheet.collect(_LAYOUT, [frame])


def _vote_rows(sheet: Sheet, columns: list[int]) -> list[list[int]]:
    """For each column of counts, the row of each of its votes."""
    counts = []
    for column in columns:
        numbers = [0 if is_missing(cell) else to_number(cell) for cell in sheet.take(column)]
        for line, number in zip(sheet.table.lines, numbers, strict=True):
            if number is None or number < 0 or number % 1:
                raise ScmError(
                    f"{sheet.name}, line {line}: {sheet.header[column]!r} is not a number of "
                    "votes. Write whole numbers, or name the columns of counts with "
                    "--rating-column."
                )
        counts.append(np.array(numbers, float))
    if np.sum(counts) > _MOST_VOTES:
        raise ScmError(
            f"{sheet.name} counts {np.sum(counts):,.0f} votes, and the limit is {_MOST_VOTES:,}. "
            "Give fewer items, or name the columns of counts with --rating-column."
        )
    return [np.repeat(np.arange(len(votes)), votes.astype(int)).tolist() for votes in counts]


def _is_total(name: str) -> bool:
    return bool(_HOW_MANY.fullmatch(names.snake(name))) or names.snake(name) in ("total", "sum")


def _is_no_count(name: str) -> bool:
    """`no` may number the rows, but beside counts it is a label."""
    is_verdict = names.snake(name) in ("class", "label", "majority", "gold")
    return is_verdict or (names.is_bookkeeping(name) and to_boolean(name) is None)


def _numbers(sheet: Sheet, columns: list[int]) -> _Numbers:
    """Those of the columns that hold only numbers from 0 up."""
    numbers = {}
    for column in filter(sheet.holds_numbers, columns):
        cells = sheet.cells[column]
        values = {cell: np.nan if is_missing(cell) else to_number(cell) for cell in set(cells)}
        if not any(value is None or value < 0 for value in values.values()):
            numbers[column] = np.array([values[cell] for cell in cells], float)
    return numbers


def _runs(columns: list[int], *, whole: bool) -> list[list[int]]:
    """The runs of two or more neighbouring columns, with the longest first."""
    if not 1 < len(columns) <= 2 * MOST_LABELS:
        return []
    ends = [(0, len(columns))] if whole else combinations(range(len(columns) + 1), 2)
    return sorted((columns[a:b] for a, b in ends if b - a > 1), key=len, reverse=True)


def _adds_up(sheet: Sheet, run: _Numbers, totals: _Numbers, *, alone: bool) -> bool:
    """Whether each row has the votes that a column states, or as many as every other row.

    A run is `alone` if no other column could hold answers.
    """
    for rows in (slice(_FIRST_ROWS), slice(None)):  # Most runs fail quickly, on the first rows.
        cells = _blanks_as_zeros(np.array([numbers[rows] for numbers in run.values()]))
        counts = np.nan_to_num(cells)
        sums = counts.sum(axis=0)
        stated = [c for c, total in totals.items() if np.array_equal(total[rows], sums)]
        if (counts % 1).any() or not (stated or sums.min() == sums.max() > 0):
            return False
    # The sum of raters' ratings may be called a total too, and their yeses may be counted.
    if counts.max() < 2:
        return not stated and sums[0] == 1 and len(run) > 2 and alone and len(sums) > 2 * len(run)
    if any(_HOW_MANY.fullmatch(names.snake(sheet.header[c])) for c in stated):
        return bool(counts.var(axis=1).any() and (alone or _compete(counts)))
    if not _compete(counts):
        return False
    # Two raters may use a scale from opposite ends, and percentages add up to 100.
    header, zeros = [sheet.header[c] for c in run], (cells == 0).mean()
    labelled = any(_AFFIX.search(name) or names.is_negation(name) for name in header)
    many_rows = len(sums) >= _MANY_ROWS and zeros > 0
    steady = alone and len(sums) >= _FEWEST_ROWS and zeros >= _ZEROS and sums.min() == sums.max()
    sparse = stated and zeros >= 1.5 * _ZEROS
    evident = len(run) > 2 and (many_rows or steady or sparse)
    return bool((stated or sums[0] != 100) and (labelled or evident))


def _blanks_as_zeros(cells: Array) -> Array:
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
    """Whether the variance of the rows' sums is under this share of the columns' variances."""
    return bool(counts.sum(axis=0).var() < share * counts.var(axis=1).sum())


def _has_raters(sheet: Sheet, run: list[int], candidates: list[int]) -> bool:
    """Whether there are raters' own columns too, which say more than counts do."""
    header, others = sheet.header, [c for c in candidates if c not in run]
    if sum(names.is_one_raters(header[c]) for c in others) > 1:
        return True
    others = [c for c in others if not names.is_derived(header, c) and sheet.holds_answers(c)]
    affixed = all(_AFFIX.search(header[c]) for c in run)
    return affixed and is_wide(sheet, others, None, unique_items=True)


def _refuse_if_doubtful(sheet: Sheet, columns: _Numbers, totals: _Numbers) -> None:
    """Stop if the columns compete as counts or shares do, though they do not quite add up."""
    cells = _blanks_as_zeros(np.array(list(columns.values())))
    stated = any(np.array_equal(total, cells.sum(axis=0)) for total in totals.values())
    cells = cells[:, ~np.isnan(cells).any(axis=0)]
    sums, named = cells.sum(axis=0), listing(sheet.header[c] for c in columns)
    if len(sums) <= _FEWEST_ROWS or not _compete(cells, 0.9 if stated else 0.5):
        return
    if (cells % 1).any():
        if np.allclose(sums, 1, atol=0.02) or np.allclose(sums, 100, atol=2):
            raise ScmError(
                f"{sheet.name}: {named} add up to the whole in each row, as shares of votes "
                "do. Give the numbers of votes in their place, or --layout wide if each is a rater."
            )
        return
    zeros = (cells == 0).mean()
    likely = zeros >= _ZEROS or (zeros and len(sums) >= _MANY_ROWS) or _compete(cells, 0.1)
    if likely and cells.max() > 1:
        raise ScmError(
            f"{sheet.name}: it is not clear whether {named} are raters, or count the votes "
            "for each label. Give --layout wide or --layout counts."
        )
