"""Keep embeddings on disk, so that only new words cost time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xxhash

import scm_spacy


class Cached:
    """Embeddings by name. Each batch of new words becomes a file, so a stopped run resumes."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder = name, folder / name.replace("/", "--")
        self._folder.mkdir(parents=True, exist_ok=True)
        self._vectors: dict[str, np.ndarray] = {}
        self._model = None
        for path in sorted(self._folder.glob("*.npz")):
            with np.load(path) as saved:
                self._vectors.update(zip(saved["words"].tolist(), saved["vectors"], strict=True))

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        if new := [word for word in words if word not in self._vectors]:
            self._model = self._model or scm_spacy.load_embeddings(self.name)
            vectors = self._model(new)
            draft = self._folder / f"{xxhash.xxh3_64_hexdigest(' '.join(new).encode())}.draft"
            with draft.open("wb") as file:
                np.savez(file, words=new, vectors=vectors)
            draft.replace(draft.with_suffix(".npz"))
            self._vectors.update(zip(new, vectors, strict=True))
        return np.array([self._vectors[word] for word in words])
