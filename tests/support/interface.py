"""List the public interface as it is: a set of items under each heading.

`python tests/support/interface.py` prints it as `tests/project/interface.txt` holds it. There `0:`
gives a parameter's position, `...` marks what can be repeated, `!` a required option, and `?` an
optional argument.
"""

import inspect
import json
import os
import tempfile
import warnings
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import spacy
import typer
from sample_results import sample_results

import scm_spacy
from scm_spacy.cli.main import app

#: Other members of these classes serve the package itself.
MEMBERS = {
    "scm_spacy.measures.base.Measure": "dimensions reads_posts reads_targets slow columns limits "
    "references measure settings methods caution variants",
    "scm_spacy.measures.base.Passages": "texts targets mentions column",
    "scm_spacy.lexicon.model.Lexicon": "name terms dimensions values hash is_predicted rated "
    "to_frame classes",
    "scm_spacy.polar.projection.projector.Projector": "axes project project_vectors",
    "scm_spacy.components.detector.Detector": "labels thresholds truncated decide cuts reads",
}


def parameters(function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        default = "" if one.default is one.empty else f"={one.default!r}"
        named = {one.KEYWORD_ONLY: "", one.VAR_KEYWORD: "**"}
        yield f"{named.get(one.kind, f'{place}:')}{one.name}{default}"


def python_names():
    yield "names", scm_spacy.__all__
    for name in scm_spacy.__all__:
        if inspect.isfunction(function := getattr(scm_spacy, name)):
            yield f"function {name}", parameters(function)
    for path, members in MEMBERS.items():
        module, name = path.rsplit(".", 1)
        kind = getattr(__import__(module, fromlist=[name]), name)
        present = {*dir(kind), *inspect.get_annotations(kind)}
        yield f"class {name}", [member for member in members.split() if member in present]


def commands(command=None, name="scm"):
    """Each command, by its whole name."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


def options(command):
    for one in command.params:
        if one.param_type_name == "argument":
            yield f"{one.name.upper()}{'...' * (one.nargs < 0)}{'?' * (not one.required)}"
        else:
            default = "" if one.default in (None, False) or one.required else f"={one.default}"
            mark = "..." * one.multiple + "!" * one.required
            yield from (f"{flag}{mark}{default}" for flag in one.opts)
            yield from one.secondary_opts


def spacy_names():
    nlp = spacy.blank("en")
    for point in sorted(distribution("scm_spacy").entry_points, key=str):
        if point.group == "spacy_factories":
            config = nlp.get_factory_meta(point.name).default_config
            yield f"factory {point.name}", [f"{key}={value!r}" for key, value in config.items()]
        elif point.group.startswith("spacy_"):
            yield f"registered {point.name}", parameters(point.load())
    doc = nlp("kind")
    for text in (doc, doc[:], doc[0]):
        yield f"extensions {type(text).__name__}", [x for x in dir(text._) if x.startswith("scm_")]
    yield (
        "configs",
        sorted(path.stem for path in Path(__file__).parents[2].glob("scm_spacy/configs/*.cfg")),
    )


def contents(name, result):
    """The columns, keys, attributes and files of a result."""
    if isinstance(result, pd.DataFrame):
        yield f"columns {name}", map(str, result.columns)
        if "record" in result.attrs:
            yield from contents(f"{name} record", result.attrs["record"])
    elif isinstance(result, dict):
        yield f"keys {name}", result
        for part in ("settings", "counts"):
            if isinstance(result.get(part), dict):
                yield f"keys {name} {part}", result[part]
    elif isinstance(result, Path):
        files = sorted(path for path in result.iterdir() if path.is_file())
        yield f"files {name}", [path.name for path in files]
        for path in files:
            if path.suffix == ".csv":
                yield from contents(f"{name}/{path.name}", pd.read_csv(path))
            elif path.name == "run.json":
                yield from contents(f"{name}/run.json", json.loads(path.read_text("utf-8")))
    else:
        yield f"attributes {name}", [x for x in dir(result) if not x.startswith("_")]


def current(folder):
    found = [*python_names(), *spacy_names()]
    found += [(f"command {name}", options(command)) for name, command in commands()]
    with warnings.catch_warnings(action="ignore", category=scm_spacy.ScmWarning):
        found += [x for name, result in sample_results(folder) for x in contents(name, result)]
    return {heading: list(items) for heading, items in found}


def listed(path):
    lines = (line.partition(": ") for line in path.read_text("utf-8").splitlines())
    return {heading: [] if items == "-" else items.split(" | ") for heading, _, items in lines}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SCM_SPACY_HOME"] = scratch
        for heading, items in current(Path(scratch)).items():
            print(f"{heading}: {' | '.join(items) or '-'}")
