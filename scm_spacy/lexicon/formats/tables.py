"""The table of an extended lexicon, whose column `origin` marks a term as rated or predicted.

The row of totals or means that people add below a table of terms.

Recognise the layout of a lexicon file: its terms, its dimensions and its scale.
"""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, to_number
from scm_spacy.io.outputs import write_atomically
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.dimensions import (
    SEVEN_POINT,
    UNIT,
    WCTS,
    Scale,
    distinct_names,
    short_name,
    snake_case,
)
from scm_spacy.lexicon.model import PREDICTED, Lexicon

ORIGIN, RATED = "origin", "rated"
_SUFFIXES = (".tsv", ".csv", ".parquet")


def read_origins(table: WholeTable) -> Array | None:
    """Which rows are predicted, or None for a table that does not say."""
    for name, cells in zip(table.header, table.columns, strict=True):
        if plain_name(name) == ORIGIN and not {RATED, PREDICTED}.isdisjoint(cells):
            for line, cell in zip(table.lines, cells, strict=True):
                if cell not in (RATED, PREDICTED):
                    raise ScmError(
                        f"{table.name}, line {line}: the origin is {cell[:60]!r}. "
                        f"Write {RATED} or {PREDICTED}."
                    )
            return np.array(cells) == PREDICTED
    return None


def check_extension_output(path: Path, lexicon: Lexicon) -> None:
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise ScmError(f"The output {path} must be a file that ends in .tsv, .csv or .parquet.")
    if ORIGIN in lexicon.dimensions:
        raise ScmError(f"{lexicon.name} has a dimension named {ORIGIN}. Rename it.")


def write_with_origins(lexicon: Lexicon, path: Path) -> None:
    """Write `term`, the dimensions on the scale −1 to 1, and `origin`."""
    from scm_spacy.io.tables.frames import write_csv

    check_extension_output(path, lexicon)
    table = lexicon.to_frame().reset_index()
    table[ORIGIN] = np.where(lexicon.is_predicted.any(axis=1), PREDICTED, RATED)
    with write_atomically(path) as draft:
        if path.suffix.lower() == ".tsv":
            table.to_csv(draft, sep="\t", index=False, float_format="%.12g", lineterminator="\n")
        elif path.suffix.lower() == ".csv":
            write_csv(table, draft)
        else:
            table.to_parquet(draft, index=False)


SUMMARY_LABELS = ("total", "totals", "grand total", "sum", "mean", "average")


def blank_summary(table: WholeTable, terms: list[str], values: Array) -> None:
    """If the last row of `values`, of shape (terms, columns), sums up the others, make it NaN."""
    if _ends_in_summary(terms, values):
        warn(
            f"{table.name}, line {table.lines[-1]}: {terms[-1]!r} sums up the rows above it, "
            "and is not read as a term."
        )
        values[-1] = np.nan


def _ends_in_summary(terms: list[str], values: Array) -> bool:
    """`total` and `mean` are words too, so the arithmetic has to agree."""
    if len(terms) < 3 or terms[-1].lower().rstrip(":") not in SUMMARY_LABELS:
        return False
    given = ~np.isnan(values[-1])
    above, last = values[:-1, given], values[-1, given]
    sums, counts = np.nansum(above, axis=0), np.maximum((~np.isnan(above)).sum(axis=0), 1)
    expected = sums / counts if terms[-1].lower().startswith(("mean", "average")) else sums
    return bool(last.any() and np.allclose(last, expected, rtol=0, atol=0.0051))


TERM_NAMES = (
    "term",
    "word",
    "englishword",
    "originalword",
    "phrase",
    "lemma",
    "token",
    "terms",
    "words",
    "adjective",
    "trait",
    "entry",
    "item",
    "dicterm",
)
OWN_TABLE, EXTENDED = "own table", "extended table"

_VAD = ["valence", "arousal", "dominance"]
# Columns of numbers that describe a rating, and are not one.
_NOT_DIMENSIONS = re.compile(
    r"|id|index|row|rank|unnamed_\d+|(n|num|number)_\w+|raters|annotators"
    rf"|(\w+_|{'|'.join(WCTS)})?(n|count|sd|std|stdev|se|var|variance|class|freq|frequency)"
)
# Words of Warmth's files of one dimension differ only in their names.
_NAMED_DIMENSIONS = {"trust|moral": "trust", "social|sociab": "sociability", "warmth": "warmth"}


@dataclass(frozen=True)
class Layout:
    name: str
    table: WholeTable
    term: int
    #: The position of each dimension's column.
    dimensions: dict[str, int]
    #: None where the layout does not fix it.
    scale: Scale | None
    citation: str = ""
    #: Which rows are predictions, where the table says.
    predicted: Array | None = None


def find_layout(table: WholeTable, language: str | None) -> Layout:
    file = PurePath(table.name).name.lower()
    if len(table.header) > 1 and all(to_number(cell) is not None for cell in table.header[1:]):
        table = table.headed(_absent_header(table, file))
    plain = [plain_name(name) for name in table.header]
    term = next((plain.index(name) for name in TERM_NAMES if name in plain), None)
    if "ratingmean" in plain and "dunno" in plain:
        raise ScmError(
            f"{table.name} holds ages of acquisition, not ratings to score with. "
            "In Python, give it to scm_spacy.acquisition."
        )
    if term is None:
        term = next((i for i, cells in enumerate(table.columns) if not _is_numeric(cells)), 0)

    if {"mean", "ordinalclass"} <= set(plain):
        dimensions = {_dimension_in_name(table, file): plain.index("mean")}
        return Layout("nrc-warmth", table, term, dimensions, SEVEN_POINT, citations.WORDS_OF_WARMTH)
    dimensions = _dimension_columns(table, term)
    if (predicted := read_origins(table)) is not None:
        return Layout(EXTENDED, table, term, dimensions, UNIT, citations.EXTENDED, predicted)
    if ("warmthw" in plain and dimensions.keys() >= set(WCTS)) or "nrc-wcst" in file:
        return Layout("nrc-wcst", table, term, dimensions, UNIT, citations.WCST)
    translated = plain[1:4] == _VAD and ("englishword" in plain or "languages" in file)
    if not (translated or "nrc-vad" in file or (not table.header_line and "vad" in file)):
        return Layout(OWN_TABLE, table, term, dimensions, None)
    if translated and language:
        term = find_column(table.name, table.header, language)
    if term is None:
        raise ScmError(f"{table.name} has no {language!r}, only {listing(table.header[4:], 200)}.")
    negative = any(
        cell.startswith(("-", "−")) for i in dimensions.values() for cell in table.columns[i]
    )
    if re.search(r"v2", file) or (table.header_line and negative and not translated):
        return Layout("nrc-vad", table, term, dimensions, UNIT, citations.VAD_2)
    scale = UNIT if negative or "bipolarscale" in table.name.lower() else Scale(0, 1)
    name = "nrc-vad-translated" if translated and language else "nrc-vad-v1"
    return Layout(name, table, term, dimensions, scale, citations.VAD_1)


def _absent_header(table: WholeTable, file: str) -> list[str]:
    named = [name for name in _VAD if name in file]
    if "vad" in file and len(table.header) == 4:
        return ["term", *_VAD]
    if "vad" in file and len(table.header) == 2 and len(named) == 1:
        return ["term", *named]
    raise ScmError(
        f"{table.name}, line {table.header_line}: the file has no header. Add a first line that "
        "names the columns, such as: term, warmth, competence."
    )


def _dimension_in_name(table: WholeTable, file: str) -> str:
    for pattern, dimension in _NAMED_DIMENSIONS.items():
        if re.search(pattern, file):
            return dimension
    raise ScmError(
        f"{table.name} is a Words of Warmth file, but only its name can tell what it rates. "
        "Put warmth, trust or sociability in the name."
    )


def _is_numeric(cells: list[str]) -> bool:
    sample = [cell for cell in cells if not is_missing(cell)][:200]
    return 2 * sum(to_number(cell) is not None for cell in sample) >= max(1, len(sample))


def rating_columns(table: WholeTable, term: int) -> dict[int, str]:
    """The position and short name of each column that should hold ratings."""
    return {
        position: name
        for position, (heading, cells) in enumerate(zip(table.header, table.columns, strict=True))
        if position != term
        and not _NOT_DIMENSIONS.fullmatch(name := short_name(heading))
        and not all(map(is_missing, cells))
        and (name in (*WCTS, "dominance") or _is_numeric(cells))
    }


def _dimension_columns(table: WholeTable, term: int) -> dict[str, int]:
    names = rating_columns(table, term)
    for position, name in list(names.items()):
        # Beside `warmth (M)`, `warmth (n)` is a count.
        twinned = name in (*WCTS, *_VAD) and list(names.values()).count(name) > 1
        if twinned and _NOT_DIMENSIONS.fullmatch(snake_case(table.header[position])):
            del names[position]
    headings = [table.header[position] for position in names]
    dimensions = dict(zip(distinct_names(table.name, headings, short_name), names, strict=True))
    if {"competence", "dominance"} <= dimensions.keys():
        warn(f"{table.name} has both competence and dominance. Dominance is not read.")
        del dimensions["dominance"]
    dimensions = {"competence" if n == "dominance" else n: at for n, at in dimensions.items()}
    if not dimensions:
        raise ScmError(
            f"{table.name} has no ratings. A lexicon has a header, a column of terms, and a "
            f"column of numbers for each dimension; this has {listing(table.header)}."
        )
    return dimensions
