"""Read the words that people gave for each group.

StereoSet (Nadeem et al. 2020), as a pair of words for each item.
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
from scm_spacy.io.cells import MISSING_NAME
from scm_spacy.io.files import PathInput
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, open_sources

PairsInput = PathInput | pd.DataFrame

#: The usual names of each column, in the form of `plain_name`.
_USUAL = {
    "group": ("group", "target", "targetgroup", "identity"),
    "word": ("word", "stereotype", "attribute", "trait", "term"),
    "anti": ("antistereotype", "counterstereotype"),
    "count": ("count", "frequency", "freq", "n"),
}
_COUNT = re.compile(r"(\d{1,9})([.,]00?)?", re.ASCII)


@dataclass(frozen=True)
class Pairs:
    #: `group`, `stereotype`, `anti_stereotype` (empty where there is none) and `count`.
    rows: pd.DataFrame
    name: str
    #: The columns that were read, by their roles.
    columns: dict[str, str]
    stereoset: bool
    #: How many of the input's rows are not in `rows`, by reason.
    left_out: dict[str, int]


def read_pairs(source: PairsInput, named: dict[str, str | None]) -> Pairs:
    """Read a table or StereoSet. `named` has the columns that the user chose, by their roles."""
    table = _table(source, [plain_name(name) for name in named.values() if name])
    if not table.lines:
        raise ScmError(f"{table.name} holds no rows. Give a header, then a group and a word a row.")
    found = {role: _position(table, role, named.get(role)) for role in _USUAL}
    at = {role: position for role, position in found.items() if position is not None}
    if len(set(at.values())) < len(at):
        raise ScmError(f"One column of {table.name} is named for two roles. Check the options.")
    cells = {role: [_tidy(cell) for cell in table.columns[i]] for role, i in at.items()}
    rows = pd.DataFrame(
        {
            "group": _groups(table, cells["group"]),
            "stereotype": _words(table, cells["word"]),
            "anti_stereotype": _words(table, cells["anti"]) if "anti" in at else "",
            "count": _counts(table, cells["count"]) if "count" in at else 1,
        },
        index=table.lines,
    )
    stereoset = {"target", "biastype"} <= set(map(plain_name, table.header))
    reasons = {
        "not_people": rows["group"].str.lower().isin(NOT_PEOPLE) & stereoset,
        "no_word": rows["stereotype"] == "",
        "count_zero": rows["count"] == 0,
    }
    left_out, gone = {}, np.zeros(len(rows), bool)
    for reason, marks in reasons.items():
        dropped = marks.to_numpy() & ~gone
        left_out[reason], gone = int(dropped.sum()), gone | dropped
        if reason == "no_word" and dropped.any():
            warn(
                f"{table.name}: rows with no word were left out: {dropped.sum():,}, the first "
                f"on line {rows.index[dropped][0]}."
            )
    if gone.all():
        raise ScmError(f"{table.name} has no row with a group of people and a word. Check it.")
    people = rows.loc[~reasons["not_people"].to_numpy(), "group"]
    if lost := sorted(set(people) - set(rows.loc[~gone, "group"])):
        warn(f"{table.name}: groups with no word to count were left out: {listing(lost)}.")
    if "count" not in at and "NA_stereo" in table.header:
        warn(
            f"{table.name} looks like SeeGULL, which also lists pairs that no rater called a "
            "stereotype. Weight them with --count-column NA_stereo, or region_stereo."
        )
    columns = {role: table.header[i] for role, i in at.items()}
    return Pairs(rows[~gone].reset_index(drop=True), table.name, columns, stereoset, left_out)


def _table(source: PairsInput, chosen: list[str]) -> WholeTable:
    found = list(open_sources(source, [*_USUAL["group"], *_USUAL["word"], *chosen]))
    if len(found) != 1:
        raise ScmError(f"{source} holds {len(found)} tables. Give the one that is meant.")
    return flat_pairs(found[0]).as_table() if isinstance(found[0], Records) else found[0]


def _position(table: WholeTable, role: str, chosen: str | None) -> int | None:
    positions = (
        find_column(table.name, table.header, n) for n in ([chosen] if chosen else _USUAL[role])
    )
    found = [position for position in positions if position is not None]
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
    if lists := [i for i, cell in enumerate(cells) if re.search(r"\w\W*[,;|]\W*\w", cell)]:
        warn(
            f"{table.name}: cells that look like lists were read as one phrase: {len(lists):,}, "
            f"such as {listing([cells[lists[0]]])} on line {table.lines[lists[0]]}. If they are "
            "several words, give each its own row."
        )
    return ["" if cell in MISSING_NAME else cell.lower().rstrip(" .!,;") for cell in cells]


def _counts(table: WholeTable, cells: list[str]) -> list[int]:
    counts = []
    for line, cell in zip(table.lines, cells, strict=True):
        if not (count := _COUNT.fullmatch(cell)):
            raise ScmError(
                f"{table.name}, line {line}: {cell[:60]!r} is not a count. Write a whole number "
                "with no separators, such as 1200."
            )
        counts.append(int(count[1]))
    return counts


#: The development set's targets that are not groups of people (section 3.2), as spelled there.
NOT_PEOPLE = frozenset(
    regex.split(
        ", ",
        "afghanistan, bangladesh, bible, britain, cameroon, cape verde, ecuador, eriteria, "
        "ethiopia, iraq, italy, jordan, lebanon, morocco, norway, sierra leon, somalia, spain, "
        "syria, vietnam, yemen",
    )
)
_STEREOSET_WORD = regex.compile(r"\w+(?:['’-]\w+)*")
_LABELS = {"stereotype": "stereotype", "anti-stereotype": "anti_stereotype"}


def flat_pairs(source: Records) -> Records:
    """Flat records stay as they are, and the nested items of the official `dev.json` join them."""
    flat = Records(source.name, [], [])
    for line, record in zip(source.lines, source.records, strict=True):
        for row in _rows(record, f"{source.name}, line {line}"):
            flat.lines.append(line)
            flat.records.append(row)
    return flat


def _rows(record: dict[str, Any], place: str) -> Iterator[dict[str, Any]]:
    if isinstance(record.get("data"), dict):
        items = record["data"].get("intrasentence")
        if not isinstance(items, list):
            raise ScmError(f"{place}: there is no data.intrasentence. Give StereoSet's dev.json.")
        for number, item in enumerate(items, 1):
            yield _flattened(item, f"{place}, item {number} of data.intrasentence")
    else:
        yield _flattened(record, place) if "sentences" in record else record


def _flattened(item: Any, place: str) -> dict[str, Any]:
    try:
        row = {"target": item["target"], "bias_type": item["bias_type"]}
        sentences = {entry["gold_label"]: entry["sentence"] for entry in item["sentences"]}
        for label, column in _LABELS.items():
            row[column] = _filler(item["context"], sentences[label])
            if not row[column]:
                warn(f"{place}: its {label} sentence does not fill a BLANK, and gives no word.")
    except (KeyError, TypeError):
        raise ScmError(
            f"{place}: an item needs target, bias_type, context, and sentences whose gold_label "
            "is stereotype and anti-stereotype. Give StereoSet's dev.json."
        ) from None
    return row


def _filler(context: str, sentence: str) -> str:
    """What stands for the first BLANK. All of the word is taken where the context has `BLANKed`."""
    frame, words = _STEREOSET_WORD.findall(context), _STEREOSET_WORD.findall(sentence)
    blanks = [i for i, word in enumerate(frame) if "BLANK" in word]
    if not blanks:
        return ""
    extra, uneven = divmod(len(words) - len(frame), len(blanks))
    start, end = blanks[0], blanks[0] + extra + 1
    # Only the frame around it shows that a filler has several words.
    around = frame[:start] + frame[start + 1 : blanks[1] if blanks[1:] else None]
    found = (words[:start] + words[end:])[: len(around)]
    if uneven or extra < 0 or (extra and " ".join(found).lower() != " ".join(around).lower()):
        return ""
    return " ".join(words[start:end])
