"""Applies a calendar to a schedule: an occurrence on a closed day is dropped, or moved to an open one.

The time at which an occurrence then fires is its landing. It depends only on the occurrence and on the calendar's
history, so making, catching up and comparing occurrences all agree. An edit of the calendar never repeats an
occurrence, and never moves one into the past.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby, islice, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from duework_core.domain.calendar_history import CalendarVersion
from duework_core.domain.calendars import DAY, Calendar
from duework_core.domain.times import MILLISECOND

# An occurrence moves at most this far. If there is no open day so near, it is dropped.
MAX_MOVE_DAYS = 31
# After this many days in a row whose occurrences are all dropped, the schedule is taken never to fire again.
MAX_DROPPED_DAYS = 1000
# A schedule fires at most once a minute, so this many occurrences cover a whole day.
_MINUTES_A_DAY = 1440

# Yields a schedule's occurrences strictly after a time, before any calendar is applied.
Schedule = Callable[[datetime], Iterator[datetime]]
# For each version of the calendar, the day on which it puts one day's occurrences, or None if it drops them.
Targets = list[date | None]


class Displaced(NamedTuple):
    """An occurrence that fell on a closed day."""

    at: datetime
    landing: datetime | None  # None if it is dropped
    closure: str | None  # the name of the holiday, unless that weekday simply has no hours


@dataclass(frozen=True)
class BusinessDays:
    """A schedule together with the history of its calendar."""

    schedule: Schedule
    zone: ZoneInfo
    versions: Sequence[CalendarVersion]  # oldest first
    on_closed: str  # "skip", "next" or "previous"
    can_seek: bool  # whether `schedule` can start at any time without iterating up to it

    def after(self, since: datetime) -> Iterator[datetime]:
        """Yield the landings strictly after `since`, in order. Occurrences that land on one instant count as one.

        Moving occurrences can reorder them, so each landing waits in a heap until no later one can overtake it.
        """
        waiting: list[datetime] = []
        last = since
        candidates = self._candidates(since, keep_day=self._can_land)
        for day, of_that_day in groupby(candidates, key=lambda candidate: self._day(candidate[0])):
            moves_back_to = self._midnight(self._last_open_day(day)) if self.on_closed == "previous" else None
            for at, targets in of_that_day:
                # Neither this occurrence nor any later one can land before this time.
                settled_before = moves_back_to or at
                while waiting and waiting[0] < settled_before:
                    settled = heapq.heappop(waiting)
                    if settled > last:
                        yield settled
                        last = settled
                if landing := self._landing(at, targets):
                    heapq.heappush(waiting, landing)
        yield from sorted(at for at in set(waiting) if at > last)

    def next_wake_at(self, since: datetime) -> datetime | None:
        """Return the first instant after `since` at which the schedule could fire, however the calendar is edited.

        A rule wakes at each such instant, so an edit of a calendar does not have to update the rules that use it.
        """
        if self.on_closed == "skip":
            return next(self.schedule(since), None)
        reach_back = MAX_MOVE_DAYS * DAY if self.on_closed == "previous" else timedelta()
        candidates = self._candidates(since, keep_day=any)
        not_yet_fired = (at for at, targets in candidates if (self._landing(at, targets) or at) > since)
        earliest: datetime | None = None
        for at in islice(not_yet_fired, _MINUTES_A_DAY):
            if earliest and at - reach_back - DAY > earliest:  # no edit could move this one, or a later one, so far
                break
            possible = self._earliest_possible_landing(at, since, reach_back)
            earliest = min(earliest or possible, possible)
        if_unedited = next(self.after(since), None)
        return min(filter(None, [earliest, if_unedited]), default=None)

    def displaced(self, since: datetime, until: datetime) -> Iterator[Displaced]:
        """Yield the occurrences after `since`, up to `until`, that the calendar drops or moves."""
        for day, of_that_day in groupby(takewhile(lambda at: at <= until, self.schedule(since)), key=self._day):
            targets = [self._target(version.calendar, day) for version in self.versions]
            closure = next(filter(None, (version.calendar.closure(day) for version in reversed(self.versions))), None)
            for at in of_that_day:
                if (landing := self._landing(at, targets)) != at:
                    yield Displaced(at, landing, closure)

    def _earliest_possible_landing(self, at: datetime, since: datetime, reach_back: timedelta) -> datetime:
        """Return the first time after `since` to which any edit of the calendar could move this occurrence."""
        day = max(self._day(at) - reach_back, self._day(since))
        moved = self._same_time_on(day, at)
        if moved <= since:
            moved = self._same_time_on(day + DAY, at)
        return min(moved, at) if at > since else moved

    def _candidates(self, since: datetime, keep_day: Callable[[Targets], bool]) -> Iterator[tuple[datetime, Targets]]:
        """Yield each occurrence that could land after `since`, with its targets, on the days that `keep_day` keeps."""
        if self.on_closed != "skip":  # an occurrence from before `since` may have been moved past it
            since = self._midnight(self._last_open_day(self._day(since) - DAY)) - MILLISECOND
        occurrences = self.schedule(since)
        dropped_days = 0  # in a row, up to and including the current day
        current_day = None
        while dropped_days < MAX_DROPPED_DAYS and (at := next(occurrences, None)):
            day = self._day(at)
            if day != current_day:
                current_day = day
                targets = [self._target(version.calendar, day) for version in self.versions]
                dropped_days = 0 if keep_day(targets) else dropped_days + 1
            elif dropped_days and self.can_seek:
                # Jump over the rest of a dropped day, which may have an occurrence each minute.
                occurrences = self.schedule(max(at, self._midnight(day + DAY) - MILLISECOND))
            if not dropped_days:
                yield at, targets

    def _can_land(self, targets: Targets) -> bool:
        """Return whether any version is still in force on its own target day.

        A version that was replaced before then must not count, or it would keep the search going without end.
        """
        pairs = zip(self.versions, targets, strict=True)
        return any(day and day <= self._day(version.until) for version, day in pairs)

    def _landing(self, at: datetime, targets: Targets) -> datetime | None:
        """Return when an occurrence fires, or None if it is dropped, by replaying the calendar's edits in order."""
        # There may be many versions, and most agree, so each day is converted only once.
        time_on = {day: self._same_time_on(day, at) for day in set(targets) if day}
        landing: datetime | None = None
        edited_at: datetime | None = None
        for version, day in zip(self.versions, targets, strict=True):
            wanted = time_on[day] if day else None
            would_move_into_the_past = edited_at and wanted and wanted <= edited_at
            if not would_move_into_the_past:
                landing = wanted
            if landing and landing <= version.until:  # it fired before the next edit
                break
            edited_at = version.until
        return landing

    def _target(self, calendar: Calendar, day: date) -> date | None:
        """Return the open day on which `calendar` puts this day's occurrences, or None if it drops them."""
        if self.on_closed == "skip":
            return day if calendar.opens_on(day) else None
        step = DAY if self.on_closed == "next" else -DAY
        nearest_first = (day + n * step for n in range(MAX_MOVE_DAYS + 1))
        return next(filter(calendar.opens_on, nearest_first), None)

    def _last_open_day(self, day: date) -> date:
        """Return the latest day up to `day` that is open in every version. No occurrence moves past such a day."""
        for _ in range(MAX_MOVE_DAYS):
            if all(version.calendar.opens_on(day) for version in self.versions):
                break
            day -= DAY
        return day

    def _day(self, at: datetime) -> date:
        return at.astimezone(self.zone).date()

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    def _same_time_on(self, day: date, at: datetime) -> datetime:
        """Return the instant on `day` that has the same local time as `at`."""
        local = at.astimezone(self.zone)
        if local.date() == day:
            return at
        return datetime.combine(day, local.time().replace(fold=0), self.zone).astimezone(UTC)
