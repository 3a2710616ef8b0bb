"""Grow a table of terms and categories by synonyms, or by translation (Chiril et al., 4.1)."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.datasets.categories import (
    CategoriesInput,
    read_categories,
)
from scm_spacy.datasets.conceptnet import related_terms
from scm_spacy.embeddings.base import Embeddings
from scm_spacy.embeddings.loading import EmbeddingsInput, load_embeddings
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.frames import csv_output
from scm_spacy.io.record import recorded
from scm_spacy.keywords import as_list
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.polar.wordnet import HOW_TO_GET_WORDNET, find_wordnet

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
