"""A timer's deadline, as a function of its start, its length, its pauses and its calendar."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from duework_core.domain.calendars import MAX_SEARCH_DAYS, Calendar, Span
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.times import END_OF_TIME, after, stamp

MAX_PAUSES = 100
_DAY_SECONDS = 86400
_EARLIEST = datetime.min.replace(tzinfo=UTC)
_LATEST = datetime.max.replace(tzinfo=UTC)


class Pause(NamedTuple):
    since: datetime
    until: datetime | None = None  # None while it lasts


@dataclass(frozen=True)
class RunningTime:
    """The time in which a timer's clock runs: while its calendar is open, and outside the pauses that have ended."""

    calendar: Calendar | None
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

    @property
    def has_start(self) -> bool:
        return self.started_at is not None

    @property
    def paused_at(self) -> datetime | None:
        """Return when the present pause began, if there is one."""
        return self.pauses[-1].since if self.pauses and self.pauses[-1].until is None else None

    def times(self, calendar: Calendar | None, offsets: dict[str, int]) -> tuple[datetime, dict[str, datetime]]:
        """Return the timer's time, and each step's by its name. A pause counts only once it has ended."""
        running = RunningTime(calendar, self.pauses)
        at = counted(running, self.since, self.seconds, "delay_seconds")
        return at, {name: counted(running, at, each, f"step {name}: offset_seconds") for name, each in offsets.items()}

    def as_if_resumed(self, now: datetime) -> "Countdown":
        """Return it with its present pause, if it has one, ended now."""
        since = self.paused_at
        return replace(self, pauses=(*self.pauses[:-1], Pause(since, max(since, now)))) if since else self

    def paused(self, at: datetime, calendar: Calendar | None) -> "Countdown":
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

    def moved(self, to: datetime, calendar: Calendar | None, now: datetime) -> "Countdown":
        """Return it with `to` as its time. A paused one would have that time if it were resumed now."""
        if self.paused_at is None:
            return replace(self, since=to, seconds=0)
        seconds = _seconds_until(RunningTime(calendar, self.as_if_resumed(now).pauses), self.paused_at, to)
        return replace(self, since=self.paused_at, seconds=seconds)

    def _counted_from(self, at: datetime, calendar: Calendar | None) -> "Countdown":
        """Return the same deadline, counted from no later than `at`. A pause before `since` would not move it."""
        if self.since == self.started_at or self.since <= at:
            return self
        seconds = _seconds_until(RunningTime(calendar, self.pauses), at, self.since)
        return replace(self, since=at, seconds=self.seconds + seconds)


def counted(running: RunningTime, since: datetime, seconds: float, field: str) -> datetime:
    """Add running time to `since`. Raise an error that names the request's field if there is no such time."""
    try:
        at = running.add(since, seconds)
    except ValueError as error:
        raise Invalid(f"{field}: {error}.") from None
    if at >= END_OF_TIME:
        raise Invalid(f"{field}: it would fall after {END_OF_TIME.year - 1}.")
    return at


def _seconds_until(running: RunningTime, start: datetime, end: datetime) -> float:
    try:
        return running.seconds_between(start, end)
    except ValueError as error:
        raise Invalid(f"at: {error}.") from None


def whole_day_warnings(calendar: Calendar | None, seconds_by_field: dict[str, float | None]) -> list[str]:
    """Warn of each span of whole days on a calendar whose days are shorter, since only open time counts."""
    day_seconds = calendar.usual_day_seconds if calendar else _DAY_SECONDS
    return [
        f"{field} is {abs(seconds) / 3600:g} open hours, which on this calendar is {abs(seconds) / day_seconds:.3g} "
        f"working days. One working day is {day_seconds / 3600:g}h, or {day_seconds} seconds."
        for field, seconds in seconds_by_field.items()
        if seconds and seconds % _DAY_SECONDS == 0 and day_seconds < _DAY_SECONDS
    ]
