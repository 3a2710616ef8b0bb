"""Figures about ratings: their reliability, and which labels occur together."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.cells import to_boolean
from scm_spacy.report import style
from scm_spacy.report.selection import require_unique

_MOST_LABELS = 30


@style.styled()
def draw_reliability(curve: pd.DataFrame, *, correlation: str = "spearman") -> Figure:
    if correlation not in ("spearman", "pearson"):
        raise ScmError(f"The correlation is {correlation!r}. Give 'spearman' or 'pearson'.")
    require_unique(curve, ["dimension", "ratings_per_item"])
    if curve.empty:
        raise ScmError("There is no reliability to plot. It takes three items with two ratings.")
    figure = Figure((style.COLUMN, 2.7), layout="constrained")
    axes = figure.add_subplot()
    handles, names = [], []
    for i, (dimension, points) in enumerate(curve.groupby("dimension", sort=False)):
        colour, marker = style.colour_and_marker(i)
        measured = points[~points["projected"]]
        # The projected line starts from the last measured point.
        projected = points.iloc[max(len(measured) - 1, 0) :]
        axes.plot(projected["ratings_per_item"], projected[correlation], "--", color=colour)
        handles += axes.plot(
            measured["ratings_per_item"], measured[correlation], color=colour, marker=marker
        )
        names.append(style.label(dimension, 20))
    best_worst = curve.attrs.get("record", {}).get("tuples")
    axes.set(
        xlabel="Judgements per tuple" if best_worst else "Ratings per item",
        ylabel=f"Split-half reliability ({correlation.capitalize()})",
        xlim=(0, None),
        ylim=(min(0, curve[correlation].min() - 0.05), 1.02),
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 4, 10]))
    axes.grid(color="0.9", linewidth=0.4)
    handles.append(Line2D([], [], color=style.GREY, linestyle="--"))
    figure.legend(handles, [*names, "projected"], loc="outside upper center", ncols=3)
    return figure


@style.styled()
def draw_cooccurrence(cooccurrence: pd.DataFrame) -> Figure:
    require_unique(cooccurrence, ["dimension", "label", "versus", "versus_label"])
    names, counts = _cooccurrence_matrix(cooccurrence)
    percents = 100 * counts / counts.diagonal()[:, None]
    # In inches: the room for the longest name, and for squares that hold the largest count.
    margin = 0.3 + 0.05 * max(map(len, names))
    side = max(1.4, len(names) * max(0.26, 0.062 * len(str(counts.max()))))
    figure = Figure((side + margin + 0.7, side + 0.75 * margin), layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(percents, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        on_pale = "black" if count else "0.6"
        colour = "white" if percents[row, column] > 55 else on_pale
        axes.text(column, row, str(count), ha="center", va="center", color=colour, size=6)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="% of the row's items", shrink=0.7).outline.set_visible(False)
    return figure


def _cooccurrence_matrix(cooccurrence: pd.DataFrame) -> tuple[list[str], Array]:
    """The names of the labels that some item has, and the number of items with each pair."""
    counts = {}
    for dimension, label, versus, versus_label, items in cooccurrence.itertuples(index=False):
        first, second = (dimension, str(label)), (versus, str(versus_label))
        counts[first, second] = counts[second, first] = items
    names = _label_names([first for first, second in counts if first == second])
    shown = [key for key in names if counts[key, key]]
    if not shown:
        raise ScmError("There is nothing to plot: no item has a majority label.")
    if len(shown) > _MOST_LABELS:
        warn(f"The heat map shows the {_MOST_LABELS} commonest of {len(shown)} labels.")
        commonest = sorted(shown, key=lambda key: -counts[key, key])[:_MOST_LABELS]
        shown = [key for key in shown if key in commonest]
    matrix = np.array([[counts.get((row, column), 0) for column in shown] for row in shown])
    return [names[key] for key in shown], matrix


def _label_names(labels: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """A name for each dimension's label. A yes-or-no dimension is shown once, for its yes."""
    categorical = {dimension for dimension, label in labels if to_boolean(label) is None}
    names = {}
    for dimension, label in labels:
        if dimension in categorical:
            names[dimension, label] = f"{style.label(dimension, 20)}: {style.label(label, 24)}"
        elif to_boolean(label):
            names[dimension, label] = style.label(dimension, 40)
    return names
