"""What the components store on a Doc.

It is plain msgpack data under `doc.user_data[factory name][component name]`, placed by character
offset, so it survives DocBin, other processes and retokenising, and is read with no lexicon.

The `._.scm_*` attributes. Getters are module-level, so that any process can load them.

`._.scm_polar`, and the plain data in `doc.user_data` that it is read from.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict
from weakref import WeakSet

import numpy as np
from spacy.tokens import Doc, Span, Token

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, too_new, warn
from scm_spacy.matching.counts import Counts
from scm_spacy.polar.quadrants import PLANE, quadrant

LEXICON_KEY = "scm_lexicon"
LEXICON_VERSION = 1


class LexiconAnnotation(TypedDict):
    version: int
    #: The length of the text. It tells when the data was copied to a part of the Doc.
    length: int
    dimensions: tuple[str, ...]
    denominator: str
    #: As `TextScanner` returns them, little-endian.
    words: bytes
    terms: list[str]
    matches: bytes


def unpack(annotation: LexiconAnnotation) -> list[Array]:
    """The ranges of the words; and the ranges, values and poles of the matches."""
    width = len(annotation["dimensions"])
    matches = np.frombuffer(annotation["matches"], "<f8").reshape(-1, 2 + 2 * width)
    words = np.frombuffer(annotation["words"], "<i4").reshape(-1, 2)
    return [words, matches[:, :2].astype(int), matches[:, 2 : 2 + width], matches[:, 2 + width :]]


def character_range(text: Doc | Span | Token, length: int) -> tuple[int, int]:
    if isinstance(text, Token):
        return text.idx, text.idx + len(text)
    return (text.start_char, text.end_char) if isinstance(text, Span) else (0, length)


def check_versions(annotations: Iterable[Mapping[str, Any]], version: int) -> None:
    if any(annotation["version"] > version for annotation in annotations):
        raise too_new("This Doc")


def stored_annotation(doc: Doc, factory: str, version: int, component: str | None) -> Any:
    """That of the named component, or else of the first that ran. None if there is none."""
    length = doc[-1].idx + len(doc[-1].text_with_ws) if len(doc) else 0
    stored = doc.user_data.get(factory, {})
    check_versions(stored.values(), version)
    stored = {name: kept for name, kept in stored.items() if kept["length"] == length}
    if not stored:
        warn(
            f"This Doc has no scores from {factory}. Run it through a pipeline that has one; to "
            "keep scores in a DocBin, give store_user_data=True."
        )
        return None
    if component is not None and component not in stored:
        raise ScmError(f"This Doc was scored by {listing(stored)}, not by {component!r}.")
    return stored[component or next(iter(stored))]


Scores = dict[str, float | None]

_WCTS = ("warmth", "competence", "trust", "sociability")


def wcts(text: Doc | Span | Token, component: str | None = None) -> Scores:
    """The score of a Doc or Span, or the lexicon value of the match that covers a Token."""
    scores: Scores = dict.fromkeys(_WCTS)
    if (annotation := annotation_of(text, component)) is None:
        return scores
    words, places, values, poles = unpack(annotation)
    start, end = character_range(text, annotation["length"])
    if isinstance(text, Token):
        # A token such as #KindHonest holds several matches, and takes their mean.
        values = values[(places[:, 0] < end) & (places[:, 1] > start)]
        rated = np.count_nonzero(~np.isnan(values), axis=0)
        found = np.nansum(values, axis=0) / np.where(rated, rated, np.nan)
    else:
        inside = (places[:, 0] >= start) & (places[:, 1] <= end)
        total = np.count_nonzero((words[:, 0] >= start) & (words[:, 1] <= end))
        kinds = (~np.isnan(values[inside]), poles[inside] > 0, poles[inside] < 0)
        counts = Counts.of_posts(np.array([total]), *(kind.sum(axis=0)[:, None] for kind in kinds))
        found = counts.scores(annotation["denominator"])[:, 0]
    for dimension, value in zip(annotation["dimensions"], found.tolist(), strict=True):
        scores[dimension] = None if value != value else value
    return scores


def matches(text: Doc | Span, component: str | None = None) -> list[Span]:
    """The matches, widened to whole tokens. Each is labelled with its term in the lexicon."""
    if (annotation := annotation_of(text, component)) is None:
        return []
    start, end = character_range(text, annotation["length"])
    places = map(tuple, unpack(annotation)[1].tolist())
    # Dimensions that rate different terms are matched apart, and may find the same term.
    found = sorted(set(zip(places, annotation["terms"], strict=True)))
    spans = (
        text.doc.char_span(first, last, term, alignment_mode="expand")
        for (first, last), term in found
        if start <= first and last <= end
    )
    return [span for span in spans if span is not None]


def annotation_of(text: Doc | Span | Token, component: str | None) -> LexiconAnnotation | None:
    annotation: LexiconAnnotation | None = stored_annotation(
        text.doc, LEXICON_KEY, LEXICON_VERSION, component
    )
    return annotation


PROJECTOR_KEY = "scm_projector"
PROJECTOR_VERSION = 2
#: The projectors of this process. An encoder is asked for the Spans that it has not yet read.
LOADED: WeakSet[Any] = WeakSet()


class ProjectorAnnotation(TypedDict):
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
    if (
        places := stored_annotation(text.doc, PROJECTOR_KEY, PROJECTOR_VERSION, component)
    ) is not None:
        for axis, value in zip(places["axes"], _place(text, places).tolist(), strict=True):
            found[axis] = None if value != value else value
    neutral = (places or {}).get("neutral", 0.0)
    return {**found, "quadrant": quadrant(found["warmth"], found["competence"], neutral)}


def _place(text: Doc | Span | Token, places: ProjectorAnnotation) -> Array:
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
            return projector.projection([text])[0]
    raise ScmError(
        "A Doc keeps the places of its whole text, its sentences and its tokens. Any other Span "
        "needs the encoder that read it: keep that pipeline in a variable, or load it again."
    )
