"""One variant trained with one seed: the same work here, or on a Dask worker."""

import json
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from warnings import catch_warnings

import xxhash
from thinc.api import Config

from scm_spacy.datasets.docbins import CONTEXT, TAG, read_docs
from scm_spacy.detector.gpu import on_gpu
from scm_spacy.detector.heads import Head
from scm_spacy.detector.pipelines import detectors_of, hash_files
from scm_spacy.detector.truncation import noting_cuts, warn_of_cuts
from scm_spacy.errors import ScmError, ScmWarning, listing, logged_warnings
from scm_spacy.experiments.plan import Variant
from scm_spacy.experiments.training import places_of_paths, train_pipeline, with_settings
from scm_spacy.io.record import without_folders
from scm_spacy.versions import model_versions, versions


@dataclass(frozen=True)
class Trial:
    variant: Variant
    seed: int
    head: Head
    split: str
    #: From `digest_of`, as the experiment began.
    digest: str
    gpu_id: int
    #: Where to keep the model, if anywhere.
    keep: Path | None

    @property
    def key(self) -> str:
        """The same for two trials only if one may stand for the other."""
        content = json.dumps([self.digest, self.seed, self.head.labels, self.split])
        return xxhash.xxh3_128_hexdigest(content.encode())

    def run(self) -> dict[str, Any]:
        """The class predicted for each text of the split, and the log of the training."""
        data, start = self.variant.data, time.monotonic()
        self._check_files()
        config = with_settings(self.variant.config, dict.fromkeys(self._seeds(), self.seed))
        # The experiment gives each warning once, when all its runs have ended.
        quiet = catch_warnings(action="ignore", category=ScmWarning)
        with TemporaryDirectory() as scratch, quiet, logged_warnings() as warnings:
            folder, log = Path(scratch) / "model", Path(scratch) / "log"
            paths = data / "train.spacy", data / "dev.spacy", folder, log
            with on_gpu(self.gpu_id):
                nlp = train_pipeline(config, *paths, self.gpu_id)
                predictions = self._predict(nlp)
            self._check_files()
            if self.keep:
                shutil.rmtree(self.keep, ignore_errors=True)
                shutil.copytree(folder / "model-best", self.keep)
                nlp.config.to_disk(self.keep / "config.cfg")
            return {
                "predictions": predictions,
                "seconds": round(time.monotonic() - start, 1),
                "log": without_folders(log.read_text("utf-8")),
                "warnings": without_folders(warnings),
            }

    def _seeds(self) -> list[str]:
        has_variable = "seed" in self.variant.config.get("system", {})
        return ["training.seed", *(["system.seed"] if has_variable else [])]

    def _check_files(self) -> None:
        if digest_of(self.variant, self.split) != self.digest:
            raise ScmError(
                f"The files or packages of {self.variant.name!r} are not those that the experiment "
                "began with. Dask workers need the same versions, and the files at the same paths."
            )

    def _predict(self, nlp: Any) -> list[int]:
        labels = self.head.labels
        pipes = [pipe for _, pipe in nlp.pipeline if labels[0] in getattr(pipe, "labels", ())]
        if not pipes:
            raise ScmError(f"{self.variant.name!r} does not predict {listing(labels)}.")
        docs = []
        for example in read_docs(self.variant.data / f"{self.split}.spacy"):
            docs.append(doc := nlp.make_doc(example.text))
            doc.user_data |= {CONTEXT: example.context or None, TAG: example.tag}
        with noting_cuts(detectors_of(nlp)) as noted:
            docs = list(nlp.pipe(docs))
        for cuts in noted:
            warn_of_cuts(cuts, f"{self.split} texts")
        found = []
        for doc in docs:
            if hasattr(pipes[-1], "decide"):
                chosen = pipes[-1].decide(doc)
            elif self.head.kind == "binary":
                chosen = [labels[doc.cats[labels[0]] < 0.5]]
            else:
                chosen = [max(labels, key=lambda label: doc.cats.get(label, 0))]
            # One label of a multi-label head has no name for its absence.
            found.append(next((at for at, x in enumerate(labels) if x in chosen), len(labels) - 1))
        return found


def digest_of(variant: Variant, split: str) -> str:
    """A hash of all that a variant's results depend on: its config, its files, and the packages."""
    config: Config = variant.config.copy()
    for section, key in places_of_paths(config):
        if (path := Path(section[key])).is_absolute() and path.exists():
            section[key] = _content(path)
    data = [_content(variant.data / f"{name}.spacy") for name in ("train", "dev", split)]
    content = json.dumps([config, data, versions() | model_versions()], sort_keys=True, default=str)
    return xxhash.xxh3_128_hexdigest(content.encode())


def _content(path: Path) -> str:
    return hash_files(path, [path, *path.rglob("*")])
