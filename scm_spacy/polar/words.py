"""Place words or sentences: `scm polar words`."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from scm_spacy.embeddings.base import known
from scm_spacy.embeddings.loading import EmbeddingsInput
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.record import recorded
from scm_spacy.matching.options import WordList
from scm_spacy.polar.projector import load_projector
from scm_spacy.polar.quadrants import PLANE, quadrant
from scm_spacy.polar.seed_files import SeedsInput


@recorded("polar words")
def polar_words(
    words: str | Iterable[str],
    *,
    embeddings: EmbeddingsInput | None = None,
    seeds: SeedsInput | None = None,
    method: str | None = None,
    negation: int | None = None,
    negators: WordList | None = None,
) -> pd.DataFrame:
    """A row for each word, phrase or sentence: its place on each axis, and its quadrant.

    One with no place keeps its row, with missing values, and is named in a warning.
    """
    asked = [words] if isinstance(words, str) else list(words)
    if not asked or not all(isinstance(word, str) for word in asked):
        raise ScmError("Give the words to place, each as a string.")
    projector = load_projector(embeddings, seeds, method, negation=negation, negators=negators)
    places, about = projector.project(asked), projector.describe()
    if missing := [word for word, found in zip(asked, known(places), strict=True) if not found]:
        warn(f"No place in {about['embeddings']}: {listing(missing, len(missing))}.")
    table = pd.DataFrame(places, columns=list(projector.axes))
    table.insert(0, "word", asked)
    if set(PLANE) <= set(projector.axes):
        table["quadrant"] = [
            quadrant(warmth, competence, projector.neutral)
            for warmth, competence in table[list(PLANE)].to_numpy()
        ]
    table.attrs["projection"] = about
    return table
