"""Place the labels of points so that none covers another, or a point."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from scm_spacy.arrays import Array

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
