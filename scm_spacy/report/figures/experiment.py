"""The scores of an experiment's variants, after figures 1 and 2 of Pastells et al."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from scm_spacy.report import style

_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
#: Beside the macro mean. The page says so.
_MOST_CLASSES = 12


@style.styled()
def draw_experiment(summary: pd.DataFrame) -> Figure:
    """A panel for each class and metric of `Experiment.summary`, with the macro mean first."""
    style.require_unique(summary, ["variant", "label", "metric"])
    variants = list(summary["variant"].unique())
    labels = sorted(summary["label"].unique(), key=lambda name: name != "(macro)")
    classes = labels[: _MOST_CLASSES + 1]
    height = 0.4 + len(classes) * (0.5 + 0.15 * len(variants))
    figure = Figure((style.PAGE, height), layout="constrained")
    grid = figure.subplots(len(classes), len(_TITLES), sharey=True, squeeze=False)
    for name, row in zip(classes, grid, strict=True):
        for (metric, title), axes in zip(_TITLES.items(), row, strict=True):
            own = summary[(summary["label"] == name) & (summary["metric"] == metric)]
            axes.axvline(own["median"].iloc[0], color="0.75", linewidth=0.6)
            for point in own.to_dict("records"):
                place, sure = variants.index(point["variant"]), point["p_adjusted"] < 0.05
                better = point["difference"] > 0
                colour = (style.HIGH if better else style.LOW) if sure else "black"
                marker = ("^" if better else "v") if sure else "o"
                axes.plot([point["q1"], point["q3"]], [place, place], color=colour)
                axes.plot(point["median"], place, marker, color=colour)
            axes.set_title(f"{title}: {style.label(name)}", loc="left")
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.margins(x=0.1)
            axes.ticklabel_format(axis="x", useOffset=False)
    grid[0, 0].set_yticks(range(len(variants)), [style.label(name) for name in variants])
    grid[0, 0].set_ylim(len(variants) - 0.5, -0.5)
    looks = {"Median and quartiles": ("o", "black"), "Better, adjusted p < 0.05": ("^", style.HIGH)}
    looks["Worse"] = ("v", style.LOW)
    handles = [Line2D([], [], marker=marker, color=colour) for marker, colour in looks.values()]
    figure.legend(handles, list(looks), loc="outside upper center", ncols=3)
    return figure
