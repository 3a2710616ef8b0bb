"""Read the two files of the bundled lexicon.

Most commands load it as they start. Its layout is known, so it bypasses the slower reader of
users' tables.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from scm_spacy.arrays import Array
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.descriptions import add_neutral_terms
from scm_spacy.lexicon.merging import merge
from scm_spacy.lexicon.model import PREDICTED, Lexicon, Source
from scm_spacy.lexicon.scale import SEVEN_POINT, UNIT

DEFAULT = "open-v1"
DEFAULT_RATED = f"{DEFAULT}-rated"


def read_ratings(path: Path) -> Lexicon:
    dimensions = ("trust", "sociability", "competence")
    terms, ratings = _read(path, dimensions)
    values = SEVEN_POINT.to_unit(ratings)
    source = Source(path.name, "bundled, model-labelled", str(SEVEN_POINT), citations.OPEN_V1)
    rated = add_neutral_terms(merge([Lexicon(DEFAULT_RATED, terms, dimensions, values, (source,))]))
    rated.values.flags.writeable = False
    return rated


def add_predictions(rated: Lexicon, path: Path) -> Lexicon:
    terms, predictions = _read(path, rated.dimensions)
    values = np.vstack([rated.values, predictions])
    predicted = np.zeros(values.shape, np.bool_)
    predicted[len(rated) :] = True
    values.flags.writeable = predicted.flags.writeable = False
    source = Source(path.name, PREDICTED, str(UNIT), citations.OPEN_V1_PREDICTED)
    return replace(
        rated,
        name=DEFAULT,
        terms=rated.terms + terms,
        values=values,
        sources=(*rated.sources, source),
        predicted=predicted,
    )


def _read(path: Path, dimensions: tuple[str, ...]) -> tuple[tuple[str, ...], Array]:
    types = {"term": pa.string(), **dict.fromkeys(dimensions, pa.float64())}
    table = csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter="\t"),
        csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
    )
    # `to_numpy` would import pandas.
    columns = [np.from_dlpack(table[name].combine_chunks()) for name in dimensions]
    return tuple(table["term"].to_pylist()), np.stack(columns, axis=1)
