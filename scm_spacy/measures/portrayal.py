"""Portrayal as a measure: how the writer of a passage casts its target, as a model reads it.

    score = the mean, over the passages that mention a target, of the model's score for each

A post that mentions no target portrays none. So it is not read, and there is no baseline. In a
study with no targets, each text is read whole, as being about the subject of its cell.
"""

from functools import cached_property

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.measures.base import Passages
from scm_spacy.measures.ready import ModelMeasure
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES, PortrayalModel

_SCALES_IN_WORDS = (
    "How the writers cast each target, as a model reads it, from −1 to 1. At 0 a passage casts "
    "the target neither way. Trust is honest and reliable, sociability is friendly and caring, "
    "and competence is able and effective. A passage's warmth is whichever of its trust and "
    "sociability is further from 0."
)
UNTARGETED = (
    "With no targets, each text was read as being about its cell's subject. A group's name in the "
    "text was not masked, and may sway its score."
)


class PortrayalMeasure(ModelMeasure[PortrayalModel]):
    """The four scales of portrayal."""

    kind = PortrayalModel
    dimensions = tuple(f"portrayal_{scale}" for scale in SCALES)
    limits = (-1, 1)
    heading = "Portrayal"

    @cached_property
    def introduction(self) -> str:
        if self.reads_targets:
            return _SCALES_IN_WORDS
        scales = _SCALES_IN_WORDS.replace("each target", "their subject")
        return f"{scales.replace('the target', 'its subject')} {UNTARGETED}"

    def measure(self, passages: Passages) -> tuple[Array, int]:
        if self.reads_targets:
            return self.model(list(map(Passage, passages.texts, passages.mentions))), 1
        # An empty text portrays nothing.
        texts = passages.texts
        rows = [row for row, text in enumerate(texts) if text.strip()]
        scores = np.full((len(texts), len(SCALES)), np.nan)
        scores[rows] = self.model([Passage(texts[row]) for row in rows])
        return scores, 1

    @cached_property
    def name(self) -> str:
        return "portrayal"

    def methods(self) -> str:
        unit = self.unit
        reading = (
            f"The target's mentions were masked, so its name was no evidence. A long {unit} was "
            "read in windows around the mentions"
        )
        mean = f"a target's portrayal is the mean over the {unit}s that mention it"
        if not self.reads_targets:
            reading = f"{UNTARGETED} A long {unit} was read in windows"
            mean = f"a cell's portrayal is the mean over its {unit}s"
        return (
            f"We measured portrayal, or how a {unit}'s writer casts a target, on trust, "
            f"sociability and competence from −1 to 1. {self._model_in_words()} {reading}, "
            f"whose scores were averaged. A {unit}'s warmth is the one of its trust and "
            f"sociability that is larger in magnitude, and {mean}."
        )
