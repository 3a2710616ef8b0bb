"""The dimensions of a lexicon: their order, their scale, and where values are high or low.

Whatever scale a file is written on, its values are mapped linearly onto −1 to 1. A value is then
*high* at or above its dimension's threshold, *low* at or below the negative of that, and otherwise
neutral. High and low are the two *poles*. The default thresholds and the seven ordinal classes are
those of Words of Warmth (Mohammad 2025, sections 3 and 5).
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing

#: The four dimensions of the Stereotype Content Model, in their usual order.
WCTS = ("warmth", "competence", "trust", "sociability")
#: The two facets of warmth.
FACETS = ("trust", "sociability")
#: The seven ordinal classes, from −3 to 3.
CLASS_NAMES = (
    *("very_low", "moderately_low", "slightly_low", "neutral"),
    *("slightly_high", "moderately_high", "very_high"),
)

#: The lowest and highest possible rating: `(1, 9)` or `"1:9"`. A lone 3 means −3 to 3.
ScaleInput = str | float | Sequence[float]
#: One threshold for every dimension, or a mapping from dimensions, in which "*" means the rest.
ThresholdInput = float | Mapping[str, float]

# The paper's thresholds are 1.5 on −3 to 3, and 0.33 for the dimensions of the NRC VAD Lexicon.
_DEFAULT_THRESHOLD = 0.5
_VAD_THRESHOLDS = dict.fromkeys(("competence", "valence", "arousal"), 0.33)
# Bounds are inclusive, and rescaling may leave a value a rounding error short of one.
_TOLERANCE = 1e-9

_NUMBER = r"([+-]?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}(?:\s*(?::|,|\.\.|to|-|–|\s)\s*{_NUMBER})?")


@dataclass(frozen=True)
class Scale:
    """The lowest and the highest possible rating."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @classmethod
    def parse(cls, given: ScaleInput) -> "Scale":
        if isinstance(given, str | int | float):
            found = _RANGE.fullmatch(str(given).strip().replace("−", "-"))
            ends = [float(end) for end in found.groups() if end] if found else []
        else:
            ends = [float(end) for end in given]
        if len(ends) == 1:
            ends = [-ends[0], ends[0]]
        if len(ends) != 2 or not -math.inf < ends[0] < ends[1] < math.inf:
            raise ScmError(
                f"--scale is {given!r}. Give the lowest and the highest possible rating, "
                "as in --scale 1:9 or --scale=-5:5."
            )
        return cls(*ends)

    @classmethod
    def evident_from(cls, lowest: float, highest: float) -> "Scale | None":
        """The scale that these extreme values imply, or None if they leave it open."""
        magnitude = max(-lowest, highest)
        # Without a negative value there is no telling where the neutral point is.
        if lowest >= 0 or magnitude > 3:
            return None
        return UNIT if magnitude <= 1 else SEVEN_POINT

    def to_unit(self, values: Array) -> Array:
        """Map values linearly onto −1 to 1."""
        if self.low == -self.high:
            return values / self.high
        return ((2 * values - self.low - self.high) / (self.high - self.low)).round(12)


UNIT = Scale(-1, 1)
SEVEN_POINT = Scale(-3, 3)


def resolve_thresholds(dimensions: Sequence[str], given: ThresholdInput | None) -> dict[str, float]:
    """The threshold of each dimension: the one that is given, or else its default."""
    if given is None:
        given = {}
    chosen = given if isinstance(given, Mapping) else {"*": given}
    unknown = set(chosen) - {*dimensions, "*"}
    if unknown:
        raise ScmError(
            f"--threshold names {listing(sorted(unknown))}, but the lexicon's dimensions are "
            f"{listing(dimensions)}."
        )
    for value in chosen.values():
        if not isinstance(value, int | float) or not _TOLERANCE < value <= 1:
            raise ScmError(
                f"--threshold is {value!r}. Lexicons are held on -1 to 1, so give a number above 0 "
                "and at most 1: 0.5 is 1.5 on a scale of -3 to 3."
            )
    defaults = {name: _VAD_THRESHOLDS.get(name, _DEFAULT_THRESHOLD) for name in dimensions}
    return {name: float(chosen.get(name, chosen.get("*", defaults[name]))) for name in dimensions}


def poles_of(values: Array, threshold: float) -> Array:
    """1 for each high value, −1 for each low one, and 0 otherwise."""
    return (values >= threshold - _TOLERANCE).astype(np.int8) - (values <= _TOLERANCE - threshold)


def ordinal_classes(values: Any) -> Any:
    """The class of each value. On a scale of −3 to 3, classes start at ±0.5, ±1.5 and ±2.5."""
    magnitude = np.abs(values) + _TOLERANCE
    # Files on −1 to 1 have three decimals, in which 2.5 of 3 is 0.833.
    return np.sign(values) * np.maximum(np.floor(magnitude * 3 + 0.5), 3 * (magnitude >= 0.833))


def warmth_is_trust(trust: Array, sociability: Array) -> Array:
    """Warmth is trust if |trust| > |sociability|, and else sociability (the paper's section 3)."""
    return np.asarray((np.abs(trust) > np.abs(sociability) + _TOLERANCE) | np.isnan(sociability))


def dimension_order(dimension: str) -> int:
    """A key for sorting, which puts the model's four dimensions first."""
    return WCTS.index(dimension) if dimension in WCTS else len(WCTS)
