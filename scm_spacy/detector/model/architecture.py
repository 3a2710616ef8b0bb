"""The architecture `scm_spacy.Detector.v1`: the torch network as a Thinc model, for spaCy.

The model holds its own encoder, where stock spaCy has a `transformer` component and listeners. So
it can encode true sentence pairs, sort them by length, and leave no tensors on a Doc.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import safetensors.torch
import srsly
import torch
from spacy.tokens import Doc
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.hf_shim import HFShim
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import ArgsKwargs, Model, Optimizer, PyTorchShim

from scm_spacy.arrays import Array
from scm_spacy.detector.model.heads import Head, by_head
from scm_spacy.detector.model.inputs import Cut, Pair, PairEncoder, Wordpieces, sub_batches
from scm_spacy.detector.model.network import Network, has_quick_bfloat16
from scm_spacy.detector.model.rewriting import Rewriter
from scm_spacy.embeddings.encoder import quietly
from scm_spacy.errors import ScmError, listing, too_new
from scm_spacy.io.files import user_path, without_folders

#: The version of all that a detector saves, the component's `cfg` included.
FORMAT_VERSION = 1
_POOLINGS = ("mean", "first", "labels")
_SPLIT_AT_ONCE = 1024
#: A list of keywords, or the path of a file with one on each line.
Keywords = str | Sequence[str]


class DetectorModel(Model[Sequence[Wordpieces | Doc], Array]):
    """Wordpieces in, and a logit for each label of each head out."""

    def __init__(
        self,
        name: str,
        *,
        max_length: int,
        lowercase: bool,
        pooling: str,
        private_width: int,
        max_batch_pieces: int,
        max_batch_padding: int,
        mixed_precision: bool,
    ) -> None:
        if pooling not in _POOLINGS:
            raise ScmError(f"pooling must be one of {listing(_POOLINGS)}, not {pooling!r}.")
        if private_width < 0:
            raise ScmError("private_width must be 0, for no private encoders, or more.")
        self.shim = NetworkShim(max_length, lowercase)
        super().__init__("scm_detector", _forward, shims=[self.shim], attrs={"dropout_rate": 0.0})
        # Not in `attrs`, where saved values would silently win over the config.
        self.encoder_name, self.pooling, self.private_width = name, pooling, private_width
        self.batch_limits = max_batch_pieces, max_batch_padding
        self.mixed_precision = mixed_precision

    def load_encoder(self, heads: Sequence[Head], keywords: Mapping[str, Keywords]) -> None:
        """Load the pretrained encoder, and put new heads on it."""
        listed = {label: _read_keywords(label, words) for label, words in keywords.items()}
        if listed and self.pooling != "labels":
            raise ScmError('Keywords have no effect unless the model has pooling = "labels".')
        sizes = [len(head.labels) for head in heads]
        self.shim.load_pretrained(self.encoder_name, sizes, self.pooling, self.private_width)
        for head_index, head in enumerate(heads):
            for label_index, label in enumerate(head.labels):
                if label in listed:
                    pieces = self.split([Pair(word) for word in listed[label]])
                    self.shim.network.initialize_label(head_index, label_index, pieces)

    def split(self, pairs: Sequence[Pair]) -> list[Wordpieces]:
        return self.shim.pairs(pairs)

    @property
    def rewriter(self) -> Rewriter:
        return self.shim.rewriter

    def classify(self, heads: Sequence[Head], pairs: Sequence[Pair]) -> tuple[Array, list[Cut]]:
        """The probabilities, of the shape (texts, labels), and the cut of each text."""
        views = self.rewriter.views(heads, pairs)
        pieces = self.split(views.pairs)
        logits = views.gather(self.predict(pieces))
        if not np.isfinite(logits).all():
            raise ScmError("The detector has diverged. Train it with a lower learning rate.")
        columns = list(map(Head.probabilities, heads, by_head(heads, logits)))
        return np.hstack(columns), [text.cut for text in pieces[: len(pairs)]]

    def cuts(self, heads: Sequence[Head], pairs: Sequence[Pair]) -> list[Cut]:
        """What `classify` would cut of each text, without running the encoder."""
        cuts = []
        for start in range(0, len(pairs), _SPLIT_AT_ONCE):
            part = pairs[start : start + _SPLIT_AT_ONCE]
            first_views = self.rewriter.views(heads, part).pairs[: len(part)]
            cuts += [text.cut for text in self.split(first_views)]
        return cuts


def _forward(
    model: DetectorModel, given: Sequence[Wordpieces | Doc], is_train: bool
) -> tuple[Array, Callable[[Array], Any]]:
    # `spacy debug model` gives Docs. Their text is read as it stands, with no context.
    texts = [model.split([Pair(x.text)])[0] if isinstance(x, Doc) else x for x in given]
    groups = sub_batches([len(text.ids) for text in texts], *model.batch_limits)
    device = model.shim.network.encoder.device
    bfloat16 = is_train and model.mixed_precision and has_quick_bfloat16(device)
    inputs = ArgsKwargs((texts, groups, model.attrs["dropout_rate"]), {"bfloat16": bfloat16})
    logits = model.shim.begin_update(inputs)[0] if is_train else model.shim.predict(inputs)

    def backprop(d_logits: Array) -> list[Any]:
        logits.backward(torch.as_tensor(d_logits, dtype=logits.dtype, device=logits.device))
        return []

    return logits.detach().cpu().numpy().astype(np.float64), backprop


def _read_keywords(label: str, words: Keywords) -> list[str]:
    if isinstance(words, str):
        try:
            words = user_path(words).read_text("utf-8-sig").splitlines()
        except (OSError, UnicodeError) as error:
            raise ScmError(
                f"The keywords of {label!r} must be a list, or a UTF-8 file: {error}"
            ) from error
    keywords = [word.strip() for word in words if word.strip()]
    if not keywords:
        raise ScmError(f"There are no keywords for {label!r}. Give some, or leave it out.")
    return keywords


class NetworkShim(PyTorchShim):
    """Holds the network, its tokenizer and its rewriter for Thinc, and loads and saves them."""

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
        # The name is saved with the weights, which users share, so it must show no folders.
        pretrained.transformer.config.name_or_path = without_folders(name)
        self._adopt(pretrained, Network(pretrained.transformer, head_sizes, pooling, private_width))

    def _adopt(self, pretrained: HFObjects, network: Network) -> None:
        longest = network.longest_input
        if longest and self._max_length > longest:
            raise ScmError(
                f"max_length is {self._max_length}, but the encoder reads at most {longest} "
                "wordpieces. Lower it."
            )
        self._pretrained = pretrained
        self._adam: FusedAdam | None = None
        self._model = self.network = network.to(network.encoder.device)
        self.pairs = PairEncoder(pretrained.tokenizer, self._max_length, lowercase=self._lowercase)

    def predict(self, inputs: ArgsKwargs) -> Any:
        # Thinc's `predict` turns dropout on again afterwards, while other threads still predict.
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
            # It was loaded by way of a temporary folder, whose path must not be saved again.
            pretrained.transformer.config.name_or_path = ""
            network = Network(pretrained.transformer, **saved["shape"])
            network.heads.load_state_dict(safetensors.torch.load(saved["heads"]))
            self._adopt(pretrained, network)
            self.rewriter = Rewriter.from_bytes(saved["rewriter"])
        return self


class FusedAdam:
    """Takes the steps of a Thinc `optimizer` in torch's fused kernel.

    Thinc makes about ten passes over the weights on one core, which on a CPU takes as long as the
    rest of a small encoder's training step. No averages are kept: Thinc never uses a torch model's.
    """

    def __init__(self, optimizer: Optimizer, parameters: Iterable[torch.nn.Parameter]) -> None:
        self.optimizer, self._parameters = optimizer, list(parameters)
        self._fused = torch.optim.AdamW(self._parameters, fused=True)
        self._steps = 0

    def step(self) -> None:
        thinc = self.optimizer
        self._steps += 1
        self._fused.param_groups[0].update(
            lr=thinc.learn_rate,
            betas=(thinc.b1, thinc.b2),
            # Thinc adds epsilon before it corrects the bias, and torch after.
            eps=thinc.eps / (1 - thinc.b2**self._steps) ** 0.5,
            weight_decay=thinc.L2,
        )
        for parameter in self._parameters:
            # Thinc clips each tensor on its own.
            if thinc.grad_clip and parameter.grad is not None:
                norm = parameter.grad.norm()
                if norm > thinc.grad_clip:
                    parameter.grad *= thinc.grad_clip / norm
        self._fused.step()
        self._fused.zero_grad(set_to_none=False)


def is_plain_adam(optimizer: Optimizer) -> bool:
    """Whether `FusedAdam` can stand in for the optimizer."""
    return (
        type(optimizer) is Optimizer
        and not optimizer.use_radam
        and min(optimizer.b1, optimizer.b2) > 0
        and (optimizer.L2_is_weight_decay or not optimizer.L2)
    )
