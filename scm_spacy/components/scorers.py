"""The components that need no training: `scm_lexicon` and `scm_projector`.

Both read the Doc's text with the scan that the batch commands use, so spaCy's tokens do not affect
a score. Each is saved with all that it needs, and loads again without its lexicon or its seeds.
"""

import json
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self
from uuid import uuid4

import numpy as np
import srsly
from spacy.tokens import Doc
from spacy.util import load_config
from spacy.vocab import Vocab
from thinc.api import Config

from scm_spacy.arrays import Array
from scm_spacy.components import extensions
from scm_spacy.components.base import Annotator, save_requirements
from scm_spacy.components.extensions import LexiconAnnotation, ProjectorAnnotation
from scm_spacy.embeddings.vectors import WordVectors
from scm_spacy.errors import ScmError, listing, too_new, warn
from scm_spacy.matching.counts import check_denominator
from scm_spacy.matching.matcher import Matcher, MatchOptions, lexicon_for
from scm_spacy.matching.spans import TextScanner
from scm_spacy.polar.projection.axes import check_method
from scm_spacy.polar.projection.negation import NO_SCOPE, check_negators, has_rules
from scm_spacy.polar.projection.projector import (
    SentenceProjection,
    WordProjection,
    load_projector,
    projection_from_data,
)

_CACHED_TOKENS = 200_000
_FILES = ("lexicon", "seeds", "negators", "stop_words")
# People, peoples and places, as spaCy's trained pipelines label them.
_NAME_LABELS = ("PERSON", "PER", "NORP", "GPE", "LOC")


def _shared(config: Mapping[str, Any]) -> dict[str, Any]:
    """A saved component may be shared, and holds its files' contents, so their folders go."""

    def short(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(short, value))
        return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value

    return {key: short(value) if key in _FILES else value for key, value in config.items()}


class Scorer(Annotator, ABC):
    """Subclasses load their data on first use, since `spacy.load` makes them before it reads it."""

    #: The factory's name, and the key of its annotations in `doc.user_data`.
    factory: ClassVar[str]
    format_version: ClassVar[int]
    file_name: ClassVar[str]

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        self.name, self.config = name, config

    @abstractmethod
    def to_data(self) -> dict[str, Any]:
        """All that the component needs, as plain data."""

    @abstractmethod
    def from_data(self, data: dict[str, Any]) -> None: ...

    @property
    def max_batch_size(self) -> int:
        """More Docs at once would set off the garbage collector, at more cost than the scan."""
        return 16

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        with suppress(Exception):  # `predict` raises a fault in loading again, for the handler.
            batch_size = min(batch_size, self.max_batch_size)
        yield from super().pipe(docs, batch_size=batch_size)

    def set_annotations(self, docs: Sequence[Doc], annotations: Sequence[Any]) -> None:
        for doc, annotation in zip(docs, annotations, strict=True):
            extensions.annotate(doc, self.factory, self.name, annotation)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        data = self.to_data()  # This comes first, since loading settles the config's defaults.
        saved = {"version": self.format_version, "config": self._plain_config(), **data}
        return bytes(srsly.msgpack_dumps(saved))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        saved = srsly.msgpack_loads(data)
        if saved["version"] > self.format_version:
            raise too_new(f"The component {self.name}")
        self.from_data(saved)
        config = self._plain_config()
        changed = [key for key, value in config.items() if _shared(saved["config"])[key] != value]
        if changed:
            warn(
                f"The component {self.name} uses the {listing(changed)} that it was saved with, "
                f"not what its config now says. To change them, add a new {self.factory}."
            )
            self.config = saved["config"]
        return self

    def _plain_config(self) -> dict[str, Any]:
        return _shared(json.loads(json.dumps(self.config, default=str)))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        data = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        (Path(path) / self.file_name).write_bytes(data)
        # spaCy has just written the pipeline's config beside this folder.
        file = Path(path).parent / "config.cfg"
        config = load_config(file) if file.is_file() else Config()
        own = config.get("components", {}).get(self.name)
        if own and own != _shared(own):
            own.update(_shared(own))
            config.to_disk(file, interpolate=False)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self.from_bytes((Path(path) / self.file_name).read_bytes())


class LexiconScorer(Scorer):
    """The `scm_lexicon` component. `make_lexicon_scorer` describes its settings."""

    factory, format_version, file_name = extensions.LEXICON_KEY, 2, "matcher.msgpack"

    def __init__(self, name: str, config: dict[str, Any], language: str) -> None:
        check_denominator(config["denominator"])
        super().__init__(name, config)
        self._language = language
        self._unset = [key for key in ("lexicon", "lemmas") if config[key] is None]

    @cached_property
    def scanner(self) -> TextScanner:
        config = self.config
        if config["lexicon"] is None and not has_rules(self._language):
            raise ScmError(
                f"The pipeline's language is {self._language!r}, for which {self.name} has no "
                'default lexicon. Give one, as config={"lexicon": "my_lexicon.csv"}; or, if the '
                'texts are English, config={"lexicon": "open-v1"}.'
            )
        lexicon, language = lexicon_for(config["lexicon"], self._language, config["scale"])
        # Whoever names a lexicon of some language has texts in it.
        is_known = bool(lexicon.language) or self._language == "en"
        if not is_known:
            check_negators(config["negation"], config["negators"], self._language)
        defaults = {"lexicon": lexicon.name, "lemmas": is_known}
        config = self.config = config | {key: defaults[key] for key in self._unset}
        given = {f.name: config[f.name] for f in fields(MatchOptions)}
        options = MatchOptions.resolve(**given, language=language)
        matcher = Matcher.load(lexicon, options, thresholds=config["threshold"])
        matcher.check_denominator(config["denominator"])
        if options.negation and not is_known and config["negators"] != "english":
            matcher = Matcher(matcher.lexicon, options, matcher.thresholds, scope=NO_SCOPE)
        return TextScanner(matcher)

    def predict(self, docs: Sequence[Doc]) -> list[LexiconAnnotation]:
        texts, dimensions = [doc.text for doc in docs], self.scanner.matcher.lexicon.dimensions
        denominator = self.config["denominator"]
        return [
            {
                "version": extensions.LEXICON_VERSION,
                "length": len(text),
                "dimensions": dimensions,
                "denominator": denominator,
                "words": words,
                "terms": terms,
                "matches": matches,
            }
            for text, (words, terms, matches) in zip(texts, self.scanner(texts), strict=True)
        ]

    def to_data(self) -> dict[str, Any]:
        return self.scanner.matcher.to_data()

    def from_data(self, data: dict[str, Any]) -> None:
        self.scanner = TextScanner(Matcher.from_data(data))
        # A default does not conflict with the saved value.
        self.config = self.config | {key: data["config"][key] for key in self._unset}


class PolarProjector(Scorer):
    """The `scm_projector` component. `make_projector` describes its settings."""

    factory, format_version, file_name = extensions.PROJECTOR_KEY, 2, "projection.msgpack"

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
        extensions.LOADED_PROJECTORS.add(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        extensions.LOADED_PROJECTORS.add(self)

    @cached_property
    def projection(self) -> WordProjection | SentenceProjection:
        config, embeddings = self.config, self.config["embeddings"]
        if embeddings is None and self._vocab.vectors.size:
            embeddings = WordVectors(self._vocab, self._pipeline)
        projector = load_projector(**config | {"embeddings": embeddings}, language=self._language)
        self._ignores_entities = projector.ignores_identity or not projector.english
        return projector.projection

    @property
    def max_batch_size(self) -> int:
        return super().max_batch_size if isinstance(self.projection, WordProjection) else 1024

    def predict(self, docs: Sequence[Doc]) -> list[ProjectorAnnotation]:
        texts, projection = [doc.text for doc in docs], self.projection
        if isinstance(projection, WordProjection):
            found = projection.word_by_word(texts)
            if self._ignores_entities:
                found = list(map(_without_entities, docs, found))
        else:
            found = self._encode(docs, texts)
        return [
            {
                "version": extensions.PROJECTOR_VERSION,
                "length": len(text),
                "axes": projection.axes,
                "rows": rows.astype("<f8").tobytes(),
                "encoder": None if isinstance(projection, WordProjection) else self.identity,
                "neutral": projection.neutral,
            }
            for text, rows in zip(texts, found, strict=True)
        ]

    def _encode(self, docs: Sequence[Doc], texts: list[str]) -> list[Array]:
        """Read each Doc, sentence and token as a text of its own."""
        if len(self._tokens) > _CACHED_TOKENS:
            self._tokens.clear()
        ranges, wanted = [], []
        for doc, text in zip(docs, texts, strict=True):
            sentences = doc.sents if len(doc) and doc.has_annotation("SENT_START") else ()
            wholes = [(0, len(text)), *((span.start_char, span.end_char) for span in sentences)]
            wanted += [text[start:end] for start, end in wholes]
            ranges.append([*wholes, *((token.idx, token.idx + len(token)) for token in doc)])
        new = sorted({token.text for doc in docs for token in doc}.difference(self._tokens))
        self._tokens.update(zip(new, self.projection(new), strict=True))
        points = ChainMap(dict(zip(wanted, self.projection(wanted), strict=True)), self._tokens)
        return [
            np.array([[a, b, *points[text[a:b]]] for a, b in own])
            for text, own in zip(texts, ranges, strict=True)
        ]

    def to_data(self) -> dict[str, Any]:
        data = self.projection.to_data()
        return {"identity": self.identity, "ignores_entities": self._ignores_entities, **data}

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path, exclude=exclude)
        if isinstance(self.projection, SentenceProjection):
            save_requirements(Path(path), ["sentence-transformers>=5"])

    def from_data(self, data: dict[str, Any]) -> None:
        self.identity, self.projection = data["identity"], projection_from_data(data)
        self._ignores_entities = data.get("ignores_entities", False)
        self._tokens.clear()
        if self.config["negation"] is None:  # A default does not conflict with the saved value.
            self.config = self.config | {"negation": data["config"]["negation"]}


def _without_entities(doc: Doc, rows: Array) -> Array:
    """Drop the words that lie within a name that an entity recogniser found."""
    names = [(ent.start_char, ent.end_char) for ent in doc.ents if ent.label_ in _NAME_LABELS]
    if not names:
        return rows
    # Entities never overlap, so a row is in the last one that starts before it, or in none.
    starts, ends = np.array([(-1, -1), *names]).T
    return np.asarray(rows[rows[:, 1] > ends[np.searchsorted(starts, rows[:, 0], "right") - 1]])
