"""Hash authors and ids. The hash decides an author's bucket, so changing it moves intervals."""

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel
from scm_spacy.io.arrow import Strings, bytes_of, string_array

# What tables hold in place of a name that is not known.
_NOBODY = ("", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "[deleted]")


def name_hashes(names: Strings) -> Array:
    """A 64-bit hash of each name without its outer spaces, or 0 where there is no name."""
    hashes, nobody = np.empty(len(names), np.uint64), np.empty(len(_NOBODY), np.uint64)
    _hash(*bytes_of(names), hashes)
    _hash(*bytes_of(string_array(_NOBODY)), nobody)
    hashes[np.isin(hashes, nobody)] = 0
    return hashes


@kernel
def _hash(offsets: Array, data: Array, hashes: Array) -> None:
    """FNV-1a, then the finaliser of SplitMix64, so that every bit is usable."""
    for row in range(len(hashes)):
        start, end = offsets[row], offsets[row + 1]
        while start < end and data[start] == 32:
            start += 1
        while start < end and data[end - 1] == 32:
            end -= 1
        value = np.uint64(0xCBF29CE484222325)
        for i in range(start, end):
            value = (value ^ np.uint64(data[at(i)])) * np.uint64(0x100000001B3)
        value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        hashes[row] = value ^ value >> np.uint64(31)
