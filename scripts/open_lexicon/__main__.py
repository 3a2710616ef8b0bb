"""Rebuild the predicted part of open-v1 from its model-labelled ratings, and show its accuracy."""

from pathlib import Path

import scm_spacy
from open_lexicon.command import load_sources, run
from open_lexicon.ratings import all_ratings, without_descriptions
from open_lexicon.vocabulary import choose_words
from open_lexicon.wordnet import WordNet


def grow(wordnet: WordNet, cache: Path, output: Path) -> None:
    rated, embeddings = all_ratings(), load_sources(wordnet, cache)
    words = choose_words(wordnet)
    extension = scm_spacy.extend_lexicon(rated, words=words, embeddings=embeddings)
    # The ratings stay in their own file.
    table = without_descriptions(extension.lexicon.to_frame()[len(rated) :])
    table = table.assign(origin="predicted")
    output.write_text(table.to_csv(sep="\t", float_format="%.12g", lineterminator="\n"), "utf-8")
    print(extension.accuracy.to_string(index=False, float_format="{:.3f}".format))
    inflected = table.index.isin(extension.inflections).sum()
    print(f"Wrote {len(table):,} words to {output}; {inflected:,} are inflections of rated words.")


if __name__ == "__main__":
    run("scripts/grow-lexicon", __doc__, "open-v1-predicted.tsv", grow)
