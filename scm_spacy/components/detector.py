"""The `scm_detector` component, which trains and runs the model of `scm_spacy.detector.model`."""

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
from scm_spacy.components.stereotype import LABEL, note_classifier, register_classifier
from scm_spacy.detector.data.docbins import TAG, TUNING, doc_context, shared_context_options
from scm_spacy.detector.model.heads import (
    DEFAULT_THRESHOLD,
    Head,
    by_head,
    evaluate,
    infer_heads,
    labels_of,
)
from scm_spacy.detector.model.inputs import Cut, CutLog, Pair, count_cuts, warn_of_cuts
from scm_spacy.detector.model.losses import Objective, check_names
from scm_spacy.detector.model.rewriting import Rewriter
from scm_spacy.detector.model.tags import check_tags, detector_of, hashes_of
from scm_spacy.errors import ScmError, warn

_HOW_TO_TRAIN = (
    'Make training data with `scm data convert`, run `spacy train "$(scm configs detector)" '
    "--paths.train train.spacy --paths.dev dev.spacy -o model`, and load model/model-best."
)


class Detector(Annotator, TrainablePipe):
    """A trainable text classifier on a transformer, which can read a post with its context.

    It sets `doc.cats` and `._.scm_stereotype`, from the text and `doc._.scm_context`. Make one with
    a shipped config, such as `detector`, and train it with `spacy train`.

    Args:
        vocab: The pipeline's vocabulary.
        model: The encoder and heads, from `scm_spacy.Detector.v1`.
        name: The component's name in the pipeline.
        heads: The heads to train, or None for all that the data has.
        context: Whether to read context, or None to read it if the training data has any.
        objective: The loss, with its weights for classes and heads.
    """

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
        self._identity = register_classifier(self)
        #: Whether the weights have changed since they were loaded, or the thresholds tuned.
        self._untuned = False

    def join(self, nlp: Language) -> None:
        """Make the pipeline that holds this detector fit to be packaged and trained further."""
        note_requirements(nlp.meta, self.requirements)
        allow_further_training(nlp)

    @property
    def requirements(self) -> list[str]:
        """The packages of the extra `transformers` that this detector needs."""
        emoji = ["emoji>=2.14"] if self.model.rewriter.names_emoji else []
        return ["spacy-transformers>=2.0", *emoji]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path, exclude=exclude)
        save_requirements(Path(path), self.requirements)

    @property
    def heads(self) -> list[Head]:
        return [Head(h["name"], h["kind"], tuple(h["labels"])) for h in self.cfg["heads"]]

    @property
    def labels(self) -> tuple[str, ...]:
        """The keys that it sets in `doc.cats`."""
        return tuple(labels_of(self.heads))

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability at which each binary or multi-label head gives a label, tuned on dev."""
        labels = (label for head in self.heads for label in head.thresholded_labels)
        return {label: self.cfg["thresholds"].get(label, DEFAULT_THRESHOLD) for label in labels}

    @property
    def truncated(self) -> Counter[str]:
        """How many texts this process has `read`, and how many `texts` and `contexts` it cut."""
        return self.cut_log.counts

    def decide(self, doc: Doc) -> list[str]:
        """Turn a Doc's probabilities into labels, by the thresholds.

        Args:
            doc: A Doc that the pipeline has processed.

        Returns:
            The labels that the Doc gets from all the heads. A blank text gets none.
        """
        chosen = []
        for head in self.heads if doc.text.strip() else ():
            if not doc.cats.keys() >= set(head.labels):
                raise ScmError(f"This Doc has no cats from {self.name}. Run the pipeline on it.")
            row = np.array([[doc.cats[label] for label in head.labels]])
            chosen += np.array(head.labels)[head.decide(row, self.thresholds)[0]].tolist()
        return chosen

    def cuts(self, docs: Iterable[Doc]) -> list[Cut]:
        """Tell which texts and contexts are cut to fit `max_length`.

        Args:
            docs: The Docs, which need not have been processed.

        Returns:
            For each Doc, whether its text is cut, and whether its context is.
        """
        return list(self.model.cuts(self.heads, [self._pair(doc) for doc in docs]))

    def reads(self, doc: Doc) -> dict[str, Pair]:
        """Show what the model is given of a Doc, after any rewriting.

        Args:
            doc: The Doc, which need not have been processed.

        Returns:
            For the name of each head, a tuple of `text`, `context` and `tag`.
        """
        views = self.model.rewriter.views(self.heads, [self._pair(doc)])
        rows = by_head(self.heads, views.rows)
        return {h.name: views.pairs[row[0, 0]] for h, row in zip(self.heads, rows, strict=True)}

    def classify(self, text: str) -> dict[str, float]:
        return self._classify([Pair(text)])[0]

    def predict(self, docs: Iterable[Doc]) -> list[dict[str, float]]:
        return self._classify([self._pair(doc) for doc in docs])

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[dict[str, float]]) -> None:
        for doc, cats in zip(docs, scores, strict=True):
            doc.cats.update(cats)
            if LABEL in cats:
                note_classifier(doc, self._identity, self)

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
        """Find the heads in the training data, and load the pretrained encoder.

        Args:
            get_examples: Gives the training examples.
            nlp: The pipeline that holds the component.
            keywords: For labels, the words (or a file of them) at which their embeddings start.
            preprocess: Remove handles, write `[URL]` for links, and name emoji.
            terms: A table of `term` and `category`. Each term is replaced by its category.
            entities: A spaCy pipeline. The people and places that it finds are replaced.
            hypernyms: The word for each entity label, if not `person` and `place`.
            generalise_heads: The heads to which `terms` and `entities` apply, if not all.
            tagger: The folder `tagger` that `scm data tag` wrote.
        """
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
        check_names("keywords", keywords or {}, labels_of(heads))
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
        rewriter.warn_if_unchanged(texts)
        reads_context = has_context and self._wanted_context is not False
        if rewriter.tagger and detector_of(rewriter.tagger).cfg["context"] and not reads_context:
            raise ScmError("The tagger reads context, but the detector does not. Make them agree.")
        self.model.load_encoder(heads, keywords or {})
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
        examples = [eg for eg in examples if labels & eg.reference.cats.keys()]
        if examples:
            set_dropout_rate(self.model, drop)
            golds = [example.reference.cats for example in examples]
            views = self.model.rewriter.views(self.heads, self._pairs(examples), golds)
            logits, backprop = self.model.begin_update(self.model.split(views.pairs))
            loss, gradient = self.get_loss(examples, views.gather(logits))
            backprop(views.scatter(gradient))
            losses[self.name] += loss
            self.cfg["updates"] += 1
            # The thresholds were tuned for other weights.
            self.cfg["thresholds"], self._untuned = {}, True
            if sgd:
                self.finish_update(sgd)
        return losses

    def get_loss(self, examples: Iterable[Example], scores: Any) -> tuple[float, Any]:
        golds = [example.reference.cats for example in examples]
        return self._objective(self.heads, self.cfg["class_weights"], scores, golds)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """Precision, recall and F1 of each class and head. On dev data, tune the thresholds too."""
        examples = [example for example in examples if example.predicted.text.strip()]
        pairs = self._pairs(examples)
        predictions = [example.predicted.cats for example in examples]
        # `spacy evaluate` always reads with spacy.Corpus, which leaves the context behind.
        seen = [self._pair(example.predicted).context for example in examples]
        lost = [i for i, pair in enumerate(pairs) if pair.context != seen[i]]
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
        quiet = tune and self.cfg["updates"] == 1
        fixed = None if tune else self.cfg["thresholds"]
        scores, thresholds = evaluate(self.heads, predictions, golds, fixed, quiet=quiet)
        self.cfg["thresholds"] = thresholds
        self._untuned = self._untuned and not tune
        return {**scores, "scm_truncated": dict(count_cuts(cuts))}

    def _pair(self, doc: Doc, reference: Doc | None = None) -> Pair:
        context = doc_context(doc) or (None if reference is None else doc_context(reference))
        if context and not self.cfg["context"]:
            if self._wanted_context is not False and self.cfg["updates"]:
                warn(f"{self.name} was trained without context, so it ignores doc._.scm_context.")
            context = None
        tags = (one.user_data.get(TAG) for one in (doc, reference) if one is not None)
        tagged = self.model.rewriter.tagger is not None
        return Pair(doc.text, context, next(filter(None, tags), "") if tagged else "")

    def _pairs(self, examples: Iterable[Example]) -> list[Pair]:
        return [self._pair(example.predicted, example.reference) for example in examples]

    def _classify(self, pairs: Sequence[Pair]) -> list[dict[str, float]]:
        if not self.cfg["updates"]:
            raise ScmError(f"{self.name} is not trained. {_HOW_TO_TRAIN}")
        labels = self.labels
        cats: list[dict[str, float]] = [{} for _ in pairs]
        not_blank = [i for i, pair in enumerate(pairs) if pair.text.strip()]
        if not_blank:
            rows, cuts = self.model.classify(self.heads, [pairs[i] for i in not_blank])
            self.cut_log.add(cuts)
            for i, row in zip(not_blank, rows.tolist(), strict=True):
                cats[i] = dict(zip(labels, row, strict=True))
        return cats
