"""Tables of terms and their categories, like the stereotype lexicon of Chiril et al. (section 4.1).

The paper grows its lexicon in two ways: by ConceptNet's relations `Synonym` and `SimilarTo`, and by
translating each term into its nearest neighbour in aligned vectors. A new term takes the category
of its source. WordNet can stand in for ConceptNet in English.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import regex

from scm_spacy.arrays import Array
from scm_spacy.detector.data.sheets import Sheet
from scm_spacy.detector.data.threads import text_key
from scm_spacy.embeddings.sources import Embeddings
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput, open_data_files
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import open_tables
from scm_spacy.io.text import as_text

#: A file or DataFrame with the columns `term` and `category`, or the terms of each category.
CategoriesInput: TypeAlias = PathInput | pd.DataFrame | Mapping[str, Iterable[str]]
#: A given term, a relation, and the term that it leads to.
Relation = tuple[str, str, str]
_TERMS = ("term", "word", "terms", "words", "keyword")
_CATEGORIES = ("category", "class", "label")
_RELATIONS = {b"/r/Synonym": "Synonym", b"/r/SimilarTo": "SimilarTo"}
_LONGEST_LINE = 1 << 20
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_COLUMNS = ["term", "category", "source", "relation"]
_BATCH_WORDS = 4096


def read_categories(
    given: CategoriesInput, encoding: str | None = None, *, has_option: bool = False
) -> dict[str, str]:
    """The category of each term, with the terms in lower case."""
    if isinstance(given, Mapping):
        lists = {name: [x] if isinstance(x, str) else x for name, x in given.items()}
        pairs = [(term, name) for name, terms in lists.items() for term in terms]
        given = pd.DataFrame(pairs, columns=["term", "category"])
    found: dict[str, str] = {}
    known: dict[str, str] = {}
    tables = open_tables(given, _TERMS, encoding=encoding, has_option=has_option)
    for place, term, category in _rows(tables):
        if not (term and category):
            raise ScmError(f"{place}: give both a term and its category.")
        key = text_key(term)
        if key not in known:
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
        for row, term in enumerate(table.columns[terms]):
            yield sheet.place(row), term, table.columns[categories][row]


def with_synonyms(categories: Mapping[str, str], found: Sequence[Relation]) -> pd.DataFrame:
    """The table of the given terms, and then of the new ones."""
    alone = sorted(categories.keys() - {source for source, _, _ in found})
    if alone:
        warn(f"No synonym was found for {len(alone):,} terms: {listing(alone)}.")
    added = _unambiguous(categories, (row for row in found if row[2] not in categories))
    given = [(term, category, "", "") for term, category in categories.items()]
    return pd.DataFrame([*given, *added], columns=_COLUMNS)


def translations(
    categories: Mapping[str, str],
    source: Embeddings,
    words: list[str],
    target: Embeddings,
    min_similarity: float,
) -> pd.DataFrame:
    """The table of each term's nearest neighbour among `words`."""
    cosines, indices = _nearest(source, list(categories), target, words)
    similarity = dict(zip(categories, cosines.tolist(), strict=True))
    nearest = {term: words[index] for term, index in zip(categories, indices, strict=True)}
    lost = [term for term in categories if similarity[term] < min_similarity]
    if lost:
        warn(f"{len(lost):,} terms have no vector, or no word near enough: {listing(lost)}.")
    best_first = sorted(categories, key=lambda term: -similarity[term])
    found = [(term, "translation", nearest[term]) for term in best_first if term not in lost]
    table = pd.DataFrame(_unambiguous(categories, found), columns=_COLUMNS)
    return table.assign(similarity=table["source"].map(similarity).astype(float))


def _nearest(
    source: Embeddings, terms: list[str], target: Embeddings, words: list[str]
) -> tuple[Array, Array]:
    """Each term's highest cosine with a word, or −∞ if it has none, and that word's position."""
    vectors = source(terms)
    best, nearest = np.full(len(terms), -np.inf), np.zeros(len(terms), int)
    for start in range(0, len(words), _BATCH_WORDS):
        candidates = target(words[start : start + _BATCH_WORDS])
        if candidates.shape[1] != vectors.shape[1]:
            raise ScmError(f"{source.name} and {target.name} differ in width, so are not aligned.")
        cosines = np.nan_to_num(vectors @ candidates.T, nan=-np.inf)
        better = cosines.max(axis=1) > best
        best[better] = cosines[better].max(axis=1)
        nearest[better] = start + cosines[better].argmax(axis=1)
    return best, nearest


def _unambiguous(
    categories: Mapping[str, str], found: Iterable[Relation]
) -> list[tuple[str, str, str, str]]:
    """A row for each new term, with its first source, unless two categories lead to it."""
    rows = defaultdict(list)
    for source, relation, term in found:
        rows[term].append((term, categories[source], source, relation))
    shared = sorted(term for term in rows if len({row[1] for row in rows[term]}) > 1)
    if shared:
        warn(f"{len(shared):,} terms are left out, as they fit two categories: {listing(shared)}.")
    kept = [rows[term][0] for term in rows.keys() - set(shared)]
    return sorted(kept, key=lambda row: (row[1], row[0]))


def conceptnet_synonyms(
    path: PathInput, terms: Collection[str], language: str, into: Collection[str]
) -> Iterator[Relation]:
    """The synonyms of `terms` in the languages `into`, from ConceptNet's file of assertions.

    Both relations hold in both directions, though the file lists each edge once.
    """
    wanted = defaultdict(list)
    for term in terms:
        wanted[_concept_key(term, language)].append(term)
    seen = False
    for relation, *ends in _edges(path):
        for (term_language, term), (related_language, related) in (ends, ends[::-1]):
            seen = seen or term_language == language
            if term_language == language and related_language in into:
                for given in wanted.get(_concept_key(term, language), ()):
                    yield given, relation, related
    if not seen:
        raise ScmError(f"{path} has no synonyms in the language {language!r}. Check --language.")


def _concept_key(term: str, language: str) -> str:
    """ConceptNet folds case and splits at hyphens. English loses articles and a first `to`."""
    words = _WORD.findall(term.casefold())
    key = " ".join(words)
    if language == "en":
        bare = " ".join(word for word in words if word not in ("the", "a", "an"))
        key = bare.removeprefix("to ") or key
    return key or term


def _edges(path: PathInput) -> Iterator[tuple[str, tuple[str, str], tuple[str, str]]]:
    """A line has an edge, its relation, its two ends (`/c/en/talkative/a`) and JSON."""
    for member in open_data_files(path):
        for number, line in enumerate(_lines(as_text(member)), 1):
            fields = line.split(b"\t", 4)
            if len(fields) < 4 or not fields[1].startswith(b"/r/"):
                if line.strip():
                    raise _not_an_edge(member.name, number)
            elif fields[1] in _RELATIONS:
                try:
                    yield _RELATIONS[fields[1]], _concept(fields[2]), _concept(fields[3])
                except ValueError:
                    raise _not_an_edge(member.name, number) from None


def _lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        *lines, rest = (rest + block).split(b"\n")
        yield from lines
        if len(rest) > _LONGEST_LINE:
            yield b"too long"
    yield rest


def _concept(uri: bytes) -> tuple[str, str]:
    _, _, language, term, *_ = uri.decode().strip().split("/")
    return language, term.replace("_", " ")


def _not_an_edge(file: str, line: int) -> ScmError:
    return ScmError(
        f"{file}, line {line}: this is not an assertion. Give ConceptNet's "
        "conceptnet-assertions-5.7.0.csv.gz as it was downloaded."
    )
