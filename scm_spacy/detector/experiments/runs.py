"""The trials of an experiment: each trains and scores one variant with one seed, here or on Dask.

A trial's outcome is saved as it ends, under a hash of all that it depends on. So a killed
experiment goes on where it stopped, and more seeds or variants cost only the new trials.
"""

import json
import pickle
import shutil
import subprocess
import sys
import time
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, cast
from warnings import catch_warnings

import spacy
import xxhash
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Config

from scm_spacy.corpus.cluster.backend import Box, connect_to_dask
from scm_spacy.detector.data.docbins import make_doc, read_docs
from scm_spacy.detector.experiments.plan import Variant, path_settings, with_settings
from scm_spacy.detector.model.heads import Head
from scm_spacy.detector.model.inputs import recording_cuts, warn_of_cuts
from scm_spacy.detector.pipelines import detectors_of, hash_files, on_gpu
from scm_spacy.embeddings.encoder import quietly
from scm_spacy.errors import ScmError, ScmWarning, listing, logged_warnings, too_new, warn
from scm_spacy.io.files import without_folders
from scm_spacy.io.outputs import write_atomically
from scm_spacy.versions import model_versions, versions

FORMAT_VERSION = 1
Outcome = dict[str, Any]
#: The random generators are global, so two trainings at once would not follow their seeds.
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Trial:
    """One variant with one seed, scored on one head and split."""

    variant: Variant
    seed: int
    head: Head
    split: str
    #: From `variant_digest`, as the experiment began.
    digest: str
    gpu_id: int
    #: Where to keep the model, if anywhere.
    keep: Path | None

    @property
    def key(self) -> str:
        """A hash that two trials share only if one can stand in for the other."""
        content = json.dumps([self.digest, self.seed, self.head.labels, self.split])
        return xxhash.xxh3_128_hexdigest(content.encode())

    def run(self) -> dict[str, Any]:
        """Train, and return the class predicted for each text, with the log of the training."""
        data, start = self.variant.data, time.monotonic()
        self._check_files()
        config = with_settings(self.variant.config, {"training.seed": self.seed})
        if "seed" in config.get("system", {}):
            config["system"]["seed"] = self.seed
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

    def _check_files(self) -> None:
        if variant_digest(self.variant, self.split) != self.digest:
            raise ScmError(
                f"The files or packages of {self.variant.name!r} are not those that the experiment "
                "began with. Dask workers need the same versions, and the files at the same paths."
            )

    def _predict(self, nlp: Any) -> list[int]:
        labels = self.head.labels
        pipes = [pipe for _, pipe in nlp.pipeline if labels[0] in getattr(pipe, "labels", ())]
        if not pipes:
            raise ScmError(f"{self.variant.name!r} does not predict {listing(labels)}.")
        examples = read_docs(self.variant.data / f"{self.split}.spacy")
        docs = [make_doc(nlp, x.text, x.context, x.tag) for x in examples]
        with recording_cuts(detectors_of(nlp)) as recorded:
            docs = list(nlp.pipe(docs))
        for cuts in recorded:
            warn_of_cuts(cuts, f"{self.split} texts")
        found = []
        for doc in docs:
            if hasattr(pipes[-1], "decide"):
                chosen = pipes[-1].decide(doc)
            elif self.head.kind == "binary":
                chosen = [labels[1] if doc.cats[labels[0]] < 0.5 else labels[0]]
            else:
                chosen = [max(labels, key=lambda label: doc.cats.get(label, 0))]
            # One label of a multi-label head has no name for its absence.
            found.append(next((at for at, x in enumerate(labels) if x in chosen), len(labels) - 1))
        return found


def run_trials(
    trials: Sequence[Trial], folder: Path, scheduler: str | None, progress: bool
) -> tuple[list[Outcome], int]:
    """The outcome of each trial, and how many were found in `folder`."""
    found = read_runs(folder)
    for trial in trials:
        if trial.keep and not (trial.keep / "meta.json").exists():
            found.pop(trial.key, None)
    resumed = sum(trial.key in found for trial in trials)
    due = list({trial.key: trial for trial in trials if trial.key not in found}.values())
    ended = _on_dask(due, scheduler) if scheduler and due else ((x, _run(x)) for x in due)
    if progress:
        print(f"Training {len(due):,} of {len(trials):,} runs.", file=sys.stderr, flush=True)
    with closing(ended):
        for number, (trial, outcome) in enumerate(ended, 1):
            about = {"version": FORMAT_VERSION, "variant": trial.variant.name, "seed": trial.seed}
            found[trial.key] = about | outcome
            with write_atomically(folder / f"{trial.key}.json") as draft:
                draft.write_text(json.dumps(found[trial.key]), "utf-8")
            if progress:
                what = f"{trial.variant.name!r}, seed {trial.seed}, in {outcome['seconds']:,.0f} s"
                print(f"{number:,} of {len(due):,}: {what}", file=sys.stderr, flush=True)
    return [found[trial.key] for trial in trials], resumed


def read_runs(folder: Path) -> dict[str, Outcome]:
    """The saved outcomes, by the keys of their trials. A damaged one is left out."""
    found = {}
    for path in folder.glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            saved = json.loads(path.read_bytes())
            found[path.stem] = saved | {"version": int(saved["version"])}
    if any(saved["version"] > FORMAT_VERSION for saved in found.values()):
        raise too_new(f"A run in {folder}")
    return found


def variant_digest(variant: Variant, split: str) -> str:
    """A hash of all that a variant's results depend on: its config, its files, and the packages."""
    config: Config = variant.config.copy()
    for section, key in path_settings(config):
        path = Path(section[key])
        if path.is_absolute() and path.exists():
            section[key] = _hash_path(path)
    data = [_hash_path(variant.data / f"{name}.spacy") for name in ("train", "dev", split)]
    content = json.dumps([config, data, versions() | model_versions()], sort_keys=True, default=str)
    return xxhash.xxh3_128_hexdigest(content.encode())


def _hash_path(path: Path) -> str:
    return hash_files(path, [path, *path.rglob("*")])


def train_pipeline(
    config: Config, train_path: Path, dev_path: Path, folder: Path, log: Path, gpu_id: int
) -> Language:
    """Train into `folder` as `spacy train` does, and load the best model. Use within `on_gpu`."""
    config = with_settings(config, {"paths.train": str(train_path), "paths.dev": str(dev_path)})
    folder.mkdir(parents=True, exist_ok=True)
    with _ONE_AT_A_TIME, log.open("w", encoding="utf-8", buffering=1) as file:
        try:
            # scm_detector loads its encoder quietly, but a stock transformer does not.
            components = config["components"].items()
            stock = [name for name, block in components if block.get("factory") == "transformer"]
            with quietly("The transformer") if stock else nullcontext():
                nlp = init_nlp(config, use_gpu=gpu_id)
            for pipe in (pipe for name, pipe in nlp.components if name in stock):
                about = cast(Any, pipe).model.transformer.config
                about.name_or_path = without_folders(about.name_or_path)
            # Each evaluation has its own warning of the texts that were cut.
            with recording_cuts(detectors_of(nlp)):
                train(nlp, folder, use_gpu=gpu_id, stdout=file, stderr=file)
        except ScmError:
            raise
        except (ValueError, SystemExit) as error:
            raise ScmError(f"spaCy could not train the config: {error}") from error
        del nlp  # Otherwise two encoders and an optimizer would be in memory at once.
        nlp = spacy.load(folder / "model-best")
    # A model that is kept may be shared, and needs none of the files that it was trained from.
    for section, key in path_settings(nlp.config):
        section[key] = without_folders(section[key])
    if any(detector.cfg["updates"] == 1 for detector in detectors_of(nlp)):
        warn("The model was best on dev after its first step, so it has learnt nothing.")
    return nlp


def _run(trial: Trial) -> Outcome:
    try:
        return trial.run()
    except ScmError as error:
        raise ScmError(f"Variant {trial.variant.name!r}, seed {trial.seed}: {error}") from None


def _on_dask(
    trials: Sequence[Trial], scheduler: str
) -> Generator[tuple[Trial, Outcome], None, None]:
    with connect_to_dask(scheduler) as client:
        from distributed import KilledWorker, as_completed
        from distributed.client import ClosedClientError

        futures = {client.submit(_run_in_subprocess, Box(x), pure=False): x for x in trials}
        faults = []
        # One fault must not cost the runs that are under way.
        for future in as_completed(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except ScmError as error:
                faults.append(error)
            except (KilledWorker, CancelledError, ClosedClientError, OSError) as error:
                advice = "Run the same command again: it goes on from the finished runs."
                faults.append(ScmError(f"The Dask cluster lost a run ({error}). {advice}"))
        if faults:
            raise faults[0]


def _run_in_subprocess(box: Box) -> Outcome:
    """A Dask worker's other threads would draw from the seeded generator, so use a new process."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "trial"
        path.write_bytes(pickle.dumps(box.content))
        command = [sys.executable, "-m", __name__, str(path)]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode:
            raise ScmError(f"A run ended with the status {done.returncode}: {done.stderr[-2000:]}")
        return dict(json.loads(path.read_bytes()))


if __name__ == "__main__":
    _path = Path(sys.argv[1])
    try:
        _path.write_text(json.dumps(_run(pickle.loads(_path.read_bytes()))))
    except ScmError as _error:
        sys.exit(str(_error))
