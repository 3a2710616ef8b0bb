"""The settings that decide what counts as a match."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from scm_spacy.errors import ScmError, listing
from scm_spacy.lexicon.word_lists import read_word_list
from scm_spacy.matching.bundled import bundled_lines
from scm_spacy.matching.negation import english_negators
from scm_spacy.matching.terms import read_terms

#: A file with a word on each line, the words themselves, or "english" for the bundled list.
WordList = str | os.PathLike[str] | Iterable[str]


@dataclass(frozen=True)
class MatchOptions:
    """Settings as plain data, with word lists read, so that they can be saved and compared."""

    phrases: bool = True
    lemmas: bool = True
    negation: int = 0
    negators: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()

    @classmethod
    def resolve(
        cls,
        *,
        phrases: bool = True,
        lemmas: bool = True,
        negation: int = 0,
        negators: WordList | None = None,
        stop_words: WordList | None = None,
    ) -> "MatchOptions":
        if isinstance(negation, bool) or not isinstance(negation, int) or negation < 0:
            raise ScmError(
                f"--negation is {negation!r}. Give the number of words that a negator reaches, "
                "such as 3, or 0 for none."
            )
        if negators is not None and not negation:
            raise ScmError("--negators has no effect without --negation N. Give both.")
        negators = "english" if negators is None else negators
        negating = _words(negators, english_negators()) if negation else ()
        if negation and not negating:
            raise ScmError("--negators is empty. List some, or leave out --negation.")
        lengths = read_terms(negating).lengths
        if wrong := [word for word, length in zip(negating, lengths, strict=True) if not length]:
            raise ScmError(
                f"--negators: each must be a word or a phrase with no punctuation, "
                f"unlike {listing(wrong)}."
            )
        stops = () if stop_words is None else _words(stop_words, bundled_lines("stop_words"))
        return cls(phrases, lemmas, negation, negating, stops)


def _words(source: WordList, bundled: Iterable[str]) -> tuple[str, ...]:
    if isinstance(source, str | os.PathLike):
        source = bundled if source == "english" else read_word_list(source)
    return tuple(sorted(set(source)))
