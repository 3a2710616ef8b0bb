"""A finished projection, which places texts with no seeds or word vectors at hand.

Place texts on the axes.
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
from scm_spacy.embeddings.vectors import HOW_TO_GET, WordVectors, known
from scm_spacy.errors import ScmError
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.counts import ratio
from scm_spacy.matching.matcher import Matcher, MatchOptions, WordList
from scm_spacy.matching.negation import ENGLISH_SCOPE
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.spans import TextScanner
from scm_spacy.matching.words import Words, find_words
from scm_spacy.polar.projection.axes import Axes, check_method, fit_axes
from scm_spacy.polar.projection.bundled import RATINGS, TABLE, TRAITS, projected_words
from scm_spacy.polar.projection.ignored import (
    IgnoredWords,
    are_ignored,
    english_lists,
    ignoring_for,
)
from scm_spacy.polar.projection.negation import (
    ENGLISH,
    NO_SCOPE,
    REACH,
    check_negators,
    negated_shares,
    negation_matcher,
)
from scm_spacy.polar.projection.seeds import Seeds, SeedsInput, load_seeds
from scm_spacy.polar.quadrants import PLANE

# Stands where a word was cut. It is a noncharacter, so no text has it.
_CUT = "\uffff"
_ARTICLE = re.compile(rf"\b([Aa])n(?=\s+{_CUT})")
_CUTS = re.compile(rf"\s*{_CUT}(?:[\s-]*{_CUT})*")


@dataclass(frozen=True)
class WordProjection:
    """A text lies at the mean of its known words, which the scan finds."""

    matcher: Matcher
    ignored: IgnoredWords | None
    #: A text has no quadrant within this distance of the origin.
    neutral: float

    @property
    def axes(self) -> tuple[str, ...]:
        return self.matcher.lexicon.dimensions

    def __call__(self, texts: Sequence[str], *, asked: bool = False) -> Array:
        """`asked` is as in `IgnoredWords.find`."""
        return self.of_words(find_words(list(texts)), asked=asked)

    def of_words(
        self, words: Words, left_out: Array | None = None, *, asked: bool = False
    ) -> Array:
        counts, totals = self.matcher.count(words.lengths(), [self._match(words, left_out, asked)])
        return ratio(totals, counts.matched).T

    def located(self, texts: Sequence[str]) -> list[Array]:
        """For each text, a row for each word that counts: its character range and its place."""
        found = self._match(find_words(list(texts)), None, False)
        ranges = np.vstack(_word_ranges(self._scanner, texts))
        places = 0.0 + self.matcher.values[found.entries] * np.where(found.negated, -1, 1)[:, None]
        rows = np.column_stack([ranges[found.starts, 0], ranges[found.ends - 1, 1], places])
        return [rows[start:end] for start, end in pairwise(found.first.tolist())]

    def _match(self, words: Words, left_out: Array | None, asked: bool) -> Matches:
        (found,) = self.matcher.match(words, left_out)
        return self.ignored.remove(words, found, asked=asked) if self.ignored else found

    @cached_property
    def _scanner(self) -> TextScanner:
        return TextScanner(self.matcher)

    def digest(self) -> str:
        """It changes with anything that moves a text, so saved shards are filed under it."""
        return _digest([self.matcher.settings(), _rules(self)])

    def to_data(self) -> dict[str, Any]:
        return {"matcher": self.matcher.to_data(), **_rules(self)}


@dataclass(frozen=True)
class SentenceProjection:
    """A text is read whole, less its ignored words.

    Its place is a mean of those on the `affirmed` and `denied` axes, by its negated share.
    """

    axes: tuple[str, ...]
    encoder: Embeddings
    affirmed: Axes
    denied: Axes
    denials: Matcher
    ignored: IgnoredWords | None
    neutral: float

    def __call__(self, texts: Sequence[str], *, asked: bool = False) -> Array:
        texts = self._without_ignored(texts, asked)
        vectors, shares = self.encoder(texts), negated_shares(self.denials, texts)[:, None]
        return np.asarray((1 - shares) * self.affirmed(vectors) + shares * self.denied(vectors))

    def _without_ignored(self, texts: Sequence[str], asked: bool) -> Sequence[str]:
        if self.ignored is None:
            return texts
        words = find_words(list(texts))
        ignored = self.ignored.find(words, self.denials.match(words)[0], asked=asked)
        ranges = _word_ranges(TextScanner(self.denials), texts)
        own = (ignored[start:end] for start, end in pairwise(words.first.tolist()))
        return [_cut(text, at[cut]) for text, at, cut in zip(texts, ranges, own, strict=True)]

    def digest(self) -> str:
        """Another encoder, or other seeds, give other weights."""
        weights = [self.affirmed.to_data(), self.denied.to_data()]
        return _digest([*weights, self.denials.settings(), _rules(self)])

    def to_data(self) -> dict[str, Any]:
        assert isinstance(self.encoder, SentenceEncoder)
        return {
            "axes": self.axes,
            "name": self.encoder.name,
            "encoder": self.encoder.to_bytes(),
            "affirmed": self.affirmed.to_data(),
            "denied": self.denied.to_data(),
            "matcher": self.denials.to_data(),
            **_rules(self),
        }


def projection_from_data(data: dict[str, Any]) -> WordProjection | SentenceProjection:
    """Format 1 ignores no word, and has no neutral distance."""
    matcher, neutral = Matcher.from_data(data["matcher"]), data.get("neutral", 0.0)
    ignored = IgnoredWords.from_data(data["ignored"]) if data.get("ignored") else None
    if "encoder" not in data:
        return WordProjection(matcher, ignored, neutral)
    encoder = SentenceEncoder.from_bytes(data["encoder"], data["name"])
    affirmed, denied = (Axes(*map(np.array, data[name])) for name in ("affirmed", "denied"))
    return SentenceProjection(
        tuple(data["axes"]), encoder, affirmed, denied, matcher, ignored, neutral
    )


def _word_ranges(scanner: TextScanner, texts: Sequence[str]) -> list[Array]:
    return [np.frombuffer(words, "<i4").reshape(-1, 2) for words, _, _ in scanner(texts)]


def _cut(text: str, ranges: Array) -> str:
    """Leave no trace of the words: `an Asian nurse` and `a Black nurse` are both `a nurse`."""
    if not len(ranges):
        return text
    bounds = [0, *ranges.ravel().tolist(), len(text)]
    marked = _CUT.join(text[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))
    return _CUTS.sub("", _ARTICLE.sub(r"\1", " ".join(marked.split()))).strip()


def _rules(projection: WordProjection | SentenceProjection) -> dict[str, Any]:
    return {
        "ignored": projection.ignored and projection.ignored.to_data(),
        "neutral": projection.neutral,
    }


def _digest(data: Any) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(data))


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
        return self.projection(texts, asked=True)

    def project_vectors(self, vectors: Array) -> Array:
        if self.fitted is None:
            raise ScmError(f"The bundled table holds no vectors. Give --embeddings. {HOW_TO_GET}")
        return self.fitted(vectors)

    @cached_property
    def projection(self) -> WordProjection | SentenceProjection:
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
            denials = negation_matcher(options.negation, options.negators or None)
            return SentenceProjection(
                self.axes, self.embeddings, *axes, denials, ignored, self.neutral
            )
        known_words = self._known_words()
        if ignored and self.embeddings:
            names = set().union(*(part.proper_nouns() for part in _word_vectors(self.embeddings)))
            ignored = ignoring_for(known_words.terms, names)
        scope = ENGLISH_SCOPE if self.english or self.negators == "english" else NO_SCOPE
        matcher = Matcher(known_words, options, dict.fromkeys(self.axes, 1.0), scope=scope)
        return WordProjection(matcher, ignored, self.neutral)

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
            "hash": self.projection.digest(),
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
