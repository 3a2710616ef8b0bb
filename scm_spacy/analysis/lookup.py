"""The lexicon's own scores for some words: `scm lookup`."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.record import recorded
from scm_spacy.keywords import as_list
from scm_spacy.lexicon.entries import normal_form
from scm_spacy.lexicon.loading import LexiconInput, load_lexicon
from scm_spacy.lexicon.model import PREDICTED
from scm_spacy.lexicon.scale import ScaleInput
from scm_spacy.lexicon.thresholds import resolve_thresholds
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.words import find_words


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
