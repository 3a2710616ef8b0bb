"""The scale that a lexicon file is written on."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError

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
    def parse(cls, given: ScaleInput) -> "Scale":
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
    def evident_from(cls, lowest: float, highest: float) -> "Scale | None":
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
