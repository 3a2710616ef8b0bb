"""Plot the tables that the other functions return, or those read back from their CSV files.

Each function returns a matplotlib `Figure`, which can be changed further before `save_figure`.
"""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from scm_spacy.io.files import PathInput
from scm_spacy.keywords import takes
from scm_spacy.report import style
from scm_spacy.report.figures.corrected import draw_corrected, draw_rating_agreement
from scm_spacy.report.figures.differences import draw_differences
from scm_spacy.report.figures.experiment import draw_experiment
from scm_spacy.report.figures.plane import draw_groups, draw_plane
from scm_spacy.report.figures.ratings import draw_cooccurrence, draw_reliability
from scm_spacy.report.figures.scores import draw_intervals, draw_time_series
from scm_spacy.report.figures.words import draw_acquisition, draw_word_shifts


@takes(draw_plane)
def plot_plane(table: pd.DataFrame, **options: Any) -> Figure:
    """Plot targets or words on the plane of two dimensions (Mohammad 2025, figures 3 to 5).

    A target is a labelled point with its 95% intervals, and is hollow if its score is thin. The
    quadrants meet at the baseline, which is the score of all posts. For words, and for a measure
    with no baseline, they meet at 0. A note lists the words that have no score.

    Args:
        table: A study's scores or means, with the columns `target`, `dimension`, `score`,
            `ci_low`, `ci_high` and `thin`; or the result of `lookup` or `polar_words`.
        x: The dimension that runs across.
        y: The dimension that runs upward.
        group: A column with up to seven values, each of which gets a colour and a baseline.
        path: A column of time, along which each target's points are joined, without intervals.
        targets: The targets or words to show. By default, all.
        unit: What the legend calls a passage, such as `sentence`.

    Returns:
        The figure, a column wide for up to 12 points and a page wide for more.

    Raises:
        ScmError: If both `group` and `path` are given, or a target has several rows for a
            dimension that neither tells apart. `Study.scores_by` pools such rows.
    """
    return draw_plane(table, **options)


@takes(draw_intervals)
def plot_intervals(scores: pd.DataFrame, **options: Any) -> Figure:
    """Plot each target's score and 95% interval, against the baseline as a dashed line.

    Args:
        scores: `Study.overall_scores`, `Study.overall_means`, or one cell of a study's scores,
            with the columns `target`, `dimension`, `posts`, `score`, `ci_low`, `ci_high` and
            `thin`.
        dimensions: The dimensions to show. By default, all.
        targets: The targets to show. By default, the 30 with the most posts.

    Returns:
        A figure with a panel for each dimension. A thin score has a hollow marker.
    """
    return draw_intervals(scores, **options)


@takes(draw_corrected)
def plot_corrected(corrected: pd.DataFrame, **options: Any) -> Figure:
    """Plot the scores that ratings corrected, with 95% intervals, beside the uncorrected ones.

    Args:
        corrected: `Study.corrected` or `Study.overall_corrected`.
        dimensions: The dimensions to show. By default, all.
        top: How many targets and cells to show, of those with the most ratings.

    Returns:
        A figure with a panel for each dimension. A thin score has a hollow marker.
    """
    return draw_corrected(corrected, **options)


@takes(draw_rating_agreement)
def plot_rating_agreement(passages: pd.DataFrame, **options: Any) -> Figure:
    """Plot each rated passage's mean rating against its score, with the least-squares line.

    Args:
        passages: `Study.rated_passages`.
        dimensions: The dimensions to show. By default, all.

    Returns:
        A figure with a panel for each dimension. Where values are few, points are spread a little.
    """
    return draw_rating_agreement(passages, **options)


@takes(draw_time_series)
def plot_time_series(scores: pd.DataFrame, over: str, **options: Any) -> Figure:
    """Plot each target's score over time with its 95% band, and the baseline as a dashed line.

    Args:
        scores: A study's scores or means with one row for each target, period and dimension, such
            as `Study.scores_by("year")`. The columns are those for `plot_intervals`, and `over`.
        over: The column of years, months, weeks or days.
        dimensions: The dimensions to show.
        targets: The targets to show. By default, the six with the most posts.
        unit: What the legend calls a passage, such as `sentence`.

    Returns:
        A figure with a panel for each dimension. A thin score has a hollow marker.
    """
    return draw_time_series(scores, over, **options)


@takes(draw_differences)
def plot_differences(differences: pd.DataFrame, **options: Any) -> Figure:
    """Plot the differences between cells, with their 95% intervals.

    A thin difference has a hollow marker. Beside an adjusted one, a cross marks the unadjusted.
    Trends are in another unit, and are not drawn.

    Args:
        differences: `Study.differences` or `Study.changes`, or some of their rows.
        dimensions: The dimensions to show.
        targets: The targets to show, of which `(all)` is one. By default, all.
        top: The most comparisons to show. Those with the lowest p are taken.

    Returns:
        A figure with a panel for each dimension.
    """
    return draw_differences(differences, **options)


@takes(draw_word_shifts)
def plot_word_shifts(words: pd.DataFrame, **options: Any) -> Figure:
    """Plot the terms that do most to move each target's score from the baseline.

    A bar is a term's contribution, in the colour of its pole. It is solid if the target's posts
    use the term more than all posts do, and hollow if they use it less.

    Args:
        words: `Study.overall_words`, or one cell of `Study.words`, with the columns `target`,
            `dimension`, `term`, `pole`, `negated` and `contribution`. Or some rows of
            `Study.difference_words`, to show the first four comparisons in them.
        dimensions: The dimensions to show.
        targets: The targets to show. By default, the first four.
        top: The number of terms for each target and dimension.

    Returns:
        A figure with a panel for each dimension.
    """
    return draw_word_shifts(words, **options)


def plot_acquisition(shares: pd.DataFrame, *, ages: tuple[int, int] = (3, 17)) -> Figure:
    """Plot the shares of high, neutral and low words by age (Mohammad 2025, figure 2).

    Args:
        shares: The result of `acquisition`.
        ages: The first and last age of acquisition to show.

    Returns:
        A figure with a stacked chart for each dimension.
    """
    return draw_acquisition(shares, ages=ages)


def plot_groups(table: pd.DataFrame) -> Figure:
    """Plot social groups on the warmth-competence plane (Fraser et al. 2021, figure 1).

    A group has the colour of the quadrant that surveys lead one to expect, if there is one. A thin
    group has a hollow marker.

    Args:
        table: The table of `polar_groups`, or its `clusters`, or some of their rows.

    Returns:
        The figure. With over 200 points it has no labels, and a warning says so.
    """
    return draw_groups(table)


def plot_reliability(curve: pd.DataFrame, *, correlation: str = "spearman") -> Figure:
    """Plot split-half reliability against the number of ratings per item.

    Args:
        curve: The result of `reliability_curve`.
        correlation: `"spearman"` or `"pearson"`.

    Returns:
        A figure with a line for each dimension, which is dashed where it is projected.
    """
    return draw_reliability(curve, correlation=correlation)


def plot_cooccurrence(cooccurrence: pd.DataFrame) -> Figure:
    """Plot a heat map of the labels that occur together (after StereoHoax, figure 6).

    A square gives the number of items with both labels, and is shaded by their share of the items
    with the row's label. A yes-or-no dimension shows only its yes.

    Args:
        cooccurrence: The `cooccurrence` table of `rater_agreement`.

    Returns:
        The figure. Of over 30 labels it shows the commonest, and a warning says so.
    """
    return draw_cooccurrence(cooccurrence)


def plot_experiment(summary: pd.DataFrame) -> Figure:
    """Plot each variant's median and quartiles over seeds (after Pastells et al., figures 1, 2).

    A triangle marks a variant that is better or worse than the baseline, at an adjusted p < 0.05.

    Args:
        summary: The `summary` table of `experiment`.

    Returns:
        A figure with panels for precision, recall and F1: a row for the macro mean, and one for
        each of the first 12 classes.
    """
    return draw_experiment(summary)


def save_figure(figure: Figure, path: PathInput) -> list[Path]:
    """Save a figure as a PNG at 300 dpi, or as an SVG or PDF whose text can be edited.

    Args:
        figure: Any matplotlib figure.
        path: A file that ends in `.png`, `.svg` or `.pdf`. With no ending, all three are written.

    Returns:
        The paths of the files.
    """
    return style.save_figure(figure, path)
