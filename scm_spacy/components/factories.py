"""spaCy imports this module for every pipeline in the environment, so it stays light."""

from typing import Any

from spacy.language import Language

from scm_spacy.components.extensions import register_extensions

register_extensions()


@Language.factory(
    "scm_lexicon",
    assigns=["doc._.scm_wcts", "token._.scm_wcts", "doc._.scm_matches"],
    default_config={
        "lexicon": "open-v1",
        "scale": None,
        "denominator": "matched",
        "threshold": None,
        "phrases": True,
        "lemmas": True,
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
    lemmas: bool,
    negation: int,
    negators: Any,
    stop_words: Any,
) -> Any:
    """Make a `LexiconScorer`. The settings are those of `scm_spacy.score`."""
    from scm_spacy.components.lexicon_scorer import LexiconScorer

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
    return LexiconScorer(name, config)


@Language.factory(
    "scm_projector",
    assigns=["doc._.scm_polar", "token._.scm_polar"],
    default_config={"embeddings": None, "seeds": None, "method": None, "negation": 0},
)
def make_projector(
    nlp: Language, name: str, embeddings: Any, seeds: Any, method: str | None, negation: int
) -> Any:
    """Make a `PolarProjector`. The settings are those of `scm_spacy.load_projector`.

    With no `embeddings`, it uses the pipeline's vectors if there are any.
    """
    from scm_spacy.components.polar_projector import PolarProjector

    config = {"embeddings": embeddings, "seeds": seeds, "method": method, "negation": negation}
    return PolarProjector(name, config, nlp.vocab, f"{nlp.lang}_{nlp.meta['name']}")
