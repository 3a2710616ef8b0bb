"""The `scm_detector` pipeline component."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from scm_spacy.components.base import Annotator, note_requirements, save_requirements
from scm_spacy.components.further_training import allow_further_training
from scm_spacy.components.stereotype import LABEL, enrol, sign
from scm_spacy.detector.data.docbins import TAG, TUNING, doc_context, shared_context_options
from scm_spacy.detector.model.architecture import read_keywords
from scm_spacy.detector.model.heads import (
    DEFAULT_THRESHOLD,
    Head,
    by_head,
    decide,
    infer_heads,
    thresholded_labels,
)
from scm_spacy.detector.model.inputs import Cut, CutLog, Pair, count_cuts, warn_of_cuts
from scm_spacy.detector.model.losses import Objective, check_names
from scm_spacy.detector.model.rewriting import Rewriter
from scm_spacy.detector.model.scoring import evaluate
from scm_spacy.detector.model.tags import check_tagger_context, check_tags, hashes_of
from scm_spacy.errors import ScmError, warn

_HOW_TO_TRAIN = (
    'Make training data with `scm data convert`, run `spacy train "$(scm configs detector)" '
    "--paths.train train.spacy --paths.dev dev.spacy -o model`, and load model/model-best."
)


class Detector(Annotator, TrainablePipe):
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
        self.cfg: dict[str, Any] = {
            "heads": [],
            "context": False,
            "context_options": None,
            "class_weights": {},
            "thresholds": {},
            "updates": 0,
            "trained_on": "",
        }
        self.cut_log = CutLog(name)
        self._identity = enrol(self)
        #: Whether the weights have changed since they were loaded, or the thresholds tuned.
        self._untuned = False

    def join(self, nlp: Language) -> None:
        """Make the pipeline that holds this detector fit to be packaged and trained further."""
        note_requirements(nlp.meta, self.requirements)
        allow_further_training(nlp)

    @property
    def requirements(self) -> list[str]:
        """What it needs of the extra `transformers`."""
        emoji = ["emoji>=2.14"] if self.model.shim.rewriter.names_emoji else []
        return ["spacy-transformers>=2.0", *emoji]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path, exclude=exclude)
        save_requirements(Path(path), self.requirements)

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

    @property
    def truncated(self) -> Counter[str]:
        """How many texts this process has `read`, and how many `texts` and `contexts` it cut."""
        return self.cut_log.counts

    def decide(self, doc: Doc) -> list[str]:
        """The labels that a Doc gets from its cats, by the thresholds."""
        chosen = []
        for head in self.heads if doc.text.strip() else ():
            if not doc.cats.keys() >= set(head.labels):
                raise ScmError(f"This Doc has no cats from {self.name}. Run the pipeline on it.")
            row = np.array([[doc.cats[label] for label in head.labels]])
            chosen += np.array(head.labels)[decide(head, row, self.thresholds)[0]].tolist()
        return chosen

    def cuts(self, docs: Iterable[Doc]) -> list[Cut]:
        """Whether the text, and whether the context, of each Doc is cut to fit `max_length`."""
        return list(self.model.cuts(self.heads, [self._pair(doc) for doc in docs]))

    def reads(self, doc: Doc) -> dict[str, Pair]:
        """What each head is given of a Doc: its text, context and tag, after any rewriting."""
        views = self.model.views(self.heads, [self._pair(doc)])
        rows = by_head(self.heads, views.rows)
        return {x.name: views.pairs[own[0, 0]] for x, own in zip(self.heads, rows, strict=True)}

    def classify(self, text: str) -> dict[str, float]:
        return self._classify([Pair(text)])[0]

    def predict(self, docs: Iterable[Doc]) -> list[dict[str, float]]:
        return self._classify([self._pair(doc) for doc in docs])

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[dict[str, float]]) -> None:
        for doc, cats in zip(docs, scores, strict=True):
            doc.cats.update(cats)
            if LABEL in cats:
                sign(doc, self._identity, self)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        keywords: dict[str, str | list[str]] | None = None,
        preprocess: bool = False,
        terms: Any = None,
        entities: str | None = None,
        hypernyms: dict[str, str] | None = None,
        generalise_heads: list[str] | None = None,
        tagger: str | None = None,
    ) -> None:
        """Find the heads in the training data, and load the pretrained encoder."""
        examples = list(get_examples())
        golds = [example.reference.cats for example in examples]
        if not any(golds):
            raise ScmError(f"{self.name} was given no labelled texts. {_HOW_TO_TRAIN}")
        heads = infer_heads(golds, self._wanted_heads)
        has_context = any(doc_context(eg.predicted) or doc_context(eg.reference) for eg in examples)
        if self._wanted_context and not has_context:
            raise ScmError(
                "The config asks for context, but no training text has any. Build it with `scm "
                "data convert`, or set doc._.scm_context and save with store_user_data=True."
            )
        check_names("keywords", keywords or {}, [x for head in heads for x in head.labels])
        check_names("generalise_heads", generalise_heads or (), [head.name for head in heads])
        check_tags(examples, tagger)
        weights = self._objective.fit(heads, golds)
        texts = [example.predicted.text for example in examples]
        self.model.shim.rewriter = rewriter = Rewriter.load(
            self.vocab.lang or "xx",
            preprocess=preprocess,
            terms=terms,
            entities=entities,
            hypernyms=hypernyms,
            heads=generalise_heads,
            tagger=tagger,
        )
        rewriter.warn_if_idle(texts)
        reads_context = has_context and self._wanted_context is not False
        check_tagger_context(rewriter.tagger, reads_context)
        self.model.start(heads, read_keywords(keywords or {}))
        self.cfg = {
            "heads": [asdict(head) for head in heads],
            "context": reads_context,
            "context_options": shared_context_options(examples) if reads_context else None,
            "class_weights": weights,
            "thresholds": {},
            "updates": 0,
            "trained_on": hashes_of(texts),
        }
        warn_of_cuts(self.model.cuts(heads, self._pairs(examples)), "training texts")
        if nlp is not None:
            self.join(nlp)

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
            golds = [example.reference.cats for example in examples]
            views = self.model.views(self.heads, self._pairs(examples), golds)
            logits, backprop = self.model.begin_update(self.model.split(views.pairs))
            loss, gradient = self.get_loss(examples, views.gather(logits))
            backprop(views.scatter(gradient))
            losses[self.name] += loss
            self.cfg["updates"] += 1
            # They were tuned for other weights.
            self.cfg["thresholds"], self._untuned = {}, True
            if sgd:
                self.finish_update(sgd)
        return losses

    def get_loss(self, examples: Iterable[Example], scores: Any) -> tuple[float, Any]:
        golds = [example.reference.cats for example in examples]
        return self._objective(self.heads, self.cfg["class_weights"], scores, golds)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        examples = [example for example in examples if example.predicted.text.strip()]
        pairs = self._pairs(examples)
        predictions = [example.predicted.cats for example in examples]
        # `spacy evaluate` always reads with spacy.Corpus, which leaves the context behind.
        lost = [
            i
            for i, eg in enumerate(examples)
            if pairs[i].context != self._pair(eg.predicted).context
        ]
        for i, cats in zip(lost, self._classify([pairs[i] for i in lost]), strict=True):
            predictions[i] = cats
        if self.cfg["context"] and not any(pair.context for pair in pairs):
            warn(f"{self.name} was trained with context, but none of the scored texts has any.")
        golds = [example.reference.cats for example in examples]
        dev = bool(examples) and all(TUNING in eg.reference.user_data for eg in examples)
        # `spacy train` also scores a frozen detector, on dev data that is meant for another.
        tune = dev and self._untuned
        cuts = self.model.cuts(self.heads, pairs)
        warn_of_cuts(cuts, "dev texts" if dev else "scored texts")
        # `spacy train` scores after its first step, when no head can have learnt anything.
        scores, self.cfg["thresholds"] = evaluate(
            self.heads,
            predictions,
            golds,
            None if tune else self.cfg["thresholds"],
            quiet=tune and self.cfg["updates"] == 1,
        )
        self._untuned = self._untuned and not tune
        return {**scores, "scm_truncated": dict(count_cuts(cuts))}

    def _pair(self, doc: Doc, reference: Doc | None = None) -> Pair:
        context = doc_context(doc) or (None if reference is None else doc_context(reference))
        if context and not self.cfg["context"]:
            if self._wanted_context is not False and self.cfg["updates"]:
                warn(f"{self.name} was trained without context, so it ignores doc._.scm_context.")
            context = None
        tags = (one.user_data.get(TAG) for one in (doc, reference) if one is not None)
        tagged = self.model.shim.rewriter.tagger is not None
        return Pair(doc.text, context, next(filter(None, tags), "") if tagged else "")

    def _pairs(self, examples: Iterable[Example]) -> list[Pair]:
        return [self._pair(example.predicted, example.reference) for example in examples]

    def _classify(self, pairs: Sequence[Pair]) -> list[dict[str, float]]:
        if not self.cfg["updates"]:
            raise ScmError(f"{self.name} is not trained. {_HOW_TO_TRAIN}")
        labels = self.labels
        found: list[dict[str, float]] = [{} for _ in pairs]
        if places := [i for i, pair in enumerate(pairs) if pair.text.strip()]:
            rows, cuts = self.model.classify(self.heads, [pairs[i] for i in places])
            self.cut_log.add(cuts)
            for i, row in zip(places, rows.tolist(), strict=True):
                found[i] = dict(zip(labels, row, strict=True))
        return found
