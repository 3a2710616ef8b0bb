"""Second step of the scan: split folded text into words.

A word is a run of letters and digits with any apostrophes inside it, or an emoji. A hashtag in
CamelCase is split at its capitals. URLs and @handles are blanked out first, since they are not
words. Only *elisions* depend on the language: in French `l'` is a word, so `l'honnêteté` is two.

From here on a word is known by its *key*, a 64-bit hash of its code points. The key of a phrase is
made by chaining the keys of its words.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import LANES, at, empty, find_lane, inline, kernel
from scm_spacy.io.arrow import Strings, string_array
from scm_spacy.matching import characters as chars
from scm_spacy.matching.characters import code_of, fold, kind_of

#: What stands between a word and the one before it. A phrase may cross all but BREAK.
BREAK, SPACED, HYPHENATED, CAMEL = range(4)
#: The key of the empty word.
SEED = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_BLANK, _HASH, _AT, _COLON, _DOT, _SLASH, _UNDERSCORE, _LESS, _MORE, _QUOTE = (
    chars.make_unit(chars.PUNCTUATION, ord(char)) for char in '?#@:./_<>"'
)
_S = ord("s")
# The parts of a URL that `_read_label` is compared with, each as one integer.
_SCHEMES = tuple(map(int.from_bytes, (b"http", b"https", b"ftp")))
_DOMAINS = tuple(map(int.from_bytes, (b"com", b"org", b"net", b"edu", b"gov", b"io", b"uk")))
_WWW = int.from_bytes(b"www")
# This is a word in running text, but the end of most Bluesky and Mastodon handles.
_SOCIAL = int.from_bytes(b"social")


class Words(NamedTuple):
    """The words of a batch of texts. Text `t` has the words `first[t]` to `first[t + 1]`."""

    first: Array
    keys: Array
    #: The key of each word without its `'s`.
    stems: Array
    #: What stands before each word: BREAK, SPACED, HYPHENATED or CAMEL.
    joins: Array
    #: Each word's range in `units`.
    starts: Array
    ends: Array
    units: Array

    def lengths(self, left_out: Array | None = None) -> Array:
        """The number of words in each text, without those that `left_out` marks."""
        if left_out is None:
            return np.diff(self.first)
        lengths = np.empty(len(self.first) - 1, np.int32)
        _count_kept(self.first, left_out.view(np.uint8), lengths)
        return lengths


def find_words(texts: Sequence[str] | Strings, elisions: Sequence[str] = ()) -> Words:
    """Fold some texts, and split them into words. `elisions` are words that end in `'`."""
    elided = elision_keys(tuple(elisions))
    units = fold(string_array(texts) if isinstance(texts, Sequence) else texts)
    blank_links(units)
    first = np.empty(len(texts) + 1, np.int32)
    size = len(units) // 4 + 16
    while True:
        arrays = [empty(size, dtype) for dtype in ("u8", "u8", "u1", "i4", "i4")]
        count = split_into(units, elided, first, *arrays)
        if count >= 0:
            return Words._make([first, *(array[:count] for array in arrays), units])
        size *= 4


@cache
def elision_keys(elisions: tuple[str, ...]) -> Array:
    """The keys of the elisions without their apostrophes."""
    return find_words(elisions).keys.copy() if elisions else np.empty(0, np.uint64)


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


@kernel
def split_into(
    units: Array,
    elisions: Array,
    first: Array,
    keys: Array,
    stems: Array,
    joins: Array,
    starts: Array,
    ends: Array,
) -> int:
    """Fill the arrays and return the number of words, or -1 if the arrays are too short."""
    first[0] = 0
    i, n, text, join, in_hashtag = 1, 0, 0, BREAK, False
    while i < len(units):
        unit = units[at(i)]
        kind, start = kind_of(unit), i
        if kind <= chars.UNCASED:
            key = stem = SEED
            apostrophe = -1
            while True:
                key = extend_key(key, code_of(unit))
                i += 1
                unit = units[at(i)]
                kind = kind_of(unit)
                if kind <= chars.MARK:
                    if in_hashtag and kind == chars.UPPER and _starts_camel_word(units, i):
                        break
                elif kind != chars.APOSTROPHE:
                    break
                elif _is_elided(elisions, key):
                    key, i = extend_key(key, code_of(unit)), i + 1
                    break
                elif kind_of(units[at(i + 1)]) <= chars.UNCASED:
                    stem, apostrophe = key, i
                else:
                    break
            # The stem differs from the key only if the word ends in `'s`.
            if apostrophe != i - 2 or apostrophe < 0 or code_of(units[at(i - 1)]) != _S:
                stem = key
        elif kind == chars.EMOJI or kind == chars.FLAG_HALF:
            i = _emoji_end(units, i)
            key = stem = key_of(units, start, i)
            in_hashtag = False
        else:
            i += 1
            if kind == chars.SPACE or kind == chars.MARK or kind == chars.JOINER:
                in_hashtag = False
                continue
            join = BREAK
            in_hashtag = unit == _HASH or (in_hashtag and unit == _UNDERSCORE)
            if kind == chars.END:
                text += 1
                first[text] = n
            continue

        if n == len(keys):
            return -1
        keys[at(n)], stems[at(n)], joins[at(n)] = key, stem, join
        starts[at(n)], ends[at(n)] = start, i
        n += 1
        # What directly follows the word decides how the next one is joined to it.
        kind, join = kind_of(units[at(i)]), SPACED
        if kind == chars.SPACE:
            i, in_hashtag = i + 1, False
        elif kind == chars.HYPHEN and kind_of(units[at(i + 1)]) <= chars.UNCASED:
            i, join, in_hashtag = i + 1, HYPHENATED, False
        elif in_hashtag and kind == chars.UPPER:
            join = CAMEL
    return n


@inline
def _is_elided(elisions: Array, key: Any) -> bool:
    found = False
    for i in range(len(elisions)):
        found |= elisions[i] == key
    return found


@inline
def _starts_camel_word(units: Array, i: int) -> bool:
    """Whether a capital in a hashtag starts a word, as the N of #KindNurses and #NHSNurses do."""
    before, after = i - 1, i + 1
    while kind_of(units[before]) == chars.MARK:
        before -= 1
    while kind_of(units[after]) == chars.MARK:
        after += 1
    previous, following = kind_of(units[before]), kind_of(units[after])
    return previous == chars.LOWER or (previous != chars.APOSTROPHE and following == chars.LOWER)


@inline
def _emoji_end(units: Array, i: int) -> int:
    """The end of a flag, or of emoji joined into one."""
    end = i + 1
    if kind_of(units[i]) == chars.FLAG_HALF:
        end += kind_of(units[end]) == chars.FLAG_HALF
    else:
        while kind_of(units[end]) == chars.JOINER and kind_of(units[end + 1]) == chars.EMOJI:
            end += 2
    return end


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
            # A dotted name is a URL if it is like `www.a.de`, `example.com` or `bit.ly/x`.
            while _in_label(units[start - 1]):
                start -= 1
            last, end = _read_host(units, start)
            has_path = units[end] == _SLASH
            if _read_label(units, start, i) == _WWW:
                end = _url_end(units, end)
            elif _read_label(units, last, end) in _DOMAINS:
                end = _url_end(units, end) if has_path else end
            elif has_path and end - last == 2 and kind_of(units[last]) == chars.LOWER:
                end = _url_end(units, end)
            else:
                start = end
        for j in range(start, end):
            units[j] = _BLANK
        i = max(end, i + 1)


@inline
def _in_label(unit: int) -> bool:
    """Whether a unit may stand in one dotted part of a host name."""
    return (kind_of(unit) <= chars.UNCASED and code_of(unit) < 128) or kind_of(unit) == chars.HYPHEN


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
def _read_host(units: Array, start: int) -> tuple[int, int]:
    """The start of the last label, and the end, of the dotted name at `start`."""
    last = end = start
    while _in_label(units[end]):
        end += 1
        if units[end] == _DOT and _in_label(units[end + 1]):
            last = end = end + 1
    return last, end


@inline
def _url_end(units: Array, i: int) -> int:
    while kind_of(units[i]) < chars.SPACE and units[i] not in (_LESS, _MORE, _QUOTE):
        i += 1
    return i


@inline
def _handle_end(units: Array, start: int) -> int:
    """The end of the handle that starts after an `@`, with its domain and its `'s`."""
    last, end = _read_host(units, start)
    domain = _read_label(units, last, end)
    if last == start or not (domain == _SOCIAL or domain in _DOMAINS):
        end = start
        while kind_of(units[end]) <= chars.MARK or units[end] == _UNDERSCORE:
            end += 1
    apostrophe = end > start and kind_of(units[end]) == chars.APOSTROPHE
    if apostrophe and code_of(units[end + 1]) == _S and kind_of(units[end + 2]) > chars.MARK:
        end += 2
    return end
