"""What `--polar` finds out about each post."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.arrow import Strings, number_array, string_array
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.words import Words
from scm_spacy.measures.options import Settings
from scm_spacy.polar.projection.projector import (
    Projector,
    SentenceProjection,
    WordProjection,
    load_projector,
)
from scm_spacy.polar.quadrants import PLANE, QUADRANTS, quadrant_numbers

_PROJECTION = ("embeddings", "seeds", "method", "negation", "negators")


@dataclass(frozen=True)
class PolarColumns:
    projection: WordProjection | SentenceProjection
    #: What the run records of the projection.
    about: dict[str, Any]

    @classmethod
    def create(cls, settings: Settings, options: MatchOptions) -> "PolarColumns":
        """Word vectors follow the run's `options` for stop words and lemmas."""
        polar = settings.polar
        if polar is True:
            chosen = {name: getattr(settings, name) for name in _PROJECTION}
            polar = load_projector(**chosen)
        if not isinstance(polar, Projector):
            raise ScmError(f"polar is {polar!r}. Give True, or the result of load_projector.")
        projection = polar.projection
        if isinstance(projection, WordProjection) and (options.stop_words or not options.lemmas):
            own = projection.matcher
            stop_words = tuple(sorted({*own.options.stop_words, *options.stop_words}))
            lemmas = own.options.lemmas and options.lemmas
            narrowed = replace(own.options, stop_words=stop_words, lemmas=lemmas)
            matcher = Matcher(own.lexicon, narrowed, own.thresholds, scope=own.scope)
            projection = replace(projection, matcher=matcher)
        elif options.stop_words:
            warn("An encoder reads whole texts, so --stop-words applies to the lexicon alone.")
        return cls(projection, polar.describe())

    @property
    def _on_plane(self) -> bool:
        return self.projection.axes[:2] == PLANE

    @property
    def names(self) -> list[str]:
        return [f"polar_{axis}" for axis in self.projection.axes]

    @property
    def reads_whole(self) -> bool:
        return isinstance(self.projection, SentenceProjection)

    def fields(self) -> list[pa.Field]:
        fields = [pa.field(name, pa.float64()) for name in self.names]
        return fields + [pa.field("polar_quadrant", pa.string())] * self._on_plane

    def places(self, texts: Strings, words: Words, left_out: Array | None = None) -> Array:
        """(posts, axes). An encoder cannot leave words out."""
        if isinstance(self.projection, WordProjection):
            return self.projection.of_words(words, left_out)
        return self.projection([text or "" for text in texts.to_pylist()])

    def __call__(self, texts: Strings, words: Words) -> list[pa.Array]:
        places = self.places(texts, words)
        arrays = [number_array(column.astype(np.float64)) for column in places.T]
        if self._on_plane:
            numbers = number_array(
                quadrant_numbers(places[:, 0], places[:, 1], self.projection.neutral)
            )
            arrays.append(string_array([*QUADRANTS, None]).take(numbers))
        return arrays
