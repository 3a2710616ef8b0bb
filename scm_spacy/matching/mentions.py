"""Find where texts mention each target, and the words and matches near a mention.

A target is a name with a list of terms, such as `nurse` and `nurses`. Words of Warmth (Mohammad
2025, section 6) scores the words of every post that mentions one. A *window* narrows that to the
words within some distance of the mention.
"""

import os
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

import numpy as np

from scm_spacy.arrays import Array, ranges
from scm_spacy.compiled import at, empty, inline, kernel, wide
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput
from scm_spacy.lexicon.languages import Language, bundled_elisions
from scm_spacy.lexicon.word_lists import read_word_list, split_terms
from scm_spacy.matching import terms as t
from scm_spacy.matching.characters import LOWER, kind_of
from scm_spacy.matching.inflections import Forms, find_forms
from scm_spacy.matching.languages import bundled_lines
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.words import BREAK, CAMEL, Words, chain_keys, key_of

#: A word or a phrase, several between commas, or a file of them; or a list of these.
ExcludeInput: TypeAlias = PathInput | Iterable[PathInput]


def read_exclusions(given: ExcludeInput | None) -> tuple[str, ...]:
    """A phrase holds no punctuation, so anything with a file's ending is a file."""
    phrases: list[str] = []
    for one in [given] if isinstance(given, str | os.PathLike) else given or ():
        if not isinstance(one, str) or PurePath(one).suffix in (".txt", ".csv", ".tsv", ".xlsx"):
            phrases += read_word_list(one)
        else:
            phrases += split_terms(one) or [one]
    phrases = list(dict.fromkeys(phrase.removeprefix("#") for phrase in phrases))
    unmatchable = [phrases[n] for n in np.flatnonzero(read_terms(phrases).lengths == 0)]
    if unmatchable:
        raise ScmError(
            f"--exclude {listing(unmatchable)} can never match. Give words joined by spaces or "
            "hyphens, or a .txt file with one such phrase on each line."
        )
    return tuple(phrases)


def acronyms_among(targets: Mapping[str, Sequence[str]], language: Language | None) -> list[str]:
    """The terms that are written in capitals, and are another word in lower case, as `US` is."""
    terms = (term.removeprefix("#") for terms in targets.values() for term in terms)
    known = language["acronyms"] if language else bundled_lines("acronyms")
    return [term for term in dict.fromkeys(terms) if term in known]


class Mentions(NamedTuple):
    """Text `t` mentions the targets `targets[first[t]:first[t + 1]]`, each named once."""

    first: Array
    targets: Array
    #: For each word of the batch, whether it is part of a target's term.
    covered: Array
    #: A row for each occurrence: its place in `targets`, and its range of words.
    places: Array
    #: For each word, whether it is part of an excluded phrase. None if no phrase is excluded.
    excluded: Array | None
    #: What occurs in each text, as `first` and codes. Of n terms, term i has the code i, or n + i
    #: inside an excluded phrase. The excluded phrase j has the code 2n + j.
    occurrences: tuple[Array, Array]


class TargetFinder:
    """Matches target terms as listed, with `'s` and in hashtags.

    In another `language` than English, and with `lemmas`, a term's other forms match too. A form
    is of the nearest term of any target, so beside `hija`, `hijo` does not take in `hijas`.

    With no `language`, a term also matches after an elision, as in `l'immigré`. The terms in
    `capitals` are single words that match only in capitals.

    The phrases to `exclude` match in the same way. A term wholly inside one is no mention.
    """

    def __init__(
        self,
        targets: Mapping[str, Sequence[str]],
        exclude: Sequence[str] = (),
        language: Language | None = None,
        *,
        lemmas: bool = True,
        capitals: Collection[str] = (),
    ) -> None:
        self.names, self._language = tuple(targets), language
        self.inflects, self.capitals = bool(language and lemmas), tuple(capitals)
        #: The words that it is given must be split at these.
        self.elisions = elisions = tuple(language["elisions"]) if language else ()
        self._exclusions = self.alike({"--exclude": exclude}) if exclude else None
        self.terms = [term.removeprefix("#") for terms in targets.values() for term in terms]
        owners = np.repeat(np.arange(len(targets)), [len(terms) for terms in targets.values()])
        terms = read_terms(self.terms, elisions)
        if not terms.lengths.all():
            index = terms.lengths.argmin()
            raise ScmError(
                f"The term {self.terms[index]!r} of target {self.names[owners[index]]!r} can never "
                "match. A term is words joined by spaces or hyphens: punctuation, URLs and "
                "@handles are not words."
            )
        keys, entries = np.unique(terms.keys, return_inverse=True)
        contents: list[tuple[Array, Array | int]] = [(keys, np.arange(len(keys)) + 1)]
        forms = find_forms(language, self.terms) if language and lemmas else Forms.none()
        forms = forms if language else _after_elisions(self.terms)
        spelt = read_terms(forms.spelt, elisions)
        contents += [(forms.keys, entries[forms.rows] + 1), (terms.prefixes, t.GOES_ON)]
        contents += [(spelt.keys, entries[list(forms.spelt_rows)] + 1), (spelt.prefixes, t.GOES_ON)]
        self._table = t.build_table(contents, max(sum(len(x) for x, _ in contents), 1000))
        # A term in capitals has an entry of its own, which the table lacks: the usual one plus n.
        entries = entries + len(keys) * np.array([x in capitals for x in self.terms], np.bool_)
        # Several targets may share a term, so each entry has a range of `_owners`.
        order = np.argsort(entries, kind="stable")
        self._owners, self._numbers = owners[order], order
        self._first_owner = np.searchsorted(entries[order], np.arange(2 * len(keys) + 1))

    def alike(self, targets: Mapping[str, Sequence[str]]) -> "TargetFinder":
        """A finder of other targets, by the same rules."""
        return TargetFinder(targets, (), self._language, lemmas=self.inflects)

    def find(self, words: Words) -> Mentions:
        found, excluded, coded = self._occurrences(words), None, []
        if self._exclusions:
            phrases = self._exclusions._occurrences(words)
            # For each word, the furthest end of an excluded phrase that starts no later.
            reach = np.zeros(len(words.keys), np.int64)
            np.maximum.at(reach, phrases[:, 2], phrases[:, 3])
            reach = np.maximum.accumulate(reach)
            excluded, inside = reach > np.arange(len(reach)), reach[found[:, 2]] >= found[:, 3]
            coded.append(self._coded(found[inside], len(self.terms)))
            coded.append(self._exclusions._coded(phrases, 2 * len(self.terms)))
            found = found[~inside]
        texts, codes = self._coded(found, 0)

        first, covered = np.zeros(len(words.first), np.int32), np.zeros(len(words.keys), np.bool_)
        targets, places = np.empty(len(codes), np.int32), np.empty((len(codes), 3), np.int64)
        latest, results = np.full((len(self.names), 2), -1), (first, targets, covered, places)
        count = _assign_targets(found, self._first_owner, self._owners, latest, results)

        if coded:
            texts, codes = np.hstack([(texts, codes), *coded])
            codes = codes[np.argsort(texts, kind="stable")]
        bounds = np.cumsum(np.bincount(texts + 1, minlength=len(first)))
        occurrences = bounds, codes.astype(np.int32)
        return Mentions(first, targets[:count], covered, places, excluded, occurrences)

    def _coded(self, found: Array, start: int) -> tuple[Array, Array]:
        """The text of each term that occurs, and the term's number, counted from `start`."""
        sizes = np.diff(self._first_owner)[found[:, 1]]
        numbers = self._numbers[ranges(self._first_owner[found[:, 1]], sizes)]
        return np.repeat(found[:, 0], sizes), numbers + start

    def _occurrences(self, words: Words) -> Array:
        candidates = empty(len(words.keys), np.int32)
        candidates = candidates[: _find_candidates(words, self._table, candidates)]
        # A row holds an occurrence's text, entry, start and end. A second pass has room for all.
        found = np.empty((0, 4), np.int64)
        count = len(candidates) + 1
        while count > len(found):
            found = np.empty((count, 4), np.int64)
            count = _find_occurrences(words, self._table, candidates, found)
        return self._by_case(words, found[:count]) if self.capitals else found[:count]

    def _by_case(self, words: Words, found: Array) -> Array:
        """Repeat each occurrence in capitals with that entry, and drop those that no term has."""
        has_terms = np.diff(self._first_owner) > 0
        shift = len(has_terms) // 2
        rows = np.flatnonzero(has_terms[found[:, 1] + shift])
        is_capitals = np.empty(len(rows), np.bool_)
        _in_capitals(words, found[rows, 2], is_capitals)
        capitals = found[rows[is_capitals]]
        capitals[:, 1] += shift
        found = np.concatenate([found[has_terms[found[:, 1]]], capitals])
        return found[np.argsort(found[:, 2], kind="stable")]


def _after_elisions(terms: Sequence[str]) -> Forms:
    """English rules do not split `l'immigré`, so it is spelt out as a form of `immigré`."""
    initials = (unicodedata.normalize("NFD", term.lower())[:1] for term in terms)
    rows = [row for row, initial in enumerate(initials) if initial in "aeiouyhœæ"]
    forms = {x + terms[row]: row for row in rows for x in bundled_elisions()}
    return replace(Forms.none(), spelt=list(forms), spelt_rows=list(forms.values()))


@kernel
def _in_capitals(words: Words, numbers: Array, result: Array) -> None:
    """Fill in whether each of the words `numbers` has no small letter, but for that of `'s`."""
    for i, word in enumerate(numbers):
        result[i] = True
        for unit in range(words.starts[word], words.ends[word]):
            is_ending = words.stems[word] != words.keys[word] and unit == words.ends[word] - 1
            result[i] &= is_ending or kind_of(words.units[unit]) != LOWER


@kernel
def _find_candidates(words: Words, table: Array, candidates: Array) -> int:
    """List the few words at which a term could start, and return their number."""
    keys, stems, joins = words.keys, words.stems, words.joins
    n, last = 0, len(keys) - 1
    for word in range(len(keys)):
        listed, possessive = t.get(table, keys[word]) != 0, stems[word] != keys[word]
        candidates[at(n)] = word
        n += listed | possessive | (joins[at(min(word + 1, last))] == CAMEL)
    return n


@kernel
def _find_occurrences(words: Words, table: Array, candidates: Array, found: Array) -> int:
    """Count every occurrence of a term, overlaps included, and note those that fit in `found`."""
    first, keys, stems, joins, starts, ends, units = words
    text = n = 0
    for candidate in candidates:
        word = wide(candidate)
        while first[text + 1] <= word:
            text += 1
        stop = wide(first[text + 1])
        key, stem, end = keys[at(word)], stems[at(word)], word + 1
        while True:
            value = t.get(table, key)
            if value & t.ENTRY:
                n = _add_occurrence(found, n, text, (value & t.ENTRY) - 1, word, end)
            if stem != key and t.get(table, stem) & t.ENTRY:
                n = _add_occurrence(found, n, text, (t.get(table, stem) & t.ENTRY) - 1, word, end)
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
                n = _add_occurrence(found, n, text, entry - 1, word, end)
    return n


@inline
def _add_occurrence(found: Array, n: int, text: int, entry: int, start: int, end: int) -> int:
    if n < len(found):
        found[n, 0], found[n, 1], found[n, 2], found[n, 3] = text, entry, start, end
    return n + 1


@kernel
def _assign_targets(
    found: Array, first_owner: Array, owners: Array, latest: Array, mentions: tuple[Array, ...]
) -> int:
    """Fill the first four arrays of a `Mentions`, and return the number of `targets`.

    `latest` holds the last text that mentioned each target, and that mention's place in `targets`.
    """
    first, targets, covered, places = mentions
    count = row = 0
    for i in range(len(found)):
        text, entry, start, end = found[i, 0], found[i, 1], found[i, 2], found[i, 3]
        for word in range(start, end):
            covered[word] = True
        for target in owners[first_owner[entry] : first_owner[entry + 1]]:
            if latest[target, 0] != text:
                latest[target, 0], latest[target, 1], targets[count] = text, count, target
                count += 1
                first[text + 1] += 1
            places[row, 0], places[row, 1], places[row, 2] = latest[target, 1], start, end
            row += 1
    for text in range(1, len(first)):
        first[text] += first[text - 1]
    return count


class Windows:
    """For each text and each target that it mentions, the words within `reach` of that target.

    Each window acts as a text of its own, and has a copy of its text's word numbers.
    """

    def __init__(self, words: Words, mentions: Mentions, reach: int) -> None:
        self._texts = np.repeat(np.arange(len(mentions.first) - 1), np.diff(mentions.first))
        starts, lengths = words.first[self._texts], np.diff(words.first)[self._texts]
        self._words = ranges(starts, lengths)
        self._first = np.concatenate([[0], np.cumsum(lengths)])
        #: What to add to a word's number to get its place in a window's copy.
        self._shifts = self._first[:-1] - starts
        window, start, end = mentions.places.T
        reach = min(reach, len(words.keys))
        lows = np.maximum(start + self._shifts[window] - reach, self._first[window])
        highs = np.minimum(end + self._shifts[window] + reach, self._first[window + 1])
        # The running sum of the edges counts the mentions that reach each word.
        edges = np.zeros(len(self._words) + 1, np.int64)
        np.add.at(edges, lows, 1)
        np.add.at(edges, highs, -1)
        self._inside = np.cumsum(edges)[:-1] > 0

    def lengths(self, left_out: Array | None) -> Array:
        """The number of words in each window, without those that `left_out` marks."""
        counted = self._inside if left_out is None else self._inside & ~left_out[self._words]
        return np.diff(np.searchsorted(np.flatnonzero(counted), self._first)).astype(np.int32)

    def matches(self, found: Matches) -> Matches:
        """The matches that lie wholly inside each window."""
        lengths = np.diff(found.first)[self._texts]
        rows, shifts = ranges(found.first[self._texts], lengths), np.repeat(self._shifts, lengths)
        starts, ends = found.starts[rows] + shifts, found.ends[rows] + shifts
        before = np.concatenate([[0], np.cumsum(self._inside)])
        kept = before[ends] - before[starts] == ends - starts
        first = np.searchsorted(starts[kept], self._first).astype(np.int32)
        rows = rows[kept]
        return Matches(first, found.entries[rows], found.negated[rows], starts[kept], ends[kept])
