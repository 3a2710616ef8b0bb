"""`scm data convert`."""

from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Encoding, Folder, Json, column, option
from scm_spacy.cli.printing import say, say_outputs, show_json, show_table
from scm_spacy.errors import listing

app = Typer(no_args_is_help=True, help="Turn labelled texts into training data.")


def _labels(text: str, metavar: str) -> Any:
    return option("Labels", f"{text} Repeatable.", metavar=metavar)


@app.command()
def convert(
    inputs: Annotated[
        list[str],
        Argument(metavar="INPUT...", help="Tables, or exports of Label Studio or Prodigy."),
    ],
    output: Folder,
    label_column: Annotated[
        list[str] | None, _labels("A column with one label for each text.", "[HEAD=]NAME")
    ] = None,
    multi_label: Annotated[
        list[str] | None,
        _labels("A column of lists of labels, or the prefix of 0/1 columns.", "[HEAD=]NAME"),
    ] = None,
    positive: Annotated[
        list[str] | None, _labels("A label that means yes; the others mean no.", "[HEAD=]LABEL")
    ] = None,
    missing: Annotated[list[str] | None, _labels("A label that means unknown.", "LABEL")] = None,
    soft: Annotated[
        bool, option("Labels", "Train on shares of votes, not on the majority.", "--soft")
    ] = False,
    context: Annotated[
        list[str] | None,
        option("Context", "previous, parent, root, title or none. Repeatable.", metavar="LEVEL"),
    ] = None,
    fill: Annotated[
        bool, option("Context", "Take a missing level from the next one up (the default).")
    ] = True,
    context_column: Annotated[
        list[str] | None,
        option("Context", "A column that holds the context itself. Repeatable.", metavar="NAME"),
    ] = None,
    titles: Annotated[
        Path | None, option("Context", "The level4.csv of DETESTS-Dis.", metavar="FILE")
    ] = None,
    dev_share: Annotated[
        float, option("Split", "The share of train to take for dev (0.1).", metavar="SHARE")
    ] = 0.1,
    seed: Annotated[int, option("Split", "The seed of that draw (0).", metavar="N")] = 0,
    group_column: Annotated[
        str | None, option("Split", "Keep rows that agree in it on one side.", metavar="NAME")
    ] = None,
    ignore_split: Annotated[
        bool, option("Split", "Ignore the corpus's own split.", "--ignore-split")
    ] = False,
    text_column: Annotated[str | None, column("text")] = None,
    id_column: Annotated[str | None, column("id")] = None,
    parent_column: Annotated[str | None, column("parent's id")] = None,
    rater_column: Annotated[str | None, column("rater")] = None,
    split_column: Annotated[str | None, column("split")] = None,
    language: Annotated[
        str, Option(metavar="CODE", help="The language of spaCy's tokenizer.")
    ] = "en",
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Make the train.spacy and dev.spacy that `spacy train` reads from labelled texts."""
    result = scm_spacy.convert_corpus(
        inputs,
        output,
        context=context or None,
        fill=fill,
        titles=titles,
        soft=soft,
        dev_share=dev_share,
        seed=seed,
        language=language,
        text_column=text_column,
        id_column=id_column,
        parent_column=parent_column,
        rater_column=rater_column,
        split_column=split_column,
        group_column=group_column,
        context_column=context_column,
        label_column=label_column,
        multi_label=multi_label,
        positive=positive,
        missing=missing,
        ignore_split=ignore_split,
        encoding=encoding,
    )
    _say_read(result.record)
    (show_json if as_json else show_table)(result.labels)
    say_outputs(result.record, output)
    paths = (f"--paths.{x} {quote(str(output / f'{x}.spacy'))}" for x in ("train", "dev"))
    say(f"Give `spacy train` {' '.join(paths)}")
    if len(result.record["heads"]) > 1:
        say("The configs quick and textcat take one head only: choose it with --label-column.")


def _say_read(record: Mapping[str, Any]) -> None:
    for file in record["inputs"]:
        columns = [c if c == role else f"{c} ({role})" for c, role in file["columns"].items()]
        unread = f" Not read: {listing(file['unread_columns'])}." if file["unread_columns"] else ""
        say(f"{file['file']}: read {', '.join(columns)}.{unread}")
    for head in record["heads"]:
        yes, no = ([x for x, value in head["meanings"].items() if value == v] for v in (1, 0))
        if yes and no:
            say(f"{head['name']}: yes is {listing(yes)}, and no is {listing(no)}.")
    counts = record["counts"]
    parts = [f"{count:,} {split}" for split, count in counts["examples"].items()]
    if counts["further_rows"]:
        parts.append(f"{counts['further_rows']:,} further rows of those texts")
    parts += [f"{count:,} left out ({reason})" for reason, count in counts["left_out"].items()]
    say(f"{counts['rows']:,} rows read = {' + '.join(parts)}.")
    if record["dev_drawn"]:
        say(f"dev was drawn from train, with the seed {record['settings']['seed']}.")
    if counts["with_context"]:
        say(f"Examples with a context: {counts['with_context']:,}.")
    for level, sources in record["context_sources"].items():
        say(f"  {level}, taken from: {', '.join(f'{s} {n:,}' for s, n in sources.items())}.")
