"""Place texts on the axes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.embeddings.base import Embeddings, known
from scm_spacy.embeddings.loading import EmbeddingsInput, load_embeddings
from scm_spacy.embeddings.vectors import HOW_TO_GET, WordVectors
from scm_spacy.errors import ScmError
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.negation import ENGLISH_SCOPE
from scm_spacy.matching.options import MatchOptions, WordList
from scm_spacy.polar.axes import Axes, check_method
from scm_spacy.polar.bundled import RATINGS, TABLE, TRAITS, projected_words
from scm_spacy.polar.denials import REACH, denial_matcher
from scm_spacy.polar.fitting import fit_axes
from scm_spacy.polar.ignored import IgnoredWords, are_ignored, english_lists, ignoring_for
from scm_spacy.polar.languages import ENGLISH, NO_SCOPE, check_negators
from scm_spacy.polar.placers import SentencePlacer, WordPlacer
from scm_spacy.polar.quadrants import PLANE
from scm_spacy.polar.seed_files import SeedsInput, load_seeds
from scm_spacy.polar.seeds import Seeds

_BATCH_WORDS = 20_000
# A text has no quadrant near the origin. With embeddings, the distance follows the axes' scale.
_NEUTRAL_IN_TABLE, _NEUTRAL_IN_VECTORS, _NEUTRAL_IN_ENCODER = 0.4, 0.7, 0.9


@dataclass(frozen=True, eq=False)
class Projector:
    """Made by `load_projector`. With no embeddings, it reads the bundled table."""

    axes: tuple[str, ...]
    embeddings: Embeddings | None
    fitted: Axes | None
    method: str
    seeds: str
    negation: int
    negators: WordList | None
    #: A text has no quadrant within this distance of the origin.
    neutral: float = _NEUTRAL_IN_TABLE
    #: An encoder's axes for negated texts, if its seeds have any.
    denied: Axes | None = None
    #: Whether English function words and rules of negation apply.
    english: bool = True
    #: Whether names, identity terms and plain descriptions are left out of a text.
    ignoring: bool = True

    def project(self, texts: Sequence[str]) -> Array:
        """(texts, axes), with NaN where nothing in a text is known.

        An encoder reads each text whole. Otherwise a text lies at the mean of its known words,
        less the function words. Names and identity terms count only in a text that has no other
        words, and plain descriptions of the body only as single words.
        """
        return self.placer(texts, asked=True)

    def project_vectors(self, vectors: Array) -> Array:
        if self.fitted is None:
            raise ScmError(f"The bundled table holds no vectors. Give --embeddings. {HOW_TO_GET}")
        return self.fitted(vectors)

    @cached_property
    def placer(self) -> WordPlacer | SentencePlacer:
        options = MatchOptions.resolve(
            phrases=False,
            lemmas=self.embeddings is None,  # Vectors have inflected forms of their own.
            negation=self.negation,
            negators=self.negators,
            stop_words="english" if self.english else None,
        )
        ignored = IgnoredWords(english_lists()) if self.ignoring else None
        if self.embeddings and self.fitted and self.embeddings.contextual:
            axes = (self.fitted, self.denied or self.fitted)
            denials = denial_matcher(options.negation, options.negators or None)
            return SentencePlacer(self.axes, self.embeddings, *axes, denials, ignored, self.neutral)
        known_words = self._known_words()
        if ignored and self.embeddings:
            names = set().union(*(part.proper_nouns() for part in _word_vectors(self.embeddings)))
            ignored = ignoring_for(known_words.terms, names)
        scope = ENGLISH_SCOPE if self.english or self.negators == "english" else NO_SCOPE
        matcher = Matcher(known_words, options, dict.fromkeys(self.axes, 1.0), scope=scope)
        return WordPlacer(matcher, ignored, self.neutral)

    def _known_words(self) -> Lexicon:
        if self.embeddings is None:
            return projected_words()
        words = self.embeddings.words()
        parts = (words[i : i + _BATCH_WORDS] for i in range(0, max(len(words), 1), _BATCH_WORDS))
        places = np.vstack([self.project_vectors(self.embeddings(part)) for part in parts])
        found = known(places)
        terms = tuple(compress(words, found))
        return Lexicon(self.embeddings.name, terms, self.axes, places[found], ())

    def describe(self) -> dict[str, Any]:
        """What a run records of its projection."""
        return {
            "embeddings": self.embeddings.name if self.embeddings else TABLE,
            "seeds": self.seeds,
            "model_labelled": self.seeds in (RATINGS, TRAITS),
            "method": self.method,
            "axes": list(self.axes),
            "negation": self.negation,
            "neutral_distance": self.neutral,
            "ignores_identity": self.ignoring,
            "hash": self.placer.digest(),
        }


def load_projector(
    embeddings: EmbeddingsInput | None = None,
    seeds: SeedsInput | None = None,
    method: str | None = None,
    *,
    negation: int | None = None,
    negators: WordList | None = None,
    language: str | None = None,
) -> Projector:
    """Find the axes. With no `embeddings`, use the bundled table of projected words.

    `negation` is the number of words that a negator reaches: 5 by default, and 0 for none.
    `language` is the code of the texts' language: by default that of the word vectors, or else
    English. Another language needs its own `seeds`, and its own `negators` to read negation.
    """
    check_method(method)
    if embeddings is None or names_table(embeddings):
        if embeddings is None and language not in (None, ENGLISH):
            raise ScmError(
                f"The language is {language!r}, but the bundled table is English. Give embeddings "
                f'and seeds for that language; or, if the texts are English, embeddings="{TABLE}".'
            )
        if seeds is not None or method not in (None, "ridge"):
            raise ScmError(
                "Other seeds or methods need embeddings, since the bundled table holds only "
                f"finished places. Give --embeddings. {HOW_TO_GET}"
            )
        reach = _reach(negation, negators, ENGLISH)
        return Projector(PLANE, None, None, "ridge", RATINGS, reach, negators)
    loaded = load_embeddings(embeddings)
    language = language_of(loaded, language)
    reach, english = _reach(negation, negators, language), language == ENGLISH
    chosen = load_seeds(default_seeds(loaded, method, language) if seeds is None else seeds)
    method = method or "ridge"
    fitted, denied, scale = fit_axes(loaded, chosen, method, english)
    return Projector(
        chosen.axes,
        loaded,
        fitted,
        method,
        chosen.name,
        reach,
        negators,
        neutral=round(
            scale * (_NEUTRAL_IN_ENCODER if loaded.contextual else _NEUTRAL_IN_VECTORS), 2
        ),
        denied=denied,
        english=english,
        ignoring=english and not _measure_identity(chosen),
    )


def names_table(embeddings: EmbeddingsInput) -> bool:
    return embeddings in (TABLE, [TABLE])


def language_of(embeddings: Embeddings, given: str | None = None) -> str:
    """Word vectors name their language, which goes before English or spaCy's `xx` for any."""
    if given and given not in (ENGLISH, "xx"):
        return given
    return next((part.language for part in _word_vectors(embeddings)), None) or given or ENGLISH


def default_seeds(embeddings: Embeddings, method: str | None, language: str) -> str:
    """Regression on word vectors gains from thousands of ratings. The rest need clean poles."""
    seeds = RATINGS if method in (None, "ridge") and not embeddings.contextual else TRAITS
    if language != ENGLISH:
        raise ScmError(
            f"The language is {language!r}, but the default seeds are English. Give seeds in that "
            f'language; or, if {embeddings.name} also knows English, seeds="{seeds}".'
        )
    return seeds


def _word_vectors(embeddings: Embeddings) -> Iterator[WordVectors]:
    if isinstance(embeddings, WordVectors):
        yield embeddings
    for part in getattr(embeddings, "parts", ()):
        yield from _word_vectors(part)


def _reach(negation: int | None, negators: WordList | None, language: str) -> int:
    check_negators(negation, negators, language)
    if negation is not None:
        return negation
    return REACH if language == ENGLISH or negators is not None else 0


def _measure_identity(seeds: Seeds) -> bool:
    """Whether an axis runs between such words as are ignored: from `man` to `woman`, say."""
    ignored = are_ignored(seeds.texts)
    return any(ignored[poles != 0].mean() > 0.5 for poles in seeds.poles.T)
