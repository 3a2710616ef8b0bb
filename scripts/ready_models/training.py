"""Train an adapter on examples, one pass at a time."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from torch import Tensor

from scm_spacy.pretrained.adapter import Adapter, new_adapter
from scm_spacy.pretrained.encoders import FILES, Encoder
from scm_spacy.pretrained.network import Tokens
from scm_spacy.pretrained.training import TrainableNetwork

Example = tuple[Tokens, list[float]]
#: From the outputs and the labels of some examples, the loss of each.
Loss = Callable[[Tensor, Tensor], Tensor]

ENCODERS = {
    "roberta": ("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"),
    "distilroberta": ("distilbert/distilroberta-base", "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b"),
    "minilm": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ),
}
BATCH = 16
#: Three quarters of roberta-base's layers at this rank take 4 MB.
RANK = 16
WARM_UP = 50
#: The result is a running mean of the weights, over about this many steps.
AVERAGED = 100


def encoder_of(name: str) -> Encoder:
    repository, revision = ENCODERS[name]
    folder = snapshot_download(repository, revision=revision, allow_patterns=list(FILES))
    return Encoder.of_folder(Path(folder), repository, revision)


def untrained(encoder: Encoder, outputs: Sequence[str], seed: int = 0) -> Adapter:
    files = encoder.files()
    return new_adapter(encoder, files, outputs, files.layers * 3 // 4, RANK, seed)


class Trainer:
    """Holds all that carries over from one pass to the next."""

    def __init__(self, start: Adapter, loss: Loss) -> None:
        self.network, self._loss = TrainableNetwork(start.encoder.files(), start), loss
        self.start, self.steps, self.seen = start, 0, 0
        self.weights = dict(self.network.named_parameters())
        self.mean = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.optimizer = torch.optim.AdamW(self.weights.values(), betas=(0.9, 0.99), fused=True)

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

    def _gradients(self, examples: Sequence[Example]) -> tuple[float, Sequence[Tensor]]:
        inputs, labels = zip(*examples, strict=True)
        loss = self._loss(self.network(inputs), torch.tensor(labels)).sum() / BATCH
        return loss.item(), torch.autograd.grad(loss, list(self.weights.values()))

    def adapter(self) -> Adapter:
        weights = {name: weight.half().numpy() for name, weight in self.mean.items()}
        return replace(self.start, weights=weights)

    def state(self) -> dict[str, Any]:
        parts = {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        return {**parts, "mean": self.mean, "steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.mean, self.steps, self.seen = state["mean"], state["steps"], state["steps"] * BATCH
