"""What the regressions learn from, and what is kept of their results."""

from pathlib import Path

import pandas as pd

import scm_spacy
from scm_spacy.lexicon.bundled import bundled_file, description_words, neutral_terms


def all_ratings() -> scm_spacy.Lexicon:
    """Every rating, with those of words such as `dark` and `tall`, which open-v1 does not score."""
    paths = (bundled_file("open-v1.tsv"), Path(__file__).with_name("description_ratings.tsv"))
    tables = (pd.read_csv(path, sep="\t", keep_default_na=False) for path in paths)
    return scm_spacy.load_lexicon(pd.concat(tables).sort_values("term", ignore_index=True))


def without_descriptions(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop([*description_words()["plain"], *neutral_terms()], errors="ignore")
