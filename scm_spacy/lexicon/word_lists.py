"""Lists of words with no values: a user's stop words or negators, and our own classes of words."""

import re
import unicodedata
from itertools import product
from pathlib import Path, PurePath

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, open_data_files
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import read_one_table
from scm_spacy.io.tally import Tally
from scm_spacy.io.text import as_text, split_lines, without_damaged

_HEADERS = ("word", "words", "term", "terms", "stopword", "stopwords", "negator", "negators")


def read_word_list(path: PathInput) -> list[str]:
    """Read a word or phrase on each line or between commas, or the word column of a table."""
    suffix = PurePath(path).suffix.lower()
    rows = [] if suffix == ".xlsx" else [split_terms(line) for _, line in read_lines(path)]
    has_header = bool(rows) and any(plain_name(cell) in _HEADERS for cell in rows[0])
    if suffix == ".xlsx" or (has_header and suffix in (".csv", ".tsv")):
        words = _word_column(path)
    else:
        words = [word for row in rows for word in row]
    if not words:
        raise ScmError(f"{path} holds no words. Put one on each line.")
    return words


def read_lines(path: PathInput) -> list[tuple[int, str]]:
    """The numbered lines of a user's small text file, without empty ones and `# comments`."""
    lines = [line for stream in open_data_files(path) for line in numbered_lines(stream)]
    return [(number, line) for number, line in lines if not re.match(r"$|#(\s|$)", line)]


def numbered_lines(stream: Stream) -> list[tuple[int, str]]:
    """Every line of a small text file, stripped. A line that cannot be decoded is an error."""
    tally = Tally()
    decoded = split_lines(b"".join(as_text(stream)) + b"\n")
    lines = without_damaged(stream.name, enumerate(map(str.strip, decoded), 1), tally)
    tally.require_whole()
    return list(lines.items())


def split_terms(text: str) -> list[str]:
    terms = (part.strip(' "\xa0') for part in re.split(r"[,;|\t]", text))
    return [term for term in terms if term]


def read_word_classes(path: Path) -> dict[str, list[str]]:
    """Read a file whose lines are `class: pattern, pattern`."""
    classes: dict[str, list[str]] = {}
    for number, line in read_lines(path):
        name, colon, patterns = unicodedata.normalize("NFC", line).partition(":")
        if not colon:
            raise ScmError(f"{path}, line {number}: write a class, a colon, and its entries.")
        entries = expand(re.sub(r"[;\t]", ",", patterns))
        classes.setdefault(name.strip().lower(), []).extend(filter(None, entries))
    return classes


def expand(patterns: str) -> tuple[str, ...]:
    """The phrases between commas, where `a|b c` stands for `a c` and `b c`."""
    phrases: list[str] = []
    for pattern in patterns.split(","):
        alternatives = [word.split("|") for word in pattern.split()]
        phrases += map(" ".join, product(*alternatives))
    return tuple(phrases)


def _word_column(path: PathInput) -> list[str]:
    table = read_one_table(path, _HEADERS)
    for name, cells in zip(table.header, table.columns, strict=True):
        if plain_name(name) in _HEADERS:
            return [cell for cell in cells if cell]
    # With no header, the first row holds a word too.
    return [cell for cell in (table.header[0], *table.columns[0]) if cell]
