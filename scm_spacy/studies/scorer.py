"""From posts to measured passages, on a worker; and the form in which they travel back.

A worker returns an Arrow batch with a row for each post, so that it can be saved, sent and
filtered. `StudyScorer` packs it, and `Batch.unpack` undoes that.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.copies import Clusters, identity_columns
from scm_spacy.corpus.runs import Scored
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.arrow import Strings, list_array, number_array, numbers_of
from scm_spacy.io.posts import Posts
from scm_spacy.matching.languages import guess_languages
from scm_spacy.matching.mentions import Mentions, TargetFinder
from scm_spacy.matching.words import Words, find_words
from scm_spacy.measures.base import Measure, Ratios, ScannedPosts, measured
from scm_spacy.studies.design import (
    MAX_SPLIT_CELLS,
    MAX_STRATA,
    Cell,
    Design,
    cell_value,
    check_strata,
)

#: The name of the variant that has the study's own settings.
MAIN = "main"
_TABLES = ("numerators", "denominators", "counts")


@dataclass(frozen=True)
class Carried:
    """What a worker hands back of each post beside its scores, for rows of passages."""

    #: By its name in the rows: each column's name in the request, and the option that asks for it.
    columns: dict[str, tuple[str, str]] = field(default_factory=dict)
    ids: bool = False
    #: Whether to hand back the texts that mention a target, and whether all the others too.
    texts: bool = False
    all_texts: bool = False


class StudyScorer:
    """Finds the mentions in a batch of posts, and runs each measure on it.

    The first measure is the main one, which has tables of its own. `own_ids` is as in
    `identity_columns`.
    """

    def __init__(
        self,
        design: Design,
        finder: TargetFinder,
        measures: Sequence[Measure],
        carried: Carried,
        *,
        own_ids: bool,
    ) -> None:
        _check_measures(measures)
        unread = [x.name for x in measures if not (x.reads_posts or design.targets)]
        if unread:
            raise ScmError(f"{listing(unread)} reads only mentions of targets, and there are none.")
        self.design, self._finder, self._own_ids = design, finder, own_ids
        if design.examples:
            every = carried.all_texts or not design.targets
            carried = replace(carried, ids=True, texts=True, all_texts=every)
        self.carried = carried
        self._names = finder.alike({"names": design.group_names}) if design.group_names else None
        #: The values of each covariate so far, so that a run can stop early if they are too many.
        self._values: dict[str, set[str]] = {name: set() for name in design.covariates}
        #: Each measure under the study's settings, and under any others for the robustness check.
        self.variants = [_with_variants(x) if design.robustness else {MAIN: x} for x in measures]
        self.measures = [measure for variants in self.variants for measure in variants.values()]
        #: The columns to read, each with the option that asks for it.
        self.columns = dict.fromkeys(design.by, "--by")
        self.columns |= dict.fromkeys(design.covariates, "--adjust")
        self.columns |= {name: one.option for one in self.measures for name in one.columns}
        self.columns = dict(carried.columns.values()) | self.columns
        #: See `Groups`.
        self.slots = 1 + len(design.targets)
        if any(measure.reads_posts and measure.reads_targets for measure in self.measures):
            self.slots += len(design.targets)

    def settings(self) -> dict[str, Any]:
        """A measure that does not say what it depends on gets a key that no other run has."""
        measures = []
        for one in self.measures:
            kind, reads = type(one).__qualname__, (one.reads_posts, one.reads_targets, one.columns)
            try:
                settings = msgspec.to_builtins(one.settings())
            except TypeError as error:
                raise ScmError(f"{kind}.settings must return plain data ({error}).") from None
            measures.append(
                (kind, one.dimensions, reads, uuid4() if settings is None else settings)
            )
        # `min_coverage` is applied at the end, so a study that it stopped can resume without it.
        own: dict[str, Any] = {"min_coverage": None, "measures": measures, "carried": self.carried}
        own |= {"inflected_targets": True} if self._finder.inflects else {}
        own |= {"capitals": self._finder.capitals} if self._finder.capitals else {}
        return vars(self.design) | own

    def scan(self, texts: Strings) -> tuple[Words, Mentions, Array | None]:
        """The words, the mentions, and which words are left out: targets' terms and exclusions."""
        words = find_words(texts, self._finder.elisions)
        mentions = self._finder.find(words)
        named = self._names.find(words) if self._names else mentions
        left_out = None if self.design.keep_targets else named.covered
        if mentions.excluded is not None:
            left_out = mentions.excluded if left_out is None else left_out | mentions.excluded
        return words, mentions, left_out

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        for name, seen in self._values.items():
            seen.update([cell_value(name, x) for x in posts.carried[name].unique().to_pylist()])
            check_strata([name], seen, MAX_STRATA)
        words, mentions, left_out = self.scan(posts.texts)
        scanned = ScannedPosts(posts, words, mentions, self._finder.names, left_out)
        # In an audit the id is often the prompt's, and a model may give two groups one reply.
        is_audit = not self.design.targets
        columns = identity_columns(
            posts, words, self.design.by, own_ids=self._own_ids, within_cells=is_audit
        )
        columns["targets"] = list_array(mentions.first, mentions.targets)
        columns["language"] = number_array(guess_languages(words))
        for i, name in enumerate(self.design.by + self.design.covariates):
            columns[f"by {i}"] = posts.carried[name].dictionary_encode(null_encoding="encode")
        columns["occurrences"] = list_array(*mentions.occurrences)
        columns |= self._carry(posts, mentions)
        for i, measure in enumerate(self.measures):
            packed = _pack(measure, measured(measure, scanned), mentions.first)
            columns |= {f"{i} {name}": column for name, column in packed.items()}
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def _carry(self, posts: Posts, mentions: Mentions) -> dict[str, pa.Array]:
        carried = self.carried
        columns = {f"keep {x}": posts.carried[name] for x, (name, _) in carried.columns.items()}
        if carried.ids:
            columns["id"] = posts.fields.get("id", pa.nulls(len(posts.texts), pa.string()))
        if carried.all_texts:
            columns["text"] = posts.texts
        elif carried.texts:
            unwanted = np.diff(mentions.first) == 0
            columns["text"] = posts.texts.take(pa.array(np.arange(len(unwanted)), mask=unwanted))
        return columns


def _check_measures(measures: Sequence[Measure]) -> None:
    for measure in measures:
        if not isinstance(measure, Measure):
            raise ScmError(f"{measure!r} is not a measure. Give an instance of a Measure subclass.")
        kind = type(measure).__name__
        for name in ("dimensions", "columns", "references"):
            if isinstance(getattr(measure, name), str) or not measure.dimensions:
                raise ScmError(f'{kind} must list its {name}, as in {name} = ["first", "second"].')
        if not (measure.reads_posts or measure.reads_targets):
            raise ScmError(f"{kind} reads nothing. Set reads_posts or reads_targets to True.")
    names = Counter(name for measure in measures[1:] for name in measure.dimensions)
    # A column of the input may be named like one of the lexicon's dimensions.
    columns = {name for measure in measures for name in measure.columns}
    names.update(set(measures[0].dimensions) - columns)
    repeated = [name for name, count in names.items() if count > 1]
    if repeated:
        raise ScmError(f"Two measures have the dimension {listing(repeated)}. Rename or drop one.")


def _with_variants(measure: Measure) -> dict[str, Measure]:
    variants = measure.variants()
    forms = {(*x.dimensions, x.reads_posts, x.reads_targets) for x in (measure, *variants.values())}
    if MAIN in variants or len(forms) > 1:
        raise ScmError(
            f"The variants of {type(measure).__name__} must have its dimensions and read what it "
            f"reads, and none may be named {MAIN!r}."
        )
    return {MAIN: measure, **variants}


@dataclass(frozen=True)
class Batch:
    """Some posts of a study, back from a worker.

    A post has several *uses*: one toward the baseline, and one toward each target that it
    mentions. A repeat has none.
    """

    scored: Scored
    clusters: Clusters
    #: For each use: its post, its slot and its group, as `Groups` numbers them.
    posts: Array
    slots: Array
    groups: Array
    #: For each use toward a target, its number among the passages that have one. Otherwise −1.
    targeted: Array
    #: What each of the scorer's `measures` found.
    ratios: list[Ratios]

    @classmethod
    def unpack(
        cls, scorer: StudyScorer, scored: Scored, clusters: Clusters, cells: dict[Cell, int]
    ) -> "Batch":
        """`cells` numbers the cells in the order in which they come, and gains any new ones."""
        rows, targets = scored.scores, len(scorer.design.targets)
        every = np.arange(len(rows))
        mentioning = np.repeat(every, _values(rows["targets"].value_lengths()))
        named = _values(rows["targets"].flatten()).astype(np.int64) + 1
        uses = [
            (every, np.zeros_like(every), np.full_like(every, -1)),
            (mentioning, named, np.arange(len(named))),
        ]
        if scorer.slots > 1 + targets:
            uses.append((mentioning, named + targets, np.full_like(named, -1)))
        posts, slots, targeted = (np.concatenate(column) for column in zip(*uses, strict=True))
        if clusters.repeat.any():
            kept = ~clusters.repeat[posts]
            posts, slots, targeted = posts[kept], slots[kept], targeted[kept]
        columns = _cell_columns(rows, scorer.design.by)
        groups = cell_numbers(columns, posts, cells) * scorer.slots + slots
        ratios = [_unpack(measure, rows, i) for i, measure in enumerate(scorer.measures)]
        return cls(scored, clusters, posts, slots, groups, targeted, ratios)

    def split(self, scorer: StudyScorer, cells: dict[Cell, int]) -> "Batch":
        """The same batch with its cells split by the covariates. `cells` is as in `unpack`."""
        design, known = scorer.design, len(cells)
        columns = _cell_columns(self.scored.scores, design.by + design.covariates)
        numbers = cell_numbers(columns, self.posts, cells)
        if len(cells) > known:
            check_split(design, cells)
        return replace(self, groups=numbers * scorer.slots + self.slots)

    def passages(self, measure: Measure) -> Array:
        """For each use, its row in the measure's ratios, or −1 if the measure did not read it."""
        if not measure.reads_targets:
            return self.posts
        if not measure.reads_posts:
            return self.targeted
        return np.where(self.targeted < 0, self.posts, len(self.scored.scores) + self.targeted)


def check_split(design: Design, cells: Collection[Cell]) -> None:
    """Stop if the covariates split the cells into too many."""
    check_strata(design.covariates, {x[len(design.by) :] for x in cells}, MAX_STRATA)
    if len(cells) > MAX_SPLIT_CELLS:
        raise ScmError(
            f"--by and --adjust make over {MAX_SPLIT_CELLS:,} combinations of values. Use "
            "fewer columns or coarser ones, such as month for day."
        )


def _pack(measure: Measure, ratios: Ratios, first_target: Array) -> dict[str, pa.Array]:
    """A post's row holds the results of the post itself, and a list of those of its targets."""
    posts = len(first_target) - 1 if measure.reads_posts else 0
    columns = {}
    if ratios.details is not None:
        first, details = ratios.details
        if measure.reads_posts:
            columns["post details"] = list_array(first[: posts + 1], details[: first[posts]])
        if measure.reads_targets:
            own = first[posts:] - first[posts]
            columns["target details"] = list_array(own[first_target], details[first[posts] :])
            columns["target sizes"] = list_array(first_target, np.diff(own))
    for name in _TABLES:
        table = getattr(ratios, name)
        if table is None:
            continue
        width = table.shape[1]
        if measure.reads_posts:
            values = number_array(table[:posts].ravel())
            columns[f"post {name}"] = pa.FixedSizeListArray.from_arrays(values, width)
        if measure.reads_targets:
            columns[f"target {name}"] = list_array(first_target * width, table[posts:].ravel())
    return columns


def _unpack(measure: Measure, rows: pa.RecordBatch, number: int) -> Ratios:
    present = set(rows.schema.names)

    def joined(name: str) -> Array | None:
        # Whole numbers are widened to one type, so that each kernel is compiled only once.
        names = (f"{number} {kind} {name}" for kind in ("post", "target"))
        parts = [_values(rows[name].flatten()) for name in names if name in present]
        kind = parts[0].dtype.kind if parts else None
        return np.concatenate(parts, dtype=float if kind == "f" else np.int32) if parts else None

    widths = len(measure.dimensions), len(measure.dimensions), measure.own_counts
    tables = [joined(name) for name in _TABLES]
    shaped: Any = [
        x if x is None else x.reshape(-1, n) for x, n in zip(tables, widths, strict=True)
    ]
    details = joined("details")
    if details is None:
        return Ratios(*shaped)
    sizes = [np.zeros(1, np.int64)]
    if measure.reads_posts:
        sizes.append(_values(rows[f"{number} post details"].value_lengths()))
    if measure.reads_targets:
        sizes.append(_values(rows[f"{number} target sizes"].flatten()))
    return Ratios(*shaped)._replace(details=(np.cumsum(np.concatenate(sizes)), details))


def _cell_columns(rows: pa.RecordBatch, by: Sequence[str]) -> list[tuple[str, pa.Array]]:
    return [(name, rows[f"by {i}"]) for i, name in enumerate(by)]


def cell_numbers(
    columns: Iterable[tuple[str, pa.Array]], posts: Array, numbers: dict[Cell, int]
) -> Array:
    """The cell of each of `posts`, by some named columns that are dictionary-encoded.

    `numbers` gains any new cells. Only a batch's distinct values pass through Python.
    """
    local, cells = np.zeros(len(posts), np.int64), list[Cell]([()])
    for name, column in columns:
        values = [cell_value(name, value) for value in column.dictionary.to_pylist()]
        codes = local * len(values) + numbers_of(column.indices, np.int32)[posts]
        local, distinct = pd.factorize(codes)
        pairs = (divmod(code, len(values)) for code in distinct.tolist())
        cells = [(*cells[cell], values[value]) for cell, value in pairs]
    return np.array([numbers.setdefault(cell, len(numbers)) for cell in cells])[local]


def _values(array: pa.Array) -> Array:
    return numbers_of(array, array.type.to_pandas_dtype())
