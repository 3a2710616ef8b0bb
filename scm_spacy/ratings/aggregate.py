"""From raw ratings to a lexicon, with its reliability and a report on the raters."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import takes
from scm_spacy.lexicon.model import normal_form
from scm_spacy.ratings.answers import JOIN, brief
from scm_spacy.ratings.readers.sheet import check_draws
from scm_spacy.ratings.reliability import reliability_table
from scm_spacy.ratings.scales import unknown_scale
from scm_spacy.ratings.scores import word_table
from scm_spacy.ratings.screening import Screened, rater_table, screen


@dataclass(frozen=True, eq=False)
class AggregatedRatings:
    """The result of `aggregate_ratings`."""

    #: A row per term and a column per dimension, on −1 to 1. `load_lexicon` takes it.
    lexicon: pd.DataFrame
    #: Per dimension and term: mean, SD and count on the scale of the ratings, and ordinal class.
    words: pd.DataFrame
    #: Table 1 of Words of Warmth: a row per dimension, with its split-half reliability.
    summary: pd.DataFrame
    raters: pd.DataFrame
    #: Each answer that does not count, with its file, line and reason.
    left_out: pd.DataFrame
    #: What was read, the settings and the warnings.
    record: dict[str, Any]


@takes(screen)
def aggregate(
    ratings: TablesInput, *, trials: int = 1000, seed: int = 0, **options: Any
) -> AggregatedRatings:
    """Words of Warmth, section 3."""
    check_draws("--trials", trials, seed)
    with logged_warnings() as warnings:
        screened = screen(ratings, **options)
        if screened.scale is None:
            raise unknown_scale(screened.before)
        if screened.after.empty:
            raise ScmError(
                f"Every rater is dropped, so no rating is left: {listing(screened.dropped)}. "
                "Check the accepted answers, or lower --min-accuracy."
            )
        words = word_table(screened, screened.scale)
        lexicon = _lexicon(words)
        _warn_of_terms(screened, lexicon)
        summary = _summary(words, reliability_table(screened, trials, seed))
    record = screened.record("ratings aggregate", warnings, trials=trials, seed=seed)
    raters, left_out = rater_table(screened), screened.answers.left_out()
    return AggregatedRatings(lexicon, words, summary, raters, left_out, record)


def _lexicon(words: pd.DataFrame) -> pd.DataFrame:
    if "term" in (dimensions := list(words["dimension"].unique())):
        raise ScmError("A dimension cannot be called 'term'. Rename it with --dimension.")
    scores = words.pivot(index="term", columns="dimension", values="score")[dimensions]
    return scores.rename_axis(columns=None).reset_index()


def _warn_of_terms(screened: Screened, lexicon: pd.DataFrame) -> None:
    terms = lexicon["term"].tolist()
    rated = {item for key in screened.answers.rows["item"].unique() for item in key.split(JOIN)}
    if lost := rated - set(terms) - screened.ignored - {""}:
        shown = listing(map(brief, sorted(lost)))
        warn(f"These items have no rating left, and are not in the lexicon: {shown}.")
    if empty := [name for name in screened.answers.dimensions if name not in lexicon]:
        warn(f"No rating of {listing(empty)} is left, so the lexicon lacks it.")
    forms = Counter(map(normal_form, terms))
    if twins := [term for term in terms if forms[normal_form(term)] > 1]:
        warn(
            f"Items that differ only in case are scored apart: {listing(map(brief, twins))}. A "
            "lexicon uses the lower-case one. Spell them alike to pool their ratings."
        )
    if not (lexicon.drop(columns="term") < 0).any(axis=None):
        warn(
            "No score is negative, so the lexicon does not show its scale. Load it with --scale 1."
        )


def _summary(words: pd.DataFrame, reliability: pd.DataFrame) -> pd.DataFrame:
    """For best-worst data, an item's count is its appearances."""
    counts = words.groupby("dimension", sort=False)["count"]
    table = counts.agg(words="size", ratings_per_word="mean").reset_index()
    whole = dict.fromkeys(reliability.select_dtypes("integer"), "Int64")
    table = table.merge(reliability.astype(whole), how="left", on="dimension")
    unsplit = ~table["dimension"].isin(reliability["dimension"])
    table["reason"] = table["reason"].mask(unsplit, "warmth has no best-worst tuples of its own")
    first = ["dimension", "words", "raters", "ratings", "ratings_per_word"]
    return table[[*first, *table.columns.drop(first)]]
