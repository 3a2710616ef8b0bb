"""What a co-term study asks, beyond the settings that it shares with `score`."""

from dataclasses import dataclass, replace

from scm_spacy.analysis.options import MIN_COVERAGE
from scm_spacy.analysis.tables import RESERVED
from scm_spacy.errors import ScmError, listing
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions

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
