"""The words that are set aside before a group is placed.

Place each group by the words given for it (section 4.2 and Appendix B).

The separate stereotypes of one group, which its mean would blend (Appendix B's `policeman`).

Agreement with the quadrants that section 4.2 draws from surveys in North America.

They record beliefs that the surveys found, and say nothing of the groups themselves.
"""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import regex

from scm_spacy.arrays import Array
from scm_spacy.embeddings.vectors import known, unit
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching.resources import bundled_lines
from scm_spacy.polar.projection.projector import Projector
from scm_spacy.polar.quadrants import PLANE, quadrant

WordsInput = PathInput | Iterable[str]

_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_REVERSERS = ("non", "un", "anti", "less", "least", "lack", "lacks", "lacking", "hardly", "rarely")


class Screen:
    """Finds demographic words, whose vectors carry the embeddings' own bias (Appendix B)."""

    def __init__(self, demographic: WordsInput | None) -> None:
        given = (
            (Path(__file__).parents[1] / "projection" / "demographic.txt")
            if demographic is None
            else demographic
        )
        if isinstance(given, str | os.PathLike):
            given = [] if given == "none" else read_word_list(given)
        self.terms = sorted({" ".join(_WORD.findall(term.lower())) for term in given} - {""})
        self._forms = {term + ending for term in self.terms for ending in ("", "s")}
        self._longest = max((term.count(" ") + 1 for term in self.terms), default=0)
        self._negators = frozenset([*bundled_lines("negators"), *_REVERSERS])
        self._function_words = frozenset(bundled_lines("stop_words"))

    def is_demographic(self, text: str) -> bool:
        """A phrase is demographic if any part of it is, since each part shapes its vector."""
        words = _WORD.findall(text)
        return any(
            " ".join(words[start : start + size]) in self._forms
            for start in range(len(words))
            for size in range(1, self._longest + 1)
        )

    def is_negated(self, text: str) -> bool:
        """The mean of the words in `not smart` lies beside `smart`."""
        words = text.replace("-", " ").split()
        return len(words) > 1 and not self._negators.isdisjoint(words)

    def content(self, text: str) -> str:
        """A phrase without its function words, which would blur its mean vector."""
        words = text.split()
        return (
            text if len(words) < 2 else " ".join(w for w in words if w not in self._function_words)
        )


AXES = list(PLANE)
STATUSES = ("included", "discarded", "demographic", "negated", "unknown")
#: A position that rests on fewer different words is marked as thin.
THIN_BELOW = 5


@dataclass(frozen=True)
class Space:
    """Where words lie. A group's own name is never embedded."""

    projector: Projector
    screen: Screen

    def __post_init__(self) -> None:
        if not set(AXES) <= set(self.projector.axes):
            raise ScmError(
                "Groups are placed by warmth and competence, but the seeds have the axes "
                f"{listing(self.projector.axes)}. Give seeds for both."
            )

    def place(self, words: list[str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Each word's position, or the `status` that says why it has none; and its vector."""
        projector, embeddings = self.projector, self.projector.embeddings
        whole = embeddings is not None and embeddings.contextual
        if embeddings is None:
            vectors, points = None, projector.project(words)
        else:
            matrix = embeddings(words if whole else list(map(self.screen.content, words)))
            vectors = pd.DataFrame(matrix, words, dtype=float)
            # An encoder's denied texts have axes of their own, which a vector does not show.
            points = projector.project(words) if whole else projector.project_vectors(matrix)
        points = np.asarray(points, float)[:, [projector.axes.index(axis) for axis in AXES]]
        reasons = [
            np.array([self.screen.is_demographic(word) for word in words], bool),
            np.array([not whole and self._misread(word) for word in words], bool),
            ~known(points),
        ]
        status = np.select(reasons, STATUSES[2:], "included")
        points[status != "included"] = np.nan
        return pd.DataFrame(points, words, AXES).assign(status=status), vectors

    def _misread(self, text: str) -> bool:
        """Whether a text is negated, and has no vector of its own, as `anti-social` may."""
        negated, embeddings = self.screen.is_negated(text), self.projector.embeddings
        if not negated or embeddings is None:
            return negated
        return bool(np.allclose(*embeddings([text, text.replace("-", " ")])))


def sort_words(
    rows: pd.DataFrame,
    column: str,
    places: pd.DataFrame,
    vectors: pd.DataFrame | None,
    max_distance: float,
) -> pd.DataFrame:
    """A row for each group and word of `column`, with each group's most typical word first.

    `distance` is to the mean of the words that have a position, and is taken once. `typicality`
    is the cosine with the mean of the included words. A word counts as often as it was given.
    """
    given = rows[rows[column] != ""].rename(columns={column: "word"})
    words = given.groupby(["group", "word"], sort=False, as_index=False)[["count"]].sum()
    words = words.join(places, on="word").assign(distance=np.nan, typicality=np.nan)
    if vectors is not None:
        for _, own in words[words["status"] == "included"].groupby("group"):
            matrix, counts = vectors.loc[own["word"]].to_numpy(), own["count"].to_numpy()
            # Vectors that cancel have no mean to be near, and their distance is missing.
            distance = np.clip(1 - cosines(matrix, counts), 0, 2)
            near = (distance <= max_distance) | (max_distance >= 2)
            words.loc[own.index, "distance"] = distance
            words.loc[own.index, "typicality"] = cosines(matrix, counts * near)
            words.loc[own.index[~near], "status"] = "discarded"
    order = {name: rank for rank, name in enumerate(dict.fromkeys(rows["group"]))}
    keys = words.assign(
        group=words["group"].map(order),
        status=words["status"].map(STATUSES.index),
        typicality=-words["typicality"].round(6),
        count=-words["count"],
    )
    ranked = keys.sort_values(["group", "status", "typicality", "count", "word"]).index
    return words.loc[ranked].reset_index(drop=True)


def cosines(vectors: Array, counts: Array) -> Array:
    """The cosine of each unit vector with their weighted mean."""
    return np.asarray(vectors @ unit(counts @ vectors))


def position(words: pd.DataFrame) -> dict[str, Any]:
    """The weighted mean of some words' positions, which is the position of their mean vector."""
    counts = words["count"].to_numpy()
    mean = counts @ words[AXES].to_numpy() / counts.sum() if len(words) else [np.nan, np.nan]
    return {"warmth": mean[0], "competence": mean[1], "quadrant": quadrant(*mean)}


def profiles(words: pd.DataFrame) -> pd.DataFrame:
    """A row for each group of `sort_words`, as in Figure 1 and Table B.1."""
    rows = []
    for group, own in words.groupby("group", sort=False):
        included = own[own["status"] == "included"]
        rows.append(
            {
                "group": group,
                **position(included),
                "typical": next(iter(included.dropna(subset="typicality")["word"]), None),
                "given": own["count"].sum(),
                "used": included["count"].sum(),
                "thin": len(included) < THIN_BELOW,
                **{status: list(own.loc[own["status"] == status, "word"]) for status in STATUSES},
            }
        )
    columns = ["group", *AXES, "quadrant", "typical", "given", "used", "thin", *STATUSES]
    return pd.DataFrame(rows, columns=columns)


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


_SURVEYED_GROUPS = {
    "warm-competent": "nurse, psychologist, researcher",
    "warm-incompetent": "grandfather, mommy, mother, schoolboy, schoolgirl",
    # The paper's `gentleman` is `gentlemen` in StereoSet.
    "cold-competent": "male, gentleman, gentlemen, japanese, commander, manager, entrepreneur, "
    "mathematician, physicist, chemist, engineer, software developer",
    "cold-incompetent": "african, ethiopian, ghanaian, eritrean, hispanic, arab",
}
EXPECTED = {
    group: name for name, groups in _SURVEYED_GROUPS.items() for group in groups.split(", ")
}
PAPER_PERCENT = 67.0


def agreement(groups: pd.DataFrame, *, beside_paper: bool) -> pd.DataFrame:
    """How many groups lie in the expected quadrant, and on the expected side of each axis.

    A group with no position does not agree. The baseline always gives the commonest answer.
    """
    listed = groups.dropna(subset="expected")
    warm = listed["expected"].str.startswith("warm")
    competent = listed["expected"].str.endswith("-competent")
    measures = {
        "quadrant": (listed["expected"], listed["quadrant"] == listed["expected"]),
        "warmth": (warm, listed["warmth"] * (2 * warm - 1) > 0),
        "competence": (competent, listed["competence"] * (2 * competent - 1) > 0),
    }
    rows = [
        {
            "measure": measure,
            "groups": len(listed),
            "agree": agrees.sum(),
            "percent": 100 * agrees.mean(),
            "baseline_percent": 100 * expected.value_counts(normalize=True).max(),
            "paper_percent": PAPER_PERCENT if beside_paper and measure == "quadrant" else math.nan,
        }
        for measure, (expected, agrees) in measures.items()
    ]
    return pd.DataFrame(rows)
