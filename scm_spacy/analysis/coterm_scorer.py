"""What a worker finds out about each post for a co-term study."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.analysis.clusters import name_hashes
from scm_spacy.analysis.settings import Settings
from scm_spacy.io.arrow import list_array, number_array
from scm_spacy.io.posts import Posts
from scm_spacy.matching.mentions import TargetFinder
from scm_spacy.matching.words import find_words


class CotermScorer:
    """Gives each post its `author` and `id` hashes (0 for none), `targets`, `counts` and cell."""

    def __init__(
        self,
        settings: Settings,
        targets: Mapping[str, Sequence[str]],
        by: Sequence[str],
        *,
        keep_targets: bool,
    ) -> None:
        self.targets, self.by, self.keep_targets = dict(targets), list(by), keep_targets
        self.finder = TargetFinder(targets)
        # Unlisting a target's term also stops its other forms from scoring as its lemma.
        self.matcher = settings.matcher(() if keep_targets else self.finder.terms)

    def own_settings(self) -> dict[str, Any]:
        return {"targets": self.targets, "by": self.by, "keep_targets": self.keep_targets}

    def settings(self) -> dict[str, Any]:
        return self.matcher.settings() | self.own_settings()

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        words = find_words(posts.texts)
        mentions = self.finder.find(words)
        left_out = None if self.keep_targets else mentions.covered
        counts, _ = self.matcher.count(words, self.matcher.match(words, left_out), left_out)
        rows = np.vstack([counts.words, counts.matched, counts.high, counts.low]).T
        nobody = pa.nulls(len(posts.texts), pa.string())
        authors = name_hashes(posts.fields.get("author", nobody))
        ids = (
            np.zeros_like(authors) if authors.all() else name_hashes(posts.fields.get("id", nobody))
        )
        columns = {
            "author": number_array(authors),
            "id": number_array(ids),
            "targets": list_array(mentions.first, mentions.targets),
            "counts": list_array(np.arange(len(rows) + 1) * rows.shape[1], rows.ravel()),
        }
        for i, name in enumerate(self.by):
            columns[f"by{i}"] = posts.carried[name].dictionary_encode(null_encoding="encode")
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
