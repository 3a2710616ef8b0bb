"""Suggest `X and not-Y` against a stereotype of the form `X but Y` (section 5.2, Table 5)."""

from typing import Any

import pandas as pd

from scm_spacy.errors import listing
from scm_spacy.polar.profiles import AXES, Space
from scm_spacy.polar.wordnet import WordNet

_COLUMNS = [
    "group",
    "quadrant",
    "x",
    "y",
    "antonym",
    "x_but_y",
    "suggestion",
    "alternatives",
    "note",
]


def suggestions(
    groups: pd.DataFrame, words: pd.DataFrame, space: Space, wordnet: WordNet
) -> pd.DataFrame:
    """A row for each group. `note` says why a suggestion is missing, or has no X."""
    included = words[words["status"] == "included"]
    rows = [
        {"group": group["group"], "quadrant": group["quadrant"], "alternatives": []}
        | _suggest(group, included[included["group"] == group["group"]], space, wordnet)
        for group in groups.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _suggest(
    group: dict[Any, Any], words: pd.DataFrame, space: Space, wordnet: WordNet
) -> dict[str, Any]:
    if words.empty:
        return {"note": "No word is included."}
    places = words.set_index("word")[AXES]
    # In an ambivalent quadrant these are the negative axis and the positive one.
    weak, strong = sorted(AXES, key=lambda axis: group[axis])
    if not _leaning(-places, weak) and _leaning(-places, strong):
        weak, strong = strong, weak
    positive, negative = _leaning(places, strong), _leaning(-places, weak)
    # Adjectives go first, or the good side of a stereotype could be `prince`.
    x = max(positive, key=lambda w: (wordnet.is_adjective(w), places[strong][w]), default=None)
    y = max(negative, key=lambda w: (wordnet.is_adjective(w), -places[weak][w]), default=None)
    if y is None:
        return {"x": x, "note": "There is no negative word to counter."}
    row = {"x": x, "y": y, "x_but_y": x and f"{x} but {y}"}
    if not (antonyms := wordnet.antonyms(y)):
        return row | {"note": f"WordNet has no antonym of {y!r}."}
    # WordNet does not know which sense was meant, but only some antonyms answer the charge.
    if not (fitting := _leaning(space.place(antonyms)[0][AXES], weak)):
        note = f"No antonym of {y!r} is placed as positive in {weak}: {listing(antonyms, 3)}."
        return row | {"alternatives": antonyms, "note": note}
    antonym = next((word for word in fitting if word != x), fitting[0])
    return row | {
        "antonym": antonym,
        "suggestion": antonym if x in (None, antonym) else f"{x} and {antonym}",
        "alternatives": [word for word in antonyms if word != antonym],
        "note": None if x else f"No word is positive in {strong}, so the antonym stands alone.",
    }


def _leaning(places: pd.DataFrame, axis: str) -> list[str]:
    """The words that are positive on `axis`, and by more than they are negative on the other.

    So `ruthless`, though competent, is never kept as the good side of a stereotype.
    """
    return list(places.index[(places[axis] > 0) & (places.sum(axis=1) > 0)])
