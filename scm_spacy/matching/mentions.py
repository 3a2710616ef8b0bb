"""Find the posts that mention each target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import allocating_kernel, at, empty, kernel, wide
from scm_spacy.errors import ScmError
from scm_spacy.matching import table as t
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.units import chain_keys, key_of
from scm_spacy.matching.words import BREAK, CAMEL, Words


@dataclass(frozen=True)
class Mentions:
    """Text `t` mentions the targets `targets[first[t]:first[t + 1]]`, each named once."""

    first: Array
    targets: Array
    #: For each word of the batch, whether it is part of a target's term.
    covered: Array
    #: A row for each occurrence: its place in `targets`, and its range of words.
    places: Array


class TargetFinder:
    """Matches target terms as listed: with `'s` and in hashtags, but not by lemma."""

    def __init__(self, targets: Mapping[str, Sequence[str]]) -> None:
        self.names = tuple(targets)
        self.terms = [term.removeprefix("#") for terms in targets.values() for term in terms]
        owners = np.repeat(np.arange(len(targets)), [len(terms) for terms in targets.values()])
        terms = read_terms(self.terms)
        for index in np.flatnonzero(terms.lengths == 0):
            raise ScmError(
                f"The term {self.terms[index]!r} of target {self.names[owners[index]]!r} can never "
                "match. A term is words joined by spaces or hyphens: punctuation, URLs and "
                "@handles are not words."
            )
        keys, entries = np.unique(terms.keys, return_inverse=True)
        # Nearly empty, so that a word that is no target is ruled out at the first look.
        self._table = t.new_table(max(len(keys) + len(terms.prefixes), 1000))
        t.put(self._table, keys, np.arange(len(keys)) + 1)
        t.put(self._table, terms.prefixes, t.GOES_ON)
        # Several targets may share a term.
        order = np.argsort(entries, kind="stable")
        self._owners = owners[order]
        self._first_owner = np.searchsorted(entries[order], np.arange(len(keys) + 1))

    def find(self, words: Words) -> Mentions:
        text = (words.first, words.keys, words.stems, words.joins)
        candidates = empty(len(words.keys), np.int32)
        candidates = candidates[: _sift(*text[1:], self._table, candidates)]
        units = (words.units, words.starts, words.ends)
        found = _occurrences(candidates, *text, *units, self._table)
        covered = np.zeros(len(words.keys), np.bool_)
        first = np.zeros(len(words.first), np.int32)
        targets, places = _assign(found, self._first_owner, self._owners, first, covered)
        return Mentions(first, targets, covered, places)


@kernel
def _sift(keys: Array, stems: Array, joins: Array, table: Array, candidates: Array) -> int:
    """List the few words at which a term could start, and return their number."""
    n, last = 0, len(keys) - 1
    for word in range(len(keys)):
        listed, possessive = t.get(table, keys[word]) != 0, stems[word] != keys[word]
        candidates[at(n)] = word
        n += listed | possessive | (joins[at(min(word + 1, last))] == CAMEL)
    return n


@allocating_kernel
def _occurrences(
    candidates: Array,
    first: Array,
    keys: Array,
    stems: Array,
    joins: Array,
    units: Array,
    starts: Array,
    ends: Array,
    table: Array,
) -> Array:
    """Every occurrence of a term, overlaps included, as rows of text, entry, start and end."""
    found = [(0, 0, 0, 0)][:0]
    text = 0
    for candidate in candidates:
        word = wide(candidate)
        while first[text + 1] <= word:
            text += 1
        stop = wide(first[text + 1])
        key, stem, end = keys[at(word)], stems[at(word)], word + 1
        while True:
            value = t.get(table, key)
            if value & t.ENTRY:
                found.append((text, (value & t.ENTRY) - 1, word, end))
            if stem != key and t.get(table, stem) & t.ENTRY:
                found.append((text, (t.get(table, stem) & t.ENTRY) - 1, word, end))
            if not value & t.GOES_ON or end == stop or joins[end] == BREAK:
                break
            key, stem, end = chain_keys(key, keys[end]), chain_keys(key, stems[end]), end + 1

        # The term `metoo` is mentioned by #MeToo as much as by #metoo.
        end = word + 1
        if end < stop and joins[at(end)] == CAMEL and joins[at(word)] != CAMEL:
            while end < stop and joins[end] == CAMEL:
                end += 1
            entry = t.get(table, key_of(units, starts[word], ends[end - 1])) & t.ENTRY
            if entry:
                found.append((text, entry - 1, word, end))
    rows = np.empty((len(found), 4), np.int64)
    for i, row in enumerate(found):
        rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3] = row
    return rows


@allocating_kernel
def _assign(
    found: Array, first_owner: Array, owners: Array, first: Array, covered: Array
) -> tuple[Array, Array]:
    targets, places = [0][:0], [0][:0]
    last_text, last_place = np.full(len(owners), -1), np.full(len(owners), -1)
    for i in range(len(found)):
        text, entry = found[i, 0], found[i, 1]
        for word in range(found[i, 2], found[i, 3]):
            covered[word] = True
        for target in owners[first_owner[entry] : first_owner[entry + 1]]:
            if last_text[target] != text:
                last_text[target], last_place[target] = text, len(targets)
                targets.append(target)
                first[text + 1] += 1
            places.extend([last_place[target], found[i, 2], found[i, 3]])
    for text in range(1, len(first)):
        first[text] += first[text - 1]
    return np.array(targets, np.int32), np.array(places).reshape(-1, 3)
