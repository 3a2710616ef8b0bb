"""Find the words that add nothing to a projection: names, identity terms and plain descriptions.

Embeddings give such words the stereotypes of the text that they were trained on, so two sentences
that differ only in whom they are about would lie apart. The paper drops demographic words for the
same reason (Appendix B).

The rules need no tagger. Each word gets as bits the classes that `ignored.txt` lists it in, or the
folder of another language, and a name is then told from an ordinary word by its case and by its
neighbours.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel
from scm_spacy.lexicon.bundled import description_words
from scm_spacy.lexicon.languages import IDENTITY, SLUR, Language
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.lexicon.word_lists import read_word_classes
from scm_spacy.matching import characters as u
from scm_spacy.matching.characters import code_of, kind_of
from scm_spacy.matching.descriptions import (
    AMBIGUOUS,
    CONJUNCTION,
    FEATURE,
    PLAIN,
    body_words_of,
    describes_body,
    english_body_words,
)
from scm_spacy.matching.inflections import with_plain_spellings
from scm_spacy.matching.languages import bundled_lines
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.names import NAME_LISTS, identity_terms
from scm_spacy.matching.negation import ENGLISH_SCOPE, english_negators, negators_of
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.words import BREAK, CAMEL, Words
from scm_spacy.polar.projection.seeds import projected_words

# The word classes of `ignored.txt`, as bits. Saved pipelines hold these numbers.
_CLASSES = (
    *("word", "function", "identity", "title", "given", "name", "surname", "verb", "object"),
    *("adjective", "people", "auxiliary", "article", "preposition", "minor"),
)
_WORD, _FUNCTION, _IDENTITY, _TITLE, _GIVEN, _NAME, _SURNAME = (1 << i for i in range(7))
_VERB, _OBJECT, _ADJECTIVE, _PEOPLE, _AUXILIARY, _ARTICLE = (1 << i for i in range(7, 13))
_PREPOSITION, _MINOR = 1 << 13, 1 << 14
#: A projected word may be marked as an ordinary word, or as a name in whatever case it is written.
#: A word with neither mark is a name where it has a capital.
_ORDINARY, _PROPER = _WORD, 1 << 15

# Why a word is ignored. An identity term is treated as a name.
_KEPT, _AS_NAME, _AS_DESCRIPTION = range(3)
_LOWER, _CAPITAL, _ALL_CAPS = range(3)
_HEADLINE_WORDS = 3
_HASH, _L, _Y = map(ord, "#ly")
#: Several arrays that a kernel takes as one argument.
Arrays = tuple[Array, ...]


@dataclass(frozen=True)
class IgnoredWords:
    #: As `word_lists` gives it, or as a pipeline saved it.
    listed: Matcher
    #: `_ORDINARY`, `_PROPER` or 0 for each term of the projection. None if all are ordinary.
    marks: Array | None = None

    @classmethod
    def for_vectors(
        cls, terms: Sequence[str], proper_nouns: Container[str], language: Language | None = None
    ) -> IgnoredWords:
        """For the `terms` of word vectors, which hold names among their other words.

        Only the words of the bundled table are taken for ordinary. Of the rest, `proper_nouns` are
        names even in lower case, and the others where they have a capital.
        """
        table = projected_words(language)
        matcher = Matcher(table, MatchOptions(phrases=False), dict.fromkeys(table.dimensions, 1.0))
        words = matcher.split(list(terms))
        (found,) = matcher.match(words)
        rows = np.repeat(np.arange(len(terms)), np.diff(found.first))
        marks = np.array([_PROPER if term in proper_nouns else 0 for term in terms], np.int32)
        marks[rows[found.ends - found.starts == words.lengths()[rows]]] = _ORDINARY
        return cls(word_lists(language), marks)

    def find(self, words: Words, matches: Matches, keep_if_alone: bool) -> Array:
        """Which words are ignored. `matches` are those of the projected terms.

        With `keep_if_alone`, nothing is ignored in a text that is one word, or is only names and
        identity terms: whoever asks for the coordinates of `woman` should get them.
        """
        classes = np.zeros(len(words.keys), np.int32)
        reasons = np.zeros(len(words.keys), np.uint8)
        (listed,) = self.listed.match(words)
        bits = self.listed.values[listed.entries, 0].astype(np.int32)
        marks = np.full(len(matches.entries), _ORDINARY, np.int32)
        if self.marks is not None:
            marks = self.marks[matches.entries]
        projected = (matches.starts, matches.ends, marks)
        _classify_words((listed.starts, listed.ends, bits), projected, classes)
        arrays = (words.joins, words.starts, words.ends, words.units)
        _find_names(words.first, arrays, classes, reasons)
        _find_descriptions(words.first, arrays, classes, reasons)
        if keep_if_alone:
            lengths, others = words.lengths(), words.lengths(reasons == _AS_NAME)
            reasons[np.repeat((lengths == 1) | (others == 0), lengths)] = _KEPT
        return np.asarray(reasons != _KEPT)

    def remove(self, words: Words, matches: Matches, keep_if_alone: bool) -> Matches:
        """The matches that hold no ignored word."""
        ignored_before = np.zeros(len(words.keys) + 1, np.int32)
        np.cumsum(self.find(words, matches, keep_if_alone), out=ignored_before[1:])
        kept = np.flatnonzero(ignored_before[matches.ends] == ignored_before[matches.starts])
        first = np.searchsorted(kept, matches.first).astype(matches.first.dtype)
        arrays = (matches.entries, matches.negated, matches.starts, matches.ends)
        return Matches(first, *(array[kept] for array in arrays))

    def to_data(self) -> dict[str, Any]:
        marks = None if self.marks is None else self.marks.astype("<i4").tobytes()
        return {"listed": self.listed.to_data(), "marks": marks}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> IgnoredWords:
        marks = data["marks"] and np.frombuffer(data["marks"], "<i4").astype(np.int32)
        return cls(Matcher.from_data(data["listed"]), marks)


@cache
def word_lists(language: Language | None) -> Matcher:
    """Finds the listed terms. A term's value is the bits of its classes."""
    lists, bits = _lists_of(language) if language else _english_lists()
    for kind, terms in lists.items():
        for term in terms:
            bits[term] = bits.get(term, 0) | 1 << _CLASSES.index(kind)
    values, code = np.array([*bits.values()], float)[:, None], language.code if language else None
    lexicon = Lexicon("ignored", tuple(bits), ("kinds",), values, (), language=code)
    return Matcher(lexicon, MatchOptions(lemmas=language is not None), {"kinds": 1.0})


def _lists_of(language: Language) -> tuple[dict[str, list[str]], dict[str, int]]:
    lists = {kind: [name.lower() for name in language[kind]] for kind in ("given", "surname")}
    lists["identity"] = language.marked(IDENTITY, SLUR)
    lists["function"] = lists["minor"] = with_plain_spellings(language, language["stop_words"])
    lists["word"] = " ".join([*negators_of(language), *language["pseudo_negations"]]).split()
    return lists, dict(body_words_of(language))


def _english_lists() -> tuple[dict[str, list[str]], dict[str, int]]:
    lists = read_word_classes(NAME_LISTS)
    lists["identity"] = identity_terms()
    for kind in ("identity", "word"):
        lists[kind] += [f"{term}s" for term in lists[kind] if not term.endswith("s")]
    endings = ("", "'m", "'re", "'ve", "'ll", "'d")
    lists["function"] = [word + end for word in bundled_lines("stop_words") for end in endings]
    # The scan reports no match for a cue of negation, which would then pass for an unknown word.
    lists["word"] += " ".join([*english_negators(), *ENGLISH_SCOPE.pseudo_negations]).split()
    return lists, dict.fromkeys(description_words()["phrase"], PLAIN) | english_body_words()


def are_ignored(texts: Sequence[str], language: Language | None = None) -> Array:
    """Which texts are wholly a listed name, identity term or description."""
    lists = word_lists(language)
    words = lists.split(list(texts))
    (found,) = lists.match(words)
    classes = lists.values[found.entries, 0].astype(np.int32)
    sizes = (found.ends - found.starts) * (classes & (_IDENTITY | _GIVEN | PLAIN) != 0)
    rows = np.repeat(np.arange(len(texts)), np.diff(found.first))
    return np.asarray(np.bincount(rows, sizes, len(texts)) == words.lengths())


@kernel
def _classify_words(listed: Arrays, projected: Arrays, classes: Array) -> None:
    """Give each word the bits of its listed term, and the mark of its projected term."""
    starts, ends, bits = listed
    for i in range(len(bits)):
        for word in range(starts[i], ends[i]):
            classes[word] = bits[i]
    starts, ends, marks = projected
    for i in range(len(marks)):
        # `thick-skinned` and `old-fashioned` are traits, whatever their parts are.
        whole = marks[i] == _ORDINARY and ends[i] - starts[i] > 1
        for word in range(starts[i], ends[i]):
            classes[word] = marks[i] if whole else classes[word] | marks[i]


@kernel
def _find_names(first: Array, words: Arrays, classes: Array, found: Array) -> None:
    """Go through each stretch of words between punctuation. One in Title Case is a headline."""
    joins, starts, ends, units = words
    for text in range(len(first) - 1):
        start = first[text]
        while start < first[text + 1]:
            stop, headline = start, True
            while stop < first[text + 1] and (stop == start or joins[stop] != BREAK):
                headline &= kind_of(units[starts[stop]]) != u.LOWER or classes[stop] & _MINOR != 0
                stop += 1
            headline &= stop - start >= _HEADLINE_WORDS
            for word in range(start, stop):
                # A name goes on past the full stop of `Dr.` or of an initial.
                joined = word > start or (
                    word > first[text]
                    and found[word - 1] != _KEPT
                    and (classes[word - 1] & _TITLE != 0 or ends[word - 1] - starts[word - 1] == 1)
                )
                if classes[word] & (_IDENTITY | _TITLE) or _is_name(
                    word, joined, stop, headline, words, classes, found
                ):
                    found[word] = _AS_NAME
            start = stop


@inline
def _case(word: int, starts: Array, ends: Array, units: Array) -> int:
    if kind_of(units[starts[word]]) != u.UPPER:
        return _LOWER
    for i in range(starts[word], ends[word]):
        if kind_of(units[i]) == u.LOWER:
            return _CAPITAL
    return _ALL_CAPS if ends[word] - starts[word] > 1 else _CAPITAL


@kernel
def _is_name(
    word: int, joined: bool, stop: int, headline: bool, words: Arrays, classes: Array, found: Array
) -> bool:
    """`joined` says that `word` follows on from the last word. Its stretch ends at `stop`."""
    joins, starts, ends, units = words
    kind, case = classes[word], _case(word, starts, ends, units)
    listed = kind & (_GIVEN | _NAME) != 0
    # A word with no ordinary sense is a name if it is listed as one, or has a capital.
    if not kind & (_WORD | _FUNCTION | PLAIN | FEATURE):
        return listed or kind & _PROPER != 0 or case == _CAPITAL
    if case == _LOWER:
        return False

    before = classes[word - 1] if joined else 0
    after = classes[word + 1] if word + 1 < stop else 0
    if joined and found[word - 1] == _AS_NAME and not before & _IDENTITY:
        # It may go on with a name: Emily Savage, but not EMILY ROCKS or Emily Praises Kind Nurses.
        same_case = case == _CAPITAL or _case(word - 1, starts, ends, units) == _ALL_CAPS
        if same_case and (listed or (kind & _SURNAME and not after & _OBJECT)):
            return True
        if case == _CAPITAL and not kind & _FUNCTION:
            return before & _TITLE != 0 or (before & _GIVEN != 0 and not headline)
    if not listed:
        return False

    # It is both a word and a listed name, as Grace is. It may start a full name.
    next_case = _case(word + 1, starts, ends, units) if word + 1 < stop else _LOWER
    unknown = next_case == _CAPITAL and not after & (_WORD | _FUNCTION | _IDENTITY | PLAIN)
    if next_case == case and (unknown or after & (_GIVEN | _NAME | _SURNAME)):
        return True
    if case == _ALL_CAPS and not headline:
        return False
    # Within a sentence its capital decides, except in a headline or after an article.
    if joined and kind_of(units[starts[word - 1]]) != u.EMOJI:
        return not headline and not before & _ARTICLE

    # Any word has a capital at the start of a sentence, so the next words must decide.
    if code_of(units[starts[word] - 1]) == _HASH and (word + 1 == stop or joins[word + 1] != CAMEL):
        return False
    if kind_of(units[ends[word] - 2]) == u.APOSTROPHE:
        return True
    if after & _PREPOSITION or (kind & _VERB and after & _OBJECT):
        return False
    if not kind & _ADJECTIVE:
        return True
    if after & (_PEOPLE | _IDENTITY):
        return False
    if word + 2 >= stop:
        return True
    then = classes[word + 2]
    if after & CONJUNCTION:  # Rich and famous, but Rich and Emily, or Rich and his wife.
        lower = _case(word + 2, starts, ends, units) == _LOWER
        return not lower or then & _FUNCTION != 0
    end = ends[word + 1]  # Rich actors are, but Rich usually is.
    adverb = code_of(units[end - 2]) == _L and code_of(units[end - 1]) == _Y
    return adverb or after & _FUNCTION != 0 or not then & _AUXILIARY


@kernel
def _find_descriptions(first: Array, words: Arrays, classes: Array, found: Array) -> None:
    joins, _, ends, units = words
    for text in range(len(first) - 1):
        start, stop = first[text], first[text + 1]
        for word in range(start, stop):
            if classes[word] & (PLAIN | FEATURE) or (
                classes[word] & AMBIGUOUS
                and describes_body(word, start, stop, classes, joins, ends, units)
            ):
                found[word] = found[word] or _AS_DESCRIPTION
