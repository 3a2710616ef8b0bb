"""Public functions that prepare a detector's training data, and its tables of terms."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from scm_spacy.corpus.inputs import Inputs, PostsInput
from scm_spacy.detector.data import conversion, docbins, splitting
from scm_spacy.detector.data.augmentation import Augmentation, Selection, classes_to_grow
from scm_spacy.detector.data.conversion import Conversion
from scm_spacy.detector.data.corpus import read_corpus
from scm_spacy.detector.data.sheets import CorpusOptions
from scm_spacy.detector.data.splitting import SPLIT_FILES, Split, SplitOptions
from scm_spacy.detector.data.terms import (
    CategoriesInput,
    conceptnet_synonyms,
    read_categories,
    translations,
    with_synonyms,
)
from scm_spacy.detector.data.threads import parse_levels
from scm_spacy.embeddings.sources import EmbeddingsInput, load_embeddings
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.layout import Request
from scm_spacy.io.outputs import check_folder, check_outputs, new_record, recorded
from scm_spacy.io.tables.frames import csv_output
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import as_list, takes
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.polar.wordnet import HOW_TO_GET_WORDNET, find_wordnet

_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@takes(CorpusOptions)
def convert_corpus(
    corpus: TablesInput,
    output: PathInput,
    *,
    context: str | Sequence[str] | None = None,
    fill: bool = True,
    titles: PathInput | None = None,
    soft: bool = False,
    dev_share: float = 0.1,
    seed: int = 0,
    language: str = "en",
    **options: Any,
) -> Conversion:
    """Turn labelled texts into the files that `spacy train` reads.

    Mangled texts and contexts are restored, as they are for `detect`. Replies that go round in a
    cycle have their links cut. Ids that a spreadsheet has rounded are an error if `context` follows
    the links, and otherwise a warning.

    A label of −1 is a class, except in three cases that come from Hugging Face's datasets. It is
    no label in a test, dev or `unsupervised` split that has nothing else (in at least ten rows, if
    train has −1 too). It is none beside the classes 0, 1, 2… in files that are named like
    `train-00000-of-00001`. And it is none in a column that a Parquet file calls a `ClassLabel`.

    Args:
        corpus: Paths or DataFrames: tables, or exports of Label Studio or Prodigy.
        output: The folder for `train.spacy`, `dev.spacy`, `rows.csv` and `run.json`, and for
            `test.spacy` if the corpus has a test split.
        context: Some of `"previous"`, `"parent"`, `"root"` and `"title"`, the levels of Pastells
            et al. (2024, section 3.1), or `"none"`.
        fill: Take a missing level of context from the next one up.
        titles: The file `level4.csv` of DETESTS-Dis.
        soft: Give train each label's share of the votes, in place of the majority.
        dev_share: The share of train to draw for dev, in whole threads, if the corpus has no dev.
            The draw is stratified by each thread's or group's rarest class, in the first binary or
            exclusive head.
        seed: The seed of that draw.
        language: The language of spaCy's tokenizer.

    Returns:
        The `labels` of each split, where the `rows` went, and the `record` of the run.
    """
    if not 0 < dev_share < 1:
        raise ScmError(f"--dev-share is {dev_share}. Give a share between 0 and 1, such as 0.1.")
    levels = None if context is None else parse_levels(context)
    reading = CorpusOptions(**options)
    if levels and reading.context_column:
        raise ScmError("--context and --context-column both say what the context is. Give one.")
    folder = check_outputs(output, "data convert", [*docbins.DOCBINS, "rows.csv"], corpus, titles)
    with logged_warnings() as warnings:
        loaded = read_corpus(corpus, reading, titles)
        problems = conversion.check_links(loaded, followed=bool(levels))
        problems |= conversion.check_labels(loaded)
        dev_drawn = conversion.draw_dev(loaded, dev_share, seed)
        splits, reasons = conversion.usable_examples(loaded, soft)
        contexts, sources = conversion.find_contexts(splits, levels, fill)
        problems |= conversion.check_overlap(splits)
        labels = conversion.count_labels(loaded, splits)
    rows = conversion.account_for_rows(loaded, splits, reasons)
    settings: dict[str, Any] = {"context": levels, "fill": fill, "titles": titles, "soft": soft}
    settings |= {"dev_share": dev_share, "seed": seed, "language": language, **asdict(reading)}
    record = new_record(
        "data convert",
        warnings,
        inputs=loaded.files,
        settings=settings,
        heads=[asdict(head) | {"cats": head.cats} for head in loaded.heads],
        counts={
            "rows": len(rows),
            "examples": {split: len(examples) for split, examples in splits.items()},
            "further_rows": sum(len(example.rows) - 1 for example in contexts),
            "left_out": dict(Counter(filter(None, rows["reason"]))),
            "with_context": sum(map(bool, contexts.values())),
        },
        dev_drawn=dev_drawn,
        context_sources=sources,
        problems={name: count for name, count in problems.items() if count},
        outputs=docbins.output_names(splits, "rows"),
    )
    texts = {
        split: [docbins.LabelledText(x.post.text, contexts[x], x.targets(soft)) for x in examples]
        for split, examples in splits.items()
    }
    docbins.write_folder(folder, texts, {"rows": rows}, record, language)
    return Conversion(labels, rows, record)


@takes(SplitOptions)
def split_corpus(corpus: TablesInput, output: PathInput, **options: Any) -> Split:
    """Split a corpus into train, dev and test: stratified, and with each thread in one split.

    The method is that of StereoHoax (Schmeisser-Nieto et al. 2024, section 6.1). Of many folds,
    test is the one that is nearest to its share and whose threads are sized most like the rest.

    If the corpus has a column of splits, the new split goes in an added column `scm_split`, which
    `convert_corpus` and `audit_split` read first. Rows whose −1 means no label, by the rule of
    `convert_corpus`, stop the run, since it would be a class in the new splits.

    Args:
        corpus: Paths or DataFrames of tables.
        output: The folder for `train.jsonl`, `dev.jsonl`, `test.jsonl` and `run.json`. Every row
            is written, with all its columns.

    Returns:
        The `labels` of each split, an `audit` of what the splits share, and the `record`.
    """
    chosen = SplitOptions(**options)
    folder = check_outputs(output, "data split", SPLIT_FILES, corpus)
    with logged_warnings() as warnings:
        rows = splitting.read_whole_rows(corpus, chosen.text_column, chosen.encoding)
        splits, result = splitting.draw_splits(rows, chosen)
    inputs, settings = [sheet.account() for sheet in rows.sheets], asdict(chosen)
    settings |= {name: as_list(settings[name]) for name in ("label_column", "group_column")}
    content = {"inputs": inputs, "settings": settings, **result.record, "outputs": SPLIT_FILES}
    record = new_record("data split", warnings, **content)
    splitting.write_splits(folder, rows, splits, record)
    return replace(result, record=record)


@recorded("data audit")
def audit_split(
    corpus: TablesInput,
    *,
    group_column: str | Sequence[str] | None = None,
    author_column: str | None = None,
    split_column: str | None = None,
    text_column: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Count the threads, authors and texts that each two splits of a corpus share.

    Args:
        corpus: Tables with a column of splits, or files that are named train, dev and test.
        group_column: The columns that tell the threads. By default, reply links are followed.
        author_column: The column of authors. It and the next two are found by their usual names.
        split_column: The column that says train, dev or test.
        text_column: The column of texts.
        encoding: The encoding of text files that are not in UTF-8.

    Returns:
        A row for each `kind` that the corpus shows, and each `first` and `second` split. Of the
        `total` in the two, `shared` are in both. These touch `rows` of the second, a `share` of it.
    """
    rows = splitting.read_whole_rows(corpus, text_column, encoding)
    splits = rows.splits(split_column)
    table = splitting.overlaps(rows, splits, rows.groups(as_list(group_column)), author_column)
    table.attrs["inputs"] = [sheet.account() for sheet in rows.sheets]
    table.attrs["settings"] = {
        "group_column": as_list(group_column),
        "author_column": author_column,
        "split_column": split_column,
        "text_column": text_column,
        "encoding": encoding,
    }
    return table


def augment_corpus(
    data: PathInput,
    pool: PostsInput,
    output: PathInput,
    *,
    label: str | Sequence[str] | None = None,
    embeddings: EmbeddingsInput = _MULTILINGUAL,
    min_similarity: float = 0.5,
    near: float = 0.9,
    limit: int | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
) -> Augmentation:
    """Add to train the unlabelled texts that resemble its examples of a class.

    The method is that of Chiril et al. (2021, section 3.2.2). The new labels are guesses.

    Args:
        data: A folder that `convert_corpus` wrote.
        pool: The unlabelled posts, in any form that `score` reads.
        output: The folder for the copy of `data` with the new texts, and for `added.csv`.
        label: The classes to grow, all of one head. By default, its positive class or classes.
        embeddings: The sentence encoder or word vectors.
        min_similarity: The least cosine with a training text of the class.
        near: A text with this cosine with a dev or test text is left out.
        limit: The most texts to add, the most similar first. By default, as many as train has.
        text_column: The pool's column of texts, if its name is unusual.
        id_column: The pool's column of ids, if its name is unusual.
        encoding: The encoding of the pool's text files, if they are not in UTF-8.
        progress: Show progress on standard error.

    Returns:
        The texts that were `added`, and the `record` of the run.
    """
    if not (0 < min_similarity <= 1 and 0 < near <= 1):
        raise ScmError("--min-similarity and --near are cosines. Give each above 0, and at most 1.")
    if limit is not None and limit < 1:
        raise ScmError(f"--limit is {limit}. Give 1 or more.")
    source, inputs = docbins.read_folder(data), Inputs(pool)
    train, names = source.splits["train"], [*docbins.DOCBINS, "rows.csv", "added.csv"]
    folder = check_folder(output, "data augment", names, [*source.files, *inputs.files])
    if any(example.tag for example in train):
        raise ScmError(f"{data} has tags, which the new texts would lack. Augment first, then tag.")
    wanted, cats = classes_to_grow(train, as_list(label))
    classes = [example.class_among(cats) for example in train]
    empty = [cat for cat in wanted if cat not in classes]
    if empty:
        raise ScmError(f"train has no example of {listing(empty)} to compare the pool with.")
    settings: dict[str, Any] = {"min_similarity": min_similarity, "near": near}
    settings["limit"] = limit or len(train)
    with logged_warnings() as warnings:
        if "test" not in source.splits:
            warn(f"{data} has no test.spacy, so the new texts are kept away from dev alone.")
        if any(example.context for example in train):
            warn("The new texts have no context, so a model may take its lack for their class.")
        embed = load_embeddings(embeddings)
        selection = Selection(embed, source, wanted, classes, **settings)
        named = {field: name for field, name in (("text", text_column), ("id", id_column)) if name}
        request = Request(named, encoding=encoding, has_header_option=False)
        pool_record = selection.read(inputs, request, progress)
        added = selection.chosen()
        if added.empty:
            warn("No text of the pool was added. Try a lower --min-similarity.")
    settings |= {"label": wanted, "embeddings": embed.name, "language": source.language}
    settings |= {"text_column": text_column, "id_column": id_column, "encoding": encoding}
    record = new_record(
        "data augment",
        warnings,
        data=str(source.folder),
        settings=settings | docbins.context_options(source.folder),
        pool=pool_record,
        added={cat: (added["label"] == cat).sum() for cat in wanted},
        left_out=dict(selection.left_out),
        outputs=docbins.output_names(source.splits, "rows", "added"),
    )
    new = [
        docbins.LabelledText(text, "", {cat: float(cat == guessed) for cat in cats})
        for text, guessed in zip(added["text"], added["label"], strict=True)
    ]
    splits, tables = source.splits | {"train": train + new}, {"rows": source.rows, "added": added}
    docbins.write_folder(folder, splits, tables, record, source.language)
    return Augmentation(added, record)


@recorded("data expand")
def expand_terms(
    terms: CategoriesInput,
    output: PathInput | None = None,
    *,
    conceptnet: PathInput | None = None,
    language: str = "en",
    into: str | Sequence[str] | None = None,
    wordnet: PathInput | None = None,
    senses: int = 1,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Add synonyms to a table of terms and categories, as Chiril et al. (2021, section 4.1) do.

    A new term that two categories lead to is left out, with a warning.

    Args:
        terms: A file or DataFrame with `term` and `category`, or a dict of each category's terms.
        output: A .csv file to write the result to.
        conceptnet: ConceptNet's file of assertions. Without it, WordNet is used.
        language: The language of the terms. Only ConceptNet has others than English.
        into: The languages of the new terms, if not the same.
        wordnet: The folder of WordNet's database, if it is not in a usual place.
        senses: How many of each term's commonest senses in WordNet to follow. They are those of its
            first part of speech among adjective, noun, verb and adverb.
        encoding: The encoding of `terms`, if it is not UTF-8.

    Returns:
        A row for each `term`, with its `category`. A new term has the given term that is its
        `source`, and their `relation`: `Synonym` or `SimilarTo`.
    """
    write = csv_output(output, terms, conceptnet, wordnet)
    categories = read_categories(terms, encoding, has_option=True)
    languages = as_list(into) or [language]
    if conceptnet is not None:
        if wordnet is not None:
            raise ScmError("Give --conceptnet or --wordnet, not both.")
        found = list(conceptnet_synonyms(conceptnet, categories, language, languages))
    else:
        if {language, *languages} != {"en"}:
            raise ScmError("WordNet is English. For other languages, give --conceptnet.")
        if senses < 1:
            raise ScmError(f"--senses is {senses}. Give 1 or more.")
        database = find_wordnet(wordnet)
        if database is None:
            raise ScmError(f"Give --conceptnet, or install WordNet. {HOW_TO_GET_WORDNET}")
        found = [(term, *pair) for term in categories for pair in database.synonyms(term, senses)]
        wordnet = database.name
    table = with_synonyms(categories, found)
    table.attrs["settings"] = {
        "conceptnet": conceptnet,
        "language": language,
        "into": languages,
        "wordnet": wordnet,
        "senses": None if wordnet is None else senses,
    }
    write(table)
    return table


@recorded("data translate")
def translate_terms(
    terms: CategoriesInput,
    output: PathInput | None = None,
    *,
    vocabulary: PathInput | Iterable[str] | None = None,
    embeddings: EmbeddingsInput = _MULTILINGUAL,
    into_embeddings: "EmbeddingsInput | None" = None,
    min_similarity: float = 0.0,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Translate a table of terms by nearest neighbours, as Chiril et al. (2021, section 4.1) do.

    Args:
        terms: A file or DataFrame with `term` and `category`, or a dict of each category's terms.
        output: A .csv file to write the result to.
        vocabulary: The words to translate into, or a file of them. By default, the words of
            `into_embeddings`.
        embeddings: An encoder that knows both languages, or the vectors of the terms' language.
        into_embeddings: Vectors of the other language, aligned with `embeddings`.
        min_similarity: The least cosine of a translation with its term.
        encoding: The encoding of `terms`, if it is not UTF-8.

    Returns:
        A row for each new `term`, with its `category`, `source`, `relation` and `similarity`.
    """
    file = vocabulary if isinstance(vocabulary, str | os.PathLike) else None
    write = csv_output(output, terms, file)
    categories = read_categories(terms, encoding, has_option=True)
    no_vocabulary = ScmError("Give --vocabulary: a file of the words to translate into.")
    if vocabulary is None and into_embeddings is None:
        raise no_vocabulary
    source = load_embeddings(embeddings)
    target = source if into_embeddings is None else load_embeddings(into_embeddings)
    given = target.words() if vocabulary is None else vocabulary
    listed = read_word_list(given) if isinstance(given, str | os.PathLike) else given
    words = list(dict.fromkeys(word.lower() for word in listed))
    if not words:
        raise no_vocabulary
    table = translations(categories, source, words, target, min_similarity)
    table.attrs["settings"] = {
        "vocabulary": file,
        "embeddings": source.name,
        "into_embeddings": None if into_embeddings is None else target.name,
        "min_similarity": min_similarity,
    }
    write(table)
    return table
