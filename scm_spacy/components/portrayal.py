"""The `scm_portrayal` component, and the scores of the Spans and Tokens that it has read.

A Doc holds the hash of the model that read it, and the scores of its entities and span groups. Any
other Span is scored when it is asked, by a model with that same hash.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any
from weakref import WeakSet

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example

from scm_spacy.arrays import Array
from scm_spacy.components.adapted import AdaptedPipe
from scm_spacy.components.extensions import (
    PORTRAYAL_KEY,
    PORTRAYAL_VERSION,
    PortrayalAnnotation,
    annotate,
)
from scm_spacy.components.portrayal_examples import correlate, rated_in, warn_of_unrated
from scm_spacy.components.targets import name_in, passage_around
from scm_spacy.errors import ScmError, warn
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import (
    SCALES,
    PortrayalModel,
)
from scm_spacy.pretrained.rated_texts import RatedText

#: Entities that are no one's name, as spaCy's trained pipelines label them.
_NUMBERS = ("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL")
_LOADED: WeakSet["Portrayer"] = WeakSet()


class Portrayer(AdaptedPipe[PortrayalModel]):
    """The `scm_portrayal` component. `make_portrayer` describes its settings."""

    kind = PortrayalModel

    def __init__(self, name: str, model: str | None, encoder: str | None) -> None:
        super().__init__(name, model, encoder)
        _LOADED.add(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _LOADED.add(self)

    def predict(self, docs: Sequence[Doc]) -> list[PortrayalAnnotation]:
        names = [_marked_names(doc) for doc in docs]
        scores = iter(self.reader([passage_around(name) for name in chain(*names)]))
        rows = [[[name.start_char, name.end_char, *next(scores)] for name in own] for own in names]
        return [
            {
                "version": PORTRAYAL_VERSION,
                "length": len(doc.text),
                "model": self.reader.adapter.sha256,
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

    def labelled(self, examples: Iterable[Example]) -> Sequence[RatedText]:
        return rated_in(examples)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, float | None]:
        """The correlations with the ratings, of the very scores that the saved model gives."""
        rated = rated_in(examples)
        return correlate(rated, self.reader([one.passage() for one in rated])) if rated else {}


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
            if component.reader.adapter.sha256 == sha256:
                models.append(component.reader)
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
