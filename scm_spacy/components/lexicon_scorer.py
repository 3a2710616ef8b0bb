"""The `scm_lexicon` pipeline component."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

from spacy.tokens import Doc

from scm_spacy.components.annotations import KEY, VERSION, Annotation
from scm_spacy.components.base import Component
from scm_spacy.errors import ScmError
from scm_spacy.matching.located import TextScanner
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.scores import check_denominator
from scm_spacy.polar.languages import ENGLISH, ENGLISH_LEXICONS, NO_SCOPE, check_negators


class LexiconScorer(Component):
    """Sets `._.scm_wcts` and `._.scm_matches`, with the scan that the batch commands use."""

    factory, format_version, file_name = KEY, 2, "matcher.msgpack"

    def __init__(self, name: str, config: dict[str, Any], language: str) -> None:
        check_denominator(config["denominator"])
        lexicon, default = config["lexicon"], ENGLISH_LEXICONS[0]
        if lexicon is None and language != ENGLISH:
            raise ScmError(
                f"The pipeline's language is {language!r}, but the default lexicon of {name} is "
                'English. Give one in that language, as config={"lexicon": "my_lexicon.csv"}; or, '
                f'if the texts are English, config={{"lexicon": "{default}"}}.'
            )
        # Whoever names an English lexicon has English texts.
        self._language = ENGLISH if lexicon in ENGLISH_LEXICONS else language
        defaults = {"lexicon": default, "lemmas": self._language == ENGLISH}
        unset = {key: value for key, value in defaults.items() if config[key] is None}
        super().__init__(name, config | unset)
        self._lemmas_given = "lemmas" not in unset

    @cached_property
    def scanner(self) -> TextScanner:
        config = self.config
        check_negators(config["negation"], config["negators"], self._language)
        options = MatchOptions.resolve(**{f.name: config[f.name] for f in fields(MatchOptions)})
        given = {"scale": config["scale"], "thresholds": config["threshold"]}
        matcher = Matcher.load(config["lexicon"], options, **given)
        matcher.check_denominator(config["denominator"])
        if options.negation and self._language != ENGLISH and config["negators"] != "english":
            matcher = Matcher(matcher.lexicon, options, matcher.thresholds, scope=NO_SCOPE)
        return TextScanner(matcher)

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
        if not self._lemmas_given:
            self.config["lemmas"] = data["config"]["lemmas"]
