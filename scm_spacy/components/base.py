"""What the components share: they annotate Docs in batches, report faults, and are saved whole."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import srsly
from spacy.tokens import Doc
from spacy.util import minibatch, raise_error, split_requirement

from scm_spacy.errors import listing, too_new, warn

#: As for `nlp.set_error_handler`: it takes the component's name, the component, Docs and the fault.
ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]


class Annotator:
    """Runs `predict` and `set_annotations`, and passes their faults to spaCy's error handler."""

    name: str
    predict: Callable[..., Any]
    set_annotations: Callable[..., None]

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        self.error_handler = error_handler

    def get_error_handler(self) -> ErrorHandler:
        return getattr(self, "error_handler", raise_error)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate_alone(doc)
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        """A Doc that fails is left out, as in spaCy. The rest of its batch is not."""
        for batch in minibatch(docs, batch_size):
            if len(batch) > 1 and self._annotate_together(batch):
                yield from batch
            else:
                yield from filter(self._annotate_alone, batch)

    def _annotate_together(self, docs: list[Doc]) -> bool:
        try:
            self.set_annotations(docs, self.predict(docs))
        except Exception:  # It comes again from the Doc that caused it.
            return False
        return True

    def _annotate_alone(self, doc: Doc) -> bool:
        try:
            self.set_annotations([doc], self.predict([doc]))
        except Exception as error:
            self.get_error_handler()(self.name, self, [doc], error)
            return False
        return True


class Component(Annotator, ABC):
    """Subclasses load on first use: `spacy.load` makes them before it reads what was saved."""

    #: The factory's name, and the key of its annotations in `doc.user_data`.
    factory: ClassVar[str]
    format_version: ClassVar[int]
    file_name: ClassVar[str]

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        self.name, self.config = name, config

    @abstractmethod
    def predict(self, docs: Sequence[Doc]) -> Sequence[Any]: ...

    @abstractmethod
    def to_data(self) -> dict[str, Any]:
        """All that the component needs, as plain data."""

    @abstractmethod
    def from_data(self, data: dict[str, Any]) -> None: ...

    @property
    def most_docs(self) -> int:
        """More Docs at once would set off the garbage collector, at more cost than the scan."""
        return 16

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        with suppress(Exception):  # A fault in loading comes again from `predict`, and is handled.
            batch_size = min(batch_size, self.most_docs)
        yield from super().pipe(docs, batch_size=batch_size)

    def set_annotations(self, docs: Sequence[Doc], annotations: Sequence[Any]) -> None:
        key = self.factory
        for doc, annotation in zip(docs, annotations, strict=True):
            # A new dict, since `Span.as_doc` shares the old one with the Doc that it came from.
            doc.user_data[key] = {**doc.user_data.get(key, {}), self.name: annotation}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        saved = {"version": self.format_version, "config": self._plain_config(), **self.to_data()}
        return bytes(srsly.msgpack_dumps(saved))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        saved = srsly.msgpack_loads(data)
        if saved["version"] > self.format_version:
            raise too_new(f"The component {self.name}")
        self.from_data(saved)
        if changed := [
            key for key, value in self._plain_config().items() if saved["config"][key] != value
        ]:
            warn(
                f"The component {self.name} uses the {listing(changed)} that it was saved with, "
                f"not what its config now says. To change them, add a new {self.factory}."
            )
            self.config = saved["config"]
        return self

    def _plain_config(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(self.config, default=str)))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        data = self.to_bytes()
        Path(path).mkdir(parents=True, exist_ok=True)
        (Path(path) / self.file_name).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self.from_bytes((Path(path) / self.file_name).read_bytes())


def note_requirements(meta: dict[str, Any], requirements: Iterable[str]) -> None:
    """`spacy package` sees that a component comes from scm_spacy, but not which extra it needs."""
    listed = meta.get("requirements", [])
    names = {split_requirement(one)[0].replace("_", "-") for one in listed}
    added = [one for one in requirements if split_requirement(one)[0] not in names]
    meta["requirements"] = [*listed, *added]


def save_requirements(folder: Path, requirements: Iterable[str]) -> None:
    """Note them in the `meta.json` that spaCy has just written beside a component's folder.

    A component that came by `source=` is never shown its new pipeline, so has no other way.
    """
    path = folder.parent / "meta.json"
    if path.is_file() and folder.name in (meta := srsly.read_json(path)).get("components", ()):
        note_requirements(meta, requirements)
        srsly.write_json(path, meta)
