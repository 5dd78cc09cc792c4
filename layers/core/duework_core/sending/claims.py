"""Leasing work and putting it on a queue. A pass, the API and a worker all hand work off through here."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from duework_core.domain import states
from duework_core.domain.decision import Send, Suppress, Wait
from duework_core.domain.times import after, second_from, second_of, seconds_between, start_of
from duework_core.runtime.queues import MOST_HOPS
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions, messages, pace
from duework_core.store import lanes, reminders, table
from duework_core.store.items import Record
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Waker
from duework_core.store.reminder import Reminder
from duework_core.store.table import LostRace

R = TypeVar("R", bound=Record)
# Is offered leased rows with their queue and lane, and returns those that are to be sent there now.
Keep = Callable[[str, str, list[Any]], list[Any]]


@dataclass(frozen=True)
class Claimed:
    count: int
    lane_is_full: bool = False


def queue_of(runtime: Runtime, known: Lanes, name: str) -> str:
    settings = runtime.settings
    return settings.slow_queue_url if known.learned(name).is_slow(runtime.now()) else settings.queue_url


def takes_claims(known: Lanes, name: str) -> bool:
    return name in known.destinations and not known.is_paused(name)


def hand_off(
    runtime: Runtime,
    records: Sequence[Record],
    known: Lanes | None = None,
    *,
    hops: int = 0,
    crowded: bool = False,
    keep: Keep | None = None,
) -> None:
    """Queue what is due before the next pass. Best effort: the tick is the safety net."""
    soon = after(runtime.now(), runtime.settings.look_ahead_seconds)
    by_destination: dict[str, list[Reminder]] = defaultdict(list)
    followers = [each for record in records if isinstance(record, Reminder) for each in record.followers]
    for record in (*records, *followers):
        if isinstance(record, Reminder) and record.state == states.PENDING and record.wake_at <= soon:
            by_destination[record.destination].append(record)
    wakers = coming(runtime, [record for record in records if isinstance(record, Waker)])
    if hops >= MOST_HOPS or not (by_destination or wakers):
        return
    with runtime.best_effort("hand-off"):
        claim_wakers(runtime, wakers, hops=hops)
        if not by_destination:
            return
        if known is None or not by_destination.keys() <= known.destinations.keys():
            known = lanes.read(runtime, by_destination)
        for name, waiting in by_destination.items():
            if takes_claims(known, name):
                # Others may be handing off for the same second, and only a stored booking tells them of this one.
                remember = crowded or any(row.next_attempt_at > runtime.now() for row in waiting)
                claim_reminders(runtime, known, name, waiting, hops=hops, crowded=crowded, remember=remember, keep=keep)


def claim_reminders(
    runtime: Runtime,
    known: Lanes,
    name: str,
    rows: list[Reminder],
    *,
    hops: int,
    crowded: bool = False,
    remember: bool = False,
    keep: Keep | None = None,
) -> Claimed:
    """`crowded` says that the destination has no permit left in this second."""
    now = runtime.now()
    first_second = second_of(now) + 1 if crowded else second_of(now)
    put_off: dict[str, Callable[[], Reminder]] = {}
    wanted: dict[str, int] = {}
    earliest_first = sorted(rows, key=lambda row: row.next_attempt_at)
    for row in earliest_first:
        match decisions.decide(row, known, now=now):
            case Suppress(reason):
                put_off[row.pk] = partial(reminders.suppress, runtime, row, reason, known, now=now)
            case Wait(None):
                pass
            case Wait(until, excused=True) if until:
                put_off[row.pk] = partial(reminders.defer, runtime, row, until, now=now)
            case Wait(until) if until and until > row.next_attempt_at:
                wanted[row.id] = max(first_second, second_from(until))
            case Wait() | Send():
                wanted[row.id] = max(first_second, second_of(row.next_attempt_at))
    # Before booking, so that what will not be sent takes no second from what will.
    moved = each_row(runtime, lambda row: put_off[row.pk](), [row for row in rows if row.pk in put_off])
    slots = pace.book(runtime, known, name, wanted, rate=known.rate_for(name, rows), remember=remember, now=now)
    booked = [row for row in earliest_first if row.id in slots]
    send_at = {row.pk: max(start_of(slots[row.id]), row.next_attempt_at, now) for row in booked}
    plan, booked = known.learned(name).plan, _marked(runtime, booked, max(send_at.values(), default=now))
    claimed = each_row(runtime, lambda row: _claim(runtime, row, send_at[row.pk], plan, now), booked)
    _enqueue(runtime, queue_of(runtime, known, name), name, claimed, keep, hops)
    hand_off(runtime, moved, known, hops=hops)
    return Claimed(len(claimed) + len(moved), lane_is_full=len(booked) < len(wanted))


def _marked(runtime: Runtime, rows: list[R], last_at: datetime) -> list[R]:
    """Most rows end under their first lease, so those that are claimed together can share a marker for the purge."""
    first = [row for row in rows if row.marked_until is None]
    if len(first) < 2:
        return rows
    until = after(last_at, runtime.settings.lease_seconds)
    copies = {row.pk: row for row in runtime.tried("marking", partial(table.marked, runtime, first, until)) or []}
    return [copies.get(row.pk, row) for row in rows]


def _enqueue(runtime: Runtime, url: str, lane: str, rows: list[R], keep: Keep | None, hops: int) -> None:
    at_once = keep(url, lane, rows) if keep else rows
    release(runtime, messages.enqueue(runtime, url, lane, at_once, hops=hops))


def release(runtime: Runtime, unsent: Sequence[Record]) -> None:
    """Gives up the leases of rows that have no message."""
    put_back(runtime, [row for row in unsent if isinstance(row, Reminder)])
    wakers = [row.changed(leased_until=None) for row in unsent if isinstance(row, Waker)]
    each_row(runtime, partial(table.commit, runtime), wakers)


def _claim(runtime: Runtime, row: Reminder, send_at: datetime, plan: int, now: datetime) -> Reminder:
    claimed = reminders.claim(runtime, row, send_at=send_at, plan=plan, now=now)
    if row.state in states.LEASED:
        runtime.meter.count("LeaseExpirations")
        runtime.meter.peak("LeaseAge", seconds_between(row.lease_ends_at, now) + runtime.settings.lease_seconds)
    return claimed


def put_back(runtime: Runtime, rows: list[Reminder]) -> list[Reminder]:
    return each_row(runtime, lambda row: reminders.put_back(runtime, row, now=runtime.now()), rows)


def coming(runtime: Runtime, wakers: list[Waker]) -> list[Waker]:
    """Those that nobody has leased, and that must wake at their very time, before the next pass."""
    soon = after(runtime.now(), runtime.settings.look_ahead_seconds)
    waiting = (each for each in wakers if not each.WORKS_AHEAD and each.due_at)
    return [each for each in waiting if each.due_at == each.wake_at == each.lease_ends_at <= soon]


def claim_wakers(runtime: Runtime, wakers: list[Waker], *, hops: int, keep: Keep | None = None) -> int:
    """The lease only saves a second message: a pass wakes one that is overdue, leased or not."""
    if not wakers:
        return 0

    def lease(waker: Waker) -> Waker:
        return table.commit(runtime, waker.changed(leased_until=after(waker.wake_at, runtime.settings.lease_seconds)))

    claimed = each_row(runtime, lease, _marked(runtime, wakers, max(waker.wake_at for waker in wakers)))
    _enqueue(runtime, runtime.settings.queue_url, wakers[0].LANE, claimed, keep, hops)
    return len(claimed)


def each_row(runtime: Runtime, write: Callable[[R], R], rows: Sequence[R]) -> list[R]:
    """The rows that were written. Losing a race is an ordinary branch, and an error stops no other row."""

    def guarded(row: R) -> R | None:
        try:
            return write(row)
        except LostRace:
            runtime.meter.count("ClaimConflicts")
        except Exception as error:
            runtime.report("claim failed", error, id=row.id)
        return None

    return [row for row in runtime.threads.each(guarded, rows) if row]
