"""`scm ratings`."""

from pathlib import Path
from shlex import quote
from typing import Annotated, Any

from typer import Option, Typer

import scm_spacy
from scm_spacy.cli.options import Json, OptionalFolder
from scm_spacy.cli.printing import save_plot, say, say_outputs, show, show_json, show_table
from scm_spacy.cli.ratings_options import Inputs, Seed, Trials, keywords, quality, reading
from scm_spacy.cli.ratings_printing import say_read, show_agreement, show_corpus, show_reliability
from scm_spacy.keywords import takes

app = Typer(no_args_is_help=True, help="Turn raw ratings into a lexicon, and check them.")

_CURVE_TRIALS = 100


@app.command()
@takes(reading, quality)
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
        inputs, output=output, trials=trials, seed=seed, **keywords(options)
    )
    say_read(result.record)
    if as_json:
        show_json(result.summary)
    else:
        columns = ["dimension", "words", "raters", "ratings", "ratings_per_word"]
        show_reliability(result.summary, [*columns, "spearman", "pearson"])
        if len(dropped := result.raters[result.raters["dropped"]]):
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
@takes(reading, quality)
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
        bool, Option("--curve", help="Print reliability for each number of ratings per item.")
    ] = False,
    trials: Trials = 1000,
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show the split-half reliability of each dimension."""
    from scm_spacy.io.folders import refuse_to_replace
    from scm_spacy.ratings.reliability import curve_table, reliability_table, reliability_tables

    if output:
        endings = [output.suffix] if output.suffix or not output.name else [".png", ".svg", ".pdf"]
        figures = [output.parent / (output.stem + ending) for ending in endings]
        refuse_to_replace(figures, inputs, options["gold"])
    wanted = [] if curve else [(reliability_table, trials)]
    wanted += [(curve_table, min(trials, _CURVE_TRIALS))] if curve or output else []
    tables = reliability_tables(inputs, wanted, seed, keywords(options))
    table = tables[0]
    say_read(table.attrs["record"])
    if as_json or curve:
        (show_json if as_json else show_table)(table)
    else:
        show_reliability(table, list(table.loc[:, "dimension":"items_left_out"].columns))
    if output:
        save_plot(scm_spacy.plot_reliability(tables[-1]), output)


@app.command()
@takes(reading)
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
        **keywords(options),
    )
    say_read(result.record)
    if as_json:
        show_json(result.coefficients)
    else:
        show_agreement(result.coefficients, result.pairs)
        show_corpus(result.distribution, result.associations)
    if output:
        say_outputs(result.record, output)


@app.command()
def template() -> None:
    """Print a Label Studio template for StereoHoax's two-level scheme."""
    from scm_spacy.ratings import stereohoax

    show(stereohoax.template().rstrip())
