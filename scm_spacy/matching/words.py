"""Third step of the scan: split folded text into words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, inline, kernel
from scm_spacy.io.arrow import Strings, string_array
from scm_spacy.lanes import LANES, find_lane
from scm_spacy.matching import units as u
from scm_spacy.matching.fold import fold
from scm_spacy.matching.links import blank_links
from scm_spacy.matching.units import code_of, extend_key, kind_of

# What stands between a word and the one before it. A phrase may cross all but BREAK.
BREAK, SPACED, HYPHENATED, CAMEL = range(4)

_HASH, _UNDERSCORE = (u.pack(u.PUNCTUATION, ord(char)) for char in "#_")


@dataclass(frozen=True)
class Words:
    """The words of a batch of texts. Text `t` has the words `first[t]` to `first[t + 1]`."""

    first: Array
    keys: Array
    #: The key of each word without its `'s`.
    stems: Array
    joins: Array
    #: Each word's range in `units`.
    starts: Array
    ends: Array
    units: Array

    def lengths(self, left_out: Array | None = None) -> Array:
        """The number of words in each text."""
        if left_out is None:
            return np.diff(self.first)
        lengths = np.empty(len(self.first) - 1, np.int32)
        _count_kept(self.first, left_out.view(np.uint8), lengths)
        return lengths


@kernel
def _count_kept(first: Array, left_out: Array, lengths: Array) -> None:
    """Few words are left out, so it skips from one of them to the next."""
    for text in range(len(lengths)):
        lengths[text] = first[text + 1] - first[text]
    word = text = 0
    while word < len(left_out):
        if word + LANES < len(left_out):
            word += find_lane(left_out, word, (1,))
        if left_out[word]:
            while first[text + 1] <= word:
                text += 1
            lengths[text] -= 1
        word += 1


def find_words(texts: Sequence[str] | Strings) -> Words:
    units = fold(string_array(texts) if isinstance(texts, Sequence) else texts)
    blank_links(units)
    first = np.empty(len(texts) + 1, np.int32)
    size = len(units) // 4 + 16
    while True:
        arrays = [empty(size, dtype) for dtype in ("u8", "u8", "u1", "i4", "i4")]
        count = split_into(units, first, *arrays)
        if count >= 0:
            keys, stems, joins, starts, ends = (array[:count] for array in arrays)
            return Words(first, keys, stems, joins, starts, ends, units)
        size *= 4


@kernel
def split_into(
    units: Array, first: Array, keys: Array, stems: Array, joins: Array, starts: Array, ends: Array
) -> int:
    """Fill the arrays and return the number of words, or -1 if the arrays are too short."""
    first[0] = 0
    i, n, text, join, in_hashtag = 1, 0, 0, BREAK, False
    while i < len(units):
        unit = units[at(i)]
        kind, start = kind_of(unit), i
        if kind <= u.UNCASED:
            key = stem = u.SEED
            apostrophe = -1
            while True:
                key = extend_key(key, code_of(unit))
                i += 1
                unit = units[at(i)]
                kind = kind_of(unit)
                if kind <= u.MARK:
                    if in_hashtag and kind == u.UPPER and _starts_part(units, i):
                        break
                elif kind == u.APOSTROPHE and kind_of(units[at(i + 1)]) <= u.UNCASED:
                    stem, apostrophe = key, i
                else:
                    break
            if apostrophe != i - 2 or apostrophe < 0 or code_of(units[at(i - 1)]) != ord("s"):
                stem = key
        elif kind == u.EMOJI or kind == u.FLAG_HALF:
            i = _emoji_end(units, i)
            key = stem = u.key_of(units, start, i)
            in_hashtag = False
        else:
            i += 1
            if kind == u.SPACE or kind == u.MARK or kind == u.JOINER:
                in_hashtag = False
                continue
            join = BREAK
            in_hashtag = unit == _HASH or (in_hashtag and unit == _UNDERSCORE)
            if kind == u.END:
                text += 1
                first[text] = n
            continue

        if n == len(keys):
            return -1
        keys[at(n)], stems[at(n)], joins[at(n)] = key, stem, join
        starts[at(n)], ends[at(n)] = start, i
        n += 1
        kind, join = kind_of(units[at(i)]), SPACED
        if kind == u.SPACE:
            i, in_hashtag = i + 1, False
        elif kind == u.HYPHEN and kind_of(units[at(i + 1)]) <= u.UNCASED:
            i, join, in_hashtag = i + 1, HYPHENATED, False
        elif in_hashtag and kind == u.UPPER:
            join = CAMEL
    return n


@inline
def _starts_part(units: Array, i: int) -> bool:
    """Whether a capital in a hashtag starts a word, as the N of #KindNurses and #NHSNurses do."""
    before, after = i - 1, i + 1
    while kind_of(units[before]) == u.MARK:
        before -= 1
    while kind_of(units[after]) == u.MARK:
        after += 1
    previous = kind_of(units[before])
    return previous == u.LOWER or (previous != u.APOSTROPHE and kind_of(units[after]) == u.LOWER)


@inline
def _emoji_end(units: Array, i: int) -> int:
    """The end of a flag, or of emoji joined into one."""
    end = i + 1
    if kind_of(units[i]) == u.FLAG_HALF:
        end += kind_of(units[end]) == u.FLAG_HALF
    else:
        while kind_of(units[end]) == u.JOINER and kind_of(units[end + 1]) == u.EMOJI:
            end += 2
    return end
