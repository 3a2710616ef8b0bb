"""Keep a user's copy of a lexicon under a name.

Describe one lexicon, and compare two.

The lexicon's own scores for some words: `scm lookup`.

High, neutral and low words by the age at which they are learned: Words of Warmth, section 5.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import recorded
from scm_spacy.keywords import as_list
from scm_spacy.lexicon.dimensions import (
    CLASS_NAMES,
    ScaleInput,
    ThresholdInput,
    ordinal_classes,
    poles_of,
    resolve_thresholds,
)
from scm_spacy.lexicon.loading import LexiconInput, load_lexicon, save_named
from scm_spacy.lexicon.model import PREDICTED, Lexicon, normal_form
from scm_spacy.lexicon.statistics import load_acquisition_ages
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.words import find_words


def install_lexicon(
    lexicon: LexiconInput,
    *,
    name: str | None = None,
    scale: ScaleInput | None = None,
    language: str | None = None,
    force: bool = False,
) -> Lexicon:
    """Save a lexicon in the user's data folder, so that its name loads it from now on.

    A different lexicon of the same name is replaced only with `force`.
    """
    loaded = load_lexicon(lexicon, scale=scale, language=language)
    named = replace(loaded, name=name or re.sub(r"[^\w.+-]+", "-", loaded.name).strip("-"))
    save_named(named, force=force)
    return named


@recorded("lexicon info")
def lexicon_info(
    lexicon: LexiconInput | None = None, *, scale: ScaleInput | None = None
) -> pd.DataFrame:
    """A row per dimension: its terms, rated and predicted, high and low, and by ordinal class."""
    loaded = load_lexicon(lexicon, scale=scale)
    phrases = np.array([" " in term for term in loaded.terms])
    rows = []
    for dimension, threshold in resolve_thresholds(loaded.dimensions, None).items():
        values = loaded.column(dimension)
        poles, classes = poles_of(values, threshold), ordinal_classes(values)
        predicted = loaded.is_predicted[:, loaded.dimensions.index(dimension)]
        rows.append(
            {
                "lexicon": loaded.name,
                "dimension": dimension,
                "terms": np.count_nonzero(~np.isnan(values)),
                "rated": np.count_nonzero(~np.isnan(values) & ~predicted),
                "predicted": np.count_nonzero(predicted),
                "phrases": np.count_nonzero(~np.isnan(values) & phrases),
                "threshold": threshold,
                "high": np.count_nonzero(poles > 0),
                "low": np.count_nonzero(poles < 0),
                **{name: np.count_nonzero(classes == at) for at, name in CLASS_NAMES.items()},
                "scale": "; ".join(dict.fromkeys(source.scale for source in loaded.sources)),
                "citation": " ".join(dict.fromkeys(s.citation for s in loaded.sources)).strip(),
                "hash": loaded.hash,
            }
        )
    return pd.DataFrame(rows)


@recorded("lexicon compare")
def compare_lexicons(
    first: LexiconInput, second: LexiconInput, *, scale: ScaleInput | None = None, top: int = 10
) -> pd.DataFrame:
    """A row per shared dimension: overlap, correlations, and agreement on high, neutral or low.

    `disagreements` lists the `top` terms whose values differ most, as dicts of `term`, `first`
    and `second`. A correlation is NaN where one side does not vary.
    """
    lexicons = [load_lexicon(given, scale=scale) for given in (first, second)]
    ours, theirs = (lexicon.to_frame() for lexicon in lexicons)
    shared = [dimension for dimension in ours.columns if dimension in theirs.columns]
    if not shared:
        raise ScmError(
            f"The lexicons share no dimension: one has {listing(ours.columns)}, and the other "
            f"{listing(theirs.columns)}. Name the columns to compare alike."
        )
    rows = []
    for dimension, threshold in resolve_thresholds(shared, None).items():
        sides = pd.DataFrame({"first": ours[dimension], "second": theirs[dimension]})
        both = sides.dropna().sort_index()
        varies = both.nunique().min() > 1
        poles = poles_of(both.to_numpy(), threshold)
        gaps = (both["first"] - both["second"]).abs().round(9)
        largest = gaps[gaps > 0].sort_values(ascending=False, kind="stable").index[: max(top, 0)]
        rows.append(
            {
                "dimension": dimension,
                "first_terms": sides["first"].count(),
                "second_terms": sides["second"].count(),
                "overlap": len(both),
                "pearson": both["first"].corr(both["second"]) if varies else np.nan,
                "spearman": both.rank().corr().iloc[0, 1] if varies else np.nan,
                "same_pole": np.mean(poles[:, 0] == poles[:, 1]) if len(both) else np.nan,
                "disagreements": both.loc[largest].reset_index().to_dict("records"),
            }
        )
    table = pd.DataFrame(rows)
    table.attrs["lexicons"] = [lexicon.describe() for lexicon in lexicons]
    return table


@recorded("lookup")
def lookup(
    words: str | Iterable[str],
    *,
    lexicon: LexiconInput | None = None,
    scale: ScaleInput | None = None,
    lemmas: bool = True,
) -> pd.DataFrame:
    """A row for each word or phrase: the `term` that it matches as a whole, and its values.

    A word that is not in the lexicon keeps its row, with missing values, and is named in a warning.
    """
    asked, loaded = as_list(words), load_lexicon(lexicon, scale=scale)
    if not asked:
        raise ScmError("Give the words to look up.")
    options = MatchOptions(lemmas=lemmas and not loaded.is_dictionary)
    matcher = Matcher(loaded, options, resolve_thresholds(loaded.dimensions, None))
    found = find_words(asked)
    values = np.full((len(asked), len(loaded.dimensions)), np.nan)
    terms: list[dict[str, None]] = [{} for _ in asked]
    listed = {term: entry for entry, term in enumerate(loaded.terms)}
    for layer, matches in zip(matcher.layers, matcher.match(found), strict=True):
        for i, match in enumerate(matches.first[:-1]):
            whole = match < matches.first[i + 1] and (
                matches.starts[match],
                matches.ends[match],
            ) == (found.first[i], found.first[i + 1])
            if whole:
                values[i, layer.dimensions] = loaded.values[
                    matches.entries[match], layer.dimensions
                ]
                terms[i][loaded.terms[matches.entries[match]]] = None
    for i, word in enumerate(asked):
        # A term that holds punctuation or a wildcard is looked up as it is listed.
        term = normal_form(word)
        if term in listed and ("*" in term or term in matcher.unmatchable):
            values[i], terms[i] = loaded.values[listed[term]], {term: None}
    if missing := [word for word, matched in zip(asked, terms, strict=True) if not matched]:
        warn(f"Not in {loaded.name}: {listing(missing, len(missing))}.")
    table = pd.DataFrame(values, columns=list(loaded.dimensions))
    table.insert(0, "word", asked)
    table.insert(1, "term", [", ".join(matched) or None for matched in terms])
    if loaded.is_predicted.any():
        predicted = {loaded.terms[row] for row in np.nonzero(loaded.is_predicted)[0]}
        origins = ["rated" if predicted.isdisjoint(matched) else PREDICTED for matched in terms]
        table["origin"] = pd.Series(origins).where(table["term"].notna())
    table.attrs["lexicon"] = loaded.describe()
    return table


@recorded("lexicon acquisition")
def acquisition(
    ages: PathInput,
    *,
    lexicon: LexiconInput | None = None,
    scale: ScaleInput | None = None,
    threshold: ThresholdInput | None = None,
) -> pd.DataFrame:
    """A row for each dimension and year of age: the `words` learned then, and their shares.

    `ages` is the file of Kuperman et al. (2012). A mean age of 7.9 is in the year of age 7.
    """
    loaded = load_lexicon(lexicon, scale=scale)
    values, years = loaded.to_frame().align(np.floor(load_acquisition_ages(ages)), "inner", axis=0)
    if values.empty:
        raise ScmError(f"No word of {ages} is in the lexicon {loaded.name}. Check both files.")
    parts = {}
    for dimension, limit in resolve_thresholds(loaded.dimensions, threshold).items():
        rated = values[dimension].notna().to_numpy()
        poles = poles_of(values[dimension].to_numpy()[rated], limit)
        kinds = pd.DataFrame({"high": poles > 0, "neutral": poles == 0, "low": poles < 0})
        by_age = kinds.groupby(years.to_numpy()[rated].astype(int))
        parts[dimension] = by_age.size().to_frame("words").join(by_age.mean())
    table = pd.concat(parts, names=["dimension", "age"]).reset_index()
    table.attrs["lexicon"] = loaded.describe()
    return table
