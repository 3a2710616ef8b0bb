"""What the measures of the ready-trained models share: loading them, and saying what they are."""

from dataclasses import asdict
from typing import Any, Generic, TypeVar

from scm_spacy.io.files import PathInput, without_folders
from scm_spacy.measures.base import Measure
from scm_spacy.pretrained.model import AdaptedModel, absolute
from scm_spacy.versions import installed_versions

M = TypeVar("M", bound=AdaptedModel[Any])

_LORA = (
    "Hu, E. J., Shen, Y., Wallis, P., Allen-Zhu, Z., Li, Y., Wang, S., Wang, L. and Chen, W. "
    "(2021). LoRA: Low-Rank Adaptation of Large Language Models. arXiv:2106.09685."
)
_ROBERTA = (
    "Liu, Y., Ott, M., Goyal, N., Du, J., Joshi, M., Chen, D., Levy, O., Lewis, M., Zettlemoyer, "
    "L. and Stoyanov, V. (2019). RoBERTa: A Robustly Optimized BERT Pretraining Approach. "
    "arXiv:1907.11692."
)


class ModelMeasure(Measure, Generic[M]):
    """A measure that a model reads.

    Args:
        weights: A file of weights or a saved pipeline. The default is the ready-trained model.
        encoder: A folder with the encoder's files, in place of the hub.
        targeted: Whether the study has targets.
    """

    kind: type[M]
    slow = english_only = True
    # About 300 tweets, which take ten seconds on two cores.
    shard_bytes = 32_000

    def __init__(
        self,
        weights: PathInput | None = None,
        encoder: PathInput | None = None,
        *,
        targeted: bool = True,
    ) -> None:
        self._ready_trained, self.reads_targets = weights is None, targeted
        adapter = None if weights is None else self.kind.read_adapter(weights)
        self.model = self.kind(adapter, absolute(encoder))
        self._is_roberta = self.model.adapter.encoder.name.rpartition("/")[2] == "roberta-base"
        self.references = [_LORA, _ROBERTA] if self._is_roberta else [_LORA]

    def fetch_encoder(self) -> None:
        """Stop now if the encoder cannot be had, and not at the first passage."""
        self.model.adapter.encoder.files(self.model.encoder)

    def settings(self) -> dict[str, Any]:
        adapter = self.model.adapter
        return {
            "ready_trained": self._ready_trained,
            "sha256": adapter.sha256,
            "encoder": asdict(adapter.encoder),
            "versions": installed_versions("onnxruntime", "tokenizers"),
        }

    def caution(self) -> str:
        labels = f"The {self.model.subject} model's weights are your own."
        if self._ready_trained:
            labels = (
                f"The {self.model.subject} model was trained on model-made labels, not people's "
                "ratings."
            )
        return (
            f"{labels} It reads English only, and the intervals do not cover its errors. Check it "
            "against people's ratings of a sample of your own corpus before you rely on it."
        )

    def _model_in_words(self) -> str:
        adapter = self.model.adapter
        encoder = f"the encoder {without_folders(adapter.encoder.name)}"
        if self._is_roberta:
            encoder = "RoBERTa-base (Liu et al. 2019)"
        weights = "with weights of our own"
        if self._ready_trained:
            weights = "trained on labels made by a language model and not by people"
        return (
            f"The model was {encoder} with low-rank adaptation (Hu et al. 2021), {weights} "
            f"(SHA-256 {adapter.sha256[:12]})."
        )
