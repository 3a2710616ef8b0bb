"""A detector that is quick to run: the small portrayal model's encoder, with a random head."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from small_portrayal import small_adapter

from scm_spacy.pretrained.stereotype import LABEL, StereotypeModel

_TEXTS = ["The nurse was kind.", "A clerk came late, and left.", "It rained.", "good bad able"]


@cache
def small_detector(seed=0, texts=tuple(_TEXTS)):
    """It flags about half of the `texts`, and of others like them."""
    start = small_adapter(seed)
    head = {"head.weight": start.weights["head.weight"][:1] * 30, "head.bias": np.zeros(1, "f2")}
    adapter = replace(start, outputs=(LABEL,), weights=start.weights | head)
    probabilities = StereotypeModel(adapter)(texts)
    middle = np.mean(np.log(probabilities / (1 - probabilities)))
    return replace(adapter, weights=adapter.weights | {"head.bias": np.array([-middle], "f2")})


def save_small_detector(folder, *settings):
    path = Path(folder) / StereotypeModel.file
    path.write_bytes(small_detector(*settings).to_bytes())
    return path
