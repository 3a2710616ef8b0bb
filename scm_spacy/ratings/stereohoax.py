"""The two-level scheme of StereoHoax (Schmeisser-Nieto et al.), section 4.1."""

import re
from pathlib import Path

import pandas as pd

from scm_spacy.io.cells import is_missing_label, to_boolean
from scm_spacy.ratings.answers import Answers, mapped
from scm_spacy.ratings.readers import names

DISCREDIT = "discredit"
_FORMS = {
    "b": "benevolence",
    "du": "dominance_up",
    "ac": "affective_competence",
    "dd": "dominance_down",
    "c": "competence",
    "p": "physical",
}
_MERGED = dict.fromkeys(("benevolence", "dominance_up", "b_du"), "benevolence_dominance_up")
_MERGED |= dict.fromkeys(("competence", "physical", "c_p"), "competence_physical")
_SECOND_LEVEL = (DISCREDIT, "contextual", "implicit")
_NO_STEREOTYPE = re.compile(r"none|neutral|no[nt]?_?(a_)?stereo(types?|typical)?")


def template() -> str:
    """The labelling configuration for Label Studio."""
    # The folder is inside the package once installed, and beside it in a source tree.
    package = Path(__file__).parents[1]
    paths = (root / "configs" / "stereohoax.xml" for root in (package, package.parent))
    return next(path for path in paths if path.exists()).read_text(encoding="utf-8")


def says_no(answer: str) -> bool:
    """Whether an answer finds no stereotype, or no form of one."""
    return to_boolean(answer) is False or bool(_NO_STEREOTYPE.fullmatch(names.snake(answer)))


def form_of(choice: str, *, six: bool) -> str:
    """The name of a form of discredit, or "" for none."""
    name = names.snake(choice)
    name = "" if says_no(choice) else _FORMS.get(name, name)
    return name if six else _MERGED.get(name, name)


def levels(dimensions: list[str]) -> tuple[str | None, list[str]]:
    """The first level and the second, if the dimensions follow the scheme."""
    first = next((name for name in ("stereotype", "stereo") if name in dimensions), None)
    second = [name for name in dimensions if name.startswith(_SECOND_LEVEL)]
    follows = first and any(name.startswith(DISCREDIT) for name in second)
    return (first, second) if follows else (None, [])


def keep_to_levels(answers: Answers) -> None:
    """Only an annotator who saw a stereotype is asked the questions of the second level."""
    first, second = levels(answers.dimensions)
    rows = answers.rows
    annotation = pd.MultiIndex.from_frame(rows[["file", "line", "item", "rater"]])
    negative = mapped(rows["answer"], lambda one: says_no(one) or is_missing_label(one), bool)
    denied = annotation[(rows["dimension"] == first) & negative]
    unasked = rows["dimension"].isin(second) & annotation.isin(denied)
    # A form keeps the choices that were made before the annotator changed their mind.
    answers.leave_out(unasked, "on the second level, with no stereotype on the first")
    answers.rows = rows[~(unasked & negative)].reset_index(drop=True)
