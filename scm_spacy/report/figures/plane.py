"""Labelled points on the plane of two dimensions, such as warmth and competence.

`draw_plane` shows targets or words, with the quadrants meeting at their baseline, as Words of
Warmth does (Mohammad 2025, figures 3 to 5). `draw_groups` shows social groups around the origin
(Fraser et al. 2021, figure 1). Both first make a table of points, with the columns `x`, `y` and
`thin`, and label the points last, when the axes' limits are final.
"""

import textwrap
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import textalloc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.polar.quadrants import QUADRANTS
from scm_spacy.report import style
from scm_spacy.report.selection import require_unique, rows_for
from scm_spacy.studies.design import ALL

_MOST_LABELS_IN_A_COLUMN = 12
_MOST_LABELS = 200
_MARGIN = 0.16
#: A thin score's interval may run off the axes, unless it has this many effective clusters.
_CLUSTERS_TO_FIT = 5
#: The inches that the marks of the ticks, the upward title and the gaps between them take.
_BESIDE_TICKS = 0.29
_POLES = {"warmth": ("colder", "warmer"), "competence": ("less competent", "more competent")}
#: The inches that the name of a quadrant takes, across and upward.
_QUADRANT_NAME = np.array([0.92, 0.3])
_ABOVE_THE_AXES: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "borderaxespad": 0,
}


@style.styled()
def draw_plane(
    table: pd.DataFrame,
    *,
    x: str = "competence",
    y: str = "warmth",
    group: str | None = None,
    path: str | None = None,
    targets: Sequence[str] | None = None,
    unit: str = "post",
) -> Figure:
    if group and path:
        raise ScmError("Give `group` or `path`, not both.")
    of_words = "word" in table.columns and "score" not in table.columns
    scores = _words_as_scores(table) if of_words else table
    if targets is not None:
        chosen = rows_for(scores, "target", targets)
        scores = pd.concat([scores[scores["target"] == ALL], chosen])
    points = _points(scores, x, y, group or path)
    baselines, shown = points[points["target"] == ALL], points[points["target"] != ALL]
    if path:
        baselines = baselines[baselines["cell"].isin(shown["cell"])]
    if group and points["cell"].nunique() > len(style.COLOURS):
        raise ScmError(f"{group} has over {len(style.COLOURS)} values to tell apart. Choose some.")

    count = shown["target"].nunique() if path else len(shown)
    if count <= _MOST_LABELS_IN_A_COLUMN:
        width, height = style.COLUMN, 3.3
    else:
        width, height = style.PAGE, max(5.2, count / 12)
    note = _note_on_absent_words(table, shown, targets, width) if of_words else []
    figure, axes = _new_plane(width, height, top=0.24, note=note)
    axes.set(xlabel=_axis_title(table, x), ylabel=_axis_title(table, y))
    at_origin = _has_no_baseline(scores, x, y)
    origin = [pd.DataFrame({"x": [0.0], "y": [0.0], "thin": [False]})] * at_origin
    _set_limits(axes, pd.concat([baselines, shown, *origin]), intervals=not path)
    if path:
        labels = _draw_paths(axes, shown, baselines, unit)
    else:
        labels = _draw_cells(axes, shown, baselines, coloured=bool(group))
    paths = [line.get_xydata() for line in axes.lines] if path else []
    if at_origin:
        axes.axhline(0, **style.BASELINE)
        axes.axvline(0, **style.BASELINE)
        _draw_quadrants(axes, np.zeros(2), x, y, "")
    elif len(baselines) == 1:
        noun = "words" if of_words or (_counts_terms(table, x) and _counts_terms(table, y)) else ""
        _draw_quadrants(axes, baselines[["x", "y"]].to_numpy()[0], x, y, noun)
    _draw_labels(axes, labels, pd.concat([baselines, shown]), paths)
    return figure


@style.styled()
def draw_groups(table: pd.DataFrame) -> Figure:
    clustered = "cluster" in table.columns
    keys = ["group", "cluster", "typical"] if clustered else ["group"]
    require_unique(table, [*keys, "warmth", "competence"])
    rows = table.dropna(subset=["warmth", "competence"])
    if rows.empty:
        raise ScmError("No row of the table has a position to plot.")
    texts = [style.label(name) for name in rows["group"]]
    if clustered:
        words = map(style.label, rows["typical"])
        texts = [f"{name}: {word}" for name, word in zip(texts, words, strict=True)]
    expected = rows.reindex(columns=["expected"])["expected"]
    colours = dict(zip(QUADRANTS, style.COLOURS, strict=False))
    points = rows.assign(
        x=rows["competence"],
        y=rows["warmth"],
        thin=rows.get("thin", False),
        text=texts,
        colour=[colours.get(quadrant, "black") for quadrant in expected],
    )

    if len(points) <= _MOST_LABELS_IN_A_COLUMN:
        width, height, legend_height, legend_columns = style.COLUMN, 3.6, 0.68, 2
    else:
        width, height = style.PAGE, max(5.5, min(len(points), _MOST_LABELS) / 16)
        legend_height, legend_columns = 0.42, 5
    has_legend = expected.notna().any()
    figure, axes = _new_plane(width, height, top=legend_height if has_legend else 0.1)
    axes.set(xlabel="Competence of the words given", ylabel="Warmth of the words given")
    # The origin stays in view, since the quadrants meet there.
    origin = pd.DataFrame({"x": [0.0], "y": [0.0], "thin": [False]})
    _set_limits(axes, pd.concat([points[origin.columns], origin]), intervals=False)
    axes.axhline(0, **style.BASELINE)
    axes.axvline(0, **style.BASELINE)
    _draw_quadrants(axes, np.zeros(2), "competence", "warmth", "words")

    series = [(name, *style.colour_and_marker(i)) for i, name in enumerate(QUADRANTS)]
    handles = []
    for name, colour, marker in [*series, ("not listed", "black", "v")]:
        members = points[points["colour"] == colour]
        if len(members):
            style.draw_markers(axes, members, colour, marker)
            handles.append(Line2D([], [], color=colour, marker=marker, linestyle="", label=name))
    if has_legend:
        axes.legend(
            handles=handles,
            title="Stereotype expected from surveys",
            alignment="left",
            ncols=legend_columns,
            columnspacing=1.5,
            handletextpad=0,
            **_ABOVE_THE_AXES,
        )
    if len(points) > _MOST_LABELS:
        warn(f"A plot of over {_MOST_LABELS} points has no labels. Give plot_groups fewer rows.")
    else:
        _draw_labels(axes, points, points)
    return figure


def _words_as_scores(words: pd.DataFrame) -> pd.DataFrame:
    """A table with a column for each dimension, as scores with a baseline of 0 and no intervals."""
    values = words.drop_duplicates("word").set_index("word").select_dtypes("number")
    values.loc[ALL] = 0.0
    wide = values.rename_axis("target").reset_index()
    scores = wide.melt("target", var_name="dimension", value_name="score")
    return scores.assign(ci_low=np.nan, ci_high=np.nan, thin=False)


def _points(scores: pd.DataFrame, x: str, y: str, column: str | None) -> pd.DataFrame:
    """A row for each target and `cell`, or value of `column`, that has both scores."""
    require_unique(scores, ["target", column, "dimension"] if column else ["target", "dimension"])

    def along(axis: str, dimension: str) -> pd.DataFrame:
        rows = rows_for(scores, "dimension", [dimension])
        names = [axis, f"{axis}_low", f"{axis}_high", f"{axis}_thin"]
        values = rows[["score", "ci_low", "ci_high", "thin"]].set_axis(names, axis=1)
        cells = rows[column].astype(str) if column else ""
        clusters = rows.reindex(columns=["effective_clusters"])["effective_clusters"]
        values[f"{axis}_wild"] = rows["thin"] & ~(clusters >= _CLUSTERS_TO_FIT)
        return values.assign(target=rows["target"].astype(str), cell=cells)

    points = along("x", x).merge(along("y", y)).dropna(subset=["x", "y"])
    return points.assign(thin=points["x_thin"] | points["y_thin"])


def _has_no_baseline(scores: pd.DataFrame, x: str, y: str) -> bool:
    """Whether all posts were left unscored, and not merely taken out of the table."""
    rows = scores[(scores["target"] == ALL) & scores["dimension"].isin([x, y])]
    return len(rows) > 0 and not rows["score"].count()


def _counts_terms(scores: pd.DataFrame, dimension: str) -> bool:
    """Whether a dimension's scores come from matched terms, as those of a mean do not."""
    if "matched" not in scores.columns:
        return False
    return bool(scores.loc[scores["dimension"] == dimension, "matched"].notna().any())


def _axis_title(table: pd.DataFrame, dimension: str) -> str:
    name = style.axis_name(dimension)
    if "score" not in table.columns:
        return f"{name} in the lexicon" if "term" in table.columns else f"{name} by projection"
    return f"{name} of co-occurring words" if _counts_terms(table, dimension) else name


def _note_on_absent_words(
    words: pd.DataFrame, shown: pd.DataFrame, wanted: Sequence[str] | None, width: float
) -> list[str]:
    asked = dict.fromkeys(words["word"] if wanted is None else wanted)
    drawn = set(shown["target"])
    absent = [style.label(word) for word in asked if str(word) not in drawn]
    if not absent:
        return []
    text = f"No score on one or both axes: {', '.join(absent)}"
    return textwrap.wrap(text, int(19 * width), max_lines=6, placeholder=" …")


def _new_plane(
    width: float, height: float, *, top: float, note: Sequence[str] = ()
) -> tuple[Figure, Axes]:
    """Empty axes with fixed margins, in inches. The lines of `note` go underneath."""
    foot = 0.11 * len(note)
    left, right, bottom, height = 0.58, 0.1, 0.42 + foot, height + foot
    figure = Figure((width, height))
    axes = figure.add_axes(
        (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    )
    axes.locator_params(axis="x", nbins=int(2 * width) - 1)
    if note:
        figure.text(0.02, 0.01, "\n".join(note), color=style.GREY, fontsize=6, va="bottom")
    return figure, axes


def _set_limits(axes: Axes, points: pd.DataFrame, *, intervals: bool) -> None:
    for axis, set_limits in (("x", axes.set_xlim), ("y", axes.set_ylim)):
        bounds = [points[f"{axis}_low"], points[f"{axis}_high"]] if intervals else []
        wild = points["thin"]
        if intervals:
            wild = points[["x_wild", "y_wild"]].eq(True).any(axis=1)
        set_limits(style.limits(points[axis], *bounds, thin=wild, margin=_MARGIN))


def _draw_cells(
    axes: Axes, shown: pd.DataFrame, baselines: pd.DataFrame, *, coloured: bool
) -> pd.DataFrame:
    """Draw each cell's points, intervals and baseline. Returns the labels."""
    cells = list(dict.fromkeys([*baselines["cell"], *shown["cell"]]))
    colours, handles = {}, []
    for i, cell in enumerate(cells):
        colour, marker = style.colour_and_marker(i)
        points = shown[shown["cell"] == cell]
        for thin, part in points.groupby("thin"):
            look: Any = {"colors": colour, "linewidth": 0.7, "alpha": 0.18 if thin else 0.55}
            axes.hlines(part["y"], part["x_low"], part["x_high"], **look)
            axes.vlines(part["x"], part["y_low"], part["y_high"], **look)
        style.draw_markers(axes, points, colour, marker)
        # The cells' dashes are out of step, so that equal baselines all show.
        dashed: Any = style.BASELINE | {"linestyle": (3 * i, (4, 2.5))}
        if coloured:
            dashed["color"] = colour
        for x, y in baselines.loc[baselines["cell"] == cell, ["x", "y"]].to_numpy():
            axes.axvline(x, **dashed)
            axes.axhline(y, **dashed)
        colours[cell] = colour if coloured else "black"
        line: Any = {"linestyle": "--" if len(baselines) else "", "linewidth": 0.6}
        handles.append(Line2D([], [], color=colour, marker=marker, **line))
    if coloured:
        _draw_legend(axes, handles, [style.label(cell, 14) for cell in cells])
    return shown.assign(text=shown["target"].map(style.label), colour=shown["cell"].map(colours))


def _draw_paths(
    axes: Axes, shown: pd.DataFrame, baselines: pd.DataFrame, unit: str
) -> pd.DataFrame:
    """Join each target's points over time. Returns labels for both ends, to show the direction."""
    ends, starts = [], []
    for i, (target, points) in enumerate(shown.groupby("target", sort=False)):
        colour, marker = style.colour_and_marker(i)
        axes.plot(points["x"], points["y"], color=colour, linewidth=0.8)
        style.draw_markers(axes, points, colour, marker, [7] * (len(points) - 1) + [24])
        first, last = points.iloc[0], points.iloc[-1]
        name = f"{style.label(target)}, {style.label(last['cell'], 10)}"
        ends.append((last["x"], last["y"], name, colour))
        if len(points) > 1:
            starts.append((first["x"], first["y"], style.label(first["cell"], 10), colour))
    if len(baselines):
        handles = axes.plot(baselines["x"], baselines["y"], marker="+", **style.BASELINE)
        since, until = (style.label(cell, 10) for cell in baselines["cell"].iloc[[0, -1]])
        _draw_legend(axes, handles, [f"all {unit}s, {since} to {until}"])
    return pd.DataFrame(ends + starts, columns=["x", "y", "text", "colour"])


def _draw_legend(axes: Axes, handles: Sequence[Line2D], names: list[str]) -> None:
    axes.legend(handles, names, ncols=len(names), borderpad=0.2, columnspacing=1, **_ABOVE_THE_AXES)


def _draw_quadrants(axes: Axes, centre: Array, x: str, y: str, noun: str) -> None:
    """Shade the two ambivalent quadrants, and name all four in their corners."""
    _make_room_for_names(axes, centre)
    middle_x, middle_y = axes.transLimits.transform(centre)
    across, upward = _poles(x), _poles(y)
    # `right` and `top` are the corner's position, as shares of the axes.
    for right, top in product((0, 1), repeat=2):
        if right != top:
            shade = Rectangle((middle_x, middle_y), right - middle_x, top - middle_y, color="0.96")
            axes.add_patch(shade).set(transform=axes.transAxes, zorder=0)
        axes.text(
            0.985 if right else 0.015,
            0.988 if top else 0.012,
            textwrap.fill(f"{style.label(upward[top])}, {style.label(across[right])} {noun}", 17),
            transform=axes.transAxes,
            ha="right" if right else "left",
            va="top" if top else "bottom",
            color=style.GREY,
            fontsize=6,
        )


def _poles(dimension: str) -> tuple[str, str]:
    """`portrayal_warmth` has the poles of `warmth`."""
    scale = dimension.partition("_")[2]
    name = scale if scale in (*_POLES, "trust", "sociability") else dimension
    return _POLES.get(name, (f"less {name}", f"more {name}"))


def _make_room_for_names(axes: Axes, centre: Array) -> None:
    """Widen the limits until each quadrant can hold its name."""
    shares = np.minimum(_QUADRANT_NAME * axes.figure.dpi / axes.bbox.size, 0.5)
    least_ratio = shares / (1 - shares)
    low, high = axes.viewLim.get_points()
    before, after = centre - low, high - centre
    low = centre - np.maximum(before, least_ratio * after)
    high = centre + np.maximum(after, least_ratio * before)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))


def _make_room_for_ticks(axes: Axes) -> None:
    """Widen the left margin if long ticks, such as −0.515, would push the title off the figure."""
    low, high = axes.get_ylim()
    ticks = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
    shown = [text for text, at in zip(ticks, axes.get_yticks(), strict=True) if low <= at <= high]
    widths = (text_to_path.get_text_width_height_descent(x, FontProperties(), False) for x in shown)
    needed = max((width for width, _, _ in widths), default=0) / 72 + _BESIDE_TICKS
    left, bottom, width, height = axes.get_position().bounds
    more = max(needed / axes.figure.bbox.width * axes.figure.dpi - left, 0)
    axes.set_position((left + more, bottom, width - more, height))


def _draw_labels(
    axes: Axes, labels: pd.DataFrame, points: pd.DataFrame, paths: Sequence[Any] = ()
) -> None:
    """Write each row's `text` in its `colour`, with a line to its `x` and `y`.

    The labels keep clear of each other, the `points`, the `paths` and the quadrants' names.
    """
    _make_room_for_ticks(axes)
    if labels.empty:
        return
    # textalloc avoids lines but not other text, so each name is given as its box, crossed out.
    to_data = axes.transData.inverted()
    boxes = [to_data.transform(text.get_window_extent().corners()) for text in axes.texts]
    lines = [*paths, *(corners[[0, 1, 3, 2, 0, 3]] for corners in boxes)]
    # It takes sizes in pixels, and distances as shares of the axes' width.
    pixels = axes.figure.dpi / 72
    share = pixels / axes.bbox.width
    x, y = labels["x"].to_numpy(float), labels["y"].to_numpy(float)
    # It first draws the figure to settle the layout. Ours is fixed, so hiding the axes saves time.
    axes.set_visible(False)
    allocate: Any = textalloc.allocate  # Its annotations do not match its arguments and results.
    _, _, texts, _ = allocate(
        axes,
        x,
        y,
        labels["text"].tolist(),
        x_scatter=points["x"].to_numpy(float),
        y_scatter=points["y"].to_numpy(float),
        # A label right beside another point would be taken for that point's.
        scatter_sizes=np.full(len(points), 4 * pixels),
        x_lines=[line[:, 0] for line in lines],
        y_lines=[line[:, 1] for line in lines],
        margin=1.5 * share,
        min_distance=6 * share,
        max_distance=0.5,
        nbr_candidates=min(30 * len(labels), 2000),
        linecolor="0.25",
        linewidth=0.4,
        plot_kwargs={"zorder": 2},
        textsize=7,
        va="center",
    )
    axes.set_visible(True)
    # An annotation, unlike plain text, tells someone who edits the figure which point it names.
    backdrop = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.3}
    for text, point, colour in zip(texts, zip(x, y, strict=True), labels["colour"], strict=True):
        look = {"ha": text.get_ha(), "va": "center", "color": colour, "bbox": backdrop}
        axes.annotate(text.get_text(), point, text.get_position(), **look)
        text.remove()
