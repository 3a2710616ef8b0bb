"""Embed the seeds, check them, and find the axes."""

from dataclasses import replace

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.embeddings.base import Embeddings, known
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.polar.axes import METHODS, Axes
from scm_spacy.polar.bundled import RATINGS, TRAITS
from scm_spacy.polar.denials import denial_matcher, denied_shares
from scm_spacy.polar.frames import in_sentences
from scm_spacy.polar.seeds import Seeds


def fit_axes(embeddings: Embeddings, seeds: Seeds, method: str) -> tuple[Axes, Axes | None]:
    """The axes; and for an encoder, those of denied texts, if such seeds fill every pole."""
    if clash := {"word", "quadrant"}.intersection(seeds.axes):
        raise ScmError(f"The axis {listing(clash)} has the name of an output column. Rename it.")
    if not seeds.graded:
        seeds = replace(seeds, values=np.where(seeds.poles, seeds.poles, np.nan))
    if embeddings.contextual:
        seeds = in_sentences(seeds)
    vectors = embeddings(seeds.texts)
    found = known(vectors)
    # Any table lacks a few of the bundled seeds, and that is no news.
    if found.mean() < (0.9 if seeds.name in (RATINGS, TRAITS) else 1):
        missing = seeds.subset(~found).texts
        warn(
            f"{embeddings.name} has no vector for {len(missing):,} of the {len(found):,} seeds, "
            f"which are left out: {listing(missing, 20)}."
        )
    seeds, vectors = seeds.subset(found), vectors[found]
    if empty := _empty_pole(seeds):
        raise ScmError(
            f"The {empty} is empty: {seeds.name} has no seed for it that {embeddings.name} "
            "knows. Give seeds in the embeddings' language."
        )

    def fit(rows: Array) -> Axes:
        return METHODS[method](vectors[rows], seeds.values[rows], seeds.poles[rows])

    if embeddings.contextual:
        denied = denied_shares(denial_matcher(), seeds.texts) > 0.5
        if not any(_empty_pole(seeds.subset(rows)) for rows in (denied, ~denied)):
            return fit(~denied), fit(denied)
    return fit(np.arange(len(vectors))), None


def _empty_pole(seeds: Seeds) -> str | None:
    for axis, poles in zip(seeds.axes, seeds.poles.T, strict=True):
        for pole, sign in (("high", 1), ("low", -1)):
            if sign not in poles:
                return f"{pole} pole of {axis}"
    return None
