"""Name a lexicon's dimensions after its columns or categories.

The scale that a lexicon file is written on.

Where values become high or low, and the paper's ordinal classes.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing

if TYPE_CHECKING:
    pass
WCTS = ("warmth", "competence", "trust", "sociability")


def dimension_order(dimension: str) -> int:
    """The model's four dimensions come first, in their usual order."""
    return WCTS.index(dimension) if dimension in WCTS else len(WCTS)


# `Warmth score` and `mean_warmth` are warmth, and must get its threshold and its rule.
_DECORATED = re.compile(rf"(?:mean_?)?({'|'.join(WCTS)}|dominance)(?:_?(?:mean|score|rating))?")
_SIGNS = str.maketrans({"+": " plus ", "-": " minus ", "−": " minus ", "%": " percent "})


def snake_case(heading: str) -> str:
    folded = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"\W+", "_", folded).strip("_")


def short_name(heading: str) -> str:
    """Without an abbreviation or a decoration: `warmth (W)` and `Warmth score` are `warmth`."""
    name = snake_case(re.sub(r"\(\w\)", "", unicodedata.normalize("NFKC", heading)))
    return known[1] if (known := _DECORATED.fullmatch(name)) else name


def distinct_names(
    file: str, headings: Sequence[str], first_choice: Callable[[str], str] = snake_case
) -> list[str]:
    """Where two would have one name, they keep what tells them apart: `effect_t`, `effect_a`."""
    names = list(map(first_choice, headings))
    for fuller in (_with_brackets, lambda heading: _with_brackets(heading.translate(_SIGNS))):
        counts = Counter(names)
        names = [
            name if name and counts[name] == 1 else fuller(heading)
            for name, heading in zip(names, headings, strict=True)
        ]
    named: dict[str, str] = {}
    for name, heading in zip(names, headings, strict=True):
        if not name:
            raise ScmError(f"{file}: {heading!r} cannot name a dimension. Use letters or digits.")
        if name in named:
            raise ScmError(
                f"{file} has two columns for {name}: {named[name]!r} and {heading!r}. "
                "Remove or rename one."
            )
        named[name] = heading
    return names


def _with_brackets(heading: str) -> str:
    return short_name(re.sub(r"[()]", " ", unicodedata.normalize("NFKC", heading)))


#: The lowest and highest possible rating: `(1, 9)` or `"1:9"`. A lone 3 means −3 to 3.
ScaleInput = str | float | Sequence[float]

_NUMBER = r"([+-]?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}(?:\s*(?::|,|\.\.|to|-|–|\s)\s*{_NUMBER})?")


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @classmethod
    def parse(cls, given: ScaleInput) -> Scale:
        ends: list[float] = []
        if isinstance(given, str | int | float):
            if found := _RANGE.fullmatch(str(given).strip().replace("−", "-")):
                ends = [float(end) for end in found.groups() if end]
        else:
            ends = [float(end) for end in given]
        ends = [-ends[0], ends[0]] if len(ends) == 1 else ends
        if len(ends) != 2 or not -math.inf < ends[0] < ends[1] < math.inf:
            raise ScmError(
                f"--scale is {given!r}. Give the lowest and the highest possible rating, "
                "as in --scale 1:9 or --scale=-5:5."
            )
        return cls(*ends)

    @classmethod
    def evident_from(cls, lowest: float, highest: float) -> Scale | None:
        """Without a negative value there is no telling where the neutral point is."""
        reach = max(-lowest, highest)
        return None if lowest >= 0 or reach > 3 else UNIT if reach <= 1 else SEVEN_POINT

    def to_unit(self, values: Array) -> Array:
        """Map linearly onto −1 to 1."""
        if self.low == -self.high:
            return values / self.high
        return ((2 * values - self.low - self.high) / (self.high - self.low)).round(12)


UNIT = Scale(-1, 1)
SEVEN_POINT = Scale(-3, 3)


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
