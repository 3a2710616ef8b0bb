"""The scan's steps joined into one call that gives character offsets, for a few texts at a time."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import allocating_kernel
from scm_spacy.matching.characters import characters, fold_into
from scm_spacy.matching.descriptions import drop_descriptions
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.scan import look_up, match_into
from scm_spacy.matching.terms import add_wildcards
from scm_spacy.matching.words import blank_links, split_into


class TextScanner:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        options = matcher.options
        rated = (matcher.values, matcher.poles, options.phrases, min(options.negation, 1 << 31))
        self._layers = [
            (*characters(), layer.table, layer.sieve, layer.wildcards, layer.dimensions, *rated)
            for layer in matcher.layers
        ]

    def __call__(self, texts: Sequence[str]) -> list[tuple[bytes, list[str], bytes]]:
        """For each text, return its words, its matched terms and its matches.

        A word is two int32: its start and end. A match is float64 throughout: its start and end,
        its value on each dimension (NaN for none), and its pole on each, after any negation.
        """
        encoded, names = list(map(str.encode, texts)), self.matcher.lexicon.terms
        data = np.frombuffer(b"".join(encoded), np.uint8)
        bounds = np.array([0, *accumulate(map(len, encoded))], np.int32)
        found: list[tuple[bytes, list[str], bytes]] = []
        for layer in self._layers:
            firsts, words, entries, rows = _scan(data, bounds, *layer, self.matcher.body_table)
            terms = [names[entry] for entry in entries.tolist()]
            spans, matches, size = words.tobytes(), rows.tobytes(), rows.shape[1] * 8
            ours = [
                (
                    spans[8 * word : 8 * next_word],
                    terms[start:end],
                    matches[size * start : size * end],
                )
                for (word, start), (next_word, end) in pairwise(firsts.T.tolist())
            ]
            if found:
                ours = [(a[0], a[1] + b[1], a[2] + b[2]) for a, b in zip(found, ours, strict=True)]
            found = ours
        return found


@allocating_kernel
def _scan(
    data: Array,
    bounds: Array,
    characters: Array,
    expansions: Array,
    entity_names: Array,
    entity_codes: Array,
    numeric_entities: Array,
    table: Array,
    sieve: Array,
    wildcards: Array,
    dimensions: Array,
    values: Array,
    poles: Array,
    phrases: bool,
    negation: int,
    body_table: Array,
) -> tuple[Array, Array, Array, Array]:
    size, used = len(data) + len(bounds) + 64, 0
    while not used:
        units, offsets = np.empty(size, np.uint32), np.empty(size, np.int32)
        used = fold_into(
            data,
            bounds,
            characters,
            expansions,
            entity_names,
            entity_codes,
            numeric_entities,
            units,
            offsets,
        )
        size *= 2
    units = units[:used]
    blank_links(units)

    firsts = np.empty((2, len(bounds)), np.int32)
    first_word, first_match = firsts[0], firsts[1]
    keys, stems, joins = (
        np.empty(used, np.uint64),
        np.empty(used, np.uint64),
        np.empty(used, np.uint8),
    )
    starts, ends = np.empty(used, np.int32), np.empty(used, np.int32)
    n = split_into(units, first_word, keys, stems, joins, starts, ends)
    words = np.empty((n, 2), np.int32)
    for i in range(n):
        # A word runs up to the next unit, so it takes in what folding dropped, such as a skin tone.
        words[i, 0], words[i, 1] = (
            offsets[starts[i]],
            max(offsets[ends[i]], offsets[ends[i] - 1] + 1),
        )

    found, none_left_out = np.empty(n, np.int64), np.zeros(n, np.bool_)
    negators, entries, negated = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n, np.bool_)
    first_words, end_words = np.empty(n, np.int32), np.empty(n, np.int32)
    look_up(table, sieve, keys[:n], stems, found)
    wild_phrases = np.empty(n if len(wildcards) else 0, np.int64)
    if len(wildcards):
        stack = np.empty((min(len(wildcards), used + n), 2), np.uint64)
        add_wildcards(
            wildcards,
            phrases,
            table,
            units,
            starts,
            ends,
            keys[:n],
            stems,
            joins,
            none_left_out,
            stack,
            found,
            wild_phrases,
        )
    count = match_into(
        first_word,
        units,
        starts,
        ends,
        keys,
        stems,
        joins,
        found,
        wild_phrases,
        table,
        none_left_out,
        negation,
        negators,
        first_match,
        entries,
        negated,
        first_words,
        end_words,
    )
    if len(body_table):
        text = (first_word, keys, joins, ends, units)
        matches = (first_match, entries, negated, first_words, end_words)
        count = drop_descriptions(body_table, np.empty(n, np.int32), *(text + matches))

    width = values.shape[1]
    rows = np.full((count, 2 + 2 * width), np.nan)
    for i in range(count):
        rows[i, 0], rows[i, 1] = words[first_words[i], 0], words[end_words[i] - 1, 1]
        sign = -1 if negated[i] else 1
        for d in dimensions:
            rows[i, 2 + d] = 0.0 + sign * values[entries[i], d]
            rows[i, 2 + width + d] = sign * poles[entries[i], d]
    return firsts, words, entries[:count], rows
