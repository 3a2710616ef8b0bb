"""Add the generated parts to pages as Sphinx reads them, so that the files stay plain Markdown."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib.metadata import EntryPoint, distribution
from typing import Any

import typer
from spacy.language import Language
from sphinx.application import Sphinx
from sphinx.ext.napoleon import GoogleDocstring

import scm_spacy
from scm_spacy.cli.main import app as scm
from scm_spacy.components.detector import Detector
from scm_spacy.polar.extension import Extension

#: The members that users can rely on, for the classes whose other members serve the package itself.
_PUBLIC_MEMBERS = {
    "Lexicon": "is_predicted, rated, to_frame, classes",
    "Projector": "project, project_vectors",
    "Measure": "measure, settings, methods, caution, variants",
    "Passages": "texts, targets, mentions, column",
    "Detector": "labels, thresholds, truncated, decide, cuts, reads, initialize",
    "Embeddings": "",
}
#: Classes of results that the functions' modules import only for the type checker.
_LAZY_RESULTS = {"Extension": Extension}


def with_contents(page: str) -> str:
    """Make the sidebar from the pages that each section of the index links to."""
    trees = []
    for section in _sections(page):
        caption = section.partition("\n")[0].lstrip("# ") if section.startswith("##") else "Start"
        links = "\n".join(re.findall(r"\]\(([\w/-]+)\.md\)", section))
        trees.append(f"```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{links}\n```")
    return "\n\n".join([page, *trees])


def with_commands(page: str) -> str:
    """Add the help of every command."""
    return "\n\n".join([page, *_command_help("scm", typer.main.get_command(scm))])


def with_functions(page: str) -> str:
    """End each section with the docstrings of the public names that it mentions."""
    introduction, *sections = _sections(page)
    parts, described = [introduction], set()
    for section in sections:
        parts.append(section)
        for name in re.findall(r"`(\w+)`", section):
            if name in scm_spacy.__all__:
                parts += _docstrings(name, described)
    return "\n\n".join(parts)


def with_components(page: str) -> str:
    """Add everything that spaCy finds by an entry point, in the order of the source."""
    entries = [x for x in distribution("scm_spacy").entry_points if x.group.startswith("spacy_")]
    parts = [page]
    for entry in sorted(entries, key=lambda entry: inspect.getsourcelines(entry.load())[1]):
        parts += [f"## {entry.name}", _registered_function(entry)]
        if entry.name == "scm_detector":
            parts.append(_class(Detector, Detector.__module__))
    return "\n\n".join(parts)


def _sections(page: str) -> list[str]:
    return re.split(r"^(?=###? )", page, flags=re.MULTILINE)


def _command_help(name: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, subcommand in command.commands.items():
            yield from _command_help(f"{name} {word}", subcommand)
        return
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    yield f"## {name}"
    yield f"```sh\n{' '.join([name, '[OPTIONS]', *map(_spelling, arguments)])}\n```"
    yield _escaped(inspect.cleandoc(command.help))
    panels: dict[str | None, list[str]] = {None: []}
    for one in command.params:
        meaning = " ".join(f"{_escaped(one.help or '')} {_default(one)}".split())
        panels.setdefault(one.rich_help_panel, []).append(f"`{_spelling(one)}`\n: {meaning}")
    for panel, definitions in panels.items():
        if panel:
            yield f"```{{rubric}} {panel}\n```"
        yield from definitions


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or parameter.name.upper()}"


def _default(parameter: Any) -> str:
    if parameter.required:
        return "Required."
    is_flag = getattr(parameter, "is_flag", False)
    if parameter.show_default and parameter.default not in (None, "") and not is_flag:
        return f"The default is `{parameter.default}`."
    return ""


def _escaped(text: str) -> str:
    """Help is plain text, but for its options and its code in backticks."""
    text = re.sub(r"(`[^`]*`)|(--[a-z][\w-]*)", lambda found: found[1] or f"`{found[2]}`", text)
    return re.sub(r"(`[^`]*`)|([*_<$\[])", lambda found: found[1] or f"\\{found[2]}", text)


def _docstrings(name: str, described: set[type]) -> list[str]:
    """Describe a public name, and the class of its result if that has no public name."""
    public = getattr(scm_spacy, name)
    if inspect.isclass(public):
        return [_class(public, "scm_spacy")]
    parts = [_directive(f"autofunction:: scm_spacy.{name}")]
    result = inspect.signature(public).return_annotation
    if isinstance(result, str):
        result = (inspect.unwrap(public).__globals__ | _LAZY_RESULTS).get(result)
    is_ours = inspect.isclass(result) and result.__module__.startswith("scm_spacy.")
    if is_ours and result.__name__ not in scm_spacy.__all__ and result not in described:
        described.add(result)
        parts.append(_class(result, result.__module__))
    return parts


def _class(kind: type, module: str) -> str:
    members = _PUBLIC_MEMBERS.get(kind.__name__)
    option = "" if members == "" else f":members: {members or ''}"
    return _directive(f"autoclass:: {module}.{kind.__name__}()", option)


def _registered_function(entry: EntryPoint) -> str:
    """Describe a function under the name, and with the defaults, that it has in a config."""
    function = entry.load()
    defaults = {name: one.default for name, one in inspect.signature(function).parameters.items()}
    if entry.group == "spacy_factories":
        defaults = Language.get_factory_meta(entry.name).default_config or {}
    settings = ", ".join(
        name if default is inspect.Parameter.empty else f"{name}={default!r}"
        for name, default in defaults.items()
    )
    text = GoogleDocstring(inspect.cleandoc(function.__doc__))
    return _directive(f"py:function:: {entry.name}({settings})", f":no-index:\n\n{text}")


def _directive(heading: str, body: str = "") -> str:
    return f"```{{eval-rst}}\n.. {heading}\n{textwrap.indent(body, '   ')}\n```"


_GENERATORS = {
    "index": with_contents,
    "reference/commands": with_commands,
    "reference/python": with_functions,
    "reference/components": with_components,
}


def _complete(app: Sphinx, name: str, source: list[str]) -> None:
    if name in _GENERATORS:
        source[0] = _GENERATORS[name](source[0])


def setup(app: Sphinx) -> None:
    app.connect("source-read", _complete)
