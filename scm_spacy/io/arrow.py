"""Move data between NumPy, Python and Arrow by buffer.

`pyarrow.array` imports pandas, which would add half to the start-up time of `scm score`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

Array = np.ndarray[Any, Any]


def _bits(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def number_array(values: Array) -> pa.Array:
    """NaN becomes null."""
    if values.dtype == np.bool_:
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, _bits(values)])
    valid = _bits(~np.isnan(values)) if values.dtype.kind == "f" else None
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def string_array(cells: Sequence[str | None]) -> pa.Array:
    texts: Any = cells
    valid = None
    if not all(cells):
        valid = _bits(np.array([cell is not None for cell in cells]))
        texts = [cell or "" for cell in cells]
    joined = "".join(texts)
    lengths = map(len, texts) if joined.isascii() else map(len, map(str.encode, texts))
    offsets = np.zeros(len(cells) + 1, np.int32)
    np.cumsum(np.fromiter(lengths, np.int32, len(cells)), out=offsets[1:])
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(joined.encode())]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def list_array(first: Array, values: Array) -> pa.Array:
    """Row `i` holds `values[first[i]:first[i + 1]]`."""
    return pa.ListArray.from_arrays(number_array(first.astype(np.int32)), number_array(values))


def numbers_of(array: pa.Array, dtype: type) -> Array:
    """The values of an array that has no nulls."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]
