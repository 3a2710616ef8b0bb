"""Plain descriptions of skin, hair, body and disability, which the bundled tables do not score.

Most such words are simply not in the tables. A word with another sense, such as `fair`, keeps its
rating, and `open-v1` lists its descriptions (`fair skin`) as neutral phrases, which match first.
`matching/described.py` finds those that no phrase can.
"""

from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from scm_spacy.lexicon.citations import OPEN_V1
from scm_spacy.lexicon.model import Lexicon


def read_kinds(path: Path) -> dict[str, list[str]]:
    """Read lines of `kind: entry, entry`, in which `a|b c` stands for `a c` and `b c`."""
    kinds: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            kind, entries = line.split(": ")
            for entry in entries.split(", "):
                slots = (slot.split("|") for slot in entry.split())
                kinds.setdefault(kind, []).extend(map(" ".join, product(*slots)))
    return kinds


@cache
def descriptions() -> dict[str, list[str]]:
    return read_kinds(Path(__file__).with_name("descriptions.txt"))


def neutral_terms() -> list[str]:
    kinds = descriptions()
    return list(dict.fromkeys([*kinds["feature"], *kinds["phrase"], *kinds["frame"]]))


def add_neutral_terms(rated: Lexicon) -> Lexicon:
    terms = neutral_terms()
    values = np.vstack([rated.values, np.zeros((len(terms), len(rated.dimensions)))])
    return replace(rated, terms=(*rated.terms, *terms), values=values)


def has_open_v1(lexicon: Lexicon) -> bool:
    return any(source.citation == OPEN_V1 for source in lexicon.sources)


def without_neutral_terms(lexicon: Lexicon) -> Lexicon:
    """Blank their values. They are no ratings, so a regression must not learn from them."""
    if not has_open_v1(lexicon):
        return lexicon
    neutral = set(neutral_terms())
    blank = np.array([term in neutral for term in lexicon.terms]) & ~lexicon.values.any(axis=1)
    return replace(lexicon, values=np.where(blank[:, None], np.nan, lexicon.values))
