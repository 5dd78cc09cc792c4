"""When may this reminder go? Claim, start, `why` and the status all ask here."""

from dataclasses import dataclass
from datetime import datetime

from duework_core.domain.calendars import Calendar


@dataclass(frozen=True)
class Window:
    calendar: Calendar | None  # None if it cannot be read, and so never opens
    skips: bool = False


@dataclass(frozen=True)
class Timing:
    """What the decision needs of a reminder."""

    next_attempt_at: datetime
    attempt_open: bool = False
    deliver_by: datetime | None = None
    hold_ends_at: datetime | None = None  # for a warning of that end
    timer_at: datetime | None = None  # for a step that comes before it
    window: Window | None = None
    is_probe: bool = False


@dataclass(frozen=True)
class Gate:
    """What the decision needs of its destination."""

    paused: bool = False
    throttled_until: datetime | None = None
    failing: bool = False


@dataclass(frozen=True)
class Send:
    pass


@dataclass(frozen=True)
class Wait:
    until: datetime | None  # None if nobody can say
    reason: str
    excused: bool = False  # it is not lateness, and does not run down the retry ceiling


@dataclass(frozen=True)
class Suppress:
    reason: str


Decision = Send | Wait | Suppress


def decide(reminder: Timing, destination: Gate, *, now: datetime) -> Decision:
    is_attempt = not reminder.attempt_open  # an attempt whose worker died sends nothing, and is settled at any time
    if is_attempt and (reason := _lapsed(reminder, now)):
        return Suppress(reason)
    wanted_at = max(now, reminder.next_attempt_at)
    if wait := held_up(destination, now=wanted_at, may_try=reminder.is_probe or not is_attempt):
        return wait
    if is_attempt and (window := reminder.window):
        opens_at = window.calendar.next_open(wanted_at) if window.calendar else None
        if opens_at is None:
            return Wait(None, "window")
        if opens_at > wanted_at:
            if not window.skips and not _lapsed(reminder, opens_at):
                return Wait(opens_at, "window", excused=True)
            if wanted_at == now:  # no sooner, since the calendar may yet be edited
                return Suppress("window_closed" if window.skips else "too_late")
    if now < reminder.next_attempt_at:
        return Wait(reminder.next_attempt_at, "not_due")
    return Send()


def _lapsed(reminder: Timing, at: datetime) -> str | None:
    if reminder.hold_ends_at and reminder.hold_ends_at <= at:
        return "reservation_not_held"
    if reminder.timer_at and reminder.timer_at <= at:
        return "too_late"
    return "too_late" if reminder.deliver_by and reminder.deliver_by < at else None


def held_up(destination: Gate, *, now: datetime, may_try: bool = False) -> Wait | None:
    """The part of the decision that is the same for every reminder of a destination."""
    if destination.paused:
        return Wait(None, "paused")
    if destination.failing and not may_try:
        return Wait(None, "failing")
    if destination.throttled_until and now < destination.throttled_until:
        return Wait(destination.throttled_until, "throttled")
    return None
