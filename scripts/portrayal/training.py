"""Train an adapter on the labels, one pass at a time."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pandas as pd
import torch

from portrayal.labels import passages
from scm_spacy.pretrained.adapter import Adapter, new_adapter
from scm_spacy.pretrained.encoders import Encoder
from scm_spacy.pretrained.network import Tokens
from scm_spacy.pretrained.passages import Passage, PassageTokenizer
from scm_spacy.pretrained.portrayal import RATED
from scm_spacy.pretrained.training import TrainableNetwork

Example = tuple[Tokens, list[float]]

BATCH = 16
#: Three quarters of roberta-base's layers at this rank take 4 MB.
RANK = 16
WARM_UP = 50
#: The result is a running mean of the weights, over about this many steps.
AVERAGED = 100
#: How often a text with one target is read with the name left in, as an unnamed target's text is.
AS_UNNAMED = 0.12
#: How often a text gets an unrelated neutral sentence beside it, as it has in a long document.
WITH_NEIGHBOUR = 0.04


class Trainer:
    """Holds all that carries over from one pass to the next."""

    def __init__(self, encoder: Encoder, seed: int = 0) -> None:
        files = encoder.files()
        start = new_adapter(encoder, files, RATED, files.layers * 3 // 4, RANK, seed)
        self.tokenizer = PassageTokenizer(files.tokenizer)
        self.network = TrainableNetwork(files, start)
        self.start, self.steps, self.seen = start, 0, 0
        self.weights = dict(self.network.named_parameters())
        self.mean = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.optimizer = torch.optim.AdamW(self.weights.values(), betas=(0.9, 0.99), fused=True)

    def examples(self, labels: pd.DataFrame, seed: int) -> list[Example]:
        """The labels in a random order, each as the model is to read it in this pass."""
        chance = random.Random(seed)
        alone = ~labels["text"].duplicated(keep=False)
        ratings = labels[list(RATED)].to_numpy() / 3
        neutral = labels["text"][alone & ~ratings.any(axis=1)].tolist()
        examples = []
        for passage, single, rating in zip(passages(labels), alone, ratings, strict=True):
            draw = chance.random()
            if single and rating.any() and draw < AS_UNNAMED:
                passage = Passage(passage.text)
            elif passage.mentions and neutral and draw > 1 - WITH_NEIGHBOUR:
                passage = _beside(passage, chance.choice(neutral), before=chance.random() < 0.5)
            # It is not known which window of a long text earned the rating.
            if len(windows := self.tokenizer(passage)) == 1:
                examples.append((windows[0], rating.tolist()))
        chance.shuffle(examples)
        return examples

    def train(
        self,
        examples: Sequence[Example],
        rates: tuple[float, float],
        after_step: Callable[[], None] = lambda: None,
    ) -> None:
        """One pass, with a learning rate that goes evenly from the first of `rates` to the last."""
        # Two threads with half a batch each are faster than torch's own, and alike on any machine.
        torch.set_num_threads(1)
        began, recent = time.monotonic(), 0.0
        with ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=[1]) as pool:
            for done in range(0, len(examples) - BATCH + 1, BATCH):
                self.steps, self.seen = self.steps + 1, self.seen + BATCH
                rate = rates[0] + (rates[1] - rates[0]) * done / len(examples)
                self.optimizer.param_groups[0]["lr"] = rate * min(self.steps / WARM_UP, 1)
                recent += self._step(examples[done : done + BATCH], pool) / 50
                if self.steps % 50 == 0:
                    speed = done / (time.monotonic() - began)
                    print(f"{done}/{len(examples)} loss {recent:.4f} {speed:.1f}/s", flush=True)
                    recent = 0.0
                after_step()

    def _step(self, batch: Sequence[Example], pool: ThreadPoolExecutor) -> float:
        halves: list[list[Example]] = [[], []]
        for example in sorted(batch, key=lambda example: -len(example[0].ids)):
            min(halves, key=lambda half: sum(len(tokens.ids) for tokens, _ in half)).append(example)
        (loss, first), (other_loss, second) = pool.map(self._gradients, halves)
        for weight, one, other in zip(self.weights.values(), first, second, strict=True):
            weight.grad = (one + other).contiguous()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        self.optimizer.step()
        for name, weight in self.weights.items():
            self.mean[name].lerp_(weight.detach(), max(1 / AVERAGED, min(8 / self.steps, 1)))
        return loss + other_loss

    def _gradients(self, examples: Sequence[Example]) -> tuple[float, Sequence[torch.Tensor]]:
        inputs, ratings = zip(*examples, strict=True)
        loss = (self.network(inputs) - torch.tensor(ratings)).square().mean(dim=1).sum() / BATCH
        return loss.item(), torch.autograd.grad(loss, list(self.weights.values()))

    def adapter(self) -> Adapter:
        weights = {name: weight.half().numpy() for name, weight in self.mean.items()}
        return Adapter(self.start.encoder, RATED, weights)

    def state(self) -> dict[str, Any]:
        parts = {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        return {**parts, "mean": self.mean, "steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.mean, self.steps, self.seen = state["mean"], state["steps"], state["steps"] * BATCH


def _beside(passage: Passage, sentence: str, *, before: bool) -> Passage:
    if not before:
        return Passage(f"{passage.text} {sentence}", passage.mentions)
    shift = len(sentence) + 1
    mentions = [(start + shift, end + shift) for start, end in passage.mentions]
    return Passage(f"{sentence} {passage.text}", mentions)
