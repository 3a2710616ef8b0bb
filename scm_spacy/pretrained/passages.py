"""Turn a text and the mentions of a target into the encoder's inputs.

Every mention becomes the encoder's mask token, and the head reads the output there. So the model
never sees the target's name, and the same text about another group gets the same score. A text
that does not name its target is put behind `About <mask>:`, and read as being about it.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import regex

from scm_spacy.arrays import Span
from scm_spacy.pretrained.network import Tokens
from scm_spacy.pretrained.tokenizer import WINDOW, Tokenizer, tidy, words_of_tag

#: No window reaches further than this many characters from its mention.
REACH = 2000

_POSSESSIVE = regex.compile(r"(?<=.)['’ʼ]s$", regex.I)
_ARTICLE = regex.compile(r"(?<=\b[Aa])[Nn](?= ?[\"'(#*]*$)")
_PLURAL_POSSESSIVE = regex.compile(r"['’ʼ](?=\s+\w)")
_TAG_END = regex.compile(r"\w+")
_SENTENCE_END = regex.compile(r"(?<!\.)[.!?][\"')\]]*$")


class Passage(NamedTuple):
    """A text, and where it names one target."""

    text: str
    #: The start and the end of each mention, in characters. With none, the text is read as being
    #: about the target.
    mentions: Sequence[Span] = ()
    #: If the text is too long to read whole, read it only around this one of the mentions.
    focus: Span | None = None


class PassageTokenizer(Tokenizer):
    """Makes the inputs for a passage."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        vocabulary = self._tokenizer.get_vocab()
        self._mask: int = vocabulary.get("<mask>") or vocabulary["[MASK]"]
        self._about = [*self._ids(" About"), self._mask, *self._ids(":")]
        self._stops = {
            number for token, number in vocabulary.items() if _SENTENCE_END.search(token)
        }

    def __call__(self, passage: Passage) -> list[Tokens]:
        """One input for a short text, and for a long one an input for each window."""
        ids, masks, focus = self._masked(passage)
        if len(ids) <= WINDOW:
            windows = [(0, len(ids))]
        elif masks:
            windows = _around(masks if focus is None else [focus], self._sentences(ids))
        else:
            windows = _throughout(self._sentences(ids))
        inputs = []
        for start, end in windows:
            window = (self._first, *([] if masks else self._about), *ids[start:end], self._last)
            inputs.append(Tokens(window, tuple(n for n, i in enumerate(window) if i == self._mask)))
        return inputs

    def _masked(self, passage: Passage) -> tuple[list[int], list[int], int | None]:
        """The ids of the text's tokens, and the places of its masks and of its focus."""
        text, ids, masks, focus, done = passage.text, [], [], None, 0
        spans, quoted = _joined(text, passage.mentions), False
        for number, (start, end) in enumerate([*spans, (len(text), len(text))]):
            before = text[done:start]
            # The rest of a hashtag that holds a mention, as `Out` in #SmithOut, is words too.
            if done and (rest := _TAG_END.match(before)):
                before = f" {words_of_tag(rest[0])}{before[rest.end() :]}"
            # `nurses'` must read as `women's` does, unless the name is in quotation marks.
            if done and not quoted and _PLURAL_POSSESSIVE.match(text, done):
                before = f"'s{before[1:]}"
            quoted = before.endswith(("'", "‘"))
            before = tidy(before if done else f" {before}")
            if number == len(spans):
                ids += self._ids(before)
                break
            # `an` would tell that the name starts with a vowel.
            ids += self._ids(_ARTICLE.sub("", before))
            if passage.focus and start <= passage.focus[0] < end:
                focus = len(ids)
            masks.append(len(ids))
            ids.append(self._mask)
            done = end
        return ids, masks, focus

    def _sentences(self, ids: Sequence[int]) -> list[int]:
        """Where the sentences start and end. A false end, as in `Dr.`, is seldom at an edge."""
        ends = [n for n, token in enumerate(ids[:-1], 1) if token in self._stops]
        return [0, *ends, len(ids)]


def _joined(text: str, mentions: Sequence[Span]) -> list[Span]:
    """The mentions in order and without `'s`. Those that overlap or touch become one."""
    spans: list[Span] = []
    for start, end in sorted(mentions):
        end = start + len(_POSSESSIVE.sub("", text[start:end]))
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _around(masks: Sequence[int], bounds: Sequence[int]) -> list[Span]:
    """A window for each sentence with a mention, filled with the sentences on both sides."""
    windows: list[Span] = []
    covered = 0
    for mask in masks:
        if mask < covered:
            continue
        number = bisect_right(bounds, mask) - 1
        start, end = bounds[number], bounds[number + 1]
        if end - start > WINDOW:
            start = min(max(start, mask - WINDOW // 2), end - WINDOW)
            # A mention near the edge gets a window of its own.
            covered = end if end == start + WINDOW else start + WINDOW * 3 // 4
            end = start + WINDOW
        else:
            covered = end
            start, end = _filled(bounds, number)
        windows.append((start, end))
    return windows


def _filled(bounds: Sequence[int], number: int) -> Span:
    """A sentence, with the next one and the one before in turn, for as long as they fit."""
    first, last = number, number + 1
    while True:
        sentences = last - first
        if last + 1 < len(bounds) and bounds[last + 1] - bounds[first] <= WINDOW:
            last += 1
        if first and bounds[last] - bounds[first - 1] <= WINDOW:
            first -= 1
        if last - first == sentences:
            return bounds[first], bounds[last]


def _throughout(bounds: Sequence[int]) -> list[Span]:
    """Windows that cover the whole text, and end with a sentence wherever they can."""
    windows = [(0, 0)]
    for start, end in pairwise(bounds):
        if end - windows[-1][0] <= WINDOW:
            windows[-1] = windows[-1][0], end
        else:
            windows += [(cut, min(cut + WINDOW, end)) for cut in range(start, end, WINDOW)]
    return [(start, end) for start, end in windows if start < end]
