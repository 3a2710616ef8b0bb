"""The record of a run: `run.json` on disk, and `record` on a result."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import msgspec

from scm_spacy.errors import logged_warnings, too_new
from scm_spacy.keywords import Function
from scm_spacy.versions import versions

RECORD = "run.json"
FORMAT_VERSION = 1

_ROOT = re.compile(r"(?<![\w.~/\\…-])(?:[A-Za-z]:)?[/\\]+")
_FOLDER = re.compile(r"[^/\\]+[/\\]+(?=[^/\\])")


def new_record(command: str, warnings: Iterable[str], **content: Any) -> dict[str, Any]:
    """It holds only what JSON does, so that it equals its own file.

    Users share it, so absolute paths lose their folders, which may name a person or a project.
    """
    record = {
        "version": FORMAT_VERSION,
        "command": command,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
        **content,
        "warnings": list(warnings),
    }
    return dict(without_folders(msgspec.json.decode(msgspec.json.encode(record, enc_hook=_plain))))


def without_folders(value: Any) -> Any:
    """Plain data in which each absolute path, alone or within a message, is its last name."""
    if isinstance(value, dict):
        return {without_folders(key): without_folders(one) for key, one in value.items()}
    if isinstance(value, list):
        return [without_folders(one) for one in value]
    if not isinstance(value, str):
        return value
    position = 0
    while root := _ROOT.search(value, position):
        # Names may hold spaces, so only the disk can tell how far a path runs in a message.
        start, end = root.span()
        while (folder := _FOLDER.match(value, end)) and os.path.isdir(value[start : folder.end()]):  # noqa: PTH112 (Path raises on a long name)
            end = folder.end()
        if end > root.end():
            value, end = value[:start] + value[end:], start + 1
        position = end
    return value


def _plain(value: Any) -> Any:
    """For NumPy's numbers, and for paths."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def recorded(command: str) -> Callable[[Function], Function]:
    """Give a function's DataFrame a record, of its warnings and what it put in `attrs`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def with_record(*arguments: Any, **options: Any) -> Any:
            with logged_warnings() as warnings:
                table = function(*arguments, **options)
            table.attrs = {"record": new_record(command, warnings, **table.attrs)}
            return table

        return cast(Function, with_record)

    return decorate


def read_record(folder: Path) -> dict[str, Any]:
    """Empty if the folder has none."""
    try:
        record = msgspec.json.decode((folder / RECORD).read_bytes())
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return {}
    match record:
        case {"version": int(version), "versions": {"scm_spacy": _}} if version > FORMAT_VERSION:
            raise too_new(folder / RECORD)
    return record if isinstance(record, dict) else {}


def write_record(record: Mapping[str, Any], path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
