"""How often `--mean` finds a difference that is not there, in columns of several shapes."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import scm_spacy

POSTS = 10_000
#: Each target's number of posts.
SIZES = {"small": 80, "large": 800}
SHAPES: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "normal": lambda random: random.normal(size=POSTS),
    "true in 2% of posts": lambda random: (random.random(POSTS) < 0.02) * 1.0,
    "log-normal, σ = 2": lambda random: random.lognormal(0, 2, POSTS),
}
_RUNS_AT_ONCE = 100


def mean_rejection_rates(shape: str, runs: int, seed: int = 0) -> pd.Series:
    """The share of tests with p < 0.05, by comparison and target. Each run is a random column."""
    random, tests = np.random.default_rng(seed), []
    texts = np.repeat([*SIZES, "tea"], [*SIZES.values(), POSTS - sum(SIZES.values())])
    for start in range(0, runs, _RUNS_AT_ONCE):
        columns = {f"run{i}": SHAPES[shape](random) for i in range(runs)[start:][:_RUNS_AT_ONCE]}
        posts = pd.DataFrame({"text": texts, "year": 2020 + np.arange(POSTS) % 2, **columns})
        study = scm_spacy.study(posts, list(SIZES), by="year", mean=list(columns), progress=False)
        contrasts = study.overall_mean_contrasts.query("versus == '(rest)'")
        tests += [contrasts.assign(comparison="contrast"), study.mean_changes]
    table = pd.concat(tests).astype({"comparison": str, "target": str})
    return (table["p"] < 0.05).groupby([table["comparison"], table["target"]]).mean()
