"""The ages of acquisition of Kuperman et al. (2012)."""

import pandas as pd

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput
from scm_spacy.io.tables.base import find_column
from scm_spacy.io.tables.reading import read_numbers, read_one_table
from scm_spacy.lexicon.formats.tables import blank_summary
from scm_spacy.lexicon.model import normal_form


def load_acquisition_ages(path: PathInput) -> pd.Series:
    """The mean age at which each word is learned, from the authors' xlsx or CSV file."""
    table = read_one_table(path, {"word"})
    word, age = (find_column(table.name, table.header, name) for name in ("Word", "Rating.Mean"))
    if word is None or age is None:
        raise ScmError(f"{table.name} needs the columns Word and Rating.Mean.")
    terms = pd.Index([normal_form(term) for term in table.columns[word]], name="term")
    values = read_numbers(table, age)
    blank_summary(table, table.columns[word], values[:, None])
    ages = pd.Series(values, terms, name="age")[terms != ""].dropna()
    return ages[~ages.index.duplicated()]
