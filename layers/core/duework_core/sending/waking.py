"""Waking owners: expiring holds and making rules' occurrences, and handing off the reminders that this makes."""

from datetime import datetime
from functools import partial
from typing import TypeVar

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.sending import claims, leases
from duework_core.sending.claims import Claimed
from duework_core.store import table
from duework_core.store.owner import Change, Owner, Waker
from duework_core.store.table import LostRace, rereading

W = TypeVar("W", bound=Owner)


@rereading
def current(runtime: Runtime, kind: type[W], id: str, *, now: datetime) -> W | None:
    """Read an owner, and first end it if its time has come. Return None if there is none."""
    owner = table.get(runtime, kind, id)
    if owner is None:
        return None
    change = owner.current(runtime, now=now)
    claims.hand_off(runtime, change.made)
    return change.owner


def wake_page(runtime: Runtime, wakers: list[Waker], limit: int, deadline: datetime) -> Claimed:
    """Wake the owners whose time has come, and lease those that a worker must wake at their very time."""
    now = runtime.now()
    wanted = [each for each in wakers if each.is_ripe(runtime, now) or each.needs_a_worker(runtime, now)]
    taken, left = wanted[: max(0, limit)], wanted[max(0, limit) :]
    ripe = [each for each in taken if each.is_ripe(runtime, now)]
    wake = partial(_wake, runtime, limit // max(1, len(taken)), deadline)
    changes = list(filter(None, runtime.threads.each(wake, ripe)))
    made = [reminder for change in changes for reminder in change.made]
    claims.hand_off(runtime, made)
    leased = leases.lease_wakers(runtime, [each for each in taken if each not in ripe])
    left += [change.owner for change in changes if change.owner.is_ripe(runtime, now)]
    times = (now if each.is_ripe(runtime, now) else after(each.wake_at, -claims.PREPARING_SECONDS) for each in left)
    return Claimed(leased, len(leased) + max(len(made), len(changes)), min(times, default=None))


def _wake(runtime: Runtime, limit: int, deadline: datetime, waker: Waker) -> Change[Waker] | None:
    """Take one bounded step. An owner that throws is postponed for a tick, and stops no other."""
    if runtime.now() >= deadline:
        return None
    try:
        return waker.wake(runtime, most=limit, now=runtime.now())
    except LostRace:
        return None
    except Exception as error:
        runtime.report(f"{waker.KIND} failed", error, id=waker.id)
    later = waker.changed(wake_at=after(runtime.now(), TICK_SECONDS))
    leases.write_each(runtime, partial(table.commit, runtime), [later])
    return None
