"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from scm_spacy.errors import ScmError

Posts = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders or patterns of posts; - for standard input."),
]
Json = Annotated[bool, Option("--json", help="Print a JSON list of records.")]
Scale = Annotated[
    str | None,
    Option(metavar="LOW:HIGH", help="The scale of your own lexicon table, such as 1:9."),
]


def _option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _scoring(text: str, *names: str, metavar: str | None = None) -> Any:
    return _option("Scoring", text, *names, metavar=metavar)


def _column(field: str) -> Any:
    return _option("Columns", f"The {field} column, if its name is unusual.", metavar="NAME")


Lexicons = Annotated[
    list[str] | None,
    _scoring(
        "A file, folder, zip or installed name. Repeat it to merge several. The default, "
        "open-v1, is model-labelled: use Words of Warmth for published results.",
        metavar="PATH|NAME",
    ),
]
Thresholds = Annotated[
    list[str] | None,
    _scoring(
        "Where terms become high or low, on -1 to 1: 0.4, or warmth=0.4. Repeatable. "
        "The default is 0.5, and 0.33 for competence.",
        metavar="[DIM=]VALUE",
    ),
]
Plane = Annotated[
    str | None,
    Option(metavar="UP,ACROSS", help="The dimensions to plot, if not warmth,competence."),
]


def _shared(
    *,
    lexicon: Lexicons = None,
    scale: Scale = None,
    denominator: Annotated[
        str, _scoring("matched (the default), words, polar or posts.", metavar="NAME")
    ] = "matched",
    threshold: Thresholds = None,
    negation: Annotated[
        int, _scoring("Flip matches within N words after a negator.", metavar="N")
    ] = 0,
    negators: Annotated[
        str | None, _scoring("Your own negators, one on each line.", metavar="FILE")
    ] = None,
    stop_words: Annotated[
        str | None,
        _scoring("Words never to score: a file, or english for function words.", metavar="FILE"),
    ] = None,
    phrases: Annotated[bool, _scoring("Match the lexicon's phrases (the default).")] = True,
    lemmas: Annotated[bool, _scoring("Match unlisted words by lemma (the default).")] = True,
    text_column: Annotated[str | None, _column("text")] = None,
    id_column: Annotated[str | None, _column("id")] = None,
    author_column: Annotated[str | None, _column("author")] = None,
    date_column: Annotated[str | None, _column("date")] = None,
    date_order: Annotated[
        str | None, _option("Columns", "How to read 01/02/2024.", metavar="dmy|mdy")
    ] = None,
    language: Annotated[
        list[str] | None,
        _option("Filters", "Keep posts tagged with this language. Repeatable.", metavar="CODE"),
    ] = None,
    since: Annotated[
        str | None, _option("Filters", "The first year, month or day to keep.", metavar="DATE")
    ] = None,
    until: Annotated[
        str | None, _option("Filters", "The last year, month or day to keep.", metavar="DATE")
    ] = None,
    drop_retweets: Annotated[
        bool, _option("Filters", "Leave out retweets and boosts.", "--drop-retweets")
    ] = False,
    drop_duplicate_ids: Annotated[
        bool, _option("Filters", "Keep the first post with each id.", "--drop-duplicate-ids")
    ] = False,
    drop_duplicate_texts: Annotated[
        bool, _option("Filters", "Keep the first post with each text.", "--drop-duplicate-texts")
    ] = False,
    strict: Annotated[
        bool, _option("Running", "Stop at the first record that cannot be read.", "--strict")
    ] = False,
    workers: Annotated[
        int | None, _option("Running", "Shards to work on at once.", metavar="N")
    ] = None,
    scheduler: Annotated[
        str | None, _option("Running", "Run on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    progress: Annotated[bool, _option("Running", "Show progress (the default).")] = True,
) -> None:
    """Only its signature is used."""


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options above, which it takes as `**options`."""

    @functools.wraps(command)
    def wrapped(**options: Any) -> None:
        command(**options | {"threshold": parse_thresholds(options["threshold"])})

    own = list(inspect.signature(command).parameters.values())[:-1]
    shared = inspect.signature(_shared).parameters.values()
    vars(wrapped)["__signature__"] = inspect.Signature([*own, *shared])
    wrapped.__annotations__ = command.__annotations__ | _shared.__annotations__
    return wrapped


def parse_thresholds(given: list[str] | None) -> dict[str, float]:
    thresholds = {}
    for text in given or ():
        dimension, _, value = text.rpartition("=")
        try:
            thresholds[dimension.strip().lower() or "*"] = float(value)
        except ValueError:
            raise ScmError(f"--threshold is {text!r}. Write 0.4, or warmth=0.4.") from None
    return thresholds
