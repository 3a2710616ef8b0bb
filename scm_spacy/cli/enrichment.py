"""`scm data augment`, `tag`, `expand` and `translate`."""

import json
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

from typer import Argument, Option

import scm_spacy
from scm_spacy.cli.options import Encoding, Folder, Gpu, Json, Progress
from scm_spacy.cli.printing import say, show_json, show_table
from scm_spacy.cli.splits import Texts
from scm_spacy.errors import ScmError

Data = Annotated[Path, Argument(help="A folder that `scm data convert` wrote.")]
Terms = Annotated[Path, Argument(help="A table with the columns term and category.")]
Table = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .csv file to write.")]
Embeddings = Annotated[
    str | None,
    Option(metavar="NAME", help="An encoder or vectors. Default: a multilingual MiniLM."),
]


def augment(
    data: Data,
    pool: Annotated[list[str], Argument(metavar="POOL...", help="Posts with no labels.")],
    output: Folder,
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
    """Add to train the posts of a pool that resemble the examples of a class."""
    record = scm_spacy.augment_corpus(
        data,
        pool,
        output,
        label=label,
        min_similarity=min_similarity,
        near=near,
        limit=limit,
        text_column=text_column,
        id_column=id_column,
        encoding=encoding,
        progress=progress,
        **({"embeddings": embeddings} if embeddings else {}),
    ).record
    counts = record["pool"]["counts"]
    parts = [f"{count:,} added to {cat}" for cat, count in record["added"].items()]
    reasons = record["left_out"] | counts["skipped"] | counts["rejected"]
    parts += [f"{count:,} left out ({reason})" for reason, count in reasons.items()]
    say(f"{counts['records']:,} records read = {' + '.join(parts)}.")
    say(f"Wrote {output}. The new labels are guesses: read some in added.csv.")


def tag(
    data: Data,
    output: Folder,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A detector trained on another corpus.")
    ] = None,
    config: Annotated[
        str | None, Option(metavar="NAME", help="Train the tagger on this corpus, out of fold.")
    ] = None,
    head: Annotated[str | None, Option(metavar="NAME", help="The head that gives the tag.")] = None,
    override: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A setting of the config. Repeatable."),
    ] = None,
    folds: Annotated[int, Option(help="The number of folds.")] = 5,
    seed: Annotated[int, Option(help="The seed of the folds and the training.")] = 0,
    gpu_id: Gpu = -1,
    progress: Progress = True,
    as_json: Json = False,
) -> None:
    """Give each text another detector's predicted label, for a detector to read after it."""
    result = scm_spacy.tag_corpus(
        data,
        output,
        model=model,
        config=config,
        head=head,
        override=dict(map(_setting, override or ())),
        folds=folds,
        seed=seed,
        gpu_id=gpu_id,
        progress=progress,
    )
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


def expand(
    terms: Terms,
    output: Table,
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
    """Add the synonyms of each term to a table of terms and categories."""
    table = scm_spacy.expand_terms(
        terms,
        output,
        conceptnet=conceptnet,
        language=language,
        into=into,
        wordnet=wordnet,
        senses=senses,
        encoding=encoding,
    )
    added = int((table["source"] != "").sum())
    say(f"Wrote {len(table) - added:,} given terms and {added:,} new ones to {output}.")


def translate(
    terms: Terms,
    output: Table,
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
    """Translate a table of terms and categories by each term's nearest neighbour."""
    table = scm_spacy.translate_terms(
        terms,
        output,
        vocabulary=vocabulary,
        into_embeddings=into_embeddings,
        encoding=encoding,
        min_similarity=min_similarity,
        **({"embeddings": embeddings} if embeddings else {}),
    )
    say(f"Wrote {len(table):,} terms to {output}. Check them: a neighbour may be an antonym.")
