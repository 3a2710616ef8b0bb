"""Give each text of a corpus the label that another detector predicts (Chiril et al., section 5.1).

The paper's tagger was trained on another corpus. A tagger can also be trained on the same one, but
must never tag a text that it has seen, so train is then tagged out of fold.
"""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from spacy.language import Language

from scm_spacy.detector.data.docbins import DataFolder, LabelledText, blank_pipeline, write_docs
from scm_spacy.detector.data.folds import assign_folds, class_counts
from scm_spacy.detector.data.threads import connected_groups, text_key
from scm_spacy.detector.experiments import plan
from scm_spacy.detector.experiments.runs import train_pipeline
from scm_spacy.detector.model.heads import Head, infer_heads
from scm_spacy.detector.model.tags import choose_head, detector_of, predict_tags, share_seen
from scm_spacy.detector.pipelines import load_pipeline
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.files import PathInput

#: Unrelated corpora share a few short texts by chance.
_MOST_SEEN = 0.05


@dataclass(frozen=True)
class Tagger:
    """A detector whose `head` gives the tags."""

    nlp: Language
    head: str

    def tags(self, examples: Sequence[LabelledText]) -> list[str]:
        return predict_tags(self.nlp, self.head, ((x.text, x.context) for x in examples))

    def to_disk(self, path: Path) -> None:
        self.nlp.meta["scm_tag_head"] = self.head
        self.nlp.to_disk(path)


def load_tagger(model: PathInput, head: str | None, data: DataFolder) -> Tagger:
    """Load a detector that was trained on another corpus than `data`."""
    nlp = load_pipeline(model, "--model")
    detector = detector_of(nlp)
    chosen = choose_head(detector.heads, head)
    for split, examples in data.splits.items():
        share = share_seen((example.text for example in examples), detector.cfg["trained_on"])
        if share > _MOST_SEEN:
            raise ScmError(
                f"--model was trained on {share:.0%} of the texts of {split}, so its tags "
                "would give their labels away. Give --config, to predict them out of fold."
            )
    return Tagger(nlp, chosen.name)


class TaggerTraining:
    """Trains taggers on `data` itself. The config is checked at once, before any training."""

    def __init__(
        self,
        data: DataFolder,
        config: PathInput,
        head: str | None,
        override: Mapping[str, Any],
        seed: int,
    ) -> None:
        self._data, self._seed = data, seed
        self._head = choose_head(infer_heads([x.cats for x in data.splits["train"]]), head)
        loaded = plan.load_config(config)
        if "scm_detector" not in loaded["components"]:
            raise ScmError(f"{config} has no scm_detector. Give a config such as detector-cpu.")
        if loaded["components"]["scm_detector"].get("encoder"):
            raise ScmError(
                f"{config} is for the ready-trained detector, which cannot be a tagger. Give a "
                "config such as detector-cpu."
            )
        fixed = {"system.seed": seed, "components.scm_detector.heads": [self._head.name]}
        self._config = plan.with_settings(loaded, {**override, **fixed})
        plan.check_config(self._config)
        self.files = plan.named_paths(self._config)

    def run(
        self, folds: int, scratch: Path, gpu_id: int, progress: bool
    ) -> tuple[Tagger, list[str]]:
        """The tagger that was trained on all of train, and the out-of-fold tags of train."""
        train, tokenizer = self._data.splits["train"], blank_pipeline(self._data.language)
        paths = scratch / "train.spacy", scratch / "dev.spacy", scratch / "model", scratch / "log"
        write_docs(self._data.splits["dev"], paths[1], tokenizer)

        def fit(examples: Sequence[LabelledText], what: str) -> Tagger:
            if progress:
                print(f"Training a tagger on {what}.", file=sys.stderr, flush=True)
            write_docs(examples, paths[0], tokenizer)
            return Tagger(train_pipeline(self._config, *paths, gpu_id), self._head.name)

        fold_of = _folds(self._data, self._head, folds, self._seed)
        used, tags = sorted(set(fold_of)), [""] * len(train)
        for number, fold in enumerate(used, 1):
            held = [i for i in range(len(train)) if fold_of[i] == fold]
            rest = [example for i, example in enumerate(train) if fold_of[i] != fold]
            tagger = fit(rest, f"all but fold {number} of {len(used)}")
            for i, tag in zip(held, tagger.tags([train[i] for i in held]), strict=True):
                tags[i] = tag
        return fit(train, "all of train"), tags


def _folds(source: DataFolder, head: Head, folds: int, seed: int) -> list[int]:
    """The fold of each training text. Threads stay whole, and so do copies outside a thread."""
    train, rows = source.splits["train"], source.rows[source.rows["split"] == "train"]
    threads = dict(zip(map(int, rows["doc"]), rows["thread"], strict=True))
    sizes = Counter(threads.values())
    keys: list[list[Hashable]] = [
        [at, ("thread", threads[at]) if sizes[threads.get(at)] > 1 else text_key(example.text)]
        for at, example in enumerate(train)
    ]
    added = source.folder / "added.csv"
    if added.is_file():
        # An augmented text has the label of the text that it resembles.
        for doc, like in pd.read_csv(added)[["doc", "source_doc"]].to_numpy().tolist():
            keys[doc].append(like)
    groups = np.unique(connected_groups(keys), return_inverse=True)[1].tolist()
    classes = [example.class_among(head.labels) for example in train]
    [fold_of_group] = assign_folds(class_counts(groups, classes), [1 / folds] * folds, 1, seed)
    fold_of: list[int] = fold_of_group[groups].tolist()
    if len(set(fold_of)) < 2:
        raise ScmError("train has too few threads or texts to make folds of.")
    return fold_of


def count_tags(tags: Mapping[str, list[str]]) -> pd.DataFrame:
    names = sorted({tag for split in tags for tag in tags[split]})
    if len(names) == 1:
        warn("The tagger gives every text the same tag. Train it for longer.")
    rows = [(name, *(tags[split].count(name) for split in tags)) for name in names]
    return pd.DataFrame(rows, columns=["tag", *tags])
