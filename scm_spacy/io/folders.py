"""Check that a command's output replaces nothing that it reads, and nothing else of the user's."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import STDIN, FileChooser, PathInput, user_path
from scm_spacy.io.record import RECORD, read_record

_FILE_ENDINGS = (
    *(".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx"),
    *(".spacy", ".html", ".png", ".svg", ".pdf"),
)


def refuse_to_replace(outputs: Iterable[PathInput], *inputs: object) -> None:
    """Stop if one of the `outputs` is a file that the `inputs` name, or hold, or match.

    The inputs are options as the user gave them: files, folders, patterns, or lists of these.
    Anything else, such as None, a DataFrame or the name of a bundled list, is passed over.
    """
    _refuse(outputs, inputs, ())


def check_folder(
    output: PathInput, command: str, names: Iterable[str], inputs: Iterable[object]
) -> Path:
    """Of the files to be written, only those of an earlier run of `command` may be replaced.

    Where that run's record lists its `outputs`, no other file counts as its own. `inputs` are as
    for `refuse_to_replace`.
    """
    folder, names = user_path(output), list(names)
    if folder.is_file() or (folder.suffix.lower() in _FILE_ENDINGS and not folder.is_dir()):
        raise ScmError(f"The output {output} names a file. Give a folder: several are written.")
    earlier = read_record(folder)
    ours = [RECORD, *earlier.get("outputs", names)] if earlier.get("command") == command else []
    paths = [folder / name for name in (*names, RECORD)]
    if taken := [path for path in paths if path.exists() and path.name not in ours]:
        raise ScmError(f"Writing to {output} would replace {listing(taken)}. Give another folder.")
    _refuse(paths, list(inputs), paths)
    return folder


def _refuse(outputs: Iterable[PathInput], inputs: object, own: Collection[Path]) -> None:
    """An earlier run's `own` files are inputs only where they are named, not where they are met."""
    existing = {_identity(path): path for path in map(user_path, outputs) if path.is_file()}
    if not existing:
        return
    chooser = FileChooser(tuple(path.resolve() for path in own))
    for given in _paths(inputs):
        files = []
        with suppress(
            ScmError, OSError, ValueError
        ):  # No path, or one that its reader will refuse.
            files = chooser.find([given])
        for file in files:
            output = existing.get(_identity(file))
            if output is not None:
                among = "" if user_path(given) == file else f", as part of {given},"
                raise ScmError(
                    f"{output} is both an input{among} and the output, which would replace it. "
                    "Give another -o."
                )


def _paths(given: object) -> Iterator[PathInput]:
    if isinstance(given, str | os.PathLike):
        if os.fspath(given):
            yield given
    elif isinstance(given, list | tuple | set):
        for one in given:
            yield from _paths(one)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same under every name: links, another case, or standard input redirected from it."""
    try:
        status = os.fstat(0) if path == STDIN else path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
