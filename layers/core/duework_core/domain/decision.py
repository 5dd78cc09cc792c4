"""When may this reminder go? Claim, start, `why` and the status all ask here."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Timing:
    """What the decision needs of a reminder."""

    next_attempt_at: datetime
    attempt_open: bool = False
    deliver_by: datetime | None = None
    hold_ends_at: datetime | None = None  # for a warning of that end
    timer_at: datetime | None = None  # for a step that comes before it


@dataclass(frozen=True)
class Gate:
    """What the decision needs of its destination."""

    paused: bool = False
    throttled_until: datetime | None = None


@dataclass(frozen=True)
class Send:
    pass


@dataclass(frozen=True)
class Wait:
    until: datetime | None  # None if only a person can end it
    reason: str


@dataclass(frozen=True)
class Suppress:
    reason: str


Decision = Send | Wait | Suppress


def decide(reminder: Timing, destination: Gate, *, now: datetime) -> Decision:
    if not reminder.attempt_open:  # an attempt whose worker died is settled whatever the time
        if reminder.hold_ends_at and reminder.hold_ends_at <= now:
            return Suppress("reservation_not_held")
        if reminder.timer_at and reminder.timer_at <= now:
            return Suppress("too_late")
        if reminder.deliver_by and reminder.deliver_by < now:
            return Suppress("too_late")
    if wait := held_up(destination, now=max(now, reminder.next_attempt_at)):
        return wait
    if now < reminder.next_attempt_at:
        return Wait(reminder.next_attempt_at, "not_due")
    return Send()


def held_up(destination: Gate, *, now: datetime) -> Wait | None:
    """The part of the decision that is the same for every reminder of a destination."""
    if destination.paused:
        return Wait(None, "paused")
    if destination.throttled_until and now < destination.throttled_until:
        return Wait(destination.throttled_until, "throttled")
    return None
