"""Keep the English defaults from texts in another language.

How much of what a text says is denied.

Encoders put "never friendly" close to "friendly", and no one axis parts them for words that it has
not seen. So denied texts get axes of their own, and this decides how far those apply.

Turn seed words into seed sentences, from which an encoder's axes learn what negation does.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.lexicon.bundled import DEFAULT, DEFAULT_RATED
from scm_spacy.matching.matcher import Matcher, MatchOptions, WordList
from scm_spacy.matching.negation import Scope
from scm_spacy.matching.words import find_words
from scm_spacy.polar.projection.bundled import projected_words
from scm_spacy.polar.projection.seeds import Entry, Seeds

ENGLISH = "en"
ENGLISH_LEXICONS = (DEFAULT, DEFAULT_RATED)
#: Only punctuation and the reach end a negator's scope. In French, `but` is a goal.
NO_SCOPE = Scope(terminators=())


def check_negators(negation: int | None, negators: WordList | None, language: str) -> None:
    if negation and negators is None and language != ENGLISH:
        raise ScmError(
            f"The language is {language!r}, but the default negators are English. With negation, "
            'give negators in that language; or, if the texts are English, negators="english".'
        )


#: The number of words that a negator reaches in a projection, unless the user gives another.
REACH = 5


@cache
def negation_matcher(negation: int = REACH, negators: tuple[str, ...] | None = None) -> Matcher:
    options = MatchOptions.resolve(
        phrases=False, negation=negation, negators=negators, stop_words="english"
    )
    table = projected_words()
    return Matcher(table, options, dict.fromkeys(table.dimensions, 1.0))


def negated_shares(matcher: Matcher, texts: Sequence[str]) -> Array:
    """The negated share of each text's words, weighted by squared distance from the origin."""
    (matches,) = matcher.match(find_words(list(texts)))
    owners = np.repeat(np.arange(len(texts)), np.diff(matches.first))
    weights = np.square(matcher.values[matches.entries]).sum(axis=1)
    denied, total = (
        np.bincount(owners, counted, len(texts)) for counted in (weights * matches.negated, weights)
    )
    return np.asarray(denied / np.where(total > 0, total, 1))


_SUBJECTS = (
    "they are",
    "she is",
    "he was",
    "you are",
    "the neighbours were",
    "my colleague is",
    "I think that they are",
    "everyone says he is",
    "that lot are",
    "we found them to be",
    "",
)
_AFFIRMED = ("", "", "very", "so", "usually", "really", "always", "quite")
_NEGATED = ("not", "not", "never", "not at all", "hardly ever", "not very", "rarely", "seldom")
_CONTRACTED = ("they aren't", "she isn't", "he wasn't", "you weren't", "it's never")
_LINKS = (" and ", " and ", " but ", ", ", " and also ", " yet ")
#: How often each word follows a subject: affirmed, denied, and beside a word of another axis.
_REPEATS = 2
# Sentences that judge no one, which hold the origin in place: a thing and what is said of it, or a
# person and what they do. The last subject is none, as when a name has been left out.
_NEUTRAL = (
    (
        "The cup, A van, The letter, This street, Our flat, The match, The session, My phone, The "
        "garden, The bill, That building, The ferry, Breakfast, The next chapter, The website, The "
        "exam, It, The order, The museum, The list, The carpet, A cloud, The ticket, The meal",
        "is over there, was moved to Monday, is made of wood, costs five dollars, is in the city, "
        "came a week ago, is about a mile away, has two parts, is open, was shut, begins at seven, "
        "is beside the bridge, takes ten minutes, is upstairs, was there in June, looks square",
    ),
    (
        "I, We, They, You, Someone, The neighbours, My colleague, A passenger, The person, "
        "People, ",
        "sat down, drank some tea, went home, got on the tram, bought a hat, looked at the clock, "
        "came at five, stayed in a hotel, crossed the street, read the menu, ate an apple, was "
        "there, is here, lived in the suburbs, carried a bag, wrote the date, stood outside",
    ),
)
#: There is a neutral sentence for this many others.
_PER_NEUTRAL = 6


def in_sentences(seeds: Seeds) -> Seeds:
    """Add sentences around single words that are only high or low, and some neutral sentences.

    A rated lexicon is left alone, since its nouns and verbs do not fit in "they are …".
    """
    if seeds.graded:
        return seeds
    entries = seeds.entries()
    words = [entry for entry in entries if " " not in entry[0]]
    entries += _sentences(words)
    neutral = _neutral_sentences()[: len({entry[0] for entry in entries}) // _PER_NEUTRAL]
    entries += [(text, axis, 0.0, "") for text in neutral for axis in seeds.axes]
    return Seeds.from_entries(seeds.name, entries)


def _neutral_sentences() -> list[str]:
    pairs = (pair for slots in _NEUTRAL for pair in product(*(s.split(", ") for s in slots)))
    return sorted((f"{subject} {said}.".strip() for subject, said in pairs), key=_draw)


def _sentences(words: list[Entry]) -> Iterator[Entry]:
    """Choices are drawn by hash, so a word keeps its sentences when other seeds come and go."""
    ring = sorted(words, key=lambda entry: _draw(entry[0]))
    others = {axis: [entry for entry in ring if entry[1] != axis] for _, axis, _, _ in words}
    for word, axis, value, _ in words:
        yield _sentence(word, word, ("not", "never")), axis, -value, ""
        yield _sentence(word, word, _CONTRACTED), axis, -value, ""
        for key in (f"{word} {repeat}" for repeat in range(_REPEATS)):
            yield _sentence(f"{key} yes", word, _SUBJECTS, _AFFIRMED), axis, value, ""
            yield _sentence(f"{key} no", word, _SUBJECTS, _NEGATED), axis, -value, ""
            if partners := others[axis]:
                place = bisect(partners, _draw(key), key=lambda entry: _draw(entry[0]))
                other, other_axis, other_value, _ = partners[place % len(partners)]
                pair = f"{word}{_LINKS[_draw(key) % len(_LINKS)]}{other}"
                both = _sentence(key, pair, _SUBJECTS, _AFFIRMED)
                yield from ((both, axis, value, ""), (both, other_axis, other_value, ""))


def _sentence(key: str, said: str, *slots: tuple[str, ...]) -> str:
    start = (slot[_draw(f"{key} {i}.") % len(slot)] for i, slot in enumerate(slots))
    return " ".join(filter(None, [*start, said]))


def _draw(key: str) -> int:
    return xxhash.xxh3_64_intdigest(key.encode())
