"""How often `scm coterms` finds a difference where a few authors write most of the posts.

Invented posts of five words each go through the whole product. The number of posts by an author
is log-normal, and an author's posts are correlated.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

import scm_spacy

LEXICON = pd.DataFrame({"term": ["kind", "rude"], "warmth": [1, -1]})
WORDS = 5
#: The correlation between the scores of two posts by one author.
CORRELATION = 0.1
_RUNS_AT_ONCE = 100


@dataclass(frozen=True)
class Scenario:
    name: str
    #: Authors who write on each of the two targets.
    authors: int = 300
    #: The share of authors who write on both, and of their posts that name both.
    overlap: float = 0.0
    #: `contrast` compares the targets; `difference` and `trend` follow one over the years.
    comparison: str = "contrast"
    years: int = 1
    #: The true value of the comparison, before any posts that name both targets dilute it.
    effect: float = 0.0


SCENARIOS = (
    Scenario("two targets, 300 authors each"),
    Scenario("two targets, 80 authors each", authors=80),
    Scenario("two targets that share authors and posts", overlap=0.3),
    Scenario("change between two years", comparison="difference", years=2),
    Scenario("trend over five years", comparison="trend", years=5),
)


def draw_posts(scenario: Scenario, runs: range, random: np.random.Generator) -> pd.DataFrame:
    people = 2 * scenario.authors * len(runs)
    author = np.repeat(np.arange(people), np.ceil(random.lognormal(0.5, 1.5, people)).astype(int))
    # An author's chance of a warm word varies enough to give the correlation between posts.
    variance = CORRELATION / 4 / (WORDS - CORRELATION * (WORDS - 1))
    shape = 1 / (8 * variance) - 0.5
    chance = random.beta(shape, shape, people)[author]
    sharing = (random.random(people) < scenario.overlap)[author]
    first = np.where(sharing, random.random(len(author)) < 0.5, author % 2 == 0)
    both = sharing & (random.random(len(author)) < scenario.overlap)
    # Authors are active for a few years, so that heavy posters can sway one part of a series.
    active = random.integers(scenario.years, size=people)[author] + random.normal(
        0, 0.7, len(author)
    )
    year = np.clip(active.round().astype(int), 0, scenario.years - 1)
    if scenario.comparison == "contrast":
        chance = chance + scenario.effect / 2 * first
    else:  # The targets drift apart and all posts drift too, which must not count.
        centred = year - (scenario.years - 1) / 2
        chance = chance + centred * (0.02 + scenario.effect / 2 * np.where(first, 1, -1))
    warm = random.binomial(WORDS, np.clip(chance, 0, 1))
    names = np.where(both, 2, 1 - first)
    texts = [
        f"{name}{' kind' * n}{' rude' * (WORDS - n)}"
        for name in ("alpha", "beta", "alpha beta")
        for n in range(WORDS + 1)
    ]
    return pd.DataFrame(
        {
            "text": np.array(texts, object)[names * (WORDS + 1) + warm],
            "author": author + runs.start * 2 * scenario.authors,
            "run": runs.start + author // (2 * scenario.authors),
            "year": 2020 + year,
            "score": 2 * warm / WORDS - 1,
            "names": names,
        }
    )


def rejection_rates(scenario: Scenario, runs: int, seed: int = 0) -> tuple[float, float]:
    """The share of runs with p < 0.05: by our test, and by one that takes posts as independent."""
    random, ours, naive = np.random.default_rng(seed), [], []
    for start in range(0, runs, _RUNS_AT_ONCE):
        posts = draw_posts(scenario, range(start, min(start + _RUNS_AT_ONCE, runs)), random)
        by = ["run"] if scenario.comparison == "contrast" else ["run", "year"]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Nearly all posts mention a target")
            study = scm_spacy.study(
                posts, ["alpha", "beta"], by=by, lexicon=LEXICON, progress=False
            )
        if scenario.comparison == "contrast":
            rows = study.contrasts.query("versus == 'beta'")
        else:
            rows = study.changes.query("target == 'alpha' and across == 'year'")
            rows = rows[rows["comparison"] == scenario.comparison]
        ours += rows["p"].tolist()
        naive += [_naive_p(scenario, run) for _, run in posts.groupby("run")]
    if len(ours) != runs or np.isnan(ours).any():
        raise RuntimeError("Some run has no p-value.")
    return float(np.mean(np.array(ours) < 0.05)), float(np.mean(np.array(naive) < 0.05))


def _naive_p(scenario: Scenario, posts: pd.DataFrame) -> float:
    alpha, beta = (posts[posts["names"] != other] for other in (1, 0))
    if scenario.comparison == "contrast":
        return stats.ttest_ind(alpha["score"], beta["score"], equal_var=False).pvalue
    lines = [stats.linregress(side["year"], side["score"]) for side in (alpha, beta)]
    z = (lines[0].slope - lines[1].slope) / np.hypot(lines[0].stderr, lines[1].stderr)
    return 2 * stats.norm.sf(abs(z))
