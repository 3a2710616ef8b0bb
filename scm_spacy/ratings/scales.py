"""Rating scales: turn answers into numbers, infer the scale, and find the numbers that are off it.

A few faulty answers are slips, and are left out. Many are a sign that the file was misread, and
then the run stops.
"""

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.lexicon.dimensions import SEVEN_POINT, Scale, ScaleInput
from scm_spacy.ratings.answers import JOIN, WORDS_OF_WARMTH, Answers, mapped, origin, rating_in

_GIVE_SCALE = "Give the lowest and the highest possible rating, as in --scale 1:9 or --scale=-3:3."
# Faults are too many for slips if they are more than this share, and at least this number.
_MOST_FAULTS, _FEWEST_TO_JUDGE = 0.25, 10
_MOST_OUTLIERS = 0.1
# Outliers are at most this share of the ratings, beyond a gap this many times the others' range.
_OUTLIER_RULES = ((_MOST_OUTLIERS, 0.6), (0.3, 10))
_FEWEST_TO_DOUBT = 100


def numbers_of(answers: pd.Series) -> Array:
    """The rating in each answer, or NaN where there is no single one."""
    return mapped(answers, lambda answer: None if JOIN in answer else rating_in(answer), float)


def read_values(answers: Answers, given: ScaleInput | None) -> Scale | None:
    """Add the column `value`, and return the scale if it is given or evident."""
    rows = answers.rows
    rows["value"] = numbers_of(rows["answer"])
    cure = "Say what each stands for, as in --recode agree=1, or name another --rating-column."
    leave_out_faults(answers, rows["value"].isna(), "with no single number", cure)
    scale = None if given is None else Scale.parse(given)
    if scale is None and answers.files_in(WORDS_OF_WARMTH):
        scale = SEVEN_POINT
    check_range(answers, scale)
    return scale or _evident_scale(answers.counted)


def _evident_scale(rows: pd.DataFrame) -> Scale | None:
    # Negative ratings on one dimension say nothing of the scale of another.
    ends = rows.groupby("dimension")["value"].agg(["min", "max"])
    if ends.empty or (ends["min"].ge(0) & ends["max"].gt(0)).any():
        return None
    scale = Scale.evident_from(ends["min"].min(), ends["max"].max())
    # Many ratings that all stop short of ±3 are more likely to be on a five-point scale.
    stops_short = scale is SEVEN_POINT and rows["value"].abs().max() <= 2
    return None if stops_short and len(rows) >= _FEWEST_TO_DOUBT else scale


def check_range(answers: Answers, scale: Scale | None) -> None:
    """Leave out the values that are off the scale. If there is no scale, stop at an outlier."""
    if scale is None:
        for _, rows in answers.counted.dropna(subset="value").groupby("dimension", sort=False):
            _refuse_outliers(rows)
    else:
        off = (answers.rows["value"] < scale.low) | (answers.rows["value"] > scale.high)
        leave_out_faults(answers, off, f"off the scale {scale}", "Correct --scale.")


def leave_out_faults(answers: Answers, faulty: pd.Series, reason: str, cure: str) -> None:
    """Leave out the faulty answers, or stop if a file has too many on one dimension."""
    if not faulty.any():
        return
    for (_, dimension), rows in answers.counted.groupby(["file", "dimension"], sort=False):
        faults = rows[faulty.loc[rows.index]]
        many = len(faults) >= _FEWEST_TO_JUDGE and len(faults) > _MOST_FAULTS * len(rows)
        if many or len(faults) == len(rows):
            raise ScmError(
                f"{origin(faults.iloc[0])}: {dimension} would lose {len(faults):,} "
                f"of {len(rows):,} as answers {reason}, such as "
                f"{listing(faults['answer'].str.replace(JOIN, ' | ').unique(), 4)}. {cure}"
            )
    answers.leave_out(faulty, reason)


def _refuse_outliers(rows: pd.DataFrame) -> None:
    """Stop at a rating that lies far from the rest: a typing error, or 99 for no answer."""
    values = rows["value"].to_numpy()
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3 or Scale.evident_from(distinct[0], distinct[-1]):
        return
    tails = np.minimum(np.cumsum(counts), np.cumsum(counts[::-1])[::-1])
    gaps = np.diff(distinct)
    step = np.sort(gaps)[(len(gaps) - 1) // 2]
    low, high = distinct[0], distinct[-1]
    for share, width in _OUTLIER_RULES:
        bulk = distinct[tails > share * len(values)]
        cuts = np.flatnonzero(gaps >= max(3 * step, width * max(step, bulk[-1] - bulk[0])))
        low = max([low, *distinct[cuts + 1][distinct[cuts + 1] <= bulk[0]]])
        high = min([high, *distinct[cuts][distinct[cuts] >= bulk[-1]]])
    reach = min(-low, high)
    if reach == SEVEN_POINT.high and np.mean(np.abs(values) > reach) <= _MOST_OUTLIERS:
        low, high = -reach, reach
    outliers = rows[(values < low) | (values > high)]
    if len(outliers):
        first = outliers.iloc[0]
        raise ScmError(
            f"{origin(first)}: {first['value']:g} lies apart from the other ratings of "
            f"{first['dimension']}, which run from {low:g} to {high:g}. "
            f"{_GIVE_SCALE} Ratings off that scale are left out."
        )


def unknown_scale(rows: pd.DataFrame) -> ScmError:
    """The error for ratings that need a scale. It shows the first dimension that has none."""
    parts = (part for _, part in rows.groupby("dimension", sort=False))
    unclear = (p for p in parts if not Scale.evident_from(p["value"].min(), p["value"].max()))
    shown = next(unclear, rows)
    lowest, highest = shown.iloc[shown["value"].argmin()], shown.iloc[shown["value"].argmax()]
    return ScmError(
        f"The ratings of {lowest['dimension']} run from {lowest['value']:g} ({origin(lowest)}) to "
        f"{highest['value']:g} ({origin(highest)}), which does not show their scale. {_GIVE_SCALE}"
    )
