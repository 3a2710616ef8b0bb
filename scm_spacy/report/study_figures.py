"""Choose the figures that suit a study, and draw them."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from scm_spacy.report.figures.plane import draw_plane
from scm_spacy.report.figures.scores import draw_intervals, draw_time_series
from scm_spacy.report.figures.words import draw_word_shifts
from scm_spacy.report.selection import busiest
from scm_spacy.studies.design import ALL, MISSING, month_of, timeline
from scm_spacy.studies.study import Study

# Past these, a figure is too crowded to read.
_MOST_POINTS = 60
_MOST_GROUPS = 4
_MOST_PERIODS = 120
_MOST_PATH_POINTS = 24
_MOST_LINES = 6
_MOST_WORD_SHIFTS = 3
_HOLLOW = "A hollow marker is a thin score."


class Captioned(NamedTuple):
    name: str
    caption: str
    figure: Figure


def study_figures(study: Study, dimensions: list[str]) -> Iterator[Captioned]:
    """`dimensions` are the one or two of `study.scores` to show."""
    yield from _figures_of_scores(study, dimensions)
    means = study.overall_means
    if means is not None:
        targets, note = _chosen(means, list(means["dimension"]), _MOST_POINTS // 2)
        dashed = " A dashed line is the score of all posts." if means["baseline"].count() else ""
        caption = f"The scores of each target, with 95% intervals.{dashed} {_HOLLOW}{note}"
        if targets:
            yield Captioned("means", caption, draw_intervals(means, targets=targets))


def _figures_of_scores(study: Study, dimensions: list[str]) -> Iterator[Captioned]:
    overall = study.overall_scores
    targets, note = _chosen(overall, dimensions, _MOST_POINTS)
    if not targets:
        return
    if len(dimensions) > 1:
        caption = (
            "Scores of the words used with each target, with 95% intervals. Dashed lines are the "
            f"baseline, the score of all posts. {_HOLLOW}{note}"
        )
        yield Captioned("plane", caption, _plane(overall, dimensions, targets=targets))

    # The first column of time, and the first other column with few enough values.
    times, groups = [], []
    for column in study.record["settings"]["by"]:
        values = [value for value in study.values_of(column) if value != MISSING]
        if len(values) > 1 and timeline(column, values):
            times.append((column, len(values)))
        elif 1 < len(values) <= _MOST_GROUPS and len(dimensions) > 1:
            groups.append((column, len(values)))
    for column, count in times[:1]:
        scores = study.scores_by(column, month_of if count > _MOST_PERIODS else str)
        yield from _figures_over_time(scores[scores[column] != MISSING], column, dimensions)
    for column, count in groups[:1]:
        scores = study.scores_by(column)
        scores = scores[scores[column] != MISSING]
        targets, note = _chosen(scores, dimensions, _MOST_POINTS // 2 // count)
        caption = f"Scores by {column}, each with its own baseline as dashed lines. {_HOLLOW}{note}"
        yield Captioned("groups", caption, _plane(scores, dimensions, targets, group=column))

    words, (targets, note) = study.overall_words, _chosen(overall, dimensions, _MOST_WORD_SHIFTS)
    words = words[words["target"].isin(targets) & words["dimension"].isin(dimensions)]
    if len(words):
        shown = [name for name in dimensions if (words["dimension"] == name).any()]
        caption = f"The terms that do most to move each target from the baseline.{note}"
        yield Captioned("word_shifts", caption, draw_word_shifts(words, dimensions=shown))


def _figures_over_time(
    scores: pd.DataFrame, column: str, dimensions: list[str]
) -> Iterator[Captioned]:
    targets, note = _chosen(scores, dimensions, _MOST_LINES)
    if not targets:
        return
    caption = f"Scores over time, with 95% bands. The dashed line is the baseline. {_HOLLOW}{note}"
    figure = draw_time_series(scores, column, dimensions=dimensions, targets=targets)
    yield Captioned("time_series", caption, figure)
    periods = _scored(scores, dimensions)[column].nunique()
    if len(dimensions) > 1 and not note and periods * len(targets) <= _MOST_PATH_POINTS:
        caption = (
            "The path of each target over time, and that of all posts. It shows no intervals, so "
            f"check a move against the bands over time. {_HOLLOW}"
        )
        yield Captioned("paths", caption, _plane(scores, dimensions, path=column))


def _plane(
    scores: pd.DataFrame, dimensions: list[str], targets: list[str] | None = None, **columns: str
) -> Figure:
    return draw_plane(scores, y=dimensions[0], x=dimensions[1], targets=targets, **columns)


def _scored(scores: pd.DataFrame, dimensions: list[str]) -> pd.DataFrame:
    shown = (scores["target"] != ALL) & scores["dimension"].isin(dimensions)
    return scores[shown].dropna(subset="score")


def _chosen(scores: pd.DataFrame, dimensions: list[str], count: int) -> tuple[list[str], str]:
    """The targets to show, and a sentence for the caption if some are left out."""
    scored = _scored(scores, dimensions)
    if scored["target"].nunique() <= count:
        return busiest(scored, count), ""
    return busiest(scored, count), f" Shown are the {count} targets with the most posts."
