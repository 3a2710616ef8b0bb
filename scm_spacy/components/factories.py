"""The names that spaCy knows: the factories, the detector's model, the readers and the extensions.

spaCy imports this module for every pipeline in the environment, so each factory imports its own
class. A factory's arguments, beside `nlp` and `name`, are the keys of its component's config.
"""

from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import registry

from scm_spacy.components.extensions import matches, polar, portrayal, wcts
from scm_spacy.components.further_training import allow_further_training
from scm_spacy.components.stereotype import TextcatLink, stereotype
from scm_spacy.errors import ScmError, missing_extra

for _kind in (Doc, Span, Token):
    _kind.set_extension("scm_wcts", getter=wcts, force=True)
    _kind.set_extension("scm_wcts_from", method=wcts, force=True)
    _kind.set_extension("scm_polar", getter=polar, force=True)
    _kind.set_extension("scm_polar_from", method=polar, force=True)
for _kind in (Doc, Span):
    _kind.set_extension("scm_matches", getter=matches, force=True)
    _kind.set_extension("scm_matches_from", method=matches, force=True)
    _kind.set_extension("scm_stereotype", getter=stereotype, force=True)
for _kind in (Span, Token):
    _kind.set_extension("scm_portrayal", getter=portrayal, force=True)
    _kind.set_extension("scm_portrayal_from", method=portrayal, force=True)
Doc.set_extension("scm_context", default=None, force=True)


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
    """`scm_lexicon`: score texts with a lexicon, as `scm_spacy.score` does.

    It sets `._.scm_wcts` on a Doc, Span or Token: a dict of `warmth`, `competence`, `trust`,
    `sociability` and any other dimension, with None where there is no evidence. `._.scm_matches`
    has the matches of a Doc or Span. With several instances, use `._.scm_wcts_from(name)` and
    `._.scm_matches_from(name)`.

    A Token has the value of the match that covers it. One with several matches, such as
    `KindHonest` in a hashtag, has their mean. A Doc with no results, such as a new one from
    `Doc.from_docs`, gives None on every dimension, with a warning.

    Args:
        nlp: The pipeline.
        name: The component's name in it.
        lexicon: A path or an installed name, or a list of them to merge. The default is that of the
            pipeline's language: `open-v1`, `open-es`, `open-fr` or `open-it`, all model-labelled.
        scale: The scale of your own table, such as `"1:9"`.
        denominator: What high less low matches are divided by: `"matched"`, `"words"`, `"polar"`
            or `"posts"`.
        threshold: Where terms become high or low: a number, or a dict such as `{"warmth": 0.4}`.
        phrases: Whether to match terms of several words.
        lemmas: Whether to fall back to lemmas. By default it does in a language that has rules.
        negation: The number of words that a negator reaches, or 0 for none.
        negators: A path, a list of words, or a language's name, such as `"english"`. In a language
            with no rules, only punctuation and the reach end the scope of your own negators.
        stop_words: The words to leave out, in the same forms.

    Returns:
        The component. It loads the lexicon at the first Doc.
    """
    from scm_spacy.components.scorers import LexiconScorer

    config = {"lexicon": lexicon, "scale": scale, "denominator": denominator}
    config |= {"threshold": threshold, "phrases": phrases, "lemmas": lemmas}
    config |= {"negation": negation, "negators": negators, "stop_words": stop_words}
    return LexiconScorer(name, config, str(nlp.lang))


@Language.factory(
    "scm_projector",
    assigns=["doc._.scm_polar", "token._.scm_polar"],
    default_config=dict.fromkeys(["embeddings", "seeds", "method", "negation", "negators"]),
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
    """`scm_projector`: project texts onto axes in an embedding space (Fraser et al. 2021).

    It sets `._.scm_polar` on a Doc, Span or Token: a dict of the coordinate on each axis, and the
    `quadrant`. With several instances, use `._.scm_polar_from(name)`.

    Args:
        nlp: The pipeline.
        name: The component's name in it.
        embeddings: A spaCy pipeline with vectors, or a sentence encoder, by name or folder. The
            default is the pipeline's own vectors, or else the table of its language: `polar-v1`, or
            the ratings of `open-es`, `open-fr` or `open-it`.
        seeds: As for `scm_spacy.load_projector`.
        method: `"ridge"` (the default), `"centred"` or `"paper"`.
        negation: The number of words that a negator reaches: 5 by default, and 0 for none.
        negators: A path, a list of words, or `"english"`.

    Returns:
        The component. It fits the axes at the first Doc.
    """
    from scm_spacy.components.scorers import PolarProjector

    config = {"embeddings": embeddings, "seeds": seeds, "method": method}
    config |= {"negation": negation, "negators": negators}
    return PolarProjector(name, config, nlp.vocab, str(nlp.lang), nlp.meta["name"])


@Language.factory(
    "scm_portrayal",
    assigns=["span._.scm_portrayal", "token._.scm_portrayal"],
    default_config={"model": None, "encoder": None},
    default_score_weights={"portrayal_rho": 1.0},
)
def make_portrayer(nlp: Language, name: str, model: str | None, encoder: str | None) -> Any:
    """`scm_portrayal`: read how a text casts a target, as `scm_spacy.portray` does.

    It sets `._.scm_portrayal` on a Span or Token, which is taken as the target's name: a dict of
    `warmth`, `competence`, `trust` and `sociability`, from −1 to 1. With several instances, use
    `._.scm_portrayal_from(name)`. It needs torch only to be trained further.

    Args:
        nlp: The pipeline.
        name: The component's name in it.
        model: Your own weights: a saved pipeline, such as `model-best`, or its file of weights.
            The default is the ready-trained model, which learnt from model-labelled English texts.
        encoder: A folder with the encoder's files. The default is the folder that the variable
            `SCM_ENCODER` names, or else the Hugging Face hub.

    Returns:
        The component. It loads the encoder when the first target is scored.
    """
    from scm_spacy.components.portrayal import Portrayer

    if model is None and nlp.lang not in ("en", "xx"):
        raise ScmError(
            f"The pipeline's language is {nlp.lang!r}, but the ready-trained model of {name} reads "
            'English only. Use scm_lexicon; or, if the texts are English, spacy.blank("en").'
        )
    allow_further_training(nlp)
    return Portrayer(name, model, encoder)


@Language.factory(
    "scm_detector",
    assigns=["doc.cats", "doc._.scm_stereotype"],
    default_config={
        "model": None,
        "encoder": None,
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
    encoder: str | None,
    heads: list[str] | None,
    context: bool | None,
    focal_gamma: float,
    class_weights: str | dict[str, float] | None,
    head_weights: dict[str, float],
) -> Any:
    """`scm_detector`: detect stereotypes, with the ready-trained model or one of your own.

    It sets `doc.cats`, and `._.scm_stereotype` on a Doc or Span. With the default settings it has
    the ready-trained model, which learnt from model-labelled English texts, and gives what
    `scm_spacy.detect` gives. That needs torch only to be trained further.

    With a section as its `model`, or with any of the settings from `heads` on, it is an untrained
    transformer, which `spacy train` fine-tunes. That also reads any `doc._.scm_context`. Each of
    its heads is trained with the focal loss::

        loss = −w · y · (1 − p)^γ · log p

    The cats of the training data name the heads. Those made for spaCy's own `textcat` are one
    head, `label`, which is exclusive if they sum to 1 in every text, and otherwise multi-label.
    A single such cat is a binary head of its own name.

    A detector among a config's `frozen_components` keeps its weights and its thresholds.

    `spacy evaluate` drops the context, so the detector takes it from the gold Docs and classifies
    those texts again. The scores are then those with context, but the speed shown is not.

    Args:
        nlp: The pipeline.
        name: The component's name in it.
        model: The encoder and heads, from `scm_spacy.Detector.v1`. Or else the ready-trained model
            as you have trained it further: a saved pipeline, or its file of weights.
        encoder: A folder with the files of the ready-trained model's encoder. The default is the
            folder that the variable `SCM_ENCODER` names, or else the Hugging Face hub.
        heads: The heads to train. The default is all that the training data has labels for.
        context: True requires context in the training data, and False ignores it. By default it is
            used if it is there.
        focal_gamma: γ. 0 gives cross-entropy, and 2 the usual focal loss.
        class_weights: w, as `"balanced"` or a dict such as `{"stereotype": 3}`.
        head_weights: Each head's weight in the total loss, where it is not 1.

    Returns:
        The ready-trained component, or an untrained `Detector`.
    """
    own_settings = heads or context or focal_gamma or class_weights or head_weights
    if isinstance(model, str) or (model is None and not own_settings):
        from scm_spacy.components.ready_detector import OWN_DETECTOR, ReadyDetector

        if own_settings:
            raise ScmError(
                f"The ready-trained detector takes only model and encoder. {OWN_DETECTOR}"
            )
        if model is None and nlp.lang not in ("en", "xx"):
            raise ScmError(
                f"The pipeline's language is {nlp.lang!r}, but the ready-trained detector reads "
                f"English only. {OWN_DETECTOR}"
            )
        allow_further_training(nlp)
        return ReadyDetector(name, model, encoder)
    if encoder is not None:
        raise ScmError("'encoder' is the ready-trained detector's. Name your own in model.name.")
    if model is None or isinstance(model, dict):
        model = make_detector_model(**model or {})

    from scm_spacy.components.detector import Detector
    from scm_spacy.detector.model.losses import Objective

    objective = Objective(focal_gamma, class_weights, head_weights)
    detector = Detector(nlp.vocab, model, name, heads=heads, context=context, objective=objective)
    detector.join(nlp)
    return detector


@Language.factory("scm_stereotype", default_config={"pipes": ["textcat"]})
def make_textcat_link(nlp: Language, name: str, pipes: list[str]) -> TextcatLink:
    """`scm_stereotype`: give Spans `._.scm_stereotype` from one of spaCy's own text categorisers.

    Args:
        nlp: The pipeline.
        name: The component's name in it.
        pipes: The components that classify a Span's text. They must set the label `stereotype`.

    Returns:
        The component, which changes nothing in `doc.cats`.
    """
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
    """`scm_spacy.Detector.v1`: the encoder and heads of `scm_detector`.

    Args:
        name: The encoder, by its name on the Hugging Face Hub or its folder.
        max_length: The most wordpieces of text and context together.
        lowercase: Lower-case the input, for an uncased encoder whose tokenizer does not.
        pooling: The `"mean"` of the text's wordpieces, the `"first"`, or attention by `"labels"`.
        private_width: Above 0, each head has a BiLSTM of this width, which a gate mixes with the
            shared encoder.
        max_batch_pieces: A batch is sorted by length, and encoded in parts of at most this many
            wordpieces. Raise it on a GPU.
        max_batch_padding: The most padding in such a part. Raise it on a GPU.
        mixed_precision: Train the encoder in bfloat16, on hardware where that is quick.

    Returns:
        A Thinc model. It loads the encoder when it is initialised.

    Raises:
        ScmError: If the extra `transformers` is not installed.
    """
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
    """`scm_spacy.Corpus.v1`: read DocBins as `spacy.Corpus.v1` does, but keep their context.

    `spacy evaluate` never uses this reader. `make_detector` says how it scores with context.

    Args:
        path: A `.spacy` file or a folder of them, or a list of several.
        limit: The most examples to read from each path, or 0 for all.
        tune_thresholds: Let the detector tune its thresholds on these examples. Set it on the
            development data alone.

    Returns:
        A reader, which takes the pipeline and yields Examples.
    """
    from scm_spacy.detector.data.docbins import ContextCorpus

    return ContextCorpus(path, limit, tune_thresholds)


@registry.readers("scm_spacy.PortrayalRatings.v1")
def make_ratings_corpus(path: str | None) -> Any:
    """`scm_spacy.PortrayalRatings.v1`: read a table of ratings, to train `scm_portrayal` further.

    Args:
        path: A table with `text`, `target`, and any of `trust`, `sociability`, `competence` and
            `warmth`, from −3 to 3. Rows of the same text and target are averaged.

    Returns:
        A reader, which takes the pipeline and yields Examples.
    """
    from scm_spacy.components.portrayal_examples import RatingsCorpus

    return RatingsCorpus(path)
