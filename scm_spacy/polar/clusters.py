"""The separate stereotypes of one group, which its mean would blend (Appendix B's `policeman`)."""

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.polar.profiles import AXES, cosines, position

#: Fewer different words than this are not a cluster.
MIN_WORDS = 3


def find_clusters(words: pd.DataFrame, vectors: pd.DataFrame, cut: float) -> pd.DataFrame:
    """Cluster each group's included and discarded words, and number them from the largest."""
    rows = []
    for group, own in words[words["status"].isin(["included", "discarded"])].groupby(
        "group", sort=False
    ):
        labels = _labels(vectors.loc[own["word"]].to_numpy(), own[AXES].to_numpy(), cut)
        found = [part for _, part in own.groupby(labels, sort=False) if len(part) >= MIN_WORDS]
        for number, part in enumerate(sorted(found, key=lambda part: -part["count"].sum()), 1):
            nearness = cosines(vectors.loc[part["word"]].to_numpy(), part["count"].to_numpy())
            ranked = list(part["word"].iloc[np.argsort(-nearness.round(6), kind="stable")])
            size = part["count"].sum()
            rows.append(
                {"group": group, "cluster": number, **position(part), "typical": ranked[0]}
                | {"count": size, "share": size / own["count"].sum(), "words": ranked}
            )
    columns = ["group", "cluster", *AXES, "quadrant", "typical", "count", "share", "words"]
    return pd.DataFrame(rows, columns=columns)


def _labels(vectors: Array, points: Array, cut: float) -> Array:
    """Clusters join while their words are within `cut` of each other on average.

    The distance is the mean of two cosine distances: of the vectors, and on the plane. By vectors
    alone, `hero` joins `murderer`, since opposites occur in the same contexts.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    if len(vectors) < MIN_WORDS:
        return np.arange(len(vectors))
    # A word at the origin has no direction there, and is taken to be at a right angle to all.
    distances = (pdist(vectors, "cosine") + np.nan_to_num(pdist(points, "cosine"), nan=1)) / 2
    return np.asarray(fcluster(linkage(distances, "average"), cut, "distance"))
