"""The torch network: a pretrained encoder that all heads share, and the layers of each head.

    wordpieces → encoder → pooling → (gate with a private encoder) → logits

Pooling by label embeddings is from Chiril et al., section 4.1, and the private encoders from their
multi-task model in section 5.1.
"""

import platform
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence
from torch.overrides import TorchFunctionMode

from scm_spacy.detector.model.inputs import Wordpieces


class Network(nn.Module):
    def __init__(
        self, encoder: Any, head_sizes: Sequence[int], pooling: str, private_width: int
    ) -> None:
        super().__init__()
        self.encoder = encoder
        #: The other arguments, with which a saved network is made again.
        self.shape = {
            "head_sizes": list(head_sizes),
            "pooling": pooling,
            "private_width": private_width,
        }
        widths = encoder.config.hidden_size, encoder.get_input_embeddings().weight.shape[1]
        self.heads = nn.ModuleList(
            HeadLayers(size, *widths, pooling, private_width) for size in head_sizes
        )

    @property
    def longest_input(self) -> int | None:
        """How many wordpieces the encoder has positions for."""
        table = getattr(getattr(self.encoder, "embeddings", None), "position_embeddings", None)
        if isinstance(table, nn.Embedding) and table.padding_idx is not None:
            # RoBERTa and its kin number positions from after the padding index.
            return table.num_embeddings - table.padding_idx - 1
        return getattr(self.encoder.config, "max_position_embeddings", None)

    def forward(
        self,
        texts: Sequence[Wordpieces],
        groups: list[list[int]],
        dropout: float,
        *,
        bfloat16: bool = False,
    ) -> Tensor:
        """Logits of the shape (texts, labels). Each group of texts is encoded on its own."""
        if self.training:
            self._keep_embedding_gradient_sparse()
        # One block for all groups, so that the weights are cast once.
        with torch.autocast(self.encoder.device.type, torch.bfloat16, enabled=bfloat16):
            encoded = [self._encode([texts[index] for index in group]) for group in groups]
        parts = []
        for ids, states, mask in encoded:
            embedded = None
            if self.shape["private_width"]:
                # Detached, or what is private to one task would move the shared embeddings.
                embedded = self.encoder.get_input_embeddings()(ids).detach()
            logits = [
                head(states.float() if bfloat16 else states, mask, embedded, dropout)
                for head in self.heads
            ]
            parts.append(torch.cat(logits, dim=1))
        return torch.cat(parts)[np.argsort(np.concatenate(groups)).tolist()]

    @torch.no_grad()
    def initialize_label(self, head: int, label: int, keywords: Sequence[Wordpieces]) -> None:
        """Point a label's vector at the mean of its keywords, as Chiril et al. (2021) do."""
        self.eval()
        means = [mean_pool(*self._encode([keyword])[1:]) for keyword in keywords]
        layers: Any = self.heads[head]
        layers.attention.vectors[label] = functional.normalize(torch.cat(means).mean(dim=0), dim=0)

    def _encode(self, texts: Sequence[Wordpieces]) -> tuple[Tensor, Tensor, Tensor]:
        """The ids, the encoder's states, and a mask of the pieces that precede the context."""
        config, positions = self.encoder.config, np.arange(max(len(text.ids) for text in texts))
        real = positions < np.array([[len(text.ids)] for text in texts])
        ids = np.full(real.shape, config.pad_token_id or 0, np.int64)
        ids[real] = [piece for text in texts for piece in text.ids]
        arrays = {"input_ids": ids, "attention_mask": real.astype(np.int64)}
        if getattr(config, "type_vocab_size", 0) > 1:
            arrays["token_type_ids"] = segments = np.zeros_like(ids)
            segments[real] = [segment for text in texts for segment in text.segments]
        device = self.encoder.device
        inputs = {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}
        mask = positions < np.array([[text.text_end] for text in texts])
        with onednn_linear_layers(device):
            states = self.encoder(**inputs).last_hidden_state
        return inputs["input_ids"], states, torch.as_tensor(mask, device=device)

    def _keep_embedding_gradient_sparse(self) -> None:
        """A dense gradient would be as large as the whole table of embeddings, for each group."""
        table = self.encoder.get_input_embeddings()
        if isinstance(table, nn.Embedding) and table.weight.requires_grad:
            table.sparse = True
            if table.weight.grad is None:
                # The sparse parts are added to this, which is dense, as the optimizer needs.
                table.weight.grad = torch.zeros_like(table.weight)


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


class LabelAttention(nn.Module):
    """Pools the pieces by their similarity to the labels, after Wang et al. (2018).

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
        similarity = (functional.normalize(states, dim=-1) @ vectors.T).amax(dim=-1)
        weights = (self.sharpness * similarity).masked_fill(~mask, -torch.inf).softmax(dim=1)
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


def mean_pool(states: Tensor, mask: Tensor) -> Tensor:
    """The mean over the pieces where `mask` is true: (texts, pieces, width) to (texts, width)."""
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def has_quick_bfloat16(device: torch.device) -> bool:
    """A CPU needs both the instructions and oneDNN, or bfloat16 is much slower than float32."""
    if device.type != "cpu":
        return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return (
        any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
        and _uses_onednn()
        # This respects ONEDNN_MAX_CPU_ISA, but is also true where bfloat16 is only emulated.
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def onednn_linear_layers(device: torch.device) -> AbstractContextManager[Any]:
    """While predicting in this thread, use oneDNN in place of MKL, which is slow on AMD's CPUs."""
    on_x86 = device.type == "cpu" and platform.machine() in ("x86_64", "AMD64")
    usable = on_x86 and _uses_onednn() and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    return _OneDnnLinear() if usable and not torch.is_grad_enabled() else nullcontext()


def _uses_onednn() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if (
            func is functional.linear
            and [getattr(given, "dtype", None) for given in args] == [torch.float32] * 3
            and args[0].dim() > 1
        ):
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))
