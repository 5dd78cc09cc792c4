"""Creating, cancelling, retrying and resolving reminders."""

from dataclasses import dataclass
from datetime import datetime

from duework_core.actions import batches, checks, cursors, reminder_effects, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Millis, Paging
from duework_core.actions.reminder_views import require, view
from duework_core.actions.responses import Page
from duework_core.domain import keys, reminders, states
from duework_core.domain.content import Envelope
from duework_core.domain.errors import Conflict, Invalid, Refusal
from duework_core.domain.times import after, to_millis
from duework_core.sending import claims, endings, superseding
from duework_core.store import lookups
from duework_core.store import reminder_transitions as transitions
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Reminder
from duework_core.store.writes import retry_lost_race, save, save_change


@dataclass(frozen=True)
class ReminderSpec:
    key: str
    envelope: Envelope
    due_at: datetime | None
    delay_seconds: float | None
    deliver_by: datetime | None


def _save_once(call: Call, spec: ReminderSpec, lanes: Lanes) -> tuple[Reminder, bool]:
    envelope = spec.envelope

    def create() -> Reminder:
        now = call.now()
        checks.destination(lanes, envelope.destination)
        due_at = spec.due_at or after(now, spec.delay_seconds or 0)
        if spec.deliver_by and spec.deliver_by <= due_at:
            raise Invalid("deliver_by: must be later than the due time.")
        checks.check_envelope(lanes, envelope, {"due_at": due_at})
        reminder = Reminder.new(
            spec.key, lanes, type=states.DUE, destination=envelope.destination, due_at=due_at, now=now
        )
        reminder.set_envelope(envelope, call.traceparent)
        reminder.deliver_by = spec.deliver_by
        return save(call.runtime, reminder)

    return checks.create_once(call, Reminder, keys.reminder_id(spec.key), envelope.fingerprint, create, id_field="key")


def create(call: Call, spec: ReminderSpec) -> tuple[responses.Reminder, bool]:
    """Create a reminder, unless this request already has. Return it, and whether it is new."""
    [result] = create_each(call, [spec])
    if isinstance(result, Exception):
        raise result
    return result


def create_each(call: Call, batch: list[ReminderSpec]) -> list[tuple[responses.Reminder, bool] | Exception]:
    """Create reminders, and return a result for each, in order. One that fails spoils no other."""
    lanes = read_lanes(call.runtime, (name for spec in batch for name in spec.envelope.destinations))
    stored: dict[str, Reminder] = {}

    def create_one(spec: ReminderSpec) -> tuple[responses.Reminder, bool]:
        reminder, created = _save_once(call, spec, lanes)
        stored[reminder.id] = reminder
        return view(call, reminder, lanes), created

    results = batches.run_each(call, batch, create_one, key=lambda spec: spec.key)
    claims.hand_off(call.runtime, list(stored.values()), lanes)
    return results


def cancel(call: Call, id: str) -> responses.Reminder:
    return view(call, save_cancelled(call, id))


@retry_lost_race
def save_cancelled(call: Call, id: str, *, even_notice: bool = False) -> Reminder:
    """Cancel a reminder, or flag it while an attempt is open."""
    reminder = require(call, id)
    if reminder.state == states.CANCELLED:
        return reminder
    is_notice = reminder.is_notice and not even_notice
    reminders.check_cancel(reminder.state, is_notice=is_notice, fallback_key=reminder.fallback_key)
    audit = [call.audit("reminder.cancel", key=reminder.key)] if reminder.state == states.UNKNOWN else []
    now = call.now()
    change = Change(
        transitions.cancel(reminder, call.actor, now=now), superseding.withdraw(call.runtime, reminder, now)
    )
    saved = save_change(call.runtime, change, *audit)
    claims.hand_off_again(call.runtime, saved.made)
    return saved.row


@retry_lost_race
def resolve(call: Call, id: str, state: str, note: str, expected_attempts: int | None) -> responses.Reminder:
    runtime = call.runtime
    reminder = require(call, id)
    now = call.now()
    if (reminder.state, reminder.reason) == (state, "resolved"):
        return view(call, reminder)
    reminders.check_resolve(reminder.state)
    reminders.check_attempt_count(reminder.attempt_count, expected_attempts)
    audit = call.audit("reminder.resolve", key=reminder.key, state=state, note=note)
    resolved = transitions.resolve(reminder, state, call.actor, note, now=now)
    change = endings.with_report_and_fallback(runtime, resolved, read_lanes(runtime, [reminder.destination]), now=now)
    saved = save_change(runtime, change, audit)
    claims.hand_off(runtime, saved.made)
    return view(call, saved.row)


def retry(call: Call, id: str, *, allow_duplicate: bool, expected_attempts: int | None) -> responses.Reminder:
    reminder = _save_retried(
        call, id, allow_duplicate=allow_duplicate, expected_attempts=expected_attempts, now=call.now()
    )
    claims.hand_off(call.runtime, [reminder])
    return view(call, reminder)


def _check_retry(call: Call, reminder: Reminder, *, allow_duplicate: bool) -> None:
    reminders.check_retry(
        reminder.state,
        has_content=views.has_content(call, reminder),
        cancel_asked=bool(reminder.cancel_asked),
        fallback_key=reminder.fallback_key,
        allow_duplicate=allow_duplicate,
    )
    lanes = read_lanes(call.runtime, [reminder.destination])
    if cause := reminder_effects.why_no_retry(call, reminder, lanes, call.now()):
        raise Conflict("not_retryable", f"A retry would not be sent, because {cause}.", state=reminder.state)


@retry_lost_race
def _save_retried(
    call: Call, id: str, *, allow_duplicate: bool, expected_attempts: int | None, now: datetime
) -> Reminder:
    reminder = require(call, id)
    reminders.check_attempt_count(reminder.attempt_count, expected_attempts)
    _check_retry(call, reminder, allow_duplicate=allow_duplicate)
    audit = call.audit("reminder.retry", key=reminder.key, destination=reminder.destination, was=reminder.state)
    return save(call.runtime, transitions.retry(reminder, call.actor, now=now), audit)


def retry_all(
    call: Call,
    destination: str,
    state: str,
    paging: Paging,
    *,
    only: list[str] | None,
    unchanged_since: datetime | None,
    allow_duplicate: bool,
    dry_run: bool,
) -> Page[str]:
    """Retry a page of a destination's failed or unknown reminders, and return their keys."""
    runtime = call.runtime
    now = call.now()
    lanes = read_lanes(runtime, [destination])
    checks.destination(lanes, destination)
    reminders.check_duplicate(state, allow_duplicate=allow_duplicate)
    listing = ("retry-all", destination, state)
    began, inner = (
        cursors.decode(listing, paging.cursor, tuple[Millis, str]) if paging.cursor else (to_millis(now), None)
    )
    shards = lanes.shards_of([destination])
    if only is None:
        found, inner = cursors.in_order(call, listing, Reminder, shards, state, Paging(paging.limit, inner))
    else:
        found = [row for row in lookups.reminders_by_key(runtime, only) if row.destination == destination]
        inner = None

    def retried(row: Reminder) -> Reminder | None:
        try:
            _check_retry(call, row, allow_duplicate=allow_duplicate)
            if dry_run:
                return row
            return _save_retried(
                call, row.id, allow_duplicate=allow_duplicate, expected_attempts=row.attempt_count, now=now
            )
        except Refusal:
            return None

    rows = [row for row in found if row.state == state and not (unchanged_since and row.updated_at > unchanged_since)]
    if paging.cursor:  # one that fails again at once re-enters the index, and must not be met on a later page
        rows = [row for row in rows if not row.attempts_before_retry or to_millis(row.opened_at) < began]
    done = [row for row in runtime.threads.each(retried, rows) if row]
    claims.hand_off(runtime, done, lanes)
    next_cursor = cursors.encode(listing, [began, inner]) if inner else None
    return Page[str](items=[row.key for row in done], next_cursor=next_cursor)
