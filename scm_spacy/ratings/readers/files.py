"""Recognise the layout of a file of ratings, and read it.

Read files of any layout into one table of answers.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing_label, is_missing_name, is_rounded_id
from scm_spacy.io.files import short_paths
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, TablesInput, open_sources
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import JOIN, WORDS_OF_WARMTH, Answers, tidy
from scm_spacy.ratings.readers import mturk, names
from scm_spacy.ratings.readers import sheet as tidying
from scm_spacy.ratings.readers.best_worst import has_tuples, read_tuples
from scm_spacy.ratings.readers.contexts import with_contexts
from scm_spacy.ratings.readers.counts import count_columns
from scm_spacy.ratings.readers.exports import read_export
from scm_spacy.ratings.readers.item_rows import counted_items, item_columns, read_item_rows
from scm_spacy.ratings.readers.sheet import (
    CONTEXT,
    FileAnswers,
    ReadOptions,
    Sheet,
    without_summary_rows,
)
from scm_spacy.ratings.readers.surveys import (
    has_rater_rows,
    is_qualtrics,
    read_qualtrics,
    read_rater_rows,
)
from scm_spacy.ratings.wide import lone_key


def header_names(reading: ReadOptions) -> frozenset[str]:
    given = (reading.item_column, reading.rater_column, reading.rating_column)
    return names.HEADERS | {plain_name(name) for some in given for name in as_list(some)}


def read_part(source: WholeTable | Records, reading: ReadOptions, *, numeric: bool) -> FileAnswers:
    if isinstance(source, Records):
        if export := read_export(source, reading):
            return export
        source = source.as_table()
    table = tidying.with_header(source, header_names(reading))
    if not table.lines:
        raise ScmError(f"{table.name} has no rows. Give a table of ratings with a header.")
    layout = reading.layout
    if layout in (None, "rater-rows") and is_qualtrics(table):
        return read_qualtrics(table, reading, numeric)
    table = mturk.with_usual_prefixes(without_summary_rows(table))
    table = tidying.with_choices_joined(mturk.with_answers_unpacked(table))
    if layout in (None, "best-worst"):
        bare = [mturk.without_prefix(name) for name in as_list(reading.item_column)]
        sheet = Sheet(mturk.without_prefixes(table), replace(reading, item_column=bare), numeric)
        if layout or has_tuples(sheet):
            return read_tuples(sheet)
    sheet = Sheet(table, reading, numeric)
    if layout is None and mturk.is_batch(table):
        return mturk.read_batch(sheet)
    rater = sheet.rater_column()
    # A `subject` may be what was rated, and a `user` the author of a post.
    unrated = rater is None or sheet.plain[rater].startswith(("subj", "user"))
    if layout == "counts" or (layout is None and unrated and not reading.rater_column):
        counts = count_columns(sheet)
        if counts or layout:
            sheet.used.update(counts)
            return read_item_rows(sheet, counted_items(sheet), None, counts)
    if layout in (None, "wide") and (key := lone_key(sheet)) is not None:
        return read_item_rows(sheet, key, None)
    if layout == "rater-rows" or (layout is None and has_rater_rows(sheet)):
        return read_rater_rows(sheet)
    item = item_columns(sheet, rater)
    if not item:
        cure = "Name it with --item-column."
        if rater is None:
            cure = (
                "Name it with --item-column, and any column of raters with --rater-column. If "
                "there is none, give --layout wide where each column is a rater's, or --layout "
                "rater-rows where each is an item."
            )
        raise ScmError(
            f"It is not clear which column of {table.name} holds the items: "
            f"{listing(table.header, 40)}. {cure}"
        )
    return read_item_rows(sheet, item, rater)


def read_answers(inputs: TablesInput, reading: ReadOptions, *, numeric: bool) -> Answers:
    sources = open_sources(
        inputs, header_names(reading), encoding=reading.encoding, has_option=True
    )
    parts = [read_part(source, reading, numeric=numeric) for source in sources]
    short = short_paths([part.file for part in parts])
    parts = [_named(part, reading, short[part.file]) for part in parts]
    if not parts:
        raise ScmError("No ratings were given. Give a file, a folder or a DataFrame.")
    _check_files(parts, doubt=numeric and not (reading.dimension or reading.file_per_rater))
    rows = pd.concat([_apart(part, short) for part in parts], ignore_index=True)
    rows["dimension"] = _renamed(rows["dimension"], reading.dimension, numeric)
    rows["item"] = _rewritten(rows["item"], tidy)
    rows = with_contexts(rows, parts)
    rows["rater"] = _rewritten(
        rows["rater"], lambda rater: "" if _is_nobody(rater) else tidy(rater)
    )
    if codes := reading.codes:
        rows["answer"] = _rewritten(
            rows["answer"],
            lambda answer: JOIN.join(codes.get(a.casefold(), a) for a in answer.split(JOIN)),
        )
    files = [
        {"file": p.file, "layout": p.layout, "contexts": p.contexts, "unread_columns": p.unread}
        for p in parts
    ]
    _warn_of_rounded_ids(rows)
    answers = Answers(rows, files)
    answers.leave_out(rows["item"] == "", "with no item")
    return answers


def _warn_of_rounded_ids(rows: pd.DataFrame) -> None:
    for column in ("item", "rater"):
        if rounded := next(filter(is_rounded_id, rows[column].unique().tolist()), None):
            file, line = rows.loc[rows[column] == rounded, ["file", "line"]].iloc[0]
            warn(
                f"{file}, line {line}: a spreadsheet has rounded the {column} id {rounded}, so "
                f"different {column}s may count as one. Export the ids as text."
            )


def _is_nobody(rater: str) -> bool:
    return is_missing_name(rater) or (is_missing_label(rater) and not rater.isalpha())


def _named(part: FileAnswers, reading: ReadOptions, short: str) -> FileAnswers:
    """Fill in what only the name of the file tells."""
    rows = part.answers
    if not isinstance(reading.dimension, str):
        told = names.dimension_of_file(part.file, words_of_warmth=part.layout == WORDS_OF_WARMTH)
        if told not in rows["dimension"].unique():
            rows = rows.assign(dimension=rows["dimension"].replace("", told))
    if reading.file_per_rater:
        rows = rows.assign(rater=str(PurePath(short)))
    elif short != part.file:  # A rater with no id goes by the file and the line.
        rows = rows.assign(rater=rows["rater"].str.replace(f"{part.file}, ", f"{short}, "))
    return replace(part, answers=rows)


def _apart(part: FileAnswers, short: Mapping[str, str]) -> pd.DataFrame:
    """Nothing says that the first rows of two files are one item."""
    rows = part.answers
    if part.numbered and len(short) > 1:
        return rows.assign(item=f"{short[part.file]}, " + rows["item"])
    return rows


def _check_files(parts: list[FileAnswers], *, doubt: bool) -> None:
    """Copies would make ratings look more reliable, and mixed dimensions less."""
    contents = [
        part.answers[
            ["dimension", "item", "rater", "answer", *(CONTEXT + x for x in part.contexts)]
        ]
        for part in parts
    ]
    for at, part in enumerate(parts):
        for earlier, theirs in zip(parts[:at], contents, strict=False):
            if part.file == earlier.file:
                raise ScmError(f"{part.file} is given twice. Give it only once.")
            if contents[at].shape == theirs.shape and np.array_equal(contents[at], theirs):
                alone = part.answers["rater"].nunique() == 1
                raise ScmError(
                    f"{part.file} holds the same ratings as {earlier.file}. Give only one of them"
                    + (", or --file-per-rater if they are two raters' work." if alone else ".")
                )
    unnamed = [set(p.answers["item"][p.answers["dimension"] == ""].unique()) for p in parts]
    if doubt and sum(map(len, unnamed)) >= 1.5 * max(1, len(set().union(*unnamed))):
        warn(
            f"{listing(p.file for p, items in zip(parts, unnamed, strict=True) if items)} rate "
            "the same items and name no dimension, so they are pooled. Confirm that with "
            "--dimension NAME, or name each file's column of ratings after its dimension."
        )


def _renamed(column: pd.Series, given: str | Mapping[str, str] | None, numeric: bool) -> pd.Series:
    column = column.replace("", names.UNNAMED if numeric else "label")
    present = list(column.unique())
    if isinstance(given, str):
        if len(set(present) - {names.UNNAMED, "label"}) > 1:
            raise ScmError(
                f"--dimension gives one name, but there are ratings of {listing(present)}. Choose "
                f"one with --rating-column, or rename each, as in --dimension {present[0]}={given}."
            )
        given = dict.fromkeys(present, given)
    new = {names.spelled(old): names.spelled(name) for old, name in (given or {}).items()}
    if absent := sorted(new.keys() - set(present)):
        raise ScmError(f"--dimension renames {listing(absent)}, but there are {listing(present)}.")
    if "" in new.values():
        raise ScmError("--dimension gives an empty name. Write trust, or q1=trust.")
    return column.replace(new) if new else column


def _rewritten(column: pd.Series, function: Callable[[str], str]) -> pd.Series:
    codes, distinct = pd.factorize(column)
    return pd.Series(distinct.map(function).take(codes), column.index)
