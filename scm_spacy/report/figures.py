"""Choose the figures that suit a study."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from scm_spacy.analysis.periods import month_of, timeline
from scm_spacy.analysis.study import Study
from scm_spacy.analysis.totals import MISSING
from scm_spacy.errors import listing
from scm_spacy.report import style
from scm_spacy.report.plane import plot_plane
from scm_spacy.report.time_series import plot_time_series
from scm_spacy.report.word_shifts import plot_word_shifts

# Past these, a figure is too crowded to read.
_MOST_POINTS = 60
_MOST_GROUPS = 4
_MOST_PERIODS = 120
_MOST_PATH_POINTS = 24


@dataclass(frozen=True)
class Exhibit:
    #: The name of its files.
    name: str
    caption: str
    figure: Figure


def exhibits(study: Study, dimensions: list[str]) -> Iterator[Exhibit]:
    """`dimensions` are the one or two to show; on a plane the first runs upward."""
    overall = study.overall_scores
    mentioned = style.busiest(overall, len(overall))
    if not mentioned:
        return
    plane = {"y": dimensions[0], "x": dimensions[-1]} if len(dimensions) > 1 else None

    def chosen(count: int) -> tuple[list[str], str]:
        note = f" Shown are the {count} targets with the most posts." * (count < len(mentioned))
        return style.busiest(overall, count), note

    if plane:
        targets, note = chosen(_MOST_POINTS)
        caption = (
            "Scores of the words used with each target, with 95% intervals. Dashed lines are the "
            f"baseline, the score of all posts. A hollow marker is a thin score.{note}"
        )
        yield Exhibit(
            "plane", caption, plot_plane(overall, x=plane["x"], y=plane["y"], targets=targets)
        )

    drawn = set()
    for column in study.record["settings"]["by"]:
        values = [value for value in study.scores[column].cat.categories if value != MISSING]
        timed = timeline(column, values) is not None
        if (
            len(values) < 2
            or timed in drawn
            or not (timed or (plane and len(values) <= _MOST_GROUPS))
        ):
            continue
        drawn.add(timed)
        scores = study.scores_by(column, month_of if timed and len(values) > _MOST_PERIODS else str)
        scores = scores[scores[column] != MISSING]
        if timed:
            targets, note = chosen(6)
            caption = f"Scores over time, with 95% bands. The dashed line is the baseline.{note}"
            figure = plot_time_series(scores, column, dimensions=dimensions, targets=targets)
            yield Exhibit("time_series", caption, figure)
        if plane and timed and len(values) * len(mentioned) <= _MOST_PATH_POINTS:
            figure = plot_plane(scores, x=plane["x"], y=plane["y"], path=column)
            yield Exhibit(
                "paths", "The path of each target over time, and that of all posts.", figure
            )
        elif plane and not timed:
            targets, note = chosen(_MOST_POINTS // 2 // len(values))
            caption = (
                f"Scores by {listing([column])}, each with its own baseline as dashed lines.{note}"
            )
            figure = plot_plane(scores, x=plane["x"], y=plane["y"], group=column, targets=targets)
            yield Exhibit("groups", caption, figure)

    words, (targets, note) = study.overall_words, chosen(3)
    words = words[words["target"].isin(targets) & words["dimension"].isin(dimensions)]
    if len(words):
        shown = [name for name in dimensions if (words["dimension"] == name).any()]
        caption = f"The terms that do most to move each target from the baseline.{note}"
        yield Exhibit("word_shifts", caption, plot_word_shifts(words, dimensions=shown))
