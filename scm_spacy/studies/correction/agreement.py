"""How well each measure agrees with the raters, and the raters with each other.

These tables describe the rated passages as they are, with no weights for their chances.
"""

from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.stats.agreement import correlations
from scm_spacy.stats.prediction_powered import correlation_interval
from scm_spacy.studies.correction.collection import Collected
from scm_spacy.studies.correction.sampling import FEWEST_RATINGS

#: The target of the rows that take the rated passages of all targets together.
POOLED = "(pooled)"
#: How many passages are listed for each dimension.
MOST_DISAGREEMENTS = 20
_RESAMPLES = 1000


def rated_table(collected: Collected) -> pd.DataFrame:
    """A row for each rated passage and dimension. Its index is the passage's number."""
    parts, passages = [], collected.passages[["id", "row", "passage"]]
    targets = np.array(collected.targets)[collected.passages["slot"]]
    for number, construct in enumerate(collected.constructs):
        own = collected.ratings[collected.ratings["dimension"] == construct.name]
        part = passages.assign(
            target=targets,
            dimension=construct.name,
            measure=construct.measure,
            score=collected.scores[:, number],
            rating=collected.mean_ratings(construct),
            raters=own.groupby("passage").size(),
        )
        parts.append(part.dropna(subset="rating").astype({"raters": int}))
    return pd.concat(parts)


def agreement_table(collected: Collected) -> pd.DataFrame:
    rows = []
    for _, rated in rated_table(collected).groupby("dimension", sort=False):
        names = [name for name in collected.targets if (rated["target"] == name).any()]
        subsets = {name: rated[rated["target"] == name] for name in names}
        subsets = {POOLED: rated} | subsets if len(names) > 1 else subsets
        for name, own in subsets.items():
            keys = {"target": name, **own[["dimension", "measure"]].iloc[0].to_dict()}
            rows.append(keys | _with_measure(collected, own) | _among_raters(collected, own))
    return pd.DataFrame(rows)


def _with_measure(collected: Collected, rated: pd.DataFrame) -> dict[Any, Any]:
    scored = rated.dropna(subset="score")
    pairs = scored[["score", "rating"]].to_numpy().T.copy()
    spearman = pearson = low = high = np.nan
    reason: str | None = f"Fewer than {FEWEST_RATINGS} rated passages have a score."
    if len(scored) >= FEWEST_RATINGS:
        spearman, pearson = correlations(pairs.round(12))
        reason = "The ratings or the scores are all the same." if np.isnan(pearson) else None
    if reason is None:
        low, high = correlation_interval(pairs, collected.clusters[scored.index].T)
    return {
        "rated": len(rated),
        "scored": len(scored),
        "correlation": pearson,
        "ci_low": low,
        "ci_high": high,
        "spearman": spearman,
        "measure_mean": scored["score"].mean(),
        "raters_mean": scored["rating"].mean(),
        "reason": reason,
    }


def _among_raters(collected: Collected, rated: pd.DataFrame) -> dict[Any, Any]:
    # It loads scipy.stats, for which a study with no ratings should not wait.
    from scm_spacy.ratings.agreement import interval_alpha

    ratings = collected.ratings[collected.ratings["dimension"] == rated["dimension"].iloc[0]]
    ratings = ratings[ratings["passage"].isin(rated.index)].rename(columns={"passage": "item"})
    shared = int((rated["raters"] > 1).sum())
    alpha = interval_alpha(ratings, _RESAMPLES) if shared >= FEWEST_RATINGS else [np.nan] * 3
    counts = {"raters": ratings["rater"].nunique(), "rated_twice": shared}
    return counts | dict(zip(["alpha", "alpha_low", "alpha_high"], alpha, strict=True))


def disagreement_table(collected: Collected) -> pd.DataFrame:
    """A measure with no limits need not be on the raters' scale, so it is first put there."""
    parts, passages = [], collected.passages
    rated = rated_table(collected).dropna(subset="score")
    for construct in collected.constructs:
        own = rated[rated["dimension"] == construct.name]
        scores = own["score"]
        is_share = construct.limits == (0, 1) and scores.between(0, 1).all()
        if not (construct.has_limits or is_share) and scores.std() > 0:
            scores = (scores - scores.mean()) / scores.std()
            scores = own["rating"].mean() + scores * own["rating"].std()
        own = own.assign(gap=scores - own["rating"])
        own = own[own["gap"].abs() > 1e-9].sort_values("gap", key=lambda x: -x.abs(), kind="stable")
        is_copy = passages.loc[own.index].duplicated(["slot", "words"])
        parts.append(own[~is_copy].head(MOST_DISAGREEMENTS))
    table = pd.concat(parts)
    if "quote" in passages:
        table["text"] = passages.loc[table.index, "quote"].to_numpy()
    return table.reset_index(drop=True)
