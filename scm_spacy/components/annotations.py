"""What `scm_lexicon` stores on a Doc.

It is plain msgpack data under `doc.user_data["scm_lexicon"][component name]`, placed by character
offset, so it survives DocBin, other processes and retokenising, and is read with no lexicon.
"""

from typing import Any, TypedDict

import numpy as np

KEY = "scm_lexicon"
VERSION = 1

#: A match's range of characters, and whether it is negated.
PLACE = np.dtype([("start", "<i4"), ("end", "<i4"), ("negated", "?")])


class Annotation(TypedDict):
    version: int
    #: The length of the text. It tells when the data was copied to a part of the Doc.
    length: int
    dimensions: tuple[str, ...]
    denominator: str
    #: Each word's start and end, as little-endian int32.
    words: bytes
    #: For each match: its term, its PLACE, and per dimension its value (little-endian float64,
    #: NaN if it has none) and its pole (int8), both after any negation.
    terms: list[str]
    places: bytes
    values: bytes
    poles: bytes


def unpack(annotation: Annotation) -> tuple[np.ndarray[Any, Any], ...]:
    """The words, places, values and poles as arrays."""
    width = len(annotation["dimensions"])
    return (
        np.frombuffer(annotation["words"], "<i4").reshape(-1, 2),
        np.frombuffer(annotation["places"], PLACE),
        np.frombuffer(annotation["values"], "<f8").reshape(-1, width),
        np.frombuffer(annotation["poles"], np.int8).reshape(-1, width),
    )
