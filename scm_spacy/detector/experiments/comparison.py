"""Train each variant of a plan over several seeds, and compare them on the same texts.

A comparison is fair only if all the variants are scored on the same texts and labels, none of
which they were trained on. That is checked before any training.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.detector.data.docbins import DataFolder, LabelledText, read_folder
from scm_spacy.detector.data.threads import text_key
from scm_spacy.detector.experiments import Experiment, statistics
from scm_spacy.detector.experiments.plan import Plan
from scm_spacy.detector.experiments.runs import Outcome, Trial, run_trials, variant_digest
from scm_spacy.detector.model.heads import Head, infer_heads
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.outputs import new_record
from scm_spacy.versions import model_versions, versions


def compare(
    plan: Plan,
    folder: Path,
    runs: int,
    split: str,
    keep_models: bool,
    scheduler: str | None,
    gpu_id: int,
    progress: bool,
) -> Experiment:
    with logged_warnings() as warnings:
        folders = {path: read_folder(path) for path in {x.data for x in plan.variants}}
        data = {variant.name: folders[variant.data] for variant in plan.variants}
        head, examples, gold = _gold(data, plan.head, split)
        digests = {variant.name: variant_digest(variant, split) for variant in plan.variants}
        same = [x for x in digests if Counter(digests.values())[digests[x]] > 1]
        if same:
            raise ScmError(f"The variants {listing(same)} have the same settings and data.")
        # Seed by seed, so that an experiment that was stopped can be summed up with fewer seeds.
        trials, models = [], folder.absolute() / "models"
        for seed in range(runs):
            for variant in plan.variants:
                digest = digests[variant.name]
                keep = models / f"{digest[:12]}-{seed}" if keep_models else None
                trials.append(Trial(variant, seed, head, split, digest, gpu_id, keep))
        outcomes, resumed = run_trials(trials, folder / "runs", scheduler, progress)
        docs = np.flatnonzero(gold >= 0)
        classes = np.array([x["predictions"] for x in outcomes]).reshape(runs, len(data), -1)
        predictions = {name: classes[:, at][:, docs] for at, name in enumerate(data)}
        _warn_of_doubts(predictions)
        _pass_on_warnings(trials, outcomes)
    record = new_record(
        "experiment",
        warnings,
        versions=versions() | model_versions(),
        settings={"head": head.name, "runs": runs, "split": split},
        variants={variant.name: variant.given for variant in plan.variants},
        counts={"texts": len(docs), "unlabelled": len(gold) - len(docs), "resumed": resumed},
        runs=list(map(_run_record, trials, outcomes)),
    )
    return _tables(predictions, gold[docs], docs, head, examples, record)


def _gold(
    data: dict[str, DataFolder], name: str | None, split: str
) -> tuple[Head, list[LabelledText], Array]:
    """The head, the texts to score, and the class of each: −1 if it has none."""
    for folder in data.values():
        if split not in folder.splits:
            raise ScmError(f"{folder.folder} has no test.spacy. Make one with `scm data split`.")
    (first, baseline), *_ = data.items()
    head, examples = _head(baseline, name), baseline.splits[split]
    gold = _classes(head, examples)
    if not (gold >= 0).any():
        raise ScmError(f"No text of {baseline.folder / split}.spacy has a label for {head.name!r}.")
    unlabelled = int((gold < 0).sum())
    if unlabelled:
        warn(f"{unlabelled:,} texts of {split} have no label for {head.name!r}, and are left out.")
    for variant, folder in data.items():
        theirs = folder.splits[split]
        same = [x.text for x in theirs] == [x.text for x in examples]
        if not (same and np.array_equal(_classes(head, theirs), gold)):
            raise ScmError(
                f"{variant!r} and {first!r} differ in the texts or labels of {split}, so cannot be "
                "compared. Convert the same files for both."
            )
        if _head(folder, head.name).labels != head.labels:
            raise ScmError(f"{variant!r} and {first!r} differ in the classes of {head.name!r}.")
        threads = folder.threads("train") & folder.threads(split)
        if threads:
            warn(
                f"train and {split} share {len(threads):,} threads, so the scores may be too "
                "high. `scm data split` keeps them apart."
            )
        seen = {text_key(example.text) for example in folder.splits["train"]}
        shared = sum(text_key(example.text) in seen for example in examples)
        if shared:
            warn(f"{shared:,} texts of {split} are also in train, so the scores may be too high.")
    return head, examples, gold


def _head(data: DataFolder, name: str | None) -> Head:
    """The head to compare on. Each label of a multi-label head counts as a binary head."""
    heads = []
    for head in infer_heads([example.cats for example in data.splits["train"]]):
        labels = [Head(label, "binary", (label, f"not_{label}")) for label in head.labels]
        heads += labels if head.kind == "multilabel" else [head]
    found = [head for head in heads if name in (None, head.name)]
    if len(found) != 1:
        raise ScmError(f"Set `head` in the plan to one of {listing((x.name for x in heads), 30)}.")
    return found[0]


def _classes(head: Head, examples: Sequence[LabelledText]) -> Array:
    hard = head.hard_labels(head.targets([example.cats for example in examples]))
    return np.where(np.isnan(hard).any(axis=1), -1, np.nan_to_num(hard).argmax(axis=1))


def _warn_of_doubts(predictions: statistics.Predictions) -> None:
    (_, baseline), *others = predictions.items()
    for name, runs in predictions.items():
        constant = int((np.ptp(runs, axis=1) == 0).sum())
        if constant:
            warn(f"{name!r} predicts one class for every text with {constant} of its seeds.")
    same = [name for name, runs in others if np.array_equal(runs, baseline)]
    if same:
        warn(f"{listing(same)} made the baseline's predictions with every seed. Check the plan.")


def _pass_on_warnings(trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> None:
    variants: dict[str, dict[str, None]] = {}
    for trial, outcome in zip(trials, outcomes, strict=True):
        for message in outcome["warnings"]:
            variants.setdefault(message, {})[trial.variant.name] = None
    for message, names in variants.items():
        warn(f"In {listing(names)}: {message}")


def _run_record(trial: Trial, outcome: Outcome) -> dict[str, Any]:
    return {
        "variant": trial.variant.name,
        "seed": trial.seed,
        "file": f"runs/{trial.key}.json",
        "model": trial.keep and f"models/{trial.keep.name}",
        "seconds": outcome["seconds"],
        "warnings": outcome["warnings"],
    }


def _tables(
    predictions: statistics.Predictions,
    gold: Array,
    docs: Array,
    head: Head,
    examples: Sequence[LabelledText],
    record: dict[str, Any],
) -> Experiment:
    labels = np.array(head.labels)
    scores = statistics.score_runs(predictions, gold, head.labels)
    positives = dict(enumerate(head.labels[:1] if head.kind == "binary" else head.labels))
    changes, texts = statistics.changes(predictions, gold, positives)
    texts["doc"] = docs[texts["doc"].to_numpy(int)]
    texts["text"] = [examples[doc].text for doc in texts["doc"]]
    scored = {"doc": docs, "gold": labels[gold]}
    by_run = [
        pd.DataFrame({"variant": name, "seed": seed, **scored, "predicted": labels[run]})
        for name, runs in predictions.items()
        for seed, run in enumerate(runs)
    ]
    summary, mcnemar = statistics.summarise(scores), statistics.mcnemar(predictions, gold)
    predicted = pd.concat(by_run, ignore_index=True)
    return Experiment(summary, mcnemar, changes, texts, scores, predicted, record)
