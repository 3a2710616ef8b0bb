"""The commands of `scm lexicon`, and `scm lookup`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Json, Lexicons, Plane, Plot, Scale, Thresholds, parse_thresholds
from scm_spacy.cli.polar import Embeddings
from scm_spacy.cli.printing import prepare_plot, say, say_lexicon, show, show_json, show_table

app = Typer(no_args_is_help=True, help="Install, describe, compare and extend lexicons.")

Lexicon = Annotated[str, Argument(help="A file, folder, zip or installed name.")]
LexiconArguments = Annotated[
    list[str] | None,
    Argument(
        metavar="[LEXICON]...",
        help="Paths or names. Several are merged. The default, open-v1, is model-labelled.",
    ),
]


@app.command()
def install(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="A file, folder or zip. Several are merged.")
    ],
    name: Annotated[str | None, Option(help="The name by which --lexicon will load it.")] = None,
    scale: Scale = None,
    language: Annotated[
        str | None,
        Option(help="Your table's language, or that to take from the translated NRC VAD file."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace a lexicon of this name.")] = False,
) -> None:
    """Keep a copy of a lexicon in your data folder, under a name."""
    lexicon = scm_spacy.install_lexicon(
        paths, name=name, scale=scale, language=language, force=force
    )
    say_lexicon(lexicon.describe())
    show(f"Installed. Use it with --lexicon {lexicon.name}")


@app.command()
def info(lexicons: LexiconArguments = None, scale: Scale = None, as_json: Json = False) -> None:
    """Show a lexicon's rated and predicted terms, scale, class distribution and citation."""
    table = scm_spacy.lexicon_info(lexicons, scale=scale)
    if as_json:
        show_json(table)
        return
    about = ["lexicon", "scale", "citation", "hash"]
    for name in about:
        show(f"{name.capitalize()}: {table[name].iloc[0] or 'none given'}")
    rows = table.drop(columns=about).set_index("dimension").rename_axis(None).astype(object)
    # A LIWC dictionary has too many categories to give each a column.
    show("\n" + (rows if len(rows) > 8 else rows.T).to_string())
    if not lexicons:
        from scm_spacy.lexicon.loading import known_names

        say(f"\nInstalled: {', '.join(known_names())}")


@app.command()
def compare(
    first: Lexicon,
    second: Lexicon,
    top: Annotated[int, Option(min=0, help="Disagreements to list for each dimension.")] = 10,
    scale: Scale = None,
    as_json: Json = False,
) -> None:
    """Show the overlap, correlations and largest disagreements of two lexicons."""
    import pandas as pd

    table = scm_spacy.compare_lexicons(first, second, scale=scale, top=top)
    for about in table.attrs["record"]["lexicons"]:
        say_lexicon(about)
    if as_json:
        show_json(table)
        return
    show_table(table.drop(columns="disagreements"))
    for dimension, terms in zip(table["dimension"], table["disagreements"], strict=True):
        if terms:
            show(f"\nLargest disagreements on {dimension}, on the scale -1 to 1:")
            show_table(pd.DataFrame(terms))


@app.command()
def extend(
    output: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="A .tsv, .csv or .parquet file.")
    ],
    lexicons: LexiconArguments = None,
    words: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Words to add, one on each line. By default, those of open-v1."
        ),
    ] = None,
    embeddings: Embeddings = None,
    scale: Scale = None,
    lemmas: Annotated[
        bool, Option(help="Give an inflection of a rated word that word's ratings.")
    ] = True,
    as_json: Json = False,
) -> None:
    """Predict values for unrated words, and show the cross-validated accuracy.

    The default embeddings are en_core_web_lg.
    """
    extension = scm_spacy.extend_lexicon(
        lexicons, words=words, embeddings=embeddings, scale=scale, lemmas=lemmas, output=output
    )
    about = extension.lexicon.describe()
    say_lexicon(about)
    say(
        f"Wrote {about['terms'] - about['predicted']:,} rated and {about['predicted']:,} predicted "
        f"terms, of which {len(extension.inflections):,} are inflections of rated ones. "
        f"Use them with --lexicon {output}"
    )
    if as_json:
        show_json(extension.accuracy)
        return
    for name, table in extension.accuracy.groupby("embeddings", sort=False):
        show(f"\nAccuracy of {name} on held-out word families:")
        rows = table.drop(columns="embeddings").round(3).set_index("dimension").astype(object).T
        show(rows.rename_axis(columns=None).to_string(na_rep="-"))


def lookup(
    words: Annotated[list[str], Argument(metavar="WORD...", help="Words, or phrases in quotes.")],
    output: Plot = None,
    lexicon: Lexicons = None,
    scale: Scale = None,
    lemmas: Annotated[bool, Option(help="Look up an unlisted word by its lemma.")] = True,
    plane: Plane = None,
    as_json: Json = False,
) -> None:
    """Show the lexicon's own scores for some words, and plot them."""
    save = prepare_plot(output, lexicon)
    table = scm_spacy.lookup(words, lexicon=lexicon, scale=scale, lemmas=lemmas)
    _show_with_lexicon(table, as_json)
    if save:
        from scm_spacy.report.selection import plane_dimensions

        chosen = plane_dimensions(plane, table.attrs["record"]["lexicon"]["dimensions"])
        save(scm_spacy.plot_plane(table, y=chosen[0], x=chosen[-1]))


def acquisition(
    ages: Annotated[Path, Argument(help="The file of Kuperman et al. (2012), as xlsx or CSV.")],
    output: Plot = None,
    lexicon: Lexicons = None,
    scale: Scale = None,
    threshold: Thresholds = None,
    as_json: Json = False,
) -> None:
    """Show the shares of high, neutral and low words by the age at which they are learned."""
    save = prepare_plot(output, ages, lexicon)
    thresholds = parse_thresholds(threshold)
    table = scm_spacy.acquisition(ages, lexicon=lexicon, scale=scale, threshold=thresholds)
    _show_with_lexicon(table, as_json)
    if save:
        save(scm_spacy.plot_acquisition(table))


def _show_with_lexicon(table: Any, as_json: bool) -> None:
    say_lexicon(table.attrs["record"]["lexicon"])
    if as_json:
        show_json(table)
    else:
        show_table(table)
