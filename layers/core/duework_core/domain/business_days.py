"""Where an occurrence lands when its day is closed.

A landing follows from the occurrence and the calendar's history alone. So making, catching up and comparing agree,
and an edit of the calendar never repeats an occurrence, or moves one into the past.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import islice
from zoneinfo import ZoneInfo

from duework_core.domain.calendars import DAY, Calendar
from duework_core.domain.times import END_OF_TIME, MILLISECOND

# An occurrence with no open day this near is dropped.
REACH_DAYS = 31
# So many dropped days in a row mean that it never fires.
MOST_DROPPED = 1000
_MINUTES_A_DAY = 1440

# A schedule's own occurrences, strictly after a time.
Plain = Callable[[datetime], Iterator[datetime]]


@dataclass(frozen=True)
class Form:
    """A calendar as it was, or is."""

    calendar: Calendar
    until: datetime = END_OF_TIME


@dataclass(frozen=True)
class BusinessDays:
    plain: Plain
    zone: ZoneInfo
    forms: Sequence[Form]  # oldest first
    on_closed: str

    def after(self, since: datetime) -> Iterator[datetime]:
        landed: list[datetime] = []
        for at in self._unsettled_from(since):
            # Whatever comes after this one lands no earlier than it could.
            floor = self._midnight(self._last_open(self._day(at))) if self.on_closed == "previous" else at
            while landed and landed[0] < floor:
                if (first := heapq.heappop(landed)) > since:
                    yield (since := first)
            if landing := self._landing(at):
                heapq.heappush(landed, landing)
        yield from sorted(at for at in set(landed) if at > since)

    def next_look(self, since: datetime) -> datetime | None:
        """The first instant after `since` at which it could fire, however the calendar is edited meanwhile."""
        if self.on_closed == "skip":
            return next(self.plain(since), None)
        reach = REACH_DAYS * DAY if self.on_closed == "previous" else 0 * DAY
        coming = (at for at in self._unsettled_from(since) if (self._landing(at) or at) > since)
        best = None
        for at in islice(coming, _MINUTES_A_DAY):
            if best and at - reach - DAY > best:
                break
            day = max(self._day(at) - reach, self._day(since))
            look = self._on(day, at) if self._on(day, at) > since else self._on(day + DAY, at)
            best = min(best or look, look, at if at > since else look)
        return min(filter(None, [best, next(self.after(since), None)]), default=None)

    def _unsettled_from(self, since: datetime) -> Iterator[datetime]:
        """The occurrences that could land after `since`."""
        if self.on_closed != "skip":
            since = self._midnight(self._last_open(self._day(since) - DAY)) - MILLISECOND
        coming, dropped, last_dropped = self.plain(since), 0, None
        while dropped < MOST_DROPPED and (at := next(coming, None)):
            day = self._day(at)
            if any(self._target(form.calendar, day) for form in self.forms):
                dropped = 0
                yield at
            elif day == last_dropped:  # there may be one each minute
                coming = self.plain(max(at, self._midnight(day + DAY) - MILLISECOND))
            else:
                dropped, last_dropped = dropped + 1, day

    def _landing(self, at: datetime) -> datetime | None:
        landing: datetime | None = None
        edited_at = None
        for form in self.forms:
            day = self._target(form.calendar, self._day(at))
            wanted = self._on(day, at) if day else None
            if edited_at is None or wanted is None or wanted > edited_at:
                landing = wanted
            if landing and landing <= form.until:  # it had fired before the next edit
                break
            edited_at = form.until
        return landing

    def _target(self, calendar: Calendar, day: date) -> date | None:
        step = {"skip": 0, "next": 1, "previous": -1}[self.on_closed]
        days = (day + n * step * DAY for n in range(REACH_DAYS * abs(step) + 1))
        return next(filter(calendar.opens_on, days), None)

    def _last_open(self, day: date) -> date:
        """The latest day up to this one that every form has open. No occurrence moves past such a day."""
        for _ in range(REACH_DAYS):
            if all(form.calendar.opens_on(day) for form in self.forms):
                break
            day -= DAY
        return day

    def _day(self, at: datetime) -> date:
        return at.astimezone(self.zone).date()

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    def _on(self, day: date, at: datetime) -> datetime:
        """The same local time on that day."""
        wall = at.astimezone(self.zone)
        return (
            at if wall.date() == day else datetime.combine(day, wall.time().replace(fold=0), self.zone).astimezone(UTC)
        )
