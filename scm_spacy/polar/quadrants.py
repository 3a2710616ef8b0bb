"""The four quadrants of the warmth-competence plane."""

from typing import Any

import numpy as np

from scm_spacy.arrays import Array

PLANE = ("warmth", "competence")
QUADRANTS = ("warm-competent", "warm-incompetent", "cold-competent", "cold-incompetent")


def quadrant_numbers(warmth: Any, competence: Any, neutral: float = 0.0) -> Array:
    """Positions in `QUADRANTS`, or 4 for a point that has none.

    That is one that is missing, lies on an axis, or is nearer to the origin than `neutral`.
    """
    placed = (np.abs(warmth) > 0) & (np.abs(competence) > 0)
    placed &= np.hypot(warmth, competence) >= neutral
    return np.where(placed, 2 * np.less(warmth, 0) + np.less(competence, 0), len(QUADRANTS))


def quadrant(warmth: float | None, competence: float | None, neutral: float = 0.0) -> str | None:
    return (*QUADRANTS, None)[int(quadrant_numbers(warmth or 0, competence or 0, neutral))]
