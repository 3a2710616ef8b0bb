"""The table of lemmas, in the form that the scan looks up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.cache import cached_arrays
from scm_spacy.matching.characters import characters_version
from scm_spacy.matching.inflections import english_inflections
from scm_spacy.matching.terms import read_terms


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
