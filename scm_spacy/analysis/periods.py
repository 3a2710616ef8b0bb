"""Tell when the values of a `--by` column are periods of time, and place them on a line."""

import re
from collections.abc import Callable, Iterable
from datetime import date

from scm_spacy.analysis.names import MISSING
from scm_spacy.io.dates import CALENDAR_UNITS
from scm_spacy.io.layout import OWN

_UNITS: dict[str, tuple[str, Callable[[str], int]]] = {
    "month": (r"\d{4}-(0[1-9]|1[0-2])", lambda label: 12 * int(label[:4]) + int(label[5:])),
    "week": (r"\d{4}-W\d\d", lambda label: date.fromisoformat(label).toordinal() // 7),
    "day": (r"\d{4}-\d\d-\d\d", lambda label: date.fromisoformat(label).toordinal()),
}


def timeline(name: str, values: Iterable[str]) -> tuple[str, dict[str, int]] | None:
    """The unit of time, and each period's number in that unit. None for any other column."""
    known, name = set(values) - {MISSING}, name.removeprefix(OWN)
    units = _UNITS | (
        {name.lower(): (r"\d{1,9}", int)}
        if name.lower() in CALENDAR_UNITS and all(map(str.isdigit, known))
        else {}
    )
    for unit, (pattern, number) in units.items():
        if known and all(re.fullmatch(pattern, value, re.ASCII) for value in known):
            try:
                return unit, {value: number(value) for value in known}
            except ValueError:
                return None
    return None


def month_of(period: str) -> str:
    """The month of a day, or of the Thursday of a week. Anything else stays as it is."""
    if re.fullmatch(_UNITS["week"][0], period):
        return date.fromisoformat(f"{period}-4").isoformat()[:7]
    return period[:7] if re.fullmatch(_UNITS["day"][0], period) else period
