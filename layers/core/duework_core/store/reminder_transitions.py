"""A reminder's transitions. Each returns a changed copy to save, and follows an edge of `states.EDGES`."""

from datetime import datetime

from duework_core.domain import states
from duework_core.domain.outcomes import NextState, Result
from duework_core.domain.times import after, seconds_between, to_millis
from duework_core.runtime.settings import SKEW_SECONDS, Settings
from duework_core.store.reminders import Reminder, StoredAttempt

ATTEMPTS_KEPT = 10


def _moved(reminder: Reminder, verb: str, to: NextState, now: datetime) -> Reminder:
    assert states.allows(verb, reminder.state, to.state), (verb, reminder.state, to.state)
    row = reminder.copy()
    row.state = to.state
    row.reason = to.reason
    row.updated_at = now
    row.ended_at = now if to.state in states.RESOLVED else None
    if to.state not in states.LEASED:
        row.wake_at = row.next_attempt_at = to.next_attempt_at
        row.token = row.leased_until = row.turn_at = None
    return row


def claim(reminder: Reminder, *, send_at: datetime, lease_seconds: int, now: datetime) -> Reminder:
    """Lease it for a worker, which is to send it at `send_at`."""
    row = _moved(reminder, "claim", NextState(states.QUEUED), now)
    row.leased_until = after(send_at, lease_seconds)
    row.token = None
    row.wake_at = reminder.next_attempt_at
    row.turn_at = send_at if send_at > reminder.next_attempt_at else None
    return row


def release_lease(reminder: Reminder, *, now: datetime) -> Reminder:
    """Give up the lease with no attempt spent."""
    return _moved(reminder, "release_lease", NextState(states.PENDING, next_attempt_at=reminder.next_attempt_at), now)


def wait_for_window(reminder: Reminder, until: datetime, *, now: datetime) -> Reminder:
    """Make it wait for its window. That wait counts toward neither its age nor its retry ceiling."""
    row = _moved(reminder, "wait_for_window", NextState(states.PENDING, next_attempt_at=until), now)
    row.opened_at = until
    if reminder.first_attempt_at:
        seconds = round(seconds_between(max(now, reminder.next_attempt_at), until))
        row.window_wait_seconds = (reminder.window_wait_seconds or 0) + seconds
    return row


def wait_for_recovery(reminder: Reminder, until: datetime, *, now: datetime) -> Reminder:
    """Move it out of the way of first attempts, until its destination recovers or `until` comes."""
    row = _moved(
        reminder, "wait_for_recovery", NextState(states.PENDING, next_attempt_at=reminder.next_attempt_at), now
    )
    row.wake_at = until
    if reminder.fallback_to:
        row.failing_since = reminder.failing_since or max(now, reminder.next_attempt_at)
    return row


def put_off(step: Reminder, due_at: datetime, timer_at: datetime) -> Reminder:
    """Give a step the times that its timer's heartbeats have moved it to. It has had no attempt, so nobody knows it."""
    row = _moved(step, "put_off", NextState(states.PENDING, next_attempt_at=due_at), step.updated_at)
    row.due_at = row.opened_at = due_at
    row.timer_at = timer_at
    row.deliver_by = step.deliver_by and due_at + (step.deliver_by - step.due_at)
    row.failing_since = None
    return row


def suppress(reminder: Reminder, reason: str, actor: str | None, *, now: datetime) -> Reminder:
    row = _moved(reminder, "suppress", NextState(states.SUPPRESSED, reason), now)
    row.ended_by = actor
    return row


def give_up(reminder: Reminder, reason: str, *, now: datetime) -> Reminder:
    """Fail it while it waits, because it is too late, or because its fallback must go."""
    return _moved(reminder, "give_up", NextState(states.FAILED, reason), now)


def start(reminder: Reminder, token: str, settings: Settings, *, now: datetime) -> Reminder:
    """Take a fresh token and count the attempt. An open attempt is taken over instead, to be given its outcome."""
    row = _moved(reminder, "start", NextState(states.SENDING), now)
    row.token = token
    # The lease must outlast this function, or a stalled worker could send after a reclaim.
    if reminder.lease_ends_at < after(now, settings.function_timeout_seconds + SKEW_SECONDS):
        row.leased_until = after(now, settings.lease_seconds)
    if not reminder.attempt_open:
        row.attempt_open = True
        row.attempt_count += 1
        row.first_attempt_at = reminder.first_attempt_at or now
        row.possible_duplicate = reminder.maybe_sent
        if not reminder.erased_at:
            attempt = StoredAttempt(n=row.attempt_count, at=to_millis(now))
            row.attempts = [*(reminder.attempts or []), attempt][-ATTEMPTS_KEPT:]
    return row


def finish(reminder: Reminder, result: Result, to: NextState, *, in_doubt: bool, now: datetime) -> Reminder:
    """Give the open attempt its result."""
    row = _moved(reminder, "finish", to, now)
    row.attempt_open = None
    if in_doubt:
        row.maybe_sent = True
    if to.state not in (states.CANCELLED, states.PENDING):
        row.ended_by = None  # a cancel came too late to be what ended it
    if reminder.attempts:  # an erasure removes them, and they must not come back
        row.attempts = [*reminder.attempts[:-1], _with_result(reminder.attempts[-1], result)]
    return row


def _with_result(attempt: StoredAttempt, result: Result) -> StoredAttempt:
    finished = attempt.copy()
    finished["o"] = result.outcome
    if result.reason:
        finished["r"] = result.reason
    if result.detail:
        finished["d"] = result.detail
    return finished


def undo_start(reminder: Reminder, before: Reminder, *, retry_at: datetime, now: datetime) -> Reminder:
    """Go back to `before`, after a start that sent nothing and learned nothing."""
    to = NextState(states.PENDING, next_attempt_at=retry_at)
    if reminder.cancel_asked and not before.attempt_open:
        to = NextState(states.CANCELLED, "cancel_requested")
    row = _moved(reminder, "finish", to, now)
    row.attempt_open = before.attempt_open
    row.attempt_count = before.attempt_count
    row.first_attempt_at = before.first_attempt_at
    row.possible_duplicate = before.possible_duplicate
    if reminder.attempts:
        row.attempts = before.attempts
    return row


def ask_to_cancel(reminder: Reminder, *, now: datetime) -> Reminder:
    """Flag it, so that no further attempt and no fallback follows."""
    row = reminder.copy()
    row.cancel_asked = True
    row.updated_at = now
    return row


def cancel(reminder: Reminder, actor: str, *, now: datetime) -> Reminder:
    """Cancel it. While an attempt is open, only flag it: that attempt's finish then cancels it."""
    row = ask_to_cancel(reminder, now=now)
    row.ended_by = actor
    return row if row.attempt_open else _moved(row, "cancel", NextState(states.CANCELLED, "cancel_requested"), now)


def doubt(reminder: Reminder, *, parks: bool, now: datetime) -> Reminder:
    """Treat it as an unknown outcome, because the stack that it was restored from may have sent it."""
    if reminder.cancel_asked:
        to = NextState(states.CANCELLED, "cancel_requested")
    elif parks:
        to = NextState(states.UNKNOWN, "restored")
    else:
        to = NextState(states.PENDING, next_attempt_at=reminder.next_attempt_at)
    row = _moved(reminder, "doubt", to, now)
    row.maybe_sent = True
    row.attempt_open = None
    row.from_restore = None
    if reminder.attempt_open and reminder.attempts:
        row.attempts = [*reminder.attempts[:-1], _with_result(reminder.attempts[-1], Result("unknown", "restored"))]
    return row


def spare(reminder: Reminder, *, now: datetime) -> Reminder:
    """Record that the stack that it was restored from cannot have sent it."""
    row = reminder.copy() if reminder.is_pending else release_lease(reminder, now=now)
    row.from_restore = None
    return row


def retry(reminder: Reminder, actor: str, *, now: datetime) -> Reminder:
    """Open it again for an operator, with a fresh retry ceiling."""
    row = _moved(reminder, "retry", NextState(states.PENDING, next_attempt_at=max(now, reminder.due_at)), now)
    row.opened_at = now
    if reminder.reason == "resolved":
        undone = (to_millis(reminder.ended_at), reminder.ended_by, reminder.state, reminder.note)
        row.earlier_resolutions = [*(reminder.earlier_resolutions or []), undone][-ATTEMPTS_KEPT:]
    row.attempts_before_retry = reminder.attempt_count
    row.event_tried_at = reminder.tried_at
    row.first_attempt_at = row.window_wait_seconds = row.failing_since = None
    row.superseded_at = row.ended_by = row.note = None
    row.retries = [*(reminder.retries or []), (to_millis(now), actor)][-ATTEMPTS_KEPT:]
    return row


def resolve(reminder: Reminder, state: str, actor: str, note: str, *, now: datetime) -> Reminder:
    """End an unknown reminder as an operator says that it went."""
    row = _moved(reminder, "resolve", NextState(state, "resolved"), now)
    row.ended_by = actor
    row.note = note
    return row


def add_receipt(reminder: Reminder, status: str, at: datetime, *, now: datetime) -> Reminder:
    """Store what a provider has reported. That shows that it took the message, so an unknown reminder is delivered."""
    row = reminder.copy()
    row.receipts = (reminder.receipts or {}) | {status: to_millis(at)}
    row.updated_at = now
    return _moved(row, "resolve", NextState(states.DELIVERED), now) if row.state == states.UNKNOWN else row
