"""The settings that decide what counts as a match.

A lexicon compiled for the scan.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.lexicon.bundled import has_open_v1
from scm_spacy.lexicon.dimensions import ScaleInput, ThresholdInput, poles_of, resolve_thresholds
from scm_spacy.lexicon.loading import LexiconInput, load_lexicon
from scm_spacy.lexicon.model import DICTIONARY, Lexicon, normal_form
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching import terms as t
from scm_spacy.matching.counts import Counts
from scm_spacy.matching.descriptions import english_body_words, kinds_table, without_descriptions
from scm_spacy.matching.lemmas import Lemmas, english_lemmas, inflections_of
from scm_spacy.matching.negation import ENGLISH_SCOPE, Scope, english_negators
from scm_spacy.matching.resources import bundled_lines
from scm_spacy.matching.scan import Layer, Matches, add_matches, find_matches
from scm_spacy.matching.terms import Terms, Wildcards, read_terms
from scm_spacy.matching.words import Words

#: A file with a word on each line, the words themselves, or "english" for the bundled list.
WordList = str | os.PathLike[str] | Iterable[str]


@dataclass(frozen=True)
class MatchOptions:
    """Settings as plain data, with word lists read, so that they can be saved and compared."""

    phrases: bool = True
    lemmas: bool = True
    negation: int = 0
    negators: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()

    @classmethod
    def resolve(
        cls,
        *,
        phrases: bool = True,
        lemmas: bool = True,
        negation: int = 0,
        negators: WordList | None = None,
        stop_words: WordList | None = None,
    ) -> "MatchOptions":
        if isinstance(negation, bool) or not isinstance(negation, int) or negation < 0:
            raise ScmError(
                f"--negation is {negation!r}. Give the number of words that a negator reaches, "
                "such as 3, or 0 for none."
            )
        if negators is not None and not negation:
            raise ScmError("--negators has no effect without --negation N. Give both.")
        negators = "english" if negators is None else negators
        negating = _words(negators, english_negators()) if negation else ()
        if negation and not negating:
            raise ScmError("--negators is empty. List some, or leave out --negation.")
        lengths = read_terms(negating).lengths
        if wrong := [word for word, length in zip(negating, lengths, strict=True) if not length]:
            raise ScmError(
                f"--negators: each must be a word or a phrase with no punctuation, "
                f"unlike {listing(wrong)}."
            )
        stops = () if stop_words is None else _words(stop_words, bundled_lines("stop_words"))
        return cls(phrases, lemmas, negation, negating, stops)


def _words(source: WordList, bundled: Iterable[str]) -> tuple[str, ...]:
    if isinstance(source, str | os.PathLike):
        source = bundled if source == "english" else read_word_list(source)
    return tuple(sorted(set(source)))


class Matcher:
    """Finds and counts a lexicon's terms. It holds no state, so threads may share it.

    `unlisted` are terms to treat as absent from the lexicon, beside the stop words.
    `inflections` replaces the installed lemma table, and `scope` the bundled rules of negation.
    Without `wildcards`, `*` is punctuation. `body_words` replaces the lists of `described.py`,
    which by default apply to `open-v1` alone.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        options: MatchOptions,
        thresholds: Mapping[str, float],
        *,
        unlisted: Sequence[str] = (),
        inflections: Mapping[str, str] | None = None,
        scope: Scope = ENGLISH_SCOPE,
        wildcards: bool = True,
        body_words: Mapping[str, int] | None = None,
    ) -> None:
        if body_words is None:
            body_words = english_body_words() if has_open_v1(lexicon) else {}
        self.body_words = body_words
        self.body_table = kinds_table(body_words)
        self.lexicon, self.options, self.thresholds = lexicon, options, dict(thresholds)
        self.inflections, self.scope, self.wildcards = inflections, scope, wildcards
        self.values = np.array(lexicon.values, order="C")
        self.poles = np.stack(
            [poles_of(lexicon.column(name), thresholds[name]) for name in lexicon.dimensions],
            axis=1,
        )
        terms = read_terms(lexicon.terms)
        starred = Wildcards.among(lexicon.terms if wildcards else ())
        matchable = terms.lengths > 0
        matchable[starred.matchable] = True
        #: Terms that hold punctuation, which no text can match.
        self.unmatchable = [lexicon.terms[i] for i in np.flatnonzero(~matchable)]
        stops = read_terms([*options.stop_words, *unlisted]).keys
        usable = (terms.lengths > 0) & ~np.isin(terms.keys, stops)
        stopped = set(map(normal_form, options.stop_words))
        usable[starred.matchable] = [lexicon.terms[i] not in stopped for i in starred.matchable]
        if not options.phrases:
            usable &= np.array([" " not in term for term in lexicon.terms])
        exact = self._needing_hyphens(terms)
        groups: dict[bytes, list[int]] = {}
        for dimension, values in enumerate(self.values.T):
            groups.setdefault((usable & ~np.isnan(values)).tobytes(), []).append(dimension)
        self.layers: list[Layer] = []
        for rows, dimensions in groups.items():
            rated = np.frombuffer(rows, np.bool_)
            table, sieve = self._compile(terms, rated & (terms.lengths > 0), exact, stops)
            self.layers.append(Layer(np.array(dimensions), table, sieve, starred.table(rated)))

    @classmethod
    def load(
        cls,
        lexicon: "LexiconInput | None",
        options: MatchOptions,
        *,
        scale: ScaleInput | None = None,
        thresholds: ThresholdInput | None = None,
        unlisted: Sequence[str] = (),
    ) -> "Matcher":
        loaded = load_lexicon(lexicon, scale=scale)
        limits = resolve_thresholds(loaded.dimensions, thresholds)
        if loaded.is_dictionary:  # Its authors say with `*` which terms have other forms.
            options = replace(options, lemmas=False)
        matcher = cls(loaded, options, limits, unlisted=unlisted)
        if len(matcher.unmatchable) == len(loaded):
            raise ScmError(f"No term of {loaded.name} is a word or phrase. Check its term column.")
        if matcher.unmatchable:
            warn(
                f"{len(matcher.unmatchable):,} terms of {loaded.name} hold punctuation, "
                f"so they never match: {listing(matcher.unmatchable)}."
            )
        return matcher

    def check_denominator(self, denominator: str) -> None:
        """A category has no low terms, so some denominators would give it 1 for every text."""
        lexicon = self.lexicon
        if not any(source.layout == DICTIONARY for source in lexicon.sources):
            return
        constant = [
            name
            for name, values in zip(lexicon.dimensions, self.values.T, strict=True)
            if np.nanmin(values) >= {"matched": 1, "polar": 0}.get(denominator, np.inf)
        ]
        why = "no low terms" if denominator == "polar" else "no terms outside it"
        message = (
            f"With --denominator {denominator}, {listing(constant)} is 1 wherever a word matches "
            f"and is not negated, since {lexicon.name} has {why}. Give --denominator words for "
            "the share of all words, as in LIWC."
        )
        if len(constant) == len(lexicon.dimensions):
            raise ScmError(message)
        if constant:
            warn(message)

    def settings(self) -> dict[str, Any]:
        """All that decides the counts, in brief."""
        # Matches name terms by row, so the order of the terms counts too.
        order = xxhash.xxh3_64_hexdigest("\n".join(self.lexicon.terms).encode())
        lexicon = (self.lexicon.hash, order, xxhash.xxh3_64_hexdigest(self.values.tobytes()))
        settings = {"lexicon": lexicon, "thresholds": self.thresholds, **vars(self.options)}
        return settings | self._rules()

    def _rules(self) -> dict[str, Any]:
        scope = {"scope": vars(self.scope)} if self.options.negation else {}
        return {**scope, "body_words": self.body_words} if self.body_words else scope

    def to_data(self) -> dict[str, Any]:
        """Plain data from which `from_data` rebuilds this matcher with no other file."""
        inflections = self.inflections
        if inflections is None:
            inflections = inflections_of(self.lexicon.terms) if self.options.lemmas else {}
        return {
            "lexicon": self.lexicon.to_data(),
            "options": vars(self.options),
            "thresholds": self.thresholds,
            "inflections": inflections,
            "wildcards": self.wildcards,
            **self._rules(),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Matcher":
        options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in data["options"].items()
        }
        return cls(
            Lexicon.from_data(data["lexicon"]),
            MatchOptions(**options),
            data["thresholds"],
            inflections=data["inflections"],
            scope=Scope(**data.get("scope", {})),
            wildcards=data.get("wildcards", False),
            body_words=data.get("body_words", {}),
        )

    def match(self, words: Words, left_out: Array | None = None) -> list[Matches]:
        """The matches of each layer."""
        if left_out is None:
            left_out = np.zeros(len(words.keys), np.bool_)
        negation = min(self.options.negation, len(words.keys))
        found = [
            find_matches(words, layer, left_out, self.options.phrases, negation)
            for layer in self.layers
        ]
        return [without_descriptions(self.body_table, words, each) for each in found]

    def count(self, lengths: Array, matches: list[Matches]) -> tuple[Counts, Array]:
        """The counts of texts with these `lengths` in words, and the sums of their values."""
        shape = (len(self.lexicon.dimensions), len(lengths))
        counts, totals = np.empty((3, *shape), np.int32), np.empty(shape)
        for layer, found in zip(self.layers, matches, strict=True):
            rated = (layer.dimensions, self.values, self.poles)
            add_matches(found.first, found.entries, found.negated, *rated, counts, totals)
        return Counts.of_posts(lengths, *counts), totals

    def _needing_hyphens(self, terms: Terms) -> Array:
        """Which hyphenated terms do not match with spaces.

        With no phrases, none does. Otherwise it is those of two parts of which one is a function
        word, since `has been` and `know how` are syntax, not `has-been` and `know-how`.
        """
        names, closed = self.lexicon.terms, set(bundled_lines("stop_words"))
        exact = np.zeros(len(names), np.bool_)
        for row in np.flatnonzero(terms.lengths > 1).tolist():
            if "-" in names[row]:
                parts = names[row].split("-")
                syntax = terms.lengths[row] == 2 and not closed.isdisjoint(parts)
                exact[row] = syntax or not self.options.phrases
        return exact

    def _compile(
        self, terms: Terms, rated: Array, exact: Array, stops: Array
    ) -> tuple[Array, Array]:
        rows = np.flatnonzero(rated & ~exact)
        keys, first, repeats = np.unique(terms.keys[rows], return_index=True, return_counts=True)
        entries = rows[first] + 1
        listed_twice = np.isin(terms.keys, keys[repeats > 1]) & (terms.lengths > 1)
        twins = np.flatnonzero(rated & (exact | listed_twice))
        prefixes = terms.prefixes[rated[terms.prefix_terms]]
        additions: list[tuple[Array, Array | int]] = [
            (keys, entries),
            (prefixes, t.GOES_ON),
            (terms.keys[twins], t.HAS_SPELLINGS),
            (terms.spellings[twins], twins + 1),
            (stops[stops != 0], t.STOPPED),
        ]
        if self.options.lemmas and len(keys):
            given = self.inflections
            lemmas = english_lemmas() if given is None else Lemmas.from_words(given)
            place = np.searchsorted(keys, lemmas.lemmas) % len(keys)
            known = (keys[place] == lemmas.lemmas) & ~np.isin(lemmas.forms, stops)
            additions.append((lemmas.forms[known], entries[place[known]] | t.BY_LEMMA))
        if self.options.negation:
            additions += self.scope.flags(self.options.negators)
        table = t.new_table(sum(len(added) for added, _ in additions))
        for added, values in additions:
            t.put(table, added, values)
        return table, t.phrase_sieve(np.concatenate([terms.keys[terms.lengths > 1], prefixes]))
