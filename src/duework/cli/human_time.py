"""Parses times and spans as people type them, and refuses any that are ambiguous."""

import re
from datetime import UTC, datetime, timedelta
from datetime import timezone as fixed_zone
from typing import Literal

from dateutil import parser

from duework_core.domain import times
from duework_core.domain.times import stamp, zone

DateOrder = Literal["day-first", "month-first"]

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN = re.compile(r"(\d+) ?(?:(d)(?:ays?)?|(h)(?:ours?|rs?)?|(m)(?:in(?:ute)?s?)?|(s)(?:ec(?:ond)?s?)?) ?")
_OFFSET = re.compile(r"(.*:\d\d(?:[.,]\d+)?(?: ?[AP]M)?) ?(?:Z|UTC|GMT|(?:UTC|GMT)? ?([+-])(\d\d?):?(\d\d)?)", re.I)
_SLOT = re.compile(r".* (\d\d?):(\d\d) ?-(\d\d?):(\d\d)")
# dateutil takes each of these for a part of the time of day, and silently keeps the last.
_CLOCK = re.compile(r"\d:\d\d(?::\d\d)?(?: ?[ap]\.?m)?|\d ?[ap]\.?m\b|\s\d+ ?(?:[hms]|hours?|minutes?)\b", re.I)
_NUMERIC_DATE = re.compile(r"(?<![\d.:/-])(\d\d?)([./-]) ?(\d\d?)\2 ?\d{4}")


def span_seconds(text: str) -> int:
    words = text.strip().lower()
    if not words or _SPAN.sub("", words):
        raise ValueError(f"{text!r} is not a span of time. Write it as 90s, 10m, 1h30m or 2d.")
    return sum(int(number) * _UNITS["".join(units)] for number, *units in _SPAN.findall(words))


def instant(text: str, timezone: str | None, order: DateOrder | None = None) -> datetime:
    """Parse a time, and keep any offset that it was written with, since the API warns of some mistakes by it.

    A format that the API accepts is read as the API reads it, and others are rounded the same way.
    """
    text = " ".join(text.split())
    at = _parse_stamp(text) if times.is_stamp(text) else _parse_informal(text, timezone, order)
    if _is_slot(text, at, timezone):
        raise ValueError(f"{text!r} looks like a slot. Give only its start, or add seconds if the end is a UTC offset")
    return times.from_millis(times.to_millis(at)).astimezone(at.tzinfo)


def _is_slot(text: str, at: datetime, timezone: str | None) -> bool:
    """Say whether the offset in a text such as `2026-11-03 09:00-10:00` is more likely the end of an appointment."""
    found = _SLOT.fullmatch(text)
    if not found:
        return False
    start = (int(found[1]), int(found[2]))
    end = (int(found[3]), int(found[4]))
    is_no_zones_offset = end > (12, 0)
    is_not_the_given_zones = timezone is not None and at.astimezone(zone(timezone)).utcoffset() != at.utcoffset()
    return start < end and (is_no_zones_offset or is_not_the_given_zones)


def _parse_stamp(text: str) -> datetime:
    try:
        return times.read(text).astimezone(fixed_zone(times.offset_of(text) or timedelta()))
    except ValueError as error:
        raise ValueError(f"{text!r} is not a time to use: {error}") from None


def _parse_informal(text: str, timezone: str | None, order: DateOrder | None) -> datetime:
    if given := _OFFSET.fullmatch(text):
        offset = f"{given[2]}{given[3]:0>2}{given[4] or '00'}" if given[2] else "Z"
        return parse_wall_time(given[1], order).replace(tzinfo=datetime.strptime(offset, "%z").tzinfo)
    if not has_time_of_day(text):
        raise ValueError(f"{text!r} has no time of day. Write it as 2026-10-23 17:00")
    wall = parse_wall_time(text, order)
    if timezone is None:
        raise ValueError(f"{text!r} has no time zone. Pass --timezone, or add an offset such as +02:00")
    first, second = (wall.replace(tzinfo=zone(timezone), fold=fold).astimezone(UTC) for fold in (0, 1))
    if first > second:
        raise ValueError(f"{text!r} does not exist in {timezone}: a clock change skips it")
    if first < second:
        raise ValueError(f"{text!r} happens twice in {timezone}. Write {stamp(first)} or {stamp(second)}")
    return first


def has_time_of_day(text: str) -> bool:
    return bool(re.search(r"\d:\d\d|\d ?[ap]\.?m|\dT\d", text, re.I))


def has_year(text: str) -> bool:
    return bool(re.search(r"(?<![\d:])\d{4}", text))


def parse_wall_time(text: str, order: DateOrder | None) -> datetime:
    """Return the local date and time in `text`, without a zone."""
    year_first = re.search(r"^\d{4}|\b\d{4}[./-]\d\d?[./-]\d", text)
    numeric = _NUMERIC_DATE.search(text)
    if not has_year(text):
        raise ValueError(f"{text!r} has no four-digit year. Write it as 2026-10-23 17:00")
    if len(_CLOCK.findall(text)) > 1:
        raise ValueError(f"{text!r} has more than one time in it. Write it as 2026-10-23 17:00")
    if numeric and numeric[2] == "." and order is None:  # nobody writes month.day.year
        order = "day-first"
    elif numeric and order and int(numeric[3 if order == "day-first" else 1]) > 12:
        # dateutil would swap the two for this date alone, and misread the file's others.
        raise ValueError(f"{text!r} is not {order}. Check --date-order")
    if year_first:
        day_first = [False]
    elif order:
        day_first = [order == "day-first"]
    else:
        day_first = [True, False]  # try both, and refuse the text if they differ
    try:
        # A missing part shows as a difference between the two defaults.
        found = {
            parser.parse(text, dayfirst=first, default=datetime(year, n, n), tzinfos=_refuse_zone)  # noqa: DTZ001
            for first in day_first
            for year, n in ((2004, 1), (2008, 3))
        }
    except (parser.ParserError, OverflowError):
        raise ValueError(f"{text!r} is not a date and time. Write it as 2026-10-23 17:00") from None
    if len(found) > 1:
        if numeric:
            one, other = (f"{at.day} {at:%B}" for at in sorted(found)[:2])
            raise ValueError(f"{text!r} could be {one} or {other}. Write the year first, or give import a --date-order")
        raise ValueError(f"{text!r} is not a whole date. Write it as 2026-10-23 17:00")
    [wall] = found
    if not 1970 <= wall.year < 2200:
        raise ValueError(f"{text!r} is not between 1970 and 2200")
    return wall


def _refuse_zone(name: str | None, offset: int | None) -> None:
    if name or offset is not None:
        raise ValueError(f"{name or 'that offset'} can mean more than one zone. Use --timezone, or write +02:00")
