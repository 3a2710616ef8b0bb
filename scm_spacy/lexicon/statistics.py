"""Tables about lexicons: their classes, their agreement, and the age at which words are learned.

The first and the last are Figures 1 and 2 of Words of Warmth (Mohammad 2025), for any lexicon.
"""

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput
from scm_spacy.io.tables.base import find_column
from scm_spacy.io.tables.reading import read_numbers, read_one_table
from scm_spacy.lexicon.dimensions import CLASS_NAMES, ordinal_classes, poles_of, resolve_thresholds
from scm_spacy.lexicon.formats.tables import blank_summary_row
from scm_spacy.lexicon.model import Lexicon, normal_form


def count_terms(lexicon: Lexicon) -> pd.DataFrame:
    """A row for each dimension, with its terms counted by origin, by pole and by ordinal class."""
    is_phrase = np.array([" " in term for term in lexicon.terms])
    scales = dict.fromkeys(source.scale for source in lexicon.sources)
    citations = dict.fromkeys(source.citation for source in lexicon.sources)
    rows = []
    for dimension, threshold in resolve_thresholds(lexicon.dimensions, None).items():
        values = lexicon.column(dimension)
        has_value = ~np.isnan(values)
        predicted = lexicon.is_predicted[:, lexicon.dimensions.index(dimension)]
        poles, classes = poles_of(values, threshold), ordinal_classes(values)
        rows.append(
            {
                "lexicon": lexicon.name,
                "dimension": dimension,
                "terms": np.sum(has_value),
                "rated": np.sum(has_value & ~predicted),
                "predicted": np.sum(predicted),
                "phrases": np.sum(has_value & is_phrase),
                "threshold": threshold,
                "high": np.sum(poles > 0),
                "low": np.sum(poles < 0),
                **{name: np.sum(classes == number) for number, name in enumerate(CLASS_NAMES, -3)},
                "scale": "; ".join(scales),
                "citation": " ".join(citations).strip(),
                "hash": lexicon.hash,
            }
        )
    return pd.DataFrame(rows)


def compare(first: Lexicon, second: Lexicon, top: int) -> pd.DataFrame:
    """A row for each shared dimension, with the agreement on the terms that both lexicons have."""
    shared = [dimension for dimension in first.dimensions if dimension in second.dimensions]
    if not shared:
        raise ScmError(
            f"The lexicons share no dimension: one has {listing(first.dimensions)}, and the other "
            f"{listing(second.dimensions)}. Name the columns to compare alike."
        )
    frames = {"first": first.to_frame(), "second": second.to_frame()}
    rows = []
    for dimension, threshold in resolve_thresholds(shared, None).items():
        either = pd.DataFrame({side: frame[dimension] for side, frame in frames.items()})
        both = either.dropna().sort_index()
        varies = both.nunique().min() > 1
        poles = poles_of(both.to_numpy(), threshold)
        gaps = (both["first"] - both["second"]).abs().round(9)
        largest = gaps[gaps > 0].sort_values(ascending=False, kind="stable").index[: max(top, 0)]
        rows.append(
            {
                "dimension": dimension,
                "first_terms": either["first"].count(),
                "second_terms": either["second"].count(),
                "overlap": len(both),
                "pearson": both["first"].corr(both["second"]) if varies else np.nan,
                "spearman": both.rank().corr().iloc[0, 1] if varies else np.nan,
                "same_pole": np.mean(poles[:, 0] == poles[:, 1]) if len(both) else np.nan,
                "disagreements": both.loc[largest].reset_index().to_dict("records"),
            }
        )
    return pd.DataFrame(rows)


def shares_by_age(lexicon: Lexicon, ages: PathInput, thresholds: dict[str, float]) -> pd.DataFrame:
    """The shares of high, neutral and low words among those learned in each year of age."""
    values, years = lexicon.to_frame().align(np.floor(load_acquisition_ages(ages)), "inner", axis=0)
    if values.empty:
        raise ScmError(f"No word of {ages} is in the lexicon {lexicon.name}. Check both files.")
    tables = {}
    for dimension, threshold in thresholds.items():
        has_value = values[dimension].notna().to_numpy()
        poles = poles_of(values[dimension].to_numpy()[has_value], threshold)
        regions = pd.DataFrame({"high": poles > 0, "neutral": poles == 0, "low": poles < 0})
        by_age = regions.groupby(years.to_numpy()[has_value].astype(int))
        tables[dimension] = by_age.size().to_frame("words").join(by_age.mean())
    return pd.concat(tables, names=["dimension", "age"]).reset_index()


def load_acquisition_ages(path: PathInput) -> pd.Series:
    """The mean age at which each word is learned, from the file of Kuperman et al. (2012)."""
    table = read_one_table(path, {"word"})
    word, age = (find_column(table.name, table.header, name) for name in ("Word", "Rating.Mean"))
    if word is None or age is None:
        raise ScmError(f"{table.name} needs the columns Word and Rating.Mean.")
    terms = pd.Index([normal_form(term) for term in table.columns[word]], name="term")
    values = read_numbers(table, age)
    blank_summary_row(table, table.columns[word], values[:, None])
    ages = pd.Series(values, terms, name="age")[terms != ""].dropna()
    return ages[~ages.index.duplicated()]
