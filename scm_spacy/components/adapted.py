"""What the components of the ready-trained models share: their weights, saved and trained."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import srsly
from spacy.training import Example
from thinc.api import Optimizer, noop

from scm_spacy.components.base import Annotator
from scm_spacy.errors import missing_extra, too_new, warn
from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.model import AdaptedModel, absolute

if TYPE_CHECKING:
    from scm_spacy.components.adapted_training import Trainer

M = TypeVar("M", bound=AdaptedModel[Any])

FORMAT = 1
_SETTINGS = "settings.json"


class AdaptedPipe(Annotator, Generic[M]):
    """A component whose `reader` is a model of its `kind`.

    Args:
        name: Its name in the pipeline.
        model: The path of its weights, or None for the ready-trained ones.
        encoder: A folder with the encoder's files, in place of the hub.
    """

    is_trainable = True
    kind: type[M]

    def __init__(self, name: str, model: str | None, encoder: str | None) -> None:
        self.name, self._model_setting = name, model
        self._path, self._encoder = absolute(model), absolute(encoder)
        #: spaCy calls `finish_update` only on a component that has a Thinc model.
        self.model: Any = noop()
        self._trainer: Trainer | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"reader": self.reader, "_trainer": None}

    @cached_property
    def reader(self) -> M:
        """Read on first use, since `spacy.load` makes a component before it gives it weights."""
        return self.kind(self.kind.read_adapter(self._path) if self._path else None, self._encoder)

    def labelled(self, examples: Iterable[Example]) -> Sequence[Any]:
        """What its trainer can learn from, among some examples."""
        raise NotImplementedError

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Examples without its labels, such as those of another component, change nothing."""
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if labelled := self.labelled(examples):
            losses[self.name] += self._start_training().backpropagate(labelled)
            if sgd:
                self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        if self._trainer:
            self.reader = self.kind(self._trainer.step(sgd), self._encoder)

    def _start_training(self) -> "Trainer":
        if self._trainer is None:
            try:
                from scm_spacy.components.adapted_training import TRAINERS
            except ModuleNotFoundError as error:
                raise missing_extra(f"Training {self.kind.component}", "transformers") from error
            self._trainer = TRAINERS[self.kind](self.reader)
        return self._trainer

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return bytes(srsly.msgpack_dumps([self._settings(), self.reader.adapter.to_bytes()]))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        settings, weights = srsly.msgpack_loads(data)
        return self._restore(settings, weights, f"The component {self.name}")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        weights = self.reader.adapter.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, self.kind.file).write_bytes(weights)
        srsly.write_json(Path(path, _SETTINGS), self._settings())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        settings, weights = srsly.read_json(Path(path, _SETTINGS)), Path(path, self.kind.file)
        return self._restore(settings, weights.read_bytes(), weights)

    def _settings(self) -> dict[str, Any]:
        return {"version": FORMAT, "model": self._model_setting}

    def _restore(self, settings: dict[str, Any], weights: bytes, source: object) -> Self:
        if settings["version"] > FORMAT:
            raise too_new(f"The component {self.name}")
        if self._model_setting not in (None, settings["model"]):
            warn(
                f"The component {self.name} uses the weights that it was saved with, not the "
                "'model' that its config now names. To change them, add a new "
                f"{self.kind.component}."
            )
        self.reader = self.kind(Adapter.from_bytes(weights, source), self._encoder)
        self._model_setting, self._trainer = settings["model"], None
        return self
