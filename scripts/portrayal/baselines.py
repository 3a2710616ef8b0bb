"""Measures that read the whole text, and do not know whom it is about."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import scm_spacy
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def lexicon(passages: Sequence[Passage]) -> np.ndarray:
    """`scm score` with open-v1. A text with no score counts as 0."""
    scores = scm_spacy.score(pd.Series([passage.text for passage in passages]))
    return scores[list(SCALES)].astype(float).fillna(0).to_numpy()


def vader(passages: Sequence[Passage]) -> np.ndarray:
    analyzer = SentimentIntensityAnalyzer()
    return _on_all_scales([analyzer.polarity_scores(p.text)["compound"] for p in passages])


def sentiment(passages: Sequence[Passage]) -> np.ndarray:
    """The probability of positive less that of negative, by DistilBERT trained on SST-2."""
    from transformers import pipeline

    texts = sorted({passage.text for passage in passages}, key=len)
    found = pipeline("sentiment-analysis", SENTIMENT)(texts, batch_size=16, truncation=True)
    signs = {"POSITIVE": 1, "NEGATIVE": -1}
    scores = {
        t: signs[f["label"]] * (2 * f["score"] - 1) for t, f in zip(texts, found, strict=True)
    }
    return _on_all_scales([scores[passage.text] for passage in passages])


def _on_all_scales(scores: Sequence[float]) -> np.ndarray:
    return np.repeat(np.array(scores)[:, None], len(SCALES), axis=1)


BASELINES = {reader.__name__: reader for reader in (lexicon, vader, sentiment)}
