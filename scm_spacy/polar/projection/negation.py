"""Negation, which the paper does not need, since it projects single words.

With word vectors, a negated word has the signs of its coordinates flipped. A sentence encoder puts
"never friendly" close to "friendly", and no single axis separates the two for words that it has not
seen. So an encoder gets a second set of axes, fitted to negated seed sentences. A text with the
vector v, of whose words the share s is negated, then lies at

    (1 − s) · affirmed(v) + s · negated(v)
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.lexicon.languages import find_language
from scm_spacy.lexicon.model import ENGLISH
from scm_spacy.matching.matcher import Matcher, MatchOptions, WordList
from scm_spacy.matching.negation import Scope
from scm_spacy.matching.words import find_words
from scm_spacy.polar.projection.seeds import Seed, Seeds, projected_words

#: The number of words that a negator reaches in a projection, unless the user gives another.
DEFAULT_REACH = 5
#: In a language with no rules no word ends a negator's scope, as the English `but` does. Only
#: punctuation and the reach end it.
NO_SCOPE = Scope(terminators=())

# The slots of the seed sentences. A choice that is listed twice is drawn twice as often.
_SUBJECTS = (
    *("they are", "she is", "he was", "you are", "the neighbours were", "my colleague is"),
    *("I think that they are", "everyone says he is", "that lot are", "we found them to be", ""),
)
_AFFIRMING = ("", "", "very", "so", "usually", "really", "always", "quite")
_NEGATING = ("not", "not", "never", "not at all", "hardly ever", "not very", "rarely", "seldom")
_CONTRACTED = ("they aren't", "she isn't", "he wasn't", "you weren't", "it's never")
_CONJUNCTIONS = (" and ", " and ", " but ", ", ", " and also ", " yet ")
#: How often each word follows a subject: affirmed, negated, and beside a word of another axis.
_REPEATS = 2
# Subjects and predicates that judge no one, and so anchor the origin: first of things, and then of
# people. The last subject is empty, as when a name has been left out of a text.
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
_SEEDS_PER_NEUTRAL_SENTENCE = 6


def has_rules(language: str | None) -> bool:
    """Whether a language is English, or has a folder of rules."""
    return language == ENGLISH or find_language(language) is not None


def check_negators(negation: int | None, negators: WordList | None, language: str) -> None:
    """Refuse to read negation in another language with the English negators."""
    if negation and negators is None and language != ENGLISH:
        raise ScmError(
            f"The language is {language!r}, but the default negators are English. With negation, "
            'give negators in that language; or, if the texts are English, negators="english".'
        )


@cache
def negation_matcher(
    reach: int = DEFAULT_REACH, negators: tuple[str, ...] | None = None
) -> Matcher:
    """Finds the words of the bundled table, and which of them are negated."""
    options = MatchOptions.resolve(
        phrases=False, negation=reach, negators=negators, stop_words="english"
    )
    table = projected_words()
    return Matcher(table, options, dict.fromkeys(table.dimensions, 1.0))


def negated_shares(matcher: Matcher, texts: Sequence[str]) -> Array:
    """The share s for each text. A word's weight is its squared distance from the origin."""
    (matches,) = matcher.match(find_words(list(texts)))
    text_of_match = np.repeat(np.arange(len(texts)), np.diff(matches.first))
    weights = np.square(matcher.values[matches.entries]).sum(axis=1)
    negated = np.bincount(text_of_match, weights * matches.negated, len(texts))
    total = np.bincount(text_of_match, weights, len(texts))
    return np.asarray(negated / np.where(total > 0, total, 1))


def with_seed_sentences(seeds: Seeds) -> Seeds:
    """Add affirmed and negated sentences around each seed word, and some neutral sentences.

    A rated lexicon is left alone, since its nouns and verbs do not fit in "they are …".
    """
    if seeds.are_ratings:
        return seeds
    entries = seeds.entries()
    entries += _sentences([seed for seed in entries if " " not in seed.text])
    count = len({seed.text for seed in entries}) // _SEEDS_PER_NEUTRAL_SENTENCE
    neutral = _neutral_sentences()[:count]
    entries += [Seed(text, axis, 0.0) for text in neutral for axis in seeds.axes]
    return Seeds.from_entries(seeds.name, entries)


def _sentences(words: list[Seed]) -> Iterator[Seed]:
    """Choices are drawn by hash, so a word keeps its sentences when other seeds come and go."""
    shuffled = sorted(words, key=lambda seed: _hash(seed.text))
    axes = {seed.axis for seed in words}
    on_other_axes = {axis: [seed for seed in shuffled if seed.axis != axis] for axis in axes}
    for word, axis, value, _ in words:
        yield Seed(_sentence(word, word, ("not", "never")), axis, -value)
        yield Seed(_sentence(word, word, _CONTRACTED), axis, -value)
        partners = on_other_axes[axis]
        for key in (f"{word} {repeat}" for repeat in range(_REPEATS)):
            yield Seed(_sentence(f"{key} yes", word, _SUBJECTS, _AFFIRMING), axis, value)
            yield Seed(_sentence(f"{key} no", word, _SUBJECTS, _NEGATING), axis, -value)
            if partners:
                index = bisect(partners, _hash(key), key=lambda seed: _hash(seed.text))
                partner = partners[index % len(partners)]
                pair = word + _CONJUNCTIONS[_hash(key) % len(_CONJUNCTIONS)] + partner.text
                both = _sentence(key, pair, _SUBJECTS, _AFFIRMING)
                yield Seed(both, axis, value)
                yield Seed(both, partner.axis, partner.value)


def _sentence(key: str, ending: str, *slots: tuple[str, ...]) -> str:
    """One choice from each slot, drawn by `key`, and then `ending`."""
    start = (slot[_hash(f"{key} {i}.") % len(slot)] for i, slot in enumerate(slots))
    return " ".join(filter(None, [*start, ending]))


def _neutral_sentences() -> list[str]:
    pairs = (pair for slots in _NEUTRAL for pair in product(*(s.split(", ") for s in slots)))
    return sorted((f"{subject} {predicate}.".strip() for subject, predicate in pairs), key=_hash)


def _hash(key: str) -> int:
    return xxhash.xxh3_64_intdigest(key.encode())
