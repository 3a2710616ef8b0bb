"""Tell where a word with another sense describes the body: `fair, freckled skin`, `a crooked nose`.

A lexicon's phrases cannot cross a comma, so the bundled tables rely on these rules. Their word
lists are in `lexicon/descriptions.txt`, or for another language in its folder.
"""

from functools import cache
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel
from scm_spacy.lexicon.bundled import description_words
from scm_spacy.lexicon.languages import AMBIGUOUS as AMBIGUOUS_MARK
from scm_spacy.lexicon.languages import DESCRIPTION, Language
from scm_spacy.matching import terms as t
from scm_spacy.matching.characters import code_of
from scm_spacy.matching.inflections import forms_by_word
from scm_spacy.matching.languages import bundled_lines
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.words import BREAK, Words

# Each class of word has a bit, which saved pipelines hold. The projection uses the bits below 16.
_CLASSES = (
    *("copula", "degree", "conjunction", "plain", "feature", "ambiguous"),
    *("colouring", "part", "compound", "link", "sequel", "range", "closed"),
)
_COPULA, _DEGREE, CONJUNCTION, PLAIN, FEATURE, AMBIGUOUS = (1 << bit for bit in range(16, 22))
_COLOURING, _PART, _COMPOUND, _LINK, _SEQUEL, _RANGE, _CLOSED = (1 << bit for bit in range(22, 29))
#: A noun whose adjectives may follow it: `piel suave`.
_LEADS = 1 << 29
_MODIFIER = PLAIN | AMBIGUOUS | _DEGREE | CONJUNCTION
#: The rules look this many words to each side.
_REACH = 10
_COMMA = ord(",")


@cache
def english_body_words() -> dict[str, int]:
    """The classes of each listed word, as bits. Function words are a closed class."""
    classes = dict.fromkeys(bundled_lines("stop_words"), _CLOSED)
    for bit, name in enumerate(_CLASSES, 16):
        for word in description_words()[name]:
            classes[word] = classes.get(word, 0) | 1 << bit
    return classes


@cache
def body_words_of(language: Language) -> dict[str, int]:
    """The same for another language, in every gender and number."""
    classes = dict.fromkeys(language["stop_words"], _CLOSED)
    for words, bits in (
        (language.marked(DESCRIPTION), PLAIN),
        (language.marked(AMBIGUOUS_MARK), AMBIGUOUS),
        (language["feature"], FEATURE | _LEADS),
        (language["part"], _PART | _LEADS),
        ([*language["conjunctions"], *language["disjunctions"]], CONJUNCTION),
        (language["copula"], _COPULA),
        (language["degree"], _DEGREE),
        (language["sequel"], _SEQUEL),
        (language["link"], _LINK),
    ):
        for forms in forms_by_word(language, list(filter(str.isalpha, words))).values():
            classes |= {form: classes.get(form, 0) | bits for form in forms}
    return classes


def without_descriptions(table: Array, words: Words, found: Matches) -> Matches:
    """Drop, in place, the matches of single words that describe the body."""
    if not len(table):
        return found
    return found.truncated(drop_descriptions(table, words, found, np.empty(len(words.keys), "i4")))


@kernel
def drop_descriptions(table: Array, words: Words, found: Matches, classes: Array) -> int:
    """Move the other matches to the front, and return their number. `classes` is scratch space."""
    first, entries, negated, starts, ends = found
    keys = words.keys
    n = begin = 0
    for text in range(len(first) - 1):
        start, stop = words.first[text], words.first[text + 1]
        for i in range(begin, first[text + 1]):
            word = starts[i]
            if ends[i] == word + 1 and t.get(table, keys[word]) & AMBIGUOUS:
                for near in range(max(start, word - _REACH), min(stop, word + _REACH + 1)):
                    classes[near] = t.get(table, keys[near])
                if describes_body(word, start, stop, classes, words.joins, words.ends, words.units):
                    continue
            entries[n], negated[n], starts[n], ends[n] = entries[i], negated[i], word, ends[i]
            n += 1
        begin, first[text + 1] = first[text + 1], n
    return n


@inline
def describes_body(
    word: int, start: int, stop: int, classes: Array, joins: Array, ends: Array, units: Array
) -> bool:
    """Whether an ambiguous word, of the text from `start` to `stop`, describes the body."""
    # Narrow to the words that no punctuation but commas separates from it.
    low, high = word, word + 1
    while low > max(start, word - _REACH) and _is_joined(low, joins, ends, units):
        low -= 1
    while high < min(stop, word + _REACH + 1) and _is_joined(high, joins, ends, units):
        high += 1
    colouring = classes[word] & _COLOURING != 0

    # `fair, freckled skin` and `fair with blue eyes`, but not `a strong, dark-haired woman`.
    for i in range(word + 1, high):
        if classes[i] & (FEATURE | _PART) and _can_be_head(i, classes, joins):
            if colouring or i == word + 1 or not classes[i] & _COMPOUND:
                return True
            break
        if not classes[i] & (_MODIFIER | _LINK if colouring else _MODIFIER):
            break

    # `fair, sun-kissed skin`, with other adjectives between, but not `fair whatever your skin`.
    for i in range(word + 1, min(high, word + 5) if colouring else 0):
        if classes[i] & FEATURE and _can_be_head(i, classes, joins):
            if not classes[i] & _COMPOUND:
                return True
            break
        if classes[i] & _RANGE or (classes[i] & _CLOSED and not classes[i] & _MODIFIER):
            break

    # `tall and fair`, but not `fair to deaf people`.
    for step in (-1, 1):
        i = word + step
        while low <= i < high and classes[i] & (_DEGREE | CONJUNCTION) and not classes[i] & _RANGE:
            i += step
        if colouring and low <= i < high and classes[i] & (PLAIN | _COMPOUND):
            return True

    # `piel morena y suave`, but not `con barba, dulce y leal`.
    noun = _skip_back(word - 1, low, classes, _MODIFIER)
    leads = noun >= low and classes[noun] & _LEADS and not classes[noun + 1] & CONJUNCTION
    if leads and joins[noun + 1] != BREAK:
        return True

    # `her skin is very fair` and `skin that is fair`, but not `the man with dark skin is rich`.
    verb = _skip_back(word - 1, low, classes, _MODIFIER)
    if verb <= low or not classes[verb] & _COPULA or joins[verb] == BREAK:
        return False
    subject = _skip_back(verb - 1, low, classes, _SEQUEL)
    if subject < low or not classes[subject] & (FEATURE | _PART):
        return False
    before = _skip_back(subject - 1, low, classes, _MODIFIER | FEATURE)
    return bool(subject < verb - 1 or before < low or not classes[before] & _LINK)


@inline
def _can_be_head(word: Any, classes: Array, joins: Array) -> bool:
    """After a comma or `and`, a noun is not what the adjectives before it describe."""
    return bool(joins[word] != BREAK and not classes[word - 1] & CONJUNCTION)


@inline
def _is_joined(word: Any, joins: Array, ends: Array, units: Array) -> bool:
    return bool(joins[word] != BREAK or code_of(units[ends[word - 1]]) == _COMMA)


@inline
def _skip_back(word: int, low: int, classes: Array, skipped: int) -> int:
    while word >= low and classes[word] & skipped:
        word -= 1
    return word
