"""Choose the dimensions that figures show.

Choose the figures that suit a study.

The folder that a co-term study writes.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.tables.frames import write_csv
from scm_spacy.keywords import as_list
from scm_spacy.report.painter import Exhibit, Paint
from scm_spacy.report.selection import busiest
from scm_spacy.report.study_page import report_page
from scm_spacy.studies.design import ALL, MISSING, month_of, timeline
from scm_spacy.studies.study import REJECTS, Study


def plane_dimensions(plane: str | Sequence[str] | None, known: Sequence[str]) -> list[str]:
    """The two that were named, upward and across; or else the lexicon's first one or two."""
    chosen = [name.strip() for given in as_list(plane) for name in given.split(",")]
    if chosen and (len(chosen) != 2 or len(set(chosen) & set(known)) != 2):
        raise ScmError(f"--plane is {','.join(chosen)!r}. Name two of {listing(known)}.")
    return chosen or list(known[:2])


# Past these, a figure is too crowded to read.
_MOST_POINTS = 60
_MOST_GROUPS = 4
_MOST_PERIODS = 120
_MOST_PATH_POINTS = 24
_MOST_LINES = 6
_MOST_WORD_SHIFTS = 3
_HOLLOW = "A hollow marker is a thin score."


def exhibits(study: Study, dimensions: list[str]) -> Iterator[Exhibit]:
    """`dimensions` are the one or two to show; on a plane the first runs upward."""
    yield from _of_scores(study, dimensions)
    if (means := study.overall_means) is not None:
        targets, note = _chosen(means, list(means["dimension"]), _MOST_POINTS // 2)
        caption = (
            "Means over the posts that mention each target, with 95% intervals. The dashed line is "
            f"the mean of all posts. {_HOLLOW}{note}"
        )
        if targets:
            yield Exhibit("means", caption, "plot_intervals", means, {"targets": targets})


def _of_scores(study: Study, dimensions: list[str]) -> Iterator[Exhibit]:
    overall = study.overall_scores
    targets, note = _chosen(overall, dimensions, _MOST_POINTS)
    if not targets:
        return
    if len(dimensions) > 1:
        caption = (
            "Scores of the words used with each target, with 95% intervals. Dashed lines are the "
            f"baseline, the score of all posts. {_HOLLOW}{note}"
        )
        yield _plane("plane", caption, overall, dimensions, targets=targets)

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
        yield from _over_time(scores[scores[column] != MISSING], column, dimensions)
    for column, count in groups[:1]:
        scores = study.scores_by(column)
        scores = scores[scores[column] != MISSING]
        targets, note = _chosen(scores, dimensions, _MOST_POINTS // 2 // count)
        caption = f"Scores by {column}, each with its own baseline as dashed lines. {_HOLLOW}{note}"
        yield _plane("groups", caption, scores, dimensions, group=column, targets=targets)

    words, (targets, note) = study.overall_words, _chosen(overall, dimensions, _MOST_WORD_SHIFTS)
    words = words[words["target"].isin(targets) & words["dimension"].isin(dimensions)]
    if len(words):
        shown = [name for name in dimensions if (words["dimension"] == name).any()]
        caption = f"The terms that do most to move each target from the baseline.{note}"
        yield Exhibit("word_shifts", caption, "plot_word_shifts", words, {"dimensions": shown})


def _over_time(scores: pd.DataFrame, column: str, dimensions: list[str]) -> Iterator[Exhibit]:
    targets, note = _chosen(scores, dimensions, _MOST_LINES)
    if not targets:
        return
    caption = f"Scores over time, with 95% bands. The dashed line is the baseline. {_HOLLOW}{note}"
    arguments = {"over": column, "dimensions": dimensions, "targets": targets}
    yield Exhibit("time_series", caption, "plot_time_series", scores, arguments)
    periods = _scored(scores, dimensions)[column].nunique()
    if len(dimensions) > 1 and not note and periods * len(targets) <= _MOST_PATH_POINTS:
        caption = (
            "The path of each target over time, and that of all posts. It shows no intervals, so "
            f"check a move against the bands over time. {_HOLLOW}"
        )
        yield _plane("paths", caption, scores, dimensions, path=column)


def _plane(
    name: str, caption: str, scores: pd.DataFrame, dimensions: list[str], **more: object
) -> Exhibit:
    return Exhibit(
        name, caption, "plot_plane", scores, {"y": dimensions[0], "x": dimensions[1], **more}
    )


def _scored(scores: pd.DataFrame, dimensions: list[str]) -> pd.DataFrame:
    shown = (scores["target"] != ALL) & scores["dimension"].isin(dimensions)
    return scores[shown].dropna(subset="score")


def _chosen(scores: pd.DataFrame, dimensions: list[str], count: int) -> tuple[list[str], str]:
    """The targets to show, and a sentence for the caption if some are left out."""
    scored = _scored(scores, dimensions)
    note = f" Shown are the {count} targets with the most posts."
    return busiest(scored, count), note * (scored["target"].nunique() > count)


_TABLES = (
    *("scores", "contrasts", "changes", "words", "examples", "robustness"),
    *("means", "mean_contrasts", "mean_changes"),
)
#: Without `--by`, these would repeat the tables above.
_POOLED = ("overall_scores", "overall_contrasts", "overall_means", "overall_mean_contrasts")
_LARGE_TESTS = ("contrasts", "changes")
_FIGURES = ("plane", "groups", "paths", "time_series", "word_shifts", "means")
#: Every file that a study may write. One left by an earlier study is removed.
FILES = [
    *(f"{table}.csv" for table in _TABLES + _POOLED),
    *(f"{figure}.{kind}" for figure in _FIGURES for kind in ("png", "svg", "pdf")),
    "report.html",
    REJECTS,
]


def write_folder(study: Study, dimensions: list[str], paint: Paint, folder: Path) -> None:
    def write(names: Iterable[str]) -> None:
        for name in names:
            if (table := getattr(study, name)) is not None:
                write_csv(table, folder / f"{name}.csv")

    names = _TABLES + (_POOLED if study.record["settings"]["by"] else ())
    # The jackknife runs without the GIL, so the largest tables of tests get a thread of their own.
    with ThreadPoolExecutor(1) as other:
        tests = other.submit(write, _LARGE_TESTS)
        chosen, painted = paint(exhibits(study, dimensions))
        write(name for name in names if name not in _LARGE_TESTS)
        tests.result()
    files = painted()
    for name, formats in files.items():
        for kind, content in formats.items():
            (folder / f"{name}.{kind}").write_bytes(content)
    figures = [(exhibit.name, exhibit.caption, files[exhibit.name]["svg"]) for exhibit in chosen]
    (folder / "report.html").write_text(report_page(study, dimensions, figures), "utf-8")
