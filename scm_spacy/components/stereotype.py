"""The extension `._.scm_stereotype`, and the component that gives it to a stock text categoriser.

A Doc has the probability in its cats. A Span is classified when it is asked, by the classifier
that read its Doc: the Doc holds that classifier's identity, as plain data.
"""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from scm_spacy.components.base import Annotator
from scm_spacy.components.extensions import check_versions
from scm_spacy.components.further_training import allow_further_training
from scm_spacy.errors import ScmError, listing, warn

LABEL = "stereotype"
KEY = "scm_stereotype"
VERSION = 1
#: The classifiers of this process, by identity.
_LOADED: WeakValueDictionary[str, Any] = WeakValueDictionary()


def stereotype(text: Doc | Span) -> float | None:
    """The probability of a stereotype. None for a blank text."""
    if not text.text.strip():
        return None
    if LABEL not in text.doc.cats:
        warn(
            f"This Doc has no {LABEL!r} in its cats. Run it through a pipeline that was trained "
            "with a label of that name."
        )
        return None
    if isinstance(text, Doc):
        return float(text.cats[LABEL])
    signature = text.doc.user_data.get(KEY, {"version": VERSION, "classifier": ""})
    check_versions([signature], VERSION)
    classifier = _LOADED.get(signature["classifier"])
    if classifier is None:
        raise ScmError(
            "A Span is classified by the pipeline that read its Doc, which must have scm_detector "
            "or scm_stereotype. Keep that pipeline in a variable, or run the Doc through it again."
        )
    return float(classifier.classify(text.text)[LABEL])


def register_classifier(classifier: Any) -> str:
    """Let Spans reach `classifier.classify(text)`, through the identity that is returned."""
    identity = uuid4().hex
    _LOADED[identity] = classifier
    return identity


def note_classifier(doc: Doc, identity: str, classifier: Any) -> None:
    """Note on the Doc which classifier read it."""
    # A classifier that was unpickled has its identity from another process.
    _LOADED.setdefault(identity, classifier)
    doc.user_data[KEY] = {"version": VERSION, "classifier": identity}


class TextcatLink(Annotator):
    """The `scm_stereotype` component, which lets a stock `textcat` classify Spans.

    Args:
        nlp: The pipeline that holds the categoriser.
        pipes: The name of the categoriser. The encoders that it listens to are run as well.
    """

    def __init__(self, nlp: Language, pipes: Sequence[str]) -> None:
        self.name, self._nlp, self._pipes = KEY, nlp, pipes
        self._identity = register_classifier(self)
        allow_further_training(nlp)

    def predict(self, docs: Sequence[Doc]) -> list[str]:
        return [self._identity] * len(docs)

    def set_annotations(self, docs: Sequence[Doc], identities: Sequence[str]) -> None:
        for doc, identity in zip(docs, identities, strict=True):
            note_classifier(doc, identity, self)

    def score(self, examples: Sequence[Example], **settings: Any) -> dict[str, Any]:
        """Add no score, but warn if one class is always predicted, which stock textcat does not."""
        predictions = [example.predicted.cats for example in examples if example.predicted.cats]
        classes = {max(cats, key=cats.__getitem__) for cats in predictions}
        if len(predictions) > 1 and len(classes) == 1:
            warn(
                f"The text categoriser predicts one class for all {len(predictions):,} texts. "
                "That is usual only in the first steps of training."
            )
        return {}

    def classify(self, text: str) -> dict[str, float]:
        nlp = self._nlp
        doc = nlp.make_doc(text)
        # A listener with no encoder before it would classify zeros, and say nothing.
        encoders = [
            name
            for name, pipe in nlp.components
            if set(getattr(pipe, "listening_components", ())) & set(self._pipes)
        ]
        for name, pipe in nlp.components:
            if name in (*encoders, *self._pipes):
                doc = pipe(doc)
        if LABEL not in doc.cats:
            raise ScmError(
                f"scm_stereotype runs {listing(self._pipes)}, which gave no {LABEL!r}. Set its "
                "`pipes` to the name of the text categoriser."
            )
        return dict(doc.cats)
