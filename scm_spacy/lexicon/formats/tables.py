"""Tables of ratings: the NRC lexicons, a user's own table, and that of `scm lexicon extend`.

Reading has two steps. The header and the file's name give the *layout*, which says where the terms
and the dimensions are and, for a published file, what the scale is. Then the values are checked
against the scale, and mapped onto −1 to 1.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, to_number
from scm_spacy.io.outputs import write_atomically
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable, read_numbers
from scm_spacy.lexicon.dimensions import SEVEN_POINT, UNIT, WCTS, Scale
from scm_spacy.lexicon.model import PREDICTED, RATED, Lexicon, Source, average_by_term, from_rows

EXTENSION_CITATION = (
    "Terms marked as predicted were not rated: `scm lexicon extend` predicted their values from "
    "embeddings."
)
#: The names of a column of terms, from the most likely to the least.
TERM_NAMES = (
    *("term", "word", "englishword", "originalword", "phrase", "lemma", "token"),
    *("terms", "words", "adjective", "trait", "entry", "item", "dicterm"),
)
#: What people call the row of totals or means that they add below a table.
SUMMARY_LABELS = ("total", "totals", "grand total", "sum", "mean", "average")

_OWN_TABLE, _EXTENDED, TRANSLATED = "own table", "extended table", "nrc-vad-translated"
# In an extended table, this column marks each term as rated or predicted.
_ORIGIN = "origin"
_VAD = ["valence", "arousal", "dominance"]
# Columns of numbers that describe a rating, and are not one.
_NOT_DIMENSIONS = re.compile(
    r"|id|index|row|rank|unnamed_\d+|(n|num|number)_\w+|raters|annotators"
    rf"|(\w+_|{'|'.join(WCTS)})?(n|count|sd|std|stdev|se|var|variance|class|freq|frequency)"
)
# `Warmth score` and `mean_warmth` must be known as warmth, to get its threshold and its rules.
_AFFIXED = re.compile(rf"(?:mean_?)?({'|'.join(WCTS)}|dominance)(?:_?(?:mean|score|rating))?")
_SIGNS = str.maketrans({"+": " plus ", "-": " minus ", "−": " minus ", "%": " percent "})
# Fewer values than this say little about their scale.
_MIN_VALUES_FOR_SCALE = 20

_CITE_WARMTH = (
    "Mohammad (2025). Words of Warmth: Trust and Sociability Norms for over 26k English Words."
)
_CITE_VAD_1 = "Mohammad (2018). The NRC Valence, Arousal and Dominance Lexicon, version 1."
_CITE_VAD_2 = "Mohammad (2025). The NRC Valence, Arousal and Dominance Lexicon, version 2."
_CITE_WCST = f"{_CITE_WARMTH} Competence: {_CITE_VAD_2}"


@dataclass(frozen=True)
class _Layout:
    name: str
    #: The positions of the column of terms, and of each dimension's column.
    term: int
    dimensions: dict[str, int]
    #: None where the layout does not fix it.
    scale: Scale | None
    citation: str = ""
    #: Which rows are predictions, where the table says.
    predicted: Array | None = None


def read_ratings(table: WholeTable, scale: Scale | None, language: str | None) -> Lexicon:
    """`scale` is for a user's own table, and `language` for the translated NRC VAD file."""
    file = PurePath(table.name).name
    if len(table.header) > 1 and all(to_number(cell) is not None for cell in table.header[1:]):
        table = table.headed(_implied_header(table, file.lower()))
    layout = _find_layout(table, file.lower(), language)
    terms = table.columns[layout.term]
    values = np.stack([read_numbers(table, i) for i in layout.dimensions.values()], axis=1)
    blank_summary_row(table, terms, values)
    scale = _check_scale(table, layout, values, scale)
    values = scale.to_unit(values)
    if layout.name == TRANSLATED:
        values[[term in ("", "NO TRANSLATION") for term in terms]] = np.nan
        terms, values = average_by_term(terms, values)
    elif "" in terms:
        for line, term, row in zip(table.lines, terms, values, strict=True):
            if not term and not np.isnan(row).all():
                raise ScmError(f"{table.name}, line {line}: the term is empty. Fill it in.")
    name = file.split(".")[0] if layout.name in (_OWN_TABLE, _EXTENDED) else layout.name
    source = Source(table.name, layout.name, str(scale), layout.citation)
    return from_rows(name, terms, list(layout.dimensions), values, source, layout.predicted)


def _implied_header(table: WholeTable, file: str) -> list[str]:
    """Version 1 of the NRC VAD Lexicon has no header. Any other file needs one."""
    named = [name for name in _VAD if name in file]
    if "vad" in file and len(table.header) == 4:
        return ["term", *_VAD]
    if "vad" in file and len(table.header) == 2 and len(named) == 1:
        return ["term", *named]
    raise ScmError(
        f"{table.name}, line {table.header_line}: the file has no header. Add a first line that "
        "names the columns, such as: term, warmth, competence."
    )


def _find_layout(table: WholeTable, file: str, language: str | None) -> _Layout:
    names = [plain_name(name) for name in table.header]
    if "ratingmean" in names and "dunno" in names:
        raise ScmError(
            f"{table.name} holds ages of acquisition, not ratings to score with. "
            "In Python, give it to scm_spacy.acquisition."
        )
    term = term_column(table)
    if term is None:
        term = next((i for i, cells in enumerate(table.columns) if not _is_numeric(cells)), 0)
    if "mean" in names and "ordinalclass" in names:
        rated = warmth_file_dimension(file)
        if not rated:
            raise ScmError(
                f"{table.name} is a Words of Warmth file, but only its name can tell what it "
                "rates. Put warmth, trust or sociability in the name."
            )
        return _Layout("nrc-warmth", term, {rated: names.index("mean")}, SEVEN_POINT, _CITE_WARMTH)

    dimensions, predicted = _dimension_columns(table, term), _predicted_rows(table)
    if predicted is not None:
        return _Layout(_EXTENDED, term, dimensions, UNIT, EXTENSION_CITATION, predicted)
    if ("warmthw" in names and dimensions.keys() >= set(WCTS)) or "nrc-wcst" in file:
        return _Layout("nrc-wcst", term, dimensions, UNIT, _CITE_WCST)
    translated = names[1:4] == _VAD and ("englishword" in names or "languages" in file)
    if not (translated or "nrc-vad" in file or (not table.header_line and "vad" in file)):
        return _Layout(_OWN_TABLE, term, dimensions, None)

    # What is left is the NRC VAD Lexicon. Version 2 is on −1 to 1, and version 1 mostly on 0 to 1.
    if translated and language:
        term = find_column(table.name, table.header, language)
    if term is None:
        raise ScmError(f"{table.name} has no {language!r}, only {listing(table.header[4:], 200)}.")
    cells = (cell for i in dimensions.values() for cell in table.columns[i])
    has_negative = any(cell.startswith(("-", "−")) for cell in cells)
    if "v2" in file or (table.header_line and has_negative and not translated):
        return _Layout("nrc-vad", term, dimensions, UNIT, _CITE_VAD_2)
    scale = UNIT if has_negative or "bipolarscale" in table.name.lower() else Scale(0, 1)
    name = TRANSLATED if translated and language else "nrc-vad-v1"
    return _Layout(name, term, dimensions, scale, _CITE_VAD_1)


def warmth_file_dimension(file: str) -> str:
    """The files of Words of Warmth that rate one dimension differ only in their names."""
    patterns = {"trust": "trust|moral", "sociability": "social|sociab", "warmth": "warmth"}
    return next((name for name in patterns if re.search(patterns[name], file.lower())), "")


def term_column(table: WholeTable) -> int | None:
    """The position of the column whose name says that it holds the terms."""
    names = [plain_name(name) for name in table.header]
    return next((names.index(name) for name in TERM_NAMES if name in names), None)


def rating_columns(table: WholeTable, term: int) -> dict[int, str]:
    """The position and the short name of each column that should hold ratings."""
    names = {}
    for position, cells in enumerate(table.columns):
        name = _short_name(table.header[position])
        if position == term or _NOT_DIMENSIONS.fullmatch(name) or all(map(is_missing, cells)):
            continue
        if name in (*WCTS, "dominance") or _is_numeric(cells):
            names[position] = name
    return names


def _is_numeric(cells: list[str]) -> bool:
    """Half of the cells are enough, so that a typing error is reported and hides no column."""
    sample = [cell for cell in cells if not is_missing(cell)][:200]
    return 2 * sum(to_number(cell) is not None for cell in sample) >= max(1, len(sample))


def _dimension_columns(table: WholeTable, term: int) -> dict[str, int]:
    names = rating_columns(table, term)
    for position, name in list(names.items()):
        # Beside `warmth (M)`, `warmth (n)` is a count.
        repeated = name in (*WCTS, *_VAD) and list(names.values()).count(name) > 1
        if repeated and _NOT_DIMENSIONS.fullmatch(_snake_case(table.header[position])):
            del names[position]
    if not names:
        raise ScmError(
            f"{table.name} has no ratings. A lexicon has a header, a column of terms, and a "
            f"column of numbers for each dimension; this has {listing(table.header)}."
        )
    headings = [table.header[position] for position in names]
    dimensions = dict(zip(dimension_names(table.name, headings, _short_name), names, strict=True))
    if "competence" in dimensions and "dominance" in dimensions:
        warn(f"{table.name} has both competence and dominance. Dominance is not read.")
        del dimensions["dominance"]
    # Words of Warmth takes its competence from the dominance of the NRC VAD Lexicon.
    return {"competence" if name == "dominance" else name: i for name, i in dimensions.items()}


def _snake_case(heading: str) -> str:
    folded = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"\W+", "_", folded).strip("_")


def _short_name(heading: str) -> str:
    """A heading without its abbreviation or affix: `warmth (W)` and `Warmth score` are `warmth`."""
    name = _snake_case(re.sub(r"\(\w\)", "", unicodedata.normalize("NFKC", heading)))
    affixed = _AFFIXED.fullmatch(name)
    return affixed[1] if affixed else name


def dimension_names(
    file: str, headings: Sequence[str], first_choice: Callable[[str], str] = _snake_case
) -> list[str]:
    """Name a dimension after each heading.

    Headings that would share a name keep what tells them apart. So `effect(t)` and `effect(a)` are
    `effect_t` and `effect_a`, and `affect+` beside `affect-` is `affect_plus`.
    """
    names = list(map(first_choice, headings))
    for spelled_out in ({}, _SIGNS):
        counts = Counter(names)
        names = [
            name if name and counts[name] == 1 else _longer_name(heading.translate(spelled_out))
            for name, heading in zip(names, headings, strict=True)
        ]
    heading_of: dict[str, str] = {}
    for name, heading in zip(names, headings, strict=True):
        if not name:
            raise ScmError(f"{file}: {heading!r} cannot name a dimension. Use letters or digits.")
        if name in heading_of:
            raise ScmError(
                f"{file} has two columns for {name}: {heading_of[name]!r} and {heading!r}. "
                "Remove or rename one."
            )
        heading_of[name] = heading
    return names


def _longer_name(heading: str) -> str:
    return _short_name(re.sub(r"[()]", " ", unicodedata.normalize("NFKC", heading)))


def blank_summary_row(table: WholeTable, terms: list[str], values: Array) -> None:
    """If the last row of `values`, of shape (terms, columns), sums up the others, make it NaN."""
    if len(terms) < 3 or terms[-1].lower().rstrip(":") not in SUMMARY_LABELS:
        return
    # `total` and `mean` are words too, so the arithmetic has to agree, to two decimals.
    filled = ~np.isnan(values[-1])
    others, last = values[:-1, filled], values[-1, filled]
    expected = np.nansum(others, axis=0)
    if terms[-1].lower().startswith(("mean", "average")):
        expected /= np.maximum((~np.isnan(others)).sum(axis=0), 1)
    if last.any() and np.allclose(last, expected, rtol=0, atol=0.0051):
        warn(
            f"{table.name}, line {table.lines[-1]}: {terms[-1]!r} sums up the rows above it, "
            "and is not read as a term."
        )
        values[-1] = np.nan


def _check_scale(table: WholeTable, layout: _Layout, values: Array, given: Scale | None) -> Scale:
    """Choose the layout's scale, or the given one, or the evident one, and check the values."""
    names = list(layout.dimensions)

    def cell(flat_index: np.intp) -> str:
        row, column = divmod(int(flat_index), len(names))
        return f"{values[row, column]:g} ({names[column]}, line {table.lines[row]})"

    scale = layout.scale or given or _infer_scale(table, names, values)
    if scale is None:
        raise ScmError(
            f"{table.name}: the values run from {cell(np.nanargmin(values))} to "
            f"{cell(np.nanargmax(values))}, which does not show their scale. Give the lowest and "
            "the highest possible rating, as in --scale 1:9 or --scale=-1:1."
        )
    outside = np.flatnonzero((values < scale.low) | (values > scale.high))
    if len(outside):
        cures = {_OWN_TABLE: "Correct it, or --scale.", _EXTENDED: "Correct it."}
        cure = cures.get(layout.name, "Download the file again.")
        raise ScmError(f"{table.name}: the value {cell(outside[0])} is outside {scale}. {cure}")
    return scale


def _infer_scale(table: WholeTable, names: list[str], values: Array) -> Scale | None:
    """Warn of columns that alone would imply another scale, as in a table pasted from two."""
    scale = Scale.evident_from(np.nanmin(values), np.nanmax(values))
    doubtful = [
        name
        for name, column in zip(names, values.T, strict=True)
        if np.sum(~np.isnan(column)) >= _MIN_VALUES_FOR_SCALE
        and Scale.evident_from(np.nanmin(column), np.nanmax(column)) != scale
    ]
    if scale and doubtful:
        warn(
            f"{table.name} is read on the scale {scale}, but the values of {listing(doubtful)} "
            "suggest another. Confirm it with --scale, or put each scale in a file of its own."
        )
    return scale


def _predicted_rows(table: WholeTable) -> Array | None:
    """Which rows of an extended table are predictions. None for any other table."""
    for name, cells in zip(table.header, table.columns, strict=True):
        if plain_name(name) == _ORIGIN and (RATED in cells or PREDICTED in cells):
            for line, cell in zip(table.lines, cells, strict=True):
                if cell not in (RATED, PREDICTED):
                    raise ScmError(
                        f"{table.name}, line {line}: the origin is {cell[:60]!r}. "
                        f"Write {RATED} or {PREDICTED}."
                    )
            return np.array(cells) == PREDICTED
    return None


def check_extension_output(path: Path, lexicon: Lexicon) -> None:
    """Refuse, before any work, what `write_with_origins` could not write."""
    if path.suffix.lower() not in (".tsv", ".csv", ".parquet") or path.is_dir():
        raise ScmError(f"The output {path} must be a file that ends in .tsv, .csv or .parquet.")
    if _ORIGIN in lexicon.dimensions:
        raise ScmError(f"{lexicon.name} has a dimension named {_ORIGIN}. Rename it.")


def write_with_origins(lexicon: Lexicon, path: Path) -> None:
    """Write an extended table: `term`, the dimensions on the scale −1 to 1, and `origin`."""
    from scm_spacy.io.tables.frames import write_csv

    table = lexicon.to_frame().reset_index()
    table[_ORIGIN] = np.where(lexicon.is_predicted.any(axis=1), PREDICTED, RATED)
    with write_atomically(path) as draft:
        if path.suffix.lower() == ".tsv":
            table.to_csv(draft, sep="\t", index=False, float_format="%.12g", lineterminator="\n")
        elif path.suffix.lower() == ".csv":
            write_csv(table, draft)
        else:
            table.to_parquet(draft, index=False)
