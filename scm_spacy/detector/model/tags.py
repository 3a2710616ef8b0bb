"""One detector's label as words for another to read (Chiril et al., section 5.1).

A tagger that tagged its own training texts would give their labels away. So every detector keeps
hashes of those texts, and `scm data tag` tags a tagger's own corpus out of fold.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xxhash
from spacy.language import Language
from spacy.training import Example

from scm_spacy.arrays import Array
from scm_spacy.detector.data.docbins import TAG, make_doc
from scm_spacy.detector.data.threads import text_key
from scm_spacy.detector.model.heads import Head
from scm_spacy.detector.pipelines import detectors_of
from scm_spacy.errors import ScmError, listing


def predict_tags(nlp: Language, head: str, texts: Iterable[tuple[str, str | None]]) -> list[str]:
    """A tag for each text, which comes with its context."""
    detector = detector_of(nlp)
    chosen = choose_head(detector.heads, head)
    with nlp.memory_zone():
        docs = [
            make_doc(nlp, text, context if detector.cfg["context"] else None)
            for text, context in texts
        ]
        return [_in_words(chosen, detector.decide(doc)) for doc in detector.pipe(docs)]


def _in_words(head: Head, labels: Sequence[str]) -> str:
    given = [label for label in labels if label in head.labels]
    names = [label.removeprefix(f"{head.name}=").removeprefix(f"{head.name}:") for label in given]
    return ", ".join(names).replace("_", " ") or "none"


def detector_of(nlp: Language) -> Any:
    detectors = detectors_of(nlp)
    if len(detectors) != 1:
        raise ScmError(
            "A tagger needs one scm_detector with an encoder of its own, which the ready-trained "
            f"one lacks. This pipeline has {listing(nlp.pipe_names)}."
        )
    return detectors[0]


def choose_head(heads: Sequence[Head], name: str | None) -> Head:
    """The head of this name. With no name, there must be only one."""
    found = [head for head in heads if name in (None, head.name)]
    if len(found) != 1:
        raise ScmError(f"Name one head of these: {listing(head.name for head in heads)}.")
    return found[0]


def check_tags(examples: Sequence[Example], tagger: str | None) -> None:
    """Refuse training data without tags for a detector with a tagger, and the reverse."""
    tagged = [TAG in example.reference.user_data for example in examples]
    if tagger and not all(tagged):
        raise ScmError("With a tagger, train on the data that `scm data tag` wrote beside it.")
    if any(tagged) and not tagger:
        raise ScmError(
            "The training texts have tags. Give the folder `tagger` that is beside them, as "
            "--initialize.components.scm_detector.tagger."
        )


def hashes_of(texts: Iterable[str]) -> str:
    """Hashes in base 64, which tell whether a model has seen a text but do not reveal it."""
    return b64encode(np.unique(_hashes(texts)).tobytes()).decode()


def share_seen(texts: Iterable[str], hashes: str) -> float:
    found = np.isin(_hashes(texts), np.frombuffer(b64decode(hashes), "<u4"))
    return float(found.mean()) if len(found) else 0.0


def _hashes(texts: Iterable[str]) -> Array:
    return np.array([xxhash.xxh32_intdigest(text_key(text).encode()) for text in texts], "<u4")
