"""The detector as a measure: the share of a target's passages that hold a stereotype.

    score = the passages with a probability of 0.5 or more / all passages that mention the target

As with portrayal, a post that mentions no target is not read, and there is no baseline. In a study
with no targets, every text is read.
"""

import re
from functools import cached_property

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.measures.base import Passages, Ratios, ratios_of
from scm_spacy.measures.ready import ModelMeasure
from scm_spacy.pretrained.stereotype import LABEL, THRESHOLD, Finding, StereotypeModel

_MILLIONTHS = 1_000_000


class StereotypeMeasure(ModelMeasure[StereotypeModel]):
    """Its details are a passage's probability in millionths, and where its flagged sentence is."""

    kind = StereotypeModel
    dimensions = (LABEL,)
    limits = (0, 1)
    is_share = True
    heading = "Stereotypes"
    # About 500 tweets. More of them then have the same length, and can share a batch.
    shard_bytes = 64_000

    @cached_property
    def introduction(self) -> str:
        return (
            "The share of passages, from 0 to 1, that a model flags as holding a stereotype: the "
            "writer's ascribing of a trait, role or behaviour to people because of their social "
            f"group. A passage is flagged at a probability of {THRESHOLD} or more."
        ) + " The stereotype may be of another group than the target." * self.reads_targets

    def measure(self, passages: Passages) -> Ratios:
        texts = passages.texts
        distinct = list(dict.fromkeys(texts))
        findings = dict(zip(distinct, self.model.findings(distinct), strict=True))
        probabilities = np.array([findings[text].probability for text in texts])
        flags = np.where(np.isnan(probabilities), np.nan, probabilities >= THRESHOLD)
        details = np.array([_details(text, findings[text]) for text in texts], np.uint32)
        first = np.arange(len(texts) + 1) * details.shape[1]
        return ratios_of(flags[:, None])._replace(details=(first, details.ravel()))

    def flagged(self, ratios: Ratios) -> tuple[Array, Array]:
        assert ratios.details is not None
        details = ratios.details[1].reshape(-1, 3)
        return details[:, 0] / _MILLIONTHS, details[:, 1:]

    @cached_property
    def name(self) -> str:
        return "stereotyping"

    def methods(self) -> str:
        unit = self.unit
        share = f"a target's score is the share of the {unit}s that mention it that were flagged"
        share += ", whichever group the stereotype was of"
        if not self.reads_targets:
            share = f"a cell's score is the share of its {unit}s that were flagged"
        return (
            f"We estimated the probability that a {unit} holds a stereotype, which is the writer's "
            "ascribing of a trait, role or behaviour to people because of their social group. "
            f"{self._model_in_words()} A long {unit} was read in windows, and had the probability "
            f"of the highest. A {unit} was flagged at {THRESHOLD} or more, and {share}."
        )


def _details(text: str, finding: Finding) -> tuple[int, int, int]:
    words = map(re.escape, (finding.sentence or "").split())
    place = re.search(r"\s*".join(words), text)
    start, end = place.span() if place else (0, 0)
    return int(np.nan_to_num(finding.probability) * _MILLIONTHS), start, end
