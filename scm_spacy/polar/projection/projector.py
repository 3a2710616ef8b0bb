"""Project texts onto the axes.

`load_projector` fits the axes, and gives a `Projector`. That does its work through one of two
projections, which need no seeds, and are what a pipeline saves:

- A `WordProjection` puts a text at the mean of its words. Each word of the vectors is projected
  once, which makes a lexicon of coordinates. So it is as fast as a lexicon, and needs no vectors.
- A `SentenceProjection` has an encoder read the whole text, and projects that one vector.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import msgspec
import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.embeddings.encoder import SentenceEncoder
from scm_spacy.embeddings.sources import Embeddings, EmbeddingsInput, load_embeddings
from scm_spacy.embeddings.vectors import HOW_TO_GET_VECTORS, WordVectors, known
from scm_spacy.errors import ScmError
from scm_spacy.lexicon.languages import Language, find_language, language_code, languages
from scm_spacy.lexicon.model import ENGLISH, Lexicon
from scm_spacy.matching.counts import ratio
from scm_spacy.matching.matcher import Matcher, MatchOptions, WordList, stop_words_of
from scm_spacy.matching.negation import ENGLISH_SCOPE, scope_of
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.spans import word_offsets
from scm_spacy.matching.words import Words, find_words
from scm_spacy.polar.projection.axes import Axes, check_method, fit_axes
from scm_spacy.polar.projection.ignored import IgnoredWords, are_ignored, word_lists
from scm_spacy.polar.projection.negation import (
    DEFAULT_REACH,
    NO_SCOPE,
    check_negators,
    has_rules,
    negated_shares,
    negation_matcher,
)
from scm_spacy.polar.projection.seeds import (
    RATINGS,
    TABLE,
    TRAITS,
    Seeds,
    SeedsInput,
    load_seeds,
    projected_words,
)
from scm_spacy.polar.quadrants import PLANE

_BATCH_WORDS = 20_000
# The distance from the origin within which a text has no quadrant. For vectors and encoders it is
# a multiple of the scale of the axes.
_NEUTRAL_IN_TABLE, _NEUTRAL_IN_VECTORS, _NEUTRAL_IN_ENCODER = 0.4, 0.7, 0.9
# Ratings are not shrunk as projected words are. This leaves out a word that is ±1 on both axes.
_NEUTRAL_IN_RATINGS = 0.5
#: The method of a table whose coordinates are ratings, and come from no embeddings.
AS_RATED = "as rated"
# Marks where a word was cut out. It is a Unicode noncharacter, so no text has it.
_CUT = "\uffff"
_AN_BEFORE_CUT = re.compile(rf"\b([Aa])n(?=\s+{_CUT})")
_RUN_OF_CUTS = re.compile(rf"\s*{_CUT}(?:[\s-]*{_CUT})*")


@dataclass(frozen=True, eq=False)
class Projector:
    """Axes in an embedding space, onto which it projects texts. `load_projector` makes it.

    Attributes:
        axes: The names of the axes, in the order of the coordinates.
        embeddings: The source of the vectors, or None for the bundled table.
        method: How the axes were fitted.
        seeds: The name of the seeds.
        negation: The number of words that a negator reaches.
        negators: The negators, or None for those of the language.
        neutral: The distance from the origin within which a text has no quadrant.
        affirmed: The fitted axes, or None for the bundled table.
        negated: An encoder's axes for negated texts, if it had negated seeds.
        english: Whether English function words and rules of negation apply.
        ignores_identity: Whether names, identity terms and plain descriptions are left out.
        language: Another language whose rules apply to words.
    """

    axes: tuple[str, ...]
    embeddings: Embeddings | None
    method: str
    seeds: str
    negation: int
    negators: WordList | None
    neutral: float = _NEUTRAL_IN_TABLE
    affirmed: Axes | None = None
    negated: Axes | None = None
    english: bool = True
    ignores_identity: bool = True
    language: Language | None = None

    def project(self, texts: Sequence[str]) -> Array:
        """Find the coordinates of words, phrases or sentences.

        An encoder reads each text whole. Otherwise a text lies at the mean of its known words,
        less the function words. Names and identity terms count only in a text that has no other
        words, and plain descriptions of the body only as single words.

        Args:
            texts: The texts to project.

        Returns:
            An array of the shape (texts, axes), with NaN where nothing in a text is known.
        """
        return self.projection(texts, keep_if_alone=True)

    def project_vectors(self, vectors: Array) -> Array:
        """Find the coordinates of vectors, as in equation A.2 of Fraser et al. (2021).

        Args:
            vectors: Unit vectors from `embeddings`, of the shape (texts, embedding size).

        Returns:
            An array of the shape (texts, axes).

        Raises:
            ScmError: If this is the bundled table, which has no vectors.
        """
        if self.affirmed is None:
            raise ScmError(
                f"{self._table} holds no vectors. Give --embeddings. {HOW_TO_GET_VECTORS}"
            )
        return self.affirmed(vectors)

    def describe(self) -> dict[str, Any]:
        """The settings and the hash of the projection, as the record of a run holds them."""
        return {
            "embeddings": self.embeddings.name if self.embeddings else self._table,
            "seeds": self.seeds,
            "model_labelled": self.seeds in (RATINGS, TRAITS, *_model_labelled(self.language)),
            "method": self.method,
            "axes": list(self.axes),
            "negation": self.negation,
            "neutral_distance": self.neutral,
            "ignores_identity": self.ignores_identity,
            "hash": self.projection.digest(),
        }

    @property
    def _table(self) -> str:
        return self.language.lexicon_name if self.language else TABLE

    @cached_property
    def projection(self) -> WordProjection | SentenceProjection:
        """What projects the texts. It is built on first use, which takes seconds for vectors."""
        options = MatchOptions.resolve(
            phrases=False,
            lemmas=self.embeddings is None,  # Vectors have inflected forms of their own.
            negation=self.negation,
            negators=self.negators,
            stop_words=stop_words_of(self.language) if self.english or self.language else None,
            language=self.language,
        )
        ignored = IgnoredWords(word_lists(self.language)) if self.ignores_identity else None
        if self.embeddings and self.affirmed and self.embeddings.contextual:
            negated = self.negated or self.affirmed
            matcher = negation_matcher(options.negation, options.negators or None)
            return SentenceProjection(
                self.axes, self.embeddings, self.affirmed, negated, matcher, ignored, self.neutral
            )
        lexicon = self._projected_words()
        if ignored and self.embeddings:
            names = set().union(*(part.proper_nouns() for part in _word_vectors(self.embeddings)))
            ignored = IgnoredWords.for_vectors(lexicon.terms, names, self.language)
        scope = ENGLISH_SCOPE if self.english or self.negators == "english" else NO_SCOPE
        scope = scope_of(self.language) if self.language else scope
        matcher = Matcher(lexicon, options, dict.fromkeys(self.axes, 1.0), scope=scope)
        return WordProjection(matcher, ignored, self.neutral)

    def _projected_words(self) -> Lexicon:
        if self.embeddings is None:
            return projected_words(self.language)
        words = self.embeddings.words()
        batches = (words[i : i + _BATCH_WORDS] for i in range(0, max(len(words), 1), _BATCH_WORDS))
        coordinates = np.vstack([self.project_vectors(self.embeddings(part)) for part in batches])
        found = known(coordinates)
        terms = tuple(compress(words, found))
        code = self.language.code if self.language else None
        return Lexicon(self.embeddings.name, terms, self.axes, coordinates[found], (), None, code)


def load_projector(
    embeddings: EmbeddingsInput | None = None,
    seeds: SeedsInput | None = None,
    method: str | None = None,
    *,
    negation: int | None = None,
    negators: WordList | None = None,
    language: str | None = None,
) -> Projector:
    """Fit the axes, or take the bundled table. `scm_spacy.load_projector` has the arguments."""
    check_method(method)
    method = method or "ridge"
    language = language and language_code(language)
    if embeddings is None and language and not has_rules(language):
        raise ScmError(
            f"The language is {language!r}, but the bundled table is English. Give embeddings "
            f'and seeds for that language; or, if the texts are English, embeddings="{TABLE}".'
        )
    if embeddings is None or is_bundled_table(embeddings):
        if seeds is not None or method != "ridge":
            raise ScmError(
                "Other seeds or methods need embeddings, since the bundled table holds only "
                f"coordinates. Give --embeddings. {HOW_TO_GET_VECTORS}"
            )
        reach = _reach(negation, negators, ENGLISH, True)
        rules = find_language(language) if embeddings is None else _tables()[_only(embeddings)]
        if rules:
            name, neutral = rules.lexicon_name, _NEUTRAL_IN_RATINGS
            return Projector(
                PLANE, None, AS_RATED, name, reach, negators, neutral, english=False, language=rules
            )
        return Projector(PLANE, None, method, RATINGS, reach, negators)

    source = load_embeddings(embeddings)
    language = language_of(source, language)
    # An encoder's axes for negation come from English sentences, so it takes no other rules.
    rules = None if source.contextual else find_language(language)
    english = language == ENGLISH
    reach = _reach(negation, negators, language, bool(english or rules))
    chosen = load_seeds(default_seeds(source, method, language) if seeds is None else seeds)
    affirmed, negated, scale = fit_axes(source, chosen, method, english)
    neutral = scale * (_NEUTRAL_IN_ENCODER if source.contextual else _NEUTRAL_IN_VECTORS)
    return Projector(
        axes=chosen.axes,
        embeddings=source,
        method=method,
        seeds=chosen.name,
        negation=reach,
        negators=negators,
        neutral=round(neutral, 2),
        affirmed=affirmed,
        negated=negated,
        english=english,
        ignores_identity=bool(english or rules) and not _has_identity_axis(chosen, rules),
        language=rules,
    )


def is_bundled_table(embeddings: EmbeddingsInput) -> bool:
    name = _only(embeddings)
    return isinstance(name, str) and name in _tables()


def _only(embeddings: EmbeddingsInput) -> Any:
    return embeddings[0] if isinstance(embeddings, list) and len(embeddings) == 1 else embeddings


def _tables() -> dict[str, Language | None]:
    """The language of each table of coordinates."""
    return {TABLE: None, **{one.lexicon_name: one for one in languages().values()}}


def _model_labelled(language: Language | None) -> list[str]:
    cited = language and "model-labelled" in language.lexicon.sources[0].citation
    return [language.lexicon_name] if language and cited else []


def language_of(embeddings: Embeddings, given: str | None = None) -> str:
    """The language of word vectors overrides a given `en` or `xx`, which may be mere defaults."""
    if given and given not in (ENGLISH, "xx"):
        return given
    return next((part.language for part in _word_vectors(embeddings)), None) or given or ENGLISH


def default_seeds(embeddings: Embeddings, method: str | None, language: str) -> str:
    """Regression on word vectors gains from thousands of ratings. The rest need clean poles."""
    seeds = RATINGS if method in (None, "ridge") and not embeddings.contextual else TRAITS
    rules = find_language(language)
    if rules and not embeddings.contextual:
        return rules.lexicon_name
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


def _reach(negation: int | None, negators: WordList | None, language: str, has_own: bool) -> int:
    """`has_own` says whether there are default negators."""
    if not has_own:
        check_negators(negation, negators, language)
    if negation is not None:
        return negation
    return DEFAULT_REACH if has_own or negators is not None else 0


def _has_identity_axis(seeds: Seeds, language: Language | None) -> bool:
    """Whether an axis runs between words that would be ignored, as from `man` to `woman`."""
    ignored = are_ignored(seeds.texts, language)
    return any(ignored[poles != 0].mean() > 0.5 for poles in seeds.poles.T)


@dataclass(frozen=True)
class WordProjection:
    """A text lies at the mean of its known words, with the signs of negated ones flipped."""

    #: Finds the words. The values in its lexicon are their coordinates.
    matcher: Matcher
    ignored: IgnoredWords | None
    #: A text has no quadrant within this distance of the origin.
    neutral: float

    @property
    def axes(self) -> tuple[str, ...]:
        return self.matcher.lexicon.dimensions

    def __call__(self, texts: Sequence[str], *, keep_if_alone: bool = False) -> Array:
        """The coordinates, as (texts, axes). `keep_if_alone` is as in `IgnoredWords.find`."""
        return self.of_words(self.matcher.split(list(texts)), keep_if_alone=keep_if_alone)

    def of_words(
        self, words: Words, left_out: Array | None = None, *, keep_if_alone: bool = False
    ) -> Array:
        """The same for texts that are already split into words, less those marked `left_out`."""
        matches = self._match(words, left_out, keep_if_alone)
        counts, totals = self.matcher.count(words.lengths(), [matches])
        return ratio(totals, counts.matched).T

    def word_by_word(self, texts: Sequence[str]) -> list[Array]:
        """For each text, a row for each word that counts: its start, end and coordinates."""
        words = self.matcher.split(texts)
        matches, ranges = self._match(words, None, False), word_offsets(texts, words)
        signs = np.where(matches.negated, -1, 1)[:, None]
        coordinates = self.matcher.values[matches.entries] * signs + 0.0  # −0 becomes 0.
        starts, ends = ranges[matches.starts, 0], ranges[matches.ends - 1, 1]
        rows = np.column_stack([starts, ends, coordinates])
        return [rows[start:end] for start, end in pairwise(matches.first.tolist())]

    def _match(self, words: Words, left_out: Array | None, keep_if_alone: bool) -> Matches:
        (matches,) = self.matcher.match(words, left_out)
        return self.ignored.remove(words, matches, keep_if_alone) if self.ignored else matches

    def digest(self) -> str:
        """A hash that changes with anything that moves a text. Saved shards are filed under it."""
        return _digest([self.matcher.settings(), _common_data(self)])

    def to_data(self) -> dict[str, Any]:
        return {"matcher": self.matcher.to_data(), **_common_data(self)}


@dataclass(frozen=True)
class SentenceProjection:
    """A text is read whole, less its ignored words. `negation.py` has the formula."""

    axes: tuple[str, ...]
    encoder: Embeddings
    affirmed: Axes
    negated: Axes
    #: Finds the words of the bundled table, from which the negated share comes.
    matcher: Matcher
    ignored: IgnoredWords | None
    neutral: float

    def __call__(self, texts: Sequence[str], *, keep_if_alone: bool = False) -> Array:
        """The coordinates, as (texts, axes). `keep_if_alone` is as in `IgnoredWords.find`."""
        texts = self._without_ignored(texts, keep_if_alone)
        vectors, shares = self.encoder(texts), negated_shares(self.matcher, texts)[:, None]
        return np.asarray((1 - shares) * self.affirmed(vectors) + shares * self.negated(vectors))

    def _without_ignored(self, texts: Sequence[str], keep_if_alone: bool) -> Sequence[str]:
        if self.ignored is None:
            return texts
        texts = list(texts)
        words = find_words(texts)
        ignored = self.ignored.find(words, self.matcher.match(words)[0], keep_if_alone)
        ranges, bounds = word_offsets(texts, words), pairwise(words.first.tolist())
        return [
            _cut_out(x, ranges[a:b][ignored[a:b]]) for x, (a, b) in zip(texts, bounds, strict=True)
        ]

    def digest(self) -> str:
        """The weights stand for the encoder and the seeds, since they change with either."""
        weights = [self.affirmed.to_data(), self.negated.to_data()]
        return _digest([*weights, self.matcher.settings(), _common_data(self)])

    def to_data(self) -> dict[str, Any]:
        assert isinstance(self.encoder, SentenceEncoder)
        return {
            "axes": self.axes,
            "name": self.encoder.name,
            "encoder": self.encoder.to_bytes(),
            "affirmed": self.affirmed.to_data(),
            # Saved pipelines hold the negated axes under this key, so it cannot be renamed.
            "denied": self.negated.to_data(),
            "matcher": self.matcher.to_data(),
            **_common_data(self),
        }


def projection_from_data(data: dict[str, Any]) -> WordProjection | SentenceProjection:
    """Undo `to_data`. Version 1 of the format ignores no word, and has no neutral distance."""
    matcher, neutral = Matcher.from_data(data["matcher"]), data.get("neutral", 0.0)
    ignored = IgnoredWords.from_data(data["ignored"]) if data.get("ignored") else None
    if "encoder" not in data:
        return WordProjection(matcher, ignored, neutral)
    encoder = SentenceEncoder.from_bytes(data["encoder"], data["name"])
    affirmed, negated = (Axes(*map(np.array, data[key])) for key in ("affirmed", "denied"))
    axes = tuple(data["axes"])
    return SentenceProjection(axes, encoder, affirmed, negated, matcher, ignored, neutral)


def _cut_out(text: str, ranges: Array) -> str:
    """Leave no trace of the words: `an Asian nurse` and `a Black nurse` are both `a nurse`."""
    if not len(ranges):
        return text
    bounds = [0, *ranges.ravel().tolist(), len(text)]
    marked = _CUT.join(text[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))
    return _RUN_OF_CUTS.sub("", _AN_BEFORE_CUT.sub(r"\1", " ".join(marked.split()))).strip()


def _common_data(projection: WordProjection | SentenceProjection) -> dict[str, Any]:
    ignored = projection.ignored.to_data() if projection.ignored else None
    return {"ignored": ignored, "neutral": projection.neutral}


def _digest(data: Any) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(data))
