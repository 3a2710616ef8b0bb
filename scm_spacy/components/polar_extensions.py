"""`._.scm_polar`, and the plain data in `doc.user_data` that it is read from."""

from typing import Any, TypedDict
from weakref import WeakSet

import numpy as np
from spacy.tokens import Doc, Span, Token

from scm_spacy.arrays import Array
from scm_spacy.components.annotations import character_range, stored_annotation
from scm_spacy.errors import ScmError
from scm_spacy.polar.quadrants import PLANE, quadrant

KEY = "scm_projector"
VERSION = 2
#: The projectors of this process. An encoder is asked for the Spans that it has not yet read.
LOADED: WeakSet[Any] = WeakSet()


class Places(TypedDict):
    version: int
    length: int
    axes: tuple[str, ...]
    #: Little-endian float64 rows: a range of characters, and its place on each axis.
    rows: bytes
    #: None if the rows are words, to be averaged. Otherwise each is a text that this encoder read.
    encoder: str | None
    #: There is no quadrant within this distance of the origin. Version 1 has none.
    neutral: float


def polar(text: Doc | Span | Token, component: str | None = None) -> dict[str, float | str | None]:
    """The place on each axis, and the quadrant."""
    found: dict[str, Any] = dict.fromkeys(PLANE)
    if (places := stored_annotation(text.doc, KEY, VERSION, component)) is not None:
        for axis, value in zip(places["axes"], _place(text, places).tolist(), strict=True):
            found[axis] = None if value != value else value
    neutral = (places or {}).get("neutral", 0.0)
    return {**found, "quadrant": quadrant(found["warmth"], found["competence"], neutral)}


def _place(text: Doc | Span | Token, places: Places) -> Array:
    rows = np.frombuffer(places["rows"], "<f8").reshape(-1, 2 + len(places["axes"]))
    start, end = character_range(text, places["length"])
    if places["encoder"] is not None:
        read = rows[(rows[:, 0] == start) & (rows[:, 1] == end), 2:]
        return read[0] if len(read) else _encode(text.text, places["encoder"])
    if isinstance(text, Token):
        values = rows[(rows[:, 0] < end) & (rows[:, 1] > start), 2:]
    else:
        values = rows[(rows[:, 0] >= start) & (rows[:, 1] <= end), 2:]
    return values.mean(axis=0) if len(values) else np.full(values.shape[1], np.nan)


def _encode(text: str, identity: str) -> Any:
    for projector in LOADED:
        if projector.identity == identity:
            return projector.placer([text])[0]
    raise ScmError(
        "A Doc keeps the places of its whole text, its sentences and its tokens. Any other Span "
        "needs the encoder that read it: keep that pipeline in a variable, or load it again."
    )
