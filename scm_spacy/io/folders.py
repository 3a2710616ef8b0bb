"""The output folder of a command, and the record by which it is known again."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput

RECORD = "run.json"
_FILE_ENDINGS = (".spacy", ".jsonl", ".csv", ".html")


def check_folder(
    output: PathInput, command: str, names: Iterable[str], inputs: Iterable[PathInput]
) -> Path:
    """Of the files to be written, only those of an earlier run of `command` may be replaced."""
    folder = Path(output).expanduser()
    if folder.is_file() or (folder.suffix in _FILE_ENDINGS and not folder.is_dir()):
        raise ScmError(f"The output {output} names a file. Give a folder: several are written.")
    ours = read_record(folder).get("command") == command
    read = {Path(name).expanduser().resolve() for name in inputs}
    paths = [folder / name for name in (*names, RECORD)]
    if taken := [p for p in paths if p.resolve() in read or (p.exists() and not ours)]:
        raise ScmError(f"Writing to {output} would replace {listing(taken)}. Give another folder.")
    return folder


def read_record(folder: Path) -> dict[str, Any]:
    """Empty if the folder has none."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def write_record(record: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False, default=str), "utf-8")
