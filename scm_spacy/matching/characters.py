"""First step of the scan: decode HTML entities, and fold case, composition and style.

Folding makes `Kind`, `KIND` and `𝐤𝐢𝐧𝐝` the same letters. Its result is an array of *units*. A unit
is one folded character, packed into 32 bits::

    bits 0 to 20    the code point, in lower case
    bits 21 to 24   its kind, such as UPPER, MARK or EMOJI
    bits 25 to 31   for a combining mark, its rank in canonical order

What each code point folds to is worked out once, from Unicode's data, and cached as a table.
"""

import os
import re
import unicodedata
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from html import unescape
from html.entities import html5
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, inline, kernel, wide
from scm_spacy.io.arrow import Strings, bytes_of
from scm_spacy.io.outputs import write_atomically

_KIND_SHIFT, RANK_SHIFT = 21, 25
_CODE_MASK = (1 << _KIND_SHIFT) - 1

# The order matters: kinds up to UNCASED start a word, and kinds up to MARK continue one.
LOWER, UPPER, UNCASED, MARK, APOSTROPHE, HYPHEN, PUNCTUATION = range(7)
SPACE, EMOJI, FLAG_HALF, JOINER, END = range(7, 12)
# These three appear in the character table only, never in folded text.
IGNORED, KEYCAP, EXPANDS = range(12, 15)
_END_UNIT, _EMOJI_UNIT = END << _KIND_SHIFT, EMOJI << _KIND_SHIFT

_APOSTROPHES = "'’‘‛ʼʻ`´′＇\u1fef\u1ffd"
_HYPHENS = "-\u2010\u2011\ufe63\uff0d"
# Unicode lists these as emoji, but in running text they are punctuation.
_NOT_EMOJI = "#*©®™‼⁉〰〽"
# Styled letters for which Unicode gives no decomposition: small capitals, and letters in a box.
_STYLED = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE )?(?:CIRCLED|SQUARED) LATIN (CAPITAL|SMALL) LETTER)"
    r" ([A-Z])"
)
# The ranges that hold every assigned character, but for surrogates and private use.
_ASSIGNED = (range(0xD800), range(0xF900, 0x33480), range(0xE0000, 0xE01F0))
_LONGEST_ENTITY = max(map(len, html5))
_AMPERSAND, _HASH, _STAR, _SEMICOLON, _X = map(ord, "&#*;x")
_LONGEST_EXPANSION = 18


def make_unit(kind: int, code: int = 0, rank: int = 0) -> int:
    return rank << RANK_SHIFT | kind << _KIND_SHIFT | code


@inline
def kind_of(unit: Any) -> Any:
    return (unit >> _KIND_SHIFT) & 15


@inline
def code_of(unit: Any) -> Any:
    return unit & _CODE_MASK


def fold(texts: Strings) -> Array:
    """The units of all the texts, end to end.

    An END unit comes first and follows each text, so kernels can look at a unit's neighbours
    without a test of bounds.
    """
    bounds, data = bytes_of(texts)
    size = len(data) + len(data) // 16 + len(texts) + 64
    while True:
        units, offsets = empty(size, np.uint32), np.empty(0, np.int32)
        used = fold_into(data, bounds, *characters(), units, offsets)
        if used:
            return units[:used]
        size *= 2


@kernel
def fold_into(
    data: Array,
    bounds: Array,
    table: Array,
    expansions: Array,
    entity_names: Array,
    entity_codes: Array,
    numeric: Array,
    units: Array,
    offsets: Array,
) -> int:
    """Fill `units` from valid UTF-8. Return how many were used, or 0 if there is no room.

    Unless it is empty, `offsets` gets the character offset of each unit in its own text.
    """
    units[0], n = _END_UNIT, 1
    for text in range(len(bounds) - 1):
        i, end = wide(bounds[text]), wide(bounds[text + 1])
        origin = i  # Byte `i` starts character `i - origin`.
        if n + end - i + 1 > len(units):
            return 0
        while True:
            # Most text is plain ASCII, which has a tight loop of its own.
            run = i
            while i < end and data[at(i)] < 128 and data[at(i)] != _AMPERSAND:
                units[at(n)] = table[data[at(i)]]
                n, i = n + 1, i + 1
            if len(offsets):
                for j in range(run, i):
                    offsets[at(n - i + j)] = j - origin
            if i == end:
                break
            # What stopped the loop is an entity or a character of several bytes.
            before, offset = n, i - origin
            if data[at(i)] == _AMPERSAND:
                char, i = _read_entity(data, i + 1, end, entity_names, entity_codes, numeric)
            else:
                more = 1 + (data[at(i)] >= 0xE0) + (data[at(i)] >= 0xF0)
                char = data[at(i)] & (0x3F >> more)
                for j in range(i + 1, i + 1 + more):
                    char = char << 6 | (data[at(j)] & 0x3F)
                i, origin = i + 1 + more, origin + more
            unit = table[at(char)]
            if kind_of(unit) != EXPANDS:
                n = _append(units, n, unit)
            elif n + _LONGEST_EXPANSION + end - i + 1 > len(units):
                return 0
            else:
                j = code_of(unit)
                while expansions[j]:
                    n, j = _append(units, n, expansions[j]), j + 1
            if len(offsets):
                for j in range(before, n):
                    offsets[j] = offset
        if len(offsets):
            offsets[n] = end - origin
        units[at(n)], n = _END_UNIT, n + 1
    return n


@inline
def _append(units: Array, n: int, unit: int) -> int:
    """Add a unit after the first `n`, or merge it into the last. Return the new count."""
    kind, before = kind_of(unit), units[n - 1]
    if kind == KEYCAP:
        code = code_of(before)
        if 48 <= code <= 57 or code in (_HASH, _STAR):
            units[n - 1] = _EMOJI_UNIT | code
    elif kind != IGNORED and (kind != JOINER or kind_of(before) == EMOJI):
        # Marks go in canonical order. Unicode's stream-safe format allows 30 in a row.
        j, rank = n, unit >> RANK_SHIFT
        while rank and units[j - 1] >> RANK_SHIFT > rank and n - j < 30:
            units[j] = units[j - 1]
            j -= 1
        units[j] = unit
        n += 1
    return n


@kernel
def _read_entity(
    chars: Array, i: int, end: int, names: Array, codes: Array, numeric: Array
) -> tuple[int, int]:
    """Read the entity after an ampersand. Return its code point and where the text goes on."""
    while True:
        stop = i
        while stop < end and stop - i < _LONGEST_ENTITY and chars[stop] != _SEMICOLON:
            stop += 1
        if stop in (i, end) or chars[stop] != _SEMICOLON:
            return _AMPERSAND, i
        if chars[i] == _HASH:
            code = _numeric_entity(chars, i + 1, stop)
            if 0 <= code < len(numeric):
                code = numeric[code]
        else:
            code = _named_entity(chars, i, stop, names, codes)
        if code < 0:
            return _AMPERSAND, i
        i = stop + 1
        # Dumps often escape twice (`&amp;amp;`), so an ampersand may start another entity.
        if code != _AMPERSAND:
            return code, i


@inline
def _numeric_entity(chars: Array, start: int, stop: int) -> int:
    """The code point of `&#233;` or `&#xE9;`, or -1 if the digits are not valid."""
    base = 16 if start < stop and chars[start] | 32 == _X else 10
    start += base == 16
    code = 0 if start < stop else -1
    for i in range(start, stop):
        char = wide(chars[i])
        digit = char - 48 if 48 <= char <= 57 else (char | 32) - 87 if char >= 65 else 99
        if not 0 <= digit < base or (char > 57 and digit < 10):
            return -1
        code = min(code * base + digit, 0x110000)
    return 0xFFFD if code == 0x110000 else code


@inline
def _named_entity(chars: Array, start: int, stop: int, names: Array, codes: Array) -> int:
    """The code point of an entity such as `&eacute;`, by binary search, or -1."""
    low, high = 0, len(names)
    while low < high:
        middle, order = (low + high) // 2, 0
        for j in range(_LONGEST_ENTITY):
            # Adding 1 keeps a NUL in the text apart from the padding.
            ours = wide(chars[start + j]) + 1 if start + j < stop else 0
            theirs = wide(names[middle, j]) + 1 if names[middle, j] else 0
            order = ours - theirs
            if order or not theirs:
                break
        if order == 0:
            return codes[middle]
        if order < 0:
            high = middle
        else:
            low = middle + 1
    return -1


class Characters(NamedTuple):
    """Lookup tables for `fold`."""

    #: The unit of each code point. For kind EXPANDS, its code is an index into `expansions`.
    table: Array
    #: Runs of units, each ended by a 0.
    expansions: Array
    #: Names of HTML entities, sorted, one per row, padded with zeros; and their code points.
    entity_names: Array
    entity_codes: Array
    #: The code points meant by `&#0;` to `&#159;`.
    numeric_entities: Array


@cache
def characters() -> Characters:
    return Characters(**cached_arrays("characters", _build_tables))


def _build_tables() -> dict[str, Array]:
    import regex

    chars = [chr(code) for block in _ASSIGNED for code in block]
    emoji = set(regex.findall(r"\p{Emoji}", "".join(chars))) - set(_NOT_EMOJI)
    classes = sorted({unicodedata.combining(char) for char in chars} | {0})
    table = np.full(0x110000, make_unit(PUNCTUATION, 0xFFFD), np.uint32)
    expansions: list[int] = []
    for char in chars:
        if unicodedata.category(char) == "Lo" and unicodedata.is_normalized("NFKD", char):
            table[ord(char)] = make_unit(UNCASED, ord(char))  # Most are, and this is quick.
            continue
        units = [unit for part in _decompose(char) for unit in _units_of(part, emoji, classes)]
        if len(units) == 1:
            table[ord(char)] = units[0]
        else:
            table[ord(char)] = make_unit(EXPANDS, len(expansions))
            expansions += [*units, 0]
    names = sorted(name[:-1] for name in html5 if name.endswith(";"))
    padded_names = [list(name.encode().ljust(_LONGEST_ENTITY, b"\0")) for name in names]
    numeric_entities = [ord(unescape(f"&#{code};") or "\ufffd") for code in range(160)]
    return {
        "table": table,
        "expansions": np.array(expansions, np.uint32),
        "entity_names": np.array(padded_names, np.uint8),
        "entity_codes": np.array([ord(html5[name + ";"][0]) for name in names], np.uint32),
        "numeric_entities": np.array(numeric_entities, np.uint32),
    }


def _decompose(char: str) -> str:
    """The plain characters that `char` stands for."""
    if char in _APOSTROPHES or char in _HYPHENS:
        return char
    styled = _STYLED.fullmatch(unicodedata.name(char, ""))
    if styled:
        return styled[2] if styled[1] == "CAPITAL" else styled[2].lower()
    plain = unicodedata.normalize("NFKD", char)
    # Only letters become letters: `™` must not lengthen the word before it.
    if char.isalnum() and all(unicodedata.category(part)[0] in "LNM" for part in plain):
        return plain
    if len(plain) == 1 and "\uff01" <= char <= "\uff5e":  # Full-width ASCII.
        return plain
    return unicodedata.normalize("NFD", char)


def _units_of(char: str, emoji: set[str], classes: list[int]) -> list[int]:
    """The units of a character that has no further decomposition."""
    code, category = ord(char), unicodedata.category(char)
    if char in _APOSTROPHES:
        return [make_unit(APOSTROPHE, ord("'"))]
    if char in _HYPHENS:
        return [make_unit(HYPHEN, ord("-"))]
    if char.isspace() or char == "\N{ZERO WIDTH SPACE}":
        return [make_unit(SPACE, ord(" "))]
    if char == "\N{ZERO WIDTH JOINER}":
        return [make_unit(JOINER, code)]
    if char == "\N{COMBINING ENCLOSING KEYCAP}":
        return [make_unit(KEYCAP)]
    selector = 0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF
    skin_tone = 0x1F3FB <= code <= 0x1F3FF
    if category == "Cf" or selector or skin_tone:
        return [make_unit(IGNORED)]
    if category[0] == "M":
        return [make_unit(MARK, code, classes.index(unicodedata.combining(char)))]
    if category[0] in "LN":
        kind = UPPER if char.isupper() else LOWER if char.islower() else UNCASED
        return [make_unit(kind, ord(part)) for part in char.casefold()]
    if 0x1F1E6 <= code <= 0x1F1FF:
        return [make_unit(FLAG_HALF, code)]
    return [make_unit(EMOJI if char in emoji else PUNCTUATION, code)]


def cached_arrays(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Load the arrays saved under `name` in the user's cache folder, or build and save them.

    `name` must hold the version of whatever they depend on beyond `_table_version`. A cache that
    is damaged or cannot be written costs time, never a result.
    """
    folder = Path(os.environ.get("SCM_SPACY_CACHE") or platformdirs.user_cache_dir("scm_spacy"))
    path = folder / f"{name}-{_table_version()}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as saved:
        return dict(saved)
    arrays = build()
    with suppress(OSError), write_atomically(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]
    return arrays


@cache
def _table_version() -> str:
    """A digest of this package, and of the versions of Unicode and of the library of emoji."""
    package = Path(__file__).parent
    sources = sorted([*package.glob("*.py"), *package.glob("word_lists/*.txt")])
    versions = f"{unicodedata.unidata_version} {version('regex')}".encode()
    return xxhash.xxh3_64_hexdigest(b"".join([versions, *map(Path.read_bytes, sources)]))
