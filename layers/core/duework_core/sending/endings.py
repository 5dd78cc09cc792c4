"""Ending a reminder. Its report and its fallback are saved in the same write (G15)."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypeGuard

from duework_core.domain import content, decision, endings, keys, numbers, states
from duework_core.domain.decision import End
from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions, superseding, withholding
from duework_core.store import owner_kinds, table
from duework_core.store import reminder_transitions as transitions
from duework_core.store.hints import DestinationState
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Ending, Reference, Reminder
from duework_core.store.writes import save_change

_FAILURES_APART_SECONDS = 10  # or thousands that fail together would all write to one row


def with_report_and_fallback(
    runtime: Runtime, reminder: Reminder, lanes: Lanes, *, events: list[str] | None = None, now: datetime
) -> Change[Reminder]:
    """Return a reminder that has just moved, with the reminders that follow from that. Nothing is saved yet.

    `events` is what this write is the first to tell. By default, that is the reminder's new state.
    """
    events = events or endings.events_of(reminder.state, reminder.receipts or ())
    made = []
    needs_fallback = endings.needs_fallback(events, maybe_sent=bool(reminder.maybe_sent), reason=reminder.reason)
    # An erasure may have removed the content since the row was read. The save then fails, and is decided again.
    text = table.content(reminder) if needs_fallback and may_fall_back(runtime, reminder, now) else None
    if text and not withholding.bars_fallback(reminder, content.decode(text), lanes):
        made.append(fallback := _fallback(runtime, reminder, text, now))
        reminder = reminder.copy()
        reminder.fallback_key = fallback.key
    destination = lanes.destinations.get(reminder.destination)
    if destination and (reports := destination.reports) and not destination.is_newer_than(reminder):
        is_report = reminder.is_report or reminder.event_type in states.REPORTS  # or a replay of one
        for event in endings.to_report(events, reports["on"], is_report=is_report):
            made.append(_report(runtime, reminder, event, reports["destination"], lanes, now))
            made[-1].generation = destination.reports_generation
            reminder = reminder.copy()
            reminder.report_keys = [*(reminder.report_keys or []), made[-1].key][-transitions.ATTEMPTS_KEPT :]
    return Change(reminder, made)


def unsent(runtime: Runtime, reminder: Reminder, end: End, lanes: Lanes, *, now: datetime) -> Change[Reminder]:
    """Return a reminder as the sending decision ends it. One that its owner has called off has not failed."""
    refusal = owner_kinds.refusals(runtime, [reminder], now).get(reminder.id) if end.state == states.FAILED else None
    return _ended(
        runtime, reminder, End(states.SUPPRESSED, refusal) if _is_call_off(refusal) else end, lanes, None, now
    )


def refused(
    runtime: Runtime, reminder: Reminder, refusal: str, lanes: Lanes, actor: str | None = None, *, now: datetime
) -> Change[Reminder]:
    """Return a reminder as ended by its owner's refusal. `actor` is the caller who is changing the owner now."""
    facts = decisions.reminder_facts(runtime.settings, reminder, lanes)
    overdue = decision.past_cutoff(facts, lanes.earliest(now))
    end = End(states.SUPPRESSED, refusal)
    if not _is_call_off(refusal):
        end = overdue or decision.missed(facts, now)
    elif actor and overdue and overdue.state == states.FAILED:
        end = overdue  # it had failed already, though no pass has seen that, as under a pause
    return _ended(runtime, reminder, end, lanes, actor, now)


def _is_call_off(refusal: str | None) -> TypeGuard[str]:
    return refusal not in (None, "too_late")


def _ended(
    runtime: Runtime, reminder: Reminder, end: End, lanes: Lanes, actor: str | None, now: datetime
) -> Change[Reminder]:
    if end.state == states.FAILED:
        row = transitions.give_up(reminder, end.reason, now=now)
    else:
        row = transitions.suppress(reminder, end.reason, actor, now=now)
    return with_report_and_fallback(runtime, row, lanes, now=now)


def save(runtime: Runtime, change: Change[Reminder], lanes: Lanes) -> Change[Reminder]:
    """Save a transition that may have ended the reminder."""
    saved = save_change(runtime, change)
    count_failures(runtime, [saved.row], lanes)
    return saved


def count_failures(runtime: Runtime, saved: Iterable[Reminder], lanes: Lanes) -> None:
    """Tell the alarms and the status of those of these reminders that have just failed."""
    for row in (row for row in saved if row.state == states.FAILED and not runtime.rehearsal):
        if lanes.raises_alarms(row.destination):
            runtime.meter.count("TerminalFailures")
            runtime.meter.count("FailedNotices", row.is_notice or row.is_report)
        hints = lanes.hints(row.destination)
        if not hints.reminder_failed_at or after(hints.reminder_failed_at, _FAILURES_APART_SECONDS) < row.ended_at:
            with runtime.best_effort("noting a failure", destination=row.destination):
                hints.record(DestinationState.reminder_failed_at.set(row.ended_at))


def settled(
    runtime: Runtime, reminder: Reminder, lanes: Lanes, ran_until: datetime, *, now: datetime
) -> Change[Reminder]:
    """Return a reminder that was due in the old stack, marked if that may have sent it. Nothing is saved yet."""
    was_free = reminder.was_due_in_old_stack(decisions.last_free_at(reminder, lanes, ran_until))
    if was_free or reminder.attempt_open:
        row = transitions.doubt(reminder, parks=lanes.parks_unknown(reminder.destination), now=now)
        return with_report_and_fallback(runtime, row, lanes, now=now)
    if (decisions.window_of(reminder, lanes) or {}).get("when_closed") == "skip" and reminder.due_at <= ran_until:
        return unsent(runtime, reminder, End(states.SUPPRESSED, "window_closed"), lanes, now=now)
    return Change(transitions.spare(reminder, now=now))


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
    fallback.set_content(numbers.dumps(content.for_fallback(content.decode(text))))
    fallback.timezone = first.timezone
    fallback.fallback_for = Reference(id=first.id, key=first.key)
    fallback.subject = first.subject
    fallback.window = first.window
    fallback.deliver_by = first.deliver_by
    fallback.event_type = first.event_type
    fallback.traceparent = first.traceparent
    fallback.inherit_owner(superseding.with_present_cutoff(runtime, first))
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
