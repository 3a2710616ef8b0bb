"""What the figures of points share: markers, limits and quadrants.

Place the labels of points so that none covers another, or a point.

The warmth-competence plane, or that of any two dimensions.

Groups on the warmth-competence plane (Figure 1 of Fraser et al. 2021).
"""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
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
from scm_spacy.studies.design import ALL

_POLES = {"warmth": ("colder", "warmer"), "competence": ("less competent", "more competent")}
COLUMN_UP_TO = 12
# Inches that the name of a quadrant takes, across and upward.
_QUADRANT_ROOM = np.array([0.92, 0.3])


def set_limits(axes: Axes, points: pd.DataFrame, *, intervals: bool) -> None:
    for axis, set_limits in (("x", axes.set_xlim), ("y", axes.set_ylim)):
        # The intervals of thin scores may run off the figure, so as not to crowd the others.
        sound = points[~points["thin"] & intervals]
        values = pd.concat([points[axis], sound[f"{axis}_low"], sound[f"{axis}_high"]]).dropna()
        low, high = (values.min(), values.max()) if len(values) else (-1, 1)
        margin = max(0.16 * (high - low), 0.01)
        set_limits(low - margin, high + margin)


def draw_marks(
    axes: Axes, points: pd.DataFrame, colour: str, marker: str, sizes: Sequence[int] = (16,)
) -> None:
    faces = ["white" if thin else colour for thin in points["thin"]]
    axes.scatter(
        points["x"],
        points["y"],
        sizes if len(sizes) > 1 else sizes[0],
        marker=marker,
        facecolors=faces,
        edgecolors=colour,
        linewidths=0.8,
        zorder=4,
    )


def _make_room(axes: Axes, centre: Array) -> None:
    """Widen the limits until each quadrant can hold its name."""
    shares = np.minimum(_QUADRANT_ROOM * axes.figure.dpi / axes.bbox.size, 0.5)
    low, high = axes.viewLim.get_points()
    before, after, least = centre - low, high - centre, shares / (1 - shares)
    low, high = (
        centre - np.maximum(before, least * after),
        centre + np.maximum(after, least * before),
    )
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))


def draw_quadrants(axes: Axes, centre: Array, x: str, y: str) -> None:
    _make_room(axes, centre)
    split = axes.transLimits.transform(centre)
    for right in (0, 1):
        for top in (0, 1):
            size = (right - split[0], top - split[1])
            if right != top:
                axes.add_patch(
                    Rectangle(tuple(split), *size, transform=axes.transAxes, color="0.96", zorder=0)
                )
            across, up = (_POLES.get(name, (f"less {name}", f"more {name}")) for name in (x, y))
            axes.text(
                0.015 + 0.97 * right,
                0.012 + 0.976 * top,
                textwrap.fill(f"{style.label(up[top])}, {style.label(across[right])} words", 17),
                transform=axes.transAxes,
                ha="right" if right else "left",
                va="top" if top else "bottom",
                color=style.GREY,
                fontsize=6,
            )


_MARKER = 2.5
_NEAR = 8.0
# A label is taken to name its nearest point, if that is nearer than any other by this much.
_CLEARLY = 3.0
# One of the nearest places is nearly always free.
_FIRST_TRIED = 144
_ANGLES = np.radians([45, 135, -45, -135, 0, 180, 90, -90, 22, 158, -22, -158, 68, 112, -68, -112])
_DISTANCES = np.concatenate([np.arange(4.0, 60, 4), np.arange(60.0, 500, 9)])


def place_labels(
    axes: Axes, names: Sequence[str], points: Array, colours: Sequence[str], avoid: Array
) -> None:
    """Give each label the nearest free place where it cannot be taken for another point's.

    The axes' limits and position must be final. `points` and `avoid` are rows of x and y.
    Boxes are left, bottom, right and top, in points.
    """
    scale = 72 / axes.figure.dpi
    spots, others = (axes.transData.transform(xy.reshape(-1, 2)) * scale for xy in (points, avoid))
    frame = np.array(axes.bbox.extents) * scale
    marks = np.vstack([spots, others])
    taken = np.hstack([marks - _MARKER, marks + _MARKER])
    taken = np.vstack(
        [taken, *(np.array(text.get_window_extent().extents) * scale for text in axes.texts)]
    )
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    distances = np.repeat(_DISTANCES, len(directions))
    directions = np.tile(directions, (len(_DISTANCES), 1))
    font = FontProperties()
    # Labels in a crowd choose first.
    crowding = (np.linalg.norm(spots[:, None] - spots, axis=2) < 30).sum(axis=1)
    for i in np.argsort(-crowding, kind="stable"):
        width = text_to_path.get_text_width_height_descent(names[i], font, False)[0]
        half = np.array([0.53 * width + 1, 0.66 * font.get_size_in_points()])
        offsets = directions * distances[:, None] + half * np.clip(2 * directions, -1, 1)
        boxes = np.hstack([spots[i] + offsets - half, spots[i] + offsets + half])
        inside = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1)
        for tried in (_FIRST_TRIED, len(boxes)):
            faults = _overlaps(boxes[:tried], taken) + 1000 * ~inside[:tried]
            if not faults.all():
                break
        free = np.flatnonzero(faults == faults.min())[:_FIRST_TRIED]
        rivals = spots[np.linalg.norm(spots - spots[i], axis=1) > 1]
        own = _gaps(boxes[free], spots[i : i + 1])
        # A line shows whose a label is, but not if the label lies right beside another point.
        doubtful = _gaps(boxes[free], rivals) < np.minimum(own + _CLEARLY, _NEAR + 2)
        # The eye also takes a point that is level with a label, and close to its end.
        doubtful |= _gaps(boxes[free] + np.array([-2, 0, 2, 0]) * _NEAR, rivals) == 0
        # Along an axis, a line would be lost in the point's own interval.
        hidden = (distances[free] >= _NEAR) & (np.abs(directions[free]).max(axis=1) > 0.99)
        chosen = int(np.argmin(distances[free] + 30 * (doubtful | hidden)))
        best = free[chosen]
        taken = np.vstack([taken, boxes[best]])
        if distances[best] >= _NEAR or doubtful[chosen]:
            edge = np.clip(spots[i], boxes[best, :2], boxes[best, 2:])
            along = np.linspace(spots[i], edge, 6)
            taken = np.vstack([taken, np.hstack([along, along])])
            line = axes.transData.inverted().transform(np.array([spots[i], edge]) / scale)
            axes.plot(
                *line.T,
                color="0.25",
                linewidth=0.4,
                zorder=2,
                scalex=False,
                scaley=False,
            )
        axes.annotate(
            names[i],
            tuple(points[i]),
            tuple(offsets[best]),
            textcoords="offset points",
            ha="center",
            va="center",
            color=colours[i],
            zorder=3,
            bbox={"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.3},
        )


def _gaps(boxes: Array, spots: Array) -> Array:
    """How far each box is from the nearest of `spots`."""
    (left, bottom, right, top), (x, y) = boxes.T[:, :, None], spots.T
    squares = (np.clip(x, left, right) - x) ** 2 + (np.clip(y, bottom, top) - y) ** 2
    return np.asarray(np.sqrt(squares.min(axis=1, initial=np.inf)))


def _overlaps(boxes: Array, taken: Array) -> Array:
    """How many of `taken` each box meets."""
    left, bottom, right, top = boxes.T[:, :, None]
    meets = (
        (left < taken[:, 2]) & (right > taken[:, 0]) & (bottom < taken[:, 3]) & (top > taken[:, 1])
    )
    return np.asarray(meets.sum(axis=1))


@style.styled()
def draw_plane(
    table: pd.DataFrame,
    *,
    x: str = "competence",
    y: str = "warmth",
    group: str | None = None,
    path: str | None = None,
    targets: Sequence[str] | None = None,
) -> Figure:
    """Plot scores, with quadrants around their baseline; or words from `lookup` or `polar_words`.

    `group` names a column whose values each get a colour and a baseline. `path` names a column
    of time, along which each target's points are joined. Thin scores have hollow markers.
    """
    if group and path:
        raise ScmError("Give `group` or `path`, not both.")
    direct = "word" in table.columns and "score" not in table.columns
    scores = _as_scores(table) if direct else table
    if targets is not None:
        scores = pd.concat(
            [scores[scores["target"] == ALL], style.rows_for(scores, "target", targets)]
        )
    points = _points(scores, x, y, group or path)
    baselines, shown = points[points["target"] == ALL], points[points["target"] != ALL]
    if path:
        baselines = baselines[baselines["cell"].isin(shown["cell"])]
        points = pd.concat([baselines, shown])
    if group and baselines["cell"].nunique() > len(style.COLOURS):
        raise ScmError(f"{group} has over {len(style.COLOURS)} values to tell apart. Choose some.")

    named = shown.drop_duplicates("target", keep="last") if path else shown
    width = style.COLUMN if len(named) <= COLUMN_UP_TO else style.PAGE
    height = 3.3 if width == style.COLUMN else max(5.2, len(named) / 12)
    note = _absent_words(table, shown, targets, width) if direct else []
    foot = 0.11 * len(note)
    figure = Figure((width, height + foot))
    frame = np.array([0.58, 0.42 + foot, width - 0.68, height - 0.66])
    axes = figure.add_axes(tuple(frame / np.tile(figure.get_size_inches(), 2)))
    if note:
        figure.text(0.02, 0.01, "\n".join(note), color=style.GREY, fontsize=6, va="bottom")
    source = "in the lexicon" if "term" in table.columns else "by projection"
    what = source if direct else "of co-occurring words"
    axes.set(
        xlabel=f"{style.label(x).capitalize()} {what}",
        ylabel=f"{style.label(y).capitalize()} {what}",
    )
    set_limits(axes, points, intervals=not path)
    if path:
        colours = _draw_paths(axes, shown, baselines)
    else:
        colours = _draw_groups(axes, shown, baselines, legend=bool(group))
    if len(baselines) == 1:
        draw_quadrants(axes, baselines[["x", "y"]].to_numpy()[0], x, y)
    names = [style.label(name) for name in named["target"]]
    if path:  # The periods at both ends show which way a path runs.
        starts = shown.drop(named.index).drop_duplicates("target")
        names = [f"{n}, {style.label(c, 10)}" for n, c in zip(names, named["cell"], strict=True)]
        names += [style.label(cell, 10) for cell in starts["cell"]]
        named = pd.concat([named, starts])
    inks = [
        colours[key] if group or path else "black" for key in named["target" if path else "cell"]
    ]
    avoid = points[["x", "y"]].to_numpy()
    if path:  # Labels keep off the lines too.
        joined = points["target"].to_numpy()[1:] == points["target"].to_numpy()[:-1]
        avoid = np.vstack([avoid, *np.linspace(avoid[:-1][joined], avoid[1:][joined], 8)])
    place_labels(axes, names, named[["x", "y"]].to_numpy(), inks, avoid)
    return figure


def _as_scores(lookup: pd.DataFrame) -> pd.DataFrame:
    values = lookup.drop_duplicates("word").set_index("word").select_dtypes("number")
    values.loc[ALL] = 0.0
    scores = (
        values.rename_axis("target")
        .reset_index()
        .melt("target", var_name="dimension", value_name="score")
    )
    return scores.assign(ci_low=np.nan, ci_high=np.nan, thin=False)


def _absent_words(
    lookup: pd.DataFrame, shown: pd.DataFrame, wanted: Sequence[str] | None, width: float
) -> list[str]:
    """The lines of a note on the words that have no place on the plane."""
    placed, asked = set(shown["target"]), lookup["word"] if wanted is None else wanted
    absent = [style.label(word) for word in dict.fromkeys(asked) if str(word) not in placed]
    text = f"No score on one or both axes: {', '.join(absent)}" * bool(absent)
    return textwrap.wrap(text, int(19 * width), max_lines=6, placeholder=" …")


def _points(scores: pd.DataFrame, x: str, y: str, column: str | None) -> pd.DataFrame:
    """A row for each target and cell that has a score on both dimensions."""
    style.require_unique(scores, ["target", *([column] if column else []), "dimension"])
    sides = []
    for axis, dimension in (("x", x), ("y", y)):
        rows = style.rows_for(scores, "dimension", [dimension])
        side = rows[["score", "ci_low", "ci_high", "thin"]].set_axis(
            [axis, f"{axis}_low", f"{axis}_high", f"{axis}_thin"], axis=1
        )
        sides.append(
            side.assign(
                target=rows["target"].astype(str), cell=rows[column].astype(str) if column else ""
            )
        )
    points = sides[0].merge(sides[1]).dropna(subset=["x", "y"])
    return points.assign(thin=points["x_thin"] | points["y_thin"])


def _draw_groups(
    axes: Axes, shown: pd.DataFrame, baselines: pd.DataFrame, *, legend: bool
) -> dict[str, str]:
    cells = list(dict.fromkeys([*baselines["cell"], *shown["cell"]]))
    colours = {cell: style.COLOURS[i % len(style.COLOURS)] for i, cell in enumerate(cells)}
    handles = []
    for i, (cell, colour) in enumerate(colours.items()):
        points, marker = shown[shown["cell"] == cell], style.MARKERS[i % len(style.MARKERS)]
        for thin, part in points.groupby("thin"):
            look = {"colors": colour, "linewidth": 0.7, "alpha": 0.18 if thin else 0.55}
            axes.hlines(part["y"], part["x_low"], part["x_high"], **look)  # type: ignore[arg-type]
            axes.vlines(part["x"], part["y_low"], part["y_high"], **look)  # type: ignore[arg-type]
        draw_marks(axes, points, colour, marker)
        for base_x, base_y in baselines.loc[baselines["cell"] == cell, ["x", "y"]].to_numpy():
            ink = colour if legend else style.GREY
            dashes = (3 * i, (4, 2.5))  # Out of step, so that equal baselines both show.
            axes.axvline(base_x, color=ink, linestyle=dashes, linewidth=0.6)
            axes.axhline(base_y, color=ink, linestyle=dashes, linewidth=0.6)
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle="--", linewidth=0.6))
    if legend:
        _legend(axes, handles, [style.label(cell, 14) for cell in cells])
    return colours


def _draw_paths(axes: Axes, shown: pd.DataFrame, baselines: pd.DataFrame) -> dict[str, str]:
    colours = {}
    for i, target in enumerate(dict.fromkeys(shown["target"])):
        points, colour = shown[shown["target"] == target], style.COLOURS[i % len(style.COLOURS)]
        axes.plot(points["x"], points["y"], color=colour, linewidth=0.8)
        sizes = [7] * (len(points) - 1) + [24]
        draw_marks(axes, points, colour, style.MARKERS[i % len(style.MARKERS)], sizes)
        colours[target] = colour
    look = {"color": style.GREY, "marker": "+", "linestyle": "--", "linewidth": 0.6}
    handles = axes.plot(baselines["x"], baselines["y"], **look)  # type: ignore[arg-type]
    if len(baselines):
        first, last = (style.label(cell, 10) for cell in baselines["cell"].iloc[[0, -1]])
        _legend(axes, handles, [f"all posts, {first} to {last}"])
    return colours


def _legend(axes: Axes, handles: Sequence[Line2D], names: list[str]) -> None:
    axes.legend(
        handles,
        names,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(names),
        borderaxespad=0,
        borderpad=0.2,
        columnspacing=1,
    )


_MOST_LABELS = 200


@style.styled()
def draw_groups(table: pd.DataFrame) -> Figure:
    """Plot the `groups` or `clusters` table of `polar_groups`, or some of its rows.

    A group that surveys have placed takes the colour of the quadrant that they lead one to expect.
    A thin group has a hollow marker.
    """
    clustered = "cluster" in table.columns
    keys = ["group", "cluster", "typical"] if clustered else ["group"]
    style.require_unique(table, [*keys, "warmth", "competence"])
    shown = table.dropna(subset=["warmth", "competence"])
    if shown.empty:
        raise ScmError("No row of the table has a position to plot.")
    points = shown.assign(x=shown["competence"], y=shown["warmth"], thin=shown.get("thin", False))
    names = [style.label(name) for name in shown["group"]]
    if clustered:
        names = [f"{n}: {style.label(w)}" for n, w in zip(names, shown["typical"], strict=True)]
    expected = shown.reindex(columns=["expected"])["expected"]

    width = style.COLUMN if len(shown) <= COLUMN_UP_TO else style.PAGE
    height = 3.6 if width == style.COLUMN else max(5.5, min(len(shown), _MOST_LABELS) / 16)
    top = 0.1 if expected.isna().all() else 0.68 if width == style.COLUMN else 0.42
    figure = Figure((width, height))
    axes = figure.add_axes(
        (0.58 / width, 0.42 / height, 1 - 0.68 / width, 1 - (0.42 + top) / height)
    )
    axes.set(xlabel="Competence of the words given", ylabel="Warmth of the words given")
    # The origin stays in view, since the quadrants meet there.
    origin = pd.DataFrame({"x": [0.0], "y": [0.0], "thin": [False]})
    bounds = ["x_low", "x_high", "y_low", "y_high"]
    spread = pd.concat([points[list(origin)], origin]).assign(**dict.fromkeys(bounds, np.nan))
    set_limits(axes, spread, intervals=False)
    for draw in (axes.axhline, axes.axvline):
        draw(0, color=style.GREY, linestyle="--", linewidth=0.6)
    draw_quadrants(axes, np.zeros(2), "competence", "warmth")

    draw_marks(axes, points[expected.isna()], "black", "v")
    colours = dict(zip(QUADRANTS, style.COLOURS, strict=False))
    handles = []
    for (name, colour), marker in zip(colours.items(), style.MARKERS, strict=False):
        if (expected == name).any():
            draw_marks(axes, points[expected == name], colour, marker)
            handles.append(Line2D([], [], color=colour, marker=marker, linestyle="", label=name))
    if handles and expected.isna().any():
        handles.append(Line2D([], [], color="k", marker="v", linestyle="", label="not listed"))
    if handles:
        axes.legend(
            handles=handles,
            title="Stereotype expected from surveys",
            alignment="left",
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=2 if width == style.COLUMN else 5,
            borderaxespad=0,
            columnspacing=1.5,
            handletextpad=0,
        )
    if len(shown) > _MOST_LABELS:
        warn(f"A plot of over {_MOST_LABELS} points has no labels. Give plot_groups fewer rows.")
        return figure
    spots = points[["x", "y"]].to_numpy()
    place_labels(axes, names, spots, [colours.get(name, "black") for name in expected], spots)
    return figure
