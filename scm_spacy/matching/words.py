"""Second step of the scan: blank out URLs and @handles, which are not words.

Third step of the scan: split folded text into words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import LANES, at, empty, find_lane, inline, kernel
from scm_spacy.io.arrow import Strings, string_array
from scm_spacy.matching import characters as u
from scm_spacy.matching.characters import (
    code_of,
    fold,
    kind_of,
)

SEED = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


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


def _label(text: str) -> int:
    return int.from_bytes(text.encode(), "big")


_BLANK = u.pack(u.PUNCTUATION, ord("?"))
_AT, _COLON, _DOT, _SLASH, _UNDERSCORE, _LESS, _MORE, _QUOTE = (
    u.pack(u.PUNCTUATION, ord(char)) for char in '@:./_<>"'
)
_SCHEMES = tuple(map(_label, ("http", "https", "ftp")))
_DOMAINS = tuple(map(_label, ("com", "org", "net", "edu", "gov", "io", "uk")))
_WWW = _label("www")
# A word in running text, but the end of most Bluesky and Mastodon handles.
_SOCIAL = _label("social")


@kernel
def blank_links(units: Array) -> None:
    """Turn each URL and handle into punctuation, in place."""
    i = 1
    while i < len(units):
        if i + LANES < len(units):
            i += find_lane(units, i, (_AT, _DOT, _COLON))
        unit = units[at(i)]
        if unit != _AT and unit != _DOT and unit != _COLON:
            i += 1
            continue
        start = end = i
        if unit == _AT:
            end = _handle_end(units, i + 1)
            start = i if end > i + 1 else end
        elif unit == _COLON:
            if units[i + 1] == _SLASH and units[i + 2] == _SLASH:
                for length in (5, 4, 3):
                    if i > length and _read_label(units, i - length, i) in _SCHEMES:
                        start = i - length
                        break
                end = _url_end(units, i)
        elif _in_label(units[i - 1]) and _in_label(units[i + 1]):
            while _in_label(units[start - 1]):
                start -= 1
            last, end = _host(units, start)
            has_path = units[end] == _SLASH
            if _read_label(units, start, i) == _WWW:
                end = _url_end(units, end)
            elif _read_label(units, last, end) in _DOMAINS:
                end = _url_end(units, end) if has_path else end
            elif has_path and end - last == 2 and kind_of(units[last]) == u.LOWER:
                end = _url_end(units, end)
            else:
                start = end
        for j in range(start, end):
            units[j] = _BLANK
        i = max(end, i + 1)


@inline
def _in_label(unit: int) -> bool:
    """Whether a unit may stand in one dotted part of a host name."""
    return (kind_of(unit) <= u.UNCASED and code_of(unit) < 128) or kind_of(unit) == u.HYPHEN


@inline
def _read_label(units: Array, start: int, end: int) -> int:
    """A short ASCII label as one integer, or 0."""
    label = 0
    for i in range(start, end):
        if end - start > 7 or not _in_label(units[i]):
            label = 0
            break
        label = label << 8 | code_of(units[i])
    return label


@inline
def _host(units: Array, start: int) -> tuple[int, int]:
    """The start of the last label, and the end, of the dotted name at `start`."""
    last = end = start
    while _in_label(units[end]):
        end += 1
        if units[end] == _DOT and _in_label(units[end + 1]):
            last = end = end + 1
    return last, end


@inline
def _url_end(units: Array, i: int) -> int:
    while kind_of(units[i]) < u.SPACE and units[i] not in (_LESS, _MORE, _QUOTE):
        i += 1
    return i


@inline
def _handle_end(units: Array, start: int) -> int:
    last, end = _host(units, start)
    domain = _read_label(units, last, end)
    if last == start or not (domain == _SOCIAL or domain in _DOMAINS):
        end = start
        while kind_of(units[end]) <= u.MARK or units[end] == _UNDERSCORE:
            end += 1
    if (
        end > start
        and kind_of(units[end]) == u.APOSTROPHE
        and code_of(units[end + 1]) == ord("s")
        and kind_of(units[end + 2]) > u.MARK
    ):
        end += 2
    return end


# What stands between a word and the one before it. A phrase may cross all but BREAK.
BREAK, SPACED, HYPHENATED, CAMEL = range(4)

_HASH, _HASHTAG_UNDERSCORE = (u.pack(u.PUNCTUATION, ord(char)) for char in "#_")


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
            key = stem = SEED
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
            key = stem = key_of(units, start, i)
            in_hashtag = False
        else:
            i += 1
            if kind == u.SPACE or kind == u.MARK or kind == u.JOINER:
                in_hashtag = False
                continue
            join = BREAK
            in_hashtag = unit == _HASH or (in_hashtag and unit == _HASHTAG_UNDERSCORE)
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
