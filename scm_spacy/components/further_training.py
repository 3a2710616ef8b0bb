"""The optimizer for `nlp.resume_training` and `nlp.update`, outside `spacy train`.

spaCy's `Language.create_optimizer` fails on a variable such as `${training.max_steps}`. And only
`spacy train` steps a schedule, so elsewhere a warm-up would stay at its first rate, which is 0.
`spacy train` makes its optimizer without this method, and follows the config as it stands.
"""

import weakref
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Optimizer


def allow_further_training(nlp: Language) -> None:
    """Give this one pipeline a `create_optimizer` that works with the shipped configs."""
    vars(nlp).setdefault("create_optimizer", _OptimizerMaker(nlp))


class _OptimizerMaker:
    def __init__(self, nlp: Language) -> None:
        # Weak, so that a pipeline's encoder is freed as soon as the pipeline is dropped.
        self._nlp: Any = weakref.ref(nlp)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._nlp(),)

    def __call__(self) -> Optimizer:
        settings = self._nlp().config.interpolate()["training"]["optimizer"]
        match settings.get("learn_rate"):
            case {"@schedules": "warmup_linear.v1", "initial_rate": peak}:
                settings["learn_rate"] = peak
        optimizer: Optimizer = registry.resolve({"optimizer": settings})["optimizer"]
        return optimizer
