"""Split a corpus into train, dev and test, with each conversation on one side."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.datasets.audit import overlaps
from scm_spacy.datasets.checks import text_key
from scm_spacy.datasets.folds import best_fold, class_counts
from scm_spacy.datasets.splits import NEW_SPLIT, SPLITS, connect, split_column
from scm_spacy.datasets.whole_rows import WholeRows, read_whole_rows
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.atomic import replacing
from scm_spacy.io.files import PathInput
from scm_spacy.io.record import RECORD, new_record, write_record
from scm_spacy.io.sources import TablesInput
from scm_spacy.keywords import as_list
from scm_spacy.ratings.outputs import check_outputs

COMMAND = "data split"
_OUTPUTS = [f"{split}.jsonl" for split in SPLITS]
_MOST_CLASSES = 200


@dataclass(frozen=True, eq=False)
class Split:
    """The result of `split_corpus`."""

    #: A row per label, with its rows in each split.
    labels: pd.DataFrame
    #: What the splits still share, as `audit_split` gives it.
    audit: pd.DataFrame
    record: dict[str, Any]


def split_corpus(
    corpus: TablesInput,
    output: PathInput,
    *,
    label_column: str | Sequence[str],
    group_column: str | Sequence[str] | None = None,
    test_share: float = 0.2,
    dev_share: float = 0.1,
    repeats: int = 20,
    size_weight: float = 1.0,
    seed: int = 0,
    text_column: str | None = None,
    author_column: str | None = None,
    encoding: str | None = None,
) -> Split:
    """Write every row, with its columns, to `train.jsonl`, `dev.jsonl` or `test.jsonl`.

    Rows that agree in a `group_column` stay together. With none, conversations are found by their
    links. Test is the best fold of `repeats` stratified draws, and dev the best of the rest.
    """
    for option, share in (("--test-share", test_share), ("--dev-share", dev_share)):
        if not 0.005 <= share <= 0.9:
            raise ScmError(f"{option} is {share}. Give a share from 0.005 to 0.9.")
    if repeats < 1 or seed < 0 or not size_weight >= 0:
        raise ScmError("--repeats must be 1 or more, and --seed and --size-weight 0 or more.")
    search: dict[str, Any] = {"repeats": repeats, "size_weight": size_weight, "seed": seed}
    folder = check_outputs(output, COMMAND, _OUTPUTS, corpus)
    with logged_warnings() as warnings:
        rows = read_whole_rows(corpus, text_column, encoding)
        classes = _classes(rows, as_list(label_column))
        threads = rows.groups(as_list(group_column))
        groups = _in_order(rows, threads if group_column else _with_copies(rows, threads))
        places, chosen = _assign(class_counts(groups, classes), test_share, dev_share, search)
        splits = [places[group] for group in groups]
        labels = _count_labels(classes, splits)
        # The groups may be authors, who leave threads shared.
        linked = rows.groups([])
        audit = overlaps(
            rows, splits, linked if rows.joins_texts(linked) else threads, author_column
        )
    settings = {
        "label_column": as_list(label_column),
        "group_column": as_list(group_column),
        "test_share": test_share,
        "dev_share": dev_share,
        **search,
        "text_column": text_column,
        "author_column": author_column,
        "encoding": encoding,
    }
    record = new_record(
        COMMAND,
        warnings,
        inputs=[sheet.account() for sheet in rows.sheets],
        settings=settings,
        counts={
            "rows": {split: splits.count(split) for split in SPLITS},
            "groups": {split: places.count(split) for split in SPLITS},
        },
        chosen=chosen,
        overruled=any(split_column(sheet) is not None for sheet in rows.sheets),
        audit=audit.to_dict("records"),
        outputs=_OUTPUTS,
    )
    _write(folder, rows, splits, record)
    return Split(labels, audit, record)


def _classes(rows: WholeRows, columns: Sequence[str]) -> list[str]:
    if not columns:
        raise ScmError("Name the labels to stratify by, with --label-column.")
    for name in columns:
        # Once they are spread over the new splits, nothing shows that −1 is no class.
        if unlabelled := rows.unlabelled(name):
            raise ScmError(
                f"{unlabelled[0].place}: {name!r} is -1 in {len(unlabelled):,} rows that have no "
                "label. Leave those rows or their file out of the input, or empty those cells."
            )
    cells = [rows.cells("--label-column", name, "label") for name in columns]
    classes = [" & ".join(row) for row in zip(*cells, strict=True)]
    if len(set(classes)) > _MOST_CLASSES:
        raise ScmError(
            f"--label-column {listing(columns)} has {len(set(classes)):,} different values, too "
            "many to stratify by. Name a column of classes."
        )
    return classes


def _with_copies(rows: WholeRows, threads: list[int]) -> list[int]:
    """Copies of a text stay together too, except in threads, which every "Yes" would chain up."""
    pairs = [(n, text_key(post.text)) for n, post in zip(threads, rows.posts, strict=True)]
    wordings = Counter(thread for thread, _ in set(pairs))
    return connect([[n, text] if text and wordings[n] == 1 else [n] for n, text in pairs])


def _in_order(rows: WholeRows, groups: list[int]) -> list[int]:
    """Number the groups from 0 by their texts, so that the order of the rows has no say."""
    members = defaultdict(list)
    for group, post in zip(groups, rows.posts, strict=True):
        members[group].append((text_key(post.text), post.id, post.thread))
    numbers = {g: n for n, g in enumerate(sorted(members, key=lambda g: sorted(members[g])))}
    return [numbers[group] for group in groups]


def _assign(
    counts: Array, test_share: float, dev_share: float, search: dict[str, Any]
) -> tuple[list[str], dict[str, Any]]:
    """The split of each group, and how well test and dev fit."""
    places, chosen = np.array(["train"] * len(counts)), {}
    for split, share in (("test", test_share), ("dev", dev_share)):
        left = np.flatnonzero(places == "train")
        if len(left) < 2:
            raise ScmError(
                f"The rows fall into {len(counts):,} groups, too few to make three splits. Check "
                "--group-column."
            )
        choice = best_fold(counts[left], share, **search)
        places[left[choice.held]] = split
        chosen[split] = {key: getattr(choice, key) for key in ("share", "distance", "candidates")}
        if abs(choice.share - share) > share / 4:
            warn(f"{split} takes {choice.share:.0%} for {share:.0%}: the groups allow no nearer.")
    return places.tolist(), chosen


def _count_labels(classes: list[str], splits: list[str]) -> pd.DataFrame:
    counts = Counter(zip(classes, splits, strict=True))
    rows = [(name, *(counts[name, split] for split in SPLITS)) for name in sorted(set(classes))]
    table = pd.DataFrame(rows, columns=["label", *SPLITS])
    for split in SPLITS:
        if absent := [name for name in table["label"][table[split] == 0] if name]:
            warn(f"{split} has no row of {listing(absent)}.")
    return table


def _write(folder: Path, rows: WholeRows, splits: list[str], record: dict[str, Any]) -> None:
    with ExitStack() as stack:
        for split in SPLITS:
            # Or `scm data convert` would go by the split that the corpus came with.
            mark = {NEW_SPLIT: split} if record["overruled"] else {}
            lines = (
                json.dumps(row | mark, ensure_ascii=False) + "\n"
                for row, own in zip(rows.records, splits, strict=True)
                if own == split
            )
            draft = stack.enter_context(replacing(folder / f"{split}.jsonl"))
            # Half an emoji is written as the JSON escape that it came as.
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.writelines(lines)
        write_record(record, stack.enter_context(replacing(folder / RECORD)))
