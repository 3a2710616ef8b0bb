"""How people made anti-stereotypes from stereotypes (section 5.1, Tables 3 and 4).

Suggest `X and not-Y` against a stereotype of the form `X but Y` (section 5.2, Table 5).
"""

from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.errors import listing
from scm_spacy.polar.groups.profiles import AXES, Space
from scm_spacy.polar.quadrants import QUADRANTS, quadrant
from scm_spacy.polar.wordnet import WordNet

STRATEGIES = (
    "direct_antonym",
    "opposite_quadrant",
    "flip_warmth",
    "flip_competence",
    "same_quadrant",
)
#: By whether warmth and competence change sign.
_MOVES = {
    (True, True): "opposite_quadrant",
    (True, False): "flip_warmth",
    (False, True): "flip_competence",
    (False, False): "same_quadrant",
}
#: Table 3 of Fraser et al. (2021) and the text on their Table 4, as printed: n, then percentages.
_PAPER = {
    ("pairs", "all"): (895, 23.4, 29.6, 20.6, 16.7, 9.6),
    ("pairs", "warm-competent"): (192, 26.0, 30.2, 14.6, 24.0, 5.2),
    ("pairs", "warm-incompetent"): (183, 32.6, 15.5, 26.5, 12.7, 12.7),
    ("pairs", "cold-competent"): (344, 15.0, 38.3, 16.4, 16.7, 13.5),
    ("pairs", "cold-incompetent"): (176, 27.8, 26.1, 29.5, 13.1, 3.4),
    ("pairs", "competence-salient"): (428, 27.2, 28.1, 12.3, 22.8, 9.6),
    ("pairs", "warmth-salient"): (467, 19.2, 31.2, 29.8, 10.1, 9.6),
    ("means", "all"): (58, 22, 45, 16, 10, 7),
}
_POSITIONS = [*AXES, "quadrant", *(f"anti_{column}" for column in (*AXES, "quadrant"))]


def strategy(antonym: bool, start: object, end: object) -> str | None:
    """The move between two quadrants. A direct antonym is that, wherever it lies."""
    if not isinstance(start, str) or not isinstance(end, str):
        return None
    warmth, competence = (a != b for a, b in zip(start.split("-"), end.split("-"), strict=True))
    return "direct_antonym" if antonym else _MOVES[warmth, competence]


def classify_pairs(
    rows: pd.DataFrame, words: pd.DataFrame, places: pd.DataFrame, wordnet: WordNet
) -> pd.DataFrame:
    """The strategy of each pair whose stereotype is included, or else why it is `left_out`."""
    keys = ["group", "stereotype", "anti_stereotype"]
    pairs = rows.groupby(keys, sort=False, as_index=False)[["count"]].sum()
    own = words.set_index(["group", "word"])[[*AXES, "status"]]
    pairs = pairs.join(own, on=keys[:2]).join(places.add_prefix("anti_"), on=keys[2])
    for side in ("", "anti_"):
        points = pairs[[side + axis for axis in AXES]].to_numpy()
        pairs[f"{side}quadrant"] = [quadrant(*point) for point in points]
    anti_status = pairs["anti_status"].fillna("missing").astype(str)
    reasons = np.select(
        [pairs["status"] != "included", anti_status != "included"],
        ["stereotype " + pairs["status"], "anti-stereotype " + anti_status],
        "on an axis",
    )
    pairs["strategy"] = _strategies(pairs, wordnet).where(pairs["status"] == "included")
    pairs["left_out"] = pd.Series(reasons, dtype="str").where(pairs["strategy"].isna())
    return pairs[[*keys, "count", "strategy", "left_out", *_POSITIONS]]


def classify_means(groups: pd.DataFrame, opposed: pd.DataFrame, wordnet: WordNet) -> pd.DataFrame:
    """Table 4, from the `profiles` of the stereotypes and of the anti-stereotypes.

    The two typical words decide whether they are antonyms, and the two means give the quadrants.
    """
    own, anti = (
        side.set_index("group")[["typical", *AXES, "quadrant"]].rename(
            columns={"typical": "stereotype"}
        )
        for side in (groups, opposed)
    )
    means = own.join(anti.add_prefix("anti_")).reset_index()
    antonyms = (wordnet.antonyms(word) for word in means["stereotype"].fillna(""))
    means["antonym"] = [next(iter(found), None) for found in antonyms]
    means["strategy"] = _strategies(means, wordnet)
    return means[["group", "stereotype", "antonym", "anti_stereotype", "strategy", *_POSITIONS]]


def _strategies(table: pd.DataFrame, wordnet: WordNet) -> pd.Series:
    words = table[["stereotype", "anti_stereotype"]].fillna("").to_numpy()
    antonyms = (wordnet.are_antonyms(*pair) for pair in words)
    return pd.Series(
        map(strategy, antonyms, table["quadrant"], table["anti_quadrant"]), dtype=object
    )


def strategy_shares(
    pairs: pd.DataFrame, means: pd.DataFrame | None, *, beside_paper: bool
) -> pd.DataFrame:
    """Table 3, in percent, and the same for the groups' means."""
    competence = pairs["competence"].abs() > pairs["warmth"].abs()
    subsets = {
        ("pairs", "all"): pairs,
        **{("pairs", name): pairs[pairs["quadrant"] == name] for name in QUADRANTS},
        ("pairs", "competence-salient"): pairs[competence],
        ("pairs", "warmth-salient"): pairs[~competence],
    }
    if means is not None:
        subsets["means", "all"] = means.assign(count=1)
    rows: list[tuple[object, ...]] = []
    for key, subset in subsets.items():
        counts = subset.groupby("strategy")["count"].sum().reindex(STRATEGIES, fill_value=0)
        rows.append((*key, "measured", counts.sum(), *(100 * counts / counts.sum())))
        if beside_paper:
            rows.append((*key, "paper", *_PAPER[key]))
    return pd.DataFrame(rows, columns=["unit", "stereotypes", "source", "n", *STRATEGIES])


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
