"""The adapted encoder in torch, for training. It computes what `network.py` does.

A batch's tokens are laid end to end, so the dense layers, which are nearly all the work, see no
padding.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scm_spacy.pretrained.adapter import DENSE, NORMS, Adapter
from scm_spacy.pretrained.encoders import EncoderFiles
from scm_spacy.pretrained.network import Embeddings, Tokens


class TrainableNetwork(nn.Module):
    """Its parameters are the adapter's weights, under the same names. The encoder's are fixed."""

    def __init__(self, files: EncoderFiles, adapter: Adapter) -> None:
        super().__init__()
        self._encoder, self._outputs = adapter.encoder, adapter.outputs
        self._embeddings = Embeddings(files)
        self.layers = nn.ModuleList(_Layer(files, adapter, n) for n in range(adapter.depth))
        self.head = nn.Linear(*adapter.weights["head.weight"].shape[::-1])
        self.load_state_dict({name: torch.tensor(w) for name, w in adapter.weights.items()})

    def forward(self, inputs: Sequence[Tokens]) -> Tensor:
        """The head's outputs, with a row for each input."""
        device = self.head.weight.device
        vectors = [self._embeddings(np.array(tokens.ids)) for tokens in inputs]
        states = torch.from_numpy(np.concatenate(vectors)).to(device)
        lengths = np.array([len(tokens.ids) for tokens in inputs])
        real = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(device)
        starts = np.cumsum(lengths) - lengths
        pooled = [int(s) + p for s, t in zip(starts, inputs, strict=True) for p in t.pooled]
        for layer in self.layers:
            states = layer(states, real, pooled if layer is self.layers[-1] else None)
        parts = states.split([len(tokens.pooled) for tokens in inputs])
        outputs: Tensor = self.head(torch.stack([part.mean(dim=0) for part in parts]))
        return outputs

    def adapter(self) -> Adapter:
        """The weights as they now are."""
        weights = {name: w.half().cpu().numpy() for name, w in self.state_dict().items()}
        return Adapter(self._encoder, self._outputs, weights)


class _Layer(nn.ModuleDict):
    def __init__(self, files: EncoderFiles, adapter: Adapter, number: int) -> None:
        super().__init__()
        self._heads = files.heads
        for part, name in (DENSE | NORMS).items():
            weight, bias = (
                torch.from_numpy(files.weight(f"encoder.layer.{number}.{name}.{kind}"))
                for kind in ("weight", "bias")
            )
            rank = len(adapter.weights.get(f"layers.{number}.{part}.down", ()))
            self[part] = (
                _Dense(weight, bias, rank) if part in DENSE else _Norm(weight, bias, files.epsilon)
            )

    def forward(self, states: Tensor, real: Tensor, wanted: list[int] | None) -> Tensor:
        """`real` marks the tokens in a padded batch. Only the `wanted` rows are finished."""
        places = real.flatten().nonzero()[:, 0]

        def by_head(part: str) -> Tensor:
            padded = states.new_zeros(real.numel(), states.shape[1])
            padded = padded.index_copy(0, places, self[part](states))
            return padded.view(*real.shape, self._heads, -1).transpose(1, 2)

        attended = functional.scaled_dot_product_attention(
            by_head("query"), by_head("key"), by_head("value"), real[:, None, None]
        )
        joined = attended.transpose(1, 2).reshape(real.numel(), -1).index_select(0, places)
        if wanted is not None:
            states, joined = states[wanted], joined[wanted]
        states = self["first_norm"](states + self["mix"](joined))
        wide = functional.gelu(self["widen"](states))
        result: Tensor = self["second_norm"](states + self["narrow"](wide))
        return result


class _Dense(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = (nn.Buffer(w, persistent=False) for w in (weight, bias))
        self._rank = rank
        if rank:
            self.up = nn.Parameter(torch.empty(weight.shape[0], rank))
            self.down = nn.Parameter(torch.empty(rank, weight.shape[1]))

    def forward(self, states: Tensor) -> Tensor:
        result = functional.linear(states, self.weight, self.bias)
        return result.addmm_(states @ self.down.T, self.up.T) if self._rank else result


class _Norm(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, epsilon: float) -> None:
        super().__init__()
        self.weight, self.bias = (nn.Buffer(w, persistent=False) for w in (weight, bias))
        self._epsilon = epsilon

    def forward(self, states: Tensor) -> Tensor:
        return functional.layer_norm(states, self.bias.shape, self.weight, self.bias, self._epsilon)
