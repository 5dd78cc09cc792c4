"""One attempt at one reminder: start, send at most once, finish."""

from collections.abc import Callable
from dataclasses import dataclass

from botocore.exceptions import BotoCoreError, ClientError

from duework_core.channels import email, eventbridge, sms, webhook
from duework_core.channels.outgoing import Outgoing
from duework_core.domain import content, states
from duework_core.domain.outcomes import Result
from duework_core.domain.times import after, second_of, seconds_between, stamp
from duework_core.idempotency import SendOnce
from duework_core.runtime import Runtime
from duework_core.store import destinations, lanes, reminders
from duework_core.store.items import Lane, Reminder
from duework_core.store.table import Conflict


@dataclass(frozen=True)
class Attempted:
    reminder: Reminder | None = None  # as this worker left it; None if it is another's now
    result: Result | None = None
    seconds: float = 0


def run(runtime: Runtime, reminder: Reminder, lane: Lane, permit_second: int, once: SendOnce) -> Attempted:
    table, clock = runtime.table, runtime.clock
    text = table.content(reminder)
    lease = _start(runtime, reminder)
    if lease is None:
        return Attempted()
    was_open = bool(reminder.attempt_open)
    wait_seconds = runtime.settings.function_timeout_seconds  # by then an in-progress record has lapsed
    seconds = 0.0

    def send() -> Result | None:
        nonlocal wait_seconds, seconds
        if was_open:  # no success was stored, and the worker that started it is gone
            return Result("unknown", "worker_lost")
        prepared = _prepare(runtime, lane, lease, None if lease.erased_at else text)
        if isinstance(prepared, Result):
            return prepared
        # The writes since the permit was taken may have run into the next second.
        while (second := second_of(clock.now())) not in permitted:
            with runtime.best_effort("taking a permit", id=lease.id):
                if lanes.take_permits(lane, 1, second=second):
                    permitted.add(second)
            if second not in permitted:
                wait_seconds = 0
                return None
        began_at = clock.now()
        result = prepared()
        seconds = seconds_between(began_at, clock.now())
        return result

    permitted = {permit_second}
    result = once.run(lease, send)
    now = clock.now()
    if result is None:
        return Attempted(reminders.withdraw(table, lease, was_open=was_open, at=after(now, wait_seconds), now=now))
    finished = reminders.finish(table, lease, result, lane.on_unknown, now=now)
    _record(runtime, lease, finished, result, seconds)
    return Attempted(finished, result, seconds)


def _start(runtime: Runtime, reminder: Reminder) -> Reminder | None:
    """None if it was suppressed, or someone else moved it first."""
    table, now = runtime.table, runtime.clock.now()
    try:
        reason = reminders.lapsed_reason(reminder, now)
        if reason is None:
            try:
                return reminders.start(table, reminder, now=now)
            except Conflict:
                reason = reminders.owner_reason(table, reminder)
        if reason:
            reminders.suppress(table, reminder, reason, now=now)
            runtime.log.info("suppressed", extra={"id": reminder.id, "key": reminder.key, "reason": reason})
    except Conflict:
        pass
    return None


def _prepare(runtime: Runtime, lane: Lane, reminder: Reminder, text: str | None) -> Callable[[], Result] | Result:
    """The send, with everything slow already done; or the reason that there cannot be one."""
    if lane.deleted:
        return Result("permanent", "destination_deleted")
    try:
        due_at, expires_at = reminder.due_at, reminder.expires_at
        rendered = content.render(content.decode(text), lane.channel, due_at=due_at, expires_at=expires_at)
    except ValueError:  # the name was deleted, and now stands for another channel
        return Result("permanent", "destination_changed")
    outgoing, aws, now = Outgoing(lane, reminder, rendered), runtime.aws, runtime.clock.now
    if lane.channel == "webhook":
        try:
            secrets = [runtime.secrets.get(id) for id in destinations.signing_secrets(lane, now())]
        except (BotoCoreError, ClientError) as error:
            runtime.report("reading a secret failed", error, destination=lane.name)
            return Result("retryable", "secret_unavailable")
        return lambda: webhook.send(outgoing, secrets, runtime.settings, now=now())
    client = aws.client({"email": "sesv2", "sms": "sns", "eventbridge": "events"}[lane.channel])
    if lane.channel == "eventbridge":
        return lambda: eventbridge.send(outgoing, client, runtime.settings.event_bus)
    return lambda: (email if lane.channel == "email" else sms).send(outgoing, client)


def _record(runtime: Runtime, lease: Reminder, finished: Reminder | None, result: Result, seconds: float) -> None:
    meter, state = runtime.meter, finished.state if finished else None
    runtime.log.info(
        "attempt",
        extra={
            "id": lease.id,
            "key": lease.key,
            "subject": lease.subject,
            "destination": lease.destination,
            "attempt": lease.attempt_count,
            "outcome": result.outcome,
            "reason": result.reason,
            "seconds": seconds,
            "state": state or "lease_lost",
            "next_attempt_at": stamp(finished.next_attempt_at) if finished and state == states.PENDING else None,
        },
    )
    meter.peak("SendsPerKey", lease.attempt_count)
    meter.peak("LeaseAge", seconds_between(lease.updated_at, runtime.clock.now()))
    first = lease.attempt_count == (lease.attempts_before_retry or 0) + 1
    since = lease.opened_at if first else lease.first_attempt_at
    meter.peak("Lateness" if first else "RetryAge", seconds_between(since, lease.updated_at))
    meter.count("Delivered", state == states.DELIVERED)
    meter.count("UnknownOutcomes", result.outcome == "unknown")
    meter.count("RetriesThrottled", state == states.PENDING and result.outcome == "throttled")
    meter.count("RetriesRejected", state == states.PENDING and result.outcome == "retryable")
    meter.count("TerminalFailures", state == states.FAILED)
    meter.count("FailedNotices", state == states.FAILED and lease.type == states.NOTICE)
