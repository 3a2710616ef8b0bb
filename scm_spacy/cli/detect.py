"""`scm detect`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import scm_spacy
from scm_spacy.cli.options import Keep, Posts, RowsFile, column, post_options
from scm_spacy.cli.printing import say, say_counts
from scm_spacy.keywords import takes


@takes(post_options)
def detect(
    posts: Posts,
    model: Annotated[Path, Option(metavar="DIR", help="A pipeline that `spacy train` wrote.")],
    output: RowsFile,
    keep: Keep = None,
    context: Annotated[
        list[str] | None,
        Option(metavar="LEVEL", help="parent, root or none, as in training. Repeatable."),
    ] = None,
    fill: Annotated[bool, Option(help="Take the root where the parent is missing.")] = True,
    context_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column that holds the context itself. Repeatable."),
    ] = None,
    parent_column: Annotated[str | None, column("parent's id")] = None,
    gpu_id: Annotated[int, Option(metavar="N", help="The GPU to run on, or -1 for the CPU.")] = -1,
    **options: Any,
) -> None:
    """Classify each post with a trained detector: a row per post, in input order."""
    options |= {"context": context, "fill": fill, "context_column": context_column}
    options |= {"keep": keep, "parent_column": parent_column, "gpu_id": gpu_id}
    record = scm_spacy.detect_to_file(posts, model, output, **options)
    say_counts(record)
    if record["settings"]["context"] or context_column:
        say(f"{record['detection']['with_context']:,} posts had a context.")
    for label, threshold in record["model"]["threshold"].items():
        say(f"The model's threshold for {label} is {threshold:.6g}.")
    say(f"Wrote {output}.")
