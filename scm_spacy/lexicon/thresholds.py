"""Where values become high or low, and the paper's ordinal classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing

#: One threshold for every dimension, or one for each of some. The key "*" stands for the rest.
ThresholdInput = float | Mapping[str, float]

# Words of Warmth, section 5: ±1.5 of 3, and ±0.33 for the scales of the NRC VAD Lexicon.
_DEFAULT = 0.5
_VAD = dict.fromkeys(("competence", "valence", "arousal"), 0.33)
# Bounds are inclusive, and rescaling may leave a value a rounding error short of one.
_SLACK = 1e-9

CLASS_NAMES = {
    -3: "very_low",
    -2: "moderately_low",
    -1: "slightly_low",
    0: "neutral",
    1: "slightly_high",
    2: "moderately_high",
    3: "very_high",
}


def resolve_thresholds(dimensions: Sequence[str], given: ThresholdInput | None) -> dict[str, float]:
    chosen = dict(given) if isinstance(given, Mapping) else {} if given is None else {"*": given}
    if unknown := chosen.keys() - {*dimensions, "*"}:
        raise ScmError(
            f"--threshold names {listing(sorted(unknown))}, but the lexicon's dimensions are "
            f"{listing(dimensions)}."
        )
    for value in chosen.values():
        if not isinstance(value, int | float) or not _SLACK < value <= 1:
            raise ScmError(
                f"--threshold is {value!r}. Lexicons are held on -1 to 1, so give a number above 0 "
                "and at most 1: 0.5 is 1.5 on a scale of -3 to 3."
            )
    return {
        name: float(chosen.get(name, chosen.get("*", _VAD.get(name, _DEFAULT))))
        for name in dimensions
    }


def poles_of(values: Array, threshold: float) -> Array:
    """1 for each high value, −1 for each low one, and 0 otherwise."""
    return (values >= threshold - _SLACK).astype(np.int8) - (values <= _SLACK - threshold)


def ordinal_classes(values: Any) -> Any:
    """Words of Warmth, section 3: on −3 to 3, classes start at ±0.5, ±1.5 and ±2.5."""
    size = np.abs(values) + _SLACK
    # Files on −1 to 1 have three decimals, in which 2.5 of 3 is 0.833.
    return np.sign(values) * np.maximum(np.floor(size * 3 + 0.5), 3 * (size >= 0.833))
