"""Tell where a word with another sense describes the body: `fair, freckled skin`, `a crooked nose`.

A lexicon's phrases cannot cross a comma, so the bundled tables rely on these rules. Their word
lists are in `lexicon/descriptions.txt`.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel
from scm_spacy.lexicon.bundled import description_words
from scm_spacy.matching import terms as t
from scm_spacy.matching.characters import code_of
from scm_spacy.matching.resources import bundled_lines
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.words import BREAK, Words

# Saved pipelines hold these bits. `polar/ignored.py` has the lower ones.
_KINDS = (
    *("copula", "degree", "conjunction", "plain", "feature", "ambiguous"),
    *("colouring", "part", "compound", "link", "sequel", "range", "closed"),
)
_BITS = {kind: 1 << bit for bit, kind in enumerate(_KINDS, 16)}
_COPULA, _DEGREE, CONJUNCTION, PLAIN, FEATURE, AMBIGUOUS = (1 << bit for bit in range(16, 22))
_COLOURING, _PART, _COMPOUND, _LINK, _SEQUEL, _RANGE, _CLOSED = (1 << bit for bit in range(22, 29))
_MODIFIER = PLAIN | AMBIGUOUS | _DEGREE | CONJUNCTION
#: The rules look this many words to each side.
_REACH = 10
_COMMA = ord(",")


@cache
def english_body_words() -> dict[str, int]:
    """The bits of each listed word."""
    kinds = dict.fromkeys(bundled_lines("stop_words"), _CLOSED)
    for kind, bit in _BITS.items():
        for word in description_words()[kind]:
            kinds[word] = kinds.get(word, 0) | bit
    return kinds


def kinds_table(kinds: Mapping[str, int]) -> Array:
    """The table that the kernels read, with no rows if there are no `kinds`."""
    if not kinds:
        return t.new_table(0)[:0]
    table = t.new_table(len(kinds))
    t.put(table, read_terms(list(kinds)).keys, np.array([*kinds.values()]))
    return table


def without_descriptions(table: Array, words: Words, found: Matches) -> Matches:
    """Drop, in place, the matches of single words that describe the body."""
    if not len(table):
        return found
    text = (words.first, words.keys, words.joins, words.ends, words.units)
    matches = (found.first, found.entries, found.negated, found.starts, found.ends)
    n = drop_descriptions(table, np.empty(len(words.keys), np.int32), *text, *matches)
    return Matches(found.first, *(array[:n] for array in matches[1:]))


@kernel
def drop_descriptions(
    table: Array,
    kinds: Array,
    first_word: Array,
    keys: Array,
    joins: Array,
    word_ends: Array,
    units: Array,
    first: Array,
    entries: Array,
    negated: Array,
    starts: Array,
    ends: Array,
) -> int:
    n = begin = 0
    for text in range(len(first) - 1):
        start, stop = first_word[text], first_word[text + 1]
        for i in range(begin, first[text + 1]):
            word = starts[i]
            if ends[i] == word + 1 and t.get(table, keys[word]) & AMBIGUOUS:
                for near in range(max(start, word - _REACH), min(stop, word + _REACH + 1)):
                    kinds[near] = t.get(table, keys[near])
                if describes_body(word, start, stop, kinds, joins, word_ends, units):
                    continue
            entries[n], negated[n], starts[n], ends[n] = entries[i], negated[i], word, ends[i]
            n += 1
        begin, first[text + 1] = first[text + 1], n
    return n


@kernel
def describes_body(
    word: int, start: int, stop: int, kinds: Array, joins: Array, ends: Array, units: Array
) -> bool:
    """Whether an ambiguous word, of the text from `start` to `stop`, describes the body."""
    # Narrow to the words that no punctuation but commas parts from it.
    low, high = word, word + 1
    while low > max(start, word - _REACH) and _joined(low, joins, ends, units):
        low -= 1
    while high < min(stop, word + _REACH + 1) and _joined(high, joins, ends, units):
        high += 1
    colouring = kinds[word] & _COLOURING != 0

    # `fair, freckled skin` and `fair with blue eyes`, but not `a strong, dark-haired woman`.
    for i in range(word + 1, high):
        if kinds[i] & (FEATURE | _PART) and joins[i] != BREAK and not kinds[i - 1] & CONJUNCTION:
            if colouring or i == word + 1 or not kinds[i] & _COMPOUND:
                return True
            break
        if not kinds[i] & (_MODIFIER | _LINK * colouring):
            break

    # `fair, sun-kissed skin`, with other adjectives between, but not `fair whatever your skin`.
    for i in range(word + 1, min(high, word + 5) if colouring else 0):
        if kinds[i] & FEATURE and joins[i] != BREAK and not kinds[i - 1] & CONJUNCTION:
            if not kinds[i] & _COMPOUND:
                return True
            break
        if kinds[i] & _RANGE or (kinds[i] & _CLOSED and not kinds[i] & _MODIFIER):
            break

    # `tall and fair`, but not `fair to deaf people`.
    for step in (-1, 1):
        i = word + step
        while low <= i < high and kinds[i] & (_DEGREE | CONJUNCTION) and not kinds[i] & _RANGE:
            i += step
        if colouring and low <= i < high and kinds[i] & (PLAIN | _COMPOUND):
            return True

    # `her skin is very fair` and `skin that is fair`, but not `the man with dark skin is rich`.
    verb = _skip_back(word - 1, low, kinds, _MODIFIER)
    if verb <= low or not kinds[verb] & _COPULA or joins[verb] == BREAK:
        return False
    subject = _skip_back(verb - 1, low, kinds, _SEQUEL)
    if subject < low or not kinds[subject] & (FEATURE | _PART):
        return False
    before = _skip_back(subject - 1, low, kinds, _MODIFIER | FEATURE)
    return bool(subject < verb - 1 or before < low or not kinds[before] & _LINK)


@inline
def _joined(word: Any, joins: Array, ends: Array, units: Array) -> bool:
    return bool(joins[word] != BREAK or code_of(units[ends[word - 1]]) == _COMMA)


@kernel
def _skip_back(word: int, low: int, kinds: Array, skipped: int) -> int:
    while word >= low and kinds[word] & skipped:
        word -= 1
    return word
