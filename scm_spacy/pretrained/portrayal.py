"""The model that reads how a text's writer casts one target.

It gives trust, sociability and competence from −1 to 1. Warmth is the one of trust and sociability
that is larger in magnitude, as in Words of Warmth (Mohammad 2025).
"""

from collections.abc import Sequence

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.lexicon.dimensions import WCTS
from scm_spacy.pretrained.model import AdaptedModel
from scm_spacy.pretrained.passages import Passage, PassageTokenizer

#: The scales that are rated and trained, and those that are reported.
RATED = ("trust", "sociability", "competence")
SCALES = WCTS
WEIGHTS = "portrayal.safetensors"


class PortrayalModel(AdaptedModel[PassageTokenizer]):
    """Scores passages."""

    subject, component, file, outputs = "portrayal", "scm_portrayal", WEIGHTS, RATED
    tokenizer = PassageTokenizer

    def __call__(self, passages: Sequence[Passage]) -> Array:
        """A row for each passage, and a column for each of `SCALES`.

        The score of a long text is the mean over its windows.
        """
        if not passages:
            return np.empty((0, len(SCALES)))
        tokenizer, network = self.load()
        windows = [tokenizer(passage) for passage in passages]
        outputs = network([tokens for inputs in windows for tokens in inputs])
        return scales(outputs, [len(inputs) for inputs in windows])


def scales(outputs: Array, windows: Sequence[int]) -> Array:
    """The `SCALES` of each passage, from the head's outputs and each one's number of windows."""
    counts = np.array(windows)
    means = np.add.reduceat(outputs.clip(-1, 1), np.cumsum(counts) - counts) / counts[:, None]
    trust, sociability, competence = means.T
    warmth = np.where(abs(trust) >= abs(sociability), trust, sociability)
    return np.column_stack([warmth, competence, trust, sociability])
