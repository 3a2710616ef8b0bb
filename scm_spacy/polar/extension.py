"""Predict values for unrated words from embeddings: `scm lexicon extend`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from scm_spacy.arrays import Array
from scm_spacy.embeddings.base import Embeddings
from scm_spacy.embeddings.loading import EmbeddingsInput, load_embeddings
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.folders import refuse_to_replace
from scm_spacy.io.record import new_record
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.descriptions import without_neutral_terms
from scm_spacy.lexicon.entries import normal_form
from scm_spacy.lexicon.loading import LexiconInput, load_lexicon
from scm_spacy.lexicon.model import PREDICTED, Lexicon, Source
from scm_spacy.lexicon.origins import check_output, write_with_origins
from scm_spacy.lexicon.scale import UNIT, ScaleInput
from scm_spacy.lexicon.thresholds import resolve_thresholds
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.words import find_words
from scm_spacy.polar.bundled import projected_words
from scm_spacy.polar.extension_predictions import predict

_EMBEDDINGS = "en_core_web_lg"
_DECIMALS = 2


@dataclass(frozen=True, eq=False)
class Extension:
    """A lexicon with predictions for new words, and how far to trust them."""

    #: The ratings as they were, then the new words.
    lexicon: Lexicon
    #: Cross-validated accuracy: a row per dimension, and per set of embeddings that was used.
    accuracy: pd.DataFrame
    #: For each rated term, what would have been predicted had its family not been rated.
    held_out: pd.DataFrame
    #: The new words that took the ratings of their lemma.
    inflections: tuple[str, ...]
    #: The words that were left out, for want of a vector or because no text can match them.
    missing: tuple[str, ...]
    record: dict[str, Any]


def extend_lexicon(
    lexicon: LexiconInput | None = None,
    *,
    words: PathInput | Iterable[str] | None = None,
    embeddings: EmbeddingsInput | None = None,
    scale: ScaleInput | None = None,
    lemmas: bool = True,
    output: PathInput | None = None,
) -> Extension:
    """Add `words`, or those in a file, to a lexicon, with values predicted from its ratings.

    The default words are those of `open-v1`, and the default embeddings are `en_core_web_lg`.
    Only ratings are learned from, and earlier predictions are dropped. With `lemmas`, an English
    inflection of a rated word takes that word's ratings, as it does in scoring. `output` is a
    .tsv, .csv or .parquet file to write, in which each term is marked as rated or predicted.
    """
    path = None if output is None else user_path(output)
    refuse_to_replace([path] if path else [], lexicon, words, embeddings)
    with logged_warnings() as warnings:
        rated = load_lexicon(lexicon, scale=scale).rated()
        if not len(rated):
            raise ScmError(f"{rated.name} has only predictions. Give the lexicon of ratings.")
        if rated.is_dictionary:
            raise ScmError(
                f"{rated.name} is a dictionary of categories, so it has no ratings to learn from. "
                "Give a lexicon that rates words."
            )
        if path:
            check_output(path, rated)
        new = _new_words(projected_words().terms if words is None else words, rated)
        source = load_embeddings(_EMBEDDINGS if embeddings is None else embeddings)
        extension = _extend(rated, new, source, lemmas)
    if path:
        write_with_origins(extension.lexicon, path)
    settings = {
        "words": words if isinstance(words, str | os.PathLike) else None,
        "embeddings": source.name,
        "scale": scale,
        "lemmas": lemmas,
    }
    record = new_record("lexicon extend", warnings, lexicon=rated.describe(), settings=settings)
    return replace(extension, record=record)


def _extend(rated: Lexicon, new: list[str], source: Embeddings, lemmas: bool) -> Extension:
    values, matchable = _scored_as(new, rated, lemmas), read_terms(new).lengths > 0
    values[~matchable] = np.nan
    inherited = ~np.isnan(values).all(axis=1)
    rows = np.flatnonzero(matchable & ~inherited)
    # A term with a wildcard is no word, and has no vector of its own.
    starred = np.array(["*" in term for term in rated.terms])[:, None]
    taught = replace(rated, values=np.where(starred, np.nan, without_neutral_terms(rated).values))
    predictions, held_out, accuracy = predict(taught, [new[row] for row in rows], source)
    values[rows] = predictions.round(_DECIMALS) + 0.0  # Adding zero turns −0 into 0.

    kept = ~np.isnan(values).all(axis=1)
    if missing := _chosen(new, ~kept):
        message = f"have no vector in {source.name}, or hold punctuation: {listing(missing)}."
        if not kept.any():
            raise ScmError(f"All the new words {message} Check the list and the embeddings.")
        warn(f"Left out: {len(missing):,} of the new words, which {message}")
    grown = replace(
        rated,
        name=f"{rated.name}-extended",
        terms=rated.terms + _chosen(new, kept),
        values=np.vstack([rated.values, values[kept]]),
        sources=(*rated.sources, Source(source.name, PREDICTED, str(UNIT), citations.EXTENDED)),
        predicted=np.vstack([rated.is_predicted, ~np.isnan(values[kept])]),
    )
    checked = replace(rated, values=held_out).to_frame()
    return Extension(grown, accuracy, checked, _chosen(new, inherited), missing, {})


def _chosen(words: Sequence[str], which: ArrayLike) -> tuple[str, ...]:
    return tuple(words[row] for row in np.flatnonzero(which).tolist())


def _new_words(words: PathInput | Iterable[str], rated: Lexicon) -> list[str]:
    given = read_word_list(words) if isinstance(words, str | os.PathLike) else list(words)
    if wrong := [word for word in given if not isinstance(word, str)]:
        raise ScmError(f"The words must be text, unlike {listing(wrong)}.")
    listed = {"", *rated.terms}
    new = [word for word in dict.fromkeys(map(normal_form, given)) if word not in listed]
    if not new:
        raise ScmError(f"There is no word to add to {rated.name}. Give some that it does not rate.")
    return new


def _scored_as(words: Sequence[str], rated: Lexicon, lemmas: bool) -> Array:
    """The ratings that each word, as a whole, already gets in scoring. NaN where it gets none."""
    thresholds = resolve_thresholds(rated.dimensions, None)
    matcher, found = Matcher(rated, MatchOptions(lemmas=lemmas), thresholds), find_words(words)
    values = np.full((len(words), len(rated.dimensions)), np.nan)
    for layer, matches in zip(matcher.layers, matcher.match(found), strict=True):
        rows = np.flatnonzero(np.diff(matches.first) == 1)
        at = matches.first[rows]
        whole = matches.ends[at] - matches.starts[at] == np.diff(found.first)[rows]
        ratings = rated.values[matches.entries[at[whole]]]
        values[np.ix_(rows[whole], layer.dimensions)] = ratings[:, layer.dimensions]
    return values
