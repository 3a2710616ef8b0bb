"""Count distinct authors exactly, in memory that does not grow with the corpus."""

from pathlib import Path

import numpy as np
import pandas as pd

from scm_spacy.analysis.spill import Spill
from scm_spacy.arrays import Array

TOP_AUTHORS = 5

_RECORD = np.dtype([("author", "<u8"), ("group", "<u4")])


class AuthorLog:
    """Notes the author and group of every post, on disk."""

    def __init__(self, folder: Path) -> None:
        self._records = Spill(folder / "authors", _RECORD, "author")

    def add(self, authors: Array, groups: Array) -> None:
        self._records.add(author=authors, group=groups)

    def count(self, cells: int, targets: int) -> tuple[Array, Array, Array]:
        """Authors in each group; and for each target, its authors and the posts by the most active.

        Group `cell * targets + target` is one target in one cell. Target 0 is all posts,
        whose most active authors are not looked for.
        """
        authors = np.zeros(cells * targets, np.int64)
        pooled = np.zeros(targets, np.int64)
        top = np.zeros((targets, TOP_AUTHORS), np.int64)
        for records in self._records.parts():
            people, distinct = pd.factorize(records["author"])
            groups = records["group"].astype(np.int64)
            np.add.at(authors, pd.unique(people * len(authors) + groups) % len(authors), 1)
            pooled[0] += len(distinct)
            named = np.flatnonzero(groups % targets)
            pairs, posts = np.unique(
                people[named] * targets + groups[named] % targets, return_counts=True
            )
            owners = pairs % targets
            np.add.at(pooled, owners, 1)
            rising = posts > top[owners, 0]
            for target in np.unique(owners[rising]):
                top[target] = np.sort([*top[target], *posts[rising & (owners == target)]])[
                    -TOP_AUTHORS:
                ]
        return authors, pooled, top.sum(axis=1)
