"""`scm score`, `scm portray`, `scm coterms`, `scm concordance` and `scm targets`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import scm_spacy
from scm_spacy.cli.correction import rating_options, show_correction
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
    show,
    show_json,
    show_table,
)
from scm_spacy.errors import ScmError, listing
from scm_spacy.keywords import takes

if TYPE_CHECKING:
    import pandas as pd

    from scm_spacy.studies.study import Study

_SHOWN_ROWS = 60
_SHOWN_LOSSES = 5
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
        Option(metavar="COLUMN", help="A column, or year, month, week or day. Repeatable."),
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


@takes(
    _study_options,
    _table_options,
    rating_options,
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
    """Score the words used in the posts that mention each target, or compare the cells of --by."""
    given = given_targets(target, targets)
    if given and output and (options["portrayal"] or options["detect"]) and not options["examples"]:
        say("The report will quote no passages. For the most extreme, add --examples 3.")
    study = scm_spacy.study(posts, given, output=output, **_keywords(options))
    say_run(study.record)
    if not given:
        _say_groups(study)
    if study.record["passages"]["clustered_by"] == "post":
        say("No authors are known, so only copies are clustered. See --author-column.")
    if as_json:
        from scm_spacy.studies.study import scores_and_means

        show_json(scores_and_means(study) if study.corrected is None else study.corrected)
    else:
        show_correction(study, cut=bool(output))
        _show_study(study, cut=bool(output))
        if study.differences is not None and (not given or options["adjust"]):
            _show_differences(study, study.differences, cut=bool(output))
        elif study.differences is not None and output:
            say(f"The cells are compared in {output / 'differences.csv'}.")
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
        _show_passages(rows)
    total, scores = record["rows"]["total"], record["rows"]["scores"]
    pooled = ", ".join(f"{name} {x:z.3f}" for name, x in scores.items() if x is not None)
    say(f"{total:,} row{'s' * (total != 1)}{f', which together score {pooled}' if pooled else ''}.")
    if limit is not None and total > limit:
        say(f"These are the first {limit:,}. For more, raise --limit, or give -o in its place.")
    if output:
        say(f"Wrote {output}.")


def _show_passages(rows: "pd.DataFrame") -> None:
    import pandas as pd

    record, names = rows.attrs["record"], list(rows.columns)
    unit, carried = (
        record["passages"]["unit"],
        names[names.index("target") : names.index("cluster")],
    )
    for row in rows.to_dict("records"):
        place = row["id"] if unit == "post" else f"{row['id']}, {unit} {row['passage']}"
        about = [row[name] for name in carried if pd.notna(row[name]) and row[name] != row["id"]]
        mention = f" [{' '.join(row['mention'].split())}]" if pd.notna(row["mention"]) else ""
        show(f"{place}: {', '.join(about)}{mention}")
        text = " ".join(row["text"].split()) if pd.notna(row["text"]) else ""
        show(textwrap.indent(textwrap.fill(text, 96), "    "))
        for name in record["rows"]["scores"]:
            words = row.get(f"{name}_words")
            if pd.notna(row[name]):
                show(f"  {name} {row[name]:+z.2f}{f': {words}' if pd.notna(words) else ''}")
        show("")


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"threshold": parse_thresholds(options["threshold"])}


def _say_groups(study: "Study") -> None:
    from scm_spacy.measures.portrayal import UNTARGETED
    from scm_spacy.report.study_methods import names_note

    say(names_note(study))
    if study.record["portrayal"]:
        say(f"Portrayal: {UNTARGETED}")


def _show_differences(study: "Study", table: "pd.DataFrame", *, cut: bool) -> None:
    from scm_spacy.measures.base import in_words
    from scm_spacy.report.selection import comparison_names, incomplete_comparisons, leading_rows
    from scm_spacy.report.study_page import decimals_by_dimension

    adjust = in_words(study.record["settings"]["adjust"])
    if table.empty:
        say("There are no two cells to compare.")
        return
    rows = leading_rows(table) if cut else table
    if cut:
        order = rows["p"].fillna(1) + 2 * rows["thin"]
        rows = rows.loc[order.nsmallest(_SHOWN_ROWS).index.sort_values()]
    shown = rows[["dimension"]].assign(comparison=comparison_names(rows))[
        ["comparison", "dimension"]
    ]
    places = decimals_by_dimension(study)
    for name in ["difference", "ci_low", "ci_high", *["unadjusted"] * bool(adjust)]:
        cells = zip(rows[name], rows["dimension"], strict=True)
        shown[name] = [f"{x:z.{places[d]}f}".replace("nan", "-") for x, d in cells]
    shown["p_adjusted"], shown[""] = rows["p_adjusted"], rows["thin"].map({True: "thin", False: ""})
    if "effective_clusters" in rows:
        shown.insert(
            len(shown.columns) - 1, "clusters", rows["effective_clusters"].map("{:.1f}".format)
        )
    show(
        f"\nDifferences, adjusted for {adjust} (the scores are not):"
        if adjust
        else "\nDifferences:"
    )
    show_table(shown)
    if len(rows) < len(table):
        say(f"... and {len(table) - len(rows):,} more rows, in differences.csv.")
    incomplete = incomplete_comparisons(table)
    worst, unit = incomplete.head(_SHOWN_LOSSES), study.record["passages"]["unit"]
    for name, row in zip(comparison_names(worst), worst.to_dict("records"), strict=True):
        reason = f" {row['reason']}" if not row["values_shared"] else ""
        say(
            f"{name} leaves out {row['posts_left_out']:,} {unit}s ({row['share_left_out']:.0%}), "
            f"with the {adjust} {listing(row['left_out'].split('; '))}.{reason}"
        )
    if len(incomplete) > len(worst):
        say(f"{len(incomplete) - len(worst):,} more comparisons leave {unit}s out.")
    _say_fragile(table, adjust, unit, places)


def _say_fragile(table: "pd.DataFrame", adjust: str, unit: str, places: dict[str, int]) -> None:
    from scm_spacy.report.selection import comparison_names, fragile_comparisons

    fragile = fragile_comparisons(table)
    worst = fragile.head(_SHOWN_LOSSES)
    for name, row in zip(comparison_names(worst), worst.to_dict("records"), strict=True):
        posts, digits = row["weakest_posts"], places[row["dimension"]]
        say(
            f"{name} gives {row['weakest_weight']:.0%} of its weight to the {adjust} "
            f"{row['weakest_value']!r}, where one side has {posts:,} {unit}{'s' * (posts != 1)}. "
            f"Without it, the difference in {row['dimension']} goes from "
            f"{row['difference']:z.{digits}f} to {row['without_weakest']:z.{digits}f}."
        )
    if len(fragile) > len(worst):
        say(f"{len(fragile) - len(worst):,} more do so: see weakest_value in the differences.")


def _show_study(study: "Study", *, cut: bool) -> None:
    """A measure with a heading comes first, in a table of its own."""
    from scm_spacy.studies.design import ALL

    settings, means = study.record["settings"], study.means
    keys = ["target"] * bool(settings["targets"]) + list(settings["by"])
    leading = [measure for measure in study.measures if measure.heading]
    for measure in leading:
        assert means is not None
        own = means["dimension"].isin(measure.dimensions)
        show(f"{measure.heading}:")
        _show_scores([means[own & (measure.reads_posts | (means["target"] != ALL))]], keys, cut=cut)
        show("\nWord use:" if measure is leading[-1] else "")
        means = means[~own]
    tables = [study.scores] if means is None else [study.scores, means]
    _show_scores(tables, keys, cut=cut)
    if any(table is not None and table["thin"].any() for table in (study.scores, study.means)):
        say("A thin score has too few authors, texts or matches to rely on.")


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
