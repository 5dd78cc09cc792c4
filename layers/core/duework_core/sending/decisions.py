"""Gathers the facts that the sending decision needs from stored rows, and asks it."""

from datetime import datetime

from duework_core.channels import CHANNELS
from duework_core.domain import decision
from duework_core.domain.decision import Decision, DestinationFacts, Fallback, ReminderFacts, Send, Wait, Window
from duework_core.domain.times import EPOCH, MILLISECOND, after
from duework_core.runtime.settings import TICK_SECONDS, Settings
from duework_core.store.calendars import StoredCalendar
from duework_core.store.destinations import Destination
from duework_core.store.lanes import Lanes
from duework_core.store.reminders import Reminder


def decide(settings: Settings, reminder: Reminder, lanes: Lanes, *, now: datetime) -> Decision:
    destination = destination_facts(lanes, reminder.destination, now)
    return decision.decide(reminder_facts(settings, reminder, lanes), destination, now=now)


def reminder_facts(settings: Settings, reminder: Reminder, lanes: Lanes) -> ReminderFacts:
    past_deliver_by = reminder.deliver_by and reminder.deliver_by + MILLISECOND
    may_be_repeat = reminder.from_restore or reminder.maybe_sent  # of a request that the old stack had in time
    return ReminderFacts(
        ready_at=reminder.due_at if may_be_repeat else max(reminder.created_at, reminder.due_at),
        next_attempt_at=reminder.next_attempt_at,
        attempt_open=bool(reminder.attempt_open),
        too_late_at=min(filter(None, [past_deliver_by, reminder.too_late_at]), default=None),
        superseded_at=reminder.superseded_at,
        window=_window(reminder, lanes),
        fallback=_fallback(settings, reminder, lanes),
        is_retry=reminder.first_attempt_at is not None,
        ceiling_at=reminder.ceiling_at(settings.retry_max_seconds),
        is_probe=lanes.hints(reminder.destination).probe == reminder.next_attempt_name,
    )


def _fallback(settings: Settings, reminder: Reminder, lanes: Lanes) -> Fallback | None:
    if not reminder.fallback_to or reminder.fallback_key or reminder.maybe_sent:
        return None
    until_ceiling = None if reminder.first_attempt_at else settings.retry_max_seconds  # an untried one has no ceiling
    return Fallback(fallback_after_seconds(reminder, lanes) or until_ceiling, reminder.failing_since)


def fallback_after_seconds(reminder: Reminder, lanes: Lanes) -> int | None:
    destination = lanes.destinations.get(reminder.destination)
    channel = CHANNELS.get(destination.channel) if destination else None
    return reminder.fallback_after_seconds or (channel.fallback_after_seconds if channel else None)


def expected_at(settings: Settings, reminder: Reminder, lanes: Lanes, *, now: datetime) -> datetime | None:
    """Return when a waiting reminder should go, if its destination is well by then. None means that it will not go."""
    at = max(now, reminder.next_attempt_at)
    facts = reminder_facts(settings, reminder, lanes)
    while isinstance(wait := decision.decide(facts, DestinationFacts(), now=at), Wait) and wait.until:
        at = wait.until
    return at if isinstance(wait, Send) else None


def waits_for_destination(settings: Settings, reminder: Reminder, lanes: Lanes, *, now: datetime) -> bool:
    """Say whether the reminder must wait because its destination is paused, throttled or failing."""
    wait = decide(settings, reminder, lanes, now=max(now, reminder.next_attempt_at))
    return isinstance(wait, Wait) and wait.reason in ("paused", "throttled", "failing")


def destination_wait(lanes: Lanes, name: str, *, now: datetime) -> Wait | None:
    return decision.destination_wait(destination_facts(lanes, name, now), now=now)


def window_of(reminder: Reminder, lanes: Lanes) -> dict[str, str] | None:
    """Return the reminder's own window, or else its destination's. Notices and reports have none.

    Quiet hours are the person's own, so they are read in the work's zone. A timer's own calendar is office hours.
    """
    if reminder.is_notice or reminder.is_report:
        return None
    destination = lanes.destinations.get(reminder.destination)
    window = reminder.window or (destination.window if destination else None)
    if window and reminder.is_to_person and reminder.timezone and window["calendar"] != reminder.timer_calendar:
        return {"timezone": reminder.timezone} | window
    return window


def window_in_force(reminder: Reminder, lanes: Lanes) -> dict[str, str] | None:
    """Return its window, with the zone that the calendar is read in."""
    window = window_of(reminder, lanes)
    parsed = _window(reminder, lanes)
    zone_name = parsed.calendar.zone.key if parsed and parsed.calendar else "UTC"
    return window and {**window, "timezone": zone_name}


def next_opening(reminder: Reminder, lanes: Lanes, at: datetime) -> datetime | None:
    """Return the first time from `at` on at which its window is open, as the calendar is now."""
    window = _window(reminder, lanes)
    return window.next_open(at) if window else at


def last_free_at(reminder: Reminder, lanes: Lanes, ran_until: datetime) -> datetime:
    """Return the last moment since the backup at which its window let the old stack send, or else EPOCH."""
    named = window_of(reminder, lanes)
    window = _window(reminder, lanes)
    if not (named and window):
        return ran_until
    sources = (lanes.calendar(named["calendar"]), None if reminder.window else lanes.destinations[reminder.destination])
    rows = (row for row in sources if isinstance(row, StoredCalendar | Destination))
    if any(row.updated_at > max(row.created_at, lanes.backup_at) for row in rows):
        return ran_until  # nobody knows when the old stack had that edit
    at = window.last_open(ran_until)
    return at if after(at, TICK_SECONDS) >= lanes.backup_at else EPOCH  # a backup can lack its last moments


def _window(reminder: Reminder, lanes: Lanes) -> Window | None:
    window = window_of(reminder, lanes)
    if not window:
        return None
    stored = lanes.calendar(window["calendar"])
    calendar = stored.calendar(window.get("timezone")) if isinstance(stored, StoredCalendar) else None
    is_first_try_of_deadline = window["calendar"] == reminder.timer_calendar and not reminder.first_attempt_at
    return Window(calendar, window.get("when_closed") == "skip", reminder.due_at if is_first_try_of_deadline else None)


def destination_facts(lanes: Lanes, name: str, now: datetime) -> DestinationFacts:
    hints = lanes.hints(name)
    opened_at = hints.failing_since  # read once, since another thread's write may remove it
    is_failing = opened_at is not None and hints.has_recent_failures(now)
    return DestinationFacts(
        restoring=lanes.is_restoring,
        paused=lanes.is_paused(name),
        throttled_until=hints.throttled_until,
        failing_since=max(opened_at, lanes.stack_row.resumed_at or opened_at) if is_failing else None,
        recovered_at=hints.recovered_at,
        holds_unknown=lanes.parks_unknown(name),
    )
