"""How often `scm coterms` finds a difference between two targets whose posts include copies.

Each run assigns tweets at random to two targets. A tweet's chance of being copied is Pareto with
an index of 1.1, so that one tweet often has most of the copies.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, stats

import scm_spacy

TARGETS = ("targetone", "targettwo")
#: The correlation between two posts by a prolific author, in the normal scores of their warmth.
CORRELATION = 0.1
_TAIL = 1.1
_RUNS_AT_ONCE = 250


@dataclass(frozen=True)
class Copying:
    name: str
    #: The share of posts that are copies.
    share: float = 0.0
    #: `retweet` is marked, and cut to 140 characters. `paste` is not. `twice` is each post again.
    kind: str = "retweet"
    #: `own` gives each post an author of its own. `none` gives neither authors nor ids.
    authors: str = "own"
    #: Of each target, copies included.
    posts: int = 250


COPYINGS = (
    Copying("no copies"),
    Copying("20% retweets", 0.2),
    Copying("40% retweets", 0.4),
    Copying("40% retweets, 1,000 posts", 0.4, posts=1000),
    Copying("40% unmarked copies, no authors", 0.4, "paste", "none"),
    Copying("every post twice, no ids or authors", 0.5, "twice", "none"),
    Copying("40% retweets and prolific authors", 0.4, authors="prolific"),
)


def read_tweets(given: object) -> pd.DataFrame:
    """The distinct tweets that are not retweets, from the coldest to the warmest."""
    with warnings.catch_warnings(action="ignore", category=scm_spacy.ScmWarning):
        rows = scm_spacy.score(given, keep="text", drop_retweets=True, progress=False)
    rows = rows[rows["words"] > 0].drop_duplicates("text")
    net, matched = rows["warmth_high"] - rows["warmth_low"], rows["warmth_matched"]
    rows = rows.assign(net=net, matched=matched, pull=net - net.sum() / matched.sum() * matched)
    return rows.sample(frac=1, random_state=0).sort_values("pull", kind="stable")


def shift_for(tweets: pd.DataFrame, effect: float) -> float:
    """How far to move the normal scores of one target's tweets, to raise its warmth by `effect`."""
    scores = stats.norm.ppf((np.arange(len(tweets)) + 0.5) / len(tweets))

    def warmth(shift: float) -> float:
        weights = np.exp(shift * scores)
        return weights @ tweets["net"] / (weights @ tweets["matched"])

    return optimize.brentq(lambda shift: warmth(shift) - warmth(0) - effect, -1, 3)


def draw_posts(
    texts: np.ndarray, copying: Copying, target: str, shift: float, random: np.random.Generator
) -> pd.DataFrame:
    size, originals = copying.posts, round(copying.posts * (1 - copying.share))
    author, leaning = np.arange(size), np.zeros(size)
    if copying.authors == "prolific":
        posts_each = np.ceil(random.lognormal(0.5, 1.5, size)).astype(int)
        author = random.permutation(np.repeat(author, posts_each)[:size])
        leaning = random.normal(0, np.sqrt(CORRELATION), size)[author]
    spread = np.sqrt(1 - CORRELATION * (copying.authors == "prolific"))
    scores = leaning[:originals] + random.normal(0, spread, originals)
    chosen = (stats.norm.cdf(scores + shift) * len(texts)).astype(int).clip(max=len(texts) - 1)
    written = [f"{target} {text}" for text in texts[chosen]]
    if copying.kind == "twice":
        copied = np.arange(originals)
    else:  # Authors lean the same way in what they pass on as in what they write.
        odds = np.log(random.pareto(_TAIL, originals)) + np.outer(leaning[originals:], scores)
        copied = (odds + random.gumbel(size=odds.shape)).argmax(axis=1)
    copies = [written[i] for i in copied]
    if copying.kind == "retweet":
        marked = (f"RT @user{author[i]}: {written[i]}" for i in copied)
        copies = [text if len(text) <= 140 else f"{text[:139]}…" for text in marked]
    return pd.DataFrame(
        {"text": written + copies, "writer": author, "source": np.append(chosen, chosen[copied])}
    )


def copy_rejection_rates(
    tweets: pd.DataFrame, copying: Copying, runs: int, seed: int = 0, effect: float = 0.0
) -> tuple[float, float]:
    """The share of runs with p < 0.05: by our test, and by one that clusters by author alone."""
    random, texts = np.random.default_rng(seed), tweets["text"].to_numpy()
    shifts, ours, naive = (shift_for(tweets, effect), 0.0), [], []
    for start in range(0, runs, _RUNS_AT_ONCE):
        parts = []
        for run in range(runs)[start:][:_RUNS_AT_ONCE]:
            sides = [
                draw_posts(texts, copying, *x, random) for x in zip(TARGETS, shifts, strict=True)
            ]
            naive.append(_p_by_author(tweets, sides))
            parts += [side.assign(run=run, side=n) for n, side in enumerate(sides)]
        posts = pd.concat(parts, ignore_index=True)
        if copying.authors != "none":
            posts["author"] = (2 * posts["run"] + posts["side"]) * copying.posts + posts["writer"]
        with warnings.catch_warnings(action="ignore", category=scm_spacy.ScmWarning):
            study = scm_spacy.study(posts, TARGETS, by="run", progress=False)
        rows = study.contrasts.query(f"versus == '{TARGETS[1]}' and dimension == 'warmth'")
        ours += rows["p"].tolist()
    # Once in thousands of runs, one author wrote all of a target's posts, and there is no test.
    if len(ours) != runs or np.isnan(ours).mean() > 0.01:
        raise RuntimeError("Many runs have no p-value.")
    return float(np.mean(np.array(ours) < 0.05)), float(np.mean(np.array(naive) < 0.05))


def _p_by_author(tweets: pd.DataFrame, sides: list[pd.DataFrame]) -> float:
    scores, variance = [], 0.0
    for side in sides:
        net, matched = (
            np.bincount(side["writer"], tweets[name].to_numpy()[side["source"]])
            for name in ("net", "matched")
        )
        scores.append(net.sum() / matched.sum())
        variance += (((scores[-1] * matched - net) / (matched.sum() - matched).clip(1)) ** 2).sum()
    return 2 * stats.norm.sf(abs(scores[0] - scores[1]) / np.sqrt(variance))
