"""The dictionaries of Nicolas et al. (2021), which give directions and not ratings."""

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable, read_numbers
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.dimensions import UNIT, WCTS
from scm_spacy.lexicon.model import Lexicon, Source, averaged, from_rows

#: The dimensions that each of their dictionaries counts toward.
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
    """A word's value is its mean direction over senses and facets. None for another layout."""
    at = {plain_name(name): position for position, name in enumerate(table.header)}
    if {"term", "dir"} <= at.keys() and at.keys() & {"dictionary", "dimension"}:
        name, rows = "nicolas-seeds", _seeds(table, at)
    elif "originalword" in at and any(f"{facet}direction" in at for facet in _FACETS):
        name, rows = "nicolas", _dictionary(table, at)
    else:
        return None
    values: Array = np.full((len(rows), len(WCTS)), np.nan)
    for row, (_, facet, direction) in enumerate(rows):
        values[row, [WCTS.index(dimension) for dimension in _FACETS[facet]]] = direction
    terms, values = averaged([term.replace("_", " ") for term, _, _ in rows], values)
    rated = np.count_nonzero(~np.isnan(values), axis=0) > 0
    dimensions = [dimension for dimension, used in zip(WCTS, rated, strict=True) if used]
    source = Source(table.name, name, str(UNIT), citations.NICOLAS)
    return from_rows(name, terms, dimensions, values[:, rated], source)


def _seeds(table: WholeTable, at: dict[str, int]) -> list[tuple[str, str, float]]:
    kind = "dictionary" if "dictionary" in at else "dimension"
    columns = (table.columns[at[name]] for name in ("term", kind, "dir"))
    rows = []
    for line, term, facet, direction in zip(table.lines, *columns, strict=True):
        if term and facet.lower() in _FACETS:
            if direction.lower() not in _DIRECTIONS:
                raise ScmError(f"{table.name}, line {line}: {direction!r} must be high or low.")
            rows.append((term, facet.lower(), _DIRECTIONS[direction.lower()]))
    return rows


def _dictionary(table: WholeTable, at: dict[str, int]) -> list[tuple[str, str, float]]:
    terms = table.columns[at["originalword"]]
    rows = []
    for facet in _FACETS:
        if (position := at.get(f"{facet}direction")) is not None:
            directions = read_numbers(table, position)
            for row in np.flatnonzero(np.abs(directions) > 1):
                raise ScmError(f"{table.name}, line {table.lines[row]}: a direction is 1, 0 or -1.")
            rated = np.flatnonzero(~np.isnan(directions))
            rows += [(terms[row], facet, directions[row]) for row in rated if terms[row]]
    return rows
