"""The Thinc model of the detector: wordpieces of pairs in, a logit for each label out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import ArgsKwargs, Model

from scm_spacy.arrays import Array
from scm_spacy.detector.batching import sub_batches
from scm_spacy.detector.heads import Cats, Head, by_head
from scm_spacy.detector.onednn import has_quick_bfloat16
from scm_spacy.detector.pairs import Pair, Pieces
from scm_spacy.detector.shim import NetworkShim
from scm_spacy.detector.truncation import Cut
from scm_spacy.detector.views import Views, make_views
from scm_spacy.errors import ScmError, listing

POOLINGS = ("mean", "first", "labels")
_SPLIT_AT_ONCE = 1024


class DetectorModel(Model[Sequence[Pieces | Doc], Array]):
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
        if pooling not in POOLINGS:
            raise ScmError(f"pooling must be one of {listing(POOLINGS)}, not {pooling!r}.")
        if private_width < 0:
            raise ScmError("private_width must be 0, for no private encoders, or more.")
        self.shim = NetworkShim(max_length, lowercase)
        super().__init__("scm_detector", _forward, shims=[self.shim], attrs={"dropout_rate": 0.0})
        # Not in `attrs`, where saved values would silently win over the config.
        self.encoder_name, self.pooling, self.private_width = name, pooling, private_width
        self.batch_limits = max_batch_pieces, max_batch_padding
        self.mixed_precision = mixed_precision

    def start(self, heads: Sequence[Head], keywords: Mapping[str, Sequence[str]]) -> None:
        """Load the pretrained encoder, and put new heads on it."""
        if keywords and self.pooling != "labels":
            raise ScmError('Keywords have no effect unless the model has pooling = "labels".')
        sizes = [len(head.labels) for head in heads]
        self.shim.load_pretrained(self.encoder_name, sizes, self.pooling, self.private_width)
        for h, head in enumerate(heads):
            for i, label in enumerate(head.labels):
                if label in keywords:
                    words = self.split([Pair(word) for word in keywords[label]])
                    self.shim.network.start_label(h, i, words)

    def split(self, pairs: Sequence[Pair]) -> list[Pieces]:
        return self.shim.pairs(pairs)

    def views(
        self, heads: Sequence[Head], pairs: Sequence[Pair], golds: Sequence[Cats] | None = None
    ) -> Views:
        return make_views(self.shim.rewriter, heads, pairs, golds)

    def classify(self, heads: Sequence[Head], pairs: Sequence[Pair]) -> tuple[Array, list[Cut]]:
        """The probabilities, of the shape (texts, labels), and the cut of each text."""
        views = self.views(heads, pairs)
        pieces = self.split(views.pairs)
        logits = views.gather(self.predict(pieces))
        if not np.isfinite(logits).all():
            raise ScmError("The detector has diverged. Train it with a lower learning rate.")
        columns = list(map(Head.probabilities, heads, by_head(heads, logits)))
        return np.hstack(columns), _cuts(pieces[: len(pairs)])

    def cuts(self, heads: Sequence[Head], pairs: Sequence[Pair]) -> list[Cut]:
        """Those that `classify` would give: of each text's first view."""
        cuts = []
        for start in range(0, len(pairs), _SPLIT_AT_ONCE):
            part = pairs[start : start + _SPLIT_AT_ONCE]
            cuts += _cuts(self.split(self.views(heads, part).pairs[: len(part)]))
        return cuts


def _cuts(texts: Sequence[Pieces]) -> list[Cut]:
    return [(text.text_cut, text.context_cut) for text in texts]


def _forward(
    model: DetectorModel, given: Sequence[Pieces | Doc], is_train: bool
) -> tuple[Array, Callable[[Array], Any]]:
    # `spacy debug model` gives Docs. Their text is read as it stands, with no context.
    texts = [model.split([Pair(x.text)])[0] if isinstance(x, Doc) else x for x in given]
    groups = sub_batches([len(text.ids) for text in texts], *model.batch_limits)
    device = model.shim.network.encoder.device
    halved = is_train and model.mixed_precision and has_quick_bfloat16(device)
    inputs = ArgsKwargs((texts, groups, model.attrs["dropout_rate"]), {"bfloat16": halved})
    logits = model.shim.begin_update(inputs)[0] if is_train else model.shim.predict(inputs)

    def backprop(d_logits: Array) -> list[Any]:
        logits.backward(torch.as_tensor(d_logits, dtype=logits.dtype, device=logits.device))
        return []

    return logits.detach().cpu().numpy().astype(np.float64), backprop
