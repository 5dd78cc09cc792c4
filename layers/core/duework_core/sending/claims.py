"""Claiming reminders: deciding which of them may go, and leasing those for a worker.

A pass claims what it finds in the due index. The API and workers claim the rows that they have just written, through
the same code, which is called a hand-off.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf

from duework_core.domain import states
from duework_core.domain.decision import End, Send, Wait
from duework_core.domain.pacing import FOLLOW_UP_LEAD_SECONDS, HORIZON_SECONDS, ComeBack, Pacer
from duework_core.domain.times import after, second_from, seconds_between, start_of
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE, SKEW_SECONDS
from duework_core.sending import decisions, endings, heartbeats, leases, messages, pass_requests
from duework_core.store import owner_kinds, table
from duework_core.store import reminder_transitions as transitions
from duework_core.store.items import Shard
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.owner import TimedOwner
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.writes import save

# Limit an unresponsive destination to this many open sends a shard, so that slow ones keep their share of the workers.
MAX_UNANSWERED = 3
# A pass that has run out of claims is followed this long before the next row is due.
PREPARING_SECONDS = 30


@dataclass(frozen=True)
class Claimed:
    leased: Sequence[Record]  # which the caller must now put on a queue
    count: int  # of all the rows that were written
    come_back_at: datetime | None = None  # if rows were left that a later pass can claim


def takes_claims(lanes: Lanes, name: str) -> bool:
    return name in lanes.destinations and not lanes.is_paused(name)


def claim(runtime: Runtime, lanes: Lanes, rows: list[Reminder], pacer: Pacer, *, limit: float = inf) -> Claimed:
    """Lease, defer, postpone or end up to `limit` reminders of one destination, which must come oldest first."""
    now = runtime.now()
    soon = after(now, runtime.settings.look_ahead_seconds)
    rows = _with_present_times(runtime, rows, now)
    for row in rows:
        if row.is_leased(now):
            pacer.reserve(row.send_at, was_paced=row.turn_at is not None, now=now)
    changes: dict[str, Change[Reminder]] = {}
    come_back_at = None
    for row in rows:
        if row.is_leased(now):
            pacer.count_as_open(row.send_at)
        elif row.is_due_by(soon) and takes_claims(lanes, row.destination):
            if len(changes) >= limit:
                come_back_at = after(row.next_attempt_at, -PREPARING_SECONDS)
                break
            change = _transition_for(runtime, lanes, row, pacer, now)
            if isinstance(change, ComeBack):
                come_back_at = change.at
                break
            if change:
                changes[row.id] = change
    written = leases.write_each(
        runtime,
        lambda row: _save(runtime, lanes, row, changes[row.id], now),
        [row for row in rows if row.id in changes],
    )
    hand_off(runtime, [row for change in written if not change.row.is_leased(now) for row in change.rows], lanes)
    # One that is postponed only briefly cannot wait for a tick: its fallback must go, or it needs a first try.
    brief = [change.row for change in written if change.row.is_postponed and change.row.wake_at <= soon]
    for shard in sorted({Shard(row.destination, row.shard) for row in brief}):
        probe_at = lanes.hints(shard.lane).probe_allowed_at
        times = (row.wake_at if row.first_attempt_at else min(row.wake_at, probe_at) for row in brief)
        pass_requests.follow_up(runtime, shard, min(times))
    return Claimed([change.row for change in written if change.row.is_leased(now)], len(written), come_back_at)


def _with_present_times(runtime: Runtime, rows: list[Reminder], now: datetime) -> list[Reminder]:
    """Store the times of the steps that heartbeats have put off, so that nothing is decided on an old one."""
    moved = heartbeats.put_off(runtime, [row for row in rows if not row.is_leased(now)])
    saved = leases.write_each(runtime, lambda row: save(runtime, row), list(moved.values()))
    return [*(row for row in rows if row.id not in moved), *sorted(saved, key=lambda row: row.due_at)]


def follow_heartbeats(runtime: Runtime, pages: Iterable[list[str]]) -> None:
    """Keep a paused shard's age true: store the times of its oldest steps, until something is really overdue."""
    now = runtime.now()
    for page in pages:
        if any(
            row.is_due_by(now) for row in _with_present_times(runtime, table.get_many(runtime, Reminder, page), now)
        ):
            return


def _save(
    runtime: Runtime, lanes: Lanes, before: Reminder, change: Change[Reminder], now: datetime
) -> Change[Reminder]:
    saved = endings.save(runtime, change, lanes)
    if before.state in states.LEASED and saved.row.state == states.QUEUED:  # its last worker never finished
        runtime.meter.count("LeaseExpirations")
        runtime.meter.peak("LeaseAge", seconds_between(before.lease_ends_at, now) + runtime.settings.lease_seconds)
    return saved


def _transition_for(
    runtime: Runtime, lanes: Lanes, row: Reminder, pacer: Pacer, now: datetime
) -> Change[Reminder] | ComeBack | None:
    """Return the transition that the sending decision asks for, if there is one."""
    if row.needs_doubt(lanes.stack_row.ran_until):  # the finish of a restore sees only what an index showed it
        return endings.settled(runtime, row, lanes, lanes.stack_row.ran_until, now=now)
    match decisions.decide(runtime.settings, row, lanes, now=now):
        case End() as end:
            return endings.unsent(runtime, row, end, lanes, now=now)
        case Wait(until, "window") if until:
            return Change(transitions.wait_for_window(row, until, now=now))
        # Postponed rows are in no order of time, so one that is not due yet would hold up those that are.
        case Wait(until, "failing") if until and row.is_due_by(after(now, HORIZON_SECONDS)):
            return (
                None
                if row.is_postponed and row.wake_at > now
                else Change(transitions.wait_for_recovery(row, until, now=now))
            )
        case Wait(until, "throttled") if until:
            not_before = start_of(second_from(until))  # a worker starts a turn at the top of its second
        case Wait(_, "not_due" | "failing") | Send():
            not_before = now
        case _:
            return None
    turn = pacer.offer(row.next_attempt_at, not_before=not_before, now=now)
    if isinstance(turn, ComeBack):
        return turn
    return Change(transitions.claim(row, send_at=turn.at, lease_seconds=runtime.settings.lease_seconds, now=now))


def end_refused(runtime: Runtime, lanes: Lanes, rows: list[Reminder]) -> list[Reminder]:
    """End the overdue reminders that their owner refuses, so that they use up no turn. Return the others."""
    now = runtime.now()
    overdue = [row for row in rows if row.is_waiting and row.is_due_by(now) and not row.is_leased(now)]
    refusals = owner_kinds.refusals(runtime, overdue, now)

    def end(row: Reminder) -> Change[Reminder]:
        return endings.save(runtime, endings.refused(runtime, row, refusals[row.id], lanes, now=now), lanes)

    changes = leases.write_each(runtime, end, [row for row in overdue if row.id in refusals])
    hand_off(runtime, [report for change in changes for report in change.made], lanes)
    return [row for row in rows if row.id not in refusals]


def hand_off(runtime: Runtime, records: Sequence[Record], lanes: Lanes | None = None) -> None:
    """Claim and queue those of these rows that are due before the next tick. If that fails, the tick finds them."""
    soon = after(runtime.now(), runtime.settings.look_ahead_seconds)
    by_destination: dict[str, list[Reminder]] = defaultdict(list)
    for row in records:
        if isinstance(row, Reminder) and row.is_pending and row.wake_at <= soon:
            by_destination[row.destination].append(row)
    with runtime.best_effort("hand-off"):
        owners = [
            row
            for row in records
            if isinstance(row, TimedOwner) and row.needs_a_worker(runtime.settings, runtime.now())
        ]
        messages.send(runtime, runtime.settings.expiry_queue_url, leases.lease_owners(runtime, owners))
        if by_destination and not (lanes and by_destination.keys() <= lanes.destinations.keys()):
            lanes = read_lanes(runtime, by_destination)
        for name, rows in by_destination.items():
            if lanes and takes_claims(lanes, name):
                _hand_off_reminders(runtime, lanes, name, sorted(rows, key=lambda row: row.next_attempt_at))


def hand_off_or_leave(runtime: Runtime, records: Sequence[Record]) -> None:
    """Hand off what a pass has made. A hand-off cannot see what a shard has on its queue, so a crowd gets passes."""
    if len(records) < min(BATCH_SIZE, runtime.settings.page_size):
        return hand_off(runtime, records)
    pending = [row for row in records if isinstance(row, Reminder) and row.is_pending]
    latest_first = sorted(pending, key=lambda row: row.wake_at, reverse=True)
    times = {Shard(row.destination, row.shard): after(row.wake_at, -FOLLOW_UP_LEAD_SECONDS) for row in latest_first}
    return pass_requests.follow_up_together(runtime, times)


def hand_off_again(runtime: Runtime, records: Sequence[Record]) -> None:
    """Hand off reminders that were rewritten while they waited.

    A pass or a worker that had just read one has lost its race, and would leave it until its lease ends.
    """
    hand_off(runtime, records)
    read_until = after(runtime.now(), SKEW_SECONDS)  # the message of a later one has not reached a worker yet
    reminders = [row for row in records if isinstance(row, Reminder)]
    if queued := [row for row in reminders if row.state == states.QUEUED and row.send_at <= read_until]:
        with runtime.best_effort("hand-off"):
            messages.route(runtime, read_lanes(runtime, (row.destination for row in queued)), queued)


def _hand_off_reminders(runtime: Runtime, lanes: Lanes, name: str, rows: list[Reminder]) -> None:
    rate = lanes.destinations[name].rate_per_second
    # Only a pass can see how many sends are open, so it claims all the work of an unresponsive destination.
    is_unresponsive = lanes.hints(name).is_unresponsive(runtime.now())
    claimed = claim(
        runtime, lanes, rows, Pacer(rate, max_open=0, claims_ahead=False) if is_unresponsive else Pacer(rate)
    )
    messages.route(runtime, lanes, claimed.leased)
    if claimed.come_back_at:
        for number in sorted({row.shard for row in rows}):
            pass_requests.follow_up(runtime, Shard(name, number), claimed.come_back_at)
