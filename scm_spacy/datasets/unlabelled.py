"""Hugging Face's datasets write −1 for no label, but on a scale of −1, 0 and 1 it is a class."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath

from scm_spacy.datasets.sheets import Sheet
from scm_spacy.datasets.splits import split_column
from scm_spacy.errors import warn
from scm_spacy.io.cells import is_missing
from scm_spacy.lexicon.numbers import to_number
from scm_spacy.ratings import names

_HELD_OUT = re.compile(
    r"(?<![a-z])(test(ing)?|dev|val(id(ation)?)?|unsupervised|unlabell?ed)(?![a-z])"
)
_SHARD = re.compile(r"-\d{5}-of-\d{5}")
# A split of so many rows does not have one class by chance.
_FEWEST_ROWS = 10


def unlabelled_rows(columns: Sequence[tuple[Sheet, int]]) -> list[set[int]]:
    """For one column of labels in each of several sheets, the rows whose −1 means no label.

    They are those of a held-out split that has no other label. In Hugging Face's own files they are
    also those of a `ClassLabel`, and those among classes that are numbered 0, 1, 2 and so on.
    """
    splits: dict[tuple[int, str], dict[int, float | None]] = defaultdict(dict)
    found: list[set[int]] = [set() for _ in columns]
    for number, (sheet, at) in enumerate(columns):
        cells = sheet.table.columns[at]
        values = {cell: to_number(cell) for cell in set(cells) if not is_missing(cell)}
        declared = -1 in values.values() and _is_class_label(sheet, at)
        for row, (split, cell) in enumerate(zip(_split_names(sheet), cells, strict=True)):
            if declared and values.get(cell) == -1:
                found[number].add(row)
            elif cell in values:
                splits[number, split][row] = values[cell]
    blank = [
        key
        for key, rows in splits.items()
        if set(rows.values()) == {-1} and _HELD_OUT.search(key[1])
    ]
    others = {value for key, rows in splits.items() if key not in blank for value in rows.values()}
    for number, split in blank:
        if len(others) > 1 and (-1 not in others or len(splits[number, split]) >= _FEWEST_ROWS):
            found[number].update(splits[number, split])
    if len(others) > 3 and others == set(range(-1, len(others) - 1)):
        if all(_SHARD.search(sheet.table.name) for sheet, _ in columns):
            for (number, _), rows in splits.items():
                found[number].update(row for row, value in rows.items() if value == -1)
        else:
            sheet, at = columns[0]
            warn(
                f"{sheet.table.name}: -1 is a class of {sheet.table.header[at]!r}, beside 0 to "
                f"{len(others) - 2}. If it means no label, give --missing=-1 to `scm data convert`."
            )
    return found


def _is_class_label(sheet: Sheet, at: int) -> bool:
    """Whether a Parquet file's metadata says that a column numbers its classes from 0."""
    import pyarrow.parquet as pq

    path = Path(sheet.table.name)
    if path.suffix.lower() != ".parquet" or not path.is_file():
        return False
    try:
        features = json.loads(pq.read_schema(path).metadata[b"huggingface"])["info"]["features"]
        return bool(features[sheet.table.header[at]]["_type"] == "ClassLabel")
    except (KeyError, TypeError, ValueError):
        return False


def _split_names(sheet: Sheet) -> list[str]:
    """What the corpus calls each row's split, also where that is not followed."""
    named = (at for at, role in sheet.roles.items() if role == "split")
    if (at := next(named, split_column(sheet))) is not None:
        return [cell.lower() for cell in sheet.table.columns[at]]
    path = PurePath(sheet.table.name)
    folder = path.parent.name.lower()
    own = folder if folder in ("test", "dev", "validation") else names.snake(path.name)
    return [own] * len(sheet.table.lines)
