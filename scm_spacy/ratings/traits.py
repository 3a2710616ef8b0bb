"""Columns that describe the rater, such as their education, and are no answer about the item."""

import re
from collections.abc import Sequence

import pandas as pd

from scm_spacy.io.cells import is_missing_label, is_yes_or_no
from scm_spacy.ratings import names
from scm_spacy.ratings.answers import mapped
from scm_spacy.ratings.cells import tidy

_TRAIT = re.compile(
    r"(rater|annotator|worker|coder|participant|respondent)_\w+|race|ethnicity|education|religion"
    r"|nationality|country|occupation|income|politics|ideology|sexuality|age_group|native_\w+"
)


def is_trait_name(column: str) -> bool:
    return bool(_TRAIT.fullmatch(names.snake(column)))


def is_trait(column: str, cells: Sequence[str], raters: Sequence[str]) -> bool:
    """Whether a column differs between raters, but not between the rows of one rater."""
    if not names.dimension_of(column) or names.is_dimension(column):
        return False
    blank = set(filter(is_missing_label, set(cells)))
    rows = pd.DataFrame({"rater": raters, "value": cells})
    rows = rows[(rows["rater"] != "") & ~rows["value"].isin(blank)]
    rows["value"] = mapped(rows["value"], lambda cell: tidy(cell).casefold())
    repeated = rows[rows.duplicated("rater", keep=False)]
    if repeated.empty:
        # With a row for each rater only the name can tell, and `race` may be a box to tick.
        return is_trait_name(column) and not is_yes_or_no(cells)
    kept = repeated.groupby(["rater", "value"]).size().groupby("rater").max()
    changes = len(repeated) - kept.sum()
    # As many changes as a label would show, had each rater's further rows been drawn at random.
    rarer = 1 - repeated["value"].value_counts().iloc[0] / len(repeated)
    expected = (len(repeated) - len(kept)) * rarer
    if is_trait_name(column) and (expected or not is_yes_or_no(cells)):
        return bool(changes <= expected / 3)
    return bool(expected >= 2 and changes <= expected / 20)
