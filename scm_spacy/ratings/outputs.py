"""Keep the outputs from replacing an input, and from showing users' folders and texts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from scm_spacy.io.files import PathInput
from scm_spacy.io.folders import check_folder, refuse_to_replace
from scm_spacy.io.record import RECORD

_MOST_WORDS, _MOST_CHARACTERS = 2, 30


def check_outputs(output: PathInput, command: str, names: Sequence[str], *inputs: object) -> Path:
    """The output folder of a command that reads every file of its input folders, its own too."""
    folder = check_folder(output, command, names, inputs)
    refuse_to_replace([folder / name for name in (*names, RECORD)], *inputs)
    return folder


def short_paths(files: Sequence[str]) -> dict[str, str]:
    """Each absolute path as its file name, with only the folders that tell it from the others."""
    short = {file: file for file in files}
    left = [file for file in short if PurePath(file).anchor]
    depth = 1
    while left:
        short |= {file: str(PurePath(*PurePath(file).parts[-depth:])) for file in left}
        counts = Counter(short.values())
        left = [x for x in left if counts[short[x]] > 1 and depth < len(PurePath(x).parts)]
        depth += 1
    return short


def brief(item: str) -> str:
    """A term or an id as it is, but no text: `run.json` is for sharing."""
    short = len(item) <= _MOST_CHARACTERS and len(item.split()) <= _MOST_WORDS
    return item if short else "(a text)"
