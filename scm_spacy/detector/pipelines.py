"""Saved spaCy pipelines: loading one, choosing its device, and classifying texts with it.

A pipeline is known by a hash of its files, so that a resumed run or a Dask worker never mixes the
results of two models. spaCy is imported only when a pipeline is loaded.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.detector.model.heads import is_negation
from scm_spacy.detector.model.inputs import recording_cuts
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.tally import MAX_TEXT_BYTES
from scm_spacy.pretrained.stereotype import StereotypeModel

if TYPE_CHECKING:
    from spacy.language import Language


_HOW_TO_USE_A_GPU = (
    "With an NVIDIA GPU, install a CUDA build of torch, and CuPy for the same CUDA: `pip install "
    "cupy-cuda13x` or `cupy-cuda12x`. To use the CPU, leave --gpu-id out."
)
#: The flags that are counted for each post, beside its probabilities.
FLAGS = ("with_context", "texts_cut", "contexts_cut")
#: A pipeline is not safe to share among threads, and torch uses every core as it is.
_LOCK = Lock()
_CATEGORISER = re.compile(r'^factory = "(?:scm_detector|textcat\w*)"', re.MULTILINE)


class Pipeline:
    """A trained pipeline with a text categoriser, which may be `scm_detector` or a stock one."""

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
        twice = sorted({label for label in labels if labels.count(label) > 1})
        if twice:
            raise ScmError(f"Several components of {folder} set {listing(twice)}. Keep one.")
        self._detectors = detectors_of(nlp)
        shown = [label for label in labels if not is_negation(label, labels)]
        self.labels = sorted(shown, key=lambda label: label != "stereotype")
        self.thresholds = {k: v for pipe in self._detectors for k, v in pipe.thresholds.items()}
        readers = [pipe.cfg for pipe in self._detectors if pipe.cfg["context"]]
        self.reads_context = bool(readers)
        known = [cfg["context_options"] for cfg in readers if cfg["context_options"]]
        #: The `context` and `fill` that its training data was converted with, if they are known.
        self.context_options: dict[str, Any] | None = known[0] if known else None

    def __call__(self, texts: Sequence[str], contexts: Sequence[str]) -> tuple[Array, Array]:
        """A row for each text: the probabilities, NaN if it is blank, and the `FLAGS`."""
        scores = np.full((len(texts), len(self.labels)), np.nan)
        flags = np.zeros((len(texts), len(FLAGS)), np.uint8)
        not_blank = [i for i, text in enumerate(texts) if text.strip()]
        # Each thread has its own choice of device.
        gpu = on_gpu(self._gpu_id)
        with _LOCK, gpu, self._nlp.memory_zone(), recording_cuts(self._detectors) as recorded:
            docs = [self._nlp.make_doc(texts[i]) for i in not_blank]
            for i, doc in zip(not_blank, docs, strict=True):
                doc._.scm_context = contexts[i] or None
                flags[i, 0] = bool(contexts[i].strip())
            for i, doc in zip(not_blank, self._nlp.pipe(docs), strict=True):
                scores[i] = [doc.cats[label] for label in self.labels]
        for cuts in filter(None, recorded):
            flags[not_blank, 1:] |= np.array(cuts, np.uint8)
        return scores, flags


def shared_pipeline(folder: Path, digest: str, gpu_id: int) -> Pipeline:
    """The pipeline in `folder`, loaded once in each process."""
    with _LOCK:
        return _load_once(folder, digest, gpu_id)


@lru_cache(maxsize=1)
def _load_once(folder: Path, digest: str, gpu_id: int) -> Pipeline:
    if model_digest(folder) != digest:
        raise ScmError(
            f"{folder} is not the model that the run began with. Wait for its training to end, "
            "and give every Dask worker the same copy."
        )
    return Pipeline(folder, gpu_id)


def load_pipeline(name: PathInput, setting: str) -> "Language":
    """Load a pipeline from its folder or package. `setting` is the option that named it."""
    import spacy

    try:
        return spacy.load(name if isinstance(name, str) else Path(name))
    except (OSError, ValueError) as error:
        raise ScmError(f"{setting}: the spaCy pipeline {name} did not load: {error}") from error


def detectors_of(nlp: "Language") -> list[Any]:
    """Each `scm_detector` with a transformer of its own. The ready-trained one has no `heads`."""
    pipes = [pipe for name, pipe in nlp.pipeline if nlp.pipe_factories[name] == "scm_detector"]
    return [pipe for pipe in pipes if hasattr(pipe, "heads")]


def is_ready(model: PathInput) -> bool:
    """Whether `model` has the ready-trained detector's kind of weights, and no other classifier."""
    config = user_path(model) / "config.cfg"
    alone = not config.is_file() or len(_CATEGORISER.findall(config.read_text("utf-8"))) == 1
    return alone and bool(StereotypeModel.find(model))


def model_digest(folder: Path) -> str:
    """A hash of the pipeline's files. It tells one model from another at the same path."""
    if not (folder / "config.cfg").is_file():
        raise ScmError(
            f"--model: there is no pipeline in {folder}. Give a folder that `spacy train` wrote, "
            "such as model/model-best. Dask workers need it at the same path."
        )
    return hash_files(folder, model_files(folder))


def model_files(folder: Path) -> list[Path]:
    """The files of a pipeline, without any notes or results at the top of its folder."""
    return [folder / "config.cfg", folder / "tokenizer", *folder.glob("[!.]*/**/*")]


def hash_files(root: Path, paths: Iterable[Path]) -> str:
    """Hash the files among `paths` with their names from `root`, which may itself move."""
    digest = xxhash.xxh3_128()
    for path in sorted(filter(Path.is_file, paths), key=lambda path: path.parts):
        digest.update(path.relative_to(root).as_posix().encode())
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


@contextmanager
def on_gpu(gpu_id: int) -> Iterator[None]:
    """Use the GPU `gpu_id` in this thread, until the block ends. A negative id changes nothing."""
    if gpu_id < 0:
        yield
        return
    from thinc import compat
    from thinc.api import get_current_ops, require_gpu, set_current_ops

    before = get_current_ops()
    try:
        try:
            # Thinc asks only CuPy whether there is a GPU, and torch would fail later.
            if compat.has_cupy_gpu and compat.has_torch and not compat.has_torch_cuda_gpu:
                raise ValueError("Cannot use GPU, torch sees none")
            require_gpu(gpu_id)
        except (ValueError, RuntimeError) as error:  # CuPy's, for an id that is too high.
            raise ScmError(f"--gpu-id {gpu_id}: {error}. {_HOW_TO_USE_A_GPU}") from error
        yield
    finally:
        set_current_ops(before)
