"""`scm data`: the commands that prepare a detector's training data.

Each command follows the signature of its options, which it hands on as keywords.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Encoding, Folder, Gpu, Json, Progress, column, option
from scm_spacy.cli.printing import say, say_outputs, show_json, show_table
from scm_spacy.errors import ScmError, listing
from scm_spacy.keywords import takes

app = Typer(no_args_is_help=True, help="Turn labelled texts into training data.")
Inputs = Annotated[list[str], Argument(metavar="INPUT...", help="Tables of texts, or a folder.")]
Groups = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="The column of threads. Repeatable. Default: follow reply links."),
]
Authors = Annotated[str | None, Option(metavar="NAME", help="The column of authors, to audit.")]
Texts = Annotated[str | None, Option(metavar="NAME", help="The column of texts.")]
Data = Annotated[Path, Argument(help="A folder that `scm data convert` wrote.")]
Terms = Annotated[Path, Argument(help="A table with the columns term and category.")]
Table = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .csv file to write.")]
Embeddings = Annotated[
    str | None,
    Option(metavar="NAME", help="An encoder or vectors. Default: a multilingual MiniLM."),
]
Labelled = Annotated[
    list[str], Argument(metavar="INPUT...", help="Tables, or exports of Label Studio or Prodigy.")
]
Splits = Annotated[str | None, Option(metavar="NAME", help="The column of splits.")]
Pool = Annotated[list[str], Argument(metavar="POOL...", help="Posts with no labels.")]


def _labels(text: str, metavar: str) -> Any:
    return option("Labels", f"{text} Repeatable.", metavar=metavar)


def _convert_options(
    *,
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
) -> None:
    """Only its signature is used."""


@app.command()
@takes(_convert_options)
def convert(inputs: Labelled, output: Folder, as_json: Json = False, **options: Any) -> None:
    """Make the train.spacy and dev.spacy that `spacy train` reads from labelled texts."""
    result = scm_spacy.convert_corpus(inputs, output, **options)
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


def _split_options(
    *,
    label_column: Annotated[list[str], Option(metavar="NAME", help="Stratify by it. Repeatable.")],
    group_column: Groups = None,
    test_share: Annotated[float, Option(help="The share of all rows for test.")] = 0.2,
    dev_share: Annotated[float, Option(help="The share of the rest for dev.")] = 0.1,
    repeats: Annotated[int, Option(help="How many sets of folds to draw.")] = 20,
    size_weight: Annotated[float, Option(help="The weight of the share against group sizes.")] = 1,
    seed: Annotated[int, Option(help="The seed of the draws.")] = 0,
    text_column: Texts = None,
    author_column: Authors = None,
    encoding: Encoding = None,
) -> None:
    """Only its signature is used."""


@takes(_split_options)
def split(inputs: Inputs, output: Folder, as_json: Json = False, **options: Any) -> None:
    """Split a corpus into train, dev and test: stratified, and with each thread on one side."""
    result = scm_spacy.split_corpus(inputs, output, **options)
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


def _audit_options(
    *,
    group_column: Groups = None,
    author_column: Authors = None,
    split_column: Splits = None,
    text_column: Texts = None,
    encoding: Encoding = None,
) -> None:
    """Only its signature is used."""


@takes(_audit_options)
def audit(inputs: Inputs, as_json: Json = False, **options: Any) -> None:
    """Count the threads, authors and texts that the splits of a corpus share."""
    table = scm_spacy.audit_split(inputs, **options)
    (show_json if as_json else show_table)(table)
    for kind, flag in (("threads", "--group-column"), ("authors", "--author-column")):
        if kind not in set(table["kind"]):
            say(f"No {kind} were found, so none were checked. Name them with {flag}.")


def _augment_options(
    *,
    label: Annotated[
        list[str] | None, Option(metavar="CAT", help="A class to add texts to. Repeatable.")
    ] = None,
    embeddings: Embeddings = None,
    min_similarity: Annotated[float, Option(help="The least cosine with a training text.")] = 0.5,
    near: Annotated[float, Option(help="The cosine that is too near to dev or test.")] = 0.9,
    limit: Annotated[
        int | None, Option(help="The most to add. Default: the size of train.")
    ] = None,
    text_column: Texts = None,
    id_column: Annotated[str | None, Option(metavar="NAME", help="The column of ids.")] = None,
    encoding: Encoding = None,
    progress: Progress = True,
) -> None:
    """Only its signature is used."""


@takes(_augment_options)
def augment(data: Data, pool: Pool, output: Folder, **options: Any) -> None:
    """Add to train the posts of a pool that resemble the examples of a class."""
    record = scm_spacy.augment_corpus(data, pool, output, **_given(options)).record
    counts = record["pool"]["counts"]
    parts = [f"{count:,} added to {cat}" for cat, count in record["added"].items()]
    reasons = record["left_out"] | counts["skipped"] | counts["rejected"]
    parts += [f"{count:,} left out ({reason})" for reason, count in reasons.items()]
    say(f"{counts['records']:,} records read = {' + '.join(parts)}.")
    say(f"Wrote {output}. The new labels are guesses: read some in added.csv.")


def _tag_options(
    *,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A detector trained on another corpus.")
    ] = None,
    config: Annotated[
        str | None, Option(metavar="NAME", help="Train the tagger on this corpus, out of fold.")
    ] = None,
    head: Annotated[str | None, Option(metavar="NAME", help="The head that gives the tag.")] = None,
    override: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A setting of the config. Repeatable.")
    ] = None,
    folds: Annotated[int, Option(help="The number of folds.")] = 5,
    seed: Annotated[int, Option(help="The seed of the folds and the training.")] = 0,
    gpu_id: Gpu = -1,
    progress: Progress = True,
) -> None:
    """Only its signature is used."""


@takes(_tag_options)
def tag(data: Data, output: Folder, as_json: Json = False, **options: Any) -> None:
    """Give each text another detector's predicted label, for a detector to read after it."""
    options["override"] = dict(map(_setting, options["override"] or ()))
    result = scm_spacy.tag_corpus(data, output, **options)
    (show_json if as_json else show_table)(result.tags)
    tagger = quote(str(output / "tagger"))
    say(f"Wrote {output}. Train with --initialize.components.scm_detector.tagger {tagger}")


def _setting(given: str) -> tuple[str, Any]:
    key, equals, value = given.partition("=")
    if not equals:
        raise ScmError(f"--override is {given!r}. Write KEY=VALUE, as in training.max_steps=500.")
    try:
        return key, json.loads(value)
    except (ValueError, RecursionError):
        return key, value


def _expand_options(
    *,
    conceptnet: Annotated[
        Path | None, Option(metavar="FILE", help="ConceptNet's assertions. Default: use WordNet.")
    ] = None,
    language: Annotated[str, Option(metavar="CODE", help="The language of the terms.")] = "en",
    into: Annotated[
        list[str] | None, Option(metavar="CODE", help="A language of the new terms. Repeatable.")
    ] = None,
    wordnet: Annotated[Path | None, Option(metavar="DIR", help="WordNet's database.")] = None,
    senses: Annotated[int, Option(help="How many of a term's senses in WordNet to take.")] = 1,
    encoding: Encoding = None,
) -> None:
    """Only its signature is used."""


@takes(_expand_options)
def expand(terms: Terms, output: Table, **options: Any) -> None:
    """Add the synonyms of each term to a table of terms and categories."""
    table = scm_spacy.expand_terms(terms, output, **options)
    added = int((table["source"] != "").sum())
    say(f"Wrote {len(table) - added:,} given terms and {added:,} new ones to {output}.")


def _translate_options(
    *,
    vocabulary: Annotated[
        Path | None, Option(metavar="FILE", help="The words to translate into, one on each line.")
    ] = None,
    embeddings: Embeddings = None,
    into_embeddings: Annotated[
        str | None, Option(metavar="NAME", help="Aligned vectors of the other language.")
    ] = None,
    min_similarity: Annotated[float, Option(help="The least cosine of a translation.")] = 0.0,
    encoding: Encoding = None,
) -> None:
    """Only its signature is used."""


@takes(_translate_options)
def translate(terms: Terms, output: Table, **options: Any) -> None:
    """Translate a table of terms and categories by each term's nearest neighbour."""
    table = scm_spacy.translate_terms(terms, output, **_given(options))
    say(f"Wrote {len(table):,} terms to {output}. Check them: a neighbour may be an antonym.")


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the options that were not given, so that the function's own defaults hold."""
    return {name: value for name, value in options.items() if value is not None}
