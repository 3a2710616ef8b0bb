"""Lexicons kept under a name: the bundled one, and those in the user's data folder."""

import os
import re
from functools import cache
from pathlib import Path

import msgspec
import platformdirs

from scm_spacy.errors import ScmError
from scm_spacy.io.atomic import replacing
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.lexicon.open_v1 import DEFAULT, DEFAULT_RATED, add_predictions, read_ratings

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
    with replacing(path) as draft:
        draft.write_bytes(msgspec.json.encode(lexicon.to_data()))
    return path


def bundled_file(name: str) -> Path:
    """A file of `lexicons/`: inside the package once installed, and beside it in a source tree."""
    package = Path(__file__).parents[1]
    installed = package / "lexicons"
    return (installed if installed.is_dir() else package.parent / "lexicons") / name


@cache
def _bundled(name: str) -> Lexicon:
    if name == DEFAULT_RATED:
        return read_ratings(bundled_file(f"{DEFAULT}.tsv"))
    return add_predictions(_bundled(DEFAULT_RATED), bundled_file(f"{DEFAULT}-predicted.tsv"))
