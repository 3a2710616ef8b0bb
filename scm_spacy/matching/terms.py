"""A hash table from the keys of words and phrases to what is known about them.

Read listed terms with the scan that reads texts, so that the two always agree.

Terms with a wildcard, such as `kind*` and `look* down on`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel, wide
from scm_spacy.matching import characters as u
from scm_spacy.matching.characters import kind_of
from scm_spacy.matching.words import BREAK, HYPHENATED, SEED, chain_keys, extend_key, find_words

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


# A rare letter stands in for `*`, so that a stem and its wildcard are one word with one key.
_WILDCARD = 0x01C2


@dataclass(frozen=True)
class Wildcards:
    """The terms of a lexicon in which a word ends in `*`."""

    #: Their rows in the lexicon.
    rows: Array
    terms: Terms

    @classmethod
    def among(cls, terms: Sequence[str]) -> "Wildcards":
        starred = {row: term for row, term in enumerate(terms) if "*" in term}
        if starred:
            import regex

            # Elsewhere a star is punctuation, as in `sh*t` and `f***`.
            star = regex.compile(r"(?<=\w)\*(?![^ -])")
            starred = {row: star.sub(chr(_WILDCARD), term) for row, term in starred.items()}
        return cls(np.array(list(starred), np.int64), read_terms(list(starred.values())))

    @property
    def matchable(self) -> Array:
        """The rows of those with no other punctuation."""
        return self.rows[self.terms.lengths > 0]

    def table(self, used: Array) -> Array:
        """The table of those whose rows are `used`. It has no rows if there are none."""
        used = used[self.rows] & (self.terms.lengths > 0)
        if not used.any():
            return np.zeros((0, 2), np.uint64)
        prefixes = self.terms.prefixes[used[self.terms.prefix_terms]]
        # Nearly empty, since each letter of each word takes a look, and most looks find nothing.
        table = new_table(4 * (int(used.sum()) + len(prefixes)) + 1000)
        put(table, self.terms.keys[used], self.rows[used] + 1)
        put(table, prefixes, GOES_ON)
        return table


@kernel
def add_wildcards(
    wildcards: Array,
    phrases: bool,
    table: Array,
    units: Array,
    starts: Array,
    ends: Array,
    keys: Array,
    stems: Array,
    joins: Array,
    left_out: Array,
    stack: Array,
    values: Array,
    wild_phrases: Array,
) -> None:
    """Add to each word's `values` the wildcard terms that start there.

    A word takes the entry of its longest stem, unless it is listed as it is written. The longest
    phrase goes in `wild_phrases`, as its end in the high bits and its entry in the low ones.
    `stack` needs a row for each row of `wildcards`, or else for each unit and each word.
    """
    for word in range(len(keys)):
        if left_out[word]:
            continue
        single, phrase, longest = 0, 0, word + 1
        # Depth first, with the longest stem on top, so that the first of each length is the best.
        size = _push(wildcards, units, starts, ends, keys, word, np.uint64(0), stack, 0)
        while size:
            size -= 1
            key, end = stack[size, 0], wide(stack[size, 1])
            found = get(wildcards, key)
            if found & ENTRY and end > longest:
                phrase, longest = found & ENTRY, end
            elif end == word + 1 and not single:
                single = found & ENTRY
            if found & GOES_ON and end < len(keys) and not left_out[end]:
                join = joins[end]
                if join == HYPHENATED or (phrases and join != BREAK):
                    size = _push(wildcards, units, starts, ends, keys, end, key, stack, size)
        if single and not (_is_listed(values[word]) or _is_listed(get(table, stems[word]))):
            values[word] = values[word] & ~(ENTRY | BY_LEMMA) | single
        if phrase:
            values[word] |= WILD_PHRASE
            wild_phrases[word] = longest << 32 | phrase


@inline
def _is_listed(value: Any) -> Any:
    """As a term or as a stop word."""
    return value & STOPPED != 0 or (value & ENTRY != 0 and value & BY_LEMMA == 0)


@inline
def _push(
    wildcards: Array,
    units: Array,
    starts: Array,
    ends: Array,
    keys: Array,
    word: Any,
    before: Any,
    stack: Array,
    size: Any,
) -> Any:
    """Push each listed way to go on from the phrase `before`: the word's stems, then the word."""
    stem = SEED
    for i in range(starts[word], ends[word] + 1):
        key = keys[word]
        if i < ends[word]:
            stem = extend_key(stem, u.code_of(units[i]))
            if units[i + 1] >> u.RANK_SHIFT:  # An accent follows: `cafe*` is not `café`.
                continue
            key = extend_key(stem, _WILDCARD)
        key = chain_keys(before, key) if before else key
        if get(wildcards, key):
            stack[size, 0], stack[size, 1] = key, word + 1
            size += 1
    return size
