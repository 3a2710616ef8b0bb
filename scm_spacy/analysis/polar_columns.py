"""The columns that `scm score --polar` adds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.analysis.settings import Settings
from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Strings, number_array, string_array
from scm_spacy.matching.words import Words
from scm_spacy.polar.placers import SentencePlacer, WordPlacer
from scm_spacy.polar.projector import Projector, load_projector
from scm_spacy.polar.quadrants import PLANE, QUADRANTS, quadrant_numbers


@dataclass(frozen=True)
class PolarColumns:
    placer: WordPlacer | SentencePlacer
    #: What the run records of the projection.
    about: dict[str, Any]

    @classmethod
    def create(cls, polar: bool | Projector, settings: Settings) -> "PolarColumns":
        if polar is True:
            polar = load_projector(negation=settings.negation, negators=settings.negators)
        if not isinstance(polar, Projector):
            raise ScmError(f"polar is {polar!r}. Give True, or the result of load_projector.")
        return cls(polar.placer, polar.describe())

    @property
    def _on_plane(self) -> bool:
        return self.placer.axes[:2] == PLANE

    def fields(self) -> list[pa.Field]:
        fields = [pa.field(f"polar_{axis}", pa.float64()) for axis in self.placer.axes]
        return fields + [pa.field("polar_quadrant", pa.string())] * self._on_plane

    def __call__(self, texts: Strings, words: Words) -> list[pa.Array]:
        if isinstance(self.placer, WordPlacer):
            places = self.placer.of_words(words)
        else:
            places = self.placer([text or "" for text in texts.to_pylist()])
        arrays = [number_array(column.astype(np.float64)) for column in places.T]
        if self._on_plane:
            numbers = number_array(quadrant_numbers(places[:, 0], places[:, 1]))
            arrays.append(string_array([*QUADRANTS, None]).take(numbers))
        return arrays
