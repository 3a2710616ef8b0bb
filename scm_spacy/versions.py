"""The versions of everything that a score depends on."""

import platform
import unicodedata
from functools import cache
from importlib.metadata import PackageNotFoundError, version

import scm_spacy

_PACKAGES = ("ftfy", "numba", "numpy", "pandas", "pyarrow", "regex", "scipy", "simplemma")


@cache
def versions() -> dict[str, str]:
    return {
        "scm_spacy": scm_spacy.__version__,
        "python": platform.python_version(),
        "unicode": unicodedata.unidata_version,
        **{name: version(name) for name in _PACKAGES},
    }


@cache
def model_versions() -> dict[str, str]:
    found = {}
    for name in ("spacy", "thinc", "spacy-transformers", "transformers", "torch"):
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found
