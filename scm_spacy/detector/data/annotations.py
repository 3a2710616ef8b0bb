"""Find the columns that hold each head's labels, and read their cells as answers.

A head may have a column of labels, a column for each rater's vote (`stereotype_a1`), a column of
soft labels (`stereotype_soft`), or a box of 0 and 1 for each label (`type.racist`, `type.sexist`).
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from scm_spacy.detector.data.sheets import CorpusOptions, Sheet, no_such_column, split_column
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, to_boolean, to_number
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import has_choices, is_bracketed, missing_among, split_labels, tidy
from scm_spacy.ratings.readers import names

#: The head of a column whose name says only that it holds labels.
UNNAMED = "label"
_PLAIN = re.compile(r"labels?|class|gold|gold_label|y")
_USUAL = re.compile(r"stereotype|implicit(ness)?|contextual(ity)?|sexis[mt]")
_STEREOTYPE = re.compile(r"(is_|has_)?stereo(types?|typical)?")
_VOTER = re.compile(r"(.+?)_(?:a|r|rater|annotator|coder)_?\d+")
# These could as well be classes or raters' names, so they are votes only if the user says so.
_NUMBERED = re.compile(r"(label|annotator|rater|coder)_?\d+")
_HELD_OUT = re.compile(
    r"(?<![a-z])(test(ing)?|dev|val(id(ation)?)?|unsupervised|unlabell?ed)(?![a-z])"
)
_SHARD = re.compile(r"-\d{5}-of-\d{5}")
#: A split of this many rows does not have a single class by chance.
_FEWEST_ROWS = 10


class Column(NamedTuple):
    head: str
    #: `label`, a rater's `vote`, a `soft` label, or a `box` that is ticked or not.
    kind: str
    at: int
    #: The label that a box stands for.
    box: str = ""
    multi: bool = False


class Answer(NamedTuple):
    """What one cell, or one row's boxes, say of a text."""

    row: int
    #: `label`, `vote` or `soft`.
    kind: str
    #: One label, except for a multi-label head.
    labels: tuple[str, ...]
    #: The boxes that were ticked or not, of a multi-label head that has boxes.
    asked: tuple[str, ...] = ()


class _Wanted(NamedTuple):
    option: str
    head: str
    column: str


def find_label_columns(sheets: list[Sheet], options: CorpusOptions) -> list[list[Column]]:
    """The columns of labels in each sheet. A head may be in only some of the sheets."""
    given = {"--label-column": options.label_column, "--multi-label": options.multi_label}
    wanted = [_parse_option(option, one) for option, some in given.items() for one in as_list(some)]
    found: list[list[Column]] = [[] for _ in sheets]
    for spec in wanted:
        matches = [_matching_columns(sheet, spec) for sheet in sheets]
        if not any(matches):
            raise no_such_column(sheets, spec.option, spec.column)
        for columns, more in zip(found, matches, strict=True):
            _add(columns, more)
    if not wanted:
        for sheet, columns in zip(sheets, found, strict=True):
            for spec in _usual_columns(sheet):
                _add(columns, _matching_columns(sheet, spec))
    if not any(found):
        raise ScmError(
            f"It is not clear which column of {sheets[0].table.name} holds the labels: "
            f"{listing(sheets[0].table.header, 40)}. Name it with --label-column."
        )
    return found


def head_name(column: str) -> str:
    """`label_sexist` holds the head `sexist`, and `Stereo` the head `stereotype`."""
    name = names.snake(column)
    if _PLAIN.fullmatch(name):
        return UNNAMED
    name = re.sub(r"^label_(?=\D)|_label$", "", name)
    return "stereotype" if _STEREOTYPE.fullmatch(name) else name


def _parse_option(option: str, given: str) -> _Wanted:
    """`given` is `COLUMN` or `HEAD=COLUMN`."""
    head, column = given.split("=", 1) if "=" in given else ("", given)
    if not head and "," in column:
        raise ScmError(
            f"{option} is {given!r}. Repeat the option for several heads, or write HEAD={given} "
            "if these columns are the labels of one."
        )
    is_numbered = _NUMBERED.fullmatch(f"{names.snake(column)}1")
    name = names.snake(head) or (UNNAMED if is_numbered else head_name(column))
    if not name:
        raise ScmError(f"{option} is {given!r}. Write COLUMN, or HEAD=COLUMN.")
    return _Wanted(option, name, column.strip())


def _usual_columns(sheet: Sheet) -> list[_Wanted]:
    """The heads to read when the user names none: an export's questions, or usual names."""
    if sheet.questions:
        boxed = {question.partition(".")[0]: "." in question for question in sheet.questions}
        return [_parse_option("--multi-label" if boxed[q] else "--label-column", q) for q in boxed]
    stems = []
    for at, column in enumerate(sheet.table.header):
        name = names.snake(column)
        voter = _VOTER.fullmatch(name)
        stem = voter[1] if voter else name.removesuffix("_soft")
        head = head_name(stem)
        prefixed = re.match(r"label_\D", stem) and not _is_about_labels(head)
        if at not in sheet.roles and (head == UNNAMED or _USUAL.fullmatch(head) or prefixed):
            stems.append(stem)
    return [_Wanted("--label-column", head_name(stem), stem) for stem in dict.fromkeys(stems)]


def _is_about_labels(name: str) -> bool:
    """Whether a column describes the labels, as `label_date` does, and holds none itself."""
    return names.is_bookkeeping(name) or name in ("name", "source", "confidence", "score", "count")


def _matching_columns(sheet: Sheet, spec: _Wanted) -> list[Column]:
    """The columns of labels, votes and soft labels for a head, or else its boxes."""
    multi, stem = spec.option == "--multi-label", names.snake(spec.column)
    label_at = sheet.find(spec.column)
    kinds: dict[str, list[int]] = defaultdict(list)
    if label_at is not None:
        kinds["label"].append(label_at)
    for at, name in enumerate(map(names.snake, sheet.table.header)):
        numbered = None if multi or label_at is not None else _NUMBERED.fullmatch(name)
        voter = _VOTER.fullmatch(name) or numbered
        if voter and voter[1] == stem:
            kinds["vote"].append(at)
        elif name == f"{stem}_soft" and not multi:
            kinds["soft"].append(at)
    if kinds:
        return [Column(spec.head, kind, at, multi=multi) for kind in kinds for at in kinds[kind]]
    boxes = _box_columns(sheet, spec)
    return [Column(spec.head, "box", at, box, multi) for at, box in boxes.items()]


def _box_columns(sheet: Sheet, spec: _Wanted) -> dict[int, str]:
    """The label that each box stands for. They are listed by the user, or share a prefix."""
    if "," not in spec.column:
        prefix = re.compile(rf"{re.escape(spec.column)}[._:](.+)", re.IGNORECASE)
        matches = enumerate(map(prefix.fullmatch, sheet.table.header))
        return {at: match[1] for at, match in matches if match}
    listed = [part.strip() for part in spec.column.split(",")]
    if all(sheet.find(name) is None for name in listed):
        return {}
    return {sheet.named(spec.option, name): name for name in listed}


def _add(columns: list[Column], more: list[Column]) -> None:
    if more and any(column.head == more[0].head for column in columns):
        raise ScmError(
            f"Two columns would both be the head {more[0].head!r}. Choose one with --label-column, "
            "or name each, as in --label-column HEAD=COLUMN."
        )
    columns += more


def read_answers(
    sheets: list[Sheet], columns: list[list[Column]], missing: list[str]
) -> dict[str, list[Answer]]:
    """The answers for each head, but for the `missing` labels. Rows count through all sheets."""
    answers: dict[str, list[Answer]] = defaultdict(list)
    no_label, start = set(map(label_key, missing)), 0
    sheets = _without_minus_ones(sheets, columns, no_label)
    for sheet, of_sheet in zip(sheets, columns, strict=True):
        for head in dict.fromkeys(column.head for column in of_sheet):
            chosen = [column for column in of_sheet if column.head == head]
            read = _read_boxes if chosen[0].kind == "box" else _read_cells
            answers[head] += read(sheet, chosen, no_label, start)
        start += len(sheet.table.lines)
    return {head: _respelled(found) for head, found in answers.items()}


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """`Yes` and `yes` are one label, and so are `1` and `1.0`."""
    number = to_number(label)
    return tidy(label).casefold() if number is None else f"{number + 0.0:.12g}"


def _read_cells(
    sheet: Sheet, columns: list[Column], no_label: set[str], start: int
) -> Iterator[Answer]:
    blank = missing_among({cell for one in columns for cell in sheet.table.columns[one.at]})
    for column in columns:
        for row, cell in enumerate(sheet.take(column.at, column.kind)):
            if cell in blank or label_key(cell) in no_label:
                continue
            several = column.multi or is_bracketed(cell) or has_choices(cell)
            labels = split_labels(cell) if several else [cell]
            if column.multi:
                labels = [x for x in labels if not is_missing(x) and label_key(x) not in no_label]
            elif len(labels) != 1:
                raise ScmError(
                    f"{sheet.place(row)}: {listing([cell])} is a list of labels. Give "
                    f"--multi-label {sheet.table.header[column.at]}."
                )
            yield Answer(start + row, column.kind, tuple(labels))


def _read_boxes(
    sheet: Sheet, columns: list[Column], no_label: set[str], start: int
) -> Iterator[Answer]:
    boxes = [column.box for column in columns]
    for row, cells in enumerate(zip(*(sheet.take(c.at, "label") for c in columns), strict=True)):
        filled = [pair for pair in zip(boxes, cells, strict=True) if not is_missing(pair[1])]
        said = {box: label_key(cell) for box, cell in filled if label_key(cell) not in no_label}
        place = sheet.place(row)
        for box, word in said.items():
            if to_boolean(word) is None:
                raise ScmError(f"{place}: {box!r} is {listing([word])}. Write 1, 0 or nothing.")
        ticked = tuple(box for box, word in said.items() if to_boolean(word))
        if said and not columns[0].multi and len(ticked) != 1:
            raise ScmError(
                f"{place}: {len(ticked)} columns of {columns[0].head!r} are ticked, not one. Give "
                "--multi-label in place of --label-column if a text may have any number."
            )
        if said:
            yield Answer(start + row, "label", ticked, tuple(said))


def _respelled(answers: list[Answer]) -> list[Answer]:
    """Give each label one spelling: the shortest for a number, and the commonest for a word."""
    counts = Counter(label for answer in answers for label in (*answer.labels, *answer.asked))
    usual = {label_key(x): tidy(x) for x in sorted(counts, key=lambda x: (counts[x], x))}
    new = {x: usual[label_key(x)] if to_number(x) is None else label_key(x) for x in counts}
    return [
        Answer(row, kind, tuple(new[x] for x in labels), tuple(new[x] for x in asked))
        for row, kind, labels, asked in answers
    ]


def _without_minus_ones(
    sheets: list[Sheet], columns: list[list[Column]], no_label: set[str]
) -> list[Sheet]:
    """The sheets, with an empty cell where −1 means no label."""
    if "-1" in no_label:
        return sheets
    cells = [list(sheet.table.columns) for sheet in sheets]
    places = defaultdict(list)
    for number, of_sheet in enumerate(columns):
        for column in of_sheet:
            if column.kind in ("label", "box"):
                places[column.head, column.box].append((number, column.at))
    for found in places.values():
        unlabelled = unlabelled_rows([(sheets[number], at) for number, at in found])
        for (number, at), rows in zip(found, unlabelled, strict=True):
            cells[number][at] = ["" if n in rows else x for n, x in enumerate(cells[number][at])]
    return [
        replace(sheet, table=replace(sheet.table, columns=of_sheet))
        for sheet, of_sheet in zip(sheets, cells, strict=True)
    ]


def unlabelled_rows(columns: Sequence[tuple[Sheet, int]]) -> list[set[int]]:
    """For one column of labels in each of several sheets, the rows whose −1 means no label.

    Hugging Face's datasets write −1 for no label, but on a scale of −1, 0 and 1 it is a class. It
    is no label in a held-out split that has nothing else. In Hugging Face's own files it is also
    none in a `ClassLabel`, or beside classes that are numbered 0, 1, 2 and so on.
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
    held_out = [(number, split) for number, split in splits if _HELD_OUT.search(split)]
    blank = [key for key in held_out if set(splits[key].values()) == {-1}]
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
    """What the corpus calls each row's split, even with `ignore_split`."""
    at = next((at for at, role in sheet.roles.items() if role == "split"), split_column(sheet))
    if at is not None:
        return [cell.lower() for cell in sheet.table.columns[at]]
    path = PurePath(sheet.table.name)
    folder = path.parent.name.lower()
    name = folder if folder in ("test", "dev", "validation") else names.snake(path.name)
    return [name] * len(sheet.table.lines)
