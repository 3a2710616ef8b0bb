"""Turn seed words into seed sentences, from which an encoder's axes learn what negation does."""

from collections.abc import Iterator

import numpy as np

from scm_spacy.polar.seeds import Entry, Seeds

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
_DENIED = ("not", "not", "never", "not at all", "hardly ever", "not very", "rarely", "seldom")
_CONTRACTED = ("they aren't", "she isn't", "he wasn't", "you weren't", "it's never")
_LINKS = (" and ", " and ", " but ", ", ", " and also ", " yet ")
#: How often each word follows a subject: affirmed, denied, and beside a word of another axis.
_REPEATS = 2


def in_sentences(seeds: Seeds) -> Seeds:
    """Add sentences around single words that are only high or low. Other seeds stay as they are.

    A rated lexicon is left alone, since its nouns and verbs do not fit in "they are …".
    """
    if seeds.graded:
        return seeds
    entries = seeds.entries()
    words = [entry for entry in entries if " " not in entry[0]]
    return Seeds.from_entries(seeds.name, [*entries, *_sentences(words)])


def _sentences(words: list[Entry]) -> Iterator[Entry]:
    random = np.random.RandomState(0)  # NumPy keeps this generator's stream fixed.

    def pick(choices: tuple[str, ...]) -> str:
        return choices[random.randint(len(choices))]

    def sentence(adverbs: tuple[str, ...], said: str) -> str:
        return " ".join(f"{pick(_SUBJECTS)} {pick(adverbs)} {said}".split())

    for word, axis, value, _ in words:
        others = [entry for entry in words if entry[1] != axis and entry[0] != word]
        yield f"{pick(('not', 'never'))} {word}", axis, -value, ""
        yield f"{pick(_CONTRACTED)} {word}", axis, -value, ""
        for _ in range(_REPEATS):
            yield sentence(_AFFIRMED, word), axis, value, ""
            yield sentence(_DENIED, word), axis, -value, ""
            if others:
                other, other_axis, other_value, _ = others[random.randint(len(others))]
                both = sentence(_AFFIRMED, f"{word}{pick(_LINKS)}{other}")
                yield both, axis, value, ""
                yield both, other_axis, other_value, ""
