"""Read a user's list of words, such as stop words or negators."""

import re

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, whole_members
from scm_spacy.io.lines import DAMAGED, as_text, decode_lines, is_damaged
from scm_spacy.io.tally import Tally


def read_lines(path: PathInput) -> list[tuple[int, str]]:
    """The numbered lines of a small text file, without empty ones and `# comments`."""
    lines = []
    for member in whole_members(path):
        data = b"".join(as_text(member)) + b"\n"
        for number, line in enumerate(decode_lines(member.name, data, Tally()), 1):
            if is_damaged(line):
                raise ScmError(f"{member.name}, line {number}: {DAMAGED}")
            if line.strip() and not re.match(r"\s*#(\s|$)", line):
                lines.append((number, line.strip()))
    return lines


def split_terms(text: str) -> list[str]:
    return [term for part in re.split(r"[,;|\t]", text) if (term := part.strip(' "\xa0'))]


def read_word_list(path: PathInput) -> list[str]:
    words = [word for _, line in read_lines(path) for word in split_terms(line)]
    if not words:
        raise ScmError(f"{path} holds no words. Put one on each line.")
    return words
