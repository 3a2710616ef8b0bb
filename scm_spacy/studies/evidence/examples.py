"""Example posts for the terms that drive a target's scores."""

import html
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array, Span, ranges
from scm_spacy.corpus.copies import Stretch
from scm_spacy.io.arrow import Strings, number_array
from scm_spacy.matching.spans import word_offsets
from scm_spacy.measures.lexicon import LexiconMeasure
from scm_spacy.studies.scorer import Batch, StudyScorer

#: Examples are given for this many terms of each target and dimension.
TERMS = 5
_LENGTH = 320
_LINK = re.compile(
    r"(?:[a-z]{0,5}://|\bwww\.|\b(?:[\w-]{1,63}\.){1,4}[a-z]{2,6}/)\S+", re.IGNORECASE
)
_HANDLE = re.compile(r"(?:[\w.+-]{1,64}(?=@[\w-]+\.\w))?[@＠]\w+(?:[.@-]\w+)*|(?<!\w)/?u/[\w-]+")


def masked(text: str) -> str:
    """A post without the handles, addresses and links that would name someone."""
    return _HANDLE.sub("@user", _LINK.sub("[link]", " ".join(html.unescape(text).split())))


def quote_around(text: str, mention: Span, match: Span) -> str | None:
    """The post, or its parts around the two. None if masking would hide either."""
    (start, early_end), (late_start, end) = sorted([mention, match])
    end = max(end, early_end)
    if len(text) <= _LENGTH:
        parts = [(0, len(text))]
    elif end - start <= _LENGTH * 3 // 4:
        parts = [_around(text, start, end, _LENGTH)]
    else:
        parts = [
            _around(text, *span, _LENGTH // 2) for span in ((start, early_end), (late_start, end))
        ]
    quote = " … ".join(masked(text[start:end]) for start, end in parts)
    if not all(masked(text[start:end]) in quote for start, end in (mention, match)):
        return None
    return "…" * (parts[0][0] > 0) + quote + "…" * (parts[-1][1] < len(text))


def quote_of(text: str, mentions: Sequence[Span]) -> str:
    """The post around the first of its mentions that can be shown, or else its start."""
    return next(filter(None, (quote_around(text, x, x) for x in (*mentions, (0, 0)))), "")


def _around(text: str, start: int, end: int, length: int) -> Span:
    """A span widened toward `length`, and cut at spaces, since half a link would not be masked."""
    spare = max(length - (end - start), 0)
    low = max(min(start - spare // 2, len(text) - spare - (end - start)), 0)
    high = min(low + spare + (end - start), len(text))
    while 0 < low < start and not text[low - 1].isspace():
        low += 1
    while end < high < len(text) and not text[high].isspace():
        high -= 1
    return low, high


class Examples:
    """The first distinct posts for the top terms of a `words` table that has no cells."""

    def __init__(self, scorer: StudyScorer, lexicon: LexiconMeasure, words: pd.DataFrame) -> None:
        self._scorer, self._lexicon, self._codes = scorer, lexicon, lexicon.codes
        self._count = scorer.design.examples
        used = words[words["pole"].notna() & (words["matched"] > 0)]
        top = used.groupby(["target", "dimension"], observed=True).head(TERMS)
        entries = {term: entry for entry, term in enumerate(self._codes.terms)}
        #: The start of each term's rows, and its key, which is `target * len(codes) + code`.
        self._terms = []
        for target, number, dimension, d, term, negated in zip(
            top["target"],
            top["target"].cat.codes,
            top["dimension"],
            top["dimension"].cat.codes,
            top["term"],
            top["negated"],
            strict=True,
        ):
            code = self._codes.code(entries[term], d, negated=negated)
            key = int(number) * len(self._codes) + code
            self._terms.append(((target, dimension, term, negated), key))
        self._texts: dict[int, list[str]] = {key: [] for _, key in self._terms}

    def quotes_in(self, stretch: Stretch) -> dict[int, list[str]]:
        """The examples of one stretch, by key."""
        found: dict[int, list[str]] = {key: [] for _, key in self._terms}
        full = np.ones((1 + len(self._scorer.design.targets)) * len(self._codes), np.bool_)
        full[list(found)] = False
        for scored, clusters in stretch:
            if full.all():
                break
            batch = Batch.unpack(self._scorer, scored, clusters, {})
            for key, quote in self._wanted_in(batch, full):
                if quote is not None and quote not in found[key]:
                    found[key].append(quote)
                full[key] = len(found[key]) == self._count
        return found

    def keep(self, quotes: dict[int, list[str]]) -> bool:
        """Take what the next stretch has. Return whether no more are wanted."""
        for key, kept in self._texts.items():
            kept[:] = list(dict.fromkeys(kept + quotes[key]))[: self._count]
        return all(len(kept) == self._count for kept in self._texts.values())

    def _wanted_in(self, batch: Batch, full: Array) -> Iterator[tuple[int, str | None]]:
        assert batch.ratios[0].details is not None
        first, terms = batch.ratios[0].details
        uses = np.flatnonzero(batch.targeted >= 0)
        passages = batch.passages(self._lexicon)[uses]
        sizes = np.diff(first)[passages]
        keys = np.repeat(batch.slots[uses], sizes) * len(self._codes)
        keys += terms[ranges(first[passages], sizes)]
        posts = np.unique(np.repeat(batch.posts[uses], sizes)[~full[keys]])
        if len(posts):
            yield from self._quotes(batch.scored.scores["text"].take(number_array(posts)), full)

    def _quotes(self, texts: Strings, full: Array) -> Iterator[tuple[int, str | None]]:
        """Scan posts again, and quote each wanted term where it is nearest its target."""
        words, mentions, left_out = self._scorer.scan(texts)
        layers, offsets = self._lexicon.matcher.match(words, left_out), word_offsets(texts, words)
        reach = self._lexicon.window or len(words.keys)
        places = mentions.places[np.argsort(mentions.places[:, 0], kind="stable")]
        first_place = np.searchsorted(places[:, 0], np.arange(len(mentions.targets) + 1))
        for post, text in enumerate(texts.to_pylist()):
            codes, starts, ends = self._codes.in_text(layers, post)
            for use in range(mentions.first[post], mentions.first[post + 1]):
                keys = (int(mentions.targets[use]) + 1) * len(self._codes) + codes
                named = places[first_place[use] : first_place[use + 1], 1:]
                nearest, gaps = _nearest(named, starts, ends)
                rows = np.flatnonzero(~full[keys] & (gaps + ends - starts <= reach))
                rows = rows[np.argsort(gaps[rows], kind="stable")]
                for row in rows[np.unique(keys[rows], return_index=True)[1]].tolist():
                    spans = (named[nearest[row]], (starts[row], ends[row]))
                    mention, match = (
                        (int(offsets[a, 0]), int(offsets[b - 1, 1])) for a, b in spans
                    )
                    yield int(keys[row]), quote_around(text, mention, match)

    def table(self) -> pd.DataFrame:
        rows = [(*start, text) for start, key in self._terms for text in self._texts[key]]
        return pd.DataFrame(rows, columns=["target", "dimension", "term", "negated", "text"])


def _nearest(mentions: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """For each match, its nearest mention and the number of words between them.

    `mentions` are ranges of words, in order.
    """
    after = np.searchsorted(mentions[:, 0], starts)
    both = np.clip([after - 1, after], 0, len(mentions) - 1)
    gaps = np.maximum(starts - mentions[both, 1], mentions[both, 0] - ends)
    return np.where(gaps[0] <= gaps[1], *both), gaps.min(axis=0)
