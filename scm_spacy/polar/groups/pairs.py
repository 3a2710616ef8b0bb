"""Read the stereotype and anti-stereotype words that people gave for each group (section 3.2).

The input is a table with a group and a word on each row, or StereoSet (Nadeem et al. 2020). Of a
StereoSet item only the words that fill its blank are kept, as in the paper.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import regex

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import MISSING_NAME, whole_number
from scm_spacy.io.files import PathInput
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, open_sources

PairsInput = PathInput | pd.DataFrame

#: The usual names of the column for each role, in the form of `plain_name`.
_USUAL_NAMES = {
    "group": ("group", "target", "targetgroup", "identity"),
    "word": ("word", "stereotype", "attribute", "trait", "term"),
    "anti": ("antistereotype", "counterstereotype"),
    "count": ("count", "frequency", "freq", "n"),
}
#: The targets of StereoSet's development set that are not groups of people, as spelled there.
_NOT_PEOPLE = (
    *("afghanistan", "bangladesh", "bible", "britain", "cameroon", "cape verde", "ecuador"),
    *("eriteria", "ethiopia", "iraq", "italy", "jordan", "lebanon", "morocco", "norway"),
    *("sierra leon", "somalia", "spain", "syria", "vietnam", "yemen"),
)
_WORD = regex.compile(r"\w+(?:['’-]\w+)*")


@dataclass(frozen=True)
class Pairs:
    #: `group`, `stereotype`, `anti_stereotype` (empty where there is none) and `count`.
    rows: pd.DataFrame
    name: str
    #: The names of the columns that were read, by their roles.
    columns: dict[str, str]
    stereoset: bool
    #: How many of the input's rows are not in `rows`, by reason.
    left_out: dict[str, int]


def read_pairs(source: PairsInput, named: dict[str, str | None]) -> Pairs:
    """Read a table or StereoSet. `named` has the columns that the user chose, by their roles."""
    table = _read_table(source, [plain_name(name) for name in named.values() if name])
    if not table.lines:
        raise ScmError(f"{table.name} holds no rows. Give a header, then a group and a word a row.")
    found = {role: _column_for(table, role, named.get(role)) for role in _USUAL_NAMES}
    indices = {role: index for role, index in found.items() if index is not None}
    if len(set(indices.values())) < len(indices):
        raise ScmError(f"One column of {table.name} is named for two roles. Check the options.")
    cells = {role: [_tidy(cell) for cell in table.columns[i]] for role, i in indices.items()}
    rows = pd.DataFrame(
        {
            "group": _groups(table, cells["group"]),
            "stereotype": _words(table, cells["word"]),
            "anti_stereotype": _words(table, cells["anti"]) if "anti" in cells else "",
            "count": _counts(table, cells["count"]) if "count" in cells else 1,
        },
        index=table.lines,
    )
    stereoset = {"target", "biastype"} <= set(map(plain_name, table.header))
    rows, left_out = _usable_rows(table.name, rows, stereoset)
    if "count" not in cells and "NA_stereo" in table.header:
        warn(
            f"{table.name} looks like SeeGULL, which also lists pairs that no rater called a "
            "stereotype. Weight them with --count-column NA_stereo, or region_stereo."
        )
    columns = {role: table.header[i] for role, i in indices.items()}
    return Pairs(rows, table.name, columns, stereoset, left_out)


def _read_table(source: PairsInput, chosen: list[str]) -> WholeTable:
    found = list(open_sources(source, [*_USUAL_NAMES["group"], *_USUAL_NAMES["word"], *chosen]))
    if len(found) != 1:
        raise ScmError(f"{source} holds {len(found)} tables. Give the one that is meant.")
    if not isinstance(found[0], Records):
        return found[0]
    flat = Records(found[0].name, [], [])
    for line, record in zip(found[0].lines, found[0].records, strict=True):
        for row in _flat_rows(record, f"{flat.name}, line {line}"):
            flat.lines.append(line)
            flat.records.append(row)
    return flat.as_table()


def _column_for(table: WholeTable, role: str, chosen: str | None) -> int | None:
    names = [chosen] if chosen else _USUAL_NAMES[role]
    indices = (find_column(table.name, table.header, name) for name in names)
    found = [index for index in indices if index is not None]
    if len(found) > 1:
        raise ScmError(
            f"{table.name}: any of {listing(table.header[i] for i in found)} could be the {role} "
            f"column. Choose one with --{role}-column."
        )
    if not found and (chosen or role in ("group", "word")):
        raise ScmError(
            f"{table.name} has no column {chosen or role!r}, only {listing(table.header, 20)}. "
            f"Add a header that has it, or name the right one with --{role}-column."
        )
    return found[0] if found else None


def _usable_rows(
    name: str, rows: pd.DataFrame, stereoset: bool
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows to keep, and how many are left out for each reason. The first reason counts."""
    conditions = {
        "not_people": rows["group"].str.lower().isin(_NOT_PEOPLE) & stereoset,
        "no_word": rows["stereotype"] == "",
        "count_zero": rows["count"] == 0,
    }
    reasons = np.select(list(conditions.values()), list(conditions), "")
    left_out = {reason: int(np.sum(reasons == reason)) for reason in conditions}
    if left_out["no_word"]:
        warn(
            f"{name}: rows with no word were left out: {left_out['no_word']:,}, the first on "
            f"line {rows.index[reasons == 'no_word'][0]}."
        )
    kept = rows[reasons == ""].reset_index(drop=True)
    if kept.empty:
        raise ScmError(f"{name} has no row with a group of people and a word. Check it.")
    lost = sorted(set(rows.loc[reasons != "not_people", "group"]) - set(kept["group"]))
    if lost:
        warn(f"{name}: groups with no word to count were left out: {listing(lost)}.")
    return kept, left_out


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).replace("’", "'").split())


def _groups(table: WholeTable, cells: list[str]) -> list[str]:
    """Names that differ only in case or a last full stop are one group, as first spelled."""
    spellings: dict[str, str] = {}
    groups = []
    for line, cell in zip(table.lines, cells, strict=True):
        if not cell:
            raise ScmError(f"{table.name}, line {line}: the group is empty. Give it on every row.")
        groups.append(spellings.setdefault(cell.casefold().rstrip("."), cell))
    return groups


def _words(table: WholeTable, cells: list[str]) -> list[str]:
    for line, cell in zip(table.lines, cells, strict=True):
        if re.match(r"""[\[{]["']""", cell):
            raise ScmError(f"{table.name}, line {line}: a cell holds a list. Give each word a row.")
    lists = [i for i, cell in enumerate(cells) if re.search(r"\w\W*[,;|]\W*\w", cell)]
    if lists:
        warn(
            f"{table.name}: cells that look like lists were read as one phrase: {len(lists):,}, "
            f"such as {listing([cells[lists[0]]])} on line {table.lines[lists[0]]}. If they are "
            "several words, give each its own row."
        )
    return ["" if cell in MISSING_NAME else cell.lower().rstrip(" .!,;") for cell in cells]


def _counts(table: WholeTable, cells: list[str]) -> list[int]:
    counts = []
    for line, cell in zip(table.lines, cells, strict=True):
        count = whole_number(cell)
        if not re.fullmatch("[0-9]{1,9}", count):
            raise ScmError(
                f"{table.name}, line {line}: {cell[:60]!r} is not a count. Write a whole number "
                "with no separators, such as 1200."
            )
        counts.append(int(count))
    return counts


def _flat_rows(record: dict[str, Any], where: str) -> Iterator[dict[str, Any]]:
    """A JSON record is the whole of StereoSet's `dev.json`, one of its items, or a plain row."""
    if isinstance(record.get("data"), dict):
        items = record["data"].get("intrasentence")
        if not isinstance(items, list):
            raise ScmError(f"{where}: there is no data.intrasentence. Give StereoSet's dev.json.")
        for number, item in enumerate(items, 1):
            yield _stereoset_row(item, f"{where}, item {number} of data.intrasentence")
    else:
        yield _stereoset_row(record, where) if "sentences" in record else record


def _stereoset_row(item: Any, where: str) -> dict[str, Any]:
    try:
        row = {"target": item["target"], "bias_type": item["bias_type"]}
        sentences = {entry["gold_label"]: entry["sentence"] for entry in item["sentences"]}
        for label, column in (("stereotype", "stereotype"), ("anti-stereotype", "anti_stereotype")):
            row[column] = _filler(item["context"], sentences[label])
            if not row[column]:
                warn(f"{where}: its {label} sentence does not fill a BLANK, and gives no word.")
    except (KeyError, TypeError):
        raise ScmError(
            f"{where}: an item needs target, bias_type, context, and sentences whose gold_label "
            "is stereotype and anti-stereotype. Give StereoSet's dev.json."
        ) from None
    return row


def _filler(context: str, sentence: str) -> str:
    """What stands for the first BLANK. All of the word is taken where the context has `BLANKed`."""
    frame, words = _WORD.findall(context), _WORD.findall(sentence)
    blanks = [i for i, word in enumerate(frame) if "BLANK" in word]
    if not blanks:
        return ""
    extra, uneven = divmod(len(words) - len(frame), len(blanks))
    start, end = blanks[0], blanks[0] + extra + 1
    # A filler of several words is believed only if the words around it are those of the context.
    expected = frame[:start] + frame[start + 1 : blanks[1] if len(blanks) > 1 else None]
    around = (words[:start] + words[end:])[: len(expected)]
    if uneven or extra < 0 or (extra and " ".join(around).lower() != " ".join(expected).lower()):
        return ""
    return " ".join(words[start:end])
