"""What the scan knows of languages: their function words, and English lemmas.

A text's language is guessed from its function words and its script. The guess is right about many
posts taken together, and is not meant to label a single one.
"""

from functools import cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel
from scm_spacy.matching import terms as t
from scm_spacy.matching.characters import UNCASED, code_of, kind_of
from scm_spacy.matching.resources import bundled_lines
from scm_spacy.matching.words import Words

UNKNOWN, ENGLISH = 0, 1
# Other scripts start with Greek, but the Latin letters of Vietnamese come after it.
_FIRST_OTHER_LETTER, _LATIN_ADDITIONS = 0x370, (0x1E00, 0x1F00)


def guess_languages(words: Words) -> Array:
    """For each text, the number of the language that most of its words belong to."""
    languages = np.empty(len(words.first) - 1, np.uint8)
    votes = np.zeros(len(language_names()), int)
    _vote(words, _table(), votes, languages)
    return languages


def language_names() -> list[str]:
    """The name of each number that `guess_languages` gives."""
    return ["unknown", *_function_words(), "a language with another script"]


@cache
def _function_words() -> dict[str, list[str]]:
    pairs = (line.split(": ") for line in bundled_lines("languages"))
    return {name: words.split() for name, words in pairs}


@cache
def _table() -> Array:
    """Each word's value has a bit for every language that uses it."""
    bits: dict[str, int] = {}
    for number, words in enumerate(_function_words().values(), ENGLISH):
        bits |= {word: bits.get(word, 0) | 1 << number for word in words}
    return t.table_of(bits, spare=4)


@kernel
def _vote(words: Words, table: Array, votes: Array, languages: Array) -> None:
    """English wins ties. It is counted apart, so that most English texts never touch `votes`."""
    for text in range(len(languages)):
        english, others = 0, False
        for word in range(words.first[text], words.first[text + 1]):
            bits, unit = t.get(table, words.keys[at(word)]), words.units[at(words.starts[at(word)])]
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
