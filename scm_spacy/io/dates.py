"""Read dates as people and platforms write them. Times are UTC, in whole seconds."""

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
from scm_spacy.io.cells import is_missing

Dates = np.ndarray[Any, np.dtype[np.datetime64]]
CALENDAR_UNITS = ("year", "month", "week", "day")
DATE_ORDERS = ("dmy", "mdy")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MISSING = np.iinfo(np.int64).min
# pandas writes whole numbers so, in a column that has a gap.
_WHOLE_FLOAT = re.compile(r"(\d+)[.,]0+")
_NUMERIC = re.compile(
    r"\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?\s*)?"
    r"([0-2]?\d|3[01])\s?([-/.])\s?([0-2]?\d|3[01])\s?\2\s?(\d{4}|\d\d)(?!\d)[,T]?(.*)",
    re.IGNORECASE,
)
_YEAR_AND_MONTH = re.compile(r"\d{4}\D{1,2}(\d\d?)(?!\d)")
_TWITTER = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(), 1)  # noqa: SIM905
}
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "CST": -6}
_ZONES |= {"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


class DateOrderError(ScmError):
    """Day and month cannot be told apart. Guessing would move posts to the wrong month."""


def order_shown_by(cells: Iterable[str | None]) -> str | None:
    """`dmy` or `mdy` if some date shows which, `?` if it matters but none does, else None."""
    order = None
    for cell in cells:
        if cell and (parts := _NUMERIC.match(cell)):
            if shown := _order(parts):
                return shown
            order = "?"
    return order


def _order(parts: re.Match[str]) -> str | None:
    first, second = int(parts[1]), int(parts[3])
    return "dmy" if first > 12 >= second else "mdy" if second > 12 >= first else None


def parse_dates(column: Strings, order: str | None) -> tuple[Dates, dict[int, ValueError]]:
    """Return the dates, NaT where there is none, and the error for each unreadable cell."""
    if (seconds := _parse_iso(column)) is not None:
        return seconds.view("M8[s]"), {}
    cells = column.to_pylist()
    known: dict[str | None, int] = {}
    failed: dict[str | None, ValueError] = {}
    for cell in set(cells):
        try:
            known[cell] = parse_date(cell, order)
        except ValueError as error:
            known[cell], failed[cell] = _MISSING, error
    seconds = np.fromiter(map(known.__getitem__, cells), np.int64, len(cells))
    errors = {i: failed[cell] for i, cell in enumerate(cells) if cell in failed} if failed else {}
    return seconds.view("M8[s]"), errors


def _parse_iso(column: Strings) -> Array | None:
    """The usual case, at Arrow's speed: every cell is ISO 8601."""
    if not len(column) or column.null_count:
        return None
    zone = "UTC" if re.search(r":\d\d(\.\d+)?(Z|[+-][\d:]+)$", column[0].as_py()) else None
    try:
        parsed = column.cast(pa.timestamp("us", zone))
    except pa.ArrowInvalid:
        return None
    seconds = numbers_of(parsed, np.int64) // 1_000_000
    return seconds if seconds.min() >= _seconds(datetime(1000, 1, 1)) else None


def parse_date(cell: str | None, order: str | None) -> int:
    """Seconds since 1970. Raises ValueError for anything but a whole date."""
    text = (cell or "").strip()
    if is_missing(text):
        return _MISSING
    if whole := _WHOLE_FLOAT.fullmatch(text):
        text = whole[1]
    if parts := _TWITTER.fullmatch(text):
        text = f"{parts[5]}-{_MONTHS.get(parts[1])}-{parts[2]}T{parts[3]}{parts[4]}"
    elif parts := _NUMERIC.match(text):
        text = _year_first(parts, order)
    elif re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?", text, re.ASCII):
        text = f"{text[:8]}T{text[8:] or '00'}"
    elif number := re.fullmatch(r"(\d+)([.,]\d+)?|1\.\d{9,}e\+(09|1[258])", text, re.ASCII):
        return _from_number(float(number[0].replace(",", ".")))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_freely(text)
    if moment.year < 1000:
        raise ValueError(text)
    return _seconds(moment)


def _year_first(parts: re.Match[str], order: str | None) -> str:
    first, second, year, shown = int(parts[1]), int(parts[3]), int(parts[4]), _order(parts)
    if shown and order and shown != order:
        raise DateOrderError(
            f"the date {parts[0]!r} is {shown}, but the dates are being read as {order}. Check "
            "--date-order, or write the dates as 2024-01-31 if the file mixes both."
        )
    if not (order := shown or order) and first != second:
        raise DateOrderError(
            f"the date {parts[0]!r} could have the day or the month first. "
            "Give --date-order dmy or --date-order mdy."
        )
    day, month = (first, second) if order == "dmy" else (second, first)
    year += 0 if year > 99 else 2000 if year < 69 else 1900
    return f"{date(year, month, day)} {parts[5].strip()}".strip()


def _from_number(number: float) -> int:
    if 20_000 <= number < 80_000:  # Days as a spreadsheet counts them, from 1954 to 2119.
        return round((number - 25_569) * 86_400)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 2**32:
            return int(number // per_second)
    raise ValueError(number)


def _parse_freely(text: str) -> datetime:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int:
        if offset is None and name and name not in _ZONES:
            raise ValueError(name)
        return 3600 * _ZONES.get(name or "UTC", 0) if offset is None else offset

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


def calendar_labels(dates: Dates, unit: str) -> Strings:
    """`2020`, `2020-03`, `2020-W09` (ISO) or `2020-03-01`. They sort in time order."""
    days = number_array(dates.astype("M8[D]").view(np.int64)).dictionary_encode()
    distinct = numbers_of(days.dictionary, np.int64).view("M8[D]")
    return string_array([_label(day, unit) for day in distinct.tolist()]).take(days.indices)


@lru_cache(maxsize=1 << 14)
def _label(day: object, unit: str) -> str | None:
    if not isinstance(day, date):
        return None
    if unit == "week":
        return "{}-W{:02}".format(*day.isocalendar())
    return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[unit]]


def iso_times(dates: Dates) -> Strings:
    texts = dates.astype(str).tolist()
    return string_array([None if text == "NaT" else f"{text}Z" for text in texts])
