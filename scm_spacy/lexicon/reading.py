"""Read the lexicon in a file, folder or zip."""

from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import whole_members
from scm_spacy.io.stream import Stream
from scm_spacy.io.tables import WholeTable, open_table, read_whole
from scm_spacy.lexicon.downloads import choose_files
from scm_spacy.lexicon.entries import averaged, from_rows
from scm_spacy.lexicon.layouts import EXTENDED, OWN_TABLE, TERM_NAMES, Layout, find_layout
from scm_spacy.lexicon.liwc import is_dic, read_dic, read_marks
from scm_spacy.lexicon.model import Lexicon, Source
from scm_spacy.lexicon.nicolas import read_nicolas
from scm_spacy.lexicon.numbers import read_numbers
from scm_spacy.lexicon.scale import Scale
from scm_spacy.lexicon.summary_row import blank_summary

# Fewer values than this say little about their scale.
_FEWEST_TO_DOUBT = 20


def read_path(path: Path, scale: Scale | None, language: str | None) -> list[Lexicon]:
    """A lexicon for each file that is used, to be merged."""
    names, read = [], {}
    for member in whole_members(path):
        names.append(member.name)
        if member.name == str(path):  # A lone file is read at once, since it may be a pipe.
            read[member.name] = _read_member(member, scale, language)
    chosen = choose_files(str(path), names, translated=language is not None)
    for member in () if read else whole_members(path):
        if member.name in chosen:
            read[member.name] = _read_member(member, scale, language)
    return [_named_from(path, name, read[name]) for name in chosen]


def _read_member(member: Stream, scale: Scale | None, language: str | None) -> Lexicon:
    if is_dic(member):
        return read_dic(member)
    return from_table(read_whole(open_table(member, TERM_NAMES)), scale, language)


def _named_from(path: Path, member: str, lexicon: Lexicon) -> Lexicon:
    """The lexicon, with its file named from the last part of `path` down."""
    if not member.startswith(str(path)):
        return lexicon
    file = (path.name + member.removeprefix(str(path))) if path.name else member
    return replace(lexicon, sources=tuple(replace(one, file=file) for one in lexicon.sources))


def from_table(table: WholeTable, scale: Scale | None, language: str | None = None) -> Lexicon:
    if unrated := read_nicolas(table) or read_marks(table):
        return unrated
    layout = find_layout(table, language)
    table, terms = layout.table, layout.table.columns[layout.term]
    values = np.stack([read_numbers(table, at) for at in layout.dimensions.values()], axis=1)
    blank_summary(table, terms, values)
    scale = _checked_scale(layout, values, scale)
    values = scale.to_unit(values)
    if layout.name == "nrc-vad-translated":
        values[[term in ("", "NO TRANSLATION") for term in terms]] = np.nan
        terms, values = averaged(terms, values)
    elif language:
        raise ScmError(f"--language is for the translated NRC VAD file, which {table.name} is not.")
    elif "" in terms:
        for row in np.flatnonzero(~np.isnan(values).all(axis=1) & (np.array(terms) == "")):
            raise ScmError(f"{table.name}, line {table.lines[row]}: the term is empty. Fill it in.")
    own = layout.name in (OWN_TABLE, EXTENDED)
    name = PurePath(table.name).name.split(".")[0] if own else layout.name
    source = Source(table.name, layout.name, str(scale), layout.citation)
    return from_rows(name, terms, list(layout.dimensions), values, source, layout.predicted)


def _checked_scale(layout: Layout, values: Array, given: Scale | None) -> Scale:
    table, names = layout.table, list(layout.dimensions)

    def cell(flat: np.intp) -> str:
        row, column = divmod(int(flat), len(names))
        return f"{values[row, column]:g} ({names[column]}, line {table.lines[row]})"

    scale = layout.scale or given or Scale.evident_from(np.nanmin(values), np.nanmax(values))
    if scale is None:
        raise ScmError(
            f"{table.name}: the values run from {cell(np.nanargmin(values))} to "
            f"{cell(np.nanargmax(values))}, which does not show their scale. Give the lowest and "
            "the highest possible rating, as in --scale 1:9 or --scale=-1:1."
        )
    for flat in np.flatnonzero((values < scale.low) | (values > scale.high)):
        cure = "Download the file again." if layout.scale else "Correct it, or --scale."
        cure = "Correct it." if layout.name == EXTENDED else cure
        raise ScmError(f"{table.name}: the value {cell(flat)} is outside {scale}. {cure}")
    if not (layout.scale or given):
        _doubt_scale(layout, values, scale)
    return scale


def _doubt_scale(layout: Layout, values: Array, scale: Scale) -> None:
    """Warn of columns that alone would show another scale, as in a table pasted from two."""
    enough = np.count_nonzero(~np.isnan(values), axis=0) >= _FEWEST_TO_DOUBT
    odd = [
        name
        for name, column, telling in zip(layout.dimensions, values.T, enough, strict=True)
        if telling and Scale.evident_from(np.nanmin(column), np.nanmax(column)) != scale
    ]
    if odd:
        warn(
            f"{layout.table.name} is read on the scale {scale}, but the values of {listing(odd)} "
            "suggest another. Confirm it with --scale, or put each scale in a file of its own."
        )
