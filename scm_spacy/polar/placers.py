"""A finished projection, which places texts with no seeds or word vectors at hand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.embeddings.base import Embeddings
from scm_spacy.embeddings.encoder import SentenceEncoder
from scm_spacy.matching.located import TextScanner
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.scores import ratio
from scm_spacy.matching.words import Words, find_words
from scm_spacy.polar.axes import Axes
from scm_spacy.polar.denials import denied_shares
from scm_spacy.polar.ignored import IgnoredWords

# Stands where a word was cut. It is a noncharacter, so no text has it.
_CUT = "\uffff"
_ARTICLE = re.compile(rf"\b([Aa])n(?=\s+{_CUT})")
_CUTS = re.compile(rf"\s*{_CUT}(?:[\s-]*{_CUT})*")


@dataclass(frozen=True)
class WordPlacer:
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
class SentencePlacer:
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
        vectors, shares = self.encoder(texts), denied_shares(self.denials, texts)[:, None]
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


def placer_from_data(data: dict[str, Any]) -> WordPlacer | SentencePlacer:
    """Format 1 ignores no word, and has no neutral distance."""
    matcher, neutral = Matcher.from_data(data["matcher"]), data.get("neutral", 0.0)
    ignored = IgnoredWords.from_data(data["ignored"]) if data.get("ignored") else None
    if "encoder" not in data:
        return WordPlacer(matcher, ignored, neutral)
    encoder = SentenceEncoder.from_bytes(data["encoder"], data["name"])
    affirmed, denied = (Axes(*map(np.array, data[name])) for name in ("affirmed", "denied"))
    return SentencePlacer(tuple(data["axes"]), encoder, affirmed, denied, matcher, ignored, neutral)


def _word_ranges(scanner: TextScanner, texts: Sequence[str]) -> list[Array]:
    return [np.frombuffer(words, "<i4").reshape(-1, 2) for words, _, _ in scanner(texts)]


def _cut(text: str, ranges: Array) -> str:
    """Leave no trace of the words: `an Asian nurse` and `a Black nurse` are both `a nurse`."""
    if not len(ranges):
        return text
    bounds = [0, *ranges.ravel().tolist(), len(text)]
    marked = _CUT.join(text[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))
    return _CUTS.sub("", _ARTICLE.sub(r"\1", " ".join(marked.split()))).strip()


def _rules(placer: WordPlacer | SentencePlacer) -> dict[str, Any]:
    return {"ignored": placer.ignored and placer.ignored.to_data(), "neutral": placer.neutral}


def _digest(data: Any) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(data))
