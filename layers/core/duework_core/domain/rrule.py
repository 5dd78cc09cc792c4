"""Recurrence rules as in RFC 5545. dateutil lists the wall-clock times; what it checks or does badly is done here."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import groupby, islice, takewhile
from math import prod
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from duework_core.domain.calendars import DAY, DAYS, lacks_a_day
from duework_core.domain.times import END_OF_TIME

Parts = dict[str, str]

MAX_PER_DAY = 96
_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_WEEKDAYS = [name[:2].upper() for name in DAYS]
# Each part's least and greatest value, and how many it may list. A range that is not from 0 leaves 0 out.
_NUMBERS = {
    "INTERVAL": (1, 1000, 1),
    "COUNT": (1, 10_000, 1),
    "BYSECOND": (0, 59, 1),
    "BYMINUTE": (0, 59, 60),
    "BYHOUR": (0, 23, 24),
    "BYMONTHDAY": (-31, 31, 62),
    "BYYEARDAY": (-366, 366, 62),
    "BYWEEKNO": (-53, 53, 62),
    "BYMONTH": (1, 12, 12),
    "BYSETPOS": (-366, 366, 10),
}
_ONLY_WITH = {
    "BYMONTHDAY": ("DAILY", "MONTHLY", "YEARLY"),
    "BYYEARDAY": ("YEARLY",),
    "BYWEEKNO": ("YEARLY",),
    "BYSETPOS": ("WEEKLY", "MONTHLY", "YEARLY"),
}
# dateutil searches on to the year 9999 for a rule that never fires. The calendar repeats every 400 years, so it is
# asked about the same dates this much later, and soon reaches its end.
_SHIFT_YEARS = 7600


def parse(text: str) -> Parts:
    """ValueError names what is wrong with it."""
    text = text.strip().upper()
    if "DTSTART" in text:
        raise ValueError("give DTSTART as starts_at, and its TZID as timezone")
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
    if parts.get("FREQ") not in _UNITS:
        raise ValueError(f"FREQ must be one of {', '.join(_UNITS)}")
    _check_numbers(parts)
    _check_days(parts)
    if "UNTIL" in parts:
        if "COUNT" in parts:
            raise ValueError("give either COUNT or UNTIL")
        _until(parts, UTC)
    return parts


def _check_numbers(parts: Parts) -> None:
    for name in sorted(parts.keys() & _NUMBERS):
        (low, high, most), values = _NUMBERS[name], parts[name].split(",")
        are_numbers = all(re.fullmatch(r"[+-]?[0-9]{1,5}", value) for value in values)
        if (
            not are_numbers
            or len(values) > most
            or not all(low <= n <= high and (n or not low) for n in map(int, values))
        ):
            amount = "one number" if most == 1 else f"up to {most} numbers"
            raise ValueError(f"{name} takes {amount} from {low} to {high}" + (", and not 0" if low < 0 else ""))
        if parts["FREQ"] not in _ONLY_WITH.get(name, _UNITS):
            raise ValueError(f"{name} goes only with FREQ={' or '.join(_ONLY_WITH[name])}")
    if prod(parts.get(name, "").count(",") + 1 for name in ("BYHOUR", "BYMINUTE")) > MAX_PER_DAY:
        raise ValueError(f"it may fire at most {MAX_PER_DAY} times a day. For more, use cron")


def _check_days(parts: Parts) -> None:
    if parts.get("WKST", "MO") not in _WEEKDAYS:
        raise ValueError(f"WKST must be one of {', '.join(_WEEKDAYS)}")
    days = [
        re.fullmatch(r"([+-]?[1-9][0-9]?)?(MO|TU|WE|TH|FR|SA|SU)", day) for day in parts.get("BYDAY", "MO").split(",")
    ]
    if not all(days):
        raise ValueError("BYDAY takes days such as MO,WE or 2TU or -1FR")
    numbers = [abs(int(day[1])) for day in days if day and day[1]]
    most = {"MONTHLY": 5, "YEARLY": 5 if "BYMONTH" in parts else 52}.get(parts["FREQ"], 0)
    if numbers and (max(numbers) > most or "BYWEEKNO" in parts):
        raise ValueError("BYDAY can count up to 5 within a month, or 52 within a year, and not with BYWEEKNO")
    if 0 < len(numbers) < len(days):  # dateutil would want a day to be both
        raise ValueError(
            "BYDAY cannot mix days that have a number with days that don't. Write MO as 1MO,2MO,3MO,4MO,5MO"
        )


def _until(parts: Parts, zone: tzinfo) -> datetime:
    """A date alone is its whole local day."""
    if "UNTIL" not in parts:
        return END_OF_TIME
    found = re.fullmatch(r"([0-9]{8})(T[0-9]{6})?((?<=T.{6})Z)?", parts["UNTIL"])
    if not found:
        raise ValueError("UNTIL is written as 20271231 or 20271231T170000Z")
    wall = datetime.fromisoformat(found[1] + (found[2] or "T235959"))
    return min(END_OF_TIME, wall.replace(microsecond=999_000, tzinfo=UTC if found[3] else zone))


def spelled_out(parts: Parts, start: datetime) -> Parts:
    """With all that it would otherwise take from DTSTART."""
    implied = {"BYHOUR": start.hour, "BYMINUTE": start.minute, "BYSECOND": start.second, "INTERVAL": 1, "WKST": "MO"}
    if not parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY"}:
        if parts["FREQ"] == "WEEKLY" or "BYWEEKNO" in parts:
            implied["BYDAY"] = _WEEKDAYS[start.weekday()]
        elif parts["FREQ"] == "MONTHLY":
            implied["BYMONTHDAY"] = start.day
        elif parts["FREQ"] == "YEARLY":
            implied |= {"BYMONTHDAY": start.day, "BYMONTH": start.month}
    return {name: str(value) for name, value in implied.items()} | parts


def occurrences(text: str, zone: ZoneInfo, starts_at: datetime, since: datetime) -> Iterator[datetime]:
    """Strictly after `since`, strictly rising."""
    start = starts_at.astimezone(zone).replace(tzinfo=None)
    parts = spelled_out(parse(text), start)
    count = int(parts["COUNT"]) if "COUNT" in parts else None
    # Only a rule that counts need be walked from its start.
    near = start if count else max(start, since.astimezone(zone).replace(tzinfo=None) - DAY)
    walls = islice((wall for wall in _walls(parts, start, near) if wall >= near), count)
    until = _until(parts, zone)
    for _, of_a_day in groupby(walls, key=datetime.date):
        # With fold 0, a skipped time keeps the offset from before the gap, and a repeated one is its first pass.
        for at in sorted(wall.replace(tzinfo=zone, fold=0).astimezone(UTC) for wall in of_a_day):
            if at > until:
                return
            if at > since:
                yield (since := at)


def _walls(parts: Parts, start: datetime, near: datetime) -> Iterator[datetime]:
    """From the beginning of the last period that the rule uses up to `near`."""
    first, interval = _period_of(parts, start), int(parts["INTERVAL"])
    if parts["FREQ"] in ("DAILY", "WEEKLY"):
        period = timedelta(days=interval * (7 if parts["FREQ"] == "WEEKLY" else 1))
        first += (near - first) // period * period
    else:
        months = interval * (12 if parts["FREQ"] == "YEARLY" else 1)
        first += relativedelta(months=((near.year - first.year) * 12 + near.month - first.month) // months * months)
    rule = ";".join(f"{name}={value}" for name, value in parts.items() if name not in ("COUNT", "UNTIL"))
    shifted = rrulestr(rule, dtstart=first.replace(year=first.year + _SHIFT_YEARS))
    walls = (wall.replace(year=wall.year - _SHIFT_YEARS, microsecond=start.microsecond) for wall in shifted)
    return takewhile(lambda wall: wall.year < END_OF_TIME.year, walls)


def _period_of(parts: Parts, wall: datetime) -> datetime:
    day = wall.replace(hour=0, minute=0, second=0, microsecond=0)
    into_week = (day.weekday() - _WEEKDAYS.index(parts["WKST"])) % 7
    starts = {"WEEKLY": day - into_week * DAY, "MONTHLY": day.replace(day=1), "YEARLY": day.replace(month=1, day=1)}
    return starts.get(parts["FREQ"], day)


def explain(text: str, start: datetime) -> str:
    parts = spelled_out(parse(text), start)
    unit, interval = _UNITS[parts["FREQ"]], int(parts["INTERVAL"])
    words = [f"Every {unit}" if interval == 1 else f"Every {interval} {unit}s"]
    leads = {"BYMONTH": "in month", "BYWEEKNO": "in week", "BYYEARDAY": "on year day", "BYMONTHDAY": "on day"}
    words += [f"{lead} {parts[name]}" for name, lead in leads.items() if name in parts]
    if "BYDAY" in parts:
        words.append("on " + ", ".join(map(_day_in_words, parts["BYDAY"].split(","))))
    hours, minutes = (sorted(map(int, parts[name].split(","))) for name in ("BYHOUR", "BYMINUTE"))
    words.append("at " + ", ".join(f"{hour:02}:{minute:02}" for hour in hours for minute in minutes))
    trails = {"BYSETPOS": ", only number {} of those", "COUNT": ", {} times", "UNTIL": ", up to {}"}
    return " ".join(words) + "".join(trail.format(parts[name]) for name, trail in trails.items() if name in parts)


def _day_in_words(day: str) -> str:
    name, number = DAYS[_WEEKDAYS.index(day[-2:])].title(), int(day[:-2] or 0)
    return {0: name, -1: f"the last {name}"}.get(number, f"{name} number {number}")


def passes_over_months(text: str, start: datetime) -> bool:
    parts = spelled_out(parse(text), start)
    days, months = ([abs(int(n)) for n in parts.get(name, "").split(",") if n] for name in ("BYMONTHDAY", "BYMONTH"))
    return bool(days) and lacks_a_day(days, months or range(1, 13))
