"""`scm score`, `scm coterms` and `scm targets`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import scm_spacy
from scm_spacy.cli.options import (
    Json,
    Keep,
    OptionalFolder,
    Plane,
    Posts,
    RowsFile,
    parse_thresholds,
    post_options,
    scoring_options,
)
from scm_spacy.cli.polar import projection_options
from scm_spacy.cli.printing import say, say_run, show_json, show_table
from scm_spacy.errors import ScmError, listing
from scm_spacy.keywords import takes

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_ROWS = 60


@takes(projection_options, scoring_options, post_options)
def score(posts: Posts, output: RowsFile, keep: Keep = None, **options: Any) -> None:
    """Score each post: a row per post, in input order."""
    record = scm_spacy.score_to_file(posts, output, keep=keep, **_keywords(options))
    say_run(record)
    say(f"Wrote {output}.")


def _study_options(
    *,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column, or year, month, week or day. Repeatable."),
    ] = None,
    keep_targets: Annotated[
        bool, Option("--keep-targets", help="Count the targets' own terms too.")
    ] = False,
    window: Annotated[
        int | None, Option(metavar="N", help="Score only N words on each side of a target.")
    ] = None,
    robustness: Annotated[
        bool, Option("--robustness", help="Repeat every test under other settings.")
    ] = False,
    examples: Annotated[
        int, Option(metavar="N", help="Quote N posts for each top term, with handles masked.")
    ] = 0,
    top: Annotated[
        int | None, Option(metavar="N", help="Terms to list for each score in words.csv.")
    ] = None,
    mean: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also compare by the mean of this column. Repeatable."),
    ] = None,
    min_coverage: Annotated[
        float,
        Option(
            metavar="SHARE",
            help="Stop if posts in another language have fewer of their words matched than this.",
        ),
    ] = 0.2,
    plane: Plane = None,
) -> None:
    """Only its signature is used."""


@takes(_study_options, projection_options, scoring_options, post_options)
def coterms(
    posts: Posts,
    output: OptionalFolder = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="NAME=TERM,...", help="A target, as nurse=nurse,nurses. Repeatable."),
    ] = None,
    targets: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A file of targets, or a list that `scm targets` prints. Repeatable.",
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score the words used in the posts that mention each target."""
    named = [text if "=" in text else f"{text.split(',')[0]}={text}" for text in target or []]
    given: list[str | Path] = [*named, *(targets or [])]
    study = scm_spacy.study(posts, given, output=output, **_keywords(options))
    record, scores = study.record, study.scores
    say_run(record)
    if not scores["authors"].fillna(0).any():
        say("No authors are known, so only copies are clustered. See --author-column.")
    if as_json:
        from scm_spacy.studies.study import scores_and_means

        show_json(scores_and_means(study))
    else:
        tables = [table for table in (scores, study.means) if table is not None]
        _show_scores(tables, ["target", *record["settings"]["by"]], cut=bool(output))
    if output:
        say(f"Wrote {output}. Start with {output / 'report.html'}.")


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"threshold": parse_thresholds(options["threshold"])}


def _show_scores(tables: list["pd.DataFrame"], keys: list[str], *, cut: bool) -> None:
    """A column for each dimension of each table."""
    from scm_spacy.studies.tables import decimals

    rows = tables[0].drop_duplicates(keys)[[*keys, "posts"]].reset_index(drop=True)
    for table in tables:
        for dimension, part in table.groupby("dimension", observed=True):
            marks = part["thin"].map({True: " thin", False: " " * 5 * bool(part["thin"].any())})
            written = f"{{:.{decimals(part['score'])}f}}".format
            cells = part["score"].map(written).replace("nan", "-") + marks
            rows.insert(len(rows.columns), dimension, cells.to_numpy(), allow_duplicates=True)
    show_table(rows.head(_SHOWN_ROWS) if cut else rows)
    if cut and len(rows) > _SHOWN_ROWS:
        say(f"... and {len(rows) - _SHOWN_ROWS:,} more rows.")
    if any(table["thin"].any() for table in tables):
        say("A thin score has too few authors, texts or matches to rely on.")


def targets(
    name: Annotated[str | None, Argument(help="Print the targets of this list.")] = None,
) -> None:
    """Name the bundled lists of targets, or print one to save and edit."""
    from scm_spacy.studies.targets import bundled_lists

    lists = bundled_lists()
    if name is None:
        print(*lists, sep="\n")
    elif name in lists:
        print(lists[name].read_text("utf-8"), end="")
    else:
        raise ScmError(f"There is no list {name!r}, only {listing(lists)}.")
