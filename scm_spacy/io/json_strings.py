"""Copy JSON strings, whose syntax has been checked, into UTF-8."""

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.lanes import LANES, copy_lanes, find_lane

_BACKSLASH, _U = b"\\u"
_HEX = np.array([int(chr(i), 16) if i in b"0123456789abcdefABCDEF" else -1 for i in range(256)])
_UNESCAPED = np.frombuffer(bytes.maketrans(b"bfnrt", b"\b\f\n\r\t"), np.uint8)


@inline
def hex_value(data: Array, i: int) -> int:
    """The value of four hexadecimal digits, or -1. It reads no further than a byte that is none."""
    value = 0
    for j in range(i, i + 4):
        digit = _HEX[data[at(j)]]
        value = value << 4 | digit
        if digit < 0:
            break
    return value


@kernel
def copy_values(data: Array, starts: Array, ends: Array, offsets: Array, out: Array) -> None:
    """Undoing escapes never lengthens a string. Half of an emoji becomes U+FFFD."""
    n = 0
    for row in range(len(starts)):
        i, end = wide(starts[row]), wide(ends[row])
        while i < end:
            if i + LANES <= len(data) and n + LANES <= len(out):
                # What is copied past the plain part is overwritten next.
                copy_lanes(data, i, out, n)
                plain = min(find_lane(data, i, (_BACKSLASH,)), end - i)
                n, i = n + plain, i + plain
                if plain:
                    continue
            byte = data[at(i)]
            if byte != _BACKSLASH:
                out[at(n)] = byte
                n, i = n + 1, i + 1
            elif data[at(i + 1)] != _U:
                out[at(n)] = _UNESCAPED[data[at(i + 1)]]
                n, i = n + 1, i + 2
            else:
                code, i = hex_value(data, i + 2), i + 6
                if code >> 10 == 0x36 and data[at(i)] == _BACKSLASH and data[at(i + 1)] == _U:
                    low = hex_value(data, i + 2)
                    if low >> 10 == 0x37:
                        code, i = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF)), i + 6
                n = _encode(out, n, 0xFFFD if code >> 11 == 0x1B else code)
        offsets[row + 1] = n


@inline
def _encode(out: Array, n: int, code: int) -> int:
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[at(n)] = (0xFF80 >> more & 0xFF if more else 0) | code >> 6 * more
    for j in range(1, more + 1):
        out[at(n + j)] = 0x80 | (code >> 6 * (more - j) & 0x3F)
    return n + more + 1
