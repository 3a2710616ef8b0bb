"""spaCy imports this module for every pipeline in the environment, so it stays light."""

from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import registry

from scm_spacy.components.extensions import (
    matches,
    polar,
    wcts,
)
from scm_spacy.components.stereotype import TextcatLink, stereotype
from scm_spacy.errors import missing_extra


def register_extensions() -> None:
    for kind in (Doc, Span, Token):
        kind.set_extension("scm_wcts", getter=wcts, force=True)
        kind.set_extension("scm_wcts_from", method=wcts, force=True)
        kind.set_extension("scm_polar", getter=polar, force=True)
        kind.set_extension("scm_polar_from", method=polar, force=True)
    for kind in (Doc, Span):
        kind.set_extension("scm_matches", getter=matches, force=True)
        kind.set_extension("scm_matches_from", method=matches, force=True)
        kind.set_extension("scm_stereotype", getter=stereotype, force=True)
    Doc.set_extension("scm_context", default=None, force=True)


register_extensions()


@Language.factory(
    "scm_lexicon",
    assigns=["doc._.scm_wcts", "token._.scm_wcts", "doc._.scm_matches"],
    default_config={
        "lexicon": None,
        "scale": None,
        "denominator": "matched",
        "threshold": None,
        "phrases": True,
        "lemmas": None,
        "negation": 0,
        "negators": None,
        "stop_words": None,
    },
)
def make_lexicon_scorer(
    nlp: Language,
    name: str,
    lexicon: Any,
    scale: Any,
    denominator: str,
    threshold: Any,
    phrases: bool,
    lemmas: bool | None,
    negation: int,
    negators: Any,
    stop_words: Any,
) -> Any:
    """Make a `LexiconScorer`. The settings are those of `scm_spacy.score`.

    In an English pipeline, `lexicon` is open-v1 and `lemmas` is on unless they are given.
    """
    from scm_spacy.components.scorers import LexiconScorer

    config = {
        "lexicon": lexicon,
        "scale": scale,
        "denominator": denominator,
        "threshold": threshold,
        "phrases": phrases,
        "lemmas": lemmas,
        "negation": negation,
        "negators": negators,
        "stop_words": stop_words,
    }
    return LexiconScorer(name, config, str(nlp.lang))


@Language.factory(
    "scm_projector",
    assigns=["doc._.scm_polar", "token._.scm_polar"],
    default_config={
        "embeddings": None,
        "seeds": None,
        "method": None,
        "negation": None,
        "negators": None,
    },
)
def make_projector(
    nlp: Language,
    name: str,
    embeddings: Any,
    seeds: Any,
    method: str | None,
    negation: int | None,
    negators: Any,
) -> Any:
    """Make a `PolarProjector`. The settings are those of `scm_spacy.load_projector`.

    With no `embeddings`, it uses the pipeline's vectors if there are any.
    """
    from scm_spacy.components.scorers import PolarProjector

    config = {"embeddings": embeddings, "seeds": seeds, "method": method}
    config |= {"negation": negation, "negators": negators}
    return PolarProjector(name, config, nlp.vocab, str(nlp.lang), nlp.meta["name"])


@Language.factory(
    "scm_detector",
    assigns=["doc.cats", "doc._.scm_stereotype"],
    default_config={
        "model": {"@architectures": "scm_spacy.Detector.v1"},
        "heads": None,
        "context": None,
        "focal_gamma": 0.0,
        "class_weights": None,
        "head_weights": {},
    },
    default_score_weights={
        "cats_score": 1.0,
        "cats_score_desc": None,
        "cats_macro_p": None,
        "cats_macro_r": None,
        "cats_macro_f": None,
        "cats_f_per_type": None,
    },
)
def make_detector(
    nlp: Language,
    name: str,
    model: Any,
    heads: list[str] | None,
    context: bool | None,
    focal_gamma: float,
    class_weights: str | dict[str, float] | None,
    head_weights: dict[str, float],
) -> Any:
    """Make a `Detector`, to be trained with `spacy train`."""
    from scm_spacy.components.detector import Detector
    from scm_spacy.detector.model.losses import Objective

    objective = Objective(focal_gamma, class_weights, head_weights)
    detector = Detector(nlp.vocab, model, name, heads=heads, context=context, objective=objective)
    detector.join(nlp)
    return detector


@Language.factory("scm_stereotype", default_config={"pipes": ["textcat"]})
def make_textcat_link(nlp: Language, name: str, pipes: list[str]) -> TextcatLink:
    """Give Spans `._.scm_stereotype` in a pipeline whose categoriser is a stock one."""
    if "transformer" in pipes and not nlp.has_factory("transformer"):
        raise missing_extra("A pipeline with a transformer", "transformers")
    return TextcatLink(nlp, pipes)


@registry.architectures("scm_spacy.Detector.v1")
def make_detector_model(
    name: str = "FacebookAI/roberta-base",
    max_length: int = 256,
    lowercase: bool = False,
    pooling: str = "mean",
    private_width: int = 0,
    max_batch_pieces: int = 2048,
    max_batch_padding: int = 64,
    mixed_precision: bool = False,
) -> Any:
    """Make the encoder and heads of `scm_detector`."""
    try:
        from scm_spacy.detector.model.architecture import DetectorModel
    except ModuleNotFoundError as error:
        raise missing_extra("scm_detector", "transformers") from error

    return DetectorModel(
        name,
        max_length=max_length,
        lowercase=lowercase,
        pooling=pooling,
        private_width=private_width,
        max_batch_pieces=max_batch_pieces,
        max_batch_padding=max_batch_padding,
        mixed_precision=mixed_precision,
    )


@registry.readers("scm_spacy.Corpus.v1")
def make_corpus(path: str | list[str] | None, limit: int = 0, tune_thresholds: bool = False) -> Any:
    """Read DocBins with their context. Set `tune_thresholds` on the development data alone."""
    from scm_spacy.detector.data.docbins import ContextCorpus

    return ContextCorpus(path, limit, tune_thresholds)
