"""Calendars: opening hours and closed days. Opening hours follow the wall clock."""

import re
import warnings
from bisect import bisect_left
from calendar import monthrange
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from duework_core.domain.times import after, zone

DAY = timedelta(days=1)
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# No search for open time goes further than this.
MAX_SEARCH_DAYS = 3660

Span = tuple[datetime, datetime]  # the start is included, and the end is not


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo
    # For each weekday, its opening and closing times as offsets from midnight. A night shift closes after 24 hours.
    hours: tuple[tuple[tuple[timedelta, timedelta], ...], ...]
    holidays: str | None = None
    closed: frozenset[date] = frozenset()
    open: frozenset[date] = frozenset()

    @classmethod
    def of(cls, terms: dict[str, Any]) -> "Calendar":
        """Build a calendar from its definition, as the API takes it and the table stores it."""
        week: list[list[tuple[timedelta, timedelta]]] = [[] for _ in DAYS]
        for each in terms.get("hours", [{"days": "mon-sun", "from": "00:00", "to": "24:00"}]):
            opens, closes = time_of_day(each["from"]), time_of_day(each["to"])
            for weekday in weekdays(each["days"]):
                week[weekday].append((opens, closes if closes > opens else closes + DAY))
        closed, open = (frozenset(map(date.fromisoformat, terms.get(name, []))) for name in ("closed", "open"))
        return cls(zone(terms["timezone"]), tuple(map(tuple, week)), terms.get("holidays"), closed, open)

    def closure(self, day: date) -> str | None:
        """Return the name of the holiday or closure on this day, if any. A weekday with no hours is not a closure."""
        holiday = holidays_in(self.holidays, day.year).get(day) if self.holidays and day not in self.open else None
        return holiday or ("Closed" if day in self.closed else None)

    def opens_on(self, day: date) -> bool:
        return bool(self.hours[day.weekday()]) and not self.closure(day)

    def spans_of(self, day: date) -> list[Span]:
        """Return the open spans within this local day, including the rest of a night shift from the day before."""
        # These are wall-clock times. They are labelled UTC so that arithmetic on them ignores clock changes.
        midnight = datetime.combine(day, time(), UTC)
        shifts = []
        for began in (day - DAY, day):
            if self.opens_on(began):
                base = datetime.combine(began, time(), UTC)
                shifts += [(base + opens, base + closes) for opens, closes in self.hours[began.weekday()]]
        within = [(max(opens, midnight), min(closes, midnight + DAY)) for opens, closes in shifts]
        spans = []
        for opens, closes in within:
            if opens < closes:
                spans += _to_instants(opens, closes, self.zone)
        return _merged(spans)

    def spans_after(self, at: datetime) -> Iterator[Span]:
        """Yield the open spans from `at` on, earliest first."""
        first = at.astimezone(self.zone).date() - DAY  # the clock can go back over midnight
        for n in range(MAX_SEARCH_DAYS):
            yield from ((max(opens, at), closes) for opens, closes in self.spans_of(first + n * DAY) if closes > at)

    def spans_before(self, at: datetime) -> Iterator[Span]:
        """Yield the open spans up to `at`, latest first."""
        first = at.astimezone(self.zone).date() + DAY
        for n in range(MAX_SEARCH_DAYS):
            spans = reversed(self.spans_of(first - n * DAY))
            yield from ((opens, min(closes, at)) for opens, closes in spans if opens < at)

    def next_open(self, at: datetime) -> datetime | None:
        """Return the first open instant from `at` on, which is `at` itself if the calendar is open then."""
        return next((opens for opens, _ in self.spans_after(at)), None)


def _to_instants(opens: datetime, closes: datetime, where: ZoneInfo) -> list[Span]:
    """Convert a span of wall-clock time to real time. If the clock goes back, the result can be two spans."""
    early, late = opens - DAY, closes + DAY
    old_offset, new_offset = _offset(early, where), _offset(late, where)
    if old_offset == new_offset:
        return [(opens - old_offset, closes - old_offset)]
    change_at = clock_change_between(early, late, where)
    before_change = (opens - old_offset, min(closes - old_offset, change_at))
    after_change = (max(opens - new_offset, change_at), closes - new_offset)
    return [(start, end) for start, end in (before_change, after_change) if start < end]


def _offset(at: datetime, where: ZoneInfo) -> timedelta:
    return at.astimezone(where).utcoffset() or timedelta()


def clock_change_between(early: datetime, late: datetime, where: ZoneInfo) -> datetime:
    """Find the instant at which the clock changes, by binary search. There must be exactly one change in the range."""
    new_offset = _offset(late, where)

    def has_changed(seconds: int) -> bool:
        return _offset(after(early, seconds), where) == new_offset

    each_second = range(int((late - early).total_seconds()) + 1)
    return after(early, bisect_left(each_second, True, key=has_changed))


def _merged(spans: list[Span]) -> list[Span]:
    """Sort the spans, and join those that overlap or touch."""
    merged: list[Span] = []
    for opens, closes in sorted(spans):
        if merged and opens <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], closes))
        else:
            merged.append((opens, closes))
    return merged


def has_too_short_month(days: Iterable[int], months: Iterable[int]) -> bool:
    """Return whether any of these months can be too short to have even one of these days."""
    fewest_days = min(monthrange(2001, month)[1] for month in months)  # 2001 is not a leap year
    return fewest_days < min(days)


def time_of_day(text: str) -> timedelta:
    """Parse a time such as "09:30" into an offset from midnight."""
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])|(24):(00)", text)
    if not found:
        raise ValueError("must be a time on the 24-hour clock, from 00:00 to 24:00")
    return timedelta(hours=int(found[1] or found[3]), minutes=int(found[2] or 0))


def weekdays(text: str) -> set[int]:
    """Parse days such as "mon-fri", "sat,sun" or "fri-mon" into their numbers. Monday is 0."""
    found: set[int] = set()
    for part in text.lower().split(","):
        first, dash, last = part.partition("-")
        start, end = _weekday(first), _weekday(last if dash else first)
        found |= {(start + n) % 7 for n in range((end - start) % 7 + 1)}
    return found


def _weekday(text: str) -> int:
    for number, name in enumerate(DAYS):
        if len(text.strip()) >= 3 and name.startswith(text.strip()):
            return number
    raise ValueError("must name days, as in mon-fri or sat,sun")


@lru_cache(maxsize=1024)
def holidays_in(code: str, year: int) -> dict[date, str]:
    """Return the names of a year's public holidays by date, for a country such as DE or a subdivision such as DE-BY."""
    import holidays  # slow to import, so only a calendar that names a country loads it

    country, _, subdivision = code.partition("-")
    try:
        with warnings.catch_warnings(action="ignore"):  # it warns of years whose lunar holidays are not known yet
            return dict(holidays.country_holidays(country, subdiv=subdivision or None, years=year, language="en_US"))
    except NotImplementedError:
        known = holidays.list_supported_countries().get(country)
        parts = f"Its subdivisions are {', '.join(known) or 'none'}" if known is not None else "Write it as DE or DE-BY"
        raise ValueError(f"no holidays are known for {code}. {parts}") from None
