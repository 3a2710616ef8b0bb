"""A word that is not listed falls back to its English lemma. The lemmas come from simplemma's
table, which also joins clippings, dialect and Latin plurals (`ca` to `can`, `opera` to `opus`). In
posts those are other words, so only the pairs that English inflection explains are kept.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.characters import cached_arrays
from scm_spacy.matching.resources import bundled_lines
from scm_spacy.matching.terms import read_terms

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
