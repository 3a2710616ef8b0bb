"""`scm lexicon`."""

from typing import Annotated

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Json, Scale
from scm_spacy.cli.polar_options import Embeddings
from scm_spacy.cli.printing import say, say_lexicon, show, show_json, show_table

app = Typer(no_args_is_help=True, help="Install, describe, compare and extend lexicons.")

Lexicon = Annotated[str, Argument(help="A file, folder, zip or installed name.")]
Lexicons = Annotated[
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
    lexicons: Lexicons = None,
    scale: Scale = None,
    as_json: Json = False,
) -> None:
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
    lexicons: Lexicons = None,
    words: Annotated[
        str | None,
        Option(metavar="FILE", help="The words to add, one on each line, if not those of open-v1."),
    ] = None,
    embeddings: Embeddings = None,
    scale: Scale = None,
    lemmas: Annotated[
        bool, Option(help="Give an English inflection of a rated word that word's ratings.")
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
