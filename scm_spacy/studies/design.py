"""What the tables call all posts, the posts without a target, and an empty `--by` value.

Tell when the values of a `--by` column are periods of time, and place them on a line.

What a co-term study asks, beyond the settings that it shares with `score`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.dates import CALENDAR_UNITS
from scm_spacy.io.layout import COLUMN_PREFIX
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.measures.options import MIN_COVERAGE

ALL, REST, MISSING = "(all)", "(rest)", "(missing)"


_UNITS: dict[str, tuple[str, Callable[[str], int]]] = {
    "month": (r"\d{4}-(0[1-9]|1[0-2])", lambda label: 12 * int(label[:4]) + int(label[5:])),
    "week": (r"\d{4}-W\d\d", lambda label: date.fromisoformat(label).toordinal() // 7),
    "day": (r"\d{4}-\d\d-\d\d", lambda label: date.fromisoformat(label).toordinal()),
}


def timeline(name: str, values: Iterable[str]) -> tuple[str, dict[str, int]] | None:
    """The unit of time, and each period's number in that unit. None for any other column."""
    known, name = set(values) - {MISSING}, name.removeprefix(COLUMN_PREFIX)
    units = _UNITS | (
        {name.lower(): (r"\d{1,9}", int)}
        if name.lower() in CALENDAR_UNITS and all(map(str.isdigit, known))
        else {}
    )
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


#: Every column of every table, none of which may be a `--by` name.
RESERVED = frozenset(
    """target dimension posts authors words matched coverage high low score ci_low ci_high baseline
    thin versus difference p p_adjusted comparison across term pole negated net_of_baseline
    baseline_matched contribution variant same_sign same_significance scored""".split()  # noqa: SIM905
)


_USUAL_NEGATION = 3


@dataclass(frozen=True)
class Design:
    targets: dict[str, list[str]]
    by: tuple[str, ...] = ()
    keep_targets: bool = False
    #: Score only this many words on each side of a target.
    window: int | None = None
    #: Terms to list for each target, cell and dimension.
    top: int | None = None
    #: Posts to show for each top term.
    examples: int = 0
    robustness: bool = False
    #: Columns of numbers by whose means the targets are also compared.
    mean: tuple[str, ...] = ()
    #: Below this coverage, posts in another language than the lexicon's stop the study.
    min_coverage: float = MIN_COVERAGE

    def __post_init__(self) -> None:
        if clash := [name for name in self.by if name.lower() in RESERVED]:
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


def variant_matchers(main: Matcher, unlisted: list[str]) -> dict[str, Matcher]:
    """The matchers of a robustness check, by name. Each differs from `main` in one setting."""
    options, thresholds = main.options, main.thresholds
    stop_words = () if options.stop_words else MatchOptions.resolve(stop_words="english").stop_words
    changed = _switched(options) | {
        f"stop words {'english' if stop_words else 'off'}": replace(options, stop_words=stop_words)
    }
    variants = {
        f"thresholds x{factor}": (options, {d: min(at * factor, 1) for d, at in thresholds.items()})
        for factor in (0.5, 1.5)
    } | {name: (variant, thresholds) for name, variant in changed.items()}
    return {
        name: Matcher(main.lexicon, *variant, unlisted=unlisted)
        for name, variant in variants.items()
    }


def projection_variants(main: Matcher) -> dict[str, Matcher]:
    """The same for a projection, which has no thresholds and never counts function words."""
    return {
        name: Matcher(main.lexicon, options, main.thresholds, scope=main.scope)
        for name, options in _switched(main.options).items()
    }


def _switched(options: MatchOptions) -> dict[str, MatchOptions]:
    other = MatchOptions.resolve(negation=0 if options.negation else _USUAL_NEGATION)
    return {
        f"lemmas {'off' if options.lemmas else 'on'}": replace(options, lemmas=not options.lemmas),
        f"negation {other.negation or 'off'}": replace(
            options, negation=other.negation, negators=other.negators
        ),
    }
