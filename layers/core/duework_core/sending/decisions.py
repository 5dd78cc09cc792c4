"""Gathers the facts that the sending decision needs from stored rows, and asks it."""

from datetime import datetime

from duework_core.domain import decision, states
from duework_core.domain.decision import Decision, DestinationFacts, ReminderFacts, Wait, Window
from duework_core.runtime.settings import Settings
from duework_core.store.lanes import Lanes
from duework_core.store.reminders import Reminder


def decide(settings: Settings, reminder: Reminder, lanes: Lanes, *, now: datetime) -> Decision:
    facts = ReminderFacts(
        next_attempt_at=reminder.next_attempt_at,
        attempt_open=bool(reminder.attempt_open),
        deliver_by=reminder.deliver_by,
        hold_ends_at=reminder.too_late_at if reminder.type == states.EXPIRING else None,
        timer_at=reminder.too_late_at if reminder.warns_of_timer else None,
        window=_window(reminder, lanes),
        is_retry=reminder.first_attempt_at is not None,
        ceiling_at=reminder.ceiling_at(settings.retry_max_seconds),
        is_probe=lanes.hints(reminder.destination).probe == reminder.next_attempt_name,
    )
    return decision.decide(facts, _destination_facts(lanes, reminder.destination), now=now)


def waits_for_destination(settings: Settings, reminder: Reminder, lanes: Lanes, *, now: datetime) -> bool:
    """Say whether the reminder must wait because its destination is paused, throttled or failing."""
    wait = decide(settings, reminder, lanes, now=max(now, reminder.next_attempt_at))
    return isinstance(wait, Wait) and wait.reason in ("paused", "throttled", "failing")


def destination_wait(lanes: Lanes, name: str, *, now: datetime) -> Wait | None:
    return decision.destination_wait(_destination_facts(lanes, name), now=now)


def window_of(reminder: Reminder, lanes: Lanes) -> dict[str, str] | None:
    """Return the reminder's own window, or else its destination's. Notices and reports have none."""
    if reminder.is_notice or reminder.is_report:
        return None
    destination = lanes.destinations.get(reminder.destination)
    return reminder.window or (destination.window if destination else None)


def window_in_force(reminder: Reminder, lanes: Lanes) -> dict[str, str] | None:
    """Return its window, with the zone that the calendar is read in."""
    window = window_of(reminder, lanes)
    parsed = _window(reminder, lanes)
    zone_name = parsed.calendar.zone.key if parsed and parsed.calendar else "UTC"
    return window and {**window, "timezone": zone_name}


def next_opening(reminder: Reminder, lanes: Lanes, at: datetime) -> datetime | None:
    """Return the first time from `at` on at which its window is open, as the calendar is now."""
    window = _window(reminder, lanes)
    if window is None:
        return at
    return window.calendar.next_open(at) if window.calendar else None


def _window(reminder: Reminder, lanes: Lanes) -> Window | None:
    window = window_of(reminder, lanes)
    if not window:
        return None
    stored = lanes.calendar(window["calendar"])
    calendar = stored.calendar(window.get("timezone")) if stored and stored.readable else None
    return Window(calendar, skips=window.get("when_closed") == "skip")


def _destination_facts(lanes: Lanes, name: str) -> DestinationFacts:
    hints = lanes.hints(name)
    return DestinationFacts(
        restoring=lanes.is_restoring,
        paused=lanes.is_paused(name),
        throttled_until=hints.throttled_until,
        failing=hints.failing_since is not None,
        holds_unknown=lanes.parks_unknown(name),
    )
