"""Sparse sums of integer rows by key."""

from typing import Any

import numpy as np

from scm_spacy.compiled import Array, at, inline, kernel

_NARROW_LIMIT = np.iinfo(np.int32).max
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class KeyedSums:
    """Memory grows with the number of distinct keys, and not with the number of rows added."""

    def __init__(self, width: int) -> None:
        self._keys = np.zeros(0, np.int64)
        self._sums = np.zeros((0, width), np.int32)
        #: For each slot of a hash table, the row of its key plus one.
        self._slots = np.zeros(0, np.int32)
        self._size = 0
        self._bound = 0

    def add(self, keys: Array, values: Array, rows: Array) -> None:
        """Add `values[rows[i]]` to the sum of `keys[i]`."""
        self._widen(len(keys) * int(np.abs(values).max(initial=0)))
        if (needed := self._size + len(keys)) > len(self._keys):
            # Resizing in place spares holding the old and the new array at once.
            self._keys.resize(needed + needed // 8, refcheck=False)
            self._sums.resize((len(self._keys), self._sums.shape[1]), refcheck=False)
        if 2 * needed > len(self._slots):
            self._slots = np.zeros(1 << (2 * needed).bit_length(), np.int32)
            _index(self._keys[: self._size], self._slots)
        self._size = _add(keys, values, rows, self._keys, self._sums, self._slots, self._size)

    def items(self) -> tuple[Array, Array]:
        """The keys, in the order they came, and their sums."""
        return self._keys[: self._size], self._sums[: self._size]

    def _widen(self, growth: int) -> None:
        """Go from 32 to 64 bits before any sum could overflow."""
        self._bound += growth
        if self._sums.dtype == np.int32 and self._bound > _NARROW_LIMIT:
            self._bound = growth + max(
                int(self._sums.max(initial=0)), -int(self._sums.min(initial=0))
            )
            if self._bound > _NARROW_LIMIT // 2:
                self._sums = self._sums.astype(np.int64)


@inline
def _slot(key: int, keys: Array, slots: Array) -> Any:
    mask = len(slots) - 1
    slot = np.int64((np.uint64(key) * _MULTIPLIER) >> np.uint64(33)) & mask
    while slots[at(slot)] and keys[at(slots[at(slot)] - 1)] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _index(keys: Array, slots: Array) -> None:
    for row in range(len(keys)):
        slots[_slot(keys[row], keys, slots)] = row + 1


@kernel
def _add(
    new: Array, values: Array, rows: Array, keys: Array, sums: Array, slots: Array, size: int
) -> int:
    for i in range(len(new)):
        slot = _slot(new[i], keys, slots)
        if not slots[slot]:
            keys[size] = new[i]
            size += 1
            slots[slot] = size
        row, source = at(slots[slot] - 1), at(rows[i])
        for column in range(sums.shape[1]):
            sums[row, column] += values[source, column]
    return size
