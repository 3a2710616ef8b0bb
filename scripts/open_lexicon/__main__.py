"""Rebuild the predicted part of open-v1 from its model-labelled ratings, and show its accuracy."""

import argparse
from pathlib import Path

import platformdirs

import scm_spacy
from open_lexicon.cache import Cached
from open_lexicon.meanings import Meanings
from open_lexicon.vocabulary import choose_words
from open_lexicon.wordnet import WordNet

VECTORS, ENCODER = "en_core_web_lg", "sentence-transformers/all-mpnet-base-v2"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/grow-lexicon", description=__doc__)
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
        default=Path(__file__).parents[2] / "lexicons" / "open-v1-predicted.tsv",
        help="the table to write (default: the bundled one)",
    )
    options = parser.parse_args()
    if not (options.wordnet / "data.noun").exists():
        parser.error(f"{options.wordnet} is not WordNet. Install wordnet-base, or give --wordnet.")
    try:
        grow(WordNet(options.wordnet), options.cache, options.output)
    except scm_spacy.ScmError as error:
        parser.exit(1, f"Error: {error}\n")


def grow(wordnet: WordNet, cache: Path, output: Path) -> None:
    vectors, rated = scm_spacy.load_embeddings(VECTORS), scm_spacy.load_lexicon("open-v1-rated")
    embeddings = [vectors, Cached(ENCODER, cache), Meanings(wordnet, vectors)]
    words = choose_words(wordnet)
    extension = scm_spacy.extend_lexicon(rated, words=words, embeddings=embeddings)
    # The ratings stay in their own file.
    table = extension.lexicon.to_frame()[len(rated) :].assign(origin="predicted")
    output.write_text(table.to_csv(sep="\t", float_format="%.12g", lineterminator="\n"), "utf-8")
    print(extension.accuracy.to_string(index=False, float_format="{:.3f}".format))
    print(
        f"Wrote {len(table):,} words to {output}, of which {len(extension.inflections):,} are "
        "inflections of rated words."
    )


if __name__ == "__main__":
    main()
