"""One look for all figures, and their files.

Figures are sized for a journal's column or page, and can be read in grey or by colour-blind
readers. They are made without pyplot, so they need no display and leave no global state. A figure
gives the same bytes on every run.
"""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import write_atomically
from scm_spacy.report.figures import FORMATS

#: Widths in inches.
COLUMN, PAGE = 3.5, 7.0
#: Okabe and Ito's palette, less its yellow. A marker goes with each colour, for print in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPX"
HIGH, LOW, GREY = "#D55E00", "#0072B2", "#666666"
BASELINE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.6}
#: What a score or a difference was before it was corrected or adjusted.
CROSS: dict[str, Any] = {"marker": "x", "color": GREY, "linestyle": "", "mew": 0.7, "ms": 3}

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
    # Unhinted text has the same width in every format, so labels fit where they were placed.
    "text.hinting": "no_hinting",
    # Users' text stays text: `$5 or $6` is no formula.
    "text.parse_math": False,
    "text.usetex": False,
    # Text stays editable, and in the form that publishers ask for.
    "svg.fonttype": "none",
    "svg.hashsalt": "scm_spacy",
    "pdf.fonttype": 42,
}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 1}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}
_NOT_FOR_XML = re.compile("[\0-\x20\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


@contextmanager
def styled() -> Iterator[None]:
    """Apply the look. Matplotlib reads its settings both as it builds a figure and as it saves."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # A character that the font lacks shows as a box, and is whole in SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def label(text: object, length: int = 28) -> str:
    """A user's text, short enough for a figure and without characters that XML forbids."""
    plain = _NOT_FOR_XML.sub(" ", str(text))
    return plain if len(plain) <= length else f"{plain[: length - 1]}…"


def axis_name(dimension: str) -> str:
    return label(dimension).replace("_", " ").capitalize()


def colour_and_marker(series: int) -> tuple[str, str]:
    return COLOURS[series % len(COLOURS)], MARKERS[series % len(MARKERS)]


def draw_markers(
    axes: Axes, points: pd.DataFrame, colour: str, marker: str, size: float | Sequence[float] = 16
) -> None:
    """Mark the `x` and `y` of each row. The marker is hollow if the row is `thin`."""
    faces = ["white" if thin else colour for thin in points["thin"]]
    look: Any = {"marker": marker, "edgecolors": colour, "linewidths": 0.8, "zorder": 4}
    axes.scatter(points["x"], points["y"], size, facecolors=faces, **look)


def draw_estimates(axes: Axes, rows: pd.DataFrame) -> Line2D:
    """Mark each row's `x` and `y`, with its interval across. Return a handle for the legend."""
    colour, marker = colour_and_marker(0)
    axes.hlines(rows["y"], rows["ci_low"], rows["ci_high"], colour, linewidth=0.8)
    draw_markers(axes, rows, colour, marker)
    return Line2D([], [], color=colour, marker=marker)


def panel_grid(
    count: int, most_across: int, height: float, *, above: float = 0, sharey: bool = True
) -> tuple[Figure, list[Any]]:
    """A figure with `count` panels in even rows. `height` is of a row, and `above` of a legend."""
    down = ceil(count / most_across)
    across = ceil(count / down)
    figure = Figure((COLUMN if across == 1 else PAGE, down * height + above), layout="constrained")
    panels = list(figure.subplots(down, across, sharey=sharey, squeeze=False).flat)
    for axes in panels[count:]:
        axes.set_visible(False)
    return figure, panels[:count]


def limits(
    scores: pd.Series, *bounds: pd.Series, thin: pd.Series, margin: float
) -> tuple[float, float]:
    """An axis that holds the scores and the `bounds` of their intervals, with a share to spare.

    The intervals of thin scores may run off it, so that they do not squeeze all else together.
    """
    values = pd.concat([scores, *(bound[~thin] for bound in bounds)]).dropna()
    low, high = (values.min(), values.max()) if len(values) else (-1, 1)
    spare = max(margin * (high - low), 0.01)
    return low - spare, high + spare


def render(figure: Figure, kind: str) -> bytes:
    """The figure's file in one of the `FORMATS`."""
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format=kind, **_SAVING[kind])
    return buffer.getvalue()


def figure_paths(path: PathInput) -> list[Path]:
    """The files that `path` stands for: itself, or one in each format if it has no ending."""
    given = user_path(path)
    if given.suffix[1:].lower() not in ("", *FORMATS) or not given.name:
        raise ScmError(f"The figure {path} must end in .png, .svg or .pdf, or in nothing for all.")
    return [given] if given.suffix else [given.with_suffix(f".{kind}") for kind in FORMATS]


def save_figure(figure: Figure, path: PathInput) -> list[Path]:
    paths = figure_paths(path)
    for file in paths:
        with write_atomically(file) as draft:
            draft.write_bytes(render(figure, file.suffix[1:].lower()))
    return paths
