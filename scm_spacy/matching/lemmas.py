"""Which English words are inflections, and of what.

simplemma's table also joins clippings, dialect and Latin plurals (`ca` to `can`, `don` to `do`,
`opera` to `opus`). In posts those are other words, which would take a stranger's rating, so only
the pairs that English inflection explains are kept.

The table of lemmas, in the form that the scan looks up.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.characters import characters_version
from scm_spacy.matching.resources import bundled_lines, cached_arrays
from scm_spacy.matching.terms import read_terms

_ENDINGS = ("s", "es", "ed", "ing", "er", "est")
_BRITISH = re.compile(r"(?<=o)u(?=r)|(?<=l)l")


def english_inflections() -> dict[str, str]:
    """The lemma of each inflected form."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    rows = [line.split() for line in bundled_lines("irregular")]
    irregular = {form: row[0] for row in rows for form in row[1:] or row}
    # Capitalised forms are names, whose lemmas would mislead a scan that ignores case.
    pairs = {
        form: lemma
        for form, lemma in DefaultDictionaryFactory().get_dictionary("en").items()
        if form.islower() and (_is_regular(form, lemma) or _is_compound(form, lemma, irregular))
    }
    closed = {*bundled_lines("stop_words"), *bundled_lines("negators")}
    # Function words only look inflected (`his`, `during`), but for the forms listed as irregular.
    pairs = {form: lemma for form, lemma in pairs.items() if form not in closed}
    return {form: lemma for form, lemma in (pairs | irregular).items() if form != lemma}


def _is_regular(form: str, lemma: str) -> bool:
    """Whether `form` is `lemma` with an ending, or in the other of British and US spelling."""
    if form.removeprefix(lemma) in _ENDINGS and form not in _ENDINGS:  # Most are, so ask first.
        return True
    form, lemma = (_BRITISH.sub("", word).replace("z", "s") for word in (form, lemma))
    stems = [lemma, lemma + lemma[-1], lemma + "k"]
    for last, changed in (("e", ""), ("y", "i"), ("ey", "i"), ("ie", "y"), ("f", "v"), ("fe", "v")):
        if lemma.endswith(last):
            stems.append(lemma.removesuffix(last) + changed)
    return form == lemma or any(
        form.startswith(stem) and form[len(stem) :] in _ENDINGS for stem in stems
    )


def _is_compound(form: str, lemma: str, irregular: dict[str, str]) -> bool:
    """Whether `form` ends in an irregular form, as `overcame` and `salesmen` do."""
    return any(
        form[cut:] in irregular and form[:cut] + irregular[form[cut:]] == lemma
        for cut in range(2, len(form) - 2)
    )


@dataclass(frozen=True)
class Lemmas:
    """The keys of inflected forms, and the key of each one's lemma."""

    forms: Array
    lemmas: Array

    @classmethod
    def from_words(cls, lemmas: Mapping[str, str]) -> "Lemmas":
        forms, targets = read_terms(list(lemmas)), read_terms(list(lemmas.values()))
        single = (forms.lengths == 1) & (targets.lengths == 1)
        return cls(forms.keys[single], targets.keys[single])


@cache
def english_lemmas() -> Lemmas:
    name = f"lemmas-{version('simplemma')}-{characters_version()}"
    return Lemmas(**cached_arrays(name, lambda: vars(Lemmas.from_words(english_inflections()))))


def inflections_of(terms: Iterable[str]) -> dict[str, str]:
    """The part of the table that leads to `terms`, to be saved beside a lexicon."""
    pairs = english_inflections()
    wanted = np.isin(read_terms(list(pairs.values())).keys, read_terms(list(terms)).keys)
    return dict(pair for pair, keep in zip(pairs.items(), wanted, strict=True) if keep)
