"""Folds that keep a word with its relatives, so that `kind` cannot give away `unkindness`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from scm_spacy.arrays import Array

_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "mis", "non", "anti", "over", "under", "re")
_FAMILY_LETTERS = 3


def family_folds(terms: Sequence[str], count: int) -> Array:
    """A fold for each term. Terms that start with the same three letters share one.

    A prefix such as `un` is first dropped where a listed term follows it. Families far wider than
    true ones cost nothing, and need no stemmer.
    """
    listed = set(terms)
    families = [_without_prefixes(term, listed)[:_FAMILY_LETTERS] for term in terms]
    # A family that would overfill a fold is no family, but a habit of spelling.
    crowded = {name for name, size in Counter(families).items() if size > len(terms) / count}
    families = [t if name in crowded else name for t, name in zip(terms, families, strict=True)]
    filled, fold_of = [0] * count, {}
    for name, size in sorted(Counter(families).items(), key=lambda pair: (-pair[1], pair[0])):
        fold_of[name] = filled.index(min(filled))
        filled[fold_of[name]] += size
    return np.array([fold_of[name] for name in families])


def _without_prefixes(term: str, listed: set[str]) -> str:
    for prefix in _PREFIXES:
        if term.startswith(prefix):
            rest = _without_prefixes(term.removeprefix(prefix).lstrip("-"), listed)
            # Three letters are too often the start of an unrelated word.
            stems = [rest[:end] for end in range(min(4, max(len(rest), 3)), len(rest) + 1)]
            if not listed.isdisjoint(stems):
                return rest
    return term
