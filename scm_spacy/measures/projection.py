"""The mean of posts' coordinates on projected axes: POLAR (Fraser et al. 2021, section 3)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.arrow import Strings
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.words import Words
from scm_spacy.measures.base import Measure, Passages, Ratios, ratios_of
from scm_spacy.measures.lexicon import switched_options
from scm_spacy.polar.projection.projector import (
    AS_RATED,
    Projector,
    SentenceProjection,
    WordProjection,
)


@dataclass
class ProjectionMeasure(Measure):
    projection: WordProjection | SentenceProjection
    #: What `Projector.describe` says of it.
    description: dict[str, Any]
    #: Whether its seeds are the ratings of the lexicon that it is compared with.
    shares_ratings: bool
    #: Those by which the lexicon splits the words that are handed to it.
    elisions: tuple[str, ...] = ()

    references = (
        "Fraser, K. C., Nejadgholi, I. and Kiritchenko, S. (2021). Understanding and Countering "
        "Stereotypes: A Computational Approach to the Stereotype Content Model.",
    )

    def __post_init__(self) -> None:
        self.dimensions = [f"polar_{axis}" for axis in self.projection.axes]

    @classmethod
    def beside(cls, matcher: Matcher, projector: Projector) -> "ProjectionMeasure":
        """Word vectors follow the stop words and the lemmas of the lexicon's `matcher`."""
        projection, options = projector.projection, matcher.options
        by_words = isinstance(projection, WordProjection)
        if by_words and matcher.language and projection.matcher.language != matcher.language:
            raise ScmError(
                f"The lexicon {matcher.lexicon.name} is {matcher.language.name}, but the projector "
                f'is not. Load it with language="{matcher.language.code}", or give polar=True.'
            )
        if isinstance(projection, WordProjection) and (options.stop_words or not options.lemmas):
            usual = projection.matcher.options
            stop_words = tuple(sorted({*usual.stop_words, *options.stop_words}))
            narrowed = replace(usual, stop_words=stop_words, lemmas=usual.lemmas and options.lemmas)
            projection = _with_options(projection, narrowed)
        elif options.stop_words:
            warn("An encoder reads whole texts, so --stop-words applies to the lexicon alone.")
        description = projector.describe()
        names = (matcher.lexicon.name, description["seeds"])
        own = matcher.language.lexicon_name if matcher.language else "open-v1"
        shares_ratings = all(name.startswith(own) for name in names)
        return cls(projection, description, shares_ratings, matcher.elisions)

    @property
    def reads_whole_texts(self) -> bool:
        """An encoder does, so it cannot leave out the targets' own terms."""
        return isinstance(self.projection, SentenceProjection)

    def coordinates(self, texts: Strings, words: Words, left_out: Array | None = None) -> Array:
        """A row for each text and a column for each axis. NaN where no word is known."""
        if isinstance(self.projection, WordProjection):
            if left_out is None and self.projection.matcher.elisions != self.elisions:
                words = self.projection.matcher.split(texts)
            return self.projection.of_words(words, left_out)
        return self.projection([text or "" for text in texts.to_pylist()])

    def measure(self, passages: Passages) -> Ratios:
        scanned = passages.scanned
        return ratios_of(self.coordinates(scanned.posts.texts, scanned.words, scanned.left_out))

    def variants(self) -> dict[str, Measure]:
        """Word vectors have no thresholds, and never count function words."""
        if not isinstance(self.projection, WordProjection):
            return {}
        return {
            name: replace(self, projection=_with_options(self.projection, options))
            for name, options in switched_options(self.projection.matcher).items()
        }

    def settings(self) -> dict[str, Any]:
        return self.description

    @cached_property
    def name(self) -> str:
        return "the projection"

    def caution(self) -> str:
        seeds = ", from model-labelled seeds" if self.description["model_labelled"] else ""
        text = f"The polar means are coordinates on projected axes{seeds}."
        if self.shares_ratings:
            text += " Those are the lexicon's own ratings, so the two are not independent."
        return text

    def methods(self) -> str:
        about = self.description
        seeds = "model-labelled seeds" if about["model_labelled"] else "seeds"
        whose = "target's" if self.has_targets else "cell's"
        text = (
            f"We also compared the mean coordinates of each {whose} {self.unit}s on axes in an "
            "embedding space, after Fraser et al. (2021), from the embeddings "
            f"{about['embeddings']} and the {seeds} {about['seeds']}, by the method "
            f"{about['method']}."
        )
        if about["method"] == AS_RATED:
            text = (
                f"We also compared the mean coordinates of each {whose} {self.unit}s, taking as a "
                f"word's coordinates its ratings in {about['seeds']}."
            )
        if about["negation"]:
            text += " The projection took negation into account."
        if about["ignores_identity"]:
            text += " It left out names and identity terms."
        return text


def _with_options(projection: WordProjection, options: MatchOptions) -> WordProjection:
    own = projection.matcher
    matcher = Matcher(own.lexicon, options, own.thresholds, scope=own.scope)
    return replace(projection, matcher=matcher)
