"""The seeds and the full dictionary of Nicolas, Bai and Fiske (2021).

They give no ratings, but the direction of each sense of a word on facets such as morality and
ability. A word's value on a dimension is its mean direction over its senses and those facets.
"""

import math

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable, read_numbers
from scm_spacy.lexicon.dimensions import UNIT, WCTS
from scm_spacy.lexicon.model import Lexicon, Source, average_by_term, from_rows

_CITATION = (
    "Nicolas, Bai and Fiske (2021). Comprehensive stereotype content dictionaries using a "
    "semi-automated method. European Journal of Social Psychology."
)
# The dimensions that each of their facets counts toward.
_FACETS = {
    "sociability": ("warmth", "sociability"),
    "morality": ("warmth", "trust"),
    "ability": ("competence",),
    "agency": ("competence",),
    "warmth": ("warmth",),
    "competence": ("competence",),
}
_DIRECTIONS = {"high": 1.0, "low": -1.0, "1": 1.0, "-1": -1.0}


def read_nicolas(table: WholeTable) -> Lexicon | None:
    """None for a table of another layout."""
    columns = {plain_name(name): position for position, name in enumerate(table.header)}
    if {"term", "dir"} <= columns.keys() and columns.keys() & {"dictionary", "dimension"}:
        name, rows = "nicolas-seeds", _seeds(table, columns)
    elif "originalword" in columns and any(f"{facet}direction" in columns for facet in _FACETS):
        name, rows = "nicolas", _dictionary(table, columns)
    else:
        return None
    values: Array = np.full((len(rows), len(WCTS)), np.nan)
    for row, (_, facet, direction) in enumerate(rows):
        values[row, [WCTS.index(dimension) for dimension in _FACETS[facet]]] = direction
    terms, values = average_by_term([term.replace("_", " ") for term, _, _ in rows], values)
    rated = np.count_nonzero(~np.isnan(values), axis=0) > 0
    dimensions = [dimension for dimension, used in zip(WCTS, rated, strict=True) if used]
    source = Source(table.name, name, str(UNIT), _CITATION)
    return from_rows(name, terms, dimensions, values[:, rated], source)


def _seeds(table: WholeTable, columns: dict[str, int]) -> list[tuple[str, str, float]]:
    kind = "dictionary" if "dictionary" in columns else "dimension"
    cells = (table.columns[columns[name]] for name in ("term", kind, "dir"))
    rows = []
    for line, term, facet, direction in zip(table.lines, *cells, strict=True):
        if term and facet.lower() in _FACETS:
            if direction.lower() not in _DIRECTIONS:
                raise ScmError(f"{table.name}, line {line}: {direction!r} must be high or low.")
            rows.append((term, facet.lower(), _DIRECTIONS[direction.lower()]))
    return rows


def _dictionary(table: WholeTable, columns: dict[str, int]) -> list[tuple[str, str, float]]:
    terms = table.columns[columns["originalword"]]
    rows = []
    for facet in _FACETS:
        if f"{facet}direction" not in columns:
            continue
        directions = read_numbers(table, columns[f"{facet}direction"]).tolist()
        for line, term, direction in zip(table.lines, terms, directions, strict=True):
            if abs(direction) > 1:
                raise ScmError(f"{table.name}, line {line}: a direction is 1, 0 or -1.")
            if term and not math.isnan(direction):
                rows.append((term, facet, direction))
    return rows
