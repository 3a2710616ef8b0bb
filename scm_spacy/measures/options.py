"""The options that choose the lexicon and the projection, for `score` and for a study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scm_spacy.errors import ScmError
from scm_spacy.io.outputs import new_record
from scm_spacy.lexicon.languages import rules_of
from scm_spacy.lexicon.loading import load_for_language
from scm_spacy.matching.counts import check_denominator
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.measures.language_fit import only_language, warn_of_tags
from scm_spacy.measures.lexicon import LexiconMeasure

if TYPE_CHECKING:
    from scm_spacy.corpus.options import PostOptions
    from scm_spacy.corpus.runs import Run
    from scm_spacy.embeddings.sources import EmbeddingsInput
    from scm_spacy.lexicon.dimensions import ScaleInput, ThresholdInput
    from scm_spacy.lexicon.loading import LexiconInput
    from scm_spacy.lexicon.model import Lexicon
    from scm_spacy.matching.matcher import WordList
    from scm_spacy.measures.projection import ProjectionMeasure
    from scm_spacy.polar.projection.projector import Projector
    from scm_spacy.polar.projection.seeds import SeedsInput


@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    """How a lexicon scores a text, and with `polar`, how it is projected.

    Args:
        lexicon: The name of a bundled or installed lexicon, a path, a DataFrame or a `Lexicon`, or
            a list of them to merge. The default is `open-v1`, which is model-labelled, as are
            `open-es`, `open-fr` and `open-it`. Its language sets the rules of matching.
        scale: The scale that the lexicon's file is written on, such as `"1:9"`.
        denominator: What high less low matches is divided by: all matches (`"matched"`), all
            `"words"`, or the high and low matches (`"polar"`). With `"posts"`, the score is the
            share of posts with a high match less the share with a low one.
        threshold: The distance from 0 at which a term becomes high or low: one number, or a dict
            by dimension. By default they are those of Words of Warmth.
        phrases: Match the lexicon's phrases as well as its words.
        lemmas: Match a word that the lexicon lacks by its lemma. Outside English, targets match
            so too.
        negation: Flip a match within this many words after a negator, or never with 0. By default
            a lexicon counts words as they stand, and a projection reads negation.
        negators: Your own negators, as a list or a file.
        stop_words: Words never to score: a list, a file, or for function words a language's name,
            such as `"english"` or `"spanish"`.
        polar: Also project each post onto warmth and competence. Give True, or the result of
            `load_projector` to find the axes only once. Word vectors follow `stop_words` and
            `lemmas`.
        embeddings: With `polar=True`, as in `load_projector`.
        seeds: With `polar=True`, as in `load_projector`.
        method: With `polar=True`, as in `load_projector`.
    """

    lexicon: LexiconInput | None = None
    scale: ScaleInput | None = None
    denominator: str = "matched"
    threshold: ThresholdInput | None = None
    phrases: bool = True
    lemmas: bool = True
    negation: int | None = None
    negators: WordList | None = None
    stop_words: WordList | None = None

    polar: bool | Projector = False
    embeddings: EmbeddingsInput | None = None
    seeds: SeedsInput | None = None
    method: str | None = None

    def __post_init__(self) -> None:
        check_denominator(self.denominator)
        chosen = (self.embeddings, self.seeds, self.method)
        if self.polar is not True and any(one is not None for one in chosen):
            raise ScmError(
                "--embeddings, --seeds and --method have no effect without --polar, or beside a "
                "projector that is already loaded."
            )

    @property
    def files(self) -> list[object]:
        """The options that may name files to read."""
        return [self.lexicon, self.negators, self.stop_words, self.embeddings, self.seeds]

    def load_lexicon(self, reading: PostOptions) -> Lexicon:
        """If the posts that are kept are of one language, the lexicon is one for that language."""
        code = only_language(reading.filters().language)
        return load_for_language(self.lexicon, code, scale=self.scale)

    def lexicon_measure(
        self, lexicon: Lexicon, window: int | None = None, unlisted: Sequence[str] = ()
    ) -> LexiconMeasure:
        options = MatchOptions.resolve(
            phrases=self.phrases,
            lemmas=self.lemmas,
            negation=0 if self.negation is None else self.negation,
            # Unless `negation` is given, the negators are for the projection alone.
            negators=None if self.negation is None and self.polar is True else self.negators,
            stop_words=self.stop_words,
            language=rules_of(lexicon),
        )
        matcher = Matcher.load(lexicon, options, thresholds=self.threshold, unlisted=unlisted)
        matcher.check_denominator(self.denominator)
        return LexiconMeasure(matcher, self.denominator, window, unlisted)

    def projection_measure(self, lexicon: LexiconMeasure) -> ProjectionMeasure | None:
        if not self.polar:
            return None
        from scm_spacy.measures.projection import ProjectionMeasure
        from scm_spacy.polar.projection.projector import Projector, load_projector

        projector = self.polar
        if projector is True:
            chosen = (self.embeddings, self.seeds, self.method)
            language = lexicon.matcher.language
            projector = load_projector(
                *chosen,
                negation=self.negation,
                negators=self.negators,
                language=language.code if language else None,
            )
        if not isinstance(projector, Projector):
            raise ScmError(f"polar is {projector!r}. Give True, or the result of load_projector.")
        return ProjectionMeasure.beside(lexicon.matcher, projector)

    def record(
        self,
        command: str,
        run: Run,
        options: PostOptions,
        lexicon: LexiconMeasure,
        projection: ProjectionMeasure | None,
        warnings: list[str],
        **own: Any,
    ) -> dict[str, Any]:
        """What `run.json` holds. `own` are the command's own settings."""
        warn_of_tags(lexicon.matcher.lexicon, run.ledger.languages)
        settings = {
            "denominator": self.denominator,
            "threshold": lexicon.matcher.thresholds,
            **vars(lexicon.matcher.options),
            **own,
            "polar": projection is not None,
            **run.settings(),
            **options.settings(),
        }
        if self.polar is True:  # Given again, 0 would turn off the projection's negation too.
            settings["negation"] = self.negation
        return new_record(
            command,
            warnings,
            lexicon=lexicon.matcher.lexicon.describe(),
            projection=projection.description if projection else None,
            settings=settings,
            **run.record(),
        )
