"""How often `scm coterms` finds a difference that is not there, and one that is.

Exits with 1 if the share of false positives is outside 3% to 6.5% in the first scenario, in one
with documents or in one with tweets, or if a clear difference is found in under 70% of the runs
with tweets. It also does if intervals that are corrected by ratings cover the truth in under 93% or
over 97% of the runs, or are wider than they should be. Those of a rare label may cover more.
"""

import argparse
import sys
from dataclasses import replace

import pandas as pd

from simulations.authors import SCENARIOS, rejection_rates
from simulations.copies import COPYINGS, copy_rejection_rates, read_tweets
from simulations.corrections import SCENARIOS as CORRECTIONS
from simulations.corrections import SIZES, coverage, study_coverage
from simulations.documents import SIDES, document_rejection_rates
from simulations.means import SHAPES, mean_rejection_rates

#: True differences in the warmth of tweets: a slight one, and a clear one.
EFFECTS = (0.1, 0.2)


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
