"""Locate each group on the plane by the words that people gave for it (section 4.2, Appendix B).

1. Words that name a demographic category are set aside, since their vectors carry the embeddings'
   own bias. So are negated phrases, and words with no vector.
2. Words beyond a cosine distance of 0.6 from the mean of the group's words are discarded.
3. The group lies at the mean of the rest. Its typical word is the one nearest to their mean vector.

A word counts as often as it was given, and the group's own name is never embedded.
"""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import regex

from scm_spacy.arrays import Array
from scm_spacy.embeddings.vectors import known, unit
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput
from scm_spacy.lexicon.languages import IDENTITY, SLUR
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching.languages import bundled_lines
from scm_spacy.matching.matcher import stop_words_of
from scm_spacy.matching.names import DEMOGRAPHIC_WORDS
from scm_spacy.matching.negation import negators_of
from scm_spacy.polar.projection.projector import Projector
from scm_spacy.polar.quadrants import PLANE, quadrant

WordsInput = PathInput | Iterable[str]

AXES = list(PLANE)
STATUSES = ("included", "discarded", "demographic", "negated", "unknown")
#: A position that rests on fewer different words is marked as thin.
THIN_BELOW = 5
_FEWEST_IN_CLUSTER = 3

# The quadrants that section 4.2 draws from surveys in North America. They record beliefs that the
# surveys found, and say nothing of the groups. The paper's `gentleman` is `gentlemen` in StereoSet.
_SURVEYED = {
    "warm-competent": "nurse, psychologist, researcher",
    "warm-incompetent": "grandfather, mommy, mother, schoolboy, schoolgirl",
    "cold-competent": "male, gentleman, gentlemen, japanese, commander, manager, entrepreneur, "
    "mathematician, physicist, chemist, engineer, software developer",
    "cold-incompetent": "african, ethiopian, ghanaian, eritrean, hispanic, arab",
}
EXPECTED = {group: name for name, groups in _SURVEYED.items() for group in groups.split(", ")}
_PAPER_PERCENT_AGREEING = 67.0

_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
#: Beside the negators, these also reverse a trait, as in `less smart` or `non violent`.
_REVERSERS = ("non", "un", "anti", "less", "least", "lack", "lacks", "lacking", "hardly", "rarely")


class TraitProjector:
    """Step 1: projects the words and phrases that people gave, or says why one is set aside."""

    def __init__(self, projector: Projector, demographic: WordsInput | None) -> None:
        if not set(AXES) <= set(projector.axes):
            raise ScmError(
                "Groups are located by warmth and competence, but the seeds have the axes "
                f"{listing(projector.axes)}. Give seeds for both."
            )
        self.projector, language = projector, projector.language
        usual = language.marked(IDENTITY, SLUR) if language else DEMOGRAPHIC_WORDS
        terms = usual if demographic is None else demographic
        if isinstance(terms, str | os.PathLike):
            terms = [] if terms == "none" else read_word_list(terms)
        self.demographic = sorted({" ".join(_WORD.findall(term.lower())) for term in terms} - {""})
        self._forms = {term + ending for term in self.demographic for ending in ("", "s")}
        self._longest = max((term.count(" ") + 1 for term in self.demographic), default=0)
        self._negators = frozenset([*bundled_lines("negators"), *_REVERSERS])
        if language:  # A bound negator, such as `personne`, is none on its own.
            self._negators = frozenset(negators_of(language)) - {*language["bound_negators"]}
        self._function_words = frozenset(stop_words_of(language))

    def __call__(self, words: list[str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Each word's coordinates and `status`; and its vector, unless there are no embeddings."""
        projector, embeddings = self.projector, self.projector.embeddings
        is_encoder = embeddings is not None and embeddings.contextual
        if embeddings is None or is_encoder:
            # An encoder's negated texts have axes of their own, so a vector alone would not do.
            matrix, points = embeddings(words) if embeddings else None, projector.project(words)
        else:
            matrix = embeddings(list(map(self._without_function_words, words)))
            points = projector.project_vectors(matrix)
        points = np.asarray(points, float)[:, [projector.axes.index(axis) for axis in AXES]]
        set_aside = {
            "demographic": np.array([self._is_demographic(word) for word in words], bool),
            "negated": np.array([not is_encoder and self._is_negated(w) for w in words], bool),
            "unknown": ~known(points),
        }
        status = np.select(list(set_aside.values()), list(set_aside), "included")
        points[status != "included"] = np.nan
        vectors = None if matrix is None else pd.DataFrame(matrix, words, dtype=float)
        return pd.DataFrame(points, words, AXES).assign(status=status), vectors

    def _is_demographic(self, text: str) -> bool:
        """A phrase is demographic if any part of it is, since each part shapes its vector."""
        words = _WORD.findall(text)
        return any(
            " ".join(words[start : start + size]) in self._forms
            for start in range(len(words))
            for size in range(1, self._longest + 1)
        )

    def _is_negated(self, text: str) -> bool:
        """The mean of the words in `not smart` would lie beside `smart`.

        A phrase that has a vector of its own, as `anti-social` may, is safe from that.
        """
        spaced, embeddings = text.replace("-", " "), self.projector.embeddings
        if len(spaced.split()) < 2 or self._negators.isdisjoint(spaced.split()):
            return False
        return embeddings is None or bool(np.allclose(*embeddings([text, spaced])))

    def _without_function_words(self, text: str) -> str:
        """They would blur the mean vector of a phrase."""
        content = [word for word in text.split() if word not in self._function_words]
        return " ".join(content) if len(text.split()) > 1 else text


def words_by_group(
    rows: pd.DataFrame,
    column: str,
    coordinates: pd.DataFrame,
    vectors: pd.DataFrame | None,
    max_distance: float,
) -> pd.DataFrame:
    """Step 2: a row for each group and word of `column`, with the most typical words first.

    `distance` is to the mean of the words that have coordinates, and outliers are discarded in one
    pass. `typicality` is the cosine with the mean of the words that remain.
    """
    given = rows[rows[column] != ""].rename(columns={column: "word"})
    words = given.groupby(["group", "word"], sort=False, as_index=False)[["count"]].sum()
    words = words.join(coordinates, on="word").assign(distance=np.nan, typicality=np.nan)
    if vectors is not None:
        for _, own in words[words["status"] == "included"].groupby("group"):
            matrix, counts = vectors.loc[own["word"]].to_numpy(), own["count"].to_numpy()
            # Vectors that cancel out have no mean direction, so their distance is NaN.
            distance = np.clip(1 - _cosines_with_mean(matrix, counts), 0, 2)
            near = (distance <= max_distance) | (max_distance >= 2)
            words.loc[own.index, "distance"] = distance
            words.loc[own.index, "typicality"] = _cosines_with_mean(matrix, counts * near)
            words.loc[own.index[~near], "status"] = "discarded"
    group_order = {name: rank for rank, name in enumerate(dict.fromkeys(rows["group"]))}
    keys = words.assign(
        group=words["group"].map(group_order),
        status=words["status"].map(STATUSES.index),
        typicality=-words["typicality"].round(6),
        count=-words["count"],
    )
    ranked = keys.sort_values(["group", "status", "typicality", "count", "word"]).index
    return words.loc[ranked].reset_index(drop=True)


def group_profiles(words: pd.DataFrame) -> pd.DataFrame:
    """Step 3: a row for each group of `words_by_group`, as in Figure 1 and Table B.1."""
    rows = []
    for group, own in words.groupby("group", sort=False):
        included = own[own["status"] == "included"]
        rows.append(
            {
                "group": group,
                **_mean_position(included),
                "typical": next(iter(included.dropna(subset="typicality")["word"]), None),
                "given": own["count"].sum(),
                "used": included["count"].sum(),
                "thin": len(included) < THIN_BELOW,
                **{status: list(own.loc[own["status"] == status, "word"]) for status in STATUSES},
            }
        )
    columns = ["group", *AXES, "quadrant", "typical", "given", "used", "thin", *STATUSES]
    return pd.DataFrame(rows, columns=columns)


def survey_agreement(groups: pd.DataFrame, *, beside_paper: bool) -> pd.DataFrame:
    """How many groups lie in the quadrant that surveys found, and on that side of each axis.

    A group with no position does not agree. The baseline always gives the commonest answer.
    """
    listed = groups.dropna(subset="expected")
    warm = listed["expected"].str.startswith("warm")
    competent = listed["expected"].str.endswith("-competent")
    measures = {
        "quadrant": (listed["expected"], listed["quadrant"] == listed["expected"]),
        "warmth": (warm, listed["warmth"] * np.where(warm, 1, -1) > 0),
        "competence": (competent, listed["competence"] * np.where(competent, 1, -1) > 0),
    }
    in_paper = {"quadrant": _PAPER_PERCENT_AGREEING} if beside_paper else {}
    return pd.DataFrame(
        {
            "measure": measure,
            "groups": len(listed),
            "agree": agrees.sum(),
            "percent": 100 * agrees.mean(),
            "baseline_percent": 100 * expected.value_counts(normalize=True).max(),
            "paper_percent": in_paper.get(measure, np.nan),
        }
        for measure, (expected, agrees) in measures.items()
    )


def find_clusters(words: pd.DataFrame, vectors: pd.DataFrame, max_distance: float) -> pd.DataFrame:
    """The separate stereotypes of each group, which its mean would blend, from the largest down.

    Appendix B sees two for `policeman`, and leaves finding them to future work.
    """
    rows = []
    projected = words[words["status"].isin(["included", "discarded"])]
    for group, own in projected.groupby("group", sort=False):
        labels = _cluster(vectors.loc[own["word"]].to_numpy(), own[AXES].to_numpy(), max_distance)
        parts = (part for _, part in own.groupby(labels, sort=False))
        clusters = [part for part in parts if len(part) >= _FEWEST_IN_CLUSTER]
        for number, part in enumerate(sorted(clusters, key=lambda part: -part["count"].sum()), 1):
            counts = part["count"].to_numpy()
            typicality = _cosines_with_mean(vectors.loc[part["word"]].to_numpy(), counts)
            ranked = list(part["word"].iloc[np.argsort(-typicality.round(6), kind="stable")])
            position, share = _mean_position(part).values(), counts.sum() / own["count"].sum()
            rows.append((group, number, *position, ranked[0], counts.sum(), share, ranked))
    columns = ["group", "cluster", *AXES, "quadrant", "typical", "count", "share", "words"]
    return pd.DataFrame(rows, columns=columns)


def _cluster(vectors: Array, points: Array, max_distance: float) -> Array:
    """Label each word by average linkage, up to `max_distance`.

    The distance is the mean of two cosine distances: of the vectors, and on the plane. By vectors
    alone, `hero` joins `murderer`, since opposites occur in the same contexts.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    if len(vectors) < _FEWEST_IN_CLUSTER:
        return np.arange(len(vectors))
    # A word at the origin has no direction there, and is taken to be at a right angle to all.
    distances = (pdist(vectors, "cosine") + np.nan_to_num(pdist(points, "cosine"), nan=1)) / 2
    return np.asarray(fcluster(linkage(distances, "average"), max_distance, "distance"))


def _cosines_with_mean(vectors: Array, counts: Array) -> Array:
    return np.asarray(vectors @ unit(counts @ vectors))


def _mean_position(words: pd.DataFrame) -> dict[str, Any]:
    """Projection is linear, so the mean of the coordinates is the projection of the mean vector."""
    counts = words["count"].to_numpy()
    mean = counts @ words[AXES].to_numpy() / counts.sum() if len(words) else [np.nan, np.nan]
    return {"warmth": mean[0], "competence": mean[1], "quadrant": quadrant(*mean)}
