"""A reminder's transitions, one conditional write each. Any of them may raise Conflict."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from duework_core.domain import keys, states
from duework_core.domain.outcomes import Progress, Result, Step, next_step
from duework_core.domain.problems import Problem, conflict, not_found
from duework_core.domain.times import after, to_millis
from duework_core.settings import SKEW_SECONDS
from duework_core.store import entries
from duework_core.store.items import MAIN, Reminder, Reservation, Rule
from duework_core.store.table import Conflict, Guard, Table, rereading

ATTEMPTS_KEPT = 10
_RULE_SENDS = (states.ACTIVE, states.FINISHED)


def new(key: str, *, due_at: datetime, shards: int, now: datetime, **fields: Any) -> Reminder:
    id = keys.reminder_id(key)
    opened_at = max(due_at, now)  # a due time in the past is not the service running late
    return Reminder(
        Reminder.pk_of(id),
        MAIN,
        key=key,
        state=states.PENDING,
        shard=keys.shard_of(id, shards),
        due_at=due_at,
        next_attempt_at=opened_at,
        wake_at=opened_at,
        opened_at=opened_at,
        created_at=now,
        updated_at=now,
        **fields,
    )


def by_keys(table: Table, wanted: list[str]) -> list[Reminder]:
    return table.get_many(Reminder, map(keys.reminder_id, wanted))


def require(table: Table, id: str) -> Reminder:
    reminder = table.get(Reminder, id)
    if reminder is None:
        raise not_found("reminder with that key or id")
    return reminder


def _moved(reminder: Reminder, verb: str, step: Step, now: datetime, **values: Any) -> Reminder:
    assert states.allows(verb, reminder.state, step.state), (verb, reminder.state, step.state)
    if step.state not in states.LEASED:
        values |= {"wake_at": step.next_attempt_at, "next_attempt_at": step.next_attempt_at, "token": None}
    if step.state == states.PENDING and reminder.maybe_sent:
        values["possible_duplicate"] = True
    ended_at = now if step.state in states.ENDED else None
    return reminder.changed(state=step.state, reason=step.reason, updated_at=now, ended_at=ended_at, **values)


def is_claimable(reminder: Reminder, *, look_ahead_seconds: int, now: datetime) -> bool:
    if reminder.state == states.PENDING:
        return reminder.wake_at <= after(now, look_ahead_seconds)
    return reminder.state in states.LEASED and reminder.wake_at <= now


def claim(table: Table, reminder: Reminder, *, send_at: datetime, now: datetime) -> Reminder:
    lease_ends_at = after(send_at, table.settings.lease_seconds)
    return table.commit(_moved(reminder, "claim", Step(states.QUEUED), now, wake_at=lease_ends_at, token=None))


def put_back(table: Table, reminder: Reminder, *, now: datetime) -> Reminder:
    """Give up the lease with no attempt spent."""
    step = Step(states.PENDING, next_attempt_at=reminder.next_attempt_at)
    return table.commit(_moved(reminder, "put_back", step, now))


def suppress(table: Table, reminder: Reminder, reason: str, *, now: datetime) -> Reminder:
    return table.commit(_moved(reminder, "suppress", Step(states.SUPPRESSED, reason), now))


def lapsed_reason(reminder: Reminder, now: datetime) -> str | None:
    """Why time alone has made it pointless to send. An open attempt is settled whatever the time."""
    if reminder.attempt_open:
        return None
    if reminder.type == states.EXPIRING and reminder.expires_at <= now:
        return "reservation_not_held"
    return "too_late" if reminder.deliver_by and reminder.deliver_by < now else None


def _owner_guard(reminder: Reminder) -> Guard | None:
    if reminder.attempt_open:
        return None
    if reminder.type == states.EXPIRING:
        unchanged = (Reservation.state == states.HELD) & (Reservation.expires_at == reminder.expires_at)
        return Guard(Reservation, reminder.reservation_id, unchanged)
    if reminder.rule_id:
        return Guard(Rule, reminder.rule_id, Rule.state.is_in(*_RULE_SENDS))
    return None


def owner_reason(table: Table, reminder: Reminder) -> str | None:
    """Why its reservation or rule refuses a start, if it does."""
    if _owner_guard(reminder) is None:
        return None
    if reminder.rule_id:
        rule = table.get(Rule, reminder.rule_id)
        return None if rule and rule.state in _RULE_SENDS else "rule_inactive"
    return hold_reason(reminder, table.get(Reservation, reminder.reservation_id))


def hold_reason(reminder: Reminder, hold: Reservation | None) -> str | None:
    if hold is None or hold.state != states.HELD:
        return "reservation_not_held"
    return "reservation_extended" if hold.expires_at != reminder.expires_at else None


def start(table: Table, reminder: Reminder, *, now: datetime) -> Reminder:
    """Take a fresh token and count the attempt. An open attempt is taken over instead, to be settled."""
    settings = table.settings
    values: dict[str, Any] = {"token": table.token()}
    # The lease must outlast this function, or a stalled worker could send after a reclaim.
    if reminder.wake_at < after(now, settings.function_timeout_seconds + SKEW_SECONDS):
        values["wake_at"] = after(now, settings.lease_seconds)
    if not reminder.attempt_open:
        values["attempt_open"] = True
        values["attempt_count"] = reminder.attempt_count + 1
        values["first_attempt_at"] = reminder.first_attempt_at or now
        if not reminder.erased_at:
            attempt = {"n": reminder.attempt_count + 1, "at": to_millis(now)}
            values["attempts"] = [*(reminder.attempts or []), attempt][-ATTEMPTS_KEPT:]
    started = _moved(reminder, "start", Step(states.SENDING), now, **values)
    try:
        return table.commit(started, guard=_owner_guard(reminder))
    except Conflict:
        # Our write may have landed unseen, with a cancel on top of it since.
        stored = table.get(Reminder, reminder.id)
        if stored and stored.token == started.token:
            return stored
        raise


def finish(table: Table, lease: Reminder, result: Result, on_unknown: str, *, now: datetime) -> Reminder | None:
    """Record an attempt's result. None if the lease was lost, and another worker owns the reminder."""

    def finished(reminder: Reminder) -> Reminder:
        progress = Progress(
            attempts=reminder.attempt_count - (reminder.attempts_before_retry or 0),
            first_at=reminder.first_attempt_at,
            cancel_asked=bool(reminder.cancel_asked),
            endless=reminder.type == states.NOTICE,
        )
        step = next_step(result, progress, on_unknown, table.settings.retry_policy, now=now, random=table.random)
        if result.outcome == "unknown":
            reminder = reminder.changed(maybe_sent=True)
        facts = {"o": result.outcome, "r": result.reason, "d": result.detail}
        *earlier, last = lease.attempts or [{}]
        attempts = [*earlier, last | {name: value for name, value in facts.items() if value}]
        if reminder.erased_at:
            attempts = []
        return _moved(reminder, "finish", step, now, attempt_open=None, attempts=attempts or None)

    return _fenced(table, lease, finished)


def withdraw(table: Table, lease: Reminder, *, was_open: bool, at: datetime, now: datetime) -> Reminder | None:
    """Undo a start that sent nothing and learned nothing, to try again at `at`."""

    def withdrawn(reminder: Reminder) -> Reminder:
        step = Step(states.PENDING, next_attempt_at=at)
        if was_open:
            return _moved(reminder, "finish", step, now)
        if reminder.cancel_asked:
            step = Step(states.CANCELLED, "cancel_requested")
        count = reminder.attempt_count - 1
        first_at = reminder.first_attempt_at if count > (reminder.attempts_before_retry or 0) else None
        attempts = (reminder.attempts or [])[:-1] or None
        undone = {"attempt_count": count, "first_attempt_at": first_at, "attempts": attempts}
        return _moved(reminder, "finish", step, now, attempt_open=None, **undone)

    return _fenced(table, lease, withdrawn)


def _fenced(table: Table, lease: Reminder, change: Callable[[Reminder], Reminder]) -> Reminder | None:
    """A cancel or an erasure changes the version but not the token, and the write then goes ahead."""
    reminder: Reminder | None = lease
    while reminder and reminder.token == lease.token:
        try:
            return table.commit(change(reminder))
        except Conflict:
            reminder = table.get(Reminder, lease.id)
    return None


@rereading
def cancel(table: Table, id: str, actor: str, *, now: datetime) -> Reminder:
    """Returns it cancelled, or flagged while an attempt is open."""
    reminder = require(table, id)
    if reminder.state == states.CANCELLED:
        return reminder
    if reminder.state not in states.UNRESOLVED:
        raise conflict("already_finished", f"The reminder is already {reminder.state}.", state=reminder.state)
    if reminder.type == states.NOTICE:
        raise conflict("not_cancellable", "An expiry notice releases the caller's stock, so it cannot be cancelled.")
    if reminder.attempt_open:
        return table.commit(reminder.changed(cancel_asked=True, updated_at=now))
    cancelled = _moved(reminder, "cancel", Step(states.CANCELLED, "cancel_requested"), now, cancel_asked=True)
    if reminder.state == states.UNKNOWN:
        return table.commit(cancelled, entries.audit(table, actor, "reminder.cancel", now=now, key=reminder.key))
    return table.commit(cancelled)


def check_retry(table: Table, reminder: Reminder, *, allow_duplicate: bool, now: datetime) -> None:
    state = reminder.state
    if state not in (states.FAILED, states.UNKNOWN):
        detail = f"The reminder is {state}. Only a failed or unknown one can be retried."
        raise conflict("not_retryable", detail, state=state)
    if not reminder.has_content or not table.settings.retention.keeps_content(reminder.ended_at, now):
        raise conflict("content_purged", "Its content is gone. Create a reminder under a new key.")
    if reminder.cancel_asked:
        raise conflict("cancel_requested", "A cancel was asked for it. Create a reminder under a new key.")
    if state == states.UNKNOWN and not allow_duplicate:
        raise may_have_been_sent()


def may_have_been_sent() -> Problem:
    return conflict("possible_duplicate", 'An unknown reminder may have been sent. Pass "allow_duplicate": true.')


@rereading
def retry(table: Table, id: str, actor: str, *, allow_duplicate: bool, now: datetime) -> Reminder:
    reminder = require(table, id)
    check_retry(table, reminder, allow_duplicate=allow_duplicate, now=now)
    fresh = {"opened_at": now, "attempts_before_retry": reminder.attempt_count, "first_attempt_at": None}
    return table.commit(
        _moved(reminder, "retry", Step(states.PENDING, next_attempt_at=max(now, reminder.due_at)), now, **fresh),
        entries.audit(table, actor, "reminder.retry", now=now, key=reminder.key, was=reminder.state),
    )


@rereading
def resolve(table: Table, id: str, actor: str, state: str, note: str, *, now: datetime) -> Reminder:
    reminder = require(table, id)
    if (reminder.state, reminder.reason) == (state, "resolved"):
        return reminder
    if reminder.state != states.UNKNOWN:
        detail = f"The reminder is {reminder.state}. Only an unknown one can be resolved."
        raise conflict("not_unknown", detail, state=reminder.state)
    return table.commit(
        _moved(reminder, "resolve", Step(state, "resolved"), now),
        entries.audit(table, actor, "reminder.resolve", now=now, key=reminder.key, state=state, note=note),
    )
