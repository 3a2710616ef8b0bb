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
    64-bit hash, and there are 256 parts.
    """

    def __init__(
        self, stem: Path, record: np.dtype, key: str, shift: int = 64 - _HASH_BITS
    ) -> None:
        self._stem, self._record, self._key, self._shift = stem, record, key, shift
        self._held: list[Array] = []
        self._size = 0
        self._written: set[int] = set()

    def add(self, **fields: Array) -> None:
        records = np.empty(len(fields[self._key]), self._record)
        for name, values in fields.items():
            records[name] = values
        self._held.append(records)
        self._size += len(records)
        if self._size >= _HELD_RECORDS:
            self._write()

    def parts(self) -> Iterator[Array]:
        """All the records. If they are few, they come as one part."""
        if not self._written:
            yield self._take_held()
            return
        self._write()
        for number in sorted(self._written):
            yield self.part(number)

    def part(self, number: int) -> Array:
        self._write()
        if number not in self._written:
            return np.empty(0, self._record)
        return np.fromfile(f"{self._stem}-{number}", self._record)

    def _take_held(self) -> Array:
        # As plain bytes, which NumPy copies much faster than fields.
        plain = f"V{self._record.itemsize}"
        records = np.concatenate([np.empty(0, plain), *(held.view(plain) for held in self._held)])
        self._held, self._size = [], 0
        return records.view(self._record)

    def _write(self) -> None:
        records = self._take_held()
        parts = records[self._key] >> self._shift
        parts = parts.astype(np.min_scalar_type(parts.max(initial=0)))
        ordered = records.view(f"V{self._record.itemsize}")[np.argsort(parts, kind="stable")]
        for number, chunk in enumerate(np.split(ordered, np.bincount(parts).cumsum()[:-1])):
            if len(chunk):
                with Path(f"{self._stem}-{number}").open("ab") as file:
                    file.write(chunk.data)
                self._written.add(number)
