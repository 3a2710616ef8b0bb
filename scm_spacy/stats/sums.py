"""Sums of rows by key: in a hash table for sparse keys, and in an array for dense ones."""

from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, prefetch, wide

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_STEP = 1 << 17
_AHEAD = 12


class KeyedSums:
    """Memory grows with the number of distinct keys, and not with the number of rows added."""

    def __init__(self, width: int, dtype: type = np.int32) -> None:
        self._keys = np.zeros(0, np.int64)
        self._sums: Array = np.zeros((0, width), dtype)
        #: For each slot of a hash table, the row of its key plus one.
        self._slots = np.zeros(0, np.int32)
        self._size = 0
        #: No sum is further from 0 than this.
        self._peak = 0

    def __len__(self) -> int:
        return self._size

    def __getstate__(self) -> dict[str, Any]:
        """Without the spare rows, and without the hash table, which `add` makes again."""
        keys, sums = self._keys[: self._size], self._sums[: self._size]
        return vars(self) | {"_keys": keys, "_sums": sums, "_slots": self._slots[:0]}

    def add(self, keys: Array, values: Array, rows: Array) -> None:
        """Add `values[rows[i]]` to the sum of `keys[i]`."""
        values, start = np.ascontiguousarray(values), 0
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        while start < len(keys):
            new, sources = keys[start : start + _STEP], rows[start : start + _STEP]
            safe = self._widen(largest)
            self._reserve(self._size + len(new))
            table = (self._keys, self._sums, self._slots)
            self._size, done, peak = _add(new, values, sources, *table, self._size, safe)
            start, self._peak = start + done, max(self._peak, peak)

    def merge(self, other: "KeyedSums", groups: Array, span: int) -> None:
        """Add another's sums, whose keys are `group * span + rest`. `groups` has their new ones."""
        keys, sums = other.items()
        for start in range(0, len(keys), _STEP):
            own = regroup(keys[start : start + _STEP].copy(), groups, span)
            values = sums[start : start + _STEP].astype(np.promote_types(sums.dtype, np.int32))
            self.add(own, values, np.arange(len(own)))

    def items(self) -> tuple[Array, Array]:
        """The keys, in the order they came, and their sums. Nothing may be added afterwards."""
        self._slots = np.zeros(0, np.int32)
        return self._keys[: self._size], self._sums[: self._size]

    def _widen(self, largest: int) -> int:
        """Widen integers until one more value is sure to fit. Return the peak up to which it is."""
        while self._sums.dtype.kind == "i" and self._sums.itemsize < 8:
            if self._peak <= (safe := int(np.iinfo(self._sums.dtype).max) - largest):
                return safe
            self._sums = self._sums.astype(f"i{2 * self._sums.itemsize}")
        return int(np.iinfo(np.int64).max)

    def _reserve(self, needed: int) -> None:
        if needed > len(self._keys):
            self._keys, self._sums = _own(self._keys), _own(self._sums)
            # Resizing in place spares holding the old and the new array at once.
            self._keys.resize(needed + needed // 16, refcheck=False)
            self._sums.resize((len(self._keys), self._sums.shape[1]), refcheck=False)
        if 3 * needed > 2 * len(self._slots):
            self._slots = np.zeros(1 << (2 * needed).bit_length(), np.int32)
            _index(self._keys[: self._size], self._slots)


class DenseSums:
    """Sums for the keys from 0 to the largest so far."""

    def __init__(self, width: int, dtype: type = np.int64) -> None:
        self._sums: Array = np.zeros((0, width), dtype)

    def add(self, keys: Array, values: Array, rows: Array) -> None:
        """Add `values[rows[i]]` to the sum of `keys[i]`."""
        needed = int(keys.max(initial=-1)) + 1
        if needed > len(self._sums):
            self._sums = _own(self._sums)
            self._sums.resize((needed + needed // 16, self._sums.shape[1]), refcheck=False)
        _add_dense(keys, np.ascontiguousarray(values), rows, self._sums)

    def merge(self, other: "DenseSums", keys: Array) -> None:
        """Add another's sums. `keys` has the new key of each."""
        self.add(keys, other.first(len(keys)), np.arange(len(keys)))

    def first(self, size: int) -> Array:
        """The sums of the keys below `size`. Nothing may be added afterwards."""
        self._sums = _own(self._sums)
        self._sums.resize((size, self._sums.shape[1]), refcheck=False)
        return self._sums


def regroup(keys: Array, groups: Array, span: int) -> Array:
    """Change keys of the form `group * span + rest`, in place, to each group's new number."""
    moves = (groups - np.arange(len(groups))) * span
    for start in range(0, len(keys), _STEP):
        keys[start : start + _STEP] += moves[keys[start : start + _STEP] // span]
    return keys


def _own(array: Array) -> Array:
    """An array that was unpickled cannot be resized."""
    return np.require(array, requirements="O")


def sum_by(keys: Array, values: Array, size: int) -> Array:
    """Add up the rows of `values` by their `keys`, for the keys below `size`."""
    sums = DenseSums(values.shape[1], np.promote_types(values.dtype, np.int64).type)
    sums.add(keys, values, np.arange(len(keys)))
    return sums.first(size)


def sorting_order(keys: Array) -> Array:
    """`np.argsort` for distinct keys that are not negative, by the much faster `np.sort`."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys)
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return np.asarray(packed)


@inline
def _home(key: int, slots: Array) -> Any:
    """The first slot to try, from the high bits of the product, which are the well mixed ones."""
    return wide((np.uint64(key) * _MULTIPLIER) >> np.uint64(32)) * len(slots) >> 32


@inline
def _slot(key: int, keys: Array, slots: Array) -> Any:
    mask, slot = len(slots) - 1, _home(key, slots)
    while slots[at(slot)] and keys[at(slots[at(slot)] - 1)] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _index(keys: Array, slots: Array) -> None:
    for row in range(len(keys)):
        slots[_slot(keys[row], keys, slots)] = row + 1


@kernel
def _add(
    new: Array,
    values: Array,
    rows: Array,
    keys: Array,
    sums: Array,
    slots: Array,
    size: int,
    safe: int,
) -> tuple[int, int, int]:
    """Stop once a sum is beyond `safe`. Return the new size, how many were added, and the peak."""
    peak = 0
    for i in range(len(new)):
        # Ask for memory well before it is needed: first the slot, and later the row it names.
        if i + 2 * _AHEAD < len(new):
            prefetch(slots, _home(new[i + 2 * _AHEAD], slots))
            coming = max(slots[at(_home(new[i + _AHEAD], slots))] - 1, 0)
            prefetch(keys, coming)
            prefetch(sums, coming * sums.shape[1])
        slot = _slot(new[i], keys, slots)
        if not slots[slot]:
            keys[size] = new[i]
            size += 1
            slots[slot] = size
        row, source = at(slots[slot] - 1), at(rows[i])
        for column in range(sums.shape[1]):
            sums[row, column] += values[source, column]
            peak = max(peak, abs(wide(sums[row, column])))
        if peak > safe:
            return size, i + 1, peak
    return size, len(new), peak


@kernel
def _add_dense(keys: Array, values: Array, rows: Array, sums: Array) -> None:
    for i in range(len(keys)):
        key, row = at(keys[i]), at(rows[i])
        for column in range(values.shape[1]):
            sums[key, column] += values[row, column]
