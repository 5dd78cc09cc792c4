"""Recurrence rules, as RFC 5545 defines them.

dateutil lists the local times that match a rule. This module does what dateutil does badly or not at all: it validates
the rule, starts near the time asked for, bounds the search, and converts the local times to instants.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import groupby, islice, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from duework_core.domain import excluded_dates
from duework_core.domain.calendars import DAY, DAYS, has_too_short_month
from duework_core.domain.times import END_OF_TIME
from duework_core.domain.times import zone as zone_of

# A rule's parts by name, as in {"FREQ": "WEEKLY", "BYDAY": "TU"}.
Parts = dict[str, str]


class _Limits(NamedTuple):
    """The range of a numeric part's values, and how many values it may list."""

    low: int
    high: int
    max_values: int

    def allow(self, value: str) -> bool:
        if not re.fullmatch(r"[+-]?[0-9]{1,5}", value):
            return False
        if int(value) == 0:  # a range such as -31 to 31 counts from either end, and has no 0
            return self.low == 0
        return self.low <= int(value) <= self.high


MAX_PER_DAY = 96
MAX_CHARACTERS = 512
UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
WEEKDAYS = [name[:2].upper() for name in DAYS]
_NUMBERS = {
    "INTERVAL": _Limits(1, 1000, max_values=1),
    "COUNT": _Limits(1, 10_000, max_values=1),
    "BYSECOND": _Limits(0, 59, max_values=1),
    "BYMINUTE": _Limits(0, 59, max_values=60),
    "BYHOUR": _Limits(0, 23, max_values=24),
    "BYMONTHDAY": _Limits(-31, 31, max_values=62),
    "BYYEARDAY": _Limits(-366, 366, max_values=62),
    "BYWEEKNO": _Limits(-53, 53, max_values=62),
    "BYMONTH": _Limits(1, 12, max_values=12),
    "BYSETPOS": _Limits(-366, 366, max_values=10),
}
# The parts that go with only some values of FREQ.
_ONLY_WITH = {
    "BYMONTHDAY": ("DAILY", "MONTHLY", "YEARLY"),
    "BYYEARDAY": ("YEARLY",),
    "BYWEEKNO": ("YEARLY",),
    "BYSETPOS": ("WEEKLY", "MONTHLY", "YEARLY"),
}
# For a rule that never fires, dateutil searches on to the year 9999. The calendar repeats every 400 years, so we give
# dateutil the same dates this many years later, where it soon reaches that end.
_SHIFT_YEARS = 7600


def parse(text: str) -> Parts:
    """Split a rule into its parts and validate them. Raise a ValueError that says what is wrong."""
    if "DTSTART" in text.upper():
        raise ValueError("give DTSTART as starts_at, and its TZID as timezone")
    excluded_dates.parse(text, zone_of("UTC"))  # raises if one is malformed
    text = excluded_dates.without_lines(text).strip().upper()
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"is longer than {MAX_CHARACTERS} characters, without its EXDATE lines")
    parts: Parts = {}
    for part in filter(None, map(str.strip, text.removeprefix("RRULE:").split(";"))):
        name, _, value = part.partition("=")
        if name not in (*_NUMBERS, "FREQ", "UNTIL", "BYDAY", "WKST") or name in parts:
            raise ValueError(
                f"{name[:32]} is not a part of a rule, or is there twice. Write it as FREQ=WEEKLY;BYDAY=TU"
            )
        parts[name] = value.replace(" ", "")
    if parts.get("FREQ") in ("HOURLY", "MINUTELY", "SECONDLY"):
        raise ValueError("FREQ must be DAILY or longer. For a shorter one, use cron or every_seconds")
    if parts.get("FREQ") not in UNITS:
        raise ValueError(f"FREQ must be one of {', '.join(UNITS)}")
    _check_numbers(parts)
    _check_days(parts)
    if "UNTIL" in parts:
        if "COUNT" in parts:
            raise ValueError("give either COUNT or UNTIL")
        _until(parts, UTC)  # raises if it is malformed
    return parts


def _check_numbers(parts: Parts) -> None:
    for name in sorted(parts.keys() & _NUMBERS):
        limits = _NUMBERS[name]
        values = parts[name].split(",")
        if len(values) > limits.max_values or not all(map(limits.allow, values)):
            amount = "one number" if limits.max_values == 1 else f"up to {limits.max_values} numbers"
            not_zero = ", and not 0" if limits.low < 0 else ""
            raise ValueError(f"{name} takes {amount} from {limits.low} to {limits.high}{not_zero}")
        if name in _ONLY_WITH and parts["FREQ"] not in _ONLY_WITH[name]:
            raise ValueError(f"{name} goes only with FREQ={' or '.join(_ONLY_WITH[name])}")
    hours = parts.get("BYHOUR", "").split(",")
    minutes = parts.get("BYMINUTE", "").split(",")
    if len(hours) * len(minutes) > MAX_PER_DAY:
        raise ValueError(f"it may fire at most {MAX_PER_DAY} times a day. For more, use cron")


def _check_days(parts: Parts) -> None:
    if parts.get("WKST", "MO") not in WEEKDAYS:
        raise ValueError(f"WKST must be one of {', '.join(WEEKDAYS)}")
    days = [
        re.fullmatch(r"([+-]?[1-9][0-9]?)?(MO|TU|WE|TH|FR|SA|SU)", day) for day in parts.get("BYDAY", "MO").split(",")
    ]
    if not all(days):
        raise ValueError("BYDAY takes days such as MO,WE or 2TU or -1FR")
    ordinals = [abs(int(day[1])) for day in days if day and day[1]]  # the 2 of 2TU
    if ordinals and max(ordinals) > _max_ordinal(parts):
        raise ValueError("BYDAY can count up to 5 within a month, or 52 within a year, and not with BYWEEKNO")
    if ordinals and len(ordinals) < len(days):  # dateutil would match only the dates that are in both lists
        raise ValueError(
            "BYDAY cannot mix days that have a number with days that don't. Write MO as 1MO,2MO,3MO,4MO,5MO"
        )


def _max_ordinal(parts: Parts) -> int:
    """Return the highest number that a day in BYDAY may have, or 0 if this rule allows none."""
    if parts["FREQ"] in ("DAILY", "WEEKLY") or "BYWEEKNO" in parts:
        return 0
    counts_within_a_month = parts["FREQ"] == "MONTHLY" or "BYMONTH" in parts
    return 5 if counts_within_a_month else 52


def _until(parts: Parts, zone: tzinfo) -> datetime:
    """Return the last instant that UNTIL allows. A date with no time includes the whole of that local day."""
    if "UNTIL" not in parts:
        return END_OF_TIME
    found = re.fullmatch(r"(?P<date>[0-9]{8})((?P<time>T[0-9]{6})(?P<utc>Z)?)?", parts["UNTIL"])
    if not found:
        raise ValueError("UNTIL is written as 20271231 or 20271231T170000Z")
    until = datetime.fromisoformat(found["date"] + (found["time"] or "T235959"))
    return min(END_OF_TIME, until.replace(microsecond=999_000, tzinfo=UTC if found["utc"] else zone))


def _with_defaults(parts: Parts, start: datetime) -> Parts:
    """Add the parts that the rule would otherwise take from DTSTART, so that it can be started from another date."""
    implied = {"BYHOUR": start.hour, "BYMINUTE": start.minute, "BYSECOND": start.second, "INTERVAL": 1, "WKST": "MO"}
    if not parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY"}:
        if parts["FREQ"] == "WEEKLY" or "BYWEEKNO" in parts:
            implied["BYDAY"] = WEEKDAYS[start.weekday()]
        elif parts["FREQ"] == "MONTHLY":
            implied["BYMONTHDAY"] = start.day
        elif parts["FREQ"] == "YEARLY":
            implied |= {"BYMONTHDAY": start.day, "BYMONTH": start.month}
    return {name: str(value) for name, value in implied.items()} | parts


def occurrences(text: str, zone: ZoneInfo, starts_at: datetime, since: datetime) -> Iterator[datetime]:
    """Yield the rule's instants strictly after `since`, in order and without repeats.

    One that an EXDATE excludes still counts toward COUNT.
    """
    start = starts_at.astimezone(zone).replace(tzinfo=None)
    parts = _with_defaults(parse(text), start)
    count = int(parts["COUNT"]) if "COUNT" in parts else None
    # Only a rule with a COUNT has to be iterated from its start. Any other can begin a day before `since`.
    earliest = start if count else max(start, since.astimezone(zone).replace(tzinfo=None) - DAY)
    local_times = islice(_local_times(parts, start, earliest), count)
    until = _until(parts, zone)
    excluded = excluded_dates.parse(text, zone)
    last = since
    for _, of_that_day in groupby(local_times, key=datetime.date):
        # With fold=0, a time that the clock skips keeps the offset from before the gap, and a time that the clock
        # repeats means its first pass. The former can change the order within a day, hence the sort.
        for at in sorted(local.replace(tzinfo=zone, fold=0).astimezone(UTC) for local in of_that_day):
            if at > until:
                return
            if at > last and not excluded.has(at, zone):
                yield at
                last = at


def _local_times(parts: Parts, start: datetime, earliest: datetime) -> Iterator[datetime]:
    """Return the local times that match the rule from `earliest` on, ignoring COUNT and UNTIL."""
    first = _skip_ahead(parts, _start_of_period(parts, start), earliest)
    rule = ";".join(f"{name}={value}" for name, value in parts.items() if name not in ("COUNT", "UNTIL"))
    shifted = rrulestr(rule, dtstart=first.replace(year=first.year + _SHIFT_YEARS))
    unshifted = (local.replace(year=local.year - _SHIFT_YEARS, microsecond=start.microsecond) for local in shifted)
    bounded = takewhile(lambda local: local.year < END_OF_TIME.year, unshifted)
    return (local for local in bounded if local >= earliest)


def _skip_ahead(parts: Parts, first: datetime, limit: datetime) -> datetime:
    """Move `first`, the start of a period, forward by as many whole INTERVALs as fit up to `limit`."""
    interval = int(parts["INTERVAL"])
    if parts["FREQ"] in ("DAILY", "WEEKLY"):
        step = timedelta(days=interval * (7 if parts["FREQ"] == "WEEKLY" else 1))
        return first + (limit - first) // step * step
    step_months = interval * (12 if parts["FREQ"] == "YEARLY" else 1)
    months_between = (limit.year - first.year) * 12 + limit.month - first.month
    return first + relativedelta(months=months_between // step_months * step_months)


def _start_of_period(parts: Parts, local: datetime) -> datetime:
    """Return the start of the day, week, month or year that holds `local`, according to FREQ."""
    day = local.replace(hour=0, minute=0, second=0, microsecond=0)
    into_week = (day.weekday() - WEEKDAYS.index(parts["WKST"])) % 7
    starts = {"WEEKLY": day - into_week * DAY, "MONTHLY": day.replace(day=1), "YEARLY": day.replace(month=1, day=1)}
    return starts.get(parts["FREQ"], day)


def with_defaults(text: str, start: datetime) -> Parts:
    """Return a rule's parts, with those that it takes from its local start."""
    return _with_defaults(parse(text), start)


def idle_exclusions(text: str, start: datetime, zone: ZoneInfo) -> list[datetime]:
    """Return the local EXDATE times at which the rule never fires, whatever the day."""
    parts = with_defaults(text, start)
    hours, minutes = (set(map(int, parts[name].split(","))) for name in ("BYHOUR", "BYMINUTE"))
    local_times = sorted(at.astimezone(zone) for at in excluded_dates.parse(text, zone).instants)
    return [at for at in local_times if at.hour not in hours or at.minute not in minutes]


def skips_short_months(text: str, start: datetime) -> bool:
    """Return whether the rule skips a month that is too short for its days, as the 31st skips April."""
    parts = _with_defaults(parse(text), start)
    if "BYMONTHDAY" not in parts:
        return False
    days = [abs(int(day)) for day in parts["BYMONTHDAY"].split(",")]
    months = map(int, parts["BYMONTH"].split(",")) if "BYMONTH" in parts else range(1, 13)
    return has_too_short_month(days, months)
