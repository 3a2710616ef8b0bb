"""Last step of the scan: find a lexicon's terms among the words, and count them."""

from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, kernel, wide
from scm_spacy.matching import table as t
from scm_spacy.matching.terms import spelling_key
from scm_spacy.matching.units import chain_keys
from scm_spacy.matching.words import BREAK, Words


@dataclass(frozen=True)
class Matches:
    """The matches in a batch of texts. Text `t` has the matches `first[t]` to `first[t + 1]`."""

    first: Array
    #: The row of each match's term in the lexicon.
    entries: Array
    negated: Array
    #: Each match's range of words.
    starts: Array
    ends: Array


def find_matches(
    words: Words, table: Array, sieve: Array, left_out: Array, negation: int
) -> Matches:
    """Match from left to right, longest first. No match takes in a word that is `left_out`."""
    first = np.empty_like(words.first)
    values, negators, *arrays = (
        empty(len(words.keys), dtype) for dtype in ("i8", "i4", "i4", "?", "i4", "i4")
    )
    look_up(table, sieve, words.keys, words.stems, values)
    text = (words.first, words.keys, words.stems, words.joins)
    count = match_into(*text, values, table, left_out, negation, negators, first, *arrays)
    return Matches(first, *(array[:count] for array in arrays))


@kernel
def look_up(table: Array, sieve: Array, keys: Array, stems: Array, values: Array) -> None:
    # A loop of its own, so that the processor overlaps the waits for memory.
    for i in range(len(keys)):
        values[i] = t.get(table, keys[i])
    for i in range(1, len(keys)):
        possible = sieve[chain_keys(keys[i - 1], keys[i]) >> np.uint64(t.SIEVE_SHIFT)]
        values[i - 1] &= ~t.GOES_ON | t.GOES_ON * (possible | (stems[i] != keys[i]))


@kernel
def match_into(
    first_word: Array,
    keys: Array,
    stems: Array,
    joins: Array,
    values: Array,
    table: Array,
    left_out: Array,
    negation: int,
    negators: Array,
    first: Array,
    entries: Array,
    negated: Array,
    starts: Array,
    ends: Array,
) -> int:
    oldest = newest = 0  # negators[oldest:newest] are those whose scope is open
    n = first[0] = 0
    for text in range(len(first) - 1):
        word, stop = wide(first_word[text]), first_word[text + 1]
        while word < stop:
            value, end = values[at(word)], word + 1
            entry = value & t.ENTRY
            possessive = stems[at(word)] != keys[at(word)]
            if possessive and (value & t.BY_LEMMA or not entry) and not value & t.STOPPED:
                entry = t.get(table, stems[at(word)]) & t.ENTRY or entry
            if left_out[at(word)]:
                entry = 0
            elif value & t.GOES_ON:
                key, last = keys[at(word)], word + 1
                while last < stop and joins[at(last)] != BREAK and not left_out[at(last)]:
                    whole = chain_keys(key, keys[at(last)])
                    found = t.get(table, whole)
                    goes_on, listed = found & t.GOES_ON, whole
                    unlisted = not found & (t.ENTRY | t.HAS_SPELLINGS)
                    if unlisted and stems[at(last)] != keys[at(last)]:
                        listed = chain_keys(key, stems[at(last)])
                        found = t.get(table, listed)
                    key, last = whole, last + 1
                    if found & t.HAS_SPELLINGS:
                        found = t.get(table, spelling_key(listed, joins, word, last)) or found
                    if found & t.ENTRY:
                        entry, end = found & t.ENTRY, last
                    if not goes_on:
                        break

            flip = False
            if negation:
                if joins[word] == BREAK or value & t.ENDS_SCOPE:
                    oldest = newest
                while oldest < newest and word - negators[oldest] > negation:
                    oldest += 1
                flip = (newest - oldest) % 2 == 1
                if value & t.NEGATOR and end == word + 1:
                    negators[newest] = word
                    newest, entry = newest + 1, 0
                for inner in range(word + 1, end):
                    if values[inner] & t.ENDS_SCOPE:
                        oldest = newest
            # Written for every word and kept only for a match, which avoids a branch.
            entries[at(n)], negated[at(n)], starts[at(n)], ends[at(n)] = entry - 1, flip, word, end
            n += entry != 0
            word = end
        first[text + 1] = n
    return n


@kernel
def add_matches(
    first: Array,
    entries: Array,
    negated: Array,
    dimensions: Array,
    values: Array,
    poles: Array,
    counts: Array,
    totals: Array,
) -> None:
    """Fill in each text's matched, high and low `counts`, and its sum of `values`."""
    # Two dimensions at a time: the end of each short loop costs as much as its body.
    for pair in range(0, len(dimensions), 2):
        a, b = at(dimensions[pair]), at(dimensions[min(pair + 1, len(dimensions) - 1)])
        for text in range(len(first) - 1):
            start, end = wide(first[text]), wide(first[text + 1])
            net_a, net_b, polar_a, polar_b, total_a, total_b = 0, 0, 0, 0, 0.0, 0.0
            for match in range(start, end):
                entry, sign = at(entries[at(match)]), 1 - 2 * wide(negated[at(match)])
                net_a, polar_a = net_a + sign * poles[entry, a], polar_a + (poles[entry, a] & 1)
                net_b, polar_b = net_b + sign * poles[entry, b], polar_b + (poles[entry, b] & 1)
                total_a += sign * values[entry, a]
                total_b += sign * values[entry, b]
            for d, net, polar, total in (
                (a, net_a, polar_a, total_a),
                (b, net_b, polar_b, total_b),
            ):
                counts[0, d, text], totals[d, text] = end - start, total
                counts[1, d, text], counts[2, d, text] = (polar + net) >> 1, (polar - net) >> 1
