"""Last step of the scan: find a lexicon's terms among the words, and count them.

The scan goes from left to right, and takes the longest term at each place, so matches never
overlap. A word that is not listed falls back to its form without `'s`, and then to its lemma. In
the same pass, each match is marked as negated or not, by the rules of `negation.py`.
"""

from typing import Any, NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, inline, kernel, prefetch, wide
from scm_spacy.matching import characters as chars
from scm_spacy.matching import terms as t
from scm_spacy.matching.words import BREAK, HYPHENATED, SEED, Words, chain_keys, extend_key

_NO_MATCH = -2
# How many words before its turn a word's slot is asked for.
_AHEAD = 16
# The cues that count anywhere, and those that count within a scope.
_CUES = t.NEGATOR | t.PSEUDO
_CUES_IN_SCOPE = _CUES | t.RAISES | t.IDIOM
# A negator with both flags is a negative subject, as `no nurse` is.
_SUBJECT = t.OVER_CLAUSE | t.CONCORD
_NEEDS_RULES = t.NEGATOR | t.CUE_GOES_ON | t.NEGATED
# How many words ahead to look for the `or` of a list, and for `enough`.
_LONGEST_LIST, _LONGEST_CLAUSE = 8, 14
# How far `ne` may stand before `pas`: `ne le leur a donc pas`.
_LONGEST_VERB = 5
_COMMA, _QUOTES = ord(","), tuple(map(ord, "\"'“„«*_"))


class Layer(NamedTuple):
    """The dimensions that rate the same terms, and the table of those terms.

    Each layer is matched on its own. Otherwise a phrase rated only for competence would hide
    the warmth of its words, and adding a lexicon would change the scores from another.
    """

    dimensions: Array
    table: Array
    #: See `terms.phrase_sieve`.
    sieve: Array
    #: The table of its terms with a wildcard, with no rows if there are none.
    wildcards: Array


class Matches(NamedTuple):
    """The matches in a batch of texts. Text `t` has the matches `first[t]` to `first[t + 1]`."""

    first: Array
    #: The row of each match's term in the lexicon.
    entries: Array
    negated: Array
    #: Each match's range of words.
    starts: Array
    ends: Array

    def truncated(self, count: int) -> "Matches":
        """Cut the arrays that a kernel has filled to the number of matches that it found."""
        return Matches(self.first, *(array[:count] for array in self[1:]))


def find_matches(
    words: Words, layer: Layer, left_out: Array, phrases: bool, negation: int, two_parts: bool
) -> Matches:
    """Match from left to right, longest first. No match takes in a word that is `left_out`."""
    size, table, wildcards = len(words.keys), layer.table, layer.wildcards
    values, wildcard_phrases = empty(size, "i8"), empty(size if len(wildcards) else 0, "i8")
    look_up(table, layer.sieve, words.keys, words.stems, values)
    if len(wildcards):
        stack = np.empty_like(wildcards)
        add_wildcards(words, table, wildcards, phrases, left_out, stack, values, wildcard_phrases)
    if two_parts:
        pair_negators(words, table, values)
    arrays = (empty(size, dtype) for dtype in ("i4", "?", "i4", "i4"))
    found = Matches(np.empty_like(words.first), *arrays)
    negators = empty(size, "i4") if negation else None
    count = match_into(words, table, values, wildcard_phrases, left_out, negation, negators, found)
    return found.truncated(count)


@kernel
def look_up(table: Array, sieve: Array, keys: Array, stems: Array, values: Array) -> None:
    """Fill in each word's value, and clear GOES_ON where the sieve rules out the next word."""
    # This is a loop of its own, so that the processor overlaps the waits for memory.
    for i in range(len(keys)):
        prefetch(table, 2 * t.home(table, keys[at(min(i + _AHEAD, len(keys) - 1))]))
        values[at(i)] = t.get(table, keys[at(i)])
    for i in range(len(keys) - 1):
        word, after = at(i), at(i + 1)
        possible = sieve[chain_keys(keys[word], keys[after]) >> np.uint64(t.SIEVE_SHIFT)]
        values[word] &= ~t.GOES_ON | t.GOES_ON * (possible | (stems[after] != keys[after]))


@kernel
def add_wildcards(
    words: Words,
    table: Array,
    wildcards: Array,
    phrases: bool,
    left_out: Array,
    stack: Array,
    values: Array,
    wildcard_phrases: Array,
) -> None:
    """Add to each word's `values` the wildcard terms that start there.

    A word takes the entry of its longest stem, unless it is listed as it is written. The longest
    phrase goes in `wildcard_phrases`, as its end in the high bits and its entry in the low ones.
    `stack` needs a row for each row of `wildcards`, or else for each unit and each word.
    """
    for word in range(len(words.keys)):
        if left_out[word]:
            continue
        single, phrase, longest = 0, 0, word + 1
        # Depth first, with the longest stem on top, so that the first of each length is the best.
        size = _push(wildcards, words, word, np.uint64(0), stack, 0)
        while size:
            size -= 1
            key, end = stack[size, 0], wide(stack[size, 1])
            found = t.get(wildcards, key)
            if found & t.ENTRY and end > longest:
                phrase, longest = found & t.ENTRY, end
            elif end == word + 1 and not single:
                single = found & t.ENTRY
            if found & t.GOES_ON and end < len(words.keys) and not left_out[end]:
                join = words.joins[end]
                if join == HYPHENATED or (phrases and join != BREAK):
                    size = _push(wildcards, words, end, key, stack, size)
        if single and not (_is_listed(values[word]) or _is_listed(t.get(table, words.stems[word]))):
            values[word] = values[word] & ~(t.ENTRY | t.BY_LEMMA) | single
        if phrase:
            values[word] |= t.WILDCARD_PHRASE
            wildcard_phrases[word] = longest << 32 | phrase


@inline
def _is_listed(value: Any) -> Any:
    """Whether a word is listed as it is written, as a term or as a stop word."""
    return value & t.STOP_WORD != 0 or (value & t.ENTRY != 0 and value & t.BY_LEMMA == 0)


@inline
def _push(wildcards: Array, words: Words, word: Any, before: Any, stack: Array, size: Any) -> Any:
    """Push each listed way to go on from the phrase `before`: the word's stems, then the word."""
    stem, units = SEED, words.units
    for i in range(words.starts[word], words.ends[word] + 1):
        key = words.keys[word]
        if i < words.ends[word]:
            stem = extend_key(stem, chars.code_of(units[i]))
            if units[i + 1] >> chars.RANK_SHIFT:  # An accent follows: `cafe*` is not `café`.
                continue
            key = extend_key(stem, t.WILDCARD)
        key = chain_keys(before, key) if before else key
        if t.get(wildcards, key):
            stack[size, 0], stack[size, 1] = key, word + 1
            size += 1
    return size


@kernel
def pair_negators(words: Words, table: Array, values: Array) -> None:
    """Mark as NEGATED the verb before a negator that follows its verb, as `pas` does.

    The verb is all the words back to `ne`. With no `ne`, it is the word before, if that is a form
    of a verb or follows a subject. A negator such as `plus` is one only after `ne`.
    """
    joins, barriers = words.joins, t.POSTVERBAL | t.NEGATOR | t.ENDS_SCOPE
    for text in range(len(words.first) - 1):
        first, stop = wide(words.first[text]), wide(words.first[text + 1])
        for word in range(first + 1, stop):
            if not values[word] & t.POSTVERBAL or joins[word] == BREAK:
                continue
            cue, _ = _longest_cue(words, table, values[word], _CUES, word, stop)
            if cue & t.PSEUDO:
                continue
            start = word - 1
            while start > max(first, word - _LONGEST_VERB) and joins[start] != BREAK:
                starts_clause = values[start] & t.STARTS_CLAUSE and joins[start] != HYPHENATED
                if values[start] & (t.PREVERBAL | barriers) or starts_clause:
                    break
                start -= 1
            if values[start] & t.PREVERBAL:
                values[word] |= t.NEGATOR | t.LOCAL | t.CONCORD
                for between in range(start + 1, word):
                    values[between] |= t.NEGATED
            elif values[word] & t.NEGATOR:
                follows = word - 1 > first and joins[word - 1] != BREAK
                if values[word - 1] & t.VERB or (follows and values[word - 2] & t.SUBJECT):
                    values[word - 1] |= t.NEGATED


@kernel
def match_into(
    words: Words,
    table: Array,
    values: Array,
    wildcard_phrases: Array,
    left_out: Array,
    negation: int,
    negators: Array | None,
    matches: Matches,
) -> int:
    """Fill the arrays of `matches`, and return the number of matches.

    `values` holds what `look_up` found for each word, and `negators` is scratch space. A match
    is negated if it lies in the scope of an odd number of negators. With None for `negators`,
    Numba leaves out the rules of negation, which are most of what it would compile.
    """
    joins = words.joins
    first, entries, negated, starts, ends = matches
    # `negators[oldest:newest]` are the last words of the negators whose scopes are open. So
    # `oldest = newest` closes every scope.
    oldest = newest = 0
    # The newest negator's flags, the word before which its scope ends at the latest, and whether
    # it has done its work, so that another negator would not cancel it.
    scope_flags, limit, spent = 0, 0, False
    # The match of a cue such as `lack`, which gives way to the first match in its scope.
    provisional = _NO_MATCH
    n = first[0] = 0
    for text in range(len(first) - 1):
        word, stop = wide(words.first[text]), words.first[text + 1]
        while word < stop:
            value = values[at(word)]
            entry, end = _longest_term(words, table, wildcard_phrases, left_out, value, word, stop)
            entry *= entry != t.UNSCORED

            # Find whether it is negated, and `after`, the word at which the scan goes on.
            is_negated, after = False, end
            if negators is not None and negation and (oldest < newest or value & _NEEDS_RULES):
                # First close the scopes that do not reach this word.
                if word >= limit:
                    oldest = newest
                if oldest < newest and joins[word] == BREAK:
                    if spent and _in_list(words, values, word, stop):
                        for i in range(oldest, newest):
                            negators[i] = word - 1
                    elif not (scope_flags & t.LOCAL and _after_opening_quote(words, word)):
                        oldest = newest
                while oldest < newest and word - negators[oldest] > negation:
                    oldest += 1
                wanted = _CUES_IN_SCOPE if oldest < newest else _CUES
                cue, after = _longest_cue(words, table, value, wanted, word, stop)
                if cue & t.LOCAL and (spent or cue & t.CONCORD):
                    oldest = newest
                if after < end:  # A longer listed phrase counts as it is rated.
                    cue, after = 0, end
                if not cue and _ends_scope(value, scope_flags):
                    oldest = newest
                if not cue and oldest < newest and scope_flags & (t.SUPERLATIVE | t.CONCORD):  # noqa: SIM102
                    if _praises(words, table, values, scope_flags, word, stop):
                        oldest, n, provisional = newest, n - (provisional == n - 1), _NO_MATCH
                if cue & t.TRAILING == t.TRAILING and oldest == newest:
                    subject = _subject(joins, values, matches, first[text], n, word, after, stop)
                    if subject >= 0:
                        negated[subject], cue, entry = True, 0, 0
                inside, is_negated = oldest < newest, (newest - oldest) % 2 == 1
                # A phrase that takes in the negator after it is scored whole.
                is_negated |= value & values[end - 1] & t.NEGATED != 0
                # A cue is not scored, unless it has a meaning of its own.
                if cue and not (cue & (t.CONTENT | t.RAISES) or (cue & t.IDIOM and end == after)):
                    entry = 0
                if inside and (entry or cue & t.IDIOM) and provisional == n - 1:
                    n, provisional = n - 1, _NO_MATCH

                # Then see what the word does to those that follow.
                if cue & (t.NEGATOR | t.RAISES):
                    if not inside:
                        scope_flags, provisional = 0, _NO_MATCH
                    if cue & (t.LOCAL | t.RAISES):
                        # The reach starts afresh. Pairs have cancelled, so two stand for all.
                        oldest = max(oldest, newest - 2 + is_negated)
                        for i in range(oldest, newest):
                            negators[i] = after - 1
                    if cue & t.NEGATOR:
                        negators[newest], newest = after - 1, newest + 1
                    scope_flags = scope_flags | t.OVER_CLAUSE if cue & t.RAISES else cue
                    limit, spent = stop, False
                    if cue & t.LOCAL and after < stop and joins[after] == HYPHENATED:
                        # The scope stays within the compound: `never-ending kindness`.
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

            # This is written for every word and kept only for a match, which avoids a branch.
            entries[at(n)], negated[at(n)] = entry - 1, is_negated
            starts[at(n)], ends[at(n)] = word, end
            n += entry != 0
            word = after
        first[text + 1] = n
    return n


@inline
def _longest_term(
    words: Words, table: Array, wildcards: Array, left_out: Array, value: Any, word: Any, stop: Any
) -> tuple[Any, Any]:
    """The entry and the end of the longest term at `word`. The entry is 0 for none."""
    keys, stems, joins = words.keys, words.stems, words.joins
    entry, end = value & t.ENTRY, word + 1
    possessive = stems[at(word)] != keys[at(word)]
    if possessive and (value & t.BY_LEMMA or not entry) and not value & t.STOP_WORD:
        entry = t.get(table, stems[at(word)]) & t.ENTRY or entry
    if left_out[at(word)]:
        entry = 0
    elif value & (t.GOES_ON | t.WILDCARD_PHRASE):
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
                found = t.get(table, t.spelling_key(listed, joins, word, last)) or found
            if found & t.ENTRY:
                entry, end = found & t.ENTRY, last
            if not goes_on:
                break
        if value & t.WILDCARD_PHRASE and wildcards[word] >> 32 > end:
            entry, end = wildcards[word] & t.ENTRY, wildcards[word] >> 32
    return entry, end


@inline
def _longest_cue(
    words: Words, table: Array, value: Any, wanted: Any, word: Any, stop: Any
) -> tuple[Any, Any]:
    """The flags and the end of the longest `wanted` cue at `word`. The flags are 0 for none."""
    cue, end = value if value & wanted else 0, word + 1
    key, last = words.keys[word], word + 1
    while value & t.CUE_GOES_ON and last < stop and words.joins[last] != BREAK:
        key, last = chain_keys(key, words.keys[last]), last + 1
        value = t.get(table, key)
        if value & wanted:
            cue, end = value, last
    return cue, end


@inline
def _ends_scope(value: Any, scope_flags: Any) -> Any:
    """Whether a word with the flags `value` ends the scope of a negator with `scope_flags`."""
    ending = t.ENDS_SCOPE if scope_flags & t.OVER_CLAUSE else t.ENDS_SCOPE | t.STARTS_CLAUSE
    ending |= t.DEGREE if scope_flags & t.EXPERIENCE else 0
    return value & ending != 0


@inline
def _praises(
    words: Words, table: Array, values: Array, scope_flags: Any, word: Any, stop: Any
) -> bool:
    """Whether a comparison at `word` makes the negation an emphasis: `nobody is more honest`."""
    wanted = t.COMPARATIVE | t.PRAISE
    cue, end = _longest_cue(words, table, values[word] | t.CUE_GOES_ON, wanted, word, stop)
    fits = scope_flags & t.SUPERLATIVE or (end > word + 1 and scope_flags & _SUBJECT == _SUBJECT)
    found = cue != 0 and fits != 0
    if found and not cue & t.COMPARATIVE:
        found = _enough_follows(words.joins, values, end - 1, stop)
    if found:  # The `plus` of `personne n'est plus honnête que lui` is no negator.
        values[end - 1] &= ~t.NEGATOR
    return bool(found)


@inline
def _subject(
    joins: Array, values: Array, found: Matches, low: Any, n: Any, word: Any, after: Any, stop: Any
) -> Any:
    """Of the matches `low` to `n`, the X of a clause `X is (sorely) lacking`, or else −1."""
    subject = -1
    ends_clause = after == stop or joins[after] == BREAK
    if n > low and (ends_clause or values[after] & (t.ENDS_SCOPE | t.CONJUNCTION)):
        for match in range(max(low, n - 2), n):
            verb = wide(found.ends[match])
            if 0 < word - verb <= 2 and values[verb] & t.STARTS_CLAUSE:  # noqa: SIM102
                if BREAK not in (joins[verb], joins[verb + 1], joins[word]):
                    subject = match
    return subject


@inline
def _in_list(words: Words, values: Array, word: Any, stop: Any) -> bool:
    """Whether single words between commas lead from `word` to a disjunction."""
    found = False
    for item in range(word, min(stop, word + _LONGEST_LIST)):
        comma = _after_comma(words, item)
        found = values[item] & t.DISJUNCTION != 0 and (comma or words.joins[item] != BREAK)
        if found or not comma:
            break
    return bool(found)


@inline
def _after_comma(words: Words, word: Any) -> bool:
    """Whether only a comma and spaces come before a word."""
    plain = chars.code_of(words.units[words.ends[word - 1]]) == _COMMA
    for i in range(words.ends[word - 1] + 1, words.starts[word]):
        plain &= chars.kind_of(words.units[i]) == chars.SPACE
    return bool(plain)


@inline
def _after_opening_quote(words: Words, word: Any) -> bool:
    """Whether only a space and quotes or emphasis precede a word: `not "kind"`, `not *kind*`."""
    i, units = words.starts[word], words.units
    while chars.code_of(units[i - 1]) in _QUOTES:
        i -= 1
    return bool(i == words.ends[word - 1] + 1 and chars.kind_of(units[i - 1]) == chars.SPACE)


@inline
def _enough_follows(joins: Array, values: Array, word: Any, stop: Any) -> bool:
    """Whether `enough` follows in the same clause: `can't recommend Dr. Lee enough`."""
    found = False
    for later in range(word + 1, min(stop, word + _LONGEST_CLAUSE)):
        separated = joins[later] == BREAK and not values[later - 1] & t.TITLE
        found = not separated and values[later] & t.ENOUGH != 0
        if found or separated or values[later] & (t.NEGATOR | t.ENDS_SCOPE | t.STARTS_CLAUSE):
            break
    return bool(found)


@kernel
def count_matches(
    matches: Matches, dimensions: Array, values: Array, poles: Array, counts: Array, sums: Array
) -> None:
    """Fill in each text's matched, high and low `counts`, and its sum of `values`."""
    # It takes two dimensions at a time, since ending a short loop costs as much as its body.
    # With net = high − low and polar = high + low, it needs no branch on a match's pole.
    first, entries, negated = matches.first, matches.entries, matches.negated
    for pair in range(0, len(dimensions), 2):
        a, b = at(dimensions[pair]), at(dimensions[min(pair + 1, len(dimensions) - 1)])
        for text in range(len(first) - 1):
            start, end = wide(first[text]), wide(first[text + 1])
            net_a, net_b, polar_a, polar_b, total_a, total_b = 0, 0, 0, 0, 0.0, 0.0
            for match in range(start, end):
                coming = entries[at(min(match + _AHEAD, len(entries) - 1))]
                prefetch(values, coming * values.shape[1])
                entry, sign = at(entries[at(match)]), 1 - 2 * wide(negated[at(match)])
                net_a, polar_a = net_a + sign * poles[entry, a], polar_a + (poles[entry, a] & 1)
                net_b, polar_b = net_b + sign * poles[entry, b], polar_b + (poles[entry, b] & 1)
                total_a += sign * values[entry, a]
                total_b += sign * values[entry, b]
            totals = (a, net_a, polar_a, total_a), (b, net_b, polar_b, total_b)
            for d, net, polar, total in totals:
                counts[0, d, text], sums[d, text] = end - start, total
                counts[1, d, text], counts[2, d, text] = (polar + net) >> 1, (polar - net) >> 1
