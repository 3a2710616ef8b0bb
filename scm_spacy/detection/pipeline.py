"""A trained spaCy pipeline, loaded once in each process that classifies posts."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.detector.gpu import on_gpu
from scm_spacy.detector.pipelines import detectors_of, hash_files, load_pipeline
from scm_spacy.detector.truncation import noting_cuts
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.tally import MAX_TEXT_BYTES

#: What is counted of each post, beside its probabilities.
MARKS = ("with_context", "texts_cut", "contexts_cut")

#: A pipeline is not safe to share among threads, and torch uses every core as it is.
_LOCK = Lock()


class Pipeline:
    def __init__(self, folder: Path, gpu_id: int) -> None:
        self._gpu_id = gpu_id
        with on_gpu(gpu_id):
            self._nlp = nlp = load_pipeline(folder, "--model")
        nlp.max_length = MAX_TEXT_BYTES
        names = [name for name in nlp.pipe_names if "doc.cats" in nlp.get_pipe_meta(name).assigns]
        pipes: list[Any] = [nlp.get_pipe(name) for name in names]
        labels = [label for pipe in pipes for label in pipe.labels]
        if not labels:
            raise ScmError(
                f"{folder} has no trained text categoriser. Train one with `spacy train`."
            )
        if twice := sorted({label for label in labels if labels.count(label) > 1}):
            raise ScmError(f"Several components of {folder} set {listing(twice)}. Keep one.")
        self._detectors = detectors_of(nlp)
        shown = [x for x in labels if not (x.startswith("not_") and x[4:] in labels)]
        self.labels = sorted(shown, key=lambda label: label != "stereotype")
        self.thresholds = {k: v for pipe in self._detectors for k, v in pipe.thresholds.items()}
        readers = [pipe.cfg for pipe in self._detectors if pipe.cfg["context"]]
        self.reads_context = bool(readers)
        #: The `context` and `fill` that its training data was converted with, if they are known.
        self.context_options: dict[str, Any] | None = next(
            filter(None, (cfg["context_options"] for cfg in readers)), None
        )

    def __call__(self, texts: Sequence[str], contexts: Sequence[str]) -> tuple[Array, Array]:
        """A row for each text: the probabilities, NaN if it is blank, and the `MARKS`."""
        scores = np.full((len(texts), len(self.labels)), np.nan)
        marks = np.zeros((len(texts), len(MARKS)), np.uint8)
        places = [i for i, text in enumerate(texts) if text.strip()]
        # Each thread has its own choice of device.
        gpu = on_gpu(self._gpu_id)
        with _LOCK, gpu, self._nlp.memory_zone(), noting_cuts(self._detectors) as noted:
            docs = [self._nlp.make_doc(texts[i]) for i in places]
            for i, doc in zip(places, docs, strict=True):
                doc._.scm_context = contexts[i] or None
                marks[i, 0] = bool(contexts[i].strip())
            for i, doc in zip(places, self._nlp.pipe(docs), strict=True):
                scores[i] = [doc.cats[label] for label in self.labels]
        for cuts in filter(None, noted):
            marks[places, 1:] |= np.array(cuts, np.uint8)
        return scores, marks


def digest_of(folder: Path) -> str:
    """A hash of the pipeline's files. It tells one model from another at the same path."""
    if not (folder / "config.cfg").is_file():
        raise ScmError(
            f"--model: there is no pipeline in {folder}. Give a folder that `spacy train` wrote, "
            "such as model/model-best. Dask workers need it at the same path."
        )
    return hash_files(folder, files_of(folder))


def files_of(folder: Path) -> list[Path]:
    """Other files at the top, such as a user's notes or results, are no part of the model."""
    return [folder / "config.cfg", folder / "tokenizer", *folder.glob("[!.]*/**/*")]


def shared_pipeline(folder: Path, digest: str, gpu_id: int) -> Pipeline:
    with _LOCK:
        return _load(folder, digest, gpu_id)


@lru_cache(maxsize=1)
def _load(folder: Path, digest: str, gpu_id: int) -> Pipeline:
    if digest_of(folder) != digest:
        raise ScmError(
            f"{folder} is not the model that the run began with. Wait for its training to end, "
            "and give every Dask worker the same copy."
        )
    return Pipeline(folder, gpu_id)
