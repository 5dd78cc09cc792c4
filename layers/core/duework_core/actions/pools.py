"""Creating, resizing and checking pools."""

from duework_core.actions import batches, cursors, responses
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain import states, stock
from duework_core.domain.errors import Conflict, NotFound, unreadable
from duework_core.store import indexes, pools, table
from duework_core.store.items import Entry
from duework_core.store.lanes import read_lanes
from duework_core.store.pools import Pool
from duework_core.store.reservations import Reservation
from duework_core.store.writes import retry_lost_race, save

HOLDS_CHECKED_PER_PAGE = 1000


def view(pool: Pool) -> responses.Pool:
    return responses.Pool(
        name=pool.id,
        capacity=pool.capacity,
        held=pool.held,
        confirmed=pool.confirmed,
        available=pool.available,
        created_at=pool.created_at,
    )


def _require(name: str, *, even_damaged: bool = False) -> Pool:
    pool = pools.read([name]).get(name)
    if pool is None:
        raise NotFound(f"pool {name}")
    if not (pool.readable or even_damaged):
        raise unreadable("pool")
    return pool


def get(name: str) -> responses.Pool:
    return view(_require(name))


def find(call: Call, paging: Paging, prefix: str | None) -> Page[responses.Pool]:
    listing = ("pools", prefix) if prefix else "pools"
    sources = indexes.of_list(pools.LIST, prefix=Pool.pk_of(prefix or ""))
    candidates, next_cursor = cursors.page(listing, sources, paging)
    found = pools.read(row.id for row in candidates)
    shown = table.readable(call.runtime, (found[name] for name in sorted(found)))
    return Page[responses.Pool](items=[view(pool) for pool in shown], next_cursor=next_cursor)


@retry_lost_race
def put(call: Call, name: str, capacity: int) -> tuple[responses.Pool, bool]:
    """Create a pool or set its capacity. Return it, and whether it is new."""
    try:
        pool = _require(name)
    except NotFound:
        new = Pool.new(name, capacity, call.runtime.token(), call.now())
        save(call.runtime, new, call.audit("pool.put", pool=name, capacity=capacity))
        return get(name), True
    if pool.capacity != capacity:
        stock.check_capacity(capacity, held=pool.held, confirmed=pool.confirmed)
        save(call.runtime, call.audit("pool.put", pool=name, capacity=capacity), updates=[pool.resize(capacity)])
    return get(name), False


def put_each(call: Call, capacities: list[tuple[str, int]]) -> list[tuple[responses.Pool, bool] | Exception]:
    """Put each name with its capacity, and return a result for each, in order. One that fails spoils no other."""
    return batches.run_each(call, capacities, lambda item: put(call, *item), key=lambda item: item[0])


@retry_lost_race
def adjust(call: Call, name: str, key: str, by: int) -> responses.Pool:
    """Change a pool's capacity, once for each key."""
    pool = _require(name)
    earlier = table.read(Entry, pool.pk, pool.adjustment_sk(key))
    if earlier is None or not table.is_live(call.runtime, earlier):
        stock.check_capacity(pool.capacity + by, held=pool.held, confirmed=pool.confirmed)
        entry = Entry(pool.pk, pool.adjustment_sk(key))
        entry.ended_at = call.now()
        entry.facts = {"key": key, "by": by}
        audit = call.audit("pool.adjust", pool=name, adjustment=key, by=by)
        save(call.runtime, entry, audit, updates=[pool.adjust(by)])
    elif earlier.readable and earlier.facts["by"] != by:
        raise Conflict("key_conflict", f"That key adjusted the pool by {earlier.facts['by']}. Use a new key.")
    return get(name)


@retry_lost_race
def delete(call: Call, name: str) -> None:
    pool = _require(name, even_damaged=True)
    if pool.readable and pool.held:
        raise Conflict("pool_in_use", f"{pool.held} are held. Let those holds end first.", held=pool.held)
    save(call.runtime, call.audit("pool.delete", pool=name), updates=[pool.remove()])


def check(call: Call, name: str, cursor: str | None) -> responses.PoolCheck:
    """Count a page of reservations against a pool. The cursor carries the sums so far."""
    pool = _require(name)
    listing = ("check", name, pool.generation)
    start = (pool.change_count, 0, pool.archived, None)
    changes, held, confirmed, inner = cursors.decode(listing, cursor, tuple[int, int, int, str]) if cursor else start
    lists = map(Reservation.list_key_of, range(read_lanes(call.runtime, []).stack_row.shards))
    candidates, inner = cursors.page(listing, indexes.of_list(*lists), Paging(HOLDS_CHECKED_PER_PAGE, inner))
    for hold in table.get_many(call.runtime, Reservation, (row.id for row in candidates)):
        quantity = sum(each.quantity for each in hold.shares if (each.pool, each.generation) == (name, pool.generation))
        held += quantity if hold.state == states.HELD else 0
        confirmed += quantity if hold.state == states.CONFIRMED and hold.ttl is None else 0
    latest = _require(name)
    counts = (latest.held, latest.confirmed, latest.available)
    return responses.PoolCheck(
        **dict(view(latest)),
        counted_held=held,
        counted_confirmed=confirmed,
        agrees=None if inner else counts == (held, confirmed, latest.capacity - held - confirmed),
        changed_meanwhile=latest.change_count != changes,
        next_cursor=cursors.encode(listing, [changes, held, confirmed, inner]) if inner else None,
    )
