"""Read files and DataFrames whole, each as a table or as JSON records.

This is the reader of ratings, labelled corpora and other input of which no row may be lost.
"""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from scm_spacy.errors import ScmError
from scm_spacy.io.cells import to_cell, without_surrogates
from scm_spacy.io.files import PathInput, open_data_files
from scm_spacy.io.json.files import is_json
from scm_spacy.io.json.records import document_blocks
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.delimited import open_delimited, sniff
from scm_spacy.io.tables.frames import open_frame
from scm_spacy.io.tables.reading import WholeTable, open_binary_table, read_whole
from scm_spacy.io.text import DAMAGED, HEAD_BYTES, as_text, is_damaged, split_lines

OneInput: TypeAlias = PathInput | pd.DataFrame
TablesInput: TypeAlias = OneInput | Sequence[OneInput]


@dataclass(frozen=True)
class Records:
    """The objects of a JSON file, and the line that each starts on."""

    name: str
    lines: list[int]
    records: list[dict[str, Any]]

    def as_table(self) -> WholeTable:
        """A table with a column for each key."""
        header = list(dict.fromkeys(key for record in self.records for key in record))
        columns = [[text_of(record.get(key)) for record in self.records] for key in header]
        return WholeTable(self.name, header, 0, self.lines, columns)


def text_of(value: Any) -> str:
    """A JSON value as the cell of a `WholeTable`."""
    return without_surrogates(to_cell(value) or "").strip()


def open_sources(
    inputs: TablesInput,
    names: Collection[str],
    *,
    strip: bool = True,
    encoding: str | None = None,
    has_option: bool = False,
) -> Iterator[WholeTable | Records]:
    """Yield each file and DataFrame among the inputs.

    A header is likely to hold one of the plain `names`. `encoding` and `has_option` are as for
    `as_text`.
    """
    given: Any = inputs if isinstance(inputs, list | tuple) else [inputs]
    for number, one in enumerate(given, 1):
        if isinstance(one, pd.DataFrame):
            name = f"DataFrame {number}" if len(given) > 1 else "the DataFrame"
            yield _from_frame(one, name, strip)
            continue
        if not isinstance(one, str | os.PathLike):
            raise ScmError(
                f"A table was given as a {type(one).__name__}. Give a file, a DataFrame or a list "
                "of them. pandas.DataFrame makes one from a dict of columns, or a list of rows."
            )
        for member in open_data_files(one):
            table = open_binary_table(member, names)
            if table:
                yield read_whole(table, strip=strip)
            else:
                yield _from_text(as_text(member, encoding, has_option=has_option), names, strip)


def open_tables(
    inputs: TablesInput, names: Collection[str], **options: Any
) -> Iterator[WholeTable]:
    """Like `open_sources`, with a column for each key of JSON records."""
    for source in open_sources(inputs, names, **options):
        yield source.as_table() if isinstance(source, Records) else source


def _from_frame(frame: pd.DataFrame, name: str, strip: bool) -> WholeTable:
    keyed = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    if keyed and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    table = read_whole(open_frame(frame), strip=strip)
    return WholeTable(name, [cell.strip() for cell in table.header], 0, table.lines, table.columns)


def _from_text(text: Stream, names: Collection[str], strip: bool) -> WholeTable | Records:
    # An array of arrays is refused as JSON, which says more than a table with no rows would.
    if is_json(text) or re.match(rb'\s*\[\s*\[\s*"', text.peek(HEAD_BYTES)):
        return _records(text)
    # Lists of ratings make every line of a headerless TSV look like a CSV too.
    tabbed = re.match(rb"\s*\S[^\n]*\t", text.peek(HEAD_BYTES))
    dialect = sniff(text, names, "\t" if tabbed else None)
    return read_whole(open_delimited(text, dialect), strip=strip)


def _records(text: Stream) -> Records:
    found = Records(text.name, [], [])
    for block in document_blocks(text):
        block.tally.require_whole()
        for line, written in zip(block.origins or (), split_lines(block.data), strict=True):
            if is_damaged(written):
                raise ScmError(f"{text.name}, line {line}: {DAMAGED}")
            record = json.loads(written, strict=False)
            if not isinstance(record, dict):
                raise ScmError(f"{text.name}, line {line}: write each record as a JSON object.")
            found.lines.append(line)
            found.records.append(record)
    if text.cut_short:
        raise ScmError(f"{text.name} is cut short. Export or copy it again.")
    return found
