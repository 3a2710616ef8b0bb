"""The `scm_detector` pipeline component."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from scm_spacy.components.stereotype import LABEL, enrol, sign
from scm_spacy.detector.corpus import TUNING, context_of
from scm_spacy.detector.decisions import DEFAULT_THRESHOLD, decide, thresholded_labels
from scm_spacy.detector.heads import Head, by_head, infer_heads
from scm_spacy.detector.keywords import read_keywords
from scm_spacy.detector.objective import Objective, check_names
from scm_spacy.detector.pairs import Pair, Pieces
from scm_spacy.detector.scoring import evaluate
from scm_spacy.detector.truncation import count_cuts, warn_of_cuts
from scm_spacy.errors import ScmError, warn

_HOW_TO_TRAIN = (
    "Make training data with `scm data convert`, run `spacy train $(scm configs detector) "
    "--paths.train train.spacy --paths.dev dev.spacy -o model`, and load model/model-best."
)
_REQUIREMENT = "spacy-transformers>=2.0"


class Detector(TrainablePipe):
    """Sets `doc.cats` and `._.scm_stereotype`, from the text and `doc._.scm_context`."""

    def __init__(
        self,
        vocab: Vocab,
        model: Any,
        name: str,
        *,
        heads: Sequence[str] | None,
        context: bool | None,
        objective: Objective,
    ) -> None:
        self.vocab, self.model, self.name = vocab, model, name
        self._wanted_heads, self._wanted_context, self._objective = heads, context, objective
        #: What is learnt beside the weights. spaCy saves it.
        self.cfg: dict[str, Any] = {"heads": [], "context": False, "thresholds": {}, "updates": 0}
        #: How many texts this process has `read`, and how many `texts` and `contexts` it cut.
        self.truncated: Counter[str] = Counter()
        self.warns_of_cuts = True
        self._identity = enrol(self)

    @property
    def heads(self) -> list[Head]:
        return [Head(own["name"], own["kind"], tuple(own["labels"])) for own in self.cfg["heads"]]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for head in self.heads for label in head.labels)

    @property
    def thresholds(self) -> dict[str, float]:
        labels = (label for head in self.heads for label in thresholded_labels(head))
        return {label: self.cfg["thresholds"].get(label, DEFAULT_THRESHOLD) for label in labels}

    def decide(self, doc: Doc) -> list[str]:
        """The labels that a Doc gets from its cats, by the thresholds."""
        chosen = []
        for head in self.heads if doc.text.strip() else ():
            if not doc.cats.keys() >= set(head.labels):
                raise ScmError(f"This Doc has no cats from {self.name}. Run the pipeline on it.")
            row = np.array([[doc.cats[label] for label in head.labels]])
            chosen += np.array(head.labels)[decide(head, row, self.thresholds)[0]].tolist()
        return chosen

    def cuts(self, docs: Iterable[Doc]) -> list[tuple[bool, bool]]:
        """Whether the text, and whether the context, of each Doc is cut to fit `max_length`."""
        texts = self.model.split([self._pair(doc) for doc in docs])
        return [(text.text_cut, text.context_cut) for text in texts]

    def classify(self, text: str) -> dict[str, float]:
        return self._classify([(text, None)])[0]

    def predict(self, docs: Iterable[Doc]) -> list[dict[str, float]]:
        return self._classify([self._pair(doc) for doc in docs])

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[dict[str, float]]) -> None:
        for doc, cats in zip(docs, scores, strict=True):
            doc.cats.update(cats)
            if LABEL in cats:
                sign(doc, self._identity)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        keywords: dict[str, str | list[str]] | None = None,
    ) -> None:
        """Find the heads in the training data, and load the pretrained encoder."""
        examples = list(get_examples())
        golds = [example.reference.cats for example in examples]
        if not any(golds):
            raise ScmError(f"{self.name} was given no labelled texts. {_HOW_TO_TRAIN}")
        heads = infer_heads(golds, self._wanted_heads)
        has_context = any(context_of(eg.predicted) or context_of(eg.reference) for eg in examples)
        if self._wanted_context and not has_context:
            raise ScmError(
                "The config asks for context, but no training text has any. Build it with `scm "
                "data convert`, or set doc._.scm_context and save with store_user_data=True."
            )
        check_names("keywords", keywords or {}, [x for head in heads for x in head.labels])
        weights = self._objective.fit(heads, golds)
        self.model.start(heads, read_keywords(keywords or {}))
        self.cfg = {
            "heads": [asdict(head) for head in heads],
            "context": has_context and self._wanted_context is not False,
            "class_weights": weights,
            "thresholds": {},
            "updates": 0,
        }
        warn_of_cuts(self._count_cuts(examples), "training texts")
        # `spacy package` sees only that the model comes from scm_spacy, and not from its extra.
        if nlp is not None and _REQUIREMENT not in nlp.meta.setdefault("requirements", []):
            nlp.meta["requirements"].append(_REQUIREMENT)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        if not self.cfg["heads"]:
            raise ScmError(f"Call nlp.initialize with the examples before updating {self.name}.")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        labels = set(self.labels)
        if examples := [eg for eg in examples if labels & eg.reference.cats.keys()]:
            set_dropout_rate(self.model, drop)
            pairs = [self._pair(eg.predicted, eg.reference) for eg in examples]
            logits, backprop = self.model.begin_update(self.model.split(pairs))
            loss, gradient = self.get_loss(examples, logits)
            backprop(gradient)
            losses[self.name] += loss
            self.cfg["updates"] += 1
            # They were tuned for other weights.
            self.cfg["thresholds"] = {}
            if sgd:
                self.finish_update(sgd)
        return losses

    def get_loss(self, examples: Iterable[Example], scores: Any) -> tuple[float, Any]:
        golds = [example.reference.cats for example in examples]
        return self._objective(self.heads, self.cfg["class_weights"], scores, golds)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        examples = [example for example in examples if example.predicted.text.strip()]
        pairs = [self._pair(eg.predicted, eg.reference) for eg in examples]
        predictions = [example.predicted.cats for example in examples]
        # `spacy evaluate` always reads with spacy.Corpus, which leaves the context behind.
        lost = [i for i, eg in enumerate(examples) if pairs[i] != self._pair(eg.predicted)]
        for i, cats in zip(lost, self._classify([pairs[i] for i in lost]), strict=True):
            predictions[i] = cats
        if self.cfg["context"] and not any(context for _, context in pairs):
            warn(f"{self.name} was trained with context, but none of the scored texts has any.")
        cuts = self._count_cuts(examples)
        warn_of_cuts(cuts, "scored texts")
        golds = [example.reference.cats for example in examples]
        tune = bool(examples) and all(TUNING in eg.reference.user_data for eg in examples)
        # `spacy train` scores after its first step, when no head can have learnt anything.
        scores, self.cfg["thresholds"] = evaluate(
            self.heads,
            predictions,
            golds,
            None if tune else self.cfg["thresholds"],
            quiet=tune and self.cfg["updates"] == 1,
        )
        return {
            **scores,
            "scm_truncated": {key: cuts[key] for key in ("read", "texts", "contexts")},
        }

    def _pair(self, doc: Doc, reference: Doc | None = None) -> Pair:
        context = context_of(doc) or (None if reference is None else context_of(reference))
        if context and not self.cfg["context"]:
            if self._wanted_context is not False and self.cfg["updates"]:
                warn(f"{self.name} was trained without context, so it ignores doc._.scm_context.")
            context = None
        return doc.text, context

    def _count_cuts(self, examples: Sequence[Example]) -> Counter[str]:
        pairs = [self._pair(example.predicted, example.reference) for example in examples]
        parts = (pairs[start : start + 1024] for start in range(0, len(pairs), 1024))
        return sum((count_cuts(self.model.split(part)) for part in parts), Counter())

    def _classify(self, pairs: Sequence[Pair]) -> list[dict[str, float]]:
        if not self.cfg["updates"]:
            raise ScmError(f"{self.name} is not trained. {_HOW_TO_TRAIN}")
        heads, labels = self.heads, self.labels
        found: list[dict[str, float]] = [{} for _ in pairs]
        if places := [i for i, (text, _) in enumerate(pairs) if text.strip()]:
            logits = self.model.predict(self._split([pairs[i] for i in places]))
            if not np.isfinite(logits).all():
                raise ScmError(f"{self.name} has diverged. Train it with a lower learning rate.")
            columns = list(map(Head.probabilities, heads, by_head(heads, logits)))
            for i, row in zip(places, np.hstack(columns).tolist(), strict=True):
                found[i] = dict(zip(labels, row, strict=True))
        return found

    def _split(self, pairs: Sequence[Pair]) -> list[Pieces]:
        texts: list[Pieces] = self.model.split(pairs)
        cuts = count_cuts(texts)
        if cuts["texts"] and not self.truncated["texts"] and self.warns_of_cuts:
            warn(
                f"{self.name} reads only the start of a text that is longer than max_length. "
                f"nlp.get_pipe({self.name!r}).truncated counts them."
            )
        self.truncated.update(cuts)
        return texts
