"""Records that wait on disk, so that memory does not grow with the corpus."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scm_spacy.arrays import Array

_HELD_RECORDS = 1 << 18
_HASH_BITS = 8


class Spill:
    """Splits records into numbered parts, to be read one at a time in the order they came.

    A record's part is its field `key` without the lowest `shift` bits. By default the key is a
    64-bit hash, and there are 256 parts. The file holds runs of records, each sorted by part.
    """

    def __init__(
        self, path: Path, record: np.dtype, key: str, shift: int = 64 - _HASH_BITS
    ) -> None:
        self._path, self._record, self._key, self._shift = path, record, key, shift
        self._held: list[Array] = []
        self._size = self._written = 0
        #: For each run, the place in the file where each part starts, and where the last ends.
        self._runs: list[Array] = []

    def add(self, **fields: Array) -> None:
        records = np.empty(len(fields[self._key]), self._record)
        for name, values in fields.items():
            records[name] = values
        # As rows of bytes, which NumPy copies much faster than fields.
        self._held.append(records.view(np.uint8).reshape(-1, self._record.itemsize))
        self._size += len(records)
        if self._size >= _HELD_RECORDS:
            self._write()

    def parts(self) -> Iterator[Array]:
        """All the records. If they are few, they come as one part."""
        if not self._runs:
            yield self._take_held().ravel().view(self._record)
            return
        self._write()
        yield from map(self.part, range(max(map(len, self._runs)) - 1))

    def part(self, number: int) -> Array:
        self._write()
        spans = [run[number : number + 2].tolist() for run in self._runs if number + 1 < len(run)]
        data, filled = np.empty(sum(end - start for start, end in spans), np.uint8), 0
        if spans:
            with self._path.open("rb") as file:
                for start, end in spans:
                    file.seek(start)
                    filled += file.readinto(data[filled : filled + end - start].data)
        return data.view(self._record)

    def _take_held(self) -> Array:
        rows = np.concatenate([np.empty((0, self._record.itemsize), np.uint8), *self._held])
        self._held, self._size = [], 0
        return rows

    def _write(self) -> None:
        if not self._size:
            return
        rows = self._take_held()
        parts = rows.ravel().view(self._record)[self._key] >> self._shift
        parts = parts.astype(np.min_scalar_type(parts.max()))
        with self._path.open("ab") as file:
            file.write(rows.take(np.argsort(parts, kind="stable"), axis=0).data)
        sizes = np.bincount(parts) * self._record.itemsize
        self._runs.append(self._written + np.append(0, sizes.cumsum()))
        self._written += rows.size
