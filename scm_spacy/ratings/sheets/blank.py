"""Write a sheet for raters, and the rubric that goes with it.

A spreadsheet rounds long ids, and a researcher forgets how a sample was drawn. So each row has a
*key*, which survives saving, and a sample by cells names its columns in `sampled_by`.
"""

import codecs
import hashlib
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.tables.frames import write_csv
from scm_spacy.lexicon.dimensions import SEVEN_POINT, WCTS, Scale

KEY, SAMPLED_BY, STEREOTYPE = "key", "sampled_by", "stereotype"
#: The columns of a sheet that are never ratings.
OWN_COLUMNS = ("id", "row", "passage", "target", "text", "rater", KEY, SAMPLED_BY)
YES_OR_NO = Scale(0, 1)
#: The scale of each column that has a rubric.
SCALES = {**dict.fromkeys(WCTS, SEVEN_POINT), STEREOTYPE: YES_OR_NO}

_KEY = re.compile(r"k([0-9a-f]{8})-(\d{1,18})-(\d{1,9})-(\d{1,18})", re.ASCII | re.IGNORECASE)
_EXCEL_CELL = 32_767
_NOT_FOR_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_INSTRUCTIONS = """\
# How to fill in the sheet

- Work from the top, and on your own. If you stop early, leave the remaining rows empty.
- Do not skip hard texts, or pick the interesting ones.
- An empty cell is no rating. Where the answer is 0 or no, write it.
- Write only in the columns below, and keep all others as they are.

| Column | What to write |
|---|---|
"""
_ASKED = {
    **dict.fromkeys(WCTS, "How the text casts the row's target, as a whole number from −3 to 3."),
    "warmth": "Whichever of the target's trust and sociability is further from 0, from −3 to 3.",
    STEREOTYPE: "1 if the text holds a stereotype of any group, and 0 if not. Do not write the "
    "rubric's grade or kind: grades 3 and 4 are 1, grades 0 and 1 are 0, and at 2 you decide.",
}
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Rubric</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; }
th, td { text-align: left; padding: .2rem .7rem .2rem 0; border-bottom: 1px solid #ddd; }
</style>
"""


class Key(NamedTuple):
    """Which passage a row is, and how many passages it was drawn from."""

    #: The low 32 bits of the hash of its words.
    words: int
    row: int
    place: int
    drawn_from: int

    def __str__(self) -> str:
        return f"k{self.words:08x}-{self.row}-{self.place}-{self.drawn_from}"

    @classmethod
    def parse(cls, cell: str) -> "Key | None":
        found = _KEY.fullmatch(cell)
        return cls(int(found[1], 16), *map(int, found.groups()[1:])) if found else None


def rubric(columns: Sequence[str]) -> str:
    """What raters need to fill in these columns, in Markdown."""
    rows = []
    for name in columns:
        plain = re.sub(r"[^\w ]|\b_", lambda mark: f"&#{ord(mark[0])};", name)
        rows.append(f"| {plain} | {_ASKED.get(name, 'A number, as the researcher asks.')} |\n")
    kinds = {"portrayal": set(WCTS), "stereotype": {STEREOTYPE}}
    folder = files("scm_spacy.ratings.sheets") / "rubrics"
    pages = [
        (folder / f"{kind}-rubric.md").read_text("utf-8")
        for kind, names in kinds.items()
        if names & set(columns)
    ]
    return "\n".join([_INSTRUCTIONS + "".join(rows), *pages])


def write_rubric(columns: Sequence[str], path: Path) -> None:
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    path.write_text(_PAGE + markdown.render(rubric(columns)), "utf-8")


def check_output(path: Path, record: Path) -> None:
    """Only a sheet that is still as it was drawn may be replaced, since any other may be rated."""
    if path.suffix.lower() not in (".csv", ".xlsx") or path.is_dir():
        raise ScmError(f"The output {path} must be a file that ends in .xlsx or .csv.")
    if not path.exists():
        return
    try:
        untouched = json.loads(record.read_bytes())["sha256"] == digest(path)
    except (OSError, ValueError, LookupError, TypeError):
        untouched = False
    if not untouched:
        raise ScmError(f"{path} exists, and may hold ratings. Give another -o.")


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_sheet(sheet: pd.DataFrame, rated: Sequence[str], path: Path) -> None:
    if (sheet["text"].str.len() > _EXCEL_CELL).any():
        warn(
            f"Some texts are longer than the {_EXCEL_CELL:,} characters that a spreadsheet's cell "
            "holds, so raters will not see their ends. Use --unit paragraph or sentence."
        )
    if path.suffix.lower() == ".xlsx":
        _write_workbook(sheet, rated, path)
        return
    write_csv(sheet, path)
    # Without this mark, Excel does not take the file for UTF-8.
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())


def _write_workbook(sheet: pd.DataFrame, rated: Sequence[str], path: Path) -> None:
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    page: Any = book.active
    page.title, page.freeze_panes = "Sample", "A2"
    for number, (name, column) in enumerate(sheet.items(), 1):
        letter, alignment = get_column_letter(number), Alignment(vertical="top", wrap_text=True)
        page.column_dimensions[letter].width = {"text": 80, "id": 21, KEY: 26}.get(str(name), 13)
        for row, value in enumerate([name, *([] if name in rated else column)], 1):
            text = "" if pd.isna(value) else _NOT_FOR_XML.sub(" ", str(value))
            cell = page.cell(row, number, text[:_EXCEL_CELL])
            # Whatever it looks like, it is no formula, number or date.
            cell.data_type, cell.number_format, cell.alignment = "s", "@", alignment
        page.cell(1, number).font = Font(bold=True)
        if name in rated and name in SCALES:
            scale = SCALES[str(name)]
            rule = DataValidation("whole", scale.low, scale.high, operator="between")
            rule.error, rule.showErrorMessage = f"Give a whole number from {scale}.", True
            rule.allow_blank = True
            rule.add(f"{letter}2:{letter}{len(sheet) + 1}")
            page.add_data_validation(rule)
    book.save(path)
