"""The scores of an experiment's variants over seeds, after Pastells et al., figures 1 and 2."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from scm_spacy.report import style
from scm_spacy.report.selection import require_unique

_METRICS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
#: The classes that are drawn besides the macro mean. The experiment's page states this limit.
_MOST_CLASSES = 12
#: Markers and colours, by how a variant compares with the baseline.
_SAME, _BETTER, _WORSE = ("o", "black"), ("^", style.HIGH), ("v", style.LOW)
_LEGEND = {"Median and quartiles": _SAME, "Better, adjusted p < 0.05": _BETTER, "Worse": _WORSE}


@style.styled()
def draw_experiment(summary: pd.DataFrame) -> Figure:
    require_unique(summary, ["variant", "label", "metric"])
    variants = list(summary["variant"].unique())
    macro_first = sorted(summary["label"].unique(), key=lambda label: label != "(macro)")
    labels = macro_first[: _MOST_CLASSES + 1]
    height = 0.4 + len(labels) * (0.5 + 0.15 * len(variants))
    figure = Figure((style.PAGE, height), layout="constrained")
    panels = figure.subplots(len(labels), len(_METRICS), sharey=True, squeeze=False)
    for label, row in zip(labels, panels, strict=True):
        for (metric, title), axes in zip(_METRICS.items(), row, strict=True):
            own = summary[(summary["label"] == label) & (summary["metric"] == metric)]
            _draw_variants(axes, own, variants)
            axes.set_title(f"{title}: {style.label(label)}", loc="left")
    panels[0, 0].set_yticks(range(len(variants)), [style.label(name) for name in variants])
    panels[0, 0].set_ylim(len(variants) - 0.5, -0.5)
    handles = [Line2D([], [], marker=marker, color=colour) for marker, colour in _LEGEND.values()]
    figure.legend(handles, list(_LEGEND), loc="outside upper center", ncols=len(_LEGEND))
    return figure


def _draw_variants(axes: Axes, scores: pd.DataFrame, variants: list[str]) -> None:
    """The first row is the baseline's, and its median is drawn as a line."""
    axes.axvline(scores["median"].iloc[0], color="0.75", linewidth=0.6)
    for score in scores.to_dict("records"):
        marker, colour = _SAME
        if score["p_adjusted"] < 0.05:
            marker, colour = _BETTER if score["difference"] > 0 else _WORSE
        y = variants.index(score["variant"])
        axes.plot([score["q1"], score["q3"]], [y, y], color=colour)
        axes.plot(score["median"], y, marker, color=colour)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.margins(x=0.1)
    axes.ticklabel_format(axis="x", useOffset=False)
