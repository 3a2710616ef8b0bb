"""NumPy arrays: their type, and runs of consecutive rows."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
#: The start and the end of a run, such as of some characters of a text.
Span = tuple[int, int]


def ranges(starts: Array, lengths: Array) -> Array:
    """The integers of several ranges, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
