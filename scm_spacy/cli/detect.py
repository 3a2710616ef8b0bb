"""`scm detect`."""

import inspect
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import scm_spacy
from scm_spacy.cli.options import Posts
from scm_spacy.cli.posts import score
from scm_spacy.cli.printing import say

#: The options of `scm score` that do not concern a lexicon.
_SHARED = (
    *("keep", "text_column", "id_column", "date_column", "date_order"),
    *("language", "since", "until", "drop_retweets", "drop_duplicate_ids", "drop_duplicate_texts"),
    *("strict", "workers", "scheduler", "progress"),
)


def detect(
    posts: Posts,
    model: Annotated[Path, Option(metavar="DIR", help="A pipeline that `spacy train` wrote.")],
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .jsonl or .parquet file.")],
    context: Annotated[
        list[str] | None,
        Option(metavar="LEVEL", help="parent, root or none, as in training. Repeatable."),
    ] = None,
    fill: Annotated[bool, Option(help="Take the root where the parent is missing.")] = True,
    context_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column that holds the context itself. Repeatable."),
    ] = None,
    **options: Any,
) -> None:
    """Classify each post with a trained detector: a row per post, in input order."""
    options |= {"context": context, "fill": fill, "context_column": context_column}
    record = scm_spacy.detect_to_file(posts, model, output, **options)
    counts, shards = record["counts"], record["shards"]
    left_out = (f" + {sum(counts[k].values()):,} {k}" for k in ("skipped", "rejected") if counts[k])
    say(f"{counts['records']:,} records read = {counts['posts']:,} posts{''.join(left_out)}.")
    if record["settings"]["context"] or context_column:
        say(f"{record['detection']['with_context']:,} posts had a context.")
    if shards["resumed"]:
        say(f"Resumed: {shards['resumed']:,} of {shards['total']:,} shards were already done.")
    for label, threshold in record["model"]["thresholds"].items():
        say(f"The model's threshold for {label} is {threshold:.6g}.")
    say(f"Wrote {output}.")


_own = list(inspect.signature(detect).parameters.values())[:-1]
_shared = [
    inspect.signature(score).parameters[name].replace(kind=inspect.Parameter.KEYWORD_ONLY)
    for name in _SHARED
]
vars(detect)["__signature__"] = inspect.Signature([*_own, *_shared])
detect.__annotations__ |= {parameter.name: parameter.annotation for parameter in _shared}
