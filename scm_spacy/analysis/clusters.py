"""Hash the authors, ids and texts by which posts are clustered.

A hash decides its cluster's bucket, so changing one moves intervals.
"""

from typing import Any, NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.io.arrow import Strings, bytes_of, string_array
from scm_spacy.io.cells import MISSING_NAME
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.units import SEED, chain_keys
from scm_spacy.matching.words import Words

#: Equal texts are copies if they have this many different words, or the second number in all.
#: Shorter ones, such as survey answers, are equal by chance.
COPY_WORDS, _COPY_WORDS_IN_ALL = 6, 10
#: A retweet that was cut to 140 characters still has this many of its original's.
_OPENING_CHARACTERS = 90
_NOBODY = (*MISSING_NAME, "[deleted]")


class TextHashes(NamedTuple):
    """Of a text's words alone: not its case, punctuation, links, handles or a leading RT."""

    whole: Array
    opening: Array
    #: Whether the text is too long to equal another by chance.
    long: Array


def name_hashes(names: Strings) -> Array:
    """A 64-bit hash of each name, or 0 where there is none.

    Outer spaces are ignored, and `101.0`, as pandas writes a column with gaps, is `101`.
    """
    hashes, nobody = np.empty(len(names), np.uint64), np.empty(len(_NOBODY), np.uint64)
    _hash_names(*bytes_of(names), hashes)
    _hash_names(*bytes_of(string_array(_NOBODY)), nobody)
    _clear(hashes, nobody)
    return hashes


def text_hashes(words: Words) -> TextHashes:
    size = len(words.first) - 1
    hashes = TextHashes(np.empty(size, np.uint64), np.empty(size, np.uint64), np.empty(size, "?"))
    _hash_texts(words.first, words.keys, words.starts, words.ends, read_terms(["rt"]).keys, *hashes)
    return hashes


def joint_hashes(first: Array, second: Array) -> Array:
    hashes = np.empty(len(first), np.uint64)
    _hash_pairs(np.array(first, np.uint64), np.array(second, np.uint64), hashes)
    return hashes


@inline
def _mixed(value: Any) -> Any:
    """The finaliser of SplitMix64, after which every bit is usable."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@kernel
def _hash_names(offsets: Array, data: Array, hashes: Array) -> None:
    """By FNV-1a."""
    for row in range(len(hashes)):
        start, end = wide(offsets[row]), wide(offsets[row + 1])
        while start < end and data[start] == 32:
            start += 1
        while start < end and data[end - 1] == 32:
            end -= 1
        point = end - 1
        while point > max(start, end - 3) and data[point] == 48:  # 0
            point -= 1
        if start < point < end - 1 and data[point] in (44, 46):  # A comma or a point
            digit = start + (data[start] == 45)  # A minus
            while digit < point and 48 <= data[digit] <= 57:
                digit += 1
            end = point if digit == point else end
        value = np.uint64(0xCBF29CE484222325)
        for i in range(start, end):
            value = (value ^ np.uint64(data[at(i)])) * np.uint64(0x100000001B3)
        hashes[row] = _mixed(value)


@kernel
def _clear(hashes: Array, unwanted: Array) -> None:
    for value in unwanted:
        for row in range(len(hashes)):
            hashes[row] = np.uint64(0) if hashes[row] == value else hashes[row]


@kernel
def _hash_texts(
    first: Array,
    keys: Array,
    starts: Array,
    ends: Array,
    prefix: Array,
    whole: Array,
    opening: Array,
    long: Array,
) -> None:
    for text in range(len(whole)):
        start, end = wide(first[text]), wide(first[text + 1])
        while start < end and keys[at(start)] == prefix[0]:
            start += 1
        key = early = SEED
        for word in range(start, end):
            key = chain_keys(key, keys[at(word)])
            near = ends[at(word)] - starts[at(start)] <= _OPENING_CHARACTERS
            early = key if near | (word - start < COPY_WORDS) else early
        whole[text], opening[text] = _mixed(key), _mixed(early)
        different = end - start
        for word in range(start + 1, end if different < _COPY_WORDS_IN_ALL else start):
            again = False
            for earlier in range(start, word):
                again |= keys[at(earlier)] == keys[at(word)]
            different -= again
        long[text] = different >= COPY_WORDS


@kernel
def _hash_pairs(first: Array, second: Array, hashes: Array) -> None:
    for row in range(len(hashes)):
        hashes[row] = _mixed(chain_keys(first[row], second[row]))
