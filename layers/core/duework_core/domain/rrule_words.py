"""Says a recurrence rule in English, as a person would."""

from calendar import month_name
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from duework_core.domain import excluded_dates, rrule
from duework_core.domain.calendars import DAYS
from duework_core.domain.rrule import UNITS, WEEKDAYS, Parts
from duework_core.domain.words import day_in_words, listed, ordinal, time_in_words

_SMALL_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth"}


def explain(text: str, starts_at: datetime, zone: ZoneInfo) -> str:
    parts = rrule.with_defaults(text, starts_at.astimezone(zone))
    unit = UNITS[parts["FREQ"]]
    interval = int(parts["INTERVAL"])
    words = [f"Every {unit}" if interval == 1 else f"Every {interval} {unit}s"]
    if months := _numbers(parts, "BYMONTH"):
        words.append("in " + listed(month_name[each] for each in months))
    if weeks := _numbers(parts, "BYWEEKNO"):
        words.append(f"in the {listed(map(_position, weeks))} week")
    if days := _days(parts):
        words.append(days)
    times = (f"{hour:02}:{minute:02}" for hour in _numbers(parts, "BYHOUR") for minute in _numbers(parts, "BYMINUTE"))
    clauses = [" ".join([*words, "at", listed(times)])]
    if positions := _numbers(parts, "BYSETPOS"):
        clauses.append(f"but only the {listed(map(_position, positions))} of those in each {unit}")
    if count := int(parts.get("COUNT", 0)):
        clauses.append({1: "once", 2: "twice"}.get(count, f"{count} times"))
    if until := parts.get("UNTIL"):
        last = datetime.fromisoformat(until)
        last = last.astimezone(zone) if last.tzinfo else last
        clauses.append(f"up to {time_in_words(last) if 'T' in until else day_in_words(last)}")
    if excluded := len(excluded_dates.parse(text, zone)):
        clauses.append(f"except on {excluded} {'date' if excluded == 1 else 'dates'}")
    return ", ".join(clauses)


def _numbers(parts: Parts, name: str) -> list[int]:
    """Return a part's numbers in the order of time, so with those that count from the end last."""
    return sorted({int(each) for each in parts.get(name, "").split(",") if each}, key=lambda n: (n < 0, n))


def _position(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_position(-number)} to last"
    return _SMALL_ORDINALS.get(number) or ordinal(number)


def _days(parts: Parts) -> str:
    dates = [f"the {_dates(days)} day of the year"] if (days := _numbers(parts, "BYYEARDAY")) else []
    if days := _numbers(parts, "BYMONTHDAY"):
        dates.append(f"the {_dates(days)}{' day' if days[-1] < 0 else ''}")
    weekdays = [_weekday(each) for each in parts.get("BYDAY", "").split(",") if each]
    if dates and weekdays:
        return f"on {listed(dates)}, if that is {listed(weekdays, 'or')},"
    return f"on {listed(dates or weekdays)}" if dates or weekdays else ""


def _dates(days: Iterable[int]) -> str:
    return listed(ordinal(each) if each > 0 else _position(each) for each in days)


def _weekday(day: str) -> str:
    name = DAYS[WEEKDAYS.index(day[-2:])].title()
    number = int(day[:-2] or 0)
    return f"the {_position(number)} {name}" if number else name
