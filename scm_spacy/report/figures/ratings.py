"""Reliability against the number of ratings per item.

A heat map of the labels that occur together, after StereoHoax, figure 6.
"""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.cells import to_boolean
from scm_spacy.report import style


@style.styled()
def draw_reliability(curve: pd.DataFrame, *, correlation: str = "spearman") -> Figure:
    """A line for each dimension of the result of `reliability_curve`."""
    if correlation not in ("spearman", "pearson"):
        raise ScmError(f"The correlation is {correlation!r}. Give 'spearman' or 'pearson'.")
    style.require_unique(curve, ["dimension", "ratings_per_item"])
    if curve.empty:
        raise ScmError("There is no reliability to plot. It takes three items with two ratings.")
    figure = Figure((style.COLUMN, 2.7), layout="constrained")
    axes = figure.add_subplot()
    handles, names = [], []
    looks = zip(cycle(style.COLOURS), cycle(style.MARKERS))
    for (dimension, points), (colour, marker) in zip(
        curve.groupby("dimension", sort=False), looks, strict=False
    ):
        measured = points[~points["projected"]]
        beyond = points.iloc[max(len(measured) - 1, 0) :]
        axes.plot(beyond["ratings_per_item"], beyond[correlation], "--", color=colour)
        handles += axes.plot(
            measured["ratings_per_item"], measured[correlation], color=colour, marker=marker
        )
        names.append(style.label(dimension, 20))
    tuples = curve.attrs.get("record", {}).get("tuples")
    axes.set(
        xlabel="Judgements per tuple" if tuples else "Ratings per item",
        ylabel=f"Split-half reliability ({correlation.capitalize()})",
        xlim=(0, None),
        ylim=(min(0, curve[correlation].min() - 0.05), 1.02),
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 4, 10]))
    axes.grid(color="0.9", linewidth=0.4)
    handles.append(Line2D([], [], color=style.GREY, linestyle="--"))
    figure.legend(handles, [*names, "projected"], loc="outside upper center", ncols=3)
    return figure


MOST_LABELS = 30


@style.styled()
def draw_cooccurrence(cooccurrence: pd.DataFrame) -> Figure:
    """The `cooccurrence` table of `rater_agreement`, for the labels that some item has.

    A cell gives a number of items, and is shaded by their share of those with the row's label.
    A yes-or-no dimension shows only its yes.
    """
    style.require_unique(cooccurrence, ["dimension", "label", "versus", "versus_label"])
    counts = {}
    for dimension, label, versus, other, items in cooccurrence.itertuples(index=False):
        first, second = (dimension, str(label)), (versus, str(other))
        counts[first, second] = counts[second, first] = items
    names = _names([first for first, second in counts if first == second])
    shown = [key for key in names if counts[key, key]]
    if not shown:
        raise ScmError("There is nothing to plot: no item has a majority label.")
    if len(shown) > MOST_LABELS:
        warn(f"The heat map shows the {MOST_LABELS} commonest of {len(shown)} labels.")
        commonest = sorted(shown, key=lambda key: -counts[key, key])[:MOST_LABELS]
        shown = [key for key in shown if key in commonest]
    grid = np.array([[counts.get((row, column), 0) for column in shown] for row in shown])
    shares = 100 * grid / grid.diagonal()[:, None]
    ticks = [names[key] for key in shown]
    margin = 0.3 + 0.05 * max(map(len, ticks))
    side = max(1.4, len(shown) * max(0.26, 0.062 * len(str(grid.max()))))
    figure = Figure((side + margin + 0.7, side + 0.75 * margin), layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), items in np.ndenumerate(grid):
        colour = "white" if shares[row, column] > 55 else "black" if items else "0.6"
        axes.text(column, row, str(items), ha="center", va="center", color=colour, size=6)
    axes.set_xticks(range(len(shown)), ticks, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(shown)), ticks)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="% of the row's items", shrink=0.7).outline.set_visible(False)
    return figure


def _names(labels: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    worded = {name for name, label in labels if to_boolean(label) is None}
    return {
        (name, label): f"{style.label(name, 20)}: {style.label(label, 24)}"
        if name in worded
        else style.label(name, 40)
        for name, label in labels
        if name in worded or to_boolean(label)
    }
