"""What all the components share: they annotate Docs in batches, and name their requirements."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import srsly
from spacy.tokens import Doc
from spacy.util import minibatch, raise_error, split_requirement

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
        except Exception:  # Each Doc is then tried alone, and the fault is reported for its own.
            return False
        return True

    def _annotate_alone(self, doc: Doc) -> bool:
        try:
            self.set_annotations([doc], self.predict([doc]))
        except Exception as error:
            self.get_error_handler()(self.name, self, [doc], error)
            return False
        return True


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
    meta = srsly.read_json(path) if path.is_file() else {}
    if folder.name in meta.get("components", ()):
        note_requirements(meta, requirements)
        srsly.write_json(path, meta)
