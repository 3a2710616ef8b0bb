"""A hash table from the keys of words and phrases to what is known about them."""

from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel

# A value holds an entry's number plus one in its low bits, and flags above.
ENTRY = (1 << 32) - 1
#: The entry is that of the word's lemma, not of the word as written.
BY_LEMMA = 1 << 32
#: Some listed phrase goes on from here.
GOES_ON = 1 << 33
#: It matters where the phrase has hyphens, so its spellings have keys of their own.
HAS_SPELLINGS = 1 << 34
#: A stop word, which does not fall back to its form without `'s`.
STOPPED = 1 << 35
#: A phrase with a wildcard starts at this word of a text.
WILD_PHRASE = 1 << 36
# The cues of negation. `negation.Scope` says what each does.
NEGATOR, PSEUDO, RAISES, CUE_GOES_ON = (1 << bit for bit in range(40, 44))
ENDS_SCOPE, LAST_IN_SCOPE, CONJUNCTION, STARTS_CLAUSE = (1 << bit for bit in range(44, 48))
COMPARATIVE, OVER_CLAUSE, CONTENT, CONCORD, SUPERLATIVE, LOCAL = (1 << bit for bit in range(48, 54))
DISJUNCTION, IDIOM, EXPERIENCE, DEGREE, PRAISE, ENOUGH, TITLE = (1 << bit for bit in range(54, 61))

SIEVE_SHIFT = 46


def new_table(capacity: int) -> Array:
    """An empty table with room for `capacity` keys: rows of key and value, under half full."""
    return np.zeros((1 << (2 * capacity + 1).bit_length(), 2), np.uint64)


def put(table: Array, keys: Array, values: Array | int) -> None:
    """Add flags, or entries. A key keeps the first entry that it is given."""
    _put(table, np.array(keys, np.uint64), np.full(len(keys), values, np.int64))


def phrase_sieve(keys: Array) -> Array:
    """A small table that rules out most pairs of words without a look in the large one."""
    sieve = np.zeros(1 << (64 - SIEVE_SHIFT), np.bool_)
    sieve[keys >> SIEVE_SHIFT] = True
    return sieve


@inline
def _slot(table: Array, key: Any) -> Any:
    mask = np.uint64(len(table) - 1)
    slot = (key >> np.uint64(36)) & mask
    while min(table[slot, 0], table[slot, 0] ^ key) != 0:  # Neither empty nor the key.
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def get(table: Array, key: Any) -> Any:
    """The value of a key, or 0."""
    return np.int64(table[_slot(table, key), 1])


@kernel
def _put(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        slot = _slot(table, keys[i])
        known = np.int64(table[slot, 1])
        if not (known & ENTRY and values[i] & ENTRY):
            table[slot, 0], table[slot, 1] = keys[i], known | values[i]
