"""Last step of the scan: find a lexicon's terms among the words, and count them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, inline, kernel, wide
from scm_spacy.matching import characters as u
from scm_spacy.matching import terms as t
from scm_spacy.matching.terms import add_wildcards, spelling_key
from scm_spacy.matching.words import BREAK, HYPHENATED, Words, chain_keys

_NONE = -2
_LONGEST_LIST, _LONGEST_CLAUSE = 8, 14
_COMMA, _QUOTES = ord(","), tuple(map(ord, "\"'“„«*_"))


@dataclass(frozen=True)
class Layer:
    """The dimensions that rate the same terms, and the table of those terms.

    Each layer is matched on its own. Otherwise a phrase rated only for competence would hide
    the warmth of its words, and adding a lexicon would change the scores from another.
    """

    dimensions: Array
    table: Array
    sieve: Array
    #: The table of its terms with a wildcard, with no rows if there are none.
    wildcards: Array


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
    words: Words, layer: Layer, left_out: Array, phrases: bool, negation: int
) -> Matches:
    """Match from left to right, longest first. No match takes in a word that is `left_out`."""
    first = np.empty_like(words.first)
    values, negators, *arrays = (
        empty(len(words.keys), dtype) for dtype in ("i8", "i4", "i4", "?", "i4", "i4")
    )
    look_up(layer.table, layer.sieve, words.keys, words.stems, values)
    text = (words.keys, words.stems, words.joins)
    letters = (words.units, words.starts, words.ends)
    wild_phrases = empty(len(words.keys) if len(layer.wildcards) else 0, "i8")
    if len(layer.wildcards):
        filled = (np.empty_like(layer.wildcards), values, wild_phrases)
        add_wildcards(layer.wildcards, phrases, layer.table, *letters, *text, left_out, *filled)
    looked_up = (values, wild_phrases, layer.table)
    count = match_into(
        words.first, *letters, *text, *looked_up, left_out, negation, negators, first, *arrays
    )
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
    units: Array,
    word_starts: Array,
    word_ends: Array,
    keys: Array,
    stems: Array,
    joins: Array,
    values: Array,
    wild_phrases: Array,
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
    oldest = newest = 0  # negators[oldest:newest] are the last words of those whose scope is open
    # The newest negator's flags, the word before which its scope ends at the latest, and whether
    # it has done its work, so that another negator would not cancel it.
    opened, limit, spent = 0, 0, False
    # The match of a cue such as `lack`, which gives way to the first match in its scope.
    provisional = _NONE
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
            elif value & (t.GOES_ON | t.WILD_PHRASE):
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
                if value & t.WILD_PHRASE and wild_phrases[word] >> 32 > end:
                    entry, end = wild_phrases[word] & t.ENTRY, wild_phrases[word] >> 32

            flip, after = False, end
            if negation and (oldest < newest or value & (t.NEGATOR | t.CUE_GOES_ON)):
                # First close the scopes that do not reach this word.
                if word >= limit:
                    oldest = newest
                if oldest < newest and joins[word] == BREAK:
                    gaps = (units, word_starts, word_ends)
                    if spent and _in_list(gaps, joins, values, word, stop):
                        for i in range(oldest, newest):
                            negators[i] = word - 1
                    elif not (opened & t.LOCAL and _after_opening_quote(gaps, word)):
                        oldest = newest
                while oldest < newest and word - negators[oldest] > negation:
                    oldest += 1
                wanted = t.NEGATOR | t.PSEUDO | (t.RAISES | t.IDIOM) * (oldest < newest)
                cue, after = _longest_cue(table, keys, joins, value, wanted, word, stop)
                if after < end:  # A longer listed phrase counts as it is rated.
                    cue, after = 0, end
                if not cue and _ends_scope(value, opened):
                    oldest = newest
                if not cue and value & t.PRAISE and opened & t.SUPERLATIVE:  # noqa: SIM102
                    if _enough_follows(joins, values, word, stop):
                        oldest = newest
                if cue & t.LOCAL and (spent or cue & t.CONCORD):
                    oldest = newest
                inside, flip = oldest < newest, (newest - oldest) % 2 == 1
                if cue and not cue & (t.CONTENT | t.RAISES | t.IDIOM * (end == after)):
                    entry = 0
                if inside and (entry or cue & t.IDIOM) and provisional == n - 1:
                    n, provisional = n - 1, _NONE

                # Then see what the word does to those that follow.
                if cue & (t.NEGATOR | t.RAISES):
                    if not inside:
                        opened, provisional = 0, _NONE
                    if cue & (t.LOCAL | t.RAISES):
                        # The reach starts afresh. Pairs have cancelled, so two stand for all.
                        oldest = max(oldest, newest - 2 + flip)
                        for i in range(oldest, newest):
                            negators[i] = after - 1
                    if cue & t.NEGATOR:
                        negators[newest], newest = after - 1, newest + 1
                    opened = opened | t.OVER_CLAUSE if cue & t.RAISES else cue
                    limit, spent = stop, False
                    if cue & t.LOCAL and after < stop and joins[after] == HYPHENATED:
                        limit = after
                        while limit < min(stop, after + negation) and joins[limit] == HYPHENATED:
                            limit += 1
                    if entry:
                        provisional = n
                elif cue & t.IDIOM:
                    oldest = newest
                elif inside and not cue:
                    spent |= entry != 0 or value & t.CONJUNCTION != 0
                    if value & t.CONJUNCTION:
                        limit = min(limit, end + 1)
                    if value & t.LAST_IN_SCOPE:
                        oldest = newest
                    for inner in range(word + 1, end):
                        if values[inner] & t.ENDS_SCOPE:
                            oldest = newest
            # Written for every word and kept only for a match, which avoids a branch.
            entries[at(n)], negated[at(n)], starts[at(n)], ends[at(n)] = entry - 1, flip, word, end
            n += entry != 0
            word = after
        first[text + 1] = n
    return n


@inline
def _longest_cue(
    table: Array, keys: Array, joins: Array, value: Any, wanted: Any, word: Any, stop: Any
) -> tuple[Any, Any]:
    """The flags and the end of the longest `wanted` cue at `word`. The flags are 0 for none."""
    cue, end = value if value & wanted else 0, word + 1
    key, last = keys[word], word + 1
    while value & t.CUE_GOES_ON and last < stop and joins[last] != BREAK:
        key, last = chain_keys(key, keys[last]), last + 1
        value = t.get(table, key)
        if value & wanted:
            cue, end = value, last
    return cue, end


@inline
def _in_list(gaps: Any, joins: Array, values: Array, word: Any, stop: Any) -> bool:
    """Whether single words between commas lead from `word` to a disjunction."""
    found = False
    for item in range(word, min(stop, word + _LONGEST_LIST)):
        comma = _after_comma(gaps, item)
        found = values[item] & t.DISJUNCTION != 0 and (comma or joins[item] != BREAK)
        if found or not comma:
            break
    return bool(found)


@inline
def _enough_follows(joins: Array, values: Array, word: Any, stop: Any) -> bool:
    found = False
    for later in range(word + 1, min(stop, word + _LONGEST_CLAUSE)):
        parted = joins[later] == BREAK and not values[later - 1] & t.TITLE
        found = not parted and values[later] & t.ENOUGH != 0
        if found or parted or values[later] & (t.NEGATOR | t.ENDS_SCOPE | t.STARTS_CLAUSE):
            break
    return bool(found)


@inline
def _after_comma(gaps: Any, word: Any) -> bool:
    units, starts, ends = gaps
    plain = u.code_of(units[ends[word - 1]]) == _COMMA
    for i in range(ends[word - 1] + 1, starts[word]):
        plain &= u.kind_of(units[i]) == u.SPACE
    return bool(plain)


@inline
def _after_opening_quote(gaps: Any, word: Any) -> bool:
    """Or after marks of emphasis: `not "kind"`, `not *kind*`."""
    units, starts, ends = gaps
    i = starts[word]
    while u.code_of(units[i - 1]) in _QUOTES:
        i -= 1
    return bool(i == ends[word - 1] + 1 and u.kind_of(units[i - 1]) == u.SPACE)


@inline
def _ends_scope(value: Any, opened: Any) -> Any:
    """Whether a word with these flags ends the scope of a negator with the flags `opened`."""
    ending = t.ENDS_SCOPE if opened & t.OVER_CLAUSE else t.ENDS_SCOPE | t.STARTS_CLAUSE
    ending |= t.DEGREE if opened & t.EXPERIENCE else 0
    return value & (ending | t.COMPARATIVE if opened & t.SUPERLATIVE else ending) != 0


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
