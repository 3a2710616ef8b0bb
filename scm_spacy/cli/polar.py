"""`scm polar words` and `scm polar validate`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Json, Negators, Plot, Scale
from scm_spacy.cli.polar_options import Embeddings, Method, Negation, Seeds
from scm_spacy.cli.printing import save_plot, say_projection, show_json, show_table
from scm_spacy.errors import ScmError
from scm_spacy.keywords import takes

app = Typer(no_args_is_help=True, help="Place words, sentences and groups on the plane.")


def _projection(
    *,
    embeddings: Embeddings = None,
    seeds: Seeds = None,
    method: Method = None,
    negation: Negation = None,
    negators: Negators = None,
) -> None:
    """Only its signature is used."""


@app.command()
@takes(_projection)
def words(
    words: Annotated[
        list[str], Argument(metavar="WORD...", help="Words, or phrases and sentences in quotes.")
    ],
    output: Plot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Place words or sentences on the axes, and plot them."""
    if output:
        from scm_spacy.io.folders import refuse_to_replace

        refuse_to_replace([output], options.get("seeds"), options.get("negators"))
    table = scm_spacy.polar_words(words, **options)
    say_projection(table.attrs["record"]["projection"])
    (show_json if as_json else show_table)(table)
    if output:
        if len(axes := table.attrs["record"]["projection"]["axes"]) < 2:
            raise ScmError(f"A plot needs two axes, and the seeds give only {axes[0]}.")
        save_plot(scm_spacy.plot_plane(table, y=axes[0], x=axes[1]), output)


@app.command()
@takes(_projection)
def validate(
    lexicon: Annotated[
        str, Argument(help="A lexicon, a table of poles, or sentences with a Target column.")
    ],
    scale: Scale = None,
    hold_out: Annotated[
        bool,
        Option("--hold-out", help="Test on seeds too, refitting without them a fold at a time."),
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Report sign accuracy, coverage and correlation against known scores."""
    table = scm_spacy.polar_validate(lexicon, scale=scale, hold_out=hold_out, **options)
    say_projection(table.attrs["record"]["projection"])
    (show_json if as_json else show_table)(table)
