"""Who wrote a study's posts, and in what language; and the warnings that follow from it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.corpus.scratch import joined, records_of
from scm_spacy.errors import listing, warn
from scm_spacy.io.arrow import numbers_of
from scm_spacy.io.posts import RETWEET
from scm_spacy.matching.languages import language_names
from scm_spacy.measures.base import Measure
from scm_spacy.measures.language_fit import (
    FEWEST_WORDS,
    FEWEST_WORDS_IN_PART,
    refuse_misfit,
    warn_of_mixture,
    warn_of_other_languages,
)
from scm_spacy.measures.lexicon import LexiconMeasure
from scm_spacy.stats.sums import KeyedSums, sum_by
from scm_spacy.studies.scorer import Batch
from scm_spacy.studies.totals import Groups, Totals

_TOP_AUTHORS = 5
# Below this many posts a target is thin in any case, and a few authors always dominate.
_FEWEST_POSTS_TO_WARN = 20
# A corpus of some size in which this share of posts mention a target was searched for them.
_SEARCHED_SHARE, _SEARCHED_POSTS = 0.9, 500
AUTHORSHIP = np.dtype([("author", "<u8"), ("group", "<u4")])


class Authors(NamedTuple):
    """The exact counts of some authors, each with all their posts."""

    #: The distinct authors of each group, and of each slot in any cell.
    by_group: Array
    by_slot: Array
    #: For each target, the number of posts by each of its most active authors, in rising order.
    most: Array

    @classmethod
    def of(cls, hashes: Array, groups: Array, cells: int, slots: int) -> "Authors":
        """`hashes` and `groups` have the author and the group of each use."""
        (authors, distinct), size = pd.factorize(np.ascontiguousarray(hashes)), cells * slots
        by_group = np.bincount(pd.unique(authors * size + groups) % max(size, 1), minlength=size)
        named = np.flatnonzero(groups % slots)
        pairs = groups[named] % slots * len(distinct) + authors[named]
        pairs, posts = np.unique(pairs, return_counts=True)
        first = np.searchsorted(pairs, np.arange(slots + 1) * len(distinct))
        by_slot, most = np.diff(first), np.zeros((slots, _TOP_AUTHORS), np.int64)
        for slot in np.flatnonzero(by_slot):
            own = np.append(most[slot], posts[first[slot] : first[slot + 1]])
            most[slot] = np.sort(own)[-_TOP_AUTHORS:]
        by_slot[0] = len(distinct)
        return cls(by_group, by_slot, most)

    def joined(self, others: "Authors") -> "Authors":
        most = np.sort(np.hstack([self.most, others.most]))[:, -_TOP_AUTHORS:]
        return Authors(self.by_group + others.by_group, self.by_slot + others.by_slot, most)


class AuthorCensus:
    """Notes the author of each use, so that `Authors` can count them a part at a time."""

    def __init__(self, slots: int) -> None:
        self._records: list[Array] = []
        self._retweets = np.zeros(slots, np.int64)
        self._anonymous = self._mentioning = 0

    def add(self, batch: Batch) -> None:
        posts, slots = batch.posts, batch.slots
        authors = numbers_of(batch.scored.scores["author"], np.uint64)[posts]
        known = authors != 0
        self._records.append(
            records_of(AUTHORSHIP, author=authors[known], group=batch.groups[known])
        )
        np.add.at(self._retweets, slots[batch.scored.flags[posts] & RETWEET != 0], 1)
        self._anonymous += int(np.count_nonzero(~known & (slots == 0)))
        self._mentioning += int(np.count_nonzero(np.bincount(posts[slots > 0])))

    def take_records(self) -> Array:
        records, self._records = self._records, []
        return joined(records, AUTHORSHIP)

    def merge(self, later: "AuthorCensus", _: Array) -> None:
        self._retweets += later._retweets
        self._anonymous += later._anonymous
        self._mentioning += later._mentioning

    def warn(self, groups: Groups, authors: Authors, unit: str) -> None:
        """Warn of any imbalance."""
        posts = groups.by_cell(groups.posts).sum(axis=0)
        large = posts >= _FEWEST_POSTS_TO_WARN
        warnings = {
            f"No {unit} mentions {{}}. In English, list plurals too.": posts == 0,
            f"Retweets are most of the {unit}s on {{}}. Compare with --drop-retweets.": (
                large & (2 * self._retweets > posts)
            ),
            f"{_TOP_AUTHORS} authors or fewer wrote most of the {unit}s on {{}}, so the scores "
            "speak mainly of them.": large & (2 * authors.most.sum(axis=1) > posts),
        }
        for message, applies in warnings.items():
            names = [name for slot, name in enumerate(groups.targets) if slot and applies[slot]]
            if names:
                warn(message.format(listing(names)))
        if large[0] and posts[0] < 2 * self._anonymous < 2 * posts[0]:
            sources = "they" if unit == "post" else "their documents"
            warn(
                f"{self._anonymous:,} of {posts[0]:,} {unit}s have no known author. Copies aside, "
                f"{sources} are taken to be independent, so the intervals may be too narrow."
            )
        if posts[0] >= _SEARCHED_POSTS and self._mentioning > _SEARCHED_SHARE * posts[0]:
            warn(
                f"Nearly all {unit}s mention a target, so the baseline is made of the targets, and "
                "a change that they share does not show against it. Add posts that were not "
                "chosen by these terms, or rely on the contrasts between targets."
            )


class LanguageCensus:
    """Counts each group's words by the language of their post, to check that the lexicon fits."""

    def __init__(self, lexicon: LexiconMeasure) -> None:
        self._measure, self._words = lexicon, KeyedSums(1)

    def add(self, batch: Batch) -> None:
        languages = numbers_of(batch.scored.scores["language"], np.uint8)[batch.posts]
        words = self._measure.words(batch.ratios[0])
        keys = batch.groups * len(language_names()) + languages
        self._words.add(keys, words[:, None], batch.passages(self._measure))

    def merge(self, later: "LanguageCensus", groups: Array) -> None:
        self._words.merge(later._words, groups, len(language_names()))

    def check(self, totals: Totals, renumbered: Array, min_coverage: float, unit: str) -> None:
        """Stop if the lexicon does not fit all the posts, or those of a cell or of a target."""
        if not min_coverage:
            return
        groups, lexicon = totals.groups, self._measure.matcher.lexicon
        words = self._by_group(groups, renumbered)
        matched = [totals.summary(d).evidence for d in range(len(lexicon.dimensions))]
        counts = groups.by_cell(np.column_stack([np.max(matched, axis=0), words]))

        whole = f"the {unit}s"
        parts = {whole: counts[:, 0].sum(axis=0)}
        parts |= _parts(groups, counts[:, 0], counts.sum(axis=0)[1:], unit)
        for posts, (matches, *by_language) in parts.items():
            if sum(by_language) >= (FEWEST_WORDS if posts == whole else FEWEST_WORDS_IN_PART):
                refuse_misfit(lexicon, posts, matches, by_language, min_coverage)
        warn_of_mixture(lexicon, parts[whole][1:].tolist())

    def check_english(self, measure: Measure, groups: Groups, renumbered: Array, unit: str) -> None:
        """Check what a model of English read: in all, in each cell and for each target."""
        words = groups.by_cell(self._by_group(groups, renumbered))[:, : len(groups.targets)]
        read = words[:, :1] if measure.reads_posts else words[:, 1:]
        whole = f"the {unit}s" if measure.reads_posts else f"the {unit}s that mention a target"
        parts = {whole: read.sum(axis=(0, 1))}
        parts |= _parts(groups, read.sum(axis=1), words[:, 1:].sum(axis=0), unit)
        warn_of_other_languages(measure.name, parts)

    def _by_group(self, groups: Groups, renumbered: Array) -> Array:
        words = sum_by(*self._words.items(), len(groups) * len(language_names()))
        return words.reshape(len(groups), len(language_names()))[np.argsort(renumbered)]


def _parts(groups: Groups, by_cell: Array, by_target: Array, unit: str) -> dict[str, Array]:
    """The counts of each cell and of each target, under their names in a message."""
    parts = {}
    for cell, own in zip(groups.cells if groups.by else (), by_cell, strict=False):
        values = ", ".join(map(" ".join, zip(groups.by, cell, strict=True)))
        parts[f"the {unit}s with {values}"] = own
    for name, own in zip(groups.targets[1:], by_target, strict=False):
        parts[f"the {unit}s on {name}"] = own
    return parts
