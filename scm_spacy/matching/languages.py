"""Tell roughly what language a text is in, by its function words and its script.

It is right about many posts taken together, and is not meant to label a single one.
"""

from functools import cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel
from scm_spacy.matching import terms as t
from scm_spacy.matching.characters import UNCASED, code_of, kind_of
from scm_spacy.matching.resources import bundled_lines
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.words import Words

UNKNOWN, ENGLISH = 0, 1
# From Greek on, but for the Latin letters of Vietnamese.
_FIRST_OTHER_LETTER, _LATIN_ADDITIONS = 0x370, (0x1E00, 0x1F00)


@cache
def _function_words() -> dict[str, list[str]]:
    pairs = (line.split(": ") for line in bundled_lines("languages"))
    return {name: words.split() for name, words in pairs}


def language_names() -> list[str]:
    """The name of each number that `guess_languages` gives."""
    return ["unknown", *_function_words(), "a language with another script"]


def guess_languages(words: Words) -> Array:
    """For each text, the number of the language that most of its words speak for."""
    languages, votes = (
        np.empty(len(words.first) - 1, np.uint8),
        np.zeros(len(language_names()), int),
    )
    _vote(words.first, words.keys, words.starts, words.units, _table(), votes, languages)
    return languages


@cache
def _table() -> Array:
    """Each word's value has a bit for every language that uses it."""
    bits: dict[str, int] = {}
    for number, words in enumerate(_function_words().values(), ENGLISH):
        bits |= {word: bits.get(word, 0) | 1 << number for word in words}
    # Nearly empty, so that any other word is ruled out at the first look.
    table = t.new_table(4 * len(bits))
    t.put(table, read_terms(list(bits)).keys, np.array(list(bits.values())))
    return table


@kernel
def _vote(
    first: Array,
    keys: Array,
    starts: Array,
    units: Array,
    table: Array,
    votes: Array,
    languages: Array,
) -> None:
    for text in range(len(languages)):
        english, others = 0, False
        for word in range(first[text], first[text + 1]):
            bits, unit = t.get(table, keys[at(word)]), units[at(starts[at(word)])]
            english += bits >> ENGLISH & 1
            code = code_of(unit)
            if code >= _FIRST_OTHER_LETTER and kind_of(unit) <= UNCASED:
                latin = _LATIN_ADDITIONS[0] <= code < _LATIN_ADDITIONS[1]
                bits = 0 if latin else 1 << (len(votes) - 1)
            if bits >> (ENGLISH + 1):
                others = True
                for language in range(ENGLISH + 1, len(votes)):
                    votes[language] += bits >> language & 1
        best = ENGLISH if english else UNKNOWN
        if others:
            most = english
            for language in range(ENGLISH + 1, len(votes)):
                if votes[language] > most:
                    best, most = language, votes[language]
                votes[language] = 0
        languages[text] = best
