"""What the splits of a corpus share: threads, authors and texts."""

from collections.abc import Hashable, Sequence
from itertools import combinations

import pandas as pd

from scm_spacy.datasets.checks import text_key
from scm_spacy.datasets.options import Reading
from scm_spacy.datasets.posts import REMOVED, read_ids
from scm_spacy.datasets.sheets import require
from scm_spacy.datasets.splits import SPLITS, read_splits
from scm_spacy.datasets.whole_rows import WholeRows, read_whole_rows
from scm_spacy.errors import ScmError
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.record import recorded
from scm_spacy.io.sources import TablesInput
from scm_spacy.keywords import as_list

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
