"""Parses times and spans as people type them, and refuses any that are ambiguous."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from datetime import timezone as fixed_zone
from typing import Literal

from dateutil import parser

from duework_core.domain import times
from duework_core.domain.times import stamp, zone

DateOrder = Literal["day-first", "month-first"]

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN = re.compile(r"(\d+) ?(?:(d)(?:ays?)?|(h)(?:ours?|rs?)?|(m)(?:in(?:ute)?s?)?|(s)(?:ec(?:ond)?s?)?) ?")
_OFFSET = re.compile(r"(.*:\d\d(?:[.,]\d+)?(?: ?[AP]M)?) ?(?:Z|UTC|GMT|(?:UTC|GMT)? ?([+-])(\d\d?):?(\d\d)?)", re.I)
_SLOT = re.compile(r".* (\d\d?):(\d\d)(?: ?[AP]M)? ?-(\d\d?)(?::(\d\d))?", re.I)
_LONGEST_SLOT_MINUTES = 240  # of one that runs past noon or midnight
# Unix time in seconds, milliseconds or microseconds, unless it could be a date and an hour, such as 2026110309.
_UNIX_TIME = re.compile(r"(?!20[2-9]\d[01]\d[0-3]\d[0-2]\d)([1-6]\d{9})(?:\.(\d{1,6})\d*|(\d{3}|\d{6})(?:\.0+)?)?")
_SERIAL_DATE = re.compile(r"\d{5}([.,]\d+)?")
_WAYS_OUT = "Write it as 2026-10-23 17:00, or give import a --date-format such as '%d/%b/%y %I:%M %p'"
# dateutil takes each of these for a part of the time of day, and silently keeps the last.
_CLOCK = re.compile(r"\d:\d\d(?::\d\d)?(?: ?[ap]\.?m)?|\d ?[ap]\.?m\b|\s\d+ ?(?:[hms]|hours?|minutes?)\b", re.I)
_NUMERIC_DATE = re.compile(r"(?<![\d.:/-])(\d\d?)([./-]) ?(\d\d?)\2 ?\d{4}")


def span_seconds(text: str) -> int:
    words = text.strip().lower()
    if not words or _SPAN.sub("", words):
        raise ValueError(f"{text!r} is not a span of time. Write it as 90s, 10m, 1h30m or 2d.")
    return sum(int(number) * _UNITS["".join(units)] for number, *units in _SPAN.findall(words))


@dataclass(frozen=True)
class Notation:
    """How a file writes its times."""

    order: DateOrder | None = None
    format: str | None = None
    time_of_day: time | None = None  # for a date that has none

    def __post_init__(self) -> None:
        if self.format is None:
            return
        # strptime fills in what a format lacks, takes 5 PM for 05:00 without %p, and drops the zone of %Z.
        sample = datetime(2031, 11, 23, 17, tzinfo=UTC)
        with suppress(ValueError, re.error):
            read = datetime.strptime(sample.strftime(self.format), self.format).replace(tzinfo=UTC)
            if read in (sample, sample.replace(hour=0)) and "%Z" not in self.format:
                return
        raise ValueError(
            f"--date-format {self.format!r} must have a year, a month and a day, %p with any %I, and no %Z, "
            "as in '%d/%b/%y %I:%M %p'."
        )


def instant(text: str, timezone: str | None, order: DateOrder | None = None) -> datetime:
    return read(text, timezone, Notation(order))


def read(text: str, timezone: str | None, notation: Notation) -> datetime:
    """Parse a time, and keep any offset that it was written with, since the API warns of some mistakes by it.

    A format that the API accepts is read as the API reads it, and others are rounded the same way.
    """
    text = " ".join(text.split())
    at, has_time = _parse(text, timezone, notation)
    if not 1970 <= at.year < 2200:
        raise ValueError(f"{text!r} is not between 1970 and 2200")
    if not has_time:
        if notation.time_of_day is None:
            raise ValueError(f"{text!r} has no time of day. Write it as 2026-10-23 17:00, or give import a --time")
        at = datetime.combine(at, notation.time_of_day, at.tzinfo)
    at = at if at.tzinfo else _in_zone(text, at, timezone)
    return times.from_millis(times.to_millis(at)).astimezone(at.tzinfo)


def _parse(text: str, timezone: str | None, notation: Notation) -> tuple[datetime, bool]:
    """Return what a text says, which may have no zone, and whether it has a time of day."""
    if notation.format:
        with suppress(ValueError):
            return datetime.strptime(text, notation.format), bool(re.search("%[HIXc]", notation.format))  # noqa: DTZ007
        if not re.match(r"\d{4}-\d\d-\d\d", text):  # any other form could have its day and month the other way round
            raise ValueError(f"{text!r} does not match --date-format {notation.format!r}")
    if unix := _UNIX_TIME.fullmatch(text):
        microseconds = int((unix[2] or unix[3] or "").ljust(6, "0"))
        return times.start_of(int(unix[1])).replace(microsecond=microseconds), True
    if _SERIAL_DATE.fullmatch(text):
        raise ValueError(f"{text!r} is a spreadsheet's serial number for a date. Format the column as a date and time")
    if times.is_stamp(text):
        at = _parse_stamp(text)
    elif given := _OFFSET.fullmatch(text):
        offset = f"{given[2]}{given[3]:0>2}{given[4] or '00'}" if given[2] else "Z"
        at = parse_wall_time(given[1], notation.order)
        with suppress(ValueError):
            at = at.replace(tzinfo=datetime.strptime(offset, "%z").tzinfo)
        if at.tzinfo is None:
            raise ValueError(f"{text!r} has no valid UTC offset. {_WAYS_OUT}")
    else:
        at = parse_wall_time(text, notation.order)
        if at.time() != time() and not has_time_of_day(text):
            raise ValueError(f"{text!r} has no time of day that is clear. {_WAYS_OUT}")
        return at, has_time_of_day(text)
    if _is_slot(text, at, timezone):
        raise ValueError(f"{text!r} looks like a slot. Give only its start, or add seconds if the end is a UTC offset")
    return at, True


def _is_slot(text: str, at: datetime, timezone: str | None) -> bool:
    """Say whether what was read as an offset, as in `09:00-10:00` or `12:30-1:00`, could be an appointment's end."""
    found = _SLOT.fullmatch(text)
    if not found:
        return False
    if len(found[3]) == 1:  # a program writes an offset's hour with two digits
        return True
    start = 60 * int(found[1]) + int(found[2])
    end = 60 * int(found[3]) + int(found[4] or 0)
    could_end_it = start < end or (end - start) % (720 if start < 780 else 1440) <= _LONGEST_SLOT_MINUTES
    if timezone:
        return could_end_it and at.astimezone(zone(timezone)).utcoffset() != at.utcoffset()
    return could_end_it and (end > 720 or not times.is_stamp(text))  # no zone is over 12 hours behind UTC


def _parse_stamp(text: str) -> datetime:
    try:
        return times.read(text).astimezone(fixed_zone(times.offset_of(text) or timedelta()))
    except ValueError as error:
        raise ValueError(f"{text!r} is not a time to use: {error}") from None


def _in_zone(text: str, wall: datetime, timezone: str | None) -> datetime:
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
        raise ValueError(f"{text!r} has no four-digit year. {_WAYS_OUT}")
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
        raise ValueError(f"{text!r} is not a date and time. {_WAYS_OUT}") from None
    if len(found) > 1:
        if numeric:
            one, other = (f"{at.day} {at:%B}" for at in sorted(found)[:2])
            raise ValueError(f"{text!r} could be {one} or {other}. Write the year first, or give import a --date-order")
        raise ValueError(f"{text!r} is not a whole date. {_WAYS_OUT}")
    [wall] = found
    if not 1970 <= wall.year < 2200:
        raise ValueError(f"{text!r} is not between 1970 and 2200")
    return wall


def _refuse_zone(name: str | None, offset: int | None) -> None:
    if name or offset is not None:
        raise ValueError(f"{name or 'that offset'} can mean more than one zone. Use --timezone, or write +02:00")
