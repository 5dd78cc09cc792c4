"""The sending decision: whether a reminder goes now, waits, or ends unsent. Claim, start and `why` all ask here."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from duework_core.domain import states
from duework_core.domain.calendars import Calendar
from duework_core.domain.times import EPOCH, MILLISECOND, after, seconds_between

CLOSING_GRACE_SECONDS = 900  # many deadlines share a closing time, and go at their destination's rate


@dataclass(frozen=True)
class Window:
    calendar: Calendar | None  # None if it cannot be read, and so never opens
    skips: bool = False
    deadline_at: datetime | None = None  # of a step that was counted on this calendar, until it has had an attempt

    def next_open(self, at: datetime) -> datetime | None:
        if self.calendar is None:
            return None
        # Open time runs out at closing time itself, so the window stays open a little longer for such a deadline.
        if self.deadline_at and self.deadline_at <= at < after(self.deadline_at, CLOSING_GRACE_SECONDS):
            last_moment = self.deadline_at - MILLISECOND
            opens, closes = next(self.calendar.spans_after(last_moment), (None, None))
            if (opens, closes) == (last_moment, self.deadline_at):
                return at
        return self.calendar.next_open(at)

    def last_open(self, at: datetime) -> datetime:
        """Return the last moment up to `at` at which it may have been open."""
        if self.calendar is None:
            return at
        _, closes = next(self.calendar.spans_before(at + MILLISECOND), (None, EPOCH))
        return min(at, after(closes, CLOSING_GRACE_SECONDS) if closes == self.deadline_at else closes - MILLISECOND)


@dataclass(frozen=True)
class Fallback:
    """What the decision needs of a reminder that has a fallback, and has surely not arrived."""

    after_seconds: float | None  # None leaves it to the retry ceiling
    failing_since: datetime | None  # None until an attempt has failed, or the circuit breaker has held it back


@dataclass(frozen=True)
class ReminderFacts:
    """What the decision needs of a reminder."""

    ready_at: datetime  # from when it both existed and was due
    next_attempt_at: datetime
    attempt_open: bool = False
    too_late_at: datetime | None = None
    superseded_at: datetime | None = None
    window: Window | None = None
    fallback: Fallback | None = None
    is_retry: bool = False
    ceiling_at: datetime | None = None  # when its retries run out, if they do
    is_probe: bool = False

    @property
    def cutoff_at(self) -> datetime | None:
        """Return the time from which it may not start."""
        return min(filter(None, [self.too_late_at, self.superseded_at]), default=None)


@dataclass(frozen=True)
class DestinationFacts:
    """What the decision needs of its destination."""

    restoring: bool = False  # the whole stack is
    paused: bool = False
    throttled_until: datetime | None = None
    failing_since: datetime | None = None  # while its circuit breaker is open, and no earlier than its last resume
    recovered_at: datetime | None = None
    holds_unknown: bool = False  # an attempt that times out then waits for a person


@dataclass(frozen=True)
class Send:
    pass


@dataclass(frozen=True)
class Wait:
    until: datetime | None  # None if nobody can say
    reason: Literal["not_due", "restoring", "paused", "throttled", "window", "failing"]


@dataclass(frozen=True)
class End:
    """It ends with no further attempt: as failed if it was wanted, and otherwise as suppressed."""

    state: str
    reason: str


Decision = Send | Wait | End
_GIVE_UP = End(states.FAILED, "retries_exhausted")


def decide(reminder: ReminderFacts, destination: DestinationFacts, *, now: datetime) -> Decision:
    if destination.restoring:  # not even ended: the old stack may have sent it in time
        return Wait(None, "restoring")
    is_attempt = not reminder.attempt_open  # an attempt whose worker died sends nothing, and is settled at any time
    if is_attempt and (end := past_cutoff(reminder, now)):
        return end
    wanted_at = max(now, reminder.next_attempt_at)
    if wait := destination_wait(destination, now=wanted_at):
        return wait
    if is_attempt and (held := _held_by_window(reminder, now) or _held_by_breaker(reminder, destination, now)):
        return held
    if now < reminder.next_attempt_at:
        return Wait(reminder.next_attempt_at, "not_due")
    return Send()


def past_cutoff(reminder: ReminderFacts, now: datetime) -> End | None:
    """Return how a reminder ends if its cutoff has come."""
    cutoff_at = reminder.cutoff_at
    if cutoff_at is None or now < cutoff_at:
        return None
    if cutoff_at == reminder.superseded_at:
        return End(states.SUPPRESSED, "superseded")
    return missed(reminder, cutoff_at)


def missed(reminder: ReminderFacts, at: datetime, reason: str = "too_late") -> End:
    """End a reminder that can go no more from `at` on. If it was ever free to go before then, it has failed."""
    free_at = reminder.window.next_open(reminder.ready_at) if reminder.window else reminder.ready_at
    was_free = reminder.is_retry or (free_at is not None and free_at < at)
    return End(states.FAILED, "too_late") if was_free else End(states.SUPPRESSED, reason)


def _held_by_window(reminder: ReminderFacts, now: datetime) -> Wait | End | None:
    window = reminder.window
    wanted_at = max(now, reminder.next_attempt_at)
    if window is None or (opens_at := window.next_open(wanted_at)) == wanted_at:
        return None
    if opens_at is None:
        return Wait(None, "window")
    last_try_at = gives_up_at(reminder, reminder.fallback.failing_since if reminder.fallback else None)
    if not window.skips and all(opens_at < at for at in (last_try_at, reminder.too_late_at) if at):
        return Wait(opens_at, "window")
    if now < wanted_at:  # the calendar may yet be edited
        return None
    return _GIVE_UP if last_try_at else missed(reminder, now, "window_closed" if window.skips else "too_late")


def _held_by_breaker(reminder: ReminderFacts, destination: DestinationFacts, now: datetime) -> Wait | End | None:
    """Hold a reminder until its last attempt, its cutoff, or the time for its fallback.

    Probes go through, and so do first attempts, unless they could end as an unknown outcome that waits for a person.
    """
    if not destination.failing_since or reminder.is_probe or not (reminder.is_retry or destination.holds_unknown):
        return None
    wanted_at = max(now, reminder.next_attempt_at)
    last_try_at = gives_up_at(reminder, failing_since(reminder, destination, wanted_at))
    if last_try_at and last_try_at <= now:
        return _GIVE_UP
    ends = (reminder.ceiling_at, reminder.cutoff_at, last_try_at)
    until = min(filter(None, ends), default=wanted_at + timedelta(days=1))
    return Wait(until, "failing") if until > wanted_at else None


def failing_since(reminder: ReminderFacts, destination: DestinationFacts, at: datetime) -> datetime | None:
    """Return the time that the wait for its fallback counts from, if it fails or is held back at `at`.

    That moves on by the time in which it was ready and its destination was well, as in a backlog or under a pause.
    """
    if reminder.fallback is None:
        return None
    since = reminder.fallback.failing_since
    if since is None:
        return at
    ready_at = max(since, reminder.next_attempt_at)
    if destination.failing_since:
        well_seconds = seconds_between(ready_at, destination.failing_since)
    else:
        troubled_until = max(filter(None, [ready_at, destination.throttled_until, destination.recovered_at]))
        well_seconds = seconds_between(troubled_until, at)
    return after(since, max(0, well_seconds))


def gives_up_at(reminder: ReminderFacts, failing_since: datetime | None) -> datetime | None:
    """Return when a failing reminder makes way for its fallback, which must have half of the time that is left."""
    if reminder.fallback is None or failing_since is None:
        return None
    ends_at = reminder.cutoff_at
    if ends_at and reminder.window:  # the fallback may have to keep to it too
        ends_at = reminder.window.last_open(ends_at - MILLISECOND) + MILLISECOND
    half_of_rest = max(0, seconds_between(failing_since, ends_at)) / 2 if ends_at else None
    waits = [seconds for seconds in (reminder.fallback.after_seconds, half_of_rest) if seconds is not None]
    return after(failing_since, min(waits)) if waits else None


def destination_wait(destination: DestinationFacts, *, now: datetime) -> Wait | None:
    """Return the wait that a destination imposes on all of its reminders, if there is one."""
    if destination.paused:
        return Wait(None, "paused")
    if destination.throttled_until and now < destination.throttled_until:
        return Wait(destination.throttled_until, "throttled")
    return None
