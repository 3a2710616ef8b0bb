"""Give each text of a corpus the label that another detector predicts for it."""

import shutil
import sys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from spacy.language import Language
from thinc.api import Config

from scm_spacy.corpus.workspace import workspace
from scm_spacy.detector.data.docbins import (
    DOCBINS,
    Data,
    Labelled,
    blank,
    context_options,
    outputs,
    read_folder,
    write_docs,
    write_folder,
)
from scm_spacy.detector.data.folds import assign_folds, class_counts
from scm_spacy.detector.data.threads import connect, text_key
from scm_spacy.detector.experiments.training import (
    check_config,
    load_config,
    named_paths,
    train_pipeline,
    with_settings,
)
from scm_spacy.detector.model.heads import Head, infer_heads
from scm_spacy.detector.model.tags import choose_head, detector_of, predict_tags, share_seen
from scm_spacy.detector.pipelines import load_pipeline, on_gpu
from scm_spacy.errors import ScmError, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import check_folder, new_record, refuse_to_replace

COMMAND = "data tag"
#: Unrelated corpora share a few short texts by chance.
_MOST_SEEN = 0.05


@dataclass(frozen=True, eq=False)
class Tagging:
    """The result of `tag_corpus`."""

    #: A row per tag, with its texts in each split.
    tags: pd.DataFrame
    record: dict[str, Any]


def tag_corpus(
    data: PathInput,
    output: PathInput,
    *,
    model: PathInput | None = None,
    config: PathInput | None = None,
    head: str | None = None,
    override: Mapping[str, Any] | None = None,
    folds: int = 5,
    seed: int = 0,
    gpu_id: int = -1,
    progress: bool = True,
) -> Tagging:
    """Copy the folder `data` with a tag on each text, and save the tagger in `OUTPUT/tagger`.

    The tagger is `model`, which was trained on another corpus. Or it is trained on this one, from
    `config` with the settings in `override`. Each training text is then tagged by a model that was
    trained on the other `folds`, and dev and test by one that was trained on all of them.
    """
    if (model is None) == (config is None) or (model and override):
        raise ScmError("Give --model, trained on another corpus, or --config to train on this one.")
    if folds < 2 or seed < 0:
        raise ScmError("--folds must be 2 or more, and --seed 0 or more.")
    source = read_folder(data)
    read: list[object] = [source.files, model, config]
    if config is not None:
        chosen = choose_head(infer_heads([x.cats for x in source.sides["train"]]), head)
        own = {"system.seed": seed, "components.scm_detector.heads": [chosen.name]}
        loaded = load_config(config)
        if "scm_detector" not in loaded["components"]:
            raise ScmError(f"{config} has no scm_detector. Give a config such as detector-cpu.")
        loaded = with_settings(loaded, {**(override or {}), **own})
        check_config(loaded)
        read += named_paths(loaded)
    folder = check_folder(output, COMMAND, [*DOCBINS, "rows.csv", "tagger"], read)
    refuse_to_replace((folder / "tagger").rglob("*"), read)
    sides = {split: [replace(x, tag="") for x in side] for split, side in source.sides.items()}
    with (
        on_gpu(gpu_id),
        logged_warnings() as warnings,
        workspace(folder / ".scm-work", folder) as space,
    ):
        if config is not None:
            trainer = _Trainer(
                loaded, blank(source.language), sides["dev"], space.scratch, gpu_id, progress
            )
            places = _folds(source, chosen, folds, seed)
            tags = {"train": trainer.out_of_fold(sides["train"], places, chosen.name)}
            tagger = trainer.train(sides["train"], "all of train")
        else:
            assert model is not None
            tagger, tags = load_pipeline(model, "--model"), {}
            chosen = choose_head(detector_of(tagger).heads, head)
            _check_unseen(sides, detector_of(tagger).cfg["trained_on"])
        for split in sides.keys() - tags.keys():
            tags[split] = _tags(tagger, chosen.name, sides[split])
        table = _count(tags, list(sides))
        if len(table) == 1:
            warn("The tagger gives every text the same tag. Train it for longer.")
        tagger.meta["scm_tag_head"] = chosen.name
        tagger.to_disk(space.drafts / "tagger")
        given: dict[str, Any] = {
            "model": model,
            "config": config,
            "override": override,
            "head": chosen.name,
        }
        given |= {"folds": folds if config else None, "seed": seed, "language": source.language}
        given |= context_options(source.folder)
        written = [*outputs(sides, "rows"), "tagger"]
        record = new_record(COMMAND, warnings, data=source.folder, settings=given, outputs=written)
        for split, side in sides.items():
            sides[split] = [replace(x, tag=tag) for x, tag in zip(side, tags[split], strict=True)]
        write_folder(folder, sides, {"rows": source.rows}, record, source.language)
        shutil.rmtree(folder / "tagger", ignore_errors=True)
        (space.drafts / "tagger").replace(folder / "tagger")
    return Tagging(table, record)


@dataclass(frozen=True)
class _Trainer:
    config: Config
    tokenizer: Language
    dev: Sequence[Labelled]
    scratch: Path
    gpu_id: int
    progress: bool

    def train(self, examples: Sequence[Labelled], what: str) -> Language:
        if self.progress:
            print(f"Training a tagger on {what}.", file=sys.stderr, flush=True)
        train, dev = self.scratch / "train.spacy", self.scratch / "dev.spacy"
        write_docs(examples, train, self.tokenizer)
        write_docs(self.dev, dev, self.tokenizer)
        places = self.scratch / "model", self.scratch / "log"
        return train_pipeline(self.config, train, dev, *places, self.gpu_id)

    def out_of_fold(self, examples: Sequence[Labelled], places: list[int], head: str) -> list[str]:
        tags: dict[int, str] = {}
        for number, fold in enumerate(sorted(set(places)), 1):
            held = [at for at, own in enumerate(places) if own == fold]
            rest = [x for x, own in zip(examples, places, strict=True) if own != fold]
            tagger = self.train(rest, f"all but fold {number} of {len(set(places))}")
            tags |= zip(held, _tags(tagger, head, [examples[at] for at in held]), strict=True)
        return [tags[at] for at in range(len(examples))]


def _folds(source: Data, head: Head, folds: int, seed: int) -> list[int]:
    """The fold of each training text. Threads stay whole, and so do copies outside a thread."""
    train, rows = source.sides["train"], source.rows[source.rows["split"] == "train"]
    threads = dict(zip(map(int, rows["doc"]), rows["thread"], strict=True))
    sizes = Counter(threads.values())
    keys: list[list[Hashable]] = [
        [at, ("thread", threads[at]) if sizes[threads.get(at)] > 1 else text_key(example.text)]
        for at, example in enumerate(train)
    ]
    if (added := source.folder / "added.csv").is_file():
        # An augmented text has the label of the text that it resembles.
        for doc, like in pd.read_csv(added)[["doc", "source_doc"]].to_numpy().tolist():
            keys[doc].append(like)
    groups = np.unique(connect(keys), return_inverse=True)[1].tolist()
    classes = [next((cat for cat in head.labels if x.cats.get(cat, 0) > 0.5), "") for x in train]
    places = assign_folds(class_counts(groups, classes), [1 / folds] * folds, 1, seed)[0][
        groups
    ].tolist()
    if len(set(places)) < 2:
        raise ScmError("train has too few threads or texts to make folds of.")
    return list(places)


def _check_unseen(sides: Mapping[str, Sequence[Labelled]], hashes: str) -> None:
    for split, side in sides.items():
        if (share := share_seen((x.text for x in side), hashes)) > _MOST_SEEN:
            raise ScmError(
                f"--model was trained on {share:.0%} of the texts of {split}, so its tags "
                "would give their labels away. Give --config, to predict them out of fold."
            )


def _tags(tagger: Language, head: str, examples: Sequence[Labelled]) -> list[str]:
    return predict_tags(tagger, head, ((example.text, example.context) for example in examples))


def _count(tags: Mapping[str, list[str]], splits: list[str]) -> pd.DataFrame:
    names = sorted({tag for own in tags.values() for tag in own})
    rows = [(name, *(tags[split].count(name) for split in splits)) for name in names]
    return pd.DataFrame(rows, columns=["tag", *splits])
