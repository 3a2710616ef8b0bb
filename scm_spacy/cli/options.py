"""The options that several commands share.

A single option is an annotated type. A set of them is the signature of an empty function, which a
command adds to its own with `keywords.takes`.
"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scm_spacy.errors import ScmError

Posts = Annotated[
    list[str],
    Argument(
        metavar="INPUT...", help="Files, folders, patterns or URLs of posts; - for standard input."
    ),
]
RowsFile = Annotated[Path, Option("--output", "-o", help="A .csv, .jsonl or .parquet file.")]
EncoderFolder = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="The files of the ready models' encoder, if not the hub's."),
]
Keep = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Carry a column into the output. Repeatable.")
]
Target = Annotated[
    list[str] | None,
    Option(metavar="NAME=TERM,...", help="A target, as nurse=nurse,nurses. Repeatable."),
]
TargetFiles = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE", help="A file of targets, or a list that `scm targets` prints. Repeatable."
    ),
]
Exclude = Annotated[
    list[str] | None,
    Option(
        metavar="PHRASE|FILE",
        help="A word or phrase that is to be no mention, and not scored by a lexicon. Repeatable.",
    ),
]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]
OptionalFolder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="The folder to write, if any.")
]
Plot = Annotated[
    Path | None,
    Option(
        "--output", "-o", help="Plot to a .png, .svg or .pdf file; with no ending, to all three."
    ),
]
Gpu = Annotated[int, Option(metavar="N", help="The GPU to train on, or -1 for the CPU.")]
Progress = Annotated[bool, Option(help="Show progress on standard error.")]
Json = Annotated[bool, Option("--json", help="Print a JSON list of records.")]
Scale = Annotated[
    str | None,
    Option(metavar="LOW:HIGH", help="The scale of your own lexicon table, such as 1:9."),
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The encoding of text files that are not UTF-8, such as cp1251."),
]


def option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    """An option that the help lists under the heading `panel`."""
    return Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def _scoring(text: str, *names: str, metavar: str | None = None) -> Any:
    return option("Scoring", text, *names, metavar=metavar)


def column(field: str) -> Any:
    return option("Columns", f"The {field} column, if its name is unusual.", metavar="NAME")


Lexicons = Annotated[
    list[str] | None,
    _scoring(
        "A file, folder, zip or installed name. Repeat it to merge several. The default, "
        "open-v1, is model-labelled: use Words of Warmth for published results. For Spanish, "
        "French or Italian, give open-es, open-fr or open-it.",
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
Negators = Annotated[str | None, _scoring("Your own negators, one on each line.", metavar="FILE")]
Plane = Annotated[
    str | None,
    Option(metavar="UP,ACROSS", help="The dimensions to plot, if not warmth,competence."),
]


def scoring_options(
    *,
    lexicon: Lexicons = None,
    scale: Scale = None,
    denominator: Annotated[
        str, _scoring("matched (the default), words, polar or posts.", metavar="NAME")
    ] = "matched",
    threshold: Thresholds = None,
    negation: Annotated[
        int | None,
        _scoring(
            "Flip matches within N words after a negator, or 0 for never. By default only "
            "--polar reads negation.",
            metavar="N",
        ),
    ] = None,
    negators: Negators = None,
    stop_words: Annotated[
        str | None,
        _scoring(
            "Words never to score: a file, or for function words english, spanish, french or "
            "italian.",
            metavar="FILE",
        ),
    ] = None,
    phrases: Annotated[bool, _scoring("Match the lexicon's phrases (the default).")] = True,
    lemmas: Annotated[bool, _scoring("Match unlisted words by lemma (the default).")] = True,
) -> None:
    """The options that say how words are matched and scored."""


def post_options(
    *,
    text_column: Annotated[str | None, column("text")] = None,
    id_column: Annotated[str | None, column("id")] = None,
    author_column: Annotated[str | None, column("author")] = None,
    date_column: Annotated[str | None, column("date")] = None,
    date_order: Annotated[
        str | None, option("Columns", "How to read 01/02/2024.", metavar="dmy|mdy")
    ] = None,
    encoding: Encoding = None,
    header: Annotated[
        bool,
        option("Columns", "With --no-header, a table's columns are named 1, 2, 3 and so on."),
    ] = True,
    language: Annotated[
        list[str] | None,
        option(
            "Filters",
            "Keep posts tagged with this language, and by default use its lexicon. Repeatable.",
            metavar="CODE",
        ),
    ] = None,
    since: Annotated[
        str | None, option("Filters", "The first year, month or day to keep.", metavar="DATE")
    ] = None,
    until: Annotated[
        str | None, option("Filters", "The last year, month or day to keep.", metavar="DATE")
    ] = None,
    drop_retweets: Annotated[
        bool, option("Filters", "Leave out retweets and boosts.", "--drop-retweets")
    ] = False,
    drop_duplicate_ids: Annotated[
        bool, option("Filters", "Keep the first post with each id.", "--drop-duplicate-ids")
    ] = False,
    drop_duplicate_texts: Annotated[
        bool, option("Filters", "Keep the first post with each text.", "--drop-duplicate-texts")
    ] = False,
    strict: Annotated[
        bool, option("Running", "Stop at the first record that cannot be read.", "--strict")
    ] = False,
    workers: Annotated[
        int | None,
        option("Running", "The number of parts of the input to work on at once.", metavar="N"),
    ] = None,
    scheduler: Annotated[
        str | None, option("Running", "Run on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    work_folder: Annotated[
        str | None,
        option(
            "Running", "Keep the work in progress here, where workers see it.", metavar="DIR|URL"
        ),
    ] = None,
    progress: Annotated[bool, option("Running", "Show progress (the default).")] = True,
) -> None:
    """The options that say how posts are read and filtered, and how the run is spread out."""


def document_options(
    *,
    unit: Annotated[
        str | None,
        option(
            "Documents",
            "post, paragraph or sentence. By default a study reads documents and long texts by "
            "sentence, and all else is read whole.",
            metavar="NAME",
        ),
    ] = None,
    metadata: Annotated[
        Path | None,
        option("Documents", "A table with a row for each file name or id.", metavar="FILE"),
    ] = None,
    metadata_key: Annotated[
        str | None,
        option("Documents", "The column to join the metadata by, if not found.", metavar="NAME"),
    ] = None,
    documents: Annotated[
        bool | None,
        option(
            "Documents",
            "Read each text file as one document, and not as a post on each line. It is the "
            "default with --metadata, and with --unit paragraph or sentence.",
        ),
    ] = None,
) -> None:
    """The options for long texts, and for a table about them."""


def given_targets(target: list[str] | None, targets: list[Path] | None) -> list[str | Path]:
    """The values of `--target` and `--targets`, as the argument `targets`."""
    named = [text if "=" in text else f"{text.split(',')[0]}={text}" for text in target or []]
    return [*named, *(targets or [])]


def parse_thresholds(given: list[str] | None) -> dict[str, float]:
    """The values of `--threshold` by dimension. One that names no dimension is under `*`."""
    thresholds = {}
    for text in given or ():
        dimension, _, value = text.rpartition("=")
        try:
            thresholds[dimension.strip().lower() or "*"] = float(value)
        except ValueError:
            raise ScmError(f"--threshold is {text!r}. Write 0.4, or warmth=0.4.") from None
    return thresholds
