"""The inflected forms of listed terms, such as a lexicon's or the targets'.

A single word has the forms that lie under it in its language's forest. Those of a phrase, or of a
word that the forest lacks, are spelt out by the language's endings.
"""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.lexicon.languages import FUNCTION, Language
from scm_spacy.lexicon.model import normal_form
from scm_spacy.matching.forests import ACCENT, AGREEMENT, CONJUGATION, endings_of, forest_of
from scm_spacy.matching.terms import read_terms

#: In a phrase, only this many words inflect, beside function words.
_INFLECTED_WORDS = 3
_BETWEEN_WORDS = re.compile(r"([ -]|(?<='))")


@dataclass(frozen=True)
class Forms:
    """The other forms of some terms. A row is the place of a form's term among them."""

    #: The single words that the forest has: their keys, their rows, and which are of verbs.
    keys: Array
    rows: Array
    of_verbs: Array
    #: The forms of phrases, and of words that the forest lacks; and their rows.
    spelt: Sequence[str] = ()
    spelt_rows: Sequence[int] = ()
    #: The single words, a line each and compressed, if they were asked for.
    saved: bytes = b""

    @classmethod
    def none(cls) -> "Forms":
        return cls(np.empty(0, np.uint64), np.empty(0, np.int32), np.empty(0, np.bool_))

    def to_data(self) -> dict[str, Any]:
        numbers = zlib.compress((2 * self.rows + self.of_verbs).astype("<i4").tobytes())
        spelt = {"spelt": list(self.spelt), "spelt_rows": list(self.spelt_rows)}
        return {"words": self.saved, "numbers": numbers, **spelt}

    @classmethod
    def from_data(cls, data: Mapping[str, Any], elisions: Sequence[str]) -> "Forms":
        words = zlib.decompress(data["words"]).decode().split() if data["words"] else []
        numbers = np.frombuffer(zlib.decompress(data["numbers"]), "<i4")
        keys, spelt = read_terms(words, elisions).keys, (data["spelt"], data["spelt_rows"])
        return cls(keys, numbers // 2, numbers % 2 == 1, *spelt, data["words"])


def find_forms(
    language: Language, terms: Sequence[str], unlisted: Sequence[str] = (), *, to_save: bool = False
) -> Forms:
    """The forms of `terms`. Those that are nearer to one of the `unlisted` words are left out."""
    forest, listed = forest_of(language), [*terms, *unlisted]
    read = read_terms(listed, language["elisions"])
    nodes = forest.find(read.keys)
    rows = np.flatnonzero(nodes >= 0)
    owners = dict(zip(nodes[rows].tolist()[::-1], rows.tolist()[::-1], strict=True))
    exact = list(owners)
    # A term may itself be typed without its accents.
    for row in rows[forest.steps[nodes[rows]] == ACCENT].tolist():
        owners.setdefault(forest.with_accents(nodes[row]), row)
    owners |= dict.fromkeys(nodes[rows[rows >= len(terms)]].tolist(), -1)
    owner = np.full(len(forest.keys), -1, np.int32)
    for node in sorted(owners):  # An ancestor comes first, so the nearest is written last.
        owner[node : forest.ends[node]] = owners[node]
    owner[exact] = -1
    found = np.flatnonzero(owner >= 0)
    is_verb = np.isin(nodes, forest.verbs)

    others = np.flatnonzero((nodes < 0) & (read.lengths > 0)).tolist()
    spelt = _spell_out(language, {row: normal_form(listed[row]) for row in others})
    keys = read_terms(list(spelt), language["elisions"]).keys
    new = (forest.find(keys) < 0) & ~np.isin(keys, read.keys)
    kept = {x: row for (x, row), ok in zip(spelt.items(), new, strict=True) if ok}
    kept = {form: row for form, row in kept.items() if row < len(terms)}
    saved = b""
    if to_save:
        words = forest.text.tobytes().split(b"\n")
        saved = zlib.compress(b"\n".join([words[node] for node in found.tolist()]))
    singles = forest.keys[found], owner[found], is_verb[owner[found]]
    return Forms(*singles, list(kept), list(kept.values()), saved)


def missing_singulars(language: Language, terms: Sequence[str]) -> dict[str, str]:
    """Each of the `terms` that is a plural, with its singular, unless the terms find that too."""
    forest, rules = forest_of(language), endings_of(language)
    keys = read_terms(terms, language["elisions"]).keys
    found, singulars = {*keys.tolist(), *find_forms(language, terms).keys.tolist()}, {}
    for term, node in zip(terms, forest.find(keys).tolist(), strict=True):
        if node >= 0 and forest.steps[plural := forest.with_accents(node)] == AGREEMENT:
            parent = forest.parent(plural)
            word = forest.word(parent)
            is_missing = (
                int(forest.keys[parent]) not in found and language.marks.get(word) != FUNCTION
            )
            if is_missing and forest.word(plural) in rules.apply("plural", word):
                singulars[term] = word
    return singulars


def forms_by_word(language: Language, words: Sequence[str]) -> dict[str, list[str]]:
    """Each single word, with its genders and numbers, with and without accents."""
    return _forms_by_word(language, words, (ACCENT, AGREEMENT))


def with_plain_spellings(language: Language, phrases: Iterable[str]) -> list[str]:
    """Words and phrases as they are, and as they may be typed without their accents."""
    parts = [phrase.split() for phrase in phrases]
    accented = sorted({word for part in parts for word in part if not word.isascii()})
    typed = _forms_by_word(language, accented, (ACCENT,)) if accented else {}
    spellings = (product(*(typed.get(word, [word]) for word in part)) for part in parts)
    return list(dict.fromkeys(" ".join(words) for each in spellings for words in each))


def _forms_by_word(
    language: Language, words: Sequence[str], steps: Sequence[int]
) -> dict[str, list[str]]:
    forest, rules = forest_of(language), endings_of(language)
    nodes = forest.find(read_terms(words, language["elisions"]).keys).tolist()
    forms = {}
    for word, node in zip(words, nodes, strict=True):
        if node >= 0:
            forms[word] = forest.forms(forest.with_accents(node), steps)
        else:
            own = rules.agreeing(word) if AGREEMENT in steps else [word]
            forms[word] = [typed for form in own for typed in (form, *rules.plain(form))]
    return forms


def _spell_out(language: Language, terms: Mapping[int, str]) -> dict[str, int]:
    """The forms of terms that the forest lacks, each with its row.

    A phrase that starts with a verb takes that verb's forms. In any other, the words agree.
    """
    forest, rules = forest_of(language), endings_of(language)
    parts = {row: [*filter(None, _BETWEEN_WORDS.split(term))] for row, term in terms.items()}
    words = sorted({word for part in parts.values() for word in part if word.isalpha()})
    nodes = forest.find(read_terms(words).keys)
    verbs = {words[i]: nodes[i] for i in np.flatnonzero(np.isin(nodes, forest.verbs)).tolist()}
    agreeing, typed = forms_by_word(language, words), _forms_by_word(language, words, (ACCENT,))
    function_words = set(language["stop_words"])
    by_row = {}
    for row, part in parts.items():
        choices = [[word] for word in part]
        content = [i for i, word in enumerate(part) if word in typed and word not in function_words]
        for i in content[:_INFLECTED_WORDS]:
            choices[i] = (typed if part[0] in verbs else agreeing)[part[i]]
        for i in [i for i, word in enumerate(part) if word in function_words][:_INFLECTED_WORDS]:
            choices[i] = typed.get(part[i], choices[i])
        if part[0] in verbs:
            choices[0] = forest.forms(verbs[part[0]], (ACCENT, AGREEMENT, CONJUGATION))
        elif len(part) == 1 and content:
            derived = [x for base in rules.genders(part[0]) for x in rules.derived(base)]
            derived += [plural for form in derived for plural in rules.apply("plural", form)]
            choices[0] = [*choices[0], *(x for form in derived for x in (form, *rules.plain(form)))]
        by_row[row] = list(map("".join, product(*choices)))
    # `hijas adoptivas` is nearer to `hija adoptiva` than to `hijo adoptivo`, which has more forms.
    spelt: dict[str, int] = {}
    for row in sorted(by_row, key=lambda row: len(by_row[row])):
        for form in by_row[row]:
            spelt.setdefault(form, row)
    return spelt
