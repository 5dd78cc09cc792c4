"""Opening hours and closed days. Hours follow the wall clock, and business time is the time that passes within them."""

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

Span = tuple[datetime, datetime]  # from, and to but not including


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo
    # For each day of the week, since its midnight. A night shift ends more than a day after that.
    hours: tuple[tuple[tuple[timedelta, timedelta], ...], ...]
    holidays: str | None = None
    closed: frozenset[date] = frozenset()
    open: frozenset[date] = frozenset()

    @classmethod
    def of(cls, terms: dict[str, Any]) -> "Calendar":
        week: list[list[tuple[timedelta, timedelta]]] = [[] for _ in DAYS]
        for each in terms.get("hours", [{"days": "mon-sun", "from": "00:00", "to": "24:00"}]):
            opens, closes = time_of_day(each["from"]), time_of_day(each["to"])
            for weekday in weekdays(each["days"]):
                week[weekday].append((opens, closes if closes > opens else closes + DAY))
        closed, open = (frozenset(map(date.fromisoformat, terms.get(name, []))) for name in ("closed", "open"))
        return cls(zone(terms["timezone"]), tuple(map(tuple, week)), terms.get("holidays"), closed, open)

    def closure(self, day: date) -> str | None:
        """The name of what closes this day, apart from its weekday."""
        holiday = holidays_in(self.holidays, day.year).get(day) if self.holidays and day not in self.open else None
        return holiday or ("Closed" if day in self.closed else None)

    def opens_on(self, day: date) -> bool:
        return bool(self.hours[day.weekday()]) and not self.closure(day)

    def spans_of(self, day: date) -> list[Span]:
        """When the clock shows a time that is open, of this day's own hours or of a night shift that runs into it."""
        midnight, walls = datetime.combine(day, time(), UTC), []
        for began in (day - DAY, day):
            if self.opens_on(began):
                base = datetime.combine(began, time(), UTC)
                walls += [(base + opens, base + closes) for opens, closes in self.hours[began.weekday()]]
        within = [(max(opens, midnight), min(closes, midnight + DAY)) for opens, closes in walls]
        return _merged([span for wall in within if wall[0] < wall[1] for span in _instants(wall, self.zone)])

    def spans_after(self, at: datetime) -> Iterator[Span]:
        first = at.astimezone(self.zone).date() - DAY  # the clock can go back over midnight
        for n in range(MAX_SEARCH_DAYS):
            yield from ((max(opens, at), closes) for opens, closes in self.spans_of(first + n * DAY) if closes > at)

    def _spans_before(self, at: datetime) -> Iterator[Span]:
        first = at.astimezone(self.zone).date() + DAY
        for n in range(MAX_SEARCH_DAYS):
            spans = reversed(self.spans_of(first - n * DAY))
            yield from ((opens, min(closes, at)) for opens, closes in spans if opens < at)

    def next_open(self, at: datetime) -> datetime | None:
        """`at` itself if it is open then."""
        return next((opens for opens, _ in self.spans_after(at)), None)

    def add(self, at: datetime, seconds: float) -> datetime:
        """Counts open time only, forwards or back. A count that runs out at the edge of a span ends there."""
        left = abs(after(at, seconds) - at)
        if not left:
            return at
        for opens, closes in self.spans_after(at) if seconds > 0 else self._spans_before(at):
            if left <= closes - opens:
                return opens + left if seconds > 0 else closes - left
            left -= closes - opens
        raise ValueError(f"the calendar is not open for that long within {MAX_SEARCH_DAYS} days")


def _instants(wall: Span, where: ZoneInfo) -> list[Span]:
    """The instants at which the clock shows a time in `wall`. Where it goes back, that can be two spans."""
    early, late = wall[0] - DAY, wall[1] + DAY
    before, beyond = _offset(early, where), _offset(late, where)
    if before == beyond:
        return [(wall[0] - before, wall[1] - before)]
    change_at = first_with_offset(early, late, where)
    spans = [(wall[0] - before, min(wall[1] - before, change_at)), (max(wall[0] - beyond, change_at), wall[1] - beyond)]
    return [(opens, closes) for opens, closes in spans if opens < closes]


def _offset(at: datetime, where: ZoneInfo) -> timedelta:
    return at.astimezone(where).utcoffset() or timedelta()


def first_with_offset(before: datetime, beyond: datetime, where: ZoneInfo) -> datetime:
    """The instant of the one clock change between the two."""
    offset, seconds = _offset(beyond, where), range(int((beyond - before).total_seconds()) + 1)
    return after(before, bisect_left(seconds, True, key=lambda n: _offset(after(before, n), where) == offset))


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for opens, closes in sorted(spans):
        if merged and opens <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], closes))
        else:
            merged.append((opens, closes))
    return merged


def lacks_a_day(days: Iterable[int], months: Iterable[int]) -> bool:
    """Whether one of these months can be too short for all of these days."""
    return min(monthrange(2001, month)[1] for month in months) < min(days)


def time_of_day(text: str) -> timedelta:
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])|(24):(00)", text)
    if not found:
        raise ValueError("must be a time on the 24-hour clock, from 00:00 to 24:00")
    return timedelta(hours=int(found[1] or found[3]), minutes=int(found[2] or 0))


def weekdays(text: str) -> set[int]:
    """Of "mon-fri", "sat,sun" or "fri-mon". Monday is 0."""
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
    import holidays  # slow, so only a calendar that names a country loads it

    country, _, subdivision = code.partition("-")
    try:
        with warnings.catch_warnings(action="ignore"):  # of years for which a lunar holiday is not known yet
            return dict(holidays.country_holidays(country, subdiv=subdivision or None, years=year, language="en_US"))
    except NotImplementedError:
        known = holidays.list_supported_countries().get(country)
        parts = f"Its subdivisions are {', '.join(known) or 'none'}" if known is not None else "Write it as DE or DE-BY"
        raise ValueError(f"no holidays are known for {code}. {parts}") from None
