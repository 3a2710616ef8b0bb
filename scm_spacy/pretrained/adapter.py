"""What we train on top of an encoder, and the file that stores it.

Low-rank adaptation (Hu et al. 2021) leaves a dense layer's weight W as it is, and learns two thin
matrices beside it. The layer then uses

    W + up @ down

A linear head turns the encoder's output into scores.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, too_new
from scm_spacy.pretrained.encoders import Encoder, EncoderFiles

FORMAT = 1
#: The dense layers and the layer norms of a transformer layer, with their names in BERT.
DENSE = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
}
NORMS = {"first_norm": "attention.output.LayerNorm", "second_norm": "output.LayerNorm"}


@dataclass(frozen=True, eq=False)
class Adapter:
    """The trained weights of one model, and the encoder that they belong to."""

    encoder: Encoder
    #: The name of each row of the head.
    outputs: tuple[str, ...]
    #: `head.weight` and `head.bias`, and for an adapted layer such names as `layers.11.key.up`
    #: and `layers.11.key.down`. They are 16-bit floats, so saving a model changes no score.
    weights: dict[str, Array]

    def to_bytes(self) -> bytes:
        """The adapter as a safetensors file. The tensor `about` holds the rest as JSON."""
        about = {"format": FORMAT, "encoder": asdict(self.encoder), "outputs": self.outputs}
        text = np.frombuffer(json.dumps(about).encode(), np.uint8)
        return safetensors.numpy.save({**self.weights, "about": text})

    @classmethod
    def from_bytes(cls, data: bytes, source: object = "The model") -> "Adapter":
        """Read what `to_bytes` wrote. Messages call it `source`."""
        try:
            weights = safetensors.numpy.load(data)
            about = json.loads(weights.pop("about").tobytes())
        except (SafetensorError, KeyError) as error:
            raise ScmError(f"{source} is damaged, or is no model of scm_spacy's.") from error
        if about["format"] > FORMAT:
            raise too_new(source)
        return cls(Encoder(**about["encoder"]), tuple(about["outputs"]), weights)

    @property
    def depth(self) -> int:
        """How many of the encoder's layers are run. The head reads the last that is adapted."""
        return 1 + max(int(name.split(".")[1]) for name in self.weights if name.endswith(".up"))

    @cached_property
    def sha256(self) -> str:
        """The hash of the stored file, by which a run's record names the model."""
        return hashlib.sha256(self.to_bytes()).hexdigest()


def new_adapter(
    encoder: Encoder, files: EncoderFiles, outputs: Sequence[str], layers: int, rank: int, seed: int
) -> Adapter:
    """An untrained adapter for the top `layers` layers. It leaves the encoder as it is."""
    random = np.random.default_rng(seed)
    width = len(files.weight("embeddings.LayerNorm.bias"))
    weights = {
        "head.weight": random.normal(0, 0.1 * width**-0.5, (len(outputs), width)),
        "head.bias": np.zeros(len(outputs)),
    }
    for number in range(files.layers - layers, files.layers):
        for part, name in DENSE.items():
            rows, columns = files.weight(f"encoder.layer.{number}.{name}.weight").shape
            weights[f"layers.{number}.{part}.up"] = np.zeros((rows, rank))
            weights[f"layers.{number}.{part}.down"] = random.normal(
                0, 2 * columns**-0.5, (rank, columns)
            )
    halves = {name: weight.astype(np.float16) for name, weight in weights.items()}
    return Adapter(encoder, tuple(outputs), halves)
