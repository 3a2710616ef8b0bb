"""The versions of everything that a score depends on."""

import platform
import unicodedata
from functools import cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version

_PACKAGES = ("ftfy", "numba", "numpy", "pandas", "pyarrow", "regex", "scipy", "simplemma")


def release() -> str:
    """By name, since a plain import makes one cycle of the whole package, which confuses mypy."""
    return str(import_module("scm_spacy").__version__)


@cache
def versions() -> dict[str, str]:
    return {
        "scm_spacy": release(),
        "python": platform.python_version(),
        "unicode": unicodedata.unidata_version,
        **{name: version(name) for name in _PACKAGES},
    }


@cache
def model_versions() -> dict[str, str]:
    return installed_versions("spacy", "thinc", "spacy-transformers", "transformers", "torch")


def installed_versions(*names: str) -> dict[str, str]:
    found = {}
    for name in names:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found
