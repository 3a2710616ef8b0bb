"""`scm ratings`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from scm_spacy.cli.options import Json
from scm_spacy.cli.printing import say, show, show_json, show_table
from scm_spacy.cli.ratings_options import Inputs, Seed, Trials, quality, reading, with_options
from scm_spacy.cli.ratings_printing import say_read, show_agreement, show_corpus, show_reliability
from scm_spacy.errors import ScmError, warn

app = Typer(no_args_is_help=True, help="Turn raw ratings into a lexicon, and check them.")

Folder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="The folder to write the tables to.")
]
_CURVE_TRIALS = 100


@app.command()
@with_options(reading, quality)
def aggregate(
    inputs: Inputs,
    output: Folder = None,
    trials: Trials = 1000,
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Make a lexicon from raw ratings, with its reliability and the raters to drop."""
    from scm_spacy.ratings.aggregate import aggregate_ratings

    result = aggregate_ratings(inputs, trials=trials, seed=seed, **options)
    say_read(result.record["read"])
    paths = result.save(output) if output else []
    if as_json:
        show_json(result.summary)
    else:
        columns = ["dimension", "words", "raters", "ratings", "ratings_per_word"]
        show_reliability(result.summary, [*columns, "spearman", "pearson"])
        if len(dropped := result.raters[result.raters["dropped"]]):
            show("\nDropped raters:")
            show_table(dropped[["rater", "ratings", "correlation", "reason"]])
    if paths:
        _say_written(paths)
        if "rating" in result.lexicon:
            say("Its dimension is called 'rating'. Say what was rated, as in --dimension trust.")
        say(f"Use the lexicon with --lexicon {paths[0]}")
    else:
        say("Give -o DIR to write the lexicon and the report on each rater.")


@app.command()
@with_options(reading, quality)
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
    from scm_spacy.ratings.options import check_draws
    from scm_spacy.ratings.reliability import curve_table, reliability_table
    from scm_spacy.ratings.screening import screen

    check_draws("--trials", trials, seed)
    screened = screen(inputs, **options)  # Once for both tables, since it may be a pipe.
    if not curve:
        table = reliability_table(screened, trials, seed)
        say_read(table.attrs["read"])
        if as_json:
            show_json(table)
        else:
            show_reliability(table, list(table.loc[:, "dimension":"items_left_out"].columns))
    if curve or output:
        points = curve_table(screened, min(trials, _CURVE_TRIALS), seed)
        if curve:
            say_read(points.attrs["read"])
            (show_json if as_json else show_table)(points)
        if output:
            from scm_spacy.report.reliability import plot_reliability
            from scm_spacy.report.style import save_figure

            _say_written(save_figure(plot_reliability(points), output))


@app.command()
@with_options(reading)
def agreement(
    inputs: Inputs,
    output: Folder = None,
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
    from scm_spacy.ratings.agreement import annotator_agreement

    result = annotator_agreement(
        inputs,
        multi_label=multi_label,
        six_forms=six_forms,
        resamples=resamples,
        seed=seed,
        **options,
    )
    say_read(result.record["read"])
    paths = result.save(output) if output else []
    if as_json:
        show_json(result.coefficients)
    else:
        show_agreement(result.coefficients, result.pairs)
        show_corpus(result.distribution, result.associations)
    if output:
        _say_written(paths + _heat_map(result.cooccurrence, paths[0].parent))


@app.command()
def template() -> None:
    """Print a Label Studio template for StereoHoax's two-level scheme."""
    from scm_spacy.ratings import stereohoax

    show(stereohoax.template().rstrip())


def _heat_map(cooccurrence: Any, folder: Path) -> list[Path]:
    from scm_spacy.report.cooccurrence import plot_cooccurrence
    from scm_spacy.report.style import FORMATS, save_figure

    if cooccurrence["dimension"].nunique() > 1:
        try:
            return save_figure(plot_cooccurrence(cooccurrence), folder / "cooccurrence")
        except ScmError as error:
            warn(str(error))
    for kind in FORMATS:  # An earlier run's would pass for this one's.
        (folder / f"cooccurrence.{kind}").unlink(missing_ok=True)
    return []


def _say_written(paths: list[Path]) -> None:
    say(f"Wrote {', '.join(map(str, paths))}.")
