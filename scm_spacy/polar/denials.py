"""How much of what a text says is denied.

Encoders put "never friendly" close to "friendly", and no one axis parts them for words that it has
not seen. So denied texts get axes of their own, and this decides how far those apply.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.words import find_words
from scm_spacy.polar.bundled import projected_words

#: The number of words that a negator reaches in a projection, unless the user gives another.
REACH = 5


@cache
def denial_matcher(negation: int = REACH, negators: tuple[str, ...] | None = None) -> Matcher:
    options = MatchOptions.resolve(
        phrases=False, negation=negation, negators=negators, stop_words="english"
    )
    table = projected_words()
    return Matcher(table, options, dict.fromkeys(table.dimensions, 1.0))


def denied_shares(matcher: Matcher, texts: Sequence[str]) -> Array:
    """The negated share of each text's words, weighted by squared distance from the origin."""
    (matches,) = matcher.match(find_words(list(texts)))
    owners = np.repeat(np.arange(len(texts)), np.diff(matches.first))
    weights = np.square(matcher.values[matches.entries]).sum(axis=1)
    denied, total = (
        np.bincount(owners, counted, len(texts)) for counted in (weights * matches.negated, weights)
    )
    return np.asarray(denied / np.where(total > 0, total, 1))
