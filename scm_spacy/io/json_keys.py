"""Take stock of the keys in JSON records, which need not all have the same ones."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.io.columns import plain_name
from scm_spacy.io.platforms.base import Record

#: The keys that lead to a value.
Path = tuple[str, ...]
#: The most that any record holds under each path: null, an object, or any other value.
Keys = dict[Path, int]
EMPTY, PARENT, FILLED = range(3)

MAX_PATH = 5
# The states of `name_matcher` that are no prefix of a name, and the empty prefix.
DEAD, START = 0, 1

_plain = lru_cache(maxsize=1 << 14)(plain_name)


def plain_path(path: Path) -> str:
    return "".join(map(_plain, path))


def keys_in(records: Iterable[Record], names: tuple[str, ...] | None = None) -> Keys:
    """The keys of the records, or only those that spell or lead to one of the plain `names`."""
    found: Keys = {}
    starts = None if names is None else prefixes(names)

    def walk(record: Record, parent: Path, spelled: str) -> None:
        for key, value in record.items():
            longer = spelled + _plain(key)
            if starts is not None and (longer == spelled or longer not in starts):
                continue
            path = (*parent, key)
            is_parent = isinstance(value, dict) and len(path) < MAX_PATH
            kind = PARENT if is_parent else EMPTY if value is None else FILLED
            found[path] = max(kind, found.get(path, EMPTY))
            if is_parent:
                walk(value, path, longer)

    for record in records:
        walk(record, (), "")
    return found


def columns_in(keys: Keys) -> dict[str, list[Path]]:
    """The dotted name of each key that holds values and not only further keys."""
    columns: dict[str, list[Path]] = {}
    for path, kind in keys.items():
        if kind != PARENT:
            columns.setdefault(".".join(path), []).append(path)
    return columns


@lru_cache(maxsize=64)
def prefixes(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name[:end] for name in names for end in range(1, len(name) + 1))


@lru_cache(maxsize=64)
def name_matcher(names: tuple[str, ...]) -> tuple[Array, Array]:
    """An automaton that reads keys as `plain_name` does, and matches the plain `names`.

    Returns the next state by state and byte, and whether each state is a whole name.
    """
    states = {b"": START}
    for name in map(str.encode, names):
        for end in range(1, len(name) + 1):
            states.setdefault(name[:end], len(states) + 1)
    steps = np.full((len(states) + 1, 256), DEAD, np.int32)
    punctuation = [byte for byte in range(128) if not chr(byte).isalnum()]
    steps[:, punctuation] = np.arange(len(steps))[:, None]
    for prefix, state in list(states.items())[1:]:
        steps[states[prefix[:-1]], [prefix[-1], prefix.upper()[-1]]] = state
    whole = np.zeros(len(steps), np.bool_)
    whole[[states[name.encode()] for name in names if name]] = True
    return steps, whole
