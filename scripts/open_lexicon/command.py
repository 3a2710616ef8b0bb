"""The options and the embeddings that the scripts which rebuild a bundled table share."""

import argparse
from collections.abc import Callable
from pathlib import Path

import platformdirs

import scm_spacy
from open_lexicon.cache import Cached
from open_lexicon.meanings import Meanings
from open_lexicon.wordnet import WordNet

VECTORS, ENCODER = "en_core_web_lg", "sentence-transformers/all-mpnet-base-v2"


def load_sources(wordnet: WordNet, cache: Path) -> list[Callable]:
    vectors = scm_spacy.load_embeddings(VECTORS)
    return [vectors, Cached(ENCODER, cache), Meanings(wordnet, vectors)]


def run(name: str, about: str, table: str, build: Callable[[WordNet, Path, Path], None]) -> None:
    parser = argparse.ArgumentParser(name, description=about)
    parser.add_argument(
        "--wordnet",
        type=Path,
        default="/usr/share/wordnet",
        help="the database folder of WordNet 3.0 (default: that of Debian's wordnet-base)",
    )
    parser.add_argument(
        "--cache",
        type=Path,
        default=platformdirs.user_cache_path("scm_spacy") / "embeddings",
        help="where to keep the encoder's embeddings, which take most of the time",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(__file__).parents[2] / "scm_spacy" / "lexicons" / table,
        help="the table to write (default: the bundled one)",
    )
    options = parser.parse_args()
    if not (options.wordnet / "data.noun").exists():
        parser.error(f"{options.wordnet} is not WordNet. Install wordnet-base, or give --wordnet.")
    try:
        build(WordNet(options.wordnet), options.cache, options.output)
    except scm_spacy.ScmError as error:
        parser.exit(1, f"Error: {error}\n")
