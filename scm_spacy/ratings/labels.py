"""From annotators' answers to labels, with the scheme of StereoHoax (section 4.1).

Each label gets one spelling. A question on which several boxes may be ticked becomes a yes-or-no
dimension for each box.

The scheme has two levels. The first asks whether a text has a stereotype. Only after a yes does
the second ask for the forms of discredit, contextuality and implicitness. The paper merges its six
forms of discredit into four.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib.resources import files

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, is_missing_label, is_yes_or_no, to_boolean
from scm_spacy.lexicon.dimensions import Scale, ScaleInput
from scm_spacy.ratings.answers import (
    BEST_WORST,
    JOIN,
    PRODIGY,
    Answers,
    has_choices,
    mapped,
    missing_among,
    origin,
    split_labels,
    tidy,
    truths_among,
)
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.scales import check_range, leave_out_faults, numbers_of

_DISCREDIT = "discredit"
_SECOND_LEVEL = (_DISCREDIT, "contextual", "implicit")
_SIX_FORMS = {
    "b": "benevolence",
    "du": "dominance_up",
    "ac": "affective_competence",
    "dd": "dominance_down",
    "c": "competence",
    "p": "physical",
}
_MERGED_FORMS = dict.fromkeys(("benevolence", "dominance_up", "b_du"), "benevolence_dominance_up")
_MERGED_FORMS |= dict.fromkeys(("competence", "physical", "c_p"), "competence_physical")
_NO_STEREOTYPE = re.compile(r"none|neutral|no[nt]?_?(a_)?stereo(types?|typical)?")
# Words among this share of numbers are slips. Among fewer, they are labels in their own right.
_MOSTLY_NUMBERS = 0.95


def read_labels(
    answers: Answers, scale: ScaleInput | None, multi_label: list[str], *, six_forms: bool
) -> None:
    """Add the columns `label` and `value`, and leave out the answers that do not count."""
    if answers.files_in(BEST_WORST):
        raise ScmError(
            "Best-worst tuples have no labels to agree on. Use `scm ratings reliability`."
        )
    multi_label = [names.spelled(name) for name in multi_label]
    absent = [name for name in multi_label if name not in answers.dimensions]
    if absent:
        raise ScmError(
            f"--multi-label names {listing(absent)}, but there are {listing(answers.dimensions)}."
        )
    _respell(answers, multi_label)
    _leave_out_unasked(answers)
    several_ticks = mapped(answers.rows["answer"], lambda a: JOIN in a or has_choices(a), bool)
    multi_label += answers.rows.loc[several_ticks, "dimension"].unique().tolist()
    parts = []
    for dimension, rows in answers.rows.groupby("dimension", sort=False):
        if dimension == _DISCREDIT and not is_yes_or_no(rows["answer"].unique()):
            parts += _dimension_per_box(rows, partial(_form_of_discredit, six_forms=six_forms))
        elif dimension in multi_label:
            parts += _dimension_per_box(rows, lambda choice: names.snake(choice) or choice)
        else:
            _warn_of_unticked(answers, rows)
            parts.append(rows)
    answers.rows = pd.concat(parts)
    answers.drop_blanks(is_missing_label)
    _add_values_and_labels(answers, scale)
    answers.leave_out_repeats()
    answers.warn_of_left_out()


def label_studio_template() -> str:
    """The scheme of StereoHoax, as a labelling configuration for Label Studio."""
    return (files("scm_spacy") / "configs" / "stereohoax.xml").read_text(encoding="utf-8")


def scheme_levels(dimensions: list[str]) -> tuple[str | None, list[str]]:
    """The dimension of the first level and those of the second, if they follow the scheme."""
    first = next((name for name in ("stereotype", "stereo") if name in dimensions), None)
    second = [name for name in dimensions if name.startswith(_SECOND_LEVEL)]
    follows_scheme = first and any(name.startswith(_DISCREDIT) for name in second)
    return (first, second) if follows_scheme else (None, [])


def says_no(answer: str) -> bool:
    """Whether an answer finds no stereotype, or no form of discredit."""
    return to_boolean(answer) is False or bool(_NO_STEREOTYPE.fullmatch(names.snake(answer)))


def _form_of_discredit(choice: str, *, six_forms: bool) -> str:
    if says_no(choice):
        return ""
    name = _SIX_FORMS.get(names.snake(choice), names.snake(choice))
    return name if six_forms else _MERGED_FORMS.get(name, name)


def _leave_out_unasked(answers: Answers) -> None:
    """The second level counts only where the annotator saw a stereotype on the first."""
    first, second = scheme_levels(answers.dimensions)
    rows = answers.rows
    annotations = pd.MultiIndex.from_frame(rows[["file", "line", "item", "rater"]])
    negative = mapped(rows["answer"], lambda a: says_no(a) or is_missing_label(a), bool)
    without_stereotype = annotations[(rows["dimension"] == first) & negative]
    unasked = rows["dimension"].isin(second) & annotations.isin(without_stereotype)
    # A tool keeps the choices that were made before the annotator changed their mind.
    answers.leave_out(unasked, "on the second level, with no stereotype on the first")
    answers.rows = rows[~(unasked & negative)].reset_index(drop=True)


def _respell(answers: Answers, multi_label: list[str]) -> None:
    """Blank the missing answers, and give each dimension's yes and no their commonest spelling."""
    for dimension, rows in answers.rows.groupby("dimension", sort=False):
        counts = Counter(rows["answer"].tolist())
        spellings = dict.fromkeys(missing_among(counts), "")
        truths = truths_among(counts.keys() - spellings.keys())
        commonest = {truths[x]: x for x in sorted(truths, key=lambda x: (counts[x], x))}
        spellings |= {label: commonest[meaning] for label, meaning in truths.items()}
        respelled = [spellings.get(answer, answer) for answer in rows["answer"].tolist()]
        answers.rows.loc[rows.index, "answer"] = respelled
        if dimension not in (*multi_label, _DISCREDIT):
            _refuse_dashes(rows, set(respelled) - {""})


def _refuse_dashes(rows: pd.DataFrame, labels: set[str]) -> None:
    """Among words, a dash may be no answer, or the answer that none of them applies."""
    dashes = [label for label in labels if is_missing(label) and not label.isalpha()]
    if dashes and len(labels) > 2 and not any("+" in label or JOIN in label for label in labels):
        first = rows[rows["answer"].isin(dashes)].iloc[0]
        dash, dimension = first["answer"], first["dimension"]
        raise ScmError(
            f"{origin(first)}: it is not clear whether {dash!r} is a label of {dimension!r}. Give "
            f"--recode={dash}=NA if it is no answer, or --recode={dash}=none if it is a label."
        )


def _warn_of_unticked(answers: Answers, rows: pd.DataFrame) -> None:
    """In Prodigy, to accept a task with no option ticked is the way to say that none applies."""
    from_prodigy = rows["file"].isin(answers.files_in(PRODIGY))
    empty = rows[from_prodigy & (rows["answer"] == "") & (rows["reason"] == "")]
    if len(empty):
        first = empty.iloc[0]
        warn(
            f"{origin(first)}: a task with no option ticked counts as unanswered (tasks like this: "
            f"{len(empty):,}). If it means that none applies, give --multi-label "
            f"{first['dimension']}."
        )


def _dimension_per_box(rows: pd.DataFrame, name_of: Callable[[str], str]) -> list[pd.DataFrame]:
    codes, distinct = pd.factorize(rows["answer"])
    ticked = [set(map(name_of, _choices(answer))) - {""} for answer in distinct]
    return [
        rows.assign(
            dimension=rows["dimension"] + f".{box}",
            answer=np.array(["yes" if box in boxes else "no" for boxes in ticked])[codes],
        )
        for box in sorted(set().union(*ticked))
    ]


def _choices(answer: str) -> list[str]:
    choices = answer.split(JOIN) if JOIN in answer else split_labels(answer)
    return [choice for choice in choices if choice.lower() == "none" or not is_missing(choice)]


def _add_values_and_labels(answers: Answers, scale: ScaleInput | None) -> None:
    """Only the labels of a dimension that is nearly all numbers have a `value`."""
    rows = answers.rows
    values = pd.Series(numbers_of(rows["answer"]), rows.index)
    # A skipped task has no say in whether a dimension is numeric. Nor has a mark such as `?` on a
    # scale, though beside 0 and 1 it is a third label.
    is_number = values.notna().astype(float).where(rows["reason"] == "")
    is_mark = mapped(rows["answer"], lambda answer: not any(map(str.isalnum, answer)), bool)
    on_scale = values.groupby(rows["dimension"]).transform("nunique") > 2
    share = is_number.mask(on_scale & is_mark).groupby(rows["dimension"]).transform("mean")
    numeric = share >= _MOSTLY_NUMBERS
    rows["value"] = values.where(numeric)
    cure = "Say what each stands for, as in --recode agree=1."
    leave_out_faults(answers, numeric & values.isna(), "with no single number", cure)
    check_range(answers, None if scale is None else Scale.parse(scale))
    # `Yes` and `yes` are one label, in its commonest spelling, and so are `2` and `2.0`.
    counts = Counter(rows["answer"].tolist())
    commonest = {tidy(x).casefold(): x for x in sorted(counts, key=lambda x: (counts[x], x))}
    words = mapped(rows["answer"], lambda answer: commonest[tidy(answer).casefold()])
    digits = mapped(values.fillna(0) + 0.0, "{:.12g}".format)
    rows["label"] = np.where(rows["value"].notna(), digits, words)
