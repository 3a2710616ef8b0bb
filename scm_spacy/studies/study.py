"""A co-term study: one pass over the posts, and the tables that come of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.copies import clustered
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.runs import Run
from scm_spacy.corpus.workspace import Workspace
from scm_spacy.errors import listing, warn
from scm_spacy.measures.language_fit import check_fit
from scm_spacy.measures.options import Settings
from scm_spacy.studies.accumulation import TOP_AUTHORS, Evidence, Totaller
from scm_spacy.studies.comparisons import change_table, contrast_table
from scm_spacy.studies.design import Design
from scm_spacy.studies.robustness import robustness_table
from scm_spacy.studies.scorer import CotermScorer
from scm_spacy.studies.scores import SCORED, mean_table, score_table
from scm_spacy.studies.totals import Totals
from scm_spacy.studies.word_shifts import words_table

REJECTS = "rejects.jsonl"
# Below this many posts a target is thin in any case, and a few authors always dominate.
_FEWEST_POSTS_TO_WARN = 20
# A corpus of some size in which this share of posts mention a target was searched for them.
_SEARCHED_SHARE, _SEARCHED_POSTS = 0.9, 500
_FULL_SHARE = 0.95


@dataclass(frozen=True, repr=False)
class Study:
    """The results of `scm_spacy.study`. Each table is worked out when it is first asked for."""

    #: What `run.json` holds: settings, versions, lexicon, counts and warnings.
    record: dict[str, Any]
    _evidence: Evidence
    _design: Design

    def __repr__(self) -> str:
        posts = self.record["counts"]["posts"]
        return f"<Study of {listing(self._design.targets)} in {posts:,} posts>"

    @cached_property
    def scores(self) -> pd.DataFrame:
        return score_table(self._evidence.totals, self._evidence.authors, self._denominator)

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        return contrast_table(self._evidence.totals, self._denominator)

    @cached_property
    def changes(self) -> pd.DataFrame:
        return change_table(self._evidence.totals, self._denominator)

    @cached_property
    def words(self) -> pd.DataFrame:
        evidence = self._evidence
        if not evidence.terms.by_cell:
            return self.overall_words
        return words_table(evidence.totals, evidence.terms, self._denominator, self._design.top)

    @cached_property
    def overall_scores(self) -> pd.DataFrame:
        """The scores as they would be with no `by`."""
        return score_table(self._overall, self._evidence.pooled_authors, self._denominator)

    @cached_property
    def overall_contrasts(self) -> pd.DataFrame:
        """The contrasts as they would be with no `by`."""
        return contrast_table(self._overall, self._denominator)

    @cached_property
    def overall_words(self) -> pd.DataFrame:
        """The words as they would be with no `by`."""
        terms = self._evidence.terms.pooled()
        return words_table(self._overall, terms, self._denominator, self._design.top)

    @cached_property
    def examples(self) -> pd.DataFrame | None:
        """None unless the study was run with `examples`."""
        return self._evidence.examples.table(self.overall_words) if self._design.examples else None

    @cached_property
    def robustness(self) -> pd.DataFrame | None:
        """None unless the study was run with `robustness`."""
        if not self._design.robustness:
            return None
        return robustness_table(self._evidence, self._denominator, self._design.mean)

    @cached_property
    def means(self) -> pd.DataFrame | None:
        """None unless the study was run with `polar` or `mean`, as are the four below."""
        return mean_table(self._evidence.means) if self._evidence.means else None

    @cached_property
    def mean_contrasts(self) -> pd.DataFrame | None:
        return contrast_table(self._evidence.means, SCORED) if self._evidence.means else None

    @cached_property
    def mean_changes(self) -> pd.DataFrame | None:
        return change_table(self._evidence.means, SCORED) if self._evidence.means else None

    @cached_property
    def overall_means(self) -> pd.DataFrame | None:
        return mean_table(self._overall_means) if self._overall_means else None

    @cached_property
    def overall_mean_contrasts(self) -> pd.DataFrame | None:
        return contrast_table(self._overall_means, SCORED) if self._overall_means else None

    def values_of(self, column: str) -> list[str]:
        """The values found in one of the `by` columns."""
        totals = self._evidence.totals
        return list(dict.fromkeys(cell[totals.position(column)] for cell in totals.cells))

    def scores_by(self, column: str, rename: Callable[[str], str] = str) -> pd.DataFrame:
        """The scores by one of the `by` columns alone, without the count of authors.

        Values that `rename` gives the same name are pooled.
        """
        totals = self._evidence.totals.pooled([column], rename)
        table = score_table(totals, np.zeros(totals.size, int), self._denominator)
        return table.drop(columns="authors")

    @cached_property
    def _overall(self) -> Totals:
        return self._evidence.totals.pooled([])

    @cached_property
    def _overall_means(self) -> Totals | None:
        return self._evidence.means.pooled([]) if self._evidence.means else None

    @property
    def _denominator(self) -> str:
        return str(self.record["settings"]["denominator"])


def run_study(
    inputs: Inputs,
    scorer: CotermScorer,
    settings: Settings,
    warnings: list[str],
    space: Workspace | None = None,
) -> Study:
    """`warnings` is the log that goes into the record of the run."""
    design = scorer.design
    if design.window and settings.denominator == "posts":
        warn(
            "With --denominator posts, a window has less chance of any match than the whole posts "
            "of the baseline and of (rest). Compare only targets, or use another denominator."
        )
    if scorer.polar and scorer.polar.reads_whole and not design.keep_targets:
        warn(
            "An encoder reads the targets' own terms too, so its own view of them is part of any "
            "difference in the polar means. Word vectors leave them out."
        )
    with TemporaryDirectory(dir=space.scratch if space else None) as scratch:
        carried = dict.fromkeys(design.by, "--by") | dict.fromkeys(design.mean, "--mean")
        request = settings.request(carried, optional=("author",))
        run = Run(
            inputs, request, Job(scorer, settings.filters()), settings.execution(space, REJECTS)
        )
        totaller = Totaller(scorer, settings.denominator, Path(scratch))
        totaller.add_all(clustered(run, Path(scratch)))
        evidence = totaller.finish()
        check_fit(scorer.matcher.lexicon, evidence.totals, evidence.languages, design.min_coverage)
        _warn_of_imbalance(evidence)
        if evidence.means:
            _warn_of_gaps(evidence.means, design.mean)
    record = settings.record("coterms", run, scorer.matcher, warnings, **scorer.own_settings())
    return Study(record, evidence, design)


def _warn_of_gaps(means: Totals, columns: tuple[str, ...]) -> None:
    sums = means.by_group
    posts, scored = sums.posts[:: means.slots].sum(), sums.matched[:, :: means.slots].sum(axis=1)
    for name, count in zip(means.dimensions, scored, strict=True):
        if name in columns and count < _FULL_SHARE * posts:
            warn(f"Only {count:,.0f} of {posts:,.0f} posts have a value for --mean {name}.")


def _warn_of_imbalance(evidence: Evidence) -> None:
    totals = evidence.totals
    posts = totals.by_group.posts.reshape(-1, totals.slots).sum(axis=0)

    def names(chosen: Any) -> str:
        return listing(
            name for name, flag in zip(totals.targets[1:], chosen[1:], strict=False) if flag
        )

    large = posts >= _FEWEST_POSTS_TO_WARN
    if unmentioned := names(posts == 0):
        warn(f"No post mentions {unmentioned}. Terms match as listed, so list plurals too.")
    if retweeted := names(large & (2 * evidence.retweets > posts)):
        warn(f"Retweets are most of the posts on {retweeted}. Compare with --drop-retweets.")
    if narrow := names(large & (2 * evidence.top_author_posts > posts)):
        warn(
            f"{TOP_AUTHORS} authors or fewer wrote most of the posts on {narrow}, so the scores "
            "speak mainly of them."
        )
    if large[0] and posts[0] < 2 * evidence.anonymous < 2 * posts[0]:
        warn(
            f"{evidence.anonymous:,} of {posts[0]:,} posts have no known author. Copies aside, "
            "they are taken to be independent, so the intervals may be too narrow."
        )
    if posts[0] >= _SEARCHED_POSTS and evidence.mentioning > _SEARCHED_SHARE * posts[0]:
        warn(
            "Nearly all posts mention a target, so the baseline is made of the targets, and a "
            "change that they share does not show against it. Add posts that were not chosen by "
            "these terms, or rely on the contrasts between targets."
        )
