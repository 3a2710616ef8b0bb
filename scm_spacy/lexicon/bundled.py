"""The bundled lexicon `open-v1`, which is model-labelled.

It has three parts: ratings, neutral terms, and predictions made from the ratings. `open-v1-rated`
is the first two.

No bundled table scores a plain description of skin, hair, body or disability. Most such words are
simply not listed. A word with another sense, such as `fair`, keeps its rating, and its descriptions
(`fair skin`) are the neutral terms, which match first because they are longer.
`matching/descriptions.py` finds the descriptions that no phrase can.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from scm_spacy.arrays import Array
from scm_spacy.lexicon.dimensions import SEVEN_POINT, UNIT
from scm_spacy.lexicon.model import ENGLISH, PREDICTED, Lexicon, Source, merge
from scm_spacy.lexicon.word_lists import read_word_classes

DEFAULT = "open-v1"
DEFAULT_RATED = f"{DEFAULT}-rated"
# Saved copies hold this text, and `has_open_v1` knows them by it, so it must not change.
_CITATION = (
    "open-v1, the lexicon of scm_spacy. It is model-labelled: its ratings are by a language "
    "model, not people. For published results use Words of Warmth (Mohammad 2025)."
)
_PREDICTED_CITATION = (
    "Most terms of open-v1 were not rated: their values are predicted from its model-labelled "
    "ratings, with embeddings and WordNet."
)


@cache
def _open_v1_rated() -> Lexicon:
    file, dimensions = f"{DEFAULT}.tsv", ("trust", "sociability", "competence")
    terms, ratings = _read_table(file, dimensions)
    neutral = neutral_terms()
    values = np.vstack([SEVEN_POINT.to_unit(ratings), np.zeros((len(neutral), len(dimensions)))])
    source = Source(file, "bundled, model-labelled", str(SEVEN_POINT), _CITATION)
    rated = merge([Lexicon(DEFAULT_RATED, (*terms, *neutral), dimensions, values, (source,))])
    rated.values.flags.writeable = False  # Every caller gets the same arrays.
    return replace(rated, language=ENGLISH)


@cache
def _open_v1() -> Lexicon:
    file, rated = f"{DEFAULT}-predicted.tsv", _open_v1_rated()
    terms, predictions = _read_table(file, rated.dimensions)
    values = np.vstack([rated.values, predictions])
    predicted = np.zeros(values.shape, np.bool_)
    predicted[len(rated) :] = True
    values.flags.writeable = predicted.flags.writeable = False
    sources = (*rated.sources, Source(file, PREDICTED, str(UNIT), _PREDICTED_CITATION))
    terms = rated.terms + terms
    return Lexicon(DEFAULT, terms, rated.dimensions, values, sources, predicted, ENGLISH)


#: The function that loads each bundled lexicon.
BUNDLED = {DEFAULT: _open_v1, DEFAULT_RATED: _open_v1_rated}


def bundled_file(name: str) -> Path:
    return Path(__file__).parents[1] / "lexicons" / name


def has_open_v1(lexicon: Lexicon) -> bool:
    """Whether the lexicon is `open-v1`, or a copy or a merge of it."""
    return any(source.citation == _CITATION for source in lexicon.sources)


@cache
def description_words() -> dict[str, list[str]]:
    """The words and phrases that describe the body, by the classes of `descriptions.txt`."""
    return read_word_classes(Path(__file__).with_name("descriptions.txt"))


def neutral_terms() -> list[str]:
    classes = description_words()
    return list(dict.fromkeys([*classes["feature"], *classes["phrase"], *classes["frame"]]))


def without_neutral_terms(lexicon: Lexicon) -> Lexicon:
    """Blank their values. They are not ratings, so a regression must not learn from them."""
    if not has_open_v1(lexicon):
        return lexicon
    neutral = set(neutral_terms())
    blank = np.array([term in neutral for term in lexicon.terms]) & ~lexicon.values.any(axis=1)
    return replace(lexicon, values=np.where(blank[:, None], np.nan, lexicon.values))


def _read_table(file: str, dimensions: tuple[str, ...]) -> tuple[tuple[str, ...], Array]:
    """Most commands start with this, so it bypasses the slower reader of users' tables."""
    types = {"term": pa.string(), **dict.fromkeys(dimensions, pa.float64())}
    table = csv.read_csv(
        bundled_file(file),
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter="\t"),
        csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
    )
    # `to_numpy` would import pandas.
    columns = [np.from_dlpack(table[name].combine_chunks()) for name in dimensions]
    return tuple(table["term"].to_pylist()), np.stack(columns, axis=1)
