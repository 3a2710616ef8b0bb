"""How much of what a text says is denied.

Encoders put "never friendly" close to "friendly", and no one axis parts them for words that it has
not seen. So denied texts get axes of their own, and this decides how far those apply.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.bundled import bundled_lines
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.words import find_words
from scm_spacy.polar.bundled import projected_words

_REACH = 3
_NEAR_NEGATORS = ("hardly", "rarely", "scarcely", "seldom")


@cache
def denial_matcher() -> Matcher:
    negators = [*bundled_lines("negators"), *_NEAR_NEGATORS]
    options = MatchOptions.resolve(
        phrases=False, negation=_REACH, negators=negators, stop_words="english"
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
