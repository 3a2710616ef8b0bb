"""The options of the commands that read posts. Each is a keyword argument in Python.

This module imports nothing heavy, so that a study can start its painter first.

Turn the options of a command that reads posts into the parts of its run.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.runs import Run
from scm_spacy.errors import ScmError
from scm_spacy.io.outputs import new_record
from scm_spacy.matching.counts import check_denominator
from scm_spacy.matching.matcher import Matcher, MatchOptions

if TYPE_CHECKING:
    from scm_spacy.embeddings.sources import EmbeddingsInput
    from scm_spacy.lexicon.dimensions import ScaleInput, ThresholdInput
    from scm_spacy.lexicon.loading import LexiconInput
    from scm_spacy.matching.matcher import WordList
    from scm_spacy.polar.projection.projector import Projector
    from scm_spacy.polar.projection.seeds import SeedsInput

#: `open-v1` matches 40% of the words in English tweets, and 10% or less in French or Spanish ones.
MIN_COVERAGE = 0.2


@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    """How a lexicon scores a text, and with `polar`, how it is projected."""

    lexicon: LexiconInput | None = None
    scale: ScaleInput | None = None
    denominator: str = "matched"
    threshold: ThresholdInput | None = None
    phrases: bool = True
    lemmas: bool = True
    #: Unless it is given, a lexicon counts words as they stand, and a projection reads negation.
    negation: int | None = None
    negators: WordList | None = None
    stop_words: WordList | None = None

    polar: bool | Projector = False
    embeddings: EmbeddingsInput | None = None
    seeds: SeedsInput | None = None
    method: str | None = None


@dataclass(frozen=True, kw_only=True)
class Settings(ScoringOptions, PostOptions):
    def __post_init__(self) -> None:
        check_denominator(self.denominator)
        PostOptions.__post_init__(self)
        chosen = (self.embeddings, self.seeds, self.method)
        if self.polar is not True and any(one is not None for one in chosen):
            raise ScmError(
                "--embeddings, --seeds and --method have no effect without --polar, or beside a "
                "projector that is already loaded."
            )

    @property
    def files(self) -> list[object]:
        """The options that may name files to read, beside the posts."""
        return [self.lexicon, self.negators, self.stop_words, self.embeddings, self.seeds]

    def matcher(self, unlisted: Sequence[str] = ()) -> Matcher:
        options = MatchOptions.resolve(
            phrases=self.phrases,
            lemmas=self.lemmas,
            negation=0 if self.negation is None else self.negation,
            # With no reach given, the negators are those of the projection alone.
            negators=None if self.negation is None and self.polar is True else self.negators,
            stop_words=self.stop_words,
        )
        matcher = Matcher.load(
            self.lexicon, options, scale=self.scale, thresholds=self.threshold, unlisted=unlisted
        )
        matcher.check_denominator(self.denominator)
        return matcher

    def record(
        self,
        command: str,
        run: Run,
        matcher: Matcher,
        warnings: list[str],
        projection: dict[str, Any] | None,
        **own: Any,
    ) -> dict[str, Any]:
        """What `run.json` holds. `own` are the command's own settings."""
        settings = {
            "denominator": self.denominator,
            "threshold": matcher.thresholds,
            **vars(matcher.options),
            **own,
            "polar": projection is not None,
            "filters": self.filters(),
            "strict": self.strict,
        }
        if self.polar is True:  # Given again, 0 would turn off the projection's negation too.
            settings["negation"] = self.negation
        measures = {"lexicon": matcher.lexicon.describe(), "projection": projection}
        return new_record(command, warnings, **measures, settings=settings, **run.record())
