"""Turn people's ratings into a lexicon, and measure their reliability and agreement."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy.corpus.workspace import output_folder
from scm_spacy.errors import ScmError, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import check_outputs, new_record
from scm_spacy.io.tables.frames import write_csv
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import as_list, takes
from scm_spacy.lexicon.dimensions import ScaleInput
from scm_spacy.ratings import reliability, scores
from scm_spacy.ratings.labels import read_labels
from scm_spacy.ratings.readers.files import read_answers
from scm_spacy.ratings.readers.sheet import ReadOptions
from scm_spacy.ratings.screening import rater_table, screen
from scm_spacy.report.figures import figure_files

_HEAT_MAPS = figure_files("cooccurrence")
# A curve runs its trials for each of up to ten numbers of ratings.
_CURVE_TRIALS = 100


@dataclass(frozen=True, eq=False)
class AggregatedRatings:
    """The result of `aggregate_ratings`.

    Attributes:
        lexicon: A row per term and a column per dimension, on −1 to 1. `load_lexicon` takes it.
        words: For each dimension and term, the `mean`, `sd` and `count` of its ratings, its
            `ordinal_class` and `score`, and the dimension that is the `source` of that score.
        summary: Table 1 of Words of Warmth: each dimension's counts and split-half reliability.
        raters: Each rater's number, mean and SD of ratings, `correlation` with the other raters,
            and `gold_accuracy`, and whether they were `dropped`.
        left_out: Each answer that does not count, with its file, line and reason.
        record: What was read, the settings and the warnings.
    """

    lexicon: pd.DataFrame
    words: pd.DataFrame
    summary: pd.DataFrame
    raters: pd.DataFrame
    left_out: pd.DataFrame
    record: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Agreement:
    """The result of `rater_agreement`.

    Attributes:
        coefficients: For each dimension and statistic, its `value` with a 95% interval, or the
            `reason` that it has none.
        pairs: Cohen's kappa for each two raters, if there are at most 30.
        labels: A row per item. For each dimension `x`, it has the majority label `x`, the flag
            `x_tie`, the number `x_votes`, and each label's share of the votes, `x_soft_LABEL`.
        distribution: Each label's votes and majorities, as counts and as shares.
        cooccurrence: The number of items with each two majority labels.
        associations: Chi-square and Cramér's V for each two dimensions.
        left_out: Each answer that does not count, with its file, line and reason.
        record: What was read, the settings and the warnings.
    """

    coefficients: pd.DataFrame
    pairs: pd.DataFrame
    labels: pd.DataFrame
    distribution: pd.DataFrame
    cooccurrence: pd.DataFrame
    associations: pd.DataFrame
    left_out: pd.DataFrame
    record: dict[str, Any]


@takes(screen)
def aggregate_ratings(
    ratings: TablesInput,
    *,
    output: PathInput | None = None,
    trials: int = 1000,
    seed: int = 0,
    **options: Any,
) -> AggregatedRatings:
    """Screen raw ratings and average them into a lexicon, as in Words of Warmth, section 3.

    A term's score is its mean rating, mapped onto −1 to 1. For best-worst tuples it is::

        (times chosen as best − times chosen as worst) / times shown

    Given trust and sociability but no warmth, warmth is whichever is further from neutral.

    Args:
        ratings: A file, folder, pattern or DataFrame, or a list of these.
        output: A folder for each table as CSV, and for `run.json`.
        trials: The number of random splits for the split-half reliability.
        seed: The seed of the random splits.

    Returns:
        The lexicon, with its reliability and a report on each rater.

    Raises:
        ScmError: If the layout or the scale is not clear, or if no rating is left.
    """
    command = "ratings aggregate"
    if output is not None:
        check_outputs(output, command, [*_files(AggregatedRatings)], ratings, options.get("gold"))
    _check_draws("--trials", trials, seed)
    with logged_warnings() as warnings:
        screened = screen(ratings, **options)
        words = scores.word_table(screened)
        lexicon = scores.lexicon_table(screened, words)
        split_half = reliability.reliability_table(screened, trials, seed)
    result = AggregatedRatings(
        lexicon,
        words,
        reliability.summary_table(words, split_half),
        rater_table(screened),
        screened.answers.left_out(),
        screened.record(command, warnings, trials=trials, seed=seed),
    )
    if output is not None:
        _write(result, output, [])
    return result


@takes(screen)
def split_half_reliability(
    ratings: TablesInput, *, trials: int = 1000, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Measure the split-half reliability of ratings, as in Words of Warmth, section 4.

    Each trial splits every item's ratings at random into two halves, averages each half, and
    correlates the halves across the items. Best-worst judgements are split within each tuple.

    Args:
        ratings: A file, folder, pattern or DataFrame, or a list of these.
        trials: The number of random splits.
        seed: The seed of the random splits.

    Returns:
        A row per dimension. `spearman` and `pearson` are means over the trials, uncorrected as in
        the paper. Each also has its SD over the trials (`pearson_sd`), its correction 2r / (1 + r)
        (`spearman_brown_pearson`), and its value before raters were dropped (`pearson_before`).
        `reason` says why a value is missing, and `.attrs["record"]` what was read.
    """
    return reliability_tables(ratings, ["table"], trials, seed, options)["table"]


@takes(screen)
def reliability_curve(
    ratings: TablesInput, *, trials: int = _CURVE_TRIALS, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Estimate the split-half reliability of 2, 4, 6… ratings an item, or judgements a tuple.

    It is measured up to the median number, on the items that have that many. For k times that
    number, it is projected from the last measured r by the Spearman-Brown formula::

        k · r / (1 + (k − 1) · r)

    Args:
        ratings: A file, folder, pattern or DataFrame, or a list of these.
        trials: The number of random splits for each number of ratings.
        seed: The seed of the random splits.

    Returns:
        A row for each `dimension` and number of `ratings_per_item`, with `spearman`, `pearson`,
        `items_used`, and whether it is `projected`. `plot_reliability` draws it.
    """
    return reliability_tables(ratings, ["curve"], trials, seed, options, curve_cap=trials)["curve"]


def reliability_tables(
    ratings: TablesInput,
    kinds: list[str],
    trials: int,
    seed: int,
    options: dict[str, Any],
    curve_cap: int = _CURVE_TRIALS,
) -> dict[str, pd.DataFrame]:
    """The "table", the "curve" or both, from one reading, since a command may read a pipe."""
    _check_draws("--trials", trials, seed)
    makers = {"table": reliability.reliability_table, "curve": reliability.curve_table}
    tables = {}
    with logged_warnings() as warnings:
        screened = screen(ratings, **options)
        for kind in kinds:
            count = min(trials, curve_cap) if kind == "curve" else trials
            tables[kind] = makers[kind](screened, count, seed)
            record = screened.record("ratings reliability", warnings, trials=count, seed=seed)
            tables[kind].attrs["record"] = record
    return tables


@takes(ReadOptions)
def rater_agreement(
    ratings: TablesInput,
    *,
    output: PathInput | None = None,
    scale: ScaleInput | None = None,
    multi_label: str | Sequence[str] | None = None,
    six_forms: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    **reading: Any,
) -> Agreement:
    """Measure agreement between raters and settle their labels, as in StereoHoax, sections 4, 5.

    Cohen's kappa, Fleiss' kappa and Krippendorff's alpha each have the form::

        1 − observed disagreement / disagreement expected by chance

    A dimension with over 30 labels gets only the coefficients. True/false columns `x.a`, `x.b`…
    are one dimension if each row has one of them ticked, and otherwise a dimension each.

    Args:
        ratings: A file, folder, pattern or DataFrame, or a list of these. A file may be a table,
            or an export of Label Studio, whose rater is `completed_by`, or of Prodigy, whose rater
            is `_annotator_id` or else `_session_id`.
        output: A folder for each table as CSV, a heat map of co-occurrences, and `run.json`.
        scale: The ends of the rating scale, as in `"1:9"`. Numbers off it are left out.
        multi_label: The dimensions whose cells list several labels, such as `a|b`. Each label
            becomes a yes-or-no dimension.
        six_forms: Whether to keep StereoHoax's six forms of discredit. By default they are merged
            into `discredit.benevolence_dominance_up`, `discredit.competence_physical`,
            `discredit.affective_competence` and `discredit.dominance_down`.
        resamples: The number of bootstrap resamples of the items, for the intervals.
        seed: The seed of the resamples.

    Returns:
        The coefficients, each item's majority and soft labels, and the statistics of the corpus.

    Raises:
        ScmError: If the layout is not clear, or if the ratings are best-worst tuples.
    """
    from scm_spacy.ratings import agreement  # It needs `scipy.stats`, which is slow to import.

    command, options = "ratings agreement", ReadOptions(**reading)
    if output is not None:
        check_outputs(output, command, [*_files(Agreement), *_HEAT_MAPS], ratings)
    _check_draws("--resamples", resamples, seed)
    with logged_warnings() as warnings:
        answers = read_answers(ratings, options, numeric=False)
        read_labels(answers, scale, as_list(multi_label), six_forms=six_forms)
    votes = agreement.count_votes(answers)
    settings = {"scale": scale, "multi_label": as_list(multi_label), "six_forms": six_forms}
    settings |= vars(options) | {"resamples": resamples, "seed": seed}
    result = Agreement(
        *agreement.agreement_tables(answers, resamples, seed),
        agreement.label_table(answers, votes),
        agreement.distribution_table(votes),
        agreement.cooccurrence_table(votes),
        agreement.association_table(votes),
        answers.left_out(),
        new_record(command, warnings, **answers.account(), settings=settings),
    )
    if output is not None:
        _write(result, output, _HEAT_MAPS)
    return result


def _check_draws(option: str, draws: int, seed: int) -> None:
    if draws < 1:
        raise ScmError(f"{option} is {draws}. Give at least 1.")
    if seed < 0:
        raise ScmError(f"--seed is {seed}. Give 0 or more.")


def _files(kind: type[AggregatedRatings | Agreement]) -> dict[str, str]:
    """The CSV files of a result, and the attribute that each is written from."""
    return {f"{field.name}.csv": field.name for field in fields(kind) if field.name != "record"}


def _write(result: AggregatedRatings | Agreement, output: PathInput, figures: list[str]) -> None:
    files = _files(type(result))
    with output_folder(output, result.record["command"], [*files, *figures]) as space:
        for file, attribute in files.items():
            write_csv(getattr(result, attribute), space.drafts / file)
        if isinstance(result, Agreement) and result.cooccurrence["dimension"].nunique() > 1:
            _draw_heat_map(result, space.drafts / "cooccurrence")
        space.add_record(result.record)


def _draw_heat_map(result: Agreement, path: Path) -> None:
    from scm_spacy.report.figures.ratings import draw_cooccurrence
    from scm_spacy.report.style import save_figure

    try:
        save_figure(draw_cooccurrence(result.cooccurrence), path)
    except ScmError as error:
        warn(str(error))
