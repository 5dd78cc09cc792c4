"""A reminder's report and fallback, which are saved in the same write that ends it (G15)."""

from datetime import datetime

from duework_core.domain import content, endings, keys, numbers, states
from duework_core.runtime.services import Runtime
from duework_core.store import reminder_transitions as transitions
from duework_core.store import table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Ending, Reference, Reminder
from duework_core.store.writes import save_change


def with_report_and_fallback(
    runtime: Runtime, reminder: Reminder, lanes: Lanes, *, events: list[str] | None = None, now: datetime
) -> Change[Reminder]:
    """Return a reminder that has just moved, with the reminders that follow from that. Nothing is saved yet.

    `events` is what this write is the first to tell. By default, that is the reminder's new state.
    """
    events = events or endings.events_of(reminder.state, reminder.receipts or ())
    made = []
    never_arrived = endings.never_arrived(events, maybe_sent=bool(reminder.maybe_sent), reason=reminder.reason)
    # An erasure may have removed the content since the row was read. The save then fails, and is decided again.
    if never_arrived and may_fall_back(runtime, reminder, now) and (text := table.content(reminder)):
        made.append(fallback := _fallback(runtime, reminder, text, now))
        reminder = reminder.copy()
        reminder.fallback_key = fallback.key
    destination = lanes.destinations.get(reminder.destination)
    if destination and (reports := destination.reports):
        is_report = reminder.is_report or reminder.event_type in states.REPORTS  # or a replay of one
        for event in endings.to_report(events, reports["on"], is_report=is_report):
            made.append(_report(runtime, reminder, event, reports["destination"], lanes, now))
            reminder = reminder.copy()
            reminder.report_keys = [*(reminder.report_keys or []), made[-1].key][-transitions.ATTEMPTS_KEPT :]
    return Change(reminder, made)


def suppressed(
    runtime: Runtime, reminder: Reminder, reason: str, lanes: Lanes, actor: str | None = None, *, now: datetime
) -> Change[Reminder]:
    """Return a reminder as suppressed, with any report of that. Nothing is saved yet."""
    return with_report_and_fallback(runtime, transitions.suppress(reminder, reason, actor, now=now), lanes, now=now)


def suppress(
    runtime: Runtime, reminder: Reminder, reason: str, lanes: Lanes, actor: str | None = None, *, now: datetime
) -> Change[Reminder]:
    return save_change(runtime, suppressed(runtime, reminder, reason, lanes, actor, now=now))


def doubted(runtime: Runtime, reminder: Reminder, lanes: Lanes, *, now: datetime) -> Change[Reminder]:
    """Return a reminder as one that the old stack may have sent, with any report of that. Nothing is saved yet."""
    row = transitions.doubt(reminder, parks=lanes.parks_unknown(reminder.destination), now=now)
    return with_report_and_fallback(runtime, row, lanes, now=now)


def may_fall_back(runtime: Runtime, reminder: Reminder, now: datetime) -> bool:
    return endings.may_fall_back(
        has_fallback=bool(reminder.fallback_to),
        has_content=reminder.keeps_content(runtime.settings.retention, now) and not reminder.erased_at,
        has_fallen_back=bool(reminder.fallback_key),
        was_cancelled=bool(reminder.cancel_asked),
    )


def _fallback(runtime: Runtime, first: Reminder, text: str, now: datetime) -> Reminder:
    key = keys.follower_key("fallback", first.id, runtime.token())
    lanes = read_lanes(runtime, [first.fallback_to])
    fallback = Reminder.new(key, lanes, type=first.type, destination=first.fallback_to, due_at=first.due_at, now=now)
    fallback.content = numbers.dumps(content.for_fallback(content.decode(text)))
    fallback.fallback_for = Reference(id=first.id, key=first.key)
    fallback.subject = first.subject
    fallback.window = first.window
    fallback.deliver_by = first.deliver_by
    fallback.event_type = first.event_type
    fallback.traceparent = first.traceparent
    fallback.inherit_owner(first)
    return fallback


def _report(runtime: Runtime, ended: Reminder, event: str, destination: str, lanes: Lanes, now: datetime) -> Reminder:
    key = keys.follower_key("report", ended.id, runtime.token())
    report = Reminder.new(key, lanes, type=f"reminder.{event}", destination=destination, due_at=now, now=now)
    report.subject = ended.subject
    report.traceparent = ended.traceparent
    report.content = "{}"
    report.report_of = Ending(
        id=ended.id,
        key=ended.key,
        destination=ended.destination,
        state=ended.state,
        reason=ended.reason,
        attempt_count=ended.attempt_count,
    )
    return report
