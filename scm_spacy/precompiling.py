"""Shorten a command's first run, by compiling its kernels on all cores.

Numba compiles one kernel at a time, when it is first called. So other processes go through
`kernels.txt`, which lists the usual kernels with the types of their arguments, and fill the cache.
The command compiles whichever it needs before they get there. The list decides only how long that
takes: the cache gives a kernel only for the very types of a call.
"""

import atexit
import gc
import json
import logging
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from scm_spacy.machine import cores

KERNELS = Path(__file__).with_name("kernels.txt")
# Each takes 200 MB, and with more the slowest kernel sets the pace.
_MOST_HELPERS = 4
_helpers = 0
_queue: list[list[Any]] = []


def allow_helpers() -> None:
    """Starting processes suits a command, but is not a library's to do."""
    global _helpers
    _helpers = min(cores() - 1, _MOST_HELPERS)


@cache
def start_compiling() -> None:
    """Explain the wait, and have the kernels of the modules in use compiled ahead."""
    logging.getLogger("scm_spacy").info("Compiling what this command needs. It is done only once.")
    modules = [name for name in list(sys.modules) if name.startswith("scm_spacy.")]
    if _helpers:
        _queue_kernels_of(modules)
    silent: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with suppress(OSError):
        for _ in range(_helpers):
            helper = subprocess.Popen([sys.executable, "-Pm", __name__, *modules], **silent)
            atexit.register(helper.wait)
            atexit.register(helper.kill)


def compile_another() -> bool:
    """Compile the next listed kernel, unless another process is at it. False if none is left."""
    if not _queue:
        return False
    name, *arguments = _queue.pop(0)
    kernel = _find(name)
    with suppress(OSError), kernel._cache.lock.acquire(timeout=0):
        kernel.compile(tuple(map(_type_of, arguments)))
    return True


def _queue_kernels_of(modules: list[str]) -> None:
    listed = map(json.loads, KERNELS.read_text().splitlines())
    _queue.extend(entry for entry in listed if entry[0].split(":")[0] in modules)


def describe(kind: Any) -> Any:
    """A Numba type as JSON, for `kernels.txt`."""
    if hasattr(kind, "ndim"):
        return f"{kind.dtype} {kind.ndim} {kind.layout} {'rw' if kind.mutable else 'r'}"
    if not hasattr(kind, "types"):
        return str(kind)
    named = getattr(kind, "instance_class", None)
    return [named and f"{named.__module__}:{named.__name__}", *map(describe, kind.types)]


def _type_of(description: Any) -> Any:
    from numba import types

    if isinstance(description, list):
        named, *members = description
        return types.BaseTuple.from_types(list(map(_type_of, members)), named and _find(named))
    name, *array = description.split()
    kind = getattr(types, "boolean" if name == "bool" else name)
    return types.Array(kind, int(array[0]), array[1], array[2] == "r") if array else kind


def _find(name: str) -> Any:
    module, member = name.split(":")
    return getattr(import_module(module), member)


if __name__ == "__main__":
    gc.disable()
    _queue_kernels_of(sys.argv[1:])
    while compile_another():
        pass
