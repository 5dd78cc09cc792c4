"""One attempt at one reminder: start, send at most once, finish."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from duework_core.channels import CHANNELS
from duework_core.channels.channel import Outgoing, Send
from duework_core.domain import content, states
from duework_core.domain.decision import Suppress, Wait
from duework_core.domain.outcomes import Result
from duework_core.domain.times import EPOCH, after, seconds_between, stamp
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions, event, permits
from duework_core.sending.in_flight import InFlight
from duework_core.sending.once import Answered, Later, SendOnce
from duework_core.store import destinations, owners, reminders, table
from duework_core.store.lanes import Destination, Lanes
from duework_core.store.reminder import Reminder
from duework_core.store.table import LostRace
from duework_core.store.tallies import Permits

_NOTHING = Result("retryable")


@dataclass(frozen=True)
class Attempted:
    id: str
    reminder: Reminder | None = None  # as this worker left it; None if it is another's now
    was_asked: bool = False  # whether the destination was. Only then do the others mean anything.
    result: Result = _NOTHING
    seconds: float = 0
    first_attempt_at: datetime = EPOCH


def run(
    runtime: Runtime, reminder: Reminder, known: Lanes, permit: Permits, once: SendOnce, in_flight: InFlight
) -> Attempted:
    destination = known.destinations[reminder.destination]
    text = table.content(reminder)
    try:
        lease = _start(runtime, reminder, known)
    except LostRace:
        return Attempted(reminder.id)
    if lease.state != states.SENDING:
        return Attempted(reminder.id, lease)
    if reminder.attempt_open:  # unless a success is stored, all we know is that the worker that started it is gone
        sent = once.run(lease, lambda: Answered(Result("unknown", "worker_lost")))
    else:
        sent = once.run(lease, partial(_send, runtime, in_flight, destination, lease, text, permit))
    now = runtime.now()
    if isinstance(sent, Later):
        withdrawn = reminders.withdraw(runtime, lease, reminder, at=after(now, sent.wait_seconds), now=now)
        return Attempted(reminder.id, withdrawn)
    finished = reminders.finish(runtime, lease, sent.result, known, now=now)
    _record(runtime, lease, finished, sent, pages=known.pages(destination.name))
    return Attempted(reminder.id, finished, sent.was_asked, sent.result, sent.seconds, lease.first_attempt_at)


def _start(runtime: Runtime, reminder: Reminder, known: Lanes) -> Reminder:
    """The reminder started, put off or suppressed. LostRace if someone else moved it first."""
    now = runtime.now()
    match decisions.decide(runtime.settings, reminder, known, now=now):
        case Suppress(reason):
            return _suppress(runtime, reminder, reason, known)
        case Wait(until, "window") if until:
            return reminders.defer(runtime, reminder, until, now=now)
        case Wait():
            return reminders.put_back(runtime, reminder, now=now)
    try:
        return reminders.start(runtime, reminder, owners.guard(reminder, now), now=now)
    except LostRace:
        if refusal := owners.refusal(runtime, reminder, now):
            return _suppress(runtime, reminder, refusal, known)
        raise


def _suppress(runtime: Runtime, reminder: Reminder, reason: str, known: Lanes) -> Reminder:
    suppressed = reminders.suppress(runtime, reminder, reason, known, now=runtime.now())
    runtime.log.info("suppressed", extra=suppressed.values("id", "key", "reason"))
    return suppressed


def _send(
    runtime: Runtime, in_flight: InFlight, destination: Destination, lease: Reminder, text: str | None, permit: Permits
) -> Answered | Later:
    try:
        send = _prepare(runtime, destination, lease, None if lease.erased_at else text)
    except Exception as error:  # whatever it was, no byte has left
        runtime.report("preparing a send failed", error, id=lease.id)
        send = Result("retryable", "not_prepared", type(error).__name__)
    if isinstance(send, Result):
        return Answered(send)
    if not permits.renew(runtime, permit):
        return Later()
    began_at = runtime.now()
    with in_flight.sending(destination.name, lease.id):
        result = send()
    return Answered(result, seconds_between(began_at, runtime.now()), was_asked=True)


def _prepare(runtime: Runtime, destination: Destination, reminder: Reminder, text: str | None) -> Send | Result:
    """The send, with everything slow already done; or the reason that there cannot be one."""
    if destination.deleted:
        return Result("permanent", "destination_deleted")
    channel, stored = CHANNELS[destination.channel], content.decode(text)
    try:
        rendered = channel.render(stored, reminder.values("due_at", "expires_at") | {"at": reminder.timer_at})
    except ValueError:  # the name was deleted, and now stands for another channel
        return Result("permanent", "destination_changed")
    outgoing = Outgoing(
        id=reminder.id,
        type=reminder.type,
        subject=reminder.subject,
        content=rendered,
        body=event.body(reminder, rendered),
        options=destination.options,
        secrets=destinations.signing_secrets(destination, runtime.now()),
        headers=destinations.sealed_headers(destination),
        on_unknown=destination.on_unknown,
    )
    return channel.prepare(outgoing, runtime)


def _record(runtime: Runtime, lease: Reminder, finished: Reminder | None, sent: Answered, *, pages: bool) -> None:
    meter, result, state = runtime.meter, sent.result, finished.state if finished else None
    runtime.log.info(
        "attempt",
        extra={
            **lease.values("id", "key", "subject", "destination"),
            "attempt": lease.attempt_count,
            "outcome": result.outcome,
            "reason": result.reason,
            "seconds": sent.seconds,
            "state": state or "lease_lost",
            "next_attempt_at": stamp(finished.next_attempt_at) if finished and state == states.PENDING else None,
        },
    )
    meter.count("Attempts")
    meter.peak("SendsPerKey", lease.attempt_count)
    meter.peak("LeaseAge", seconds_between(lease.updated_at, runtime.now()))
    if lease.attempt_count == (lease.attempts_before_retry or 0) + 1:
        meter.peak("Lateness", seconds_between(lease.opened_at, lease.updated_at))
    else:
        meter.peak("RetryAge", seconds_between(lease.first_attempt_at, lease.updated_at))
    if state == states.DELIVERED:
        meter.count("Delivered")
    troubles = {
        "UnknownOutcomes": result.outcome == "unknown",
        "RetriesThrottled": state == states.PENDING and result.outcome == "throttled",
        "RetriesRejected": state == states.PENDING and result.outcome == "retryable",
        "TerminalFailures": state == states.FAILED,
        "FailedNotices": state == states.FAILED and (lease.is_notice or lease.is_report),
    }
    for name, happened in troubles.items():
        if happened and pages:
            meter.count(name)
