"""One attempt at one reminder: start, send at most once, finish."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from duework_core.channels import CHANNELS
from duework_core.channels.channel import Outgoing, Send
from duework_core.domain import content, states, traces
from duework_core.domain.decision import End, Wait
from duework_core.domain.outcomes import Result
from duework_core.domain.times import after, seconds_between, stamp
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.sending import decisions, endings, event, fenced_writes, heartbeats, permits, timer_edits, withholding
from duework_core.sending.in_flight import InFlight
from duework_core.sending.once import Answered, Later, SendOnce
from duework_core.store import earlier_formats, owner_kinds, table
from duework_core.store import reminder_transitions as transitions
from duework_core.store.counters import Permits
from duework_core.store.destinations import Destination
from duework_core.store.lanes import Lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Reminder
from duework_core.store.writes import LostRace, save


@dataclass(frozen=True)
class Sent:
    """What one attempt has shown of its destination."""

    id: str
    result: Result
    seconds: float
    first_attempt_at: datetime


@dataclass(frozen=True)
class Attempted:
    change: Change[Reminder] | None = None  # what this worker saved last; None if the reminder is another's now
    sent: Sent | None = None  # None if the destination was not asked


def run(
    runtime: Runtime, reminder: Reminder, lanes: Lanes, permit: Permits, once: SendOnce, in_flight: InFlight
) -> Attempted:
    destination = lanes.destinations[reminder.destination]
    text = table.content(reminder)
    try:
        change = _start(runtime, reminder, lanes)
    except LostRace:
        return Attempted()
    started = change.row
    if started.state != states.SENDING:
        return Attempted(change)
    if reminder.attempt_open:  # unless a success is stored, all we know is that the worker that started it is gone
        answer = once.run(started, lambda: Answered(Result("unknown", "worker_lost")))
    elif held := _withheld(runtime, started, reminder, lanes):
        return held
    else:
        answer = once.run(started, partial(_send, runtime, in_flight, destination, started, text, permit))
    now = runtime.now()
    if isinstance(answer, Later):
        retry_at = after(now, answer.wait_seconds)
        return Attempted(fenced_writes.undo_start(runtime, started, reminder, retry_at=retry_at, now=now))
    finished = fenced_writes.finish(runtime, started, answer.result, lanes, now=now)
    _log_and_count(
        runtime, started, finished.row if finished else None, answer, pages=lanes.raises_alarms(destination.name)
    )
    sent = Sent(reminder.id, answer.result, answer.seconds, started.first_attempt_at)
    return Attempted(finished, sent if answer.was_asked else None)


def _start(runtime: Runtime, reminder: Reminder, lanes: Lanes) -> Change[Reminder]:
    """Start the reminder, or else make it wait or end it. Raise LostRace if someone else has moved it first."""
    if moved := heartbeats.put_off(runtime, [reminder]).get(reminder.id):
        return Change(save(runtime, moved))
    now = runtime.now()
    match decisions.decide(runtime.settings, reminder, lanes, now=now):
        case End() as end:
            return _save_unsent(runtime, endings.unsent(runtime, reminder, end, lanes, now=now), lanes)
        case Wait(until, "window") if until:
            return Change(save(runtime, transitions.wait_for_window(reminder, until, now=now)))
        case Wait():
            return Change(save(runtime, transitions.release_lease(reminder, now=now)))
    try:
        return Change(fenced_writes.start(runtime, reminder, owner_kinds.guard(reminder, now), now=now))
    except LostRace:
        if refusal := owner_kinds.refusal(runtime, reminder, now):
            return _save_unsent(runtime, endings.refused(runtime, reminder, refusal, lanes, now=now), lanes)
        if moved := heartbeats.put_off(runtime, [reminder]).get(reminder.id):
            return Change(save(runtime, moved))
        timer_edits.catch_up(runtime, reminder)
        raise


def _withheld(runtime: Runtime, started: Reminder, before: Reminder, lanes: Lanes) -> Attempted | None:
    """Take back the start of a reminder that must not leave. While it is not known whether it may, it waits."""
    try:
        reason = withholding.reason_at_start(runtime, started, lanes)
    except Exception as error:
        runtime.report("looking for an opt-out failed", error, id=started.id)
        now = runtime.now()
        return Attempted(fenced_writes.undo_start(runtime, started, before, retry_at=after(now, TICK_SECONDS), now=now))
    if reason is None:
        return None
    runtime.log.info(states.SUPPRESSED, extra={"id": started.id, "key": started.key, "reason": reason})
    return Attempted(fenced_writes.withhold(runtime, started, before, reason, lanes, now=runtime.now()))


def _save_unsent(runtime: Runtime, change: Change[Reminder], lanes: Lanes) -> Change[Reminder]:
    saved = endings.save(runtime, change, lanes)
    runtime.log.info(saved.row.state, extra={"id": saved.row.id, "key": saved.row.key, "reason": saved.row.reason})
    return saved


def _send(
    runtime: Runtime,
    in_flight: InFlight,
    destination: Destination,
    started: Reminder,
    text: str | None,
    permit: Permits,
) -> Answered | Later:
    try:
        send = _prepare(runtime, destination, started, None if started.erased_at else text)
    except Exception as error:  # whatever it was, no byte has left
        runtime.report("preparing a send failed", error, id=started.id)
        send = Result("retryable", "not_prepared", type(error).__name__)
    if isinstance(send, Result):
        return Answered(send)
    if not permits.renew(runtime, permit):
        return Later()
    began_at = runtime.now()
    with in_flight.sending(destination.name, started.id):
        result = send()
    return Answered(result, seconds_between(began_at, runtime.now()), was_asked=True)


def _prepare(runtime: Runtime, destination: Destination, reminder: Reminder, text: str | None) -> Send | Result:
    """Return the send, with everything slow already done, or the reason that there cannot be one."""
    if destination.deleted or destination.is_newer_than(reminder):
        return Result("permanent", "destination_deleted")
    channel = CHANNELS[destination.channel]
    stored = content.decode(text)
    try:
        rendered, body = event.of(reminder, channel, stored)
    except ValueError:  # the name was deleted, and now stands for another channel
        return Result("permanent", "destination_changed")
    try:
        signing = destination.signing_secrets(runtime.now())
        secrets = [earlier_formats.open_secret(runtime, id, sealed) for id, sealed in signing]
        headers = json.loads(runtime.secrets.open(*destination.headers)) if destination.headers else {}
    except Exception as error:
        runtime.report("reading a secret failed", error, id=reminder.id)
        return Result("retryable", "secret_unavailable")
    outgoing = Outgoing(
        id=reminder.id,
        event_id=reminder.event_id,
        type=event.type_of(reminder),
        subject=reminder.subject,
        traceparent=reminder.traceparent,
        content=rendered,
        body=body,
        options=destination.options,
        secrets=secrets,
        headers=headers,
        on_unknown=destination.on_unknown,
        cutoff_at=min(filter(None, [reminder.deliver_by, reminder.too_late_at, reminder.superseded_at]), default=None),
    )
    return channel.prepare(outgoing, runtime)


def _log_and_count(
    runtime: Runtime, started: Reminder, finished: Reminder | None, answer: Answered, *, pages: bool
) -> None:
    meter = runtime.meter
    result = answer.result
    state = finished.state if finished else None
    runtime.log.info(
        "attempt",
        extra={
            "id": started.id,
            "key": started.key,
            "subject": started.subject,
            "destination": started.destination,
            **({"trace_id": traces.trace_id(started.traceparent)} if started.traceparent else {}),
            "attempt": started.attempt_count,
            "outcome": result.outcome,
            "reason": result.reason,
            "seconds": answer.seconds,
            "state": state or "lease_lost",
            "next_attempt_at": stamp(finished.next_attempt_at) if finished and state == states.PENDING else None,
        },
    )
    meter.count("Attempts")
    meter.peak("SendsPerKey", started.attempt_count)
    meter.peak("LeaseAge", seconds_between(started.updated_at, runtime.now()))
    if started.attempt_count == (started.attempts_before_retry or 0) + 1:
        meter.peak("Lateness", seconds_between(started.opened_at, started.updated_at))
    else:
        meter.peak("RetryAge", seconds_between(started.first_attempt_at, started.updated_at))
    if state == states.DELIVERED:
        meter.count("Delivered")
    troubles = {
        "UnknownOutcomes": result.outcome == "unknown",
        "RetriesThrottled": state == states.PENDING and result.outcome == "throttled",
        "RetriesRejected": state == states.PENDING and result.outcome == "retryable",
    }
    for name, happened in troubles.items():
        if happened and pages:
            meter.count(name)
