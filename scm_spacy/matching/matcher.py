"""A lexicon, compiled into the tables that the scan reads.

Scoring some texts takes three calls::

    matcher = Matcher.load("open-v1", MatchOptions())
    words = matcher.split(texts)
    counts, sums = matcher.count(words.lengths(), matcher.match(words))

The lexicon's language sets the rules: elisions, inflected forms, negation and descriptions.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import Strings
from scm_spacy.io.files import user_path
from scm_spacy.lexicon.bundled import has_open_v1
from scm_spacy.lexicon.dimensions import ScaleInput, ThresholdInput, poles_of, resolve_thresholds
from scm_spacy.lexicon.languages import UNSCORED, Language, languages, rules_of
from scm_spacy.lexicon.loading import LexiconInput, load_for_language, load_lexicon
from scm_spacy.lexicon.model import DICTIONARY, Lexicon, normal_form
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching import terms as t
from scm_spacy.matching.counts import Counts
from scm_spacy.matching.descriptions import body_words_of, english_body_words, without_descriptions
from scm_spacy.matching.inflections import Forms, find_forms
from scm_spacy.matching.languages import Lemmas, bundled_lines, english_lemmas, inflections_of
from scm_spacy.matching.negation import Scope, negators_of, scope_of
from scm_spacy.matching.scan import Layer, Matches, count_matches, find_matches
from scm_spacy.matching.terms import Terms, Wildcards, read_terms
from scm_spacy.matching.words import Words, find_words

#: A file with a word on each line, the words themselves, or a language's name for its list.
WordList = str | os.PathLike[str] | Iterable[str]


@dataclass(frozen=True)
class MatchOptions:
    """What counts as a match, as plain data that can be saved and compared."""

    phrases: bool = True
    lemmas: bool = True
    #: How many words a negator reaches, or 0 to ignore negation.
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
        language: Language | None = None,
    ) -> MatchOptions:
        """Check a user's options, and read their word lists. The negators follow `language`."""
        if isinstance(negation, bool) or not isinstance(negation, int) or negation < 0:
            raise ScmError(
                f"--negation is {negation!r}. Give the number of words that a negator reaches, "
                "such as 3, or 0 for none."
            )
        if negators is not None and not negation:
            raise ScmError("--negators has no effect without --negation N. Give both.")
        cues = _read_negators(negators, language) if negation else ()
        stops = () if stop_words is None else _read_words(stop_words, stop_words_of)
        return cls(phrases, lemmas, negation, cues, stops)


@dataclass(frozen=True)
class Grammar:
    """What a saved matcher keeps of a language's folder, so that its results never change."""

    elisions: Sequence[str]
    function_words: Sequence[str]
    forms: Forms
    unscored_phrases: Sequence[str] = ()


class Matcher:
    """Finds and counts a lexicon's terms. It holds no state, so threads may share it.

    Args:
        lexicon: The terms and their values.
        options: What counts as a match.
        thresholds: Where the values of each dimension become high or low.
        unlisted: Terms to treat as absent from the lexicon, beside the stop words.
        inflections: In English, the lemma of each inflected form, in place of the usual ones.
        grammar: In another language, what was saved of its rules, in place of its folder.
        scope: The rules of negation. By default they are those of the lexicon's language.
        wildcards: Whether a `*` at the end of a word is a wildcard, and not punctuation.
        body_words: The word classes that `descriptions.py` goes by. By default only the bundled
            lexicons have any.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        options: MatchOptions,
        thresholds: Mapping[str, float],
        *,
        unlisted: Sequence[str] = (),
        inflections: Mapping[str, str] | None = None,
        grammar: Grammar | None = None,
        scope: Scope | None = None,
        wildcards: bool = True,
        body_words: Mapping[str, int] | None = None,
    ) -> None:
        self.lexicon, self.options, self.thresholds = lexicon, options, dict(thresholds)
        self.inflections, self.wildcards, self._grammar = inflections, wildcards, grammar
        language = None if grammar else rules_of(lexicon)
        self._digest = language.digest if language else None
        self.elisions = tuple(
            grammar.elisions if grammar else language["elisions"] if language else ()
        )
        self.scope = scope or scope_of(language)
        self.two_part_negation = bool(options.negation and self.scope.postverbal)
        if body_words is None:
            body_words = _body_words(lexicon, language)
        self.body_words, self.body_table = body_words, t.table_of(body_words, 1, self.elisions)
        self._unscored = (
            grammar.unscored_phrases if grammar else _unscored_phrases(lexicon, language)
        )
        self.values = np.array(lexicon.values, order="C")
        poles = [poles_of(lexicon.column(name), thresholds[name]) for name in lexicon.dimensions]
        self.poles = np.stack(poles, axis=1)

        forms = grammar.forms if grammar else self._forms(unlisted)
        # The forms that are spelt out follow the terms, and are compiled as those are.
        terms = read_terms([*lexicon.terms, *forms.spelt], self.elisions)
        starred = Wildcards.among(lexicon.terms if wildcards else (), self.elisions)
        matchable = terms.lengths[: len(lexicon)] > 0
        matchable[starred.matchable] = True
        #: Terms that hold punctuation, which no text can match.
        self.unmatchable = [lexicon.terms[i] for i in np.flatnonzero(~matchable)]
        self.layers = self._compile_layers(terms, forms, starred, unlisted)

    @classmethod
    def load(
        cls,
        lexicon: LexiconInput | None,
        options: MatchOptions,
        *,
        thresholds: ThresholdInput | None = None,
        unlisted: Sequence[str] = (),
    ) -> Matcher:
        """Load and compile a user's lexicon, and warn of terms that can never match."""
        loaded = load_lexicon(lexicon)
        if loaded.is_dictionary:  # Its authors say with `*` which terms have other forms.
            options = replace(options, lemmas=False)
        thresholds = resolve_thresholds(loaded.dimensions, thresholds)
        matcher = cls(loaded, options, thresholds, unlisted=unlisted)
        if len(matcher.unmatchable) == len(loaded):
            raise ScmError(f"No term of {loaded.name} is a word or phrase. Check its term column.")
        if matcher.unmatchable:
            warn(
                f"{len(matcher.unmatchable):,} terms of {loaded.name} hold punctuation, "
                f"so they never match: {listing(matcher.unmatchable)}."
            )
        return matcher

    @property
    def language(self) -> Language | None:
        """None for English, and for a saved matcher, which has all that it needs."""
        return rules_of(self.lexicon) if self._digest else None

    def split(self, texts: Sequence[str] | Strings) -> Words:
        """The words of some texts, by the rules of the lexicon's language."""
        return find_words(texts, self.elisions)

    def match(self, words: Words, left_out: Array | None = None) -> list[Matches]:
        """The matches of each layer. No match takes in a word that `left_out` marks."""
        if left_out is None:
            left_out = np.zeros(len(words.keys), np.bool_)
        phrases, negation = self.options.phrases, min(self.options.negation, len(words.keys))
        rules = phrases, negation, self.two_part_negation
        found = [find_matches(words, layer, left_out, *rules) for layer in self.layers]
        return [without_descriptions(self.body_table, words, matches) for matches in found]

    def count(self, lengths: Array, matches: list[Matches]) -> tuple[Counts, Array]:
        """The counts of texts with these `lengths` in words, and the sums of their values."""
        shape = (len(self.lexicon.dimensions), len(lengths))
        counts, sums = np.empty((3, *shape), np.int32), np.empty(shape)
        for layer, found in zip(self.layers, matches, strict=True):
            count_matches(found, layer.dimensions, self.values, self.poles, counts, sums)
        return Counts.of_posts(lengths, *counts), sums

    def look_up(self, texts: Sequence[str]) -> tuple[Array, list[list[int]]]:
        """Match each text as a whole.

        Returns:
            The values, of shape (texts, dimensions), with NaN for no match; and for each text the
            rows of the lexicon that gave them, which may differ from layer to layer.
        """
        words = self.split(texts)
        values = np.full((len(texts), len(self.lexicon.dimensions)), np.nan)
        entries: list[list[int]] = [[] for _ in texts]
        for layer, found in zip(self.layers, self.match(words), strict=True):
            text_of = np.repeat(np.arange(len(texts)), np.diff(found.first))
            whole = found.ends - found.starts == words.lengths()[text_of]
            matched, rows = text_of[whole], found.entries[whole]
            values[np.ix_(matched, layer.dimensions)] = self.values[np.ix_(rows, layer.dimensions)]
            for text, row in zip(matched.tolist(), rows.tolist(), strict=True):
                if row not in entries[text]:
                    entries[text].append(row)
        # The scan cannot read a term with punctuation or a wildcard, so it is found as listed.
        unreadable = {*self.unmatchable, *(term for term in self.lexicon.terms if "*" in term)}
        row_of = {term: row for row, term in enumerate(self.lexicon.terms) if term in unreadable}
        for text, term in enumerate(map(normal_form, texts)):
            if term in row_of:
                values[text], entries[text] = self.values[row_of[term]], [row_of[term]]
        return values, entries

    def check_denominator(self, denominator: str) -> None:
        """A category has no low terms, so some denominators would give it 1 for every text."""
        lexicon = self.lexicon
        has_categories = any(source.layout == DICTIONARY for source in lexicon.sources)
        if not has_categories or denominator not in ("matched", "polar"):
            return
        least, why = (0, "no low terms") if denominator == "polar" else (1, "no terms outside it")
        constant = [name for name in lexicon.dimensions if np.nanmin(lexicon.column(name)) >= least]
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
        """All that decides the counts, with hashes in place of the lexicon."""
        # Matches name terms by row, so the order of the terms counts too.
        order = xxhash.xxh3_64_hexdigest("\n".join(self.lexicon.terms).encode())
        lexicon = (self.lexicon.hash, order, xxhash.xxh3_64_hexdigest(self.values.tobytes()))
        settings = {"lexicon": lexicon, "thresholds": self.thresholds, **vars(self.options)}
        return settings | self._rules() | ({"language": self._digest} if self._digest else {})

    def to_data(self) -> dict[str, Any]:
        """Plain data from which `from_data` rebuilds this matcher with no other file."""
        inflections, grammar = self.inflections, self._grammar
        if self.language:
            forms = self._forms((), to_save=True)
            grammar = Grammar(self.elisions, self._function_words(), forms, self._unscored)
        if inflections is None:
            is_used = self.options.lemmas and not grammar
            inflections = inflections_of(self.lexicon.terms) if is_used else {}
        return {
            "lexicon": self.lexicon.to_data(),
            "options": vars(self.options),
            "thresholds": self.thresholds,
            "inflections": inflections,
            "wildcards": self.wildcards,
            **self._rules(),
            **({"grammar": vars(grammar) | {"forms": grammar.forms.to_data()}} if grammar else {}),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Matcher:
        """A rule that was not saved is off, so that a saved pipeline's results never change."""
        options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in data["options"].items()
        }
        grammar = None
        if saved := data.get("grammar"):
            forms = Forms.from_data(saved["forms"], saved["elisions"])
            grammar = Grammar(**saved | {"forms": forms})
        return cls(
            Lexicon.from_data(data["lexicon"]),
            MatchOptions(**options),
            data["thresholds"],
            inflections=data["inflections"],
            grammar=grammar,
            scope=Scope(**data.get("scope", {})),
            wildcards=data.get("wildcards", False),
            body_words=data.get("body_words", {}),
        )

    def _rules(self) -> dict[str, Any]:
        """The rules of negation and of descriptions, as far as they are in use."""
        rules: dict[str, Any] = {}
        if self.options.negation:
            rules["scope"] = vars(self.scope)
        if self.body_words:
            rules["body_words"] = self.body_words
        return rules

    def _forms(self, unlisted: Sequence[str], *, to_save: bool = False) -> Forms:
        if not (self.language and self.options.lemmas):
            return Forms.none()
        stops = [*self.options.stop_words, *unlisted]
        return find_forms(self.language, self.lexicon.terms, stops, to_save=to_save)

    def _function_words(self) -> Sequence[str]:
        return self._grammar.function_words if self._grammar else stop_words_of(self.language)

    def _compile_layers(
        self, terms: Terms, forms: Forms, starred: Wildcards, unlisted: Sequence[str]
    ) -> list[Layer]:
        """Make a layer for each set of dimensions that have values for the same terms."""
        listed, options = [*self.lexicon.terms, *forms.spelt], self.options
        rows = np.concatenate([np.arange(len(self.lexicon)), np.array(forms.spelt_rows, int)])
        stop_keys = read_terms([*options.stop_words, *unlisted], self.elisions).keys
        usable = (terms.lengths > 0) & ~np.isin(terms.keys, stop_keys)
        stop_words = set(map(normal_form, options.stop_words))
        usable[starred.matchable] = [listed[row] not in stop_words for row in starred.matchable]
        if not options.phrases:
            usable &= np.array([" " not in term for term in listed])

        dimensions_by_terms: dict[bytes, list[int]] = {}
        for dimension, values in enumerate(self.values.T):
            used = usable & (usable[: len(values)] & ~np.isnan(values))[rows]
            dimensions_by_terms.setdefault(used.tobytes(), []).append(dimension)
        layers, needs_hyphens = [], self._needs_hyphens(listed, terms)
        for mask, dimensions in dimensions_by_terms.items():
            used = np.frombuffer(mask, np.bool_)
            plain = used & (terms.lengths > 0)
            tables = self._compile(terms, rows, forms, plain, needs_hyphens, stop_keys)
            layers.append(Layer(np.array(dimensions), *tables, starred.table(used)))
        return layers

    def _needs_hyphens(self, listed: Sequence[str], terms: Terms) -> Array:
        """Which hyphenated terms do not match with spaces.

        Without phrases, that is all of them. Otherwise it is those of two parts of which one is a
        function word, since `has been` and `know how` are syntax, not `has-been` and `know-how`.
        """
        function_words = set(self._function_words())
        needs_hyphens = np.zeros(len(listed), np.bool_)
        for row in np.flatnonzero(terms.lengths > 1).tolist():
            if "-" in listed[row]:
                parts = listed[row].split("-")
                is_syntax = terms.lengths[row] == 2 and not function_words.isdisjoint(parts)
                needs_hyphens[row] = is_syntax or not self.options.phrases
        return needs_hyphens

    def _compile(
        self,
        terms: Terms,
        term_rows: Array,
        forms: Forms,
        used: Array,
        needs_hyphens: Array,
        stop_keys: Array,
    ) -> tuple[Array, Array]:
        """The hash table of the `used` terms, and the sieve of their phrases.

        `term_rows` has each term's row in the lexicon.
        """
        rows = np.flatnonzero(used & ~needs_hyphens)
        keys, first, repeats = np.unique(terms.keys[rows], return_index=True, return_counts=True)
        entries = term_rows[rows[first]] + 1
        # `make-up` and `make up` have one key, so if both are listed each is found by its spelling.
        listed_twice = np.isin(terms.keys, keys[repeats > 1]) & (terms.lengths > 1)
        by_spelling = np.flatnonzero(used & (needs_hyphens | listed_twice))
        unscored = read_terms(self._unscored, self.elisions)
        prefixes = np.concatenate([terms.prefixes[used[terms.prefix_terms]], unscored.prefixes])
        contents: list[tuple[Array, Array | int]] = [
            (keys, entries),
            (unscored.keys, t.UNSCORED),
            (prefixes, t.GOES_ON),
            (terms.keys[by_spelling], t.HAS_SPELLINGS),
            (terms.spellings[by_spelling], term_rows[by_spelling] + 1),
            (stop_keys[stop_keys != 0], t.STOP_WORD),
        ]
        if self.language or self._grammar:
            known = used[forms.rows]
            flags = t.BY_LEMMA | t.VERB * forms.of_verbs[known]
            contents.append((forms.keys[known], forms.rows[known] + 1 | flags))
        elif self.options.lemmas and len(keys):
            given = self.inflections
            lemmas = english_lemmas() if given is None else Lemmas.from_words(given)
            nearest = np.searchsorted(keys, lemmas.lemmas) % len(keys)
            known = (keys[nearest] == lemmas.lemmas) & ~np.isin(lemmas.forms, stop_keys)
            contents.append((lemmas.forms[known], entries[nearest[known]] | t.BY_LEMMA))
        if self.options.negation:
            contents += self.scope.flags(self.options.negators, self.elisions)
        table = t.build_table(contents, 2 * sum(len(added) for added, _ in contents))
        phrases = [terms.keys[terms.lengths > 1], unscored.keys, prefixes]
        return table, t.phrase_sieve(np.concatenate(phrases))


def lexicon_for(
    lexicon: LexiconInput | None, code: str, scale: ScaleInput | None
) -> tuple[Lexicon, Language | None]:
    """A lexicon for texts in the language `code`, and the rules that it is matched by."""
    loaded = load_for_language(lexicon, code, scale=scale)
    return loaded, rules_of(loaded)


def stop_words_of(language: Language | None) -> Sequence[str]:
    """The function words of a language, or of English."""
    return language["stop_words"] if language else bundled_lines("stop_words")


def _has_table(lexicon: Lexicon, language: Language) -> bool:
    return any(source.file == language.table_name for source in lexicon.sources)


def _unscored_phrases(lexicon: Lexicon, language: Language | None) -> Sequence[str]:
    """The phrases that a language's table marks as unscored, in all their forms."""
    if not (language and _has_table(lexicon, language)):
        return ()
    marked = [term for term in language.marked(*UNSCORED) if not term.isalpha()]
    phrases = list(compress(marked, read_terms(marked, language["elisions"]).lengths > 1))
    return [*phrases, *find_forms(language, phrases).spelt]


def _body_words(lexicon: Lexicon, language: Language | None) -> Mapping[str, int]:
    if language and _has_table(lexicon, language):
        return body_words_of(language)
    return english_body_words() if has_open_v1(lexicon) else {}


def _read_words(
    source: WordList, bundled: Callable[[Language | None], Iterable[str]]
) -> tuple[str, ...]:
    """A file that is named as a language is read, except `english`, which was always a name."""
    if isinstance(source, str) and source == "english":
        source = bundled(None)
    elif isinstance(source, str | os.PathLike):
        known = () if user_path(source).is_file() else languages().values()
        named = next((one for one in known if source == one.name.lower()), None)
        source = bundled(named) if named else read_word_list(source)
    return tuple(sorted(set(source)))


def _read_negators(source: WordList | None, language: Language | None) -> tuple[str, ...]:
    negators = _read_words(negators_of(language) if source is None else source, negators_of)
    if not negators:
        raise ScmError("--negators is empty. List some, or leave out --negation.")
    unmatchable = [negators[i] for i in np.flatnonzero(read_terms(negators).lengths == 0)]
    if unmatchable:
        raise ScmError(
            "--negators: each must be a word or a phrase with no punctuation, "
            f"unlike {listing(unmatchable)}."
        )
    return negators
