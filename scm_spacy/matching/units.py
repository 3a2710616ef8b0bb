"""The form in which the compiled scan holds text.

A *unit* is one character after folding, packed into 32 bits: the code point in bits 0 to 20,
its kind in bits 21 to 24 and, for a combining mark, its rank in canonical order above that.
A *key* is a 64-bit hash of a word's code points.
"""

from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline

KIND_SHIFT = 21
RANK_SHIFT = 25
CODE_MASK = (1 << KIND_SHIFT) - 1

# The order matters: kinds up to UNCASED start a word, and kinds up to MARK continue one.
LOWER, UPPER, UNCASED, MARK, APOSTROPHE, HYPHEN, PUNCTUATION = range(7)
SPACE, EMOJI, FLAG_HALF, JOINER, END = range(7, 12)
# These three appear in the character table only, never in folded text.
IGNORED, KEYCAP, EXPANDS = range(12, 15)

SEED = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def pack(kind: int, code: int = 0, rank: int = 0) -> int:
    return rank << RANK_SHIFT | kind << KIND_SHIFT | code


@inline
def kind_of(unit: Any) -> Any:
    return (unit >> KIND_SHIFT) & 15


@inline
def code_of(unit: Any) -> Any:
    return unit & CODE_MASK


@inline
def extend_key(key: Any, code: Any) -> Any:
    """Add one code point to the key of a word."""
    return (key ^ np.uint64(code)) * _MULTIPLIER


@inline
def chain_keys(phrase: Any, word: Any) -> Any:
    """Add one word to the key of a phrase."""
    return (((phrase << np.uint64(29)) | (phrase >> np.uint64(35))) ^ word) * _MULTIPLIER


@inline
def key_of(units: Array, start: int, end: int) -> Any:
    key = SEED
    for i in range(start, end):
        key = extend_key(key, code_of(units[at(i)]))
    return key
