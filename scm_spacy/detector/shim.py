"""Holds the network, its tokenizer and its rewriter for Thinc, and loads and saves them."""

from collections.abc import Sequence
from typing import Any, Self

import safetensors.torch
import srsly
import torch
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.hf_shim import HFShim
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import ArgsKwargs, Optimizer, PyTorchShim

from scm_spacy.detector.adam import FusedAdam, is_plain_adam
from scm_spacy.detector.network import Network
from scm_spacy.detector.pairs import PairEncoder
from scm_spacy.detector.rewriting import Rewriter
from scm_spacy.embeddings.quiet import quietly
from scm_spacy.errors import ScmError, too_new
from scm_spacy.io.record import without_folders

#: Of all that a detector saves, the component's `cfg` included.
FORMAT_VERSION = 1


class NetworkShim(PyTorchShim):
    """Empty until it is given a pretrained encoder, or a saved network."""

    network: Network
    pairs: PairEncoder

    def __init__(self, max_length: int, lowercase: bool) -> None:
        super().__init__(None)
        self._max_length, self._lowercase = max_length, lowercase
        self.rewriter = Rewriter()

    def load_pretrained(
        self, name: str, head_sizes: Sequence[int], pooling: str, private_width: int
    ) -> None:
        try:
            with quietly(name):
                pretrained = huggingface_from_pretrained(name, {}, {})
        except (OSError, ValueError) as error:
            raise ScmError(
                f"The encoder {name!r} did not load. Give the name of a model on the Hugging Face "
                f"Hub, or a folder written by save_pretrained. The cause: {error}"
            ) from error
        # Some checkpoints are stored in half precision, in which Adam's steps are lost.
        pretrained.transformer.float().config.dtype = torch.float32
        # It is saved with the weights, which users share.
        pretrained.transformer.config.name_or_path = without_folders(name)
        self._adopt(pretrained, Network(pretrained.transformer, head_sizes, pooling, private_width))

    def _adopt(self, pretrained: HFObjects, network: Network) -> None:
        if (longest := network.longest_input) and self._max_length > longest:
            raise ScmError(
                f"max_length is {self._max_length}, but the encoder reads at most {longest} "
                "wordpieces. Lower it."
            )
        self._pretrained = pretrained
        self._adam: FusedAdam | None = None
        self._model = self.network = network.to(network.encoder.device)
        self.pairs = PairEncoder(pretrained.tokenizer, self._max_length, lowercase=self._lowercase)

    def predict(self, inputs: ArgsKwargs) -> Any:
        # Thinc's own turns dropout on again afterwards, under any other thread that is predicting.
        self.network.eval()
        with torch.inference_mode():
            return self.network(*inputs.args, **inputs.kwargs)

    def finish_update(self, optimizer: Optimizer) -> None:
        if not is_plain_adam(optimizer):
            super().finish_update(optimizer)
            return
        if self._adam is None or self._adam.optimizer is not optimizer:
            self._adam = FusedAdam(optimizer, self.network.parameters())
        self._adam.step()

    def to_bytes(self) -> bytes:
        saved: dict[str, Any] = {"version": FORMAT_VERSION}
        if self._model is not None:
            saved["encoder"] = HFShim(self._pretrained).to_bytes()
            saved["shape"] = self.network.shape
            saved["rewriter"] = self.rewriter.to_bytes()
            heads = self.network.heads.state_dict()
            # Copies, since on a GPU the weights of an LSTM share one buffer.
            saved["heads"] = safetensors.torch.save({k: v.cpu().clone() for k, v in heads.items()})
        return bytes(srsly.msgpack_dumps(saved))

    def from_bytes(self, bytes_data: bytes) -> Self:
        saved = srsly.msgpack_loads(bytes_data)
        if saved["version"] > FORMAT_VERSION:
            raise too_new("This detector")
        if "encoder" in saved:
            pretrained = HFShim(HFObjects(None, None, None)).from_bytes(saved["encoder"])._hfmodel
            network = Network(pretrained.transformer, **saved["shape"])
            network.heads.load_state_dict(safetensors.torch.load(saved["heads"]))
            self._adopt(pretrained, network)
            self.rewriter = Rewriter.from_bytes(saved["rewriter"])
        return self
