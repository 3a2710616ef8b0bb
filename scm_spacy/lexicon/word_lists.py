"""Read a user's list of words, such as stop words or negators."""

import re
from itertools import product
from pathlib import Path, PurePath

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, open_data_files
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import read_one_table
from scm_spacy.io.tally import Tally
from scm_spacy.io.text import as_text, split_lines, without_damaged

_HEADERS = ("word", "words", "term", "terms", "stopword", "stopwords", "negator", "negators")


def read_lines(path: PathInput) -> list[tuple[int, str]]:
    """The numbered lines of a small text file, without empty ones and `# comments`."""
    lines: list[tuple[int, str]] = []
    for member in open_data_files(path):
        tally = Tally()
        decoded = split_lines(b"".join(as_text(member)) + b"\n")
        lines += without_damaged(member.name, enumerate(map(str.strip, decoded), 1), tally).items()
        tally.require_whole()
    return [(number, line) for number, line in lines if not re.match(r"$|#(\s|$)", line)]


def split_terms(text: str) -> list[str]:
    return [term for part in re.split(r"[,;|\t]", text) if (term := part.strip(' "\xa0'))]


def _word_column(path: PathInput) -> list[str]:
    table = read_one_table(path, _HEADERS)
    for name, cells in zip(table.header, table.columns, strict=True):
        if plain_name(name) in _HEADERS:
            return [cell for cell in cells if cell]
    return [cell for cell in (table.header[0], *table.columns[0]) if cell]


def read_word_list(path: PathInput) -> list[str]:
    """A word or phrase on each line, or between commas; or the word column of a table."""
    suffix = PurePath(path).suffix.lower()
    lines = [] if suffix == ".xlsx" else [line for _, line in read_lines(path)]
    headed = any(plain_name(cell) in _HEADERS for line in lines[:1] for cell in split_terms(line))
    if suffix == ".xlsx" or (headed and suffix in (".csv", ".tsv")):
        words = _word_column(path)
    else:
        words = [word for line in lines for word in split_terms(line)]
    if not words:
        raise ScmError(f"{path} holds no words. Put one on each line.")
    return words


def read_word_classes(path: Path) -> dict[str, list[str]]:
    """Read lines of `kind: entry, entry`, in which `a|b c` stands for `a c` and `b c`."""
    kinds: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            kind, entries = line.split(": ")
            for entry in entries.split(", "):
                slots = (slot.split("|") for slot in entry.split())
                kinds.setdefault(kind, []).extend(map(" ".join, product(*slots)))
    return kinds
