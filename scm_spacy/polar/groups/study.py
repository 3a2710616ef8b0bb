"""A study of the words given for groups: its settings, its tables and its record."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from scm_spacy.embeddings.sources import EmbeddingsInput
from scm_spacy.embeddings.vectors import HOW_TO_GET_VECTORS
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput
from scm_spacy.polar.groups import anti_stereotypes as anti
from scm_spacy.polar.groups import profiles
from scm_spacy.polar.groups.pairs import PairsInput, read_pairs
from scm_spacy.polar.groups.profiles import EXPECTED, STATUSES, TraitProjector, WordsInput
from scm_spacy.polar.projection.projector import load_projector
from scm_spacy.polar.projection.seeds import SeedsInput
from scm_spacy.polar.wordnet import HOW_TO_GET_WORDNET, WordNet, find_wordnet

#: Each table of `scm polar groups`, and what it needs.
TABLES = {
    "groups": (),
    "words": (),
    "clusters": ("vectors",),
    "agreement": ("surveys",),
    "pairs": ("anti", "wordnet"),
    "means": ("anti", "vectors", "wordnet"),
    "strategies": ("anti", "wordnet"),
}
_NEEDS = {
    "vectors": f"full vectors, such as --embeddings en_core_web_lg. {HOW_TO_GET_VECTORS}",
    "surveys": f"a group of the paper's section 4.2, such as {listing(list(EXPECTED)[:3])}.",
    "anti": "anti-stereotypes. Add a column anti_stereotype, or give --anti-column.",
    "wordnet": f"WordNet, which was not found. {HOW_TO_GET_WORDNET}",
}


@dataclass(frozen=True, kw_only=True)
class GroupSettings:
    """The options that `polar_groups` and `polar_counter` share.

    Args:
        embeddings: As for `load_projector`. The default, the bundled table, has no vectors, and so
            gives no outliers, typical words or clusters.
        seeds: As for `load_projector`. They must give the axes warmth and competence.
        method: As for `load_projector`.
        max_distance: Discard words beyond this cosine distance from the mean of their group's
            words. 2 keeps them all.
        cluster_distance: Join words into a cluster up to this mean distance.
        demographic: The words to set aside, as a file or a list, or `"none"`. The default list is
            model-labelled.
        wordnet: The folder or zip of WordNet's database. The default is `$WNSEARCHDIR`, or else the
            copy from Debian's `wordnet-base` or from `python -m nltk.downloader wordnet`.
        group_column: The column of groups, if it is not `group`, `target`, `target_group` or
            `identity`.
        word_column: The column of stereotype words, if it is not `word`, `stereotype`,
            `attribute`, `trait` or `term`.
        anti_column: The column of anti-stereotype words, if it is not `anti_stereotype` or
            `counter_stereotype`.
        count_column: The column that says how often each word was given, if it is not `count`,
            `frequency`, `freq` or `n`.
    """

    embeddings: "EmbeddingsInput | None" = None
    seeds: "SeedsInput | None" = None
    method: str | None = None
    max_distance: float = 0.6
    cluster_distance: float = 0.6
    demographic: WordsInput | None = None
    wordnet: PathInput | None = None
    group_column: str | None = None
    word_column: str | None = None
    anti_column: str | None = None
    count_column: str | None = None

    def __post_init__(self) -> None:
        for name in ("max_distance", "cluster_distance"):
            if not 0 < getattr(self, name) <= 2:
                raise ScmError(
                    f"--{name.replace('_', '-')} is {getattr(self, name)}. Give a cosine distance "
                    "above 0 and up to 2."
                )


class GroupStudy:
    """Each name in `TABLES` is an attribute. All but the first two are made on first use."""

    def __init__(self, source: PairsInput, settings: GroupSettings) -> None:
        roles = ("group", "word", "anti", "count")
        self.settings = settings
        self.input = read_pairs(source, {role: vars(settings)[f"{role}_column"] for role in roles})
        projector = load_projector(settings.embeddings, settings.seeds, settings.method)
        # The projector must drop no word silently, since each word gets a status that says why.
        projector = replace(projector, ignores_identity=False)
        self._project, rows = TraitProjector(projector, settings.demographic), self.input.rows
        texts = sorted({*rows["stereotype"], *rows["anti_stereotype"]} - {""})
        self._coordinates, self._vectors = self._project(texts)
        given = (self._coordinates, self._vectors, settings.max_distance)
        self._stereotypes = profiles.words_by_group(rows, "stereotype", *given)
        self._antis = profiles.words_by_group(rows, "anti_stereotype", *given)
        self.groups = profiles.group_profiles(self._stereotypes)
        self.groups.insert(4, "expected", self.groups["group"].str.lower().map(EXPECTED))

        by_role = {"stereotype": self._stereotypes, "anti-stereotype": self._antis}
        words = pd.concat([own.assign(role=role) for role, own in by_role.items() if len(own)])
        first = ["group", "role", "word", "count", "status"]
        self.words = words[[*first, *words.columns.drop(first)]].reset_index(drop=True)

    def has(self, need: str) -> bool:
        checks = {
            "vectors": lambda: self._vectors is not None,
            "surveys": lambda: self.groups["expected"].notna().any(),
            "anti": lambda: not self._antis.empty,
            "wordnet": lambda: self._found_wordnet is not None,
        }
        return bool(checks[need]())

    def require(self, table: str) -> None:
        for need in TABLES[table]:
            if not self.has(need):
                raise ScmError(f"The table {table!r} needs {_NEEDS[need]}")

    def all_tables(self) -> dict[str, pd.DataFrame]:
        """Every table that the input and the settings allow."""
        if self.has("anti") and not self.has("wordnet"):
            warn(f"The anti-stereotypes were not classified. That needs {_NEEDS['wordnet']}")
        names = [name for name, needs in TABLES.items() if all(map(self.has, needs))]
        return {name: getattr(self, name) for name in names}

    def warn_of_gaps(self) -> None:
        if self._vectors is None:
            warn(
                "The bundled table holds no vectors, so no outlier was discarded, and there are no "
                "typical words, clusters or table of means. The paper's method needs "
                + _NEEDS["vectors"]
            )
        negated = "Negated phrases, which need a sentence encoder,"
        for status, what in (("unknown", "Unknown words"), ("negated", negated)):
            left_out = self.words.loc[self.words["status"] == status, "word"].unique()
            if len(left_out):
                warn(f"{what} were left out: {listing(left_out)}.")
        empty = self.groups.loc[self.groups["used"] == 0, "group"]
        if len(empty):
            warn(f"No word is included, so there is no position, for {listing(empty)}.")

    @cached_property
    def clusters(self) -> pd.DataFrame:
        assert self._vectors is not None
        distance = self.settings.cluster_distance
        return profiles.find_clusters(self._stereotypes, self._vectors, distance)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        return profiles.survey_agreement(self.groups, beside_paper=self.input.stereoset)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        rows = self.input.rows
        return anti.classify_pairs(rows, self._stereotypes, self._coordinates, self._wordnet)

    @cached_property
    def means(self) -> pd.DataFrame:
        return anti.classify_means(self.groups, profiles.group_profiles(self._antis), self._wordnet)

    @cached_property
    def strategies(self) -> pd.DataFrame:
        means = None if self._vectors is None else self.means
        return anti.strategy_shares(self.pairs, means, beside_paper=self.input.stereoset)

    def counter_stereotypes(self) -> pd.DataFrame:
        """Table 5: the suggestions, beside the typical words that people gave."""
        table = anti.suggestions(self.groups, self._stereotypes, self._project, self._wordnet)
        given = {"stereotype": self.groups, "anti_stereotype": profiles.group_profiles(self._antis)}
        for index, (column, groups) in enumerate(given.items(), 2):
            table.insert(index, column, table["group"].map(groups.set_index("group")["typical"]))
        return table

    def describe(self) -> dict[str, Any]:
        """What a run records. The counts add up to the rows read and to the words given."""
        settings, has_vectors = self.settings, self.has("vectors")
        wordnet = vars(self).get("_found_wordnet")  # It is recorded only if it was used.
        counts = self.words.groupby(["role", "status"], sort=False)["count"].sum()
        own_list = settings.demographic is not None
        return {
            "inputs": [{"file": self.input.name, "columns": self.input.columns}],
            "stereoset": self.input.stereoset,
            "projection": self._project.projector.describe(),
            "settings": {
                "max_distance": settings.max_distance if has_vectors else None,
                "cluster_distance": settings.cluster_distance if has_vectors else None,
                "demographic": self._project.demographic if own_list else "model-labelled default",
                "wordnet": wordnet.name if wordnet else None,
            },
            "groups": len(self.groups),
            "thin_groups": int(self.groups["thin"].sum()),
            "rows": {"used": len(self.input.rows), **self.input.left_out},
            "words": {
                role: {status: int(counts.get((role, status), 0)) for status in STATUSES}
                for role in self.words["role"].unique()
            },
        }

    @cached_property
    def _found_wordnet(self) -> WordNet | None:
        return find_wordnet(self.settings.wordnet)

    @property
    def _wordnet(self) -> WordNet:
        if self._found_wordnet is None:
            raise ScmError(f"Finding antonyms needs {_NEEDS['wordnet']}")
        return self._found_wordnet
