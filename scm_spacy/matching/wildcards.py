"""Terms with a wildcard, such as `kind*` and `look* down on`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel, wide
from scm_spacy.matching import table as t
from scm_spacy.matching import units as u
from scm_spacy.matching.terms import Terms, read_terms
from scm_spacy.matching.words import BREAK, HYPHENATED

# A rare letter stands in for `*`, so that a stem and its wildcard are one word with one key.
_STAR = 0x01C2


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
            starred = {row: star.sub(chr(_STAR), term) for row, term in starred.items()}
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
        table = t.new_table(4 * (int(used.sum()) + len(prefixes)) + 1000)
        t.put(table, self.terms.keys[used], self.rows[used] + 1)
        t.put(table, prefixes, t.GOES_ON)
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
            found = t.get(wildcards, key)
            if found & t.ENTRY and end > longest:
                phrase, longest = found & t.ENTRY, end
            elif end == word + 1 and not single:
                single = found & t.ENTRY
            if found & t.GOES_ON and end < len(keys) and not left_out[end]:
                join = joins[end]
                if join == HYPHENATED or (phrases and join != BREAK):
                    size = _push(wildcards, units, starts, ends, keys, end, key, stack, size)
        if single and not (_is_listed(values[word]) or _is_listed(t.get(table, stems[word]))):
            values[word] = values[word] & ~(t.ENTRY | t.BY_LEMMA) | single
        if phrase:
            values[word] |= t.WILD_PHRASE
            wild_phrases[word] = longest << 32 | phrase


@inline
def _is_listed(value: Any) -> Any:
    """As a term or as a stop word."""
    return value & t.STOPPED != 0 or (value & t.ENTRY != 0 and value & t.BY_LEMMA == 0)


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
    stem = u.SEED
    for i in range(starts[word], ends[word] + 1):
        key = keys[word]
        if i < ends[word]:
            stem = u.extend_key(stem, u.code_of(units[i]))
            if units[i + 1] >> u.RANK_SHIFT:  # An accent follows: `cafe*` is not `café`.
                continue
            key = u.extend_key(stem, _STAR)
        key = u.chain_keys(before, key) if before else key
        if t.get(wildcards, key):
            stack[size, 0], stack[size, 1] = key, word + 1
            size += 1
    return size
