"""The row that `score` gives for one text."""

import pandas as pd

import scm_spacy


def scored(text, lexicon, **options):
    posts = pd.DataFrame({"text": [text]})
    return scm_spacy.score(posts, lexicon=lexicon, progress=False, **options).iloc[0]


def counts(text, lexicon, dimension="warmth", **options):
    """High, low and matched."""
    row = scored(text, lexicon, **options)
    return tuple(row[f"{dimension}_{count}"] for count in ("high", "low", "matched"))
