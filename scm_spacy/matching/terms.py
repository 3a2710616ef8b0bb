"""Read listed terms with the scan that reads texts, so that the two always agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import kernel
from scm_spacy.matching import units as u
from scm_spacy.matching.units import chain_keys, kind_of
from scm_spacy.matching.words import BREAK, HYPHENATED, find_words


@dataclass(frozen=True)
class Terms:
    """The keys of a list of words and phrases. Every array but the last two has a row per term."""

    keys: Array
    #: The number of words, or 0 for a term that no text can match, such as `:)` or `u.s.`.
    lengths: Array
    #: A key that also tells `make-up` from `make up`.
    spellings: Array
    #: The keys of the unfinished phrases that terms start with, and the term of each.
    prefixes: Array
    prefix_terms: Array


def read_terms(terms: Sequence[str]) -> Terms:
    words = find_words(terms)
    keys, spellings = np.zeros((2, len(terms)), np.uint64)
    lengths = np.diff(words.first)
    prefixes = np.zeros(len(words.keys), np.uint64)
    _chain(words.units, words.first, words.keys, words.joins, keys, lengths, spellings, prefixes)
    owners = np.repeat(np.arange(len(terms)), np.diff(words.first))
    used = prefixes != 0
    return Terms(keys, lengths, spellings, prefixes[used], owners[used])


@kernel
def spelling_key(key: Any, joins: Array, start: Any, end: Any) -> Any:
    for word in range(start + 1, end):
        key = chain_keys(key, np.uint64(1 + (joins[word] == HYPHENATED)))
    return key


@kernel
def _chain(
    units: Array,
    first: Array,
    word_keys: Array,
    joins: Array,
    keys: Array,
    lengths: Array,
    spellings: Array,
    prefixes: Array,
) -> None:
    term = 0
    for unit in units[1:]:
        if kind_of(unit) == u.PUNCTUATION:
            lengths[term] = 0
        term += kind_of(unit) == u.END
    for term in range(len(keys)):
        start, end = first[term], first[term + 1]
        for word in range(start + 1, end):
            if joins[word] == BREAK:
                lengths[term] = 0
        if lengths[term]:
            key = word_keys[start]
            for word in range(start + 1, end):
                prefixes[word] = key
                key = chain_keys(key, word_keys[word])
            keys[term], spellings[term] = key, spelling_key(key, joins, start, end)
