"""What a worker finds out about each post for a co-term study.

Unpack what the workers found into passages, and say which group each counts toward.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.copies import identity_columns
from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import list_array, number_array, numbers_of
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.posts import Posts
from scm_spacy.io.tables.base import plain_name
from scm_spacy.matching.languages import guess_languages
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.mentions import Mentions, TargetFinder, Windows
from scm_spacy.matching.scan import Matches
from scm_spacy.matching.words import Words, find_words
from scm_spacy.measures.column import column_numbers
from scm_spacy.measures.lexicon import TermCodes
from scm_spacy.measures.options import Settings
from scm_spacy.studies.design import Design, projection_variants, variant_matchers


class CotermScorer:
    """Gives each post:

    - the hashes of `identity_columns`; `by0`, `by1`, …; its `targets`; and its likely `language`;
    - `counts`: words, matched, high and low, under each matcher in turn;
    - `terms`: the codes of its matches;
    - with a window, `window_counts`, `window_terms` and the `window_sizes` of the latter, for
      each of its targets in turn;
    - `values`: one for each of `measures`, then again for each of `polar_variants`;
    - `notations`: how each column of `--mean` is written;
    - for examples, its `text`, if it mentions a target.
    """

    def __init__(self, settings: Settings, design: Design) -> None:
        self.design, self.finder = design, TargetFinder(design.targets)
        # Unlisting a target's term also stops its other forms from scoring as its lemma.
        unlisted = [] if design.keep_targets else self.finder.terms
        self.matcher = settings.matcher(unlisted)
        self.variants = variant_matchers(self.matcher, unlisted) if design.robustness else {}
        self.codes = TermCodes(self.matcher)
        id_names = [plain_name(settings.id_column)] if settings.id_column else FIELDS["id"]
        self._own_ids = plain_name(settings.author_column or "") not in id_names
        self.polar, self.polar_variants = None, {}
        if settings.polar:
            from scm_spacy.measures.projection import PolarColumns
            from scm_spacy.polar.projection.projector import WordProjection

            self.polar = PolarColumns.create(settings, self.matcher.options)
            projection = self.polar.projection
            if design.robustness and isinstance(projection, WordProjection):
                self.polar_variants = {
                    name: replace(self.polar, projection=replace(projection, matcher=matcher))
                    for name, matcher in projection_variants(projection.matcher).items()
                }
        #: The numbers whose means are compared.
        self.measures = (*(self.polar.names if self.polar else ()), *design.mean)
        if len(set(self.measures)) < len(self.measures):
            raise ScmError("--mean names a column that --polar also makes. Give one or the other.")

    def settings(self) -> dict[str, Any]:
        # It is applied at the end, so a study that it stopped can resume without it.
        return self.matcher.settings() | self.own_settings() | {"min_coverage": None}

    def own_settings(self) -> dict[str, Any]:
        return vars(self.design) | {"projection": self.polar.about if self.polar else None}

    def left_out(self, mentions: Mentions) -> Array | None:
        return None if self.design.keep_targets else mentions.covered

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        design, words = self.design, find_words(posts.texts)
        mentions = self.finder.find(words)
        left_out = self.left_out(mentions)
        columns = identity_columns(posts, words, design.by, own_ids=self._own_ids)
        columns["targets"] = list_array(mentions.first, mentions.targets)
        columns["language"] = number_array(guess_languages(words))
        for i, name in enumerate(design.by):
            columns[f"by{i}"] = posts.carried[name].dictionary_encode(null_encoding="encode")
        if design.examples:
            unwanted = np.diff(mentions.first) == 0
            columns["text"] = posts.texts.take(pa.array(np.arange(len(unwanted)), mask=unwanted))
        if self.measures:
            columns |= self._values(posts, words, left_out)

        matchers = [self.matcher, *self.variants.values()]
        matches = [matcher.match(words, left_out) for matcher in matchers]
        lengths = words.lengths(left_out)
        columns["counts"] = _counts(matchers, matches, lengths, np.arange(len(lengths) + 1))
        columns["terms"] = list_array(*self.codes.of(matches[0]))
        if design.window:
            windows = Windows(words, mentions, design.window)
            near = [[windows.matches(layer) for layer in layers] for layers in matches]
            first, codes = self.codes.of(near[0])
            columns["window_counts"] = _counts(
                matchers, near, windows.lengths(left_out), mentions.first
            )
            columns["window_terms"] = list_array(first[mentions.first], codes)
            columns["window_sizes"] = list_array(mentions.first, np.diff(first))
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def _values(self, posts: Posts, words: Words, left_out: Array | None) -> dict[str, pa.Array]:
        read, parts = [column_numbers(posts, name) for name in self.design.mean], []
        for polar in (self.polar, *self.polar_variants.values()):
            parts += [polar.places(posts.texts, words, left_out)] if polar else []
            parts += [numbers for numbers, _ in read]
        tables = {"values": np.column_stack(parts).astype(np.float64)}
        if read:
            tables["notations"] = np.column_stack([notations for _, notations in read])
        rows = np.arange(len(posts.texts) + 1)
        return {name: list_array(rows * x.shape[1], x.ravel()) for name, x in tables.items()}


def _counts(
    matchers: list[Matcher], matches: list[list[Matches]], lengths: Array, first: Array
) -> pa.Array:
    parts = []
    for matcher, layers in zip(matchers, matches, strict=True):
        counts, _ = matcher.count(lengths, layers)
        parts += [counts.words, counts.matched, counts.high, counts.low]
    rows = np.vstack(parts).T
    # No count exceeds the words, so a tweet's fit in a byte each, which keeps saved shards small.
    narrow = rows.astype(np.min_scalar_type(lengths.max(initial=0)), order="C")
    return list_array(first * rows.shape[1], narrow.ravel())


@dataclass(frozen=True)
class Passages:
    """A passage is a whole post, or the window around one target in a post."""

    #: Shape (passages, columns), as `CotermScorer` orders them.
    counts: Array
    #: Passage `p` has the term codes `terms[first_term[p]:first_term[p + 1]]`.
    first_term: Array
    terms: Array
    #: Each use of a passage: which passage, of which post, and toward which slot of `Totals`.
    used: Array
    posts: Array
    slots: Array
    #: How many of the posts mention any target.
    mentioning: int

    @classmethod
    def of(cls, batch: pa.RecordBatch, targets: int, counted: Array) -> "Passages":
        """Posts that are not `counted` are put to no use."""
        every = np.arange(len(batch))
        mentions = _values(batch["targets"].value_lengths())
        mentioning = np.repeat(every, mentions)
        named = _flat(batch["targets"]).astype(np.int64) + 1
        counts = [_flat(batch["counts"]).reshape(len(batch), -1)]
        sizes, terms = [_values(batch["terms"].value_lengths())], [_flat(batch["terms"])]
        # A post counts once toward all posts, and once toward each target that it mentions.
        uses = [(every, every, np.zeros_like(every)), (mentioning, mentioning, named)]
        if "window_counts" in batch.schema.names:
            counts.append(_flat(batch["window_counts"]).reshape(-1, counts[0].shape[1]))
            sizes.append(_flat(batch["window_sizes"]))
            terms.append(_flat(batch["window_terms"]))
            windows = len(batch) + np.arange(len(named))
            uses[1:] = [(windows, mentioning, named), (mentioning, mentioning, named + targets)]
        used, posts, slots = (np.concatenate(column) for column in zip(*uses, strict=True))
        if not counted.all():
            wanted = counted[posts]
            used, posts, slots = used[wanted], posts[wanted], slots[wanted]
        return cls(
            np.concatenate(counts, dtype=np.int32),
            np.cumsum(np.concatenate([[0], *sizes])),
            np.concatenate(terms, dtype=np.int32),
            used,
            posts,
            slots,
            int(np.count_nonzero(mentions * counted)),
        )


def _values(array: pa.Array) -> Array:
    return numbers_of(array, array.type.to_pandas_dtype())


def _flat(lists: pa.Array) -> Array:
    return _values(lists.flatten())
