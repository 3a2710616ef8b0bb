"""What is done to a text before it is encoded. All that it needs is saved with the detector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import spacy
import srsly
from spacy.language import Language

from scm_spacy.datasets import generalisation
from scm_spacy.datasets.generalisation import HYPERNYMS, TermFinder
from scm_spacy.datasets.preprocessing import preprocess
from scm_spacy.detector.pipelines import detectors_of, load_pipeline
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.zipped import unzipped, zipped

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
            generalisation.keep_only_entities(own.entities, own.hypernyms)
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
                found.append(generalisation.find_names(self.entities, new, self.hypernyms))
            for text, *parts in zip(new, *found, strict=True):
                known[text] = generalisation.replaced(text, (x for part in parts for x in part))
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
    return None if nlp is None else zipped(nlp.to_disk)


def _unpacked(saved: bytes | None) -> Language | None:
    return None if saved is None else unzipped(saved, spacy.load)
