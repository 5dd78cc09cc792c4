"""The sending decision: whether a reminder goes now, waits or is suppressed. Claim, start and `why` all ask here."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from duework_core.domain.calendars import Calendar


@dataclass(frozen=True)
class Window:
    calendar: Calendar | None  # None if it cannot be read, and so never opens
    skips: bool = False


@dataclass(frozen=True)
class ReminderFacts:
    """What the decision needs of a reminder."""

    next_attempt_at: datetime
    attempt_open: bool = False
    deliver_by: datetime | None = None
    hold_ends_at: datetime | None = None  # for a warning of that end
    timer_at: datetime | None = None  # for a step that comes before it
    window: Window | None = None
    is_retry: bool = False
    ceiling_at: datetime | None = None  # when its retries run out, if they do
    is_probe: bool = False


@dataclass(frozen=True)
class DestinationFacts:
    """What the decision needs of its destination."""

    restoring: bool = False  # the whole stack is
    paused: bool = False
    throttled_until: datetime | None = None
    failing: bool = False
    holds_unknown: bool = False  # an attempt that times out then waits for a person


@dataclass(frozen=True)
class Send:
    pass


@dataclass(frozen=True)
class Wait:
    until: datetime | None  # None if nobody can say
    reason: Literal["not_due", "restoring", "paused", "throttled", "window", "failing"]


@dataclass(frozen=True)
class Suppress:
    reason: str


Decision = Send | Wait | Suppress


def decide(reminder: ReminderFacts, destination: DestinationFacts, *, now: datetime) -> Decision:
    if destination.restoring:  # not even suppressed: the old stack may have sent it in time
        return Wait(None, "restoring")
    is_attempt = not reminder.attempt_open  # an attempt whose worker died sends nothing, and is settled at any time
    if is_attempt and (reason := _too_late_reason(reminder, now)):
        return Suppress(reason)
    wanted_at = max(now, reminder.next_attempt_at)
    if wait := destination_wait(destination, now=wanted_at):
        return wait
    if is_attempt and (window := reminder.window):
        opens_at = window.calendar.next_open(wanted_at) if window.calendar else None
        if opens_at is None:
            return Wait(None, "window")
        if opens_at > wanted_at:
            if not window.skips and not _too_late_reason(reminder, opens_at):
                return Wait(opens_at, "window")
            if wanted_at == now:  # no sooner, since the calendar may yet be edited
                return Suppress("window_closed" if window.skips else "too_late")
    if is_attempt and (until := _held_by_breaker_until(reminder, destination, wanted_at)):
        return Wait(until, "failing")
    if now < reminder.next_attempt_at:
        return Wait(reminder.next_attempt_at, "not_due")
    return Send()


def _held_by_breaker_until(reminder: ReminderFacts, destination: DestinationFacts, at: datetime) -> datetime | None:
    """Return how long the circuit breaker holds a reminder at most: until its last attempt, or until it is too late.

    It lets probes through, and first attempts too unless they could end as an unknown outcome that waits for a person.
    """
    if not destination.failing or reminder.is_probe or not (reminder.is_retry or destination.holds_unknown):
        return None
    ends = (reminder.ceiling_at, reminder.deliver_by, reminder.hold_ends_at, reminder.timer_at)
    until = min(filter(None, ends), default=at + timedelta(days=1))
    return until if until > at else None


def _too_late_reason(reminder: ReminderFacts, at: datetime) -> str | None:
    if reminder.hold_ends_at and reminder.hold_ends_at <= at:
        return "reservation_not_held"
    if reminder.timer_at and reminder.timer_at <= at:
        return "too_late"
    return "too_late" if reminder.deliver_by and reminder.deliver_by < at else None


def destination_wait(destination: DestinationFacts, *, now: datetime) -> Wait | None:
    """Return the wait that a destination imposes on all of its reminders, if there is one."""
    if destination.paused:
        return Wait(None, "paused")
    if destination.throttled_until and now < destination.throttled_until:
        return Wait(destination.throttled_until, "throttled")
    return None
