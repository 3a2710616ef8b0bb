"""From raw ratings to a lexicon, with its reliability and a report on the raters."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.lexicon.entries import normal_form
from scm_spacy.lexicon.scale import ScaleInput
from scm_spacy.ratings.cells import JOIN
from scm_spacy.ratings.folder import new_record, save_tables
from scm_spacy.ratings.options import as_list, check_draws
from scm_spacy.ratings.raters import rater_table
from scm_spacy.ratings.reliability import reliability_table
from scm_spacy.ratings.scales import unknown_scale
from scm_spacy.ratings.scores import word_table
from scm_spacy.ratings.screening import Screened, screen
from scm_spacy.ratings.sources import RatingsInput

_TABLES = ("lexicon", "words", "summary", "raters", "left_out")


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

    def save(self, folder: PathInput) -> list[Path]:
        """Write each table as CSV, and the record as `run.json`. Returns the paths."""
        return save_tables({name: getattr(self, name) for name in _TABLES}, self.record, folder)


def aggregate_ratings(
    ratings: RatingsInput,
    *,
    scale: ScaleInput | None = None,
    gold: RatingsInput | None = None,
    min_accuracy: float = 0.8,
    drop_raters: str | Sequence[str] | None = None,
    ignore_items: str | Sequence[str] | None = None,
    trials: int = 1000,
    seed: int = 0,
    **reading: Any,
) -> AggregatedRatings:
    """Screen raw ratings and average them into a lexicon, as in Words of Warmth, section 3.

    `ratings` and `gold` are paths or DataFrames. Raters who get under `min_accuracy` of the gold
    questions right lose all their ratings, and so do `drop_raters`. `ignore_items` are attention
    checks or placeholders, which get no score. Where the files do not show how to read them,
    give `layout`, `item_column`, `rater_column`, `rating_column`, `dimension`, `recode` or
    `file_per_rater`.
    """
    check_draws("--trials", trials, seed)
    settings: dict[str, Any] = reading | {
        "min_accuracy": min_accuracy,
        "drop_raters": as_list(drop_raters),
        "ignore_items": as_list(ignore_items),
    }
    with logged_warnings() as warnings:
        screened = screen(ratings, scale=scale, gold=gold, **settings)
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
    golds: Any = gold if isinstance(gold, list | tuple) else [gold]
    record = new_record(
        "ratings aggregate",
        read=screened.account(),
        gold=[str(one) for one in golds if not isinstance(one, pd.DataFrame | None)],
        settings=settings | {"trials": trials, "seed": seed},
        warnings=warnings,
    )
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
        warn(
            f"These items have no rating left, and are not in the lexicon: {listing(sorted(lost))}."
        )
    if empty := [name for name in screened.answers.dimensions if name not in lexicon]:
        warn(f"No rating of {listing(empty)} is left, so the lexicon lacks it.")
    forms = Counter(map(normal_form, terms))
    if twins := [term for term in terms if forms[normal_form(term)] > 1]:
        warn(
            f"Items that differ only in case are scored apart: {listing(twins)}. A lexicon uses "
            "the lower-case one. Spell them alike to pool their ratings."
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
