"""How the scan holds listed terms: as keys in a hash table.

Terms are read by the same steps as texts, so that the two always agree. The table has a row of key
and value in each slot, and uses linear probing. A value holds an *entry*, which is the term's row
in the lexicon plus one, in its low 32 bits, and flags above. So one look-up tells whether a word is
listed, whether a phrase goes on from it, and whether it is a cue of negation.

Terms with a wildcard, such as `kind*` and `look* down on`, have a second table, in which each
beginning of a word is looked up.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel
from scm_spacy.matching.characters import END, PUNCTUATION, kind_of
from scm_spacy.matching.words import BREAK, HYPHENATED, Words, chain_keys, find_words

ENTRY = (1 << 32) - 1
#: The entry of a phrase that is no match, and keeps its words from being any: `sans-abri`.
UNSCORED = ENTRY
#: The entry is that of the word's lemma, not of the word as written.
BY_LEMMA = 1 << 32
#: Some listed phrase goes on from here.
GOES_ON = 1 << 33
#: It matters where the phrase has hyphens, so its spellings have keys of their own.
HAS_SPELLINGS = 1 << 34
#: A stop word, which does not fall back to its form without `'s`.
STOP_WORD = 1 << 35
#: A phrase with a wildcard starts at this word of a text.
WILDCARD_PHRASE = 1 << 36
# The cues of negation. `negation.Scope` says what each does.
NEGATOR, PSEUDO, RAISES, CUE_GOES_ON = (1 << bit for bit in range(40, 44))
ENDS_SCOPE, LAST_IN_SCOPE, CONJUNCTION, STARTS_CLAUSE = (1 << bit for bit in range(44, 48))
COMPARATIVE, OVER_CLAUSE, CONTENT, CONCORD, SUPERLATIVE, LOCAL = (1 << bit for bit in range(48, 54))
DISJUNCTION, IDIOM, EXPERIENCE, DEGREE, PRAISE, ENOUGH, TITLE = (1 << bit for bit in range(54, 61))
TRAILING = NEGATOR | CONTENT | LAST_IN_SCOPE
# Negation in two parts, as in `ne … pas`. NEGATED marks a word of a text that it reaches back to.
PREVERBAL, POSTVERBAL, SUBJECT, VERB, NEGATED = (1 << bit for bit in (37, 38, 39, 61, 62))

#: The sieve of phrases is indexed by the top 18 bits of a key.
SIEVE_SHIFT = 46
#: A rare letter stands in for `*`, so that a stem and its wildcard are one word with one key.
WILDCARD = 0x01C2


class Terms(NamedTuple):
    """The keys of a list of words and phrases. Every array but the last two has a row per term."""

    keys: Array
    #: The number of words, or 0 for a term that no text can match, such as `:)` or `u.s.`.
    lengths: Array
    #: A key that also tells `make-up` from `make up`.
    spellings: Array
    #: The keys of the unfinished phrases that terms start with, and the term of each.
    prefixes: Array
    prefix_terms: Array


def read_terms(terms: Sequence[str], elisions: Sequence[str] = ()) -> Terms:
    """Work out the keys of some words and phrases."""
    words = find_words(terms, elisions)
    keys, spellings = np.zeros((2, len(terms)), np.uint64)
    lengths = np.diff(words.first)
    prefixes = np.zeros(len(words.keys), np.uint64)
    _chain_terms(words, keys, lengths, spellings, prefixes)
    owners = np.repeat(np.arange(len(terms)), np.diff(words.first))
    used = prefixes != 0
    return Terms(keys, lengths, spellings, prefixes[used], owners[used])


@kernel
def _chain_terms(
    words: Words, keys: Array, lengths: Array, spellings: Array, prefixes: Array
) -> None:
    """Fill in the arrays. A term with punctuation gets the length 0."""
    term = 0
    for unit in words.units[1:]:
        if kind_of(unit) == PUNCTUATION:
            lengths[term] = 0
        term += kind_of(unit) == END
    for term in range(len(keys)):
        start, end = words.first[term], words.first[term + 1]
        for word in range(start + 1, end):
            if words.joins[word] == BREAK:
                lengths[term] = 0
        if lengths[term]:
            key = words.keys[start]
            for word in range(start + 1, end):
                prefixes[word] = key
                key = chain_keys(key, words.keys[word])
            keys[term], spellings[term] = key, spelling_key(key, words.joins, start, end)


@inline
def spelling_key(key: Any, joins: Array, start: Any, end: Any) -> Any:
    """Add to the key of a phrase where it has hyphens."""
    for word in range(start + 1, end):
        key = chain_keys(key, np.uint64(1 + (joins[word] == HYPHENATED)))
    return key


def build_table(contents: Iterable[tuple[Array, Array | int]], capacity: int) -> Array:
    """A table of some keys, each with its entry or flags. A key keeps its first entry.

    It is less than half full with `capacity` keys. The emptier it is, the sooner a look-up of an
    absent key ends.
    """
    table = np.zeros((1 << (2 * capacity + 1).bit_length(), 2), np.uint64)
    for keys, values in contents:
        _put(table, np.array(keys, np.uint64), np.full(len(keys), values, np.int64))
    return table


def table_of(values: Mapping[str, int], spare: int = 1, elisions: Sequence[str] = ()) -> Array:
    """A table of these words, with room for `spare` times as many. With none, it has no rows."""
    if not values:
        return np.zeros((0, 2), np.uint64)
    keys = read_terms(list(values), elisions).keys
    return build_table([(keys, np.array(list(values.values())))], spare * len(values))


def phrase_sieve(keys: Array) -> Array:
    """A small table that rules out most pairs of words without a look-up in the large one."""
    sieve = np.zeros(1 << (64 - SIEVE_SHIFT), np.bool_)
    sieve[keys >> SIEVE_SHIFT] = True
    return sieve


@inline
def get(table: Array, key: Any) -> Any:
    """The value of a key, or 0."""
    return np.int64(table[_slot(table, key), 1])


@inline
def home(table: Array, key: Any) -> Any:
    """The first slot in which a key may be."""
    return np.int64(key >> np.uint64(36)) & (len(table) - 1)


@inline
def _slot(table: Array, key: Any) -> Any:
    mask, slot = np.uint64(len(table) - 1), np.uint64(home(table, key))
    while min(table[slot, 0], table[slot, 0] ^ key) != 0:  # Neither empty nor the key.
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _put(table: Array, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        slot = _slot(table, keys[i])
        known = np.int64(table[slot, 1])
        if not (known & ENTRY and values[i] & ENTRY):
            table[slot, 0], table[slot, 1] = keys[i], known | values[i]


class Wildcards(NamedTuple):
    """The terms of a lexicon in which a word ends in `*`."""

    #: Their rows in the lexicon.
    rows: Array
    terms: Terms

    @classmethod
    def among(cls, terms: Sequence[str], elisions: Sequence[str] = ()) -> "Wildcards":
        starred = {row: term for row, term in enumerate(terms) if "*" in term}
        if starred:
            import regex

            # Elsewhere a star is punctuation, as in `sh*t` and `f***`.
            star = regex.compile(r"(?<=\w)\*(?![^ -])")
            starred = {row: star.sub(chr(WILDCARD), term) for row, term in starred.items()}
        return cls(np.array(list(starred), np.int64), read_terms([*starred.values()], elisions))

    @property
    def matchable(self) -> Array:
        """The rows of the terms that hold no other punctuation."""
        return self.rows[self.terms.lengths > 0]

    def table(self, used: Array) -> Array:
        """The table of the terms whose rows are `used`. It has no rows if there are none."""
        used = used[self.rows] & (self.terms.lengths > 0)
        if not used.any():
            return table_of({})
        prefixes = self.terms.prefixes[used[self.terms.prefix_terms]]
        contents: Any = [(self.terms.keys[used], self.rows[used] + 1), (prefixes, GOES_ON)]
        # It is kept nearly empty, since there is a look-up for each letter of each word.
        return build_table(contents, 4 * (int(used.sum()) + len(prefixes)) + 1000)
