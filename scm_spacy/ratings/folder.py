"""Write the tables of a result into a folder."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy import __version__
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.atomic import replacing
from scm_spacy.io.files import PathInput
from scm_spacy.io.folders import RECORD, read_record, write_record
from scm_spacy.io.frames import write_csv

FORMAT_VERSION = 1
_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx")


def new_record(command: str, **content: Any) -> dict[str, Any]:
    return {"version": FORMAT_VERSION, "command": command, "scm_spacy": __version__, **content}


def save_tables(
    tables: Mapping[str, pd.DataFrame], record: dict[str, Any], folder: PathInput, figure: str = ""
) -> list[Path]:
    """Only the files of an earlier run of the same command are replaced, and all or none.

    `figure` is the name, less its ending, of one that the command goes on to draw there.
    """
    place = Path(folder).expanduser()
    if place.is_file() or (place.suffix.lower() in _FILE_ENDINGS and not place.is_dir()):
        raise ScmError(f"The output {folder} names a file. Give a folder: several are written.")
    paths = [*(place / f"{name}.csv" for name in tables), place / RECORD]
    inputs = [file["file"] for file in record["read"]["files"]] + record.get("gold", [])
    read = {Path(name).expanduser().resolve() for name in inputs}
    ours = read_record(place).get("command") == record["command"]
    figures = [place / f"{figure}.{kind}" for kind in ("png", "svg", "pdf") if figure]
    if taken := [p for p in paths + figures if p.resolve() in read or (p.exists() and not ours)]:
        raise ScmError(f"Writing to {folder} would replace {listing(taken)}. Give another folder.")
    with ExitStack() as stack:
        *drafts, last = [stack.enter_context(replacing(path)) for path in paths]
        for table, draft in zip(tables.values(), drafts, strict=True):
            write_csv(table, draft)
        write_record(record, last)
    return paths
