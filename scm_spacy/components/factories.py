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

    matching = {
        "phrases": phrases,
        "lemmas": lemmas,
        "negation": negation,
        "negators": negators,
        "stop_words": stop_words,
    }
    return LexiconScorer(name, lexicon, scale, denominator, threshold, matching)
