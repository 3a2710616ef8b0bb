"""Rebuild polar-v1, the table of projected words, from open-v1 and its model-labelled ratings."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import scm_spacy
from open_lexicon.command import load_sources, run
from open_lexicon.ratings import all_ratings, without_descriptions
from open_lexicon.wordnet import WordNet

_BATCH_WORDS = 10_000


class Filled:
    """Embeddings side by side. Where one lacks a word, its mean over the seeds stands in."""

    name, contextual = "joined", False

    def __init__(self, parts: list[Callable], seeds: Sequence[str]) -> None:
        self._parts = [(part, np.nanmean(part(seeds), axis=0)) for part in parts]

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        return np.hstack([np.nan_to_num(part(words) - mean) for part, mean in self._parts])


def project(wordnet: WordNet, cache: Path, output: Path) -> None:
    words = sorted(without_descriptions(scm_spacy.load_lexicon().to_frame()).index)
    rated = all_ratings()
    embeddings = Filled(load_sources(wordnet, cache), rated.terms)
    projector = scm_spacy.load_projector(embeddings, rated)
    batches = (words[i : i + _BATCH_WORDS] for i in range(0, len(words), _BATCH_WORDS))
    places = np.vstack([projector.project_vectors(embeddings(batch)) for batch in batches])
    table = pd.DataFrame(places, pd.Index(words, name="term"), projector.axes)
    # Regression misses some seeds, so each goes halfway to its own rating.
    table.update((table + rated.to_frame()[table.columns]) / 2)
    rounded = table.clip(-1, 1).round(3) + 0.0  # Adding zero turns −0 into 0.
    output.write_text(rounded.to_csv(sep="\t", lineterminator="\n"), "utf-8")
    print(f"Wrote {len(table):,} words to {output}.")


if __name__ == "__main__":
    run("scripts/project-words", __doc__, "polar-v1.tsv", project)
