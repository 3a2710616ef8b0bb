"""The `scm_lexicon` pipeline component."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import srsly
from spacy.tokens import Doc
from spacy.util import minibatch

from scm_spacy.components.annotations import KEY, VERSION, Annotation
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.matching.located import TextScanner
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.scores import check_denominator

FORMAT_VERSION = 1
_FILE = "matcher.msgpack"
# Holding more Docs at once sets off the garbage collector, which costs more than the scan.
_BATCH_DOCS = 16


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
        rating = {"scale": scale, "denominator": denominator, "threshold": threshold}
        self._config = {"lexicon": lexicon, **rating, **matching}
        self._matching = matching

    @cached_property
    def scanner(self) -> TextScanner:
        """Loaded on first use: `spacy.load` makes the component before it reads the saved one."""
        config, options = self._config, MatchOptions.resolve(**self._matching)
        given = {"scale": config["scale"], "thresholds": config["threshold"]}
        return TextScanner(Matcher.load(config["lexicon"], options, **given))

    def __call__(self, doc: Doc) -> Doc:
        self.set_annotations([doc], self.predict([doc]))
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = _BATCH_DOCS) -> Iterator[Doc]:
        for batch in minibatch(docs, min(batch_size, _BATCH_DOCS)):
            self.set_annotations(batch, self.predict(batch))
            yield from batch

    def predict(self, docs: Sequence[Doc]) -> list[Annotation]:
        texts, dimensions = [doc.text for doc in docs], self.scanner.matcher.lexicon.dimensions
        return [
            {
                "version": VERSION,
                "length": len(text),
                "dimensions": dimensions,
                "denominator": self.denominator,
                "words": words,
                "terms": terms,
                "matches": matches,
            }
            for text, (words, terms, matches) in zip(texts, self.scanner(texts), strict=True)
        ]

    def set_annotations(self, docs: Sequence[Doc], annotations: Sequence[Annotation]) -> None:
        for doc, annotation in zip(docs, annotations, strict=True):
            # A new dict, since `Span.as_doc` shares the old one with the Doc that it came from.
            doc.user_data[KEY] = {**doc.user_data.get(KEY, {}), self.name: annotation}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        saved = {
            "version": FORMAT_VERSION,
            "config": self._plain_config(),
            **self.scanner.matcher.to_data(),
        }
        return bytes(srsly.msgpack_dumps(saved))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "LexiconScorer":
        saved = srsly.msgpack_loads(data)
        if saved["version"] > FORMAT_VERSION:
            raise ScmError(f"The component {self.name} was saved by a newer scm_spacy. Upgrade it.")
        self.scanner = TextScanner(Matcher.from_data(saved))
        if changed := [
            key for key, value in self._plain_config().items() if saved["config"][key] != value
        ]:
            warn(
                f"The component {self.name} uses the {listing(changed)} that it was saved with, "
                "not what its config now says. To change them, add a new scm_lexicon."
            )
            self._config, self.denominator = saved["config"], saved["config"]["denominator"]
        return self

    def _plain_config(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(self._config, default=str)))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        data = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        (Path(path) / _FILE).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "LexiconScorer":
        return self.from_bytes((Path(path) / _FILE).read_bytes())
