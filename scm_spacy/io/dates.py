"""Read dates as people and platforms write them, and label them by decade, year and so on.

A date is held as whole seconds since 1970, in UTC. Only a whole date is read: a year or a month
alone is an error. Nothing is guessed: `01/02/2024` is read only once the user, or another date in
the file, has shown whether the day or the month comes first.
"""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Strings, number_array, numbers_of, string_array
from scm_spacy.io.cells import is_missing, whole_number, without_zero_fraction

Dates = np.ndarray[Any, np.dtype[np.datetime64]]
CALENDAR_UNITS = ("year", "month", "week", "day")
DECADE = "decade"
DATE_ORDERS = ("dmy", "mdy")
UNDECIDED = "?"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MISSING = np.iinfo(np.int64).min
# An optional weekday, two numbers, the year, and whatever follows: `Mon 24/02/2015 14:16`.
_YEAR_LAST = re.compile(
    r"\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?\s*)?"
    r"([0-2]?\d|3[01])\s?([-/.])\s?([0-2]?\d|3[01])\s?\2\s?(\d{4}|\d\d)(?!\d)[,T]?(.*)",
    re.IGNORECASE,
)
_YEAR_AND_MONTH = re.compile(r"\d{4}\D{1,2}(\d\d?)(?!\d)")
_DIGITS_ONLY = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?", re.ASCII)
_NUMBER = re.compile(r"(\d+)([.,]\d+)?|1\.\d{9,}e\+(09|1[258])", re.ASCII)
_TWITTER = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "CST": -6}
_ZONE_HOURS |= {"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


class DateOrderError(ScmError):
    """Day and month cannot be told apart. Guessing would move posts to the wrong month."""


def order_shown_by(cells: Iterable[str | None]) -> str | None:
    """`dmy` or `mdy` if some date shows the order, or `UNDECIDED`. None if no date needs one."""
    needed = False
    for parts in filter(None, (_YEAR_LAST.match(cell) for cell in cells if cell)):
        if _order_of(parts):
            return _order_of(parts)
        needed = True
    return UNDECIDED if needed else None


def _order_of(parts: re.Match[str]) -> str | None:
    first, second = int(parts[1]), int(parts[3])
    if first > 12 >= second:
        return "dmy"
    return "mdy" if second > 12 >= first else None


def parse_dates(column: Strings, order: str | None) -> tuple[Dates, dict[int, ValueError]]:
    """Return the dates, NaT where there is none, and the error for each unreadable cell."""
    seconds = _parse_iso(column)
    if seconds is not None:
        return seconds.view("M8[s]"), {}
    cells = column.to_pylist()
    known: dict[str | None, int] = {}
    failed: dict[str | None, ValueError] = {}
    for cell in set(cells):
        try:
            known[cell] = _parse_date(cell, order)
        except ValueError as error:
            known[cell], failed[cell] = _MISSING, error
    seconds = np.fromiter(map(known.__getitem__, cells), np.int64, len(cells))
    errors = {i: failed[cell] for i, cell in enumerate(cells) if cell in failed} if failed else {}
    return seconds.view("M8[s]"), errors


def parse_years(column: Strings) -> tuple[Dates, dict[int, ValueError]]:
    """Like `parse_dates`, for years of four digits. Each gives its first day."""
    cells = [whole_number((cell or "").strip()) for cell in column.to_pylist()]
    years = {cell for cell in set(cells) if re.fullmatch(r"[12]\d{3}", cell, re.ASCII)}
    bad = {cell for cell in set(cells) - years if not is_missing(cell)}
    dates = np.array([cell if cell in years else "NaT" for cell in cells], "M8[s]")
    return dates, {i: ValueError(cell) for i, cell in enumerate(cells) if cell in bad}


def _parse_iso(column: Strings) -> Array | None:
    """The seconds, at Arrow's speed, if every cell is in ISO 8601. Otherwise None."""
    if not len(column) or column.null_count:
        return None
    zone = "UTC" if re.search(r":\d\d(\.\d+)?(Z|[+-][\d:]+)$", column[0].as_py()) else None
    try:
        parsed = column.cast(pa.timestamp("us", zone))
    except pa.ArrowInvalid:
        return None
    seconds = numbers_of(parsed, np.int64) // 1_000_000
    return seconds if seconds.min() >= _seconds(datetime(1000, 1, 1)) else None


def _parse_date(cell: str | None, order: str | None) -> int:
    """Seconds since 1970. Raises ValueError for anything but a whole date."""
    text = (cell or "").strip()
    if is_missing(text):
        return _MISSING
    text = without_zero_fraction(text)
    if parts := _TWITTER.fullmatch(text):
        text = f"{parts[5]}-{_MONTHS.index(parts[1]) + 1:02}-{parts[2]}T{parts[3]}{parts[4]}"
    elif parts := _YEAR_LAST.match(text):
        text = _year_first(parts, order)
    elif _DIGITS_ONLY.fullmatch(text):
        text = f"{text[:8]}T{text[8:] or '00'}"
    elif _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_with_dateutil(text)
    if moment.year < 1000:
        raise ValueError(text)
    return _seconds(moment)


def _year_first(parts: re.Match[str], order: str | None) -> str:
    first, second, year, shown = int(parts[1]), int(parts[3]), int(parts[4]), _order_of(parts)
    if shown and order and shown != order:
        raise DateOrderError(
            f"the date {parts[0]!r} is {shown}, but the dates are being read as {order}. Check "
            "--date-order, or write the dates as 2024-01-31 if the file mixes both."
        )
    order = shown or order
    if not order and first != second:
        raise DateOrderError(
            f"the date {parts[0]!r} could have the day or the month first. "
            "Give --date-order dmy or --date-order mdy."
        )
    day, month = (first, second) if order == "dmy" else (second, first)
    if year < 100:
        year += 2000 if year < 69 else 1900
    return f"{date(year, month, day)} {parts[5].strip()}".strip()


def _from_number(number: float) -> int:
    if 20_000 <= number < 80_000:  # Days as a spreadsheet counts them, from 1954 to 2119.
        return round((number - 25_569) * 86_400)
    for per_second in (1, 10**3, 10**6, 10**9):  # Unix time, from seconds to nanoseconds.
        if 10**8 <= number / per_second < 2**32:
            return int(number // per_second)
    raise ValueError(number)


def _parse_with_dateutil(text: str) -> datetime:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int:
        if offset is None and name and name not in _ZONE_HOURS:
            raise ValueError(name)
        return 3600 * _ZONE_HOURS.get(name or "UTC", 0) if offset is None else offset

    # With no month name and no year in front, dateutil would guess the order.
    numbers = _YEAR_AND_MONTH.match(text)
    if len(text) > 80 or not (numbers or any(name in text.title() for name in _MONTHS)):
        raise ValueError(text)
    # It reads GMT+2 as two hours behind, as POSIX does and no export does.
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)", " ", text)
    try:
        first, second = (
            parser.parse(text, default=datetime(year, month, month), tzinfos=zone)
            for year, month in ((2000, 1), (2004, 3))
        )
    except (ArithmeticError, TypeError):
        raise ValueError(text) from None
    if first != second:  # A part was missing, and came from the default.
        raise ValueError(text)
    if numbers and first.month != int(numbers[1]):  # It reads 2024-13-01 as 13 January.
        raise ValueError(text)
    return first


def _seconds(moment: datetime) -> int:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - _EPOCH) // timedelta(seconds=1)


def date_labels(dates: Dates, unit: str) -> Strings:
    """`2020`, `2020-03`, `2020-W09` (ISO) or `2020-03-01`, or for the unit `date` the time too.

    A decade is labelled by its first year.
    """
    if unit == "date":
        return string_array([None if x == "NaT" else f"{x}Z" for x in dates.astype(str).tolist()])
    days = number_array(dates.astype("M8[D]").view(np.int64)).dictionary_encode()
    distinct = numbers_of(days.dictionary, np.int64).view("M8[D]")
    return string_array([_label(day, unit) for day in distinct.tolist()]).take(days.indices)


@lru_cache(maxsize=1 << 14)
def _label(day: object, unit: str) -> str | None:
    if not isinstance(day, date):
        return None
    if unit == DECADE:
        return str(day.year // 10 * 10)
    if unit == "week":
        return "{}-W{:02}".format(*day.isocalendar())
    return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[unit]]
