"""An invented corpus, and its statistics worked out the slow way, post by post."""

import numpy as np
import pandas as pd

from scm_spacy.corpus.copies import name_hashes
from scm_spacy.io.arrow import string_array

LEXICON = pd.DataFrame(
    {
        "term": ["kind", "honest", "tea", "rude", "smart", "slow", "fair"],
        "warmth": [1, 0.67, 0, -0.67, 0, 0, 0.3],
        "competence": [0, 0.4, 0, -0.1, 1, -0.8, 0],
    }
)
TARGETS = ["nurse", "doctor", "clerk"]


def corpus(size=400, seed=0):
    """Authors write on several targets, in several years and countries; posts name up to three."""
    random = np.random.default_rng(seed)
    words = [*LEXICON["term"], "cup", "the"]
    texts = [
        " ".join(
            [
                *random.choice(words, random.integers(1, 7)),
                *random.choice(TARGETS, random.integers(4), replace=False),
            ]
        )
        for _ in range(size)
    ]
    return pd.DataFrame(
        {
            "text": texts,
            "author": [f"a{int(60 * draw**2)}" for draw in random.random(size)],
            "date": random.choice(["2019-05-01", "2020-05-01", "2023-05-01"], size),
            "country": random.choice(["CA", "US"], size),
        }
    )


def with_parts(posts, denominator="matched"):
    """Add each post's bucket, targets, and part in the numerator and denominator of warmth."""
    words = posts["text"].str.split()
    high, low, matched, total = (
        words.map(lambda found, kinds=kinds: sum(word in kinds for word in found))
        for kinds in (
            ["kind", "honest"],
            ["rude"],
            [*LEXICON["term"]],
            [*LEXICON["term"], "cup", "the"],
        )
    )
    return posts.assign(
        numerator=np.sign(high) - np.sign(low) if denominator == "posts" else high - low,
        denominator={"matched": matched, "words": total, "polar": high + low, "posts": 1}[
            denominator
        ],
        bucket=name_hashes(string_array(posts["author"].tolist())) % 1024,
        year=posts["date"].str[:4].astype(int),
        **{target: words.map(lambda found, target=target: target in found) for target in TARGETS},
    )


def pooled(posts):
    return posts["numerator"].sum() / posts["denominator"].sum()


def jackknife_error(statistic, posts):
    buckets = posts.loc[posts["denominator"] > 0, "bucket"].unique()
    left = np.array([statistic(posts[posts["bucket"] != bucket]) for bucket in buckets])
    return np.sqrt((len(left) - 1) * left.var())


def kish(posts):
    weights = posts.groupby("bucket")["denominator"].sum()
    return weights.sum() ** 2 / (weights**2).sum() - 1


def satterthwaite(sides):
    variances = np.array([jackknife_error(pooled, side) ** 2 for side in sides])
    return variances.sum() ** 2 / (variances**2 / [kish(side) for side in sides]).sum()


def one_row(table, **keys):
    for column, value in keys.items():
        table = table[table[column] == value]
    assert len(table) == 1, keys
    return table.iloc[0]
