"""Show a Doc's matches with displaCy. It stands apart because it imports spaCy."""

import math
from typing import Any

from spacy import displacy
from spacy.tokens import Doc, Span

from scm_spacy.components.extensions import lexicon_matches
from scm_spacy.errors import ScmError, listing

# For each pole, a light form of the colour-blind-safe orange or blue of the figures.
_COLOURS = {1: "#F6C9A8", 0: "#E8E8E8", -1: "#B3D9F0"}


def highlight(
    text: Doc | Span, dimension: str | None = None, *, component: str | None = None, **options: Any
) -> str | None:
    """Mark each match in a text with its value: high in orange, low in blue, and neutral in grey.

    Args:
        text: A Doc from a pipeline with `scm_lexicon`, or a Span of one.
        dimension: The dimension to show. The default is the lexicon's first.
        component: The name of the `scm_lexicon`, if the pipeline has several.
        **options: Passed to `displacy.render`.

    Returns:
        The HTML; or None in a notebook, which displays it.
    """
    marks, colours = [], {}
    found = lexicon_matches(text, component)
    if found is not None:
        if dimension not in (None, *found.dimensions):
            raise ScmError(
                f"The lexicon has no dimension {dimension!r}, only {listing(found.dimensions)}."
            )
        column = found.dimensions.index(dimension) if dimension else 0
        ranges = found.ranges - (text.start_char if isinstance(text, Span) else 0)
        rows = zip(ranges.tolist(), found.values[:, column], found.poles[:, column], strict=True)
        for (start, end), value, pole in rows:
            if not math.isnan(value):
                label = f"{value:+z.2f}"
                marks.append({"start": start, "end": end, "label": label})
                colours[label] = _COLOURS[int(pole)]
    shown = {"text": text.text, "ents": marks, "title": None}
    return displacy.render(shown, "ent", manual=True, options={"colors": colours}, **options)
