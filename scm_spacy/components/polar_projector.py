"""The `scm_projector` pipeline component."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from scm_spacy.arrays import Array
from scm_spacy.components.base import Component, save_requirements
from scm_spacy.components.polar_extensions import KEY, LOADED, VERSION, Places
from scm_spacy.embeddings.vectors import WordVectors
from scm_spacy.errors import ScmError
from scm_spacy.polar.axes import check_method
from scm_spacy.polar.placers import SentencePlacer, WordPlacer, placer_from_data
from scm_spacy.polar.projector import load_projector

_REMEMBERED_TOKENS = 200_000
# People, peoples and places, as spaCy's trained pipelines label them.
_NAME_LABELS = ("PERSON", "PER", "NORP", "GPE", "LOC")


class PolarProjector(Component):
    """Sets `._.scm_polar`."""

    factory, format_version, file_name = KEY, 2, "projection.msgpack"

    def __init__(
        self, name: str, config: dict[str, Any], vocab: Vocab, language: str, pipeline: str
    ) -> None:
        check_method(config["method"])
        if not isinstance(config["embeddings"], str | None):
            raise ScmError(f"The embeddings of {name} must be one name or folder, as a string.")
        super().__init__(name, config)
        self._vocab, self._language, self._pipeline = vocab, language, f"{language}_{pipeline}"
        self._tokens: dict[str, Array] = {}
        self._ignores_entities = False
        #: Tells a Doc which encoder read it, in any process.
        self.identity = uuid4().hex
        LOADED.add(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        LOADED.add(self)

    @cached_property
    def placer(self) -> WordPlacer | SentencePlacer:
        config, embeddings = self.config, self.config["embeddings"]
        if embeddings is None and self._vocab.vectors.size:
            embeddings = WordVectors(self._vocab, self._pipeline)
        projector = load_projector(**config | {"embeddings": embeddings}, language=self._language)
        self._ignores_entities = projector.ignoring or not projector.english
        return projector.placer

    @property
    def most_docs(self) -> int:
        return super().most_docs if isinstance(self.placer, WordPlacer) else 1024

    def predict(self, docs: Sequence[Doc]) -> list[Places]:
        texts, placer = [doc.text for doc in docs], self.placer
        if isinstance(placer, WordPlacer):
            found = placer.located(texts)
            if self._ignores_entities:
                found = list(map(_without_entities, docs, found))
        else:
            found = self._encode(docs, texts)
        return [
            {
                "version": VERSION,
                "length": len(text),
                "axes": placer.axes,
                "rows": rows.astype("<f8").tobytes(),
                "encoder": None if isinstance(placer, WordPlacer) else self.identity,
                "neutral": placer.neutral,
            }
            for text, rows in zip(texts, found, strict=True)
        ]

    def _encode(self, docs: Sequence[Doc], texts: list[str]) -> list[Array]:
        """Read each Doc, sentence and token as a text of its own."""
        if len(self._tokens) > _REMEMBERED_TOKENS:
            self._tokens.clear()
        ranges, wanted = [], []
        for doc, text in zip(docs, texts, strict=True):
            sentences = doc.sents if len(doc) and doc.has_annotation("SENT_START") else ()
            wholes = [(0, len(text)), *((span.start_char, span.end_char) for span in sentences)]
            wanted += [text[start:end] for start, end in wholes]
            ranges.append([*wholes, *((token.idx, token.idx + len(token)) for token in doc)])
        new = sorted({token.text for doc in docs for token in doc}.difference(self._tokens))
        self._tokens.update(zip(new, self.placer(new), strict=True))
        places = ChainMap(dict(zip(wanted, self.placer(wanted), strict=True)), self._tokens)
        return [
            np.array([[a, b, *places[text[a:b]]] for a, b in own])
            for text, own in zip(texts, ranges, strict=True)
        ]

    def to_data(self) -> dict[str, Any]:
        data = self.placer.to_data()
        return {"identity": self.identity, "ignores_entities": self._ignores_entities, **data}

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path, exclude=exclude)
        if isinstance(self.placer, SentencePlacer):
            save_requirements(Path(path), ["sentence-transformers>=5"])

    def from_data(self, data: dict[str, Any]) -> None:
        self.identity, self.placer = data["identity"], placer_from_data(data)
        self._ignores_entities = data.get("ignores_entities", False)
        self._tokens.clear()
        if self.config["negation"] is None:  # Nothing was asked for that the saved one could belie.
            self.config = self.config | {"negation": data["config"]["negation"]}


def _without_entities(doc: Doc, rows: Array) -> Array:
    names = [(ent.start_char, ent.end_char) for ent in doc.ents if ent.label_ in _NAME_LABELS]
    if not names:
        return rows
    # Entities never overlap, so a row is in the last one that starts before it, or in none.
    starts, ends = np.array([(-1, -1), *names]).T
    return np.asarray(rows[rows[:, 1] > ends[np.searchsorted(starts, rows[:, 0], "right") - 1]])
