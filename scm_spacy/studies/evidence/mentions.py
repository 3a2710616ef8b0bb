"""How often each term of each target was found, and each excluded word or phrase."""

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import listing, warn
from scm_spacy.io.arrow import numbers_of
from scm_spacy.studies.design import EXCLUDED, Design
from scm_spacy.studies.scorer import Batch


class MentionCounts:
    """Adds up the codes of `Mentions.occurrences`, over the posts that are not repeats."""

    def __init__(self, design: Design) -> None:
        self._terms = [(name, term) for name, terms in design.targets.items() for term in terms]
        self._exclude = design.exclude
        size = 2 * len(self._terms) + len(self._exclude)
        self._occurrences, self._posts = np.zeros((2, size), np.int64)

    def add(self, batch: Batch) -> None:
        size = len(self._posts)
        if not size:
            return
        found = batch.scored.scores["occurrences"]
        posts = np.repeat(np.arange(len(found)), numbers_of(found.value_lengths(), np.int32))
        kept = ~batch.clusters.repeat[posts]
        posts, codes = posts[kept], numbers_of(found.flatten(), np.int32)[kept]
        self._occurrences += np.bincount(codes, minlength=size)
        self._posts += np.bincount(pd.unique(posts * size + codes) % size, minlength=size)

    def merge(self, later: "MentionCounts", _: Array) -> None:
        self._occurrences += later._occurrences
        self._posts += later._posts

    def warn(self) -> None:
        """A phrase that never occurs may be misspelt, and then has left nothing out."""
        counts = self._occurrences[2 * len(self._terms) :]
        absent = [phrase for phrase, count in zip(self._exclude, counts, strict=True) if not count]
        if absent:
            warn(f"--exclude {listing(absent)} does not occur in that form. Check the spelling.")

    def table(self) -> pd.DataFrame | None:
        count = len(self._terms)
        rows = [
            (*term, self._occurrences[n], self._posts[n], self._occurrences[count + n])
            for n, term in enumerate(self._terms)
        ]
        for n, phrase in enumerate(self._exclude, 2 * count):
            rows.append((EXCLUDED, phrase, self._occurrences[n], self._posts[n], 0))
        columns = ["target", "term", "mentions", "posts", "excluded"]
        return pd.DataFrame(rows, columns=columns) if rows else None
