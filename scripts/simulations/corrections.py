"""How often corrected intervals cover the raters' true mean, and how wide they are.

Each run invents a new corpus, with what raters would say of every passage and a flawed measure of
it, and rates 300 passages. The scenarios give arrays to the estimator itself, which is quick enough
for large corpora. `study_coverage` takes invented posts through `sample_posts` and `study`.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import scm_spacy
from scm_spacy.arrays import Array
from scm_spacy.stats.jackknife import BUCKETS
from scm_spacy.stats.prediction_powered import (
    Corrected,
    Measured,
    Rated,
    combine,
    correct,
    jump_on_a_scale,
    score_interval,
)

RATED = 300
SIZES = (4_000, 100_000)
CORRELATION = 0.85
#: The raters' true mean, how far a second group's is above it, and the spread of the ratings.
MEAN, GAP, SPREAD = 0.2, 0.1, 0.4
_NOISE = SPREAD * np.sqrt(1 / CORRELATION**2 - 1)
_POINTS, _SHARES = np.arange(-3, 4) / 3, np.array([3, 6, 7, 80, 3, 1, 0]) / 100


@dataclass(frozen=True)
class Scenario:
    name: str
    #: The measure, from the ratings with noise added, that noise alone, and the group.
    measure: Callable[[Array, Array, int], Array] = lambda noisy, noise, group: noisy + 0.5
    #: With two groups, the statistic is their difference, and each has half of the ratings.
    groups: int = 1
    #: The share of the variance, of the ratings and of the noise, that is between authors.
    authors: float = 0.0
    #: The share of passages that are copies of a few others.
    copies: float = 0.0
    #: For a yes or no, the share of yes. The detector finds 70% of them, with as many false alarms.
    share: float = 0.0
    #: Whether ratings are whole numbers on a seven-point scale, of which most are 0.
    coarse: bool = False
    #: If there are only so many authors, of log-normal sizes.
    few: int = 0
    rated: int = RATED
    #: The most that the interval's width may be, against that from the ratings alone.
    widest: float = np.inf


SCENARIOS = (
    Scenario("Shifted", widest=0.75),
    Scenario("Shrunk to a fifth", lambda noisy, noise, group: noisy / 5, widest=0.75),
    Scenario(
        "Biased by group: the difference",
        lambda noisy, noise, group: noisy / (1 + group) - 0.5 * group,
        groups=2,
        widest=0.75,
    ),
    Scenario("Pure noise", lambda noisy, noise, group: noise, widest=1.05),
    Scenario("Prolific authors", authors=0.3),
    Scenario("Prolific authors, pure noise", lambda noisy, noise, group: noise, authors=0.3),
    Scenario("30% copies", copies=0.3),
    Scenario("20 authors", authors=0.3, few=20),
    Scenario("30 rated", rated=30),
    Scenario("10 rated", rated=10),
    Scenario("Seven points, 80% of them 0", coarse=True),
    Scenario("The same, 30 rated", coarse=True, rated=30),
    Scenario("Yes in 20%", share=0.2),
    Scenario("Yes in 2%", share=0.02),
    Scenario("Yes in 0.3%", share=0.003),
)


def corrected_mean(
    scores: Array, ratings: Array, clusters: Array, chosen: Array, jump: float = 0.0
) -> Corrected:
    """The estimate from a simple random sample. `clusters` are as in `Rated`, for all passages."""
    size, counted = len(scores), clusters != 0
    buckets = (clusters % BUCKETS).astype(int) + BUCKETS * np.arange(3)[:, None]
    weights = np.bincount(buckets[counted], minlength=3 * BUCKETS) / size
    sums = np.bincount(
        buckets[counted], np.broadcast_to(scores, counted.shape)[counted], 3 * BUCKETS
    )
    rows = np.arange(3 * BUCKETS)
    measured = Measured(0 * rows, rows, weights, sums / size, scores.var())
    ones = np.ones(len(chosen))
    own = scores[chosen], ratings[chosen], clusters[:, chosen]
    return correct(measured, Rated(0 * chosen, ones, ones * len(chosen) / size, *own), jump)


def _invent(
    scenario: Scenario, size: int, group: int, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The scores, the ratings and the clusters of one group."""
    values = random.standard_normal((2, size), np.float32).astype(float)
    clusters = np.zeros((3, size), np.uint64)
    clusters[0] = random.integers(1, 2**63, size)
    if scenario.authors:
        posts = np.ceil(random.lognormal(0.5, 1.5, size // 2)).astype(int)
        author = np.repeat(np.arange(len(posts)), posts)[:size]
        if scenario.few:
            posts = random.lognormal(0, 0.75, scenario.few)
            author = np.sort(random.choice(scenario.few, size, p=posts / posts.sum()))
        values = np.sqrt(1 - scenario.authors) * values
        values += np.sqrt(scenario.authors) * random.normal(size=(2, len(posts)))[:, author]
        clusters[0] = clusters[0, author]
    if scenario.copies:
        count = int(scenario.copies * size)
        fame = random.lognormal(0, 1.5, size // 100)
        originals = random.choice(len(fame), count, p=fame / fame.sum())
        text = np.append(np.arange(size - count), originals)
        values, shared = values[:, text], np.bincount(text)[text] > 1
        clusters[1], clusters[2] = (
            random.integers(1, 2**63, size)[text] * shared,
            clusters[0] * shared,
        )
    if scenario.share:
        ratings, share = random.random(size) < scenario.share, scenario.share
        flags = random.random(size) < np.where(ratings, 0.7, 0.3 * share / (1 - share))
        return flags.astype(float), ratings.astype(float), clusters
    if scenario.coarse:
        ratings = _POINTS[np.searchsorted(np.cumsum(_SHARES)[:-1], random.random(size))]
        return ratings / 2 + 0.15 * values[1], ratings, clusters
    ratings, noise = MEAN + GAP * group + SPREAD * values[0], _NOISE * values[1]
    return scenario.measure(ratings + noise, noise, group), ratings, clusters


def _interval(means: list[Corrected]) -> tuple[float, float]:
    if len(means) == 1:
        return score_interval(means[0])
    low, high = combine([(-1, means[0]), (1, means[1])]).interval()
    return low[0], high[0]


def coverage(scenario: Scenario, size: int, runs: int, seed: int = 0) -> tuple[float, float]:
    """The share of intervals that cover the truth, and their width against the ratings' alone."""
    random, intervals = np.random.default_rng(seed), []
    truth = scenario.share or (MEAN if scenario.groups == 1 else GAP)
    truth = _POINTS @ _SHARES if scenario.coarse else truth
    for _ in range(runs):
        ours, alone = [], []
        for group in range(scenario.groups):
            scores, ratings, clusters = _invent(scenario, size // scenario.groups, group, random)
            chosen = random.choice(len(scores), scenario.rated // scenario.groups, replace=False)
            jump = 1.0 if scenario.share else jump_on_a_scale(ratings[chosen], (-1, 1))
            ours.append(corrected_mean(scores, ratings, clusters, chosen, jump))
            # With no measure, the other passages are of no use.
            own = 0 * chosen, ratings[chosen], clusters[:, chosen], np.arange(len(chosen)), jump
            alone.append(corrected_mean(*own))
        intervals.append([*_interval(ours), *_interval(alone)])
    low, high, plain_low, plain_high = np.array(intervals).T
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / np.mean(
        plain_high - plain_low
    )


def study_coverage(runs: int, seed: int = 0, size: int = SIZES[0]) -> dict[str, float]:
    """Two targets with 300 ratings each, drawn evenly from two parties that write 85% and 15%.

    Authors are prolific, a tenth of the posts name both targets, the measure is biased by party and
    by target, and a fifth of the posts lack it. The study is by year, which the sample is not.
    """
    random, covered = np.random.default_rng(seed), []
    for run in range(runs):
        lengths = np.ceil(random.lognormal(0.5, 1.5, size)).astype(int)
        author = np.repeat(np.arange(size), lengths)[: 2 * size]
        small, year = (random.random(size) < 0.15)[author], random.integers(3, size=len(author))
        names = random.choice(["alpha", "beta", "alpha beta"], len(author), p=[0.45, 0.45, 0.1])
        tone = 0.4 * small + 0.05 * year + random.normal(0, 0.2, size)[author]
        tone += random.normal(0, 0.35, len(author))
        scores = (
            tone / 2 + random.normal(0, 0.12, len(author)) - 0.5 * small + (names == "beta") / 10
        )
        scores[random.random(len(author)) < 0.2] = np.nan
        posts = pd.DataFrame(
            {"text": names, "author": author, "party": small, "year": 2020 + year, "tone": scores}
        )
        options = {"posts": posts, "targets": ["alpha", "beta"], "progress": False}
        with warnings.catch_warnings(action="ignore", category=scm_spacy.ScmWarning):
            sheet = scm_spacy.sample_posts(size=RATED // 2, seed=run, by="party", **options)
            sheet["tone"] = tone[sheet["id"].astype(int) - 1] + GAP * (sheet["target"] == "alpha")
            study = scm_spacy.study(by="year", mean="tone", ratings=sheet, **options)
        changes = study.corrected_differences.query("target == 'alpha'")
        rows = {
            "A target, over all cells": (study.overall_corrected.iloc[0], 0.06 + 0.05 + GAP),
            "A target in one year": (study.corrected.iloc[0], 0.06 + GAP),
            "The contrast of the targets": (study.overall_corrected_contrasts.iloc[0], GAP),
            "The difference of two years": (changes.iloc[0], 0.05),
            "The trend": (changes.iloc[-1], 0.05),
        }
        covered.append({name: x.ci_low <= true <= x.ci_high for name, (x, true) in rows.items()})
    return pd.DataFrame(covered).mean().to_dict()
