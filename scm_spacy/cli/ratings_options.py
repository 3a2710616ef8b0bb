"""The options that the commands of `scm ratings` share."""

from typing import Annotated, Any

from typer import Argument, Option

from scm_spacy.cli.options import Encoding, option
from scm_spacy.errors import ScmError

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders or patterns; - for standard input."),
]
Seed = Annotated[int, Option(help="The seed of the random draws.")]
Trials = Annotated[int, Option(help="Random splits to average over.")]


def _reading(text: str, *names: str, metavar: str | None = None) -> Any:
    return option("Reading", text, *names, metavar=metavar)


def _quality(text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel="Quality control")


def reading(
    *,
    scale: Annotated[
        str | None, _reading("The ends of the rating scale, such as 1:9.", metavar="LOW:HIGH")
    ] = None,
    layout: Annotated[
        str | None, _reading("long, wide, rater-rows, lists, counts or best-worst.", metavar="NAME")
    ] = None,
    item_column: Annotated[
        list[str] | None, _reading("Repeat it if several make up an item.", metavar="NAME")
    ] = None,
    rater_column: Annotated[str | None, _reading("The raters' ids.", metavar="NAME")] = None,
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
    """Only its signature is used."""


def quality(
    *,
    gold: Annotated[
        str | None, _quality("Gold questions: columns item and accepted.", metavar="FILE")
    ] = None,
    min_accuracy: Annotated[
        float, _quality("Drop raters with less of the gold right.", metavar="SHARE")
    ] = 0.8,
    drop_rater: Annotated[
        list[str] | None, _quality("Drop this rater. Repeatable.", metavar="ID")
    ] = None,
    ignore_item: Annotated[
        list[str] | None,
        _quality("An attention check or placeholder. Repeatable.", metavar="ITEM"),
    ] = None,
) -> None:
    """Only its signature is used."""


def keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The options of `reading`, as the functions take them."""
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
