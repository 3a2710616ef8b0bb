"""The options that choose a projection."""

from typing import Annotated

from typer import Option

Embeddings = Annotated[
    list[str] | None,
    Option(
        metavar="NAME|DIR",
        help="A spaCy pipeline with vectors, or a sentence encoder. Repeat it to join several.",
    ),
]
Seeds = Annotated[
    list[str] | None,
    Option(
        metavar="PATH|NAME",
        help="Your own poles, a lexicon, or the seeds of Nicolas et al. Repeat it to pool several. "
        "The default seeds are model-labelled.",
    ),
]
Method = Annotated[
    str | None,
    Option(metavar="ridge|centred|paper", help="How the axes are found. The default is ridge."),
]
Negation = Annotated[
    int | None,
    Option(metavar="N", help="The words that a negator reaches: 5 by default, and 0 for none."),
]


def projection_options(
    *,
    polar: Annotated[
        bool, Option("--polar", help="Also place each post on the projected axes.")
    ] = False,
    embeddings: Embeddings = None,
    seeds: Seeds = None,
    method: Method = None,
) -> None:
    """Only its signature is used."""
