"""Portrayal as a measure: how the writer of a passage casts its target, as a model reads it.

    score = the mean, over the passages that mention a target, of the model's score for each

A post that mentions no target portrays none. So it is not read, and there is no baseline. In a
study with no targets, each text is read whole, as being about the subject of its cell.
"""

from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.io.files import PathInput, user_path, without_folders
from scm_spacy.measures.base import Measure, Passages
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES, PortrayalModel, read_adapter
from scm_spacy.versions import installed_versions

UNTARGETED = (
    "With no targets, each text was read as being about its cell's subject. A group's name in the "
    "text was not masked, and may sway its score."
)
_LORA = (
    "Hu, E. J., Shen, Y., Wallis, P., Allen-Zhu, Z., Li, Y., Wang, S., Wang, L. and Chen, W. "
    "(2021). LoRA: Low-Rank Adaptation of Large Language Models. arXiv:2106.09685."
)
_ROBERTA = (
    "Liu, Y., Ott, M., Goyal, N., Du, J., Joshi, M., Chen, D., Levy, O., Lewis, M., Zettlemoyer, "
    "L. and Stoyanov, V. (2019). RoBERTa: A Robustly Optimized BERT Pretraining Approach. "
    "arXiv:1907.11692."
)


class PortrayalMeasure(Measure):
    """The four scales of portrayal.

    Args:
        weights: A file of weights or a saved pipeline. The default is the ready-trained model.
        encoder: A folder with the encoder's files, in place of the hub.
        targeted: Whether the study has targets.
    """

    dimensions = tuple(f"portrayal_{scale}" for scale in SCALES)
    slow = english_only = True
    limits = (-1, 1)
    heading = "Portrayal"
    introduction = (
        "How the writers cast each target, as a model reads it, from −1 to 1. At 0 a passage casts "
        "the target neither way. Trust is honest and reliable, sociability is friendly and caring, "
        "and competence is able and effective. A passage's warmth is whichever of its trust and "
        "sociability is further from 0."
    )
    # About 300 tweets, which take ten seconds on two cores.
    shard_bytes = 32_000

    def __init__(
        self,
        weights: PathInput | None = None,
        encoder: PathInput | None = None,
        *,
        targeted: bool = True,
    ) -> None:
        self.reads_targets = targeted
        if not targeted:
            scales = self.introduction.replace("each target", "their subject")
            self.introduction = f"{scales.replace('the target', 'its subject')} {UNTARGETED}"
        self._ready_trained = weights is None
        adapter = None if weights is None else read_adapter(weights)
        # A Dask worker has another working folder.
        folder = None if encoder is None else user_path(encoder).absolute()
        self.model = PortrayalModel(adapter, folder)
        self._is_roberta = self.model.adapter.encoder.name.rpartition("/")[2] == "roberta-base"
        self.references = [_LORA, _ROBERTA] if self._is_roberta else [_LORA]

    def fetch_encoder(self) -> None:
        """Stop now if the encoder cannot be had, and not at the first mention of a target."""
        self.model.adapter.encoder.files(self.model.encoder)

    def measure(self, passages: Passages) -> tuple[Array, int]:
        if self.reads_targets:
            return self.model(list(map(Passage, passages.texts, passages.mentions))), 1
        # An empty text portrays nothing.
        texts = passages.texts
        rows = [row for row, text in enumerate(texts) if text.strip()]
        scores = np.full((len(texts), len(SCALES)), np.nan)
        scores[rows] = self.model([Passage(texts[row]) for row in rows])
        return scores, 1

    def settings(self) -> dict[str, Any]:
        adapter = self.model.adapter
        return {
            "ready_trained": self._ready_trained,
            "sha256": adapter.sha256,
            "encoder": asdict(adapter.encoder),
            "versions": installed_versions("onnxruntime", "tokenizers"),
        }

    @cached_property
    def name(self) -> str:
        return "portrayal"

    def caution(self) -> str:
        labels = "The portrayal model's weights are your own."
        if self._ready_trained:
            labels = "The portrayal model was trained on model-made labels, not people's ratings."
        return (
            f"{labels} It reads English only, and the intervals do not cover its errors. Check it "
            "against people's ratings of a sample of your own corpus before you rely on it."
        )

    def methods(self) -> str:
        adapter, unit = self.model.adapter, self.unit
        encoder = f"the encoder {without_folders(adapter.encoder.name)}"
        if self._is_roberta:
            encoder = "RoBERTa-base (Liu et al. 2019)"
        weights = "with weights of our own"
        if self._ready_trained:
            weights = "trained on labels made by a language model and not by people"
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
            f"sociability and competence from −1 to 1. The model was {encoder} with low-rank "
            f"adaptation (Hu et al. 2021), {weights} (SHA-256 {adapter.sha256[:12]}). {reading}, "
            f"whose scores were averaged. A {unit}'s warmth is the one of its trust and "
            f"sociability that is larger in magnitude, and {mean}."
        )
