"""Lexicon scores: Words of Warmth (Mohammad 2025), section 6.

Each word that the lexicon rates is a match, and is high, low or neutral by its rating. By default

    score = (high matches − low matches) / all matches

`matching.counts` has the other denominators. With a window, a target is scored on the words near
its mentions, while the baseline is still of whole posts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import in_words
from scm_spacy.lexicon.model import DICTIONARY
from scm_spacy.matching.counts import DENOMINATORS, Counts, ratio
from scm_spacy.matching.matcher import Matcher, MatchOptions, stop_words_of
from scm_spacy.matching.mentions import Windows
from scm_spacy.matching.scan import Matches
from scm_spacy.measures.base import Measure, Passages, Ratios, ScannedPosts, Summary

_FORMULAS = {
    "matched": "the number of high matches less the number of low matches, divided by all matches",
    "words": "the number of high matches less the number of low matches, divided by all words",
    "polar": "the number of high matches less the number of low matches, divided by their sum",
    "posts": "the share of {}s with a high match less the share with a low match",
}
_USUAL_NEGATION = 3


@dataclass
class LexiconMeasure(Measure):
    """Its counts are words; then matched, high and low by dimension. Its details are term codes."""

    matcher: Matcher
    denominator: str
    #: Score a target on only this many words on each side of its mentions.
    window: int | None = None
    #: The terms that the matcher treats as absent from the lexicon.
    unlisted: Sequence[str] = ()
    #: Whether to say which terms matched, for word shifts and examples.
    lists_terms: bool = True

    limits = (-1, 1)
    enough_evidence = 100

    def __post_init__(self) -> None:
        self.dimensions = self.matcher.lexicon.dimensions
        self.reads_posts, self.reads_targets = True, self.window is not None
        self.references = [f"Lexicon: {text}" for text in self._citations()]
        self.own_counts = 1 + 3 * len(self.dimensions)

    @cached_property
    def codes(self) -> "TermCodes":
        return TermCodes(self.matcher)

    def measure(self, passages: Passages) -> Ratios:
        scanned = passages.scanned
        # The variants that differ only in their denominator share one scan.
        counts, matches = scanned.shared(self.matcher, lambda: self._scan(scanned))
        numerators, denominators = counts.fraction(self.denominator)
        # No count exceeds the words, so a tweet's fit in a byte each, which keeps shards small.
        narrow = np.min_scalar_type(-1 - counts.words.max(initial=0))
        table = np.vstack([counts.words, counts.matched, counts.high, counts.low])
        return Ratios(
            numerators=numerators.T.astype(narrow, order="C"),
            denominators=denominators.T.astype(narrow, order="C"),
            counts=table.T.astype(narrow, order="C"),
            details=self.codes.of(matches) if self.lists_terms else None,
        )

    def _scan(self, scanned: ScannedPosts) -> tuple[Counts, list[list[Matches]]]:
        """The counts of all passages, and the matches of the whole posts and of any windows."""
        words, left_out = scanned.words, scanned.left_out
        matches = [self.matcher.match(words, left_out)]
        counts, _ = self.matcher.count(words.lengths(left_out), matches[0])
        if self.window:
            windows = Windows(words, scanned.mentions, self.window)
            matches.append([windows.matches(layer) for layer in matches[0]])
            near, _ = self.matcher.count(windows.lengths(left_out), matches[1])
            counts = Counts(
                *map(np.hstack, zip(vars(counts).values(), vars(near).values(), strict=True))
            )
        return counts, matches

    @staticmethod
    def words(ratios: Ratios) -> Array:
        """The number of words in each passage."""
        assert ratios.counts is not None
        return ratios.counts[:, 0]

    def summarise(self, counts: Array, dimension: int) -> Summary:
        words = counts[:, 0]
        matched, high, low = (part[:, dimension] for part in np.hsplit(counts[:, 1:], 3))
        columns = {
            "words": words,
            "matched": matched,
            "coverage": ratio(matched, words),
            "high": high,
            "low": low,
        }
        return Summary(columns, evidence=matched, has_score=words > 0)

    def variants(self) -> dict[str, Measure]:
        """Each differs from this measure in one setting."""
        options, thresholds = self.matcher.options, self.matcher.thresholds
        language = self.matcher.language
        stop_words = () if options.stop_words else tuple(sorted({*stop_words_of(language)}))
        listed = language.name.lower() if language else "english"
        changed = switched_options(self.matcher)
        changed[f"stop words {listed if stop_words else 'off'}"] = replace(
            options, stop_words=stop_words
        )
        settings = {
            f"thresholds x{by}": (options, {d: min(at * by, 1) for d, at in thresholds.items()})
            for by in (0.5, 1.5)
        } | {name: (other, thresholds) for name, other in changed.items()}

        plain = replace(self, lists_terms=False)
        variants: dict[str, Measure] = {
            f"denominator {name}": replace(plain, denominator=name)
            for name in DENOMINATORS
            if name != self.denominator
        }
        for name, (other, limits) in settings.items():
            matcher = Matcher(self.matcher.lexicon, other, limits, unlisted=self.unlisted)
            variants[name] = replace(plain, matcher=matcher)
        return variants

    def settings(self) -> dict[str, Any]:
        return self.matcher.settings() | {"denominator": self.denominator, "window": self.window}

    @cached_property
    def name(self) -> str:
        return f"the lexicon {self.matcher.lexicon.name}"

    def caution(self) -> str:
        return " ".join(text for text in self._citations() if "model-labelled" in text)

    def _citations(self) -> list[str]:
        cited = (source.citation for source in self.matcher.lexicon.sources)
        return list(dict.fromkeys(filter(None, cited)))

    def methods(self) -> str:
        lexicon, options = self.matcher.lexicon, self.matcher.options
        sentences = [
            f"Words were matched against {self.name} ({len(lexicon):,} terms), ignoring case, "
            f"{'with' if options.phrases else 'without'} its phrases and "
            f"{'with' if options.lemmas else 'without'} a fallback to lemmas."
        ]
        if self.matcher.language:
            forms = ", and targets were found in their inflected forms too" * options.lemmas
            rules = f"The rules were those of {self.matcher.language.name}"
            sentences.append(f"{rules}{forms * self.has_targets}.")
        if self.caution():
            sentences.append(
                "It holds model-labelled ratings, made by a language model and not by people."
            )
        predicted = lexicon.describe()["predicted"]
        if predicted:
            sentences.append(f"The values of {predicted:,} terms are predictions and not ratings.")
        if all(source.layout == DICTIONARY for source in lexicon.sources):
            sentences.append(
                "A term counted as high in each of its categories, and as neutral in the others."
            )
        else:
            limits = [f"±{at:.3g} for {name}" for name, at in self.matcher.thresholds.items()]
            sentences.append(
                f"On a scale from −1 to 1, terms counted as high or low from {in_words(limits)}."
            )
        if options.negation:
            sentences.append(
                f"A match within {options.negation} words after a negator, in the same clause, had "
                "its sign flipped."
            )
        else:
            sentences.append("Negation was not taken into account.")
        if options.stop_words:
            sentences.append(f"A list of {len(options.stop_words):,} stop words was not scored.")
        scope = f"the {self.unit}s that mention it"
        if self.window:
            scope = f"the {self.window} words on each side of its mentions"
        score = f"A target's score, pooled over {scope}," if self.has_targets else "A cell's score"
        sentences.append(f"{score} is {_FORMULAS[self.denominator].format(self.unit)}.")
        return " ".join(sentences)


def switched_options(matcher: Matcher) -> dict[str, MatchOptions]:
    """Its options with lemmas switched, and with negation switched, by the variant's name."""
    options = matcher.options
    reach = 0 if options.negation else _USUAL_NEGATION
    other = MatchOptions.resolve(negation=reach, language=matcher.language)
    return {
        f"lemmas {'off' if options.lemmas else 'on'}": replace(options, lemmas=not options.lemmas),
        f"negation {other.negation or 'off'}": replace(
            options, negation=other.negation, negators=other.negators
        ),
    }


class TermCodes:
    """One integer for each way in which a term can match: in which layer, and if it is negated."""

    def __init__(self, matcher: Matcher) -> None:
        self.terms = matcher.lexicon.terms
        self._layers = {d: n for n, layer in enumerate(matcher.layers) for d in layer.dimensions}
        width = matcher.poles.shape[1]
        poles = np.zeros((len(matcher.layers), len(self.terms), 2, width), np.int8)
        for number, layer in enumerate(matcher.layers):
            rated = matcher.poles[:, layer.dimensions]
            poles[number, :, 0][:, layer.dimensions] = rated
            poles[number, :, 1][:, layer.dimensions] = -rated
        #: For each code and dimension: 1 if it counts as high, −1 as low, and otherwise 0.
        self.poles = poles.reshape(-1, width)

    def __len__(self) -> int:
        return len(self.poles)

    def code(self, entry: int, dimension: int, *, negated: bool) -> int:
        return int(self._code(self._layers[dimension], entry, negated))

    def entries(self, codes: Array) -> Array:
        """The row in the lexicon of each code's term."""
        return codes // 2 % len(self.terms)

    @staticmethod
    def negated(codes: Array) -> Array:
        return codes % 2 == 1

    def of(self, batches: list[list[Matches]]) -> tuple[Array, Array]:
        """The codes of several batches of texts, end to end, as `Ratios.details` holds them."""
        sizes, codes = [], []
        for layers in batches:
            own = np.concatenate(
                [self._code(n, x.entries, x.negated) for n, x in enumerate(layers)]
            )
            if len(layers) > 1:
                own = own[np.argsort(np.concatenate([x.starts for x in layers]), kind="stable")]
            sizes.append(np.diff(np.sum([layer.first for layer in layers], axis=0)))
            codes.append(own.astype(np.min_scalar_type(len(self))))
        return np.cumsum(np.concatenate([[0], *sizes])), np.concatenate(codes)

    def in_text(self, layers: list[Matches], text: int) -> tuple[Array, Array, Array]:
        """The codes of one text's matches, and the word at which each starts and ends."""
        parts = []
        for n, found in enumerate(layers):
            rows = slice(found.first[text], found.first[text + 1])
            codes = self._code(n, found.entries[rows], found.negated[rows])
            parts.append((codes, found.starts[rows], found.ends[rows]))
        codes, starts, ends = map(np.concatenate, zip(*parts, strict=True))
        return codes, starts, ends

    def _code(self, layer: int, entries: Any, negated: Any) -> Any:
        return (layer * len(self.terms) + entries) * 2 + negated
