"""Find the columns that hold each head's labels.

Hugging Face's datasets write −1 for no label, but on a scale of −1, 0 and 1 it is a class.

Read the cells of the label columns, in one spelling for each label.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from scm_spacy.detector.data.sheets import Reading, Sheet, no_such_column, split_column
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


class Column(NamedTuple):
    head: str
    #: `label`, a rater's `vote`, a `soft` label, or a `box` that is ticked or not.
    kind: str
    at: int
    #: The label that a box stands for.
    box: str = ""
    multi: bool = False


@dataclass(frozen=True)
class Spec:
    option: str
    head: str
    column: str


def find_label_columns(sheets: list[Sheet], reading: Reading) -> list[list[Column]]:
    """For each sheet. A head may be in only some of them."""
    given = {"--label-column": reading.label_column, "--multi-label": reading.multi_label}
    specs = [_spec(option, one) for option, some in given.items() for one in as_list(some)]
    found: list[list[Column]] = [[] for _ in sheets]
    for spec in specs:
        matches = [list(_columns(sheet, spec)) for sheet in sheets]
        if not any(matches):
            raise no_such_column(sheets, spec.option, spec.column)
        for columns, more in zip(found, matches, strict=True):
            _add(columns, more)
    if not specs:
        for sheet, columns in zip(sheets, found, strict=True):
            for spec in _usual(sheet):
                _add(columns, list(_columns(sheet, spec)))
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


def _add(columns: list[Column], more: list[Column]) -> None:
    if more and any(column.head == more[0].head for column in columns):
        raise ScmError(
            f"Two columns would both be the head {more[0].head!r}. Choose one with --label-column, "
            "or name each, as in --label-column HEAD=COLUMN."
        )
    columns += more


def _spec(option: str, given: str) -> Spec:
    head, _, column = given.partition("=") if "=" in given else ("", "", given)
    if not head and "," in column:
        raise ScmError(
            f"{option} is {given!r}. Repeat the option for several heads, or write HEAD={given} "
            "if these columns are the labels of one."
        )
    own = UNNAMED if _NUMBERED.fullmatch(f"{names.snake(column)}1") else head_name(column)
    if not (name := names.snake(head) or own):
        raise ScmError(f"{option} is {given!r}. Write COLUMN, or HEAD=COLUMN.")
    return Spec(option, name, column.strip())


def _usual(sheet: Sheet) -> list[Spec]:
    if sheet.questions:
        boxed = {question.partition(".")[0]: "." in question for question in sheet.questions}
        return [
            _spec("--multi-label" if many else "--label-column", q) for q, many in boxed.items()
        ]
    stems = []
    for at, column in enumerate(sheet.table.header):
        name = names.snake(column)
        voter = _VOTER.fullmatch(name)
        stem = voter[1] if voter else name.removesuffix("_soft")
        head = head_name(stem)
        prefixed = re.match(r"label_\D", stem) and not _is_about_labels(head)
        if at not in sheet.roles and (head == UNNAMED or _USUAL.fullmatch(head) or prefixed):
            stems.append(stem)
    return [Spec("--label-column", head_name(stem), stem) for stem in dict.fromkeys(stems)]


def _is_about_labels(name: str) -> bool:
    """As `label_date` and `label_text` are."""
    return names.is_bookkeeping(name) or name in ("name", "source", "confidence", "score", "count")


def _columns(sheet: Sheet, spec: Spec) -> Iterator[Column]:
    header, multi = sheet.table.header, spec.option == "--multi-label"
    stem = names.snake(spec.column)
    kinds: dict[str, list[int]] = defaultdict(list)
    if (own := sheet.find(spec.column)) is not None:
        kinds["label"].append(own)
    for at, name in enumerate(map(names.snake, header)):
        numbered = None if multi or own is not None else _NUMBERED.fullmatch(name)
        if (voter := _VOTER.fullmatch(name) or numbered) and voter[1] == stem:
            kinds["vote"].append(at)
        elif name == f"{stem}_soft" and not multi:
            kinds["soft"].append(at)
    for kind, columns in kinds.items():
        yield from (Column(spec.head, kind, at, multi=multi) for at in columns)
    if kinds:
        return
    if "," in spec.column:
        parts = {part.strip(): sheet.find(part.strip()) for part in spec.column.split(",")}
        boxes = {at: part for part, at in parts.items() if at is not None}
        if boxes and (absent := [part for part, at in parts.items() if at is None]):
            raise no_such_column([sheet], spec.option, absent[0])
    else:
        prefix = re.compile(rf"{re.escape(spec.column)}[._:](.+)", re.IGNORECASE)
        boxes = {at: m[1] for at, name in enumerate(header) if (m := prefix.fullmatch(name))}
    yield from (Column(spec.head, "box", at, box, multi) for at, box in boxes.items())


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


class Answer(NamedTuple):
    """What one cell, or one row's boxes, say of a text."""

    row: int
    #: `label`, `vote` or `soft`.
    kind: str
    #: The column of a vote, since one rater's row may hold several.
    voter: int
    #: One label, except for a multi-label head.
    labels: tuple[str, ...]
    #: The boxes that were ticked or not, of a multi-label head that has boxes.
    asked: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def folded(label: str) -> str:
    """`Yes` and `yes` are one label, and so are `1` and `1.0`."""
    number = to_number(label)
    return tidy(label).casefold() if number is None else f"{number + 0.0:.12g}"


def read_answers(
    sheets: list[Sheet], columns: list[list[Column]], missing: list[str]
) -> dict[str, list[Answer]]:
    """The answers for each head. Rows are numbered through all the sheets."""
    answers: dict[str, list[Answer]] = defaultdict(list)
    absent, start = set(map(folded, missing)), 0
    for sheet, own in zip(_without_minus_ones(sheets, columns, absent), columns, strict=True):
        for head in dict.fromkeys(column.head for column in own):
            chosen = [column for column in own if column.head == head]
            read = _boxes if chosen[0].kind == "box" else _cells
            answers[head] += read(sheet, chosen, absent, start)
        start += len(sheet.table.lines)
    return {head: _respelled(found) for head, found in answers.items()}


def _without_minus_ones(
    sheets: list[Sheet], columns: list[list[Column]], absent: set[str]
) -> list[Sheet]:
    """The sheets, with an empty cell where −1 means no label."""
    if "-1" in absent:
        return sheets
    cells = [list(sheet.table.columns) for sheet in sheets]
    places = defaultdict(list)
    for number, own in enumerate(columns):
        for column in own:
            if column.kind in ("label", "box"):
                places[column.head, column.box].append((number, column.at))
    for found in places.values():
        unlabelled = unlabelled_rows([(sheets[number], at) for number, at in found])
        for (number, at), rows in zip(found, unlabelled, strict=True):
            cells[number][at] = ["" if n in rows else x for n, x in enumerate(cells[number][at])]
    return [
        replace(sheet, table=replace(sheet.table, columns=own))
        for sheet, own in zip(sheets, cells, strict=True)
    ]


def _cells(sheet: Sheet, columns: list[Column], absent: set[str], start: int) -> Iterator[Answer]:
    blank = missing_among({cell for one in columns for cell in sheet.table.columns[one.at]})
    for column in columns:
        voter = column.at if column.kind == "vote" else -1
        for row, cell in enumerate(sheet.take(column.at, column.kind)):
            if cell in blank or folded(cell) in absent:
                continue
            several = column.multi or is_bracketed(cell) or has_choices(cell)
            labels = split_labels(cell) if several else [cell]
            if column.multi:
                labels = [x for x in labels if not is_missing(x) and folded(x) not in absent]
            elif len(labels) != 1:
                raise ScmError(
                    f"{sheet.table.name}, line {sheet.table.lines[row]}: {listing([cell])} is a "
                    f"list of labels. Give --multi-label {sheet.table.header[column.at]}."
                )
            yield Answer(start + row, column.kind, voter, tuple(labels))


def _boxes(sheet: Sheet, columns: list[Column], absent: set[str], start: int) -> Iterator[Answer]:
    table, boxes = sheet.table, [column.box for column in columns]
    for row, cells in enumerate(zip(*(sheet.take(c.at, "label") for c in columns), strict=True)):
        said = {
            b: folded(cell) for b, cell in zip(boxes, cells, strict=True) if not is_missing(cell)
        }
        said = {box: word for box, word in said.items() if word not in absent}
        place = f"{table.name}, line {table.lines[row]}"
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
            yield Answer(start + row, "label", -1, ticked, tuple(said))


def _respelled(answers: list[Answer]) -> list[Answer]:
    """Numbers in their shortest spelling, and words in their commonest."""
    counts = Counter(label for answer in answers for label in (*answer.labels, *answer.asked))
    usual = {folded(x): tidy(x) for x in sorted(counts, key=lambda x: (counts[x], x))}
    new = {x: usual[folded(x)] if to_number(x) is None else folded(x) for x in counts}
    return [
        Answer(row, kind, voter, tuple(new[x] for x in labels), tuple(new[x] for x in asked))
        for row, kind, voter, labels, asked in answers
    ]
