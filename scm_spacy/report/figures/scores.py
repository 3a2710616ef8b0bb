"""Each target's score and interval, against the baseline.

Scores over time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.figures.plane import draw_marks
from scm_spacy.report.selection import busiest
from scm_spacy.studies.design import ALL, timeline

_ACROSS = 3


@style.styled()
def draw_intervals(
    scores: pd.DataFrame,
    *,
    dimensions: Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
) -> Figure:
    """A panel for each dimension of a study's scores or means. The dashed line is the baseline.

    By default the 30 targets with the most posts are shown. Thin scores have hollow markers.
    """
    style.require_unique(scores, ["target", "dimension"])
    shown = list(dict.fromkeys(scores["dimension"] if dimensions is None else dimensions))
    names = busiest(scores, 30) if targets is None else list(targets)
    scores = style.rows_for(style.rows_for(scores, "dimension", shown), "target", [*names, ALL])
    columns = min(len(shown), _ACROSS)
    rows = -(-len(shown) // columns)
    width = style.COLUMN if columns == 1 else style.PAGE
    figure = Figure((width, rows * (0.6 + 0.17 * len(names))), layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, dimension in zip(panels, shown, strict=False):
        own = scores[scores["dimension"] == dimension].astype({"target": str}).set_index("target")
        points = own.loc[names].assign(x=own["score"], y=np.arange(len(names)))
        axes.hlines(points["y"], points["ci_low"], points["ci_high"], style.COLOURS[0], lw=0.8)
        draw_marks(axes, points, style.COLOURS[0], "o")
        axes.axvline(own["score"][ALL], color=style.GREY, linestyle="--", linewidth=0.6)
        axes.set_xlabel(style.label(dimension))
        axes.locator_params(axis="x", nbins=5)
    for axes in panels[len(shown) :]:
        axes.set_visible(False)
    panels[0].set_yticks(range(len(names)), [style.label(name) for name in names])
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    return figure


_PANEL_HEIGHT = 1.45
_FEW_PERIODS = 25
_LEGEND_COLUMNS = 3


@style.styled()
def draw_time_series(
    scores: pd.DataFrame,
    over: str,
    *,
    dimensions: Sequence[str] = ("warmth", "competence"),
    targets: Sequence[str] | None = None,
) -> Figure:
    """A panel for each dimension, with a line and a 95% band for each target, and the baseline.

    `over` is the column of time. By default the six targets with the most posts are shown.
    Thin scores have hollow markers.
    """
    style.require_unique(scores, ["target", over, "dimension"])
    scores = style.rows_for(scores, "dimension", dimensions).astype({over: str, "target": str})
    if (time := timeline(over, scores[over])) is None:
        raise ScmError(f"{over} is not a column of years, months, weeks or days.")
    names = busiest(scores) if targets is None else list(targets)
    scored = (
        style.rows_for(scores, "target", names).dropna(subset="score")[over].map(time[1]).dropna()
    )
    if scored.empty:
        raise ScmError(f"No target has a score in any {time[0]}.")
    span = (period for period, number in time[1].items() if scored.min() <= number <= scored.max())
    periods = sorted(span, key=time[1].__getitem__)
    numbers = np.array([time[1][period] for period in periods])

    legend = 0.15 * -(-(len(names) + 1) // _LEGEND_COLUMNS) + 0.12
    height = _PANEL_HEIGHT * len(dimensions) + 0.4 + legend
    figure = Figure((style.COLUMN, height))
    edges = {"left": 0.17, "right": 0.92, "bottom": 0.4 / height, "top": 1 - legend / height}
    panels = figure.subplots(len(dimensions), sharex=True, squeeze=False, gridspec_kw=edges)[:, 0]
    for axes, dimension in zip(panels, dimensions, strict=True):
        rows = scores[(scores["dimension"] == dimension) & scores[over].isin(periods)]
        handles = []
        for i, name in enumerate([*names, ALL]):
            line = rows[rows["target"] == name].set_index(over).reindex(periods)
            if name == ALL:
                handles += axes.plot(numbers, line["score"], "--", color=style.GREY, linewidth=0.8)
            else:
                handles.append(_draw_target(axes, numbers, line, i))
        _set_limits(axes, rows[rows["target"].isin([*names, ALL])])
        axes.set_ylabel(style.label(dimension).capitalize())
    ticks = _ticks(numbers, 7 if len(periods[0]) <= 4 else 4)
    panels[-1].set_xticks(numbers[ticks], [periods[tick] for tick in ticks])
    panels[-1].set_xlabel(time[0].capitalize())
    entries = [*(style.label(name, 13) for name in names), "all posts"]
    figure.legend(handles, entries, loc="upper center", ncols=_LEGEND_COLUMNS, columnspacing=1)
    return figure


def _draw_target(axes: Axes, times: Array, rows: pd.DataFrame, number: int) -> Line2D:
    colour = style.COLOURS[number % len(style.COLOURS)]
    marker = style.MARKERS[number % len(style.MARKERS)]
    size, width = (3, 1) if len(times) <= _FEW_PERIODS else (1.8, 0.5)
    look: Any = {"color": colour, "marker": marker, "markersize": size, "markeredgewidth": 0.5}
    score, low, high = rows[["score", "ci_low", "ci_high"]].to_numpy(float).T
    (line,) = axes.plot(times, score, linewidth=width, **look)
    if (thin := rows["thin"].eq(True).to_numpy() & ~np.isnan(score)).any():
        axes.scatter(
            times[thin],
            score[thin],
            size**2,
            marker=marker,
            facecolors="white",
            edgecolors=colour,
            linewidths=0.5,
            zorder=3,
        )
    axes.fill_between(times, low, high, color=colour, alpha=0.12, linewidth=0)
    # A band needs two periods in a row.
    known = np.pad(~np.isnan(low), 1)
    if (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():
        axes.vlines(times[alone], low[alone], high[alone], colour, alpha=0.3, linewidth=width)
    return line


def _set_limits(axes: Axes, rows: pd.DataFrame) -> None:
    """The bands of thin scores may run off the panel, so as not to flatten the lines."""
    sound = rows[~rows["thin"]]
    values = pd.concat([rows["score"], sound["ci_low"], sound["ci_high"]]).dropna()
    if len(values):
        margin = max(0.1 * (values.max() - values.min()), 0.01)
        axes.set_ylim(values.min() - margin, values.max() + margin)


def _ticks(times: Array, most: int) -> list[int]:
    """Places in `times` that are far enough apart for their labels, whatever the gaps."""
    step, ticks = (np.ptp(times) + 1) / most, [0]
    for place, time in enumerate(times):
        if time - times[ticks[-1]] >= step:
            ticks.append(place)
    return ticks
