"""Find where a text names one target, given only that target's name.

A list of terms says exactly what to match. A name from a column does not: `Jo Smith` may be
written `Smith`, `@mayorsmith` or `#SmithOut`, and `religious people` as `the religious`. But `Ann
Smith` is someone else, and so are `taxi drivers` beside `bus drivers`. The rules are English.
"""

import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import regex

from scm_spacy.arrays import Span
from scm_spacy.lexicon.word_lists import read_word_classes, read_word_list
from scm_spacy.matching.languages import bundled_lines

NAME_LISTS = Path(__file__).with_name("word_lists") / "ignored.txt"
DEMOGRAPHIC_WORDS = NAME_LISTS.with_name("demographic.txt")

#: A link, a tag, or a word such as `U.S.`, `O'Brien` or `LGBTQ+`, with any `'s` left outside it.
_WORD = regex.compile(
    r"(?:https?://|www\.(?=\w))\S+"
    r"|(?:(?P<tag>(?:(?<!\w)@|#)\w+)"
    r"|(?P<word>(?:\p{L}\.)+\p{L}\b|(?:[ODLodl]['’](?=\p{L}{3}))?[^\W_]+(?:[_\xad]+[^\W_]+)*\+?))"
    r"(?:['’][sS]\b)?"
)
_PIECE = regex.compile(r"\d+|(?:\p{Lu}\p{M}*)+(?![\p{Ll}\p{M}])|\p{Lu}?[^\W\d_\p{Lu}]+")
_GAP = regex.compile(r"(?:['’][sS])?[\s_.&'’/#\p{Pd}]{0,3}")
_NO_LETTERS = regex.compile(r"[\p{M}\p{Cf}_.'’+]")
_ASIDE = regex.compile(r"(?<=\S)\s*\([^()]*\)\s*$")
#: A shorter name is too often part of another word to be sought inside a handle or a hashtag.
_SHORTEST_INSIDE = 5
#: `#smithout` holds a second word, and `#Nigeria` does not.
_SHORTEST_REST = 3
_LONGEST_ACRONYM = 4
#: The ending of a plural, and that of its singular.
_PLURALS = [
    *[("s", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe")],
    *[(f"{end}es", end) for end in ("s", "x", "z", "ch", "sh", "o")],
    *[("men", "man"), ("people", "person"), ("children", "child")],
]


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ARTICLES = _listed("the a an")
_TITLES = _listed(
    "mr mrs ms miss dr prof professor sir dame lord lady president senator sen rep governor gov "
    "mayor secretary minister chancellor judge justice pope king queen prince princess potus pres"
)
_SUFFIXES = _listed("jr sr ii iii iv")
#: `religious people` are known by `religious`, and not by `people`.
_GENERIC = _listed("people person folk folks individuals community group movement population party")
_LINKS = _listed("of in on for with from at to against who that and")
#: A name that ends in one of these is no person's, and its parts count only with a capital.
_BODIES = _listed(
    "house news times post press media cross court army navy force church bank union guard league "
    "club team city states kingdom council service company office department agency street matter"
)
#: `North Korea` has no part that stands for it.
_QUALIFIERS = _listed("north south east west northern southern new united great")


class _Word(NamedTuple):
    key: str
    start: int
    end: int
    #: The span of the whole handle or hashtag that it is a piece of.
    tag: Span | None


class _Name(NamedTuple):
    keys: list[str]
    #: An acronym such as `WHO`, which is another word in lower case.
    needs_capitals: bool = False
    #: The words of a person's or a body's name that may stand for it.
    parts: Sequence[str] = ()
    #: The noun of a group's name, as `drivers` in `bus drivers`.
    head: str = ""
    #: What sets a group apart from people in general, as `religious` does.
    trait: str = ""


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, list(_words(text))

    def written(self, number: int) -> str:
        return self.text[self.words[number].start : self.words[number].end]

    def span(self, first: int, last: int | None = None) -> Span:
        return self.words[first].start, self.words[first if last is None else last].end

    def beside(self, number: int, step: int) -> str:
        """The key of the word before or after, if only a space parts the two."""
        first = min(number, number + step)
        if not 0 <= first < len(self.words) - 1:
            return ""
        gap = self.text[self.words[first].end : self.words[first + 1].start]
        return self.words[number + step].key if gap == " " else ""


def find_name(text: str, name: str) -> list[Span]:
    """The start and the end of each place where `text` names the target `name`.

    The whole name matches in any case, with or without accents, and as a singular or a plural.
    A part of a proper name matches unless it is within another name. A group's main word matches
    where its whole name does not, unless another word narrows it. A handle that holds the name is
    a mention as a whole.
    """
    sought, read = _read_name(name), _Text(text)
    if not sought.keys:
        return []
    found = [*_runs(read, sought.keys), *_in_tags(read, "".join(sought.keys))]
    if sought.needs_capitals:
        found = [(start, end) for start, end in found if text[start:end].isupper()]
    if sought.parts:
        found += _parts(read, sought)
        found = found or list(_parts(read, sought, doubtful=True))
    elif not found:
        found = list(_group_words(read, sought))
    handles = {w.start: w.tag for w in read.words if w.tag and text[w.tag[0]] == "@"}
    mentions: list[Span] = []
    for start, end in sorted(handles.get(start) or (start, end) for start, end in found):
        if mentions and start < mentions[-1][1]:
            mentions[-1] = mentions[-1][0], max(end, mentions[-1][1])
        else:
            mentions.append((start, end))
    return mentions


def identity_terms() -> list[str]:
    """The words and phrases that name a gender, an origin, a faith, an age or the like."""
    return read_word_classes(NAME_LISTS)["identity"] + read_word_list(DEMOGRAPHIC_WORDS)


@lru_cache(maxsize=4096)
def _read_name(name: str) -> _Name:
    read = _Text(_ASIDE.sub("", name))
    if len(read.words) > 1 and read.words[0].key in _ARTICLES:
        del read.words[0]
    keys = [word.key for word in read.words]
    if len(keys) < 2 or read.words[0].tag:
        short = len(keys) == 1 and len(keys[0]) <= _LONGEST_ACRONYM and read.written(0).isupper()
        # A column in capitals may hold `MEN` or `COPS`.
        plural = short and len(keys[0]) > 2 and any(map(_is_common, _singulars(keys[0])))
        return _Name(keys, needs_capitals=short and _is_common(keys[0]) and not plural)
    # The head of `fans of the club` comes before its link.
    at = next((n for n, key in enumerate(keys[1:]) if key in _LINKS), len(keys) - 1)
    if keys[at] in _GENERIC:
        rest = [key for key in keys if key not in _GENERIC | _LINKS | _ARTICLES]
        return _Name(keys, trait=rest[0] if len(rest) == 1 else "")
    proper = at == len(keys) - 1 and all(read.written(n)[0].isupper() for n in (0, at))
    if not proper or _identities() & {keys[at], *_singulars(keys[at])}:
        return _Name(keys, head=keys[at])
    if keys[0] in _QUALIFIERS:
        return _Name(keys)
    *first, last = [key for key in keys if key not in _SUFFIXES] or keys
    return _Name(keys, parts=[key for key in first if len(key) > 1 and key not in _TITLES] + [last])


def _words(text: str) -> Iterator[_Word]:
    for match in _WORD.finditer(text):
        if match["tag"]:
            for piece in _PIECE.finditer(text, *match.span("tag")):
                yield _Word(_key(piece[0]), *piece.span(), match.span("tag"))
        elif match["word"]:
            yield _Word(_key(match["word"]), *match.span("word"), None)


def _key(word: str) -> str:
    # Normalising takes quadratic time on a long run of accents, so they go first.
    plain = unicodedata.normalize("NFKD", _NO_LETTERS.sub("", word))
    return _NO_LETTERS.sub("", plain).casefold()


def _singulars(key: str) -> set[str]:
    """What the word could be the plural of."""
    forms = {key.removesuffix(plural) + end for plural, end in _PLURALS if key.endswith(plural)}
    return {form for form in forms if len(form) > 1 and form not in _stop_words()}


def _same_noun(first: str, second: str) -> bool:
    if first[:1] != second[:1]:
        return False
    return first == second or first in _singulars(second) or second in _singulars(first)


def _runs(read: _Text, keys: Sequence[str]) -> Iterator[Span]:
    """Where the keys follow each other. The last may differ in number."""
    for first, last in enumerate(read.words[len(keys) - 1 :]):
        if _same_noun(last.key, keys[-1]):
            run = read.words[first : first + len(keys)]
            if all(
                word.key == key and _GAP.fullmatch(read.text, word.end, following.start)
                for word, following, key in zip(run, run[1:], keys, strict=False)
            ):
                yield run[0].start, last.end


def _in_tags(read: _Text, key: str) -> Iterator[Span]:
    """Where the pieces of a handle or a hashtag spell `key`, or one starts or ends with it."""
    words = read.words
    forms = [f for f in (key, *sorted(_singulars(key))) if len(f) >= _SHORTEST_INSIDE]
    for first, word in enumerate(words):
        if not word.tag:
            continue
        spelt, last = word.key, first + 1
        while key.startswith(spelt) and last < len(words) and words[last].tag == word.tag:
            spelt, last = spelt + words[last].key, last + 1
            if _same_noun(spelt, key):
                yield read.span(first, last - 1)
        if len(word.key) != word.end - word.start:
            continue
        for form in forms:
            roomy = len(word.key) >= len(form) + _SHORTEST_REST
            if _same_noun(word.key, form) or (read.text[word.tag[0]] == "@" and form in word.key):
                yield word.start, word.end
            elif roomy and word.key.startswith(form):
                yield word.start, word.start + len(form)
            elif roomy and word.key.endswith(form):
                yield word.end - len(form), word.end


def _parts(read: _Text, name: _Name, *, doubtful: bool = False) -> Iterator[Span]:
    """Where a part of a proper name stands for it.

    The `doubtful` places are those of a part that is an everyday word too, as in `trump lied`.
    """
    first, last = name.parts[0], name.parts[-1]
    personal = last not in _BODIES
    for number, word in enumerate(read.words):
        if word.key not in name.parts:
            continue
        capital, before = read.written(number)[0].isupper(), read.beside(number, -1)
        # A middle name or an initial.
        if word.key == first and number + 2 < len(read.words) and first != last:
            middle, end = read.words[number + 1 : number + 3]
            gap = read.text[middle.end : end.start]
            between = read.beside(number, 1) and read.written(number + 1)[0].isupper()
            if end.key == last and between and gap in (" ", ". ") and middle.key not in _LINKS:
                yield read.span(number, number + 2)
                continue
        if _is_another_name(read, number, -1 if word.key == last else 1, name):
            continue
        if word.key in _stop_words():
            fits = capital and (doubtful or bool(before))
        elif word.tag or not _is_common(word.key):
            fits = True
        elif doubtful:
            surname = personal and word.key == last and not _singulars(last)
            fits = capital or (surname and before not in _ARTICLES)
        else:
            fits = capital and (personal or word.key == last)
        if fits:
            yield read.span(number)
    for part in name.parts:
        if personal or not _is_common(part):
            yield from _in_tags(read, part)


def _is_another_name(read: _Text, number: int, step: int, name: _Name) -> bool:
    """Whether the word beside makes it someone else's, as `Ann` does for `Jo Smith`."""
    key = read.beside(number, step)
    if not key or key in name.keys or key in _TITLES or read.words[number + step].tag:
        return False
    if not read.written(number + step).istitle() or not read.written(number).istitle():
        return False
    if key in _identities():
        return False
    return key in _QUALIFIERS or (step < 0 and key in _given_names()) or not _is_common(key)


def _group_words(read: _Text, name: _Name) -> Iterator[Span]:
    """Where the group goes by its noun with nothing to narrow it, or by its trait as a noun."""
    for number, word in enumerate(read.words):
        before, after = read.beside(number, -1), read.beside(number, 1)
        if name.head and _same_noun(word.key, name.head):
            if not before or before in _stop_words():
                yield read.span(number)
        elif name.trait and name.trait in _singulars(word.key):
            yield read.span(number)
        elif name.trait and word.key == name.trait:
            if after in _GENERIC:
                yield read.span(number, number + 1)
            elif before in _ARTICLES and (not after or after in _stop_words()):
                yield read.span(number)


@cache
def _stop_words() -> frozenset[str]:
    return _listed(" ".join(bundled_lines("stop_words")))


@cache
def _identities() -> frozenset[str]:
    return frozenset(identity_terms())


@cache
def _given_names() -> frozenset[str]:
    """Those that are everyday words too."""
    return frozenset(read_word_classes(NAME_LISTS)["given"])


@cache
def _dictionary() -> Container[str]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary("en")


def _is_common(key: str) -> bool:
    """Whether it is an English word in lower case."""
    return key in _stop_words() or key in _dictionary()
