"""Keyword arguments that several functions, or several commands, have in common."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
T = TypeVar("T")

_ARGS = re.compile(r"^Args:\n((?: +.*\n)+)", re.MULTILINE)
_ENTRY = re.compile(r"^ {4}\**(\w+):.*\n(?: {5,}.*\n)*", re.MULTILINE)


def takes(*groups: Callable[..., Any]) -> Callable[[Function], Function]:
    """Spell out a function's `**options` as the keyword-only parameters of `groups`.

    Then `help`, a notebook and Typer all list them, and a misspelt one fails before any work.
    The function's `Args:` section gains what the groups' docstrings say of each.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = {
            name: own for name, own in signature.parameters.items() if own.kind != own.VAR_KEYWORD
        }
        entries = documented_arguments(function)
        for group in groups:
            entries = documented_arguments(group) | entries
            for name, shared in inspect.signature(group).parameters.items():
                if shared.kind == shared.KEYWORD_ONLY:
                    parameters.setdefault(name, shared)

        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            for name in options:
                if name not in parameters:
                    near = [f" Did you mean {x!r}?" for x in get_close_matches(name, parameters, 1)]
                    raise TypeError(f"{function.__name__} has no option {name!r}.{''.join(near)}")
            return function(*arguments, **options)

        vars(checked)["__signature__"] = signature.replace(parameters=list(parameters.values()))
        checked.__annotations__ = {name: one.annotation for name, one in parameters.items()}
        checked.__annotations__["return"] = signature.return_annotation
        section = "Args:\n" + "".join(entries.get(name, "") for name in parameters)
        checked.__doc__ = _ARGS.sub(lambda _: section, _docstring(function))
        return cast(Function, checked)

    return decorate


def documented_arguments(function: Callable[..., Any]) -> dict[str, str]:
    """Each entry of a docstring's `Args:` section, by the name of its parameter."""
    section = "".join(_ARGS.findall(_docstring(function)))
    return {entry[1]: entry[0] for entry in _ENTRY.finditer(section)}


def _docstring(function: Callable[..., Any]) -> str:
    return inspect.cleandoc(function.__doc__ or "") + "\n"


def pick(group: Callable[..., T], options: Mapping[str, Any]) -> T:
    """Make one group of options from the `**options` of a function that `takes` several."""
    names = inspect.signature(group).parameters
    return group(**{name: value for name, value in options.items() if name in names})


def as_list(given: str | int | Iterable[str | int] | None) -> list[str]:
    """An option that can be repeated takes one value or several."""
    several = [] if given is None else [given] if isinstance(given, str | int) else given
    return [str(one) for one in several]
