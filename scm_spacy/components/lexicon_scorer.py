"""The `scm_lexicon` pipeline component."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

from spacy.tokens import Doc

from scm_spacy.components.annotations import KEY, VERSION, Annotation
from scm_spacy.components.base import Component
from scm_spacy.matching.located import TextScanner
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.scores import check_denominator


class LexiconScorer(Component):
    """Sets `._.scm_wcts` and `._.scm_matches`, with the scan that the batch commands use."""

    factory, format_version, file_name = KEY, 1, "matcher.msgpack"

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        check_denominator(config["denominator"])
        super().__init__(name, config)

    @cached_property
    def scanner(self) -> TextScanner:
        config = self.config
        options = MatchOptions.resolve(**{f.name: config[f.name] for f in fields(MatchOptions)})
        given = {"scale": config["scale"], "thresholds": config["threshold"]}
        return TextScanner(Matcher.load(config["lexicon"], options, **given))

    def predict(self, docs: Sequence[Doc]) -> list[Annotation]:
        texts, dimensions = [doc.text for doc in docs], self.scanner.matcher.lexicon.dimensions
        denominator = self.config["denominator"]
        return [
            {
                "version": VERSION,
                "length": len(text),
                "dimensions": dimensions,
                "denominator": denominator,
                "words": words,
                "terms": terms,
                "matches": matches,
            }
            for text, (words, terms, matches) in zip(texts, self.scanner(texts), strict=True)
        ]

    def to_data(self) -> dict[str, Any]:
        return self.scanner.matcher.to_data()

    def from_data(self, data: dict[str, Any]) -> None:
        self.scanner = TextScanner(Matcher.from_data(data))
