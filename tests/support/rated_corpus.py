"""An invented corpus, with what raters would say of every post and a biased measure of it."""

import numpy as np
import pandas as pd
from study_corpus import LEXICON

import scm_spacy

TARGETS = ["nurse", "clerk"]
#: How much warmer raters find a post toward each target than its `truth`.
FAVOUR = {"nurse": 0.5, "clerk": 0.0, "(all)": 0.0}


def rated_corpus(size=2000, seed=0, authors=None):
    """The small party is much warmer, and the column `tone` misses that. Some posts name both."""
    random = np.random.default_rng(seed)
    small, year = random.random(size) < 0.15, random.integers(3, size=size)
    own = random.normal(0, 0.6, size)
    truth = (own + 1.5 * small + 0.2 * year - 0.5).clip(-3, 2.5)
    names = random.choice(
        ["nurse", "clerk", "nurse clerk", "nobody"], size, p=[0.37, 0.37, 0.1, 0.16]
    )
    noisy = truth + random.normal(0, 0.5, size)
    words = np.select(
        [random.random(size) < 0.3, noisy > 0.3, noisy < -0.5], ["cup", "kind", "rude"], "tea"
    )
    posts = pd.DataFrame(
        {
            "id": [str(1_234_567_890_123_450_000 + n) for n in range(size)],
            "text": [f"the {name} {word}" for name, word in zip(names, words, strict=True)],
            "party": np.where(small, "small", "large"),
            "year": 2020 + year,
            "tone": 2 + own + random.normal(0, 0.35, size),
            "truth": truth,
        }
    )
    return posts if authors is None else posts.assign(author=random.integers(authors, size=size))


POSTS = rated_corpus()


def of(target, posts=POSTS):
    """A target's posts, with what raters would say of it in each."""
    own = posts if target == "(all)" else posts[posts["text"].str.contains(target)]
    return own.assign(target=target, truth=own["truth"] + FAVOUR[target])


def filled(posts=POSTS, targets=TARGETS, *, rate="tone", **options):
    sheet = scm_spacy.sample_posts(posts, targets, rate=rate, **options)
    truth = posts.set_index("id").loc[sheet["id"], "truth"].to_numpy()
    return sheet.assign(**{rate: truth + sheet["target"].map(FAVOUR)})


def corrected_study(ratings, posts=POSTS, targets=TARGETS, **options):
    options = {"lexicon": LEXICON, "mean": "tone"} | options
    return scm_spacy.study(posts, targets, ratings=ratings, **options)
