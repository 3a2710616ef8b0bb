"""Choose the figures that suit a study, and draw them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from scm_spacy.errors import in_words
from scm_spacy.report.figures.differences import MOST_COMPARISONS, draw_differences
from scm_spacy.report.figures.plane import draw_plane
from scm_spacy.report.figures.scores import draw_intervals, draw_time_series
from scm_spacy.report.figures.words import draw_word_shifts
from scm_spacy.report.selection import (
    busiest,
    cells_as_targets,
    comparison_numbers,
    leading_rows,
    own_planes,
    shown_dimensions,
    strongest_comparisons,
    words_of,
)
from scm_spacy.studies.design import ALL, MISSING, month_of, timeline
from scm_spacy.studies.study import Study

# Past these, a figure is too crowded to read.
_MOST_POINTS = 60
_MOST_GROUPS = 4
_MOST_PERIODS = 120
_MOST_PATH_POINTS = 24
_MOST_LINES = 6
_MOST_PANELS = 8
_MOST_WORD_SHIFTS = 3
_HOLLOW = "A hollow marker is a thin score, whose interval may be missing or run off the axes."
_NO_BASELINE = "Dashed lines mark 0, since there is no baseline."


class Captioned(NamedTuple):
    name: str
    caption: str
    figure: Figure


class _Family(NamedTuple):
    """Some dimensions that are drawn together."""

    #: What the names of their figures start with.
    prefix: str
    #: Those to draw over time, and the two of their plane, if they have one.
    dimensions: list[str]
    plane: list[str] | None
    has_baseline: bool
    overall: pd.DataFrame
    #: `Study.scores_by` or `Study.means_by`.
    by: Callable[..., Any]
    unit: str


def study_figures(study: Study, dimensions: list[str]) -> Iterator[Captioned]:
    """`dimensions` are the one or two of `study.scores` to show."""
    adjust = in_words(study.record["settings"]["adjust"])
    note = f" Not adjusted for {adjust}." if adjust else ""
    draw = _figures_of_targets if study.record["settings"]["targets"] else _figures_of_cells
    for figure in draw(study, dimensions):
        yield figure._replace(caption=figure.caption + note)


def difference_figures(study: Study, dimensions: list[str]) -> Iterator[Captioned]:
    """The differences between cells on every measure, and the words behind the lexicon's."""
    table, adjust = study.differences, in_words(study.record["settings"]["adjust"])
    if table is None:
        return
    table = leading_rows(table[table["comparison"] == "difference"].dropna(subset="difference"))
    present = set(table["dimension"].unique())
    shown = [x for x in shown_dimensions(study.measures, dimensions) if x in present][:_MOST_PANELS]
    table = table[table["dimension"].isin(shown)]
    if table.empty:
        return
    count = comparison_numbers(table).nunique()
    cut = (
        f" Shown are the {MOST_COMPARISONS} of {count:,} comparisons with the lowest p, so some "
        "intervals will miss 0 by chance. Go by the table, whose p allows for the number of tests."
    )
    adjusted = ""
    if adjust and table["adjusted_for"].count():
        marked = " unless marked" if table["adjusted_for"].hasnans else ""
        adjusted = f", adjusted for {adjust}{marked}"
    caption = (
        f"Differences of the scores between cells{adjusted}, with 95% intervals. A hollow marker "
        "is a thin difference, and one with no line has too little evidence for an interval."
        f"{cut * (count > MOST_COMPARISONS)}"
    )
    yield Captioned("differences", caption, draw_differences(table, dimensions=shown))
    # An unadjusted study of targets has `word_shifts`, and is not made to wait for a second one.
    if (adjust or not study.record["settings"]["targets"]) and study.difference_words is not None:
        own = table[table["dimension"].isin(dimensions)]
        words = words_of(study.difference_words, strongest_comparisons(own, _MOST_WORD_SHIFTS))
        shown = [name for name in dimensions if (words["dimension"] == name).any()]
        if shown:
            caption = f"The terms that do most to make the clearest differences{adjusted}."
            yield Captioned("difference_words", caption, draw_word_shifts(words, dimensions=shown))


def _figures_of_cells(study: Study, plane: list[str]) -> Iterator[Captioned]:
    """With no targets, the cells take their place, and all posts together are the baseline."""
    axes = plane if len(plane) > 1 else None
    lexicon = _Family("", plane, axes, True, study.overall_scores, study.scores_by, _unit(study))
    yield from _cell_figures(study, study.scores, lexicon)
    if study.means is None or study.overall_means is None:
        return
    means, unplaced = study.overall_means, list(dict.fromkeys(study.means["dimension"]))
    for prefix, (_, own, dimensions) in own_planes(study.measures, plane).items():
        family = _Family(f"{prefix}_", dimensions, own, True, means, study.means_by, _unit(study))
        yield from _cell_figures(study, study.means, family)
        unplaced = [name for name in unplaced if name not in dimensions]
    family = _Family("means_", unplaced, None, True, means, study.means_by, _unit(study))
    yield from _cell_figures(study, study.means, family)


def _cell_figures(study: Study, scores: pd.DataFrame, family: _Family) -> Iterator[Captioned]:
    by, prefix = study.record["settings"]["by"], family.prefix
    time = next((x for x in by if len(study.values_of(x)) > 1 and timeline(x, scores[x])), None)
    others = [name for name in by if name != time]
    # Over time the cells have a figure of their own, so the plane pools the periods.
    columns = others if len(others) == 1 else by
    cells = cells_as_targets(scores if columns == by else family.by(others[0]), columns)
    cells = pd.concat([family.overall, cells])
    shown, note = _chosen(
        cells, family.plane or family.dimensions, _MOST_POINTS // 2, family.unit, "cells"
    )
    if not shown:
        return
    caption = (
        f"Scores by {in_words(columns)}, with 95% intervals. Dashed lines are the score of all "
        f"{family.unit}s. {_HOLLOW}{note}"
    )
    if family.plane:
        yield Captioned(f"{prefix}plane", caption, _plane(cells, family.plane, shown))
    elif prefix:
        figure = draw_intervals(cells, dimensions=family.dimensions, targets=shown)
        yield Captioned("means", caption, figure)
    if time:
        many = len(study.values_of(time)) > _MOST_PERIODS
        lines = family.by(time, month_of if many else str)
        has_baseline = bool(others) and not many
        if has_baseline:
            lines = pd.concat([lines, cells_as_targets(scores, others)])
        else:
            lines = lines.assign(target=f"all {family.unit}s")
        over_time = family._replace(plane=None, has_baseline=has_baseline)
        yield from _figures_over_time(lines[lines[time] != MISSING], time, over_time, "cells")


def _figures_of_targets(study: Study, dimensions: list[str]) -> Iterator[Captioned]:
    overall, plane = study.overall_scores, dimensions if len(dimensions) > 1 else None
    lexicon = _Family("", dimensions, plane, True, overall, study.scores_by, _unit(study))
    yield from _figures(study, lexicon, "Scores of the words used with each target")
    words, (targets, note) = (
        study.overall_words,
        _chosen(overall, dimensions, _MOST_WORD_SHIFTS, lexicon.unit),
    )
    words = words[words["target"].isin(targets) & words["dimension"].isin(dimensions)]
    if len(words):
        shown = [name for name in dimensions if (words["dimension"] == name).any()]
        caption = f"The terms that do most to move each target from the baseline.{note}"
        yield Captioned("word_shifts", caption, draw_word_shifts(words, dimensions=shown))
    if study.overall_means is not None:
        yield from _figures_of_means(study, study.overall_means, dimensions)


def _figures_of_means(study: Study, means: pd.DataFrame, plane: list[str]) -> Iterator[Captioned]:
    """A measure with a plane has figures of its own. The others share one over time."""
    unplaced = list(dict.fromkeys(means["dimension"]))
    targets, note = _chosen(means, unplaced, _MOST_POINTS // 2, _unit(study))
    has_baseline = means["baseline"].count()
    dashed = f" A dashed line is the score of all {_unit(study)}s." if has_baseline else ""
    caption = f"The scores of each target, with 95% intervals.{dashed} {_HOLLOW}{note}"
    if targets:
        yield Captioned("means", caption, draw_intervals(means, targets=targets))

    def family(prefix: str, dimensions: list[str], axes: list[str] | None) -> _Family:
        has_baseline = means.loc[means["dimension"].isin(dimensions), "baseline"].count() > 0
        return _Family(
            f"{prefix}_", dimensions, axes, has_baseline, means, study.means_by, _unit(study)
        )

    for prefix, (measure, axes, dimensions) in own_planes(study.measures, plane).items():
        subject = f"The scores of each target by {measure.name}"
        yield from _figures(study, family(prefix, dimensions, axes), subject)
        unplaced = [name for name in unplaced if name not in dimensions]
    yield from _figures(study, family("means", unplaced, None), "")


def _figures(study: Study, family: _Family, subject: str) -> Iterator[Captioned]:
    """The plane, whose caption starts with `subject`, and the figures by the `by` columns."""
    prefix, plane = family.prefix, family.plane
    targets, note = _chosen(family.overall, plane or family.dimensions, _MOST_POINTS, family.unit)
    if not targets:
        return
    if plane:
        dashed = f"Dashed lines are the baseline, the score of all {family.unit}s."
        dashed = dashed if family.has_baseline else _NO_BASELINE
        caption = f"{subject}, with 95% intervals. {dashed} {_HOLLOW}{note}"
        yield Captioned(f"{prefix}plane", caption, _plane(family.overall, plane, targets=targets))

    # The first column of time, and the first other column with few enough values.
    times, groups = [], []
    for column in study.record["settings"]["by"]:
        values = [value for value in study.values_of(column) if value != MISSING]
        if len(values) > 1 and timeline(column, values):
            times.append((column, len(values)))
        elif 1 < len(values) <= _MOST_GROUPS:
            groups.append((column, len(values)))
    for column, count in times[:1]:
        scores = family.by(column, month_of if count > _MOST_PERIODS else str)
        yield from _figures_over_time(scores[scores[column] != MISSING], column, family)
    if plane and groups:
        column, count = groups[0]
        scores = family.by(column)
        scores = scores[scores[column] != MISSING]
        targets, note = _chosen(scores, plane, _MOST_POINTS // 2 // count, family.unit)
        dashed = ", each with its own baseline as dashed lines."
        dashed = dashed if family.has_baseline else f". {_NO_BASELINE}"
        caption = f"Scores by {column}{dashed} {_HOLLOW}{note}"
        if targets:
            figure = _plane(scores, plane, targets, group=column)
            yield Captioned(f"{prefix}groups", caption, figure)


def _figures_over_time(
    scores: pd.DataFrame, column: str, family: _Family, noun: str = "targets"
) -> Iterator[Captioned]:
    dimensions = family.dimensions[:_MOST_PANELS]
    targets, note = _chosen(scores, dimensions, _MOST_LINES, family.unit, noun)
    if not targets:
        return
    dashed = " The dashed line is the baseline." if family.has_baseline else ""
    cut = f" Shown are the first {_MOST_PANELS} dimensions." * (dimensions != family.dimensions)
    caption = f"Scores over time, with 95% bands.{dashed} {_HOLLOW}{note}{cut}"
    figure = draw_time_series(
        scores, column, dimensions=dimensions, targets=targets, unit=family.unit
    )
    yield Captioned(f"{family.prefix}time_series", caption, figure)
    periods = _scored(scores, dimensions)[column].nunique()
    if family.plane and not note and periods * len(targets) <= _MOST_PATH_POINTS:
        others = f", and that of all {family.unit}s."
        others = others if family.has_baseline else f". {_NO_BASELINE}"
        caption = (
            f"The path of each target over time{others} The paths have no intervals, so check a "
            f"move against the bands over time. {_HOLLOW}"
        )
        figure = _plane(scores, family.plane, path=column, unit=family.unit)
        yield Captioned(f"{family.prefix}paths", caption, figure)


def _plane(
    scores: pd.DataFrame, dimensions: list[str], targets: list[str] | None = None, **columns: str
) -> Figure:
    return draw_plane(scores, y=dimensions[0], x=dimensions[1], targets=targets, **columns)


def _unit(study: Study) -> str:
    return str(study.record["passages"]["unit"])


def _scored(scores: pd.DataFrame, dimensions: list[str]) -> pd.DataFrame:
    shown = (scores["target"] != ALL) & scores["dimension"].isin(dimensions)
    return scores[shown].dropna(subset="score")


def _chosen(
    scores: pd.DataFrame, dimensions: list[str], count: int, unit: str, noun: str = "targets"
) -> tuple[list[str], str]:
    """The targets to show, and a sentence for the caption if some are left out."""
    scored = _scored(scores, dimensions)
    if scored["target"].nunique() <= count:
        return busiest(scored, count), ""
    return busiest(scored, count), f" Shown are the {count} {noun} with the most {unit}s."
