"""Dates, with or without a time and an offset from UTC."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = (
    r"(?:(?:t|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?: ?(?P<half>[ap])m)? ?(?:z|utc|gmt)?(?:(?P<offset_hours>[+-]\d\d):?(?P<offset_minutes>\d\d)?)?)?"
)
_YEAR, _DAY, _MONTH_NAME = (
    r"(?P<year>\d{4}|\d\d)",
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    r"(?P<month>[a-z]{3,9})\.?",
)
_UNAMBIGUOUS = [
    re.compile(rf"(?P<year>\d{{4}})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_TIME}"),
    re.compile(rf"{_DAY}[ -]{_MONTH_NAME},?[ -]{_YEAR}{_TIME}"),
    re.compile(rf"{_MONTH_NAME} {_DAY},? (?P<year>\d{{4}}){_TIME}"),
    re.compile(rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}){_TIME}"),
]
# With dashes, a year of two digits would take in scores such as 10-2-11.
_EITHER_ORDER = re.compile(
    rf"(?P<one>\d\d?)(?P<mark>/|-(?=\d+-\d{{4}}))(?P<two>\d\d?)(?P=mark){_YEAR}{_TIME}"
)
_FIRST_SHORT_YEAR = 1969  # as POSIX reads a year of two digits


class Date(NamedTuple):
    """A date in ISO spelling under each order of day and month, or None where that order gives no date."""

    month_first: str | None
    day_first: str | None


def read_date(text: str) -> Date | None:
    """Read lower-case text such as `2024-03-01t09:15+01:00`, `1 mar 2024` or `01/03/2024`, or give None.

    A time with an offset is given in UTC, and midnight as the date alone.
    """
    for pattern in _UNAMBIGUOUS:
        if found := pattern.fullmatch(text):
            month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.get(found["month"], 0)
            date = _iso(found, month, int(found["day"]))
            return Date(date, date) if date else None
    if found := _EITHER_ORDER.fullmatch(text):
        one, two = int(found["one"]), int(found["two"])
        readings = Date(_iso(found, one, two), _iso(found, two, one))
        return readings if any(readings) else None
    return None


def _iso(found: re.Match[str], month: int, day: int) -> str | None:
    year, hour = int(found["year"]), int(found["hour"] or 0)
    if len(found["year"]) == 2:
        year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "p")
    try:
        moment = datetime(year, month, day, hour, int(found["minute"] or 0), int(found["second"] or 0))
        if hours := found["offset_hours"]:
            moment -= timedelta(hours=int(hours), minutes=int(hours[0] + (found["offset_minutes"] or "0")))
    except (ValueError, OverflowError):
        return None
    if fraction := (found["fraction"] or "").rstrip("0"):
        return f"{moment.isoformat(' ')}.{fraction}"
    return moment.isoformat(" ").removesuffix(" 00:00:00")
