"""Turn answers into numbers, and find those that are off the scale."""

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing
from scm_spacy.lexicon.dimensions import SEVEN_POINT, Scale, ScaleInput
from scm_spacy.ratings.answers import JOIN, WORDS_OF_WARMTH, Answers, mapped, rating_in

_GIVE_SCALE = "Give the lowest and the highest possible rating, as in --scale 1:9 or --scale=-3:3."
# Slips are rare. Where this many answers fail, the fault is in how they are read.
_MOST_FAULTS, _FEWEST_TO_JUDGE = 0.25, 10
_MOST_STRAYS = 0.1
# Strays are at most this share of the ratings, beyond a gap this many times the range of the rest.
_STRAYS = ((_MOST_STRAYS, 0.6), (0.3, 10))
_FEWEST_TO_DOUBT = 100


def numbers_of(answers: pd.Series) -> Array:
    """NaN for an answer that is no rating."""
    return mapped(answers, lambda answer: None if JOIN in answer else rating_in(answer), float)


def read_values(answers: Answers, given: ScaleInput | None) -> Scale | None:
    """Add the column `value`, and return the scale if it is given or evident."""
    rows = answers.rows
    rows["value"] = numbers_of(rows["answer"])
    cure = "Say what each stands for, as in --recode agree=1, or name another --rating-column."
    leave_out_faults(answers, rows["value"].isna(), "with no single number", cure)
    scale = Scale.parse(given) if given is not None else None
    if scale is None and WORDS_OF_WARMTH in answers.layouts:
        scale = SEVEN_POINT
    if scale:
        leave_out_off_scale(answers, scale)
        return scale
    counted = answers.counted
    for _, part in counted.groupby("dimension", sort=False):
        refuse_strays(part)
    # One dimension's negative ratings say nothing of the scale of another.
    ends = counted.groupby("dimension")["value"].agg(["min", "max"])
    if ends.empty or (ends["min"].ge(0) & ends["max"].gt(0)).any():
        return None
    evident = Scale.evident_from(ends["min"].min(), ends["max"].max())
    # Many ratings that all stop short of ±3 are likelier to be of a five-point scale.
    short = evident is SEVEN_POINT and counted["value"].abs().max() <= 2
    return None if short and len(counted) >= _FEWEST_TO_DOUBT else evident


def leave_out_off_scale(answers: Answers, scale: Scale) -> None:
    values = answers.rows["value"]
    off = (values < scale.low) | (values > scale.high)
    leave_out_faults(answers, off, f"off the scale {scale}", "Correct --scale.")


def leave_out_faults(answers: Answers, faulty: pd.Series, reason: str, cure: str) -> None:
    rows = answers.counted.assign(faulty=faulty) if faulty.any() else None
    for _, part in () if rows is None else rows.groupby(["file", "dimension"], sort=False):
        found = part[part["faulty"]]
        many = len(found) >= _FEWEST_TO_JUDGE and len(found) > _MOST_FAULTS * len(part)
        if many or len(found) == len(part):
            raise ScmError(
                f"{_place(found.iloc[0])}: {part['dimension'].iloc[0]} would lose {len(found):,} "
                f"of {len(part):,} as answers {reason}, such as "
                f"{listing(found['answer'].str.replace(JOIN, ' | ').unique(), 4)}. {cure}"
            )
    answers.leave_out(faulty, reason)


def refuse_strays(rows: pd.DataFrame) -> None:
    """With no scale to go by, stop at what looks like a slip, or like 99 for no answer."""
    values = rows["value"].to_numpy()
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3 or Scale.evident_from(distinct[0], distinct[-1]):
        return
    tails = np.minimum(np.cumsum(counts), np.cumsum(counts[::-1])[::-1])
    gaps = np.diff(distinct)
    step = np.sort(gaps)[(len(gaps) - 1) // 2]
    low, high = distinct[0], distinct[-1]
    for share, width in _STRAYS:
        bulk = distinct[tails > share * len(values)]
        cuts = np.flatnonzero(gaps >= max(3 * step, width * max(step, bulk[-1] - bulk[0])))
        low = max([low, *distinct[cuts + 1][distinct[cuts + 1] <= bulk[0]]])
        high = min([high, *distinct[cuts][distinct[cuts] >= bulk[-1]]])
    reach = min(-low, high)
    if reach == SEVEN_POINT.high and np.mean(np.abs(values) > reach) <= _MOST_STRAYS:
        low, high = -reach, reach
    if len(strays := rows[(values < low) | (values > high)]):
        raise ScmError(
            f"{_place(strays.iloc[0])}: {strays['value'].iloc[0]:g} lies apart from the other "
            f"ratings of {rows['dimension'].iloc[0]}, which run from {low:g} to {high:g}. "
            f"{_GIVE_SCALE} Ratings off that scale are left out."
        )


def unknown_scale(rows: pd.DataFrame) -> ScmError:
    parts = (part for _, part in rows.groupby("dimension", sort=False))
    odd = next(
        (p for p in parts if not Scale.evident_from(p["value"].min(), p["value"].max())), rows
    )
    lowest, highest = (odd.iloc[int(f(odd["value"]))] for f in (np.argmin, np.argmax))
    return ScmError(
        f"The ratings of {lowest['dimension']} run from {lowest['value']:g} ({_place(lowest)}) to "
        f"{highest['value']:g} ({_place(highest)}), which does not show their scale. {_GIVE_SCALE}"
    )


def _place(row: pd.Series) -> str:
    return f"{row['file']}, line {row['line']}"
