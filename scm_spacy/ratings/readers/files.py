"""Read files of any layout into one table of answers.

`_read_file` decides on a file's layout. It first tries the formats of known tools, and then the
layouts that people make themselves, from the most distinctive to the plain long table.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing_label, is_missing_name, is_rounded_id, to_number
from scm_spacy.io.files import short_paths
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, TablesInput, open_sources
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import (
    JOIN,
    WORDS_OF_WARMTH,
    Answers,
    is_bracketed,
    origin,
    split_list,
    tidy,
)
from scm_spacy.ratings.readers import best_worst, counts, exports, item_rows, mturk, names, surveys
from scm_spacy.ratings.readers.contexts import with_contexts
from scm_spacy.ratings.readers.sheet import (
    CONTEXT,
    FileAnswers,
    ReadOptions,
    Sheet,
    rows_of,
    without_summary_rows,
)


def read_answers(inputs: TablesInput, options: ReadOptions, *, numeric: bool) -> Answers:
    """The answers in all the inputs. `numeric` says whether they are ratings or any labels."""
    sources = open_sources(inputs, _headers(options), encoding=options.encoding, has_option=True)
    files = [_read_file(source, options, numeric) for source in sources]
    if not files:
        raise ScmError("No ratings were given. Give a file, a folder or a DataFrame.")
    short = short_paths([file.file for file in files])
    files = [_named_after_file(file, options, short[file.file]) for file in files]
    _refuse_copies(files)
    if numeric and not (options.dimension or options.file_per_rater):
        _warn_of_pooling(files)
    rows = pd.concat([_kept_apart(file, short) for file in files], ignore_index=True)
    dimensions = rows["dimension"].replace("", "rating" if numeric else "label")
    rows["dimension"] = _renamed(dimensions, options.dimension)
    rows["item"] = _rewritten(rows["item"], tidy)
    rows = with_contexts(rows, files)
    rows["rater"] = _rewritten(rows["rater"], _rater_id)
    codes = options.codes
    if codes:
        rows["answer"] = _rewritten(
            rows["answer"],
            lambda answer: JOIN.join(codes.get(a.casefold(), a) for a in answer.split(JOIN)),
        )
    _warn_of_rounded_ids(rows)
    about = [
        {"file": f.file, "layout": f.layout, "contexts": f.contexts, "unread_columns": f.unread}
        for f in files
    ]
    answers = Answers(rows, about)
    answers.leave_out(rows["item"] == "", "with no item")
    return answers


def _read_file(source: WholeTable | Records, options: ReadOptions, numeric: bool) -> FileAnswers:
    if isinstance(source, Records):
        export = exports.read_export(source, options)
        if export:
            return export
        source = source.as_table()
    table, layout = _with_header(source, _headers(options)), options.layout
    if not table.lines:
        raise ScmError(f"{table.name} has no rows. Give a table of ratings with a header.")
    if layout in (None, "rater-rows") and surveys.is_qualtrics(table):
        return surveys.read_qualtrics(table, options, numeric)
    table = mturk.with_column_per_question(without_summary_rows(table))
    if layout in (None, "best-worst"):
        # Tuples are read alike whether or not they come in a batch from Mechanical Turk.
        header = [mturk.without_prefix(name) for name in table.header]
        members = [mturk.without_prefix(name) for name in as_list(options.item_column)]
        sheet = Sheet(replace(table, header=header), replace(options, item_column=members), numeric)
        if layout or best_worst.has_tuples(sheet):
            return best_worst.read_tuples(sheet)
    sheet = Sheet(table, options, numeric)
    if layout is None and mturk.is_batch(table):
        return mturk.read_batch(sheet)
    rater = sheet.rater_column()
    # A `subject` may be what was rated, and a `user` the author of a post.
    may_lack_raters = rater is None or sheet.plain[rater].startswith(("subj", "user"))
    if layout == "counts" or (layout is None and may_lack_raters and not options.rater_column):
        count_columns = counts.count_columns(sheet)
        if count_columns or layout:
            sheet.used.update(count_columns)
            return _read_item_rows(sheet, counts.counted_items(sheet), None, count_columns)
    item = item_rows.items_beside_raters(sheet) if layout in (None, "wide") else None
    if item is not None:
        return _read_item_rows(sheet, item, None)
    if layout == "rater-rows" or (layout is None and surveys.has_rater_rows(sheet)):
        return surveys.read_rater_rows(sheet)
    item = item_rows.item_columns(sheet, rater)
    if not item:
        hint = (
            ", and any column of raters with --rater-column. If there is none, give --layout wide "
            "where each column is a rater's, or --layout rater-rows where each is an item"
        )
        raise ScmError(
            f"It is not clear which column of {table.name} holds the items: "
            f"{listing(table.header, 40)}. "
            f"Name it with --item-column{hint if rater is None else ''}."
        )
    return _read_item_rows(sheet, item, rater)


def _read_item_rows(
    sheet: Sheet, item: list[int], rater: int | None, count_columns: list[int] | None = None
) -> FileAnswers:
    """Read a table whose rows are about items. With no `item` column, each row is its own item."""
    items = [" | ".join(key) for key in zip(*map(sheet.take, item), strict=True)]
    items = items or [f"row {row + 1}" for row in range(len(sheet.table.lines))]
    taken, dimension = [*item, *sheet.given_ratings()], sheet.find(names.DIMENSIONS)
    dimensions = sheet.take_dimensions(None if dimension in taken else dimension)
    guessed = item and not sheet.options.item_column
    if guessed and not item_rows.holds_terms(sheet, sheet.plain[item[0]]):
        item_rows.take_contexts(sheet, item[0], rater, items, dimensions)
    if count_columns is None:
        result = _read_lists_wide_or_long(sheet, items, rater, dimensions)
    else:
        result = counts.read_counts(sheet, count_columns, items, dimensions)
    return replace(result, numbered=not item)


def _read_lists_wide_or_long(
    sheet: Sheet, items: list[str], rater: int | None, dimensions: list[str]
) -> FileAnswers:
    layout, given = sheet.options.layout, sheet.given_ratings()
    free = given or [c for c in sheet.unused(rater) if not names.is_bookkeeping(sheet.header[c])]
    unique = not item_rows.repeats(sheet.keys(items, dimensions))
    if layout in (None, "lists"):
        lists = [c for c in free if item_rows.holds_lists(sheet, c, unique_items=unique)]
        if lists or layout:
            return item_rows.read_lists(sheet, given or lists or free[-1:], items, dimensions)
    columns = given or [
        c
        for c in free
        if not names.is_derived(sheet.header, c)
        and (sheet.holds_answers(c) or (not sheet.numeric and sheet.plain[c] in names.RATINGS))
    ]
    if layout is None and rater is None:
        votes = counts.read_long_counts(sheet, columns, items, dimensions)
        if votes:
            return votes
    if layout is None and item_rows.is_wide(sheet, columns, rater, unique_items=unique):
        layout = "wide"
    if layout == "wide":
        return item_rows.read_wide(sheet, columns, items, dimensions)
    return item_rows.read_long(sheet, columns, items, rater, dimensions)


def _headers(options: ReadOptions) -> frozenset[str]:
    """The names by which a header is recognised."""
    given = (options.item_column, options.rater_column, options.rating_column)
    return names.HEADERS | {plain_name(name) for option in given for name in as_list(option)}


def _with_header(table: WholeTable, known: frozenset[str]) -> WholeTable:
    """Check that the first row is the header. Only lists, as VADER has them, can do without."""
    second_row = [cells[0] for cells in table.columns if cells]
    all_words = all(cell and to_number(cell) is None for cell in second_row)
    if "" in table.header[1:] and all_words and known & set(map(plain_name, second_row)):
        # The first row only names groups of columns.
        below = rows_of(table, slice(1, None))
        return replace(below, header=second_row, header_line=table.lines[0])
    first, *rest = table.header or [""]
    lists = [c for c, cell in enumerate(rest, 1) if _is_list_of_numbers(cell)]
    if lists:
        header = ["term", *([""] * len(rest))]
        header[lists[-1]] = "ratings"
        return table.headed(header)
    named = known & set(map(plain_name, table.header)) or names.is_bookkeeping(first)
    has_numbers = not named and any(to_number(cell) is not None for cell in rest)
    columns = zip(table.header, table.columns, strict=True)
    recur_below = all(name and name in cells for name, cells in columns)
    has_labels = recur_below and len(set(table.header)) < len(table.header)
    # A DataFrame has no header line. Its columns may be numbered, and still be its header.
    if table.header_line and (has_numbers or has_labels):
        raise ScmError(
            f"{table.name}, line {table.header_line}: the table has no header. Add a first line "
            "that names the columns, such as `item,rater,rating` or `rater1,rater2,rater3`."
        )
    return table


def _is_list_of_numbers(cell: str) -> bool:
    parts = split_list(cell)
    return (len(parts) > 2 or is_bracketed(cell)) and None not in map(to_number, parts)


def _named_after_file(file: FileAnswers, options: ReadOptions, short_path: str) -> FileAnswers:
    """Fill in the dimension and the rater where only the name of the file tells them."""
    rows = file.answers
    if not isinstance(options.dimension, str):
        name = names.dimension_of_file(file.file, words_of_warmth=file.layout == WORDS_OF_WARMTH)
        if name not in rows["dimension"].unique():
            rows = rows.assign(dimension=rows["dimension"].replace("", name))
    if options.file_per_rater:
        rows = rows.assign(rater=str(PurePath(short_path)))
    elif short_path != file.file:  # A rater with no id goes by the file and the line.
        rows = rows.assign(rater=rows["rater"].str.replace(f"{file.file}, ", f"{short_path}, "))
    return replace(file, answers=rows)


def _kept_apart(file: FileAnswers, short: Mapping[str, str]) -> pd.DataFrame:
    """Where items have only row numbers, nothing says that row 1 of two files is one item."""
    if file.numbered and len(short) > 1:
        return file.answers.assign(item=f"{short[file.file]}, " + file.answers["item"])
    return file.answers


def _refuse_copies(files: list[FileAnswers]) -> None:
    """A copy of a file would make the ratings look more reliable than they are."""
    seen: dict[str, pd.DataFrame] = {}
    for file in files:
        contexts = [CONTEXT + name for name in file.contexts]
        content = file.answers[["dimension", "item", "rater", "answer", *contexts]]
        for earlier, theirs in seen.items():
            if file.file == earlier:
                raise ScmError(f"{file.file} is given twice. Give it only once.")
            if content.shape == theirs.shape and np.array_equal(content, theirs):
                hint = ", or --file-per-rater if they are two raters' work"
                raise ScmError(
                    f"{file.file} holds the same ratings as {earlier}. Give only one of them"
                    f"{hint if content['rater'].nunique() == 1 else ''}."
                )
        seen[file.file] = content


def _warn_of_pooling(files: list[FileAnswers]) -> None:
    """Files that rate the same items and name no dimension may well be of different ones."""
    items = {f.file: set(f.answers["item"][f.answers["dimension"] == ""].unique()) for f in files}
    if sum(map(len, items.values())) >= 1.5 * max(1, len(set().union(*items.values()))):
        warn(
            f"{listing(file for file in items if items[file])} rate "
            "the same items and name no dimension, so they are pooled. Confirm that with "
            "--dimension NAME, or name each file's column of ratings after its dimension."
        )


def _renamed(dimensions: pd.Series, given: str | Mapping[str, str] | None) -> pd.Series:
    present = list(dimensions.unique())
    if isinstance(given, str):
        if len(set(present) - {"rating", "label"}) > 1:
            raise ScmError(
                f"--dimension gives one name, but there are ratings of {listing(present)}. Choose "
                f"one with --rating-column, or rename each, as in --dimension {present[0]}={given}."
            )
        given = dict.fromkeys(present, given)
    new = {names.spelled(old): names.spelled(name) for old, name in (given or {}).items()}
    absent = sorted(new.keys() - set(present))
    if absent:
        raise ScmError(f"--dimension renames {listing(absent)}, but there are {listing(present)}.")
    if "" in new.values():
        raise ScmError("--dimension gives an empty name. Write trust, or q1=trust.")
    return dimensions.replace(new) if new else dimensions


def _rater_id(cell: str) -> str:
    missing = is_missing_name(cell) or (is_missing_label(cell) and not cell.isalpha())
    return "" if missing else tidy(cell)


def _rewritten(column: pd.Series, function: Callable[[str], str]) -> pd.Series:
    """Like `mapped`, but the strings stay in pandas' own storage."""
    codes, distinct = pd.factorize(column)
    return pd.Series(distinct.map(function).take(codes), column.index)


def _warn_of_rounded_ids(rows: pd.DataFrame) -> None:
    for column in ("item", "rater"):
        rounded = next(filter(is_rounded_id, rows[column].unique().tolist()), None)
        if rounded:
            warn(
                f"{origin(rows[rows[column] == rounded].iloc[0])}: a spreadsheet has rounded the "
                f"{column} id {rounded}, so different {column}s may count as one. Export the ids "
                "as text."
            )
