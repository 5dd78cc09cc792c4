"""A pool's counts. They change only by adds, in the transaction that moves a hold, so buyers share no version."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

from pynamodb.attributes import UnicodeAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain.errors import Conflict, Invalid, unreadable
from duework_core.domain.states import MAX_STOCK
from duework_core.runtime.services import Runtime
from duework_core.store import entries, table
from duework_core.store.attributes import Count, Instant
from duework_core.store.items import MAIN, Entry, Item
from duework_core.store.table import Effect

LIST = "_pools"


class Share(NamedTuple):
    """What a reservation has of one pool."""

    pool: str
    quantity: int
    generation: str  # tells the pool from an earlier one of its name


class Pool(Item):
    KIND = "pool"

    generation = UnicodeAttribute(attr_name="g")
    capacity = Count(attr_name="cp")
    available = Count(attr_name="av")  # stored, since a condition cannot subtract
    held = Count(attr_name="hd", default=0)
    confirmed = Count(attr_name="cf", default=0)
    archived = Count(attr_name="ar", default=0)  # the part of `confirmed` whose reservations no longer count
    moves = Count(attr_name="n", default=0)
    created_at = Instant(attr_name="ca")

    def derived(self) -> dict[str, Any]:
        return {"format": 2, "list_key": LIST}

    def adding(self, only_if: Condition | None = None, **amounts: int) -> Effect:
        """Refused if less than nothing would be available."""
        conditions = [Pool.generation == self.generation, *([only_if] if only_if is not None else [])]
        if amounts.get("available", 0) < 0:
            conditions.append(Pool.available >= -amounts["available"])
        fields = self.get_attributes()
        actions = [fields[name].add(amount) for name, amount in (amounts | {"moves": 1}).items() if amount]
        return Effect(self, reduce(And, conditions), actions)


def read(names: Iterable[str]) -> dict[str, Pool]:
    found = Pool.batch_get({(f"{Pool.KIND}#{name}", MAIN) for name in names}, consistent_read=True)
    return {pool.id: pool for pool in found}


def _still_there(runtime: Runtime, shares: list[Share]) -> list[tuple[Pool, int]]:
    """A pool that has gone, or is damaged, must not keep its holds from ending."""
    pools = {pool.id: pool for pool in table.readable(runtime, read(s.pool for s in shares).values())}
    return [(pools[s.pool], s.quantity) for s in shares if s.pool in pools and pools[s.pool].generation == s.generation]


def exchange(runtime: Runtime, had: list[Share], wanted: Mapping[str, int]) -> tuple[list[Share], list[Effect]]:
    """From what a hold has to what it wants. One that is sold out is refused here, before any write."""
    pools = read(wanted)
    for name in wanted:
        if name not in pools:
            raise Invalid(f"items: there is no pool {name}. Check the name, or create the pool first.")
        if not pools[name].readable:
            raise unreadable("pool")
    more = Counter(wanted)
    for pool, quantity in _still_there(runtime, had):
        pools[pool.id] = pool
        more[pool.id] -= quantity
    for name, quantity in more.items():
        if quantity > (available := pools[name].available):
            detail = f"{name} has {available} available, and this needs {quantity}. Nothing was taken."
            raise Conflict("sold_out", detail, pool=name, available=available)
    effects = [pools[name].adding(available=-quantity, held=quantity) for name, quantity in more.items() if quantity]
    return [Share(name, quantity, pools[name].generation) for name, quantity in wanted.items()], effects


def ending(runtime: Runtime, shares: list[Share], *, confirmed: bool) -> list[Effect]:
    into = "confirmed" if confirmed else "available"
    return [
        pool.adding(None, **{"held": -quantity, into: quantity}) for pool, quantity in _still_there(runtime, shares)
    ]


def archiving(runtime: Runtime, shares: list[Share]) -> list[Effect]:
    return [pool.adding(archived=quantity) for pool, quantity in _still_there(runtime, shares)]


def create(runtime: Runtime, name: str, capacity: int, actor: str, *, now: datetime) -> None:
    counts: dict[str, Any] = {"capacity": capacity, "available": capacity}
    pool = Pool(f"{Pool.KIND}#{name}", MAIN, generation=runtime.token(), created_at=now, **counts)
    table.commit(runtime, pool, entries.audit(runtime, actor, "pool.put", now=now, pool=name, capacity=capacity))


def _resizing(pool: Pool, by: int, only_if: Condition) -> Effect:
    if pool.available + by < 0:
        detail = f"{pool.held} are held and {pool.confirmed} confirmed, so the capacity cannot be {pool.capacity + by}."
        raise Conflict("over_committed", detail, held=pool.held, confirmed=pool.confirmed)
    if pool.capacity + by > MAX_STOCK:
        raise Conflict("limit_reached", f"A pool's capacity is at most {MAX_STOCK}.")
    return pool.adding(only_if, capacity=by, available=by)


def resize(runtime: Runtime, pool: Pool, capacity: int, actor: str, *, now: datetime) -> None:
    effect = _resizing(pool, capacity - pool.capacity, Pool.capacity == pool.capacity)
    audit = entries.audit(runtime, actor, "pool.put", now=now, pool=pool.id, capacity=capacity)
    table.commit(runtime, audit, effects=[effect])


def adjust(runtime: Runtime, pool: Pool, key: str, by: int, actor: str, *, now: datetime) -> None:
    sk = f"adjustment#{pool.generation}#{hashlib.sha256(key.encode()).hexdigest()[:32]}"
    earlier = table.read(Entry, pool.pk, sk)
    if earlier and table.is_live(runtime, earlier):
        if earlier.readable and earlier.facts["by"] != by:
            raise Conflict("key_conflict", f"That key adjusted the pool by {earlier.facts['by']}. Use a new key.")
        return
    effect = _resizing(pool, by, Pool.capacity <= MAX_STOCK - by)
    audit = entries.audit(runtime, actor, "pool.adjust", now=now, pool=pool.id, adjustment=key, by=by)
    table.commit(runtime, Entry(pool.pk, sk, ended_at=now, facts={"key": key, "by": by}), audit, effects=[effect])


def delete(runtime: Runtime, pool: Pool, actor: str, *, now: datetime) -> None:
    if pool.readable and pool.held:
        raise Conflict("pool_in_use", f"{pool.held} are held. Let those holds end first.", held=pool.held)
    audit = entries.audit(runtime, actor, "pool.delete", now=now, pool=pool.id)
    table.commit(runtime, audit, effects=[Effect(pool, Pool.held == 0 if pool.readable else Pool.pk.exists(), None)])
