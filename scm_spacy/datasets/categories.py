"""A table of terms, each with its category: the stereotype lexicon of Chiril et al."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import pandas as pd

from scm_spacy.datasets.checks import text_key
from scm_spacy.datasets.sheets import Sheet
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput
from scm_spacy.io.sources import open_tables
from scm_spacy.io.tables import WholeTable

#: A file or DataFrame with the columns `term` and `category`, or the terms of each category.
CategoriesInput: TypeAlias = PathInput | pd.DataFrame | Mapping[str, Iterable[str]]

_TERMS = ("term", "word", "terms", "words", "keyword")
_CATEGORIES = ("category", "class", "label")


def read_categories(
    given: CategoriesInput, encoding: str | None = None, *, has_option: bool = False
) -> dict[str, str]:
    """The category of each term, which is in lower case. The rest is as for `as_text`."""
    if isinstance(given, Mapping):
        lists = {name: [own] if isinstance(own, str) else own for name, own in given.items()}
        pairs = [(term, name) for name, terms in lists.items() for term in terms]
        given = pd.DataFrame(pairs, columns=["term", "category"])
    found: dict[str, str] = {}
    known: dict[str, str] = {}
    tables = open_tables(given, _TERMS, encoding=encoding, has_option=has_option)
    for place, term, category in _rows(tables):
        if not (term and category):
            raise ScmError(f"{place}: give both a term and its category.")
        if (key := text_key(term)) not in known:
            known[key] = found[" ".join(term.lower().split())] = category
        elif known[key] != category:
            raise ScmError(f"{place}: {term!r} is both {known[key]!r} and {category!r}. Keep one.")
    if not found:
        raise ScmError("The table of terms and categories is empty.")
    return found


def _rows(tables: Iterable[WholeTable]) -> Iterable[tuple[str, str, str]]:
    for sheet in map(Sheet, tables):
        table, terms, categories = sheet.table, sheet.find(*_TERMS), sheet.find(*_CATEGORIES)
        if terms is None or categories is None:
            raise ScmError(
                f"{table.name} needs a header with the columns 'term' and 'category', but has "
                f"{listing(table.header)}."
            )
        for line, *cells in zip(
            table.lines, table.columns[terms], table.columns[categories], strict=True
        ):
            yield f"{table.name}, line {line}", cells[0], cells[1]
