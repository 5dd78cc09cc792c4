"""Owners whose time has come: holds that must expire, and rules that must make their occurrences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from duework_core.domain.times import after, second_of
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE, TICK_SECONDS
from duework_core.sending import claims, hold_endings, leases, pass_requests, rule_runs
from duework_core.sending.claims import Claimed
from duework_core.store import table
from duework_core.store.items import Shard
from duework_core.store.lanes import read_lanes
from duework_core.store.owner import TimedOwner
from duework_core.store.record import Change, Record
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.writes import LostRace, retry_lost_race, save

# A transaction takes 100 items. Each hold needs up to three, and its pools one each.
EXPIRED_TOGETHER = 20


@retry_lost_race
def get_hold_and_expire_if_due(runtime: Runtime, id: str, *, now: datetime) -> Reservation | None:
    """Read a hold. Whoever first meets an overdue one expires it, so that nobody sees `expired` become `confirmed`."""
    hold = table.get(runtime, Reservation, id)
    if hold is None or not hold.is_due(runtime.settings, now) or read_lanes(runtime, []).is_restoring:
        return hold
    change = hold_endings.expire(runtime, hold, now=now)
    claims.hand_off(runtime, change.made)
    return change.row


def expire_by_pool(runtime: Runtime, holds: list[Reservation]) -> tuple[list[Record], set[str]]:
    """Expire together the overdue holds that have the same pools, since transactions on one pool conflict.

    Return their notices, and the ids that need nothing more. The caller must expire the others one by one.
    """
    groups: dict[frozenset[str], list[str]] = defaultdict(list)
    for hold in (hold for hold in holds if hold.shares):
        groups[frozenset(share.pool for share in hold.shares)].append(hold.id)
    notices: list[Record] = []
    settled: set[str] = set()

    def expire(ids: list[str]) -> None:
        with runtime.best_effort("expiring holds together"):
            for some in (ids[n : n + EXPIRED_TOGETHER] for n in range(0, len(ids), EXPIRED_TOGETHER)):
                notices.extend(_expire_if_due(runtime, some))
                settled.update(some)

    runtime.threads.each(expire, [ids for ids in groups.values() if len(ids) > 1])
    return notices, settled


@retry_lost_race
def _expire_if_due(runtime: Runtime, ids: list[str]) -> Sequence[Record]:
    now = runtime.now()
    holds = [hold for hold in table.get_many(runtime, Reservation, ids) if hold.is_due(runtime.settings, now)]
    lanes = read_lanes(runtime, (hold.expiry_destination for hold in holds))
    return hold_endings.expire_together(runtime, holds, lanes, now=now) if holds and not lanes.is_restoring else []


def run_page(
    runtime: Runtime, owners: list[TimedOwner], seen: Counter[tuple[str, int]], limit: int, deadline: datetime
) -> Claimed:
    """Run the owners whose time has come, and lease those that a worker must run at their very time.

    `seen` counts the holds of this pass's pages that are not due yet, by destination and second.
    """
    settings = runtime.settings
    now = runtime.now()
    crowd = _leave_crowd(runtime, [each for each in owners if not each.is_due(settings, now)], seen)
    wanted = [each for each in owners if each.is_due(settings, now) or each.needs_a_worker(settings, now)]
    wanted = [each for each in wanted if each.id not in crowd]
    taken = wanted[: max(0, limit)]
    left = wanted[max(0, limit) :]
    due = [each for each in taken if each.is_due(settings, now)]
    made, settled = expire_by_pool(runtime, [each for each in due if isinstance(each, Reservation)])
    run = partial(_run_or_postpone, runtime, limit // max(1, len(taken)), deadline)
    changes = list(filter(None, runtime.threads.each(run, [each for each in due if each.id not in settled])))
    made += [reminder for change in changes for reminder in change.made]
    claims.hand_off_or_leave(runtime, made)
    leased = leases.lease_owners(runtime, [each for each in taken if each not in due])
    left += [change.row for change in changes if change.row.is_due(settings, now)]
    times = (now if each.is_due(settings, now) else after(each.wake_at, -claims.PREPARING_SECONDS) for each in left)
    return Claimed(leased, len(leased) + max(len(made), len(changes)), min(times, default=None))


def _leave_crowd(runtime: Runtime, coming: list[TimedOwner], seen: Counter[tuple[str, int]]) -> set[str]:
    """Ask for a pass to expire what one destination has in one second beyond a tenth of a queue, and return those ids.

    Workers would take them in order, and keep other destinations' expiries waiting.
    """
    crowd = []
    for hold in (each for each in coming if isinstance(each, Reservation) and each.due_at):
        key = hold.expiry_destination, second_of(hold.send_at)
        seen[key] += 1
        if seen[key] > max(BATCH_SIZE, runtime.settings.deep_queue_messages // 10):
            crowd.append(hold)
    if crowd:
        pass_requests.follow_up(runtime, Shard(Reservation.LANE, crowd[0].shard), crowd[0].send_at)
    return {hold.id for hold in crowd}


def _run_or_postpone(runtime: Runtime, limit: int, deadline: datetime, owner: TimedOwner) -> Change[TimedOwner] | None:
    """Run one owner. If it throws, it is postponed for a tick, and stops no other."""
    if runtime.now() >= deadline:
        return None
    try:
        return _run(runtime, owner, limit, runtime.now())
    except LostRace:
        return None
    except Exception as error:
        runtime.report(f"{owner.KIND} failed", error, id=owner.id)
    leases.write_each(runtime, partial(save, runtime), [owner.postponed(after(runtime.now(), TICK_SECONDS))])
    return None


def _run(runtime: Runtime, owner: TimedOwner, limit: int, now: datetime) -> Change[TimedOwner]:
    if isinstance(owner, Rule):
        until = after(now, runtime.settings.look_ahead_seconds)
        try:
            return rule_runs.run(runtime, owner, until=until, limit=limit, now=now)
        except LostRace:  # perhaps only to a worker that has the reminder which this run overtakes
            rule = table.get(runtime, Rule, owner.id)
            if not (rule and rule.version == owner.version):
                raise
            return Change(rule)
    assert isinstance(owner, Reservation)
    return hold_endings.expire(runtime, owner, now=now)
