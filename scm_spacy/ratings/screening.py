"""Quality control, as in Words of Warmth, section 3: which ratings and raters count."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing
from scm_spacy.io.record import new_record
from scm_spacy.io.sources import TablesInput
from scm_spacy.keywords import as_list, takes
from scm_spacy.lexicon.scale import UNIT, Scale, ScaleInput
from scm_spacy.ratings.answers import IGNORED, Answers
from scm_spacy.ratings.cells import JOIN, tidy
from scm_spacy.ratings.gold import mark, read_gold
from scm_spacy.ratings.options import Reading
from scm_spacy.ratings.outputs import brief
from scm_spacy.ratings.reading import read_answers
from scm_spacy.ratings.scales import leave_out_faults, read_values
from scm_spacy.ratings.tuples import BEST_WORST, fault_of

_DROPPED = "from a dropped rater"


@dataclass(frozen=True)
class Screened:
    answers: Answers
    #: The sound ratings, before and after raters are dropped.
    before: pd.DataFrame
    after: pd.DataFrame
    scale: Scale | None
    tuples: bool
    ignored: frozenset[str]
    #: Indexed by rater: `gold_answers` and `gold_correct`. None with no gold questions.
    marks: pd.DataFrame | None
    #: Why each dropped rater was.
    dropped: dict[str, str]
    #: The options given, and the files of gold questions.
    settings: dict[str, Any]
    gold: list[str]

    def record(self, command: str, warnings: list[str], **own: Any) -> dict[str, Any]:
        """`own` are the command's own settings."""
        scale = str(self.scale) if self.scale and not self.tuples else None
        values = self.before["value"]
        ends = None if self.tuples else [float(values.min()), float(values.max())]
        known = {"scale": scale, "range": ends, "dropped_raters": self.dropped}
        read = self.answers.account(tuples=self.tuples) | known | {"tuples": self.tuples}
        return new_record(command, warnings, **read, gold=self.gold, settings=self.settings | own)


@takes(Reading)
def screen(
    ratings: TablesInput,
    *,
    scale: ScaleInput | None = None,
    gold: TablesInput | None = None,
    min_accuracy: float = 0.8,
    drop_rater: str | Sequence[str] | None = None,
    ignore_item: str | Sequence[str] | None = None,
    **options: Any,
) -> Screened:
    if not 0 <= min_accuracy <= 1:
        raise ScmError(f"--min-accuracy is {min_accuracy:g}. Give a share from 0 to 1, as in 0.8.")
    reading = Reading(**options)
    answers = read_answers(ratings, reading, numeric=True)
    answers.drop_blanks(is_missing)
    tuples = BEST_WORST in answers.layouts
    ignored = frozenset(map(tidy, as_list(ignore_item)))
    _check_ignored(answers, ignored)
    known = _check_tuples(answers, ignored) if tuples else read_values(answers, scale)
    marks = None if gold is None else mark(answers.counted, read_gold(gold, reading, tuples=tuples))
    answers.leave_out(answers.rows["item"].isin(ignored), IGNORED)
    answers.leave_out_repeats()
    answers.warn_of_left_out()
    before = answers.counted
    dropped = _dropped(answers, marks, min_accuracy, as_list(drop_rater))
    answers.leave_out(answers.rows["rater"].isin(list(dropped)), _DROPPED)
    after = answers.counted if dropped else before
    if before.empty:
        raise ScmError("Every rating is left out, for the reasons above. Check the input.")
    settings = vars(reading) | {"scale": scale, "min_accuracy": min_accuracy}
    settings |= {"drop_rater": as_list(drop_rater), "ignore_item": as_list(ignore_item)}
    golds: Any = gold if isinstance(gold, list | tuple) else [gold]
    files = [str(one) for one in golds if not isinstance(one, pd.DataFrame | None)]
    return Screened(answers, before, after, known, tuples, ignored, marks, dropped, settings, files)


def _check_ignored(answers: Answers, ignored: frozenset[str]) -> None:
    keys = answers.rows["item"].unique() if ignored else []
    if absent := ignored - {item for key in keys for item in key.split(JOIN)}:
        raise ScmError(f"--ignore-item names {listing(sorted(absent))}, which nobody rated.")


def _check_tuples(answers: Answers, ignored: frozenset[str]) -> Scale:
    if len(answers.layouts) > 1:
        raise ScmError(
            "Some files hold best-worst tuples and others ratings on a scale. "
            "Give each kind in a run of its own."
        )
    rows = answers.rows
    rows["value"] = np.nan
    judgements = zip(rows["item"].tolist(), rows["answer"].tolist(), strict=True)
    faults = pd.Series([fault_of(*judgement, ignored) for judgement in judgements], rows.index)
    twice = [
        member
        for key in rows["item"].unique()
        for member in set(key.split(JOIN)) - ignored
        if key.split(JOIN).count(member) > 1
    ]
    cure = "Check the columns of the items and of the choices."
    if twice:
        cure = (
            f"{listing(map(brief, sorted(set(twice))))} stands twice in a tuple. If it is a "
            "placeholder for other items, give it to --ignore-item, and those tuples will count."
        )
        warn(cure)
    for fault in filter(None, faults.unique()):
        leave_out_faults(answers, faults == fault, fault, cure)
    return UNIT


def _dropped(
    answers: Answers, marks: pd.DataFrame | None, least: float, named: list[str]
) -> dict[str, str]:
    raters = set(answers.rows["rater"].unique()) - {""}
    dropped = dict.fromkeys(map(tidy, named), "named in --drop-rater")
    if absent := dropped.keys() - raters:
        raise ScmError(
            f"--drop-rater names {listing(sorted(absent))}, but the raters are "
            f"{listing(sorted(raters)) or 'not named'}."
        )
    if marks is None:
        return dropped
    for rater, asked, right in marks.itertuples():
        if rater and right / asked < least - 1e-12:
            dropped[rater] = f"{right} of {asked} gold answers right, under {100 * least:g}%"
    active = set(answers.counted["rater"].unique())
    if untested := (active - set(marks.index) | active & {""}) - dropped.keys():
        warn(
            "These raters answered no gold question, and are kept: "
            f"{listing(rater or '(no id)' for rater in sorted(untested))}."
        )
    return dropped
