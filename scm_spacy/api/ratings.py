"""`scm ratings aggregate` and `scm ratings agreement`: work out the results, and write them."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy.corpus.workspace import output_folder
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import check_outputs
from scm_spacy.io.tables.frames import write_csv
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import takes
from scm_spacy.ratings.aggregate import AggregatedRatings, aggregate
from scm_spacy.ratings.agreement import Agreement, agreement
from scm_spacy.ratings.reliability import (
    curve_table,
    reliability_table,
    reliability_tables,
)
from scm_spacy.ratings.screening import screen


@takes(screen)
def split_half_reliability(
    ratings: TablesInput, *, trials: int = 1000, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """The split-half reliability of ratings, with a row for each dimension.

    Each trial shuffles every item's ratings into two halves, averages each half, and correlates
    the halves across items. Best-worst judgements are split within each tuple. `spearman` and
    `pearson` are means over the trials, uncorrected as in Words of Warmth. Where they are
    undefined, `reason` says why. The options are those of `aggregate_ratings`, and
    `.attrs["record"]` tells what was read.
    """
    return reliability_tables(ratings, [(reliability_table, trials)], seed, options)[0]


@takes(screen)
def reliability_curve(
    ratings: TablesInput, *, trials: int = 100, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Split-half reliability had there been 2, 4, 6… ratings an item, or judgements a tuple.

    It is measured up to the median number, on the items that have that many. Beyond that it is
    `projected` by the Spearman-Brown formula. The options are those of `aggregate_ratings`.
    """
    return reliability_tables(ratings, [(curve_table, trials)], seed, options)[0]


_HEAT_MAPS = ["cooccurrence.png", "cooccurrence.svg", "cooccurrence.pdf"]


@takes(aggregate)
def aggregate_ratings(
    ratings: TablesInput, *, output: PathInput | None = None, **options: Any
) -> AggregatedRatings:
    """Screen raw ratings and average them into a lexicon, as in Words of Warmth, section 3.

    `ratings` and `gold` are paths or DataFrames. Raters who get under `min_accuracy` of the gold
    questions right lose all their ratings, and so does any `drop_rater`. An `ignore_item` is an
    attention check or a placeholder, and gets no score. The folder `output` gets each table as
    CSV, and `run.json`.
    """
    _check(output, "ratings aggregate", [*_tables(AggregatedRatings)], ratings, options.get("gold"))
    result = aggregate(ratings, **options)
    if output is not None:
        _write(result, output, [])
    return result


@takes(agreement)
def rater_agreement(
    ratings: TablesInput, *, output: PathInput | None = None, **options: Any
) -> Agreement:
    """Cohen's and Fleiss' kappa and Krippendorff's alpha, with majority and soft labels.

    `ratings` are paths or DataFrames: tables, or exports of Label Studio or Prodigy. The cells of
    a `multi_label` dimension list any number of labels. StereoHoax's six forms of discredit are
    merged into four, unless `six_forms`. Intervals come from `resamples` of the items. The folder
    `output` gets each table as CSV, a heat map, and `run.json`.
    """
    _check(output, "ratings agreement", [*_tables(Agreement), *_HEAT_MAPS], ratings)
    result = agreement(ratings, **options)
    if output is not None:
        _write(result, output, _HEAT_MAPS)
    return result


def _tables(kind: type[AggregatedRatings | Agreement]) -> dict[str, str]:
    """The attribute that each file is written from."""
    return {f"{field.name}.csv": field.name for field in fields(kind) if field.name != "record"}


def _check(output: PathInput | None, command: str, names: list[str], *inputs: object) -> None:
    if output is not None:
        check_outputs(output, command, names, *inputs)


def _write(result: AggregatedRatings | Agreement, output: PathInput, figures: list[str]) -> None:
    record = result.record
    tables = {file: getattr(result, name) for file, name in _tables(type(result)).items()}
    with output_folder(output, record["command"], [*tables, *figures]) as space:
        for name, table in tables.items():
            write_csv(table, space.drafts / name)
        if isinstance(result, Agreement) and result.cooccurrence["dimension"].nunique() > 1:
            _draw_heat_map(result, space.drafts / "cooccurrence")
        space.add_record(record)


def _draw_heat_map(result: Agreement, path: Path) -> None:
    from scm_spacy.report.figures.ratings import draw_cooccurrence
    from scm_spacy.report.style import save_figure

    try:
        save_figure(draw_cooccurrence(result.cooccurrence), path)
    except ScmError as error:
        warn(str(error))
