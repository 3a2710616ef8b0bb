"""The `._.scm_*` attributes. Getters are module-level, so that any process can load them."""

import numpy as np
from spacy.tokens import Doc, Span, Token

from scm_spacy.components.annotations import (
    KEY,
    VERSION,
    Annotation,
    character_range,
    stored_annotation,
    unpack,
)
from scm_spacy.components.polar_extensions import polar
from scm_spacy.components.stereotype import stereotype
from scm_spacy.matching.scores import Counts

Scores = dict[str, float | None]

_WCTS = ("warmth", "competence", "trust", "sociability")


def register_extensions() -> None:
    for kind in (Doc, Span, Token):
        kind.set_extension("scm_wcts", getter=wcts, force=True)
        kind.set_extension("scm_wcts_from", method=wcts, force=True)
        kind.set_extension("scm_polar", getter=polar, force=True)
        kind.set_extension("scm_polar_from", method=polar, force=True)
    for kind in (Doc, Span):
        kind.set_extension("scm_matches", getter=matches, force=True)
        kind.set_extension("scm_matches_from", method=matches, force=True)
        kind.set_extension("scm_stereotype", getter=stereotype, force=True)
    Doc.set_extension("scm_context", default=None, force=True)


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


def annotation_of(text: Doc | Span | Token, component: str | None) -> Annotation | None:
    annotation: Annotation | None = stored_annotation(text.doc, KEY, VERSION, component)
    return annotation
