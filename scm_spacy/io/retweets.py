"""Tell a retweet by its text.

It starts with `RT @`, also in a corpus that was lower-cased, or whose handles were masked
(`RT <user>`) or removed (`RT :`). Half of a dump may be retweets, so the test is compiled.
"""

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import inline, kernel, wide
from scm_spacy.io.arrow import Strings, bytes_of

_SPACE, _QUOTE, _AT, _COLON = b' "@:'
_RT, _MASK, _ELLIPSIS, _DOTS = (tuple(x.encode()) for x in ("rt", "<user>", "…", " ..."))
_LOWER_CASE = 0x20


def retweet_marks(texts: Strings) -> tuple[Array, Array]:
    """Which texts are retweets, and which of those end as if they were cut short."""
    marked, cut = np.zeros((2, len(texts)), np.bool_)
    _mark(*bytes_of(texts), marked, cut)
    return marked, cut


@kernel
def _mark(offsets: Array, data: Array, marked: Array, cut: Array) -> None:
    for row in range(len(marked)):
        i, end = wide(offsets[row]), wide(offsets[row + 1])
        i += i < end and data[i] in (_SPACE, _QUOTE)
        if not _holds(data, i, end, _RT, _LOWER_CASE):
            continue
        i += 2 + (i + 2 < end and data[i + 2] == _SPACE)
        if i < end and (data[i] in (_AT, _COLON) or _holds(data, i, end, _MASK, _LOWER_CASE)):
            while data[end - 1] <= _SPACE:
                end -= 1
            marked[row] = True
            cut[row] = _holds(data, end - 3, end, _ELLIPSIS, 0) or (
                end - 4 > i and _holds(data, end - 4, end, _DOTS, 0)
            )


@inline
def _holds(data: Array, start: int, end: int, wanted: tuple[int, ...], fold: int) -> bool:
    same = start + len(wanted) <= end
    for i in range(len(wanted)):
        same = same and data[start + i] | fold == wanted[i]
    return same
