"""Split-half reliability, against a pandas group-by per trial."""

import json
import sys
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.measure import Sheet, Timing, time_once

ITEMS, RATINGS, TRIALS = 26_000, 300_000, 1000

# A script of its own, so that the process that times it never loads pandas.
_GROUP_BY = """
import sys
import numpy as np
import pandas as pd

ratings = pd.read_csv(sys.argv[1])
ratings["item"] = pd.factorize(ratings["item"])[0]
ratings = ratings[["item", "rating"]]
rng, found = np.random.default_rng(0), []
for _ in range(int(sys.argv[2])):
    shuffled = ratings.sample(frac=1, random_state=rng)
    first_side = rng.integers(2, size=ratings["item"].max() + 1)[shuffled["item"]]
    shuffled["half"] = (shuffled.groupby("item").cumcount() + first_side) % 2
    means = shuffled.groupby(["item", "half"])["rating"].mean().unstack()
    found.append([means.rank().corr().iloc[0, 1], means.corr().iloc[0, 1]])
print(*np.mean(found, axis=0))
"""


def ratings(folder: Path, rounds: int, sheet: Sheet) -> None:
    """1,000 split-half trials on 26,000 items and 300,000 invented ratings; whole processes."""
    path = folder / "ratings.csv"
    _write_ratings(path)
    command: list[object] = ["scm", "ratings", "reliability", path, "--json", "--trials"]
    time_once([*command, 1])  # Compiles the kernels, which is done once.
    commands: list[list[object]] = [
        [*command, TRIALS],
        [sys.executable, "-c", _GROUP_BY, path, TRIALS],
    ]
    runs = [[time_once(one) for one in commands] for _ in range(rounds)]
    ours, theirs = (
        Timing(median(run.seconds for run in timed), max(run.mib for run in timed), timed[0].output)
        for timed in zip(*runs, strict=True)
    )
    sheet.row("scm ratings reliability", ours)
    sheet.row("pandas group-by per trial", theirs)
    sheet.target("times the group-by", theirs.seconds / ours.seconds, least=10)
    sheet.target("peak memory, MiB", ours.mib, most=500)
    (record,) = json.loads(ours.output)
    spearman, pearson = map(float, theirs.output.split())
    gap = max(abs(record["spearman"] - spearman), abs(record["pearson"] - pearson))
    sheet.target("gap between their results, in thousandths", 1000 * gap, most=1)


def _write_ratings(path: Path) -> None:
    """A long table on −3 to 3, unbalanced, in no order, by 500 raters."""
    random = Random(0)
    counts = [2] * ITEMS
    for _ in range(RATINGS - 2 * ITEMS):
        counts[random.randrange(ITEMS)] += 1
    rows = []
    for item, count in enumerate(counts):
        level = random.gauss(0, 1.3)
        for rater in random.sample(range(500), count):
            rating = max(-3, min(3, round(random.gauss(level, 0.8))))
            rows.append(f"word{item},rater{rater},{rating}\n")
    random.shuffle(rows)
    path.write_text("item,rater,rating\n" + "".join(rows), encoding="utf-8")
