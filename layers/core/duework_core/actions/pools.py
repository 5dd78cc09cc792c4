from duework_core.actions import cursors
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.domain import states
from duework_core.domain.errors import NotFound, unreadable
from duework_core.store import indexes, lanes, pools, table
from duework_core.store.pools import Pool
from duework_core.store.reservations import Reservation
from duework_core.store.table import rereading

CHECKED_A_PAGE = 1000


def view(pool: Pool) -> View:
    names = ("capacity", "held", "confirmed", "available", "created_at")
    return {"name": pool.id} | {name: getattr(pool, name) for name in names}


def _require(call: Call, name: str, *, even_damaged: bool = False) -> Pool:
    pool = pools.read([name]).get(name)
    if pool is None:
        raise NotFound(f"pool {name}")
    if not (pool.readable or even_damaged):
        raise unreadable("pool")
    return pool


def get(call: Call, name: str) -> View:
    return view(_require(call, name))


def find(call: Call, paging: Paging) -> View:
    nominees, next_cursor = cursors.page("pools", indexes.of_list(pools.LIST), paging)
    found = pools.read(row.id for row in nominees)
    shown = table.readable(call.runtime, (found[name] for name in sorted(found)))
    return cursors.paged([view(pool) for pool in shown], next_cursor)


@rereading
def put(call: Call, name: str, capacity: int) -> tuple[View, bool]:
    try:
        pool = _require(call, name)
    except NotFound:
        pools.create(call.runtime, name, capacity, call.actor, now=call.now())
        return get(call, name), True
    if pool.capacity != capacity:
        pools.resize(call.runtime, pool, capacity, call.actor, now=call.now())
    return get(call, name), False


@rereading
def adjust(call: Call, name: str, key: str, by: int) -> View:
    pools.adjust(call.runtime, _require(call, name), key, by, call.actor, now=call.now())
    return get(call, name)


@rereading
def delete(call: Call, name: str) -> None:
    pools.delete(call.runtime, _require(call, name, even_damaged=True), call.actor, now=call.now())


def check(call: Call, name: str, cursor: str | None) -> View:
    """Counts a page of reservations. The cursor carries the sums so far."""
    pool = _require(call, name)
    of = ("check", name, pool.generation)
    start = (pool.moves, 0, pool.archived, None)
    moves, held, confirmed, inner = cursors.decode(of, cursor, tuple[int, int, int, str]) if cursor else start
    lists = map(Reservation.list_key_of, range(lanes.read(call.runtime, []).every.shards))
    nominees, inner = cursors.page(of, indexes.of_list(*lists), Paging(CHECKED_A_PAGE, inner))
    for hold in table.get_many(call.runtime, Reservation, (row.id for row in nominees)):
        quantity = sum(each.quantity for each in hold.shares if (each.pool, each.generation) == (name, pool.generation))
        held += quantity if hold.state == states.HELD else 0
        confirmed += quantity if hold.state == states.CONFIRMED and hold.ttl is None else 0
    latest = _require(call, name)
    counts = (latest.held, latest.confirmed, latest.available)
    return view(latest) | {
        "counted_held": held,
        "counted_confirmed": confirmed,
        "agrees": None if inner else counts == (held, confirmed, latest.capacity - held - confirmed),
        "changed_meanwhile": latest.moves != moves,
        "next_cursor": inner and cursors.encode(of, [moves, held, confirmed, inner]),
    }
