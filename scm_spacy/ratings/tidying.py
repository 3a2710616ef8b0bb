"""Mend the shape of a table before its layout is looked for."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from scm_spacy.errors import ScmError
from scm_spacy.io.cells import is_yes_or_no, truth
from scm_spacy.io.columns import plain_name
from scm_spacy.io.tables import WholeTable
from scm_spacy.lexicon.numbers import to_number
from scm_spacy.ratings import names
from scm_spacy.ratings.cells import JOIN, is_bracketed, split_list


def with_header(table: WholeTable, known: frozenset[str]) -> WholeTable:
    """A list per item, as VADER has it, is the one layout that is clear without a header."""
    below = [cells[0] for cells in table.columns if cells]
    worded = all(cell and to_number(cell) is None for cell in below)
    if "" in table.header[1:] and worded and any(plain_name(cell) in known for cell in below):
        # What was taken for the header only names groups of columns.
        return replace(rows_of(table, slice(1, None)), header=below, header_line=table.lines[0])
    first, *rest = table.header or [""]
    lists = [at for at, cell in enumerate(table.header) if at and _is_list_of_numbers(cell)]
    if lists:
        header = ["term", *([""] * len(rest))]
        header[lists[-1]] = "ratings"
        return table.headed(header)
    named = any(plain_name(name) in known for name in table.header) or names.is_bookkeeping(first)
    numbers = not named and any(to_number(cell) is not None for cell in rest)
    columns = zip(table.header, table.columns, strict=True)
    labels = rest and all(name and cells.count(name) for name, cells in columns)
    # A DataFrame's columns may be numbered, and still be its header.
    if table.header_line and (numbers or (labels and len(set(table.header)) < len(table.header))):
        raise ScmError(
            f"{table.name}, line {table.header_line}: the table has no header. Add a first line "
            "that names the columns, such as `item,rater,rating` or `rater1,rater2,rater3`."
        )
    return table


def _is_list_of_numbers(cell: str) -> bool:
    parts = split_list(cell)
    several = len(parts) > 2 or is_bracketed(cell)
    return several and all(to_number(part) is not None for part in parts)


def rows_of(table: WholeTable, rows: slice) -> WholeTable:
    return replace(table, lines=table.lines[rows], columns=[cells[rows] for cells in table.columns])


def with_choices_joined(table: WholeTable) -> WholeTable:
    """Make one column of the true/false columns `x.a`, `x.b`… of a radio button.

    Those of check boxes, of which any number may be ticked, stay as they are.
    """
    families = defaultdict(list)
    for at, name in enumerate(table.header):
        form = name.startswith("Answer.")
        stem, dot, choice = name.removeprefix("Answer.").partition(".")
        if dot and not name.startswith("Input."):
            families["Answer." * form + stem].append((at, choice))
    columns = dict(enumerate(zip(table.header, table.columns, strict=True)))
    for stem, members in families.items():
        cells = [table.columns[at] for at, _ in members]
        if len(members) < 2 or not is_yes_or_no(said := set().union(*cells)):
            continue
        ticked = set(filter(truth, said))
        ticks = np.array([[cell in ticked for cell in one] for one in cells], bool).T
        counts = ticks.sum(axis=1)
        choices = np.array([choice for _, choice in members])
        if len(set(choices)) < len(choices):
            raise ScmError(f"{table.name} has two columns for one choice of {stem}. Rename one.")
        # A form's question may go unanswered. In a corpus, no tick means that none applies.
        radio = (counts <= 1 if stem.startswith("Answer.") else counts == 1).mean() >= 0.99
        if radio or all(choice.lower().startswith("option") for choice in choices):
            for at, _ in members[1:]:
                del columns[at]
            columns[members[0][0]] = stem, [JOIN.join(choices[row]) for row in ticks]
    header = [name for name, _ in columns.values()]
    return replace(table, header=header, columns=[cells for _, cells in columns.values()])
