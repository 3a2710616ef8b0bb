"""`scm ratings`: its options, its commands, and what they print."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Encoding, Json, OptionalFolder, option
from scm_spacy.cli.printing import prepare_plot, say, say_outputs, show, show_json, show_table
from scm_spacy.errors import ScmError, counted, listing
from scm_spacy.keywords import takes

if TYPE_CHECKING:
    import pandas as pd

app = Typer(no_args_is_help=True, help="Turn raw ratings into a lexicon, and check them.")

# The table of associations grows with the square of the number of dimensions.
_MOST_ASSOCIATIONS = 10

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders or patterns; - for standard input."),
]
Seed = Annotated[int, Option(help="The seed of the random draws.")]
Trials = Annotated[int, Option(help="Random splits to average over.")]


def _reading(text: str, *names: str, metavar: str | None = None) -> Any:
    return option("Reading", text, *names, metavar=metavar)


def _quality(text: str, *, metavar: str) -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel="Quality control")


def _reading_options(
    *,
    scale: Annotated[
        str | None, _reading("The ends of the rating scale, such as 1:9.", metavar="LOW:HIGH")
    ] = None,
    layout: Annotated[
        str | None,
        _reading("One of long, wide, rater-rows, lists, counts and best-worst.", metavar="NAME"),
    ] = None,
    item_column: Annotated[
        list[str] | None,
        _reading("The column of the items. Repeat it if several make up an item.", metavar="NAME"),
    ] = None,
    rater_column: Annotated[
        str | None, _reading("The column of the raters.", metavar="NAME")
    ] = None,
    rating_column: Annotated[
        list[str] | None, _reading("A column of answers to read. Repeatable.", metavar="NAME")
    ] = None,
    dimension: Annotated[
        list[str] | None,
        _reading("What was rated: trust, or q1=trust. Repeatable.", metavar="[OLD=]NAME"),
    ] = None,
    recode: Annotated[
        list[str] | None,
        _reading("What an answer stands for: agree=1. Repeatable.", metavar="ANSWER=NEW"),
    ] = None,
    file_per_rater: Annotated[
        bool, _reading("Each file holds one rater's answers.", "--file-per-rater")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """The options of every command that reads ratings."""


def _quality_options(
    *,
    gold: Annotated[
        str | None, _quality("Gold questions, with columns item and accepted.", metavar="FILE")
    ] = None,
    min_accuracy: Annotated[
        float, _quality("Drop raters who get less of the gold questions right.", metavar="SHARE")
    ] = 0.8,
    drop_rater: Annotated[
        list[str] | None, _quality("Drop this rater. Repeatable.", metavar="ID")
    ] = None,
    ignore_item: Annotated[
        list[str] | None,
        _quality("An item to leave out, such as an attention check. Repeatable.", metavar="ITEM"),
    ] = None,
) -> None:
    """The options of the commands that screen raters."""


@app.command()
@takes(_reading_options, _quality_options)
def aggregate(
    inputs: Inputs,
    output: OptionalFolder = None,
    trials: Trials = 1000,
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Make a lexicon from raw ratings, with its reliability and the raters to drop."""
    result = scm_spacy.aggregate_ratings(
        inputs, output=output, trials=trials, seed=seed, **_keywords(options)
    )
    _say_what_was_read(result.record)
    if as_json:
        show_json(result.summary)
    else:
        columns = ["dimension", "words", "raters", "ratings", "ratings_per_word"]
        _show_reliability(result.summary, [*columns, "spearman", "pearson"])
        dropped = result.raters[result.raters["dropped"]]
        if len(dropped):
            show("\nDropped raters:")
            show_table(dropped[["rater", "ratings", "correlation", "reason"]])
    if output:
        say_outputs(result.record, output)
        if "rating" in result.lexicon:
            say("Its dimension is called 'rating'. Say what was rated, as in --dimension trust.")
        say(f"Use the lexicon with --lexicon {quote(str(output / 'lexicon.csv'))}")
    else:
        say("Give -o DIR to write the lexicon and the report on each rater.")


@app.command()
@takes(_reading_options, _quality_options)
def reliability(
    inputs: Inputs,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="Plot reliability against ratings per item to a .png, .svg or .pdf file; "
            "with no ending, to all three.",
        ),
    ] = None,
    curve: Annotated[
        bool,
        Option("--curve", help="Print reliability by ratings per item, from at most 100 trials."),
    ] = False,
    trials: Trials = 1000,
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show the split-half reliability of each dimension."""
    from scm_spacy.api.ratings import reliability_tables

    save_plot = prepare_plot(output, inputs, options["gold"])
    printed = "curve" if curve else "table"
    kinds = ["table", "curve"] if save_plot and not curve else [printed]
    tables = reliability_tables(inputs, kinds, trials, seed, _keywords(options))
    table = tables[printed]
    _say_what_was_read(table.attrs["record"])
    if as_json:
        show_json(table)
    elif curve:
        show_table(table)
    else:
        _show_reliability(table, list(table.loc[:, "dimension":"items_left_out"].columns))
    if save_plot:
        save_plot(scm_spacy.plot_reliability(tables["curve"]))


@app.command()
@takes(_reading_options)
def agreement(
    inputs: Inputs,
    output: OptionalFolder = None,
    multi_label: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A dimension whose cells list several labels. Repeatable."),
    ] = None,
    six_forms: Annotated[
        bool, Option("--six-forms", help="Do not merge StereoHoax's forms of discredit into four.")
    ] = False,
    resamples: Annotated[int, Option(help="Bootstrap resamples for the intervals.")] = 1000,
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show kappa and alpha, and make majority and soft labels."""
    result = scm_spacy.rater_agreement(
        inputs,
        output=output,
        multi_label=multi_label,
        six_forms=six_forms,
        resamples=resamples,
        seed=seed,
        **_keywords(options),
    )
    _say_what_was_read(result.record)
    if as_json:
        show_json(result.coefficients)
    else:
        _show_agreement(result.coefficients, result.pairs)
        _show_corpus(result.distribution, result.associations)
    if output:
        say_outputs(result.record, output)


@app.command()
def template() -> None:
    """Print a Label Studio template for StereoHoax's two-level scheme."""
    from scm_spacy.ratings.labels import label_studio_template

    show(label_studio_template().rstrip())


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The options as the functions take them, with dicts in place of `OLD=NEW`."""
    named = options["dimension"] or []
    one = len(named) == 1 and "=" not in named[0]
    dimension = named[0] if one else _pairs("--dimension", named, "q1=trust")
    recode = _pairs("--recode", options["recode"] or [], "agree=1")
    return options | {"dimension": dimension, "recode": recode}


def _pairs(name: str, given: list[str], example: str) -> dict[str, str] | None:
    pairs = {}
    for text in given:
        old, sign, new = text.rpartition("=")
        if not sign or not old.strip():
            raise ScmError(f"{name} is {text!r}. Write it as in {name} {example}.")
        pairs[old.strip()] = new.strip()
    return pairs or None


def _say_what_was_read(record: Mapping[str, Any]) -> None:
    """Give names beside the counts, so that a transposed table is plain to see."""
    for file in record["inputs"]:
        unread = file["unread_columns"]
        rest = f" Columns not read: {listing(unread, 12)}." if unread else ""
        contexts = f" Contexts: {listing(file['contexts'])}." if file["contexts"] else ""
        say(f"Read {file['file']} ({file['layout']}).{contexts}{rest}")
    alike = defaultdict(list)
    for read in record["dimensions"]:
        items, raters = _named(read["items"], "item", read["first_items"]), "no rater ids"
        if read["raters"]:
            raters = _named(read["raters"], "rater", read["first_raters"])
        alike[f"{items}, {raters}, {read['ratings']:,} ratings"].append(read["dimension"])
    for counts, dimensions in alike.items():
        say(f"  {', '.join(dimensions)}: {counts}{' each' if len(dimensions) > 1 else ''}.")
    if record.get("scale"):
        say(f"Scale: {record['scale']}.")
    elif record.get("range"):
        low, high = record["range"]
        say(f"Ratings run from {low:g} to {high:g}. Give --scale to have them checked.")
    reasons = [f"{count:,} {reason}" for reason, count in record["left_out"].items()]
    if reasons:
        say(f"Left out: {'; '.join(reasons)}.")
    dropped = list(record.get("dropped_raters", []))
    if dropped:
        say(f"Dropped {_named(len(dropped), 'rater', dropped[:10])}.")


def _named(count: int, noun: str, first: list[str]) -> str:
    """A count with its first names, as in `12 raters ('ann', 'bo'…)`."""
    shown = listing((name if len(name) <= 24 else f"{name[:23]}…" for name in first), len(first))
    more = "…" if count > len(first) else ""
    return f"{counted(count, noun)} ({shown}{more})"


def _show_reliability(table: "pd.DataFrame", columns: list[str]) -> None:
    if table["ratings"].ne(table["ratings_before"])[table["ratings"].notna()].any():
        columns = [*columns, "spearman_before", "pearson_before"]
    show_table(_counts_as_text(table[columns]))
    for name, reason in table[["dimension", "reason"]].dropna().itertuples(index=False):
        show(f"{name}: {reason}.")


def _show_agreement(coefficients: "pd.DataFrame", pairs: "pd.DataFrame") -> None:
    defined = coefficients[coefficients["value"].notna()]
    if len(defined):
        show_table(_counts_as_text(defined.drop(columns=["reason", "items_left_out"])))
    alike = defaultdict(list)
    for (statistic, reason), rows in coefficients.groupby(["statistic", "reason"], sort=False):
        alike[listing(rows["dimension"], 4), reason].append(str(statistic))
    for (dimensions, reason), statistics in alike.items():
        show(f"{', '.join(statistics)} of {dimensions}: {reason}.")
    kappas = pairs.dropna(subset="cohen_kappa").groupby("dimension", sort=False)["cohen_kappa"]
    spread = kappas.agg(pairs="size", mean="mean", lowest="min", highest="max").reset_index()
    if (spread["pairs"] > 1).any():
        show("\nCohen's kappa over the pairs of raters:")
        show_table(spread)


def _show_corpus(distribution: "pd.DataFrame", associations: "pd.DataFrame") -> None:
    if len(distribution):
        show("\nLabels:")
        show_table(distribution)
    tested = associations.dropna(subset="p")
    if len(tested):
        some = f"The {_MOST_ASSOCIATIONS} strongest of {len(tested)} associations"
        show(f"\n{some if len(tested) > _MOST_ASSOCIATIONS else 'Associations'}:")
        strongest = tested.nlargest(_MOST_ASSOCIATIONS, "cramers_v")
        ps = {name: strongest[name].map(_p_value) for name in ("p", "p_adjusted")}
        show_table(strongest.assign(**ps).fillna({"reason": ""}))


def _p_value(p: float) -> str:
    return f"{p:.3f}" if p >= 0.001 else "<0.001"


def _counts_as_text(table: "pd.DataFrame") -> "pd.DataFrame":
    """A count that is missing would turn the others into decimals."""
    counts = table.select_dtypes("Int64")
    return table.assign(**{str(name): counts[name].astype("string").fillna("-") for name in counts})
