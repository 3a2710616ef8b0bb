"""An experiment's plan: a TOML file of variants, each a spaCy config with some settings changed.

Training takes long, so every fault that can be found without it is found here.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import spacy
from thinc.api import Config

from scm_spacy.detector import shipped_configs
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput, open_data_files, user_path
from scm_spacy.io.text import as_text

_MOST_LEVELS = 50
_REQUIRED = ("config", "data")
#: The settings that each run is given, with what the user gives in their place.
_FIXED = {
    "paths.train": "data",
    "paths.dev": "data",
    "system.seed": "--runs",
    "training.seed": "--runs",
}
_MOST_BYTES = 1 << 20
#: tomllib's time and memory grow with the square of a key's dotted parts.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){{{_MOST_LEVELS}}}"""
)
#: Sections in which spaCy would take a misspelt key for a new variable, and say nothing.
_UNCHECKED = ("vars", "paths", "system")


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
    #: Whatever may name a file that is read: the plan, its configs, data and settings.
    inputs: list[object]


def read_plan(given: PathInput | Mapping[str, Any]) -> Plan:
    """Read a plan. Settings outside `[variants]` hold for all, and paths start from its folder."""
    name, folder = "The plan", Path()
    if isinstance(given, Mapping):
        content = dict(given)
    else:
        name, folder, content = str(given), user_path(given).parent, _read_toml(given)
    _check_nesting(content, name)
    head, variants = content.pop("head", None), content.pop("variants", None)
    tables = list(variants.values()) if isinstance(variants, Mapping) else []
    if not tables or not all(isinstance(table, Mapping) for table in tables):
        raise ScmError(f"{name} needs a table for each variant, such as [variants.baseline].")
    shared, found = dict(_dotted(content)), []
    for key, table in variants.items():
        try:
            found.append(_variant(key, shared | dict(_dotted(table)), folder.absolute()))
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
        raise _too_deep(str(path))
    try:
        return tomllib.loads(data.decode())
    except RecursionError:
        raise _too_deep(str(path)) from None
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
    absent = [key for key in _REQUIRED if not isinstance(given.get(key), str | Path)]
    if absent:
        raise ScmError(f"give {listing(absent)}, there or at the top.")
    for key in given.keys() & _FIXED.keys():
        raise ScmError(f"{key} is set for each run. Give {_FIXED[key]}.")
    settings = {key: value for key, value in given.items() if key not in _REQUIRED}
    config = with_settings(load_config(given["config"], folder), settings)
    for section, key in path_settings(config):
        # A path starts from the plan's folder, or else from where spaCy would look.
        paths = (start / user_path(section[key]) for start in (folder, Path.cwd()))
        section[key] = str(next(filter(Path.exists, paths), section[key]))
    check_config(config)
    return Variant(name, folder / user_path(given["data"]), config, given)


def load_config(given: PathInput, folder: Path = Path()) -> Config:
    """Load a config by its path from `folder`, or by a name that `scm configs` lists."""
    path, shipped = folder / user_path(given), shipped_configs()
    if not path.is_file() and str(given) not in shipped:
        raise ScmError(f"The config {given} is not a file, nor one of {listing(sorted(shipped))}.")
    try:
        config = spacy.util.load_config(path if path.is_file() else shipped[str(given)])
    except ValueError as error:
        raise ScmError(f"The config {given} cannot be read: {error}") from error
    except RecursionError:
        raise _too_deep(f"The config {given}") from None
    _check_nesting(config, f"The config {given}")
    absent = [name for name in ("nlp", "components", "corpora") if name not in config]
    if absent:
        raise ScmError(f"The config {given} has no {listing(absent)}. Copy one from `scm configs`.")
    return config


def with_settings(config: Config, settings: Mapping[str, Any]) -> Config:
    """A copy of the config with `settings`, whose names are dotted as for `spacy train`."""
    _check_nesting(settings, "A setting")
    config = config.copy()
    for name, value in settings.items():
        *sections, key = name.split(".")
        place: Any = config
        if not sections or sections[0] not in config:
            raise ScmError(f"The setting {name} is in no section of the config: {listing(config)}.")
        for section in sections:
            if not isinstance(place.get(section), dict):
                place[section] = {}
            place = place[section]
        if sections[0] in _UNCHECKED and key not in place:
            raise ScmError(f"The config has no setting {name}, only {listing(place)}.")
        place[key] = value
    return config


def check_config(config: Config) -> None:
    """Refuse a config that spaCy would refuse, or whose last steps would not be saved."""
    try:
        filled = spacy.util.load_model_from_config(config, auto_fill=True).config
        training = filled.interpolate()["training"]
    except ScmError:
        raise
    except ValueError as error:
        raise ScmError(f"spaCy refuses the config: {error}") from error
    for split in ("train", "dev"):
        if config["corpora"].get(split, {}).get("path") != f"${{paths.{split}}}":
            raise ScmError(f"The config must read corpora.{split}.path from ${{paths.{split}}}.")
    for key, least in (("max_epochs", -1), ("max_steps", 0), ("eval_frequency", 1)):
        if not isinstance(training[key], int) or training[key] < least:
            raise ScmError(
                f"training.{key} is {training[key]!r}. Give a whole number of {least} or more, "
                "without quotes."
            )
    if training["max_epochs"] > 0:
        raise ScmError(
            "spaCy does not evaluate when max_epochs runs out, so the last steps would be lost. "
            "Set training.max_steps in its place."
        )
    steps, every = training["max_steps"], training["eval_frequency"]
    if steps % every:
        raise ScmError(
            f"A model is saved only when it is evaluated, so the last {steps % every:,} of "
            f"{steps:,} steps would be lost. Set training.eval_frequency to a divisor of max_steps."
        )


def path_settings(config: Config) -> Iterator[tuple[dict[str, Any], str]]:
    """The settings that may name a file or folder, each as its section and key."""
    for component in config["components"].values():
        for section, key in ((component, "source"), (component.get("model", {}), "name")):
            if isinstance(section, dict) and isinstance(section.get(key), str):
                yield section, key
    sections = [config.get(name, {}) for name in ("vars", "paths", "initialize")]
    for section in sections:  # The list grows until it holds every subsection.
        for key, value in section.items():
            if isinstance(value, dict) and key != "hypernyms":
                sections.append(value)
            elif isinstance(value, str) and value:
                yield section, key


def named_paths(config: Config) -> list[str]:
    return [section[key] for section, key in path_settings(config)]


def _check_nesting(settings: Mapping[str, Any], name: str) -> None:
    """spaCy follows tables, lists and dotted names by recursion, so their depth is limited."""
    waiting: list[tuple[Any, int]] = [(settings, 0)]
    while waiting:
        value, depth = waiting.pop()
        if depth > _MOST_LEVELS:
            raise _too_deep(name)
        if isinstance(value, Mapping):
            waiting += [(one, depth + 1 + str(key).count(".")) for key, one in value.items()]
        elif isinstance(value, list | tuple):
            waiting += [(one, depth + 1) for one in value]


def _too_deep(name: str) -> ScmError:
    return ScmError(f"{name} is nested over {_MOST_LEVELS} levels deep. No config has such a key.")
