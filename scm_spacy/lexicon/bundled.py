"""Plain descriptions of skin, hair, body and disability, which the bundled tables do not score.

Most such words are simply not in the tables. A word with another sense, such as `fair`, keeps its
rating, and `open-v1` lists its descriptions (`fair skin`) as neutral phrases, which match first.
`matching/described.py` finds those that no phrase can.

Read the two files of the bundled lexicon.

Most commands load it as they start. Its layout is known, so it bypasses the slower reader of
users' tables.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from scm_spacy.arrays import Array
from scm_spacy.lexicon import citations
from scm_spacy.lexicon.citations import OPEN_V1
from scm_spacy.lexicon.dimensions import SEVEN_POINT, UNIT
from scm_spacy.lexicon.model import PREDICTED, Lexicon, Source, merge
from scm_spacy.lexicon.word_lists import read_word_classes


@cache
def description_words() -> dict[str, list[str]]:
    return read_word_classes(Path(__file__).with_name("descriptions.txt"))


def neutral_terms() -> list[str]:
    kinds = description_words()
    return list(dict.fromkeys([*kinds["feature"], *kinds["phrase"], *kinds["frame"]]))


def add_neutral_terms(rated: Lexicon) -> Lexicon:
    terms = neutral_terms()
    values = np.vstack([rated.values, np.zeros((len(terms), len(rated.dimensions)))])
    return replace(rated, terms=(*rated.terms, *terms), values=values)


def has_open_v1(lexicon: Lexicon) -> bool:
    return any(source.citation == OPEN_V1 for source in lexicon.sources)


def without_neutral_terms(lexicon: Lexicon) -> Lexicon:
    """Blank their values. They are no ratings, so a regression must not learn from them."""
    if not has_open_v1(lexicon):
        return lexicon
    neutral = set(neutral_terms())
    blank = np.array([term in neutral for term in lexicon.terms]) & ~lexicon.values.any(axis=1)
    return replace(lexicon, values=np.where(blank[:, None], np.nan, lexicon.values))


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


def bundled_file(name: str) -> Path:
    """A file of `lexicons/`: inside the package once installed, and beside it in a source tree."""
    package = Path(__file__).parents[1]
    installed = package / "lexicons"
    return (installed if installed.is_dir() else package.parent / "lexicons") / name


@cache
def _bundled(name: str) -> Lexicon:
    if name == DEFAULT_RATED:
        return read_ratings(bundled_file(f"{DEFAULT}.tsv"))
    return add_predictions(_bundled(DEFAULT_RATED), bundled_file(f"{DEFAULT}-predicted.tsv"))
