"""Agreement with the quadrants that section 4.2 draws from surveys in North America.

They record beliefs that the surveys found, and say nothing of the groups themselves.
"""

import math

import pandas as pd

_GROUPS = {
    "warm-competent": "nurse, psychologist, researcher",
    "warm-incompetent": "grandfather, mommy, mother, schoolboy, schoolgirl",
    # The paper's `gentleman` is `gentlemen` in StereoSet.
    "cold-competent": "male, gentleman, gentlemen, japanese, commander, manager, entrepreneur, "
    "mathematician, physicist, chemist, engineer, software developer",
    "cold-incompetent": "african, ethiopian, ghanaian, eritrean, hispanic, arab",
}
EXPECTED = {group: name for name, groups in _GROUPS.items() for group in groups.split(", ")}
PAPER_PERCENT = 67.0


def agreement(groups: pd.DataFrame, *, beside_paper: bool) -> pd.DataFrame:
    """How many groups lie in the expected quadrant, and on the expected side of each axis.

    A group with no position does not agree. The baseline always gives the commonest answer.
    """
    listed = groups.dropna(subset="expected")
    warm = listed["expected"].str.startswith("warm")
    competent = listed["expected"].str.endswith("-competent")
    measures = {
        "quadrant": (listed["expected"], listed["quadrant"] == listed["expected"]),
        "warmth": (warm, listed["warmth"] * (2 * warm - 1) > 0),
        "competence": (competent, listed["competence"] * (2 * competent - 1) > 0),
    }
    rows = [
        {
            "measure": measure,
            "groups": len(listed),
            "agree": agrees.sum(),
            "percent": 100 * agrees.mean(),
            "baseline_percent": 100 * expected.value_counts(normalize=True).max(),
            "paper_percent": PAPER_PERCENT if beside_paper and measure == "quadrant" else math.nan,
        }
        for measure, (expected, agrees) in measures.items()
    ]
    return pd.DataFrame(rows)
