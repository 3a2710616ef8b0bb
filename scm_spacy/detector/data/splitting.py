"""Split a corpus into train, dev and test with each thread on one side, and audit any split.

If a thread is in two splits, a model can score well just by knowing the thread. Test is the best
fold of whole threads, as `folds` defines it, and dev is the best fold of the rest. The rows are
written as they were given, with all their columns.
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
    CorpusOptions,
    Sheet,
    check_ids,
    read_posts,
    read_splits,
    require,
    split_column,
    text_names,
)
from scm_spacy.detector.data.threads import (
    Post,
    connected_groups,
    link_replies,
    text_key,
    thread_keys,
)
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.outputs import RECORD, write_atomically, write_record
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, TablesInput, open_sources
from scm_spacy.keywords import as_list
from scm_spacy.ratings.readers.sheet import without_summary_rows

_NOBODY = ("", *REMOVED)
SPLIT_FILES = [f"{split}.jsonl" for split in SPLITS]
_MOST_CLASSES = 200


@dataclass(frozen=True, kw_only=True)
class SplitOptions:
    """How a corpus is split.

    Args:
        label_column: The labels to stratify by. With several columns, each combination is a class.
        group_column: Rows that agree in any of these columns stay together. By default, threads
            are found by their reply links, and copies of a text in no thread stay together too.
        test_share: The share of all the rows for test.
        dev_share: The share of the remaining rows for dev.
        repeats: How many sets of folds to draw.
        size_weight: How much the share counts against the sizes of the groups.
        seed: The seed of the draws.
        text_column: The column of texts, if its name is unusual.
        author_column: The column of authors, for the audit.
        encoding: The encoding of text files that are not in UTF-8.
    """

    label_column: str | Sequence[str]
    group_column: str | Sequence[str] | None = None
    test_share: float = 0.2
    dev_share: float = 0.1
    repeats: int = 20
    size_weight: float = 1.0
    seed: int = 0
    text_column: str | None = None
    author_column: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for option, share in (("--test-share", self.test_share), ("--dev-share", self.dev_share)):
            if not 0.005 <= share <= 0.9:
                raise ScmError(f"{option} is {share}. Give a share from 0.005 to 0.9.")
        if self.repeats < 1 or self.seed < 0 or not self.size_weight >= 0:
            raise ScmError("--repeats must be 1 or more, and --seed and --size-weight 0 or more.")


@dataclass(frozen=True, eq=False)
class Split:
    """The result of `split_corpus`.

    Attributes:
        labels: A row for each `label`, with its rows in `train`, `dev` and `test`.
        audit: What the splits still share, as `audit_split` gives it.
        record: What `run.json` holds: the settings, counts, chosen folds and warnings.
    """

    labels: pd.DataFrame
    audit: pd.DataFrame
    record: dict[str, Any]


@dataclass(frozen=True)
class WholeRows:
    """The rows of a corpus as they were given, each also read as a post."""

    sheets: list[Sheet]
    records: list[dict[str, Any]]
    posts: list[Post]

    def columns(self, option: str, name: str) -> list[tuple[Sheet, int]]:
        """Where a column is in each file. They must all have it."""
        return [(sheet, sheet.named(option, name)) for sheet in self.sheets]

    def ids(self, option: str, name: str, role: str) -> list[str]:
        return [one for sheet, at in self.columns(option, name) for one in sheet.ids(at, role)]

    def groups(self, columns: Sequence[str]) -> list[int]:
        """A number for each row's group: by the named columns, or else by its conversation."""
        messages = link_replies(self.posts)
        keys: list[list[Hashable]] = [
            [message] if columns else thread_keys(post, message)
            for post, message in zip(self.posts, messages, strict=True)
        ]
        for name in columns:
            ids = self.ids("--group-column", name, "group")
            empty = ids.count("")
            if empty:
                warn(f"{empty:,} rows have nothing in {name!r}, so it joins them to no other row.")
            for row_keys, value in zip(keys, ids, strict=True):
                if value:
                    row_keys.append((name, value))
        return connected_groups(keys)

    def splits(self, column: str | None) -> list[str]:
        """The corpus's own split of each row, by a column or by the names of the files."""
        require(self.sheets, "--split-column", column)
        options, splits = CorpusOptions(split_column=column), []
        for sheet in self.sheets:
            splits += read_splits(sheet, options, by_name=True, guess=False)
        if len(set(splits)) < 2:
            raise ScmError(
                f"All the rows are in {splits[0]}. Give files named train, dev and test, or name "
                "the column of splits with --split-column."
            )
        return splits

    def joins_texts(self, groups: Sequence[int]) -> bool:
        """Whether any group is more than the rows of one text."""
        texts = (post.text for post in self.posts)
        return len(set(zip(groups, texts, strict=True))) > len(set(groups))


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
            rows.posts.extend(read_posts(sheet, CorpusOptions(text_column=text_column), None))
    if not rows.records:
        raise ScmError("The input has no rows. Give a table of texts with a header.")
    check_ids(rows.posts)
    return rows


def _records(table: WholeTable) -> list[dict[str, Any]]:
    columns = zip(table.header, table.columns, strict=True)
    used = [(name, cells) for name, cells in columns if name or any(cells)]
    header = [name for name, _ in used]
    twice = sorted({name for name in header if header.count(name) > 1})
    if twice:
        raise ScmError(f"{table.name} has several columns called {listing(twice)}. Rename them.")
    rows = zip(*(cells for _, cells in used), strict=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


def draw_splits(rows: WholeRows, options: SplitOptions) -> tuple[list[str], Split]:
    """The split of each row, and the result. Its record holds only what the draw found."""
    classes = _classes(rows, as_list(options.label_column))
    threads = rows.groups(as_list(options.group_column))
    groups = _in_order(rows, threads if options.group_column else _with_copies(rows, threads))
    split_of_group, chosen = _assign(class_counts(groups, classes), options)
    splits = [split_of_group[group] for group in groups]
    labels = _count_labels(classes, splits)
    # The groups may be authors, so the audit follows the reply links where there are any.
    linked = rows.groups([])
    audited = linked if rows.joins_texts(linked) else threads
    audit = overlaps(rows, splits, audited, options.author_column)
    found = {
        "counts": {
            "rows": {split: splits.count(split) for split in SPLITS},
            "groups": {split: split_of_group.count(split) for split in SPLITS},
        },
        "chosen": chosen,
        "overruled": any(split_column(sheet) is not None for sheet in rows.sheets),
        "audit": audit.to_dict("records"),
    }
    return splits, Split(labels, audit, found)


def _classes(rows: WholeRows, names: Sequence[str]) -> list[str]:
    if not names:
        raise ScmError("Name the labels to stratify by, with --label-column.")
    cells = []
    for name in names:
        columns = rows.columns("--label-column", name)
        # Once they are spread over the new splits, nothing shows that −1 is no class.
        by_sheet = zip(rows.sheets, unlabelled_rows(columns), strict=True)
        unlabelled = [sheet.place(row) for sheet, found in by_sheet for row in sorted(found)]
        if unlabelled:
            raise ScmError(
                f"{unlabelled[0]}: {name!r} is -1 in {len(unlabelled):,} rows that have no "
                "label. Leave those rows or their file out of the input, or empty those cells."
            )
        cells.append([cell for sheet, at in columns for cell in sheet.take(at, "label")])
    classes = [" & ".join(row) for row in zip(*cells, strict=True)]
    if len(set(classes)) > _MOST_CLASSES:
        raise ScmError(
            f"--label-column {listing(names)} has {len(set(classes)):,} different values, too "
            "many to stratify by. Name a column of classes."
        )
    return classes


def _with_copies(rows: WholeRows, threads: list[int]) -> list[int]:
    """Join the copies of a text too, but not in threads: a common "Yes" would join them all."""
    pairs = [(n, text_key(post.text)) for n, post in zip(threads, rows.posts, strict=True)]
    wordings = Counter(thread for thread, _ in set(pairs))
    return connected_groups([[n, text] if text and wordings[n] == 1 else [n] for n, text in pairs])


def _in_order(rows: WholeRows, groups: list[int]) -> list[int]:
    """Number the groups from 0 by their texts, so that the order of the rows does not matter."""
    members = defaultdict(list)
    for group, post in zip(groups, rows.posts, strict=True):
        members[group].append((text_key(post.text), post.id, post.thread))
    numbers = {g: n for n, g in enumerate(sorted(members, key=lambda g: sorted(members[g])))}
    return [numbers[group] for group in groups]


def _assign(counts: Array, options: SplitOptions) -> tuple[list[str], dict[str, Any]]:
    """The split of each group, and how well test and dev fit."""
    repeats, size_weight, seed = options.repeats, options.size_weight, options.seed
    splits, chosen = np.array(["train"] * len(counts)), {}
    for split, share in (("test", options.test_share), ("dev", options.dev_share)):
        left = np.flatnonzero(splits == "train")
        if len(left) < 2:
            raise ScmError(
                f"The rows fall into {len(counts):,} groups, too few to make three splits. Check "
                "--group-column."
            )
        held, fit = best_fold(counts[left], share, repeats, size_weight, seed)
        splits[left[held]] = split
        chosen[split] = fit
        if abs(fit["share"] - share) > share / 4:
            warn(f"{split} takes {fit['share']:.0%} for {share:.0%}: the groups allow no nearer.")
    return splits.tolist(), chosen


def _count_labels(classes: list[str], splits: list[str]) -> pd.DataFrame:
    counts = Counter(zip(classes, splits, strict=True))
    rows = [(name, *(counts[name, split] for split in SPLITS)) for name in sorted(set(classes))]
    table = pd.DataFrame(rows, columns=["label", *SPLITS])
    for split in SPLITS:
        absent = [name for name in table["label"][table[split] == 0] if name]
        if absent:
            warn(f"{split} has no row of {listing(absent)}.")
    return table


def write_splits(folder: Path, rows: WholeRows, splits: list[str], record: dict[str, Any]) -> None:
    with ExitStack() as stack:
        for split in SPLITS:
            # Without this, `scm data convert` would follow the split that the corpus came with.
            mark = {NEW_SPLIT: split} if record["overruled"] else {}
            lines = (
                json.dumps(row | mark, ensure_ascii=False) + "\n"
                for row, assigned in zip(rows.records, splits, strict=True)
                if assigned == split
            )
            draft = stack.enter_context(write_atomically(folder / f"{split}.jsonl"))
            # Half an emoji is written as the JSON escape that it came as.
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.writelines(lines)
        write_record(record, stack.enter_context(write_atomically(folder / RECORD)))


def overlaps(
    rows: WholeRows, splits: Sequence[str], groups: Sequence[int], author_column: str | None
) -> pd.DataFrame:
    """Count the threads, authors and texts that each two splits share."""
    kinds: dict[str, Sequence[Hashable]] = {
        "threads": groups if rows.joins_texts(groups) else [],
        "authors": [None if one in _NOBODY else one for one in _authors(rows, author_column)],
        "texts": [text_key(post.text) or None for post in rows.posts],
    }
    table = []
    for kind, keys in kinds.items():
        if all(key is None for key in keys):
            continue
        keys_of: dict[str, list[Hashable]] = {split: [] for split in SPLITS if split in splits}
        for split, key in zip(splits, keys, strict=True):
            keys_of[split].append(key)
        for first, second in combinations(keys_of, 2):
            in_first, in_second = set(keys_of[first]) - {None}, set(keys_of[second]) - {None}
            touched = sum(key in in_first for key in keys_of[second])
            counts = len(in_first & in_second), len(in_first | in_second), touched
            table.append((kind, first, second, *counts, touched / len(keys_of[second])))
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
        authors += sheet.ids(None if is_text else at, "author")
    return authors
