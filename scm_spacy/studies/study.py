"""A co-term study's result: the tables that come of its evidence."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from scm_spacy.errors import listing
from scm_spacy.measures.base import Measure
from scm_spacy.studies.comparisons import (
    change_table,
    contrast_table,
    difference_table,
    robustness_table,
)
from scm_spacy.studies.correction import agreement
from scm_spacy.studies.correction.collection import Collected
from scm_spacy.studies.correction.tables import CorrectedTables, corrected_differences
from scm_spacy.studies.difference_words import difference_words_table
from scm_spacy.studies.disagreements import disagreement_table
from scm_spacy.studies.evidence.sample import Sample
from scm_spacy.studies.gathering import Evidence
from scm_spacy.studies.scorer import MAIN
from scm_spacy.studies.tables import score_table
from scm_spacy.studies.totals import Totals
from scm_spacy.studies.word_shifts import words_table


class Study:
    """The result of `study`. Each table is a DataFrame, worked out when it is first asked for.

    The lexicon has the tables `scores`, `contrasts` and `changes`. All other measures share
    `means`, `mean_contrasts` and `mean_changes`, which are None if there are no others. A table
    whose name starts with `overall_` is as it would be with no `by`. Labels are categoricals.

    `differences` compares the cells of `by` on every measure. `adjust` bears on it, on
    `difference_words` and on the two tables of changes, and on no score or contrast.

    With `ratings`, the tables named `corrected` say what the raters would say of all the passages,
    and `rating_agreement` how well each measure agrees with them. Without, those are None.

    In a study by sentence or paragraph, `posts` counts those, and each score and test also has its
    `effective_clusters`: for a test, those of the side that has fewer.

    Attributes:
        record: What `run.json` holds: settings, versions, lexicon, counts and warnings.
        measures: The measures of the study, with the lexicon's first.
    """

    def __init__(
        self, record: dict[str, Any], evidence: Evidence, rated: Collected | None = None
    ) -> None:
        self.record, self._evidence, self._rated = record, evidence, rated
        self._main, *self._others = (variants[MAIN] for variants in evidence.totals)
        self.measures: list[Measure] = [x.measure for x in (self._main, *self._others)]

    def __repr__(self) -> str:
        about = self.record["passages"]
        design = self._evidence.design
        subject = f"of {listing(design.targets)}" if design.targets else f"by {listing(design.by)}"
        return f"<Study {subject} in {about['total']:,} {about['unit']}s>"

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each target, cell and dimension, with the target `(all)` as the baseline.

        It counts `posts`, `authors`, `words`, and the `matched`, `high` and `low` terms, with
        `coverage` as matches per word. Then come the `score`, its 95% interval from `ci_low` to
        `ci_high`, the `baseline`, and whether it is too `thin` to rely on.
        """
        return self._table(score_table([self._main], self._evidence.authors))

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Within each cell, each `target` `versus` each other one, and versus `(rest)`.

        A row has the `difference`, its interval, `p`, `p_adjusted` and `thin`.
        """
        return self._table(contrast_table([self._main]))

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Each target's differences between cells, and its trends over time.

        A row's cell is compared with the one that has `versus` in the column `across`.
        `net_of_baseline` says whether the change in all posts was taken out. With `adjust`, it has
        the further columns of `differences`.
        """
        return self._table(change_table([self._main]))

    @cached_property
    def differences(self) -> pd.DataFrame | None:
        """The scores themselves between cells, for `(all)` and each target. None without `by`.

        It has the columns of `changes`, and the dimensions of every measure. With `adjust`, a row
        also has what it is `adjusted_for`, and the `unadjusted` difference. It counts the
        `values_shared` by both sides, and the `values_left_out` with their `posts_left_out` and
        `share_left_out` of the posts, and names them in `left_out`. A row that could not be
        adjusted has a `reason`. The `weakest_value` is the one whose weight has the least evidence
        behind it: `weakest_posts` on its smaller side carry `weakest_weight` of the mix, and the
        difference over the other values is `without_weakest`.
        """
        measures = [self._main, *self._others] if self._main.groups.by else []
        return self._if_any(difference_table, measures)

    @cached_property
    def difference_words(self) -> pd.DataFrame | None:
        """Each `term`'s `contribution` to the lexicon's `differences`, adjusted as they are.

        A row also has how often the term was `matched` in its cell and in the other one
        (`versus_matched`). Trends have no rows. Unless `top` is given, only the 2,000 differences
        with the lowest `p` have. None without `by`, or with too many cells to count words in each.
        """
        terms, top = self._evidence.finest_terms, self._evidence.design.top
        if self.differences is None or not terms.by_cell:
            return None
        return difference_words_table(self.differences, self._main, terms, top)

    @cached_property
    def words(self) -> pd.DataFrame:
        """Each `term`'s `contribution` to the distance between a score and its baseline.

        A row also has the term's `pole`, whether it was `negated`, and how often it was `matched`
        with the target and in all posts (`baseline_matched`).
        """
        if not self._evidence.terms.by_cell:
            return self.overall_words
        return words_table(self._main, self._evidence.terms, self._evidence.design.top)

    @cached_property
    def examples(self) -> pd.DataFrame | None:
        """The `text` of some posts for each top `term`. None without `examples` and targets."""
        return self._evidence.examples.table() if self._evidence.examples else None

    @cached_property
    def concordance(self) -> pd.DataFrame | None:
        """A random sample of each target's passages in each cell. None without `examples`.

        It has the columns of the function `concordance`, which lists them all. Its `text` is masked
        and cut as in `examples`, and it has no clusters, and no ids but the names of documents.
        """
        about = self.record["passages"]
        return self._evidence.sample.table(files=about["text_files"] >= about["documents"] > 0)

    @cached_property
    def mentions(self) -> pd.DataFrame | None:
        """For each `term` of each target, its number of `mentions` and of `posts` with one.

        `excluded` counts its further occurrences, inside a phrase of `exclude`. Those phrases are
        counted too, under the target `(excluded)`. None if there is no term to count.
        """
        return self._evidence.mentions.table()

    @cached_property
    def extremes(self) -> pd.DataFrame | None:
        """The `text` of each target's extreme passages. None without a model and `examples`.

        For each `dimension`, the `kind` is `highest` or `lowest`, or `above_lexicon` or
        `below_lexicon` for the passages whose `score` is furthest from their `lexicon_score`. A
        long text is quoted around the first of its `mentions`, though its score is of them all.
        `stereotype` has only the `highest` of the flagged passages, with their probabilities.
        """
        return self._evidence.extremes.table()

    @cached_property
    def disagreements(self) -> pd.DataFrame | None:
        """Each target's portrayal beside its lexicon score, over all cells. None without one.

        The `score` and the `lexicon_score` each have a `rank` among the targets, from 1 for the
        highest, and a `lean`. That is `high` or `low` where the 95% interval leaves out 0, or for
        the lexicon the score of `(rest)`, and `unclear` where it does not or is thin. `opposite`
        marks leans that conflict. `correlation` is Pearson's, over the `passages` that have both.
        """
        if self.overall_means is None or not self._evidence.design.targets:
            return None
        tables = self.overall_means, self.overall_scores, self.overall_contrasts
        return disagreement_table(*tables, self._evidence.correlations)

    @cached_property
    def robustness(self) -> pd.DataFrame | None:
        """Each test under each `variant` of the settings. None unless `robustness` was given.

        `same_sign` and `same_significance` compare a row with that of the variant `main`.
        """
        if not self._evidence.design.robustness:
            return None
        totals = self._evidence.totals
        # With no targets the tests are those of `differences`, which all measures share.
        families = [totals[:1], totals[1:]] if self._evidence.design.targets else [totals]
        return self._table(robustness_table(families))

    @cached_property
    def means(self) -> pd.DataFrame | None:
        """As `scores`, for the other measures. `scored` counts the posts that have a value."""
        return self._if_any(score_table, self._others)

    @cached_property
    def mean_contrasts(self) -> pd.DataFrame | None:
        """As `contrasts`, for the other measures."""
        return self._if_any(contrast_table, self._others)

    @cached_property
    def mean_changes(self) -> pd.DataFrame | None:
        """As `changes`, for the other measures."""
        return self._if_any(change_table, self._others)

    @cached_property
    def overall_scores(self) -> pd.DataFrame:
        """`scores` over all cells."""
        return self._table(score_table([self._overall_main], self._evidence.pooled_authors))

    @cached_property
    def overall_contrasts(self) -> pd.DataFrame:
        """`contrasts` over all cells."""
        return self._table(contrast_table([self._overall_main]))

    @cached_property
    def overall_words(self) -> pd.DataFrame:
        """`words` over all cells."""
        terms = self._evidence.terms.pooled()
        return words_table(self._overall_main, terms, self._evidence.design.top)

    @cached_property
    def overall_means(self) -> pd.DataFrame | None:
        """`means` over all cells."""
        return self._if_any(score_table, self._overall_others)

    @cached_property
    def overall_mean_contrasts(self) -> pd.DataFrame | None:
        """`mean_contrasts` over all cells."""
        return self._if_any(contrast_table, self._overall_others)

    @cached_property
    def corrected(self) -> pd.DataFrame | None:
        """For each target, cell and rated `dimension`, the raters' mean over all its passages.

        That is the `score`, with its 95% interval from `ci_low` to `ci_high`, on the scale of the
        `measure` that it corrects. `rated` counts the rated ones among the `posts`. Beside it are
        the `uncorrected` score, the `raters_mean` from the ratings alone, and the `slope` of the
        ratings on the measure. `more_to_halve` further ratings would halve the interval. It is
        missing where no number would. A row with no score or no interval has a `reason`.
        """
        return self._corrected.scores() if self._corrected else None

    @cached_property
    def corrected_contrasts(self) -> pd.DataFrame | None:
        """As `contrasts`, for the corrected scores. No target is compared with `(rest)`."""
        return self._corrected.contrasts() if self._corrected else None

    @cached_property
    def corrected_differences(self) -> pd.DataFrame | None:
        """As `differences`, for the corrected scores, with trends and with `adjust`."""
        if not (self._rated and self._main.groups.by):
            return None
        return corrected_differences(self._rated, self._main.groups, self._main.adjust)

    @cached_property
    def overall_corrected(self) -> pd.DataFrame | None:
        """`corrected` over all cells, each weighted by its passages and not by its ratings."""
        return self._overall_corrected.scores() if self._overall_corrected else None

    @cached_property
    def overall_corrected_contrasts(self) -> pd.DataFrame | None:
        """`corrected_contrasts` over all cells."""
        return self._overall_corrected.contrasts() if self._overall_corrected else None

    @cached_property
    def rating_agreement(self) -> pd.DataFrame | None:
        """How each `measure` agrees with the raters, for each target and for all `(pooled)`.

        Pearson's `correlation`, its 95% interval, `spearman` and the two means are over the `rated`
        passages that were `scored`. Krippendorff's interval `alpha`, from `alpha_low` to
        `alpha_high`, is the agreement of the `raters` on the passages that were `rated_twice`.
        """
        return agreement.agreement_table(self._rated) if self._rated else None

    @cached_property
    def rated_passages(self) -> pd.DataFrame | None:
        """Each rated passage's `score` by the measure, beside the mean `rating` of its `raters`."""
        return agreement.rated_table(self._rated).reset_index(drop=True) if self._rated else None

    @cached_property
    def rating_disagreements(self) -> pd.DataFrame | None:
        """The 20 `rated_passages` with the largest `gap` on each dimension.

        The gap is the score less the rating. A `--mean` column first gets the raters' mean and
        spread, unless both are on 0 to 1. With `examples`, a row has its `text`, masked and cut.
        """
        return agreement.disagreement_table(self._rated) if self._rated else None

    def values_of(self, column: str) -> list[str]:
        """List the values of a column.

        Args:
            column: One of the `by` columns.

        Returns:
            The values that were found in it.
        """
        groups = self._main.groups
        position = groups.position(column)
        return list(dict.fromkeys(cell[position] for cell in groups.cells))

    def scores_by(self, column: str, rename: Callable[[str], str] = str) -> pd.DataFrame:
        """Pool the scores over all `by` columns but one.

        Args:
            column: The one to keep.
            rename: A function of its values. Those to which it gives the same name are pooled.

        Returns:
            A table like `scores`, without the count of authors.
        """
        return self._table(score_table([self._main.pooled([column], rename)]))

    def means_by(self, column: str, rename: Callable[[str], str] = str) -> pd.DataFrame | None:
        """Pool the means over all `by` columns but one.

        Args:
            column: The one to keep.
            rename: A function of its values. Those to which it gives the same name are pooled.

        Returns:
            A table like `means`, or None if the study has no other measures.
        """
        return self._if_any(
            score_table, [totals.pooled([column], rename) for totals in self._others]
        )

    def _table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Only where `posts` counts parts of texts does it say too little of the evidence."""
        if self.record["passages"]["unit"] == "post":
            del table["effective_clusters"]
        return table

    def _if_any(
        self, table: Callable[[Sequence[Totals]], pd.DataFrame], measures: Sequence[Totals]
    ) -> pd.DataFrame | None:
        return self._table(table(measures)) if measures else None

    @cached_property
    def _corrected(self) -> CorrectedTables | None:
        return CorrectedTables(self._rated, self._main.groups) if self._rated else None

    @cached_property
    def _overall_corrected(self) -> CorrectedTables | None:
        return CorrectedTables(self._rated, self._overall_main.groups) if self._rated else None

    @cached_property
    def _overall_main(self) -> Totals:
        return self._main.pooled()

    @cached_property
    def _overall_others(self) -> list[Totals]:
        return [totals.pooled() for totals in self._others]


def scores_and_means(study: Study) -> pd.DataFrame:
    """The scores of all measures as one table, in which `dimension` tells them apart."""
    if study.means is None:
        return study.scores
    parts = [study.scores, study.means]
    counts = {name: "Int64" for part in parts for name in part.select_dtypes("integer")}
    return pd.concat(parts, ignore_index=True).astype({**counts, "dimension": "category"})


def variant_names(study: Study) -> list[tuple[Measure, list[str]]]:
    """Each measure, and the other settings under which its tests were repeated."""
    return [(variants[MAIN].measure, list(variants)[1:]) for variants in study._evidence.totals]


def sample_of(study: Study) -> Sample:
    """What knows the columns of `Study.concordance`."""
    return study._evidence.sample
