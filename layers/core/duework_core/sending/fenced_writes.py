"""The writes around a send. A start takes a fencing token, and only the worker that has it may finish or undo it."""

from collections.abc import Callable
from datetime import datetime

from duework_core.domain import decision
from duework_core.domain.outcomes import Progress, Result, next_state
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions, endings
from duework_core.store import reminder_transitions as transitions
from duework_core.store import table
from duework_core.store.lanes import Lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Reminder
from duework_core.store.writes import Guard, LostRace, save, save_change


def start(runtime: Runtime, reminder: Reminder, guard: Guard | None, *, now: datetime) -> Reminder:
    """Start an attempt, if the guard holds. Raise LostRace if it does not, or if the reminder has changed."""
    started = transitions.start(reminder, runtime.token(), runtime.settings, now=now)
    try:
        return save(runtime, started, guard=guard)
    except Exception:
        # Our write may have landed unseen, perhaps with a cancel on top of it since.
        stored = table.get(runtime, Reminder, reminder.id)
        if stored and stored.token == started.token:
            return stored
        raise


def finish(
    runtime: Runtime, started: Reminder, result: Result, lanes: Lanes, *, now: datetime
) -> Change[Reminder] | None:
    """Store an attempt's result. Return None if the lease was lost, and another worker has the reminder."""
    settings = runtime.settings
    on_unknown = lanes.destinations[started.destination].on_unknown
    destination = decisions.destination_facts(lanes, started.destination, now)

    def finished(reminder: Reminder) -> Change[Reminder]:
        facts = decisions.reminder_facts(settings, reminder, lanes)
        failing_since = decision.failing_since(facts, destination, started.updated_at)
        progress = Progress(
            attempts=reminder.attempt_count - (reminder.attempts_before_retry or 0),
            scheduled_at=reminder.next_attempt_at,
            ceiling_at=facts.ceiling_at,
            cancel_asked=bool(reminder.cancel_asked),
            destination_is_failing=destination.failing_since is not None,
            gives_up_at=decision.gives_up_at(facts, failing_since),
        )
        # A receipt shows that the provider took it, though its answer was lost.
        proven = Result("delivered") if reminder.receipts and result.outcome == "unknown" else result
        to = next_state(proven, progress, on_unknown, settings.retry_policy, now=now, random=runtime.random)
        moved = transitions.finish(reminder, result, to, in_doubt=proven.outcome == "unknown", now=now)
        moved.failing_since = failing_since if moved.is_pending else None
        return endings.with_report_and_fallback(runtime, moved, lanes, now=now)

    saved = _save_fenced(runtime, started, finished)
    endings.count_failures(runtime, [saved.row] if saved else [], lanes)
    return saved


def undo_start(
    runtime: Runtime, started: Reminder, before: Reminder, *, retry_at: datetime, now: datetime
) -> Change[Reminder] | None:
    """Undo a start that sent nothing. Return None if the lease was lost."""
    return _save_fenced(
        runtime, started, lambda row: Change(transitions.undo_start(row, before, retry_at=retry_at, now=now))
    )


def withhold(
    runtime: Runtime, started: Reminder, before: Reminder, reason: str, lanes: Lanes, *, now: datetime
) -> Change[Reminder] | None:
    """Undo a start, and suppress the reminder in the same write. Return None if the lease was lost."""

    def withheld(row: Reminder) -> Change[Reminder]:
        row = transitions.undo_start(row, before, retry_at=now, now=now)
        row = transitions.suppress(row, reason, None, now=now) if row.is_pending else row
        return endings.with_report_and_fallback(runtime, row, lanes, now=now)

    return _save_fenced(runtime, started, withheld)


def _save_fenced(
    runtime: Runtime, started: Reminder, transition: Callable[[Reminder], Change[Reminder]]
) -> Change[Reminder] | None:
    """Save a transition for as long as the token is ours. A cancel or an erasure changes only the version."""
    reminder = started
    while True:
        try:
            return save_change(runtime, transition(reminder))
        except LostRace:
            stored = table.get(runtime, Reminder, started.id)
            if not (stored and stored.token == started.token):
                return None
            if stored.version == reminder.version:  # it was the report or the fallback that lost, and it would again
                raise
            reminder = stored
