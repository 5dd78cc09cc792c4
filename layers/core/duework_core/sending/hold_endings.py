"""Ending a hold, and releasing a confirmed one. Its end, its pools' counts and its notice are one transaction."""

from datetime import datetime

from duework_core.domain import content, keys, numbers, states
from duework_core.domain.stock import Share
from duework_core.runtime.services import Runtime
from duework_core.store import lookups, pools, table
from duework_core.store.lanes import read_lanes
from duework_core.store.pools import Pool
from duework_core.store.record import Change
from duework_core.store.reservations import Reservation
from duework_core.store.writes import save_change


def expire(runtime: Runtime, hold: Reservation, *, now: datetime) -> Change[Reservation]:
    return end(runtime, hold, states.EXPIRED, None, notify=True, now=now)


def end(
    runtime: Runtime,
    hold: Reservation,
    state: str,
    actor: str | None,
    *,
    notify: bool,
    with_content: bool = True,
    now: datetime,
) -> Change[Reservation]:
    """End a hold in `state`, and make its notice if `notify` is set."""
    ended = hold.ended(state, actor, now)
    made = []
    if notify:
        parts = content.for_notice(content.decode(table.content(hold))) if with_content else {}
        lanes = read_lanes(runtime, [hold.expiry_destination])
        if state == states.EXPIRED:
            key = keys.notice_key(hold.id)
            due_at = hold.expires_at
        else:
            key = _free_key(runtime, f"reservation-{hold.id}-{state}")
            due_at = now
            ended.notice_key = key
        notice = ended.new_reminder(key, lanes, type=f"reservation.{state}", due_at=due_at, now=now)
        notice.content = numbers.dumps(parts)
        made.append(notice)
    updates = [
        pool.add(held=-quantity, confirmed=quantity)
        if state == states.CONFIRMED
        else pool.add(held=-quantity, available=quantity)
        for pool, quantity in pools_of(runtime, hold.shares)
    ]
    return save_change(runtime, Change(ended, made), updates=updates)


def release(runtime: Runtime, hold: Reservation, actor: str, *, now: datetime) -> Change[Reservation]:
    """Give a confirmed hold's items back to their pools."""
    # The purge adds to `archived` in the write that sets the TTL, so the hold's version guards against a race with it.
    updates = [
        pool.add(confirmed=-quantity, available=quantity, archived=-quantity if hold.ttl else 0)
        for pool, quantity in pools_of(runtime, hold.shares)
    ]
    return save_change(runtime, Change(hold.released(actor, runtime.settings.retention, now)), updates=updates)


def pools_of(runtime: Runtime, shares: list[Share]) -> list[tuple[Pool, int]]:
    """Read the pool of each share, with its quantity. One that is gone or damaged is left out, so the hold can end."""
    found = {pool.id: pool for pool in table.intact(runtime, pools.read(each.pool for each in shares).values())}
    return [
        (found[share.pool], share.quantity)
        for share in shares
        if share.pool in found and found[share.pool].generation == share.generation
    ]


def _free_key(runtime: Runtime, key: str) -> str:
    """Return this key, or a random one if a caller has taken it. That must not keep the hold from ending."""
    return f"{key}/{runtime.token()}" if lookups.rows_by_key(runtime, [key]) else key
