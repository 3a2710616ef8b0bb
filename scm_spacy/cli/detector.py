"""`scm detect`, `scm experiment` and `scm configs`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import scm_spacy
from scm_spacy.cli.options import (
    EncoderFolder,
    Folder,
    Gpu,
    Json,
    Keep,
    Posts,
    Progress,
    RowsFile,
    column,
    document_options,
    post_options,
)
from scm_spacy.cli.printing import say, say_counts, say_models, show_json, show_table
from scm_spacy.detector import shipped_configs
from scm_spacy.errors import ScmError, listing
from scm_spacy.keywords import takes


@takes(post_options, document_options)
def detect(
    posts: Posts,
    output: RowsFile,
    keep: Keep = None,
    model: Annotated[
        Path | None,
        Option(metavar="DIR", help="A pipeline that `spacy train` wrote, if not the ready model."),
    ] = None,
    encoder: EncoderFolder = None,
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
    """Give the probability that each post holds a stereotype: a row per post, in input order."""
    options |= {"context": context, "fill": fill, "context_column": context_column}
    options |= {"keep": keep, "parent_column": parent_column, "gpu_id": gpu_id}
    record = scm_spacy.detect_to_file(posts, model, output, encoder=encoder, **options)
    say_models(record)
    say_counts(record)
    if "flagged" in (found := record["detection"]):
        say(f"{found['flagged']:,} of {found['read']:,} {record['passages']['unit']}s are flagged.")
    elif record["settings"]["context"] or context_column:
        say(f"{record['detection']['with_context']:,} posts had a context.")
    for label, threshold in record["model"]["threshold"].items():
        say(f"The model's threshold for {label} is {threshold:.6g}.")
    say(f"Wrote {output}.")


def experiment(
    plan: Annotated[Path, Argument(help="A TOML file of variants. The first is the baseline.")],
    output: Folder,
    runs: Annotated[int, Option(metavar="N", help="Seeds to train each variant with.")] = 5,
    split: Annotated[str, Option(help="Score on test, or on dev to choose settings.")] = "test",
    keep_models: Annotated[bool, Option("--keep-models", help="Save each run's model.")] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Train on this Dask cluster.")
    ] = None,
    gpu_id: Gpu = -1,
    progress: Progress = True,
    as_json: Json = False,
) -> None:
    """Train variants of a detector over several seeds, and test them against a baseline."""
    options: dict[str, Any] = {"runs": runs, "split": split, "keep_models": keep_models}
    options |= {"scheduler": scheduler, "gpu_id": gpu_id, "progress": progress}
    result = scm_spacy.experiment(plan, output, **options)
    if as_json:
        show_json(result.summary)
    else:
        columns = ["variant", "label", "median", "q1", "q3", "difference", "p", "p_adjusted"]
        say(f"F1 on {result.record['counts']['texts']:,} {split} texts, over {runs} seeds:")
        show_table(result.summary.query("metric == 'f1'")[columns])
    resumed = result.record["counts"]["resumed"]
    if resumed:
        say(f"Resumed: {resumed:,} of {len(result.record['runs']):,} runs were already done.")
    say(f"Wrote {output / 'report.html'}, with its tables and figure.")


def configs(
    name: Annotated[str | None, Argument(help="Print only the path of this config.")] = None,
    as_json: Json = False,
) -> None:
    """List the spaCy configs that come with scm_spacy, or print the path of one."""
    paths = shipped_configs()
    folder = paths["detector"].parent
    if name is not None:
        name = name.removesuffix(".cfg")
        if name not in paths:
            raise ScmError(f"There is no config {name!r}, only {listing(sorted(paths), 20)}.")
        paths = {name: paths[name]}
    about = {key: paths[key].read_text("utf-8").splitlines()[0].strip("# :") for key in paths}
    rows = [{"name": key, "about": about[key], "path": str(paths[key])} for key in sorted(paths)]
    if as_json:
        print(json.dumps(rows, indent=2))
    elif name is not None:
        print(paths[name])
    else:
        print(*(f"{row['name']:<16}{row['about']}" for row in rows), f"\nIn {folder}", sep="\n")
