"""The package bundles two sets of model-labelled seeds, and `polar-v1`, a table of coordinates."""

from functools import cache

import numpy as np

from scm_spacy.lexicon.bundled import DEFAULT, DEFAULT_RATED, bundled_file
from scm_spacy.lexicon.model import Lexicon, Source

TABLE = "polar-v1"
#: The names of the bundled seeds: thousands of rated words, and adjectives at the four poles.
RATINGS, TRAITS = DEFAULT_RATED, "traits"
ENGLISH_LEXICONS = (DEFAULT, DEFAULT_RATED)


@cache
def projected_words() -> Lexicon:
    """The bundled table, whose values are each word's coordinates."""
    header, *rows = (line.split("\t") for line in _lines(f"{TABLE}.tsv"))
    terms, *columns = zip(*rows, strict=True)
    credit = f"{TABLE}, scm_spacy: words projected from model-labelled seeds."
    source = Source(f"{TABLE}.tsv", "projected words", "-1 to 1", credit)
    return Lexicon(TABLE, terms, tuple(header[1:]), np.array(columns, float).T, (source,))


def trait_poles() -> dict[str, dict[str, list[str]]]:
    """The seeds `traits`, as `{axis: {"high": words, "low": words}}`."""
    poles: dict[str, dict[str, list[str]]] = {}
    for line in _lines("polar-traits.txt"):
        axis, pole, *words = line.replace(":", "").split()
        poles.setdefault(axis, {}).setdefault(pole, []).extend(words)
    return poles


def _lines(name: str) -> list[str]:
    lines = bundled_file(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
