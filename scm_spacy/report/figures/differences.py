"""Differences between cells with their intervals, with a panel for each dimension."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import comparison_names, rows_for, strongest_comparisons

MOST_COMPARISONS = 30
_MOST_PANELS_ACROSS = 3
_UNADJUSTED: dict[str, Any] = {"marker": "x", "color": style.GREY, "linestyle": "", "mew": 0.7}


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

    down = ceil(len(dimensions) / _MOST_PANELS_ACROSS)
    across = ceil(len(dimensions) / down)
    is_adjusted = rows.reindex(columns=["adjusted_for"])["adjusted_for"].notna()
    height = down * (0.6 + 0.17 * len(ticks)) + 0.25 * is_adjusted.any()
    figure = Figure((style.PAGE, height), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    colour, marker = style.colour_and_marker(0)
    for axes, dimension in zip(panels, dimensions, strict=False):
        own = rows[rows["dimension"] == dimension]
        axes.axvline(0, **style.BASELINE)
        axes.hlines(own["y"], own["ci_low"], own["ci_high"], colour, linewidth=0.8)
        style.draw_markers(axes, own, colour, marker)
        if is_adjusted.any():
            axes.plot(own["unadjusted"], own["y"], zorder=5, **_UNADJUSTED)
        is_net = own["net_of_baseline"].any()
        name = style.label(dimension).replace("_", " ")
        axes.set_xlabel(f"Difference in {name}{', net of the baseline' if is_net else ''}")
        axes.locator_params(axis="x", nbins=4)
    for axes in panels[len(dimensions) :]:
        axes.set_visible(False)
    panels[0].set_yticks(range(len(ticks)), ticks)
    panels[0].set_ylim(len(ticks) - 0.5, -0.5)
    if is_adjusted.any():
        columns = rows["adjusted_for"].dropna().unique()
        adjusted = f"adjusted for {style.label(columns[0])}" if len(columns) == 1 else "adjusted"
        adjusted += "" if is_adjusted.all() else ", unless the row says otherwise"
        handles = [Line2D([], [], color=colour, marker=marker), Line2D([], [], **_UNADJUSTED)]
        figure.legend(handles, [adjusted, "unadjusted"], loc="outside upper right", ncols=2)
    return figure
