"""Where an occurrence lands when its day is closed.

A landing follows from the occurrence and the calendar's history alone. So making, catching up and comparing agree,
and an edit of the calendar never repeats an occurrence, or moves one into the past.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import groupby, islice
from zoneinfo import ZoneInfo

from duework_core.domain.calendars import DAY, Calendar
from duework_core.domain.times import END_OF_TIME, MILLISECOND

# An occurrence with no open day this near is dropped.
REACH_DAYS = 31
# So many dropped days in a row mean that it never fires.
MAX_DROPPED_DAYS = 1000
_MINUTES_A_DAY = 1440

# A schedule's own occurrences, strictly after a time.
Plain = Callable[[datetime], Iterator[datetime]]
# For each form, the day on which it puts one day's occurrences, or None if it drops them.
Targets = list[date | None]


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
    can_seek: bool  # whether `plain` starts at any time without walking up to it

    def after(self, since: datetime) -> Iterator[datetime]:
        landed: list[datetime] = []
        for day, of_a_day in groupby(self._unsettled_from(since, self._can_land), key=lambda each: self._day(each[0])):
            # Whatever comes after an occurrence lands no earlier than that one could.
            floor = self._midnight(self._last_open(day)) if self.on_closed == "previous" else None
            for at, targets in of_a_day:
                while landed and landed[0] < (floor or at):
                    if (first := heapq.heappop(landed)) > since:
                        yield (since := first)
                if landing := self._landing(at, targets):
                    heapq.heappush(landed, landing)
        yield from sorted(at for at in set(landed) if at > since)

    def next_look(self, since: datetime) -> datetime | None:
        """The first instant after `since` at which it could fire, however the calendar is edited meanwhile."""
        if self.on_closed == "skip":
            return next(self.plain(since), None)
        reach = REACH_DAYS * DAY if self.on_closed == "previous" else 0 * DAY
        coming = (at for at, targets in self._unsettled_from(since, any) if (self._landing(at, targets) or at) > since)
        best = None
        for at in islice(coming, _MINUTES_A_DAY):
            if best and at - reach - DAY > best:
                break
            day = max(self._day(at) - reach, self._day(since))
            look = self._on(day, at) if self._on(day, at) > since else self._on(day + DAY, at)
            best = min(best or look, look, at if at > since else look)
        return min(filter(None, [best, next(self.after(since), None)]), default=None)

    def _unsettled_from(self, since: datetime, keeps: Callable[[Targets], bool]) -> Iterator[tuple[datetime, Targets]]:
        """Yield the occurrences that could land after `since`, with their targets, on the days that `keeps` accepts."""
        if self.on_closed != "skip":
            since = self._midnight(self._last_open(self._day(since) - DAY)) - MILLISECOND
        coming, dropped, last_day = self.plain(since), 0, None
        while dropped < MAX_DROPPED_DAYS and (at := next(coming, None)):
            if (day := self._day(at)) != last_day:
                last_day, targets = day, [self._target(form.calendar, day) for form in self.forms]
                dropped = 0 if keeps(targets) else dropped + 1
            elif dropped and self.can_seek:  # there may be one each minute
                coming = self.plain(max(at, self._midnight(day + DAY) - MILLISECOND))
            if not dropped:
                yield at, targets

    def _can_land(self, targets: Targets) -> bool:
        """Return whether a form is still in force on its target. Otherwise a replaced one would prolong the search."""
        return any(day and day <= self._day(form.until) for form, day in zip(self.forms, targets, strict=True))

    def _landing(self, at: datetime, targets: Targets) -> datetime | None:
        landing: datetime | None = None
        edited_at = None
        on_day = {day: self._on(day, at) for day in set(targets) if day}  # there may be many forms, and most agree
        for form, day in zip(self.forms, targets, strict=True):
            wanted = on_day[day] if day else None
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
