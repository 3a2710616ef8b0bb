"""The model that reads how a text's writer casts one target.

It gives trust, sociability and competence from −1 to 1. Warmth is the one of trust and sociability
that is larger in magnitude, as in Words of Warmth (Mohammad 2025).
"""

import os
import threading
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.network import Network
from scm_spacy.pretrained.passages import Passage, PassageTokenizer

#: The scales that are rated and trained, and those that are reported.
RATED = ("trust", "sociability", "competence")
SCALES = ("warmth", "competence", "trust", "sociability")
#: The name of the weights, in this package and in a saved component's folder.
WEIGHTS = "portrayal.safetensors"

_loaded: dict[str, tuple[PassageTokenizer, Network]] = {}
_loading = threading.Lock()


class PortrayalModel:
    """Scores passages. It is cheap to pickle, and a process loads its encoder only once.

    Args:
        adapter: The trained weights. The default is the ready-trained model.
        encoder: A folder with the encoder's files, in place of the hub.
    """

    def __init__(
        self, adapter: Adapter | None = None, encoder: str | os.PathLike[str] | None = None
    ) -> None:
        self.adapter, self.encoder = adapter or ready_adapter(), encoder
        self._parts: tuple[PassageTokenizer, Network] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_parts": None}

    def __call__(self, passages: Sequence[Passage]) -> Array:
        """A row for each passage, and a column for each of `SCALES`.

        The score of a long text is the mean over its windows.
        """
        if not passages:
            return np.empty((0, len(SCALES)))
        tokenizer, network = self.load()
        windows = [tokenizer(passage) for passage in passages]
        outputs = network([tokens for inputs in windows for tokens in inputs])
        return scales(outputs, [len(inputs) for inputs in windows])

    def load(self) -> tuple[PassageTokenizer, Network]:
        """Fetch and load the encoder, unless this model has it or was the last to be loaded."""
        with _loading:
            if self._parts is None:
                encoder = self.adapter.encoder.files(self.encoder)
                if self.adapter.sha256 not in _loaded:
                    _loaded.clear()
                    network = Network(encoder, self.adapter)
                    _loaded[self.adapter.sha256] = PassageTokenizer(encoder.tokenizer), network
                self._parts = _loaded[self.adapter.sha256]
            return self._parts


def scales(outputs: Array, windows: Sequence[int]) -> Array:
    """The `SCALES` of each passage, from the head's outputs and each one's number of windows."""
    counts = np.array(windows)
    means = np.add.reduceat(outputs.clip(-1, 1), np.cumsum(counts) - counts) / counts[:, None]
    trust, sociability, competence = means.T
    warmth = np.where(abs(trust) >= abs(sociability), trust, sociability)
    return np.column_stack([warmth, competence, trust, sociability])


@cache
def ready_adapter() -> Adapter:
    """The weights that come with the package."""
    return Adapter.from_bytes(files(__package__).joinpath(WEIGHTS).read_bytes())


def read_adapter(path: str | os.PathLike[str]) -> Adapter:
    """Read the weights from their file, or from a saved pipeline that has `scm_portrayal`."""
    path = Path(path).expanduser()
    found = [path] if path.is_file() else [*path.glob(WEIGHTS), *path.glob(f"*/{WEIGHTS}")]
    if len(found) != 1:
        raise ScmError(
            f"{path} holds {len(found) or 'no'} portrayal models. Name a pipeline that has one "
            f"scm_portrayal component, such as the model-best of spacy train, or its {WEIGHTS}."
        )
    adapter = Adapter.from_bytes(found[0].read_bytes(), found[0])
    if adapter.outputs != RATED:
        raise ScmError(f"{found[0]} is a model of {', '.join(adapter.outputs)}, not of portrayal.")
    return adapter
