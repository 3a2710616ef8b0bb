"""`scm_detector` with the ready-trained model, which `spacy train` can train further."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from scm_spacy.components.adapted import AdaptedPipe
from scm_spacy.components.stereotype import note_classifier, register_classifier
from scm_spacy.detector.data.docbins import doc_context
from scm_spacy.detector.model.heads import Head, evaluate, is_negation
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.pretrained.stereotype import LABEL, THRESHOLD, StereotypeModel

OWN_DETECTOR = (
    "To train a detector of your own, use a config such as `scm configs detector`, or give "
    'config={"model": {"@architectures": "scm_spacy.Detector.v1"}}.'
)
_HEAD = Head(LABEL, "binary", (LABEL, f"not_{LABEL}"))


class ReadyDetector(AdaptedPipe[StereotypeModel]):
    """The `scm_detector` component, where its `model` is none or a path. See `make_detector`."""

    kind = StereotypeModel
    #: The keys that it sets in `doc.cats`.
    labels = _HEAD.labels

    def __init__(self, name: str, model: str | None, encoder: str | None) -> None:
        super().__init__(name, model, encoder)
        self.thresholds = {LABEL: THRESHOLD}
        self._identity = register_classifier(self)

    def decide(self, doc: Doc) -> list[str]:
        """The label that a processed Doc gets by the threshold. A blank text gets none."""
        if not doc.text.strip():
            return []
        if LABEL not in doc.cats:
            raise ScmError(f"This Doc has no cats from {self.name}. Run the pipeline on it.")
        return [self.labels[doc.cats[LABEL] < THRESHOLD]]

    def classify(self, text: str) -> dict[str, float]:
        return self._classify([text])[0]

    def predict(self, docs: Sequence[Doc]) -> list[dict[str, float]]:
        if any(map(doc_context, docs)):
            warn(f"{self.name} has the ready-trained model, which ignores doc._.scm_context.")
        return self._classify([doc.text for doc in docs])

    def set_annotations(self, docs: Sequence[Doc], scores: Sequence[dict[str, float]]) -> None:
        for doc, cats in zip(docs, scores, strict=True):
            doc.cats.update(cats)
            if cats:
                note_classifier(doc, self._identity, self)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Prepare to train, if the examples are labelled. The weights stay as they are."""
        examples = list(get_examples())
        cats = {name for example in examples for name in example.reference.cats}
        others = sorted(name for name in cats - {*self.labels} if not is_negation(name, cats))
        if self.labelled(examples):
            self._start_training()
            unused = others + ["context"] * any(doc_context(eg.reference) for eg in examples)
            if unused:
                warn(f"{self.name} learns {LABEL} alone, and not {listing(unused)}. {OWN_DETECTOR}")
        elif others and not (nlp and _has_another_categoriser(nlp)):
            raise ScmError(
                f"The ready-trained detector learns from the label {LABEL!r}, but the texts have "
                f"only {listing(others)}. {OWN_DETECTOR}"
            )

    def labelled(self, examples: Iterable[Example]) -> Sequence[tuple[str, float]]:
        examples = [example for example in examples if example.reference.text.strip()]
        labels = _HEAD.targets([example.reference.cats for example in examples])[:, 0]
        pairs = zip(examples, labels.tolist(), strict=True)
        return [(example.reference.text, label) for example, label in pairs if not np.isnan(label)]

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """Precision, recall and F1 at the threshold, which is never tuned."""
        examples = [example for example in examples if example.predicted.text.strip()]
        if not self.labelled(examples):
            return {}
        predictions = [example.predicted.cats for example in examples]
        golds = [example.reference.cats for example in examples]
        return evaluate([_HEAD], predictions, golds, self.thresholds)[0]

    def _classify(self, texts: Sequence[str]) -> list[dict[str, float]]:
        return [
            {} if np.isnan(p) else dict(zip(self.labels, (p, 1 - p), strict=True))
            for p in self.reader(texts).tolist()
        ]


def _has_another_categoriser(nlp: Language) -> bool:
    return sum("doc.cats" in nlp.get_pipe_meta(name).assigns for name in nlp.component_names) > 1
