"""Show a Doc's matches with displaCy."""

from typing import Any

from spacy import displacy
from spacy.tokens import Doc, Span

from scm_spacy.components.extensions import annotation_of, character_range, unpack
from scm_spacy.errors import ScmError, listing

# Light forms of the colour-blind-safe orange and blue of the figures.
_COLOURS = {1: "#F6C9A8", 0: "#E8E8E8", -1: "#B3D9F0"}


def highlight(
    text: Doc | Span, dimension: str | None = None, *, component: str | None = None, **options: Any
) -> str | None:
    """Mark each match with its value on `dimension`, by default the lexicon's first.

    High matches are orange and low ones blue. In a notebook this displays the text, and
    elsewhere it returns HTML. `options` go to `displacy.render`.
    """
    marks, colours = [], {}
    if annotation := annotation_of(text, component):
        known = list(annotation["dimensions"])
        if dimension not in (None, *known):
            raise ScmError(f"The lexicon has no dimension {dimension!r}, only {listing(known)}.")
        d = known.index(dimension or known[0])
        first, last = character_range(text, annotation["length"])
        _, places, values, poles = unpack(annotation)
        for (start, end), value, pole in zip(
            places.tolist(), values[:, d], poles[:, d], strict=True
        ):
            if first <= start and end <= last and value == value:
                label = f"{value:+z.2f}"
                marks.append({"start": start - first, "end": end - first, "label": label})
                colours[label] = _COLOURS[int(pole)]
    shown = {"text": text.text, "ents": marks, "title": None}
    return displacy.render(shown, "ent", manual=True, options={"colors": colours}, **options)
