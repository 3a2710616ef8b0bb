"""Corrected scores beside the measure's own, and the measure against the raters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import require_columns, rows_for
from scm_spacy.studies.design import ALL

MOST_ROWS = 30
_MOST_ACROSS = 4
#: With no more distinct values than this, points would hide each other.
_FEW_VALUES = 25
#: An uncorrected score this many times the intervals' range away would shrink them to dots.
_FARTHEST = 25


@style.styled()
def draw_corrected(
    corrected: pd.DataFrame, *, dimensions: Sequence[str] | None = None, top: int = MOST_ROWS
) -> Figure:
    require_columns(corrected, ["target", "dimension", "uncorrected", "rated"])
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

    figure, panels = style.panel_grid(
        len(dimensions), _MOST_ACROSS, 0.55 + 0.19 * len(names), above=0.25
    )
    for axes, dimension in zip(panels, dimensions, strict=True):
        own = rows[rows["dimension"] == dimension]
        handle = style.draw_estimates(axes, own)
        ends = own[["score", "ci_low", "ci_high"]]
        reach = _FARTHEST * (ends.max().max() - ends.min().min()) or np.inf
        near = own[(own["uncorrected"] - own["score"]).abs() <= reach]
        axes.plot(near["uncorrected"], near["y"] + 0.25, **style.CROSS)
        axes.set_xlabel(style.axis_name(dimension))
        axes.locator_params(axis="x", nbins=4)
        axes.grid(axis="y", color="0.93", linewidth=0.4)
        axes.set_axisbelow(True)
    panels[0].set_yticks(range(len(names)), [style.label(name) for name in names])
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    handles = [handle, Line2D([], [], **style.CROSS)]
    figure.legend(handles, ["corrected", "uncorrected"], loc="outside upper right", ncols=2)
    return figure


@style.styled()
def draw_rating_agreement(
    passages: pd.DataFrame, *, dimensions: Sequence[str] | None = None
) -> Figure:
    require_columns(passages, ["dimension", "measure", "score", "rating"])
    rows = passages.dropna(subset="score")
    dimensions = list(dict.fromkeys(rows["dimension"] if dimensions is None else dimensions))
    rows = rows_for(rows, "dimension", dimensions)
    if rows.empty:
        raise ScmError("The table has no passage with both a score and a rating to plot.")
    height = 2.4 if len(dimensions) < 3 else 1.9
    figure, panels = style.panel_grid(len(dimensions), _MOST_ACROSS, height, sharey=False)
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
