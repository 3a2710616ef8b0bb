"""Where words and matches lie in their texts, in characters.

The spaCy components pass only a few texts at a time, so the cost of a call from Python matters. In
their `TextScanner`, all the steps of the scan run within one compiled function.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import allocating_kernel
from scm_spacy.io.arrow import Strings, bytes_of, string_array
from scm_spacy.matching.characters import characters, fold_into
from scm_spacy.matching.descriptions import drop_descriptions
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.scan import Matches, add_wildcards, look_up, match_into, pair_negators
from scm_spacy.matching.words import Words, blank_links, elision_keys, split_into


def word_offsets(texts: Sequence[str] | Strings, words: Words) -> Array:
    """The start and the end of each of the `words` of some texts, in its own text."""
    bounds, data = bytes_of(string_array(texts) if isinstance(texts, Sequence) else texts)
    size = len(words.units) + len(data) + 64
    offsets = np.empty(size, np.int32)
    fold_into(data, bounds, *characters(), np.empty(size, np.uint32), offsets)
    # A word may end within one character, as the 1 of ½ does.
    ends = np.maximum(offsets[words.ends], offsets[words.ends - 1] + 1)
    return np.column_stack([offsets[words.starts], ends])


class TextScanner:
    """Finds the words and the matches of texts, by their character offsets."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        phrases, negation = matcher.options.phrases, min(matcher.options.negation, 1 << 31)
        language = elision_keys(matcher.elisions), matcher.two_part_negation
        rules = (matcher.values, matcher.poles, matcher.body_table, phrases, negation, *language)
        # Numba takes plain tuples about 3 microseconds sooner than named ones.
        self._layers = [(tuple(characters()), tuple(layer), rules) for layer in matcher.layers]

    def __call__(self, texts: Sequence[str]) -> list[tuple[bytes, list[str], bytes]]:
        """For each text, return its words, its matched terms and its matches.

        A word is two int32: its start and end. A match is float64 throughout: its start and end,
        its value on each dimension (NaN for none), and its pole on each, after any negation.
        """
        encoded, listed = list(map(str.encode, texts)), self.matcher.lexicon.terms
        data = np.frombuffer(b"".join(encoded), np.uint8)
        bounds = np.array([0, *accumulate(map(len, encoded))], np.int32)
        found: list[tuple[bytes, list[str], bytes]] = []
        for arguments in self._layers:
            firsts, spans, entries, rows = _scan(data, bounds, *arguments)
            terms = [listed[entry] for entry in entries.tolist()]
            words, matches, size = spans.tobytes(), rows.tobytes(), rows.shape[1] * 8
            new = [
                (words[8 * word : 8 * stop], terms[start:end], matches[size * start : size * end])
                for (word, start), (stop, end) in pairwise(firsts.T.tolist())
            ]
            if found:  # Every layer has the same words, and adds its own terms and matches.
                new = [(a[0], a[1] + b[1], a[2] + b[2]) for a, b in zip(found, new, strict=True)]
            found = new
        return found


@allocating_kernel
def _scan(data: Array, bounds: Array, tables: Any, layer: Any, rules: Any) -> tuple[Array, ...]:
    """Return each text's first word and first match, the words, the entries and the matches."""
    units_of, expansions, names, codes, numeric = tables
    dimensions, table, sieve, wildcards = layer
    values, poles, body_table, phrases, negation, elisions, two_parts = rules
    size, used = len(data) + len(bounds) + 64, 0
    while not used:
        units, offsets = np.empty(size, np.uint32), np.empty(size, np.int32)
        used = fold_into(data, bounds, units_of, expansions, names, codes, numeric, units, offsets)
        size *= 2
    units = units[:used]
    blank_links(units)

    firsts = np.empty((2, len(bounds)), np.int32)
    keys, stems = np.empty(used, np.uint64), np.empty(used, np.uint64)
    joins = np.empty(used, np.uint8)
    starts, ends = np.empty(used, np.int32), np.empty(used, np.int32)
    n = split_into(units, elisions, firsts[0], keys, stems, joins, starts, ends)
    words = Words(firsts[0], keys[:n], stems[:n], joins[:n], starts[:n], ends[:n], units)
    spans = np.empty((n, 2), np.int32)
    for i in range(n):
        spans[i, 0] = offsets[starts[i]]
        # A word runs up to the next unit, so it takes in what folding dropped, such as a skin tone.
        spans[i, 1] = max(offsets[ends[i]], offsets[ends[i] - 1] + 1)

    left_out = np.zeros(n, np.bool_)
    listed, wildcard_phrases = np.empty(n, np.int64), np.empty(n if len(wildcards) else 0, np.int64)
    look_up(table, sieve, words.keys, words.stems, listed)
    if len(wildcards):
        stack = np.empty((min(len(wildcards), used + n), 2), np.uint64)
        add_wildcards(words, table, wildcards, phrases, left_out, stack, listed, wildcard_phrases)
    if two_parts:
        pair_negators(words, table, listed)
    entries, negated, scratch = np.empty(n, np.int32), np.empty(n, np.bool_), np.empty(n, np.int32)
    found = Matches(firsts[1], entries, negated, np.empty(n, np.int32), np.empty(n, np.int32))
    count = match_into(words, table, listed, wildcard_phrases, left_out, negation, scratch, found)
    if len(body_table):
        count = drop_descriptions(body_table, words, found, scratch)

    width = values.shape[1]
    rows = np.full((count, 2 + 2 * width), np.nan)
    for i in range(count):
        rows[i, 0], rows[i, 1] = spans[found.starts[i], 0], spans[found.ends[i] - 1, 1]
        sign = -1 if negated[i] else 1
        for d in dimensions:
            rows[i, 2 + d] = 0.0 + sign * values[entries[i], d]  # Adding 0 turns −0 into 0.
            rows[i, 2 + width + d] = sign * poles[entries[i], d]
    return firsts, spans, entries[:count], rows
