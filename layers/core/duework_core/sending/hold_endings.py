"""Ending a hold, and changing or releasing a booking. The hold, its pools and its notice are one transaction."""

from collections.abc import Sequence
from datetime import datetime

from duework_core.domain import content, keys, numbers, states
from duework_core.domain.stock import Share
from duework_core.runtime.services import Runtime
from duework_core.store import lookups, pools, table
from duework_core.store.items import Item
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.pools import Pool
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.writes import LostRace, save_change


def expire(runtime: Runtime, hold: Reservation, *, now: datetime) -> Change[Reservation]:
    return end(runtime, hold, states.EXPIRED, None, notify=True, now=now)


def expire_together(runtime: Runtime, holds: list[Reservation], lanes: Lanes, *, now: datetime) -> Sequence[Record]:
    """Expire holds in one transaction, with one add to each pool. Return their notices."""
    ended = [hold.ended(states.EXPIRED, None, now) for hold in holds]
    notices = [_notice(runtime, hold, states.EXPIRED, now, lanes) for hold in ended]
    totals: dict[str, tuple[Pool, int]] = {}
    for pool, quantity in pools_of(runtime, [share for hold in holds for share in hold.shares]):
        totals[pool.id] = pool, quantity + totals.get(pool.id, (pool, 0))[1]
    updates = [pool.add(held=-quantity, available=quantity) for pool, quantity in totals.values()]
    return save_change(runtime, Change(ended[0], notices), *ended[1:], updates=updates).made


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
    made = [_notice(runtime, ended, state, now, with_content=with_content)] if notify else []
    ended.notice_key = made[0].key if made and state != states.EXPIRED else None
    updates = [
        pool.add(held=-quantity, confirmed=quantity)
        if state == states.CONFIRMED
        else pool.add(held=-quantity, available=quantity)
        for pool, quantity in pools_of(runtime, hold.shares)
    ]
    return save_change(runtime, Change(ended, made), updates=updates)


def rebook(
    runtime: Runtime, hold: Reservation, shares: list[Share] | None, actor: str, *others: Item, now: datetime
) -> Change[Reservation]:
    """Give a confirmed hold other shares, or with None release it. A pool that is sold out makes this lose a race."""
    news = states.RELEASED if shares is None else "changed"
    changed = hold.rebooked(states.RELEASED if shares is None else hold.state, actor, runtime.settings.retention, now)
    if shares is not None:
        changed.stored_shares = shares or None
    made = [_notice(runtime, changed, news, now)] if news in (hold.notify_on or []) else []
    changed.later_notice_keys = [*(hold.later_notice_keys or []), *(each.key for each in made)] or None
    had = pools_of(runtime, hold.shares)
    wanted = pools_of(runtime, shares or [])
    if len(wanted) < len(shares or []):  # one has just been deleted
        raise LostRace
    updates = []
    for name, pool in {pool.id: pool for pool, _ in (*had, *wanted)}.items():
        before, after = (sum(quantity for each, quantity in side if each.id == name) for side in (had, wanted))
        # The purge adds to `archived` in the write that sets the TTL, so the hold's version guards against a race.
        updates.append(
            pool.add(confirmed=after - before, available=before - after, archived=-before if hold.ttl else 0)
        )
    return save_change(runtime, Change(changed, made), *others, updates=updates)


def _notice(
    runtime: Runtime,
    hold: Reservation,
    news: str,
    now: datetime,
    lanes: Lanes | None = None,
    *,
    with_content: bool = True,
) -> Reminder:
    """Return the notice of a hold's new version."""
    lanes = lanes or read_lanes(runtime, [hold.expiry_destination])
    if news == states.EXPIRED:
        key = keys.notice_key(hold.id)
    else:
        version = f"-{lanes.number_floor + hold.public_version}" if news == "changed" else ""
        key = _free_key(runtime, f"reservation-{hold.id}-{news}{version}")
    due_at = hold.expires_at if news == states.EXPIRED else now
    notice = hold.new_reminder(key, lanes, type=f"reservation.{news}", due_at=due_at, now=now)
    with_content = with_content and hold.keeps_content(runtime.settings.retention, now)
    notice.content = numbers.dumps(content.for_notice(content.decode(table.content(hold))) if with_content else {})
    return notice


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
