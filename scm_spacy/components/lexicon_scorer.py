"""The `scm_lexicon` pipeline component."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.tokens import Doc
from spacy.util import minibatch

from scm_spacy.components.annotations import KEY, PLACE, VERSION, Annotation
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.scores import check_denominator
from scm_spacy.matching.units import Array
from scm_spacy.matching.words import Words, find_words

FORMAT_VERSION = 1
_FILE = "matcher.msgpack"


class LexiconScorer:
    """Sets `._.scm_wcts` and `._.scm_matches`, with the scan that the batch commands use."""

    def __init__(
        self,
        name: str,
        lexicon: Any,
        scale: Any,
        denominator: str,
        threshold: Any,
        matching: dict[str, Any],
    ) -> None:
        check_denominator(denominator)
        self.name, self.denominator = name, denominator
        self._config = {"lexicon": lexicon, "scale": scale, "threshold": threshold, **matching}
        self._matching = matching

    @cached_property
    def matcher(self) -> Matcher:
        """Loaded on first use: `spacy.load` makes the component before it reads the saved one."""
        config = self._config
        options = MatchOptions.resolve(**self._matching)
        return Matcher.load(
            config["lexicon"], options, scale=config["scale"], thresholds=config["threshold"]
        )

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            self.set_annotations(batch, self.predict(batch))
            yield from batch

    def predict(self, docs: Sequence[Doc]) -> list[Annotation]:
        texts = [doc.text for doc in docs]
        words = find_words(texts)
        spans = words.spans().astype("<i4")
        first, entries, places, values, poles = self._matches(words, spans)
        lexicon = self.matcher.lexicon
        terms = [lexicon.terms[entry] for entry in entries.tolist()]
        return [
            {
                "version": VERSION,
                "length": len(text),
                "dimensions": lexicon.dimensions,
                "denominator": self.denominator,
                "words": spans[first_word:end_word].tobytes(),
                "terms": terms[start:end],
                "places": places[start:end].tobytes(),
                "values": values[start:end].tobytes(),
                "poles": poles[start:end].tobytes(),
            }
            for text, (first_word, end_word), (start, end) in zip(
                texts, pairwise(words.first.tolist()), pairwise(first.tolist()), strict=True
            )
        ]

    def set_annotations(self, docs: Sequence[Doc], annotations: Sequence[Annotation]) -> None:
        for doc, annotation in zip(docs, annotations, strict=True):
            # A new dict, since `Span.as_doc` shares the old one with the Doc that it came from.
            doc.user_data[KEY] = {**doc.user_data.get(KEY, {}), self.name: annotation}

    def _matches(self, words: Words, spans: Array) -> tuple[Array, ...]:
        """All layers' matches in text order: bounds per text, entries, places, values and poles."""
        matcher, parts = self.matcher, []
        for layer, found in zip(matcher.layers, matcher.match(words), strict=True):
            places = np.empty(len(found.entries), PLACE)
            places["start"], places["end"] = spans[found.starts, 0], spans[found.ends - 1, 1]
            places["negated"] = found.negated
            rated = np.zeros(len(matcher.values), np.bool_)
            rated[list(layer.dimensions)] = True
            signs = np.where(found.negated, -1, 1)[:, None]
            values = np.where(rated, matcher.values.T[found.entries] * signs, np.nan).astype("<f8")
            poles = (matcher.poles.T[found.entries] * signs * rated).astype(np.int8)
            parts.append((found.starts, found.entries, places, values, poles))
        starts, *columns = (np.concatenate(column) for column in zip(*parts, strict=True))
        order = np.argsort(starts, kind="stable")
        return np.searchsorted(starts[order], words.first), *(column[order] for column in columns)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        saved = {
            "version": FORMAT_VERSION,
            "config": self._plain_config(),
            **self.matcher.to_data(),
        }
        return bytes(srsly.msgpack_dumps(saved))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "LexiconScorer":
        saved = srsly.msgpack_loads(data)
        if saved["version"] > FORMAT_VERSION:
            raise ScmError(f"The component {self.name} was saved by a newer scm_spacy. Upgrade it.")
        self.matcher = Matcher.from_data(saved)
        if changed := [
            key for key, value in self._plain_config().items() if saved["config"][key] != value
        ]:
            warn(
                f"The component {self.name} uses the {listing(changed)} that it was saved with, "
                "not what its config now says. To change them, add a new scm_lexicon."
            )
            self._config = saved["config"]
        return self

    def _plain_config(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(self._config, default=str)))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        data = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        (Path(path) / _FILE).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "LexiconScorer":
        return self.from_bytes((Path(path) / _FILE).read_bytes())
