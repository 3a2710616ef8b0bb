"""Join model-made labels to the public texts that they refer to."""

import csv
from functools import cache
from pathlib import Path

import pandas as pd

from ready_models.sources import read_source


def labelled_texts(folder: Path, data: Path, name: str) -> pd.DataFrame:
    """The rows of `NAME.tsv` and `NAME-invented.tsv`, each with its `text`.

    The `source` of an invented text is the kind of case that it is.
    """
    parts = []
    if (path := folder / f"{name}.tsv").exists():
        public = _table(path)
        texts = [_texts(data, source)[key] for source, key in public[["source", "id"]].to_numpy()]
        parts.append(public.assign(text=texts, invented=False))
    if (path := folder / f"{name}-invented.tsv").exists():
        parts.append(_table(path).assign(invented=True))
    return pd.concat(parts, ignore_index=True)


def _table(path: Path) -> pd.DataFrame:
    strings = dict.fromkeys(("id", "target", "group", "text"), str)
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False, dtype=strings)


_texts = cache(read_source)
