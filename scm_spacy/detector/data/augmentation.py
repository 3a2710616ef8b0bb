"""Choose the texts of a pool that are like the examples of one class (Chiril et al., 3.2.2).

Add to train the texts of an unlabelled pool that resemble its examples.
"""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.filters import Filters
from scm_spacy.corpus.inputs import Inputs, PostsInput
from scm_spacy.corpus.runs import Execution, Run
from scm_spacy.detector.data.docbins import (
    DOCBINS,
    Labelled,
    context_options,
    outputs,
    read_folder,
    write_folder,
)
from scm_spacy.detector.data.terms import MULTILINGUAL_ENCODER
from scm_spacy.detector.data.threads import text_key
from scm_spacy.embeddings.sources import Embeddings, EmbeddingsInput, load_embeddings
from scm_spacy.embeddings.vectors import known
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.layout import Request
from scm_spacy.io.outputs import check_folder, new_record
from scm_spacy.io.posts import Posts
from scm_spacy.keywords import as_list

_BATCH_TEXTS = 512


@dataclass(frozen=True, order=True)
class Candidate:
    similarity: float
    #: The negative of its place in the pool, so that the earlier of two equals is the greater.
    rank: int
    id: str = field(compare=False)
    text: str = field(compare=False)
    cat: str = field(compare=False)
    #: The training text that it is nearest to, from 0.
    source: int = field(compare=False)


class Selection:
    """Holds the `limit` most similar candidates so far, so memory does not grow with the pool.

    `classes` has the class of each training text, or "" where that is not known.
    """

    def __init__(
        self,
        embed: Embeddings,
        train: Sequence[str],
        classes: Sequence[str],
        held_out: Sequence[str],
        *,
        wanted: Sequence[str],
        min_similarity: float,
        near: float,
        limit: int,
    ) -> None:
        self._embed, self._least, self._near, self._limit = embed, min_similarity, near, limit
        self._sources = [at for at, name in enumerate(classes) if name]
        self._classes = np.array([classes[at] for at in self._sources])
        self._members = {name: self._classes == name for name in wanted}
        self._train = self._vectors([train[at] for at in self._sources])
        self._held_out = self._vectors(held_out)
        self._taken = dict.fromkeys(map(text_key, train), "already in train")
        self._taken |= dict.fromkeys(map(text_key, held_out), "near a dev or test text")
        self._best: list[Candidate] = []
        #: Why texts were passed over.
        self.left_out: Counter[str] = Counter()

    @property
    def chosen(self) -> list[Candidate]:
        return sorted(self._best, reverse=True)

    def offer(self, numbers: Sequence[int], ids: Sequence[str], texts: Sequence[str]) -> None:
        for start in range(0, len(texts), _BATCH_TEXTS):
            part = slice(start, start + _BATCH_TEXTS)
            vectors = self._embed(texts[part])
            usable, vectors = known(vectors), np.nan_to_num(vectors)
            leaks = (vectors @ self._held_out.T).max(axis=1) >= self._near
            rows = zip(numbers[part], ids[part], texts[part], vectors @ self._train.T, strict=True)
            for at, (number, id_, text, cosines) in enumerate(rows):
                reason = self._taken.get(text_key(text)) if usable[at] else "no words"
                if reason := reason or self._fault(cosines, leaks[at]):
                    self.left_out[reason] += 1
                else:
                    nearest = int(cosines.argmax())
                    found = str(self._classes[nearest]), self._sources[nearest]
                    self._keep(Candidate(float(cosines[nearest]), -number, id_, text, *found))

    def _fault(self, cosines: Array, leaks: bool) -> str:
        matched = [x for x, own in self._members.items() if cosines[own].max() >= self._least]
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

    def _vectors(self, texts: Sequence[str]) -> Array:
        return np.nan_to_num(self._embed(texts))


COMMAND = "data augment"
_COLUMNS = ["doc", "record", "id", "text", "label", "similarity", "source_doc", "source_text"]


@dataclass(frozen=True, eq=False)
class Augmentation:
    """The result of `augment_corpus`."""

    #: A row per added text: where it came from, its label, and the training text that it is like.
    added: pd.DataFrame
    record: dict[str, Any]


def augment_corpus(
    data: PathInput,
    pool: PostsInput,
    output: PathInput,
    *,
    label: str | Sequence[str] | None = None,
    embeddings: EmbeddingsInput = MULTILINGUAL_ENCODER,
    min_similarity: float = 0.5,
    near: float = 0.9,
    limit: int | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
) -> Augmentation:
    """Copy the folder `data`, and add to its train the texts of `pool` that are like a `label`.

    A text takes a class if its cosine with one of the class's training texts is at least
    `min_similarity`, and it matches no other. One with a cosine of `near` with a dev or test text
    is left out. The `limit` most similar are added: by default, as many as train has.
    """
    if not (0 < min_similarity <= 1 and 0 < near <= 1):
        raise ScmError("--min-similarity and --near are cosines. Give each above 0, and at most 1.")
    if limit is not None and limit < 1:
        raise ScmError(f"--limit is {limit}. Give 1 or more.")
    source, inputs = read_folder(data), Inputs(pool)
    train = source.sides["train"]
    names = [*DOCBINS, "rows.csv", "added.csv"]
    folder = check_folder(output, COMMAND, names, [*source.files, *inputs.files])
    if any(example.tag for example in train):
        raise ScmError(f"{data} has tags, which the new texts would lack. Augment first, then tag.")
    wanted, cats = _classes_to_grow(train, as_list(label))
    classes = [next((cat for cat in cats if x.cats.get(cat, 0) > 0.5), "") for x in train]
    if empty := [cat for cat in wanted if cat not in classes]:
        raise ScmError(f"train has no example of {listing(empty)} to compare the pool with.")
    held_out = [x.text for split, side in source.sides.items() if split != "train" for x in side]
    settings: dict[str, Any] = {
        "min_similarity": min_similarity,
        "near": near,
        "limit": limit or len(train),
    }
    with logged_warnings() as warnings:
        if "test" not in source.sides:
            warn(f"{data} has no test.spacy, so the new texts are kept away from dev alone.")
        if any(example.context for example in train):
            warn("The new texts have no context, so a model may take its lack for their class.")
        embed, texts = load_embeddings(embeddings), [example.text for example in train]
        selection = Selection(embed, texts, classes, held_out, wanted=wanted, **settings)
        named = {"text": text_column, "id": id_column}
        request = Request(
            {field: name for field, name in named.items() if name},
            encoding=encoding,
            has_header_option=False,
        )
        read = _offer(inputs, selection, request, progress)
        if not (new := selection.chosen):
            warn("No text of the pool was added. Try a lower --min-similarity.")
    rows = [
        (doc, -x.rank, x.id, x.text, x.cat, x.similarity, x.source, texts[x.source])
        for doc, x in enumerate(new, len(train))
    ]
    added = pd.DataFrame(rows, columns=_COLUMNS)
    settings |= {"label": wanted, "embeddings": embed.name, "language": source.language}
    settings |= {"text_column": text_column, "id_column": id_column, "encoding": encoding}
    settings |= context_options(source.folder)
    record = new_record(
        COMMAND,
        warnings,
        data=str(source.folder),
        settings=settings,
        pool=read,
        added={cat: sum(x.cat == cat for x in new) for cat in wanted},
        left_out=dict(selection.left_out),
        outputs=outputs(source.sides, "rows", "added"),
    )
    examples = [Labelled(x.text, "", {cat: float(cat == x.cat) for cat in cats}) for x in new]
    sides = source.sides | {"train": train + examples}
    write_folder(folder, sides, {"rows": source.rows, "added": added}, record, source.language)
    return Augmentation(added, record)


def _offer(pool: Inputs, selection: Selection, request: Request, progress: bool) -> dict[str, Any]:
    """Stream the pool past the selection, and return the record of what was read."""
    run = Run(pool, request, Job(_Texts(), Filters()), Execution(workers=1, progress=progress))
    for part in run:
        numbers, columns = part.numbers.tolist(), part.scores.to_pydict()
        texts = [re.sub(r"\r\n?", "\n", text or "").strip() for text in columns["text"]]
        selection.offer(numbers, columns.get("id") or list(map(str, numbers)), texts)
    return run.record()


def _classes_to_grow(train: Sequence[Labelled], given: list[str]) -> tuple[list[str], list[str]]:
    """The cats to add texts to, and all the cats of their head."""
    cats = sorted({cat for example in train for cat in example.cats})
    heads = {cat: cat.partition("=")[0] + "=" for cat in cats if "=" in cat}
    heads |= {one: cat for cat in cats if f"not_{cat}" in cats for one in (cat, f"not_{cat}")}
    if unknown := [cat for cat in given if cat not in heads]:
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
