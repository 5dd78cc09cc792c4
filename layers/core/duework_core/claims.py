"""Leasing work and putting it on a queue. A pass, the API and a worker all hand work off through here."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from duework_core.domain import states
from duework_core.domain.times import after, second_of, seconds_between, start_of
from duework_core.queues import MOST_HOPS, Work
from duework_core.runtime import Runtime
from duework_core.settings import BATCH_SIZE
from duework_core.store import lanes, reminders, reservations
from duework_core.store.items import EXPIRIES, Lane, Record, Reminder, Reservation
from duework_core.store.lanes import Lanes
from duework_core.store.table import Conflict

R = TypeVar("R", bound=Record)

# Every worker may be waiting out a fraction of a second, so a message that came just in time would be late.
LEAD_SECONDS = 0.5


@dataclass(frozen=True)
class Claimed:
    count: int
    lane_is_full: bool = False


def queue_of(runtime: Runtime, lane: Lane) -> str:
    settings = runtime.settings
    return settings.slow_queue_url if lane.is_slow(runtime.clock.now()) else settings.queue_url


def takes_claims(runtime: Runtime, known: Lanes, name: str) -> bool:
    queue = queue_of(runtime, known.destinations.get(name, known.every))
    return (name == EXPIRIES or not known.is_paused(name)) and queue not in known.every.deep_queues


def hand_off(
    runtime: Runtime,
    records: Sequence[Record],
    known: Lanes | None = None,
    *,
    hops: int = 0,
    crowded: bool = False,
) -> None:
    """Queue what is due before the next pass. Best effort: the tick is the safety net."""
    soon = after(runtime.clock.now(), runtime.settings.look_ahead_seconds)
    by_lane: dict[str, list[Reminder]] = defaultdict(list)
    holds: list[Reservation] = []
    for record in records:
        if isinstance(record, Reminder) and record.state == states.PENDING and record.wake_at <= soon:
            by_lane[record.destination].append(record)
        if isinstance(record, Reservation) and record.state == states.HELD and record.wake_at <= soon:
            holds.append(record)
    if hops >= MOST_HOPS or not (by_lane or holds):
        return
    with runtime.best_effort("hand-off"):
        known = known or lanes.read(by_lane)
        if takes_claims(runtime, known, EXPIRIES):
            claim_holds(runtime, holds, hops=hops)
        for name, waiting in by_lane.items():
            if name in known.destinations and takes_claims(runtime, known, name):
                claim_reminders(runtime, known.destinations[name], waiting, hops=hops, crowded=crowded)


def claim_reminders(runtime: Runtime, lane: Lane, rows: list[Reminder], *, hops: int, crowded: bool = False) -> Claimed:
    """`crowded` says that the lane has no permit left in this second."""
    now, table = runtime.clock.now(), runtime.table

    def suppress_lapsed(row: Reminder) -> Reminder:
        return reminders.suppress(table, row, reminders.lapsed_reason(row, now) or "", now=now)

    # Before booking, so that what will never be sent takes no second from what will.
    lapsed = each_row(runtime, suppress_lapsed, [row for row in rows if reminders.lapsed_reason(row, now)])
    rows = sorted((row for row in rows if not reminders.lapsed_reason(row, now)), key=lambda row: row.next_attempt_at)
    first = second_of(now) + crowded
    if lane.is_throttled(now):
        first = max(first, second_of(after(lane.throttled_until, 0.999)))
    wanted = [max(first, second_of(row.next_attempt_at)) for row in rows]
    slots = lanes.book(table, lane, wanted, crowded=crowded, now=now)
    send_at = {row.pk: max(start_of(slot), row.next_attempt_at, now) for row, slot in zip(rows, slots, strict=False)}

    def claim(row: Reminder) -> Reminder:
        claimed = reminders.claim(table, row, send_at=send_at[row.pk], now=now)
        if row.state in states.LEASED:
            runtime.meter.count("LeaseExpirations")
            runtime.meter.peak("LeaseAge", seconds_between(row.wake_at, now) + runtime.settings.lease_seconds)
        return claimed

    claimed = each_row(runtime, claim, rows[: len(slots)])
    unsent = enqueue(runtime, queue_of(runtime, lane), lane.name, claimed, hops=hops)
    each_row(runtime, lambda row: reminders.put_back(table, row, now=now), unsent)
    return Claimed(len(claimed) + len(lapsed), lane_is_full=len(slots) < len(rows))


def claim_holds(runtime: Runtime, holds: list[Reservation], *, hops: int) -> Claimed:
    table = runtime.table
    claimed = each_row(runtime, lambda hold: reservations.claim(table, hold), holds)
    unsent = enqueue(runtime, runtime.settings.queue_url, EXPIRIES, claimed, hops=hops)
    each_row(runtime, lambda hold: table.commit(hold.changed(wake_at=hold.expires_at)), unsent)
    return Claimed(len(claimed))


def each_row(runtime: Runtime, write: Callable[[R], R], rows: Sequence[R]) -> list[R]:
    """The rows that were written. Losing a race is an ordinary branch, and an error stops no other row."""

    def guarded(row: R) -> R | None:
        with runtime.best_effort("claim", id=row.id):
            with suppress(Conflict):
                return write(row)
            runtime.meter.count("ClaimConflicts")
        return None

    return [row for row in runtime.clock.each(guarded, rows) if row]


def send_time(runtime: Runtime, row: Record) -> datetime:
    """A queued lease counts from the send time."""
    return after(row.wake_at, -runtime.settings.lease_seconds)


def _delay_seconds(runtime: Runtime, row: Record, now: datetime) -> int:
    """Rounded down: the worker waits out the rest. A backlog gets no lead, which would idle its workers."""
    send_at = send_time(runtime, row)
    on_time = isinstance(row, Reminder) and send_at == row.next_attempt_at
    return max(0, int(seconds_between(now, send_at) - LEAD_SECONDS * on_time))


def enqueue(runtime: Runtime, url: str, lane: str, rows: list[R], *, hops: int) -> list[R]:
    """Returns the rows that may have no message."""

    def send(batch: list[R]) -> list[R]:
        now = runtime.clock.now()
        delays = [_delay_seconds(runtime, row, now) for row in batch]
        messages = [Work.model_validate({"kind": row.KIND, "id": row.id, "hops": hops + 1}) for row in batch]
        with runtime.best_effort("enqueue", destination=lane):
            refused = runtime.queues.send(url, lane, list(zip(messages, delays, strict=True)))
            runtime.meter.count("Errors", len(refused))
            return [batch[position] for position in refused]
        return batch

    batches = [rows[n : n + BATCH_SIZE] for n in range(0, len(rows), BATCH_SIZE)]
    return [row for unsent in runtime.clock.each(send, batches) for row in unsent]
