"""Turn answers into labels, with a yes-or-no dimension for each box that could be ticked."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import is_missing, is_missing_label, is_yes_or_no
from scm_spacy.lexicon.dimensions import Scale, ScaleInput
from scm_spacy.ratings import stereohoax
from scm_spacy.ratings.answers import (
    JOIN,
    Answers,
    has_choices,
    mapped,
    missing_among,
    split_labels,
    tidy,
    truths_among,
)
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.best_worst import BEST_WORST
from scm_spacy.ratings.readers.exports import PRODIGY
from scm_spacy.ratings.scales import (
    leave_out_faults,
    leave_out_off_scale,
    numbers_of,
    refuse_strays,
)

# Words among this many numbers are slips. Among fewer, they are labels in their own right.
_MOSTLY_NUMBERS = 0.95


def read_labels(
    answers: Answers, scale: ScaleInput | None, multi_label: list[str], *, six_forms: bool
) -> None:
    """Add the columns `label` and `value`, and leave out the answers that do not count."""
    if BEST_WORST in answers.layouts:
        raise ScmError(
            "Best-worst tuples have no labels to agree on. Use `scm ratings reliability`."
        )
    several = [names.spelled(name) for name in multi_label]
    if absent := [name for name in several if name not in answers.dimensions]:
        raise ScmError(
            f"--multi-label names {listing(absent)}, but there are {listing(answers.dimensions)}."
        )
    _in_one_spelling(answers, several)
    stereohoax.keep_to_levels(answers)
    rows = answers.rows
    ticked = mapped(rows["answer"], lambda answer: JOIN in answer or has_choices(answer), bool)
    several += rows.loc[ticked, "dimension"].unique().tolist()
    parts = []
    for dimension, part in rows.groupby("dimension", sort=False):
        if dimension == stereohoax.DISCREDIT and not is_yes_or_no(part["answer"].unique()):
            parts += _boxes(part, partial(stereohoax.form_of, six=six_forms))
        elif dimension in several:
            parts += _boxes(part, lambda choice: names.snake(choice) or choice)
        else:
            _warn_of_unticked(answers, part)
            parts.append(part)
    answers.rows = pd.concat(parts)
    answers.drop_blanks(is_missing_label)
    _add_values(answers, scale)
    answers.leave_out_repeats()
    answers.warn_of_left_out()


def _in_one_spelling(answers: Answers, several: list[str]) -> None:
    """Empty what is no answer, and give each dimension's yes and no their commonest spelling."""
    for dimension, rows in answers.rows.groupby("dimension", sort=False):
        counts = Counter(rows["answer"].tolist())
        new = dict.fromkeys(missing_among(counts), "")
        truths = truths_among(counts.keys() - new.keys())
        usual = {truths[x]: x for x in sorted(truths, key=lambda x: (counts[x], x))}
        new |= {label: usual[meant] for label, meant in truths.items()}
        spelled = [new.get(answer, answer) for answer in rows["answer"].tolist()]
        answers.rows.loc[rows.index, "answer"] = spelled
        if dimension not in (*several, stereohoax.DISCREDIT):
            _refuse_dashes(rows, set(spelled) - {""})


def _refuse_dashes(rows: pd.DataFrame, labels: set[str]) -> None:
    """Among words, a dash may be no answer, or the answer that none of them applies."""
    dashes = [label for label in labels if is_missing(label) and not label.isalpha()]
    if dashes and len(labels) > 2 and not any("+" in label or JOIN in label for label in labels):
        file, line, name, dash = rows.loc[
            rows["answer"].isin(dashes), ["file", "line", "dimension", "answer"]
        ].iloc[0]
        raise ScmError(
            f"{file}, line {line}: it is not clear whether {dash!r} is a label of {name!r}. Give "
            f"--recode={dash}=NA if it is no answer, or --recode={dash}=none if it is a label."
        )


def _warn_of_unticked(answers: Answers, rows: pd.DataFrame) -> None:
    """In Prodigy, to accept a task with no option ticked is the way to say that none applies."""
    files = [file["file"] for file in answers.files if file["layout"] == PRODIGY]
    empty = rows[rows["file"].isin(files) & (rows["answer"] == "") & (rows["reason"] == "")]
    if len(empty):
        file, line, dimension = empty[["file", "line", "dimension"]].iloc[0]
        warn(
            f"{file}, line {line}: a task with no option ticked counts as unanswered (tasks like "
            f"this: {len(empty):,}). If it means that none applies, give --multi-label {dimension}."
        )


def _boxes(rows: pd.DataFrame, name_of: Callable[[str], str]) -> list[pd.DataFrame]:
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


def _is_mark(answer: str) -> bool:
    return not any(map(str.isalnum, answer))


def _add_values(answers: Answers, scale: ScaleInput | None) -> None:
    rows = answers.rows
    values = pd.Series(numbers_of(rows["answer"]), rows.index)
    # An annotator's skip has no say in what kind of label this is.
    numbers = values.notna().astype(float).where(rows["reason"] == "")
    # Nor has a mark such as `?` on a scale, though beside 0 and 1 it is a third label.
    on_scale = values.groupby(rows["dimension"]).transform("nunique") > 2
    numbers = numbers.mask(on_scale & mapped(rows["answer"], _is_mark, bool))
    numeric = numbers.groupby(rows["dimension"]).transform("mean") >= _MOSTLY_NUMBERS
    rows["value"] = values.where(numeric)
    cure = "Say what each stands for, as in --recode agree=1."
    leave_out_faults(answers, numeric & values.isna(), "with no single number", cure)
    if scale is not None:
        leave_out_off_scale(answers, Scale.parse(scale))
    else:
        for _, part in answers.counted.dropna(subset="value").groupby("dimension", sort=False):
            refuse_strays(part)
    # `Yes` and `yes` are one label, in its commonest spelling, and so are `2` and `2.0`.
    spellings = Counter(rows["answer"].tolist())
    usual = {tidy(a).casefold(): a for a in sorted(spellings, key=lambda a: (spellings[a], a))}
    words = mapped(rows["answer"], lambda answer: usual[tidy(answer).casefold()])
    digits = mapped(values.fillna(0) + 0.0, "{:.12g}".format)
    rows["label"] = np.where(rows["value"].notna(), digits, words)
