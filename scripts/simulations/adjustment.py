"""How often an adjusted comparison finds a difference that only the covariate makes.

    python scripts/simulations/adjustment.py

All runs of a scenario are cells of one study. An author writes a log-normal number of posts. A post
is warm or cold by a chance that depends on its author and its stratum, and not on its side.
"""

import warnings

import numpy as np
import pandas as pd

import scm_spacy

LEXICON = pd.DataFrame({"term": ["kind", "rude"], "warmth": [1, -1]})


def rates(
    authors: int, strata: int, *, runs: int = 2000, layout: str = "mixed", trend: bool = False
) -> list[float]:
    """The shares of runs with p < 0.05, adjusted and not. There are `authors` on each side.

    In the `layout` "mixed", one side leans to the later strata, and an author stays in one. In
    "even", every stratum has as many authors on each side, and in "crossed" authors roam.
    """
    random, sides = np.random.default_rng(0), 3 if trend else 2
    run, side, author = np.indices((runs, sides, authors)).reshape(3, -1)
    sizes = np.ceil(random.lognormal(1.0 if authors > 50 else 2.5, 0.7, len(run))).astype(int)
    own = np.repeat(np.arange(len(run)), sizes)

    def leaning(side: np.ndarray) -> np.ndarray:
        lean = side / (sides - 1) - 0.5
        return (strata * random.beta(1.5 + lean, 1.5 - lean)).astype(int)

    stratum = {"mixed": leaning(side)[own], "even": author[own] % strata}.get(layout)
    stratum = leaning(side[own]) if stratum is None else stratum
    chance = 0.25 + 0.4 * stratum / (strata - 1) + random.normal(0, 0.08, len(run))[own]
    warm = random.random(len(own)) < chance
    posts = pd.DataFrame(
        {"text": np.where(warm, "kind", "rude"), "author": own, "stratum": stratum}
    )
    name = "year" if trend else "side"
    posts = posts.assign(run=run[own], **{name: 2000 + side[own]})
    found = []
    for adjust in ("stratum", None):
        options = {"adjust": adjust, "lexicon": LEXICON, "keep_targets": True, "progress": False}
        table = scm_spacy.study(posts, by=["run", name], **options).differences
        kind = "trend" if trend else "difference"
        p = table.loc[(table["across"] == name) & (table["comparison"] == kind), "p"].dropna()
        found.append(float((p < 0.05).mean()))
    return found


SCENARIOS = {
    "200 authors a side, 5 strata": {"authors": 200, "strata": 5},
    "20 authors a side, 5 strata": {"authors": 20, "strata": 5},
    "20 authors a side, who each write across 5 strata": {
        "authors": 20,
        "strata": 5,
        "layout": "crossed",
    },
    "6 authors a side, 3 strata": {"authors": 6, "strata": 3},
    "One author a side in each of 10 strata": {"authors": 10, "strata": 10, "layout": "even"},
    "Trend, 20 authors in each of 3 years": {
        "authors": 20,
        "strata": 5,
        "trend": True,
        "runs": 1000,
    },
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", scm_spacy.ScmWarning)
    for scenario, settings in SCENARIOS.items():
        adjusted, plain = rates(**settings)
        print(f"{scenario}: {adjusted:.1%} adjusted, {plain:.1%} unadjusted", flush=True)
