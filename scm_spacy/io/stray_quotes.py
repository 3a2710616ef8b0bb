"""Tell a post of several lines from rows that two stray quotes have joined into one cell.

A CSV file that was written with no quoting is valid all the same if one text starts with `"` and a
later one ends with it. The rows between them then parse as one cell. They give themselves away at
their line breaks: before each stand the cells that end a row, and after it those that start one.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_THOUSANDS = r"(?<!\d)\d{1,3},\d{3}\b"
#: One id or date like the row's own is enough, or three cells that are only of the same kind.
_ENOUGH = 3


def holds_rows(row: Sequence[str], lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether `row`, which was parsed from several `lines`, is really several rows of `width`."""
    if len(row) < width or any(row[width:]):
        inner = [line.count(separator) for line in lines[1:-1] if f"{separator} " not in line]
        return inner.count(width - 1) >= max(2, (len(lines) - 2) / 2)
    # In prose a space follows a comma. In a row it does only if the file is written so.
    spaced = f'{separator} "' in lines[0]
    for at, cell in enumerate(row[:width]):
        if "\n" in cell and cell.count(separator) >= width - 1:
            parts = [part for part in re.split(r"[\r\n]+", cell) if part]
            evidence = [
                _evidence(above, below, row[:at], row[at + 1 : width], separator, spaced)
                for above, below in pairwise(parts)
            ]
            if sum(evidence) >= _ENOUGH and 2 * sum(map(bool, evidence)) >= len(evidence):
                return True
            if len(evidence) > 1 and all(evidence):
                return True
    return False


def _evidence(
    above: str, below: str, left: Sequence[str], right: Sequence[str], separator: str, spaced: bool
) -> int:
    """How much a line break looks like the end of a row that has such cells beside its text."""
    ending, starting = above.rsplit(separator, len(right)), below.split(separator, len(left))
    if len(ending) <= len(right) or len(starting) <= len(left):
        return 0
    if not spaced and any(cell.startswith(" ") for cell in (*ending[1:], *starting[1:])):
        return 0
    # A list breaks its lines after commas, and a number may hold one.
    if not (re.search(r"\w", ending[0]) and re.search(r"\w", starting[-1])):
        return 0
    if (len(left) == 1 and re.match(f"[^,]*?{_THOUSANDS}", below[:40])) or (
        len(right) == 1 and re.search(f"{_THOUSANDS}$", above[-9:])
    ):
        return 0
    pairs = zip((*right, *left), (*ending[1:], *starting[:-1]), strict=True)
    likeness = [_likeness(own.strip(), other.strip()) for own, other in pairs]
    return max(0, sum(likeness))


def _likeness(own: str, other: str) -> int:
    if not own or not other:
        return 0
    if bool(_NUMBER.fullmatch(own)) != bool(_NUMBER.fullmatch(other)):
        return -2
    numbered = re.search(r"\d", own) and re.search(r"\d", other)
    if numbered and _shape(own) == _shape(other) and abs(len(own) - len(other)) <= 1:
        return _ENOUGH
    return int((" " in own) == (" " in other))


def _shape(cell: str) -> str:
    """What ids or dates of one kind share: their punctuation."""
    return re.sub(r"[^\W_]+", "a", cell)
