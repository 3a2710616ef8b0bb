"""Train a ready model further, with torch for the gradients and spaCy's optimizer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from thinc.api import Optimizer, get_torch_default_device, torch2xp, xp2torch
from torch import Tensor
from torch.nn import functional

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.model import AdaptedModel
from scm_spacy.pretrained.network import Tokens
from scm_spacy.pretrained.portrayal import RATED, SCALES, PortrayalModel
from scm_spacy.pretrained.rated_texts import RatedText
from scm_spacy.pretrained.stereotype import StereotypeModel
from scm_spacy.pretrained.training import TrainableNetwork

#: A batch goes through the network in parts of at most this many tokens, with their padding. So
#: the memory of a step depends neither on the batch's size nor on the length of its texts.
_PART_TOKENS = 512


class Trainer:
    """Holds the weights in 32 bits, since a step is often too small to change a 16-bit number."""

    def __init__(self, start: AdaptedModel[Any]) -> None:
        files = start.adapter.encoder.files(start.encoder)
        self._tokenizer = start.tokenizer(files.tokenizer)
        self._device = get_torch_default_device()
        self.network = TrainableNetwork(files, start.adapter).to(self._device)

    def backpropagate(self, labelled: Sequence[Any]) -> float:
        """Add the gradient of a batch's loss to the weights' gradients, and return the loss."""
        raise NotImplementedError

    def step(self, optimizer: Optimizer) -> Adapter:
        """Use up the gradients, and return the new weights."""
        for name, weight in self.network.named_parameters():
            if weight.grad is not None:
                arrays: Any = torch2xp(weight.data), torch2xp(weight.grad.contiguous())
                updated, _ = optimizer((id(self), name), *arrays)
                weight.data, weight.grad = xp2torch(updated), None
        adapter = self.network.adapter()
        if not all(np.isfinite(weight).all() for weight in adapter.weights.values()):
            raise ScmError("Training has diverged. Lower the learning rate.")
        return adapter

    def _tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)


class PortrayalTrainer(Trainer):
    """The loss is the mean of (score − rating)² over a batch's ratings, on the scale of −1 to 1.

    As in prediction, a long text's score is the mean over its windows, and warmth is the one of
    trust and sociability that is larger in magnitude.
    """

    def backpropagate(self, rated: Sequence[RatedText]) -> float:
        windows = [self._tokenizer(one.passage()) for one in rated]
        ratings = self._tensor(np.array([_to_learn(one).row() for one in rated]))
        given = ~ratings.isnan()
        sizes = self._tensor(np.array([len(own) for own in windows]))
        # The windows of a long text may fall in different parts, so their mean is taken first.
        means = self._tensor(np.zeros((len(rated), len(RATED))))
        with torch.no_grad():
            for texts, inputs in _parts([own if len(own) > 1 else [] for own in windows]):
                means.index_add_(0, texts.to(self._device), self.network(inputs))
            means /= sizes[:, None]
        total = 0.0
        for texts, inputs in _parts(windows):
            outputs, size = self.network(inputs), sizes[texts, None]
            # This has the value of the text's mean, and the gradient of one of its windows.
            outputs = torch.where(size > 1, means[texts] + outputs - outputs.detach(), outputs)
            errors = (_scales(outputs) - ratings[texts].nan_to_num()) * given[texts]
            loss = (errors.square() / size).sum() / given.sum()
            loss.backward()
            total += loss.item()
        return total


class StereotypeTrainer(Trainer):
    """The loss is the mean cross-entropy. As in prediction, a text has its highest window."""

    def backpropagate(self, labelled: Sequence[tuple[str, float]]) -> float:
        windows = [[one.tokens for one in self._tokenizer(text)] for text, _ in labelled]
        labels = self._tensor(np.array([label for _, label in labelled]))
        total = 0.0
        for texts, inputs in _parts([[self._highest(own)] for own in windows]):
            losses = functional.binary_cross_entropy_with_logits(
                self.network(inputs)[:, 0], labels[texts], reduction="none"
            )
            loss = losses.sum() / len(labelled)
            loss.backward()
            total += loss.item()
        return total

    def _highest(self, windows: Sequence[Tokens]) -> Tokens:
        if len(windows) == 1:
            return windows[0]
        logits: dict[Tokens, float] = {}
        with torch.no_grad():
            for _, inputs in _parts([windows]):
                logits |= zip(inputs, self.network(inputs)[:, 0].tolist(), strict=True)
        return max(logits, key=logits.__getitem__)


TRAINERS: dict[type, type[Trainer]] = {
    PortrayalModel: PortrayalTrainer,
    StereotypeModel: StereotypeTrainer,
}


def _to_learn(rated: RatedText) -> RatedText:
    """Trust and sociability together settle warmth, so its own rating would only count twice."""
    if rated.ratings.keys() >= {"trust", "sociability"}:
        return rated._replace(ratings={s: r for s, r in rated.ratings.items() if s in RATED})
    return rated


def _scales(outputs: Tensor) -> Tensor:
    scores = dict(zip(RATED, outputs.T, strict=True))
    trust, sociability = scores["trust"], scores["sociability"]
    scores["warmth"] = torch.where(trust.abs() >= sociability.abs(), trust, sociability)
    return torch.stack([scores[scale] for scale in SCALES], dim=1)


def _parts(windows: Sequence[Sequence[Tokens]]) -> Iterator[tuple[Tensor, list[Tokens]]]:
    """Windows of like length, with the number of the text that each comes from."""
    numbered = [(number, tokens) for number, own in enumerate(windows) for tokens in own]
    numbered.sort(key=lambda pair: -len(pair[1].ids))
    while numbered:
        size = max(_PART_TOKENS // len(numbered[0][1].ids), 1)
        part, numbered = numbered[:size], numbered[size:]
        yield torch.tensor([number for number, _ in part]), [tokens for _, tokens in part]
