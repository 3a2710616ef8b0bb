"""Read one cell: a number, a numbered label, or a list of them."""

import json
import re
import unicodedata
from collections.abc import Collection

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.cells import is_missing, is_missing_label, is_yes_or_no, truth
from scm_spacy.io.sources import text_of
from scm_spacy.lexicon.numbers import to_number

#: Joins the parts of one answer or item: the boxes ticked, or the members of a tuple.
JOIN = "\x1f"

_NUMBER = r"([+−–-]?\d+(?:[.,]\d+)?)"
# No second number may follow: `2 or 3` is not a rating of 2.
_LABELLED = [
    re.compile(rf"\(?{_NUMBER}[\s:=.()–—-]+[^\W\d_]\D*"),
    re.compile(rf"[^\W\d_]\D*[(\[]{_NUMBER}[)\]]"),
    re.compile(rf"[^\W\d_]\D*[:=]\s*{_NUMBER}"),
    re.compile(rf"option[_ ]?{_NUMBER}", re.IGNORECASE),
    re.compile(rf'\[?\{{"(?:rating|number)":\s*{_NUMBER}\}}\]?'),  # Label Studio's CSV.
]
_CHOICES = re.compile(r'\{"choices":\s*(\[.*\])\}', re.DOTALL)
_LETTERS = {"y": ("n", "yes"), "n": ("y", "no"), "t": ("f", "true"), "f": ("t", "false")}
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")


def rating_in(cell: str) -> float | None:
    """The rating in `2`, `2: moderately trustworthy`, `Moderately (2)` or `option_2`."""
    # An apostrophe is what keeps a spreadsheet from running `-1: slightly`.
    text = unicodedata.normalize("NFKC", cell).removeprefix("'")
    if (number := to_number(text)) is not None:
        return number
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _LABELLED)), None)
    return to_number(found[1]) if found else None


def missing_among(labels: Collection[str]) -> set[str]:
    """Those of one question's labels that are no answer.

    Among numbers, or among yes and no, so are a dash and Python's `None`.
    """
    doubtful = {label for label in labels if is_missing(label) and JOIN not in label}
    rest = set(labels) - doubtful
    plain = len(rest) > 1 and (is_yes_or_no(rest) or None not in map(to_number, rest))
    return doubtful - {"none"} if plain else set(filter(is_missing_label, doubtful))


def truths_among(labels: Collection[str]) -> dict[str, bool]:
    """Those of one question's labels that say yes or no, and which they say.

    `1` is no yes beside `2`, and `N` is no second spelling of no beside `T` and `F`.
    """
    words = {label.lower() for label in labels}
    said = {word: meant for word in words if (meant := truth(word)) is not None}
    scale = any(to_number(word) is not None for word in words - said.keys())

    def is_sure(word: str) -> bool:
        if word in _LETTERS:
            alone = list(said.values()).count(said[word]) == 1
            return alone or not words.isdisjoint(_LETTERS[word])
        return not (scale and to_number(word) is not None)

    return {x: said[x.lower()] for x in labels if x.lower() in said and is_sure(x.lower())}


def is_bracketed(cell: str) -> bool:
    return cell.startswith("[") and cell.endswith("]")


def split_list(cell: str) -> list[str]:
    """The members of `2,3,2`, `[2, 3]`, `2;3`, `2 3` or `['yes', 'no']`."""
    text = cell[1:-1] if is_bracketed(cell) else cell.removeprefix("'")
    if text.lstrip().startswith(("'", '"')):
        return ["".join(parts).strip() for parts in _QUOTED.findall(text)]
    separator = next((mark for mark in "|;," if mark in text), None)
    if separator is None and not all(to_number(part) is not None for part in text.split()):
        return [text.strip()]
    return [part.strip() for part in text.split(separator)]


def has_choices(cell: str) -> bool:
    """Whether a cell is `{"choices": ["a", "b"]}`, as Label Studio's CSV has several boxes."""
    return bool(_CHOICES.fullmatch(cell))


def split_labels(cell: str) -> list[str]:
    """Like `split_list`, but JSON is read as JSON, with its escapes."""
    text = found[1] if (found := _CHOICES.fullmatch(cell)) else cell
    try:
        return list(map(text_of, json.loads(text))) if is_bracketed(text) else split_list(text)
    except RecursionError:
        raise ScmError(
            f"The labels {listing([cell])} are nested too deeply. Write a plain list."
        ) from None
    except ValueError:
        return split_list(text)


def tidy(name: str) -> str:
    """An item or rater, however its spaces and accents were typed. Case is kept, for ids."""
    spaced = JOIN.join(" ".join(part.split()) for part in name.split(JOIN))
    return spaced if spaced.isascii() else unicodedata.normalize("NFC", spaced)
