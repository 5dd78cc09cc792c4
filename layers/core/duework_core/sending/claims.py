"""Claiming reminders: deciding which of them may go, and leasing those for a worker.

A pass claims what it finds in the due index. The API and workers claim the rows that they have just written, through
the same code, which is called a hand-off.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from math import inf

from duework_core.domain.decision import Send, Suppress, Wait
from duework_core.domain.pacing import HORIZON_SECONDS, ComeBack, Pacer
from duework_core.domain.times import after, second_from, start_of
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions, leases, messages, pass_requests
from duework_core.store import lanes, owners, reminders
from duework_core.store.items import Record, Shard
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Waker
from duework_core.store.reminder import Reminder

# Limit an unresponsive destination to this many open sends a shard, so that slow ones keep their share of the workers.
MAX_UNANSWERED = 3
# A pass that has run out of claims is followed this long before the next row is due.
PREPARING_SECONDS = 30


@dataclass(frozen=True)
class Claimed:
    leased: Sequence[Record]  # which the caller must now put on a queue
    count: int  # of all the rows that were written
    come_back_at: datetime | None = None  # if rows were left that a later pass can claim


def takes_claims(known: Lanes, name: str) -> bool:
    return name in known.destinations and not known.is_paused(name)


def claim(runtime: Runtime, known: Lanes, rows: list[Reminder], pacer: Pacer, *, limit: float = inf) -> Claimed:
    """Lease, put off or suppress up to `limit` reminders of one destination, which must come oldest first."""
    now = runtime.now()
    soon = after(now, runtime.settings.look_ahead_seconds)
    for row in rows:
        if row.is_leased(now):
            pacer.reserve(row.send_at, was_paced=row.booked_at is not None, now=now)
    writes: dict[str, Callable[[], Reminder]] = {}
    come_back_at = None
    for row in rows:
        if row.is_leased(now):
            pacer.count_as_open(row.send_at)
        elif row.is_due_by(soon) and takes_claims(known, row.destination):
            if len(writes) >= limit:
                come_back_at = after(row.next_attempt_at, -PREPARING_SECONDS)
                break
            write = _write_for(runtime, known, row, pacer, now)
            if isinstance(write, ComeBack):
                come_back_at = write.at
                break
            if write:
                writes[row.id] = write
    written = leases.write_each(runtime, lambda row: writes[row.id](), [row for row in rows if row.id in writes])
    hand_off(runtime, [row for row in written if not row.is_leased(now)], known)
    return Claimed([row for row in written if row.is_leased(now)], len(written), come_back_at)


def _write_for(
    runtime: Runtime, known: Lanes, row: Reminder, pacer: Pacer, now: datetime
) -> Callable[[], Reminder] | ComeBack | None:
    """Return the transition that the sending decision asks for, if there is one."""
    match decisions.decide(runtime.settings, row, known, now=now):
        case Suppress(reason):
            return partial(reminders.suppress, runtime, row, reason, known, now=now)
        case Wait(until, "window") if until:
            return partial(reminders.defer, runtime, row, until, now=now)
        # Postponed rows are in no order of time, so one that is not due yet would hold up those that are.
        case Wait(until, "failing") if until and row.is_due_by(after(now, HORIZON_SECONDS)):
            is_postponed = row.wake_at > max(now, row.next_attempt_at)
            return None if is_postponed else partial(reminders.postpone, runtime, row, until, now=now)
        case Wait(until, "throttled") if until:
            not_before = start_of(second_from(until))  # a worker starts a turn at the top of its second
        case Wait(_, "not_due" | "failing") | Send():
            not_before = now
        case _:
            return None
    turn = pacer.offer(row.next_attempt_at, not_before=not_before, now=now)
    return turn if isinstance(turn, ComeBack) else partial(leases.lease_reminder, runtime, row, turn.at, now=now)


def suppress_refused(runtime: Runtime, known: Lanes, rows: list[Reminder]) -> list[Reminder]:
    """Suppress the overdue reminders that their owner refuses, so that they use up no turn. Return the others."""
    now = runtime.now()
    overdue = [row for row in rows if row.is_waiting and row.is_due_by(now) and not row.is_leased(now)]
    refusals = owners.refusals(runtime, overdue, now)

    def suppress(row: Reminder) -> Reminder:
        return reminders.suppress(runtime, row, refusals[row.id], known, now=now)

    hand_off(runtime, leases.write_each(runtime, suppress, [row for row in overdue if row.id in refusals]), known)
    return [row for row in rows if row.id not in refusals]


def hand_off(runtime: Runtime, records: Sequence[Record], known: Lanes | None = None) -> None:
    """Claim and queue those of these rows that are due before the next tick. If that fails, the tick finds them."""
    soon = after(runtime.now(), runtime.settings.look_ahead_seconds)
    followers = [each for record in records if isinstance(record, Reminder) for each in record.followers]
    by_destination: dict[str, list[Reminder]] = defaultdict(list)
    for row in (*records, *followers):
        if isinstance(row, Reminder) and row.is_pending and row.wake_at <= soon:
            by_destination[row.destination].append(row)
    with runtime.best_effort("hand-off"):
        wakers = [row for row in records if isinstance(row, Waker) and row.needs_a_worker(runtime, runtime.now())]
        messages.send(runtime, runtime.settings.expiry_queue_url, leases.lease_wakers(runtime, wakers))
        if by_destination and not (known and by_destination.keys() <= known.destinations.keys()):
            known = lanes.read(runtime, by_destination)
        for name, rows in by_destination.items():
            if known and takes_claims(known, name):
                _hand_off_reminders(runtime, known, name, sorted(rows, key=lambda row: row.next_attempt_at))


def _hand_off_reminders(runtime: Runtime, known: Lanes, name: str, rows: list[Reminder]) -> None:
    rate = known.destinations[name].rate_per_second
    # Only a pass can see how many sends are open, so it claims all the work of an unresponsive destination.
    is_unresponsive = known.learned(name).is_unresponsive(runtime.now())
    claimed = claim(
        runtime, known, rows, Pacer(rate, max_open=0, claims_ahead=False) if is_unresponsive else Pacer(rate)
    )
    messages.route(runtime, known, claimed.leased)
    if claimed.come_back_at:
        for number in sorted({row.shard for row in rows}):
            pass_requests.follow_up(runtime, Shard(name, number), claimed.come_back_at)
