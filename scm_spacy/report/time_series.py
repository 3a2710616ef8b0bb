"""Scores over time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from scm_spacy.analysis.periods import timeline
from scm_spacy.analysis.targets import ALL
from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import busiest

_PANEL_HEIGHT = 1.45
_MARKERS_UP_TO = 25
_LEGEND_COLUMNS = 3


@style.styled()
def plot_time_series(
    scores: pd.DataFrame,
    over: str,
    *,
    dimensions: Sequence[str] = ("warmth", "competence"),
    targets: Sequence[str] | None = None,
) -> Figure:
    """A panel for each dimension, with a line and a 95% band for each target, and the baseline.

    `over` is the column of time. By default the six targets with the most posts are shown.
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
        for i, name in enumerate([*names, ALL]):
            line = rows[rows["target"] == name].set_index(over).reindex(periods)
            if name == ALL:
                axes.plot(numbers, line["score"], "--", color=style.GREY, linewidth=0.8)
                continue
            colour, marker = (
                style.COLOURS[i % len(style.COLOURS)],
                style.MARKERS[i % len(style.MARKERS)],
            )
            every = max(1, len(periods) // _MARKERS_UP_TO * 3)
            axes.plot(
                numbers, line["score"], color=colour, marker=marker, markersize=2.5, markevery=every
            )
            axes.fill_between(
                numbers, line["ci_low"], line["ci_high"], color=colour, alpha=0.12, linewidth=0
            )
        # Wide bands may run off the panel, so as not to flatten the lines.
        values = rows.loc[rows["target"].isin([*names, ALL]), "score"].dropna()
        if len(values):
            margin = max(0.25 * (values.max() - values.min()), 0.02)
            axes.set_ylim(values.min() - margin, values.max() + margin)
        axes.set_ylabel(style.label(dimension).capitalize())
    most = 7 if len(periods[0]) <= 4 else 4
    ticks = np.searchsorted(
        numbers, np.arange(numbers[0], numbers[-1] + 1, -(-(np.ptp(numbers) + 1) // most))
    )
    ticks = np.unique(ticks)
    panels[-1].set_xticks(numbers[ticks], [periods[tick] for tick in ticks])
    panels[-1].set_xlabel(time[0].capitalize())
    entries = [*(style.label(name, 13) for name in names), "all posts"]
    figure.legend(
        panels[0].lines, entries, loc="upper center", ncols=_LEGEND_COLUMNS, columnspacing=1
    )
    return figure
