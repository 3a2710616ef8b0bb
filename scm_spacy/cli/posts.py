"""The commands `score`, `portray`, `coterms`, `concordance`, `sample` and `targets`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import scm_spacy
from scm_spacy.cli.options import (
    EncoderFolder,
    Exclude,
    Json,
    Keep,
    OptionalFolder,
    Plane,
    Posts,
    RowsFile,
    Target,
    TargetFiles,
    document_options,
    given_targets,
    option,
    parse_thresholds,
    post_options,
    scoring_options,
)
from scm_spacy.cli.polar import projection_options
from scm_spacy.cli.printing import (
    say,
    say_counts,
    say_models,
    say_run,
)
from scm_spacy.errors import ScmError, counted, listing
from scm_spacy.keywords import takes

_SHOWN_TARGETS = 60
_SHOWN_PASSAGES = 20

Weights = Annotated[
    Path | None,
    Option(metavar="PATH", help="Portrayal weights of your own: their file, or a saved pipeline."),
]


@takes(projection_options, scoring_options, post_options, document_options)
def score(posts: Posts, output: RowsFile, keep: Keep = None, **options: Any) -> None:
    """Score each post: a row per post, in input order."""
    record = scm_spacy.score_to_file(posts, output, keep=keep, **_keywords(options))
    say_run(record)
    say(f"Wrote {output}.")


@takes(post_options, document_options)
def portray(
    posts: Posts,
    output: RowsFile,
    target: Target = None,
    targets: TargetFiles = None,
    target_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that names each row's target.")
    ] = None,
    exclude: Exclude = None,
    keep: Keep = None,
    model: Weights = None,
    encoder: EncoderFolder = None,
    **options: Any,
) -> None:
    """Read how each English post casts its targets: a row per post and target, in input order."""
    options |= {"target_column": target_column, "keep": keep, "model": model, "encoder": encoder}
    given = given_targets(target, targets) or None
    record = scm_spacy.portray_to_file(posts, output, given, exclude=exclude, **options)
    say_models(record)
    say_counts(record)
    rows = record["rows"]
    if target_column is None:
        without = f"{rows['posts_without_mention']:,} {record['passages']['unit']}s"
        say(f"{rows['total']:,} rows. {without} mention no target.")
    else:
        outcomes = {
            "name_not_found": "where it was not found, read as being about the target",
            "no_text": "with no text",
            "no_target": "with no target",
        }
        others = "".join(f" + {rows[key]:,} {text}" for key, text in outcomes.items() if rows[key])
        say(f"{rows['total']:,} rows = {rows['name_found']:,} with the name in the text{others}.")
    say(f"Wrote {output}.")


def _study_options(
    *,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column, or decade, year, month, week or day. Repeatable."),
    ] = None,
    adjust: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="Compare the cells at the same mix of this column. Repeatable."
        ),
    ] = None,
    portrayal: Annotated[
        bool, Option("--portrayal", help="Also read how each post casts its targets, by a model.")
    ] = False,
    portrayal_model: Weights = None,
    detect: Annotated[
        bool, Option("--detect", help="Also give the share of posts that hold a stereotype.")
    ] = False,
    detect_model: Annotated[
        Path | None, Option(metavar="PATH", help="The ready detector, as you trained it further.")
    ] = None,
    encoder: EncoderFolder = None,
    keep_targets: Annotated[
        bool,
        Option("--keep-targets", help="Count the targets' own terms, or the groups' names, too."),
    ] = False,
    window: Annotated[
        int | None, Option(metavar="N", help="Score only N words on each side of a target.")
    ] = None,
    mean: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also compare by the mean of this column. Repeatable."),
    ] = None,
    exclude: Exclude = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Carry a column into the rows of passages. Repeatable."),
    ] = None,
) -> None:
    """The options that a study and its concordance share."""


def _table_options(
    *,
    passages: Annotated[
        bool, Option("--passages", help="Write passages.csv: each passage's scores and metadata.")
    ] = False,
    passage_text: Annotated[
        bool, Option("--passage-text", help="Write passages.csv with the text too, unmasked.")
    ] = False,
    robustness: Annotated[
        bool, Option("--robustness", help="Repeat every test under other settings.")
    ] = False,
    examples: Annotated[
        int,
        Option(
            metavar="N",
            help="Quote N posts for each target and cell, top term and model's extreme, masked.",
        ),
    ] = 0,
    top: Annotated[
        int | None, Option(metavar="N", help="Terms to list for each score in words.csv.")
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


def _rating_options(
    *,
    ratings: Annotated[
        list[Path] | None,
        option(
            "Ratings",
            "A filled sheet from scm sample, to check and correct the scores. Repeatable.",
            metavar="FILE",
        ),
    ] = None,
    rating_scale: Annotated[
        list[str] | None,
        option(
            "Ratings",
            "The raters' scale if it is another, as in warmth=1:7. Repeatable.",
            metavar="NAME=LOW:HIGH",
        ),
    ] = None,
) -> None:
    """The options that give a study people's ratings."""


@takes(
    _study_options,
    _table_options,
    _rating_options,
    projection_options,
    scoring_options,
    post_options,
    document_options,
)
def coterms(
    posts: Posts,
    output: OptionalFolder = None,
    target: Target = None,
    targets: TargetFiles = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Study how targets are talked about, or compare the cells of --by. -o writes a report."""
    from scm_spacy.cli.study_printing import show_study

    given = given_targets(target, targets)
    if given and output and (options["portrayal"] or options["detect"]) and not options["examples"]:
        say("The report will quote no passages. For the most extreme, add --examples 3.")
    study = scm_spacy.study(posts, given, output=output, **_keywords(options))
    show_study(study, output, as_json=as_json)
    if output:
        say(f"Wrote {output}. Start with {output / 'report.html'}.")


@takes(_study_options, projection_options, scoring_options, post_options, document_options)
def concordance(
    posts: Posts,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a .csv, .jsonl or .parquet file.")
    ] = None,
    target: Target = None,
    targets: TargetFiles = None,
    only: Annotated[
        list[str] | None, Option(metavar="TARGET", help="Show only this target. Repeatable.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Show only this cell. Repeatable.")
    ] = None,
    word: Annotated[
        list[str] | None,
        Option(metavar="TERM", help="Show only passages with this scored word. Repeatable."),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="The most rows: by default 20, or with -o, all.")
    ] = None,
    **options: Any,
) -> None:
    """List the passages behind a study's numbers. Give the inputs and options of scm coterms."""
    from scm_spacy.cli.study_printing import show_passages

    given = given_targets(target, targets)
    options = _keywords(options) | {"only": only, "where": where, "word": word}
    if output:
        record = scm_spacy.concordance_to_file(posts, output, given, limit=limit, **options)
        say_run(record)
    else:
        limit = _SHOWN_PASSAGES if limit is None else limit
        rows = scm_spacy.concordance(posts, given, limit=limit, **options)
        record = rows.attrs["record"]
        say_run(record)
        show_passages(rows)
    total, scores = record["rows"]["total"], record["rows"]["scores"]
    pooled = ", ".join(f"{name} {x:z.3f}" for name, x in scores.items() if x is not None)
    say(f"{counted(total, 'row')}{f', which together score {pooled}' if pooled else ''}.")
    if limit is not None and total > limit:
        say(f"These are the first {limit:,}. For more, raise --limit, or give -o in its place.")
    if output:
        say(f"Wrote {output}.")


@takes(post_options, document_options)
def sample(
    posts: Posts,
    output: Annotated[Path, Option("--output", "-o", help="The sheet: an .xlsx or .csv file.")],
    target: Target = None,
    targets: TargetFiles = None,
    *,
    size: Annotated[
        int, Option(metavar="N", help="Passages to draw for each target, in each cell.")
    ] = 100,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same sample.")] = 0,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Draw as many in each cell of this column. Repeatable."),
    ] = None,
    rate: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A column to rate, such as stereotype. Repeatable. By default, the four scales.",
        ),
    ] = None,
    baseline: Annotated[
        bool, Option("--baseline", help="Also draw from all passages, as the target (all).")
    ] = False,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Show raters this column. Repeatable.")
    ] = None,
    exclude: Exclude = None,
    window: Annotated[
        int | None, Option(metavar="N", help="The study's --window, which keeps long texts whole.")
    ] = None,
    lexicon: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The study's --lexicon, if it is not English."),
    ] = None,
    lemmas: Annotated[bool, Option(help="As in the study, if it is not English.")] = True,
    **options: Any,
) -> None:
    """Draw a random sample for people to rate. Give the study's inputs, targets and filters."""
    options |= {"size": size, "seed": seed, "by": by, "rate": rate, "baseline": baseline}
    options |= {"keep": keep, "exclude": exclude, "window": window}
    options |= {"lexicon": lexicon, "lemmas": lemmas}
    sheet = scm_spacy.sample_posts(posts, given_targets(target, targets), output=output, **options)
    record = sheet.attrs["record"]
    say_counts(record)
    unit = record["passages"]["unit"]
    for name, about in list(record["sample"].items())[:_SHOWN_TARGETS]:
        say(f"{name}: drew {about['drawn']:,} of {about['passages']:,} {unit}s.")
    say(f"Wrote {output} with {len(sheet):,} rows, and {output}.rubric.html. Give raters both.")


def targets(
    name: Annotated[str | None, Argument(help="Print the targets of this list.")] = None,
    language: Annotated[str, Option(metavar="CODE", help="The language of the lists.")] = "en",
) -> None:
    """Name the bundled lists of targets, or print one to save and edit."""
    from scm_spacy.lexicon.languages import required_language
    from scm_spacy.studies.targets import bundled_lists

    lists = bundled_lists(required_language(language))
    if name is None:
        print(*lists, sep="\n")
    elif name in lists:
        print(lists[name].read_text("utf-8"), end="")
    else:
        raise ScmError(f"There is no list {name!r}, only {listing(lists)}.")


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"threshold": parse_thresholds(options["threshold"])}
