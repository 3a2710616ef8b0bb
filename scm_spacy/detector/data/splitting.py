"""The rows of a corpus as they were given, for commands that sort them and change none.

What the splits of a corpus share: threads, authors and texts.

Split a corpus into train, dev and test, with each conversation on one side.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.detector.data.annotations import unlabelled_rows
from scm_spacy.detector.data.folds import best_fold, class_counts
from scm_spacy.detector.data.sheets import (
    NEW_SPLIT,
    REMOVED,
    SPLITS,
    Reading,
    Sheet,
    no_such_column,
    read_ids,
    read_posts,
    read_splits,
    require,
    rounded_id_message,
    split_column,
    text_names,
)
from scm_spacy.detector.data.threads import Post, connect, link, text_key, thread_keys
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.outputs import (
    RECORD,
    check_outputs,
    new_record,
    recorded,
    write_atomically,
    write_record,
)
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, TablesInput, open_sources
from scm_spacy.keywords import as_list
from scm_spacy.ratings.readers.sheet import without_summary_rows


@dataclass(frozen=True)
class WholeRows:
    sheets: list[Sheet]
    records: list[dict[str, Any]]
    posts: list[Post]

    def cells(self, option: str, name: str, role: str) -> list[str]:
        """A column that every file must have."""
        return [cell for sheet, at in self._places(option, name) for cell in sheet.take(at, role)]

    def unlabelled(self, name: str) -> list[Post]:
        """The rows in which the −1 of a column of labels means that they have none."""
        found, start = [], 0
        columns = self._places("--label-column", name)
        for sheet, rows in zip(self.sheets, unlabelled_rows(columns), strict=True):
            found += [self.posts[start + row] for row in sorted(rows)]
            start += len(sheet.table.lines)
        return found

    def ids(self, option: str, name: str, role: str) -> list[str]:
        return [
            one for sheet, at in self._places(option, name) for one in read_ids(sheet, at, role)
        ]

    def groups(self, columns: Sequence[str]) -> list[int]:
        """A number for each row's group: by the named columns, or else by its conversation."""
        messages = link(self.posts)
        keys: list[list[Hashable]] = [
            [message] if columns else thread_keys(post, message)
            for post, message in zip(self.posts, messages, strict=True)
        ]
        for name in columns:
            ids = self.ids("--group-column", name, "group")
            if empty := ids.count(""):
                warn(f"{empty:,} rows have nothing in {name!r}, so it joins them to no other row.")
            for own, one in zip(keys, ids, strict=True):
                own += [(name, one)] if one else []
        return connect(keys)

    def joins_texts(self, groups: Sequence[int]) -> bool:
        """Whether any group is more than the rows of one text."""
        texts = (post.text for post in self.posts)
        return len(set(zip(groups, texts, strict=True))) > len(set(groups))

    def _places(self, option: str, name: str) -> list[tuple[Sheet, int]]:
        places = []
        for sheet in self.sheets:
            if (at := sheet.find(name)) is None:
                raise no_such_column([sheet], option, name)
            places.append((sheet, at))
        return places


def read_whole_rows(
    inputs: TablesInput, text_column: str | None, encoding: str | None
) -> WholeRows:
    rows = WholeRows([], [], [])
    names = text_names(text_column)
    for source in open_sources(inputs, names, strip=False, encoding=encoding, has_option=True):
        if isinstance(source, Records):
            sheet, records = Sheet(source.as_table()), source.records
        else:
            stripped = [[cell.strip() for cell in column] for column in source.columns]
            sheet = Sheet(without_summary_rows(replace(source, columns=stripped)))
            records = _records(source)[: len(sheet.table.lines)]
        if records:
            rows.sheets.append(sheet)
            rows.records.extend(records)
            rows.posts.extend(read_posts(sheet, Reading(text_column=text_column), None))
    if not rows.records:
        raise ScmError("The input has no rows. Give a table of texts with a header.")
    if message := rounded_id_message(rows.posts):
        warn(message)
    return rows


def _records(table: WholeTable) -> list[dict[str, Any]]:
    used = [
        pair for pair in zip(table.header, table.columns, strict=True) if pair[0] or any(pair[1])
    ]
    header = [name for name, _ in used]
    if twice := sorted({name for name in header if header.count(name) > 1}):
        raise ScmError(f"{table.name} has several columns called {listing(twice)}. Rename them.")
    rows = zip(*(cells for _, cells in used), strict=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


_NOBODY = ("", *REMOVED)


@recorded("data audit")
def audit_split(
    corpus: TablesInput,
    *,
    group_column: str | Sequence[str] | None = None,
    author_column: str | None = None,
    split_column: str | None = None,
    text_column: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Count the threads, authors and texts that each pair of splits shares.

    The splits are told by a column, or by the names of the files. A row has the `kind`, the two
    splits, how many are `shared` of the `total` in the two, and the `rows` of the second that
    this touches, also as a `share` of it. A kind that the corpus does not show has no rows.
    """
    rows = read_whole_rows(corpus, text_column, encoding)
    require(rows.sheets, "--split-column", split_column)
    reading = Reading(split_column=split_column)
    splits = [
        name
        for sheet in rows.sheets
        for name in read_splits(sheet, reading, by_name=True, guess=False)
    ]
    if len(set(splits)) < 2:
        raise ScmError(
            f"All the rows are in {splits[0]}. Give files named train, dev and test, or name the "
            "column of splits with --split-column."
        )
    table = overlaps(rows, splits, rows.groups(as_list(group_column)), author_column)
    table.attrs["inputs"] = [sheet.account() for sheet in rows.sheets]
    table.attrs["settings"] = {
        "group_column": as_list(group_column),
        "author_column": author_column,
        "split_column": split_column,
        "text_column": text_column,
        "encoding": encoding,
    }
    return table


def overlaps(
    rows: WholeRows, splits: Sequence[str], groups: Sequence[int], author_column: str | None
) -> pd.DataFrame:
    kinds: dict[str, Sequence[Hashable]] = {
        "threads": groups if rows.joins_texts(groups) else [],
        "authors": [None if one in _NOBODY else one for one in _authors(rows, author_column)],
        "texts": [text_key(post.text) or None for post in rows.posts],
    }
    table = []
    for kind, keys in kinds.items():
        if all(key is None for key in keys):
            continue
        sides: dict[str, list[Hashable]] = {split: [] for split in SPLITS if split in splits}
        for split, key in zip(splits, keys, strict=True):
            sides[split].append(key)
        for first, second in combinations(sides, 2):
            ours, theirs = set(sides[first]) - {None}, set(sides[second]) - {None}
            touched = sum(key in ours for key in sides[second])
            counts = len(ours & theirs), len(ours | theirs), touched, touched / len(sides[second])
            table.append((kind, first, second, *counts))
    columns = ["kind", "first", "second", "shared", "total", "rows", "share"]
    return pd.DataFrame(table, columns=columns)


def _authors(rows: WholeRows, column: str | None) -> list[str]:
    if column:
        return rows.ids("--author-column", column, "author")
    authors = []
    for sheet in rows.sheets:
        at = sheet.find(*FIELDS["author"])
        # In a dialogue, the column `user` may be what the user wrote.
        is_text = at is not None and sheet.roles.get(at) == "text"
        authors += read_ids(sheet, None if is_text else at, "author")
    return authors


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
            draft = stack.enter_context(write_atomically(folder / f"{split}.jsonl"))
            # Half an emoji is written as the JSON escape that it came as.
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.writelines(lines)
        write_record(record, stack.enter_context(write_atomically(folder / RECORD)))
