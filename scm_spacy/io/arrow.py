"""Move data between NumPy, Python and Arrow, by way of their buffers.

`pyarrow.array` would do the same, but it imports pandas, which adds half to the time that
`scm score` takes to start.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array

#: An Arrow array of type `string`.
Strings: TypeAlias = pa.Array


def number_array(values: Array) -> pa.Array:
    """An Arrow array of the same numbers or booleans, in which NaN is null."""
    if values.dtype == np.bool_:
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, _bits(values)])
    valid = _bits(~np.isnan(values)) if values.dtype.kind == "f" else None
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def string_array(cells: Sequence[str | None]) -> Strings:
    """An Arrow array of the same strings, in which None is null."""
    texts: Any = cells
    valid = None
    if not all(cells):
        valid = np.array([cell is not None for cell in cells])
        texts = [cell or "" for cell in cells]
    if all(map(str.isascii, texts)):
        data = "".join(texts).encode()
    else:
        texts = list(map(str.encode, texts))
        data = b"".join(texts)
    offsets = np.zeros(len(cells) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, texts), np.int32, len(cells)), out=offsets[1:])
    return strings_from(offsets, data, valid)


def strings_from(offsets: Array, data: Array | bytes, valid: Array | None) -> Strings:
    """The inverse of `bytes_of`. A string is null where `valid` is false."""
    buffers = [None if valid is None else _bits(valid), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def bytes_of(strings: Strings) -> tuple[Array, Array]:
    """Offsets and UTF-8 data: string `i` is `data[offsets[i]:offsets[i + 1]]`. Null is empty."""
    _, offsets, data = strings.buffers()
    arrays = (
        np.frombuffer(offsets or bytes(4), np.int32)[strings.offset :][: len(strings) + 1],
        np.frombuffer(data or b"", np.uint8),
    )
    for array in arrays:
        array.flags.writeable = False  # So Numba sees one type, and compiles once.
    return arrays


def contains_any(strings: Strings, characters: bytes) -> bool:
    """Whether any string may hold one of some ASCII characters. It spares looking at each."""
    data = bytes_of(strings)[1].tobytes()
    return any(character in data for character in characters)


def list_array(first: Array, values: Array) -> pa.Array:
    """Row `i` holds `values[first[i]:first[i + 1]]`."""
    return pa.ListArray.from_arrays(number_array(first.astype(np.int32)), number_array(values))


def numbers_of(array: pa.Array, dtype: type) -> Array:
    """The values of an array that has no nulls."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def _bits(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
