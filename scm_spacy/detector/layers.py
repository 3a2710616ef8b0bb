"""One head of the network: pooling, an optional private encoder, and logits."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence


def mean_pool(states: Tensor, mask: Tensor) -> Tensor:
    """(texts, pieces, width) to (texts, width), over the pieces where `mask` is true."""
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


class LabelAttention(nn.Module):
    """Pools the pieces by their likeness to the labels, after Wang et al. (2018).

    With a vector c for each label, piece h has the weight softmax(s · max over c of cos(h, c)).
    The vectors and the sharpness s are learnt.
    """

    def __init__(self, labels: int, width: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(functional.normalize(torch.randn(labels, width), dim=-1))
        # Cosines lie within ±1, so without this the weights would be almost even.
        self.sharpness = nn.Parameter(torch.tensor([5.0]))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        vectors = functional.normalize(self.vectors, dim=-1)
        likeness = (functional.normalize(states, dim=-1) @ vectors.T).amax(dim=-1)
        weights = (self.sharpness * likeness).masked_fill(~mask, -torch.inf).softmax(dim=1)
        return (states * weights[..., None]).sum(dim=1)


class PrivateEncoder(nn.Module):
    """A task's own BiLSTM, fused with the shared encoder as in AngryBERT (Awal et al., 2021).

    The result is g · private + (1 − g) · shared, where the gate g = σ(W [private; shared] + b).
    """

    def __init__(self, embedding_width: int, private_width: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(embedding_width, private_width, batch_first=True, bidirectional=True)
        self.widen = nn.Linear(2 * private_width, width)
        self.gate = nn.Linear(2 * width, width)

    def forward(self, shared: Tensor, embedded: Tensor, lengths: Tensor) -> Tensor:
        packed = pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False)
        _, (last, _) = self.lstm(packed)
        private = self.widen(torch.cat(list(last), dim=-1))
        gate = torch.sigmoid(self.gate(torch.cat([private, shared], dim=-1)))
        return gate * private + (1 - gate) * shared


class HeadLayers(nn.Module):
    def __init__(
        self, labels: int, width: int, embedding_width: int, pooling: str, private_width: int
    ) -> None:
        super().__init__()
        self.pooling = pooling
        self.attention = LabelAttention(labels, width) if pooling == "labels" else None
        self.private = (
            PrivateEncoder(embedding_width, private_width, width) if private_width else None
        )
        self.output = nn.Linear(width, labels)

    def forward(
        self, states: Tensor, mask: Tensor, embedded: Tensor | None, dropout: float
    ) -> Tensor:
        """`mask` marks the pieces of the text. The context reaches them through the encoder."""
        if self.attention is not None:
            pooled = self.attention(states, mask)
        else:
            pooled = states[:, 0] if self.pooling == "first" else mean_pool(states, mask)
        if self.private is not None:
            pooled = self.private(pooled, embedded, mask.sum(dim=1).cpu())
        logits: Tensor = self.output(functional.dropout(pooled, dropout, self.training))
        return logits
