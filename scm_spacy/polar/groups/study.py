"""A study of the words given for groups, whose tables are made as they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from scm_spacy.embeddings.sources import EmbeddingsInput
from scm_spacy.embeddings.vectors import HOW_TO_GET
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput
from scm_spacy.polar.groups.anti_stereotypes import (
    classify_means,
    classify_pairs,
    strategy_shares,
    suggestions,
)
from scm_spacy.polar.groups.pairs import PairsInput, read_pairs
from scm_spacy.polar.groups.profiles import (
    EXPECTED,
    STATUSES,
    Screen,
    Space,
    WordsInput,
    agreement,
    find_clusters,
    profiles,
    sort_words,
)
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
_LACKS = {
    "vectors": f"needs full vectors, such as --embeddings en_core_web_lg. {HOW_TO_GET}",
    "surveys": f"needs a group of the paper's section 4.2, such as {listing(list(EXPECTED)[:3])}.",
    "anti": "needs anti-stereotypes. Add a column anti_stereotype, or give --anti-column.",
    "wordnet": f"needs WordNet, which was not found. {HOW_TO_GET_WORDNET}",
}


@dataclass(frozen=True, kw_only=True)
class GroupSettings:
    """Each is a keyword argument in Python and an option of the commands."""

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
    def __init__(self, source: PairsInput, settings: GroupSettings) -> None:
        roles = ("group", "word", "anti", "count")
        self.settings = settings
        self.input = read_pairs(source, {role: vars(settings)[f"{role}_column"] for role in roles})
        screen, rows = Screen(settings.demographic), self.input.rows
        projector = load_projector(settings.embeddings, settings.seeds, settings.method)
        # The screen decides which words count, and says of each why it does not.
        self.space = Space(replace(projector, ignoring=False), screen)
        texts = sorted({*rows["stereotype"], *rows["anti_stereotype"]} - {""})
        self._places, self._vectors = self.space.place(texts)
        self.stereotypes, self._antis = (
            sort_words(rows, column, self._places, self._vectors, settings.max_distance)
            for column in ("stereotype", "anti_stereotype")
        )

    def lack(self, needs: tuple[str, ...]) -> str | None:
        """The end of a sentence on the first of `needs` that is not met."""
        met: dict[str, Callable[[], bool]] = {
            "vectors": lambda: self._vectors is not None,
            "surveys": lambda: bool(self.groups["expected"].notna().any()),
            "anti": lambda: not self._antis.empty,
            "wordnet": lambda: self._found_wordnet is not None,
        }
        return next((_LACKS[need] for need in needs if not met[need]()), None)

    def warn_of_gaps(self) -> None:
        if self._vectors is None:
            warn(
                "The bundled table holds no vectors, so no outlier was discarded, and there are no "
                "typical words, clusters or table of means. The paper's method " + _LACKS["vectors"]
            )
        for status, fault in (
            ("unknown", "Unknown words"),
            ("negated", "Negated phrases, which need a sentence encoder,"),
        ):
            if len(lost := self.words.loc[self.words["status"] == status, "word"].unique()):
                warn(f"{fault} were left out: {listing(lost)}.")
        if len(empty := self.groups.loc[self.groups["used"] == 0, "group"]):
            warn(f"No word is included, so there is no position, for {listing(empty)}.")

    @cached_property
    def groups(self) -> pd.DataFrame:
        table = profiles(self.stereotypes)
        table.insert(4, "expected", table["group"].str.lower().map(EXPECTED))
        return table

    @cached_property
    def words(self) -> pd.DataFrame:
        sides = {"stereotype": self.stereotypes, "anti-stereotype": self._antis}
        table = pd.concat([side.assign(role=role) for role, side in sides.items() if len(side)])
        first = ["group", "role", "word", "count", "status"]
        return table[[*first, *table.columns.drop(first)]].reset_index(drop=True)

    @cached_property
    def clusters(self) -> pd.DataFrame:
        assert self._vectors is not None
        return find_clusters(self.stereotypes, self._vectors, self.settings.cluster_distance)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        return agreement(self.groups, beside_paper=self.input.stereoset)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return classify_pairs(self.input.rows, self.stereotypes, self._places, self._wordnet)

    @cached_property
    def means(self) -> pd.DataFrame:
        return classify_means(self.groups, profiles(self._antis), self._wordnet)

    @cached_property
    def strategies(self) -> pd.DataFrame:
        means = None if self._vectors is None else self.means
        return strategy_shares(self.pairs, means, beside_paper=self.input.stereoset)

    @cached_property
    def counter(self) -> pd.DataFrame:
        """Table 5: the suggestions, beside the typical words that people gave."""
        table = suggestions(self.groups, self.stereotypes, self.space, self._wordnet)
        for column, side in (
            ("anti_stereotype", profiles(self._antis)),
            ("stereotype", self.groups),
        ):
            table.insert(2, column, table["group"].map(side.set_index("group")["typical"]))
        return table

    def describe(self) -> dict[str, Any]:
        """What a run records. The counts add up to the rows read and to the words given."""
        filtered, wordnet = self._vectors is not None, vars(self).get("_found_wordnet")
        counts = self.words.groupby(["role", "status"], sort=False)["count"].sum()
        return {
            "inputs": [{"file": self.input.name, "columns": self.input.columns}],
            "stereoset": self.input.stereoset,
            "projection": self.space.projector.describe(),
            "settings": {
                "max_distance": self.settings.max_distance if filtered else None,
                "cluster_distance": self.settings.cluster_distance if filtered else None,
                "demographic": "model-labelled default"
                if self.settings.demographic is None
                else self.space.screen.terms,
                "wordnet": wordnet and wordnet.name,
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
            raise ScmError(f"Finding antonyms {_LACKS['wordnet']}")
        return self._found_wordnet
