"""The error and the warning that speak to users, and the wording of lists and counts."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath

_log: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_held: ContextVar[list[str] | None] = ContextVar("held warnings", default=None)


class ScmError(ValueError):
    """A fault in the input or the options. The message names the place and the cure."""


class ScmWarning(UserWarning):
    """Something that does not stop the work, but bears on how to read its result."""


class OutOfReach(Exception):
    """A worker cannot do a task as the run's own machine would. The message says why."""


def missing_extra(what: str, extra: str) -> ScmError:
    """`what` needs packages that the base install leaves out."""
    return ScmError(f"{what} needs the extra `{extra}`. Run: pip install 'scm_spacy[{extra}]'")


def too_new(what: object) -> ScmError:
    """`what` is stored in a format that this release does not know."""
    return ScmError(f"{what} was saved by a newer scm_spacy. Upgrade scm_spacy.")


def warn(message: str) -> None:
    """Warn the user, and note the message in the record of the run, if one is under way."""
    held = _held.get()
    log = _log.get() if held is None else held
    if log is not None:
        if message in log:
            return
        log.append(message)
    if held is None:
        warnings.warn(message, ScmWarning, stacklevel=2)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Keep back what `warn` says in this thread, so that it can be said later or elsewhere."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


@contextmanager
def logged_warnings() -> Iterator[list[str]]:
    """Collect what `warn` says in this thread."""
    log: list[str] = []
    token = _log.set(log)
    try:
        yield log
    finally:
        _log.reset(token)


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quote the first few items for a message."""
    texts = list(map(str, items))
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(repr(_brief(text)) for text in texts[:limit]) + more


def in_words(items: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    """`1 row`, or `1,200 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _brief(text: str) -> str:
    """An absolute path stays whole, so that a record can find it and take off its folders."""
    longest = 4096 if PurePath(text).is_absolute() else 60
    return text if len(text) <= longest else f"{text[:20]}…{text[-39:]}"
