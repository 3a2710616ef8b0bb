"""A table of terms, each with its category: the stereotype lexicon of Chiril et al.

Synonyms from ConceptNet's file of assertions, read as a stream.

A line has five fields between tabs: the edge, its relation (`/r/Synonym`), its two ends
(`/c/en/talkative/a`), and JSON.

Grow a table of terms and categories by synonyms, or by translation (Chiril et al., 4.1).
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import regex

from scm_spacy.arrays import Array
from scm_spacy.detector.data.sheets import Sheet
from scm_spacy.detector.data.threads import text_key
from scm_spacy.embeddings.sources import Embeddings, EmbeddingsInput, load_embeddings
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput, open_data_files
from scm_spacy.io.outputs import recorded
from scm_spacy.io.tables.frames import csv_output
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import open_tables
from scm_spacy.io.text import as_text
from scm_spacy.keywords import as_list
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.polar.wordnet import HOW_TO_GET_WORDNET, find_wordnet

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


_RELATIONS = {b"/r/Synonym": "Synonym", b"/r/SimilarTo": "SimilarTo"}
_LONGEST_LINE = 1 << 20
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def related_terms(
    path: PathInput, terms: Collection[str], language: str, into: Collection[str]
) -> Iterator[tuple[str, str, str]]:
    """Each of `terms` with a relation, and a term in one of the languages `into`.

    Both relations hold both ways, though an edge is listed once.
    """
    wanted = defaultdict(list)
    for term in terms:
        wanted[_concept_key(term, language)].append(term)
    seen = False
    for relation, *ends in _edges(path):
        for (own, term), (other, related) in (ends, ends[::-1]):
            seen = seen or own == language
            if own == language and other in into:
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
    for member in open_data_files(path):
        for number, line in enumerate(_lines(as_text(member)), 1):
            fields = line.split(b"\t", 4)
            if len(fields) < 4 or not fields[1].startswith(b"/r/"):
                if line.strip():
                    raise _not_an_edge(member.name, number)
            elif relation := _RELATIONS.get(fields[1]):
                try:
                    yield relation, _concept(fields[2]), _concept(fields[3])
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


MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_COLUMNS = ["term", "category", "source", "relation"]
_BATCH_WORDS = 4096
_GIVE_VOCABULARY = "Give --vocabulary: a file of the words to translate into."


@recorded("data expand")
def expand_terms(
    terms: CategoriesInput,
    output: PathInput | None = None,
    *,
    conceptnet: PathInput | None = None,
    language: str = "en",
    into: str | Sequence[str] | None = None,
    wordnet: PathInput | None = None,
    senses: int = 1,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The terms, and those one `Synonym` or `SimilarTo` away, which take their category.

    They come from the file `conceptnet`, in the languages `into`, or else from the commonest
    `senses` of each term in WordNet. A row has `term`, `category`, `source` and `relation`.
    """
    write = csv_output(output, terms, conceptnet, wordnet)
    categories = read_categories(terms, encoding, has_option=True)
    languages = as_list(into) or [language]
    if conceptnet is not None:
        if wordnet is not None:
            raise ScmError("Give --conceptnet or --wordnet, not both.")
        found = list(related_terms(conceptnet, categories, language, languages))
    else:
        if {language, *languages} != {"en"}:
            raise ScmError("WordNet is English. For other languages, give --conceptnet.")
        if senses < 1:
            raise ScmError(f"--senses is {senses}. Give 1 or more.")
        if (database := find_wordnet(wordnet)) is None:
            raise ScmError(f"Give --conceptnet, or install WordNet. {HOW_TO_GET_WORDNET}")
        found = [(term, *pair) for term in categories for pair in database.synonyms(term, senses)]
        wordnet = database.name
    if alone := sorted(categories.keys() - {source for source, _, _ in found}):
        warn(f"No synonym was found for {len(alone):,} terms: {listing(alone)}.")
    added = _unambiguous(categories, (row for row in found if row[2] not in categories))
    rows = [(term, category, "", "") for term, category in categories.items()]
    table = pd.DataFrame([*rows, *added], columns=_COLUMNS)
    table.attrs["settings"] = {
        "conceptnet": conceptnet,
        "language": language,
        "into": languages,
        "wordnet": wordnet,
        "senses": None if wordnet is None else senses,
    }
    write(table)
    return table


@recorded("data translate")
def translate_terms(
    terms: CategoriesInput,
    output: PathInput | None = None,
    *,
    vocabulary: PathInput | Iterable[str] | None = None,
    embeddings: EmbeddingsInput = MULTILINGUAL_ENCODER,
    into_embeddings: "EmbeddingsInput | None" = None,
    min_similarity: float = 0.0,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Each term's nearest neighbour in `vocabulary`, which takes its category.

    `embeddings` cover both languages, or `into_embeddings` are vectors aligned with them, whose
    words are then the default vocabulary. A row has `term`, `category`, `source`, `relation` and
    the cosine `similarity`, which is at least `min_similarity`.
    """
    # A vocabulary may be a list of words, which name no files.
    files = vocabulary if isinstance(vocabulary, str | os.PathLike) else None
    write = csv_output(output, terms, files)
    categories = read_categories(terms, encoding, has_option=True)
    if vocabulary is None and into_embeddings is None:
        raise ScmError(_GIVE_VOCABULARY)
    source = load_embeddings(embeddings)
    target = source if into_embeddings is None else load_embeddings(into_embeddings)
    given = target.words() if vocabulary is None else vocabulary
    listed = read_word_list(given) if isinstance(given, str | os.PathLike) else given
    if not (words := list(dict.fromkeys(word.lower() for word in listed))):
        raise ScmError(_GIVE_VOCABULARY)
    best, nearest = _nearest(source, list(categories), target, words)
    similarity = dict(zip(categories, best.tolist(), strict=True))
    if lost := [term for term, cosine in similarity.items() if cosine < min_similarity]:
        warn(f"{len(lost):,} terms have no vector, or no word near enough: {listing(lost)}.")
    found = [(term, "translation", words[at]) for term, at in zip(categories, nearest, strict=True)]
    found = sorted(
        (row for row in found if row[0] not in lost), key=lambda row: -similarity[row[0]]
    )
    table = pd.DataFrame(_unambiguous(categories, found), columns=_COLUMNS)
    table["similarity"] = table["source"].map(similarity).astype(float)
    table.attrs["settings"] = {
        "vocabulary": files,
        "embeddings": source.name,
        "into_embeddings": None if into_embeddings is None else target.name,
        "min_similarity": min_similarity,
    }
    write(table)
    return table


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
    categories: Mapping[str, str], found: Iterable[tuple[str, str, str]]
) -> list[tuple[str, str, str, str]]:
    """A row for each new term, by its first source. One that two categories lead to has none."""
    rows = defaultdict(list)
    for source, relation, term in found:
        rows[term].append((term, categories[source], source, relation))
    shared = sorted(term for term, own in rows.items() if len({row[1] for row in own}) > 1)
    if shared:
        warn(f"{len(shared):,} terms are left out, as they fit two categories: {listing(shared)}.")
    return sorted((rows[term][0] for term in rows.keys() - set(shared)), key=lambda row: row[1::-1])
