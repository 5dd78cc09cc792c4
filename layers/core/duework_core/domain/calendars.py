"""Calendars: opening hours and closed days. Opening hours follow the wall clock."""

import re
from bisect import bisect_left
from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from statistics import mode
from typing import Any
from zoneinfo import ZoneInfo

from duework_core.domain.public_holidays import PUBLIC, holidays_in, working_weekend_days
from duework_core.domain.times import after, zone

DAY = timedelta(days=1)
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# No search for open time goes further than this.
MAX_SEARCH_DAYS = 3660

Span = tuple[datetime, datetime]  # the start is included, and the end is not
# Opening and closing times, as offsets from midnight. A night shift closes after 24 hours.
Shift = tuple[timedelta, timedelta]


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo
    hours: tuple[tuple[Shift, ...], ...]  # by weekday
    holidays: str | None = None
    closed: frozenset[date] = frozenset()
    open: frozenset[date] = frozenset()
    holiday_categories: tuple[str, ...] = PUBLIC
    special_hours: Mapping[date, list[Shift]] = field(default_factory=dict)

    @classmethod
    def of(cls, terms: dict[str, Any]) -> "Calendar":
        """Build a calendar from its definition, as the API takes it and the table stores it."""
        week: list[list[Shift]] = [[] for _ in DAYS]
        for each in terms.get("hours", [{"days": "mon-sun", "from": "00:00", "to": "24:00"}]):
            for weekday in weekdays(each["days"]):
                week[weekday].append(_shift(each))
        special_hours: dict[date, list[Shift]] = defaultdict(list)
        for each in terms.get("special_hours", []):
            special_hours[date.fromisoformat(each["date"])].append(_shift(each))
        return cls(
            zone(terms["timezone"]),
            tuple(map(tuple, week)),
            holidays=terms.get("holidays"),
            closed=frozenset(map(date.fromisoformat, terms.get("closed", []))),
            open=frozenset(map(date.fromisoformat, terms.get("open", []))),
            holiday_categories=tuple(terms.get("holiday_categories", PUBLIC)),
            special_hours=dict(special_hours),
        )

    def closure(self, day: date) -> str | None:
        """Return the name of the holiday or closure on this day, if any. A weekday with no hours is not a closure."""
        if day in self.special_hours or day in self.open:
            return None
        holiday = holidays_in(self.holidays, day.year, self.holiday_categories).get(day) if self.holidays else None
        return holiday or ("Closed" if day in self.closed else None)

    def shifts_on(self, day: date) -> Sequence[Shift]:
        is_made_a_weekday = self.holidays and day in working_weekend_days(self.holidays, day.year)
        usual = (self._weekday_hours if is_made_a_weekday else None) or self.hours[day.weekday()]
        return self.special_hours.get(day) or (usual if usual and not self.closure(day) else ())

    def opens_on(self, day: date) -> bool:
        return bool(self.shifts_on(day))

    @property
    def _weekday_hours(self) -> tuple[Shift, ...]:
        """Return its commonest hours, if it is open for a whole working week."""
        open_days = [shifts for shifts in self.hours if shifts]
        return mode(open_days) if len(open_days) >= 5 else ()

    def spans_of(self, day: date) -> list[Span]:
        """Return the open spans within this local day, including the rest of a night shift from the day before."""
        # These are wall-clock times. They are labelled UTC so that arithmetic on them ignores clock changes.
        midnight = datetime.combine(day, time(), UTC)
        shifts = []
        for began in (day - DAY, day):
            base = datetime.combine(began, time(), UTC)
            shifts += [(base + opens, base + closes) for opens, closes in self.shifts_on(began)]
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


def _shift(hours: dict[str, str]) -> Shift:
    opens = time_of_day(hours["from"])
    closes = time_of_day(hours["to"])
    return opens, closes if closes > opens else closes + DAY


def _to_instants(opens: datetime, closes: datetime, where: ZoneInfo) -> list[Span]:
    """Convert a span of wall-clock time to real time. If the clock goes back, the result can be two spans."""
    early = opens - DAY
    late = closes + DAY
    old_offset = _offset(early, where)
    new_offset = _offset(late, where)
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
        raise ValueError("must be a whole minute on the 24-hour clock, from 00:00 to 24:00")
    return timedelta(hours=int(found[1] or found[3]), minutes=int(found[2] or 0))


def weekdays(text: str) -> set[int]:
    """Parse days such as "mon-fri", "sat,sun" or "fri-mon" into their numbers. Monday is 0."""
    found: set[int] = set()
    for part in text.lower().split(","):
        first, dash, last = part.partition("-")
        start = _weekday(first)
        end = _weekday(last if dash else first)
        found |= {(start + n) % 7 for n in range((end - start) % 7 + 1)}
    return found


def _weekday(text: str) -> int:
    for number, name in enumerate(DAYS):
        if len(text.strip()) >= 3 and name.startswith(text.strip()):
            return number
    raise ValueError("must name days, as in mon-fri or sat,sun")
