"""Replace words by their category, and names by a hypernym (Chiril et al., 4.1 and 5.1)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from scm_spacy.datasets.categories import CategoriesInput, read_categories
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.located import TextScanner
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions

#: For the labels of OntoNotes, WikiNER and CoNLL.
HYPERNYMS = {"PERSON": "person", "PER": "person", "GPE": "place", "LOC": "place", "FAC": "place"}

#: A start and an end in characters, and what to write there.
Replacement = tuple[int, int, str]


class TermFinder:
    """Finds terms by the scan that scores a lexicon."""

    def __init__(self, categories: Mapping[str, str], matcher: Matcher) -> None:
        self._categories, self._matcher = dict(categories), matcher
        self._scan = TextScanner(matcher)

    @classmethod
    def load(cls, given: CategoriesInput, *, lemmas: bool) -> Self:
        categories = read_categories(given)
        lexicon = Lexicon("terms", tuple(categories), ("term",), np.ones((len(categories), 1)), ())
        matcher = Matcher(lexicon, MatchOptions(lemmas=lemmas), {"term": 1.0})
        if matcher.unmatchable:
            warn(f"These terms hold punctuation, and never match: {listing(matcher.unmatchable)}.")
        # Through the stored form, so that a saved pipeline matches as it did in training.
        return cls(categories, Matcher.from_data(matcher.to_data()))

    def to_data(self) -> dict[str, Any]:
        return {"categories": self._categories, "matcher": self._matcher.to_data()}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["categories"], Matcher.from_data(data["matcher"]))

    def __call__(self, texts: Sequence[str]) -> list[list[Replacement]]:
        found = []
        for _, terms, matches in self._scan(texts):
            places = np.frombuffer(matches).reshape(-1, 4)[:, :2].astype(int).tolist()
            pairs = zip(places, terms, strict=True)
            found.append([(start, end, self._categories[term]) for (start, end), term in pairs])
        return found


def find_names(
    nlp: Any, texts: Sequence[str], hypernyms: Mapping[str, str]
) -> list[list[Replacement]]:
    """The people and places that a spaCy pipeline finds."""
    with nlp.memory_zone():
        return [
            [
                (e.start_char, e.end_char, hypernyms[e.label_])
                for e in doc.ents
                if e.label_ in hypernyms
            ]
            for doc in nlp.pipe(text[: nlp.max_length] for text in texts)
        ]


def keep_only_entities(nlp: Any, hypernyms: Mapping[str, str]) -> None:
    """Remove the components that finding names does not need."""
    finders = [name for name in nlp.pipe_names if "doc.ents" in nlp.get_pipe_meta(name).assigns]
    labels = {label for name in finders for label in nlp.get_pipe(name).labels}
    if labels.isdisjoint(hypernyms):
        raise ScmError(
            f"The pipeline in `entities` finds none of {listing(hypernyms)}. Give one with an "
            "entity recogniser, such as en_core_web_sm, or map its labels in `hypernyms`."
        )
    # A ruler's patterns may ask for any annotation.
    if all(nlp.get_pipe_meta(name).factory == "ner" for name in finders):
        for name, pipe in nlp.components:
            if {name, *getattr(pipe, "listening_components", ())}.isdisjoint(finders):
                nlp.remove_pipe(name)


def replaced(text: str, replacements: Iterable[Replacement]) -> str:
    """Of two that overlap, the one that starts first is made, and then the longer."""
    written, done = "", 0
    for start, end, word in sorted(replacements, key=lambda one: (one[0], -one[1])):
        if start >= done:
            written = _apart(_apart(written, text[done:start]), word)
            done = end
    return _apart(written, text[done:])


def _apart(first: str, second: str) -> str:
    """The parts of a hashtag have no space between them, but their categories need one."""
    return f"{first} {second}" if first[-1:].isalnum() and second[:1].isalnum() else first + second
