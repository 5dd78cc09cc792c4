"""Whole days. A day is a date on the wall calendar, and on a timer with a calendar it is an open one."""

from datetime import UTC, date, datetime, time
from itertools import islice
from zoneinfo import ZoneInfo

from duework_core.domain.calendar_history import CalendarHistory
from duework_core.domain.calendars import DAY, MAX_SEARCH_DAYS


def add(
    at: datetime, days: int, calendar: CalendarHistory | None, zone: ZoneInfo | None, time_of_day: str | None = None
) -> datetime:
    """Move `at` by some days, to the same local time or to `time_of_day`. Raise ValueError if there is no such day.

    As in an rrule, a time that a clock change repeats is the first, and one that it skips keeps the offset before it.
    """
    where = calendar.zone if calendar else zone
    assert where, "a request with days has a zone or a calendar"
    local = at.astimezone(where)
    if not days and not time_of_day:
        return at
    day = _open_day(local.date(), days, calendar) if calendar and days else local.date() + days * DAY
    clock = time.fromisoformat(time_of_day) if time_of_day else local.time().replace(fold=0)
    return datetime.combine(day, clock, where).astimezone(UTC)


def _open_day(start: date, days: int, calendar: CalendarHistory) -> date:
    step = DAY if days > 0 else -DAY
    open_days = filter(calendar.opens_on, (start + n * step for n in range(1, MAX_SEARCH_DAYS)))
    if day := next(islice(open_days, abs(days) - 1, None), None):
        return day
    raise ValueError(f"the calendar is not open for that long within {MAX_SEARCH_DAYS} days")
