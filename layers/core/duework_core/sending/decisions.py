"""Puts stored rows to the sending decision."""

from datetime import datetime

from duework_core.domain import decision, states
from duework_core.domain.decision import Decision, Gate, Timing, Wait, Window
from duework_core.runtime.settings import Settings
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder


def decide(settings: Settings, reminder: Reminder, known: Lanes, *, now: datetime) -> Decision:
    timing = Timing(
        next_attempt_at=reminder.next_attempt_at,
        attempt_open=bool(reminder.attempt_open),
        deliver_by=reminder.deliver_by,
        hold_ends_at=reminder.expires_at if reminder.type == states.EXPIRING else None,
        timer_at=reminder.timer_at if reminder.warns_of_timer else None,
        window=_window(reminder, known),
        is_retry=reminder.first_attempt_at is not None,
        ceiling_at=reminder.ceiling_at(settings.retry_max_seconds),
        is_probe=known.learned(reminder.destination).probe == reminder.next_attempt_name,
    )
    return decision.decide(timing, _gate(known, reminder.destination), now=now)


def waits_for_destination(settings: Settings, reminder: Reminder, known: Lanes, *, now: datetime) -> bool:
    """Say whether the reminder must wait because its destination is paused, throttled or failing."""
    wait = decide(settings, reminder, known, now=max(now, reminder.next_attempt_at))
    return isinstance(wait, Wait) and wait.reason != "window"


def held_up(known: Lanes, name: str, *, now: datetime) -> Wait | None:
    return decision.held_up(_gate(known, name), now=now)


def window_of(reminder: Reminder, known: Lanes) -> dict[str, str] | None:
    """Its own, or else its destination's."""
    if reminder.is_notice or reminder.is_report:
        return None
    destination = known.destinations.get(reminder.destination)
    window: dict[str, str] | None = reminder.window or (destination.window if destination else None)
    return window


def _window(reminder: Reminder, known: Lanes) -> Window | None:
    window = window_of(reminder, known)
    if not window:
        return None
    stored = known.calendar(window["calendar"])
    calendar = stored.calendar(window.get("timezone")) if stored and stored.readable else None
    return Window(calendar, skips=window.get("when_closed") == "skip")


def _gate(known: Lanes, name: str) -> Gate:
    learned = known.learned(name)
    destination = known.destinations.get(name)
    return Gate(
        paused=known.is_paused(name),
        throttled_until=learned.throttled_until,
        failing=learned.failing_since is not None,
        holds_unknown=destination is not None and destination.on_unknown == "hold",
    )
