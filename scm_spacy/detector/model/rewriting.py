"""What is done to a text before it is encoded, in training and in prediction alike.

- Preprocessing (StereoHoax, section 3.2.2) removes handles, and rewrites links and emoji.
- Generalisation (Chiril et al., sections 4.1 and 5.1) replaces each term by its category, and the
  names of people and places by a hypernym, so that the model learns concepts and not rare words.
- A tag (Chiril et al., section 5.1) adds the label that another detector predicts.

In a multi-task model only some heads may read the generalised text. A text then has two *views*.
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
from scm_spacy.detector.model.heads import Cats, Head, labels_of
from scm_spacy.detector.model.inputs import Pair
from scm_spacy.detector.model.tags import predict_tags
from scm_spacy.detector.pipelines import detectors_of, load_pipeline
from scm_spacy.errors import ScmError, listing, missing_extra, warn
from scm_spacy.io.streams import load_from_zip, save_as_zip
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.spans import TextScanner

# Punctuation that ends a link belongs to the sentence.
_LINK = re.compile(
    r"""(?:\b(?:https?|ftp)://|\bwww\.(?=\w)|\bpic\.twitter\.com/)(?:\S*[^\s.,;:!?)\]"'”’])?""",
    re.IGNORECASE,
)
_HANDLE = re.compile(
    r"(?<![\w@])[@＠]\w+(?:@[\w-]+(?:\.[\w-]+)+|(?:\.[\w-]+)*\.bsky\.social)?|(?<![\w/])/?u/[\w-]+"
)
#: For the labels of OntoNotes, WikiNER and CoNLL.
_HYPERNYMS = {"PERSON": "person", "PER": "person", "GPE": "place", "LOC": "place", "FAC": "place"}
#: A start and an end in characters, and what to write there.
Replacement = tuple[int, int, str]
#: Enough to find the names in a training set once, and not in each epoch.
_CACHE_CHARACTERS = 20_000_000
_PLAIN_FIELDS = ("language", "preprocess", "hypernyms", "heads", "tag_head")


@dataclass(frozen=True)
class Views:
    """The pairs that the encoder reads for a batch of texts, and which head reads which."""

    #: The first view of every text, and then the second views.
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


class TermFinder:
    """Finds the terms of a table of categories, by the same scan that scores a lexicon."""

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


@dataclass(eq=False)
class Rewriter:
    """The rewriting that a detector was trained with. All that it needs is saved with it."""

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
    _cache: dict[str, str] = field(default_factory=dict)
    _cached_characters: int = 0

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
        """Make one from the settings of `Detector.initialize`, and the files that they name."""
        rewriter = cls(language, preprocess, heads=heads or None)
        rewriter.hypernyms = dict(hypernyms or _HYPERNYMS)
        if terms is not None:
            rewriter.terms = TermFinder.load(terms, lemmas=language == "en")
        if entities:
            rewriter.entities = load_pipeline(entities, "entities")
            _keep_only_entities(rewriter.entities, rewriter.hypernyms)
        elif hypernyms:
            raise ScmError("hypernyms has no effect without entities. Give both.")
        if heads and not rewriter.generalises:
            raise ScmError("generalise_heads has no effect without terms or entities.")
        if tagger:
            rewriter.tagger = load_pipeline(tagger, "tagger")
            rewriter.tag_head = rewriter.tagger.meta.get("scm_tag_head", "")
            if not rewriter.tag_head:
                raise ScmError(f"{tagger} is not a tagger that `scm data tag` wrote.")
        return rewriter

    @property
    def generalises(self) -> bool:
        return self.terms is not None or self.entities is not None

    @property
    def names_emoji(self) -> bool:
        """Whether it, or the rewriter of its tagger, needs the package `emoji`."""
        others = detectors_of(self.tagger) if self.tagger is not None else []
        return self.preprocess or any(one.model.rewriter.names_emoji for one in others)

    def preprocessed(self, texts: Sequence[str]) -> list[str]:
        return [preprocess(text, self.language) for text in texts] if self.preprocess else [*texts]

    def generalised(self, texts: Sequence[str]) -> list[str]:
        """Replace the terms and names in texts that are already preprocessed."""
        if self._cached_characters > _CACHE_CHARACTERS:
            self._cache, self._cached_characters = {}, 0
        new = [text for text in dict.fromkeys(texts) if text not in self._cache]
        terms = self.terms(new) if self.terms and new else [[] for _ in new]
        for text, in_terms, in_names in zip(new, terms, self._find_names(new), strict=True):
            self._cache[text] = replaced(text, in_terms + in_names)
            self._cached_characters += len(text) + 100
        return [self._cache[text] for text in texts]

    def _find_names(self, texts: Sequence[str]) -> list[list[Replacement]]:
        nlp, words = self.entities, self.hypernyms
        if nlp is None or not texts:
            return [[] for _ in texts]
        with nlp.memory_zone():
            return [
                [(e.start_char, e.end_char, words[e.label_]) for e in doc.ents if e.label_ in words]
                for doc in nlp.pipe(text[: nlp.max_length] for text in texts)
            ]

    def views(
        self, heads: Sequence[Head], pairs: Sequence[Pair], golds: Sequence[Cats] | None = None
    ) -> Views:
        """Rewrite a batch. Given `golds`, leave out each view whose heads have no gold label."""
        labels = labels_of(heads)
        rows = np.repeat(np.arange(len(pairs))[:, None], len(labels), axis=1)
        plain = _rewritten(self._tagged(pairs), self.preprocessed)
        if not self.generalises:
            return Views(plain, rows)
        readers = [head for head in heads if self.heads is None or head.name in self.heads]
        general = np.isin(labels, labels_of(readers))
        encoded = list(plain)
        for index, pair in enumerate(_rewritten(plain, self.generalised)):
            needed = np.array([golds is None or label in golds[index] for label in labels])
            if not needed[~general].any():
                encoded[index] = pair
            elif needed[general].any() and pair != plain[index]:
                rows[index, general] = len(encoded)
                encoded.append(pair)
        return Views(encoded, rows)

    def _tagged(self, pairs: Sequence[Pair]) -> list[Pair]:
        untagged = [(pair.text, pair.context) for pair in pairs if not pair.tag]
        if self.tagger is None or not untagged:
            return list(pairs)
        tags = iter(predict_tags(self.tagger, self.tag_head, untagged))
        return [pair if pair.tag else pair._replace(tag=next(tags)) for pair in pairs]

    def warn_if_unchanged(self, texts: Sequence[str]) -> None:
        cleaned = self.preprocessed(texts) if self.generalises else []
        if cleaned and self.generalised(cleaned) == cleaned:
            warn("Generalisation changes no training text. Check the terms and their language.")

    def to_bytes(self) -> bytes:
        saved = {name: getattr(self, name) for name in _PLAIN_FIELDS}
        saved["terms"] = self.terms and self.terms.to_data()
        for name, nlp in (("entities", self.entities), ("tagger", self.tagger)):
            # By way of a folder, since an entity ruler that is read from bytes loses its phrases.
            saved[name] = None if nlp is None else save_as_zip(nlp.to_disk)
        return bytes(srsly.msgpack_dumps(saved))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        saved = srsly.msgpack_loads(data)
        saved["terms"] = saved["terms"] and TermFinder.from_data(saved["terms"])
        for name in ("entities", "tagger"):
            saved[name] = saved[name] and load_from_zip(saved[name], spacy.load)
        return cls(**saved)


def _rewritten(pairs: Sequence[Pair], rewrite: Callable[[Sequence[str]], list[str]]) -> list[Pair]:
    texts = rewrite([pair.text for pair in pairs])
    contexts = rewrite([pair.context or "" for pair in pairs])
    rows = zip(texts, contexts, pairs, strict=True)
    return [Pair(text, context or None, pair.tag) for text, context, pair in rows]


def preprocess(text: str, language: str = "en") -> str:
    """Remove handles, write `[URL]` for each link, and name each emoji. Hashtags are kept.

    Emoji are named in `language` if the `emoji` package has it, and otherwise in English.
    """
    try:
        import emoji
    except ImportError as error:
        raise missing_extra("preprocess", "transformers") from error

    text = _HANDLE.sub("", _LINK.sub("[URL]", text))
    if not text.isascii():
        known = language if language in emoji.LANGUAGES else "en"
        text = emoji.demojize(text, delimiters=(" :", ": "), language=known)
    return " ".join(text.split())


def replaced(text: str, replacements: Iterable[Replacement]) -> str:
    """Make the replacements. Of two that overlap, the earlier wins, and then the longer."""
    written, done = "", 0
    for start, end, word in sorted(replacements, key=lambda one: (one[0], -one[1])):
        if start >= done:
            written = _with_space(_with_space(written, text[done:start]), word)
            done = end
    return _with_space(written, text[done:])


def _with_space(first: str, second: str) -> str:
    """The parts of a hashtag have no space between them, but their categories need one."""
    return f"{first} {second}" if first[-1:].isalnum() and second[:1].isalnum() else first + second


def _keep_only_entities(nlp: Any, hypernyms: Mapping[str, str]) -> None:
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
