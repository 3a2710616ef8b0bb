"""`scm data split` and `scm data audit`."""

from typing import Annotated

from typer import Argument, Option

import scm_spacy
from scm_spacy.cli.options import Encoding, Folder, Json
from scm_spacy.cli.printing import say, say_outputs, show_json, show_table

Inputs = Annotated[list[str], Argument(metavar="INPUT...", help="Tables of texts, or a folder.")]
Groups = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="The column of threads. Repeatable. Default: follow reply links."),
]
Authors = Annotated[str | None, Option(metavar="NAME", help="The column of authors, to audit.")]
Texts = Annotated[str | None, Option(metavar="NAME", help="The column of texts.")]


def split(
    inputs: Inputs,
    output: Folder,
    label_column: Annotated[list[str], Option(metavar="NAME", help="To stratify by. Repeatable.")],
    group_column: Groups = None,
    test_share: Annotated[float, Option(help="The share of all rows for test.")] = 0.2,
    dev_share: Annotated[float, Option(help="The share of the rest for dev.")] = 0.1,
    repeats: Annotated[int, Option(help="How many sets of folds to draw.")] = 20,
    size_weight: Annotated[float, Option(help="The weight of the share against group sizes.")] = 1,
    seed: Annotated[int, Option(help="The seed of the draws.")] = 0,
    text_column: Texts = None,
    author_column: Authors = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Split a corpus into train, dev and test: stratified, and with each thread on one side."""
    result = scm_spacy.split_corpus(
        inputs,
        output,
        label_column=label_column,
        group_column=group_column or None,
        test_share=test_share,
        dev_share=dev_share,
        repeats=repeats,
        size_weight=size_weight,
        seed=seed,
        text_column=text_column,
        encoding=encoding,
        author_column=author_column,
    )
    (show_json if as_json else show_table)(result.labels)
    rows, groups = result.record["counts"]["rows"], result.record["counts"]["groups"]
    parts = (f"{count:,} {name} ({groups[name]:,} groups)" for name, count in rows.items())
    say(f"{sum(rows.values()):,} rows read = {' + '.join(parts)}.")
    for row in result.record["audit"]:
        if row["shared"]:
            say(f"{row['first']} and {row['second']} share {row['shared']:,} {row['kind']}.")
    if result.record["overruled"]:
        say("The corpus has its own split. The new one is in the added column scm_split.")
    say_outputs(result.record, output)


def audit(
    inputs: Inputs,
    group_column: Groups = None,
    author_column: Authors = None,
    split_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of splits.")
    ] = None,
    text_column: Texts = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Count the threads, authors and texts that the splits of a corpus share."""
    table = scm_spacy.audit_split(
        inputs,
        group_column=group_column or None,
        author_column=author_column,
        split_column=split_column,
        text_column=text_column,
        encoding=encoding,
    )
    (show_json if as_json else show_table)(table)
    for kind, option in (("threads", "--group-column"), ("authors", "--author-column")):
        if kind not in set(table["kind"]):
            say(f"No {kind} were found, so none were checked. Name them with {option}.")
