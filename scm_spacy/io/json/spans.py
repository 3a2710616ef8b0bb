"""Find chosen values in JSON lines without making Python objects.

Parsers that build objects hold the GIL, and so cannot use a second core. This one only checks the
syntax, and notes the *span* of each wanted value: its kind, and where it starts and ends. It takes
no decisions. A line that is wrong, or in any way unusual, is marked and left to a real parser.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import LANES, at, copy_lanes, empty, find_lane, inline, kernel, wide
from scm_spacy.io.arrow import Strings, strings_from
from scm_spacy.io.json.plan import MAX_PATH, KeyPath, plain_path
from scm_spacy.io.tally import MAX_NESTING

_Arrays = tuple[Array, ...]
_Paths = tuple[KeyPath, ...]

# What was found under a key. OTHER is an array, or a number that is not a plain integer.
ABSENT, NULL, STRING, INTEGER, TRUE, FALSE, OBJECT, OTHER = range(8)

_QUOTE, _BACKSLASH, _FEED, _COMMA, _COLON, _MINUS, _ZERO, _NINE, _U = b'"\\\n,:-09u'
_A, _Z, _E, _POINT, _PLUS = b"aze.+"
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY = b"{}[]"
_ESCAPES = tuple(b'"\\/bfnrt')
_HEX = np.array([int(chr(i), 16) if i in b"0123456789abcdefABCDEF" else -1 for i in range(256)])
_UNESCAPED = np.frombuffer(bytes.maketrans(b"bfnrt", b"\b\f\n\r\t"), np.uint8)
_NULL, _TRUE, _FALSE = (int.from_bytes(word, "big") for word in (b"null", b"true", b"false"))
# The states of `_name_matcher` that are no prefix of a name, and the empty prefix.
_DEAD, _START = 0, 1


class Spans:
    """The values under `paths` in each of `count` lines.

    The lines are also watched for any other key whose plain name is among `names`.
    """

    def __init__(
        self, data: bytes, count: int, paths: Iterable[KeyPath], names: tuple[str, ...] = ()
    ) -> None:
        self._data = np.frombuffer(data, np.uint8)
        self.is_ascii = bool(self._data.max(initial=0) < 128)
        self._nodes, keys = _key_tree(tuple(paths), names)
        shape = (len(self._nodes), count)
        self._kinds = np.zeros(shape, np.uint8)
        self._starts, self._ends = empty(2 * self._kinds.size, np.int32).reshape(2, *shape)
        #: Where each line starts, and where the last one ends.
        self.bounds = np.zeros(count + 1, np.int32)
        #: Whether each line is one object in strict JSON.
        self.is_valid = np.empty(count, np.bool_)
        #: Whether each line has a key beyond `paths` that spells or leads to a plain name.
        self.has_other_key = np.zeros(count, np.bool_)
        by_line = (self.bounds, self.is_valid, self.has_other_key)
        stack = np.empty(MAX_NESTING + 1, np.int64)
        _scan(self._data, keys, stack, (self._kinds, self._starts, self._ends, *by_line))

    @property
    def paths(self) -> list[KeyPath]:
        """Those that were asked for, and the objects that lead to them."""
        return list(self._nodes)[1:]

    def kinds(self, path: KeyPath) -> Array:
        return np.asarray(self._kinds[self._nodes[path]])

    def first_kinds(self, paths: Sequence[KeyPath]) -> Array:
        """The kind of value under the first of `paths` that each line has."""
        kinds = self.kinds(paths[0])
        for path in paths[1:]:
            kinds = np.where(kinds == ABSENT, self.kinds(path), kinds)
        return kinds

    def is_among(self, path: KeyPath, *kinds: int) -> Array:
        return is_among(self.kinds(path), *kinds)

    def has_text(self, path: KeyPath) -> Array:
        node = self._nodes[path]
        return np.asarray((self._kinds[node] == STRING) & (self._ends[node] > self._starts[node]))

    def first(self, paths: Sequence[KeyPath], lines: Array, *, filled: bool = True) -> Strings:
        """In each of `lines`, the scalar under the first of `paths` that is there, as text.

        With `filled`, a path that holds null or an empty string is not there.
        """
        nodes = np.array([self._nodes[path] for path in paths])
        starts, ends = np.empty((2, len(lines)), np.int32)
        valid = np.empty(len(lines), np.bool_)
        found = (self._kinds, self._starts, self._ends)
        size = _choose(found, nodes, lines, filled, (starts, ends, valid))
        offsets, data = np.zeros(len(lines) + 1, np.int32), empty(size, np.uint8)
        _copy_values(self._data, starts, ends, offsets, data)
        return strings_from(offsets, data[: offsets[-1]], valid)


def is_among(found: Array, *kinds: int) -> Array:
    """Whether each value is absent, null, or of one of `kinds`."""
    allowed = np.zeros(OTHER + 1, np.bool_)
    allowed[[ABSENT, NULL, *kinds]] = True
    return allowed.take(found)


@lru_cache(maxsize=64)
def _key_tree(paths: _Paths, watched: tuple[str, ...]) -> tuple[dict[KeyPath, int], _Arrays]:
    """Number the keys, with the record as 0, and chain those that share a parent and a length."""
    inner = (path[:depth] for path in paths for depth in range(1, len(path) + 1))
    nodes = {path: node for node, path in enumerate(dict.fromkeys([(), *inner]))}
    names = [path[-1].encode() if path else b"" for path in nodes]
    width = max(map(len, names)) + 1
    firsts, nexts = np.zeros((len(nodes), width), np.int64), np.zeros(len(nodes), np.int64)
    for path, node in list(nodes.items())[1:]:
        place = nodes[path[:-1]], len(names[node])
        nexts[node], firsts[place] = firsts[place], node
    steps, whole = _name_matcher(watched)
    states = np.array([_START if watched and len(path) < MAX_PATH else _DEAD for path in nodes])
    for path, node in nodes.items():
        for byte in plain_path(path).encode():
            states[node] = steps[states[node], byte]
    spellings = np.array([list(name.ljust(width)) for name in names], np.uint8)
    return nodes, (firsts, nexts, spellings, states, steps, whole)


@lru_cache(maxsize=64)
def _name_matcher(names: tuple[str, ...]) -> tuple[Array, Array]:
    """An automaton that reads keys as `plain_name` does, and matches the plain `names`.

    Returns the next state by state and byte, and whether each state is a whole name.
    """
    states = {b"": _START}
    for name in map(str.encode, names):
        for end in range(1, len(name) + 1):
            states.setdefault(name[:end], len(states) + 1)
    steps = np.full((len(states) + 1, 256), _DEAD, np.int32)
    punctuation = [byte for byte in range(128) if not chr(byte).isalnum()]
    steps[:, punctuation] = np.arange(len(steps))[:, None]
    for prefix, state in list(states.items())[1:]:
        steps[states[prefix[:-1]], [prefix[-1], prefix.upper()[-1]]] = state
    whole = np.zeros(len(steps), np.bool_)
    whole[[states[name.encode()] for name in names if name]] = True
    return steps, whole


@kernel
def _scan(data: Array, key_tree: _Arrays, stack: Array, found: _Arrays) -> None:
    """Walk each line once, and fill the arrays of a `Spans`."""
    firsts, nexts, names, states, steps, whole = key_tree
    kinds, starts, ends, bounds, is_valid, has_other_key = found
    # Every loop stops at a line feed, and the data ends in one.
    i = 0
    for line in range(len(is_valid)):
        i = _skip_space(data, i)
        ok = data[at(i)] == _OPEN_OBJECT
        # The stack holds the node of each open object: -1 if it is of no interest, -2 for an array.
        depth = node = 0
        while ok:
            byte, start, kind = data[at(i)], i, OTHER
            if byte == _QUOTE:
                i, start, kind = _string_end(data, i + 1)[0], i + 1, STRING
            elif byte in (_OPEN_OBJECT, _OPEN_ARRAY):
                kind = OBJECT if byte == _OPEN_OBJECT else OTHER
                depth += 1
                stack[at(depth)] = node if kind == OBJECT else -2
                i = i + 1 if depth < MAX_NESTING else -1
            else:
                i, kind = _scalar_end(data, i)
            if i < 0:
                i, ok = start, False
                break
            if node > 0:
                ok = kinds[at(node), line] == ABSENT
                kinds[at(node), line], starts[at(node), line] = kind, start
                ends[at(node), line] = i - (kind == STRING)

            # Close what ends here, and pass the comma before the next value.
            i = _skip_space(data, i)
            opened = byte in (_OPEN_OBJECT, _OPEN_ARRAY)
            while depth and data[at(i)] == (
                _CLOSE_ARRAY if stack[at(depth)] == -2 else _CLOSE_OBJECT
            ):
                i, depth, opened = _skip_space(data, i + 1), depth - 1, False
            if depth == 0 or not (opened or data[at(i)] == _COMMA):
                ok = ok and depth == 0 and data[at(i)] == _FEED
                break
            i = i if opened else _skip_space(data, i + 1)
            parent, node = stack[at(depth)], -1
            if parent != -2:
                end, escaped = _string_end(data, i + 1) if data[at(i)] == _QUOTE else (-1, False)
                if end < 0 or (escaped and parent >= 0):
                    ok = False
                    break
                state = _DEAD
                if parent >= 0:
                    node = _child(data, i + 1, end - i - 2, parent, firsts, nexts, names)
                    if node < 0:
                        state = _state_after(data, i + 1, end - 1, states[at(parent)], steps)
                i = _skip_space(data, end)
                if data[at(i)] != _COLON:
                    ok = False
                    break
                i = _skip_space(data, i + 1)
                if state != _DEAD and (whole[at(state)] or data[at(i)] == _OPEN_OBJECT):
                    has_other_key[line] = True
        while data[at(i)] != _FEED:
            i += 1
        i += 1
        is_valid[line], bounds[line + 1] = ok, i


@inline
def _skip_space(data: Array, i: int) -> int:
    while data[at(i)] <= 32 and (data[at(i)] == 32 or data[at(i)] == 9 or data[at(i)] == 13):
        i += 1
    return i


@inline
def _string_end(data: Array, i: int) -> tuple[int, bool]:
    """The place after a string's closing quote, or -1; and whether the string has escapes."""
    escaped = False
    while True:
        while i + LANES <= len(data):
            lane = find_lane(data, i, (_QUOTE, _BACKSLASH, _FEED))
            i += lane
            if lane < LANES:
                break
        byte = data[at(i)]
        i += 1
        if byte == _QUOTE:
            break
        if byte == _BACKSLASH:
            escaped = True
            if data[at(i)] in _ESCAPES:
                i += 1
            elif data[at(i)] == _U and _hex_value(data, i + 1) >= 0:
                i += 5
            else:
                byte = _FEED
        if byte == _FEED:
            i = -1
            break
    return i, escaped


@inline
def _digits_end(data: Array, i: int) -> int:
    """The end of one or more digits, or -1."""
    end = i
    while _ZERO <= data[at(end)] <= _NINE:
        end += 1
    return end if end > i else -1


@inline
def _scalar_end(data: Array, start: int) -> tuple[int, int]:
    """The end, or -1, and the kind of a number, `true`, `false` or `null`."""
    if data[at(start)] > _NINE:
        word, end = 0, start
        while end - start < 6 and _A <= data[at(end)] <= _Z:
            word, end = word << 8 | data[at(end)], end + 1
        kind = (
            NULL if word == _NULL else TRUE if word == _TRUE else FALSE if word == _FALSE else OTHER
        )
        return -1 if kind == OTHER else end, kind
    first = start + (data[at(start)] == _MINUS)
    end = first + 1 if data[at(first)] == _ZERO else _digits_end(data, first)
    kind = OTHER if first > start and data[at(first)] == _ZERO else INTEGER
    if end > 0 and data[at(end)] == _POINT:
        end, kind = _digits_end(data, end + 1), OTHER
    if end > 0 and data[at(end)] | 32 == _E:
        signed = data[at(end + 1)] == _MINUS or data[at(end + 1)] == _PLUS
        end, kind = _digits_end(data, end + 1 + signed), OTHER
    return end, kind


@inline
def _child(
    data: Array, start: int, length: int, parent: int, firsts: Array, nexts: Array, names: Array
) -> int:
    """The node of the key at `start` among the children of `parent`, or -1."""
    node = firsts[at(parent), at(length)] if length < names.shape[1] else 0
    while node:
        same = 0
        while same < length and data[at(start + same)] == names[at(node), at(same)]:
            same += 1
        if same == length:
            break
        node = nexts[at(node)]
    return node if node else -1


@inline
def _state_after(data: Array, i: int, end: int, first: int, steps: Array) -> int:
    """The state of the name matcher after a key. Most keys leave it dead within a few bytes."""
    state = first
    while i < end and state != _DEAD:
        state = steps[at(state), data[at(i)]]
        i += 1
    return _DEAD if state == first else state


@kernel
def _choose(found: _Arrays, nodes: Array, lines: Array, filled: bool, chosen: _Arrays) -> int:
    """For `Spans.first`: choose each line's span, and return the number of bytes in them all."""
    kinds, all_starts, all_ends = found
    starts, ends, valid = chosen
    size = 0
    for row in range(len(lines)):
        line = at(lines[row])
        starts[row], ends[row], valid[row] = 0, 0, False
        for node in nodes:
            valid[row] = STRING <= kinds[node, line] <= FALSE
            if valid[row] and all_ends[node, line] > all_starts[node, line]:
                starts[row], ends[row] = all_starts[node, line], all_ends[node, line]
                break
            if not filled and kinds[node, line] != ABSENT:
                break
        size += ends[row] - starts[row]
    return size


@kernel
def _copy_values(data: Array, starts: Array, ends: Array, offsets: Array, out: Array) -> None:
    """Copy strings into `out` with their escapes undone, which never lengthens them.

    Half of an emoji, which is a surrogate without its partner, becomes U+FFFD.
    """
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
                code, i = _hex_value(data, i + 2), i + 6
                if code >> 10 == 0x36 and data[at(i)] == _BACKSLASH and data[at(i + 1)] == _U:
                    low = _hex_value(data, i + 2)
                    if low >> 10 == 0x37:
                        code, i = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF)), i + 6
                n = _encode_utf8(out, n, 0xFFFD if code >> 11 == 0x1B else code)
        offsets[row + 1] = n


@inline
def _hex_value(data: Array, i: int) -> int:
    """The value of four hexadecimal digits, or -1. It reads no further than a byte that is none."""
    value = 0
    for j in range(i, i + 4):
        digit = _HEX[data[at(j)]]
        value = value << 4 | digit
        if digit < 0:
            break
    return value


@inline
def _encode_utf8(out: Array, n: int, code: int) -> int:
    """Write a character at `n`, and return the place after it."""
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[at(n)] = (0xFF80 >> more & 0xFF if more else 0) | code >> 6 * more
    for j in range(1, more + 1):
        out[at(n + j)] = 0x80 | (code >> 6 * (more - j) & 0x3F)
    return n + more + 1
