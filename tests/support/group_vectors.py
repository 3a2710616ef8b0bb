"""Invented vectors and pairs, whose results can be worked out by hand.

Each vector is a unit vector: warmth, competence, and the rest of its length on one topic. The
seeds are the axes themselves, so the method `paper` places a word at half its first two values.
"""

import os

import numpy as np
import pandas as pd
import pytest
import spacy

from scm_spacy.polar.wordnet import find_wordnet

SEEDS = {
    "warmth": {"high": ["warmest"], "low": ["coldest"]},
    "competence": {"high": ["ablest"], "low": ["worst"]},
}
TOPICS = [
    {
        "warmest": (1, 0),
        "coldest": (-1, 0),
        "ablest": (0, 1),
        "worst": (0, -1),
        "kind": (0.5, -0.1),
        "caring": (0.4, -0.2),
        "feeble": (-0.1, -0.5),
        "weak": (-0.1, -0.4),
        "strong": (0.1, 0.5),
        "smart": (0.1, 0.4),
        "inventive": (-0.1, 0.3),
        "ruthless": (-0.6, 0.4),
        "merciful": (0.5, 0.1),
        "rude": (-0.4, -0.2),
        "polite": (0.4, 0.1),
        "nerdy": (-0.3, 0.1),
        "black": (-0.6, -0.6),
        "very": (0.7, 0.7),
        "not": (0, 0),
        "friend": (0.7, -0.1),
        "non-violent": (0.2, 0.1),
        "level": (0, 0.3),
    },
    {"teapot": (0.2, -0.2)},
    {"corrupt": (-0.4, 0.1), "crooked": (-0.3, 0.1), "unfair": (-0.2, 0.1)},
    {"brave": (0.2, 0.3), "heroic": (0.3, 0.3), "helpful": (0.4, 0.3)},
]


def pipeline():
    nlp = spacy.blank("en")
    for topic, words in enumerate(TOPICS):
        for word, point in words.items():
            vector = np.zeros(2 + len(TOPICS), np.float32)
            vector[:2], vector[2 + topic] = point, np.sqrt(1 - np.square(point).sum())
            nlp.vocab.set_vector(word, vector)
    return nlp


OPTIONS = {"embeddings": pipeline(), "seeds": SEEDS, "method": "paper"}


def given(**groups):
    """Pairs from `group="word word"`. `word/other` has an anti-stereotype, and `_` is a space."""
    rows = [
        (group, *pair.replace("_", " ").partition("/")[::2])
        for group, pairs in groups.items()
        for pair in pairs.split()
    ]
    return pd.DataFrame(rows, columns=["group", "word", "anti_stereotype"])


needs_wordnet = pytest.mark.skipif(
    os.environ.get("CI") != "true" and find_wordnet() is None, reason="WordNet is not installed"
)
