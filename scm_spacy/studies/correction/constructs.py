"""Which measure each column of ratings corrects, and on which scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.keywords import as_list
from scm_spacy.lexicon.dimensions import SEVEN_POINT, WCTS, Scale, ScaleInput
from scm_spacy.measures.base import Measure
from scm_spacy.ratings.answers import origin
from scm_spacy.ratings.sheets.blank import STEREOTYPE, YES_OR_NO
from scm_spacy.studies.comparisons import dimension_names

RatingScales = Mapping[str, ScaleInput] | str | Sequence[str]
#: With no scale, a rating is a slip if it is this many times the others' range away from them.
_SLIP_DISTANCE, _SLIP_SHARE = 2, 0.1


@dataclass(frozen=True)
class Construct:
    """What raters judge, under the `name` of its column."""

    name: str
    #: The dimension that it corrects, and that one's place among those of all the measures.
    measure: str
    position: int
    #: The scale that raters write on, and the one that results are on. Both or neither are known.
    scale: Scale | None
    held_on: Scale | None
    #: Whether the measure itself is known to be on `held_on`. A `--mean` column is not.
    has_limits: bool

    @property
    def limits(self) -> tuple[float, float]:
        return (self.held_on.low, self.held_on.high) if self.held_on else (-np.inf, np.inf)

    def held(self, ratings: Array) -> Array:
        """Map ratings from the raters' scale onto that of the results."""
        if self.scale is None or self.held_on is None or self.scale == self.held_on:
            return ratings
        low, high = self.limits
        return (low + high) / 2 + self.scale.to_unit(ratings) * (high - low) / 2

    def checked(self, ratings: pd.DataFrame, reach: tuple[float, float]) -> "Construct":
        """With no scale, see yes and no for what they are, and stop at a slip such as 99.

        `ratings` has each `value`, `file` and `line`, and `reach` is the range of the measure.
        """
        values = ratings["value"].to_numpy()
        if self.scale:
            return self
        if np.isin(values, (0, 1)).all():
            return replace(self, scale=YES_OR_NO, held_on=YES_OR_NO)
        low, high = np.quantile(values, [_SLIP_SHARE, 1 - _SLIP_SHARE], method="nearest")
        near = _SLIP_DISTANCE * max(high - low, reach[1] - reach[0])
        apart = (values < min(low, reach[0]) - near) | (values > max(high, reach[1]) + near)
        if near > 0 and apart.any():
            first = ratings[apart].iloc[0]
            raise ScmError(
                f"{origin(first)}: {first['value']:g} lies far from the other ratings of "
                f"{self.name}, and from its measure. Correct it, or if it is meant, give the scale "
                f"as in --rating-scale {self.name}={values.min():g}:{values.max():g}."
            )
        return self


def constructs_of(measures: Sequence[Measure], scales: RatingScales | None) -> dict[str, Construct]:
    """All that a study with these measures can correct, by name."""
    found: dict[str, Construct] = {}
    for measure, names in zip(measures, dimension_names(measures), strict=True):
        scale = Scale(*measure.limits) if np.isfinite(measure.limits).all() else None
        for name in names:
            own = scale or (YES_OR_NO if name == STEREOTYPE else None)
            found[name] = Construct(name, name, len(found), own, own, scale is not None)
    for name in WCTS:
        corrected = found.get(f"portrayal_{name}") or found.get(name)
        if corrected and corrected.held_on:
            found[name] = replace(corrected, name=name, scale=SEVEN_POINT)
    for name, scale in _parse(scales).items():
        if name not in found:
            raise ScmError(f"--rating-scale names {name!r}, which is none of {listing(found, 20)}.")
        found[name] = replace(found[name], scale=scale, held_on=found[name].held_on or scale)
    return found


def _parse(given: RatingScales | None) -> dict[str, Scale]:
    if not isinstance(given, Mapping):
        given = {x.rpartition("=")[0].strip(): x.rpartition("=")[2] for x in as_list(given)}
    try:
        if "" not in given:
            return {name: Scale.parse(scale) for name, scale in given.items()}
    except (ValueError, TypeError):
        pass
    raise ScmError(
        "--rating-scale takes a rated column with its lowest and highest possible rating, as in "
        "warmth=1:7."
    )
