"""Split a text of any length into paragraphs or sentences.

A *paragraph* ends at a blank line, and before an item of a list. Any other line break is only a
space, since lines may be wrapped. The exception is a text that has no blank line, and in which most
lines end as a sentence does: there each such line is a paragraph.

A *sentence* lies within one paragraph, and is found by sentencex's rules for the language. They
know abbreviations and initials, and do not split inside quotation marks or brackets. A language's
folder lists the abbreviations that they miss, and the words that they mistake for one.

A passage has at most `LONGEST` characters. That keeps memory flat on a text with no breaks, and
time linear, since sentencex is quadratic in the number of unclosed brackets.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import regex
import sentencex

from scm_spacy.lexicon.languages import Language
from scm_spacy.lexicon.model import ENGLISH

#: The longest sentence of the State of the Union addresses since 1913 has about 1,500 characters.
LONGEST = {"paragraph": 20_000, "sentence": 2_000}
#: The start of a text, from which its way of marking paragraphs is told.
_SAMPLE = 1 << 15
# A blank line or a list's marker may be split between two chunks.
_MARGIN = 256

_LAST_WORD = regex.compile(r"(?r)(?<![\w.])([\p{L}.]+)\. \Z")
_BLANK_LINE = r"\n[^\S\n]*+\n"
_MARKER = r"[ \t]*(?:[-*•]|\d\d?[.)])[ \t]"
# A wrapped line may start like an item too, so the line before must be an item, or end a clause.
_BEFORE_ITEM = rf"\n(?={_MARKER})(?<=(?:(?m:^){_MARKER}.*|[.!?:;*][ \t\r]*)\n)"
_BREAK = regex.compile(f"{_BLANK_LINE}|\u2029|{_BEFORE_ITEM}")
_LINE_END = re.compile(r"(?<=[.!?:…。！？\"”’»)\]])[^\S\n]*+\n")
_BREAK_OR_LINE_END = regex.compile(f"{_BREAK.pattern}|{_LINE_END.pattern}")


class Splitter:
    """Splits texts into passages of one `unit`, which is `paragraph` or `sentence`."""

    def __init__(self, unit: str, language: Language | None = None) -> None:
        self.unit, self._code = unit, language.code if language else ENGLISH
        self._abbreviations = frozenset(language["abbreviations"]) if language else None
        ends = "|".join(map(re.escape, language["sentence_ends"])) if language else ""
        self._missed_end = ends and regex.compile(rf"(?<=\b(?i:{ends})\. )(?=[¿¡«]?\p{{Lu}})")
        #: How often a passage was cut because it reached the limit on length.
        self.cuts = 0

    def __call__(self, chunks: Iterable[str]) -> Iterator[str]:
        """The passages of the text that `chunks` make up, with each run of white space as a space.

        Every word of the text is in exactly one passage.
        """
        for paragraph in self._paragraphs(iter(chunks)):
            text = " ".join(paragraph.split())
            if self.unit == "sentence":
                for sentence in self._sentences(text):
                    yield from self._within_limit(sentence.strip())
            elif text:
                yield text

    def _sentences(self, text: str) -> Iterator[str]:
        held = ""
        for sentence in sentencex.segment(self._code, text):
            held += sentence
            last = _LAST_WORD.search(held) if self._abbreviations is not None else None
            is_initial = last and len(last[1]) == 1 and last[1].isupper()
            if not (last and (is_initial or last[1].lower() in (self._abbreviations or ()))):
                yield from self._missed_end.split(held) if self._missed_end else [held]
                held = ""
        yield held

    def _paragraphs(self, chunks: Iterator[str]) -> Iterator[str]:
        start = ""
        while len(start) < _SAMPLE and (chunk := next(chunks, None)) is not None:
            start += chunk
        # Sentences need no such guess, which would take `Dr.` at the end of a line for an end.
        by_line = self.unit == "paragraph" and _has_a_paragraph_a_line(start[:_SAMPLE].strip())
        breaks, held = _BREAK_OR_LINE_END if by_line else _BREAK, ""
        for chunk in chain([start], chunks):
            *complete, held = breaks.split(held + chunk)
            for paragraph in complete:
                yield from self._parts(paragraph, LONGEST["paragraph"])
            *parts, held = self._parts(held, LONGEST["paragraph"] + _MARGIN)
            yield from parts
        yield from self._parts(held, LONGEST["paragraph"])

    def _parts(self, paragraph: str, longest_rest: int) -> Iterator[str]:
        """Cut a paragraph that is too long, at the ends of sentences if it has any."""
        start, longest = 0, LONGEST["paragraph"]
        while len(paragraph) - start > longest_rest:
            window = paragraph[start : start + longest]
            spaced = re.sub(r"\s", " ", window)
            end = sentencex.get_sentence_boundaries(self._code, spaced)[-1]["start_index"]
            self.cuts += self.unit == "paragraph" or not end
            end = end or spaced.rfind(" ") + 1 or longest
            yield window[:end]
            start += end
        yield paragraph[start:]

    def _within_limit(self, sentence: str) -> Iterator[str]:
        longest = LONGEST["sentence"]
        while len(sentence) > longest:
            end = sentence.rfind(" ", 0, longest + 1) + 1 or longest
            self.cuts += 1
            yield sentence[:end].rstrip()
            sentence = sentence[end:].lstrip()
        if sentence:
            yield sentence


def _has_a_paragraph_a_line(text: str) -> bool:
    return not re.search(_BLANK_LINE, text) and 2 * len(_LINE_END.findall(text)) > text.count("\n")
