"""`scm lexicon`."""

from typing import Annotated

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Json, Scale
from scm_spacy.cli.printing import say, say_lexicon, show, show_json, show_table

app = Typer(no_args_is_help=True, help="Install, describe and compare lexicons.")

Lexicon = Annotated[str, Argument(help="A file, folder, zip or installed name.")]


@app.command()
def install(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="A file, folder or zip. Several are merged.")
    ],
    name: Annotated[str | None, Option(help="The name to give to --lexicon.")] = None,
    scale: Scale = None,
    language: Annotated[
        str | None, Option(help="The column to use of the translated NRC VAD file.")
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
def info(
    lexicons: Annotated[
        list[str] | None,
        Argument(metavar="[LEXICON]...", help="Paths or names. Several are merged."),
    ] = None,
    scale: Scale = None,
    as_json: Json = False,
) -> None:
    """Show a lexicon's size, scale, class distribution and citation."""
    table = scm_spacy.lexicon_info(lexicons, scale=scale)
    if as_json:
        show_json(table)
        return
    about = ["lexicon", "scale", "citation", "hash"]
    for name in about:
        show(f"{name.capitalize()}: {table[name].iloc[0] or 'none given'}")
    rows = table.drop(columns=about).set_index("dimension").astype(object).T
    show("\n" + rows.rename_axis(columns=None).to_string())
    if not lexicons:
        from scm_spacy.lexicon.store import known_names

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
    for about in table.attrs["lexicons"]:
        say_lexicon(about)
    if as_json:
        show_json(table)
        return
    show_table(table.drop(columns="disagreements"))
    for dimension, terms in zip(table["dimension"], table["disagreements"], strict=True):
        if terms:
            show(f"\nLargest disagreements on {dimension}, on the scale -1 to 1:")
            show_table(pd.DataFrame(terms))
