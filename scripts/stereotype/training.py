"""How the detector's labels become examples, and what is lost on each."""

import math
import re
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import pandas as pd
from ready_models import training
from ready_models.training import Example, encoder_of, untrained
from torch import Tensor
from torch.nn import functional

from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.portrayal import PortrayalModel
from scm_spacy.pretrained.stereotype import LABEL, WindowTokenizer
from stereotype.labels import public_labels

#: Side tasks: the rubric's kinds that are no stereotype but look like one, and the public labels.
KINDS = ("h", "c", "i", "n")
SOURCES = ("edos", "hatexplain", "emgsd", "toxigen", "redditbias")
SIDE_WEIGHT = 0.3
#: How often a text is augmented in each way. Some sources are all in lower case, and so case
#: would otherwise tell the label.
LOWER_CASE, WITH_NEIGHBOURS = 0.12, 0.05


class Methods(NamedTuple):
    """What a trial can turn on and off."""

    multi_task: bool = False
    augmentation: bool = True
    invented: bool = True
    #: Start from portrayal's low-rank weights, which already read denial and who does what.
    from_portrayal: bool = True
    #: Add unlabelled posts that resemble stereotypes, as `scm data augment` does.
    similar_posts: bool = False
    #: How many of the encoder's last layers are left out, for speed.
    left_out: int = 1


class Trainer(training.Trainer):
    """Starts from the encoder that portrayal has, and minimises the cross-entropy."""

    def __init__(self, data: Path, methods: Methods, seed: int = 0) -> None:
        encoder, self._methods, self._public = encoder_of("roberta"), methods, public_labels(data)
        start = untrained(encoder, (LABEL, *KINDS, *SOURCES), seed)
        if methods.from_portrayal:
            weights = PortrayalModel().adapter.weights
            start.weights.update({k: w for k, w in weights.items() if k.startswith("layers.")})
        last = tuple(f"layers.{start.depth - 1 - n}." for n in range(methods.left_out))
        kept = {name: w for name, w in start.weights.items() if not name.startswith(last)}
        super().__init__(replace(start, weights=kept), self._losses)
        self.tokenizer = WindowTokenizer(encoder.files().tokenizer)

    def examples(self, labels: pd.DataFrame, seed: int) -> list[Example]:
        """The labels in a random order, each as the model is to read it in this pass."""
        chance = Random(seed)
        if not self._methods.invented:
            labels = labels[~labels["invented"]]
        neutral = labels["text"][(labels["grade"] == 0) & labels["kind"].isin(["m", "n"])].tolist()
        examples = []
        for row in labels.sample(frac=1, random_state=seed).to_dict("records"):
            text = row["text"]
            if self._methods.augmentation:
                text = _augmented(text, neutral, chance)
            kinds = [
                float(row["kind"] == kind) if text == row["text"] else math.nan for kind in KINDS
            ]
            public = [self._public[source].get(row["id"], math.nan) for source in SOURCES]
            # It is not known which window of a long text earned the label.
            for windows in map(self.tokenizer, (text, row["text"])):
                if len(windows) == 1:
                    examples.append((windows[0].tokens, [row[LABEL], *kinds, *public]))
                    break
        return examples

    def adapter(self) -> Adapter:
        """The weights, without the heads of the side tasks."""
        whole = super().adapter()
        head = {name: whole.weights[name][:1] for name in ("head.weight", "head.bias")}
        return replace(whole, outputs=(LABEL,), weights=whole.weights | head)

    def _losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        known, labels = ~labels.isnan(), labels.nan_to_num()
        losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
        side = (losses * known)[:, 1:].sum(dim=1)
        return losses[:, 0] + SIDE_WEIGHT * self._methods.multi_task * side


def _augmented(text: str, neutral: list[str], chance: Random) -> str:
    """The text as it might also be typed, or among neutral ones, as in a long post."""
    draw = chance.random()
    if draw < LOWER_CASE:
        return text.lower() if draw < LOWER_CASE / 2 else re.sub(r'[.,!?"]', "", text.lower())
    if draw > 1 - WITH_NEIGHBOURS and neutral:
        texts = [text, *chance.sample(neutral, chance.randint(1, 3))]
        chance.shuffle(texts)
        return " ".join(x if x.endswith((".", "!", "?")) else f"{x}." for x in texts)
    return text
