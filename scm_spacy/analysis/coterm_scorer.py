"""What a worker finds out about each post for a co-term study."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from scm_spacy.analysis.settings import Settings
from scm_spacy.io.arrow import list_array, number_array, string_array
from scm_spacy.io.columns import Cells
from scm_spacy.io.posts import Posts
from scm_spacy.matching.mentions import TargetFinder
from scm_spacy.matching.units import Array
from scm_spacy.matching.words import find_words

# What tables hold in place of an author that is not known.
_NO_AUTHOR = frozenset(("NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "[deleted]"))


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
        nobody: Cells = [None] * len(posts.texts)
        authors = _hashes(posts.fields.get("author", nobody), _NO_AUTHOR)
        ids = np.zeros_like(authors) if authors.all() else _hashes(posts.fields.get("id", nobody))
        columns = {
            "author": number_array(authors),
            "id": number_array(ids),
            "targets": list_array(mentions.first, mentions.targets),
            "counts": list_array(np.arange(len(rows) + 1) * rows.shape[1], rows.ravel()),
        }
        for i, name in enumerate(self.by):
            cells = string_array(posts.carried[name])
            columns[f"by{i}"] = cells.dictionary_encode(null_encoding="encode")
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _hashes(cells: Cells, absent: frozenset[str] = frozenset()) -> Array:
    names = [cell.strip() if cell else "" for cell in cells]
    if not absent.isdisjoint(names):
        names = ["" if name in absent else name for name in names]
    digests = map(xxhash.xxh3_64_intdigest, map(str.encode, names))
    hashes = np.fromiter(digests, np.uint64, len(names))
    hashes[hashes == xxhash.xxh3_64_intdigest(b"")] = 0
    return hashes
