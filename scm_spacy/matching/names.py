"""Find where a text names one target, given only that target's name.

A list of terms says exactly what to match. A name from a column does not: `Jo Smith` may be
written `Smith`, `@mayorsmith` or `#SmithOut`, and `religious people` as `the religious`.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from scm_spacy.matching.languages import bundled_lines, english_inflections

Span = tuple[int, int]

_WORD = regex.compile(r"(?:https?://|www\.)\S+|(?:(?<!\w)@|#)?\w+")
_PIECE = regex.compile(r"\d+|(?:\p{Lu}\p{M}*)+(?![\p{Ll}\p{M}])|\p{Lu}?[^\W\d_\p{Lu}]+")
_GAP = regex.compile(r"[\s_.&'’/#\p{Pd}]{0,3}")
_MARKS = regex.compile(r"\p{M}")
#: A shorter name is too often part of another word to be sought inside a handle or a hashtag.
_SHORTEST_INSIDE = 5


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ARTICLES = _listed("the a an")
_TITLES = _listed(
    "mr mrs ms miss dr prof professor sir dame lord lady president senator sen rep governor gov "
    "mayor secretary minister chancellor judge justice pope king queen prince princess jr sr"
)
#: `religious people` are known by `religious`, and not by `people`.
_GENERIC = _listed("people person folk individual community group movement population")
_LINKS = _listed("of in on for with from at to against who that and")
#: Names that are everyday words too. They count only with a capital, inside a sentence.
_EVERYDAY = _listed("will may can do so he she an al de la van von bill mark hope grace new united")


class _Word(NamedTuple):
    key: str
    start: int
    end: int
    #: The span of the whole handle or hashtag that it is a piece of.
    tag: Span | None


def find_name(text: str, name: str) -> list[Span]:
    """The start and the end of each place where `text` names the target `name`.

    The whole name matches in any case, with or without accents, and as a singular or a plural. So
    does each part of a person's name. A group's main word matches where its whole name does not.
    A handle that holds the name is a mention as a whole.
    """
    keys, parts, personal = _read_name(name)
    if not keys:
        return []
    words = list(_words(text))
    whole = [*_runs(text, words, keys), *_in_tags(text, words, "".join(keys).replace("_", ""))]
    found = list(whole)
    if personal:
        found += _parts_of_person(text, words, parts, named=bool(whole))
    else:
        for part in parts:
            found = found or [*_runs(text, words, [part]), *_in_tags(text, words, part)]
    handles = {word.start: word.tag for word in words if word.tag and text[word.tag[0]] == "@"}
    mentions: list[Span] = []
    for start, end in sorted(handles.get(start) or (start, end) for start, end in found):
        if mentions and start < mentions[-1][1]:
            mentions[-1] = mentions[-1][0], max(end, mentions[-1][1])
        else:
            mentions.append((start, end))
    return mentions


@lru_cache(maxsize=4096)
def _read_name(name: str) -> tuple[list[str], list[str], bool]:
    """The name's words, those that may stand for it alone, and whether it is a person's."""
    words = list(_words(name))
    if len(words) > 1 and words[0].key in _ARTICLES:
        del words[0]
    keys = [word.key for word in words]
    if len(keys) < 2 or words[0].tag:
        return keys, [], False
    # The head of `fans of the club` comes before its link.
    head = next((n for n, key in enumerate(keys[1:]) if key in _LINKS), len(keys) - 1)
    if keys[head] in _GENERIC:
        rest = [key for key in keys if key not in _GENERIC | _LINKS | _ARTICLES]
        return keys, rest if len(rest) == 1 else [], False
    capitals = all(name[words[n].start].isupper() for n in (0, head))
    if capitals and head == len(keys) - 1 and _singular(keys[head]) == keys[head]:
        return keys, [key for key in keys if len(key) > 1 and key not in _TITLES], True
    # `Jo Sanders` looks like a plural, so her first name is tried last.
    return keys, [keys[head], *keys[: int(capitals and keys[0] not in _EVERYDAY)]], False


def _words(text: str) -> Iterator[_Word]:
    for match in _WORD.finditer(text):
        if match[0][0] in "@#":
            for piece in _PIECE.finditer(text, *match.span()):
                yield _Word(_key(piece[0]), *piece.span(), match.span())
        elif "." not in match[0] and "/" not in match[0]:
            yield _Word(_key(match[0]), *match.span(), None)


def _key(word: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFKD", word)).casefold()


@cache
def _stop_words() -> frozenset[str]:
    return _listed(" ".join(bundled_lines("stop_words")))


@cache
def _singulars() -> dict[str, str]:
    pairs = english_inflections().items()
    return {form: lemma for form, lemma in pairs if form.endswith(("s", "men", "children"))}


def _singular(key: str) -> str:
    return _singulars().get(key, key)


def _same_noun(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    plural = len(shorter) > 2 and longer == f"{shorter}s"
    return plural or _singular(first) == _singular(second)


def _runs(text: str, words: Sequence[_Word], keys: Sequence[str]) -> Iterator[Span]:
    """Where the keys follow each other. The last may differ in number."""
    for first, last in enumerate(words[len(keys) - 1 :]):
        if _same_noun(last.key, keys[-1]):
            run = words[first : first + len(keys)]
            if all(
                word.key == key and _GAP.fullmatch(text, word.end, following.start)
                for word, following, key in zip(run, run[1:], keys, strict=False)
            ):
                yield run[0].start, last.end


def _in_tags(text: str, words: Sequence[_Word], key: str) -> Iterator[Span]:
    """Where the pieces of a handle or a hashtag spell `key`, or one starts or ends with it."""
    for first, word in enumerate(words):
        spelt, last = word.key, first
        while word.tag and len(spelt) < len(key) and key.startswith(spelt):
            last += 1
            if last == len(words) or words[last].tag != word.tag:
                break
            spelt += words[last].key
            if spelt == key:
                yield word.start, words[last].end
        if word.tag and len(key) >= _SHORTEST_INSIDE and len(word.key) == word.end - word.start:
            if (text[word.tag[0]] == "@" and key in word.key) or _same_noun(word.key, key):
                yield word.start, word.end
            elif word.key.startswith(key):
                yield word.start, word.start + len(key)
            elif word.key.endswith(key):
                yield word.end - len(key), word.end


def _parts_of_person(
    text: str, words: Sequence[_Word], parts: Sequence[str], *, named: bool
) -> Iterator[Span]:
    for number, word in enumerate(words):
        if word.key not in parts:
            continue
        before = words[number - 1] if number else None
        follows = before is not None and text[before.end : word.start].isspace()
        if word.key in _EVERYDAY and not (follows and text[word.start].isupper()):
            continue
        # Beside `Jo Smith`, `Ann Smith` is someone else.
        if named and before and follows and word.key == parts[-1] and not word.tag:
            first_name = text[before.start : before.end].istitle() and len(before.key) > 2
            if first_name and before.key not in _TITLES | _stop_words():
                continue
        yield word.start, word.end
    for part in parts:
        yield from _in_tags(text, words, part)
