"""Corrected scores beside the measure's own, and the measure against the raters."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import require_unique, rows_for
from scm_spacy.studies.design import ALL

MOST_ROWS = 30
_MOST_ACROSS = 4
_UNCORRECTED: dict[str, Any] = {"marker": "x", "color": style.GREY, "ls": "", "mew": 0.7, "ms": 3}
#: With no more distinct values than this, points would hide each other.
_FEW_VALUES = 25
#: An uncorrected score this many times the intervals' range away would shrink them to dots.
_FARTHEST = 25


@style.styled()
def draw_corrected(
    corrected: pd.DataFrame, *, dimensions: Sequence[str] | None = None, top: int = MOST_ROWS
) -> Figure:
    require_unique(corrected.head(0), ["target", "dimension", "uncorrected", "rated"])
    columns = list(corrected.columns)
    by = columns[columns.index("target") + 1 : columns.index("dimension")]
    rows = corrected.dropna(subset="score")
    dimensions = list(dict.fromkeys(rows["dimension"] if dimensions is None else dimensions))
    rows = rows_for(rows, "dimension", dimensions)
    if rows.empty:
        raise ScmError("The table has no corrected score to plot.")
    keys = by if by and (rows["target"] == ALL).all() else ["target", *by]
    rows = rows.assign(name=[", ".join(map(str, values)) for values in rows[keys].to_numpy()])
    most = rows.groupby("name", sort=False)["rated"].max()
    names = list(most.index[most.index.isin(most.nlargest(top).index)])
    rows = rows[rows["name"].isin(names)]
    rows = rows.assign(x=rows["score"], y=rows["name"].map(names.index))

    figure, panels = _panels(len(dimensions), 0.55 + 0.19 * len(names), 0.25, sharey=True)
    colour, marker = style.colour_and_marker(0)
    for axes, dimension in zip(panels, dimensions, strict=True):
        own = rows[rows["dimension"] == dimension]
        axes.hlines(own["y"], own["ci_low"], own["ci_high"], colour, linewidth=0.8)
        style.draw_markers(axes, own, colour, marker)
        ends = own[["score", "ci_low", "ci_high"]]
        reach = _FARTHEST * (ends.max().max() - ends.min().min()) or np.inf
        near = own[(own["uncorrected"] - own["score"]).abs() <= reach]
        axes.plot(near["uncorrected"], near["y"] + 0.25, **_UNCORRECTED)
        axes.set_xlabel(style.axis_name(dimension))
        axes.locator_params(axis="x", nbins=4)
        axes.grid(axis="y", color="0.93", linewidth=0.4)
        axes.set_axisbelow(True)
    panels[0].set_yticks(range(len(names)), [style.label(name) for name in names])
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    handles = [Line2D([], [], color=colour, marker=marker), Line2D([], [], **_UNCORRECTED)]
    figure.legend(handles, ["corrected", "uncorrected"], loc="outside upper right", ncols=2)
    return figure


@style.styled()
def draw_rating_agreement(
    passages: pd.DataFrame, *, dimensions: Sequence[str] | None = None
) -> Figure:
    require_unique(passages.head(0), ["dimension", "measure", "score", "rating"])
    rows = passages.dropna(subset="score")
    dimensions = list(dict.fromkeys(rows["dimension"] if dimensions is None else dimensions))
    rows = rows_for(rows, "dimension", dimensions)
    if rows.empty:
        raise ScmError("The table has no passage with both a score and a rating to plot.")
    figure, panels = _panels(len(dimensions), 2.4 if len(dimensions) < 3 else 1.9, 0, sharey=False)
    random, (colour, _) = np.random.default_rng(0), style.colour_and_marker(0)
    for axes, dimension in zip(panels, dimensions, strict=True):
        own = rows[rows["dimension"] == dimension]
        x, y = (own[name].to_numpy(float) for name in ("score", "rating"))
        shown = [values + random.uniform(-1, 1, len(own)) * _jitter(values) for values in (x, y)]
        axes.scatter(*shown, 5, colour, alpha=0.35, linewidths=0, rasterized=len(own) > 2000)
        if np.ptp(x) > 1e-9 * np.abs(x).max():
            ends = np.array([x.min(), x.max()])
            slope = np.cov(x, y)[0, 1] / x.var(ddof=1)
            axes.plot(ends, y.mean() + slope * (ends - x.mean()), color=style.HIGH)
        axes.set_title(f"{style.axis_name(dimension)}, n = {len(own):,}")
        axes.set(xlabel=f"Measure: {style.label(own['measure'].iloc[0], 22)}", ylabel="Raters")
        axes.locator_params(nbins=4)
    return figure


def _jitter(values: Any) -> float:
    distinct = np.unique(values.round(9))
    if not 1 < len(distinct) <= _FEW_VALUES:
        return 0.0
    return float(min(0.3 * np.diff(distinct).min(), 0.06 * np.ptp(distinct)))


def _panels(count: int, height: float, above: float, *, sharey: bool) -> tuple[Figure, list[Any]]:
    down = ceil(count / _MOST_ACROSS)
    across = ceil(count / down)
    size = style.COLUMN if across == 1 else style.PAGE, down * height + above
    figure = Figure(size, layout="constrained")
    panels = list(figure.subplots(down, across, sharey=sharey, squeeze=False).flat)
    for axes in panels[count:]:
        axes.set_visible(False)
    return figure, panels[:count]
