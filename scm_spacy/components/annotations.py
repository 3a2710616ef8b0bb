"""What `scm_lexicon` stores on a Doc.

It is plain msgpack data under `doc.user_data["scm_lexicon"][component name]`, placed by character
offset, so it survives DocBin, other processes and retokenising, and is read with no lexicon.
"""

from typing import Any, TypedDict

import numpy as np

KEY = "scm_lexicon"
VERSION = 1


class Annotation(TypedDict):
    version: int
    #: The length of the text. It tells when the data was copied to a part of the Doc.
    length: int
    dimensions: tuple[str, ...]
    denominator: str
    #: As `TextScanner` returns them, little-endian.
    words: bytes
    terms: list[str]
    matches: bytes


def unpack(annotation: Annotation) -> list[np.ndarray[Any, Any]]:
    """The ranges of the words; and the ranges, values and poles of the matches."""
    width = len(annotation["dimensions"])
    matches = np.frombuffer(annotation["matches"], "<f8").reshape(-1, 2 + 2 * width)
    words = np.frombuffer(annotation["words"], "<i4").reshape(-1, 2)
    return [words, matches[:, :2].astype(int), matches[:, 2 : 2 + width], matches[:, 2 + width :]]
