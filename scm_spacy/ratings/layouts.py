"""Recognise the layout of a file of ratings, and read it."""

from dataclasses import replace

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.columns import plain_name
from scm_spacy.io.sources import Records
from scm_spacy.io.tables import WholeTable
from scm_spacy.keywords import as_list
from scm_spacy.ratings import mturk, names, tidying
from scm_spacy.ratings.counts import count_columns
from scm_spacy.ratings.exports import read_export
from scm_spacy.ratings.item_rows import counted_items, item_columns, read_item_rows
from scm_spacy.ratings.options import Reading
from scm_spacy.ratings.qualtrics import is_qualtrics, read_qualtrics
from scm_spacy.ratings.rater_rows import has_rater_rows, read_rater_rows
from scm_spacy.ratings.sheet import Part, Sheet
from scm_spacy.ratings.summaries import without_summary_rows
from scm_spacy.ratings.tuples import has_tuples, read_tuples
from scm_spacy.ratings.wide import lone_key


def header_names(reading: Reading) -> frozenset[str]:
    given = (reading.item_column, reading.rater_column, reading.rating_column)
    return names.HEADERS | {plain_name(name) for some in given for name in as_list(some)}


def read_part(source: WholeTable | Records, reading: Reading, *, numeric: bool) -> Part:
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
