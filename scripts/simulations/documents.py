"""How often a study by sentence finds a difference that is not there, between long documents.

Each run has two sides of invented documents, which go through the product as whole texts. The
number of sentences in a document is log-normal. Each document has its own chance of a warm word,
and another for the sentences on its target, so its sentences are not independent evidence.
"""

import warnings

import numpy as np
import pandas as pd
from scipy import stats

import scm_spacy

LEXICON = pd.DataFrame({"term": ["kind", "rude"], "warmth": [1, -1]})
#: The numbers of documents on each side.
SIDES = (20, 200)
WORDS = 3
#: The median number of sentences in a document, and the standard deviation of its logarithm.
SENTENCES, SPREAD = 12, 0.8
_DOCUMENTS_AT_ONCE = 20_000
_SENTENCES = np.array(
    [
        f"{subject}{' kind' * warm}{' rude' * (WORDS - warm)}. "
        for subject in ("Tea", "Alpha")
        for warm in range(WORDS + 1)
    ],
    object,
)


def document_rejection_rates(documents: int, runs: int, seed: int = 0) -> dict[str, float]:
    """The share of runs with p < 0.05, by each test of the two sides, and by one of sentences."""
    random, step = np.random.default_rng(seed), _DOCUMENTS_AT_ONCE // (2 * documents)
    found: dict[str, list[float]] = {"difference": [], "change": [], "naive": []}
    for start in range(0, runs, step):
        texts, naive = _draw(documents, min(step, runs - start), random)
        with warnings.catch_warnings(action="ignore", category=scm_spacy.ScmWarning):
            study = scm_spacy.study(
                texts, "alpha", by=["run", "side"], unit="sentence", lexicon=LEXICON, progress=False
            )
        for name, table in (("difference", study.differences), ("change", study.changes)):
            rows = table.query("target == 'alpha' and across == 'side' and run != '(all)'")
            found[name] += rows["p"].tolist()
        found["naive"] += naive
    if any(len(p) != runs or np.isnan(p).any() for p in found.values()):
        raise RuntimeError("Some run has no p-value.")
    return {name: float(np.mean(np.array(p) < 0.05)) for name, p in found.items()}


def _draw(
    documents: int, runs: int, random: np.random.Generator
) -> tuple[pd.DataFrame, list[float]]:
    """The documents, and each run's p-value by a t-test of the sentences on the target."""
    count = 2 * documents * runs
    lengths = np.ceil(random.lognormal(np.log(SENTENCES), SPREAD, count)).astype(int)
    document = np.repeat(np.arange(count), lengths)
    on_target = (random.random(len(document)) < 0.5).astype(int)
    chances = (random.beta(3, 3, (count, 1)) + random.beta(3, 3, (count, 2))) / 2
    warm = random.binomial(WORDS, chances[document, on_target])
    sentences = np.split(_SENTENCES[on_target * (WORDS + 1) + warm], np.cumsum(lengths)[:-1])
    run, side = np.divmod(np.arange(count) // documents, 2)
    # The ids are drawn, so that each run's documents fall into the jackknife's buckets anew.
    texts = pd.DataFrame(
        {
            "id": random.integers(2**50, size=count),
            "run": run,
            "side": side,
            "text": list(map("".join, sentences)),
        }
    )
    cells = pd.Series(warm)[on_target == 1].groupby(document[on_target == 1] // documents)
    summaries = cells.agg(["mean", "std", "count"]).to_numpy()
    naive = stats.ttest_ind_from_stats(*summaries[::2].T, *summaries[1::2].T, equal_var=False)
    return texts, naive.pvalue.tolist()
