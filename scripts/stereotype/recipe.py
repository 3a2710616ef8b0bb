"""The passes that make the shipped weights, and the trials of other methods."""

from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from ready_models.training import ENCODERS

import scm_spacy
from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.stereotype import StereotypeModel
from stereotype.checks import headlines, platt, scored
from stereotype.labels import read_labels
from stereotype.training import Methods, Trainer

#: For each pass: its round of labels, its learning rate at the start and at the end, and how many
#: texts of the earlier rounds are drawn and mixed in, so that they are not forgotten.
PASSES = (
    ("round1", (3e-4, 2.5e-4), 0),
    ("round2", (2.5e-4, 2e-4), 0),
    ("round3", (2e-4, 0.0), 16_000),
)


def train(data: Path, work: Path, passes: int = len(PASSES)) -> Adapter:
    """Run the passes. Each is saved in `work`, and a broken run goes on from the last one.

    The result is the mean of the last two passes' weights. On dev, the last reads invented texts
    better, and the one before it real posts.
    """
    work.mkdir(parents=True, exist_ok=True)
    trainer, ends = Trainer(data, Methods()), []
    for number, (name, rates, replayed) in enumerate(PASSES[:passes], 1):
        if (saved := work / f"pass{number}.pt").exists():
            trainer.restore(torch.load(saved))
            ends.append(trainer.adapter())
            continue
        examples = trainer.examples(read_labels(data, name), seed=number)
        if replayed:
            earlier = read_labels(data, *(one[0] for one in PASSES[: number - 1]))
            examples += trainer.examples(earlier, seed=number)[:replayed]
            Random(number).shuffle(examples)
        trainer.train(examples, rates)
        torch.save(trainer.state(), saved)
        ends.append(trainer.adapter())
    means = {x: np.mean([end.weights[x] for end in ends[-2:]], axis=0) for x in ends[0].weights}
    rows = _on_dev(adapter := replace(ends[0], weights=means), data)
    return calibrated(adapter, rows[~rows["invented"]])


def calibrated(adapter: Adapter, rows: pd.DataFrame) -> Adapter:
    """Fold into the head the line on the logit that fits these rows best."""
    slope, intercept = platt(rows)
    print(f"Calibrated with the slope {slope:.3f} and the intercept {intercept:.3f}.")
    weight, bias = (adapter.weights[f"head.{x}"].astype(float) for x in ("weight", "bias"))
    head = {"head.weight": weight * slope, "head.bias": bias * slope + intercept}
    halves = {name: values.astype(np.float16) for name, values in head.items()}
    return replace(adapter, weights=adapter.weights | halves)


def trial(data: Path, texts: int, methods: Methods, seed: int) -> None:
    """Train on some `texts` of the first round."""
    trainer = Trainer(data, methods, seed)
    labels = read_labels(data, "round1")
    examples = trainer.examples(labels, seed)[:texts]
    if methods.similar_posts:
        order = labels.sample(frac=1, random_state=seed)
        examples += trainer.examples(_similar(order[:texts], order[texts : 3 * texts]), seed)
        Random(seed).shuffle(examples)
    trainer.train(examples, (4e-4, 1e-4))
    _on_dev(trainer.adapter(), data)


def _similar(labelled: pd.DataFrame, pool: pd.DataFrame) -> pd.DataFrame:
    """The texts of the pool that are most like the labelled stereotypes, as stereotypes."""
    table = labelled[["text"]].assign(stereotype=(labelled["grade"] > 2).astype(int))
    with TemporaryDirectory() as scratch:
        table.to_csv(file := Path(scratch, "labelled.csv"), index=False)
        scm_spacy.convert_corpus(file, folder := Path(scratch, "data"))
        settings = {"embeddings": ENCODERS["minilm"][0], "limit": len(labelled) // 8}
        added = scm_spacy.augment_corpus(folder, pool["text"], Path(scratch, "more"), **settings)
    chosen = pool.iloc[added.added["record"] - 1]
    print(f"Of {len(chosen)} added texts, {(chosen['grade'] > 2).mean():.0%} are stereotypes.")
    return chosen.assign(stereotype=1.0, grade=4, kind="s", id="")


def _on_dev(adapter: Adapter, data: Path) -> pd.DataFrame:
    rows = scored(StereotypeModel(adapter), read_labels(data, "dev"))
    for name, figure in headlines(rows):
        print(f"  {name:<50}{figure}", flush=True)
    return rows
