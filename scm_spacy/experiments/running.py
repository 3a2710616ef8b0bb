"""Carry out trials here or on Dask. Each is saved as it ends, and is not run again."""

import json
import pickle
import subprocess
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scm_spacy.corpus.pools import Box, connect_to
from scm_spacy.errors import ScmError, too_new
from scm_spacy.experiments.trial import Trial
from scm_spacy.io.atomic import replacing

FORMAT_VERSION = 1
Outcome = dict[str, Any]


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
            with replacing(folder / f"{trial.key}.json") as draft:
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


def _run(trial: Trial) -> Outcome:
    try:
        return trial.run()
    except ScmError as error:
        raise ScmError(f"Variant {trial.variant.name!r}, seed {trial.seed}: {error}") from None


def _run_apart(box: Box) -> Outcome:
    """In a process of its own: a Dask worker's other threads draw from the seeded generator."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "trial").write_bytes(pickle.dumps(box.content))
        command = [sys.executable, "-m", __name__, str(path)]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode:
            raise ScmError(f"A run ended with the status {done.returncode}: {done.stderr[-2000:]}")
        return dict(json.loads(path.read_bytes()))


def _on_dask(
    trials: Sequence[Trial], scheduler: str
) -> Generator[tuple[Trial, Outcome], None, None]:
    with connect_to(scheduler) as client:
        from distributed import KilledWorker, as_completed
        from distributed.client import ClosedClientError

        futures = {client.submit(_run_apart, Box(trial), pure=False): trial for trial in trials}
        faults = []
        # One fault must not cost the runs that are under way.
        for future in as_completed(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except ScmError as error:
                faults.append(error)
            except (KilledWorker, CancelledError, ClosedClientError, OSError) as error:
                faults.append(
                    ScmError(
                        f"The Dask cluster lost a run ({error}). Run the same command again: it "
                        "goes on from the finished runs."
                    )
                )
        if faults:
            raise faults[0]


if __name__ == "__main__":
    _path = Path(sys.argv[1])
    try:
        _path.write_text(json.dumps(_run(pickle.loads(_path.read_bytes()))))
    except ScmError as _error:
        sys.exit(str(_error))
