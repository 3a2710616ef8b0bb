"""Lexicons kept under a name: the bundled one, and those in the user's data folder."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
import platformdirs

from scm_spacy.errors import ScmError
from scm_spacy.io.atomic import replacing
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.entries import merge
from scm_spacy.lexicon.model import Lexicon, Source
from scm_spacy.lexicon.reading import read_path
from scm_spacy.lexicon.scale import SEVEN_POINT

DEFAULT = "open-v1"
_NAME = re.compile(r"\w[\w.+-]{0,99}")


def _folder() -> Path:
    home = os.environ.get("SCM_SPACY_HOME") or platformdirs.user_data_dir("scm_spacy")
    return Path(home) / "lexicons"


def known_names() -> list[str]:
    return [DEFAULT, *sorted(path.stem for path in _folder().glob("*.json"))]


def load_named(name: str) -> Lexicon:
    if name == DEFAULT:
        return _bundled()
    path = _folder() / f"{name}.json"
    try:
        return Lexicon.from_data(msgspec.json.decode(path.read_bytes()))
    except (msgspec.DecodeError, KeyError, TypeError):
        raise ScmError(f"{path} is damaged. Install the lexicon again, with --force.") from None


def save_named(lexicon: Lexicon, *, force: bool) -> Path:
    if lexicon.name == DEFAULT or not _NAME.fullmatch(lexicon.name):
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


@cache
def _bundled() -> Lexicon:
    # The folder is inside the package once installed, and beside it in a source tree.
    package = Path(__file__).parents[1]
    paths = (root / "lexicons" / f"{DEFAULT}.tsv" for root in (package, package.parent))
    lexicon = merge(read_path(next(path for path in paths if path.exists()), SEVEN_POINT, None))
    lexicon.values.flags.writeable = False
    source = Source(
        f"{DEFAULT}.tsv", "bundled, model-labelled", str(SEVEN_POINT), citations.OPEN_V1
    )
    return replace(lexicon, sources=(source,))
