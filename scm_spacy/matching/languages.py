"""What the scan knows of languages: their function words, and English lemmas.

A text's language is guessed from its function words and its script. The guess is right about many
posts taken together, and is not meant to label a single one.

A word that is not listed falls back to its English lemma. The lemmas come from simplemma's
table, which also joins clippings, dialect and Latin plurals (`ca` to `can`, `opera` to `opus`). In
posts those are other words, so only the pairs that English inflection explains are kept.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel
from scm_spacy.matching import terms as t
from scm_spacy.matching.characters import UNCASED, cached_arrays, code_of, kind_of
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.words import Words

UNKNOWN, ENGLISH = 0, 1
# Other scripts start with Greek, but the Latin letters of Vietnamese come after it.
_FIRST_OTHER_LETTER, _LATIN_ADDITIONS = 0x370, (0x1E00, 0x1F00)


def guess_languages(words: Words) -> Array:
    """For each text, the number of the language that most of its words belong to."""
    languages = np.empty(len(words.first) - 1, np.uint8)
    votes = np.zeros(len(language_names()) - 1, int)
    _vote(words, _table(), votes, languages)
    return languages


def language_names() -> list[str]:
    """The name of each number that `guess_languages` gives. The last is for a tie."""
    return ["unknown", *_function_words(), "a language with another script", "another language"]


@cache
def _function_words() -> dict[str, list[str]]:
    pairs = (line.split(": ") for line in bundled_lines("languages"))
    return {name: words.split() for name, words in pairs}


@cache
def _table() -> Array:
    """Each word's value has a bit for every language that uses it."""
    bits: dict[str, int] = {}
    for number, words in enumerate(_function_words().values(), ENGLISH):
        bits |= {word: bits.get(word, 0) | 1 << number for word in words}
    # An elision counts only where a language's rules have split it off.
    return t.table_of(bits, 4, [word for word in bits if word.endswith("'")])


@kernel
def _vote(words: Words, table: Array, votes: Array, languages: Array) -> None:
    """English wins ties. It is counted apart, so that most English texts never touch `votes`."""
    for text in range(len(languages)):
        english, others = 0, False
        for word in range(words.first[text], words.first[text + 1]):
            bits, unit = t.get(table, words.keys[at(word)]), words.units[at(words.starts[at(word)])]
            english += bits >> ENGLISH & 1
            code = code_of(unit)
            if code >= _FIRST_OTHER_LETTER and kind_of(unit) <= UNCASED:
                latin = _LATIN_ADDITIONS[0] <= code < _LATIN_ADDITIONS[1]
                bits = 0 if latin else 1 << (len(votes) - 1)
            if bits >> (ENGLISH + 1):
                others = True
                for language in range(ENGLISH + 1, len(votes)):
                    votes[language] += bits >> language & 1
        best = ENGLISH if english else UNKNOWN
        if others:
            most = english
            for language in range(ENGLISH + 1, len(votes)):
                if votes[language] > most:
                    best, most = language, votes[language]
                elif votes[language] == most and best > ENGLISH:
                    best = len(votes)
                votes[language] = 0
        languages[text] = best


_ENDINGS = ("s", "es", "ed", "ing", "er", "est")
# How the end of a lemma may change before an ending: `hoping`, `bullied`, `dying`, `wolves`.
_STEM_CHANGES = {"e": "", "y": "i", "ey": "i", "ie": "y", "f": "v", "fe": "v"}
# The letters that British spelling adds: `colour`, `travelled`.
_BRITISH = re.compile(r"(?<=o)u(?=r)|(?<=l)l")


@dataclass(frozen=True)
class Lemmas:
    """The keys of inflected forms, and the key of each one's lemma."""

    forms: Array
    lemmas: Array

    @classmethod
    def from_words(cls, inflections: Mapping[str, str]) -> "Lemmas":
        forms, lemmas = read_terms(list(inflections)), read_terms(list(inflections.values()))
        single = (forms.lengths == 1) & (lemmas.lengths == 1)
        return cls(forms.keys[single], lemmas.keys[single])


@cache
def english_lemmas() -> Lemmas:
    name = f"lemmas-{version('simplemma')}"
    return Lemmas(**cached_arrays(name, lambda: vars(Lemmas.from_words(english_inflections()))))


def inflections_of(terms: Iterable[str]) -> dict[str, str]:
    """The inflections whose lemmas are among `terms`, to be saved beside a lexicon."""
    pairs = english_inflections()
    wanted = np.isin(read_terms(list(pairs.values())).keys, read_terms(list(terms)).keys)
    return dict(pair for pair, keep in zip(pairs.items(), wanted, strict=True) if keep)


def english_inflections() -> dict[str, str]:
    """The lemma of each inflected form."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    # A word that stands alone in the list only looks inflected, and is its own lemma.
    rows = [line.split() for line in bundled_lines("irregular")]
    irregular = {form: lemma for lemma, *forms in rows for form in forms or [lemma]}
    # Function words only look inflected too (`his`, `during`), unless they are listed as irregular.
    function_words = {*bundled_lines("stop_words"), *bundled_lines("negators")}
    pairs = {
        form: lemma
        for form, lemma in DefaultDictionaryFactory().get_dictionary("en").items()
        if form.islower()  # The others are names, which would mislead a scan that ignores case.
        and form not in function_words
        and (_is_regular(form, lemma) or _is_compound(form, lemma, irregular))
    }
    return {form: lemma for form, lemma in (pairs | irregular).items() if form != lemma}


def _is_regular(form: str, lemma: str) -> bool:
    """Whether `form` is `lemma` with an ending, or in the other of British and US spelling."""
    if form.removeprefix(lemma) in _ENDINGS and form not in _ENDINGS:  # Most are, so ask first.
        return True
    form, lemma = (_BRITISH.sub("", word).replace("z", "s") for word in (form, lemma))
    stems = [lemma, lemma + lemma[-1], lemma + "k"]
    for end, changed in _STEM_CHANGES.items():
        if lemma.endswith(end):
            stems.append(lemma.removesuffix(end) + changed)
    return form == lemma or any(
        form.startswith(stem) and form[len(stem) :] in _ENDINGS for stem in stems
    )


def _is_compound(form: str, lemma: str, irregular: dict[str, str]) -> bool:
    """Whether `form` ends in an irregular form, as `overcame` and `salesmen` do."""
    return any(
        form[cut:] in irregular and form[:cut] + irregular[form[cut:]] == lemma
        for cut in range(2, len(form) - 2)
    )


def bundled_lines(name: str) -> list[str]:
    """The lines of a file in `word_lists/`, without its comments."""
    lines = (Path(__file__).parent / "word_lists" / f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
