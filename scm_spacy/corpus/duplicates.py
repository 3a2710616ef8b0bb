"""Remember every id or text seen, in 16 bytes each."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import xxhash

from scm_spacy.arrays import Array

_NONE = bytes(16)


def digests(cells: Sequence[str | None]) -> pa.Array:
    """128-bit hashes: among a billion values, the odds that two collide are under 1 in 10**20."""
    data = b"".join([xxhash.xxh3_128_digest(cell.encode()) if cell else _NONE for cell in cells])
    return pa.Array.from_buffers(pa.binary(16), len(cells), [None, pa.py_buffer(data)])


class Seen:
    """A set held as sorted runs, each at least twice the size of the next."""

    def __init__(self) -> None:
        self._runs: list[Array] = []

    def first_sightings(self, column: pa.Array) -> Array:
        """Add digests, and say which are new. An empty id or text is never a duplicate."""
        keys = np.frombuffer(column.buffers()[1] or b"", "S16", len(column), 16 * column.offset)
        fresh, first = np.unique(keys, return_index=True)
        for run in self._runs:
            unseen = run[np.searchsorted(run, fresh) % len(run)] != fresh
            fresh, first = fresh[unseen], first[unseen]
        while self._runs and len(self._runs[-1]) < 2 * len(fresh):
            fresh = np.concatenate([self._runs.pop(), fresh])
            fresh.sort(kind="stable")
        if len(fresh):
            self._runs.append(fresh)
        new: Array = keys == b""
        new[first] = True
        return new
