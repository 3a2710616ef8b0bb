"""Augmentation by sentence similarity (Chiril et al., section 3.2.2).

A text of an unlabelled pool takes a class if the cosine of its embedding with one of that class's
training texts reaches a threshold, and it matches no other class. Beyond the paper, a text is left
out if it is near a dev or test text, or if its nearest training text is of another class.
"""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.filters import Filters
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.runs import Execution, Run
from scm_spacy.detector.data.docbins import DataFolder, LabelledText
from scm_spacy.detector.data.threads import text_key, unix_lines
from scm_spacy.embeddings.sources import Embeddings
from scm_spacy.embeddings.vectors import known
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.layout import Request
from scm_spacy.io.posts import Posts

_BATCH_TEXTS = 512


@dataclass(frozen=True, eq=False)
class Augmentation:
    """The result of `augment_corpus`.

    Attributes:
        added: A row for each new text: its `doc` in train, its `record` and `id` in the pool, its
            `text`, `label` and `similarity`, and the `source_doc` and `source_text` it is like.
        record: What `run.json` holds: the settings, and how many texts were added and left out.
    """

    added: pd.DataFrame
    record: dict[str, Any]


class Candidate(NamedTuple):
    """Candidates are ordered by similarity, and then by how early they are in the pool."""

    similarity: float
    negated_number: int
    id: str
    text: str
    cat: str
    #: The index of the training text that it is nearest to.
    source: int


class Selection:
    """The `limit` most similar candidates so far. Memory does not grow with the pool.

    `classes` has the class of each training text, or "" if it has none. The `wanted` ones may grow.
    """

    def __init__(
        self,
        embed: Embeddings,
        data: DataFolder,
        wanted: Sequence[str],
        classes: Sequence[str],
        *,
        min_similarity: float,
        near: float,
        limit: int,
    ) -> None:
        self._embed, self._least, self._near, self._limit = embed, min_similarity, near, limit
        self._texts = [example.text for example in data.splits["train"]]
        held_out = [x.text for split in ("dev", "test") for x in data.splits.get(split, [])]
        self._sources = [index for index, name in enumerate(classes) if name]
        self._classes = np.array([classes[index] for index in self._sources])
        self._members = {name: self._classes == name for name in wanted}
        self._train = np.nan_to_num(embed([self._texts[index] for index in self._sources]))
        self._held_out = np.nan_to_num(embed(held_out))
        self._taken = dict.fromkeys(map(text_key, self._texts), "already in train")
        self._taken |= dict.fromkeys(map(text_key, held_out), "near a dev or test text")
        self._best: list[Candidate] = []
        #: How many texts were passed over, for each reason.
        self.left_out: Counter[str] = Counter()

    def read(self, pool: Inputs, request: Request, progress: bool) -> dict[str, Any]:
        """Consider every text of the pool, and return the record of what was read."""
        run = Run(pool, request, Job(_Texts(), Filters()), Execution(workers=1, progress=progress))
        for part in run:
            numbers, columns = part.numbers.tolist(), part.scores.to_pydict()
            ids = columns.get("id") or list(map(str, numbers))
            texts = [unix_lines(text or "").strip() for text in columns["text"]]
            for start in range(0, len(texts), _BATCH_TEXTS):
                batch = slice(start, start + _BATCH_TEXTS)
                self._consider(numbers[batch], ids[batch], texts[batch])
        return run.record()

    def chosen(self) -> pd.DataFrame:
        """The table `Augmentation.added`, most similar first."""
        rows = [
            (doc, -x.negated_number, x.id, x.text, x.cat, x.similarity, x.source)
            for doc, x in enumerate(sorted(self._best, reverse=True), len(self._texts))
        ]
        columns = ["doc", "record", "id", "text", "label", "similarity", "source_doc"]
        table = pd.DataFrame(rows, columns=columns)
        return table.assign(source_text=table["source_doc"].map(self._texts.__getitem__))

    def _consider(self, numbers: Sequence[int], ids: Sequence[str], texts: Sequence[str]) -> None:
        vectors = self._embed(texts)
        has_words, vectors = known(vectors), np.nan_to_num(vectors)
        leaks = (vectors @ self._held_out.T).max(axis=1) >= self._near
        for i, cosines in enumerate(vectors @ self._train.T):
            reason = self._taken.get(text_key(texts[i])) if has_words[i] else "no words"
            reason = reason or self._reason_to_leave_out(cosines, leaks[i])
            if reason:
                self.left_out[reason] += 1
                continue
            nearest = int(cosines.argmax())
            source = str(self._classes[nearest]), self._sources[nearest]
            self._keep(Candidate(float(cosines[nearest]), -numbers[i], ids[i], texts[i], *source))

    def _reason_to_leave_out(self, cosines: Array, leaks: bool) -> str:
        matched = [x for x, rows in self._members.items() if cosines[rows].max() >= self._least]
        if not matched:
            return "under --min-similarity"
        if leaks:
            return "near a dev or test text"
        if len(matched) > 1:
            return "several classes"
        # Without this, a binary head's one augmented class would have no rival.
        return "nearer another class" if matched != [self._classes[cosines.argmax()]] else ""

    def _keep(self, candidate: Candidate) -> None:
        self._taken[text_key(candidate.text)] = "copy of another candidate"
        heapq.heappush(self._best, candidate)
        if len(self._best) > self._limit:
            del self._taken[text_key(heapq.heappop(self._best).text)]
            self.left_out["over the limit"] += 1


def classes_to_grow(train: Sequence[LabelledText], given: list[str]) -> tuple[list[str], list[str]]:
    """The cats to add texts to, and all the cats of their head."""
    cats = sorted({cat for example in train for cat in example.cats})
    heads = {cat: cat.partition("=")[0] + "=" for cat in cats if "=" in cat}
    heads |= {one: cat for cat in cats if f"not_{cat}" in cats for one in (cat, f"not_{cat}")}
    unknown = [cat for cat in given if cat not in heads]
    if unknown:
        raise ScmError(
            f"--label takes classes of a binary or exclusive head: {listing(heads, 30)}. It was "
            f"given {listing(unknown)}."
        )
    positive = [cat for cat in heads if not (cat.startswith("not_") or cat.endswith("=none"))]
    wanted = list(dict.fromkeys(given or positive))
    if len({heads[cat] for cat in wanted}) != 1:
        raise ScmError(
            f"Give --label for each class to grow, all of one head: {listing(heads, 30)}."
        )
    return wanted, [cat for cat in heads if heads[cat] == heads[wanted[0]]]


class _Texts:
    """A scorer that only hands on the texts, with their ids."""

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        columns = {"text": posts.texts} | {k: v for k, v in posts.fields.items() if k == "id"}
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def settings(self) -> dict[str, Any]:
        return {}
