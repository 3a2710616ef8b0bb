"""A portrayal model that is quick to run: a real small encoder, with random weights on top."""

from functools import cache
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download

from scm_spacy.pretrained.adapter import Adapter, new_adapter
from scm_spacy.pretrained.encoders import FILES, Encoder
from scm_spacy.pretrained.portrayal import RATED, WEIGHTS

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@cache
def encoder_folder():
    return Path(snapshot_download(ENCODER, allow_patterns=list(FILES)))


@cache
def small_adapter(seed=0):
    folder = encoder_folder()
    encoder = Encoder.of_folder(folder, ENCODER, folder.name)
    weights = new_adapter(encoder, encoder.files(folder), RATED, 2, 2, seed).weights
    random = np.random.default_rng(seed)
    for name, weight in weights.items():
        if name.endswith((".up", "head.weight")):
            weights[name] = random.normal(0, 0.02, weight.shape).astype(np.float16)
    return Adapter(encoder, RATED, weights)


def save_small_model(folder, seed=0):
    path = Path(folder) / WEIGHTS
    path.write_bytes(small_adapter(seed).to_bytes())
    return path
