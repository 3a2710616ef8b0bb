"""The seeds and the table of projected words that ship with the package."""

from functools import cache

import numpy as np

from scm_spacy.lexicon.bundled import DEFAULT_RATED, bundled_file
from scm_spacy.lexicon.model import Lexicon, Source

TRAITS = "traits"
RATINGS = DEFAULT_RATED
TABLE = "polar-v1"
_CREDIT = f"{TABLE}, scm_spacy: words projected from model-labelled seeds."


def _lines(name: str) -> list[str]:
    lines = bundled_file(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def trait_poles() -> dict[str, dict[str, list[str]]]:
    poles: dict[str, dict[str, list[str]]] = {}
    for line in _lines("polar-traits.txt"):
        axis, pole, *words = line.replace(":", "").split()
        poles.setdefault(axis, {}).setdefault(pole, []).extend(words)
    return poles


@cache
def projected_words() -> Lexicon:
    header, *rows = (line.split("\t") for line in _lines(f"{TABLE}.tsv"))
    terms, *columns = zip(*rows, strict=True)
    source = Source(f"{TABLE}.tsv", "projected words", "-1 to 1", _CREDIT)
    return Lexicon(TABLE, terms, tuple(header[1:]), np.array(columns, float).T, (source,))
