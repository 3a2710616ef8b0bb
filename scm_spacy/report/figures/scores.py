"""Scores and their intervals, with a panel for each dimension: by target, and over time."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import busiest, require_unique, rows_for
from scm_spacy.studies.design import ALL, timeline

_MOST_PANELS_ACROSS = _MOST_PANELS_DOWN = 3
_LEGEND_COLUMNS = 3
#: With more periods than this, lines are finer and markers smaller.
_FEW_PERIODS = 25


@style.styled()
def draw_intervals(
    scores: pd.DataFrame,
    *,
    dimensions: Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
) -> Figure:
    require_unique(scores, ["target", "dimension"])
    dimensions = list(dict.fromkeys(scores["dimension"] if dimensions is None else dimensions))
    targets = busiest(scores, 30) if targets is None else targets
    scores = rows_for(rows_for(scores, "dimension", dimensions), "target", [*targets, ALL])
    scores = scores.astype({"target": str}).set_index("target")

    figure, panels = style.panel_grid(
        len(dimensions), _MOST_PANELS_ACROSS, 0.6 + 0.17 * len(targets)
    )
    for axes, dimension in zip(panels, dimensions, strict=True):
        own = scores[scores["dimension"] == dimension]
        points = own.loc[list(targets)].assign(x=own["score"], y=np.arange(len(targets)))
        style.draw_estimates(axes, points)
        axes.axvline(own["score"][ALL], **style.BASELINE)
        axes.set_xlabel(style.label(dimension))
        axes.locator_params(axis="x", nbins=5)
    panels[0].set_yticks(range(len(targets)), [style.label(target) for target in targets])
    panels[0].set_ylim(len(targets) - 0.5, -0.5)
    return figure


@style.styled()
def draw_time_series(
    scores: pd.DataFrame,
    over: str,
    *,
    dimensions: Sequence[str] = ("warmth", "competence"),
    targets: Sequence[str] | None = None,
    unit: str = "post",
) -> Figure:
    require_unique(scores, ["target", over, "dimension"])
    scores = rows_for(scores, "dimension", dimensions).astype({over: str, "target": str})
    targets = busiest(scores) if targets is None else targets
    period, periods, times = _time_axis(scores, over, targets)
    scores = scores[scores["target"].isin([*targets, ALL]) & scores[over].isin(periods)]

    legend_height = 0.15 * ceil((len(targets) + 1) / _LEGEND_COLUMNS) + 0.12
    columns = 1 if len(dimensions) <= _MOST_PANELS_DOWN else 2
    down = ceil(len(dimensions) / columns)
    height = 1.45 * down + 0.4 + legend_height
    figure = Figure((style.COLUMN * columns, height))
    edges = {"left": 0.17 / columns, "right": 1 - 0.08 / columns, "wspace": 0.3}
    edges |= {"bottom": 0.4 / height, "top": 1 - legend_height / height}
    panels = figure.subplots(down, columns, sharex=True, squeeze=False, gridspec_kw=edges).ravel()
    for axes, dimension in zip(panels, dimensions, strict=False):
        rows = scores[scores["dimension"] == dimension].set_index(over)
        *lines, baseline = (rows[rows["target"] == t].reindex(periods) for t in [*targets, ALL])
        handles = [_draw_series(axes, times, line, i) for i, line in enumerate(lines)]
        handles += axes.plot(times, baseline["score"], "--", color=style.GREY, linewidth=0.8)
        bounds = rows["ci_low"], rows["ci_high"]
        axes.set_ylim(style.limits(rows["score"], *bounds, thin=rows["thin"], margin=0.1))
        axes.set_ylabel(style.axis_name(dimension))
    # The name of a year is shorter than that of a month, week or day.
    ticks = _spaced_ticks(times, most=7 if len(periods[0]) <= 4 else 4)
    for axes in panels[len(dimensions) - columns : len(dimensions)]:
        axes.set_xticks(times[ticks], [periods[tick] for tick in ticks])
        axes.tick_params(labelbottom=True)
        axes.set_xlabel(period.capitalize())
    for axes in panels[len(dimensions) :]:
        axes.set_visible(False)
    names = [style.label(target, 13) for target in targets]
    if scores.loc[scores["target"] == ALL, "score"].count():
        names.append(f"all {unit}s")
    legend: Any = {"loc": "upper center", "ncols": _LEGEND_COLUMNS * columns, "columnspacing": 1}
    figure.legend(handles[: len(names)], names, **legend)
    return figure


def _time_axis(
    scores: pd.DataFrame, over: str, targets: Sequence[str]
) -> tuple[str, list[str], Array]:
    """The unit of time, and the names and times of the periods that the targets' scores span."""
    found = timeline(over, scores[over])
    if found is None:
        raise ScmError(f"{over} is not a column of years, months, weeks or days.")
    unit, time_of = found
    times = pd.Series(time_of).sort_values(kind="stable")
    scored = rows_for(scores, "target", targets).dropna(subset="score")[over].map(time_of).dropna()
    if scored.empty:
        raise ScmError(f"No target has a score in any {unit}.")
    times = times[times.between(scored.min(), scored.max())]
    return unit, list(times.index), times.to_numpy()


def _draw_series(axes: Axes, times: Array, rows: pd.DataFrame, series: int) -> Line2D:
    """One target's line and band. A period with no score leaves a gap."""
    colour, marker = style.colour_and_marker(series)
    size, width = (3, 1) if len(times) <= _FEW_PERIODS else (1.8, 0.5)
    score, low, high = rows[["score", "ci_low", "ci_high"]].to_numpy(float).T
    solid: Any = {"marker": marker, "markersize": size, "markeredgewidth": 0.5}
    (line,) = axes.plot(times, score, color=colour, linewidth=width, **solid)
    thin = rows["thin"].eq(True).to_numpy() & ~np.isnan(score)
    if thin.any():
        hollow: Any = {"marker": marker, "facecolors": "white", "linewidths": 0.5, "zorder": 3}
        axes.scatter(times[thin], score[thin], size**2, edgecolors=colour, **hollow)
    axes.fill_between(times, low, high, color=colour, alpha=0.12, linewidth=0)
    # A band needs two periods in a row, so an interval between two gaps is drawn as a bar.
    known = np.pad(~np.isnan(low), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        axes.vlines(times[alone], low[alone], high[alone], colour, alpha=0.3, linewidth=width)
    return line


def _spaced_ticks(times: Array, most: int) -> list[int]:
    """Indices of `times` that are far enough apart for their labels, whatever the gaps."""
    step = (np.ptp(times) + 1) / most
    ticks = [0]
    for index, time in enumerate(times):
        if time - times[ticks[-1]] >= step:
            ticks.append(index)
    return ticks
