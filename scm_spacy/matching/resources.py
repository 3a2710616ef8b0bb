"""The English word lists that lie beside this file.

Keep slow-to-build tables in the user's cache folder.
"""

import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.io.outputs import write_atomically


def bundled_lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def _source_digest() -> str:
    sources = sorted(p for p in Path(__file__).parent.iterdir() if p.suffix in (".py", ".txt"))
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources))


def cached_arrays(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Load the arrays saved under `name`, or build and save them.

    `name` must hold the version of everything outside this package that they depend on.
    A cache that is damaged or cannot be written costs time, never a result.
    """
    folder = Path(os.environ.get("SCM_SPACY_CACHE") or platformdirs.user_cache_dir("scm_spacy"))
    path = folder / f"{name}-{_source_digest()}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as saved:
        return dict(saved)
    arrays = build()
    with suppress(OSError), write_atomically(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]
    return arrays
