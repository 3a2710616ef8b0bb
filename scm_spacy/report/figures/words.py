"""Figures about terms: those that shift a target's score, and their ages of acquisition."""

from collections.abc import Sequence
from math import ceil

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import comparison_names, require_unique, rows_for, top_terms

_POLE_COLOURS = {"high": style.HIGH, "low": style.LOW}
_BAND_COLOURS = {"low": style.LOW, "neutral": "#DDDDDD", "high": style.HIGH}


@style.styled()
def draw_word_shifts(
    words: pd.DataFrame,
    *,
    dimensions: Sequence[str] = ("warmth", "competence"),
    targets: Sequence[str] | None = None,
    top: int = 8,
) -> Figure:
    against = ", against the baseline"
    between_cells = "versus_matched" in words.columns
    if between_cells:
        columns = words.reindex(columns=["adjusted_for"])["adjusted_for"].dropna().unique()
        against = f", adjusted for {style.label(columns[0], 16)}" if len(columns) == 1 else ""
        against = ", adjusted" if len(columns) > 1 else against
        words = words if targets is None else rows_for(words, "target", targets)
        words, targets = words.assign(target=comparison_names(words)), None
    require_unique(words, ["target", "dimension", "term", "negated"])
    targets = list(words["target"].unique()[:4] if targets is None else targets)
    if not targets:
        raise ScmError("The table has no words to plot.")
    words = rows_for(rows_for(words, "target", targets), "dimension", dimensions)
    terms = top_terms(words, top)
    totals = words.groupby(["target", "dimension"], observed=True)["contribution"].sum()

    # Each target has a row for its heading, its terms' rows, and an empty one. The long name of a
    # comparison takes a row to itself.
    block = top + 2 + between_cells
    panel_width = style.COLUMN if len(dimensions) <= 2 else style.COLUMN / 2
    width, height = panel_width * len(dimensions), 0.125 * block * len(targets) + 0.8
    figure = Figure((width, height))
    edges = {"left": 0.02, "right": 0.98, "bottom": 0.4 / height, "top": 1 - 0.4 / height}
    panels = figure.subplots(
        1, len(dimensions), squeeze=False, gridspec_kw=edges | {"wspace": 0.08}
    )
    for axes, dimension in zip(panels[0], dimensions, strict=True):
        shown = terms[terms["dimension"] == dimension]
        for i, target in enumerate(targets):
            row, name = i * block + between_cells, f"{style.label(target)}: "
            if between_cells:
                name = ""
                if axes is panels[0, 0]:
                    _write_heading(axes, row - 1, style.label(target, int(14 * width)))
            total = totals.get((target, dimension))
            summary = "no score" if total is None else f"{total:+z.3f} in all".replace("-", "−")
            _write_heading(axes, row, name + summary)
            _draw_bars(axes, row + 1, shown[shown["target"] == target])
        reach = 1.05 * (shown["contribution"].abs().max() if shown["contribution"].any() else 1)
        axes.set(xlim=(-reach, reach), ylim=(len(targets) * block - 1, -0.7), yticks=[])
        axes.locator_params(axis="x", nbins=5)
        axes.set_xlabel(f"Contribution to {style.label(dimension)}{against}")
        axes.spines["left"].set_visible(False)
    handles = [
        Patch(edgecolor=colour, facecolor=face, label=f"{pole} term, used {use}")
        for pole, colour in _POLE_COLOURS.items()
        for use, face in (("more", colour), ("less", "white"))
    ]
    figure.legend(handles=handles, loc="upper center", ncols=2 if width < style.PAGE else 4)
    return figure


def _write_heading(axes: Axes, row: int, heading: str) -> None:
    axes.text(0, row, heading, transform=axes.get_yaxis_transform(), va="center", fontsize=8)


def _draw_bars(axes: Axes, first_row: int, terms: pd.DataFrame) -> None:
    if terms.empty:
        return
    rows = range(first_row, first_row + len(terms))
    edges = [_POLE_COLOURS[pole] for pole in terms["pole"]]
    faces = [edge if more else "white" for edge, more in zip(edges, terms["more"], strict=True)]
    axes.barh(rows, terms["contribution"], 0.7, color=faces, edgecolor=edges, linewidth=0.6)
    axes.plot([0, 0], [rows[0] - 0.6, rows[-1] + 0.6], color="black", linewidth=0.5)
    # A term is written across the zero line from its bar.
    for row, term, contribution in zip(rows, terms["label"], terms["contribution"], strict=True):
        inches, side = (-0.03, "right") if contribution > 0 else (0.03, "left")
        beside = axes.transData + ScaledTranslation(inches, 0, axes.figure.dpi_scale_trans)
        axes.text(0, row, style.label(term, 22), transform=beside, ha=side, va="center")


@style.styled()
def draw_acquisition(shares: pd.DataFrame, *, ages: tuple[int, int] = (3, 17)) -> Figure:
    panels = list(shares[shares["age"].between(*ages)].groupby("dimension", sort=False))
    if not panels:
        raise ScmError(f"No word is learned between the ages {ages[0]} and {ages[1]}.")
    columns = min(len(panels), 2)
    rows = ceil(len(panels) / columns)
    figure = Figure((style.COLUMN * columns, 1.9 * rows + 0.3), layout="constrained")
    colours = list(_BAND_COLOURS.values())
    for number, (dimension, own) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        heights = [100 * own[band] for band in _BAND_COLOURS]
        bands = axes.stackplot(
            own["age"], heights, colors=colours, edgecolor="white", linewidth=0.4
        )
        axes.set_title(style.label(dimension).capitalize())
        axes.set(xlabel="Age of acquisition", ylabel="% of words learned", ylim=(0, 100))
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(bands, list(_BAND_COLOURS), loc="outside upper center", ncols=len(bands))
    return figure
