"""`scm score` and `scm coterms`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import scm_spacy
from scm_spacy.cli.options import Json, Posts, with_shared_options
from scm_spacy.cli.printing import say, say_run, show_json, show_table

_SHOWN_ROWS = 60


@with_shared_options
def score(
    posts: Posts,
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .jsonl or .parquet file.")],
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Carry a column into the output. Repeatable."),
    ] = None,
    **options: Any,
) -> None:
    """Score each post: a row per post, in input order."""
    say_run(scm_spacy.score_to_file(posts, output, keep=keep, **options))
    say(f"Wrote {output}.")


@with_shared_options
def coterms(
    posts: Posts,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ] = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="NAME=TERM,...", help="A target, as nurse=nurse,nurses. Repeatable."),
    ] = None,
    targets: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A file of targets. Repeatable.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column, or year, month, week or day. Repeatable."),
    ] = None,
    keep_targets: Annotated[
        bool, Option("--keep-targets", help="Count the targets' own terms too.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score the words used in the posts that mention each target."""
    named = [text if "=" in text else f"{text.split(',')[0]}={text}" for text in target or []]
    given = [*named, *(targets or [])]
    scores = scm_spacy.coterms(
        posts, given, by=by, output=output, keep_targets=keep_targets, **options
    )
    record = scores.attrs["run"]
    say_run(record)
    if as_json:
        show_json(scores)
    else:
        keys = ["target", *record["settings"]["by"]]
        rows = scores.drop_duplicates(keys)[[*keys, "posts"]].reset_index(drop=True)
        for dimension, part in scores.groupby("dimension", sort=False):
            marks = part["thin"].map({True: "*", False: " "})
            cells = part["score"].map("{:.3f}".format).replace("nan", "-") + marks
            rows.insert(len(rows.columns), dimension, cells.to_numpy(), allow_duplicates=True)
        show_table(rows.head(_SHOWN_ROWS) if output else rows)
        if output and len(rows) > _SHOWN_ROWS:
            say(f"... and {len(rows) - _SHOWN_ROWS:,} more rows.")
        if scores["thin"].any():
            say("* Thin: too few authors or matches to rely on.")
    if output:
        say(f"Wrote {output}.")
