"""What a cell says when it says yes, says no, or is missing. Each is defined here, once.

What counts as missing depends on what the column holds, since `Nan` is a name and `none` a label:

| The column holds | Test | Spellings |
|---|---|---|
| Names, ids or texts | `is_missing_name` | `MISSING_NAME`, in the exact case that programs write |
| Labels | `is_missing_label` | `MISSING_LABEL`: those but `None`, in any case, and `.` and `{}` |
| Numbers, dates or flags | `is_missing` | `MISSING`: all of those, `None`, `NaT` and dashes |

A column that is only carried along or grouped by has no missing value but the empty cell: there
`NA` may be Namibia.
"""

from collections.abc import Iterable
from string import ascii_lowercase

#: What R, pandas, databases, SPSS and spreadsheets write for a missing value.
MISSING_NAME = frozenset(
    ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "None", "#NULL!", "\\N"]
)
#: In lower case. Stata and SAS write `.` and `.a` to `.z`, Mechanical Turk writes `{}`, and
#: spreadsheets translate `#N/A`.
MISSING_LABEL = frozenset(
    [*(cell.lower() for cell in MISSING_NAME - {"None"}), "n.a.", "{}", "."]
    + ["#nv", "#n/d", "#n/b"]
    + [f".{letter}" for letter in ascii_lowercase]
)
#: In lower case.
MISSING = MISSING_LABEL | {"none", "nat", "-", "--", "–", "—"}

_YES_AND_NO = [
    ("1 1.0 1,0 true t yes y", "0 0.0 0,0 false f no n"),
    ("sí si sì verdadero vero sim verdadeiro", "falso não nao"),
    ("oui vrai", "non faux"),
    ("ja wahr waar", "nein falsch nee onwaar"),
]
#: In lower case: the words, and what spreadsheets write for true and false, in seven languages.
YES = frozenset(word for words, _ in _YES_AND_NO for word in words.split())
NO = frozenset(word for _, words in _YES_AND_NO for word in words.split())


def is_missing_name(cell: str) -> bool:
    """For a name, an id or a text, where `Nan`, `na` and `.` may be meant."""
    return cell.strip() in MISSING_NAME


def is_missing_label(cell: str) -> bool:
    """For a label, where `none` and `-` may be meant."""
    return cell.strip().lower() in MISSING_LABEL


def is_missing(cell: str) -> bool:
    """For a number, a date or a flag, where no spelling of a missing value can be meant."""
    return cell.strip().lower() in MISSING


def truth(cell: str) -> bool | None:
    """True for a yes, False for a no, and None for anything else, a missing value included.

    For a cell that is known to hold a flag. Ask `is_yes_or_no` of other columns first.
    """
    word = cell.strip().lower()
    return True if word in YES else False if word in NO else None


def is_yes_or_no(cells: Iterable[str]) -> bool:
    """Whether some cell says yes or no, and all others do too or are missing.

    A cell alone cannot tell: `F` is no beside `T`, but not beside `M`.
    """
    said = {truth(cell) for cell in set(cells) if not is_missing(cell)}
    return bool(said) and None not in said
