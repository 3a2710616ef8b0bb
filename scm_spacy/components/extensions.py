"""What the components store on a Doc, and the `._.scm_*` getters that read it.

An annotation is plain msgpack data, under `doc.user_data[factory name][component name]`, and it
locates words by character offset. So it survives a DocBin, other processes and retokenising, and is
read with no lexicon. The getters are module-level functions, so that any process can load them.
"""

import math
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any, NamedTuple, TypedDict
from weakref import WeakSet

import numpy as np
from spacy.tokens import Doc, Span, Token

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, too_new, warn
from scm_spacy.matching.counts import Counts, ratio
from scm_spacy.polar.quadrants import PLANE, quadrant

LEXICON_KEY, LEXICON_VERSION = "scm_lexicon", 1
PROJECTOR_KEY, PROJECTOR_VERSION = "scm_projector", 2
PORTRAYAL_KEY, PORTRAYAL_VERSION = "scm_portrayal", 1
#: The projectors of this process. A Span that an encoder has not read is taken to that encoder.
LOADED_PROJECTORS: WeakSet[Any] = WeakSet()

_WCTS = ("warmth", "competence", "trust", "sociability")


class LexiconAnnotation(TypedDict):
    version: int
    #: The length of the text. It shows when the data was copied to a part of the Doc.
    length: int
    dimensions: tuple[str, ...]
    denominator: str
    #: These three are as `TextScanner` returns them, little-endian.
    words: bytes
    terms: list[str]
    matches: bytes


class ProjectorAnnotation(TypedDict):
    version: int
    length: int
    axes: tuple[str, ...]
    #: Rows of little-endian float64: a start and an end in characters, and then the coordinates.
    rows: bytes
    #: None if the rows are words, to be averaged. Otherwise each is a text that this encoder read.
    encoder: str | None
    #: There is no quadrant within this distance of the origin. Version 1 lacks it.
    neutral: float


class PortrayalAnnotation(TypedDict):
    version: int
    length: int
    #: The SHA-256 of the weights that read the Doc.
    model: str
    #: Rows of little-endian float64: a name's start and end in characters, and its four scores.
    rows: bytes


class LexiconMatches(NamedTuple):
    """The matches in one Doc, Span or Token."""

    dimensions: list[str]
    denominator: str
    #: The ranges of all the words in the Doc.
    words: Array
    terms: list[str]
    #: (matches, 2): the start and the end, in the Doc's characters.
    ranges: Array
    #: Both are (matches, dimensions), after any negation.
    values: Array
    poles: Array


def wcts(text: Doc | Span | Token, component: str | None = None) -> dict[str, float | None]:
    """`._.scm_wcts`: the score of a Doc or Span, or the value of the match that covers a Token."""
    found = lexicon_matches(text, component)
    if found is None:
        return dict.fromkeys(_WCTS)
    rated = np.count_nonzero(~np.isnan(found.values), axis=0)
    if isinstance(text, Token):
        # A token such as #KindHonest holds several matches, and takes their mean.
        scores = ratio(np.nansum(found.values, axis=0), rated)
    else:
        high, low = (found.poles > 0).sum(axis=0), (found.poles < 0).sum(axis=0)
        words = _belonging_to(text, found.words).sum(keepdims=True)
        counts = Counts.of_posts(words, rated[:, None], high[:, None], low[:, None])
        scores = counts.scores(found.denominator)[:, 0]
    return dict.fromkeys(_WCTS) | _by_name(found.dimensions, scores)


def matches(text: Doc | Span, component: str | None = None) -> list[Span]:
    """`._.scm_matches`: the matches, widened to whole tokens and labelled with their terms."""
    found = lexicon_matches(text, component)
    if found is None:
        return []
    # Dimensions that rate different terms are matched apart, and may find the same term.
    distinct = sorted(set(zip(*found.ranges.T.tolist(), found.terms, strict=True)))
    spans = (text.doc.char_span(a, b, term, alignment_mode="expand") for a, b, term in distinct)
    return [span for span in spans if span is not None]


def polar(text: Doc | Span | Token, component: str | None = None) -> dict[str, float | str | None]:
    """`._.scm_polar`: the coordinate on each axis, and the quadrant."""
    annotation = _annotation(text.doc, PROJECTOR_KEY, PROJECTOR_VERSION, component)
    if annotation is None:
        return dict.fromkeys([*PLANE, "quadrant"])
    point = dict.fromkeys(PLANE) | _by_name(annotation["axes"], _coordinates(text, annotation))
    neutral = annotation.get("neutral", 0.0)
    return {**point, "quadrant": quadrant(point["warmth"], point["competence"], neutral)}


def portrayal(text: Span | Token, component: str | None = None) -> dict[str, float | None]:
    """`._.scm_portrayal`: how the Doc casts the target that a Span or Token names."""
    # spaCy imports this module for every pipeline, and the model's code is slow to import.
    from scm_spacy.components.portrayal import scores_of

    return scores_of(text, _annotation(text.doc, PORTRAYAL_KEY, PORTRAYAL_VERSION, component))


def annotate(doc: Doc, factory: str, component: str, annotation: Mapping[str, Any]) -> None:
    # A new dict, since `Span.as_doc` shares the old one with the Doc that it came from.
    doc.user_data[factory] = {**doc.user_data.get(factory, {}), component: annotation}


def lexicon_matches(text: Doc | Span | Token, component: str | None) -> LexiconMatches | None:
    """None, with a warning, if no `scm_lexicon` has read the Doc."""
    annotation = _annotation(text.doc, LEXICON_KEY, LEXICON_VERSION, component)
    if annotation is None:
        return None
    dimensions, denominator = list(annotation["dimensions"]), annotation["denominator"]
    width = len(dimensions)
    words = np.frombuffer(annotation["words"], "<i4").reshape(-1, 2)
    rows = np.frombuffer(annotation["matches"], "<f8").reshape(-1, 2 + 2 * width)
    own = _belonging_to(text, rows)
    rows, terms = rows[own], list(compress(annotation["terms"], own.tolist()))
    ranges, values, poles = rows[:, :2].astype(int), rows[:, 2 : 2 + width], rows[:, 2 + width :]
    return LexiconMatches(dimensions, denominator, words, terms, ranges, values, poles)


def check_versions(annotations: Iterable[Mapping[str, Any]], version: int) -> None:
    if any(annotation["version"] > version for annotation in annotations):
        raise too_new("This Doc")


def _annotation(doc: Doc, factory: str, version: int, component: str | None) -> Any:
    """That of the named component, or else of the first that ran. None if there is none."""
    length = doc[-1].idx + len(doc[-1].text_with_ws) if len(doc) else 0
    stored = doc.user_data.get(factory, {})
    check_versions(stored.values(), version)
    stored = {name: one for name, one in stored.items() if one["length"] == length}
    if not stored:
        warn(
            f"This Doc has no scores from {factory}. Run it through a pipeline that has one; to "
            "keep scores in a DocBin, give store_user_data=True."
        )
        return None
    if component is not None and component not in stored:
        raise ScmError(f"This Doc was scored by {listing(stored)}, not by {component!r}.")
    return stored[component or next(iter(stored))]


def _coordinates(text: Doc | Span | Token, annotation: ProjectorAnnotation) -> Any:
    rows = np.frombuffer(annotation["rows"], "<f8").reshape(-1, 2 + len(annotation["axes"]))
    if annotation["encoder"] is None:
        words = rows[_belonging_to(text, rows), 2:]
        return words.mean(axis=0) if len(words) else np.full(words.shape[1], np.nan)
    start, end = (0, annotation["length"]) if isinstance(text, Doc) else _character_range(text)
    stored = rows[(rows[:, 0] == start) & (rows[:, 1] == end), 2:]
    if len(stored):
        return stored[0]
    for projector in LOADED_PROJECTORS:
        if projector.identity == annotation["encoder"]:
            return projector.projection([text.text])[0]
    raise ScmError(
        "A Doc keeps the coordinates of its whole text, its sentences and its tokens. Any other "
        "Span needs the encoder that read it: keep that pipeline in a variable, or load it again."
    )


def _belonging_to(text: Doc | Span | Token, ranges: Array) -> Array:
    """Which ranges of characters overlap a Token, or lie wholly inside a Span or Doc."""
    if isinstance(text, Doc):
        return np.ones(len(ranges), bool)
    start, end = _character_range(text)
    if isinstance(text, Token):
        return (ranges[:, 0] < end) & (ranges[:, 1] > start)
    return (ranges[:, 0] >= start) & (ranges[:, 1] <= end)


def _character_range(text: Span | Token) -> tuple[int, int]:
    if isinstance(text, Token):
        return text.idx, text.idx + len(text)
    return text.start_char, text.end_char


def _by_name(names: Iterable[str], values: Array) -> dict[str, float | None]:
    pairs = zip(names, values.tolist(), strict=True)
    return {name: None if math.isnan(value) else value for name, value in pairs}
