"""One look for all figures: sized for a journal column, and safe for colour-blind readers."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import write_atomically

FORMATS = ("png", "svg", "pdf")
#: Widths in inches.
COLUMN, PAGE = 3.5, 7.0
#: Okabe and Ito's palette, less its yellow. A marker goes with each, for print in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPX"
HIGH, LOW, GREY = "#D55E00", "#0072B2", "#666666"

_SETTINGS: Any = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "savefig.bbox": None,
    "figure.dpi": 150,
    # Users' text stays text: `$5 or $6` is no formula.
    "text.parse_math": False,
    "text.usetex": False,
    # Text stays editable, and in the form that publishers ask for.
    "svg.fonttype": "none",
    "svg.hashsalt": "scm_spacy",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # A character that the font lacks shows as a box, and is whole in SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def label(text: object, length: int = 28) -> str:
    """A user's text, short enough for a figure and without characters that XML forbids."""
    plain = re.sub("[\0-\x20\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", str(text))
    return plain if len(plain) <= length else f"{plain[: length - 1]}…"


def rows_for(table: pd.DataFrame, column: str, wanted: Sequence[str]) -> pd.DataFrame:
    if column not in table.columns:
        raise ScmError(f"The table has no column {column!r}, only {listing(table.columns, 30)}.")
    present = list(dict.fromkeys(table[column]))
    if absent := [name for name in wanted if name not in present]:
        raise ScmError(f"There is no {column} {listing(absent)} to plot, only {listing(present)}.")
    return table[table[column].isin(wanted)]


def require_unique(table: pd.DataFrame, keys: list[str]) -> None:
    if absent := [key for key in keys if key not in table.columns]:
        raise ScmError(
            f"The table has no column {listing(absent)}, only {listing(table.columns, 30)}."
        )
    if table.duplicated(keys).any():
        raise ScmError(
            f"The table has several rows for one {' and '.join(keys)}. Choose one cell of it, "
            "or pool cells with Study.scores_by, overall_scores or overall_words."
        )


def render(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    quick: Any = {"pil_kwargs": {"compress_level": 1}} if kind == "png" else {}
    with styled():
        figure.savefig(buffer, format=kind, metadata=undated, **quick)
    return buffer.getvalue()


def figure_paths(path: PathInput) -> list[Path]:
    """The files that `path` stands for: itself, or one in each format if it has no ending."""
    given = user_path(path)
    if given.suffix[1:].lower() not in ("", *FORMATS) or not given.name:
        raise ScmError(f"The figure {path} must end in .png, .svg or .pdf, or in nothing for all.")
    return [given] if given.suffix else [given.with_suffix(f".{kind}") for kind in FORMATS]


def save_figure(figure: Figure, path: PathInput) -> list[Path]:
    paths = figure_paths(path)
    for target in paths:
        with write_atomically(target) as draft:
            draft.write_bytes(render(figure, target.suffix[1:].lower()))
    return paths
