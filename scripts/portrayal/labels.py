"""The model-labelled pairs of text and target, joined to the public texts that they refer to."""

import csv
from functools import cache
from pathlib import Path

import pandas as pd

from portrayal.sources import read_source
from scm_spacy.matching.names import find_name
from scm_spacy.pretrained.passages import Passage

LABELS = Path(__file__).parent / "labels"


def read_labels(data: Path, name: str) -> pd.DataFrame:
    """The rows of `labels/NAME.tsv` and `labels/NAME-invented.tsv`, each with its `text`.

    Ratings are from −3 to 3. The `source` of an invented text is the kind of case that it is.
    """
    parts = []
    if (path := LABELS / f"{name}.tsv").exists():
        public = _table(path)
        texts = [_texts(data, source)[key] for source, key in public[["source", "id"]].to_numpy()]
        parts.append(public.assign(text=texts, invented=False))
    if (path := LABELS / f"{name}-invented.tsv").exists():
        parts.append(_table(path).assign(invented=True))
    return pd.concat(parts, ignore_index=True)


def passages(labels: pd.DataFrame) -> list[Passage]:
    """Each row as `scm portray --target-column` reads it."""
    pairs = labels[["text", "target"]].to_numpy()
    return [Passage(text, find_name(text, target)) for text, target in pairs]


def _table(path: Path) -> pd.DataFrame:
    strings = dict.fromkeys(("id", "target", "text"), str)
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False, dtype=strings)


_texts = cache(read_source)
