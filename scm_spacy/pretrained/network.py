"""Run an adapted encoder with ONNX Runtime, and so without torch.

Only sequences of the same length share a batch. Nothing is padded, so a sequence meets the same
arithmetic whatever is beside it, and its result does not depend on its batch.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.machine import cores
from scm_spacy.pretrained.adapter import DENSE, NORMS, Adapter
from scm_spacy.pretrained.encoders import EncoderFiles

#: Small batches take little memory, and leave no core idle for long at the end.
_BATCH_TOKENS = 512

#: One layer of BERT (Devlin et al. 2019). It gives an output for each of the `wanted` rows of x.
_LAYER = """
<ir_version: 9, opset_import: ["" : 20]>
layer (float[batch, length, width] x, float[batch, rows, width] wanted)
=> (float[batch, rows, width] y) {{
    query_product = MatMul(wanted, query_weight)
    query = Add(query_product, query_bias)
    key_product = MatMul(x, key_weight)
    key = Add(key_product, key_bias)
    value_product = MatMul(x, value_weight)
    value = Add(value_product, value_bias)

    apart = Constant<value_ints = [0, 0, {heads}, -1]>()
    query_heads = Reshape(query, apart)
    key_heads = Reshape(key, apart)
    value_heads = Reshape(value, apart)
    queries = Transpose<perm = [0, 2, 1, 3]>(query_heads)
    keys = Transpose<perm = [0, 2, 3, 1]>(key_heads)
    values = Transpose<perm = [0, 2, 1, 3]>(value_heads)
    products = MatMul(queries, keys)
    scale = Constant<value_float = {scale:e}>()
    logits = Mul(products, scale)
    attention = Softmax<axis = -1>(logits)
    attended = MatMul(attention, values)
    attended_heads = Transpose<perm = [0, 2, 1, 3]>(attended)
    together = Constant<value_ints = [0, 0, -1]>()
    joined = Reshape(attended_heads, together)

    mix_product = MatMul(joined, mix_weight)
    mixed = Add(mix_product, mix_bias)
    first_sum = Add(mixed, wanted)
    half = LayerNormalization<epsilon = {epsilon:e}>(first_sum, first_norm_weight, first_norm_bias)

    widen_product = MatMul(half, widen_weight)
    wide = Add(widen_product, widen_bias)
    active = Gelu(wide)
    narrow_product = MatMul(active, narrow_weight)
    narrow = Add(narrow_product, narrow_bias)
    second_sum = Add(narrow, half)
    y = LayerNormalization<epsilon = {epsilon:e}>(second_sum, second_norm_weight, second_norm_bias)
}}
"""


class Tokens(NamedTuple):
    """One input of the encoder."""

    ids: tuple[int, ...]
    #: The head reads the mean of the encoder's output at these places.
    pooled: tuple[int, ...]


class Network:
    """An encoder with an adapter's weights merged into it. Threads may share it."""

    def __init__(self, files: EncoderFiles, adapter: Adapter) -> None:
        self._layers = [_layer(files, adapter, number) for number in range(adapter.depth)]
        self._embeddings = Embeddings(files)
        self._weight = adapter.weights["head.weight"].astype(np.float64)
        self._bias = adapter.weights["head.bias"].astype(np.float64)

    def __call__(self, inputs: Sequence[Tokens]) -> Array:
        """The head's outputs, with a row for each input. It uses every core."""
        by_length = defaultdict(list)
        for tokens in dict.fromkeys(inputs):
            by_length[len(tokens.ids)].append(tokens)
        batches = []
        for length, same in sorted(by_length.items(), reverse=True):
            size = max(_BATCH_TOKENS // length, 1)
            batches += [same[start : start + size] for start in range(0, len(same), size)]
        found: dict[Tokens, Array] = {}
        for batch, rows in zip(batches, _pool(os.getpid()).map(self._run, batches), strict=True):
            found.update(zip(batch, rows, strict=True))
        return np.array([found[tokens] for tokens in inputs]).reshape(-1, len(self._bias))

    def _run(self, batch: Sequence[Tokens]) -> list[Array]:
        states = self._embeddings(np.array([tokens.ids for tokens in batch]))
        only_first = all(tokens.pooled == (0,) for tokens in batch)
        for layer in self._layers:
            wanted = states[:, :1] if layer is self._layers[-1] and only_first else states
            (states,) = layer.run(None, {"x": states, "wanted": wanted})
        return [
            (self._weight * rows[list(tokens.pooled)].mean(axis=0)).sum(axis=1) + self._bias
            for tokens, rows in zip(batch, states, strict=True)
        ]


class Embeddings:
    """The encoder's first step, from the ids of tokens to vectors."""

    def __init__(self, files: EncoderFiles) -> None:
        self._words = files.weight("embeddings.word_embeddings.weight")
        positions = files.weight("embeddings.position_embeddings.weight")[files.first_position :]
        self._positions = positions + files.weight("embeddings.token_type_embeddings.weight")[0]
        self._weight = files.weight("embeddings.LayerNorm.weight")
        self._bias = files.weight("embeddings.LayerNorm.bias")
        self._epsilon = files.epsilon

    def __call__(self, ids: Array) -> Array:
        vectors = self._words[ids] + self._positions[: ids.shape[-1]]
        vectors -= vectors.mean(axis=-1, keepdims=True)
        vectors /= np.sqrt(vectors.var(axis=-1, keepdims=True) + self._epsilon)
        result: Array = vectors * self._weight + self._bias
        return result


def _layer(files: EncoderFiles, adapter: Adapter, number: int) -> Any:
    """A session holds one layer, since loading briefly takes several times the weights' memory."""
    # Otherwise ONNX Runtime stores an id for the machine, and reports each use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnx
        import onnxruntime
    except ImportError as error:
        raise ScmError(
            f"The ready-trained models need ONNX Runtime, which could not be loaded ({error}). "
            "Run: pip install onnx onnxruntime. If pip finds none, use an earlier Python."
        ) from error

    weights = {
        f"{part}_{kind}": files.weight(f"encoder.layer.{number}.{name}.{kind}")
        for part, name in (DENSE | NORMS).items()
        for kind in ("weight", "bias")
    }
    for part in DENSE:
        weight, name = weights[f"{part}_weight"], f"layers.{number}.{part}"
        if f"{name}.up" in adapter.weights:
            up, down = (adapter.weights[f"{name}.{half}"] for half in ("up", "down"))
            weight = weight + up.astype(np.float32) @ down.astype(np.float32)
        weights[f"{part}_weight"] = weight.T
    scale = (len(weights["query_bias"]) / files.heads) ** -0.5
    text = _LAYER.format(heads=files.heads, scale=scale, epsilon=files.epsilon)
    model = onnx.parser.parse_model(text)
    # The graph only names its weights, which spares copying them three times through Protobuf.
    for name, weight in weights.items():
        named = model.graph.initializer.add(name=name, dims=weight.shape)
        named.data_type, named.data_location = named.FLOAT, named.EXTERNAL
        named.external_data.add(key="location", value=name)
    arrays = [np.ascontiguousarray(weight, np.float32) for weight in weights.values()]
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays))
    options = onnxruntime.SessionOptions()
    options.add_external_initializers(list(weights), values)
    options.intra_op_num_threads = 1
    # Each layer would keep an arena of its own.
    options.enable_cpu_mem_arena = False
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    # To fall back on another provider, it would read the arrays again, after they are freed.
    session.disable_fallback()
    return session


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """The threads that run every batch of a process, since each new thread would keep its memory.

    They are ours and not ONNX Runtime's, so that they start again after `nlp.pipe` forks.
    """
    return ThreadPoolExecutor(cores())
