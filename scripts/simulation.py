"""How often `scm coterms` finds a difference that is not there, and one that is.

Invented posts of five words each go through the whole product. The number of posts by an author
is log-normal, and an author's posts are correlated. Given real tweets, it also adds copies to
them. Exits with 1 if the share of false positives is outside 3% to 6.5% in the first scenario, in
one with documents or in one with tweets, or if a clear difference is found in under 70% of the runs
with tweets. It also does if intervals that are corrected by ratings cover the truth in under 93% or
over 97% of the runs, or are wider than they should be. Those of a rare label may cover more.
"""

import argparse
import sys
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from copy_simulation import COPYINGS, copy_rejection_rates, read_tweets
from correction_simulation import SCENARIOS as CORRECTIONS
from correction_simulation import SIZES, coverage, study_coverage
from document_simulation import SIDES, document_rejection_rates
from mean_simulation import SHAPES, mean_rejection_rates
from scipy import stats

import scm_spacy

LEXICON = pd.DataFrame({"term": ["kind", "rude"], "warmth": [1, -1]})
WORDS = 5
#: The correlation between the scores of two posts by one author.
CORRELATION = 0.1
#: True differences in the warmth of tweets: a slight one, and a clear one.
EFFECTS = (0.1, 0.2)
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


def authors(arguments: argparse.Namespace) -> bool:
    print("| Scenario | False positives | Naive test | True effect | Power |")
    print("|---|---|---|---|---|")
    rates = []
    for scenario in SCENARIOS:
        effect = {"contrast": 0.1, "difference": 0.05, "trend": 0.02}[scenario.comparison]
        ours, naive = rejection_rates(scenario, arguments.runs, arguments.seed)
        power, _ = rejection_rates(
            replace(scenario, effect=effect), arguments.runs, arguments.seed + 1
        )
        print(
            f"| {scenario.name} | {ours:.1%} | {naive:.1%} | {effect} | {power:.1%} |", flush=True
        )
        rates.append(ours)
    return 0.03 <= rates[0] <= 0.065


def copies(arguments: argparse.Namespace) -> bool:
    if not arguments.tweets:
        print("No tweets were given, so copies are not simulated.")
        return True
    tweets, met = read_tweets(arguments.tweets), True
    powers = " | ".join(f"Power at {effect}" for effect in EFFECTS)
    print(f"| Posts | False positives | By author alone | {powers} |\n|---|---|---|---|---|")
    for copying in COPYINGS:
        (ours, naive), (slight, _), (clear, _) = (
            copy_rejection_rates(tweets, copying, arguments.runs, arguments.seed + n, effect)
            for n, effect in enumerate((0, *EFFECTS))
        )
        print(
            f"| {copying.name} | {ours:.1%} | {naive:.1%} | {slight:.1%} | {clear:.1%} |",
            flush=True,
        )
        met &= 0.03 <= ours <= 0.065 and clear >= 0.7
    return met


def documents(arguments: argparse.Namespace) -> bool:
    print("| Documents a side | False positives | Net of the baseline | Naive test |")
    print("|---|---|---|---|")
    met = True
    for count in SIDES:
        rates = document_rejection_rates(count, arguments.runs, arguments.seed)
        print(f"| {count} | {' | '.join(f'{rate:.1%}' for rate in rates.values())} |", flush=True)
        met &= all(0.03 <= rates[name] <= 0.065 for name in ("difference", "change"))
    return met


def means(arguments: argparse.Namespace) -> bool:
    rates = {shape: mean_rejection_rates(shape, arguments.runs, arguments.seed) for shape in SHAPES}
    print(f"False positives of --mean\n{pd.DataFrame(rates).map('{:.1%}'.format)}")
    return True


def corrections(arguments: argparse.Namespace) -> bool:
    sizes = " | ".join(f"Coverage, of {size:,} | Width" for size in SIZES)
    print(f"| Measure | {sizes} |\n|{'---|' * (1 + 2 * len(SIZES))}")
    met = True
    for n, scenario in enumerate(CORRECTIONS):
        found = [coverage(scenario, size, arguments.runs, arguments.seed + n) for size in SIZES]
        cells = " | ".join(f"{covered:.1%} | {width:.2f}" for covered, width in found)
        print(f"| {scenario.name} | {cells} |", flush=True)
        most = 1 if 0 < scenario.share < 0.1 else 0.97
        met &= all(0.93 <= covered <= most and width <= scenario.widest for covered, width in found)
    return met


def corrected_studies(arguments: argparse.Namespace) -> bool:
    """Whole studies are slow, so there are a fifth as many runs, and a point more of leeway."""
    print("| Statistic | Coverage |\n|---|---|")
    found = study_coverage(max(arguments.runs // 5, 1), arguments.seed)
    for name, covered in found.items():
        print(f"| {name} | {covered:.1%} |")
    return all(0.92 <= covered <= 0.98 for covered in found.values())


def main() -> None:
    every = authors, documents, copies, means, corrections, corrected_studies
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(prog="scripts/simulate", description=__doc__)
    parser.add_argument("tweets", nargs="*", help="real posts to copy, in any format scm reads")
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=parts, help="default: all")
    arguments, missed = parser.parse_args(), False
    for name in arguments.only or parts:
        missed |= not parts[name](arguments)
        print()
    sys.exit(missed)


if __name__ == "__main__":
    main()
