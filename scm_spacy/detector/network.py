"""The torch module: a shared encoder and its heads, from wordpieces to logits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scm_spacy.detector.layers import HeadLayers, mean_pool
from scm_spacy.detector.onednn import quick_linear_layers
from scm_spacy.detector.pairs import Pieces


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
        texts: Sequence[Pieces],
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
    def start_label(self, head: int, label: int, keywords: Sequence[Pieces]) -> None:
        """Point a label's vector at the mean of its keywords, as Chiril et al. (2021) do."""
        self.eval()
        means = [mean_pool(*self._encode([keyword])[1:]) for keyword in keywords]
        layers: Any = self.heads[head]
        layers.attention.vectors[label] = functional.normalize(torch.cat(means).mean(dim=0), dim=0)

    def _encode(self, texts: Sequence[Pieces]) -> tuple[Tensor, Tensor, Tensor]:
        """The ids, the encoder's states, and a mask of the pieces that precede the context."""
        config, places = self.encoder.config, np.arange(max(len(text.ids) for text in texts))
        real = places < np.array([[len(text.ids)] for text in texts])
        ids = np.full(real.shape, config.pad_token_id or 0, np.int64)
        ids[real] = [piece for text in texts for piece in text.ids]
        arrays = {"input_ids": ids, "attention_mask": real.astype(np.int64)}
        if getattr(config, "type_vocab_size", 0) > 1:
            arrays["token_type_ids"] = segments = np.zeros_like(ids)
            segments[real] = [segment for text in texts for segment in text.segments]
        device = self.encoder.device
        inputs = {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}
        mask = places < np.array([[text.text_end] for text in texts])
        with quick_linear_layers(device):
            states = self.encoder(**inputs).last_hidden_state
        return inputs["input_ids"], states, torch.as_tensor(mask, device=device)

    def _keep_embedding_gradient_sparse(self) -> None:
        """Otherwise each group would fill a gradient as large as the whole table of embeddings."""
        table = self.encoder.get_input_embeddings()
        if isinstance(table, nn.Embedding) and table.weight.requires_grad:
            table.sparse = True
            if table.weight.grad is None:
                # The sparse parts are added to this, which is dense, as the optimizer needs.
                table.weight.grad = torch.zeros_like(table.weight)
