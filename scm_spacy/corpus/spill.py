"""Records that wait on disk, so that memory does not grow with the corpus."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scm_spacy.arrays import Array

_HELD_RECORDS = 1 << 17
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
        self._held = np.empty(_HELD_RECORDS, record)
        self._size = self._written = 0
        #: For each run, the place in the file where each part starts, and where the last ends.
        self._runs: list[Array] = []

    def add(self, **fields: Array) -> None:
        done, count = 0, len(fields[self._key])
        while done < count:
            room = self._held[self._size : self._size + count - done]
            for name, values in fields.items():
                room[name] = values[done : done + len(room)]
            done, self._size = done + len(room), self._size + len(room)
            if self._size == len(self._held):
                self._write()

    def parts(self) -> Iterator[Array]:
        """All the records. If they are few, they come as one part."""
        if not self._runs:
            yield self._held[: self._size]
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

    def _write(self) -> None:
        if not self._size:
            return
        records, self._size = self._held[: self._size], 0
        parts = records[self._key] >> self._shift
        parts = parts.astype(np.min_scalar_type(parts.max()))
        with self._path.open("ab") as file:
            file.write(records_at(records, np.argsort(parts, kind="stable")).view(np.uint8).data)
        sizes = np.bincount(parts) * self._record.itemsize
        self._runs.append(self._written + np.append(0, sizes.cumsum()))
        self._written += records.nbytes


def records_at(records: Array, rows: Array) -> Array:
    """`records[rows]`, as rows of bytes, which NumPy copies much faster than fields."""
    plain = records.view(np.uint8).reshape(-1, records.dtype.itemsize)
    return plain.take(rows, axis=0).ravel().view(records.dtype)
