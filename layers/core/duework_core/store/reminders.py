"""A reminder's transitions, one conditional write each. Any of them may raise LostRace."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from duework_core.domain import keys, states
from duework_core.domain.errors import Conflict, NotFound
from duework_core.domain.outcomes import Progress, Result, Step, next_step
from duework_core.domain.times import after, seconds_between, to_millis
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import SKEW_SECONDS
from duework_core.store import endings, entries, lanes, table
from duework_core.store.items import Record
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder
from duework_core.store.table import Guard, LostRace, rereading

ATTEMPTS_KEPT = 10


def by_keys(runtime: Runtime, wanted: Iterable[str]) -> list[Reminder]:
    return table.get_many(runtime, Reminder, map(keys.reminder_id, wanted))


def rows_of(runtime: Runtime, wanted: Iterable[str]) -> list[Record]:
    """As `by_keys`, with those that cannot be read: they still hold their keys."""
    return table.records(runtime, [Reminder.pk_of_key(key) for key in wanted])


def require(runtime: Runtime, id: str) -> Reminder:
    reminder = table.get(runtime, Reminder, id)
    if reminder is None:
        raise NotFound("reminder with that key or id")
    return reminder


def _moved(reminder: Reminder, verb: str, step: Step, now: datetime, **values: Any) -> Reminder:
    assert states.allows(verb, reminder.state, step.state), (verb, reminder.state, step.state)
    if step.state not in states.LEASED:
        values |= {"wake_at": step.next_attempt_at, "next_attempt_at": step.next_attempt_at}
        values |= {"token": None, "leased_until": None, "booked_at": None}
    if verb == "finish" and step.state not in (states.CANCELLED, states.PENDING):
        values["ended_by"] = None  # a cancel came too late to be what ended it
    ended_at = now if step.state in states.RESOLVED else None
    return reminder.changed(state=step.state, reason=step.reason, updated_at=now, ended_at=ended_at, **values)


def claim(runtime: Runtime, reminder: Reminder, *, send_at: datetime, now: datetime) -> Reminder:
    lease: dict[str, Any] = {"leased_until": after(send_at, runtime.settings.lease_seconds), "token": None}
    lease["wake_at"] = reminder.next_attempt_at
    lease["booked_at"] = send_at if send_at > reminder.next_attempt_at else None
    return table.commit(runtime, _moved(reminder, "claim", Step(states.QUEUED), now, **lease))


def put_back(runtime: Runtime, reminder: Reminder, *, now: datetime) -> Reminder:
    """Give up the lease with no attempt spent."""
    step = Step(states.PENDING, next_attempt_at=reminder.next_attempt_at)
    return table.commit(runtime, _moved(reminder, "put_back", step, now))


def defer(runtime: Runtime, reminder: Reminder, until: datetime, *, now: datetime) -> Reminder:
    """A wait that counts toward neither the age nor the retry ceiling."""
    deferred = _moved(reminder, "defer", Step(states.PENDING, next_attempt_at=until), now, opened_at=until)
    if reminder.first_attempt_at:
        seconds = round(seconds_between(max(now, reminder.next_attempt_at), until))
        deferred = deferred.changed(excused_seconds=(reminder.excused_seconds or 0) + seconds)
    return table.commit(runtime, deferred)


def postpone(runtime: Runtime, reminder: Reminder, until: datetime, *, now: datetime) -> Reminder:
    """Move a reminder out of the way of first attempts, until its destination recovers or `until` comes."""
    step = Step(states.PENDING, next_attempt_at=reminder.next_attempt_at)
    return table.commit(runtime, _moved(reminder, "postpone", step, now).changed(wake_at=until))


def suppressed(
    runtime: Runtime, reminder: Reminder, reason: str, known: Lanes, actor: str | None, *, now: datetime
) -> Reminder:
    """A copy to commit, together with its followers."""
    moved = _moved(reminder, "suppress", Step(states.SUPPRESSED, reason), now, ended_by=actor)
    return endings.with_followers(runtime, moved, known, now=now)


def dropped(
    runtime: Runtime,
    made: Iterable[Reminder],
    listed: set[str],
    reason: str,
    known: Lanes,
    actor: str,
    *,
    now: datetime,
) -> list[Reminder]:
    """Those that their owner no longer lists, to commit with it. An open attempt runs to its end, and gets no other."""
    unwanted = [each for each in made if each.id not in listed and each.is_waiting]
    return [suppressed(runtime, each, reason, known, actor, now=now) for each in unwanted]


def suppress(
    runtime: Runtime, reminder: Reminder, reason: str, known: Lanes, actor: str | None = None, *, now: datetime
) -> Reminder:
    ended = suppressed(runtime, reminder, reason, known, actor, now=now)
    return table.commit(runtime, ended, *ended.followers)


def start(runtime: Runtime, reminder: Reminder, guard: Guard | None, *, now: datetime) -> Reminder:
    """Take a fresh token and count the attempt. An open attempt is taken over instead, to be settled."""
    settings = runtime.settings
    values: dict[str, Any] = {"token": runtime.token()}
    # The lease must outlast this function, or a stalled worker could send after a reclaim.
    if reminder.lease_ends_at < after(now, settings.function_timeout_seconds + SKEW_SECONDS):
        values["leased_until"] = after(now, settings.lease_seconds)
    if not reminder.attempt_open:
        values["attempt_open"] = True
        values["attempt_count"] = reminder.attempt_count + 1
        values["first_attempt_at"] = reminder.first_attempt_at or now
        values["possible_duplicate"] = reminder.maybe_sent
        if not reminder.erased_at:
            attempt = {"n": reminder.attempt_count + 1, "at": to_millis(now)}
            values["attempts"] = [*(reminder.attempts or []), attempt][-ATTEMPTS_KEPT:]
    started = _moved(reminder, "start", Step(states.SENDING), now, **values)
    try:
        return table.commit(runtime, started, guard=guard)
    except Exception:
        # Our write may have landed unseen, perhaps with a cancel on top of it since.
        stored = table.get(runtime, Reminder, reminder.id)
        if stored and stored.token == started.token:
            return stored
        raise


def finish(runtime: Runtime, lease: Reminder, result: Result, known: Lanes, *, now: datetime) -> Reminder | None:
    """Record an attempt's result. None if the lease was lost, and another worker owns the reminder."""
    on_unknown = known.destinations[lease.destination].on_unknown

    def finished(reminder: Reminder) -> Reminder:
        progress = Progress(
            attempts=reminder.attempt_count - (reminder.attempts_before_retry or 0),
            scheduled_at=reminder.next_attempt_at,
            ceiling_at=reminder.ceiling_at(runtime.settings.retry_max_seconds),
            cancel_asked=bool(reminder.cancel_asked),
            destination_is_failing=known.learned(lease.destination).failing_since is not None,
        )
        # A receipt shows that the provider took it, though its answer was lost.
        proven = Result("delivered") if reminder.receipts and result.outcome == "unknown" else result
        step = next_step(proven, progress, on_unknown, runtime.settings.retry_policy, now=now, random=runtime.random)
        if proven.outcome == "unknown":
            reminder = reminder.changed(maybe_sent=True)
        facts = {"o": result.outcome, "r": result.reason, "d": result.detail}
        attempts = None
        if lease.attempts and not reminder.erased_at:
            *earlier, last = lease.attempts
            attempts = [*earlier, last | {name: value for name, value in facts.items() if value}]
        moved = _moved(reminder, "finish", step, now, attempt_open=None, attempts=attempts)
        return endings.with_followers(runtime, moved, known, now=now)

    return _fenced(runtime, lease, finished)


def withdraw(runtime: Runtime, lease: Reminder, before: Reminder, *, at: datetime, now: datetime) -> Reminder | None:
    """Undo a start that sent nothing and learned nothing, to try again at `at`."""

    def withdrawn(reminder: Reminder) -> Reminder:
        step = Step(states.PENDING, next_attempt_at=at)
        if reminder.cancel_asked and not before.attempt_open:
            step = Step(states.CANCELLED, "cancel_requested")
        undone = before.values("attempt_open", "attempt_count", "first_attempt_at", "possible_duplicate")
        return _moved(reminder, "finish", step, now, attempts=reminder.attempts and before.attempts, **undone)

    return _fenced(runtime, lease, withdrawn)


def _fenced(runtime: Runtime, lease: Reminder, change: Callable[[Reminder], Reminder]) -> Reminder | None:
    """A cancel or an erasure changes the version but not the token, and the write then goes ahead."""
    reminder = lease
    while True:
        try:
            moved = change(reminder)
            return table.commit(runtime, moved, *moved.followers)
        except LostRace:
            stored = table.get(runtime, Reminder, lease.id)
            if not (stored and stored.token == lease.token):
                return None
            if stored.version == reminder.version:  # it was a follower that lost, and it would again
                raise
            reminder = stored


@rereading
def cancel(runtime: Runtime, id: str, actor: str, *, now: datetime) -> Reminder:
    """Returns it cancelled, or flagged while an attempt is open."""
    reminder = require(runtime, id)
    if reminder.state == states.CANCELLED:
        return reminder
    if reminder.state not in states.UNRESOLVED:
        instead = f" Its fallback has the key {reminder.fallback_key}." if reminder.fallback_key else ""
        detail = f"The reminder is already {reminder.state}.{instead}"
        raise Conflict("already_finished", detail, **reminder.values("state", "fallback_key"))
    if reminder.is_notice:
        raise Conflict("not_cancellable", "A hold's notice releases the caller's stock, so it cannot be cancelled.")
    if reminder.attempt_open:
        return table.commit(runtime, reminder.changed(cancel_asked=True, ended_by=actor, updated_at=now))
    step = Step(states.CANCELLED, "cancel_requested")
    cancelled = _moved(reminder, "cancel", step, now, cancel_asked=True, ended_by=actor)
    if reminder.state == states.UNKNOWN:
        audit = entries.audit(runtime, actor, "reminder.cancel", now=now, key=reminder.key)
        return table.commit(runtime, cancelled, audit)
    return table.commit(runtime, cancelled)


def check_retry(runtime: Runtime, reminder: Reminder, *, allow_duplicate: bool, now: datetime) -> None:
    state = reminder.state
    if state not in (states.FAILED, states.UNKNOWN):
        detail = f"The reminder is {state}. Only a failed or unknown one can be retried."
        raise Conflict("not_retryable", detail, state=state)
    if not reminder.keeps_content(runtime.settings.retention, now):
        raise Conflict("content_purged", "Its content is gone. Create a reminder under a new key.")
    if reminder.cancel_asked:
        raise Conflict("cancel_requested", "A cancel was asked for it. Create a reminder under a new key.")
    if state == states.UNKNOWN and not allow_duplicate:
        raise may_have_been_sent()
    if reminder.fallback_key and not allow_duplicate:
        detail = f'Its fallback was made, as {reminder.fallback_key}. Pass "allow_duplicate": true to send both.'
        raise Conflict("possible_duplicate", detail)


def may_have_been_sent() -> Conflict:
    return Conflict("possible_duplicate", 'An unknown reminder may have been sent. Pass "allow_duplicate": true.')


@rereading
def retry(runtime: Runtime, id: str, actor: str, *, allow_duplicate: bool, now: datetime) -> Reminder:
    reminder = require(runtime, id)
    check_retry(runtime, reminder, allow_duplicate=allow_duplicate, now=now)
    reopened = _moved(
        reminder,
        "retry",
        Step(states.PENDING, next_attempt_at=max(now, reminder.due_at)),
        now,
        opened_at=now,
        attempts_before_retry=reminder.attempt_count,
        first_attempt_at=None,
        excused_seconds=None,
        ended_by=None,
        note=None,
        retries=[*(reminder.retries or []), [to_millis(now), actor]][-ATTEMPTS_KEPT:],
    )
    audit = entries.audit(runtime, actor, "reminder.retry", now=now, key=reminder.key, was=reminder.state)
    return table.commit(runtime, reopened, audit)


@rereading
def resolve(runtime: Runtime, id: str, actor: str, state: str, note: str, *, now: datetime) -> Reminder:
    reminder = require(runtime, id)
    if (reminder.state, reminder.reason) == (state, "resolved"):
        return reminder
    if reminder.state != states.UNKNOWN:
        detail = f"The reminder is {reminder.state}. Only an unknown one can be resolved."
        raise Conflict("not_unknown", detail, state=reminder.state)
    audit = entries.audit(runtime, actor, "reminder.resolve", now=now, key=reminder.key, state=state, note=note)
    moved = _moved(reminder, "resolve", Step(state, "resolved"), now, ended_by=actor, note=note)
    resolved = endings.with_followers(runtime, moved, lanes.read(runtime, [reminder.destination]), now=now)
    return table.commit(runtime, resolved, *resolved.followers, audit)


@rereading
def note_receipt(runtime: Runtime, id: str, status: str, at: datetime, *, now: datetime) -> Reminder | None:
    """None if it is no news: a repeat, or about a reminder that is gone."""
    reminder = table.get(runtime, Reminder, id)
    if reminder is None or not reminder.attempt_count or status in (reminder.receipts or {}):
        return None
    noted = reminder.changed(receipts=(reminder.receipts or {}) | {status: to_millis(at)}, updated_at=now)
    known = lanes.read(runtime, [reminder.destination])
    if noted.state == states.DELIVERED:
        noted = endings.followed(runtime, noted, [status], known, now=now)
    elif noted.state == states.UNKNOWN:  # the provider did take it
        noted = endings.with_followers(runtime, _moved(noted, "resolve", Step(states.DELIVERED), now), known, now=now)
    return table.commit(runtime, noted, *noted.followers)
