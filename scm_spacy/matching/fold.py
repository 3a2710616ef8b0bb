"""First step of the scan: decode HTML entities, and fold case, composition and style."""

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, empty, inline, kernel, wide
from scm_spacy.io.arrow import Strings, bytes_of
from scm_spacy.matching import units as u
from scm_spacy.matching.characters import ENTITY_LENGTH, characters
from scm_spacy.matching.units import code_of, kind_of

_END = u.pack(u.END)
_EMOJI = u.pack(u.EMOJI)
_AMPERSAND, _HASH, _STAR, _SEMICOLON = map(ord, "&#*;")
_LONGEST_EXPANSION = 18


def fold(texts: Strings) -> Array:
    """Return the units of all the texts.

    An END unit comes first and follows each text, so kernels can look at a unit's neighbours
    with no test of bounds.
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
    numeric_entities: Array,
    units: Array,
    offsets: Array,
) -> int:
    """Fill `units` from valid UTF-8. Return how many were used, or 0 if there is no room.

    Unless it is empty, `offsets` gets the place in its own text of each unit's character.
    """
    units[0], n = _END, 1
    for text in range(len(bounds) - 1):
        i, end = wide(bounds[text]), wide(bounds[text + 1])
        origin = i  # Byte `i` starts character `i - origin`.
        if n + end - i + 1 > len(units):
            return 0
        while True:
            run = i
            while i < end and data[at(i)] < 128 and data[at(i)] != _AMPERSAND:
                units[at(n)] = table[data[at(i)]]
                n, i = n + 1, i + 1
            if len(offsets):
                for j in range(run, i):
                    offsets[at(n - i + j)] = j - origin
            if i == end:
                break
            before, offset = n, i - origin
            if data[at(i)] == _AMPERSAND:
                char, i = _entity(data, i + 1, end, entity_names, entity_codes, numeric_entities)
            else:
                more = 1 + (data[at(i)] >= 0xE0) + (data[at(i)] >= 0xF0)
                char = data[at(i)] & (0x3F >> more)
                for j in range(i + 1, i + 1 + more):
                    char = char << 6 | (data[at(j)] & 0x3F)
                i, origin = i + 1 + more, origin + more
            unit = table[at(char)]
            if kind_of(unit) != u.EXPANDS:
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
        units[at(n)], n = _END, n + 1
    return n


@inline
def _append(units: Array, n: int, unit: int) -> int:
    kind, before = kind_of(unit), units[n - 1]
    if kind == u.KEYCAP:
        code = code_of(before)
        if 48 <= code <= 57 or code in (_HASH, _STAR):
            units[n - 1] = _EMOJI | code
    elif kind != u.IGNORED and (kind != u.JOINER or kind_of(before) == u.EMOJI):
        # Marks go in canonical order. Unicode's stream-safe format allows 30 in a row.
        j, rank = n, unit >> u.RANK_SHIFT
        while rank and units[j - 1] >> u.RANK_SHIFT > rank and n - j < 30:
            units[j] = units[j - 1]
            j -= 1
        units[j] = unit
        n += 1
    return n


@kernel
def _entity(
    chars: Array, i: int, end: int, names: Array, codes: Array, numeric: Array
) -> tuple[int, int]:
    """Read the entity after an ampersand. Return its code point and where the text goes on."""
    while True:
        stop = i
        while stop < end and stop - i < ENTITY_LENGTH and chars[stop] != _SEMICOLON:
            stop += 1
        if stop in (i, end) or chars[stop] != _SEMICOLON:
            return _AMPERSAND, i
        if chars[i] == _HASH:
            code = _number(chars, i + 1, stop)
            if 0 <= code < len(numeric):
                code = numeric[code]
        else:
            code = _named(chars, i, stop, names, codes)
        if code < 0:
            return _AMPERSAND, i
        i = stop + 1
        # Dumps often escape twice (`&amp;amp;`), so an ampersand may start another entity.
        if code != _AMPERSAND:
            return code, i


@inline
def _number(chars: Array, start: int, stop: int) -> int:
    base = 16 if start < stop and chars[start] | 32 == ord("x") else 10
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
def _named(chars: Array, start: int, stop: int, names: Array, codes: Array) -> int:
    low, high = 0, len(names)
    while low < high:
        middle, order = (low + high) // 2, 0
        for j in range(ENTITY_LENGTH):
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
