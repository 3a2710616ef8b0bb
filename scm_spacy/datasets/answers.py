"""Read the cells of the label columns, in one spelling for each label."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from scm_spacy.datasets.label_columns import Column
from scm_spacy.datasets.sheets import Sheet
from scm_spacy.datasets.unlabelled import unlabelled_rows
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.cells import is_missing, truth
from scm_spacy.lexicon.numbers import to_number
from scm_spacy.ratings.cells import has_choices, is_bracketed, missing_among, split_labels, tidy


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
            if truth(word) is None:
                raise ScmError(f"{place}: {box!r} is {listing([word])}. Write 1, 0 or nothing.")
        ticked = tuple(box for box, word in said.items() if truth(word))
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
