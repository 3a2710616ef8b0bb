"""What each Unicode character folds to, and what kind of character it is."""

import re
import unicodedata
from functools import cache
from html.entities import html5
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching import units as u
from scm_spacy.matching.cache import cached_arrays

_APOSTROPHES = "'’‘‛ʼʻ`´′＇\u1fef\u1ffd"
_HYPHENS = "-\u2010\u2011\ufe63\uff0d"
# Unicode lists these as emoji, but in running text they are punctuation.
_NOT_EMOJI = "#*©®™‼⁉〰〽"
# Styled letters for which Unicode gives no decomposition: small capitals, and letters in a box.
_STYLED = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE )?(?:CIRCLED|SQUARED) LATIN (CAPITAL|SMALL) LETTER)"
    r" ([A-Z])"
)
_ASSIGNED = (range(0xD800), range(0xF900, 0x33480), range(0xE0000, 0xE01F0))
ENTITY_LENGTH = max(map(len, html5))


class Characters(NamedTuple):
    """Lookup tables for `fold`."""

    #: The unit of each code point. For kind EXPANDS, its code is an index into `expansions`.
    table: Array
    #: Runs of units, each ended by a 0.
    expansions: Array
    #: Names of HTML entities, sorted, one per row, padded with zeros; and their code points.
    entity_names: Array
    entity_codes: Array
    #: The code points meant by `&#0;` to `&#159;`.
    numeric_entities: Array


@cache
def characters_version() -> str:
    """The versions of Unicode and of the library that says what is an emoji."""
    return f"{unicodedata.unidata_version}-{version('regex')}"


@cache
def characters() -> Characters:
    return Characters(**cached_arrays(f"characters-{characters_version()}", _build))


def _build() -> dict[str, Array]:
    import html

    import regex

    chars = [chr(code) for block in _ASSIGNED for code in block]
    emoji = set(regex.findall(r"\p{Emoji}", "".join(chars))) - set(_NOT_EMOJI)
    classes = sorted({unicodedata.combining(char) for char in chars} | {0})
    table = np.full(0x110000, u.pack(u.PUNCTUATION, 0xFFFD), np.uint32)
    expansions: list[int] = []
    for char in chars:
        units = [unit for part in _decompose(char) for unit in _units(part, emoji, classes)]
        if len(units) == 1:
            table[ord(char)] = units[0]
        else:
            table[ord(char)] = u.pack(u.EXPANDS, len(expansions))
            expansions += [*units, 0]
    names = sorted(name[:-1] for name in html5 if name.endswith(";"))
    return {
        "table": table,
        "expansions": np.array(expansions, np.uint32),
        "entity_names": np.array(
            [list(n.encode().ljust(ENTITY_LENGTH, b"\0")) for n in names], "B"
        ),
        "entity_codes": np.array([ord(html5[name + ";"][0]) for name in names], np.uint32),
        "numeric_entities": np.array(
            [ord(html.unescape(f"&#{code};") or "\ufffd") for code in range(160)], np.uint32
        ),
    }


def _decompose(char: str) -> str:
    """The plain characters that `char` stands for."""
    if char in _APOSTROPHES or char in _HYPHENS:
        return char
    if styled := _STYLED.fullmatch(unicodedata.name(char, "")):
        return styled[2] if styled[1] == "CAPITAL" else styled[2].lower()
    plain = unicodedata.normalize("NFKD", char)
    # Only letters become letters: `™` must not lengthen the word before it.
    if char.isalnum() and all(unicodedata.category(part)[0] in "LNM" for part in plain):
        return plain
    if len(plain) == 1 and "\uff01" <= char <= "\uff5e":
        return plain
    return unicodedata.normalize("NFD", char)


def _units(char: str, emoji: set[str], classes: list[int]) -> list[int]:
    """The units of a character that has no further decomposition."""
    code, category = ord(char), unicodedata.category(char)
    if char in _APOSTROPHES:
        return [u.pack(u.APOSTROPHE, ord("'"))]
    if char in _HYPHENS:
        return [u.pack(u.HYPHEN, ord("-"))]
    if char.isspace() or char == "\u200b":
        return [u.pack(u.SPACE, ord(" "))]
    if char == "\u200d":
        return [u.pack(u.JOINER, code)]
    if char == "\u20e3":
        return [u.pack(u.KEYCAP)]
    selector = 0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF
    skin_tone = 0x1F3FB <= code <= 0x1F3FF
    if category == "Cf" or selector or skin_tone:
        return [u.pack(u.IGNORED)]
    if category[0] == "M":
        return [u.pack(u.MARK, code, classes.index(unicodedata.combining(char)))]
    if category[0] in "LN":
        kind = u.UPPER if char.isupper() else u.LOWER if char.islower() else u.UNCASED
        return [u.pack(kind, ord(part)) for part in char.casefold()]
    if 0x1F1E6 <= code <= 0x1F1FF:
        return [u.pack(u.FLAG_HALF, code)]
    return [u.pack(u.EMOJI if char in emoji else u.PUNCTUATION, code)]
