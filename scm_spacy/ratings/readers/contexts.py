"""Columns that hold no answers, though they may look so: contexts of items, and traits of raters.

One text in two contexts is two items, and to pool them would lower agreement. A trait such as a
rater's education is the same on all of that rater's rows.
"""

import re
from collections.abc import Hashable, Mapping, Sequence

import pandas as pd

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.cells import is_missing_label, is_missing_name, is_yes_or_no, to_number
from scm_spacy.ratings.answers import MOST_LABELS, mapped, tidy
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.sheet import CONTEXT, FileAnswers

_CONTEXT = re.compile(
    r"((left|right|prior|preceding|conversation|thread|parent)_)?context(_(text|id|sentence))?_?\d*"
    r"|(parent|root)(_(text|id|tweet|post|comment))?|(prev|previous|preceding)(_\w+)?"
    r"|(in_)?reply_to\w*|(conversation|conv|thread|dialog|dialogue)(_id)?|txt_(father|head)"
    r"|rh_text|(news_|article_)?title|headline|history|prompt|image(_url)?"
)
# These differ when one item is shown again, which does not make it another item.
_OCCASION = re.compile(
    r"(hit|assignment|annotation|batch|task|project|session|round|wave|phase|stage|pass|attempt"
    r"|repetition|day|week|month|version|list|form)(_?(id|name|no|number))?"
)
# These belong to one annotation, or to the model that suggested it.
_ANNOTATION = re.compile(
    r"config|spans|tokens|relations|score|priority|pattern|flagged|user_input|annotator|view_id"
)
_TRAIT = re.compile(
    r"(rater|annotator|worker|coder|participant|respondent)_\w+|race|ethnicity|education|religion"
    r"|nationality|country|occupation|income|politics|ideology|sexuality|age_group|native_\w+"
)
_MOST_WORDS_IN_LABEL = 3


def is_context_name(name: str) -> bool:
    return bool(_CONTEXT.fullmatch(names.snake(name)))


def context_fields(
    file: str,
    fields: Mapping[str, Sequence[str]],
    keys: Sequence[Hashable],
    raters: Sequence[str],
    *,
    tasks: bool = False,
    labels: bool = True,
) -> list[str]:
    """The fields that tell apart the rows that share a key.

    A field is a context by its name, or because raters answer a text once for each of its values.
    Some fields of a table may be `labels` instead, and to split items by one would raise
    agreement. The fields of an annotation tool's `tasks` never are.
    """
    codes = pd.factorize(pd.Series(list(keys), dtype=object))[0]
    rows = pd.DataFrame({"key": codes, "rater": raters})
    rows["repeat"] = rows.duplicated() & (tasks | (rows["rater"] != ""))
    contexts = []
    for name in sorted(fields, key=is_context_name, reverse=True):
        if not (is_context_name(name) or tasks or rows["repeat"].any()):
            break
        rows["value"] = mapped(pd.Series(fields[name]), _context_in)
        if is_context_name(name):
            is_context = tasks or _is_no_label(file, name, rows, may_be_label=labels)
        else:
            is_context = _may_be_context(name, rows["value"], tasks) and _tells_apart(rows, tasks)
            if is_context and not tasks:
                warn(
                    f"{file}: raters answer a text once for each value of {name!r}, so each counts "
                    "as an item of its own. If it is no part of the item, remove that column."
                )
        if is_context:
            contexts.append(name)
            rows["key"] = rows.groupby(["key", "value"]).ngroup()
            rows["repeat"] &= rows.duplicated(["key", "rater"])
    return contexts


def with_contexts(rows: pd.DataFrame, files: Sequence[FileAnswers]) -> pd.DataFrame:
    """Add its context to the name of each item that has several, in one file or across files."""
    items = rows["item"]
    for column in dict.fromkeys(CONTEXT + name for file in files for name in file.contexts):
        given = rows[column].dropna()
        values = pd.Series(mapped(given, _context_in), given.index).reindex(rows.index)
        several = values.groupby(items).transform("nunique") > 1
        items = items.mask(several & (items != ""), items + " | " + values.fillna("").astype(str))
    spent = [column for column in rows if str(column).startswith(CONTEXT)]
    return rows.drop(columns=spent).assign(item=items)


def _context_in(cell: str) -> str:
    return "" if is_missing_name(cell) else tidy(cell)


def _holds_words(values: pd.Series) -> bool:
    distinct = set(values.unique()) - {""}
    return not is_yes_or_no(distinct) and None in map(to_number, distinct)


def _is_no_label(file: str, name: str, rows: pd.DataFrame, *, may_be_label: bool) -> bool:
    """Annotators may be asked for the `context` of a text, or whether it needs one."""
    if names.snake(name).endswith("_id") or _tells_apart(rows, tasks=False):
        return True
    if not _holds_words(rows["value"]):
        return False
    distinct = rows["value"].unique()
    prose = any(len(x.split()) > _MOST_WORDS_IN_LABEL or x.endswith((".", "!")) for x in distinct)
    if prose or len(distinct) > MOST_LABELS or not may_be_label or names.snake(name) != "context":
        return True
    filled = rows[rows["value"] != ""]
    if not rows["rater"].any() or filled.groupby("key")["value"].nunique().max() < 2:
        return True
    if rows["repeat"].any() and not rows.duplicated(["key", "rater", "value"]).any():
        return True
    raise ScmError(
        f"{file}: it is not clear whether {name!r} is a label, or was shown with the item. Name "
        f"the items with --item-column, and add --item-column {name} if it was shown with them."
    )


def _may_be_context(name: str, values: pd.Series, tasks: bool) -> bool:
    snake = names.snake(name)
    if _OCCASION.fullmatch(snake) or _ANNOTATION.fullmatch(snake):
        return False
    if snake in ("text", "sentence") or snake.endswith("_id"):
        return True
    return not names.is_bookkeeping(name) and (tasks or _holds_words(values))


def _tells_apart(rows: pd.DataFrame, tasks: bool) -> bool:
    """Whether `value` belongs to the item, and not to one rater's answer, as a comment does.

    Then it explains nearly all repeats, seldom varies without one, and is shared among raters.
    """
    varies = rows.groupby("key")["value"].transform("nunique") > 1
    if not varies.any():
        return False
    shared = (rows[varies].groupby(["key", "value"])["rater"].nunique() > 1).mean()
    if tasks and shared == 1:
        return True
    repeats = rows["repeat"]
    unexplained = repeats & rows.duplicated(["key", "rater", "value"])
    unrepeated = ~repeats.groupby(rows["key"]).transform("any")
    return bool(
        repeats.any()
        and unexplained.sum() <= 0.1 * repeats.sum()
        and (varies & unrepeated).sum() <= 0.05 * unrepeated.sum()
        and (shared >= 0.8 or (tasks and rows["rater"].nunique() == 1))
    )


def is_trait_name(name: str) -> bool:
    return bool(_TRAIT.fullmatch(names.snake(name)))


def is_trait(name: str, cells: Sequence[str], raters: Sequence[str]) -> bool:
    """Whether a column differs between raters, but not between the rows of one rater."""
    if not names.dimension_of(name) or names.is_dimension(name):
        return False
    missing = set(filter(is_missing_label, set(cells)))
    rows = pd.DataFrame({"rater": raters, "value": cells})
    rows = rows[(rows["rater"] != "") & ~rows["value"].isin(missing)]
    rows["value"] = mapped(rows["value"], lambda cell: tidy(cell).casefold())
    rows = rows[rows.duplicated("rater", keep=False)]
    if rows.empty:
        # With one row for each rater only the name can tell, and `race` may be a box to tick.
        return is_trait_name(name) and not is_yes_or_no(cells)
    with_usual_value = rows.groupby(["rater", "value"]).size().groupby("rater").max()
    changes = len(rows) - with_usual_value.sum()
    # A label would show this many changes, had each rater's further rows been drawn at random.
    rarer_share = 1 - rows["value"].value_counts().iloc[0] / len(rows)
    expected = (len(rows) - len(with_usual_value)) * rarer_share
    if is_trait_name(name) and (expected or not is_yes_or_no(cells)):
        return bool(changes <= expected / 3)
    return bool(expected >= 2 and changes <= expected / 20)
