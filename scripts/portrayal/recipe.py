"""The passes that make the shipped weights, and the trials of other encoders."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import pandas as pd
import torch

from portrayal.checks import correlations
from portrayal.labels import passages, read_labels
from portrayal.training import Trainer
from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.portrayal import RATED, SCALES, PortrayalModel


class Pass(NamedTuple):
    rounds: tuple[str, ...]
    #: The learning rate at its start and at its end.
    rates: tuple[float, float]
    #: How many labels of the other rounds are drawn and mixed in, so that they are not forgotten.
    replayed: int = 0


PASSES = (
    Pass(("round1",), (3e-4, 3e-4)),
    Pass(("round1", "round2"), (2.5e-4, 1.5e-4)),
    Pass(("round1", "round2", "round3"), (1.8e-4, 0)),
    Pass(("round4", "round4"), (1.2e-4, 0), replayed=11000),
)
#: The first pass meets each label once, so its scores at these counts are a learning curve.
CURVE = (1008, 2000, 4000, 8000, 16000)


def train(data: Path, work: Path, encoder: str) -> Adapter:
    """Run the passes. Each is saved in `work`, and a broken run goes on from the last one.

    The result is two parts of the last pass's weights to one of the pass before. On dev, the last
    reads sarcasm better, and the one before it real posts.
    """
    work.mkdir(parents=True, exist_ok=True)
    trainer, dev = Trainer(encoder), read_labels(data, "dev")

    def on_the_curve() -> None:
        if trainer.seen in CURVE:
            show(f"{trainer.seen} pairs", trainer.adapter(), dev)

    for number, (rounds, rates, replayed) in enumerate(PASSES, 1):
        saved = work / f"{encoder}-pass{number}.pt"
        if saved.exists():
            trainer.restore(torch.load(saved))
            continue
        examples = trainer.examples(_labels(data, rounds), seed=number)
        if replayed:
            others = sorted({name for one in PASSES for name in one.rounds} - set(rounds))
            examples += trainer.examples(_labels(data, others), seed=number)[:replayed]
            Random(number).shuffle(examples)
        trainer.train(examples, rates, on_the_curve)
        torch.save(trainer.state(), saved)
        saved.with_suffix(".safetensors").write_bytes(trainer.adapter().to_bytes())
        show(f"pass {number}, {trainer.seen} pairs", trainer.adapter(), dev)
    ends = [
        PortrayalModel.read_adapter(work / f"{encoder}-pass{len(PASSES) - n}.safetensors")
        for n in (0, 1)
    ]
    means = {name: (2 * w + ends[1].weights[name]) / 3 for name, w in ends[0].weights.items()}
    return replace(ends[0], weights=means)


def trial(data: Path, encoder: str, pairs: int, taught: int) -> None:
    """Train on the first `pairs` of the first pass, as on the learning curve.

    Then go on from there with `taught` more pairs, twice: with their own labels, and with the
    shipped model's scores in their place. That is teaching from a larger model.
    """
    trainer, dev = Trainer(encoder), read_labels(data, "dev")
    trainer.train(trainer.examples(read_labels(data, "round1"), seed=1)[:pairs], PASSES[0].rates)
    show(f"{trainer.seen} pairs", trainer.adapter(), dev)
    if not taught:
        return
    start, more = deepcopy(trainer.state()), read_labels(data, "round3")
    more = more[~more["invented"]].head(taught)
    teacher = pd.DataFrame(3 * PortrayalModel()(passages(more)), more.index, SCALES)
    for name, labels in (("labelled", more), ("taught", more.assign(**teacher[list(RATED)]))):
        trainer.restore(deepcopy(start))
        trainer.train(trainer.examples(labels, seed=2), PASSES[0].rates)
        show(f"{taught} more pairs, {name}", trainer.adapter(), dev)


def _labels(data: Path, rounds: Sequence[str]) -> pd.DataFrame:
    return pd.concat([read_labels(data, name) for name in rounds], ignore_index=True)


def show(stage: str, adapter: Adapter, dev: pd.DataFrame) -> None:
    real = dev[~dev["invented"]]
    scores = pd.DataFrame(PortrayalModel(adapter)(passages(real)), real.index, SCALES)
    print(f"Spearman on dev after {stage}:", correlations(real, scores), flush=True)
