"""Dictionaries of categories: LIWC's `.dic`, and tables of X marks such as LIWC-22's `.dicx`.

They list the members of categories, and give no ratings. Each category becomes a dimension, on
which its own terms are 1 and the dictionary's other terms are 0.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

import numpy as np

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.lexicon.formats.tables import dimension_names, rating_columns, term_column
from scm_spacy.lexicon.model import DICTIONARY, Lexicon, Source, from_rows, normal_form
from scm_spacy.lexicon.word_lists import numbered_lines

# A spreadsheet pads a line of `%` with its separator.
_DIVIDER = re.compile(r"%[\s,;]*")
_CATEGORY = re.compile(r"(\d{1,9})\s+([^\t]+?)(?:\s+[(\[].*|\t.*)?")
# A category's number. In LIWC2007, `<of>131/125` is 131 before the word `of` and otherwise 125,
# and `(02 134)125/464` is 125 after a word of category 2 or 134, and otherwise 464.
_CODE = re.compile(
    r"(?:(?:<(?P<word>[^<>]+)>|(?P<after>\([\d ]+\)))(?P<then>\d{1,9})(?:/(?P<other>\d{1,9}))?"
    r"|(?P<always>\d{1,9}))(?:[\s,;]+|$)"
)
# A line is cut into pieces at its spaces, but not within the brackets of a code.
_PIECE = re.compile(r"\([\d ]+\)\d\S*|\S+")
_MARKS = {"X", "x"}


def is_dic(stream: Stream) -> bool:
    """Whether the file is named `.dic`, or starts with a line of `%` in any Unicode encoding."""
    head = stream.peek(256).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return stream.suffix == ".dic" or re.match(rb"%[ \t,;]*[\r\n]", head) is not None


def read_dic(stream: Stream) -> Lexicon:
    """Categories between two lines of `%`, then a term and its categories' numbers on each line."""
    file = stream.name
    lines = [(number, line) for number, line in numbered_lines(stream) if line.strip(",;")]
    dividers = [i for i, (_, line) in enumerate(lines) if _DIVIDER.fullmatch(line)]
    if len(dividers) < 2:
        raise ScmError(
            f"{file} is not a LIWC dictionary. That starts with a line of %, a number and a name "
            "for each category, and another line of %."
        )
    _, divider = lines[dividers[0]]
    separator = divider.removeprefix("%").strip()[:1]
    if separator:
        lines = [(number, line.replace(separator, "\t").strip()) for number, line in lines]
    categories = _categories(file, lines[dividers[0] + 1 : dividers[1]])
    entries = [(number, line) for number, line in lines[dividers[1] + 1 :] if line != "%"]
    members: dict[str, set[str]] = {}
    for term, names in _entries(file, entries, categories):
        members.setdefault(normal_form(term), set()).update(names)
    return _dictionary(file, list(dict.fromkeys(categories.values())), members)


def _categories(file: str, lines: list[tuple[int, str]]) -> dict[int, str]:
    categories: dict[int, str] = {}
    for number, line in lines:
        found = _CATEGORY.fullmatch(line[:1000])
        if not found:
            raise ScmError(
                f"{file}, line {number}: {line[:60]!r} is no category. Between the two lines of "
                "%, write a number and a name on each line."
            )
        if categories.setdefault(int(found[1]), found[2].strip()) != found[2].strip():
            raise ScmError(
                f"{file}, line {number}: an earlier category has the number {found[1]} too. "
                "Give each its own."
            )
    return categories


def _entries(
    file: str, lines: list[tuple[int, str]], categories: Mapping[int, str]
) -> Iterator[tuple[str, list[str]]]:
    """Each term, with the names of its categories. A code such as `<of>131` adds a phrase."""
    # Only where tabs separate terms from numbers can a term end in a number, as `catch 22` does.
    tabbed = all("\t" in line for _, line in lines)
    conditional = []
    for number, line in lines:
        term, codes = _split_entry(line.replace('"', ""), tabbed)
        if not codes:
            raise ScmError(
                f"{file}, line {number}: {line[:60]!r} is not a term followed by the numbers of "
                "its categories. Correct it, or remove the line."
            )
        used = (code[part] for code in codes for part in ("always", "then", "other"))
        unknown = [one for one in used if one and int(one) not in categories]
        if unknown:
            raise ScmError(
                f"{file}, line {number}: no category has the number {unknown[0]}. Correct it, or "
                "add the category between the two lines of %."
            )
        for following in dict.fromkeys([None, *(code["word"] for code in codes)]):
            chosen = (
                code["then"] if following and code["word"] == following else code["other"]
                for code in codes
            )
            numbers = filter(None, [*chosen, *(code["always"] for code in codes)])
            yield f"{term} {following or ''}", [categories[int(one)] for one in numbers]
        if any(code["after"] for code in codes):
            conditional.append(term)
    if conditional:
        warn(
            f"{file}: the categories of {listing(conditional)} depend on those of the word before. "
            "Only those that hold after any other word are counted."
        )


def _split_entry(line: str, tabbed: bool) -> tuple[str, list[re.Match[str]]]:
    """The term and its codes. There are none if the line holds anything else."""
    if tabbed:
        term, _, rest = line.partition("\t")
    else:
        pieces = _PIECE.findall(line) or [""]
        cut = len(pieces)
        while cut > 1 and _codes(pieces[cut - 1]):
            cut -= 1
        term, rest = " ".join(pieces[:cut]), " ".join(pieces[cut:])
    return term, _codes(rest.strip()) if term.strip() else []


def _codes(text: str) -> list[re.Match[str]]:
    codes, position = [], 0
    while position < len(text):
        code = _CODE.match(text, position)
        if not code:
            return []
        codes.append(code)
        position = code.end()
    return codes


def read_marks(table: WholeTable) -> Lexicon | None:
    """A column of terms, and an X under each of their categories. None for other tables."""
    term = term_column(table) or 0
    marked = [i for i, cells in enumerate(table.columns) if i != term and _MARKS & set(cells)]
    if not marked:
        return None
    numeric = rating_columns(table, term).keys() - set(marked)
    if numeric:
        if plain_name(table.header[term]) != "dicterm":
            return None  # These are ratings, beside a column of ticks.
        marked += numeric  # A `.dicx` file that mixes weights with marks is refused below.
    elif not any(set(table.columns[i]) <= {*_MARKS, ""} for i in marked):
        return None
    members: dict[str, set[str]] = {}
    for line, *cells in zip(table.lines, *table.columns, strict=True):
        for i in marked:
            if not cells[i]:
                continue
            if cells[i] not in _MARKS:
                raise ScmError(
                    f"{table.name}, line {line}: {cells[i][:60]!r} under {table.header[i]!r} is "
                    "no X. Use X marks throughout, or numbers throughout."
                )
            if not cells[term]:
                raise ScmError(f"{table.name}, line {line}: the term is empty. Fill it in.")
            members.setdefault(normal_form(cells[term]), set()).add(table.header[i])
    return _dictionary(table.name, list(dict.fromkeys(table.header[i] for i in marked)), members)


def _dictionary(file: str, categories: list[str], members: dict[str, set[str]]) -> Lexicon:
    filled = set().union(*members.values())
    if not filled:
        raise ScmError(f"{file} has no terms. List some below its categories.")
    empty = [name for name in categories if name not in filled]
    if empty:
        warn(f"{file} lists no terms for {listing(empty)}, so they are left out.")
    columns = {name: i for i, name in enumerate(name for name in categories if name in filled)}
    values = np.zeros((len(members), len(columns)))
    for row, names in enumerate(members.values()):
        values[row, [columns[name] for name in names]] = 1
    source = Source(file, DICTIONARY, "0 or 1", "")
    name = PurePath(file).name.split(".")[0]
    return from_rows(name, list(members), dimension_names(file, list(columns)), values, source)
