"""Differences between cells with their intervals, with a panel for each dimension."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import comparison_names, rows_for, strongest_comparisons

MOST_COMPARISONS = 20


@style.styled()
def draw_differences(
    differences: pd.DataFrame,
    *,
    dimensions: Sequence[str] = ("warmth", "competence"),
    targets: Sequence[str] | None = None,
    top: int = MOST_COMPARISONS,
) -> Figure:
    rows = rows_for(differences, "dimension", dimensions)
    rows = rows if targets is None else rows_for(rows, "target", targets)
    rows = strongest_comparisons(rows, top)
    if rows.empty:
        raise ScmError("The table has no difference between two cells to plot.")
    names = comparison_names(rows)
    rows = rows.assign(x=rows["difference"], y=pd.factorize(names)[0])
    ticks = [style.label(name, 56) for name in names.unique()]

    # Two across keeps each measure's warmth beside its competence, and leaves room for names.
    down, across = ceil(len(dimensions) / 2), min(len(dimensions), 2)
    is_adjusted = rows.reindex(columns=["adjusted_for"])["adjusted_for"].notna()
    figure, panels = _panels(ticks, down, across, legend=bool(is_adjusted.any()))
    for axes, dimension in zip(panels, dimensions, strict=False):
        own = rows[rows["dimension"] == dimension]
        axes.axvline(0, **style.BASELINE)
        handle = style.draw_estimates(axes, own)
        if is_adjusted.any():
            axes.plot(own["unadjusted"], own["y"] + 0.3, **style.CROSS)
        is_net = own["net_of_baseline"].any()
        name = style.label(dimension).replace("_", " ")
        axes.set_xlabel(f"Difference in {name}{', net of the baseline' if is_net else ''}")
        axes.locator_params(axis="x", nbins=4)
    for axes in panels[len(dimensions) :]:
        axes.set_visible(False)
    if is_adjusted.any():
        columns = rows["adjusted_for"].dropna().unique()
        adjusted = f"adjusted for {style.label(columns[0])}" if len(columns) == 1 else "adjusted"
        adjusted += "" if is_adjusted.all() else ", unless the row says otherwise"
        handles = [handle, Line2D([], [], **style.CROSS)]
        figure.legend(handles, [adjusted, "unadjusted"], loc="upper right", ncols=2)
    return figure


def _panels(names: list[str], down: int, across: int, *, legend: bool) -> tuple[Figure, Any]:
    """Fixed margins, and plain text for ticks, are much quicker than a fitted layout."""
    font, rows = FontProperties(), 0.17 * len(names) + 0.1
    widths = (text_to_path.get_text_width_height_descent(x, font, False)[0] for x in names)
    left, top, below = max(widths) / 72 + 0.16, 0.3 if legend else 0.08, 0.48
    height = down * (rows + below) + top
    edges = {"left": left / style.PAGE, "right": 0.97, "wspace": 0.14, "hspace": below / rows}
    edges |= {"bottom": below / height, "top": 1 - top / height}
    figure = Figure((style.PAGE, height))
    panels = figure.subplots(down, across, squeeze=False, gridspec_kw=edges)
    for axes in panels.flat:
        axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
        axes.hlines(range(len(names)), 0, 1, "0.93", transform=axes.get_yaxis_transform(), lw=0.4)
    for axes in panels[:, 0]:
        for row, name in enumerate(names):
            axes.text(
                -0.02, row, name, transform=axes.get_yaxis_transform(), ha="right", va="center"
            )
    return figure, panels.ravel()
