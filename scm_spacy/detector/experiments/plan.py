"""The variants of an experiment, from a TOML file."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from thinc.api import Config

from scm_spacy.detector.experiments.training import (
    MOST_LEVELS,
    check_config,
    check_nesting,
    load_config,
    named_paths,
    places_of_paths,
    too_deep,
    with_settings,
)
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput, open_data_files, user_path
from scm_spacy.io.text import as_text

PlanInput: TypeAlias = PathInput | Mapping[str, Any]
_OWN = ("config", "data")
#: Settings that the experiment makes for each run.
_FIXED = {
    "paths.train": "data",
    "paths.dev": "data",
    "system.seed": "--runs",
    "training.seed": "--runs",
}
_MOST_BYTES = 1 << 20
#: tomllib's time and memory grow with the square of a key's dotted parts.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){{{MOST_LEVELS}}}"""
)


@dataclass(frozen=True)
class Variant:
    name: str
    #: A folder that `scm data` wrote.
    data: Path
    config: Config
    #: As the plan gives them, for the record.
    given: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    #: The first is the baseline.
    variants: list[Variant]
    head: str | None
    #: All that may name a file to read: the plan, its configs, its data, and their settings.
    inputs: list[object]


def read_plan(given: PlanInput) -> Plan:
    """Paths start from the plan's folder. What stands outside `[variants]` holds for them all."""
    name, folder = "The plan", Path()
    if isinstance(given, Mapping):
        content = dict(given)
    else:
        name, folder, content = str(given), user_path(given).parent, _read_toml(given)
    check_nesting(content, name)
    head, variants = content.pop("head", None), content.pop("variants", None)
    if not (isinstance(variants, Mapping) and variants) or not all(
        isinstance(own, Mapping) for own in variants.values()
    ):
        raise ScmError(f"{name} needs a table for each variant, such as [variants.baseline].")
    shared, found = dict(_dotted(content)), []
    for key, own in variants.items():
        try:
            found.append(_variant(key, shared | dict(_dotted(own)), folder.absolute()))
        except ScmError as error:
            raise ScmError(f"{name}, variant {key!r}: {error}") from None
    named = [[folder / user_path(x.given["config"]), x.data, named_paths(x.config)] for x in found]
    return Plan(found, head, [given, named])


def _read_toml(path: PathInput) -> dict[str, Any]:
    data = b""
    for block in (block for member in open_data_files(path) for block in as_text(member)):
        data += block
        if len(data) > _MOST_BYTES:
            raise ScmError(f"{path} is over 1 MiB, too large for a plan. Put long lists in files.")
    if _LONG_KEY.search(data.decode(errors="replace")):
        raise too_deep(str(path))
    try:
        return tomllib.loads(data.decode())
    except RecursionError:
        raise too_deep(str(path)) from None
    except ValueError as error:
        raise ScmError(f"{path} is not a plan in TOML and UTF-8: {error}") from None


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        # The keys of these tables are labels, which may hold a full stop.
        whole = key.rpartition(".")[2] in ("keywords", "class_weights", "head_weights", "terms")
        if isinstance(value, Mapping) and not whole:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _variant(name: str, given: dict[str, Any], folder: Path) -> Variant:
    if absent := [key for key in _OWN if not isinstance(given.get(key), str | Path)]:
        raise ScmError(f"give {listing(absent)}, there or at the top.")
    for key in given.keys() & _FIXED.keys():
        raise ScmError(f"{key} is set for each run. Give {_FIXED[key]}.")
    settings = {key: value for key, value in given.items() if key not in _OWN}
    config = with_settings(load_config(given["config"], folder), settings)
    for section, key in places_of_paths(config):
        # Failing the plan's folder, spaCy would find it in the working directory.
        paths = (start / user_path(section[key]) for start in (folder, Path.cwd()))
        section[key] = str(next(filter(Path.exists, paths), section[key]))
    check_config(config)
    return Variant(name, folder / user_path(given["data"]), config, given)
