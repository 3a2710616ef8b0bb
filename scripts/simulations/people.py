"""Correct measures by 300 of people's labels, and see how often that finds the value of all.

    PYTHONPATH=scripts python -m simulations.people --newsmtsc FOLDER --edos FILE

NewsMTSC (Hamborg and Donnay 2021) has people's polarity toward targets in news sentences, and
EDOS (Kirk et al. 2023) their labels of sexism in posts. No measure was trained on the texts that it
scores here. The first draw goes through `study`, and must give what its estimator gives on arrays.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import scm_spacy
from scm_spacy.stats.prediction_powered import jump_on_a_scale, score_interval
from simulations.corrections import RATED, corrected_mean

#: What it is called, and a table of `text`, `author`, `score` and `label`.
Case = tuple[str, pd.DataFrame]
_POLARITY = {2: -1, 4: 0, 6: 1}


def newsmtsc(folder: Path) -> Iterator[Case]:
    """A sentence's targets are one cluster. Portrayal saw the training set, so that is left out."""

    def items(*parts: str) -> Iterator[dict]:
        for part in parts:
            yield from map(json.loads, (folder / f"{part}.jsonl").read_bytes().splitlines())

    seen = {item["sentence_normalized"] for item in items("train")}
    rows = [
        (item["sentence_normalized"], target["mention"], _POLARITY[target["polarity"]])
        for item in items("devtest_mt", "devtest_rw")
        for target in item["targets"]
        if item["sentence_normalized"] not in seen
    ]
    posts = pd.DataFrame(rows, columns=["text", "name", "label"])
    posts = posts.drop_duplicates(["text", "name"], ignore_index=True)
    posts["author"] = pd.factorize(posts["text"])[0]
    scores = scm_spacy.score(posts, progress=False)
    yield "NewsMTSC's polarity, by the lexicon's warmth", posts.assign(score=scores["warmth"])
    scores = scm_spacy.portray(posts, target_column="name", progress=False)
    yield "NewsMTSC's polarity, by portrayal's warmth", posts.assign(score=scores["warmth"])


def edos(path: Path) -> Iterator[Case]:
    """The measure is a plain classifier's flag, from the training split. It scores the others."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    table = pd.read_csv(path)
    train, posts = table[table["split"] == "train"], table[table["split"] != "train"]
    labels = {
        "sexism": table["label_sexist"] == "sexist",
        "threats": table["label_category"].str.contains("threats"),
    }
    for name, label in labels.items():
        model = make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced"))
        flags = model.fit(train["text"], label[train.index]).predict(posts["text"])
        own = posts[["text"]].assign(author=posts.index, score=flags, label=label[posts.index])
        yield f"EDOS's {name}, by a classifier", own.reset_index(drop=True)


def row(name: str, posts: pd.DataFrame, draws: int, seed: int) -> str:
    posts = posts.astype({"score": float, "label": float}).assign(set="all")
    options = {"by": "set", "mean": "score", "unit": "post", "progress": False}
    passages = scm_spacy.concordance(posts, **options)
    clusters = np.zeros((3, len(posts)), np.uint64)
    clusters[0] = [int(cluster[1:], 16) for cluster in passages["cluster"]]
    labels, scores = posts["label"].to_numpy(), posts["score"].fillna(posts["score"].mean())
    is_binary, truth = labels.min() == 0, labels.mean()
    random, found = np.random.default_rng(seed), []
    for draw in range(draws):
        chosen = np.sort(random.choice(len(posts), RATED, replace=False))
        jump = 1.0 if is_binary else jump_on_a_scale(labels[chosen], labels)
        ours = corrected_mean(scores.to_numpy(), labels, clusters, chosen, jump)
        alone = corrected_mean(
            0 * chosen, labels[chosen], clusters[:, chosen], np.arange(RATED), jump
        )
        found.append([*score_interval(ours), *score_interval(alone)])
        if not draw:
            ratings = pd.DataFrame({"id": chosen + 1, "score": labels[chosen]})
            corrected = scm_spacy.study(posts, ratings=ratings, **options).corrected.iloc[0]
            expected = np.maximum([ours.value, *found[0][:2]], 0 if is_binary else -1)
            own = corrected[["score", "ci_low", "ci_high"]].astype(float)
            np.testing.assert_allclose(own, expected, atol=0.001)
    low, high, plain_low, plain_high = np.array(found).T
    cells = [
        f"{len(posts):,}",
        f"{posts['score'].corr(posts['label']):.2f}",
        *(f"{x:.3f}" for x in (truth, posts["score"].mean())),
        f"{np.mean((low <= truth) & (truth <= high)):.1%}",
        f"{np.mean(high - low) / np.mean(plain_high - plain_low):.2f}",
    ]
    return f"| {name} | {' | '.join(cells)} |".replace(" -", " −")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--newsmtsc", type=Path, help="the folder of train.jsonl and devtest_*.jsonl"
    )
    parser.add_argument("--edos", type=Path, help="edos_labelled_aggregated.csv")
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not (arguments.newsmtsc or arguments.edos):
        parser.error("give --newsmtsc, --edos or both")
    print("| Labels and measure | Passages | r | People | Uncorrected | Coverage | Width |")
    print("|---|---|---|---|---|---|---|")
    for cases, path in ((edos, arguments.edos), (newsmtsc, arguments.newsmtsc)):
        for name, posts in cases(path) if path else ():
            print(row(name, posts, arguments.draws, arguments.seed), flush=True)


if __name__ == "__main__":
    main()
