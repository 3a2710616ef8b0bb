"""Load a lexicon from whatever a user has: names, paths, DataFrames, or several of them.

Lexicons kept under a name: the bundled one, and those in the user's data folder.

Read the lexicon in a file, folder or zip.

Choose the files to read in a folder or zip, which may hold one lexicon in many forms.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec
import numpy as np
import platformdirs

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import open_data_files, user_path
from scm_spacy.io.outputs import write_atomically
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.reading import WholeTable, open_table, read_numbers, read_whole
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.bundled import (
    DEFAULT,
    DEFAULT_RATED,
    _bundled,
)
from scm_spacy.lexicon.dimensions import Scale, ScaleInput
from scm_spacy.lexicon.formats.liwc import is_dic, read_dic, read_marks
from scm_spacy.lexicon.formats.nicolas import read_nicolas
from scm_spacy.lexicon.formats.tables import (
    EXTENDED,
    OWN_TABLE,
    TERM_NAMES,
    Layout,
    blank_summary,
    find_layout,
)
from scm_spacy.lexicon.model import Lexicon, Source, averaged, from_rows, merge

if TYPE_CHECKING:
    import pandas as pd

OneLexicon: TypeAlias = "str | os.PathLike[str] | Lexicon | pd.DataFrame"
LexiconInput: TypeAlias = "OneLexicon | Sequence[OneLexicon]"


def load_lexicon(
    lexicon: LexiconInput | None = None,
    *,
    scale: ScaleInput | None = None,
    language: str | None = None,
) -> Lexicon:
    """Load and merge lexicons. The default is `open-v1`, which is model-labelled.

    Most of its values are predictions. `open-v1-rated` is its rated part alone.
    `scale` gives the ends of the scale of a user's own tables, and `language` picks a column of
    the translated NRC VAD file.
    """
    given: Any = (
        lexicon if isinstance(lexicon, list | tuple) else [] if lexicon is None else [lexicon]
    )
    ends = None if scale is None else Scale.parse(scale)
    return merge([part for one in given or [DEFAULT] for part in _load(one, ends, language)])


def _load(given: OneLexicon, scale: Scale | None, language: str | None) -> list[Lexicon]:
    if isinstance(given, Lexicon):
        return [given]
    if not isinstance(given, str | os.PathLike):
        from scm_spacy.io.tables.frames import open_frame

        frame = given if given.index.dtype.kind in "iu" else given.reset_index()
        return [from_table(read_whole(open_frame(frame)), scale)]
    path = user_path(given)
    # A folder that happens to share an installed lexicon's name does not hide it.
    if isinstance(given, str) and given in known_names() and not path.is_file():
        return [load_named(given)]
    if not str(given) or not path.exists():
        raise ScmError(
            f"The lexicon {given} is neither a file nor one of the installed names "
            f"({listing(known_names())}). {citations.WHERE_TO_GET}"
        )
    return read_path(path, scale, language)


_BUNDLED = (DEFAULT, DEFAULT_RATED)
_NAME = re.compile(r"\w[\w.+-]{0,99}")


def _folder() -> Path:
    home = os.environ.get("SCM_SPACY_HOME") or platformdirs.user_data_dir("scm_spacy")
    return Path(home) / "lexicons"


def known_names() -> list[str]:
    return [*_BUNDLED, *sorted(path.stem for path in _folder().glob("*.json"))]


def load_named(name: str) -> Lexicon:
    if name in _BUNDLED:
        return _bundled(name)
    path = _folder() / f"{name}.json"
    try:
        return Lexicon.from_data(msgspec.json.decode(path.read_bytes()))
    except ScmError as error:
        raise ScmError(f"{path}: {error}") from None
    except (msgspec.DecodeError, KeyError, TypeError, ValueError, RecursionError):
        raise ScmError(f"{path} is damaged. Install the lexicon again, with --force.") from None


def save_named(lexicon: Lexicon, *, force: bool) -> Path:
    if lexicon.name in _BUNDLED or not _NAME.fullmatch(lexicon.name):
        raise ScmError(
            f"A lexicon cannot be named {lexicon.name!r}. "
            "Give another --name, of letters, digits and hyphens."
        )
    path = _folder() / f"{lexicon.name}.json"
    if path.exists() and not force and load_named(lexicon.name).hash != lexicon.hash:
        raise ScmError(
            f"Another lexicon is installed as {lexicon.name!r}. "
            "Give a new --name, or --force to replace it."
        )
    with write_atomically(path) as draft:
        draft.write_bytes(msgspec.json.encode(lexicon.to_data()))
    return path


# Fewer values than this say little about their scale.
_FEWEST_TO_DOUBT = 20


def read_path(path: Path, scale: Scale | None, language: str | None) -> list[Lexicon]:
    """A lexicon for each file that is used, to be merged."""
    names, read = [], {}
    for member in open_data_files(path):
        names.append(member.name)
        if member.name == str(path):  # A lone file is read at once, since it may be a pipe.
            read[member.name] = _read_member(member, scale, language)
    chosen = choose_files(str(path), names, translated=language is not None)
    for member in () if read else open_data_files(path):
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


# For each lexicon, its forms from best to worst. A form is made of files that match its patterns.
_WCST = [[r"nrc-wcst-lexicon"], [r"unigrams-nrc-wcst", r"mwe-nrc-wcst"]]
_WARMTH = [[r"nrc-combinedwarmth", r"nrc-moraltrustworthy", r"nrc-socialwarmth"]]
_VAD = [
    [r"nrc-vad-lexicon-v\d"],
    [r"unigrams-nrc-vad", r"mwe-nrc-vad"],
    [r"nrc-vad-lexicon\."],
    [r"nrc-vad-lexicon-forvarious"],
    [rf"{dimension}-nrc-vad" for dimension in ("valence", "arousal", "dominance")],
]
_NICOLAS = [[r"full.?dictionar"], [r"seed.?dictionar"]]
#: What `scm ratings aggregate` writes beside its other tables.
_AGGREGATED = r"lexicon\.csv$"


def choose_files(given: str, names: Sequence[str], *, translated: bool) -> list[str]:
    if len(names) == 1:
        return list(names)
    # The WCST file holds all four dimensions, so nothing needs to join it.
    chosen = _best(names, _WCST) or _best(names, _WARMTH) + _best(names, _VAD)
    chosen = chosen or _best(names, _NICOLAS) or _best(names, [[_AGGREGATED]])
    if translated:
        chosen = _best(names, [[r"nrc-vad-lexicon-forvarious"]])
    if not chosen:
        found = listing(PurePath(name).name for name in names) or "no data files"
        raise ScmError(f"{given} holds {found}. Give the path of each lexicon file to use.")
    return chosen


def _best(names: Sequence[str], forms: list[list[str]]) -> list[str]:
    nearest_first = sorted(names, key=lambda name: (len(PurePath(name).parts), len(name), name))
    for patterns in forms:
        matching = (
            [name for name in nearest_first if re.match(pattern, PurePath(name).name.lower())]
            for pattern in patterns
        )
        if chosen := [found[0] for found in matching if found]:
            return chosen
    return []
