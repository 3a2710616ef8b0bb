"""Posts as StereoHoax (section 3) prepares them.

Replace words by their category, and names by a hypernym (Chiril et al., 4.1 and 5.1).

What is done to a text before it is encoded. All that it needs is saved with the detector.

The rows that the encoder reads for a batch: two for a text that only some heads generalise.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import spacy
import srsly
from spacy.language import Language

from scm_spacy.arrays import Array
from scm_spacy.detector.data.terms import CategoriesInput, read_categories
from scm_spacy.detector.model.heads import Cats, Head
from scm_spacy.detector.model.inputs import Pair
from scm_spacy.detector.model.tags import predict_tags
from scm_spacy.detector.pipelines import detectors_of, load_pipeline
from scm_spacy.errors import ScmError, listing, missing_extra, warn
from scm_spacy.io.streams import load_from_zip, save_as_zip
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.spans import TextScanner

URL = "[URL]"
# Punctuation that ends a link belongs to the sentence.
_LINK = re.compile(
    r"""(?:\b(?:https?|ftp)://|\bwww\.(?=\w)|\bpic\.twitter\.com/)(?:\S*[^\s.,;:!?)\]"'”’])?""",
    re.IGNORECASE,
)
_HANDLE = re.compile(
    r"(?<![\w@])[@＠]\w+(?:@[\w-]+(?:\.[\w-]+)+|(?:\.[\w-]+)*\.bsky\.social)?|(?<![\w/])/?u/[\w-]+"
)


def preprocess(text: str, language: str = "en") -> str:
    """Remove handles, write `[URL]` for each link, and name each emoji. Hashtags are kept.

    Emoji are named in `language` if the `emoji` package has it, and otherwise in English.
    """
    try:
        import emoji
    except ImportError as error:
        raise missing_extra("preprocess", "transformers") from error

    text = _HANDLE.sub("", _LINK.sub(URL, text))
    if not text.isascii():
        known = language if language in emoji.LANGUAGES else "en"
        text = emoji.demojize(text, delimiters=(" :", ": "), language=known)
    return " ".join(text.split())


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


#: Enough to find the names in a training set once, and not in each epoch.
_REMEMBERED_CHARACTERS = 20_000_000


@dataclass(eq=False)
class Rewriter:
    language: str = "en"
    preprocess: bool = False
    terms: TermFinder | None = None
    #: A pipeline that finds people and places, and the word for each of its labels.
    entities: Language | None = None
    hypernyms: Mapping[str, str] = field(default_factory=dict)
    #: The heads that read the generalised text. None means all.
    heads: Sequence[str] | None = None
    #: A trained detector, whose label for the head `tag_head` is put after the text.
    tagger: Language | None = None
    tag_head: str = ""

    def __post_init__(self) -> None:
        self._remembered: dict[str, str] = {}
        self._size = 0

    @classmethod
    def load(
        cls,
        language: str,
        *,
        preprocess: bool,
        terms: Any,
        entities: str | None,
        hypernyms: Mapping[str, str] | None,
        heads: Sequence[str] | None,
        tagger: str | None,
    ) -> Self:
        own = cls(language, preprocess, hypernyms=dict(hypernyms or HYPERNYMS), heads=heads or None)
        if terms is not None:
            own.terms = TermFinder.load(terms, lemmas=language == "en")
        if entities:
            own.entities = load_pipeline(entities, "entities")
            keep_only_entities(own.entities, own.hypernyms)
        elif hypernyms:
            raise ScmError("hypernyms has no effect without entities. Give both.")
        if heads and not own.generalises:
            raise ScmError("generalise_heads has no effect without terms or entities.")
        if tagger:
            own.tagger = load_pipeline(tagger, "tagger")
            own.tag_head = own.tagger.meta.get("scm_tag_head", "")
            if not own.tag_head:
                raise ScmError(f"{tagger} is not a tagger that `scm data tag` wrote.")
        return own

    @property
    def generalises(self) -> bool:
        return self.terms is not None or self.entities is not None

    @property
    def names_emoji(self) -> bool:
        """Whether it, or the rewriter of its tagger, needs the package `emoji`."""
        others = detectors_of(self.tagger) if self.tagger is not None else []
        return self.preprocess or any(one.model.shim.rewriter.names_emoji for one in others)

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        return [preprocess(text, self.language) for text in texts] if self.preprocess else [*texts]

    def generalised(self, texts: Sequence[str]) -> list[str]:
        """Of texts that are already cleaned."""
        if self._size > _REMEMBERED_CHARACTERS:
            self._remembered, self._size = {}, 0
        known = self._remembered
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            found = [self.terms(new)] if self.terms else []
            if self.entities is not None:
                found.append(find_names(self.entities, new, self.hypernyms))
            for text, *parts in zip(new, *found, strict=True):
                known[text] = replaced(text, (x for part in parts for x in part))
                self._size += len(text) + 100
        return [known[text] for text in texts]

    def warn_if_idle(self, texts: Sequence[str]) -> None:
        cleaned = self.cleaned(texts) if self.generalises else []
        if cleaned and self.generalised(cleaned) == cleaned:
            warn("Generalisation changes no training text. Check the terms and their language.")

    def to_bytes(self) -> bytes:
        saved = {name: getattr(self, name) for name in _PLAIN}
        saved["terms"] = self.terms and self.terms.to_data()
        saved |= {name: _packed(getattr(self, name)) for name in _PIPELINES}
        return bytes(srsly.msgpack_dumps(saved))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        saved = srsly.msgpack_loads(data)
        saved["terms"] = saved["terms"] and TermFinder.from_data(saved["terms"])
        return cls(**saved | {name: _unpacked(saved[name]) for name in _PIPELINES})


_PLAIN = ("language", "preprocess", "hypernyms", "heads", "tag_head")
_PIPELINES = ("entities", "tagger")


def _packed(nlp: Language | None) -> bytes | None:
    # By way of a folder, since an entity ruler that is read from bytes loses its phrases.
    return None if nlp is None else save_as_zip(nlp.to_disk)


def _unpacked(saved: bytes | None) -> Language | None:
    return None if saved is None else load_from_zip(saved, spacy.load)


@dataclass(frozen=True)
class Views:
    #: A pair for each text, and then the second ones.
    pairs: list[Pair]
    #: The pair from which each text gets each logit, of the shape (texts, labels).
    rows: Array

    def gather(self, logits: Array) -> Array:
        """From a row for each pair to a row for each text."""
        return np.take_along_axis(logits, self.rows, axis=0)

    def scatter(self, gradient: Array) -> Array:
        """The backward pass of `gather`."""
        whole = np.zeros((len(self.pairs), gradient.shape[1]))
        np.put_along_axis(whole, self.rows, gradient, axis=0)
        return whole


def make_views(
    rewriter: Rewriter,
    heads: Sequence[Head],
    pairs: Sequence[Pair],
    golds: Sequence[Cats] | None = None,
) -> Views:
    """With `golds`, a view is not encoded for a text that has no label in its heads."""
    labels = [label for head in heads for label in head.labels]
    chosen = [head for head in heads if rewriter.heads is None or head.name in rewriter.heads]
    general = np.isin(labels, [label for head in chosen for label in head.labels])
    rows = np.repeat(np.arange(len(pairs))[:, None], len(labels), axis=1)
    plain = _rewritten(_tagged(pairs, rewriter), rewriter.cleaned)
    if not rewriter.generalises:
        return Views(plain, rows)
    found = list(plain)
    for at, pair in enumerate(_rewritten(plain, rewriter.generalised)):
        needed = np.array([golds is None or label in golds[at] for label in labels])
        if not needed[~general].any():
            found[at] = pair
        elif needed[general].any() and pair != plain[at]:
            rows[at, general] = len(found)
            found.append(pair)
    return Views(found, rows)


def _tagged(pairs: Sequence[Pair], rewriter: Rewriter) -> list[Pair]:
    found = list(pairs)
    if rewriter.tagger is not None and (bare := [i for i, x in enumerate(pairs) if not x.tag]):
        tags = predict_tags(rewriter.tagger, rewriter.tag_head, (pairs[i][:2] for i in bare))
        for i, tag in zip(bare, tags, strict=True):
            found[i] = pairs[i]._replace(tag=tag)
    return found


def _rewritten(pairs: Sequence[Pair], rewrite: Callable[[Sequence[str]], list[str]]) -> list[Pair]:
    texts = rewrite([pair.text for pair in pairs])
    contexts = rewrite([pair.context or "" for pair in pairs])
    rows = zip(texts, contexts, pairs, strict=True)
    return [Pair(text, context or None, pair.tag) for text, context, pair in rows]
