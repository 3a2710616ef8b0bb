"""The `scm_portrayal` component, and the scores of the Spans and Tokens that it has read.

A Doc holds the hash of the model that read it, and the scores of its entities and span groups. Any
other Span is scored when it is asked, by a model with that same hash.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

import numpy as np
import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from thinc.api import Optimizer, noop

from scm_spacy.arrays import Array
from scm_spacy.components.base import Annotator
from scm_spacy.components.extensions import (
    PORTRAYAL_KEY,
    PORTRAYAL_VERSION,
    PortrayalAnnotation,
    annotate,
)
from scm_spacy.components.portrayal_examples import correlate, rated_in, warn_of_unrated
from scm_spacy.components.targets import name_in, passage_around
from scm_spacy.errors import ScmError, missing_extra, too_new, warn
from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import (
    SCALES,
    WEIGHTS,
    PortrayalModel,
)

if TYPE_CHECKING:
    from scm_spacy.components.portrayal_training import Trainer

FORMAT = 1
_SETTINGS = "settings.json"
#: Entities that are no one's name, as spaCy's trained pipelines label them.
_NUMBERS = ("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL")
_LOADED: WeakSet["Portrayer"] = WeakSet()


class Portrayer(Annotator):
    """The `scm_portrayal` component. `make_portrayer` describes its settings."""

    is_trainable = True

    def __init__(self, name: str, model: str | None, encoder: str | None) -> None:
        self.name, self._model_setting = name, model
        # The files are read on first use, by when the working directory may have changed.
        self._path, self._encoder = (_absolute(path) for path in (model, encoder))
        #: spaCy calls `finish_update` only on a component that has a Thinc model.
        self.model: Any = noop()
        self._trainer: Trainer | None = None
        _LOADED.add(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"portrayal": self.portrayal, "_trainer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _LOADED.add(self)

    @cached_property
    def portrayal(self) -> PortrayalModel:
        """Read on first use, since `spacy.load` makes a component before it gives it weights."""
        return PortrayalModel(
            PortrayalModel.read_adapter(self._path) if self._path else None, self._encoder
        )

    def predict(self, docs: Sequence[Doc]) -> list[PortrayalAnnotation]:
        names = [_marked_names(doc) for doc in docs]
        scores = iter(self.portrayal([passage_around(name) for name in chain(*names)]))
        rows = [[[name.start_char, name.end_char, *next(scores)] for name in own] for own in names]
        return [
            {
                "version": PORTRAYAL_VERSION,
                "length": len(doc.text),
                "model": self.portrayal.adapter.sha256,
                "rows": np.array(own, "<f8").tobytes(),
            }
            for doc, own in zip(docs, rows, strict=True)
        ]

    def set_annotations(
        self, docs: Sequence[Doc], annotations: Sequence[PortrayalAnnotation]
    ) -> None:
        for doc, annotation in zip(docs, annotations, strict=True):
            annotate(doc, PORTRAYAL_KEY, self.name, annotation)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Prepare to train, if the examples have ratings. The weights stay as they are."""
        if rated := rated_in(get_examples()):
            self._start_training()
            warn_of_unrated(rated)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Examples without ratings, such as those of another component, change nothing."""
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if rated := rated_in(examples):
            losses[self.name] += self._start_training().backpropagate(rated)
            if sgd:
                self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        if self._trainer:
            self.portrayal = PortrayalModel(self._trainer.step(sgd), self._encoder)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, float | None]:
        """The correlations with the ratings, of the very scores that the saved model gives."""
        rated = rated_in(examples)
        return correlate(rated, self.portrayal([one.passage() for one in rated])) if rated else {}

    def _start_training(self) -> "Trainer":
        if self._trainer is None:
            try:
                from scm_spacy.components.portrayal_training import Trainer
            except ModuleNotFoundError as error:
                raise missing_extra("Training scm_portrayal", "transformers") from error
            self._trainer = Trainer(self.portrayal)
        return self._trainer

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return bytes(srsly.msgpack_dumps([self._settings(), self.portrayal.adapter.to_bytes()]))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        settings, weights = srsly.msgpack_loads(data)
        return self._restore(settings, weights, f"The component {self.name}")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        weights = self.portrayal.adapter.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, WEIGHTS).write_bytes(weights)
        srsly.write_json(Path(path, _SETTINGS), self._settings())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        settings, weights = srsly.read_json(Path(path, _SETTINGS)), Path(path, WEIGHTS)
        return self._restore(settings, weights.read_bytes(), weights)

    def _settings(self) -> dict[str, Any]:
        return {"version": FORMAT, "model": self._model_setting}

    def _restore(self, settings: dict[str, Any], weights: bytes, source: object) -> Self:
        if settings["version"] > FORMAT:
            raise too_new(f"The component {self.name}")
        if self._model_setting not in (None, settings["model"]):
            warn(
                f"The component {self.name} uses the weights that it was saved with, not the "
                "'model' that its config now names. To change them, add a new scm_portrayal."
            )
        self.portrayal = PortrayalModel(Adapter.from_bytes(weights, source), self._encoder)
        self._model_setting, self._trainer = settings["model"], None
        return self


def scores_of(text: Span | Token, annotation: PortrayalAnnotation | None) -> dict[str, Any]:
    """The stored scores of a target, or else new ones from the model that read its Doc."""
    name = name_in(text)
    if annotation is None or name is None:
        return dict.fromkeys(SCALES)
    if isinstance(text, Span) and _is_sentence(text):
        warn(
            "._.scm_portrayal reads a Span as the name of a target, and hides it from the model. "
            "This Span looks like a sentence: ask for the words in it that name the target."
        )
    rows = np.frombuffer(annotation["rows"], "<f8").reshape(-1, 2 + len(SCALES))
    scores = rows[(rows[:, 0] == name.start_char) & (rows[:, 1] == name.end_char), 2:]
    if not len(scores):
        scores = _score_with(annotation["model"], passage_around(name))
    return dict(zip(SCALES, scores[0].tolist(), strict=True))


def _score_with(sha256: str, passage: Passage) -> Array:
    """Any pipeline with these weights will do, and one with a wrong `encoder` is passed over."""
    fault = ScmError(
        "A Doc keeps the portrayal of its entities and span groups. Any other Span or Token needs "
        "the weights that read the Doc, and no pipeline here has them. Keep that pipeline in a "
        "variable, or load it again, or run the Doc through another."
    )
    for model in _models_with(sha256):
        try:
            return model([passage])
        except ScmError as error:
            fault = error
    raise fault


def _models_with(sha256: str) -> list[PortrayalModel]:
    models = []
    for component in list(_LOADED):
        with suppress(ScmError):  # A fault in another pipeline's file is not this Doc's.
            if component.portrayal.adapter.sha256 == sha256:
                models.append(component.portrayal)
    return (
        [PortrayalModel()] if not models and PortrayalModel().adapter.sha256 == sha256 else models
    )


def _marked_names(doc: Doc) -> list[Span]:
    """The names in the entities and the span groups, each once."""
    entities = (entity for entity in doc.ents if entity.label_ not in _NUMBERS)
    names = filter(None, map(name_in, chain(entities, *doc.spans.values())))
    return list({(name.start, name.end): name for name in names}.values())


def _is_sentence(span: Span) -> bool:
    if len(span) < 3 or span.label:
        return False
    return span[-1].text in (".", "!", "?") or span.root.pos_ in ("VERB", "AUX")


def _absolute(path: str | None) -> Path | None:
    return Path(path).expanduser().absolute() if path else None
