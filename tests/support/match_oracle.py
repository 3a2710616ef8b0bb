"""Words and matches as docs/methods/scores.md defines them, with no code of the scan."""

import html
import math
import unicodedata
from dataclasses import dataclass
from functools import cache
from html.entities import html5
from itertools import pairwise, takewhile
from typing import NamedTuple

import regex

ENTITY = regex.compile(r"&(?:amp;|AMP;|#0*38;|#[xX]0*26;)*(#[0-9]+;|#[xX]\p{AHex}+;|\w+;)?")
STYLED = r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE )?(?:CIRCLED|SQUARED) LATIN \w+ LETTER) (.)"
INVISIBLE = regex.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef\U0001f3fb-\U0001f3ff]")
KEYCAPS = {char: chr(0xF0000 + ord(char)) for char in "0123456789#*"}

# Links are found in the text, and words in a string that gives the kind of each character.
LABEL, DOMAIN = "[A-Za-z0-9-]", "(?i:com|org|net|edu|gov|io|uk)"
START, DONE = rf"(?<!{LABEL}\.?)", rf"(?!\.?{LABEL})"
LINK = regex.compile(
    rf"(?P<url>(?i:https?|ftp)?://|{START}(?i:www)\.(?={LABEL})"
    rf"|{START}(?:{LABEL}+\.)+(?:{DOMAIN}|[a-z]{LABEL})/)"
    rf"|{START}(?:{LABEL}+\.)+{DOMAIN}{DONE}"
    rf"|(?P<handle>@)(?P<host>(?:{LABEL}+\.)+(?:{DOMAIN}|(?i:social)){DONE})?"
)
WORD = regex.compile(r"[aA0](?:[aA0m]|'(?=[aA0]))*|ff?|e(?:je)*")
HASHTAG = regex.compile(r"#(?:_|[aA0](?:[aA0m]|'(?=[aA0]))*)+")
CAMEL = regex.compile(r"(?<=am*)(?=A)|(?<=[A0]m*)(?=Am*a)")


class Word(NamedTuple):
    text: str
    #: What ties it to the word before: " ", "-", or None after punctuation.
    join: str | None
    gap: str


class Match(NamedTuple):
    term: str
    start: int
    end: int
    negated: bool


def _entity(found):
    name = found[1] or ""
    if name.startswith("#"):
        return html.unescape(f"&{name}") or "\ufffd"
    return html5[name][0] if name in html5 else f"&{name}"


@cache
def _plain(char):
    if char in "'’‘‛ʼʻ`´′＇｀\u1fef\u1ffd":
        return "'"
    if char in "\u2010\u2011\ufe63\uff0d":
        return "-"
    if char.isspace() or char == "\u200b":
        return " "
    if INVISIBLE.match(char) or (unicodedata.category(char) == "Cf" and char != "\u200d"):
        return ""
    if styled := regex.fullmatch(STYLED, unicodedata.name(char, "")):
        return styled[1].lower() if "SMALL" in styled[0] else styled[1]
    parts = unicodedata.normalize("NFKD", char)
    if char.isalnum() and all(unicodedata.category(part)[0] in "LNM" for part in parts):
        return parts.replace("ʼ", "'").replace("ß", "ss").replace("ẞ", "SS")
    if "\uff01" <= char <= "\uff5e":
        return parts
    return unicodedata.normalize("NFD", char)


@cache
def _kind(char):
    category = unicodedata.category(char)[0]
    if category in "LN":
        return "A" if char.isupper() else "a" if char.islower() else "0"
    if category == "M":
        return "m"
    if "🇦" <= char <= "🇿":
        return "f"
    if char in KEYCAPS.values() or (regex.match(r"\p{Emoji}", char) and char not in "#*©®™‼⁉〰〽"):
        return "e"
    return "j" if char == "\u200d" else char if char in " '-#_<>\"" else "."


def _kinds(text):
    return "".join(map(_kind, text))


def fold(text):
    folded = ""
    for char in "".join(map(_plain, ENTITY.sub(_entity, text))):
        if char == "\u20e3":
            folded = folded[:-1] + KEYCAPS.get(folded[-1:], folded[-1:])
        elif char != "\u200d" or _kinds(folded[-1:]) == "e":
            folded += char
    return unicodedata.normalize("NFD", folded)


def without_links(text):
    at = 0
    while found := LINK.search(text, at):
        rest = _kinds(text[found.end() :])
        end = found.end()
        if found["url"]:
            end += regex.match(r'[^ efj<>"]*', rest).end()
        elif found["handle"]:
            end += 0 if found["host"] else regex.match(r"[aA0m_]*", rest).end()
            possessive = (
                text[end : end + 2].lower() == "'s" and _kind((text + " ")[end + 2]) not in "aA0m"
            )
            end += 2 * (possessive and end > found.start() + 1)
        text, at = f"{text[: found.start()]}?{text[end:]}", found.start()
    return text


def words_of(text):
    text = without_links(fold(text))
    kinds, words, last = _kinds(text), [], None
    tags = list(HASHTAG.finditer(kinds))
    for found in WORD.finditer(kinds):
        start, gap = found.start(), kinds[last : found.start()]
        hyphen = gap == "-" and found[0][0] in "aA0"
        join = None if last is None else "-" if hyphen else None if gap.strip(" mj") else " "
        tagged = any(tag.start() < start < tag.end() for tag in tags)
        for part in CAMEL.split(found[0]) if tagged else [found[0]]:
            letters = text[start : start + len(part)]
            lower = "".join(char if _kind(char) == "m" else char.casefold() for char in letters)
            words.append(Word(lower, join, text[last:start] if start == found.start() else ""))
            start, join = start + len(part), " "
        last = found.end()
    return words


def _spelling(words):
    return words[0].text + "".join(word.join + word.text for word in words[1:])


def _spaced(words):
    return " ".join(word.text for word in words)


@dataclass
class Open:
    """The scope of a negator, which reaches up to the word `end`."""

    negator: str
    negates: bool
    end: int
    over_clause: bool
    provisional: Match | None
    spent: bool = False
    #: An end that a list does not put off.
    limit: float = math.inf


class Oracle:
    """The matcher for one dimension's terms."""

    def __init__(
        self,
        terms,
        *,
        lemmas,
        function_words,
        scope,
        phrases=True,
        negation=0,
        negators=(),
        stop_words=(),
    ):
        self.lemmas, self.negation, self.scope = lemmas, negation, scope
        self.negators = {_spaced(words_of(phrase)) for phrase in negators}
        self.stops = {_spelling(words_of(word)).replace("-", " ") for word in stop_words}
        self.exact, self.loose, self.wild, self.phrases = {}, {}, [], phrases
        for term in terms:
            if "*" in term:
                self.wild += [term] if phrases or " " not in term else []
                continue
            words = words_of(term)
            spelling = _spelling(words)
            spaced = spelling.replace("-", " ")
            if spaced in self.stops or (" " in term and not phrases):
                continue
            self.exact.setdefault(spelling, term)
            syntax = len(words) == 2 and any(word.text in function_words for word in words)
            if "-" not in term or (phrases and not syntax):
                self.loose.setdefault(spaced, term)

    def term(self, words):
        written = _spelling(words)
        if len(words) == 1 and written in self.stops:
            return None
        forms = [written, written.removesuffix("'s")]
        lemmas = [self.lemmas.get(form, "") for form in forms[::-1] if form not in self.stops]
        stopped = len(words) == 1 and forms[1] in self.stops
        found = (
            *map(self.listed, forms),
            None if stopped else self.by_wildcard(words),
            *map(self.listed, lemmas if len(words) == 1 else ()),
        )
        return next(filter(None, found), None)

    def listed(self, form):
        return self.exact.get(form) or self.loose.get(form.replace("-", " "))

    def by_wildcard(self, words):
        """Of the terms that fit, the one with the longest stems, from the left."""
        if not self.phrases and any(word.join != "-" for word in words[1:]):
            return None
        fitting = {}
        for term in self.wild:
            parts = fold(term).replace("-", " ").split()
            if regex.fullmatch(" ".join(parts).replace("*", r"(?!\p{^ccc=0})\S*"), _spaced(words)):
                fitting[term] = [len(part) if "*" in part else math.inf for part in parts]
        return max(fitting, key=fitting.get, default=None)

    def cue(self, words, at, reach, inside):
        """The longest cue and its end. Raising verbs and idioms are cues only inside a scope."""
        rules = self.scope
        inner = (*rules.raising_verbs, *rules.idioms) if inside else ()
        cues = {*self.negators, *rules.pseudo_negations, *inner}
        tried = ((_spaced(words[at:end]), end) for end in range(reach, at, -1))
        return next((pair for pair in tried if pair[0] in cues), (None, at))

    def ends(self, scope, word):
        rules = self.scope
        return (
            word in rules.terminators
            or (word in rules.clause_starts and not scope.over_clause)
            or (word in rules.degree_words and scope.negator in rules.experience_negators)
        )

    def compares(self, scope, words):
        """`couldn't be kinder`, `no nurse is kinder`"""
        rules, negator = self.scope, scope.negator
        superlative = negator in rules.superlative_negators
        subject = scope.over_clause and negator in rules.concord_negators
        return (superlative and words[0].text in rules.comparatives) or (
            (superlative or subject) and len(words) > 1 and _spaced(words) in rules.comparatives
        )

    def subject(self, words, found, at, after):
        """The place among the matches of `kindness` in `kindness is sorely lacking`."""
        rules, rest = self.scope, words[after : after + 1]
        if rest and rest[0].join and rest[0].text not in (*rules.terminators, *rules.conjunctions):
            return None
        fitting = [
            i
            for i, match in enumerate(found)
            if at - match.end in (1, 2)
            and words[match.end].text in rules.clause_starts
            and all(word.join for word in words[match.end : at + 1])
        ]
        return max(fitting, default=None)

    def praises(self, scope, words):
        """`recommend Dr. Lee enough`"""
        rules = self.scope
        stops = {*self.negators, *rules.terminators, *rules.clause_starts}
        clause = takewhile(
            lambda pair: (
                (pair[1].join or pair[0].text in rules.titles) and pair[1].text not in stops
            ),
            pairwise(words),
        )
        return (
            scope.negator in rules.superlative_negators
            and words[0].text in rules.praising_verbs
            and any(word.text in rules.enough for _, word in clause)
        )

    def in_list(self, words):
        """`, honest, smart or`"""
        marks = "".join(
            ("," if regex.fullmatch(", *", word.gap) else " " if word.join else ".")
            + ("|" if word.text in self.scope.disjunctions else "w")
            for word in words
        )
        return regex.match(r"(?=,)(,w)*[, ]\|", marks)

    def matches(self, text):
        words, found, scope, at, rules = words_of(text), [], None, 0, self.scope
        while at < len(words):
            reach = next((i for i in range(at + 1, len(words)) if not words[i].join), len(words))
            tried = ((self.term(words[at:end]), end) for end in range(min(reach, at + 6), at, -1))
            term, end = next((pair for pair in tried if pair[0]), (None, at + 1))
            word = words[at].text
            if scope and at < scope.limit and scope.spent and self.in_list(words[at : at + 8]):
                scope.end = at + self.negation
            elif not words[at].join and not regex.fullmatch(" [\"'“„«*_]+", words[at].gap):
                scope = None
            if scope and at >= min(scope.end, scope.limit):
                scope = None
            cue, after = self.cue(words, at, reach, scope) if self.negation else (None, at)
            if scope and cue in self.negators and (scope.spent or cue in rules.concord_negators):
                scope = None
            if after < end:
                cue, after = None, end
            if scope and not cue and self.ends(scope, word):
                scope = None
            pair, clause = words[at : min(at + 2, reach)], words[at : at + 14]
            if scope and not cue and (self.compares(scope, pair) or self.praises(scope, clause)):
                if found and found[-1] is scope.provisional:
                    found.pop()
                scope = None
            if not scope and cue in rules.trailing_negators:
                subject = self.subject(words, found, at, after)
                if subject is not None:
                    found[subject], cue, term = found[subject]._replace(negated=True), None, None
            idiom = cue in rules.idioms
            scored = cue in (*rules.content_negators, *rules.raising_verbs)
            if cue and not scored and not (idiom and end == after):
                term = None
            if (term or idiom) and scope and found and found[-1] is scope.provisional:
                found.pop()
            negated = bool(scope and scope.negates)
            match = term and Match(term, at, end, negated)
            found += [match] if match else []
            provisional = match or (scope and scope.provisional)

            if cue in self.negators:
                joined = len(list(takewhile(lambda w: w.join == "-", words[after:])))
                over_clause = cue in rules.clause_negators
                scope = Open(cue, not negated, after + self.negation, over_clause, provisional)
                if joined:
                    scope.limit = after + min(joined, self.negation)
            elif cue in rules.raising_verbs:
                scope = Open(scope.negator, negated, after + self.negation, True, provisional)
            elif idiom:
                scope = None
            elif scope and not cue:
                scope.spent |= bool(term) or word in rules.conjunctions
                if word in rules.conjunctions:
                    scope.limit = min(scope.limit, end + 1)
                inner = {w.text for w in words[at + 1 : end]}
                if word in rules.last_words or inner & set(rules.terminators):
                    scope = None
            at = after
        return found
