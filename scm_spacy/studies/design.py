"""The design of a study: what it compares, and the cells into which `by` divides the posts.

A *cell* is one combination of values of the `by` columns, such as 2021 in Canada. Where a column's
values are periods of time, they also lie on a line, along which there are trends.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.cells import is_missing, whole_number
from scm_spacy.io.dates import CALENDAR_UNITS
from scm_spacy.io.layout import COLUMN_PREFIX
from scm_spacy.measures.language_fit import MIN_COVERAGE

#: What the tables call all posts, the posts without a target, and an empty value of `by`.
ALL, REST, MISSING = "(all)", "(rest)", "(missing)"
#: The target under which the table of mentions counts the words and phrases of `exclude`.
EXCLUDED = "(excluded)"
TIME_COLUMNS = ("decade", *CALENDAR_UNITS)
#: A value for each `by` column.
Cell = tuple[str, ...]

#: Every column of every table, none of which may be a `--by` name.
_RESULT_COLUMNS = frozenset(
    """target dimension posts authors words matched coverage high low score ci_low ci_high baseline
    thin versus difference p p_adjusted comparison across term pole negated net_of_baseline
    baseline_matched contribution variant same_sign same_significance scored
    versus_matched effective_clusters""".split()  # noqa: SIM905
)
#: The further columns of the comparisons between cells in an adjusted study.
_ADJUSTED_COLUMNS = frozenset(
    """adjusted_for unadjusted values_shared values_left_out posts_left_out share_left_out left_out
    reason weakest_value weakest_posts weakest_weight without_weakest""".split()  # noqa: SIM905
)
#: A covariate with more values than this is a measurement or an id, and not a set of categories.
MAX_STRATA = 200
#: The sums of an adjusted study grow with the pairs of a cell and a stratum that have posts.
MAX_SPLIT_CELLS = 50_000
_UNITS: dict[str, tuple[str, Callable[[str], int]]] = {
    "month": (r"\d{4}-(0[1-9]|1[0-2])", lambda label: 12 * int(label[:4]) + int(label[5:])),
    "week": (r"\d{4}-W\d\d", lambda label: date.fromisoformat(label).toordinal() // 7),
    "day": (r"\d{4}-\d\d-\d\d", lambda label: date.fromisoformat(label).toordinal()),
}


@dataclass(frozen=True)
class Design:
    """What a study asks. `scm_spacy.study` describes each field."""

    targets: dict[str, list[str]]
    by: tuple[str, ...] = ()
    keep_targets: bool = False
    window: int | None = None
    top: int | None = None
    examples: int = 0
    robustness: bool = False
    mean: tuple[str, ...] = ()
    min_coverage: float = MIN_COVERAGE
    adjust: tuple[str, ...] = ()
    #: With no targets, the words that name the cells, which are left out as targets' terms are.
    group_names: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @property
    def covariates(self) -> tuple[str, ...]:
        """The `adjust` columns that split cells, since they are not `by` columns too."""
        return tuple(name for name in self.adjust if name not in self.by)

    def __post_init__(self) -> None:
        taken = _RESULT_COLUMNS | _ADJUSTED_COLUMNS if self.adjust else _RESULT_COLUMNS
        clash = [name for name in self.by if name.lower() in taken]
        if clash:
            raise ScmError(
                f"--by {listing(clash)} has the name of a column of results. "
                "Rename it in the input."
            )
        if self.window is not None and self.window < 1:
            raise ScmError(f"--window is {self.window}. Give a number of words, such as 5.")
        if self.top is not None and self.top < 1:
            raise ScmError(f"--top is {self.top}. Give 1 or more.")
        if not 0 <= self.min_coverage <= 1:
            raise ScmError(f"--min-coverage is {self.min_coverage}. Give a share from 0 to 1.")
        if not 0 <= self.examples <= 20:
            raise ScmError(f"--examples is {self.examples}. Give a number from 0 to 20.")
        if self.adjust and not set(self.by) - set(self.adjust):
            raise ScmError(
                "--adjust compares the cells of another column. Give that one with --by, as in "
                "--by party --adjust decade."
            )
        if not self.targets and not self.by:
            raise ScmError(
                "There are no targets. Give --target nurse=nurse,nurses or --targets FILE, or "
                "compare the groups in a column with --by COLUMN."
            )
        if self.window and not self.targets:
            raise ScmError("--window needs mentions of a target. Give --target, or drop it.")


def check_strata(columns: Sequence[str], values: Collection[object], most: float) -> None:
    """Refuse a covariate that has over `most` values, such as an id or a measurement."""
    if len(values) > most:
        raise ScmError(
            f"--adjust {' and '.join(columns)} has {len(values):,} or more different values, too "
            "many to compare cells within each. Give a column of categories that many posts share, "
            f"with at most {MAX_STRATA} values: cut a number into bands, or use year for a date."
        )


def cell_value(column: str, value: str | None) -> str:
    """`2018.0` is `2018`. `NA` may be Namibia, but it is no year."""
    value = (value or "").strip()
    if not value or (column.lower() in TIME_COLUMNS and is_missing(value)):
        return MISSING
    return whole_number(value)


def ordered_cells(cells: Sequence[Cell]) -> tuple[list[Cell], Array]:
    """The distinct cells in order, and the position among them of each of `cells`."""
    ordered = sorted(set(cells), key=lambda cell: [_sort_key(value) for value in cell])
    positions = {cell: position for position, cell in enumerate(ordered)}
    return ordered, np.array([positions[cell] for cell in cells], np.int64)


def _sort_key(value: str) -> tuple[int, float, str]:
    """Numbers go by value, and what is missing goes last."""
    if re.fullmatch(r"-?\d+(\.\d+)?", value):
        return 0, float(value), value
    return 2 if value == MISSING else 1, 0, value


def timeline(name: str, values: Iterable[str]) -> tuple[str, dict[str, int]] | None:
    """The unit of time, and each period's number in that unit. None for any other column."""
    known, name = set(values) - {MISSING}, name.removeprefix(COLUMN_PREFIX)
    units = dict(_UNITS)
    if name.lower() in CALENDAR_UNITS and all(map(str.isdigit, known)):
        units[name.lower()] = r"\d{1,9}", int
    if name.lower() == "decade" and all(value.endswith(("0", "0s")) for value in known):
        units["decade"] = r"\d{1,8}0s?", lambda label: int(label.removesuffix("s")) // 10
    for unit, (pattern, number) in units.items():
        if known and all(re.fullmatch(pattern, value, re.ASCII) for value in known):
            try:
                return unit, {value: number(value) for value in known}
            except ValueError:
                return None
    return None


def month_of(period: str) -> str:
    """The month of a day, or of the Thursday of a week. Anything else stays as it is."""
    if re.fullmatch(_UNITS["week"][0], period):
        return date.fromisoformat(f"{period}-4").isoformat()[:7]
    return period[:7] if re.fullmatch(_UNITS["day"][0], period) else period
