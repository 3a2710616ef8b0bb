"""Anti-stereotypes: those that people gave (section 5.1), and new ones to suggest (section 5.2).

A given anti-stereotype is a direct antonym of its stereotype, or else is classified by the move
between their quadrants (Tables 3 and 4).

An ambivalent stereotype has the form "X but Y", as in "kind but feeble". The suggestion keeps its
positive side and counters only the negative one: "X and" an antonym of Y (Table 5).
"""

from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.errors import listing
from scm_spacy.polar.groups.profiles import AXES, TraitProjector
from scm_spacy.polar.quadrants import QUADRANTS, quadrant
from scm_spacy.polar.wordnet import WordNet

#: The strategy of a pair that are not antonyms, by whether warmth and competence change sign.
_MOVES = {
    (True, True): "opposite_quadrant",
    (True, False): "flip_warmth",
    (False, True): "flip_competence",
    (False, False): "same_quadrant",
}
STRATEGIES = ("direct_antonym", *_MOVES.values())
#: Table 3, and the text on Table 4, as printed: n, and then the percentage of each strategy.
_IN_PAPER = {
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


def classify_pairs(
    rows: pd.DataFrame, words: pd.DataFrame, coordinates: pd.DataFrame, wordnet: WordNet
) -> pd.DataFrame:
    """The strategy of each pair whose stereotype is included, or else why it is `left_out`."""
    keys = ["group", "stereotype", "anti_stereotype"]
    pairs = rows.groupby(keys, sort=False, as_index=False)[["count"]].sum()
    stereotypes = words.set_index(["group", "word"])[[*AXES, "status"]]
    pairs = pairs.join(stereotypes, on=["group", "stereotype"])
    pairs = pairs.join(coordinates.add_prefix("anti_"), on="anti_stereotype")
    for prefix in ("", "anti_"):
        points = pairs[[prefix + axis for axis in AXES]].to_numpy()
        pairs[f"{prefix}quadrant"] = [quadrant(*point) for point in points]
    anti_status = pairs["anti_status"].fillna("missing").astype(str)
    reasons = np.select(
        [pairs["status"] != "included", anti_status != "included"],
        ["stereotype " + pairs["status"], "anti-stereotype " + anti_status],
        "on an axis",
    )
    pairs["strategy"] = _strategies(pairs, wordnet).where(pairs["status"] == "included")
    pairs["left_out"] = pd.Series(reasons, dtype="str").where(pairs["strategy"].isna())
    return pairs[[*keys, "count", "strategy", "left_out", *_POSITIONS]]


def classify_means(groups: pd.DataFrame, antis: pd.DataFrame, wordnet: WordNet) -> pd.DataFrame:
    """Table 4, from the `group_profiles` of the stereotypes and of the anti-stereotypes.

    The two typical words decide whether they are antonyms, and the two means give the quadrants.
    """
    columns = ["typical", *AXES, "quadrant"]
    own, anti = (
        table.set_index("group")[columns].rename(columns={"typical": "stereotype"})
        for table in (groups, antis)
    )
    means = own.join(anti.add_prefix("anti_")).reset_index()
    antonyms = (wordnet.antonyms(word) for word in means["stereotype"].fillna(""))
    means["antonym"] = [next(iter(found), None) for found in antonyms]
    means["strategy"] = _strategies(means, wordnet)
    return means[["group", "stereotype", "antonym", "anti_stereotype", "strategy", *_POSITIONS]]


def _strategies(table: pd.DataFrame, wordnet: WordNet) -> pd.Series:
    """A pair has no strategy unless both its words have a quadrant."""
    columns = ["stereotype", "anti_stereotype", "quadrant", "anti_quadrant"]
    strategies: list[str | None] = []
    for word, anti, start, end in table[columns].astype(object).fillna("").to_numpy():
        if not start or not end:
            strategies.append(None)
        elif wordnet.are_antonyms(word, anti):
            strategies.append("direct_antonym")
        else:
            before, after = start.split("-"), end.split("-")
            strategies.append(_MOVES[before[0] != after[0], before[1] != after[1]])
    return pd.Series(strategies, dtype=object)


def strategy_shares(
    pairs: pd.DataFrame, means: pd.DataFrame | None, *, beside_paper: bool
) -> pd.DataFrame:
    """Table 3, in percent, and the same for the groups' means."""
    competence_salient = pairs["competence"].abs() > pairs["warmth"].abs()
    subsets = {
        ("pairs", "all"): pairs,
        **{("pairs", name): pairs[pairs["quadrant"] == name] for name in QUADRANTS},
        ("pairs", "competence-salient"): pairs[competence_salient],
        ("pairs", "warmth-salient"): pairs[~competence_salient],
    }
    if means is not None:
        subsets["means", "all"] = means.assign(count=1)
    rows: list[tuple[object, ...]] = []
    for key, subset in subsets.items():
        counts = subset.groupby("strategy")["count"].sum().reindex(STRATEGIES, fill_value=0)
        rows.append((*key, "measured", counts.sum(), *(100 * counts / counts.sum())))
        if beside_paper:
            rows.append((*key, "paper", *_IN_PAPER[key]))
    return pd.DataFrame(rows, columns=["unit", "stereotypes", "source", "n", *STRATEGIES])


def suggestions(
    groups: pd.DataFrame, words: pd.DataFrame, project: TraitProjector, wordnet: WordNet
) -> pd.DataFrame:
    """Table 5, with a row for each group. `note` says why a suggestion is missing, or has no X."""
    included = words[words["status"] == "included"]
    rows = [
        {"group": group["group"], "quadrant": group["quadrant"], "alternatives": []}
        | _suggest(group, included[included["group"] == group["group"]], project, wordnet)
        for group in groups.to_dict("records")
    ]
    suggested = ["x", "y", "antonym", "x_but_y", "suggestion", "alternatives", "note"]
    return pd.DataFrame(rows, columns=["group", "quadrant", *suggested])


def _suggest(
    group: dict[Any, Any], words: pd.DataFrame, project: TraitProjector, wordnet: WordNet
) -> dict[str, Any]:
    if words.empty:
        return {"note": "No word is included."}
    points = words.set_index("word")[AXES]
    # X comes from the axis on which the group is higher, and Y from the other, if it has a word.
    y_axis, x_axis = sorted(AXES, key=lambda axis: group[axis])
    if not _positive_words(-points, y_axis) and _positive_words(-points, x_axis):
        y_axis, x_axis = x_axis, y_axis
    positive, negative = _positive_words(points, x_axis), _positive_words(-points, y_axis)
    # Adjectives go first, or the good side of a stereotype could be `prince`.
    x = max(positive, key=lambda w: (wordnet.is_adjective(w), points[x_axis][w]), default=None)
    y = max(negative, key=lambda w: (wordnet.is_adjective(w), -points[y_axis][w]), default=None)
    if y is None:
        return {"x": x, "note": "There is no negative word to counter."}

    row = {"x": x, "y": y, "x_but_y": f"{x} but {y}" if x else None}
    antonyms = wordnet.antonyms(y)
    if not antonyms:
        return row | {"note": f"WordNet has no antonym of {y!r}."}
    # WordNet does not know which sense of Y was meant, so the antonym must be positive on Y's axis.
    fitting = _positive_words(project(antonyms)[0][AXES], y_axis)
    if not fitting:
        note = f"No antonym of {y!r} is placed as positive in {y_axis}: {listing(antonyms, 3)}."
        return row | {"alternatives": antonyms, "note": note}
    antonym = next((word for word in fitting if word != x), fitting[0])
    return row | {
        "antonym": antonym,
        "suggestion": antonym if x in (None, antonym) else f"{x} and {antonym}",
        "alternatives": [word for word in antonyms if word != antonym],
        "note": None if x else f"No word is positive in {x_axis}, so the antonym stands alone.",
    }


def _positive_words(points: pd.DataFrame, axis: str) -> list[str]:
    """The words that are positive on `axis`, and by more than they are negative on the other.

    So `ruthless`, though competent, is never kept as the good side of a stereotype.
    """
    return list(points.index[(points[axis] > 0) & (points.sum(axis=1) > 0)])
