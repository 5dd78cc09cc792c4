"""A timer's deadline, as a function of its start, its length, its pauses and its calendar."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from duework_core.domain import days
from duework_core.domain.calendar_history import CalendarHistory
from duework_core.domain.calendars import MAX_SEARCH_DAYS, Span
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.times import END_OF_TIME, after, stamp

MAX_PAUSES = 100
_EARLIEST = datetime.min.replace(tzinfo=UTC)
_LATEST = datetime.max.replace(tzinfo=UTC)


class Pause(NamedTuple):
    since: datetime
    until: datetime | None = None  # None while it lasts


@dataclass(frozen=True)
class RunningTime:
    """The time in which a timer's clock runs: while its calendar is open, and outside the pauses that have ended."""

    calendar: CalendarHistory | None
    pauses: tuple[Pause, ...] = ()  # in the order in which they began

    def add(self, at: datetime, seconds: float) -> datetime:
        """Add `seconds` of running time to `at`, or subtract them if they are negative.

        A count that runs out exactly at the edge of a span ends there, and not at the next span.
        """
        left = abs(after(at, seconds) - at)
        if not left:
            return at
        for opens, closes in self._spans_after(at) if seconds > 0 else self._spans_before(at):
            if left <= closes - opens:
                return opens + left if seconds > 0 else closes - left
            left -= closes - opens
        raise ValueError(f"the calendar is not open for that long within {MAX_SEARCH_DAYS} days")

    def seconds_between(self, start: datetime, end: datetime) -> float:
        """Return the running time from `start` to `end`, which is negative if `end` comes first."""
        if end < start:
            return 0.0 - self.seconds_between(end, start)
        if self.calendar and (end - start).days >= MAX_SEARCH_DAYS - 2:
            raise ValueError(f"a calendar counts no further than {MAX_SEARCH_DAYS} days")
        total = timedelta()
        for opens, closes in self._spans_after(start):
            if opens >= end:
                break
            total += min(closes, end) - opens
        return total.total_seconds()

    def _spans_after(self, at: datetime) -> Iterator[Span]:
        for span in self.calendar.spans_after(at) if self.calendar else [(at, _LATEST)]:
            yield from self._without_pauses(span)

    def _spans_before(self, at: datetime) -> Iterator[Span]:
        for span in self.calendar.spans_before(at) if self.calendar else [(_EARLIEST, at)]:
            yield from reversed(self._without_pauses(span))

    def _without_pauses(self, span: Span) -> list[Span]:
        opens, closes = span
        pieces = []
        for since, until in self.pauses:
            if until and since < closes and opens < until:
                pieces.append((opens, since))
                opens = until
        return [(start, end) for start, end in [*pieces, (opens, closes)] if start < end]


@dataclass(frozen=True)
class Countdown:
    """Says that a timer's time comes after `seconds` of running time from `since`. A fixed time has no seconds."""

    since: datetime
    seconds: float = 0
    pauses: tuple[Pause, ...] = ()
    started_at: datetime | None = None  # the caller's own, which is also `since` until the timer is moved
    days: int = 0  # open days, in place of seconds, so that an edit of the calendar counts them again

    @property
    def has_start(self) -> bool:
        return self.started_at is not None

    @property
    def paused_at(self) -> datetime | None:
        """Return when the present pause began, if there is one."""
        return self.pauses[-1].since if self.pauses and self.pauses[-1].until is None else None

    @property
    def without_pauses(self) -> "Countdown":
        return replace(self, pauses=())

    def at(self, calendar: CalendarHistory | None) -> datetime:
        """Return the timer's time. A pause counts only once it has ended."""
        with naming("delay_days" if self.days else "delay_seconds"):
            return within_range(RunningTime(calendar, self.pauses).add(self.since, self._length(calendar)))

    def _length(self, calendar: CalendarHistory | None) -> float:
        if not (self.days and calendar):
            return self.seconds
        # A pause keeps what was left, so days are as long as they were when it began.
        return seconds_in_days(
            self.since, self.days, calendar.as_of(self.pauses[0].since) if self.pauses else calendar, None
        )

    def as_if_resumed(self, now: datetime) -> "Countdown":
        """Return it with its present pause, if it has one, ended now."""
        since = self.paused_at
        return replace(self, pauses=(*self.pauses[:-1], Pause(since, max(since, now)))) if since else self

    def paused(self, at: datetime, calendar: CalendarHistory | None) -> "Countdown":
        """Return it with a pause that began at `at`. If it has that pause already, nothing changes."""
        if self.paused_at or any(since == at != until for since, until in self.pauses):
            return self
        earlier = self.pauses
        if earlier and at < earlier[-1].since:
            raise Invalid(f"at: the last pause began later, at {stamp(earlier[-1].since)}. Put the whole list.")
        if earlier and at <= (earlier[-1].until or at):  # it joins the last pause
            at = earlier[-1].since
            earlier = earlier[:-1]
        if len(earlier) >= MAX_PAUSES:
            raise Conflict("limit_reached", f"A timer has at most {MAX_PAUSES} pauses. Put it again, with fewer.")
        return replace(self._counted_from(at, calendar), pauses=(*earlier, Pause(at)))

    def resumed(self, at: datetime) -> "Countdown":
        """Return it with its present pause ended at `at`. If it had that resume already, nothing changes."""
        since = self.paused_at
        if since is None or any(until == at for _, until in self.pauses):
            return self
        if at < since:
            raise Invalid(f"at: the pause began later, at {stamp(since)}.")
        return self.as_if_resumed(at)

    def with_pauses(self, pauses: tuple[Pause, ...], calendar: CalendarHistory | None) -> "Countdown":
        known = {since for since, _ in self.pauses}
        first_new_at = min((since for since, _ in pauses if since not in known), default=_LATEST)
        return replace(self._counted_from(first_new_at, calendar), pauses=pauses)

    def moved(self, to: datetime, calendar: CalendarHistory | None, now: datetime, *, is_fixed: bool) -> "Countdown":
        """Return it with `to` as its time. A paused one would have that time if it were resumed now.

        Unless the time is fixed, it is kept as open time from now, which follows an edit of the calendar.
        """
        fixed = replace(self, since=to, seconds=0, days=0)
        if not self.paused_at and (is_fixed or calendar is None):
            return fixed
        since = self.paused_at or now
        with naming("at"):
            seconds = RunningTime(calendar, self.as_if_resumed(now).pauses).seconds_between(since, to)
        counted = replace(fixed, since=since, seconds=seconds)
        return counted if self.paused_at or counted.at(calendar) == to else fixed

    def _counted_from(self, at: datetime, calendar: CalendarHistory | None) -> "Countdown":
        """Return the same deadline, counted from no later than `at`. A pause before `since` would not move it."""
        if self.since == self.started_at or self.since <= at:
            return self
        with naming("at"):
            seconds = RunningTime(calendar, self.pauses).seconds_between(at, self.since) + self._length(calendar)
        return replace(self, since=at, seconds=seconds, days=0)


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Refuse a span that cannot be counted, in the name of the request's field."""
    try:
        yield
    except ValueError as error:
        raise Invalid(f"{field}: {error}.") from None


def within_range(at: datetime) -> datetime:
    if at >= END_OF_TIME:
        raise ValueError(f"it would fall after {END_OF_TIME.year - 1}")
    return at


def seconds_in_days(since: datetime, count: int, calendar: CalendarHistory | None, zone: ZoneInfo | None) -> float:
    """Return the open time from `since` until the same local time some days on. Closed time counts from its opening."""
    opens_at = next((opens for opens, _ in calendar.spans_after(since)), since) if calendar else since
    return RunningTime(calendar).seconds_between(since, days.add(opens_at, count, calendar, zone))
