"""Train a pipeline in this process, as `spacy train` does."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from threading import Lock
from typing import Any, cast

import spacy
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Config

from scm_spacy.detector.model.inputs import noting_cuts
from scm_spacy.detector.pipelines import detectors_of, shipped_configs
from scm_spacy.embeddings.encoder import quietly
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput, user_path, without_folders

MOST_LEVELS = 50
#: Sections in which spaCy would take a misspelt key for a new variable, and say nothing.
_UNCHECKED = ("vars", "paths", "system")
#: The random generators are global, so two trainings at once would not follow their seeds.
_ONE_AT_A_TIME = Lock()


def load_config(given: PathInput, folder: Path = Path()) -> Config:
    """From a file, by its path from `folder`, or by a name that `scm configs` lists."""
    path, shipped = folder / user_path(given), shipped_configs()
    if not path.is_file() and str(given) not in shipped:
        raise ScmError(f"The config {given} is not a file, nor one of {listing(sorted(shipped))}.")
    try:
        config = spacy.util.load_config(path if path.is_file() else shipped[str(given)])
    except ValueError as error:
        raise ScmError(f"The config {given} cannot be read: {error}") from error
    except RecursionError:
        raise too_deep(f"The config {given}") from None
    check_nesting(config, f"The config {given}")
    if absent := [name for name in ("nlp", "components", "corpora") if name not in config]:
        raise ScmError(f"The config {given} has no {listing(absent)}. Copy one from `scm configs`.")
    return config


def with_settings(config: Config, settings: Mapping[str, Any]) -> Config:
    """`settings` have dotted names, as after `spacy train CONFIG`."""
    check_nesting(settings, "A setting")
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


def check_nesting(settings: Mapping[str, Any], name: str) -> None:
    """Tables, lists and the parts of dotted names all count. spaCy follows them by recursion."""
    waiting: list[tuple[Any, int]] = [(settings, 0)]
    while waiting:
        value, depth = waiting.pop()
        if depth > MOST_LEVELS:
            raise too_deep(name)
        if isinstance(value, Mapping):
            waiting += [(one, depth + 1 + str(key).count(".")) for key, one in value.items()]
        elif isinstance(value, list | tuple):
            waiting += [(one, depth + 1) for one in value]


def too_deep(name: str) -> ScmError:
    return ScmError(f"{name} is nested over {MOST_LEVELS} levels deep. No config has such a key.")


def places_of_paths(config: Config) -> Iterator[tuple[dict[str, Any], str]]:
    """The settings that may name a file or folder, each as its section and key."""
    for component in config["components"].values():
        for section, key in ((component, "source"), (component.get("model", {}), "name")):
            if isinstance(section, dict) and isinstance(section.get(key), str):
                yield section, key
    sections = [config.get(name, {}) for name in ("vars", "paths", "initialize")]
    for section in sections:  # It grows, until it holds every subsection.
        for key, value in section.items():
            if isinstance(value, dict) and key != "hypernyms":
                sections.append(value)
            elif isinstance(value, str) and value:
                yield section, key


def named_paths(config: Config) -> list[str]:
    return [section[key] for section, key in places_of_paths(config)]


def check_config(config: Config) -> None:
    """Find what faults can be found without training."""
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


def train_pipeline(
    config: Config, train_path: Path, dev_path: Path, folder: Path, log: Path, gpu_id: int
) -> Language:
    """Train into `folder`, and load the model that was best on dev. Call it within `on_gpu`."""
    config = with_settings(config, {"paths.train": str(train_path), "paths.dev": str(dev_path)})
    folder.mkdir(parents=True, exist_ok=True)
    with _ONE_AT_A_TIME, log.open("w", encoding="utf-8", buffering=1) as file:
        try:
            # scm_detector loads its encoder quietly, but a stock transformer does not.
            components = config["components"].items()
            stock = [name for name, own in components if own.get("factory") == "transformer"]
            with quietly("The transformer") if stock else nullcontext():
                nlp = init_nlp(config, use_gpu=gpu_id)
            for pipe in (pipe for name, pipe in nlp.components if name in stock):
                about = cast(Any, pipe).model.transformer.config
                about.name_or_path = without_folders(about.name_or_path)
            # Each evaluation warns with the numbers cut.
            with noting_cuts(detectors_of(nlp)):
                train(nlp, folder, use_gpu=gpu_id, stdout=file, stderr=file)
        except ScmError:
            raise
        except (ValueError, SystemExit) as error:
            raise ScmError(f"spaCy could not train the config: {error}") from error
        del nlp  # Or two encoders, and an optimizer, would be in memory at once.
        nlp = spacy.load(folder / "model-best")
    # A model that is kept may be shared, and needs none of the files that it was trained from.
    for section, key in places_of_paths(nlp.config):
        section[key] = without_folders(section[key])
    if any(detector.cfg["updates"] == 1 for detector in detectors_of(nlp)):
        warn("The model was best on dev after its first step, so it has learnt nothing.")
    return nlp
