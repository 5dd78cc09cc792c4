"""Owners whose time has come: holds that must expire, and rules that must make their occurrences."""

from datetime import datetime
from functools import partial

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.sending import claims, hold_endings, leases, rule_runs
from duework_core.sending.claims import Claimed
from duework_core.store import table
from duework_core.store.lanes import read_lanes
from duework_core.store.owner import TimedOwner
from duework_core.store.record import Change
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.writes import LostRace, retry_lost_race, save


@retry_lost_race
def get_hold_and_expire_if_due(runtime: Runtime, id: str, *, now: datetime) -> Reservation | None:
    """Read a hold. Whoever first meets an overdue one expires it, so that nobody sees `expired` become `confirmed`."""
    hold = table.get(runtime, Reservation, id)
    if hold is None or not hold.is_due(runtime.settings, now) or read_lanes(runtime, []).is_restoring:
        return hold
    change = hold_endings.expire(runtime, hold, now=now)
    claims.hand_off(runtime, change.made)
    return change.row


def run_page(runtime: Runtime, owners: list[TimedOwner], limit: int, deadline: datetime) -> Claimed:
    """Run the owners whose time has come, and lease those that a worker must run at their very time."""
    settings = runtime.settings
    now = runtime.now()
    wanted = [each for each in owners if each.is_due(settings, now) or each.needs_a_worker(settings, now)]
    taken = wanted[: max(0, limit)]
    left = wanted[max(0, limit) :]
    due = [each for each in taken if each.is_due(settings, now)]
    run = partial(_run_or_postpone, runtime, limit // max(1, len(taken)), deadline)
    changes = [change for change in runtime.threads.each(run, due) if change]
    made = [reminder for change in changes for reminder in change.made]
    claims.hand_off(runtime, made)
    leased = leases.lease_owners(runtime, [each for each in taken if each not in due])
    left += [change.row for change in changes if change.row.is_due(settings, now)]
    times = (now if each.is_due(settings, now) else after(each.wake_at, -claims.PREPARING_SECONDS) for each in left)
    return Claimed(leased, len(leased) + max(len(made), len(changes)), min(times, default=None))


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
