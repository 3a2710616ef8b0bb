"""Find the lexicons that a user names, hand each to its reader, and install copies.

A lexicon is given as a name, a path, a DataFrame or a `Lexicon`. A name is that of a bundled
lexicon, or of a copy in the user's data folder. A path leads to a file, or to a folder or zip as
it was downloaded, which may hold one lexicon in many forms.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import open_data_files, path_from_input, user_path
from scm_spacy.io.outputs import write_atomically
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.reading import WholeTable, open_table, read_whole
from scm_spacy.lexicon.bundled import BUNDLED, DEFAULT
from scm_spacy.lexicon.dimensions import Scale, ScaleInput
from scm_spacy.lexicon.formats.liwc import is_dic, read_dic, read_marks
from scm_spacy.lexicon.formats.nicolas import read_nicolas
from scm_spacy.lexicon.formats.tables import TERM_NAMES, TRANSLATED, read_ratings
from scm_spacy.lexicon.languages import (
    data_home,
    find_language,
    language_code,
    languages,
    required_language,
)
from scm_spacy.lexicon.model import ENGLISH, Lexicon, merge

if TYPE_CHECKING:
    import pandas as pd

OneLexicon: TypeAlias = "str | os.PathLike[str] | Lexicon | pd.DataFrame"
LexiconInput: TypeAlias = "OneLexicon | Sequence[OneLexicon]"

_WHERE_TO_GET = (
    "Download Words of Warmth from https://saifmohammad.com/WebPages/warmth.html, or the NRC VAD "
    "Lexicon from https://saifmohammad.com/WebPages/nrc-vad.html, then run "
    "`scm lexicon install PATH` on the zip, folder or file."
)
# The forms in which each lexicon is published, from best to worst. A form is made of the files
# whose names start with its patterns.
_WCST = [[r"nrc-wcst-lexicon"], [r"unigrams-nrc-wcst", r"mwe-nrc-wcst"]]
_WARMTH = [[r"nrc-combinedwarmth", r"nrc-moraltrustworthy", r"nrc-socialwarmth"]]
_TRANSLATED_VAD = [r"nrc-vad-lexicon-forvarious"]
_VAD = [
    [r"nrc-vad-lexicon-v\d"],
    [r"unigrams-nrc-vad", r"mwe-nrc-vad"],
    [r"nrc-vad-lexicon\."],
    _TRANSLATED_VAD,
    [r"valence-nrc-vad", r"arousal-nrc-vad", r"dominance-nrc-vad"],
]
_NICOLAS = [[r"full.?dictionar"], [r"seed.?dictionar"]]
# `scm ratings aggregate` writes this file beside its other tables.
_AGGREGATED = [[r"lexicon\.csv$"]]


def load_lexicon(
    lexicon: LexiconInput | None = None,
    *,
    scale: ScaleInput | None = None,
    language: str | None = None,
) -> Lexicon:
    """Load and merge one or several lexicons. `api/lexicons.py` describes the arguments."""
    given: Any = [] if lexicon is None else lexicon
    if not isinstance(given, list | tuple):
        given = [given]
    ends = None if scale is None else Scale.parse(scale)
    known = find_language(language and language.lower())
    column = known.name if known else language
    merged = merge([part for one in given or [DEFAULT] for part in _load(one, ends, column)])
    return _declared(merged, language) if language else merged


def load_for_language(
    lexicon: LexiconInput | None, code: str | None, *, scale: ScaleInput | None = None
) -> Lexicon:
    """Load a lexicon for texts in the language `code`, as far as that is known.

    The default is that language's own. A lexicon that names no language takes this one, unless
    more of its terms are English.
    """
    language = find_language(code)
    if language is None:
        return load_lexicon(lexicon, scale=scale)
    is_default = lexicon is None or (isinstance(lexicon, list | tuple) and not lexicon)
    loaded = language.lexicon if is_default else load_lexicon(lexicon, scale=scale)
    if loaded.language:
        return loaded
    terms = set(loaded.terms)
    is_english = len(terms & {*BUNDLED[DEFAULT]().terms}) > len(terms & language.marks.keys())
    return loaded if is_english else replace(loaded, language=code)


def _declared(lexicon: Lexicon, language: str) -> Lexicon:
    """Give a lexicon the language that its user names."""
    code, layouts = language_code(language), {source.layout for source in lexicon.sources}
    if TRANSLATED in layouts and code != ENGLISH and not find_language(code):
        return lexicon
    required_language(language)
    is_english = TRANSLATED not in layouts and any(x.startswith("nrc") for x in layouts)
    own = lexicon.language or (ENGLISH if is_english else code)
    if own != code:
        raise ScmError(f"--language is {language!r}, but {lexicon.name} is in the language {own}.")
    return replace(lexicon, language=code)


def known_names() -> list[str]:
    """The names of the bundled lexicons, and then of the installed ones."""
    installed = sorted(path.stem for path in _data_folder().glob("*.json"))
    return list(dict.fromkeys([*_bundled(), *installed]))


def _bundled() -> dict[str, Callable[[], Lexicon]]:
    """The function that loads each lexicon that needs no installing."""
    own = {one.lexicon_name: partial(getattr, one, "lexicon") for one in languages().values()}
    return {**BUNDLED, **own}


def install(lexicon: Lexicon, name: str | None, *, force: bool) -> Lexicon:
    """Save a copy in the user's data folder, and return it. By default it keeps its own name."""
    name = name or re.sub(r"[^\w.+-]+", "-", lexicon.name).strip("-")
    if name in _bundled() or not re.fullmatch(r"\w[\w.+-]{0,99}", name):
        raise ScmError(
            f"A lexicon cannot be named {name!r}. "
            "Give another --name, of letters, digits and hyphens."
        )
    path, named = _data_folder() / f"{name}.json", replace(lexicon, name=name)
    old = _load_installed(name) if path.exists() and not force else named
    if old.hash != named.hash or (old.language or ENGLISH) != (named.language or ENGLISH):
        raise ScmError(
            f"Another lexicon is installed as {name!r}. "
            "Give a new --name, or --force to replace it."
        )
    with write_atomically(path) as draft:
        draft.write_bytes(msgspec.json.encode(named.to_data()))
    return named


def _load(given: OneLexicon, scale: Scale | None, language: str | None) -> list[Lexicon]:
    """The lexicons that one argument stands for. A folder or zip may give several."""
    if isinstance(given, Lexicon):
        return [given]
    if not isinstance(given, str | os.PathLike):
        from scm_spacy.io.tables.frames import open_frame

        # An index that is not of row numbers holds the terms, as that of `to_frame` does.
        frame = given if given.index.dtype.kind in "iu" else given.reset_index()
        return [_read_table(read_whole(open_frame(frame)), scale, None)]
    path = user_path(given)
    # A folder that happens to share an installed lexicon's name does not hide it.
    if isinstance(given, str) and given in known_names() and not path.is_file():
        # Nor does a language hide a lexicon that was installed under its name before it came.
        is_installed = given not in BUNDLED and (_data_folder() / f"{given}.json").is_file()
        return [_load_installed(given) if is_installed else _bundled()[given]()]
    if not str(given) or not path.exists():
        raise ScmError(
            f"The lexicon {given} is neither a file nor one of the installed names "
            f"({listing(known_names())}). {_WHERE_TO_GET}"
        )
    return _read_path(path, scale, language)


def _data_folder() -> Path:
    return data_home() / "lexicons"


def _load_installed(name: str) -> Lexicon:
    path = _data_folder() / f"{name}.json"
    try:
        return Lexicon.from_data(msgspec.json.decode(path.read_bytes()))
    except ScmError as error:
        raise ScmError(f"{path}: {error}") from None
    except (msgspec.DecodeError, KeyError, TypeError, ValueError, RecursionError):
        raise ScmError(f"{path} is damaged. Install the lexicon again, with --force.") from None


def _read_path(path: Path, scale: Scale | None, language: str | None) -> list[Lexicon]:
    names, lexicons = [], {}
    for stream in open_data_files(path):
        names.append(stream.name)
        if stream.name == str(path):  # A lone file is read at once, since it may be a pipe.
            lexicons[stream.name] = _read_file(stream, scale, language)
    chosen = _choose_files(path, names, translated=language is not None)
    if not lexicons:
        for stream in open_data_files(path):
            if stream.name in chosen:
                lexicons[stream.name] = _read_file(stream, scale, language)
    return [_without_folders_above(path, name, lexicons[name]) for name in chosen]


def _read_file(stream: Stream, scale: Scale | None, language: str | None) -> Lexicon:
    if is_dic(stream):
        return read_dic(stream)
    return _read_table(read_whole(open_table(stream, TERM_NAMES)), scale, language)


def _read_table(table: WholeTable, scale: Scale | None, language: str | None) -> Lexicon:
    return read_nicolas(table) or read_marks(table) or read_ratings(table, scale, language)


def _choose_files(path: Path, names: list[str], *, translated: bool) -> list[str]:
    """The files of a folder or zip that hold the fullest form of its lexicon."""
    if len(names) == 1:
        return names
    if translated:
        chosen = _best_form(names, [_TRANSLATED_VAD]) or _best_form(names, _AGGREGATED)
    else:
        # The WCST file holds all four dimensions, so nothing needs to join it.
        chosen = _best_form(names, _WCST) or _best_form(names, _WARMTH) + _best_form(names, _VAD)
        chosen = chosen or _best_form(names, _NICOLAS) or _best_form(names, _AGGREGATED)
    if not chosen:
        found = listing(PurePath(name).name for name in names) or "no data files"
        raise ScmError(f"{path} holds {found}. Give the path of each lexicon file to use.")
    return chosen


def _best_form(names: list[str], forms: list[list[str]]) -> list[str]:
    """The files of the first form that has any. Of several copies, the least nested is taken."""
    names = sorted(names, key=lambda name: (len(PurePath(name).parts), len(name), name))
    for patterns in forms:
        chosen = []
        for pattern in patterns:
            copies = [name for name in names if re.match(pattern, PurePath(name).name.lower())]
            chosen += copies[:1]
        if chosen:
            return chosen
    return []


def _without_folders_above(path: Path, file: str, lexicon: Lexicon) -> Lexicon:
    """Name the lexicon's file from the last part of `path` down."""
    if not file.startswith(str(path)):
        return lexicon
    file = path_from_input(file, {path})
    return replace(lexicon, sources=tuple(replace(one, file=file) for one in lexicon.sources))
