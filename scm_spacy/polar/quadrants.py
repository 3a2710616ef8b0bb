"""The four quadrants of the warmth-competence plane."""

from typing import Any

import numpy as np

from scm_spacy.arrays import Array

PLANE = ("warmth", "competence")
QUADRANTS = ("warm-competent", "warm-incompetent", "cold-competent", "cold-incompetent")


def quadrant(warmth: float | None, competence: float | None, neutral: float = 0.0) -> str | None:
    """None for a point that is missing, lies on an axis, or is within `neutral` of the origin."""
    return (*QUADRANTS, None)[int(quadrant_numbers(warmth or 0, competence or 0, neutral))]


def quadrant_numbers(warmth: Any, competence: Any, neutral: float = 0.0) -> Array:
    """`quadrant` for arrays: an index into `QUADRANTS`, or 4 for a point that has none."""
    inside = (np.abs(warmth) > 0) & (np.abs(competence) > 0)
    inside &= np.hypot(warmth, competence) >= neutral
    return np.where(inside, 2 * np.less(warmth, 0) + np.less(competence, 0), len(QUADRANTS))
